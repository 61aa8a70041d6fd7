//! Finds a player, a storey or a grid that is not where the game thinks it is.

use bevy::prelude::*;

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    obstacles::{Obstacles, Opaque},
    placement::{Placement, Pose},
    sight::{Observer, Team, Teams},
    space::{Hierarchy, MapGrid, PerSpace, SpaceId, Spaces},
    support::warnings::describe,
};

/// Finds a player who has never been on the floor of a map. One who walks off it later is no mistake.
pub(super) fn check_player_is_on_map(
    observers: Query<(Entity, &Placement, Option<&Team>, Has<Opaque>), With<Observer>>,
    spaces: Res<Spaces>,
    teams: Res<Teams>,
    obstacles: Res<PerSpace<Obstacles>>,
    mut has_been_on_map: Local<bool>,
    mut suspicions: Suspicions,
) {
    if *has_been_on_map {
        return;
    }

    let mut first_stray = None;
    for (entity, placement, team, is_opaque) in &observers {
        let Some(pose) = placement.pose(&spaces) else { continue };
        if team.copied().unwrap_or_default() != teams.local || pose.space == SpaceId::OPEN_GROUND {
            continue;
        }

        let layout = &spaces[pose.space].layout;
        let obstacles = &obstacles[pose.space];
        let tile = spaces.tile_at(pose.space, layout.snap(pose.origin).cell).map(|(_, tile)| tile);
        // A player who only touches a wall is not in it, and one who is `Opaque` is that wall.
        let body = obstacles.off_wall_face(layout.snap(pose.body), default());
        let is_in_wall = !is_opaque && obstacles.is_wall(body.cell);
        if tile.is_some() && !is_in_wall {
            *has_been_on_map = true;
            return;
        }
        first_stray.get_or_insert((entity, pose, tile));
    }

    let Some((entity, pose, tile)) = first_stray else { return };
    if let Some(tile) = tile {
        const ADVICE: &str = "it may see little. Move it onto a floor, and check that `Opaque` is on the walls and not on the floors";
        suspicions.raise(entity, Patience::Long, describe("a place inside a wall", tile), ADVICE);
    } else {
        suspect_position_off_map(entity, &pose, &spaces, &mut suspicions);
    }
}

fn suspect_position_off_map(
    entity: Entity,
    pose: &Pose,
    spaces: &Spaces,
    suspicions: &mut Suspicions,
) {
    let Some((_, map)) = spaces.maps().find(|(_, map)| map.space == pose.space) else { return };
    let position = spaces[pose.space].layout.to_world(pose.origin);
    let first = map.layout.centre_of(UVec2::ZERO);
    let last = map.layout.centre_of(map.footprint.size - 1);
    let advice = format!(
        "it lifts little or no fog. The tiles of the map {:?} run from {first} to {last}: move it there, \
         or check the map's tile size, anchor and `Transform`",
        map.name
    );
    suspicions.raise(entity, Patience::Long, describe("a position off its map", position), &advice);
}

/// Finds upper storeys over a ground that is no storey itself.
pub(super) fn check_ground_storeys(spaces: Res<Spaces>, mut suspicions: Suspicions) {
    for (id, space) in spaces.iter() {
        let Some(lowest) = space.stack.storeys.first() else { continue };
        let is_lowest_and_raised = lowest.space == id && lowest.floor_height > 0.0;
        if !is_lowest_and_raised {
            continue;
        }

        let ground = spaces.iter().find(|&(other_id, other)| {
            other.stack.storeys.is_empty() && spaces.are_floors(id, other_id)
        });
        if let Some((_, ground)) = ground {
            let fault = describe("a Storey over a map that has none", ground.key.name());
            const ADVICE: &str =
                "nothing crosses between the two. Give that map `Storey::new(0.0)`";
            suspicions.raise(lowest.holder, Patience::Long, fault, ADVICE);
        }
    }
}

/// Finds a `MapGrid` that the game has added itself, and that is part of no map.
pub(super) fn check_lone_grids(
    grids: Query<(Entity, &MapGrid)>,
    hierarchy: Hierarchy,
    mut suspicions: Suspicions,
) {
    let bare = grids.iter().filter(|(_, grid)| !grid.has_pictures());
    let lone = bare.filter(|&(entity, _)| hierarchy.layer_name(entity).is_none());
    for (entity, grid) in lone.take(MOST_SUSPECTS) {
        let fault = describe("a MapGrid, but no SightMap", grid.size);
        const ADVICE: &str = "it is no map. Add `SightMap` to it. Ranges then count in its tiles, unless they \
            are a `Length::World`";
        suspicions.raise(entity, Patience::Long, fault, ADVICE);
    }
}
