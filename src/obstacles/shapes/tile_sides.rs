//! The sides of a tile, by compass direction.

use bevy::{math::CompassOctant, prelude::*};

use crate::{
    grid::set_bits,
    space::GridShape,
    support::warnings::{Fault, describe},
};

/// A bit for each `CompassOctant`, by its index. It is saved, so that must stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_sightline::occluder"]
pub(super) struct TileSides(pub u8);

impl<Side: Into<Dir2>> FromIterator<Side> for TileSides {
    fn from_iter<I: IntoIterator<Item = Side>>(sides: I) -> Self {
        let bit = |side: Side| 1 << CompassOctant::from(side.into()).to_index();
        Self(sides.into_iter().map(bit).fold(0, |all, bit| all | bit))
    }
}

impl TileSides {
    /// A bit for each of the lattice's steps that leads across one of these sides.
    pub fn steps(self, shape: GridShape) -> Result<u8, Fault> {
        let octants =
            set_bits(self.0.into()).filter_map(|bit| CompassOctant::from_index(bit as usize));
        octants.into_iter().try_fold(0, |steps, octant| {
            const NO_SIDE: &str = "an edge in a direction in which its tile has a corner";
            Ok(steps
                | 1 << step_towards(octant, shape)
                    .ok_or_else(|| describe(NO_SIDE, (octant, shape)))?)
        })
    }
}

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
    // A hexagon's diagonal side is 15° off, and a corner is at least 30° from any side.
    lattice.steps().iter().position(|step| lattice.to_ground(step.as_vec2()).dot(wanted) > 0.9)
}
