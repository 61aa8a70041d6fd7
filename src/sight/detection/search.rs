//! Finds the targets that each observer sees, so that work follows neighbours and not pairs.
//!
//! Targets that are points on a map are a bit grid with the alignment of an observer's open cells.
//! One AND for each 8 × 8 block then leaves only the cells that are both open and occupied:
//!
//! ```text
//! open cells    targets      candidates
//! . x x x .     a . . . .    . . . . .     a is out of range, and d is behind the wall.
//! x x O x x  &  . . . b c =  . . . b c     b is plainly in range, which settles it.
//! . x # x .     . . . . .    . . . . .     c is near the rim, and gets the whole rule.
//! . . . . .     . . d . .    . . . . .
//! ```
//!
//! The other targets are found through a [`BandIndex`], and always get the whole rule.

use super::{band_index::BandIndex, cell_index::CellIndex};
use crate::sight::{Alliances, Environment, ObserverState, TargetState, TeamMask, Vision};

/// How many observers are searched together.
const BATCH: usize = 64;

/// The indices and buffers of a search. Each run fills them anew.
#[derive(Default)]
pub(crate) struct TargetSearch {
    by_cell: CellIndex,
    by_band: BandIndex,
    /// For one batch: an observer's slot, and the first target of a cell.
    candidates: Vec<(u32, u32)>,
    /// The observers that search, from [`sort_by_place`].
    by_place: Vec<u64>,
    /// For one observer: the slots of the targets from `by_band`.
    in_window: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub environment: &'a Environment<'a>,
    pub alliances: &'a Alliances,
    pub observers: &'a [ObserverState],
}

impl TargetSearch {
    /// Sets `seen_by` for stand-ins that are no entities.
    pub fn probe(
        &mut self,
        environment: &Environment,
        alliances: &Alliances,
        observers: &[ObserverState],
        stand_ins: &mut [TargetState],
    ) {
        stand_ins.iter_mut().for_each(|target| target.seen_by = TeamMask::default());
        let all: Vec<_> = (0..observers.len() as u32).collect();
        self.run(
            Inputs { environment, alliances, observers },
            &all,
            stand_ins,
            |_, _, _| false,
            |_, _| {},
        );
    }

    /// Adds to each target's `seen_by` the sides of the `searching` observers that see it.
    ///
    /// A target that an observer's side already sees is skipped, unless it `is_listed` by that
    /// observer. The listed ones that are seen go to `list`. Both get the observer's slot, then the
    /// target's.
    pub(super) fn run(
        &mut self,
        inputs: Inputs,
        searching: &[u32],
        targets: &mut [TargetState],
        is_listed: impl Fn(usize, usize, &TargetState) -> bool,
        mut list: impl FnMut(usize, usize),
    ) {
        let Inputs { environment, alliances, observers } = inputs;
        let Some(&typical) = searching.get(searching.len() / 2).filter(|_| !targets.is_empty())
        else {
            return;
        };
        self.by_band.reset(observers[typical as usize].window().size().y);
        self.by_cell.fill(environment, targets, |slot, target| {
            self.by_band.push(slot, target.map, target.cells(&environment.maps));
        });
        self.by_band.sort();

        let mut test = |observer_slot: usize, slot: usize, target: &mut TargetState| {
            let observer = &observers[observer_slot];
            let side = alliances.side_of(observer.vision.team);
            let is_listed = observer.listing.is_some() && is_listed(observer_slot, slot, target);
            if is_listed || !target.seen_by.covers(side) {
                let is_seen = observer.rule(environment).sees(target);
                target.seen_by.0 |= side.0 * u64::from(is_seen);
                if is_listed && is_seen {
                    list(observer_slot, slot);
                }
            }
            target.seen_by
        };

        for batch in searching.chunks(BATCH) {
            self.by_cell.find(observers, batch, &mut self.candidates);
            self.settle_plain_pairs(inputs, targets);
            for &(observer_slot, first) in &self.candidates {
                let (observer_slot, observer) =
                    (observer_slot as usize, &observers[observer_slot as usize]);
                if !self.by_cell.is_crowd(first) {
                    test(observer_slot, first as usize, &mut targets[first as usize]);
                } else if observer.vision.may_reach(targets[first as usize].position.cell) {
                    let (seen_by_all, crowd) = self.by_cell.crowd(first);
                    let side = alliances.side_of(observer.vision.team);
                    if observer.listing.is_some() || !seen_by_all.covers(side) {
                        let seen_by =
                            crowd.map(|slot| test(observer_slot, slot, &mut targets[slot]).0);
                        seen_by_all.0 = seen_by.fold(u64::MAX, |all, teams| all & teams);
                    }
                }
            }
        }
        if self.by_band.is_empty() {
            return;
        }
        environment.of(observers[typical as usize].vision.map).obstacles.warm_up(searching.len());
        sort_by_place(observers, searching, &mut self.by_place);
        for observer_slot in self.by_place.iter().map(|&key| key as u32) {
            let observer = &observers[observer_slot as usize];
            self.by_band.find(observer.vision.map, observer.window(), &mut self.in_window);
            drop_far_points(&observer.vision, targets, &mut self.in_window);
            for &slot in &self.in_window {
                test(observer_slot as usize, slot as usize, &mut targets[slot as usize]);
            }
        }
    }

    /// Leaves only the candidates that need the whole rule. With no branch to mispredict, this also
    /// brings all their targets into the cache at once.
    fn settle_plain_pairs(&mut self, inputs: Inputs, targets: &mut [TargetState]) {
        let (pairs, mut kept) = (&mut self.candidates, 0);
        for index in 0..pairs.len() {
            let pair @ (observer_slot, first) = pairs[index];
            let ObserverState { vision, modifiers, listing, .. } =
                &inputs.observers[observer_slot as usize];
            let target = &mut targets[first as usize];
            let distance_squared = target.position.point.distance_squared(vision.point());
            let is_seen = target.is_plain() & (distance_squared < modifiers.sure_distance_squared);
            target.seen_by.0 |= inputs.alliances.side_of(vision.team).0 * u64::from(is_seen);
            pairs[kept] = pair;
            kept += usize::from(!is_seen | listing.is_some() | self.by_cell.is_crowd(first));
        }
        pairs.truncate(kept);
    }
}

/// Lists slots in the low half of each key, with neighbours together. They then find the shapes and
/// targets that they share in the cache.
fn sort_by_place(observers: &[ObserverState], slots: &[u32], keys: &mut Vec<u64>) {
    keys.clear();
    keys.extend(slots.iter().map(|&slot| {
        let cell = observers[slot as usize].vision.cell();
        u64::from((cell.y >> 4) as u16) << 48 | u64::from(cell.x as u16) << 32 | u64::from(slot)
    }));
    keys.sort_unstable();
}

/// Drops the points that are plainly out of range or behind a cone. With no branch to
/// mispredict, that is much faster than leaving them to the rule.
fn drop_far_points(vision: &Vision, targets: &[TargetState], slots: &mut Vec<u32>) {
    let (may_see, mut kept) = (vision.rough_test(), 0);
    for index in 0..slots.len() {
        let target = &targets[slots[index] as usize];
        slots[kept] = slots[index];
        kept += usize::from(!target.is_point() | may_see(&target.position));
    }
    slots.truncate(kept);
}
