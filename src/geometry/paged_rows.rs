use bevy::prelude::*;

use super::{
    Bounds, Pages, page_cells, page_of, span_bits,
    strips::{Rows, Strips, join},
};

/// Rows of bits with no end, as the walls of a world are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PagedRows {
    pub pages: Pages<Box<[u64; 64]>>,
    /// What each row holds where there is no page.
    elsewhere: u64,
}

impl PagedRows {
    pub fn filled_with(value: bool) -> Self {
        Self { pages: default(), elsewhere: u64::MAX * u64::from(value) }
    }

    /// The row of the page that holds a tile.
    #[inline]
    fn row(&self, tile: IVec2) -> u64 {
        self.pages.get(&page_of(tile)).map_or(self.elsewhere, |rows| rows[(tile.y & 63) as usize])
    }

    pub fn set(&mut self, tile: IVec2, value: bool) {
        let rows =
            self.pages.entry(page_of(tile)).or_insert_with(|| Box::new([self.elsewhere; 64]));
        let (row, bit) = (&mut rows[(tile.y & 63) as usize], tile.x & 63);
        *row = *row & !(1 << bit) | u64::from(value) << bit;
        if *row == self.elsewhere && rows.iter().all(|&row| row == self.elsewhere) {
            self.pages.remove(&page_of(tile));
        }
    }

    /// Adds what it has in `tiles` to some strips.
    pub fn copy_to(&self, strips: &mut Strips, tiles: Bounds) {
        for page in tiles.pages().iter() {
            let part = tiles.intersect(page_cells(page));
            let (IVec2 { x: skipped, y: first }, size) = (part.min & 63, part.size());
            let wanted = span_bits(0, size.x - 1);
            match self.pages.get(&page) {
                Some(rows) => {
                    let rows = rows[first as usize..][..size.y as usize].iter();
                    strips.insert_rows(part.min, rows.map(|row| row >> skipped & wanted));
                }
                None => strips.insert_rows(part.min, (0..size.y).map(|_| self.elsewhere & wanted)),
            }
        }
    }
}

impl Rows for PagedRows {
    #[inline]
    fn get(&self, tile: IVec2) -> bool {
        self.row(tile) >> (tile.x & 63) & 1 != 0
    }

    #[inline]
    fn word(&self, start: IVec2) -> u64 {
        join(self.row(start), self.row(start + IVec2::X * 64), start.x as u32 & 63)
    }
}
