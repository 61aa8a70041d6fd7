//! What `LastSeen` holds.

use std::time::Duration;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Restored,
    format::{Id, SavedTeam, TeamList, are_finite},
};
use crate::{
    clock::Clock,
    geometry::ENDLESS_RANGE,
    map::{MapPoint, is_in_reach},
    perception::{LastSeen, Remembered, Sighting},
    placement::CoveredTiles,
    sight::TargetState,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedMemory {
    team: SavedTeam,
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
    seen_by: TeamList,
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

impl SavedSighting {
    fn new(sighting: &Sighting) -> Self {
        let Sighting { state, rules, pose, .. } = sighting;
        Self {
            target: Id(sighting.target),
            position: sighting.position.into(),
            tile: sighting.tile.map(Into::into),
            map: sighting.map.as_deref().map(Into::into),
            world: sighting.world.as_deref().map(Into::into),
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

    fn restored(&self, clock: &Clock) -> Sighting {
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
        Sighting {
            target: self.target.0,
            position: self.position.into(),
            tile: self.tile.map(Into::into),
            time: self.time.min(clock.elapsed),
            age: clock.now.saturating_sub(self.lost_at),
            lost_at: self.lost_at,
            is_judged: false,
            map: self.map.as_deref().map(Into::into),
            world: self.world.as_deref().map(Into::into),
            state: TargetState {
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
                .all(|it| (0.0..=ENDLESS_RANGE / 2.0).contains(it))
            && (0.0..=1.0).contains(&concealment)
            && CoveredTiles::from_parts(covered).is_some()
    }
}

pub(super) fn capture(last_seen: Res<LastSeen>) -> (Vec<SavedMemory>, Vec<SavedSighting>) {
    let memories = last_seen.memories.iter().map(|(key, sighting)| SavedMemory {
        team: SavedTeam(key.0),
        is_unplaced: last_seen.unplaced.contains(key),
        sighting: SavedSighting::new(sighting),
    });
    let mut glimpses: Vec<_> = last_seen.glimpses.values().map(SavedSighting::new).collect();
    glimpses.retain(SavedSighting::is_sound);
    glimpses.sort_unstable_by_key(|it| it.target);
    // A pose can be NaN, and a save with one would not load.
    (memories.filter(|it| it.sighting.is_sound()).collect(), glimpses)
}

pub(super) fn restore(saved: Restored, clock: Res<Clock>, mut last_seen: ResMut<LastSeen>) {
    let key = |it: &SavedMemory| (it.team.0, it.sighting.target.0);
    *last_seen = LastSeen {
        memories: saved.memories.iter().map(|it| (key(it), it.sighting.restored(&clock))).collect(),
        glimpses: saved.glimpses.iter().map(|it| (it.target.0, it.restored(&clock))).collect(),
        unplaced: saved.memories.iter().filter(|it| it.is_unplaced).map(key).collect(),
        times: (clock.now, clock.elapsed),
        ..default()
    };
}
