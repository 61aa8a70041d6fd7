//! The cast over a relief at any range. It keeps a horizon, and takes it across one row at a time.
//!
//! The cell at depth `d` and column `c` is under the lines whose *direction*, in columns for each
//! row, is between `(c - ½) / d` and `(c + ½) / d`. The horizon has the steepest slope so far in
//! each direction, as a list of pieces. A direction on the border of two pieces is a tie, and gets
//! the lower of them. Equal fractions of whole numbers round alike, so every tie is found.
//!
//! For example, a cell at depth 2 and column 1 with the slope 3 raises a flat horizon to this:
//!
//! ```text
//! direction    0       1/4       3/4       1
//! slope        |   0    |    3    |    0   |
//! ```

use bevy::prelude::*;

use super::{Lookout, Relief, cell_top, lowered, wedges};
use crate::{
    geometry::Disc,
    grid::{BitGrid, Bounds},
};

/// A piece of the horizon. It starts where the one before it ends.
#[derive(Clone, Copy)]
struct Piece {
    /// The direction at which it ends.
    end: f64,
    slope: f32,
}

#[derive(Default)]
pub(super) struct HorizonScan {
    /// The horizon of the rows before the present one. Its last piece ends at infinity.
    horizon: Vec<Piece>,
    /// The horizon with the present row, as far as that has been crossed.
    next: Vec<Piece>,
}

impl HorizonScan {
    /// See [`ReliefScan::cut`](super::ReliefScan::cut).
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
        if reached.is_empty() {
            return;
        }

        for wedge in wedges(disc.lattice) {
            self.horizon.clear();
            self.horizon.push(Piece { end: f64::INFINITY, slope: f32::MIN });
            let (first_depth, last_depth) = wedge.depths_in(reached, from.cell);
            for depth in first_depth..=last_depth.min(disc.extent()) {
                let centre = from.cell + wedge.outward * depth;
                let (first, last) = wedge.clip(reached, centre, (0, depth));
                let direction = |column: f64| column / f64::from(depth);
                let slope_of = |height: f32| (height - from.height) / depth as f32;

                // Before the first cell and after the last, the horizon is carried over as it is.
                let mut piece = 0;
                self.raise(&mut piece, direction(f64::from(first) - 0.5), f32::MIN);
                for column in first..=last {
                    let cell = centre + wedge.along * column;
                    let [ground, top] = relief.get(cell);
                    let [lower, higher] = self.horizon_at(piece, direction(column.into()));
                    let slope = slope_of(cell_top([ground, top]));
                    if lower > slope || lowered(ground) > from.highest_ground {
                        open.set(cell, false);
                    } else if higher > slope && from.has_walls_near {
                        ties.push(cell);
                    }

                    let cell_end = direction(f64::from(column) + 0.5);
                    self.raise(&mut piece, cell_end, slope_of(lowered(top)));
                }
                self.raise(&mut piece, f64::INFINITY, f32::MIN);

                std::mem::swap(&mut self.horizon, &mut self.next);
                self.next.clear();
            }
        }
    }

    /// The lower and the higher slope of the horizon in a direction, which must lie in `piece` or a
    /// later one. The two differ only at a tie.
    #[inline]
    fn horizon_at(&self, mut piece: usize, direction: f64) -> [f32; 2] {
        while self.horizon[piece].end < direction {
            piece += 1;
        }
        let Piece { end, slope } = self.horizon[piece];
        let other = if end == direction { self.horizon[piece + 1].slope } else { slope };
        [slope.min(other), slope.max(other)]
    }

    /// Copies the horizon to `next`, from `piece` up to the direction `end`, and raises it to at
    /// least the slope `least`. It moves `piece` on to the first piece that is not used up.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_raises_the_horizon_between_its_edges() {
        let flat = Piece { end: f64::INFINITY, slope: 0.0 };
        let mut scan = HorizonScan { horizon: vec![flat], next: Vec::new() };
        let mut piece = 0;
        for (end, slope) in [(0.25, -1.0), (0.75, 3.0), (f64::INFINITY, -1.0)] {
            scan.raise(&mut piece, end, slope);
        }
        std::mem::swap(&mut scan.horizon, &mut scan.next);

        assert_eq!(scan.horizon_at(0, 0.5), [3.0, 3.0]);
        assert_eq!(scan.horizon_at(0, 0.75), [0.0, 3.0]);
        assert_eq!(scan.horizon_at(0, 1.0), [0.0, 0.0]);
    }
}
