//! Gives views a new cone in place, with no copy and no look at their observers.

use bevy::prelude::*;

use super::{ViewId, Views};
use crate::{
    geometry::Cone,
    support::{cache, threads::Threads},
};

/// The new cone of an observer whose view needs no other change.
pub(crate) struct Turn {
    pub view: ViewId,
    pub origin: IVec2,
    pub cone: Cone,
}

/// About how many nanoseconds one turn takes.
const WORK_PER_TURN: usize = 120;

/// How many places are brought into the cache together.
const BATCH: usize = 32;

/// The turns that one thread makes.
struct Job<'a> {
    turns: &'a [Turn],
    /// The part of [`Views::seen`] that their views lie in.
    seen: &'a mut [u64],
    /// The index at which that part starts.
    first: usize,
}

impl Views {
    /// Sets the seen cells of each turned view to the reached cells that are in its new cone.
    pub fn turn(&mut self, turns: &mut [Turn], threads: &Threads) {
        let Self { blocks, reached, seen, places, .. } = self;
        let place_of = |turn: &Turn| turn.view.0.map_or_else(default, |slot| places[slot as usize]);
        let work = turns.len() * WORK_PER_TURN;
        let share = threads.items_per_job(turns.len(), work);
        let is_shared = share < turns.len();
        if is_shared {
            turns.sort_by_cached_key(|turn| place_of(turn).start);
        }

        // Each job splits its own part off the array, so that no two threads write to the same part.
        let mut rest = &mut seen[..];
        let mut first = 0;
        let jobs = turns.chunks(share).map(|turns| {
            let ends = turns.iter().map(|turn| place_of(turn).used().end);
            let end = if is_shared { ends.fold(first, usize::max) } else { rest.len() };
            let seen = rest.split_off_mut(..end - first).expect("the views are in order");
            let job = Job { turns, seen, first };
            first = end;
            job
        });

        threads.run(work, jobs, &mut Vec::new(), |(), Job { turns, seen, first }| {
            for (index, turn) in turns.iter().enumerate() {
                if index % BATCH == 0 {
                    let batch = turns[index..].iter().take(BATCH);
                    cache::warm_up(batch.map(|turn| place_of(turn).start.into()));
                }
                let place = place_of(turn);
                let used = place.used();
                if used.is_empty() {
                    continue;
                }
                let mut cone = turn.cone.words();
                let seen = &mut seen[used.start.saturating_sub(first)..][..used.len()];
                let view = blocks[used.clone()].iter().zip(&reached[used]);
                for (seen, (block, reached)) in seen.iter_mut().zip(view) {
                    *seen = reached & cone(block.near(place.first) * 8 - turn.origin);
                }
            }
        });
    }
}
