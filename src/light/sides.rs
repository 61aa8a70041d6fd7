//! The sides of a wall, each of which has its own light. So a lamp in a room does not make the wall
//! look lit from outside.

use bevy::prelude::*;

use crate::geometry::Lattice;

/// A bit for each of the [neighbours](Lattice::neighbours) of a cell. Squares count their corners
/// too, since the wall in the corner of a room shows nothing else.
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

        // A step leads that way if it does not go against the offset, or aside from it, along any
        // axis. Hexes have three axes.
        let axes = |offset: IVec2| {
            offset.extend(if lattice == Lattice::Hex { offset.x + offset.y } else { 0 })
        };
        let signs = axes(offset).signum();
        let leads_there =
            |step: IVec2| (axes(step).cmpeq(signs) | axes(step).cmpeq(IVec3::ZERO)).all();

        let mut sides = 0;
        for (index, &step) in lattice.neighbours().iter().enumerate() {
            sides |= u8::from(leads_there(step) && is_open(step)) << index;
        }
        Self(sides)
    }

    /// Whether the two have any side in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether every side of `other` is also one of `self`.
    #[inline]
    pub fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facing(offset: IVec2) -> Sides {
        Sides::facing(Lattice::Square, offset, |_| true)
    }

    #[test]
    fn a_wall_is_lit_only_towards_the_lamp() {
        let lit = facing(ivec2(3, 1));
        assert_eq!(lit.0.count_ones(), 3);
        assert!(lit.overlaps(facing(ivec2(0, 5))) && lit.overlaps(facing(ivec2(5, 0))));
        assert!(!lit.overlaps(facing(ivec2(-5, -5))));
    }

    #[test]
    fn the_corner_of_a_room_is_lit_only_on_its_diagonal() {
        let lit = Sides::facing(Lattice::Square, ivec2(3, 1), |step| step == IVec2::ONE);
        assert!(lit.overlaps(facing(ivec2(2, 2))));
        assert!(!lit.overlaps(facing(ivec2(5, -1))), "it looks dark from outside the room");
    }
}
