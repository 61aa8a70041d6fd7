//! What the rule makes of the height of a body, and not only of its top.
//!
//! A body is a few upright lines, its *columns*, and each column is cut into slices. The share of the body
//! that is in view is the share of the slices to whose middles the line is clear:
//!
//! ```text
//! o o o o o     A disc has 5 columns of 12 slices. Only 4 rows are drawn here.
//! o o o o o
//! x x x o o     x is behind a low wall, so 14 / 20 of this body is in view.
//! x x x o o
//! ```

use bevy::prelude::*;
use smallvec::SmallVec;

use super::Rule;
use crate::{obstacles::Aim, sight::TargetState};

/// Into how many slices a body is cut from bottom to top.
const SLICES: u8 = 12;

/// Where a disc is tried from side to side, in radii.
const COLUMNS: [f32; 5] = [-0.8, -0.4, 0.0, 0.4, 0.8];

/// The most tiles of a large target that are tried.
const MOST_TILES: usize = 64;

impl Rule<'_> {
    /// Whether the exact line to the top of a body is clear, or the line to a lower part that can
    /// show alone, as under a lintel.
    #[inline]
    pub(super) fn is_any_height_clear(&self, top: &Aim) -> bool {
        let from = &self.vision.viewpoint;
        let obstacles = self.around.obstacles;
        obstacles.is_line_clear(from, top)
            || (obstacles.may_show_lower_part(from, top) && self.is_lower_part_clear(top))
    }

    #[inline(never)]
    fn is_lower_part_clear(&self, top: &Aim) -> bool {
        let [base, height] = self.span_of(top);
        (0..SLICES).any(|slice| {
            let height = base.lerp(height, f32::from(slice) / f32::from(SLICES));
            self.around
                .obstacles
                .is_line_clear(&self.vision.viewpoint, &Aim { height: Some(height), ..*top })
        })
    }

    /// The heights of the bottom and the top of a body above its ground. A floor over it cuts it
    /// short.
    fn span_of(&self, top: &Aim) -> [f32; 2] {
        let obstacles = self.around.obstacles;
        let [_, end] = obstacles.heights_of_ends(&self.vision.viewpoint, top);
        let height = end - obstacles.floor_height() - obstacles.ground(top.cell);
        [top.base.min(height), height]
    }

    /// How far off a body must be for some of it to be within the vertical angle.
    #[inline(never)]
    pub(super) fn blind_range(&self, top: &Aim) -> f32 {
        let [eye, end] = self.around.obstacles.heights_of_ends(&self.vision.viewpoint, top);
        let [base, height] = self.span_of(top);
        let below_eye = eye - end;
        let above_eye = end - (height - base) - eye;
        let gap = below_eye.max(above_eye);
        // The edge is inside, also after rounding.
        const SLACK: f32 = 1e-4;
        if gap > SLACK { (gap - SLACK) / self.vision.steepest } else { 0.0 }
    }

    /// The share of a seen target that is behind no obstacle. It is above 0, and at most 1.
    pub fn share_in_view(&self, target: &TargetState) -> f32 {
        let columns = self.columns_of(target);
        let mut clear_count = 0_usize;
        for column in &columns {
            let [base, top] = self.span_of(column);
            for slice in 0..SLICES {
                let height = base.lerp(top, (f32::from(slice) + 0.5) / f32::from(SLICES));
                if self.shows(&Aim { height: Some(height), ..*column }, target) {
                    clear_count += 1;
                }
            }
        }
        // The result is never 0, since what is seen may lie between the points that were tried.
        (clear_count as f32).max(0.5) / (columns.len() * usize::from(SLICES)) as f32
    }

    /// The tops of the upright lines that stand for a target.
    fn columns_of(&self, target: &TargetState) -> SmallVec<[Aim; 5]> {
        let centre = target.aim();
        if !target.covered.is_empty() {
            let cells = target.covered.cells(self.around.layout.shape());
            let cells = cells.step_by(target.covered.count().div_ceil(MOST_TILES).max(1));
            return cells.map(|cell| Aim { point: cell.as_vec2(), cell, ..centre }).collect();
        }
        if target.radius == 0.0 {
            return SmallVec::from_elem(centre, 1);
        }

        let lattice = self.vision.lattice;
        let aside =
            lattice.to_ground(centre.point - self.vision.point()).normalize_or_zero().perp();
        let mut columns = SmallVec::new();
        for offset in COLUMNS {
            let point = centre.point + lattice.lift(aside * offset * target.radius);
            // From cell to cell, the part that reaches onto the next floor tile is seen as that tile is.
            let under = lattice.cell_at(point);
            let goes_by_centre =
                self.vision.viewpoint.is_exact() || self.around.obstacles.is_wall(under);
            columns.push(Aim {
                point,
                cell: if goes_by_centre { centre.cell } else { under },
                ..centre
            });
        }
        columns
    }

    /// The observer's own test of obstacles, for one point of a target.
    fn shows(&self, aim: &Aim, target: &TargetState) -> bool {
        let from = &self.vision.viewpoint;
        let obstacles = self.around.obstacles;
        let is_clear = if from.is_exact() {
            obstacles.is_line_clear(from, aim)
        } else {
            obstacles.is_cell_open(from, aim) && obstacles.passes_shapes(from, aim)
        };
        let is_on_rim = target.covered.is_empty() && aim.point != target.position.point;
        is_clear
            && self.foliage_before(aim).is_none()
            && (!is_on_rim || obstacles.is_joined_to_centre(from, aim.point, &target.aim()))
    }
}
