//! The rule for a body on the centre of each of many cells, a block at a time.

use bevy::prelude::*;
use wide::f32x4;

use super::{Limits, Rule, SMALL_RADIUS, estimate};
use crate::{
    grid::{Bounds, bit_of, block_cells},
    sight::TargetState,
    space::MapPoint,
};

/// What the [`Limits`] say of the cells of one block, with a bit for each cell.
struct BlockEstimate {
    /// The cells whose centres are surely in range and in the cone.
    sure: u64,
    /// The cells on which some part of a disc may be in range and in the cone.
    possible: u64,
}

impl Rule<'_> {
    /// Finds the cells of `area` on which a body would be seen. The body must cover no tiles.
    ///
    /// `wanted` returns the cells of a block that are worth a test. `visit` gets each block in
    /// which any of those is seen, with the seen cells.
    ///
    /// The open cells and the limits settle most cells, and the whole rule gets the rest.
    pub fn for_each_block_showing(
        &self,
        body: &TargetState,
        limits: Limits,
        area: Bounds,
        wanted: impl Fn(IVec2) -> u64,
        mut visit: impl FnMut(IVec2, u64),
    ) {
        let wraps = self.around.layout.wraps();
        let reach = self.vision.window().grown(body.radius.min(1e6).ceil() as i32);
        let area = if wraps { area } else { area.intersect(reach) };
        for block in area.blocks().iter() {
            let mut doubtful = wanted(block) & area.block_bits(block);
            let mut seen = 0;
            if doubtful != 0 && !wraps {
                let like_tiles = self.cells_like_their_tiles(body, block, doubtful);
                // Of the cells that the cast answers for, only the open ones stay in doubt.
                doubtful &= !like_tiles | self.view.open_in(block);
                let estimate = self.estimate_block(limits, block, doubtful, body.radius);
                if body.is_plain() {
                    seen = doubtful & like_tiles & estimate.sure;
                }
                doubtful &= estimate.possible & !seen;
            }
            for cell in block_cells(block, doubtful) {
                seen |= bit_of(cell) * u64::from(self.sees(&self.standing_on(cell, body)));
            }
            if seen != 0 {
                visit(block, seen);
            }
        }
    }

    /// A body on the centre of a cell.
    #[inline]
    pub fn standing_on(&self, cell: IVec2, body: &TargetState) -> TargetState {
        let centre = MapPoint::centre_of(cell);
        let obstacles = self.around.obstacles;
        let position = if obstacles.has_shapes() {
            obstacles.off_outlines(centre, body.owner)
        } else {
            centre
        };
        TargetState { position, ..*body }
    }

    /// The subset of `cells` on which a body is hidden unless the cell is open.
    fn cells_like_their_tiles(&self, body: &TargetState, block: IVec2, cells: u64) -> u64 {
        let obstacles = self.around.obstacles;
        if !self.modifiers.sees_only_open_cells || body.radius > SMALL_RADIUS {
            return 0;
        }
        let cells = cells & obstacles.bounds().block_bits(block) & !obstacles.brush_in(block);
        if obstacles.is_plain() {
            return cells;
        }
        block_cells(block, cells)
            .filter(|&cell| obstacles.hides_like_its_tile(cell, body.height))
            .map(bit_of)
            .sum()
    }

    /// Tests a block against the limits, four cells at a time. The result is right for `cells`
    /// only.
    #[inline]
    fn estimate_block(
        &self,
        limits: Limits,
        block: IVec2,
        cells: u64,
        radius: f32,
    ) -> BlockEstimate {
        let vision = self.vision;
        let limits = [limits.to_lanes(); 4];
        let facings = vision.facing.to_array().map(f32x4::splat);
        // A body that is moved off an outline is a little away from the centre.
        let margin = f32x4::splat(radius + 0.01);
        let mut sure = 0;
        let mut possible = 0;
        for first_bit in (0..64).step_by(4) {
            if (cells >> first_bit) & 0b1111 == 0 {
                continue;
            }
            let first_cell = block * 8 + ivec2(first_bit % 8, first_bit / 8);
            let first = vision.lattice.to_ground(first_cell.as_vec2() - vision.point());
            let offsets =
                [f32x4::from_array([0.0, 1.0, 2.0, 3.0]) + first.x, f32x4::splat(first.y)];
            let estimates = estimate(limits, offsets, facings);
            sure |= u64::from(estimates.is_sure.to_bitmask()) << first_bit;
            possible |= u64::from(estimates.clearance.simd_le(margin).to_bitmask()) << first_bit;
        }
        BlockEstimate { sure, possible }
    }
}
