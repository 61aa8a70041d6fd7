//! Tiles that are seen into, but not through.

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::Obstacles;
use crate::{
    geometry::{Bounds, CellSet, Metric, Walls, tiles_between},
    map::{MapId, Maps, PerMap},
    placement::{CoveredTiles, Extent, Member, Placement, Roster, ValueChange},
    sight_layers::SightLayers,
    warnings::{Warnings, check_amount},
};

/// Forest or tall grass, which is seen this many tiles deep and never through, at any range.
///
/// ```text
/// @ . . F F F . .     With `Foliage(2.0)`, the first two F are seen, and nothing behind them.
/// ```
///
/// It works both ways, so those near its edge see out. [`Covers`](crate::Covers) makes it larger. For
/// a flyer that sees over it, give it [`SightLayers`] and the flyer [`SeesThrough`](crate::SeesThrough).
/// Light, noise and [rays](crate::Sight::cast_ray) pass it.
#[doc(alias = "forest")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Foliage(pub f32);

#[derive(Clone, Copy, PartialEq)]
struct Plant {
    entity: Entity,
    depth: f32,
    layers: u32,
}

/// It takes no room until the map has foliage.
#[derive(Default)]
pub(super) struct FoliageMap {
    plants: HashMap<IVec2, SmallVec<[Plant; 1]>>,
    /// The keys of `plants`, which most cells need not be looked up in.
    cells: CellSet,
}

impl FoliageMap {
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { cells: CellSet::new(extent), ..default() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.plants.is_empty()
    }

    #[inline]
    pub fn is_near(&self, area: Bounds) -> bool {
        !self.is_empty() && self.cells.any_near(area)
    }

    pub fn paged_area(&self) -> Bounds {
        self.cells.pages().cells()
    }

    fn set(&mut self, cell: IVec2, plant: Plant, is_there: bool) {
        let plants = self.plants.entry(cell).or_default();
        if is_there {
            plants.push(plant);
        } else if let Some(index) = plants.iter().position(|&other| other == plant) {
            plants.swap_remove(index);
        }
        self.cells.set(cell, !plants.is_empty());
        if plants.is_empty() {
            self.plants.remove(&cell);
        }
    }

    /// The densest on a cell that a viewer does not see through.
    #[inline]
    fn plant_on(&self, cell: IVec2, sees_through: u32) -> Option<&Plant> {
        let plants = self.cells.contains(cell).then(|| &self.plants[&cell])?;
        let plants = plants.iter().filter(|plant| plant.layers & sees_through == 0);
        plants.min_by(|a, b| a.depth.total_cmp(&b.depth).then(a.entity.cmp(&b.entity)))
    }

    /// If foliage hides one centre from another, the nearest in the way.
    pub fn between(
        &self,
        grid: &Walls,
        from: IVec2,
        to: IVec2,
        sees_through: u32,
    ) -> Option<(IVec2, Entity)> {
        let length = |metric: Metric| metric.length(grid.lattice(), (to - from).as_vec2());
        let step = length(Metric::Euclidean) / length(Metric::Chebyshev);
        let starts_inside = self.plant_on(from, sees_through).is_some();
        let on_side = |side: usize| {
            let (mut first, mut used) = (None, 0.0);
            // Whether it has been in the open, and the foliage that it went into after that.
            let (mut was_outside, mut entered) = (!starts_inside, None);
            for cell in tiles_between(grid, from, to).map(|pair| pair[side]) {
                let Some(plant) = self.plant_on(cell, sees_through) else {
                    was_outside = true;
                    if entered.is_some() {
                        return entered;
                    }
                    continue;
                };
                if cell != from && cell != to {
                    let here = Some((cell, plant.entity));
                    (first, entered) = (first.or(here), entered.or(here.filter(|_| was_outside)));
                    used += step / plant.depth;
                    if used > 0.9999 {
                        return first;
                    }
                }
            }
            // The line is followed only as far as the map goes.
            entered.filter(|_| self.plant_on(to, sees_through).is_none())
        };
        // As with walls, ties break all to one side or all to the other.
        on_side(0).filter(|_| on_side(1).is_some())
    }
}

/// The foliage of one entity.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FoliageTiles {
    map: MapId,
    tiles: CoveredTiles,
    plant: Plant,
}

impl Member for FoliageTiles {
    fn map(&self) -> MapId {
        self.map
    }
}

pub(super) fn stamp_foliage(
    (maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>),
    mut roster: ResMut<Roster<FoliageTiles>>,
    edited: Query<
        (Entity, &Placement, Extent, &Foliage, Option<&SightLayers>),
        Or<(Changed<Placement>, Changed<Foliage>)>,
    >,
    mut warnings: Warnings,
) {
    let obstacles = obstacles.bypass_change_detection();
    let changed = edited.iter().map(|(entity, placement, extent, &Foliage(depth), layers)| {
        let depth = check_amount("a negative or non-finite Foliage", depth);
        let depth = warnings.accept(entity, depth, "it hides nothing");
        let foliage = placement.pose(&maps).zip(depth).map(|(pose, depth)| FoliageTiles {
            map: pose.map,
            tiles: extent.tiles(pose, &maps),
            plant: Plant { entity, depth: depth.max(1.0), layers: layers.map_or(0, |it| it.0) },
        });
        (entity, foliage)
    });
    roster.bypass_change_detection().sync_values(&maps, changed, |change, foliage| {
        let haze = &mut obstacles[foliage.map].haze;
        for cell in foliage.tiles.cells(maps[foliage.map].layout.shape()) {
            haze.foliage.set(cell, foliage.plant, change == ValueChange::Added);
            haze.mark(cell);
        }
    });
}
