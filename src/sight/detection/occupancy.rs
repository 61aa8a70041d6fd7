//! Which cells of a map or a world have targets.

use bevy::prelude::*;

use crate::geometry::{BitGrid, Bounds, Pages, block_tiles, index_in_page, page_cells, page_of};

/// A word for each block, with the alignment of an observer's open cells.
#[derive(Default)]
pub(super) struct Occupancy {
    /// The cells of a map. For a world it is a column of pages, of which the first stays empty.
    cells: BitGrid,
    /// The index of each page's first block. A map has none.
    pages: Option<Pages<u32>>,
    /// The number of each occupied block's first cell.
    pub first_number: Vec<u32>,
}

impl Occupancy {
    /// Suits it to the cells of a map, or with `None` to a world. Its words must all be 0.
    pub fn prepare(&mut self, extent: Option<Bounds>) {
        match (extent, &mut self.pages) {
            (None, Some(pages)) => pages.clear(),
            (None, None) => {
                *self = Self { pages: Some(default()), ..default() };
                self.add_pages();
            }
            (Some(cells), None) if cells.blocks() == self.cells.blocks() => {}
            (Some(_), _) => *self = default(),
        }
    }

    /// The index of a cell's block, which is given room if need be. The cell must be within `bounds`.
    #[inline]
    pub fn make_room(&mut self, cell: IVec2, bounds: Bounds) -> Option<usize> {
        let Some(pages) = &mut self.pages else {
            if self.first_number.is_empty() {
                self.cells = BitGrid::new(bounds);
                self.first_number = vec![0; self.cells.words().len()];
            }
            return self.cells.index_of(cell >> 3);
        };
        let next = 64 * (pages.len() as u32 + 1);
        let first = *pages.entry(page_of(cell)).or_insert(next) as usize;
        if first == self.first_number.len() {
            self.add_pages();
        }
        Some(first + index_in_page(cell >> 3))
    }

    #[cold]
    fn add_pages(&mut self) {
        let rows = 2 * self.first_number.len() as i32 + 64;
        let mut larger = BitGrid::new(Bounds::new(IVec2::ZERO, ivec2(63, rows - 1)));
        larger.union_with(&self.cells);
        self.first_number.resize(larger.words().len(), 0);
        self.cells = larger;
    }

    #[inline]
    pub fn word_mut(&mut self, block: usize) -> &mut u64 {
        &mut self.cells.words_mut()[block]
    }

    #[inline]
    pub fn number_of(&self, block: usize, bit: u64) -> u32 {
        self.first_number[block] + (self.cells.words()[block] & (bit - 1)).count_ones()
    }

    /// Visits each block of `area` that has room, with its index and its word.
    #[inline]
    pub fn for_each_block(&self, area: Bounds, mut visit: impl FnMut(IVec2, usize, u64)) {
        let words = self.cells.words();
        let Some(pages) = &self.pages else {
            for block in area.blocks().intersect(self.cells.blocks()).iter() {
                self.cells.index_of(block).inspect(|&index| visit(block, index, words[index]));
            }
            return;
        };
        pages.for_each_under(area, |page, &first| {
            for block in area.intersect(page_cells(page)).blocks().iter() {
                let index = first as usize + index_in_page(block);
                visit(block, index, words[index]);
            }
        });
    }

    /// Visits each block in which some of `open` are occupied, with its index and those cells.
    #[inline]
    pub fn for_each_overlap(&self, open: &BitGrid, mut visit: impl FnMut(usize, u64)) {
        let Some(pages) = &self.pages else { return self.cells.for_each_overlap(open, visit) };
        let words = self.cells.words();
        let Some(starts) = open.page_starts(|page| pages.get(&page).map_or(0, |&it| it as usize))
        else {
            return self.for_each_block(open.bounds(), |block, index, word| {
                visit(index, word & open.word(block));
            });
        };
        // Few blocks overlap, and which ones cannot be predicted, so a mask of them comes first.
        let mut overlaps = 0;
        open.for_each_word(|x, y, word| {
            overlaps |=
                u64::from(words[open.paged_index(&starts, x, y)] & word != 0) << (y * 8 + x);
        });
        for block in block_tiles(IVec2::ZERO, overlaps) {
            let index = open.paged_index(&starts, block.x as usize, block.y as usize);
            visit(index, words[index] & open.word(open.blocks().min + block));
        }
    }
}
