//! The sides of a tile, by compass direction.

use bevy::{math::CompassOctant, prelude::*};

use crate::{
    grid::set_bits,
    space::GridShape,
    support::warnings::{Fault, describe},
};

/// The least cosine between a direction and the side that it names. A hexagon's diagonal side is
/// 15° off, and a corner is at least 30° from any side.
const LEAST_COSINE: f32 = 0.9;

/// A bit for each `CompassOctant`, by its index. It is saved, so that must stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_sightline::occluder"]
pub(super) struct TileSides(pub u8);

impl<Side: Into<Dir2>> FromIterator<Side> for TileSides {
    fn from_iter<I: IntoIterator<Item = Side>>(sides: I) -> Self {
        let mut bits = 0;
        for side in sides {
            bits |= 1 << CompassOctant::from(side.into()).to_index();
        }
        Self(bits)
    }
}

impl TileSides {
    /// A bit for each of the lattice's steps that leads across one of these sides.
    pub fn steps(self, shape: GridShape) -> Result<u8, Fault> {
        const NO_SIDE: &str = "an edge in a direction in which its tile has a corner";

        let mut steps = 0;
        for bit in set_bits(self.0.into()) {
            let Some(octant) = CompassOctant::from_index(bit as usize) else { continue };
            let Some(step) = step_towards(octant, shape) else {
                return Err(describe(NO_SIDE, (octant, shape)));
            };
            steps |= 1 << step;
        }
        Ok(steps)
    }
}

/// The index of the lattice's step in a compass direction, or `None` if the tile has a corner
/// there.
fn step_towards(octant: CompassOctant, shape: GridShape) -> Option<usize> {
    use GridShape::*;
    // How far the ground is turned from the directions that name its sides.
    let degrees: f32 = match shape {
        Diamond | Staggered if octant.to_index() % 2 == 1 => 45.0,
        HexColumn | HexColumnEven | HexColumnOdd => -30.0,
        _ => 0.0,
    };
    let lattice = shape.lattice();
    let turn = Vec2::from_angle(degrees.to_radians());
    let wanted = turn.rotate(*Dir2::from(octant));
    lattice
        .steps()
        .iter()
        .position(|step| lattice.to_ground(step.as_vec2()).dot(wanted) > LEAST_COSINE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_direction_names_a_side_but_not_a_corner() {
        let steps = |side: Dir2, shape| TileSides::from_iter([side]).steps(shape).ok();
        // The steps of a square lattice are +x, +y, -x and -y, in that order.
        assert_eq!(steps(Dir2::NORTH, GridShape::Square), Some(0b10));
        assert_eq!(steps(Dir2::SOUTH_EAST, GridShape::Diamond), Some(0b1));
        assert_eq!(steps(Dir2::SOUTH_EAST, GridShape::Square), None);
        assert_eq!(steps(Dir2::EAST, GridShape::HexColumn), None);
    }
}
