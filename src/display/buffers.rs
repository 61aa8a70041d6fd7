//! The one picture of the fog, which tints, overlays and textures all read.
//!
//! There is a [`FogBuffer`] for each map that is drawn and each [`Onlooker`]. It follows the simulation once a frame.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use super::{FogBuffer, FogOfWar, Onlooker, Onlookers, roofs::Roofs};
use crate::{
    grid::{Bounds, CellSet},
    knowledge::{Explored, FogChanges, VisibleTiles},
    obstacles::Obstacles,
    placement::Roster,
    sight::{Environment, ObserverState},
    space::{Hierarchy, MapId, PerSpace, SpaceId, Spaces},
};

/// The maps that an entity draws on: its own map, or each chunk of a world that is under it.
#[derive(Component, Default, Deref)]
#[component(clone_behavior = Ignore)]
pub(crate) struct ShownMaps(Vec<MapId>);

/// The fog buffers of all maps that are drawn.
#[derive(Resource, Default)]
pub(crate) struct FogBuffers {
    buffers: HashMap<(MapId, Onlooker), FogBuffer>,
    /// How long the tiles of each map that is drawn take to fade.
    fade_times: HashMap<MapId, Duration>,
    /// For each onlooker that is a list of observers, the cells that they saw in the last frame.
    seen_by_observers: HashMap<(SpaceId, Onlooker), CellSet>,
}

impl FogBuffers {
    /// Returns the buffer of a map for an onlooker, if that map is drawn for that onlooker.
    pub fn of(&self, map: MapId, onlooker: impl Into<Onlooker>) -> Option<&FogBuffer> {
        self.buffers.get(&(map, onlooker.into()))
    }

    /// Returns a team's buffers for the maps that have a fade time.
    #[cfg(feature = "render")]
    pub fn fading_for(
        &self,
        team: crate::sight::Team,
    ) -> impl Iterator<Item = (MapId, &FogBuffer)> {
        let own = self.buffers.iter().filter(move |((map, onlooker), _)| {
            *onlooker == team.into() && !self.fade_times[map].is_zero()
        });
        own.map(|(&(map, _), buffer)| (map, buffer))
    }
}

/// Marks the blocks whose fog changed as stale.
///
/// This runs in every sight update, so that a frame with many updates misses no change.
pub(super) fn note_changes(
    spaces: Res<Spaces>,
    visible: Res<VisibleTiles>,
    changes: Res<FogChanges>,
    mut all: ResMut<FogBuffers>,
) {
    for (&(id, onlooker), buffer) in &mut all.bypass_change_detection().buffers {
        let map = &spaces[id];
        if changes.was_redone || !buffer.shows(map) || spaces.added_maps.contains(&id) {
            buffer.stale.mark_all();
        } else if let Some(seen) = visible.in_space(map.space, onlooker.team) {
            let footprint = map.footprint;
            seen.for_each_dirty_area(footprint.cells(), |cells| {
                buffer.stale.mark(footprint.tiles_among(cells))
            });
        }
    }
}

/// Fills each [`ShownMaps`].
pub(super) fn find_maps(
    mut holders: Query<(Entity, &mut ShownMaps), Allow<Disabled>>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
) {
    for (holder, mut shown) in &mut holders {
        let shown = &mut shown.bypass_change_detection().0;
        shown.clear();
        shown.extend(spaces.map_held_by(holder));
    }

    for (id, map) in spaces.maps() {
        let is_under_world = spaces[map.space].is_world() || spaces.is_left_out(map.space);
        if !is_under_world {
            continue;
        }
        for holder in map.layers.iter().flat_map(|&layer| hierarchy.upwards(layer)) {
            let Ok((_, mut shown)) = holders.get_mut(holder) else { continue };
            // The holder's own map is first. A map that another of its layers has just added is last.
            let is_listed = shown.first() == Some(&id) || shown.last() == Some(&id);
            if !is_listed {
                shown.bypass_change_detection().0.push(id);
            }
        }
    }
}

/// Makes the buffers that are needed in this frame, and drops the rest.
pub(super) fn choose_buffers(
    holders: Query<(&ShownMaps, Option<&FogOfWar>), Allow<Disabled>>,
    spaces: Res<Spaces>,
    onlookers: Res<Onlookers>,
    mut all: ResMut<FogBuffers>,
) {
    let FogBuffers { buffers, fade_times, .. } = all.bypass_change_detection();

    fade_times.clear();
    if onlookers.draws_every_map {
        fade_times.extend(spaces.maps().map(|(id, _)| (id, Duration::ZERO)));
    }
    for (maps, fog) in &holders {
        for &map in maps.iter() {
            let fade_time = fade_times.entry(map).or_default();
            if let Some(fog) = fog {
                *fade_time = fog.fade.max(*fade_time);
            }
        }
    }

    buffers.retain(|(map, onlooker), _| {
        fade_times.contains_key(map) && onlookers.with_teams().any(|other| other == *onlooker)
    });
    for &map in fade_times.keys() {
        for onlooker in onlookers.with_teams() {
            buffers.entry((map, onlooker)).or_default().bind(&spaces[map]);
        }
    }
}

/// Brings every buffer up to date with the simulation, and advances its fades.
pub(super) fn catch_up(
    mut all: ResMut<FogBuffers>,
    visible: Res<VisibleTiles>,
    explored: Res<Explored>,
    obstacles: Res<PerSpace<Obstacles>>,
    roofs: Res<Roofs>,
    onlookers: Res<Onlookers>,
    observers: Res<Roster<ObserverState>>,
    environment: Environment,
    time: Option<Res<Time<Real>>>,
) {
    let FogBuffers { buffers, fade_times, seen_by_observers } = all.bypass_change_detection();
    let spaces = &*environment.spaces;
    let seen_now = cells_seen_by_listed_observers(&onlookers, &observers, &environment);
    let seen_before = std::mem::replace(seen_by_observers, seen_now);

    for (&(id, onlooker), buffer) in buffers {
        let map = &spaces[id];
        buffer.changed.clear();
        buffer.follow_storey(map, spaces, &obstacles[map.space], &roofs);

        // The simulation tracks changes only for whole teams. So for a list of observers, all that
        // they see or saw is read again.
        let seen_by_listed = seen_by_observers.get(&(map.space, onlooker));
        for cells in seen_by_listed.into_iter().chain(seen_before.get(&(map.space, onlooker))) {
            for (block, _) in cells.pages().flat_map(|(_, page)| page.occupied()) {
                buffer.stale.mark(map.footprint.tiles_among(Bounds::of_block(block)));
            }
        }

        let fade_time = fade_times[&id];
        let fade_step = match &time {
            Some(time) if !fade_time.is_zero() && !buffer.is_renewed => {
                Some(time.delta().div_duration_f32(fade_time))
            }
            _ => None,
        };

        if !buffer.stale.is_clean() {
            let seen_by_team = visible.in_space(map.space, onlooker.team);
            let cells_in = |block| match onlooker.camera {
                Some(_) => seen_by_listed.map_or(0, |cells| cells.word(block)),
                None => seen_by_team.map_or(0, |cells| cells.word(block)),
            };
            let tiles_in = |block| map.footprint.tile_word(block, cells_in);
            let explored = explored.on_map(map, onlooker.team, spaces);
            buffer.catch_up(tiles_in, &explored, fade_step.is_some());
        }
        buffer.fade(fade_step.unwrap_or(1.0));
    }
}

/// Returns what is in sight for each onlooker that is a list of observers, by space.
fn cells_seen_by_listed_observers(
    onlookers: &Onlookers,
    observers: &Roster<ObserverState>,
    environment: &Environment,
) -> HashMap<(SpaceId, Onlooker), CellSet> {
    let mut seen = HashMap::<_, CellSet>::new();
    for (onlooker, listed) in &onlookers.all {
        for slot in listed.iter().flat_map(|&observer| observers.slots_of(observer)) {
            let rule = observers.members()[slot as usize].rule(environment);
            let cells = seen.entry((rule.vision.space, *onlooker)).or_default();
            for cell in rule.view.seen_cells() {
                let on_map = cell - rule.around.layout.lap_of(cell);
                cells.set(on_map, true);
            }
        }
    }
    seen
}
