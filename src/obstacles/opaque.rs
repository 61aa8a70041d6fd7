//! Entities that are walls.

use bevy::prelude::*;

use super::{MaterialInputs, Obstacles, Wall};
use crate::{
    map::{MapId, Maps, PerMap},
    placement::{CoveredTiles, Extent, Member, Placement, Reading, Roster},
    warnings::Warnings,
};

/// Blocks sight through the tile that this entity is on: a wall tile, a door, a crate.
///
/// Add, remove, move or despawn it at any time. [`Covers`](crate::Covers) makes it larger, and
/// a [`Height`](crate::Height) makes it low cover.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, door: Entity) {
/// commands.entity(door).insert(Opaque);
/// // Later, to open it:
/// commands.entity(door).remove::<Opaque>();
/// # }
/// ```
#[doc(alias = "wall", alias = "blocker")]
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
    pub wall: Wall,
}

impl OpaqueTiles {
    /// Those that it makes walls of. A low one makes none.
    pub fn walls(&self) -> CoveredTiles {
        if self.wall.material.height.is_none() { self.tiles } else { CoveredTiles::NONE }
    }
}

impl Member for OpaqueTiles {
    fn map(&self) -> MapId {
        self.map
    }
}

pub(super) fn stamp_opaque(
    (maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>),
    mut roster: ResMut<Roster<OpaqueTiles>>,
    edited: Query<(Entity, &Placement, Extent, MaterialInputs), (With<Opaque>, Changed<Placement>)>,
    mut warnings: Warnings,
) {
    let obstacles = obstacles.bypass_change_detection();
    let changed = edited.iter().map(|(entity, placement, extent, material)| {
        let wall = Wall { entity: Some(entity), material: material.read(&mut warnings) };
        let pose = placement.pose(&maps);
        (
            entity,
            pose.map(|pose| OpaqueTiles { map: pose.map, tiles: extent.tiles(pose, &maps), wall }),
        )
    });
    let stamp = |obstacles: &mut PerMap<Obstacles>, opaque: &OpaqueTiles, is_there| {
        obstacles[opaque.map].set_walls(opaque.tiles, opaque.wall, is_there);
    };
    roster.bypass_change_detection().sync(
        &maps,
        changed,
        obstacles,
        |obstacles, _, new, known| match (new, known) {
            (None, _) => Reading::Unusable,
            (Some(new), None) => {
                stamp(obstacles, &new, true);
                Reading::New(new)
            }
            (Some(new), Some(known)) => {
                // The old walls go first, or each cell that stays covered would be blocked twice.
                if *known != new {
                    stamp(obstacles, known, false);
                    stamp(obstacles, &new, true);
                    *known = new;
                }
                Reading::Kept
            }
        },
        |obstacles, _, old| stamp(obstacles, &old, false),
    );
}
