//! Finds the nearest tile on which a target would not be seen.

use bevy::prelude::*;

use crate::{
    geometry::{Bounds, Disc, Metric},
    map::MapPoint,
    sight::{Environment, ObserverState, TargetState},
};

/// `target` stands where the search starts, and `within` is in tiles.
pub(super) fn nearest(
    environment: &Environment,
    watchers: &[&ObserverState],
    target: &TargetState,
    within: f32,
) -> Option<UVec2> {
    let (around, start) = (environment.of(target.map), target.position);
    let (layout, lattice) = (around.layout, around.layout.lattice());
    let size = target.cells(&environment.maps).size().max_element();
    let offset = |cell: IVec2| cell.as_vec2() - start.point;
    let distance = |cell| Metric::Euclidean.length_squared(lattice, offset(cell));

    // Cover is usually close, so the search starts small and doubles.
    let mut radius = within.min(4.0);
    loop {
        let disc = Disc::new(lattice, Metric::Euclidean, radius);
        let area = Bounds::around(start.cell, disc.extent() + 1).intersect(layout.cells());
        let near: Vec<_> =
            watchers.iter().filter(|it| it.window().overlaps(area.grown(size))).collect();
        let is_seen = |cell| {
            let target = TargetState { position: MapPoint::centre_of(cell), ..*target };
            let cells = target.cells(&environment.maps);
            near.iter().any(|it| it.window().overlaps(cells) && it.rule(environment).sees(&target))
        };
        let nearest = (area.iter())
            .filter(|&cell| disc.contains(offset(cell)) && layout.tile_of(cell).is_some())
            .filter(|&cell| !around.obstacles.is_occupied(cell) && !is_seen(cell))
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        let covers_map = layout.cells().corners().iter().all(|&cell| disc.contains(offset(cell)));
        if nearest.is_some() || radius >= within || covers_map {
            return nearest.and_then(|cell| layout.tile_of(cell));
        }
        radius = within.min(radius * 2.0);
    }
}
