//! Finds the bodies near an eye, so that work follows neighbours and not pairs.

use bevy::prelude::*;

use super::{Body, TeamMask};
use crate::{
    geometry::{BitGrid, Bounds, bit_of},
    map::{MapId, Maps},
};

const END: u32 = u32::MAX;

/// The bodies on one cell.
pub(super) struct Huddle {
    pub cell: IVec2,
    /// The teams known to see every one of them.
    pub seen_by_all: TeamMask,
    map: MapId,
    first_body: u32,
    next_in_block: u32,
}

/// Which of a map's cells have bodies. An eye's open cells are laid straight over it.
#[derive(Default)]
pub(super) struct Occupancy {
    pub cells: BitGrid,
    /// By block. It means nothing for a block with no occupied cell.
    first_huddle: Vec<u32>,
}

/// The bodies that are points on a map, by cell.
#[derive(Default)]
pub(super) struct CellIndex {
    pub maps: Vec<Occupancy>,
    pub huddles: Huddles,
}

#[derive(Default)]
pub(super) struct Huddles {
    all: Vec<Huddle>,
    next_body: Vec<u32>,
}

impl CellIndex {
    /// Indexes what it can of `bodies`, and passes the slots of the others to `reject`.
    pub fn fill(&mut self, maps: &Maps, bodies: &[Body], mut reject: impl FnMut(u32)) {
        let Huddles { all: huddles, next_body } = &mut self.huddles;
        if maps.rebuilt {
            self.maps.clear();
            huddles.clear();
        }
        self.maps.resize_with(maps.all.len(), default);
        for huddle in huddles.drain(..) {
            self.maps[huddle.map as usize].cells.set(huddle.cell, false);
        }
        next_body.clear();
        next_body.resize(bodies.len(), END);
        huddles.reserve(bodies.len());

        for (slot, body) in (0..).zip(bodies) {
            let (cell, bounds) = (body.spot.cell, maps[body.map].terrain.walls.bounds());
            if body.radius > 0.0 || !bounds.contains(cell) {
                reject(slot);
                continue;
            }
            let occupancy = &mut self.maps[body.map as usize];
            if occupancy.first_huddle.is_empty() {
                occupancy.cells = BitGrid::new(bounds);
                occupancy.first_huddle = vec![0; occupancy.cells.words().len()];
            }
            let Some(block) = occupancy.cells.index_of(cell >> 3) else { continue };
            let (word, first) =
                (&mut occupancy.cells.words_mut()[block], &mut occupancy.first_huddle[block]);
            if *word & bit_of(cell) == 0 {
                let next_in_block = if *word == 0 { END } else { *first };
                *word |= bit_of(cell);
                *first = huddles.len() as u32;
                let (map, seen_by_all) = (body.map, default());
                huddles.push(Huddle { cell, seen_by_all, map, first_body: slot, next_in_block });
            } else {
                let mut at = *first as usize;
                while huddles[at].cell != cell {
                    at = huddles[at].next_in_block as usize;
                }
                next_body[slot as usize] = std::mem::replace(&mut huddles[at].first_body, slot);
            }
        }
    }
}

/// The slots of the bodies in a huddle.
#[derive(Clone)]
pub(super) struct Members<'a> {
    next_body: &'a [u32],
    at: u32,
}

impl Members<'_> {
    #[inline]
    pub fn is_crowd(&self) -> bool {
        self.next_body[self.at as usize] != END
    }
}

impl Iterator for Members<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let next = *self.next_body.get(self.at as usize)?;
        Some(std::mem::replace(&mut self.at, next) as usize)
    }
}

impl Huddles {
    /// Visits the huddles on `cells`, which must be occupied cells of the block at `block`.
    #[inline]
    pub fn visit(
        &mut self,
        occupancy: &Occupancy,
        block: usize,
        mut cells: u64,
        mut visit: impl FnMut(&mut Huddle, Members),
    ) {
        let mut at = occupancy.first_huddle[block];
        while cells != 0 {
            let huddle = &mut self.all[at as usize];
            at = huddle.next_in_block;
            if cells & bit_of(huddle.cell) != 0 {
                cells &= !bit_of(huddle.cell);
                visit(huddle, Members { next_body: &self.next_body, at: huddle.first_body });
            }
        }
    }
}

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

    pub fn push(&mut self, slot: u32, body: &Body) {
        let cell = body.spot.cell;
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
