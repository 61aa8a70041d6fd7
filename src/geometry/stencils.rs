//! The cells of a disc, a block at a time.
//!
//! A small disc is drawn once, as upright strips of 8 cells with one byte for each row. There is a
//! strip for each column that a block can start in, so the strips overlap. The word of any block is
//! then eight bytes that follow each other:
//!
//! ```text
//! the strip at x    ... | row y | row y + 1 | ... | row y + 7 | ...
//!                       '-- the block that starts at (x, y) --'
//! ```

use bevy::prelude::*;

use super::Disc;
use crate::grid::Bounds;

/// A larger disc is not drawn, because it is too rare to be worth the memory.
const MAX_EXTENT: i32 = 31;

/// The discs that have been drawn.
#[derive(Default)]
pub(crate) struct Stencils {
    /// What [`draw`] returned, by lattice, metric and [`Disc::greatest_square`]. An empty entry has
    /// not been drawn.
    strips: [[Vec<Box<[u8]>>; 3]; 2],
}

/// One disc around (0, 0).
#[derive(Clone, Copy)]
pub(crate) struct Stencil<'a> {
    disc: Disc,
    /// A block that starts this far from the centre along an axis, or further, holds no cell of the
    /// disc.
    reach: i32,
    /// The strips from left to right. There are none for a disc that is not drawn.
    strips: &'a [u8],
}

impl Stencils {
    /// The stencil of a disc, which is drawn when it is first asked for.
    #[inline]
    pub fn get(&mut self, disc: Disc) -> Stencil<'_> {
        if !(0..=MAX_EXTENT).contains(&disc.extent()) {
            return Stencil { disc, reach: 0, strips: &[] };
        }
        let square = disc.greatest_square() as usize;
        let of_its_kind = &mut self.strips[disc.lattice as usize][disc.metric as usize];
        if of_its_kind.get(square).is_none_or(|strips| strips.is_empty()) {
            of_its_kind.resize(of_its_kind.len().max(square + 1), default());
            of_its_kind[square] = draw(disc);
        }
        let (reach, strips) = of_its_kind[square].split_first().expect("it was just drawn");
        Stencil { disc, reach: i32::from(*reach), strips }
    }
}

/// Returns one byte with the reach of a disc, followed by its strips.
#[cold]
fn draw(disc: Disc) -> Box<[u8]> {
    let reach = disc.extent() + 8;
    let mut bytes = vec![reach as u8];
    for x in -reach..=reach {
        for y in -reach..reach + 8 {
            bytes.push(disc.row_bits(ivec2(x, y)) as u8);
        }
    }
    bytes.into()
}

impl Stencil<'_> {
    /// Which of the 8 × 8 cells from the offset `first` on lie inside.
    #[inline(always)]
    pub fn word(self, first: IVec2) -> u64 {
        let Self { reach, strips, .. } = self;
        let x = first.x.max(-reach).min(reach) + reach;
        let y = first.y.max(-reach).min(reach) + reach;
        let start = (x * (2 * reach + 8) + y) as usize;
        match strips.get(start..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => word_of_large(self.disc, first),
        }
    }
}

/// [`Stencil::word`] for a disc that is not drawn.
#[inline(never)]
fn word_of_large(disc: Disc, first: IVec2) -> u64 {
    let corners = Bounds::new(first, first + 7).corners();
    if corners.into_iter().all(|corner| disc.contains(corner.as_vec2())) {
        return u64::MAX;
    }
    u64::from_le_bytes(std::array::from_fn(|y| disc.row_bits(first + IVec2::Y * y as i32) as u8))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        geometry::{Lattice, Metric},
        grid::bit_of,
    };

    #[test]
    fn a_word_has_the_cells_that_the_disc_contains() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut stencils = Stencils::default();
        for round in 0..6000 {
            let lattice = [Lattice::Square, Lattice::Hex][round % 2];
            let metric = [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev][round % 3];
            let disc = Disc::new(lattice, metric, rng.f32() * 45.0 - 1.0);
            let reach = disc.extent() + 12;
            let first = ivec2(rng.i32(-reach..reach), rng.i32(-reach..reach));
            let word = stencils.get(disc).word(first);
            for cell in Bounds::of_block(IVec2::ZERO).iter() {
                assert_eq!(word & bit_of(cell) != 0, disc.contains((first + cell).as_vec2()));
            }
        }
    }
}
