//! The cast over a relief at short range. It walks each line, in all wedges at once.

use std::sync::LazyLock;

use bevy::prelude::*;

use super::{Column, Lookout, Relief, lowered, tile_top, wedges};
use crate::{
    geometry::Disc,
    grid::{BitGrid, Bounds, set_bits},
};

/// From here on, walking every line costs more than keeping a horizon does.
pub(super) const MAX_DEPTH: i32 = 31;

/// A value for each wedge. The compiler turns loops over these into vector instructions.
type Lanes = [f32; 8];

/// Counts the cells of a wedge row by row.
fn place(depth: i32, column: i32) -> usize {
    (depth * (depth + 1) / 2 + column) as usize
}

/// By place, the places on the line to it. There is a second line if ties can break either way.
static LINES: LazyLock<Vec<[Vec<u16>; 2]>> = LazyLock::new(|| {
    let places = (0..=MAX_DEPTH).flat_map(|depth| (0..=depth).map(move |column| (depth, column)));
    let lines_to = |(depth, column): (i32, i32)| {
        let [low, high] = [1, 0].map(|tie| {
            let under = |step| place(step, (2 * column * step + depth - tie) / (2 * depth)) as u16;
            Vec::from_iter((1..depth).map(under))
        });
        if low == high { [low, Vec::new()] } else { [low, high] }
    };
    places.map(lines_to).collect()
});

#[derive(Default)]
pub(super) struct NearScan {
    /// The square around the eye, row by row.
    window: Vec<Column>,
    /// By place, the slope of each cell's top.
    slopes: Vec<Lanes>,
}

impl NearScan {
    pub fn cut(&mut self, relief: &Relief, from: Lookout, disc: Disc, open: &mut BitGrid) {
        let extent = disc.extent();
        debug_assert!(extent <= MAX_DEPTH);
        self.load(relief, Bounds::around(from.cell, extent));
        self.slopes.resize(place(MAX_DEPTH + 1, 0), [0.0; 8]);

        // A hexagon leaves two lanes over, which stay on the eye's own cell.
        let mut axes = [(IVec2::ZERO, IVec2::ZERO); 8];
        (axes.iter_mut().zip(wedges(disc.lattice)))
            .for_each(|(axes, wedge)| *axes = (wedge.outward, wedge.along));
        let side = 2 * extent + 1;
        let strides =
            axes.map(|(outward, along)| (outward.y * side + outward.x, along.y * side + along.x));
        let middle = extent * side + extent;
        let all_lines = &LINES[..];
        let used_lanes = (1 << wedges(disc.lattice).count()) - 1;

        for depth in 1..=extent {
            // Every wedge cuts the disc alike, and this is the one that faces +y.
            let (left, right) = disc.row(depth);
            let per_step = (depth as f32).recip();
            for column in (-right).max(0)..=(-left).min(depth) {
                let columns = strides.map(|(outward, along)| {
                    self.window[(middle + outward * depth + along * column) as usize]
                });
                let [line, other_line] = &all_lines[place(depth, column)];
                let mut horizon = self.steepest(line);
                if !other_line.is_empty() {
                    let other = self.steepest(other_line);
                    horizon = std::array::from_fn(|lane| horizon[lane].min(other[lane]));
                }
                self.slopes[place(depth, column)] =
                    columns.map(|[_, top]| (lowered(top) - from.height) * per_step);

                let is_hidden = |lane: usize| {
                    let slope = (tile_top(columns[lane]) - from.height) * per_step;
                    (horizon[lane] > slope) | (lowered(columns[lane][0]) > from.highest_ground)
                };
                let hidden: u64 = (0..8).map(|lane| u64::from(is_hidden(lane)) << lane).sum();
                for (outward, along) in
                    set_bits(hidden & used_lanes).map(|lane| axes[lane as usize])
                {
                    open.set(from.cell + outward * depth + along * column, false);
                }
            }
        }
    }

    #[inline]
    fn steepest(&self, line: &[u16]) -> Lanes {
        line.iter().fold([f32::MIN; 8], |steepest, &place| {
            let slopes = &self.slopes[usize::from(place)];
            // `f32::max` would look out for NaN, which takes three instructions for one.
            std::array::from_fn(|lane| {
                if slopes[lane] > steepest[lane] { slopes[lane] } else { steepest[lane] }
            })
        })
    }

    fn load(&mut self, relief: &Relief, window: Bounds) {
        let side = window.size().x;
        let part = window.intersect(relief.bounds);
        if part != window {
            self.window.clear();
        }
        self.window.resize((side * side) as usize, [0.0; 2]);
        let width = part.size().x as usize;
        for start in (0..part.size().y).map(|row| part.min + IVec2::Y * row) {
            let local = start - window.min;
            self.window[(local.y * side + local.x) as usize..][..width]
                .copy_from_slice(&relief.columns[relief.index_of(start)..][..width]);
        }
    }
}
