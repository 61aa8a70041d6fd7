//! The changed blocks of one page.
//!
//! Each block has a flag, and the marked blocks are also listed, so that visiting and clearing them
//! costs no more than marking did.
//!
//! Most questions are about a small area with no marks, and one look-up answers those. The page is
//! cut into *regions* of 4 × 4 blocks. A small area is no wider than a region, so it can reach only
//! into the regions to the right of and above the one in which it starts. A mark therefore flags
//! its own region, and those to the left and below:
//!
//! ```text
//! . . . .
//! . f M .      M is the region with the marked block, and f are the others that get a flag.
//! . f f .      A small area that starts in any other region has no marked block.
//! . . . .
//! ```

use std::ops::Range;

use bevy::prelude::*;

use crate::grid::Bounds;

/// The side of a region, in blocks.
const REGION: i32 = 4;

/// The blocks of one page in which something changed.
///
/// A block has the same index here as in a `BitGrid` that covers the same cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct DirtyBlocks {
    /// The blocks of the page.
    blocks: Bounds,
    /// By block, whether it is marked.
    flags: Vec<bool>,
    /// By region, whether a small area that starts there may hold a marked block.
    regions: Vec<bool>,
    /// The indices at which `regions` is true.
    marked_regions: Vec<u32>,
    regions_across: i32,
    /// The indices at which `flags` is true, in the order of marking.
    marked: Vec<u32>,
    /// Every block counts as marked, whatever the other fields say.
    everywhere: bool,
}

impl DirtyBlocks {
    pub fn new(cells: Bounds) -> Self {
        let blocks = cells.blocks();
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
    pub fn mark(&mut self, cells: Bounds) {
        if self.everywhere {
            return;
        }
        let area = cells.blocks().intersect(self.blocks);
        if area.is_empty() {
            return;
        }

        let first_region = (area.min - self.blocks.min) / REGION;
        let last_region = (area.max - self.blocks.min) / REGION;
        for region in Bounds::new((first_region - 1).max(IVec2::ZERO), last_region).iter() {
            self.mark_region(self.region_of(region * REGION));
        }
        for row in index_rows(self.blocks, cells) {
            self.mark_blocks(row);
        }
    }

    #[inline]
    fn mark_region(&mut self, region: usize) {
        if !self.regions[region] {
            self.regions[region] = true;
            self.marked_regions.push(region as u32);
        }
    }

    #[inline]
    fn mark_blocks(&mut self, blocks: impl Iterator<Item = usize>) {
        for index in blocks {
            if !self.flags[index] {
                self.flags[index] = true;
                self.marked.push(index as u32);
            }
        }
        // With this many marks, a pass over every block is faster than jumping between them.
        self.everywhere = self.marked.len() > self.flags.len() / 8;
    }

    pub fn mark_all(&mut self) {
        self.everywhere = true;
    }

    /// False only if none of the cells is in a marked block.
    #[inline(always)]
    pub fn touches(&self, cells: Bounds) -> bool {
        self.everywhere
            || (!self.marked.is_empty() && self.may_touch(cells) && self.has_flag_in(cells))
    }

    /// Whether a block is on the page and is marked.
    #[inline]
    pub fn has(&self, block: IVec2) -> bool {
        let local = block - self.blocks.min;
        self.blocks.contains(block)
            && (self.everywhere || self.flags[(local.y * self.blocks.size().x + local.x) as usize])
    }

    /// The quick test by regions. It is false only if none of the cells is in a marked block.
    #[inline(always)]
    fn may_touch(&self, cells: Bounds) -> bool {
        let is_small = (cells.max - cells.min).cmplt(IVec2::splat(REGION * 8)).all();
        let block = (cells.min >> 3_i32) - self.blocks.min;
        !is_small
            || block.cmplt(IVec2::ZERO).any()
            || self.regions.get(self.region_of(block)) != Some(&false)
    }

    fn has_flag_in(&self, cells: Bounds) -> bool {
        index_rows(self.blocks, cells).any(|row| self.flags[row].contains(&true))
    }

    /// The index of the region of a block, which is counted from the page's first block.
    #[inline]
    fn region_of(&self, block: IVec2) -> usize {
        (block.y / REGION * self.regions_across + block.x / REGION) as usize
    }

    /// The indices of the marked blocks, as runs of neighbours that a caller can handle in tight
    /// loops.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let whole_page = self.everywhere.then_some(0..self.flags.len());
        let runs = self.listed().chunk_by(|index, next| index + 1 == *next);
        let ranges = runs.map(|run| run[0] as usize..run[0] as usize + run.len());
        whole_page.into_iter().chain(ranges)
    }

    /// The blocks that were marked one by one. There are none if the whole page counts as marked.
    #[inline]
    fn listed(&self) -> &[u32] {
        if self.everywhere { &[] } else { &self.marked }
    }

    /// The indices of the marked blocks.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.runs().flatten()
    }

    /// The indices of the marked blocks under some cells, and perhaps of others.
    pub fn iter_near(&self, cells: Bounds) -> impl Iterator<Item = usize> + '_ {
        // It reads the flags under the cells or the list of marks, whichever is shorter. So a small
        // chunk does not pay for all the marks of its world.
        let reads_flags = self.everywhere || cells.blocks().area() < self.marked.len() as u64;
        let searched = if reads_flags { cells } else { Bounds::EMPTY };
        let listed = if reads_flags { &[][..] } else { &self.marked[..] };

        let indices = index_rows(self.blocks, searched).flatten();
        let flagged = indices.filter(|&index| self.everywhere || self.flags[index]);
        flagged.chain(listed.iter().map(|&index| index as usize))
    }

    /// The cells of each marked block, or of the whole page at once if that counts as marked.
    pub fn areas(&self) -> impl Iterator<Item = Bounds> + '_ {
        let width = self.blocks.size().x;
        let block_at = move |index: i32| self.blocks.min + ivec2(index % width, index / width);
        let whole_page = self.everywhere.then_some(self.blocks.cells_of_blocks());
        let blocks = self.listed().iter().map(move |&index| block_at(index as i32));
        whole_page.into_iter().chain(blocks.map(Bounds::of_block))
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

/// The indices of those of a page's `blocks` that lie under `cells`, as one range for each row.
#[inline]
fn index_rows(blocks: Bounds, cells: Bounds) -> impl Iterator<Item = Range<usize>> {
    let area = cells.blocks().intersect(blocks);
    let corner = area.min - blocks.min;
    let size = area.size();
    let stride = blocks.size().x;
    (corner.y..corner.y + size.y).map(move |y| {
        let first = (y * stride + corner.x) as usize;
        first..first + size.x as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A page of 16 × 16 blocks, which is 4 × 4 regions.
    fn page() -> DirtyBlocks {
        DirtyBlocks::new(Bounds::of_size(uvec2(128, 128)))
    }

    #[test]
    fn a_mark_flags_its_region_and_those_to_the_left_and_below() {
        let mut dirty = page();
        dirty.mark(Bounds::around(ivec2(64, 64), 0));
        assert_eq!(dirty.marked_regions, [5, 6, 9, 10]);
        assert!(dirty.touches(Bounds::new(ivec2(33, 33), ivec2(64, 64))));
        assert!(!dirty.touches(Bounds::new(ivec2(33, 33), ivec2(63, 64))));
    }

    #[test]
    fn neighbouring_blocks_come_as_one_run() {
        let mut dirty = page();
        dirty.mark(Bounds::new(ivec2(8, 0), ivec2(31, 8)));
        assert_eq!(dirty.runs().collect::<Vec<_>>(), [1..4, 17..20]);
    }

    #[test]
    fn marks_on_more_than_an_eighth_count_as_everywhere() {
        let mut dirty = page();
        dirty.mark(Bounds::of_size(uvec2(128, 16)));
        assert!(!dirty.is_everywhere());

        dirty.mark(Bounds::of_block(ivec2(0, 2)));
        assert_eq!(dirty.areas().collect::<Vec<_>>(), [Bounds::of_size(uvec2(128, 128))]);
    }
}
