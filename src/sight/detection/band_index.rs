//! The targets that are off their map, or have a size or a height that counts.

use crate::{geometry::Bounds, map::MapId};

/// Targets by size, then in horizontal bands, then by x.
///
/// A search must widen by the size of the targets that it looks for. With sizes apart, one huge
/// target does not widen the search for all the small ones.
#[derive(Default)]
pub(super) struct BandIndex {
    /// Class `n` holds the targets whose longer side is below `4ⁿ⁺¹` cells.
    classes: Vec<SizeClass>,
    band_shift: u32,
    is_filled: bool,
}

#[derive(Default)]
struct SizeClass {
    entries: Vec<Entry>,
    longest_side: i32,
}

struct Entry {
    /// The map, band and x of its lowest corner.
    key: (MapId, i32, i32),
    cells: Bounds,
    slot: u32,
}

impl BandIndex {
    /// Empties the index, and suits it to searches about `height` cells high.
    pub fn reset(&mut self, height: i32) {
        for class in &mut self.classes {
            class.entries.clear();
            class.longest_side = 0;
        }
        (self.band_shift, self.is_filled) = ((height / 2).max(1).ilog2(), false);
    }

    pub fn push(&mut self, slot: u32, map: MapId, cells: Bounds) {
        let side = cells.size().max_element();
        let index = side.ilog(4) as usize;
        self.classes.resize_with(self.classes.len().max(index + 1), SizeClass::default);
        let class = &mut self.classes[index];
        class.entries.push(Entry {
            key: (map, cells.min.y >> self.band_shift, cells.min.x),
            cells,
            slot,
        });
        class.longest_side = class.longest_side.max(side);
        self.is_filled = true;
    }

    pub fn sort(&mut self) {
        for class in &mut self.classes {
            class.entries.sort_unstable_by_key(|entry| entry.key);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.is_filled
    }

    /// Visits the slots of the targets that reach into `window`.
    pub fn visit(&self, map: MapId, window: Bounds, mut visit: impl FnMut(usize)) {
        for class in &self.classes {
            let corners = Bounds::new(window.min - class.longest_side, window.max);
            let (mut band, last_band) =
                (corners.min.y >> self.band_shift, corners.max.y >> self.band_shift);
            let mut rest = &class.entries[..];
            while band <= last_band {
                rest =
                    &rest[rest.partition_point(|entry| entry.key < (map, band, corners.min.x))..];
                while let [entry, later @ ..] = rest
                    && entry.key <= (map, band, corners.max.x)
                {
                    if entry.cells.overlaps(window) {
                        visit(entry.slot as usize);
                    }
                    rest = later;
                }
                // Empty bands are skipped, so a huge range costs no more than the targets in it.
                match rest.first().map(|next| next.key) {
                    Some((next_map, next_band, _)) if next_map == map => {
                        band = next_band.max(band + 1)
                    }
                    _ => break,
                }
            }
        }
    }
}
