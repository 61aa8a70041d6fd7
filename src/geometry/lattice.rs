//! The grid of squares or hexes: the neighbours of a cell, its outline, and the cell under a point.
//!
//! A point has two kinds of coordinates. In *lattice coordinates*, the centres of cells are at
//! whole numbers. On the *ground*, the axes are at right angles and neighbouring centres are 1
//! apart, so lengths and angles are true. On squares both are the same. On hexes:
//!
//! ```text
//!        lattice coordinates                    on the ground
//!      (-1, 1)      (0, 1)               (-0.5, 0.87)  (0.5, 0.87)
//! (-1, 0)     (0, 0)     (1, 0)       (-1, 0)      (0, 0)      (1, 0)
//!      (0, -1)      (1, -1)              (-0.5, -0.87) (0.5, -0.87)
//! ```

use bevy::prelude::*;

use super::{Edge, Metric, grown};
use crate::grid::Bounds;

/// How the tiles of a grid neighbour one another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lattice {
    /// Squares, which is also what an isometric map is on the ground.
    #[default]
    Square,
    /// Hexagons in axial coordinates: (1, 0), (0, 1) and (-1, 1) are neighbours of (0, 0).
    Hex,
}

/// The distance on the ground between two rows of hexes, which is √3 / 2.
const HEX_ROW_PITCH: f32 = 0.866_025_4;

/// Half the length of a side of a hex, which is √3 / 6.
const HEX_HALF_SIDE: f32 = 0.288_675_13;

/// The distance from the centre of a hex to a corner, which is √3 / 3, rounded up.
const HEX_RADIUS: f32 = 0.58;

/// How much further than a square a hex reaches in lattice coordinates, which is 1/6, rounded up.
const HEX_OVERHANG: f32 = 0.17;

const SQUARE_STEPS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
const SQUARE_NEIGHBOURS: [IVec2; 8] = [
    IVec2::X,
    IVec2::Y,
    IVec2::NEG_X,
    IVec2::NEG_Y,
    IVec2::ONE,
    ivec2(-1, 1),
    IVec2::NEG_ONE,
    ivec2(1, -1),
];
const HEX_STEPS: [IVec2; 6] =
    [IVec2::X, IVec2::Y, ivec2(-1, 1), IVec2::NEG_X, IVec2::NEG_Y, ivec2(1, -1)];

impl Lattice {
    /// The offsets of the cells that share an edge with one, anticlockwise.
    pub(crate) fn steps(self) -> &'static [IVec2] {
        match self {
            Self::Square => &SQUARE_STEPS,
            Self::Hex => &HEX_STEPS,
        }
    }

    /// Takes lattice coordinates to the ground, where neighbouring centres are 1 apart.
    #[inline]
    pub(crate) fn to_ground(self, offset: Vec2) -> Vec2 {
        match self {
            Self::Square => offset,
            Self::Hex => vec2(offset.x + offset.y / 2.0, offset.y * HEX_ROW_PITCH),
        }
    }

    /// Takes a point on the ground to lattice coordinates. It undoes [`Self::to_ground`].
    #[inline]
    pub(crate) fn lift(self, ground: Vec2) -> Vec2 {
        match self {
            Self::Square => ground,
            Self::Hex => {
                let row = ground.y / HEX_ROW_PITCH;
                vec2(ground.x - row / 2.0, row)
            }
        }
    }

    /// How far on the ground the line to the cell at `offset` goes from one row of cells to the
    /// next.
    #[inline]
    pub(crate) fn step_length(self, offset: IVec2) -> f32 {
        let length = |metric: Metric| metric.length(self, offset.as_vec2());
        length(Metric::Euclidean) / length(Metric::Chebyshev)
    }

    /// A rectangle on the ground around the whole of some cells.
    #[inline]
    pub(crate) fn ground_rect(self, cells: Bounds) -> Rect {
        let half = match self {
            Self::Square => Vec2::splat(0.5),
            Self::Hex => vec2(0.5, HEX_RADIUS),
        };
        let min = self.to_ground(cells.min.as_vec2());
        let max = self.to_ground(cells.max.as_vec2());
        Rect { min: min - half, max: max + half }
    }

    /// A rectangle around the cells that touch an area of the ground.
    #[inline]
    pub(crate) fn cells_under(self, area: Rect) -> Bounds {
        /// Keeps the size of the result from overflowing.
        const FURTHEST: Vec2 = Vec2::splat((1 << 28) as f32);

        let lifted = match self {
            Self::Square => area,
            Self::Hex => {
                // Rows are sheared, so these two corners are the furthest apart in x.
                let top_left = self.lift(area.min.with_y(area.max.y));
                let bottom_right = self.lift(area.max.with_y(area.min.y));
                Rect {
                    min: top_left.min(bottom_right) - HEX_OVERHANG,
                    max: top_left.max(bottom_right) + HEX_OVERHANG,
                }
            }
        };
        let rounded = |point: Vec2| Self::Square.cell_at(point.clamp(-FURTHEST, FURTHEST));
        Bounds::new(rounded(lifted.min), rounded(lifted.max))
    }

    /// A rectangle around the cells whose centres are within `margin` of an area of the ground.
    #[inline]
    pub(crate) fn centres_in(self, area: Rect, margin: f32) -> Bounds {
        // A square touches an area that is almost half a cell from its centre.
        let inset = if self == Self::Square { 0.49 } else { 0.0 };
        self.cells_under(grown(area, margin - inset))
    }

    /// The side of a cell towards the neighbour `steps()[side]`, on the ground, with the cell on its left.
    pub(crate) fn side(self, cell: IVec2, side: usize) -> Edge {
        let normal = self.to_ground(self.steps()[side].as_vec2());
        let half_side = normal.perp() * if self == Self::Square { 0.5 } else { HEX_HALF_SIDE };
        let middle = self.to_ground(cell.as_vec2()) + normal / 2.0;
        [middle - half_side, middle + half_side]
    }

    /// Each [side](Self::side) of a cell, anticlockwise.
    pub(crate) fn sides(self, cell: IVec2) -> impl Iterator<Item = Edge> {
        (0..self.steps().len()).map(move |side| self.side(cell, side))
    }

    /// The offsets of the cells that share a side or a corner with one.
    pub(crate) fn neighbours(self) -> &'static [IVec2] {
        if self == Self::Square { &SQUARE_NEIGHBOURS } else { &HEX_STEPS }
    }

    /// The share of the way at which a line on the ground enters a cell that is grown by `margin`.
    /// Grazing does not count.
    #[inline]
    pub(crate) fn entry(self, cell: IVec2, [from, to]: Edge, margin: f32) -> Option<f32> {
        /// A line that is in the cell for no more than this share of its way only grazes it.
        const GRAZE: f64 = 1e-7;

        let start = from.as_dvec2() - self.to_ground(cell.as_vec2()).as_dvec2();
        let run = to.as_dvec2() - from.as_dvec2();
        let half = 0.5 + f64::from(margin);

        // A cell is the overlap of the bands between its opposite sides. So the line is in the cell
        // from when it has entered every band until it leaves one.
        let mut enters = 0.0_f64;
        let mut leaves = 1.0_f64;
        for step in &self.steps()[..self.steps().len() / 2] {
            let normal = self.to_ground(step.as_vec2()).as_dvec2();
            let start = start.dot(normal);
            let run = run.dot(normal);
            if run != 0.0 {
                let at_back = (-half - start) / run;
                let at_front = (half - start) / run;
                enters = enters.max(at_back.min(at_front));
                leaves = leaves.min(at_back.max(at_front));
            } else if start.abs() >= half {
                return None;
            }
        }
        if enters + GRAZE < leaves { Some(enters as f32) } else { None }
    }

    /// The cell under a point in lattice coordinates. A border between squares belongs to the
    /// higher index.
    #[inline]
    pub(crate) fn cell_at(self, point: Vec2) -> IVec2 {
        let nearest = ivec2(round_half_up(point.x), round_half_up(point.y));
        if self == Self::Square {
            return nearest;
        }

        // Rounding finds a rhombus, whose two sharp corners lie in neighbouring hexes. `lean` is how
        // far on the ground the point lies towards the neighbours along x and along y.
        let rest = point - nearest.as_vec2();
        let lean = vec2(rest.x + rest.y / 2.0, rest.y + rest.x / 2.0);
        let size = lean.abs();
        if size.max_element() <= 0.5 {
            nearest
        } else if size.x >= size.y {
            nearest + IVec2::X * lean.x.signum() as i32
        } else {
            nearest + IVec2::Y * lean.y.signum() as i32
        }
    }

    /// Whether a point lies on a border of its cell. `offset` is from the cell's centre.
    #[inline]
    pub(crate) fn is_on_border(self, offset: Vec2) -> bool {
        match self {
            Self::Square => (offset.x == -0.5) | (offset.y == -0.5),
            Self::Hex => HEX_STEPS.iter().any(|&step| self.is_on_hex_side(offset, step)),
        }
    }

    /// The offsets of the other cells that a point on a border touches.
    pub(crate) fn touched_from(self, offset: Vec2) -> impl Iterator<Item = IVec2> {
        const LOWER: [IVec2; 3] = [IVec2::NEG_X, IVec2::NEG_Y, IVec2::NEG_ONE];
        let steps = if self == Self::Square { &LOWER[..] } else { &HEX_STEPS[..] };
        steps.iter().copied().filter(move |&step| match self {
            Self::Square => (0..2).all(|axis| step[axis] == 0 || offset[axis] == -0.5),
            Self::Hex => self.is_on_hex_side(offset, step),
        })
    }

    /// Whether a point lies on the side of its hex towards the neighbour at `step`. Few floats lie
    /// exactly on a slanted side, so this allows for rounding.
    #[inline]
    fn is_on_hex_side(self, offset: Vec2, step: IVec2) -> bool {
        self.to_ground(offset).dot(self.to_ground(step.as_vec2())) > 0.5 - 1e-5
    }

    /// The cells that a segment enters after `first`, each with the share of the way at which it
    /// enters. Where it passes through a corner, it goes by way of one of the two cells beside
    /// that.
    pub(crate) fn cells_along(
        self,
        from: Vec2,
        first: IVec2,
        to: Vec2,
    ) -> impl Iterator<Item = (IVec2, f32)> {
        let direction = self.to_ground(to - from);
        let mut cell = first;
        std::iter::from_fn(move || {
            let (next, share) = self.exit(cell, from, direction)?;
            if share <= 1.0 {
                cell = next;
                Some((next, share))
            } else {
                None
            }
        })
    }

    /// The neighbour into which a line leaves a cell, and the multiple of `direction` at which it does.
    /// `from` is in lattice coordinates, and `direction` is on the ground.
    #[inline]
    fn exit(self, cell: IVec2, from: Vec2, direction: Vec2) -> Option<(IVec2, f32)> {
        let start = self.to_ground(from - cell.as_vec2());
        let exits = self.steps().iter().filter_map(|&step| {
            let normal = self.to_ground(step.as_vec2());
            let speed = direction.dot(normal);
            if speed > 0.0 { Some((cell + step, (0.5 - start.dot(normal)) / speed)) } else { None }
        });
        exits.min_by(|(_, share), (_, other_share)| share.total_cmp(other_share))
    }
}

/// Adding this to a number leaves the nearest whole number in the low bits of the sum, with ties to
/// even. That is because floats of this size are exactly 1 apart.
pub(super) const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Rounds to the nearest whole number, with ties upwards. `f32::floor` would be a library call on
/// plain x86-64, and this runs for every moving entity.
#[inline]
fn round_half_up(value: f32) -> i32 {
    let sum = f64::from(value) + ROUNDER;
    let is_tie_rounded_down = f64::from(value) - (sum - ROUNDER) == 0.5;
    (sum.to_bits() as i32).wrapping_add(i32::from(is_tie_rounded_down))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_neighbour_across_a_side_is_1_away_on_the_ground() {
        for lattice in [Lattice::Square, Lattice::Hex] {
            for step in lattice.steps() {
                let ground = lattice.to_ground(step.as_vec2());
                assert!((ground.length() - 1.0).abs() < 1e-6);
                assert!(lattice.lift(ground).abs_diff_eq(step.as_vec2(), 1e-6));
            }
        }
    }

    #[test]
    fn a_border_between_squares_belongs_to_the_higher_cell() {
        assert_eq!(Lattice::Square.cell_at(vec2(0.5, 1.5)), ivec2(1, 2));
        assert_eq!(Lattice::Square.cell_at(vec2(-0.5, -1.5)), ivec2(0, -1));
    }

    #[test]
    fn a_point_belongs_to_the_hex_with_the_nearest_centre() {
        assert_eq!(Lattice::Hex.cell_at(vec2(0.45, 0.3)), ivec2(1, 0));
        assert_eq!(Lattice::Hex.cell_at(vec2(0.3, 0.45)), ivec2(0, 1));
        assert_eq!(Lattice::Hex.cell_at(vec2(0.45, -0.45)), ivec2(0, 0));
    }

    #[test]
    fn a_line_enters_a_cell_unless_it_only_grazes() {
        let entry = |y| Lattice::Square.entry(ivec2(2, 0), [vec2(0.0, y), vec2(4.0, y)], 0.0);
        assert_eq!(entry(0.0), Some(0.375));
        assert_eq!(entry(0.5), None);
    }

    #[test]
    fn a_segment_enters_each_cell_at_its_border() {
        let cells: Vec<_> =
            Lattice::Square.cells_along(Vec2::ZERO, IVec2::ZERO, vec2(2.0, 1.0)).collect();
        assert_eq!(cells, [(ivec2(1, 0), 0.25), (ivec2(1, 1), 0.5), (ivec2(2, 1), 0.75)]);
    }
}
