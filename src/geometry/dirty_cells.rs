use bevy::prelude::*;

use super::{Bounds, DirtyBlocks, MAX_COORDINATE, Pages, bit_of, block_tiles, page_of, set_bits};

/// An area of more pages than this counts as the whole world.
const MOST_PAGES: u64 = 4096;

/// The blocks of a map or a world in which something changed.
pub(crate) enum DirtyCells {
    Map(DirtyBlocks),
    /// Each page has a bit for each of its blocks.
    World {
        pages: Pages<u64>,
        is_everywhere: bool,
        /// A bit for each region of 32 × 32 cells in which a small area that touches a mark may start.
        /// Regions that are 64 apart share it. It settles most questions.
        regions: Box<[u64; 64]>,
    },
}

impl Default for DirtyCells {
    fn default() -> Self {
        Self::Map(default())
    }
}

impl DirtyCells {
    /// `extent` is the cells of a map, or `None` for a world.
    pub fn new(extent: Option<Bounds>) -> Self {
        match extent {
            Some(cells) => Self::Map(DirtyBlocks::new(cells)),
            None => {
                Self::World { pages: default(), is_everywhere: false, regions: Box::new([0; 64]) }
            }
        }
    }

    #[inline]
    pub fn is_clean(&self) -> bool {
        match self {
            Self::Map(blocks) => blocks.is_clean(),
            Self::World { pages, is_everywhere, .. } => !is_everywhere && pages.is_empty(),
        }
    }

    #[inline]
    pub fn mark(&mut self, cells: Bounds) {
        match self {
            Self::Map(blocks) => blocks.mark(cells),
            Self::World { .. } if cells.pages().area() > MOST_PAGES => self.mark_all(),
            Self::World { pages, regions, .. } => {
                let near = Bounds::new((cells.min >> 5_i32) - 1, cells.max >> 5_i32);
                near.iter().for_each(|at| regions[(at.y & 63) as usize] |= 1 << (at.x & 63));
                for page in cells.pages().iter() {
                    *pages.entry(page).or_default() |= cells.blocks().block_bits(page);
                }
            }
        }
    }

    pub fn mark_all(&mut self) {
        match self {
            Self::Map(blocks) => blocks.mark_all(),
            Self::World { is_everywhere, .. } => *is_everywhere = true,
        }
    }

    #[inline(always)]
    pub fn touches(&self, cells: Bounds) -> bool {
        match self {
            Self::Map(blocks) => blocks.touches(cells),
            Self::World { pages, is_everywhere, regions } => {
                let (at, is_large) = (cells.min >> 5_i32 & 63, cells.size().max_element() > 32);
                let may_touch = || is_large || regions[at.y as usize] >> at.x & 1 != 0;
                *is_everywhere || !pages.is_empty() && may_touch() && touches_marks(pages, cells)
            }
        }
    }

    #[inline]
    pub fn has(&self, block: IVec2) -> bool {
        match self {
            Self::Map(blocks) => blocks.has(block),
            Self::World { .. } => self.marks_on(page_of(block * 8)) & bit_of(block) != 0,
        }
    }

    fn marks_on(&self, page: IVec2) -> u64 {
        match self {
            Self::Map(_) => 0,
            Self::World { is_everywhere: true, .. } => u64::MAX,
            Self::World { pages, .. } => pages.get(&page).copied().unwrap_or(0),
        }
    }

    fn of_map(&self) -> Option<&DirtyBlocks> {
        if let Self::Map(blocks) = self { Some(blocks) } else { None }
    }

    /// The indices of the marked blocks in a `BitGrid` of `cells`, which are the map or one page.
    pub fn indices_in(&self, cells: Bounds) -> impl Iterator<Item = usize> {
        let of_page = set_bits(self.marks_on(page_of(cells.min))).map(|bit| bit as usize);
        self.of_map().into_iter().flat_map(DirtyBlocks::iter).chain(of_page)
    }

    /// Rectangles that hold the marked blocks.
    pub fn areas(&self) -> impl Iterator<Item = Bounds> {
        let (pages, all) = match self {
            Self::Map(_) => (None, None),
            Self::World { is_everywhere: true, .. } => {
                (None, Some(Bounds::around(IVec2::ZERO, 2 * MAX_COORDINATE)))
            }
            Self::World { pages, .. } => (Some(pages), None),
        };
        let pages = pages.into_iter().flat_map(|pages| pages.iter());
        let blocks = pages.flat_map(|(&page, &marks)| block_tiles(page, marks));
        let of_world = blocks.map(|block| Bounds::new(block * 8, block * 8 + 7)).chain(all);
        self.of_map().into_iter().flat_map(DirtyBlocks::areas).chain(of_world)
    }

    pub fn clear(&mut self) {
        match self {
            Self::Map(blocks) => blocks.clear(),
            Self::World { pages, is_everywhere, regions } => {
                regions.fill(0);
                // The first update marks the whole world, and clearing costs as much as there is room.
                pages.clear();
                pages.shrink_to(64);
                *is_everywhere = false;
            }
        }
    }
}

#[inline(never)]
fn touches_marks(pages: &Pages<u64>, cells: Bounds) -> bool {
    pages.any_under(cells, |page, marks| marks & cells.blocks().block_bits(page) != 0)
}
