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

const HEX_ROW_PITCH: f32 = 0.866_025_4;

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

/// A quadrant or a sextant. The tile at `depth` and `column` is `depth * outward + column * along`.
#[derive(Clone, Copy)]
pub(super) struct Sector {
    pub outward: IVec2,
    pub along: IVec2,
    /// Columns run from `first_slope * depth` to `depth`.
    pub first_slope: i32,
}

impl Sector {
    /// The depth and column of an offset, which need not lie in this sector.
    pub fn locate(self, offset: IVec2) -> (i32, i32) {
        let handedness = self.outward.perp_dot(self.along);
        (offset.perp_dot(self.along) * handedness, self.outward.perp_dot(offset) * handedness)
    }

    /// The first and last depth, from 1 on, at which its rows can meet `area`.
    pub fn depths_in(self, area: Bounds, origin: IVec2) -> (i32, i32) {
        let depths = area.corners().map(|corner| self.locate(corner - origin).0);
        depths.iter().fold((i32::MAX, 0), |(min, max), &d| (min.min(d.max(1)), max.max(d)))
    }

    /// Those of a row's columns that lie in `area`. `centre` is the row's column 0.
    #[inline]
    pub fn clip(self, area: Bounds, centre: IVec2, columns: (i32, i32)) -> (i32, i32) {
        let low = area.min - centre;
        let high = area.max - centre;
        (0..2).fold(columns, |(first, last), axis| match self.along[axis] {
            0 => (first, last),
            1 => (first.max(low[axis]), last.min(high[axis])),
            _ => (first.max(-high[axis]), last.min(-low[axis])),
        })
    }

    pub fn offset(self, depth: i32, column: i32) -> IVec2 {
        self.outward * depth + self.along * column
    }
}

impl Lattice {
    /// The offsets of the tiles that share an edge with one, anticlockwise.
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

    /// How far the line to the cell at `offset` goes from one row of cells to the next.
    #[inline]
    pub(crate) fn step_length(self, offset: IVec2) -> f32 {
        let length = |metric: Metric| metric.length(self, offset.as_vec2());
        length(Metric::Euclidean) / length(Metric::Chebyshev)
    }

    /// A rectangle on the ground around the whole of some cells.
    #[inline]
    pub(crate) fn ground_rect(self, cells: Bounds) -> Rect {
        let half = if self == Self::Square { Vec2::splat(0.5) } else { vec2(0.5, 0.58) };
        let [min, max] = [cells.min, cells.max].map(|cell| self.to_ground(cell.as_vec2()));
        Rect { min: min - half, max: max + half }
    }

    /// A rectangle around the cells that touch an area of the ground.
    #[inline]
    pub(crate) fn cells_under(self, area: Rect) -> Bounds {
        const FURTHEST: Vec2 = Vec2::splat((1 << 28) as f32);
        let [min, max] = match self {
            Self::Square => [area.min, area.max],
            Self::Hex => {
                let [top_left, bottom_right] =
                    [area.min.with_y(area.max.y), area.max.with_y(area.min.y)]
                        .map(|corner| self.lift(corner));
                [top_left.min(bottom_right) - 0.17, top_left.max(bottom_right) + 0.17]
            }
        };
        let [min, max] =
            [min, max].map(|point| Self::Square.tile_at(point.clamp(-FURTHEST, FURTHEST)));
        Bounds::new(min, max)
    }

    /// A rectangle around the cells whose centres are within `margin` of an area of the ground.
    #[inline]
    pub(crate) fn centres_in(self, area: Rect, margin: f32) -> Bounds {
        let inset = if self == Self::Square { 0.49 } else { 0.0 };
        self.cells_under(grown(area, margin - inset))
    }

    /// The side of a cell towards the neighbour `steps()[side]`, on the ground, with the cell on its left.
    pub(crate) fn side(self, cell: IVec2, side: usize) -> Edge {
        let normal = self.to_ground(self.steps()[side].as_vec2());
        let half_side = normal.perp() * if self == Self::Square { 0.5 } else { 0.288_675_13 };
        let middle = self.to_ground(cell.as_vec2()) + normal / 2.0;
        [middle - half_side, middle + half_side]
    }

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
        let start = from.as_dvec2() - self.to_ground(cell.as_vec2()).as_dvec2();
        let run = to.as_dvec2() - from.as_dvec2();
        let mut enters = 0.0_f64;
        let mut leaves = 1.0_f64;
        let half = 0.5 + f64::from(margin);
        for step in &self.steps()[..self.steps().len() / 2] {
            let normal = self.to_ground(step.as_vec2()).as_dvec2();
            let start = start.dot(normal);
            let run = run.dot(normal);
            if run != 0.0 {
                let [a, b] = [-half, half].map(|side| (side - start) / run);
                (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
            } else if start.abs() >= half {
                return None;
            }
        }
        (enters + 1e-7 < leaves).then_some(enters as f32)
    }

    /// The tile under a point. A border between squares belongs to the higher index.
    #[inline]
    pub(crate) fn tile_at(self, point: Vec2) -> IVec2 {
        let nearest = ivec2(round_half_up(point.x), round_half_up(point.y));
        if self == Self::Square {
            return nearest;
        }
        let rest = point - nearest.as_vec2();
        let lean = vec2(rest.x + rest.y / 2.0, rest.y + rest.x / 2.0);
        match lean.abs() {
            size if size.max_element() <= 0.5 => nearest,
            size if size.x >= size.y => nearest + IVec2::X * lean.x.signum() as i32,
            _ => nearest + IVec2::Y * lean.y.signum() as i32,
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

    /// A slanted side holds few exact numbers, so this allows for rounding.
    #[inline]
    fn is_on_hex_side(self, offset: Vec2, step: IVec2) -> bool {
        self.to_ground(offset).dot(self.to_ground(step.as_vec2())) > 0.5 - 1e-5
    }

    /// The cells that a segment enters after `first`, each with the share of the way at which it does.
    /// Through a corner it goes by way of one of the two cells beside it.
    pub(crate) fn cells_along(
        self,
        from: Vec2,
        first: IVec2,
        to: Vec2,
    ) -> impl Iterator<Item = (IVec2, f32)> {
        let direction = self.to_ground(to - from);
        let next = move |&(cell, _): &(IVec2, f32)| {
            let start = self.to_ground(from - cell.as_vec2());
            let exits = self.steps().iter().filter_map(|&step| {
                let normal = self.to_ground(step.as_vec2());
                let speed = direction.dot(normal);
                (speed > 0.0).then(|| (cell + step, (0.5 - start.dot(normal)) / speed))
            });
            exits.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|exit| exit.1 <= 1.0)
        };
        std::iter::successors(Some((first, 0.0)), next).skip(1)
    }

    pub(super) fn sectors(self) -> impl Iterator<Item = Sector> {
        self.steps().iter().enumerate().map(move |(index, &outward)| match self {
            Self::Square => Sector { outward, along: outward.yx().abs(), first_slope: -1 },
            // A row can be walked from either end, and words are read towards +x or +y.
            Self::Hex => match HEX_STEPS[(index + 2) % 6] {
                along if along.max_element() > 0 => Sector { outward, along, first_slope: 0 },
                along => Sector { outward: outward + along, along: -along, first_slope: 0 },
            },
        })
    }

    /// Each sector that holds `offset`, with its depth and column there. Two share an edge.
    pub(super) fn sectors_holding(self, offset: IVec2) -> impl Iterator<Item = (Sector, i32, i32)> {
        self.sectors().filter_map(move |sector| {
            let (depth, column) = sector.locate(offset);
            (depth >= 0 && (sector.first_slope * depth..=depth).contains(&column))
                .then_some((sector, depth, column))
        })
    }
}

/// Adding this to a number leaves the nearest whole one in the low bits, with ties to even.
pub(super) const WHOLE: f64 = (3_u64 << 51) as f64;

/// `f32::floor` is a library call on plain x86-64, and this runs for every moving entity.
#[inline]
fn round_half_up(value: f32) -> i32 {
    let sum = f64::from(value) + WHOLE;
    (sum.to_bits() as i32).wrapping_add(i32::from(f64::from(value) - (sum - WHOLE) == 0.5))
}
