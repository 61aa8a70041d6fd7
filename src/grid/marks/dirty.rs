//! The changed blocks of a whole space, bounded or endless.

use bevy::prelude::*;

use super::DirtyBlocks;
use crate::grid::{Bounds, Grid};

/// Marks on more pages than this count as everywhere.
const MOST_PAGES: u64 = 2048;

/// A rectangle that holds every cell that can be in use.
const EVERYWHERE: Bounds = Bounds::new(IVec2::splat(-1 << 25), IVec2::splat(1 << 25));

/// The blocks of a space in which something changed.
#[derive(Clone, Default)]
pub(crate) struct Dirty {
    pages: Grid<DirtyBlocks>,
    has_marks: bool,
    is_everywhere: bool,
}

impl Dirty {
    /// Marks outside `extent` are ignored. With no extent, the space is endless.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { pages: Grid::new(extent), has_marks: false, is_everywhere: false }
    }

    #[inline]
    pub fn is_clean(&self) -> bool {
        !self.has_marks
    }

    #[inline]
    pub fn mark(&mut self, cells: Bounds) {
        if self.is_everywhere
            || self.pages.page_count() as u64 + self.pages.pages_needed(cells) > MOST_PAGES
        {
            self.mark_all();
            return;
        }
        self.pages.cover(cells, DirtyBlocks::new, |page| {
            page.mark(cells);
            self.has_marks |= !page.is_clean();
        });
    }

    pub fn mark_all(&mut self) {
        self.has_marks = true;
        self.is_everywhere = true;
    }

    /// False only if none of the cells is marked.
    #[inline(always)]
    pub fn touches(&self, cells: Bounds) -> bool {
        self.has_marks
            && (self.is_everywhere || self.pages.any_under(cells, |_, page| page.touches(cells)))
    }

    /// Whether a block is marked.
    #[inline]
    pub fn has(&self, block: IVec2) -> bool {
        self.is_everywhere || self.pages.at(block * 8).is_some_and(|page| page.has(block))
    }

    /// The marked blocks of one page, as indices into the words of a `BitGrid` that covers `page`.
    pub fn indices_in(&self, page: Bounds) -> impl Iterator<Item = usize> {
        // At most one of the two parts has any items.
        let all = if self.is_everywhere { 0..page.blocks().area() as usize } else { 0..0 };
        let marks = if self.is_everywhere { None } else { self.pages.at(page.min) };
        all.chain(marks.into_iter().flat_map(DirtyBlocks::iter))
    }

    /// Rectangles that hold the marked blocks.
    pub fn areas(&self) -> impl Iterator<Item = Bounds> {
        let mut whole_space = None;
        let mut pages = None;
        if self.is_everywhere {
            whole_space = Some(self.pages.extent().unwrap_or(EVERYWHERE));
        } else if self.has_marks {
            pages = Some(self.pages.pages());
        }
        let on_pages = pages.into_iter().flatten().flat_map(|(_, page)| page.areas());
        whole_space.into_iter().chain(on_pages)
    }

    pub fn clear(&mut self) {
        if self.has_marks {
            // A page that was just marked stays, since it is likely to be marked again.
            self.pages.retain(|page| {
                let was_marked = !page.is_clean();
                page.clear();
                was_marked && !self.is_everywhere
            });
        }
        self.has_marks = false;
        self.is_everywhere = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_misses_no_mark_and_keeps_far_places_clean() {
        for extent in [None, Some(Bounds::around(IVec2::ZERO, 900))] {
            let mut rng = fastrand::Rng::with_seed(2);
            let mut area =
                || Bounds::around(ivec2(rng.i32(-300..300), rng.i32(-300..300)), rng.i32(0..25));
            let mut dirty = Dirty::new(extent);
            for _ in 0..50 {
                let marks = [area(), area(), area()];
                for cells in marks {
                    dirty.mark(cells);
                    assert!(dirty.areas().any(|marked| marked.contains(cells.max)));
                }
                for asked in (0..100).map(|_| area()) {
                    assert!(
                        dirty.touches(asked) || !marks.iter().any(|cells| cells.overlaps(asked))
                    );
                }
                assert!(!dirty.touches(Bounds::around(ivec2(800, 800), 20)));
                dirty.clear();
                assert!(dirty.is_clean() && !dirty.touches(marks[0]));
            }
        }
    }
}
