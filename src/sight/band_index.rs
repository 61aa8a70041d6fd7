use super::TargetState;
use crate::{geometry::Bounds, map::MapId};

/// The bodies that are off their map or have a size, sorted into horizontal bands and then by x.
#[derive(Default)]
pub(super) struct BandIndex {
    entries: Vec<((MapId, i32, i32), u32)>,
    band_shift: u32,
    pub largest_radius: f32,
}

impl BandIndex {
    /// Empties the index, and suits it to searches about `height` cells high.
    pub fn reset(&mut self, height: i32) {
        self.entries.clear();
        self.band_shift = (height / 2).max(1).ilog2();
        self.largest_radius = 0.0;
    }

    pub fn push(&mut self, slot: u32, body: &TargetState) {
        let cell = body.position.cell;
        self.entries.push(((body.map, cell.y >> self.band_shift, cell.x), slot));
        self.largest_radius = self.largest_radius.max(body.radius);
    }

    pub fn sort(&mut self) {
        self.entries.sort_unstable();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Visits the slots of all the bodies in `cells`, and of some just above and below.
    pub fn visit(&self, map: MapId, cells: Bounds, mut visit: impl FnMut(usize)) {
        let (mut band, last_band) =
            (cells.min.y >> self.band_shift, cells.max.y >> self.band_shift);
        let mut rest = &self.entries[..];
        while band <= last_band {
            rest = &rest[rest.partition_point(|entry| entry.0 < (map, band, cells.min.x))..];
            while let [(key, slot), later @ ..] = rest
                && *key <= (map, band, cells.max.x)
            {
                visit(*slot as usize);
                rest = later;
            }
            // Empty bands are skipped, so a huge range costs no more than the bodies in it.
            match rest.first() {
                Some(&((next_map, next_band, _), _)) if next_map == map => {
                    band = next_band.max(band + 1)
                }
                _ => return,
            }
        }
    }
}
