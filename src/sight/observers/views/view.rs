//! The view of one observer.

use bevy::{math::U16Vec2, prelude::*};
use wide::{bytemuck::cast, i16x8};

use super::Views;
use crate::grid::{Bounds, bit_of, block_cells};

/// What one observer has of one block of 8 × 8 cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ViewBlock {
    pub block: IVec2,
    /// The cells that walls leave open, whatever the cone, and a little past the range.
    pub open: u64,
    /// The open cells that its range reaches through darkness, haze and foliage, on the maps that
    /// are ready.
    pub reached: u64,
    /// The reached cells that are in its cone and behind no shape.
    pub seen: u64,
}

/// The low 16 bits of each coordinate of a block, which take half the memory.
///
/// The high bits follow from any other block that is less than 2¹⁵ blocks away.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ShortBlock(U16Vec2);

impl ShortBlock {
    #[inline(always)]
    pub fn new(block: IVec2) -> Self {
        Self(block.as_u16vec2())
    }

    /// The full coordinates of this block, given those of a block nearby.
    #[inline(always)]
    pub fn near(self, other: IVec2) -> IVec2 {
        other + self.0.wrapping_sub(other.as_u16vec2()).as_i16vec2().as_ivec2()
    }

    /// Reads the block, to bring it into the cache.
    #[inline(always)]
    pub fn touch(self) -> u64 {
        self.0.x.into()
    }

    /// A number that grows with y and then x, among the blocks within thousands of cells of another.
    #[inline(always)]
    pub fn order_near(self, other: Self) -> i32 {
        let offset = self.0.wrapping_sub(other.0).as_i16vec2().as_ivec2();
        (offset.y << 16).wrapping_add(offset.x)
    }

    /// The indices of four blocks on a page that starts at the block `first` and is `width` blocks
    /// wide. For a block that is off the page, the index means nothing.
    #[inline(always)]
    pub fn indices_on(four: &[Self; 4], first: IVec2, width: i16) -> [u32; 4] {
        let to_lanes = |pairs: [[u16; 2]; 4]| cast::<_, i16x8>(pairs);
        let blocks = to_lanes(four.map(|block| block.0.to_array()));
        let firsts = to_lanes([Self::new(first).0.to_array(); 4]);
        let strides = to_lanes([[1, width as u16]; 4]);
        // The dot product is `x + y * width` for each pair of lanes.
        cast((blocks - firsts).dot(strides))
    }
}

/// The blocks of one observer, in the order of y and then x.
#[derive(Clone, Copy, Default)]
pub(crate) struct View<'a> {
    views: Option<&'a Views>,
    slot: u32,
    /// A cell that is known to be open, which saves the search for its block.
    open_cell: Option<IVec2>,
}

impl<'a> View<'a> {
    #[inline]
    pub(super) fn new(views: &'a Views, slot: u32) -> Self {
        Self { views: Some(views), slot, open_cell: None }
    }

    /// The same view, for a caller that already knows that a cell is open.
    #[inline]
    pub fn knowing_open(self, cell: IVec2) -> Self {
        Self { open_cell: Some(cell), ..self }
    }

    /// Whether it is the result of a cast. The default view is not, and has no cells.
    #[inline]
    pub fn is_cast(self) -> bool {
        self.views.is_some()
    }

    #[inline]
    pub fn is_open(self, cell: IVec2) -> bool {
        self.open_cell == Some(cell) || self.open_in(cell >> 3) & bit_of(cell) != 0
    }

    /// The open cells of a block.
    #[inline]
    pub fn open_in(self, block: IVec2) -> u64 {
        let Some(views) = self.views else { return 0 };
        let place = views.places[self.slot as usize];
        // The offset makes x positive, so that its sign does not spill into y.
        let order = |block: IVec2| (i64::from(block.y) << 32) | i64::from(block.x + (1 << 30));
        let found = views.blocks[place.used()]
            .binary_search_by_key(&order(block), |block| order(block.near(place.first)));
        match found {
            Ok(index) => views.open[place.start as usize + index],
            Err(_) => 0,
        }
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = ViewBlock> + use<'a> {
        static NONE: Views = Views::EMPTY;
        let views = self.views.unwrap_or(&NONE);
        let place = views.places.get(self.slot as usize).copied().unwrap_or_default();
        place.used().map(move |index| ViewBlock {
            block: views.blocks[index].near(place.first),
            open: views.open[index],
            reached: views.reached[index],
            seen: views.seen[index],
        })
    }

    pub fn seen_cells(self) -> impl Iterator<Item = IVec2> + use<'a> {
        self.iter().flat_map(|view_block| block_cells(view_block.block, view_block.seen))
    }

    /// A rectangle around the cells of its blocks.
    #[inline]
    pub fn bounds(self) -> Bounds {
        Bounds::enclosing(self.iter().map(|view_block| view_block.block)).cells_of_blocks()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sight::observers::ViewId;

    #[test]
    fn blocks_are_counted_row_by_row_from_the_corner_of_a_page() {
        let blocks = [ivec2(-2, 5), ivec2(0, 5), ivec2(-2, 6), ivec2(1, 7)].map(ShortBlock::new);
        assert_eq!(ShortBlock::indices_on(&blocks, ivec2(-2, 5), 10), [0, 2, 10, 23]);
    }

    #[test]
    fn a_cell_is_found_where_the_low_bits_of_blocks_wrap() {
        for middle in [IVec2::ZERO, ivec2(-1 << 16, 1 << 15)] {
            let blocks = Bounds::around(middle, 1).iter();
            let blocks: Vec<_> =
                blocks.map(|block| ViewBlock { block, open: 1, ..default() }).collect();
            let mut views = Views::default();
            views.follow([&mut ViewId::default()].into_iter());
            views.set(0, default(), true, &blocks);
            for offset in Bounds::around(IVec2::ZERO, 20).iter() {
                let is_corner = offset % 8 == IVec2::ZERO && offset.abs().max_element() <= 8;
                assert_eq!(views.of_slot(0).is_open(middle * 8 + offset), is_corner);
            }
        }
    }
}
