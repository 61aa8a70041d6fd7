//! Judges the targets that the open cells of observers do not answer for, such as large ones.
//!
//! Each observer looks for them in a [`BandIndex`]. A rough test drops those that are far out of its
//! reach, and the whole rule gets the rest.

use super::{
    IndexPair,
    band_index::BandIndex,
    pairs::{RULE_COST, Search, SearchBuffers},
};
use crate::{grid::Sieve, sight::TeamMask};

/// How many observers are paired with their targets before the pairs are judged.
const BATCH: usize = 32;

/// One thread's buffers for this search.
#[derive(Default)]
pub(super) struct BandBuffers {
    in_window: Vec<u32>,
    /// Each observer with the targets that may be in its reach.
    pairs: Sieve<IndexPair>,
    /// This thread's copy of the teams that see each target. It is empty until the thread has a
    /// job.
    pub seen_by: Vec<TeamMask>,
}

impl Search<'_> {
    /// Finds what the observers in some slots see. `seen_by` has the teams that are known to see
    /// each target.
    pub fn search_bands(
        &self,
        slots: &[u32],
        by_band: &BandIndex,
        seen_by: &[TeamMask],
        buffers: &mut SearchBuffers,
    ) {
        let SearchBuffers { bands, sightings, found, test_count, .. } = buffers;
        if bands.seen_by.is_empty() {
            bands.seen_by.extend(seen_by);
        }
        for batch in slots.chunks(BATCH) {
            for &slot in batch {
                self.pair_with_window(slot, by_band, bands);
            }
            for &pair in bands.pairs.iter() {
                let seen_by = &mut bands.seen_by[pair.target as usize];
                let before = *seen_by;
                self.judge::<false>(pair, seen_by, sightings);
                if *seen_by != before {
                    found.push((pair.target, *seen_by));
                }
            }
            *test_count += RULE_COST * bands.pairs.len();
            bands.pairs.clear();
        }
    }

    /// Pairs an observer with the targets in its window that pass the rough test.
    fn pair_with_window(&self, slot: u32, by_band: &BandIndex, bands: &mut BandBuffers) {
        let observer = &self.inputs.observers.members()[slot as usize];
        let vision = &observer.vision;
        let layout = &self.inputs.environment.spaces[vision.space].layout;
        by_band.find(vision.space, layout, observer.window(), &mut bands.in_window);
        let may_see = vision.rough_test();
        let mut pairs = bands.pairs.with_room(bands.in_window.len());
        for &index in &bands.in_window {
            let target = &self.targets[index as usize];
            // The rough test knows nothing of covered tiles or of seams.
            let skips_test = !target.covered.is_empty() | layout.wraps();
            let is_candidate = skips_test | may_see(&target.position, target.radius);
            pairs.push_if(IndexPair { slot, target: index }, is_candidate);
        }
    }
}
