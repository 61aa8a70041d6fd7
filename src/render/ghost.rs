//! Draws a sprite for each memory in `LastSeen` that has a look.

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
    space::{Map, MapId, SpaceId, Spaces},
};

/// What a ghost was last drawn from, to tell whether it must change.
#[derive(Clone)]
struct DrawnGhost {
    look: Arc<Look>,
    transform: Transform,
}

/// What all ghosts were last drawn from.
#[derive(Default)]
pub(super) struct Drawn {
    ghosts: BTreeMap<MemoryId, DrawnGhost>,
    teams_shown: TeamMask,
    maps_shown: Vec<MapId>,
    is_open_ground_shown: bool,
}

impl Drawn {
    /// Says whether other teams or maps are shown than before.
    fn follow_screen(&mut self, onlookers: &Onlookers, maps: &DrawnMaps) -> bool {
        let is_shown = |&(id, map): &(MapId, &Map)| {
            !map.is_loading && maps.is_there(id) && maps.is_map_shown(map)
        };
        let shown = || maps.spaces.maps().filter(is_shown).map(|(id, _)| id);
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

    /// Lists the memories whose ghosts came, went or changed.
    fn follow(&mut self, last_seen: &LastSeen, stale: &mut Vec<MemoryId>) {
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

/// Whether the ground that a memory is on is there, and the game shows it.
pub(super) fn is_ground_shown(memory: &Memory, maps: &DrawnMaps) -> bool {
    let Some(space) = maps.spaces.find(&memory.space) else { return false };
    match maps.spaces.tile_at(space, memory.body.position.cell) {
        Some((id, _)) => {
            !maps.spaces[id].is_loading && maps.is_there(id) && maps.is_map_shown(&maps.spaces[id])
        }
        None => !maps.spaces[space].is_world() && maps.is_space_shown(space),
    }
}

/// A restored snapshot can have ghosts of entities that this app has never had.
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
    relayered: Changes<(RenderLayers,), With<Ghost>>,
    mut unlayered: RemovedComponents<RenderLayers>,
    targets: Query<Option<&RenderLayers>, With<Ghost>>,
    mut drawings: Drawings<Arc<Look>, MemoryId>,
    mut drawn: Local<Drawn>,
) {
    if last_seen.memories.awake.is_empty() && drawn.ghosts.is_empty() {
        return;
    }
    let mut stale = Vec::new();
    let has_screen_changed = drawn.follow_screen(&onlookers, &maps);
    if has_screen_changed || last_seen.is_changed() {
        drawn.follow(&last_seen, &mut stale);
    }
    if has_screen_changed {
        stale.extend(drawn.ghosts.keys());
    }
    drawings.forget_despawned(&mut stale);
    let mut edited: Vec<_> = unlayered.read().filter(|&entity| targets.contains(entity)).collect();
    relayered.list(&mut edited);
    for team in onlookers.teams.iter() {
        stale.extend(edited.iter().map(|&target| (team, target)));
    }

    for id @ (team, target) in stale {
        let memory = last_seen.memories.awake.get(&id);
        let Some((memory, look)) = memory.and_then(|memory| Some((memory, memory.look.as_ref()?)))
        else {
            drawn.ghosts.remove(&id);
            drawings.despawn_if(id, |_| true);
            continue;
        };
        let transform = transform_of(memory);
        drawn.ghosts.insert(id, DrawnGhost { look: look.clone(), transform });
        let is_team_shown = onlookers.teams.contains(team);
        drawings.despawn_if(id, |old| !is_team_shown || !Arc::ptr_eq(old, look));
        if is_team_shown {
            let appearance = Appearance {
                transform,
                is_drawn: is_ground_shown(memory, &maps),
                layers: targets
                    .get(target)
                    .map_or(look.layers.clone(), |layers| layers.cloned().unwrap_or_default()),
                audience: Audience::Team(team),
                space: maps.spaces.find(&memory.space),
            };
            drawings.show(id, appearance, || ((look.sprite.clone(), look.anchor), look.clone()));
        }
    }
}
