//! Where one observer believes each target to be.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::Awareness;
use crate::{
    clock::Clock,
    knowledge::{FogChanges, fog::Relocation},
    placement::Placement,
    space::{SpaceId, Spaces, Spot, is_in_reach},
};

/// How long a position is kept once its meter is empty, counted from when it was learnt.
pub(super) const KEPT_FOR: Duration = Duration::from_secs(30);

/// Where one observer last knew a target to be, from [`Awareness::last_known`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LastKnown {
    /// In the world. For a noise it is where the noise was made. It moves with its map.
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

/// What one observer knows of where one target is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KnownPosition {
    pub target: Entity,
    pub known: LastKnown,
    /// It is `None` from being told until the next update.
    pub spot: Option<Spot>,
}

impl Awareness {
    /// The latest that this observer has seen, heard or been told of where an enemy is.
    ///
    /// It follows a target that is in view, and outlives one that is despawned. It is dropped once the
    /// meter is empty and the position is 30 s old.
    pub fn last_known(&self, target: Entity) -> Option<LastKnown> {
        let index =
            self.positions.binary_search_by_key(&target, |position| position.target).ok()?;
        Some(self.positions[index].known)
    }

    /// Says where a target is, as a radio call does. To alert the observer too, [`raise`](Self::raise) its meter.
    ///
    /// On a map that moves, give the position as of the last sight update.
    pub fn tell(&mut self, target: Entity, position: Vec2) {
        if position.is_finite() {
            self.learn(target, position, None, Clue::Told);
        } else {
            warn_once!("`Awareness::tell` got {position} for entity {target}, so it did nothing.");
        }
    }

    /// Drops the last known position of a target, as after a search that found nothing. Its meter stays.
    pub fn forget_position(&mut self, target: Entity) {
        self.positions.retain(|position| position.target != target);
    }

    pub(super) fn learn(&mut self, target: Entity, position: Vec2, spot: Option<Spot>, clue: Clue) {
        self.has_unplaced |= spot.is_none();
        let new = KnownPosition {
            target,
            known: LastKnown { position, clue, age: Duration::ZERO },
            spot,
        };
        match self.positions.binary_search_by_key(&target, |position| position.target) {
            Ok(index) => self.positions[index] = new,
            Err(index) => self.positions.insert(index, new),
        }
    }
}

impl KnownPosition {
    /// Puts one that was told into the observer's space, or else into the one at its position.
    fn place(&mut self, own_space: Option<SpaceId>, spaces: &Spaces, is_restoring: bool) {
        let id = own_space.unwrap_or_else(|| spaces.at(self.known.position).0);
        let space = &spaces[id];
        // A snapshot goes with the maps as they are when it is restored.
        let layout = if is_restoring { &space.layout } else { &space.previous_layout };
        let point = layout.to_lattice(self.known.position);
        if spaces.contains(id) && is_in_reach(point) {
            self.spot = Some(Spot { space: space.key.clone(), point });
        }
    }

    /// Keeps it on the same ground, and says whether that moved it.
    fn follow(&mut self, spaces: &Spaces, relocations: &[Relocation]) -> bool {
        let Some(spot) = &mut self.spot else { return false };
        for relocation in relocations {
            relocation.carry(spot);
        }
        let Some(layout) = spaces.find(&spot.space).map(|id| &spaces[id].layout) else {
            return false;
        };
        // A position that was told must not change by rounding alone.
        let error = layout.to_lattice(self.known.position).distance(spot.point);
        let has_moved = error > 4.0 * layout.rounding_at(spot.point);
        if has_moved {
            self.known.position = layout.to_world(spot.point);
        }
        has_moved
    }
}

/// Keeps each known position on the same ground when a map or a world moves, and drops them at a reset.
pub(super) fn follow_ground(
    spaces: Res<Spaces>,
    fog: Res<FogChanges>,
    clock: Res<Clock>,
    mut all: Query<(&mut Awareness, Option<&Placement>), Allow<Disabled>>,
) {
    let is_reset = fog.was_reset && !clock.is_restoring();
    let may_have_moved =
        !spaces.changed_spaces.is_empty() || !fog.relocations.is_empty() || clock.is_restoring();
    for (mut awareness, placement) in &mut all {
        if !(is_reset || may_have_moved || awareness.has_unplaced) {
            continue;
        }
        let own_space = placement
            .and_then(|placement| placement.pose_even_if_waiting(&spaces))
            .map(|pose| pose.space);
        let Awareness { positions, has_unplaced, .. } = awareness.bypass_change_detection();
        let count = positions.len();
        if is_reset {
            positions.retain(|position| position.spot.is_none());
        }
        let mut has_changed = positions.len() < count;
        for position in positions.iter_mut() {
            if position.spot.is_none() {
                position.place(own_space, &spaces, clock.is_restoring());
            }
            has_changed |= may_have_moved && position.follow(&spaces, &fog.relocations);
        }
        *has_unplaced = positions.iter().any(|position| position.spot.is_none());
        if has_changed {
            awareness.set_changed();
        }
    }
}
