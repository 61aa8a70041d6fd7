//! Cuts a circle into the slices that an outline is built from.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;

/// The angles from -π to π that cut a circle into equal `slices`, together with the angle of each
/// direction in `cuts`.
///
/// They are in rising order. An angle that is less than `least_gap` after the one before is left
/// out.
pub(crate) fn slice_angles(
    slices: u16,
    cuts: impl Iterator<Item = Vec2>,
    least_gap: f32,
) -> Vec<f32> {
    let even = (0..=slices).map(|step| f32::from(step) / f32::from(slices) * TAU - PI);
    let mut angles: Vec<_> = even.chain(cuts.map(Vec2::to_angle)).collect();
    angles.sort_by(f32::total_cmp);
    angles.dedup_by(|angle, before| *angle - *before < least_gap);
    angles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_is_added_unless_it_is_next_to_another_angle() {
        let cuts = [Vec2::ONE, Vec2::from_angle(0.001)];
        let angles = slice_angles(4, cuts.into_iter(), 0.01);
        let degrees: Vec<_> = angles.iter().map(|angle| angle.to_degrees().round()).collect();
        assert_eq!(degrees, [-180.0, -90.0, 0.0, 45.0, 90.0, 180.0]);
    }
}
