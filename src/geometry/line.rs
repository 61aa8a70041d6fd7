//! The wall test between two tiles, with no field of view.

use bevy::prelude::*;

use super::{MAX_COORDINATE, Walls, far_scan::is_partly_lit};
use crate::grid::Bounds;

/// The tiles under the line between two centres, from `from` to `to` inclusive, at each depth at
/// which it can meet the grid. Where the line runs between two tiles, the pair differs.
pub(crate) fn tiles_between(
    walls: &Walls,
    from: IVec2,
    to: IVec2,
) -> impl Iterator<Item = [IVec2; 2]> + Clone + use<> {
    let held = walls.lattice().sectors_holding(to - from).next();
    let corners = walls.bounds().corners();
    held.into_iter().flat_map(move |(sector, length, column)| {
        let depths = corners.map(|corner| sector.locate(corner - from).0);
        let (nearest, furthest) =
            depths.iter().fold((i32::MAX, -1), |(min, max), &d| (min.min(d), max.max(d)));
        // The line crosses each row `rest / whole` of a tile past the low edge of `tile`.
        let first = nearest.max(0);
        let run = 2 * i64::from(column);
        let whole = 2 * i64::from(length.max(1));
        let crossing = run * i64::from(first) + whole / 2;
        let tile = from + sector.offset(first, crossing.div_euclid(whole) as i32);
        let start = (tile, crossing.rem_euclid(whole));
        (first..furthest.min(length) + 1).scan(start, move |(tile, rest), _| {
            let pair = [*tile - sector.along * i32::from(*rest == 0), *tile];
            *rest += run;
            let carry = i32::from(*rest >= whole) - i32::from(*rest < 0);
            *rest -= i64::from(carry) * whole;
            *tile += sector.offset(1, carry);
            Some(pair)
        })
    })
}

impl Walls {
    /// Whether no wall hides `to` from `from`, at any range. It agrees with
    /// [`FieldOfView`](super::FieldOfView), and is `false` past [`MAX_COORDINATE`].
    pub fn line_of_sight(&self, from: IVec2, to: IVec2) -> bool {
        let reach = Bounds::around(IVec2::ZERO, MAX_COORDINATE);
        if !reach.contains(from) || !reach.contains(to) {
            return false;
        }
        if from != to && self.contains(to) {
            return is_partly_lit(self, from, to);
        }
        // Ties must all break to one side: light cannot weave.
        let line = tiles_between(self, from, to);
        (0..2).any(|side| {
            let tiles = line.clone().map(|pair| pair[side]);
            tiles.clone().all(|tile| tile == from || !self.contains(tile))
                && self.first_seal(tiles).is_none()
        })
    }

    /// The nearest wall that the line between two centres touches, leaving out its ends.
    pub(crate) fn first_wall_between(&self, from: IVec2, to: IVec2) -> Option<IVec2> {
        let line = tiles_between(self, from, to);
        let wall =
            line.clone().flatten().find(|&tile| tile != from && tile != to && self.contains(tile));
        let seals = (0..2).filter_map(|side| self.first_seal(line.clone().map(|pair| pair[side])));
        wall.into_iter().chain(seals).min_by_key(|tile| tile.chebyshev_distance(from))
    }

    /// A wall of the first sealed corner on a line of tiles.
    fn first_seal(&self, tiles: impl Iterator<Item = IVec2> + Clone) -> Option<IVec2> {
        let mut steps = tiles.clone().zip(tiles.skip(1)).take_while(|_| self.has_sealed_corners);
        steps.find_map(|(from, to)| self.seal_between(from, to))
    }
}
