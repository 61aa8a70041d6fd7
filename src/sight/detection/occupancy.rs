//! Which cells of each space have targets.

use bevy::prelude::*;

use crate::{
    grid::{BitGrid, Bounds, Grid},
    sight::Environment,
    space::SpaceId,
};

/// A word for each block, with the alignment of an observer's open cells.
#[derive(Default)]
pub(super) struct Occupancy {
    /// By space, the index of each page in `pages`.
    spaces: Vec<Grid<u32>>,
    pages: Vec<Page>,
}

pub(super) struct Page {
    pub cells: BitGrid,
    /// The number of each occupied block's first cell.
    pub first_numbers: Vec<u32>,
}

impl Page {
    /// The number of an occupied cell, which is given as its bit in a block.
    #[inline]
    pub fn number_of(&self, block: usize, bit: u64) -> u32 {
        self.first_numbers[block] + (self.cells.words()[block] & (bit - 1)).count_ones()
    }

    #[inline(always)]
    fn for_each_number(&self, block: usize, mut cells: u64, visit: &mut impl FnMut(u32)) {
        while cells != 0 {
            visit(self.number_of(block, cells & cells.wrapping_neg()));
            cells &= cells - 1;
        }
    }
}

/// A block, by the index of its page and its index there.
#[derive(Clone, Copy, Default)]
pub(super) struct BlockIndex {
    pub page: u32,
    pub block: u32,
}

impl Occupancy {
    /// Empties the `occupied` blocks, which are all that have targets, and suits it to the spaces.
    pub fn clear(&mut self, occupied: &[BlockIndex], environment: &Environment) {
        let spaces = &environment.spaces;
        let mut used_pages = 0;
        let mut is_used = vec![false; if self.pages.len() > 16 { self.pages.len() } else { 0 }];
        for &BlockIndex { page, block } in occupied {
            self.pages[page as usize].cells.words_mut()[block as usize] = 0;
            if let Some(is_used) = is_used.get_mut(page as usize) {
                used_pages += usize::from(!std::mem::replace(is_used, true));
            }
        }
        // An id may have passed to another space since the last search, and units leave pages behind.
        self.spaces.resize_with(spaces.id_limit(), default);
        let extent_of = |id| environment.obstacles(id).dense_extent();
        let fits = spaces.iter().all(|(id, _)| self.spaces[id.index()].extent() == extent_of(id));
        if !fits || self.pages.len() > 4 * used_pages + 16 {
            self.pages.clear();
            self.spaces.fill_with(default);
            for (id, _) in spaces.iter() {
                self.spaces[id.index()] = Grid::new(extent_of(id));
            }
        }
    }

    /// The block of a cell, which is given room if need be.
    #[inline]
    pub fn make_room(&mut self, space: SpaceId, cell: IVec2) -> Option<BlockIndex> {
        let page = *self.spaces[space.index()].at_or_make(cell, |covered| {
            let cells = BitGrid::new(covered);
            self.pages.push(Page { first_numbers: vec![0; cells.words().len()], cells });
            self.pages.len() as u32 - 1
        });
        let block = self.pages[page as usize].cells.index_of(cell >> 3)? as u32;
        Some(BlockIndex { page, block })
    }

    #[inline]
    pub fn page_mut(&mut self, index: BlockIndex) -> &mut Page {
        &mut self.pages[index.page as usize]
    }

    /// Visits the occupied cells among those that `wanted` gives for each block of `area`, by number.
    #[inline]
    pub fn for_each_in(
        &self,
        space: SpaceId,
        area: Bounds,
        wanted: impl Fn(IVec2, u64) -> u64,
        mut visit: impl FnMut(u32),
    ) {
        self.spaces[space.index()].for_each_under(area, |covered, &page| {
            let page = &self.pages[page as usize];
            let blocks = area.blocks().intersect(covered.blocks());
            for y in blocks.min.y..blocks.max.y + 1 {
                let Some(first) = page.cells.index_of(blocks.min.with_y(y)) else { continue };
                for (index, x) in (first..).zip(blocks.min.x..blocks.max.x + 1) {
                    page.for_each_number(
                        index,
                        wanted(ivec2(x, y), page.cells.words()[index]),
                        &mut visit,
                    );
                }
            }
        });
    }

    /// Visits the occupied cells of `open`, by number.
    #[inline]
    pub fn for_each_overlap(&self, space: SpaceId, open: &BitGrid, mut visit: impl FnMut(u32)) {
        match self.spaces[space.index()].holding(open.bounds()) {
            Some(&page) => {
                let page = &self.pages[page as usize];
                page.cells.for_each_overlap(open, |block, cells| {
                    page.for_each_number(block, cells, &mut visit)
                });
            }
            None => {
                self.for_each_in(space, open.bounds(), |block, word| word & open.word(block), visit)
            }
        }
    }
}
