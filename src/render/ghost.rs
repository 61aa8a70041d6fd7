//! Draws a sprite for each memory in `LastSeen` that has a look.
//!
//! Most ghosts stay the same for a long time. So each frame lists the *stale* ones, whose memory or
//! surroundings changed, and touches only those.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{camera::visibility::RenderLayers, prelude::*};

use super::{
    audience::Audience,
    drawings::{Appearance, Drawings},
    screen::DrawnMaps,
};
use crate::{
    changes::Changes,
    display::Onlookers,
    knowledge::{Ghost, LastSeen, Look, Memory, MemoryId},
    sight::TeamMask,
    space::{MapId, SpaceId, Spaces},
};

/// What a ghost was last drawn from, to tell whether it must change.
#[derive(Clone)]
struct DrawnGhost {
    look: Arc<Look>,
    transform: Transform,
}

/// What all ghosts were last drawn from.
#[derive(Default)]
pub(super) struct DrawnGhosts {
    ghosts: BTreeMap<MemoryId, DrawnGhost>,
    teams_shown: TeamMask,
    maps_shown: Vec<MapId>,
    is_open_ground_shown: bool,
}

impl DrawnGhosts {
    /// Notes which teams and maps are shown. Returns whether they differ from the last frame's.
    fn follow_screen(&mut self, onlookers: &Onlookers, maps: &DrawnMaps) -> bool {
        let shown = || maps.spaces.maps().map(|(id, _)| id).filter(|&id| shows_ghosts(id, maps));
        let is_open_ground_shown = maps.spaces.contains(SpaceId::OPEN_GROUND);
        if self.teams_shown == onlookers.teams
            && self.is_open_ground_shown == is_open_ground_shown
            && shown().eq(self.maps_shown.iter().copied())
        {
            return false;
        }
        self.teams_shown = onlookers.teams;
        self.is_open_ground_shown = is_open_ground_shown;
        self.maps_shown = shown().collect();
        true
    }

    /// Lists the memories whose ghosts came, went or changed. Both maps are sorted, so they are read side by side.
    fn list_changes(&self, last_seen: &LastSeen, stale: &mut Vec<MemoryId>) {
        let memories = &last_seen.memories.awake;
        let mut before = self.ghosts.iter().peekable();
        for (&id, memory) in memories {
            while let Some((&gone, _)) = before.next_if(|&(&drawn, _)| drawn < id) {
                stale.push(gone);
            }
            let is_same = match (before.next_if(|&(&drawn, _)| drawn == id), &memory.look) {
                (Some((_, drawn)), Some(look)) => {
                    Arc::ptr_eq(&drawn.look, look) && drawn.transform == transform_of(memory)
                }
                (drawn, look) => drawn.is_none() && look.is_none(),
            };
            if !is_same {
                stale.push(id);
            }
        }
        stale.extend(before.map(|(&gone, _)| gone));
    }
}

fn transform_of(memory: &Memory) -> Transform {
    memory.pose.with_translation(memory.pose.translation + memory.position.extend(0.0))
}

fn shows_ghosts(id: MapId, maps: &DrawnMaps) -> bool {
    let map = &maps.spaces[id];
    !map.is_loading && maps.is_there(id) && maps.is_map_shown(map)
}

/// Whether the ground that a memory is on is there, and the game shows it.
pub(super) fn is_ground_shown(memory: &Memory, maps: &DrawnMaps) -> bool {
    let Some(space) = maps.spaces.find(&memory.space) else { return false };
    match maps.spaces.tile_at(space, memory.body.position.cell) {
        Some((map, _)) => shows_ghosts(map, maps),
        None => !maps.spaces[space].is_world() && maps.is_space_shown(space),
    }
}

/// A run condition that holds in 2D from the first memory on.
///
/// It cannot wait for a `Ghost` component. A restored snapshot can have ghosts of entities that this app has never had.
pub(super) fn may_have_any(
    last_seen: Res<LastSeen>,
    spaces: Res<Spaces>,
    mut has_had_any: Local<bool>,
) -> bool {
    *has_had_any |= !last_seen.memories.is_empty();
    *has_had_any && super::screen::is_2d(spaces)
}

pub(super) fn draw_ghosts(
    last_seen: Res<LastSeen>,
    onlookers: Res<Onlookers>,
    maps: DrawnMaps,
    changed_layers: Changes<(RenderLayers,), With<Ghost>>,
    mut removed_layers: RemovedComponents<RenderLayers>,
    targets: Query<Option<&RenderLayers>, With<Ghost>>,
    mut drawings: Drawings<Arc<Look>, MemoryId>,
    mut drawn: Local<DrawnGhosts>,
) {
    if last_seen.memories.awake.is_empty() && drawn.ghosts.is_empty() {
        return;
    }

    let mut stale = Vec::new();
    let has_screen_changed = drawn.follow_screen(&onlookers, &maps);
    if has_screen_changed || last_seen.is_changed() {
        drawn.list_changes(&last_seen, &mut stale);
    }
    if has_screen_changed {
        stale.extend(drawn.ghosts.keys());
    }
    drawings.forget_despawned(&mut stale);

    // A ghost is on the render layers that its target has now.
    let mut with_new_layers: Vec<_> =
        removed_layers.read().filter(|&entity| targets.contains(entity)).collect();
    changed_layers.list(&mut with_new_layers);
    for team in onlookers.teams.iter() {
        stale.extend(with_new_layers.iter().map(|&target| (team, target)));
    }

    for id @ (team, target) in stale {
        let Some(memory @ Memory { look: Some(look), .. }) = last_seen.memories.awake.get(&id)
        else {
            drawn.ghosts.remove(&id);
            drawings.despawn_if(id, |_| true);
            continue;
        };
        let transform = transform_of(memory);
        drawn.ghosts.insert(id, DrawnGhost { look: look.clone(), transform });

        let is_team_shown = onlookers.teams.contains(team);
        drawings.despawn_if(id, |old_look| !is_team_shown || !Arc::ptr_eq(old_look, look));
        if !is_team_shown {
            continue;
        }

        let layers = match targets.get(target) {
            Ok(layers) => layers.cloned().unwrap_or_default(),
            Err(_) => look.layers.clone(),
        };
        let appearance = Appearance {
            transform,
            is_drawn: is_ground_shown(memory, &maps),
            layers,
            audience: Audience::Team(team),
            space: maps.spaces.find(&memory.space),
        };
        drawings.show(id, appearance, || ((look.sprite.clone(), look.anchor), look.clone()));
    }
}
