//! The targets that an observer's open cells answer for, by cell.
//!
//! A page has a word of occupied cells for each block, as a view has. Occupied blocks and cells are
//! numbered, so all else is as small as the targets are few:
//!
//! ```text
//! block --> number of its first cell --count bits--> number of the cell --> first target --> next ...
//! ```

use std::ops::Range;

use bevy::prelude::*;

use crate::{
    grid::{BitGrid, Bounds, Grid, bit_of, set_bits},
    sight::{Environment, TargetState, Team, Views},
    space::SpaceId,
};

/// Ends the chain of the targets on a cell.
pub(super) const NO_TARGET: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct CellIndex {
    /// By space, the index of each page in `pages`.
    grids: Vec<Grid<u32>>,
    pages: Vec<Page>,
    /// By the number of a block, where it is, and its occupied cells.
    occupied: Vec<BlockPlace>,
    cells: Vec<u64>,
    /// By the number of a cell.
    first_targets: Vec<u32>,
    /// By target. One that is not indexed is on no page.
    places: Vec<BlockPlace>,
    occupants: Vec<Occupant>,
}

struct Page {
    cells: BitGrid,
    /// By block. They mean nothing for an empty one.
    numbers: Vec<Numbers>,
}

#[derive(Clone, Copy, Default)]
struct Numbers {
    block: u32,
    first_cell: u32,
}

#[derive(Clone, Copy, Default)]
struct BlockPlace {
    page: u32,
    index: u32,
}

/// An occupied block.
#[derive(Clone, Copy, Default)]
pub(super) struct OccupiedBlock {
    pub number: u32,
    first_cell: u32,
    cells: u64,
}

/// All that most tests need of a target.
#[derive(Clone, Copy, Default)]
pub(super) struct Occupant {
    pub point: Vec2,
    /// The next target on its cell.
    pub next: u32,
    /// That of its cell in its block.
    bit: u8,
    /// One that is nobody's enemy is as good as on a team past the last.
    pub team: Team,
    pub is_plain: bool,
    pub has_radius: bool,
}

impl Page {
    /// The block with this index, which must be occupied.
    #[inline(always)]
    fn block(&self, index: usize) -> OccupiedBlock {
        let Numbers { block, first_cell } = self.numbers[index];
        OccupiedBlock { number: block, first_cell, cells: self.cells.words()[index] }
    }
}

impl OccupiedBlock {
    #[inline(always)]
    fn number_of_cell(self, bit: u64) -> usize {
        (self.first_cell + (self.cells & (bit - 1)).count_ones()) as usize
    }
}

impl CellIndex {
    /// Indexes the targets that it can, and lists the others.
    pub fn fill(
        &mut self,
        environment: &Environment,
        targets: &[TargetState],
        rejected: &mut Vec<u32>,
    ) {
        self.clear(environment);
        self.occupants.resize(targets.len(), default());
        self.places.clear();
        self.places.resize(targets.len(), BlockPlace { page: u32::MAX, index: 0 });
        let mut outputs = (0..).zip(self.occupants.iter_mut().zip(&mut self.places));
        for run in targets.chunk_by(|a, b| a.space == b.space) {
            let around = environment.of(run[0].space);
            let grid = &mut self.grids[run[0].space.index()];
            for (target, (index, (occupant, place))) in run.iter().zip(&mut outputs) {
                if !target.is_like_its_tile(around) {
                    rejected.push(index);
                    continue;
                }
                let cell = target.position.cell;
                let page = *grid.at_or_make(cell, |covered| add_page(&mut self.pages, covered));
                let index = self.pages[page as usize]
                    .cells
                    .index_of(cell >> 3)
                    .expect("it is within the bounds");
                *place = BlockPlace { page, index: index as u32 };
                *occupant = Occupant {
                    point: target.position.point,
                    next: NO_TARGET,
                    bit: bit_of(cell).trailing_zeros() as u8,
                    team: if target.is_neutral { Team(Team::COUNT) } else { target.team },
                    is_plain: target.is_plain(),
                    has_radius: target.radius > 0.0,
                };
            }
        }
        self.mark_cells();
        self.link_occupants();
    }

    /// Forgets the last search, and suits the pages to the spaces as they are now.
    fn clear(&mut self, environment: &Environment) {
        let spaces = &environment.spaces;
        let mut used_pages = 0;
        // Blocks are numbered page by page.
        for on_one_page in self.occupied.chunk_by(|a, b| a.page == b.page) {
            let words = self.pages[on_one_page[0].page as usize].cells.words_mut();
            for place in on_one_page {
                words[place.index as usize] = 0;
            }
            used_pages += 1;
        }
        // An id may have passed to another space since the last search, and units leave pages behind.
        self.grids.resize_with(spaces.id_limit(), default);
        let extent_of = |id| environment.obstacles(id).dense_extent();
        let fits = spaces.iter().all(|(id, _)| self.grids[id.index()].extent() == extent_of(id));
        if !fits || self.pages.len() > 4 * used_pages + 16 {
            self.pages.clear();
            self.grids.fill_with(default);
            for (id, _) in spaces.iter() {
                self.grids[id.index()] = Grid::new(extent_of(id));
            }
        }
    }

    /// Marks and numbers the occupied blocks and cells.
    fn mark_cells(&mut self) {
        self.occupied.resize(self.places.len(), default());
        let mut block_count = 0;
        for (&place, occupant) in self.places.iter().zip(&self.occupants) {
            if let Some(page) = self.pages.get_mut(place.page as usize) {
                let word = &mut page.cells.words_mut()[place.index as usize];
                self.occupied[block_count] = place;
                block_count += usize::from(*word == 0);
                *word |= 1 << occupant.bit;
            }
        }
        self.occupied.truncate(block_count);
        if self.pages.len() > 1 {
            self.occupied.sort_unstable_by_key(|place| place.page);
        }

        self.cells.clear();
        let mut cell_count = 0;
        self.cells.extend((0..).zip(&self.occupied).map(|(block, place)| {
            let page = &mut self.pages[place.page as usize];
            let word = page.cells.words()[place.index as usize];
            page.numbers[place.index as usize] = Numbers { block, first_cell: cell_count };
            cell_count += word.count_ones();
            word
        }));
        self.first_targets.clear();
        self.first_targets.resize(cell_count as usize, NO_TARGET);
    }

    /// Chains the targets of each cell.
    fn link_occupants(&mut self) {
        for (index, (place, occupant)) in (0..).zip(self.places.iter().zip(&mut self.occupants)) {
            if let Some(page) = self.pages.get(place.page as usize) {
                let cell = page.block(place.index as usize).number_of_cell(1 << occupant.bit);
                occupant.next = std::mem::replace(&mut self.first_targets[cell], index);
            }
        }
    }

    /// The first target on an occupied cell, which is given as its bit.
    #[inline(always)]
    pub fn first_target(&self, block: OccupiedBlock, bit: u64) -> u32 {
        self.first_targets[block.number_of_cell(bit)]
    }

    /// Reads what [`Self::first_target`] will.
    #[inline(always)]
    pub fn touch(&self, block: OccupiedBlock) -> u64 {
        self.first_targets[block.first_cell as usize].into()
    }

    /// By the number of a block, its occupied cells.
    pub fn cells(&self) -> &[u64] {
        &self.cells
    }

    /// By target.
    pub fn occupants(&self) -> &[Occupant] {
        &self.occupants
    }

    /// Visits each block with one of some indices in `views` whose open cells have a target.
    #[inline(always)]
    pub fn for_each_hit(
        &self,
        space: SpaceId,
        views: &Views,
        indices: Range<usize>,
        mut visit: impl FnMut(usize, OccupiedBlock),
    ) {
        debug_assert!(indices.len() <= 64);
        let Some(grid) = self.grids.get(space.index()) else { return };
        if grid.extent().is_none() {
            for index in indices.filter(|&index| views.open[index] != 0) {
                let block = views.block_at(index);
                if let Some(page) = grid.at(block * 8).map(|&page| &self.pages[page as usize])
                    && let Some(place) = page.cells.index_of(block)
                    && page.cells.words()[place] & views.open[index] != 0
                {
                    visit(index, page.block(place));
                }
            }
            return;
        }

        let Some(page) = grid.at(IVec2::ZERO).map(|&page| &self.pages[page as usize]) else {
            return;
        };
        let first = page.cells.blocks().min;
        let width = page.cells.blocks().size().x as u32;
        let words = page.cells.words();
        // Which blocks have a target cannot be predicted, so a mask of them comes first.
        let mut hits = 0;
        for (block, open) in views.blocks[indices.clone()].iter().zip(&views.open[indices.clone()])
        {
            // Only an empty block can be off the page.
            let cells = words.get(block.index_on(first, width)).map_or(0, |cells| cells & open);
            hits = 2 * hits + u64::from(cells != 0);
        }
        for index in set_bits(hits).map(|bit| indices.end - 1 - bit as usize) {
            let place = views.blocks[index].index_on(first, width);
            debug_assert_eq!(page.cells.index_of(views.block_at(index)), Some(place));
            visit(index, page.block(place));
        }
    }

    /// Visits the occupied blocks under an area.
    #[inline]
    pub fn for_each_block_in(
        &self,
        space: SpaceId,
        area: Bounds,
        mut visit: impl FnMut(OccupiedBlock),
    ) {
        self.grids[space.index()].for_each_under(area, |covered, &page| {
            let page = &self.pages[page as usize];
            let blocks = area.blocks().intersect(covered.blocks());
            for y in blocks.min.y..blocks.max.y + 1 {
                let Some(first) = page.cells.index_of(blocks.min.with_y(y)) else { continue };
                for index in first..first + blocks.size().x as usize {
                    if page.cells.words()[index] != 0 {
                        visit(page.block(index));
                    }
                }
            }
        });
    }
}

#[cold]
fn add_page(pages: &mut Vec<Page>, covered: Bounds) -> u32 {
    let cells = BitGrid::new(covered);
    pages.push(Page { numbers: vec![default(); cells.words().len()], cells });
    pages.len() as u32 - 1
}
