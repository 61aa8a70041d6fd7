//! Saves and restores `LastSeen`.
//!
//! A *sighting* is what was seen of a target at one moment. A team's *memory* of a target is a sighting, and so is the
//! *glimpse* that the last update took of each target in sight.

use std::time::Duration;

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use super::Saved;
use crate::{
    geometry::ENDLESS_RANGE,
    knowledge::{Explored, FogChanges, LastSeen, Memory, Remembered},
    placement::CoveredTiles,
    save::values::{Id, SavedSpace, TeamList, TeamNumber, are_finite},
    schedule::clock::Clock,
    sight::TargetState,
    space::{MapPoint, SpaceKey, Spaces, is_in_reach},
};

/// How far the point of a saved body may be from its cell, in cells.
const MAX_DISTANCE_FROM_CELL: f32 = 4.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedMemory {
    pub team: TeamNumber,
    /// Whether the game added the memory, and no update has found it on a map yet.
    is_unplaced: bool,
    pub sighting: SavedSighting,
}

/// The saved form of a [`Memory`], which explains the fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedSighting {
    pub target: Id,
    position: [f32; 2],
    tile: Option<[u32; 2]>,
    map: Option<String>,
    world: Option<String>,
    time: Duration,
    lost_at: Duration,
    duration: Option<Duration>,
    linger: Duration,
    is_watched: bool,
    pub seen_by: TeamList,
    body: SavedBody,
    translation: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
    /// The meshes of a `GhostModel` last only until the snapshot is serialised. After that they are read from the target again.
    #[cfg(feature = "3d")]
    #[serde(skip)]
    model: Option<std::sync::Arc<crate::knowledge::Model>>,
}

/// What decides whether the place would show the target if it were still there.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedBody {
    point: [f32; 2],
    cell: [i32; 2],
    rounding_error: f32,
    radius: f32,
    covered: ([i32; 2], [u16; 2]),
    concealment: f32,
    height: f32,
    layers: u32,
    /// Whether the body was read from the target. Otherwise it is that of a plain point.
    is_known: bool,
}

/// What version 2 added to a sighting. It belongs to a team's memory, or with no team to the glimpse of a target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SightingDetails {
    pub team: Option<TeamNumber>,
    pub target: Id,
    space: SavedSpace,
    /// The teams that the target was an observer for.
    pub own_side: TeamList,
}

impl SightingDetails {
    fn new(team: Option<TeamNumber>, memory: &Memory) -> Self {
        Self {
            team,
            target: Id(memory.target),
            space: (&memory.space).into(),
            own_side: TeamList(memory.own_side),
        }
    }
}

impl SavedBody {
    fn new(body: &TargetState) -> Self {
        Self {
            point: body.position.point.into(),
            cell: body.position.cell.into(),
            rounding_error: body.position.rounding_error,
            radius: body.radius,
            covered: body.covered.to_parts(),
            concealment: body.concealment,
            height: body.height,
            layers: body.layers,
            is_known: body.owner.is_some(),
        }
    }

    fn restored(&self, Id(target): Id, TeamList(seen_by): TeamList) -> TargetState {
        TargetState {
            seen_by,
            position: MapPoint {
                point: self.point.into(),
                cell: self.cell.into(),
                rounding_error: self.rounding_error,
            },
            covered: CoveredTiles::from_parts(self.covered).unwrap_or_default(),
            owner: self.is_known.then_some(target.index()),
            radius: self.radius,
            concealment: self.concealment,
            height: self.height,
            layers: self.layers,
            ..default()
        }
    }

    fn is_valid(&self) -> bool {
        let point = Vec2::from(self.point);
        let lengths = [self.rounding_error, self.radius, self.height];
        is_in_reach(point)
            && point.distance(IVec2::from(self.cell).as_vec2()) <= MAX_DISTANCE_FROM_CELL
            && lengths.iter().all(|length| (0.0..=ENDLESS_RANGE / 2.0).contains(length))
            && (0.0..=1.0).contains(&self.concealment)
            && CoveredTiles::from_parts(self.covered).is_some()
    }
}

impl SavedSighting {
    fn new(sighting: &Memory) -> Self {
        let Memory { body, rules, pose, space, .. } = sighting;
        Self {
            target: Id(sighting.target),
            position: sighting.position.into(),
            tile: sighting.tile.map(Into::into),
            map: sighting.map.as_deref().map(Into::into),
            world: space.is_world().then(|| space.name().to_string()),
            time: sighting.time,
            lost_at: sighting.lost_at,
            duration: rules.duration,
            linger: rules.linger,
            is_watched: sighting.is_watched,
            seen_by: TeamList(body.seen_by),
            body: SavedBody::new(body),
            translation: pose.translation.into(),
            rotation: pose.rotation.into(),
            scale: pose.scale.into(),
            #[cfg(feature = "3d")]
            model: sighting.model.clone(),
        }
    }

    /// Guesses the space of a sighting of version 1, which does not say what size its map had.
    fn likely_space(&self, explored: &Explored, spaces: &Spaces) -> SpaceKey {
        if let Some(world) = &self.world {
            return SpaceKey::of_world(world.as_str());
        }
        let Some(name) = self.map.as_deref() else { return SpaceKey::of_open_ground() };
        let present_size = spaces.map_named(name).map(|map| spaces[map].footprint.size);
        SpaceKey::of_map(name, present_size.or(explored.last_size_of(name)).unwrap_or(UVec2::ONE))
    }

    fn restored(&self, space: SpaceKey, clock: &Clock) -> Memory {
        Memory {
            position: self.position.into(),
            tile: self.tile.map(Into::into),
            time: self.time.min(clock.elapsed),
            lost_at: self.lost_at,
            map: self.map.as_deref().map(Into::into),
            body: self.body.restored(self.target, self.seen_by),
            rules: Remembered { duration: self.duration, linger: self.linger },
            is_watched: self.is_watched,
            pose: Transform {
                translation: self.translation.into(),
                rotation: Quat::from_array(self.rotation),
                scale: self.scale.into(),
            },
            #[cfg(feature = "3d")]
            model: self.model.clone(),
            ..Memory::blank(self.target.0, space)
        }
    }

    pub fn is_valid(&self) -> bool {
        are_finite(&self.position)
            && are_finite(&self.translation)
            && are_finite(&self.rotation)
            && are_finite(&self.scale)
            && self.body.is_valid()
    }
}

/// Whether the next update will end a memory, because the game has reset the fog or forgotten the memory's place.
///
/// A save does not record that such an update is due, so it must leave the memory out.
fn is_about_to_end(
    team: Option<TeamNumber>,
    memory: &Memory,
    explored: &Explored,
    spaces: &Spaces,
) -> bool {
    if explored.is_reset_pending() {
        return true;
    }
    let Some(TeamNumber(team)) = team else { return false };
    let known = explored.record(&memory.space).and_then(|record| record.teams.get(team));
    known.is_some_and(|known| memory.is_among(&known.forgotten, spaces))
}

/// Adds the memories and the glimpses to a snapshot, which must have its fog already.
pub(super) fn capture(saved: &mut Saved, last_seen: &LastSeen, spaces: &Spaces) {
    let unplaced: HashSet<_> = last_seen.unplaced.iter().collect();
    let memories =
        last_seen.memories.iter().map(|((team, _), memory)| (Some(TeamNumber(team)), memory));
    let glimpses = last_seen.glimpses.values().map(|glimpse| (None, glimpse));

    for (team, memory) in memories.chain(glimpses) {
        let sighting = SavedSighting::new(memory);
        // A pose can be NaN, and a save with one would not load.
        if !sighting.is_valid() {
            continue;
        }
        let is_unplaced = team.is_some_and(|team| unplaced.contains(&(team.0, memory.target)));
        if !is_unplaced && is_about_to_end(team, memory, &saved.explored, spaces) {
            continue;
        }

        saved.additions.sightings.push(SightingDetails::new(team, memory));
        match team {
            Some(team) => saved.memories.push(SavedMemory { team, is_unplaced, sighting }),
            None => saved.glimpses.push(sighting),
        }
    }
}

/// Replaces all memories and glimpses with the saved ones.
pub(super) fn restore(
    saved: InRef<Saved>,
    clock: Res<Clock>,
    explored: Res<Explored>,
    spaces: Res<Spaces>,
    fog: Res<FogChanges>,
    mut last_seen: ResMut<LastSeen>,
) {
    let keys = saved.keys();
    let details: HashMap<_, _> = saved
        .additions
        .sightings
        .iter()
        .map(|details| ((details.team, details.target), details))
        .collect();

    let restored = |team: Option<TeamNumber>, sighting: &SavedSighting| {
        let details = details.get(&(team, sighting.target));
        let space = match details {
            Some(details) => SpaceKey::from(&details.space),
            None => sighting.likely_space(&explored, &spaces),
        };
        let mut memory = sighting.restored(space, &clock);
        memory.key = keys.get(&memory.target).copied();
        memory.own_side = details.map(|details| details.own_side.0).unwrap_or_default();
        // The update of the restore may have found a map in another place than the snapshot has it.
        for relocation in &fog.relocations {
            memory.relocate(relocation);
        }
        memory
    };

    last_seen.reset();
    last_seen.now = clock.now;
    last_seen.elapsed = clock.elapsed;
    for SavedMemory { team, is_unplaced, sighting } in &saved.memories {
        let id = (team.0, sighting.target.0);
        last_seen.memories.insert(id, restored(Some(*team), sighting));
        if *is_unplaced {
            last_seen.unplaced.push(id);
        }
    }
    for glimpse in &saved.glimpses {
        last_seen.glimpses.insert(glimpse.target.0, restored(None, glimpse));
    }
}
