//! Tiles that are seen into, but not through.

use bevy::prelude::*;

use super::{Obstacles, foliage_map::Plant};
use crate::{
    map::{MapId, Maps, PerMap},
    placement::{CoveredTiles, Extent, Member, Placement, Roster, ValueChange},
    sight_layers::SightLayers,
    warnings::{Warnings, check_amount},
};

/// Forest or tall grass, which an observer sees this many tiles into, at any range. Nothing behind it is seen.
///
/// ```text
/// @ . . F F F . .     With `Foliage(2.0)`, the first two F are seen, and nothing behind them.
/// ```
///
/// It works both ways, so those near its edge see out. [`Covers`](crate::Covers) makes it larger. For
/// a flyer that sees over it, give it [`SightLayers`] and the flyer [`SeesThrough`](crate::SeesThrough).
/// Light, noise and [rays](crate::Sight::cast_ray) pass it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::Foliage;
/// # fn setup(mut commands: Commands, tree_tile: Entity) {
/// commands.entity(tree_tile).insert(Foliage(2.0));
/// # }
/// ```
#[doc(alias = "forest")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Foliage(pub f32);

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
        let (haze, shape) = (&mut obstacles[foliage.map].haze, maps[foliage.map].layout.shape());
        for cell in foliage.tiles.cells(shape) {
            haze.foliage.set(cell, foliage.plant, change == ValueChange::Added);
        }
        haze.mark(foliage.tiles.cell_bounds(shape));
    });
}
