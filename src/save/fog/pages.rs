//! Packs the cells of an endless world as text, and unpacks them again.
//!
//! A *page* is 8 × 8 blocks, or 64 × 64 cells. Only the pages and blocks that have a cell are written, as little-endian
//! `u64`s. These are compressed with zlib, and then written in base64. Pages are sorted by y and then by x.
//!
//! The cells (72, 0) and (73, 0), of which the second is a wall, are in block (1, 0) of page (1, 0):
//!
//! ```text
//!   head of the page    1        x in the low 32 bits, and y in the high ones
//!                       0b10     a bit for each block that follows
//!   each block          0b11     its cells
//!                       0b10     those of its cells that are walls
//! ```

use std::io::BufReader;

use bevy::prelude::*;

use super::packing::{bytes_to_text, read_up_to, reader_of};
use crate::{
    geometry::MAX_COORDINATE,
    grid::{Bounds, SparseSet, bit_of, block_cells},
};

/// The size in bytes of the head of a page, and also of each of its blocks. Both are two words.
const PAIR_SIZE: usize = 16;

/// One block of a page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct BlockWords {
    pub cells: u64,
    /// Those of `cells` that are walls.
    pub walls: u64,
}

impl BlockWords {
    fn from_bytes(bytes: &[u8; PAIR_SIZE]) -> Self {
        let [cells, walls] = words_of(bytes);
        Self { cells, walls }
    }

    fn is_valid(self) -> bool {
        self.cells != 0 && self.walls & !self.cells == 0
    }
}

fn page_of(block: IVec2) -> IVec2 {
    block >> 3
}

/// Returns the text for some cells. `walls` must be among `cells`.
pub(super) fn pack_pages(cells: &SparseSet, walls: &SparseSet) -> String {
    let blocks: Vec<_> = cells.blocks().collect();
    let mut words = Vec::new();
    for on_page in blocks.chunk_by(|&(first, _), &(second, _)| page_of(first) == page_of(second)) {
        let (first_block, _) = on_page[0];
        let page = page_of(first_block);
        let place = u64::from(page.x as u32) | (u64::from(page.y as u32) << 32);
        // A block has the same bit in the mask of its page as a cell has in the word of its block.
        let block_mask: u64 = on_page.iter().map(|&(block, _)| bit_of(block)).sum();

        words.extend([place, block_mask]);
        for &(block, word) in on_page {
            words.extend([word, walls.word(block)]);
        }
    }

    let bytes: Vec<_> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    bytes_to_text(&bytes)
}

/// Visits each block in a text, but only once the whole text is known to be valid.
///
/// An error says what is wrong with the text.
pub(super) fn unpack_pages(text: &str, visit: impl FnMut(IVec2, BlockWords)) -> Result<(), String> {
    read_pages(text, |_, _| {})?;
    read_pages(text, visit)
}

/// Checks each page in turn, and visits its blocks.
fn read_pages(text: &str, mut visit: impl FnMut(IVec2, BlockWords)) -> Result<(), String> {
    const CUT_SHORT: &str = "a page that is cut short";

    // A page is 64 cells wide, and a cell may be twice as far out as `MAX_COORDINATE`.
    let valid_pages = Bounds::around(IVec2::ZERO, MAX_COORDINATE / 32);
    let mut reader = BufReader::new(reader_of(text)?);
    let mut bytes = Vec::new();
    let mut previous_page: Option<IVec2> = None;
    loop {
        read_up_to(&mut reader, PAIR_SIZE, &mut bytes)?;
        if bytes.is_empty() {
            return Ok(());
        }
        let [place, block_mask] = words_of(bytes.first_chunk().ok_or(CUT_SHORT)?);
        let page = ivec2(place as i32, (place >> 32) as i32);

        let length = block_mask.count_ones() as usize * PAIR_SIZE;
        read_up_to(&mut reader, length, &mut bytes)?;
        if bytes.len() < length {
            return Err(CUT_SHORT.into());
        }
        let (pairs, _) = bytes.as_chunks();
        let blocks = pairs.iter().map(BlockWords::from_bytes);

        let has_valid_blocks = block_mask != 0 && blocks.clone().all(BlockWords::is_valid);
        let is_in_order =
            previous_page.is_none_or(|previous| (previous.y, previous.x) < (page.y, page.x));
        if !has_valid_blocks || !is_in_order || !valid_pages.contains(page) {
            return Err(format!(
                "the page {page} is empty, repeated, out of order, too far away or has unexplored walls"
            ));
        }

        for (block, words) in block_cells(page, block_mask).zip(blocks) {
            visit(block, words);
        }
        previous_page = Some(page);
    }
}

fn words_of(pair: &[u8; PAIR_SIZE]) -> [u64; 2] {
    let both = u128::from_le_bytes(*pair);
    [both as u64, (both >> 64) as u64]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_its_place_and_its_mask_and_then_its_blocks() {
        let block = ivec2(72 / 8, 0);
        let mut cells = SparseSet::default();
        let mut walls = SparseSet::default();
        cells.insert(block, 0b11);
        walls.insert(block, 0b10);

        let bytes = [1_u64, 0b10, 0b11, 0b10].map(u64::to_le_bytes).concat();
        assert_eq!(pack_pages(&cells, &walls), bytes_to_text(&bytes));
    }

    #[test]
    fn a_wall_that_is_not_explored_is_refused() {
        let bytes = [0_u64, 1, 0b01, 0b10].map(u64::to_le_bytes).concat();
        assert!(unpack_pages(&bytes_to_text(&bytes), |_, _| {}).is_err());
    }

    #[test]
    fn blocks_come_back_on_both_sides_of_the_origin() {
        let blocks = [
            (ivec2(-9, -1), BlockWords { cells: 0b110, walls: 0b100 }),
            (ivec2(0, 0), BlockWords { cells: 1, walls: 0 }),
            (ivec2(7, 3), BlockWords { cells: u64::MAX, walls: 5 }),
        ];
        let mut cells = SparseSet::default();
        let mut walls = SparseSet::default();
        for (block, words) in blocks {
            cells.insert(block, words.cells);
            walls.insert(block, words.walls);
        }

        let mut found = Vec::new();
        unpack_pages(&pack_pages(&cells, &walls), |block, words| found.push((block, words)))
            .unwrap();
        assert_eq!(found, blocks);
    }

    #[test]
    fn nothing_is_visited_if_a_later_page_is_damaged() {
        let page = [0_u64, 1, 1, 0].map(u64::to_le_bytes).concat();
        let result =
            unpack_pages(&bytes_to_text(&page.repeat(2)), |block, _| panic!("{block} was visited"));
        assert!(result.unwrap_err().contains("repeated"));
    }
}
