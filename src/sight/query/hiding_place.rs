//! Finds the nearest tile on which a target would not be seen.

use bevy::prelude::*;

use crate::{
    geometry::{Disc, Metric},
    grid::Bounds,
    sight::{Environment, ObserverState, TargetState},
    space::{Footprint, MapPoint},
};

/// `target` stands where the search starts, `within` is in tiles, and `maps` are those to search.
pub(super) fn nearest(
    environment: &Environment,
    watchers: &[&ObserverState],
    target: &TargetState,
    within: f32,
    maps: &[Footprint],
) -> Option<IVec2> {
    let around = environment.of(target.space);
    let start = target.position;
    let lattice = around.layout.lattice();
    let size = target.cells(&environment.spaces).size().max_element();
    let offset = |cell: IVec2| cell.as_vec2() - start.point;
    let distance = |cell| Metric::Euclidean.length_squared(lattice, offset(cell));

    // Cover is usually close, so the search starts small and doubles.
    let mut radius = within.min(4.0);
    loop {
        let disc = Disc::new(lattice, Metric::Euclidean, radius);
        let area = Bounds::around(start.cell, disc.extent() + 1);
        let may_see = |watcher: &ObserverState, cells| {
            around.layout.wraps() || watcher.window().overlaps(cells)
        };
        let near: Vec<_> =
            watchers.iter().filter(|watcher| may_see(watcher, area.grown(size))).collect();
        let is_seen = |cell| {
            let target = TargetState { position: MapPoint::centre_of(cell), ..*target };
            let cells = target.cells(&environment.spaces);
            near.iter()
                .any(|watcher| may_see(watcher, cells) && watcher.rule(environment).sees(&target))
        };
        let cells_of = |&map: &Footprint| {
            area.intersect(map.cells()).iter().filter(move |&cell| map.tile_of(cell).is_some())
        };
        let nearest = (maps.iter().flat_map(cells_of))
            .filter(|&cell| disc.contains(offset(cell)))
            .filter(|&cell| !around.obstacles.is_occupied(cell) && !is_seen(cell))
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)).then((a.y, a.x).cmp(&(b.y, b.x))));
        let covers_map = maps
            .iter()
            .flat_map(|map| map.cells().corners())
            .all(|cell| disc.contains(offset(cell)));
        if nearest.is_some() || radius >= within || covers_map {
            return nearest;
        }
        radius = within.min(radius * 2.0);
    }
}
