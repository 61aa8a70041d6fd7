//! Where one observer believes each target to be.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{Awareness, KnownPosition, tracks::Track};
use crate::{
    knowledge::{Clue, FogChanges, Sighting, fog::Relocation},
    placement::Placement,
    schedule::clock::Clock,
    space::{SpaceId, Spaces, Spot, is_in_reach},
};

/// How long a position is kept once its meter is empty, counted from when it was learnt.
pub(super) const KEPT_FOR: Duration = Duration::from_secs(30);

impl Awareness {
    /// The latest that this observer has seen, heard or been told of where an enemy is.
    ///
    /// It follows a target that is in view, and outlives one that is despawned. It is dropped once the
    /// meter is empty and the position is 30 s old.
    pub fn last_known(&self, target: Entity) -> Option<Sighting> {
        let track = self.tracks.get(target)?;
        let known = self.tracks.known_position(&track)?;
        let space = known.spot.map(|spot| spot.space).filter(|space| !space.is_open_ground());
        Some(Sighting {
            target,
            position: known.position,
            clue: known.clue,
            time: self.last_update.elapsed.saturating_sub(known.age),
            age: known.age,
            map: space.map(|space| space.name().clone()),
            world: None,
        })
    }

    /// All the last known positions of this observer.
    #[cfg(feature = "render")]
    pub(crate) fn sightings(&self) -> impl Iterator<Item = Sighting> {
        self.tracks.positions().filter_map(|known| self.last_known(known.target))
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
        if self.tracks.get(target).is_some() {
            self.tracks.edit(target).forget_position();
        }
    }

    /// Sets the last known position of a target. Without a `spot`, the next update finds the ground there.
    pub(super) fn learn(&mut self, target: Entity, position: Vec2, spot: Option<Spot>, clue: Clue) {
        self.tracks.set_position(KnownPosition {
            target,
            position,
            clue,
            age: Duration::ZERO,
            spot,
        });
    }
}

impl Track {
    /// Finds the ground of a position that was told: in the observer's space, or else in the space at that position.
    fn place(&mut self, own_space: Option<SpaceId>, spaces: &Spaces, is_restoring: bool) {
        let id = own_space.unwrap_or_else(|| spaces.at(self.position).0);
        let space = &spaces[id];
        // The game told the position as of the last update. A snapshot goes with the maps as they are now.
        let layout = if is_restoring { &space.layout } else { &space.previous_layout };
        let point = layout.to_lattice(self.position);
        if spaces.contains(id) && is_in_reach(point) {
            self.spot = Some(Spot { space: space.key.clone(), point });
        }
    }

    /// Moves the position along with its ground. Returns whether it moved.
    fn follow(&mut self, spaces: &Spaces, relocations: &[Relocation]) -> bool {
        let Some(spot) = &mut self.spot else { return false };
        for relocation in relocations {
            relocation.carry(spot);
        }
        let Some(layout) = spaces.find(&spot.space).map(|id| &spaces[id].layout) else {
            return false;
        };

        // A position that was told must not change by rounding alone.
        let error = layout.to_lattice(self.position).distance(spot.point);
        let has_moved = error > 4.0 * layout.rounding_at(spot.point);
        if has_moved {
            self.position = layout.to_world(spot.point);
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
        if !(is_reset || may_have_moved || awareness.tracks.has_unplaced) {
            continue;
        }

        let own_space = placement
            .and_then(|placement| placement.pose_even_if_waiting(&spaces))
            .map(|pose| pose.space);
        let tracks = &mut awareness.bypass_change_detection().tracks;
        let mut has_changed = false;
        if is_reset {
            has_changed = tracks.forget_placed_positions();
        }
        tracks.has_unplaced = false;
        if may_have_moved {
            tracks.wake_all();
        }

        for track in tracks.all.iter_mut().filter(|track| track.clue.is_some()) {
            if track.spot.is_none() {
                track.place(own_space, &spaces, clock.is_restoring());
            }
            tracks.has_unplaced |= track.spot.is_none();
            if may_have_moved {
                has_changed |= track.follow(&spaces, &fog.relocations);
            }
        }
        if has_changed {
            awareness.set_changed();
        }
    }
}
