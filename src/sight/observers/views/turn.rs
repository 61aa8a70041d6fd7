//! Turns cones where their views lie, with no copy and no look at their observers.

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

impl Views {
    /// Makes what each of some observers sees that part of what it reaches which is in its cone.
    pub fn turn(&mut self, turns: &mut [Turn], threads: &Threads) {
        /// About how many nanoseconds one takes.
        const WORK_PER_TURN: usize = 120;

        let Self { blocks, reached, seen, places, .. } = self;
        let place_of = |turn: &Turn| turn.view.0.map_or_else(default, |slot| places[slot as usize]);
        let work = turns.len() * WORK_PER_TURN;
        let share = threads.share_of(turns.len(), work);
        let is_shared = share < turns.len();
        if is_shared {
            turns.sort_by_cached_key(|turn| place_of(turn).start);
        }
        // Each job has the part of the array that its views lie in.
        let mut rest = &mut seen[..];
        let mut first = 0;
        let jobs = turns.chunks(share).map(|turns| {
            let ends = turns.iter().map(|turn| place_of(turn).used().end);
            let end = if is_shared { ends.fold(first, usize::max) } else { rest.len() };
            let seen = rest.split_off_mut(..end - first).expect("the views are in order");
            (turns, seen, std::mem::replace(&mut first, end))
        });
        threads.run(work, jobs, &mut Vec::new(), |(), (turns, seen, first)| {
            for (index, turn) in turns.iter().enumerate() {
                if index % 32 == 0 {
                    let batch = turns[index..].iter().take(32);
                    cache::warm_up(batch.map(|turn| place_of(turn).start.into()));
                }
                let place = place_of(turn);
                let used = place.used();
                if used.is_empty() {
                    continue;
                }
                let mut cone = turn.cone.words();
                let seen = &mut seen[used.start.saturating_sub(first)..][..used.len()];
                let parts = blocks[used.clone()].iter().zip(&reached[used]);
                for (seen, (block, reached)) in seen.iter_mut().zip(parts) {
                    *seen = reached & cone(block.near(place.first) * 8 - turn.origin);
                }
            }
        });
    }
}
