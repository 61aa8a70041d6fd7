//! The test of walls from cell to cell.

use bevy::prelude::*;
use bevy_sightline::geometry::Lattice;

/// Each sector's outward step, its step along a row, and its lowest slope.
fn sectors(lattice: Lattice) -> Vec<(IVec2, IVec2, i32)> {
    if lattice == Lattice::Square {
        return [IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y].map(|out| (out, out.perp(), -1)).into();
    }
    let ring = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)].map(IVec2::from);
    (0..6).map(|side| (ring[side], ring[(side + 1) % 6] - ring[side], 0)).collect()
}

/// Every tile up to `depths` steps away that no wall hides. Some come twice.
///
/// Equal fractions of small whole numbers round to the same `f64`, so the slopes are exact.
pub fn unobstructed(
    lattice: Lattice,
    from: IVec2,
    depths: i32,
    is_wall: impl Fn(IVec2) -> bool,
) -> Vec<IVec2> {
    unobstructed_with_seals(lattice, false, from, depths, is_wall)
}

/// The same, where each diagonal step between two walls may also shade the slopes that take it.
pub fn unobstructed_with_seals(
    lattice: Lattice,
    is_sealed: bool,
    from: IVec2,
    depths: i32,
    is_wall: impl Fn(IVec2) -> bool,
) -> Vec<IVec2> {
    let mut seen = vec![from];
    for (outward, along, lowest) in sectors(lattice) {
        let mut lit = vec![(f64::from(lowest), 1.0)];
        for depth in 1..=depths {
            let mut shadows = Vec::new();
            for column in lowest * depth..=depth {
                let tile = from + outward * depth + along * column;
                let [start, centre, end] =
                    [-1, 0, 1].map(|half| f64::from(2 * column + half) / f64::from(2 * depth));
                let shows = |&(low, high): &(f64, f64)| match is_wall(tile) {
                    true => low < end && start < high,
                    false => low <= centre && centre <= high,
                };
                let before = tile - outward - along * column.signum();
                let is_shut = is_sealed
                    && lattice == Lattice::Square
                    && column != 0
                    && !is_wall(tile)
                    && is_wall(before.with_x(tile.x))
                    && is_wall(before.with_y(tile.y));
                seen.extend((!is_shut && lit.iter().any(shows)).then_some(tile));
                shadows.extend((is_shut || is_wall(tile)).then_some((start, end)));
            }
            for (start, end) in shadows {
                let split =
                    |&(low, high): &(f64, f64)| [(low, high.min(start)), (low.max(end), high)];
                lit = lit.iter().flat_map(split).filter(|(low, high)| low < high).collect();
            }
        }
    }
    seen
}
