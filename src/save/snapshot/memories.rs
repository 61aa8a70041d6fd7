//! What `LastSeen` holds.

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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedMemory {
    pub team: TeamNumber,
    /// The game added it, and no update has found it on a map yet.
    is_unplaced: bool,
    pub sighting: SavedSighting,
}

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
    /// It was read from the target, and is not just that of a plain point.
    is_known: bool,
}

/// More about the memory of a team, or with no team about the glimpse of a target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SightingDetails {
    pub team: Option<TeamNumber>,
    pub target: Id,
    space: SavedSpace,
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

impl SavedSighting {
    fn new(sighting: &Memory) -> Self {
        let Memory { body: state, rules, pose, space, .. } = sighting;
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
            seen_by: TeamList(state.seen_by),
            body: SavedBody {
                point: state.position.point.into(),
                cell: state.position.cell.into(),
                rounding_error: state.position.rounding_error,
                radius: state.radius,
                covered: state.covered.to_parts(),
                concealment: state.concealment,
                height: state.height,
                layers: state.layers,
                is_known: state.owner.is_some(),
            },
            translation: pose.translation.into(),
            rotation: pose.rotation.into(),
            scale: pose.scale.into(),
        }
    }

    /// The space of a sighting of version 1, which does not say what size its map had.
    fn likely_space(&self, explored: &Explored, spaces: &Spaces) -> SpaceKey {
        if let Some(world) = &self.world {
            return SpaceKey::of_world(world.as_str());
        }
        let Some(name) = self.map.as_deref() else { return SpaceKey::of_open_ground() };
        let present_size = spaces.map_named(name).map(|map| spaces[map].footprint.size);
        SpaceKey::of_map(name, present_size.or(explored.last_size_of(name)).unwrap_or(UVec2::ONE))
    }

    fn restored(&self, space: SpaceKey, clock: &Clock) -> Memory {
        let SavedBody {
            point,
            cell,
            rounding_error,
            radius,
            covered,
            concealment,
            height,
            layers,
            is_known,
        } = self.body;
        Memory {
            position: self.position.into(),
            tile: self.tile.map(Into::into),
            time: self.time.min(clock.elapsed),

            lost_at: self.lost_at,

            map: self.map.as_deref().map(Into::into),
            body: TargetState {
                seen_by: self.seen_by.0,
                position: MapPoint { point: point.into(), cell: cell.into(), rounding_error },
                covered: CoveredTiles::from_parts(covered).unwrap_or_default(),
                owner: is_known.then(|| self.target.0.index()),
                radius,
                concealment,
                height,
                layers,
                ..default()
            },
            rules: Remembered { duration: self.duration, linger: self.linger },
            is_watched: self.is_watched,
            pose: Transform {
                translation: self.translation.into(),
                rotation: Quat::from_array(self.rotation),
                scale: self.scale.into(),
            },
            ..Memory::blank(self.target.0, space)
        }
    }

    pub fn is_sound(&self) -> bool {
        let SavedBody { point, cell, rounding_error, radius, covered, concealment, height, .. } =
            self.body;
        [&self.position[..], &self.translation, &self.rotation, &self.scale]
            .into_iter()
            .all(are_finite)
            && is_in_reach(point.into())
            && Vec2::from(point).distance(IVec2::from(cell).as_vec2()) <= 4.0
            && [rounding_error, radius, height]
                .iter()
                .all(|length| (0.0..=ENDLESS_RANGE / 2.0).contains(length))
            && (0.0..=1.0).contains(&concealment)
            && CoveredTiles::from_parts(covered).is_some()
    }
}

/// Whether the next update will end a memory, because of a reset or a forgotten area that a file does not list.
fn is_about_to_end(
    team: Option<TeamNumber>,
    memory: &Memory,
    explored: &Explored,
    spaces: &Spaces,
) -> bool {
    let known = team.and_then(|team| explored.record(&memory.space)?.teams.get(team.0));
    explored.is_reset_pending()
        || known.is_some_and(|known| memory.is_among(&known.forgotten, spaces))
}

pub(super) fn capture(saved: &mut Saved, last_seen: &LastSeen, spaces: &Spaces) {
    let unplaced: HashSet<_> = last_seen.unplaced.iter().collect();
    let memories =
        last_seen.memories.iter().map(|((team, _), memory)| (Some(TeamNumber(team)), memory));
    for (team, memory) in memories.chain(last_seen.glimpses.values().map(|glimpse| (None, glimpse)))
    {
        let sighting = SavedSighting::new(memory);
        let is_unplaced = team.is_some_and(|team| unplaced.contains(&(team.0, memory.target)));
        // A pose can be NaN, and a save with one would not load.
        if !sighting.is_sound()
            || !is_unplaced && is_about_to_end(team, memory, &saved.explored, spaces)
        {
            continue;
        }
        saved.additions.sightings.push(SightingDetails::new(team, memory));
        match team {
            Some(team) => saved.memories.push(SavedMemory { team, is_unplaced, sighting }),
            None => saved.glimpses.push(sighting),
        }
    }
}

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
        let space = details.map_or_else(
            || sighting.likely_space(&explored, &spaces),
            |details| (&details.space).into(),
        );
        let mut memory = sighting.restored(space, &clock);
        memory.key = keys.get(&memory.target).copied();
        memory.own_side = details.map(|details| details.own_side.0).unwrap_or_default();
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
