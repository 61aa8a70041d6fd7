//! Judges the targets that no one cell answers for. Each observer looks for them in a [`BandIndex`].

use super::{
    band_index::BandIndex,
    pairs::{Search, SearchBuffers},
};
use crate::{grid::Sieve, sight::TeamMask};

/// One thread's buffers for this search.
#[derive(Default)]
pub(super) struct BandBuffers {
    in_window: Vec<u32>,
    /// The slot of an observer, and a target that may be in its reach.
    pairs: Sieve<(u32, u32)>,
    /// By target. It is empty until the thread has a job.
    pub seen_by: Vec<TeamMask>,
}

impl Search<'_> {
    /// Searches for the observers in some slots. `seen_by` is what is known so far.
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
        for batch in slots.chunks(32) {
            for &slot in batch {
                self.pair_with_window(slot, by_band, bands);
            }
            for &(slot, index) in bands.pairs.iter() {
                let seen_by = &mut bands.seen_by[index as usize];
                let before = *seen_by;
                self.judge::<false>((slot, index), seen_by, sightings);
                if *seen_by != before {
                    found.push((index, *seen_by));
                }
            }
            *test_count += 4 * bands.pairs.len();
            bands.pairs.clear();
        }
    }

    fn pair_with_window(&self, slot: u32, by_band: &BandIndex, bands: &mut BandBuffers) {
        let observer = &self.inputs.observers.members()[slot as usize];
        let vision = &observer.vision;
        let layout = &self.inputs.environment.spaces[vision.space].layout;
        by_band.find(vision.space, layout, observer.window(), &mut bands.in_window);
        let may_see = vision.rough_test();
        let mut pairs = bands.pairs.with_room(bands.in_window.len());
        for &index in &bands.in_window {
            let target = &self.targets[index as usize];
            let is_anywhere = !target.covered.is_empty() | layout.wraps();
            pairs.push_if((slot, index), is_anywhere | may_see(&target.position, target.radius));
        }
    }
}
