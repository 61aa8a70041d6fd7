//! Turns cones where their views lie, with no copy and no look at their observers.

use bevy::prelude::*;

use super::{ViewId, Views};
use crate::{cache, geometry::Cone, threads::Threads};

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
        if share < turns.len() {
            turns.sort_by_cached_key(|turn| place_of(turn).start);
        }
        // Each job has the part of the array that its views lie in.
        let mut rest = &mut seen[..];
        let mut first = 0;
        let jobs = turns.chunks(share).map(|turns| {
            let end = turns.iter().map(|turn| place_of(turn).used().end).fold(first, usize::max);
            let seen = rest.split_off_mut(..end - first).expect("the views are in order");
            (turns, seen, std::mem::replace(&mut first, end))
        });
        threads.run(work, jobs, &mut Vec::new(), |(), (turns, seen, first)| {
            for batch in turns.chunks(32) {
                let ends = batch.iter().map(place_of).filter(|place| place.length > 0);
                cache::warm_up(ends.map(|place| {
                    let [start, last] = [place.used().start, place.used().end - 1];
                    reached[start]
                        ^ reached[last]
                        ^ seen[start - first]
                        ^ seen[last - first]
                        ^ blocks[start].touch()
                }));
                for turn in batch {
                    let place = place_of(turn);
                    let cone = turn.cone.words();
                    for index in place.used() {
                        seen[index - first] = reached[index]
                            & cone(blocks[index].near(place.first) * 8 - turn.origin);
                    }
                }
            }
        });
    }
}
