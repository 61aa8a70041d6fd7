//! The cast over a relief at any range. It keeps a horizon, and takes it across one row at a time.
//!
//! The cell at depth `d` and column `c` is under the lines whose *direction*, in columns for each
//! row, is between `(c - ½) / d` and `(c + ½) / d`. The horizon has the steepest slope so far in
//! each direction, as a list of pieces. A direction on the border of two pieces is a tie, and gets
//! the lower of them. Equal fractions of whole numbers round alike, so every tie is found.

use bevy::prelude::*;

use super::{Lookout, Relief, lowered, tile_top, wedges};
use crate::{
    geometry::Disc,
    grid::{BitGrid, Bounds},
};

/// A piece of the horizon. It starts where the one before it ends.
#[derive(Clone, Copy)]
struct Piece {
    end: f64,
    slope: f32,
}

#[derive(Default)]
pub(super) struct FarScan {
    horizon: Vec<Piece>,
    next: Vec<Piece>,
}

impl FarScan {
    pub fn cut(
        &mut self,
        relief: &Relief,
        from: Lookout,
        disc: Disc,
        open: &mut BitGrid,
        ties: &mut Vec<IVec2>,
    ) {
        // Walls may have left far less open than the range holds.
        let reached = open.bounds().union(Bounds::around(from.cell, 0)).intersect(relief.bounds);
        for wedge in wedges(disc.lattice).filter(|_| !reached.is_empty()) {
            self.horizon.clear();
            self.horizon.push(Piece { end: f64::INFINITY, slope: f32::MIN });
            let (first_depth, last_depth) = wedge.depths_in(reached, from.cell);
            for depth in first_depth..=last_depth.min(disc.extent()) {
                let centre = from.cell + wedge.outward * depth;
                let (first, last) = wedge.clip(reached, centre, (0, depth));
                let direction = |column: f64| column / f64::from(depth);
                let slope_of = |height: f32| (height - from.height) / depth as f32;

                let mut piece = 0;
                self.raise(&mut piece, direction(f64::from(first) - 0.5), f32::MIN);
                for column in first..=last {
                    let cell = centre + wedge.along * column;
                    let heights @ [ground, top] = relief.get(cell);
                    let [lower, higher] = self.horizon_at(piece, direction(column.into()));
                    let slope = slope_of(tile_top(heights));
                    if lower > slope || lowered(ground) > from.highest_ground {
                        open.set(cell, false);
                    } else if higher > slope && from.has_walls_near {
                        ties.push(cell);
                    }
                    self.raise(
                        &mut piece,
                        direction(f64::from(column) + 0.5),
                        slope_of(lowered(top)),
                    );
                }
                self.raise(&mut piece, f64::INFINITY, f32::MIN);
                std::mem::swap(&mut self.horizon, &mut self.next);
                self.next.clear();
            }
        }
    }

    /// The horizon in a direction that lies in `piece` or a later one: its lower side, and its higher.
    #[inline]
    fn horizon_at(&self, mut piece: usize, direction: f64) -> [f32; 2] {
        while self.horizon[piece].end < direction {
            piece += 1;
        }
        let Piece { end, slope } = self.horizon[piece];
        let other = if end == direction { self.horizon[piece + 1].slope } else { slope };
        [slope.min(other), slope.max(other)]
    }

    /// Carries the horizon from `piece` on over to the next row, up to `end`, and no lower than `least`.
    #[inline]
    fn raise(&mut self, piece: &mut usize, end: f64, least: f32) {
        loop {
            let old = self.horizon[*piece];
            let new = Piece { end: old.end.min(end), slope: old.slope.max(least) };
            match self.next.last_mut() {
                Some(last) if last.slope == new.slope => last.end = new.end,
                _ => self.next.push(new),
            }
            *piece += usize::from(old.end <= end);
            if old.end >= end {
                return;
            }
        }
    }
}
