use std::ops::Range;

use bevy::prelude::*;

use super::Bounds;

/// The side of a region, in blocks.
const REGION: i32 = 4;

/// The 8×8 blocks of one page in which something changed, by their index in a `BitGrid` of that size.
#[derive(Clone, Debug, Default)]
pub(crate) struct DirtyBlocks {
    blocks: Bounds,
    flags: Vec<bool>,
    /// Whether a small area that starts in a region may hold a marked block. It settles most questions.
    regions: Vec<bool>,
    marked_regions: Vec<u32>,
    regions_across: i32,
    marked: Vec<u32>,
    everywhere: bool,
}

impl DirtyBlocks {
    pub fn new(tiles: Bounds) -> Self {
        let blocks = tiles.blocks();
        let flags = vec![false; blocks.size().element_product() as usize];
        let count = (blocks.size() + REGION - 1) / REGION;
        let regions = vec![false; count.element_product() as usize];
        Self { blocks, flags, regions, regions_across: count.x, ..default() }
    }

    #[inline]
    pub fn is_clean(&self) -> bool {
        !self.everywhere && self.marked.is_empty()
    }

    #[inline]
    pub fn is_everywhere(&self) -> bool {
        self.everywhere
    }

    #[inline]
    pub fn mark(&mut self, tiles: Bounds) {
        if self.everywhere {
            return;
        }
        let area = tiles.blocks().intersect(self.blocks);
        if area.is_empty() {
            return;
        }
        let first = (area.min - self.blocks.min) / REGION;
        let last = (area.max - self.blocks.min) / REGION;
        for region in Bounds::new((first - 1).max(IVec2::ZERO), last).iter() {
            self.mark_region(self.region(region * REGION));
        }
        indices(self.blocks, tiles).for_each(|row| self.mark_blocks(row));
    }

    #[inline]
    fn mark_region(&mut self, region: usize) {
        if !std::mem::replace(&mut self.regions[region], true) {
            self.marked_regions.push(region as u32);
        }
    }

    #[inline]
    fn mark_blocks(&mut self, blocks: impl Iterator<Item = usize>) {
        for index in blocks {
            if !std::mem::replace(&mut self.flags[index], true) {
                self.marked.push(index as u32);
            }
        }
        // From here a straight pass over every block beats hopping between the marked ones.
        self.everywhere = self.marked.len() > self.flags.len() / 8;
    }

    pub fn mark_all(&mut self) {
        self.everywhere = true;
    }

    #[inline(always)]
    pub fn touches(&self, tiles: Bounds) -> bool {
        self.everywhere
            || !self.marked.is_empty() && self.may_touch(tiles) && self.has_flag_in(tiles)
    }

    /// Whether a block of the grid, by its coordinates, is marked.
    #[inline]
    pub fn has(&self, block: IVec2) -> bool {
        let local = block - self.blocks.min;
        self.blocks.contains(block)
            && (self.everywhere || self.flags[(local.y * self.blocks.size().x + local.x) as usize])
    }

    #[inline(always)]
    fn may_touch(&self, tiles: Bounds) -> bool {
        let is_small = (tiles.max - tiles.min).cmplt(IVec2::splat(REGION * 8)).all();
        let block = (tiles.min >> 3_i32) - self.blocks.min;
        !is_small
            || block.cmplt(IVec2::ZERO).any()
            || self.regions.get(self.region(block)) != Some(&false)
    }

    fn has_flag_in(&self, tiles: Bounds) -> bool {
        indices(self.blocks, tiles).any(|row| self.flags[row].contains(&true))
    }

    /// `block` counts from the first one.
    #[inline]
    fn region(&self, block: IVec2) -> usize {
        (block.y / REGION * self.regions_across + block.x / REGION) as usize
    }

    /// The marked blocks in runs, so that a pass over them is in tight loops.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let some = if self.everywhere { &[][..] } else { &self.marked[..] };
        let all = self.everywhere.then_some(0..self.flags.len());
        let some = some.chunk_by(|a, b| a + 1 == *b);
        all.into_iter().chain(some.map(|run| run[0] as usize..run[0] as usize + run.len()))
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.runs().flatten()
    }

    /// The indices of the marked blocks under some tiles, and perhaps of others.
    pub fn iter_near(&self, tiles: Bounds) -> impl Iterator<Item = usize> + '_ {
        // A small chunk must not pay for all the marks of its world.
        let goes_by_tiles = self.everywhere || tiles.blocks().area() < self.marked.len() as u64;
        let under =
            indices(self.blocks, if goes_by_tiles { tiles } else { Bounds::EMPTY }).flatten();
        let listed = if goes_by_tiles { &[][..] } else { &self.marked[..] };
        under
            .filter(|&index| self.everywhere || self.flags[index])
            .chain(listed.iter().map(|&index| index as usize))
    }

    /// The cells of each marked block, or of all blocks at once if most are marked.
    pub fn areas(&self) -> impl Iterator<Item = Bounds> + '_ {
        let width = self.blocks.size().x;
        let block_at = move |index: i32| self.blocks.min + ivec2(index % width, index / width);
        let some = self.marked.iter().take_while(|_| !self.everywhere);
        let some = some.map(move |&index| Bounds::around(block_at(index as i32), 0));
        let blocks = self.everywhere.then_some(self.blocks).into_iter().chain(some);
        blocks.map(Bounds::cells_of_blocks)
    }

    pub fn clear(&mut self) {
        for index in self.marked.drain(..) {
            self.flags[index as usize] = false;
        }
        for region in self.marked_regions.drain(..) {
            self.regions[region as usize] = false;
        }
        self.everywhere = false;
    }
}

/// The indices of the blocks under `tiles`, a row at a time.
#[inline]
fn indices(blocks: Bounds, tiles: Bounds) -> impl Iterator<Item = Range<usize>> {
    let area = tiles.blocks().intersect(blocks);
    let corner = area.min - blocks.min;
    let size = area.size();
    let stride = blocks.size().x;
    (corner.y..corner.y + size.y).map(move |y| {
        let first = (y * stride + corner.x) as usize;
        first..first + size.x as usize
    })
}
