//! Finds the rectangles that reach into a window. The index is built anew for each round of searches.
//!
//! Detection keeps here the targets that are off their map, or whose size or height counts. Senses and
//! hearing use it too.
//!
//! Each rectangle is in the square *bucket* of its lowest corner, and a row of buckets is a *band*. A search
//! widens its window towards the lower corner by the longest side of any rectangle, and reads those buckets:
//!
//! ```text
//! x         0 1 2 3 | 4 5 6 7 | 8 9      Three buckets of one band.
//! targets     a   b   b b   c     d
//! window              w w w              With sides up to 3, the search starts at x = 2.
//! ```
//!
//! Here it reads `a`, `b` and `c` from the first two buckets, and keeps `b`.

use bevy::prelude::*;

use crate::{
    grid::Bounds,
    space::{Layout, SpaceId},
};

/// Targets by size, and then in square buckets that form horizontal bands.
///
/// A search must widen by the size of the targets that it looks for. With sizes apart, one huge
/// target does not widen the search for all the small ones.
#[derive(Default)]
pub(crate) struct BandIndex {
    /// Class `n` holds the targets whose longer side is below `4ⁿ⁺¹` cells.
    classes: Vec<SizeClass>,
    /// The logarithm of a bucket's side.
    bucket_shift: u32,
}

/// A hash table of buckets, in which those of one band follow each other. So a search reads one run
/// of entries for each band.
#[derive(Default)]
struct SizeClass {
    /// The entries in the order in which they were pushed.
    unsorted: Vec<Entry>,
    /// The same entries, sorted by the place of their bucket in the table.
    entries: Vec<Entry>,
    /// Where the entries of each place start, and then where the last ones end.
    starts: Vec<u32>,
    longest_side: i32,
}

#[derive(Clone, Copy)]
struct Entry {
    cells: Bounds,
    space: SpaceId,
    /// The band of its lowest corner.
    band: i32,
    slot: u32,
}

/// The place of a bucket in a table whose length is `mask + 1`.
#[inline]
fn place_of(space: SpaceId, bucket: IVec2, mask: usize) -> usize {
    // The band is hashed by a multiplication with 2⁶⁴ over the golden ratio. x is only added, so that
    // the buckets of one band follow each other.
    let key = bucket.y as u64 ^ ((space.index() as u64) << 32);
    let band = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((band >> 32) as usize).wrapping_add(bucket.x as usize) & mask
}

impl BandIndex {
    /// Empties the index, and suits it to searches about `height` cells high.
    pub fn reset(&mut self, height: i32) {
        for class in &mut self.classes {
            class.unsorted.clear();
            class.longest_side = 0;
        }
        self.bucket_shift = (height * 2 / 3).max(1).ilog2();
    }

    /// Adds a target. Call [`Self::sort`] after the last one, before any search.
    pub fn push(&mut self, slot: u32, space: SpaceId, cells: Bounds) {
        let side = cells.size().max_element();
        let index = side.ilog(4) as usize;
        self.classes.resize_with(self.classes.len().max(index + 1), SizeClass::default);
        let class = &mut self.classes[index];
        class.unsorted.push(Entry { cells, space, band: cells.min.y >> self.bucket_shift, slot });
        class.longest_side = class.longest_side.max(side);
    }

    /// Makes the index ready for searches, by a counting sort of the entries.
    pub fn sort(&mut self) {
        for SizeClass { unsorted, entries, starts, .. } in &mut self.classes {
            let mask = (2 * unsorted.len()).next_power_of_two() - 1;
            let place =
                |entry: &Entry| place_of(entry.space, entry.cells.min >> self.bucket_shift, mask);

            // Count the entries of each place, and add the counts up to where each place ends.
            starts.clear();
            starts.resize(mask + 2, 0);
            for entry in &*unsorted {
                starts[place(entry)] += 1;
            }
            for index in 1..starts.len() {
                starts[index] += starts[index - 1];
            }

            // Filling each place from its end leaves its start behind.
            entries.clone_from(unsorted);
            for entry in &*unsorted {
                let start = &mut starts[place(entry)];
                *start -= 1;
                entries[*start as usize] = *entry;
            }
        }
    }

    /// Lists the slots of the targets that reach into `window`, or have a copy that does.
    #[inline]
    pub fn find(&self, space: SpaceId, layout: &Layout, window: Bounds, slots: &mut Vec<u32>) {
        slots.clear();
        if !layout.wraps() {
            self.add_found(space, window, slots);
            return;
        }

        // The window is cut to one lap around its centre, and then laid on the map once for each lap.
        let longest_side = self.classes.iter().map(|class| class.longest_side).max().unwrap_or(0);
        let within_lap = layout.tiles_within_lap(window.min + (window.max - window.min) / 2);
        let window = window.intersect(layout.shape().cells_of(within_lap).grown(longest_side));
        for lap in layout.laps_onto(window, layout.tiles().grown(longest_side + 1)) {
            self.add_found(space, window.shifted(lap), slots);
        }
        slots.sort_unstable();
        slots.dedup();
    }

    fn add_found(&self, space: SpaceId, window: Bounds, slots: &mut Vec<u32>) {
        // Which entries count cannot be predicted, so each is written and only some are kept.
        let mut search = |entries: &[Entry], band: Option<i32>| {
            let mut count = slots.len();
            slots.resize(count + entries.len(), 0);
            for entry in entries {
                slots[count] = entry.slot;
                let is_in_window =
                    (entry.cells.min.cmple(window.max) & entry.cells.max.cmpge(window.min)).all();
                count += usize::from(
                    is_in_window
                        & (entry.space == space)
                        & band.is_none_or(|band| band == entry.band),
                );
            }
            slots.truncate(count);
        };

        for SizeClass { entries, starts, longest_side, .. } in &self.classes {
            if entries.is_empty() {
                continue;
            }
            let buckets = Bounds::new(
                (window.min - (longest_side - 1)) >> self.bucket_shift,
                window.max >> self.bucket_shift,
            );
            let length = starts.len() - 1;
            // If there are more buckets than places, it is cheaper to read every entry once.
            if buckets.size().as_i64vec2().element_product() >= length as i64 {
                search(entries, None);
                continue;
            }
            for band in buckets.min.y..buckets.max.y + 1 {
                let first = place_of(space, buckets.min.with_y(band), length - 1);
                let end = first + buckets.size().x as usize;
                let run = starts[first] as usize..starts[end.min(length)] as usize;
                search(&entries[run], Some(band));
                // The buckets of a band can go past the end of the table, and on from its start.
                if end > length {
                    search(&entries[..starts[end - length] as usize], Some(band));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPACE: SpaceId = SpaceId::OPEN_GROUND;

    fn found(index: &BandIndex, window: Bounds) -> Vec<u32> {
        let mut slots = Vec::new();
        index.find(SPACE, &Layout::default(), window, &mut slots);
        slots.sort_unstable();
        slots
    }

    fn index_of(targets: &[Bounds]) -> BandIndex {
        let mut index = BandIndex::default();
        // This makes buckets of 4 × 4 cells.
        index.reset(6);
        for (slot, &cells) in (0..).zip(targets) {
            index.push(slot, SPACE, cells);
        }
        index.sort();
        index
    }

    #[test]
    fn a_target_is_found_from_a_bucket_before_the_window() {
        let row = |from, to| Bounds::new(ivec2(from, 0), ivec2(to, 0));
        let index = index_of(&[row(1, 1), row(3, 5), row(7, 7), row(9, 9)]);
        assert_eq!(found(&index, row(4, 6)), [1]);
    }

    #[test]
    fn a_search_finds_each_overlapping_target_once() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut square =
            || Bounds::around(ivec2(rng.i32(-60..60), rng.i32(-60..60)), rng.i32(0..12));
        let targets: Vec<_> = (0..200).map(|_| square()).collect();
        let index = index_of(&targets);

        for _ in 0..200 {
            let window = square();
            let expected: Vec<u32> =
                (0..200).filter(|&slot| targets[slot as usize].overlaps(window)).collect();
            assert_eq!(found(&index, window), expected);
        }
    }
}
