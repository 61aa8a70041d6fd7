//! The targets that are off their map, or have a size or a height that counts.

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
    unsorted: Vec<Entry>,
    /// Sorted by their place in the table.
    entries: Vec<Entry>,
    /// Where the entries of each place start, and then where the last ones end.
    starts: Vec<u32>,
    longest_side: i32,
}

#[derive(Clone, Copy)]
struct Entry {
    cells: Bounds,
    map: SpaceId,
    /// The band of its lowest corner.
    band: i32,
    slot: u32,
}

/// The place of a bucket in a table whose length is `mask + 1`.
#[inline]
fn place_of(map: SpaceId, bucket: IVec2, mask: usize) -> usize {
    let band = (bucket.y as u64 ^ (map.index() as u64) << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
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

    pub fn push(&mut self, slot: u32, map: SpaceId, cells: Bounds) {
        let side = cells.size().max_element();
        let index = side.ilog(4) as usize;
        self.classes.resize_with(self.classes.len().max(index + 1), SizeClass::default);
        let class = &mut self.classes[index];
        class.unsorted.push(Entry { cells, map, band: cells.min.y >> self.bucket_shift, slot });
        class.longest_side = class.longest_side.max(side);
    }

    /// Sorts by counting the entries of each place.
    pub fn sort(&mut self) {
        for SizeClass { unsorted, entries, starts, .. } in &mut self.classes {
            let mask = (2 * unsorted.len()).next_power_of_two() - 1;
            let place =
                |entry: &Entry| place_of(entry.map, entry.cells.min >> self.bucket_shift, mask);
            starts.clear();
            starts.resize(mask + 2, 0);
            unsorted.iter().for_each(|entry| starts[place(entry)] += 1);
            (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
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
            return self.add_found(space, window, slots);
        }
        let longest_side = self.classes.iter().map(|class| class.longest_side).max().unwrap_or(0);
        let within_lap = layout.tiles_within_lap(window.min + (window.max - window.min) / 2);
        let window = window.intersect(layout.shape().cells_of(within_lap).grown(longest_side));
        for lap in layout.laps_onto(window, layout.tiles().grown(longest_side + 1)) {
            self.add_found(space, window.shifted(lap), slots);
        }
        slots.sort_unstable();
        slots.dedup();
    }

    fn add_found(&self, map: SpaceId, window: Bounds, slots: &mut Vec<u32>) {
        // Which entries count cannot be predicted, so each is written and only some are kept.
        let mut search = |entries: &[Entry], band: Option<i32>| {
            let mut count = slots.len();
            slots.resize(count + entries.len(), 0);
            for entry in entries {
                slots[count] = entry.slot;
                let is_in_window =
                    (entry.cells.min.cmple(window.max) & entry.cells.max.cmpge(window.min)).all();
                count += usize::from(
                    is_in_window & (entry.map == map) & band.is_none_or(|band| band == entry.band),
                );
            }
            slots.truncate(count);
        };
        for SizeClass { entries, starts, longest_side, .. } in
            self.classes.iter().filter(|class| !class.entries.is_empty())
        {
            let buckets = Bounds::new(
                (window.min - (longest_side - 1)) >> self.bucket_shift,
                window.max >> self.bucket_shift,
            );
            let length = starts.len() - 1;
            // So a huge range costs no more than there are targets.
            if buckets.size().as_i64vec2().element_product() >= length as i64 {
                search(entries, None);
                continue;
            }
            for band in buckets.min.y..buckets.max.y + 1 {
                let first = place_of(map, buckets.min.with_y(band), length - 1);
                let end = first + buckets.size().x as usize;
                search(
                    &entries[starts[first] as usize..starts[end.min(length)] as usize],
                    Some(band),
                );
                if end > length {
                    search(&entries[..starts[end - length] as usize], Some(band));
                }
            }
        }
    }
}
