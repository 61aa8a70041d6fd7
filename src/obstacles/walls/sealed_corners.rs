//! The rule that no line passes between two walls that touch at a corner.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::{
    obstacles::Obstacles,
    space::{PerSpace, SightMap, SpaceId, Spaces},
};

/// Closes the gaps in a diagonal wall, for sight, fog and light.
///
/// By default sight passes between two walls that touch only at a corner, as in most roguelikes.
/// With this on the map's entity it does not. The corner wall of a room is still seen. Hexes have
/// no such gaps, so it changes nothing there.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// commands.entity(tilemap).insert((FogOfWar::default(), SealedCorners));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct SealedCorners;

/// Tells the walls of each space whether their corners are sealed.
pub(in crate::obstacles) fn seal_corners(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
    holders: Query<Entity, (With<SealedCorners>, Allow<Disabled>)>,
    mut sealed: Local<Vec<SpaceId>>,
) {
    sealed.clear();
    sealed.extend(holders.iter().filter_map(|holder| spaces.space_held_by(holder)));
    sealed.sort_unstable();

    for (id, _) in spaces.iter() {
        let is_sealed = sealed.binary_search(&id).is_ok();
        obstacles.bypass_change_detection()[id].seal_corners(is_sealed);
    }
}
