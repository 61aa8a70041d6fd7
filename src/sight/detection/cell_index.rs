//! The targets that an observer's open cells answer for, by cell.
//!
//! ```text
//! block --page--> number of the block --its cells--> number of the cell --> first target --> next ...
//! ```
//!
//! Only occupied blocks and cells have numbers, so all but the pages is as small as the targets are few.

use bevy::prelude::*;

use crate::{
    grid::{Bounds, Grid, bit_of},
    sight::{Environment, TargetState, Team},
    space::SpaceId,
};

/// Ends the chain of the targets on a cell.
pub(super) const NO_TARGET: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct CellIndex {
    /// By space.
    grids: Vec<Grid<Page>>,
    /// What a page holds for block 0 of this search. Each search goes on from the last one's numbers,
    /// so pages need no clearing.
    base: u32,
    /// By the number of a block, its occupied cells. Number 0 stands for every empty block.
    cells: Vec<u64>,
    /// By the number of a block, that of its first occupied cell.
    first_cells: Vec<u32>,
    /// By the number of a cell.
    first_targets: Vec<u32>,
    /// By target.
    occupants: Vec<Occupant>,
}

pub(super) struct Page {
    blocks: Bounds,
    numbers: Vec<u32>,
    is_used: bool,
}

/// The numbers of the blocks of one space.
#[derive(Clone, Copy)]
pub(super) struct BlockNumbers<'a> {
    base: u32,
    /// Its only page, if it is bounded.
    first: IVec2,
    width: u32,
    numbers: &'a [u32],
    endless: Option<&'a Grid<Page>>,
}

/// All that most tests need of a target.
#[derive(Clone, Copy, Default)]
pub(super) struct Occupant {
    pub point: Vec2,
    /// The next target on its cell. While the index is filled, it is the number of its block.
    pub next: u32,
    /// That of its cell in its block.
    bit: u8,
    pub team: Team,
    pub is_plain: bool,
    pub has_radius: bool,
}

impl Page {
    fn new(cells: Bounds) -> Self {
        let blocks = cells.blocks();
        Self { blocks, numbers: vec![0; blocks.area() as usize], is_used: false }
    }

    fn width(&self) -> i32 {
        self.blocks.max.x - self.blocks.min.x + 1
    }

    #[inline]
    fn place_of(&self, block: IVec2) -> usize {
        let local = block - self.blocks.min;
        (local.y * self.width() + local.x) as usize
    }
}

impl BlockNumbers<'_> {
    #[inline(always)]
    pub fn of(self, block: IVec2) -> u32 {
        let stored = match self.endless {
            None => {
                // A block that is off the page has no open cell, so any number will do for it.
                let local = block.wrapping_sub(self.first).as_uvec2();
                let place = local.y.wrapping_mul(self.width).wrapping_add(local.x);
                self.numbers[(place as usize).min(self.numbers.len() - 1)]
            }
            Some(grid) => grid.at(block * 8).map_or(0, |page| page.numbers[page.place_of(block)]),
        };
        stored.saturating_sub(self.base)
    }
}

impl CellIndex {
    /// Indexes the targets that it can, and passes the others to `reject`.
    pub fn fill(
        &mut self,
        environment: &Environment,
        targets: &[TargetState],
        mut reject: impl FnMut(u32, &TargetState),
    ) {
        self.clear(environment, targets.len());
        self.cells.resize(targets.len() + 1, 0);
        self.occupants.resize(targets.len(), default());
        let cells = &mut self.cells[..];
        let mut block_count = 1;
        let mut occupants = (0..).zip(&mut self.occupants);
        for run in targets.chunk_by(|a, b| a.space == b.space) {
            let around = environment.of(run[0].space);
            let grid = &mut self.grids[run[0].space.index()];
            for (target, (index, occupant)) in run.iter().zip(&mut occupants) {
                if !target.is_like_its_tile(around) {
                    reject(index, target);
                    *occupant = default();
                    continue;
                }
                let cell = target.position.cell;
                let page = grid.at_or_make(cell, Page::new);
                let place = page.place_of(cell >> 3);
                let known = page.numbers[place].saturating_sub(self.base);
                let number = std::hint::select_unpredictable(known == 0, block_count, known);
                block_count += u32::from(known == 0);
                page.numbers[place] = self.base + number;
                page.is_used = true;
                *occupant = Occupant {
                    point: target.position.point,
                    next: number,
                    bit: bit_of(cell).trailing_zeros() as u8,
                    // Nobody's enemy is as good as on a team past the last.
                    team: if target.is_neutral { Team(Team::COUNT) } else { target.team },
                    is_plain: target.is_plain(),
                    has_radius: target.radius > 0.0,
                };
            }
        }
        for occupant in &self.occupants {
            cells[occupant.next as usize] |= 1 << occupant.bit;
        }
        cells[0] = 0;
        self.cells.truncate(block_count as usize);
        self.link_occupants();
    }

    /// Forgets the last search, and suits the pages to the spaces as they are now.
    fn clear(&mut self, environment: &Environment, target_count: usize) {
        let spaces = &environment.spaces;
        self.base += self.cells.len() as u32;
        self.cells.clear();
        if self.base.checked_add(2 * target_count as u32 + 2).is_none() {
            self.base = 0;
            self.grids.clear();
        }
        self.grids.resize_with(spaces.id_limit(), default);
        for &id in &spaces.removed_spaces {
            self.grids[id.index()] = default();
        }
        for (id, _) in spaces.iter() {
            let grid = &mut self.grids[id.index()];
            let extent = environment.obstacles(id).dense_extent();
            if grid.extent() != extent {
                *grid = Grid::new(extent);
            }
            grid.retain(|page| std::mem::take(&mut page.is_used));
        }
    }

    /// Numbers the occupied cells, and chains the targets of each.
    fn link_occupants(&mut self) {
        let mut cell_count = 0;
        self.first_cells.clear();
        self.first_cells.extend(self.cells.iter().map(|word| {
            let first = cell_count;
            cell_count += word.count_ones();
            first
        }));
        self.first_targets.clear();
        self.first_targets.resize(cell_count as usize, NO_TARGET);
        for index in 0..self.occupants.len() {
            let Occupant { next: block, bit, .. } = self.occupants[index];
            if block != 0 {
                let cell = self.number_of_cell(block, 1 << bit);
                self.occupants[index].next =
                    std::mem::replace(&mut self.first_targets[cell], index as u32);
            }
        }
    }

    #[inline(always)]
    fn number_of_cell(&self, block: u32, bit: u64) -> usize {
        let earlier = self.cells[block as usize] & (bit - 1);
        (self.first_cells[block as usize] + earlier.count_ones()) as usize
    }

    /// The first target on an occupied cell, which is given as its bit in a block.
    #[inline(always)]
    pub fn first_target(&self, block: u32, bit: u64) -> u32 {
        self.first_targets[self.number_of_cell(block, bit)]
    }

    /// By the number of a block, its occupied cells.
    pub fn cells(&self) -> &[u64] {
        &self.cells
    }

    /// By target.
    pub fn occupants(&self) -> &[Occupant] {
        &self.occupants
    }

    /// It is `None` if the space has no targets.
    #[inline]
    pub fn numbers_in(&self, space: SpaceId) -> Option<BlockNumbers<'_>> {
        let grid = self.grids.get(space.index())?;
        let page = match grid.extent() {
            Some(extent) => grid.at(extent.min).filter(|page| page.is_used)?,
            None => grid.pages().next()?.1,
        };
        Some(BlockNumbers {
            base: self.base,
            first: page.blocks.min,
            width: page.width() as u32,
            numbers: &page.numbers,
            endless: grid.extent().is_none().then_some(grid),
        })
    }

    /// Visits the numbers of the blocks under an area. It may skip empty ones.
    #[inline]
    pub fn for_each_block_in(&self, space: SpaceId, area: Bounds, mut visit: impl FnMut(u32)) {
        self.grids[space.index()].for_each_under(area, |_, page| {
            let blocks = area.blocks().intersect(page.blocks);
            if page.is_used && !blocks.is_empty() {
                for y in blocks.min.y..=blocks.max.y {
                    let first = page.place_of(blocks.min.with_y(y));
                    for stored in &page.numbers[first..][..blocks.size().x as usize] {
                        visit(stored.saturating_sub(self.base));
                    }
                }
            }
        });
    }
}
