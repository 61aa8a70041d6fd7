//! Where one observer believes each target to be.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::Awareness;
use crate::{
    clock::Clock,
    map::{Layout, MapId, Maps, PerMap},
    placement::Placement,
};

/// How long a position is kept once its meter is empty, counted from when it was learnt.
pub(super) const KEPT_FOR: Duration = Duration::from_secs(30);

/// Where one observer last knew a target to be, from [`Awareness::last_known`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LastKnown {
    /// In the world. For a noise it is where the noise was made. It moves with the map that the observer is on.
    pub position: Vec2,
    /// How the observer found out.
    pub clue: Clue,
    /// The game time since then, which is zero while the target is in view.
    pub age: Duration,
}

/// How an observer learned where a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Clue {
    /// It saw the target.
    Seen,
    /// It heard a [`Noise`](crate::Noise) that the target made.
    Heard,
    /// It was [told](Awareness::tell).
    Told,
}

impl Awareness {
    /// The latest that this observer has seen, heard or been told of where an enemy is.
    ///
    /// It follows a target that is in view, and outlives one that is despawned. It is dropped once the
    /// meter is empty and the position is 30 s old.
    pub fn last_known(&self, target: Entity) -> Option<LastKnown> {
        let index = self.positions.binary_search_by_key(&target, |it| it.0).ok()?;
        Some(self.positions[index].1)
    }

    /// Says where a target is, as a radio call does. To alert the observer too, [`raise`](Self::raise) its meter.
    ///
    /// On a map that moves, give the position as of the last sight update.
    pub fn tell(&mut self, target: Entity, position: Vec2) {
        if position.is_finite() {
            self.learn(target, position, Clue::Told);
        } else {
            warn_once!("`Awareness::tell` got {position} for entity {target}, so it did nothing.");
        }
    }

    /// Drops the last known position of a target, as after a search that found nothing. Its meter stays.
    pub fn forget_position(&mut self, target: Entity) {
        self.positions.retain(|it| it.0 != target);
    }

    /// Says whether that is news.
    pub(super) fn learn(&mut self, target: Entity, position: Vec2, clue: Clue) -> bool {
        let new = LastKnown { position, clue, age: Duration::ZERO };
        match self.positions.binary_search_by_key(&target, |it| it.0) {
            Ok(index) => {
                let old = std::mem::replace(&mut self.positions[index].1, new);
                (old.position, old.clue) != (position, clue)
            }
            Err(index) => {
                self.positions.insert(index, (target, new));
                true
            }
        }
    }
}

/// Keeps each known position on the same ground when a map or a world moves.
pub(super) fn move_with_maps(
    (maps, clock): (Res<Maps>, Res<Clock>),
    mut all: Query<(&mut Awareness, &Placement), Allow<Disabled>>,
    mut layouts: Local<PerMap<Layout>>,
) {
    layouts.follow(&maps, |_, map| map.layout);
    let has_moved = |map: MapId| maps.contains(map) && layouts[map] != maps[map].layout;
    // The positions of a snapshot go with the maps as they are when it is restored.
    if !clock.is_restoring() && maps.changed.iter().any(|&map| has_moved(map)) {
        for (mut awareness, placement) in all.iter_mut().filter(|it| !it.0.positions.is_empty()) {
            let pose = placement.pose_even_if_waiting(&maps).filter(|it| has_moved(it.map));
            let Some(pose) = pose else { continue };
            let (before, now) = (layouts[pose.map], maps[pose.map].layout);
            awareness.positions.retain_mut(|(_, known)| {
                known.position = now.to_world(before.to_lattice(known.position));
                known.position.is_finite()
            });
        }
    }
    maps.changed.iter().for_each(|&map| layouts[map] = maps[map].layout);
}
