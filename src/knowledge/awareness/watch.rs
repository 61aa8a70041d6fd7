//! Updates the tracks of the enemies that are in view. This is the hot loop of a battle.
//!
//! The targets that an observer sees and the entries that it watched in the last update are both sorted by target,
//! and they seldom differ. So one pass merges them into the new list:
//!
//! ```text
//! watched before   A  B     D
//! seen now         A     C  D
//! watched now      A     C  D     B is put back into its track, and C is taken out of its own
//! ```

use super::{
    Alertness, Awareness, MeterTuning,
    meter::Pace,
    tracks::{AT_ONCE, Tracks},
    update::{MeterBuffers, Scene},
};
use crate::{
    sight::{Rule, Sees},
    space::Spot,
};

impl Scene<'_> {
    /// Learns where the enemies in view are, and makes the new list of watched entries. Returns whether a
    /// position changed.
    ///
    /// It lists the meters that are not full in `buffers.filling`, for [`fill`](Self::fill).
    #[inline(never)]
    pub(super) fn watch(
        &self,
        awareness: &Awareness,
        rule: &Rule,
        sees: &Sees,
        tracks: &mut Tracks,
        pace: &Pace,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let mut filling = buffers.filling.with_room(sees.len());
        let now_watched = &mut buffers.watched;
        let mut has_changed = false;

        // The index of the first old entry that the merge has not passed.
        let mut next = 0;
        for &target in sees.targets.by_id() {
            let Some(slot) = self.targets.slot(target) else { continue };
            let body = &self.targets.members()[slot];
            let space = &self.environment.spaces[body.space];
            let position = space.layout.to_world(body.position.point);
            let is_next = |tracks: &Tracks, next: usize| {
                tracks.watched.get(next).is_some_and(|watched| watched.target == target)
            };

            // A target that was watched still fills its meter. Any change that could stop that has put its
            // track back already, except for a change of its rate.
            let mut fills = is_next(tracks, next) && awareness.rates.is_empty();
            if !fills {
                if !self.is_enemy(rule, body) {
                    continue;
                }
                fills = body.conspicuousness > 0.0 && awareness.rate(target) > 0.0;

                // Put back the entries that went out of view, and this target's if it no longer fills.
                while let Some(&old) = tracks.watched.get(next)
                    && (old.target < target || (!fills && old.target == target))
                {
                    tracks.put_back(&old, tracks.now);
                    next += 1;
                }
            }

            let mut watched = if is_next(tracks, next) {
                let old = tracks.watched[next];
                next += 1;
                old
            } else {
                // The target has come into view. Its track lies between the tracks of its neighbours in the list.
                let start = now_watched.last().map_or(0, |before| before.index as usize + 1);
                let end =
                    tracks.watched.get(next).map_or(tracks.all.len(), |after| after.index as usize);
                let index = tracks.index_for(target, start..end);
                let spot = Spot { space: space.key.clone(), point: body.position.point };
                has_changed |= tracks.all[index].sight(position, spot, pace.now);
                if !fills {
                    // Its meter drains as if it were out of view.
                    tracks.dues[index] = AT_ONCE;
                    continue;
                }
                tracks.start_watching(index)
            };

            has_changed = has_changed || watched.position != position;
            watched.position = position;
            watched.point = body.position.point;
            let is_full = (watched.value == 1.0) & (watched.level == Alertness::Alerted);
            filling.push_if((now_watched.len() as u32, slot as u32), !is_full);
            now_watched.push(watched);
        }

        while let Some(&lost) = tracks.watched.get(next) {
            tracks.put_back(&lost, tracks.now);
            next += 1;
        }

        // The old list becomes the buffer for the next observer. So the lists pass from one observer to
        // another, and without shrinking each would grow as long as the longest.
        std::mem::swap(&mut tracks.watched, now_watched);
        now_watched.clear();
        tracks.watched.shrink_to(4 * tracks.watched.len() + 8);
        has_changed
    }

    /// Fills the meters that [`watch`](Self::watch) listed. Returns whether any changed.
    #[inline(never)]
    pub(super) fn fill(
        &self,
        tuning: &MeterTuning,
        rule: &Rule,
        tracks: &mut Tracks,
        pace: &Pace,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let MeterBuffers { filling, exposures, events, .. } = buffers;
        // In a loop of their own, the CPU can overlap the roots and divisions of many targets.
        exposures.clear();
        exposures.extend(filling.iter().map(|&(index, slot)| {
            let target = tracks.watched[index as usize].target;
            let body = &self.targets.members()[slot as usize];
            if body.space == rule.vision.space {
                return tuning.factors(rule, body, target).product();
            }
            // The target is on another storey, where the observer has a copy.
            match self.observers.looking_at(pace.observer, body.space) {
                Some(copy) => tuning.factors(&copy.rule(self.environment), body, target).product(),
                None => 0.0,
            }
        }));

        let mut has_changed = false;
        let mut has_empty = false;
        for (&(index, _), exposure) in filling.iter().zip(&*exposures) {
            let watched = &mut tracks.watched[index as usize];
            has_changed |= pace.fill(watched, *exposure, events);
            has_empty |= watched.value == 0.0;
        }
        filling.clear();

        if has_empty {
            // A meter that is still empty does not count as a meter, and only a track can record that.
            let empty: Vec<_> =
                tracks.watched.extract_if(.., |watched| watched.value == 0.0).collect();
            for watched in &empty {
                tracks.put_back(watched, pace.now);
            }
        }
        has_changed
    }
}
