//! Shadowcasting for 128 eyes at once, with one eye in each bit of a vector.
//!
//! The edges of all the shadows that a sector can have cut it into thin *slivers* of slope. Whatever
//! the walls are, each sliver is wholly lit or wholly dark. For a sextant of hexes:
//!
//! ```text
//! depth 2   |  a  |     b     |  c  |
//! depth 1   |     d     |     e     |
//! slivers   |  0  |  1  |  2  |  3  |     A wall on d darkens 0 and 1. The centre of b is between 1 and 2.
//! ```
//!
//! So a cast is the same steps for every eye. For each cell from the inside out, a wall is seen if any
//! of its slivers is lit, and then darkens them. A floor is seen if a sliver beside its centre is lit.
//! No step depends on the map, so the steps are worked out once as a [`Plan`]. The result is that of
//! the other scans.
//!
//! Walls are stored with a bit for each cell, and the plan needs a bit for each eye. So the rows
//! around all eyes are transposed before it runs, and what they saw is transposed back.

use std::{array::from_fn, ops::Range};

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    geometry::{DenseWalls, Disc, Lattice, Metric},
    grid::{BitGrid, Bounds},
};

/// How many words of 32 bits make one vector.
const LANES: usize = 4;

/// A bit for each eye of a batch, or a row of 32 cells for each of four eyes.
type Vector = [u32; LANES];

/// 32 cells of a row for all eyes.
///
/// At first each `u32` is the row of one eye, at its [`Seat`]. Once the matrix is transposed, each
/// vector is one cell, with a bit for each eye.
type Matrix = [Vector; 32];

/// Where the row of one eye is in a [`Matrix`] that is not transposed.
#[derive(Clone, Copy)]
struct Seat {
    vector: usize,
    lane: usize,
}

impl Seat {
    #[inline(always)]
    fn of(eye_index: usize) -> Self {
        Self { vector: eye_index / LANES % 32, lane: eye_index % LANES }
    }
}

/// The buffers for a batch of casts, and its result.
#[derive(Default)]
pub(crate) struct BatchScan {
    /// By the lattice, metric and extent of a disc.
    plans: HashMap<(Lattice, Metric, i32), Plan>,
    window: Window,
    /// The walls in the window, row by row. A row is one or two matrices.
    walls: Vec<Matrix>,
    /// The cells that were seen, laid out as `walls` is.
    seen: Vec<Matrix>,
    /// The eyes for which a sliver is still lit. It is indexed by sliver, and then by sector.
    lit: Vec<Vector>,
}

/// The square of cells around each eye.
#[derive(Clone, Copy, Default)]
struct Window {
    extent: i32,
}

impl Window {
    fn side(self) -> usize {
        2 * self.extent as usize + 1
    }

    fn matrices_per_row(self) -> usize {
        self.side().div_ceil(32)
    }

    /// The index of a cell's vector in the transposed matrices, when they are taken as one slice.
    fn index_of(self, offset: IVec2) -> u16 {
        let UVec2 { x, y } = (offset + self.extent).as_uvec2();
        (y * 32 * self.matrices_per_row() as u32 + x) as u16
    }
}

/// The steps of any cast that fits a window.
struct Plan {
    steps: Vec<Step>,
    sliver_count: usize,
}

/// One cell, in all sectors.
struct Step {
    /// Its [index](Window::index_of) in each sector. Squares use only the first four.
    cells: [u16; 6],
    /// The slivers that it covers.
    slivers: Range<usize>,
    /// The slivers on both sides of its centre, which may be the same one.
    beside_centre: [usize; 2],
}

impl Plan {
    /// A change of slope that is far less than the width of any sliver.
    const ASIDE: f64 = 1e-9;

    fn new(disc: Disc, window: Window) -> Self {
        // All sectors are alike, so the cells and slivers are worked out for the first.
        let sectors: Vec<_> = disc.lattice.sectors().collect();
        let first_slope = sectors[0].first_slope;
        let mut cells = Vec::new();
        for depth in 1..=window.extent {
            for column in first_slope * depth..=depth {
                if disc.contains(sectors[0].offset(depth, column).as_vec2()) {
                    cells.push((depth, column));
                }
            }
        }

        // Equal fractions of whole numbers divide to equal floats, so `dedup` finds shared edges.
        let slope = |depth: i32, half_columns: i32| {
            (f64::from(half_columns) / f64::from(2 * depth)).clamp(first_slope.into(), 1.0)
        };
        let mut edges = Vec::new();
        for &(depth, column) in &cells {
            edges.extend([slope(depth, 2 * column - 1), slope(depth, 2 * column + 1)]);
        }
        edges.sort_by(f64::total_cmp);
        edges.dedup();

        // Sliver n lies between the edges n and n + 1.
        let sliver_count = edges.len() - 1;
        let edges_below = |slope: f64| edges.partition_point(|&edge| edge < slope);
        let sliver_at = |slope| edges_below(slope).clamp(1, sliver_count) - 1;

        let mut steps = Vec::with_capacity(cells.len());
        for (depth, column) in cells {
            let first = edges_below(slope(depth, 2 * column - 1));
            let end = edges_below(slope(depth, 2 * column + 1));
            let centre = slope(depth, 2 * column);
            let index_in = |sector: usize| {
                window.index_of(sectors[sector % sectors.len()].offset(depth, column))
            };
            steps.push(Step {
                cells: from_fn(index_in),
                slivers: first..end,
                beside_centre: [sliver_at(centre - Self::ASIDE), sliver_at(centre + Self::ASIDE)],
            });
        }
        Self { steps, sliver_count }
    }

    /// Adds to `seen` what each eye sees past its `walls`. Both have a vector for each cell.
    #[inline(never)]
    fn run<const SECTORS: usize>(
        &self,
        walls: &[Vector],
        lit: &mut Vec<Vector>,
        seen: &mut [Vector],
    ) {
        lit.clear();
        lit.resize(self.sliver_count * SECTORS, [u32::MAX; LANES]);
        let (lit, _) = lit.as_chunks_mut::<SECTORS>();
        for step in &self.steps {
            let is_wall: [Vector; SECTORS] =
                from_fn(|sector| walls[usize::from(step.cells[sector])]);

            // Any cell is seen if its centre is lit. A wall is also seen if it stops any light.
            let [left, right] = step.beside_centre;
            let mut is_seen = combine(lit[left], lit[right], |left, right| left | right);
            for is_lit in &mut lit[step.slivers.clone()] {
                let is_stopped = combine(*is_lit, is_wall, |lit, wall| lit & wall);
                is_seen = combine(is_seen, is_stopped, |seen, stopped| seen | stopped);
                *is_lit = combine(*is_lit, is_stopped, |lit, stopped| lit ^ stopped);
            }

            // A cell on the border of two sectors is seen if either sees it.
            for (&cell, is_seen) in step.cells.iter().zip(is_seen) {
                let before = seen[usize::from(cell)];
                seen[usize::from(cell)] = from_fn(|lane| before[lane] | is_seen[lane]);
            }
        }
    }
}

/// Applies an operation to each lane of each sector. The compiler turns it into vector
/// instructions.
#[inline(always)]
fn combine<const N: usize>(
    a: [Vector; N],
    b: [Vector; N],
    operation: impl Fn(u32, u32) -> u32,
) -> [Vector; N] {
    from_fn(|sector| from_fn(|lane| operation(a[sector][lane], b[sector][lane])))
}

impl BatchScan {
    /// The most eyes in a batch.
    pub const SIZE: usize = 32 * LANES;

    /// A batch costs the same however few eyes it has. For fewer than this, a cast for each is faster.
    pub const LEAST_SIZE: usize = 32;

    /// The work grows with the cube of the extent. Past this one, a cast for each eye is faster.
    const MAX_EXTENT: i32 = 23;

    /// Whether a cast can be part of a batch.
    #[inline]
    pub fn takes(walls: DenseWalls, eye: IVec2, disc: Disc) -> bool {
        (2..=Self::MAX_EXTENT).contains(&disc.extent())
            && walls.bounds.contains(eye)
            && !walls.has_sealed_corners
    }

    /// Casts from each eye, at least as far as the disc `largest` reaches. Each eye must pass
    /// [`Self::takes`].
    pub fn cast<'a>(&mut self, largest: Disc, eyes: impl Iterator<Item = (DenseWalls<'a>, IVec2)>) {
        let window = Window { extent: largest.extent() };
        self.window = window;
        let matrix_count = window.side() * window.matrices_per_row();

        self.walls.resize(matrix_count, default());
        for (index, (walls, eye)) in eyes.enumerate() {
            self.load_walls(window, Seat::of(index), walls, eye);
        }
        self.walls.iter_mut().for_each(transpose);

        // Every eye sees its own cell.
        self.seen.clear();
        self.seen.resize(matrix_count, default());
        let seen = self.seen.as_flattened_mut();
        seen[usize::from(window.index_of(IVec2::ZERO))] = [u32::MAX; LANES];

        let key = (largest.lattice, largest.metric, window.extent);
        let plan =
            self.plans.entry(key).or_insert_with(|| Plan::new(largest.widest_alike(), window));
        match largest.lattice {
            Lattice::Square => plan.run::<4>(self.walls.as_flattened(), &mut self.lit, seen),
            Lattice::Hex => plan.run::<6>(self.walls.as_flattened(), &mut self.lit, seen),
        }
        self.seen.iter_mut().for_each(transpose);
    }

    /// Copies the rows of walls around one eye to its seat in each matrix.
    #[inline(always)]
    fn load_walls(&mut self, window: Window, seat: Seat, walls: DenseWalls, eye: IVec2) {
        let Seat { vector, lane } = seat;
        let rows = walls.rows.words(eye - window.extent, window.side());
        if window.matrices_per_row() == 1 {
            for (matrix, row) in self.walls.iter_mut().zip(rows) {
                matrix[vector][lane] = row as u32;
            }
        } else {
            for ([left, right], row) in self.walls.as_chunks_mut().0.iter_mut().zip(rows) {
                left[vector][lane] = row as u32;
                right[vector][lane] = (row >> 32) as u32;
            }
        }
    }

    /// Replaces the contents of `open` with the cells within `bounds` that one eye of the last
    /// batch saw. `index` is the place of that eye in the batch.
    #[inline]
    pub fn copy_to(&self, index: usize, eye: IVec2, bounds: Bounds, open: &mut BitGrid) {
        let window = Bounds::around(eye, self.window.extent);
        let Seat { vector, lane } = Seat::of(index);

        // The rows are shifted to line up with the blocks under the window.
        let skipped = window.min & 7;
        let mut rows = [0; 64];
        let own_rows = rows[skipped.y as usize..].iter_mut();
        if self.window.matrices_per_row() == 1 {
            for (row, matrix) in own_rows.zip(&self.seen) {
                *row = u64::from(matrix[vector][lane]) << skipped.x;
            }
        } else {
            for (row, [left, right]) in own_rows.zip(self.seen.as_chunks().0) {
                let cells = u64::from(left[vector][lane]) | (u64::from(right[vector][lane]) << 32);
                *row = cells << skipped.x;
            }
        }
        open.reset_to_rows(window, &rows);
        open.clip(bounds);
    }
}

/// Transposes four matrices of 32 × 32 bits, one in each lane.
#[inline(never)]
fn transpose(matrix: &mut Matrix) {
    /// Cuts the matrix into squares of twice `SIDE`, and swaps the two quarters of each that lie
    /// off its diagonal. `low_half` has the lower `SIDE` columns of each square.
    #[inline(always)]
    fn swap<const SIDE: usize>(matrix: &mut Matrix, low_half: u32) {
        for pair in 0..16 {
            let row = pair / SIDE * 2 * SIDE + pair % SIDE;
            let upper = matrix[row];
            let lower = matrix[row + SIDE];
            let moved: Vector = from_fn(|lane| (upper[lane] >> SIDE ^ lower[lane]) & low_half);
            matrix[row] = from_fn(|lane| upper[lane] ^ moved[lane] << SIDE);
            matrix[row + SIDE] = from_fn(|lane| lower[lane] ^ moved[lane]);
        }
    }
    swap::<16>(matrix, 0x0000_ffff);
    swap::<8>(matrix, 0x00ff_00ff);
    swap::<4>(matrix, 0x0f0f_0f0f);
    swap::<2>(matrix, 0x3333_3333);
    swap::<1>(matrix, 0x5555_5555);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{FieldOfView, Walls};

    #[test]
    fn each_eye_sees_what_a_cast_of_its_own_sees() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut scan = BatchScan::default();
        let mut single = FieldOfView::default();
        let mut open = BitGrid::default();
        for round in 0..120 {
            let lattice = [Lattice::Square, Lattice::Hex][round % 2];
            let metric = [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev][round % 3];
            let bounds = Bounds::of_size(uvec2(70, 50));
            let mut walls = Walls::covering(lattice, bounds);
            let density = rng.f32() * rng.f32() * 0.5;
            for cell in bounds.iter() {
                walls.set(cell, rng.f32() < density);
            }
            let dense = walls.dense(bounds).unwrap();
            let longest = 2.0 + rng.f32() * 18.0;
            let count = rng.usize(1..=BatchScan::SIZE);
            let eyes: Vec<_> = (0..count).map(|_| ivec2(rng.i32(0..70), rng.i32(0..50))).collect();
            scan.cast(Disc::new(lattice, metric, longest), eyes.iter().map(|&eye| (dense, eye)));

            for (index, &eye) in eyes.iter().enumerate() {
                let range = longest - rng.f32() * rng.f32() * 2.0;
                let disc = Disc::new(lattice, metric, range);
                scan.copy_to(index, eye, bounds, &mut open);
                single.cast(&walls, eye, range, metric);
                for cell in Bounds::around(eye, disc.extent()).iter() {
                    let is_open = open.contains(cell) && disc.contains((cell - eye).as_vec2());
                    assert_eq!(is_open, single.contains(cell), "{disc:?} from {eye} to {cell}");
                }
            }
        }
    }

    #[test]
    fn the_edges_of_cells_cut_a_sector_into_slivers() {
        let plan = Plan::new(Disc::new(Lattice::Hex, Metric::Manhattan, 2.0), Window { extent: 2 });
        assert_eq!(plan.sliver_count, 4);

        // These are the cells d, e, a, b and c of the picture at the top of this file.
        let slivers: Vec<_> = plan.steps.iter().map(|step| step.slivers.clone()).collect();
        assert_eq!(slivers, [0..2, 2..4, 0..1, 1..3, 3..4]);
        assert_eq!(plan.steps[3].beside_centre, [1, 2]);
    }

    #[test]
    fn transposing_swaps_the_vector_and_the_bit_in_each_lane() {
        let mut matrix = Matrix::default();
        matrix[3][1] = 1 << 20;
        transpose(&mut matrix);

        let mut expected = Matrix::default();
        expected[20][1] = 1 << 3;
        assert_eq!(matrix, expected);
    }
}
