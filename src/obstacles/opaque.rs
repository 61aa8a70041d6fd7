//! Entities that are walls.

use bevy::prelude::*;

use super::Obstacles;
use crate::{
    map::{MapId, Maps, PerMap},
    placement::{CoveredTiles, Extent, Member, Placement, Roster, ValueChange},
};

/// Blocks sight through the tile that this entity is on: a wall tile, a door, a crate.
///
/// Add, remove, move or despawn it at any time. [`Covers`](crate::Covers) makes it larger.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Opaque;

/// The tiles that one `Opaque` entity blocks.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct OpaqueTiles {
    map: MapId,
    pub tiles: CoveredTiles,
}

impl Member for OpaqueTiles {
    fn map(&self) -> MapId {
        self.map
    }
}

pub(super) fn stamp_opaque(
    (maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>),
    mut roster: ResMut<Roster<OpaqueTiles>>,
    edited: Query<(Entity, &Placement, Extent), (With<Opaque>, Changed<Placement>)>,
) {
    let obstacles = obstacles.bypass_change_detection();
    let changed = edited.iter().map(|(entity, placement, extent)| {
        let pose = placement.pose(&maps);
        (entity, pose.map(|pose| OpaqueTiles { map: pose.map, tiles: extent.tiles(pose, &maps) }))
    });
    roster.bypass_change_detection().sync_values(&maps, changed, |change, opaque| {
        let stamp =
            if change == ValueChange::Added { Obstacles::block } else { Obstacles::unblock };
        let shape = maps[opaque.map].layout.shape();
        opaque.tiles.iter().for_each(|tile| stamp(&mut obstacles[opaque.map], shape.cell_of(tile)));
    });
}
