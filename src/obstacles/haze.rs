//! Entities that are haze.

use bevy::prelude::*;

use super::{Obstacles, haze_map::STEPS_PER_TILE};
use crate::{
    map::{MapId, Maps, PerMap},
    placement::{CoveredTiles, Extent, Member, Placement, Roster, ValueChange},
    sight_layers::SightLayers,
    warnings::{Warnings, check_amount},
};

/// Smoke or mist, which shortens sight. Each tile of it uses up this many extra tiles of range.
///
/// Haze on one tile adds up. [`Covers`](crate::Covers) makes it larger.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Covers, Haze};
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Haze(2.0), Covers(uvec2(3, 3)), Transform::from_xyz(64.0, 32.0, 0.0)));
/// # }
/// ```
#[doc(alias = "smoke")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Haze(pub f32);

/// The haze that one entity adds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct HazyTiles {
    map: MapId,
    tiles: CoveredTiles,
    steps: i64,
    layers: u32,
}

impl Member for HazyTiles {
    fn map(&self) -> MapId {
        self.map
    }
}

pub(super) fn stamp_haze(
    (maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>),
    mut roster: ResMut<Roster<HazyTiles>>,
    edited: Query<
        (Entity, &Placement, Extent, &Haze, Option<&SightLayers>),
        Or<(Changed<Placement>, Changed<Haze>)>,
    >,
    mut warnings: Warnings,
) {
    let obstacles = obstacles.bypass_change_detection();
    let changed = edited.iter().map(|(entity, placement, extent, &Haze(cost), layers)| {
        let cost = check_amount("a negative or non-finite Haze", cost);
        let cost = warnings.accept(entity, cost, "it hides nothing");
        let hazy = placement.pose(&maps).zip(cost).map(|(pose, cost)| HazyTiles {
            map: pose.map,
            tiles: extent.tiles(pose, &maps),
            steps: (cost.min(1e6) * STEPS_PER_TILE).round() as i64,
            layers: layers.map_or(0, |layers| layers.0),
        });
        (entity, hazy)
    });
    roster.bypass_change_detection().sync_values(&maps, changed, |change, hazy| {
        let steps = if change == ValueChange::Added { hazy.steps } else { -hazy.steps };
        let shape = maps[hazy.map].layout.shape();
        let haze = &mut obstacles[hazy.map].haze;
        haze.add(hazy.tiles.blocks(shape), steps, hazy.layers);
        haze.mark(hazy.tiles.cell_bounds(shape));
    });
}
