//! Ground and low walls, and the cells that they hide.
//!
//! The line of sight climbs evenly from the eye to its end, one step for each cell:
//!
//! ```text
//! 2 |            #          At step 3 of 5 the line is at 1.6, and the ground is at 2.
//! 1 |  @ - - - - # - - x    So x is hidden. Ground that only grazes the line hides nothing.
//!      0   1  2  3  4  5
//! ```
//!
//! Put another way, each cell has a *slope* from the eye: its height above the eye, divided by its
//! steps. A cell is hidden if one before it has a steeper slope than the line's end has.

mod far;
mod near;

use std::ops::{Mul, Sub};

use bevy::prelude::*;

use super::{Disc, Lattice, sector::Sector};
use crate::grid::{BitGrid, Bounds};

/// The heights of one cell: that of its ground, and that of its low wall or else its ground again.
pub(crate) type Column = [f32; 2];

/// How far above its ground a tile is looked at, and the height of whatever has none of its own.
pub(crate) const USUAL_HEIGHT: f32 = 1.0;

/// The height that a line must be below to be blocked. It lets grazing pass after rounding.
#[inline(always)]
pub(crate) fn lowered<T: Mul<f32, Output = T> + Sub<f32, Output = T>>(top: T) -> T {
    top * (1.0 - 1e-6) - 1e-4
}

/// Where the line to a tile ends.
#[inline(always)]
pub(crate) fn tile_top([ground, top]: Column) -> f32 {
    let usual = ground + USUAL_HEIGHT;
    if top > usual { top } else { usual }
}

/// The heights of a grid. Outside it the ground is at 0.
#[derive(Clone, Default)]
pub(crate) struct Relief {
    bounds: Bounds,
    columns: Vec<Column>,
}

/// Where a cast over a relief starts.
#[derive(Clone, Copy)]
pub(crate) struct Lookout {
    pub cell: IVec2,
    /// The eye's height, with its ground's.
    pub height: f32,
    /// Higher ground than this is not seen.
    pub highest_ground: f32,
    /// Without any, the [ties](ReliefScan::ties) need not be listed.
    pub has_walls_near: bool,
}

/// The buffers for casts over a relief.
#[derive(Default)]
pub(crate) struct ReliefScan {
    near: near::NearScan,
    far: far::FarScan,
    /// The cells that the last cut left only by one side of a tie. A wall may be on that side.
    pub ties: Vec<IVec2>,
}

impl ReliefScan {
    /// Drops the cells within a disc that the relief hides.
    #[inline]
    pub fn cut(&mut self, relief: &Relief, from: Lookout, disc: Disc, open: &mut BitGrid) {
        self.ties.clear();
        if disc.extent() <= near::MAX_DEPTH {
            self.near.cut(relief, from, disc, open, &mut self.ties);
        } else {
            self.far.cut(relief, from, disc, open, &mut self.ties);
        }
    }
}

/// The eighths of a square or the sixths of a hexagon. In each, columns run from 0 to the depth.
fn wedges(lattice: Lattice) -> impl Iterator<Item = Sector> {
    lattice.sectors().flat_map(|sector| {
        let mirrored = Sector { along: -sector.along, ..sector };
        [sector].into_iter().chain((sector.first_slope < 0).then_some(mirrored))
    })
}

impl Relief {
    /// Flat ground.
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, columns: vec![[0.0; 2]; bounds.size().element_product() as usize] }
    }

    #[inline]
    fn index_of(&self, cell: IVec2) -> usize {
        let local = cell - self.bounds.min;
        (local.y * (self.bounds.max.x - self.bounds.min.x + 1) + local.x) as usize
    }

    #[inline]
    pub fn get(&self, cell: IVec2) -> Column {
        if self.bounds.contains(cell) { self.columns[self.index_of(cell)] } else { [0.0; 2] }
    }

    /// The cell must be on the grid.
    pub fn set(&mut self, cell: IVec2, column: Column) {
        let index = self.index_of(cell);
        self.columns[index] = column;
    }

    /// Takes what `source` has of its cells.
    pub fn copy_from(&mut self, source: &Self) {
        let shared = self.bounds.intersect(source.bounds);
        let width = shared.size().x as usize;
        for start in Bounds::new(shared.min, shared.max.with_x(shared.min.x))
            .iter()
            .take_while(|_| width > 0)
        {
            let to = self.index_of(start);
            let from = source.index_of(start);
            self.columns[to..][..width].copy_from_slice(&source.columns[from..][..width]);
        }
    }
}
