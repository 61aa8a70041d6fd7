//! What one observer knows of its enemies: one *track* for each, with its meter and its last known position.
//!
//! In a battle most of those enemies are out of view, so an update does not touch their tracks. Times
//! are stored as moments on the observer's own clock, and a meter drains by formula. Each track has a
//! *due* time, before which nothing can happen to it.
//!
//! The tracks of the enemies in view change in every update. While they do, the few numbers that change
//! are taken out into a short list, `watched`, which an update reads from front to back.
//!
//! ```text
//! index     0       1       2
//! all       rat     thief   wolf     sorted by target
//! dues      12.5    NEVER   14.0     in seconds on the observer's clock
//! watched           thief            has the index 1, and the thief's real value
//! ```

use std::{borrow::Cow, ops::Range, time::Duration};

use bevy::prelude::*;

use super::Alertness;
use crate::{knowledge::Clue, space::Spot};

/// A time in nanoseconds. It is wide enough for sums and differences of any durations.
pub(super) type Nanos = i128;

pub(super) fn nanos(time: Duration) -> Nanos {
    time.as_nanos() as Nanos
}

/// Converts a time that is not negative. A time that is too long becomes `Duration::MAX`.
fn duration(time: Nanos) -> Duration {
    Duration::from_nanos_u128((time as u128).min(Duration::MAX.as_nanos()))
}

/// Converts a time to seconds.
#[inline]
pub(super) fn seconds(time: Nanos) -> f64 {
    time as f64 * 1e-9
}

/// What an observer knows of one enemy.
#[derive(Clone, Debug)]
pub(super) struct Track {
    pub target: Entity,
    /// The meter as it was last written. [`value_at`](Self::value_at) returns the meter at a later moment.
    pub value: f64,
    /// The [`Drain::total`] that has already come off `value`.
    pub drained: f64,
    /// The last known world position. It means nothing while `clue` is `None`.
    pub position: Vec2,
    /// The ground that `position` is on. It is `None` from being told until the next update.
    pub spot: Option<Spot>,
    /// How the position was learnt, or `None` if it is not known.
    pub clue: Option<Clue>,
    pub level: Alertness,
    /// Without a meter, the track is kept only for its position.
    pub has_meter: bool,
    /// The delay has passed, and the track is counted in [`Tracks::draining_count`].
    pub is_draining: bool,
    /// When the meter last filled or was raised.
    pub raised_at: Nanos,
    /// When the position was learnt.
    pub learnt_at: Nanos,
}

/// The part of a track that changes while its target is in view and its meter fills. It stores no times, since they
/// would all be the present.
#[derive(Clone, Copy, Debug)]
pub(super) struct Watched {
    pub target: Entity,
    pub value: f64,
    pub position: Vec2,
    /// The `point` of the track's spot.
    pub point: Vec2,
    /// The index of the track in [`Tracks::all`].
    pub index: u32,
    pub level: Alertness,
}

/// A meter, as it is saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Meter {
    pub target: Entity,
    pub value: f64,
    pub level: Alertness,
    pub unseen_for: Duration,
}

/// A last known position, as it is saved.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KnownPosition {
    pub target: Entity,
    pub position: Vec2,
    pub clue: Clue,
    pub age: Duration,
    pub spot: Option<Spot>,
}

/// How meters drain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Drain {
    /// How long a meter holds after it was last raised.
    pub delay: Duration,
    /// How long a full meter then takes to empty.
    pub time: Duration,
}

impl Default for Drain {
    fn default() -> Self {
        Self { delay: Duration::MAX, time: Duration::MAX }
    }
}

impl Drain {
    /// How much a meter has lost in all, this long after it was last raised. It can be more than 1.
    #[inline]
    pub fn total(self, unseen_for: Nanos) -> f64 {
        let draining = unseen_for - nanos(self.delay);
        if draining <= 0 {
            return 0.0;
        }
        let total = draining as f64 / nanos(self.time).max(1) as f64;
        // Adding and subtracting 1 rounds it to whole steps of 2⁻⁵², which come off any meter with no
        // rounding. So it makes no difference when a meter is looked at, or saved and restored.
        (total + 1.0) - 1.0
    }
}

/// All the tracks of one observer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tracks {
    /// Sorted by target.
    pub(super) all: Vec<Track>,
    /// The due time of each track, in seconds on the observer's clock. A time that is too early does no harm.
    pub(super) dues: Vec<f32>,
    /// The enemies in view, sorted by target. Their tracks are out of date, and [never](NEVER) due.
    pub(super) watched: Vec<Watched>,
    /// The observer's clock: the sum of the deltas that it has counted.
    pub(super) now: Nanos,
    pub(super) drain: Drain,
    /// How many meters are draining. While any is, the `Awareness` counts as changed in every update.
    pub(super) draining_count: usize,
    /// Some positions were told since the last update, and are in no space yet.
    pub(super) has_unplaced: bool,
    /// A meter came or went since the order of their keys was worked out.
    pub(super) have_meters_changed: bool,
}

/// A due time that has always come.
pub(super) const AT_ONCE: f32 = -1.0;

/// The due time of a track that is watched.
const NEVER: f32 = f32::INFINITY;

impl PartialEq for Tracks {
    fn eq(&self, other: &Self) -> bool {
        self.meters().eq(other.meters()) && self.positions().eq(other.positions())
    }
}

impl Track {
    /// The meter at a moment that is no earlier than the last update of this track.
    #[inline]
    pub fn value_at(&self, moment: Nanos, drain: Drain) -> f64 {
        (self.value - (drain.total(moment - self.raised_at) - self.drained)).max(0.0)
    }

    /// Learns where the target is by seeing it. Returns whether that is news.
    pub fn sight(&mut self, position: Vec2, spot: Spot, moment: Nanos) -> bool {
        let is_news = self.position != position || self.clue != Some(Clue::Seen);
        self.position = position;
        self.spot = Some(spot);
        self.clue = Some(Clue::Seen);
        self.learnt_at = moment;
        is_news
    }

    /// Copies in what has changed while the track was watched.
    fn catch_up(&mut self, watched: &Watched, now: Nanos) {
        self.value = watched.value;
        self.level = watched.level;
        self.position = watched.position;
        if let Some(spot) = &mut self.spot {
            spot.point = watched.point;
        }
        self.raised_at = now;
        self.learnt_at = now;
    }

    pub fn forget_position(&mut self) {
        self.clue = None;
        self.spot = None;
    }
}

impl Tracks {
    /// The index of the track of a target, or the index at which it would be inserted.
    pub(super) fn find(&self, target: Entity) -> Result<usize, usize> {
        self.all.binary_search_by_key(&target, |track| track.target)
    }

    pub(super) fn get(&self, target: Entity) -> Option<Cow<'_, Track>> {
        self.find(target).ok().map(|index| self.up_to_date(index))
    }

    /// The track at an index. If it is watched, this is a copy with its present values.
    fn up_to_date(&self, index: usize) -> Cow<'_, Track> {
        let mut track = Cow::Borrowed(&self.all[index]);
        if let Some(in_watched) = self.index_in_watched(index) {
            track.to_mut().catch_up(&self.watched[in_watched], self.now);
        }
        track
    }

    fn index_in_watched(&self, index: usize) -> Option<usize> {
        self.watched.binary_search_by_key(&index, |watched| watched.index as usize).ok()
    }

    /// Takes out the part of a track that changes in view. The caller adds it to `watched`.
    pub(super) fn start_watching(&mut self, index: usize) -> Watched {
        let track = &mut self.all[index];
        let value = track.value_at(self.now, self.drain);
        track.drained = 0.0;
        self.draining_count -= usize::from(track.is_draining);
        track.is_draining = false;
        self.have_meters_changed |= !track.has_meter;
        track.has_meter = true;
        self.dues[index] = NEVER;

        let Track { target, position, level, .. } = *track;
        Watched { target, value, position, point: Vec2::NAN, index: index as u32, level }
    }

    /// Writes an entry that has left `watched` back into its track. Its target was last seen at `moment`.
    #[inline(never)]
    pub(super) fn put_back(&mut self, watched: &Watched, moment: Nanos) {
        self.all[watched.index as usize].catch_up(watched, moment);
        self.dues[watched.index as usize] = AT_ONCE;
    }

    /// Brings every track up to date, and makes each one due.
    pub(super) fn wake_all(&mut self) {
        while let Some(watched) = self.watched.pop() {
            self.put_back(&watched, self.now);
        }
        self.dues.fill(AT_ONCE);
    }

    /// The index of the track of a target. The track is made if there is none. Its index must lie in `among`.
    #[inline(never)]
    pub(super) fn index_for(&mut self, target: Entity, among: Range<usize>) -> usize {
        let index =
            match self.all[among.clone()].binary_search_by_key(&target, |track| track.target) {
                Ok(offset) => return among.start + offset,
                Err(offset) => among.start + offset,
            };

        let track = Track {
            target,
            value: 0.0,
            drained: 0.0,
            position: Vec2::NAN,
            spot: None,
            clue: None,
            level: default(),
            has_meter: false,
            is_draining: false,
            raised_at: self.now,
            learnt_at: self.now,
        };
        self.all.insert(index, track);
        self.dues.insert(index, AT_ONCE);
        for watched in &mut self.watched {
            watched.index += u32::from(watched.index as usize >= index);
        }
        index
    }

    /// The track of a target, which is made if there is none. It becomes up to date and due.
    pub(super) fn edit(&mut self, target: Entity) -> &mut Track {
        let index = self.index_for(target, 0..self.all.len());
        if let Some(in_watched) = self.index_in_watched(index) {
            let watched = self.watched.remove(in_watched);
            self.put_back(&watched, self.now);
        }
        self.dues[index] = AT_ONCE;
        &mut self.all[index]
    }

    /// Drops the tracks at some indices, which are in order and not watched.
    pub(super) fn remove(&mut self, indices: &[u32]) {
        remove_from(&mut self.all, indices);
        remove_from(&mut self.dues, indices);
        for watched in &mut self.watched {
            let removed_before = indices.partition_point(|&removed| removed < watched.index);
            watched.index -= removed_before as u32;
        }
    }

    /// Changes how the meters drain. Each goes on from its present value.
    pub(super) fn set_drain(&mut self, drain: Drain) {
        self.wake_all();
        for track in &mut self.all {
            track.value = track.value_at(self.now, self.drain);
            track.drained = drain.total(self.now - track.raised_at);
        }
        self.drain = drain;
    }

    pub(super) fn value(&self, target: Entity) -> f64 {
        self.get(target).map_or(0.0, |track| track.value_at(self.now, self.drain))
    }

    pub(super) fn known_position(&self, track: &Track) -> Option<KnownPosition> {
        let age = duration(self.now - track.learnt_at);
        let spot = track.spot.clone();
        Some(KnownPosition {
            target: track.target,
            position: track.position,
            clue: track.clue?,
            age,
            spot,
        })
    }

    fn iter(&self) -> impl Iterator<Item = Cow<'_, Track>> {
        (0..self.all.len()).map(|index| self.up_to_date(index))
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The meters, in the order of their targets.
    pub fn meters(&self) -> impl Iterator<Item = Meter> {
        self.iter().filter(|track| track.has_meter).map(|track| Meter {
            target: track.target,
            value: track.value_at(self.now, self.drain),
            level: track.level,
            unseen_for: duration(self.now - track.raised_at),
        })
    }

    /// The last known positions, in the order of their targets.
    pub fn positions(&self) -> impl Iterator<Item = KnownPosition> {
        self.iter().filter_map(|track| self.known_position(&track))
    }

    pub fn set_meter(&mut self, meter: Meter) {
        let raised_at = self.now - nanos(meter.unseen_for);
        let drained = self.drain.total(nanos(meter.unseen_for));
        let track = self.edit(meter.target);
        track.value = meter.value;
        track.drained = drained;
        track.level = meter.level;
        track.raised_at = raised_at;
        let is_new = !track.has_meter;
        track.has_meter = true;
        self.have_meters_changed |= is_new;
    }

    pub fn set_position(&mut self, known: KnownPosition) {
        self.has_unplaced |= known.spot.is_none();
        let learnt_at = self.now - nanos(known.age);
        let track = self.edit(known.target);
        track.position = known.position;
        track.clue = Some(known.clue);
        track.learnt_at = learnt_at;
        track.spot = known.spot;
    }

    /// Drops the positions that are on some ground, as a reset does. Returns whether there were any.
    pub fn forget_placed_positions(&mut self) -> bool {
        self.wake_all();

        let mut has_any = false;
        for track in self.all.iter_mut().filter(|track| track.spot.is_some()) {
            track.forget_position();
            has_any = true;
        }
        has_any
    }
}

/// Removes the items at some indices, which are in order.
fn remove_from<T>(list: &mut Vec<T>, indices: &[u32]) {
    if let &[only] = indices {
        list.remove(only as usize);
        return;
    }
    let mut index = 0;
    list.retain(|_| {
        let is_kept = indices.binary_search(&index).is_err();
        index += 1;
        is_kept
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meter_that_is_saved_while_it_drains_goes_on_to_the_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        let target = Entity::PLACEHOLDER;
        for _ in 0..1000 {
            let mut time = || Duration::from_nanos(rng.u64(..4_000_000_000));
            let drain = Drain { delay: time() / 4, time: time() };
            let [before, after] = [time() / 4, time() / 4].map(nanos);
            let mut played = Tracks { drain, ..default() };
            played.set_meter(Meter {
                target,
                value: rng.f64(),
                level: default(),
                unseen_for: default(),
            });
            played.now += before;

            let mut restored = Tracks::default();
            restored.set_meter(played.meters().next().unwrap());
            restored.set_drain(drain);
            played.now += after;
            restored.now += after;
            assert_eq!(played, restored);
        }
    }

    #[test]
    fn a_meter_holds_for_the_delay_and_then_drains_evenly() {
        let drain = Drain { delay: Duration::from_secs(2), time: Duration::from_secs(4) };
        let total_after = |seconds| drain.total(nanos(Duration::from_secs(seconds)));
        assert_eq!([1, 2, 3, 6].map(total_after), [0.0, 0.0, 0.25, 1.0]);
    }

    #[test]
    fn a_watched_entry_follows_its_track_when_others_come_and_go() {
        let mut entities = [1, 2, 3].map(|index| Entity::from_raw_u32(index).unwrap());
        entities.sort();
        let [rat, thief, wolf] = entities;

        let mut tracks = Tracks::default();
        tracks.edit(thief);
        let watched = tracks.start_watching(0);
        tracks.watched.push(Watched { value: 0.5, ..watched });
        tracks.edit(wolf);
        tracks.edit(rat);
        assert_eq!(tracks.watched[0].index, 1);
        assert_eq!(tracks.dues, [AT_ONCE, NEVER, AT_ONCE]);

        tracks.remove(&[0, 2]);
        assert_eq!(tracks.watched[0].index, 0);
        assert_eq!(tracks.value(thief), 0.5);
    }
}
