//! The sides of a wall, which are lit and seen apart.

use bevy::prelude::*;

use crate::geometry::Lattice;

/// A bit for each neighbour of a cell. Squares count their corners too, since the wall in the
/// corner of a room shows nothing else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Sides(pub u8);

impl Sides {
    /// A floor has no sides: light on it shows from everywhere.
    pub const ALL: Self = Self(u8::MAX);

    /// The sides that face something at `offset`, and whose neighbour `is_open`.
    ///
    /// ```text
    /// . n n . L     The lamp L lights the sides of # that have the neighbours n.
    /// . # n . .     It is seen lit from the north or the east, but not from the south-west.
    /// ```
    #[inline]
    pub fn facing(lattice: Lattice, offset: IVec2, is_open: impl Fn(IVec2) -> bool) -> Self {
        if offset == IVec2::ZERO {
            return Self::ALL;
        }
        // A step leads that way if it goes against the offset along no axis. Hexes have three axes.
        let axes = |v: IVec2| v.extend(if lattice == Lattice::Hex { v.x + v.y } else { 0 });
        let signs = axes(offset).signum();
        let leads_there =
            |step: IVec2| (axes(step).cmpeq(signs) | axes(step).cmpeq(IVec3::ZERO)).all();
        let bit =
            |(index, &step): (usize, &IVec2)| u8::from(leads_there(step) && is_open(step)) << index;
        Self(lattice.neighbours().iter().enumerate().map(bit).sum())
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}
