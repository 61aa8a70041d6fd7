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
    space::{Hierarchy, Map, MapId, PerSpace, SpaceId, Spaces},
};

/// The map of this entity, or each chunk under it.
#[derive(Component, Default, Deref)]
#[component(clone_behavior = Ignore)]
pub(crate) struct ShownMaps(Vec<MapId>);

#[derive(Resource, Default)]
pub(crate) struct FogBuffers {
    buffers: HashMap<(MapId, Onlooker), FogBuffer>,
    /// How long the tiles of each map that is drawn take to fade.
    fades: HashMap<MapId, Duration>,
    /// For each onlooker that is some observers, the cells that those saw in the last frame.
    seen_by_observers: HashMap<(SpaceId, Onlooker), CellSet>,
}

impl FogBuffers {
    pub fn of(&self, map: MapId, onlooker: impl Into<Onlooker>) -> Option<&FogBuffer> {
        self.buffers.get(&(map, onlooker.into()))
    }

    /// Those of a team that have a fade, with their maps.
    #[cfg(feature = "render")]
    pub fn fading_for(
        &self,
        team: crate::sight::Team,
    ) -> impl Iterator<Item = (MapId, &FogBuffer)> {
        let own = self.buffers.iter().filter(move |((map, onlooker), _)| {
            *onlooker == team.into() && !self.fades[map].is_zero()
        });
        own.map(|(&(map, _), buffer)| (map, buffer))
    }
}

/// Runs in every sight update, so that a frame with many misses none.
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

/// Gives each `ShownMaps` its maps.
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
    let is_under_world =
        |&(_, map): &(MapId, &Map)| spaces[map.space].is_world() || spaces.is_left_out(map.space);
    for (id, map) in spaces.maps().filter(is_under_world) {
        for holder in map.layers.iter().flat_map(|&layer| hierarchy.upwards(layer)) {
            if let Ok((_, mut shown)) = holders.get_mut(holder)
                && shown.first() != Some(&id)
                && shown.last() != Some(&id)
            {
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
    let FogBuffers { buffers, fades, .. } = all.bypass_change_detection();
    fades.clear();
    if onlookers.draws_every_map {
        fades.extend(spaces.maps().map(|(id, _)| (id, Duration::ZERO)));
    }
    for (maps, look) in &holders {
        for &map in maps.iter() {
            let fade = fades.entry(map).or_default();
            *fade = look.map_or(*fade, |look| look.fade.max(*fade));
        }
    }
    buffers.retain(|(map, onlooker), _| {
        fades.contains_key(map) && onlookers.with_teams().any(|other| other == *onlooker)
    });
    for &map in fades.keys() {
        for onlooker in onlookers.with_teams() {
            buffers.entry((map, onlooker)).or_default().bind(&spaces[map]);
        }
    }
}

pub(super) fn catch_up(
    mut all: ResMut<FogBuffers>,
    (visible, explored): (Res<VisibleTiles>, Res<Explored>),
    (obstacles, roofs): (Res<PerSpace<Obstacles>>, Res<Roofs>),
    (onlookers, observers, environment): (Res<Onlookers>, Res<Roster<ObserverState>>, Environment),
    time: Option<Res<Time<Real>>>,
) {
    let FogBuffers { buffers, fades, seen_by_observers } = all.bypass_change_detection();
    let spaces = &*environment.spaces;
    let before =
        std::mem::replace(seen_by_observers, cells_seen_by(&onlookers, &observers, &environment));
    for (&(id, onlooker), buffer) in buffers {
        let map = &spaces[id];
        buffer.changed.clear();
        buffer.follow_storey(map, spaces, &obstacles[map.space], &roofs);

        let own_cells = seen_by_observers.get(&(map.space, onlooker));
        for cells in own_cells.into_iter().chain(before.get(&(map.space, onlooker))) {
            for (block, _) in cells.pages().flat_map(|(_, page)| page.occupied()) {
                buffer.stale.mark(map.footprint.tiles_among(Bounds::of_block(block)));
            }
        }
        let fade = Some(fades[&id]).filter(|fade| !fade.is_zero() && !buffer.is_renewed);
        let step = fade.zip(time.as_ref()).map(|(fade, time)| time.delta().div_duration_f32(fade));
        if !buffer.stale.is_clean() {
            let of_team = visible.in_space(map.space, onlooker.team);
            let cells_in = |block| match onlooker.camera {
                Some(_) => own_cells.map_or(0, |cells| cells.word(block)),
                None => of_team.map_or(0, |cells| cells.word(block)),
            };
            let tiles_in = |block| map.footprint.tile_word(block, cells_in);
            buffer.catch_up(tiles_in, &explored.on_map(map, onlooker.team, spaces), step.is_some());
        }
        buffer.fade(step.unwrap_or(1.0));
    }
}

fn cells_seen_by(
    onlookers: &Onlookers,
    observers: &Roster<ObserverState>,
    environment: &Environment,
) -> HashMap<(SpaceId, Onlooker), CellSet> {
    let mut all = HashMap::<_, CellSet>::new();
    for (onlooker, listed) in &onlookers.all {
        for slot in listed.iter().flat_map(|&observer| observers.slots_of(observer)) {
            let rule = observers.members()[slot as usize].rule(environment);
            let cells = all.entry((rule.vision.space, *onlooker)).or_default();
            for cell in rule.view.seen_cells() {
                cells.set(cell - rule.around.layout.lap_of(cell), true);
            }
        }
    }
    all
}
