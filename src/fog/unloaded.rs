//! What one team has explored on the ground of a world that no map has a record for.
//!
//! An unnamed chunk leaves its fog here when it goes, and any chunk takes what lies under it when it
//! comes. So a chunk that is unloaded costs only its bits, however small it is, and a world can be
//! cut into other chunks the next time.

use bevy::prelude::*;

use super::{TeamExplored, lazy_tiles::LazyTiles};
use crate::{
    geometry::{Bounds, MAX_COORDINATE, Pages, bit_of, block_tiles, page_of},
    map::Footprint,
};

#[derive(Clone, Default)]
pub(super) struct UnloadedFog(Pages<Page>);

#[derive(Clone, Default)]
struct Page {
    /// A bit for each block that has explored cells.
    mask: u64,
    /// For each of those in turn, its explored cells and its remembered walls.
    blocks: Vec<[u64; 2]>,
}

impl Page {
    fn slot_of(&self, block: IVec2) -> usize {
        (self.mask & (bit_of(block) - 1)).count_ones() as usize
    }
}

impl UnloadedFog {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The explored cells of a block, and those of them that are remembered as walls.
    pub fn words(&self, block: IVec2) -> [u64; 2] {
        let page = self.0.get(&page_of(block * 8)).filter(|page| page.mask & bit_of(block) != 0);
        page.map_or([0; 2], |page| page.blocks[page.slot_of(block)])
    }

    pub fn set_words(&mut self, block: IVec2, [cells, walls]: [u64; 2]) {
        let page = self.0.entry(page_of(block * 8)).or_default();
        let slot = page.slot_of(block);
        match (page.mask & bit_of(block) != 0, cells != 0) {
            (true, true) => page.blocks[slot] = [cells, walls & cells],
            (true, false) => _ = page.blocks.remove(slot),
            (false, true) => {
                page.blocks.reserve_exact(1);
                page.blocks.insert(slot, [cells, walls & cells]);
            }
            (false, false) => {}
        }
        page.mask = page.mask & !bit_of(block) | (bit_of(block) * u64::from(cells != 0));
        if page.mask == 0 {
            self.0.remove(&page_of(block * 8));
        }
    }

    /// The blocks that have explored cells, in an order that does not depend on the past.
    pub fn blocks(&self) -> impl Iterator<Item = (IVec2, [u64; 2])> {
        let pages = self.sorted_pages().into_iter();
        pages.flat_map(|(at, page)| block_tiles(at, page.mask).zip(page.blocks.iter().copied()))
    }

    fn sorted_pages(&self) -> Vec<(IVec2, &Page)> {
        let mut pages: Vec<_> = self.0.iter().map(|(&at, page)| (at, page)).collect();
        pages.sort_unstable_by_key(|(at, _)| (at.y, at.x));
        pages
    }

    pub fn count(&self) -> usize {
        self.0
            .values()
            .flat_map(|page| &page.blocks)
            .map(|words| words[0].count_ones() as usize)
            .sum()
    }

    pub fn has_any_near(&self, cells: Bounds) -> bool {
        self.0.any_under(cells, |at, page| page.mask & cells.blocks().block_bits(at) != 0)
    }

    /// Adds the fog of a chunk.
    pub fn add(&mut self, footprint: Footprint, record: &TeamExplored) {
        for block in footprint.cells().blocks().iter() {
            let [cells, walls] =
                [0, 1].map(|part| footprint.cell_word(block, |it| record.words(it)[part]));
            if cells != 0 {
                let [old_cells, old_walls] = self.words(block);
                self.set_words(block, [old_cells | cells, old_walls & !cells | walls]);
            }
        }
    }

    /// Moves what lies under a chunk into its record.
    pub fn hand_over(&mut self, footprint: Footprint, record: &mut TeamExplored) {
        for (index, block) in footprint.tiles().blocks().iter().enumerate() {
            let [tiles, walls] =
                [0, 1].map(|part| footprint.tile_word(block, |it| self.words(it)[part]));
            let news = tiles & !record.words(block)[0];
            if news != 0 {
                record.tiles.get_mut(footprint.size).words_mut()[index] |= news;
                let known = record.walls.get_or_insert_with(|| LazyTiles::new(footprint.size));
                let known = &mut known.get_mut(footprint.size).words_mut()[index];
                *known ^= (*known ^ walls) & news;
            }
        }
        for block in footprint.cells().blocks().iter() {
            let [cells, walls] = self.words(block);
            if cells != 0 {
                self.set_words(block, [cells & !footprint.own_cells(block), walls]);
            }
        }
    }

    /// As docs/saves.md describes them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let words = self.sorted_pages().into_iter().flat_map(|(at, page)| {
            let place = u64::from(at.x as u32) | u64::from(at.y as u32) << 32;
            [place, page.mask].into_iter().chain(page.blocks.as_flattened().iter().copied())
        });
        words.flat_map(u64::to_le_bytes).collect()
    }

    /// An error says what is wrong with them.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let (pairs, []) = bytes.as_chunks::<16>() else {
            return Err("a page that is cut short".into());
        };
        let mut pairs = pairs
            .iter()
            .map(|&pair| u128::from_le_bytes(pair))
            .map(|it| [it as u64, (it >> 64) as u64]);
        let (mut fog, reach) = (Self::default(), Bounds::around(IVec2::ZERO, MAX_COORDINATE / 32));
        while let Some([place, mask]) = pairs.next() {
            let at = ivec2(place as i32, (place >> 32) as i32);
            let blocks: Vec<_> = pairs.by_ref().take(mask.count_ones() as usize).collect();
            let is_sound = blocks.iter().all(|&[cells, walls]| cells != 0 && walls & !cells == 0);
            if blocks.len() < mask.count_ones() as usize {
                return Err("a page that is cut short".into());
            }
            if mask == 0
                || !is_sound
                || !reach.contains(at)
                || fog.0.insert(at, Page { mask, blocks }).is_some()
            {
                return Err(format!(
                    "the page {at} is empty, repeated, too far away or has unexplored walls"
                ));
            }
        }
        Ok(fog)
    }
}
