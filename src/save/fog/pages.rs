//! The cells of a world as text: pages of 64 × 64, in zlib and then base64.

use std::io::BufReader;

use bevy::prelude::*;

use super::packing::{bytes_to_text, read_up_to, reader_of};
use crate::{
    geometry::MAX_COORDINATE,
    grid::{Bounds, SparseSet, bit_of, block_tiles},
};

/// The bytes of a page's head, and also of each of its blocks: two words.
const PAIR: usize = 16;

/// `walls` are among `cells`.
pub(super) fn pack_pages(cells: &SparseSet, walls: &SparseSet) -> String {
    let blocks: Vec<_> = cells.blocks().collect();
    let mut words = Vec::new();
    for on_page in blocks.chunk_by(|(first, _), (second, _)| *first >> 3 == *second >> 3) {
        let page: IVec2 = on_page[0].0 >> 3;
        words.push(u64::from(page.x as u32) | u64::from(page.y as u32) << 32);
        words.push(on_page.iter().map(|&(block, _)| bit_of(block)).sum());
        for &(block, word) in on_page {
            words.extend([word, walls.word(block)]);
        }
    }
    bytes_to_text(&words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}

/// Visits each block with its cells and its walls, but only once all of the text is known to be sound.
/// An error says what is wrong with it.
pub(super) fn unpack_pages(text: &str, visit: impl FnMut(IVec2, [u64; 2])) -> Result<(), String> {
    read_pages(text, |_, _| {})?;
    read_pages(text, visit)
}

fn read_pages(text: &str, mut visit: impl FnMut(IVec2, [u64; 2])) -> Result<(), String> {
    const CUT_SHORT: &str = "a page that is cut short";
    let reach = Bounds::around(IVec2::ZERO, MAX_COORDINATE / 32);
    let mut reader = BufReader::new(reader_of(text)?);
    let mut bytes = Vec::new();
    let mut last_page = None;
    loop {
        read_up_to(&mut reader, PAIR, &mut bytes)?;
        if bytes.is_empty() {
            return Ok(());
        }
        let [place, mask] = words_of(bytes.first_chunk().ok_or(CUT_SHORT)?);
        let page = ivec2(place as i32, (place >> 32) as i32);
        let length = mask.count_ones() as usize * PAIR;
        read_up_to(&mut reader, length, &mut bytes)?;
        if bytes.len() < length {
            return Err(CUT_SHORT.into());
        }

        let blocks = bytes.as_chunks().0.iter().map(words_of);
        let is_sound = blocks.clone().all(|[cells, walls]| cells != 0 && walls & !cells == 0);
        let is_in_order = last_page.replace((page.y, page.x)) < last_page;
        if mask == 0 || !is_sound || !is_in_order || !reach.contains(page) {
            return Err(format!(
                "the page {page} is empty, repeated, out of order, too far away or has unexplored walls"
            ));
        }
        for (block, words) in block_tiles(page, mask).zip(blocks) {
            visit(block, words);
        }
    }
}

fn words_of(pair: &[u8; PAIR]) -> [u64; 2] {
    let both = u128::from_le_bytes(*pair);
    [both as u64, (both >> 64) as u64]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_come_back_on_both_sides_of_the_origin() {
        let blocks =
            [(ivec2(-9, -1), [0b110, 0b100]), (ivec2(0, 0), [1, 0]), (ivec2(7, 3), [u64::MAX, 5])];
        let mut cells = SparseSet::default();
        let mut walls = SparseSet::default();
        for (block, [explored, blocking]) in blocks {
            cells.insert(block, explored);
            walls.insert(block, blocking);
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
