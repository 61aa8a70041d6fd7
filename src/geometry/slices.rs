use std::f32::consts::{PI, TAU};

use bevy::prelude::*;

/// The angles from -π to π that cut a circle into equal slices, and again in each of some
/// directions. Neighbours are at least `least_gap` apart.
pub(crate) fn slice_angles(
    slices: u16,
    cuts: impl Iterator<Item = Vec2>,
    least_gap: f32,
) -> Vec<f32> {
    let even = (0..=slices).map(|step| f32::from(step) / f32::from(slices) * TAU - PI);
    let mut angles: Vec<_> = even.chain(cuts.map(Vec2::to_angle)).collect();
    angles.sort_by(f32::total_cmp);
    angles.dedup_by(|a, b| *a - *b < least_gap);
    angles
}
