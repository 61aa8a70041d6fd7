//! Discs as ready-made blocks, since many observers share a few ranges.

use bevy::prelude::*;

use super::Disc;
use crate::grid::{BitGrid, Bounds};

/// Larger discs are too rare to be worth their room.
const MAX_EXTENT: i32 = 31;
const MAX_DISCS: usize = 8;

#[derive(Default)]
pub(crate) struct Stencils {
    discs: Vec<Stencil>,
    evictions: usize,
}

/// One disc, around each of the 64 tiles of a block.
struct Stencil {
    disc: Disc,
    /// A bit for each of `grids` that has been drawn.
    drawn: u64,
    grids: [BitGrid; 64],
}

impl Stencils {
    /// Makes `tiles` those of `source` that lie in a disc around `centre`, and in `within`.
    #[inline]
    pub fn copy_cut(
        &mut self,
        tiles: &mut BitGrid,
        source: &BitGrid,
        centre: IVec2,
        disc: Disc,
        within: Bounds,
    ) {
        let window = Bounds::around(centre, disc.extent());
        if source.blocks() == window.blocks() && disc.extent() <= MAX_EXTENT {
            tiles.copy_masked(source, self.get(disc, centre & 7).words());
        } else {
            tiles.copy_from(source, window.intersect(within).intersect(source.bounds()));
            self.cut(tiles, centre, disc);
        }
    }

    /// Drops the tiles that lie outside a disc around `centre`.
    #[inline]
    pub fn cut(&mut self, tiles: &mut BitGrid, centre: IVec2, disc: Disc) {
        let is_whole = tiles.blocks() == Bounds::around(centre, disc.extent()).blocks();
        if is_whole && disc.extent() <= MAX_EXTENT {
            let stencil = self.get(disc, centre & 7).words();
            tiles.words_mut().iter_mut().zip(stencil).for_each(|(word, mask)| *word &= mask);
        } else {
            tiles.intersect_rows(|start| disc.row_bits(start - centre));
        }
    }

    #[inline]
    fn get(&mut self, disc: Disc, centre: IVec2) -> &BitGrid {
        let index = self.discs.iter().position(|stencil| stencil.disc == disc);
        let index = index.unwrap_or_else(|| self.make_room(disc));
        let Stencil { drawn, grids, .. } = &mut self.discs[index];
        let place = (centre.y * 8 + centre.x) as usize;
        if *drawn & 1 << place == 0 {
            *drawn |= 1 << place;
            grids[place].reset(Bounds::around(centre, disc.extent()));
            grids[place].union_rows(|start| disc.row_bits(start - centre));
        }
        &grids[place]
    }

    #[cold]
    fn make_room(&mut self, disc: Disc) -> usize {
        if self.discs.len() < MAX_DISCS {
            self.discs.push(Stencil { disc, drawn: 0, grids: std::array::from_fn(|_| default()) });
            return self.discs.len() - 1;
        }
        self.evictions = (self.evictions + 1) % MAX_DISCS;
        let stencil = &mut self.discs[self.evictions];
        (stencil.disc, stencil.drawn) = (disc, 0);
        self.evictions
    }
}
