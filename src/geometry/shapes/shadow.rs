//! The cells that lie behind an edge, as a span of bits in each row.
//!
//! The shadow is what lies inside three half-planes:
//!
//! ```text
//!    ? x x x x x ?
//!      ? x x x ?        Its sides run from the eye through b and a,
//!       b-----a         and the edge itself cuts off its tip.
//!          @
//! ```
//!
//! A centre that is within rounding of a border (`?`) is left to the exact test of a line.

use bevy::prelude::*;

use super::Edge;
use crate::{
    geometry::Lattice,
    grid::{BITS_FROM, Bounds},
};

/// The rows of up to 64 cells on which shadows are cast. All points are on the ground, as offsets
/// from the eye.
#[derive(Clone, Copy)]
pub(crate) struct ShadowCanvas {
    /// The centre of the first cell of the first row.
    first: Vec2,
    /// The step from the first cell of one row to that of the next.
    up: Vec2,
    row_count: usize,
    /// No cell that matters is further from the eye.
    reach: f32,
}

/// What one row has of a shadow.
#[derive(Clone, Copy)]
pub(crate) struct ShadowRow {
    /// The cells to which the line surely crosses the edge, and is clear of both its ends.
    pub sure: u64,
    /// The `sure` cells, and all others to which the line may touch the edge.
    pub possible: u64,
}

/// Where a half-plane ends in each row.
#[derive(Clone, Copy)]
struct Border {
    /// The column at which it crosses the first row.
    at_first_row: f32,
    /// The columns by which it moves from one row to the next.
    per_row: f32,
    /// How many columns wide the doubt is on each side of it.
    doubt: f32,
    /// Added to its column when that is used as the left end of a span. It is 0 if the inside is to the
    /// right. If not, it moves the border far off to the left, so no branch is needed to ignore it.
    as_left: f32,
    /// Added to its column when that is used as the right end of a span, in the same way.
    as_right: f32,
}

/// The columns between which a shadow lies, in four rows.
#[derive(Clone, Copy)]
struct Spans {
    left: Vec4,
    right: Vec4,
}

impl Spans {
    /// All 64 cells of each row.
    const WHOLE_ROWS: Self = Self { left: Vec4::splat(-0.25), right: Vec4::splat(63.25) };

    /// Cuts the spans to the inside of a border, which is at `if_left` or `if_right`, depending on
    /// which end of the spans it bounds.
    #[inline(always)]
    fn cut(&mut self, border: Border, if_left: Vec4, if_right: Vec4) {
        self.left = self.left.max(if_left + border.as_left);
        self.right = self.right.min(if_right + border.as_right);
    }

    /// For each row, the cells whose centres lie in its span.
    #[inline(always)]
    fn words(self) -> [u64; 4] {
        /// Adding this to a small float leaves the nearest whole number in the low bits of the sum.
        const ROUNDER: f32 = (3 << 22) as f32;

        let firsts = self.left.min(Vec4::splat(63.75)) + 0.5 + ROUNDER;
        let ends = self.right.max(Vec4::splat(-0.75)) + 0.5 + ROUNDER;
        let bits_from = |column: f32| BITS_FROM[usize::from(column.to_bits() as u8)];
        std::array::from_fn(|lane| bits_from(firsts[lane]) & !bits_from(ends[lane]))
    }
}

impl ShadowCanvas {
    pub fn new(lattice: Lattice, eye: Vec2, cells: Bounds, reach: f32) -> Self {
        let up = lattice.to_ground(Vec2::Y);
        // The cell and the eye may both be far from (0, 0), so their difference is taken in f64.
        let corner = cells.min.as_dvec2();
        let first = up.as_dvec2() * corner.y + corner.with_y(0.0) - eye.as_dvec2();
        Self { first: first.as_vec2(), up, row_count: cells.size().y as usize, reach }
    }

    /// How wide the doubt is at the borders of a shadow.
    ///
    /// It allows for the shape's `slack` and for rounding. Both look larger from further behind the
    /// shape, so they grow with the ratio of the reach to the distance of the shape's `nearest`
    /// point.
    #[inline]
    pub fn margin(&self, slack: f32, nearest: f32) -> f32 {
        (3.0 * slack + 2e-6 * self.reach) * (1.0 + self.reach / nearest.max(1e-6))
    }

    /// Visits the rows that the shadow of an edge may lie on, each with its index.
    #[inline(always)]
    pub fn cast(&self, [a, b]: Edge, margin: f32, mut visit: impl FnMut(usize, ShadowRow)) {
        // From here on, `b` is anticlockwise from `a`.
        let [a, b] = if a.perp_dot(b) < 0.0 { [b, a] } else { [a, b] };
        let margin = margin + 1e-6 * (a.abs() + b.abs()).max_element();
        let borders = [
            self.border(a.perp(), Vec2::ZERO, margin),
            self.border(-b.perp(), Vec2::ZERO, margin),
            self.border((a - b).perp(), a, margin),
        ];

        let [first_row, end_row] = self.rows_behind([a, b], margin);
        for row in (first_row..end_row).step_by(4) {
            let rows = Vec4::splat(row as f32) + vec4(0.0, 1.0, 2.0, 3.0);
            let mut sure = Spans::WHOLE_ROWS;
            let mut possible = Spans::WHOLE_ROWS;
            for border in borders {
                // The doubt makes the sure span narrower, and the possible one wider.
                let column = rows * border.per_row + border.at_first_row;
                let before = column - border.doubt;
                let after = column + border.doubt;
                sure.cut(border, after, before);
                possible.cut(border, before, after);
            }

            let sure = sure.words();
            let possible = possible.words();
            for lane in 0..4.min(end_row - row) {
                visit(row + lane, ShadowRow { sure: sure[lane], possible: possible[lane] });
            }
        }
    }

    /// The border of the half-plane that `inwards` points into. `through` is a point on that
    /// border.
    #[inline(always)]
    fn border(&self, inwards: Vec2, through: Vec2, margin: f32) -> Border {
        const FAR: f32 = 1e30;
        let size = inwards.abs().element_sum();
        // A level border has no column, so it is tilted by far less than the margin.
        let per_column = inwards.x.abs().max(1e-7 * size + 1e-20).copysign(inwards.x).recip();
        let is_left = per_column > 0.0;
        Border {
            at_first_row: inwards.dot(through - self.first) * per_column,
            per_row: -inwards.dot(self.up) * per_column,
            // An edge with no length has no sides, so all is in doubt.
            doubt: (margin * size + 1e-17) * per_column.abs(),
            as_left: std::hint::select_unpredictable(is_left, 0.0, -FAR),
            as_right: std::hint::select_unpredictable(is_left, FAR, 0.0),
        }
    }

    /// The first row of a shadow within reach, and the one after its last. `b` is anticlockwise from `a`.
    #[inline(always)]
    fn rows_behind(&self, [a, b]: Edge, margin: f32) -> [usize; 2] {
        // The shadow reaches from the ends of the edge to where its two sides leave the reach.
        let heights = vec2(a.y, b.y);
        let lengths = vec2(a.length(), b.length()).max(Vec2::splat(1e-9));
        let at_reach = heights * self.reach / lengths;
        let lowest = heights.min(at_reach).min_element();
        let highest = heights.max(at_reach).max_element();

        // If it holds the direction straight down or up, it goes to the very end of the reach there.
        let holds_down = (a.x <= 0.0) & (b.x >= 0.0);
        let holds_up = (a.x >= 0.0) & (b.x <= 0.0);
        let lowest = std::hint::select_unpredictable(holds_down, -self.reach, lowest);
        let highest = std::hint::select_unpredictable(holds_up, self.reach, highest);

        let rows = (vec2(lowest - margin, highest + margin) - self.first.y) / self.up.y + 1.0;
        let rows = rows.max(Vec2::ZERO).min(Vec2::splat(self.row_count as f32)).as_ivec2();
        [rows.x as usize, rows.y as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shadow_has_the_cells_whose_lines_cross_the_edge() {
        let mut rng = fastrand::Rng::with_seed(1);
        let cells = Bounds::new(ivec2(-30, -12), ivec2(33, 11));
        let mut sure_count = 0;
        let mut doubt_count = 0;
        for round in 0..600 {
            let lattice = [Lattice::Square, Lattice::Hex][round % 2];
            // Points on a grid of halves make level edges, and lines right through their ends.
            let mut point = |size: f32| {
                let point = (vec2(rng.f32(), rng.f32()) - 0.5) * size;
                if round % 3 == 0 { (point * 2.0).round() / 2.0 } else { point }
            };
            let eye = point(2.0);
            let [a, b] = [point(20.0), point(20.0)];
            let canvas = ShadowCanvas::new(lattice, eye, cells, 45.0);
            let nearest = Segment2d::new(a, b).closest_point(Vec2::ZERO).length();
            let mut rows = [ShadowRow { sure: 0, possible: 0 }; 24];
            canvas.cast([a, b], canvas.margin(2.5e-4, nearest), |row, bits| rows[row] = bits);

            for cell in cells.iter() {
                let [a, b, end] =
                    [a, b, lattice.to_ground(cell.as_vec2()) - eye].map(|point| point.as_dvec2());
                let past_ends = end.perp_dot(a) * end.perp_dot(b);
                let past_edge = (b - a).perp_dot(-a) * (b - a).perp_dot(end - a);
                let ShadowRow { sure, possible } = rows[(cell.y + 12) as usize];
                let [is_sure, is_possible] =
                    [sure, possible].map(|bits| bits >> (cell.x + 30) & 1 != 0);
                assert!(!is_sure || past_ends < 0.0 && past_edge < 0.0);
                assert!(is_possible || past_ends > 0.0 || past_edge >= 0.0);
                sure_count += usize::from(is_sure);
                doubt_count += usize::from(is_possible && !is_sure);
            }
        }
        assert!(sure_count > 10 * doubt_count);
    }

    #[test]
    fn only_the_centres_on_a_border_are_in_doubt() {
        // The sides of the shadow are the diagonals, and the edge lies between the rows 1 and 2.
        let cells = Bounds::new(ivec2(-3, 0), ivec2(3, 3));
        let canvas = ShadowCanvas::new(Lattice::Square, Vec2::ZERO, cells, 5.0);
        let mut rows = [[0; 2]; 4];
        canvas.cast([vec2(1.5, 1.5), vec2(-1.5, 1.5)], 1e-3, |index, row| {
            rows[index] = [row.sure, row.possible];
        });
        assert_eq!(rows, [[0, 0], [0, 0], [0b001_1100, 0b011_1110], [0b011_1110, 0b111_1111]]);
    }
}
