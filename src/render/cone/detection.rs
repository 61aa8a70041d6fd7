//! How surely a target is detected at a point, smoothed between the squares around it.

use bevy::prelude::*;

use crate::{geometry::Lattice, obstacles::Aim, sight::Rule};

/// Detection fades over this depth, in tiles.
pub(super) const BAND: f32 = 0.25;

/// The side of the caches, which wrap round.
const SIDE: i32 = 16;

const STEPS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

pub(super) struct Detection<'a> {
    pub rule: Rule<'a>,
    concealment: f32,
    /// By cell, the range that is left outside the cone and inside it.
    ranges: Vec<(IVec2, [f32; 2])>,
    /// The same for a cell and the others at [`STEPS`] from it.
    quads: Vec<(IVec2, [Vec4; 2])>,
}

/// `Vec2::floor` is a library call on plain x86-64.
#[inline]
fn floor(point: Vec2) -> IVec2 {
    Lattice::Square.tile_at(point - 0.5)
}

#[inline]
fn place_of(cell: IVec2) -> usize {
    (cell & (SIDE - 1)).dot(ivec2(1, SIDE)) as usize
}

impl<'a> Detection<'a> {
    pub fn new(rule: Rule<'a>, concealment: f32) -> Self {
        Self { rule, concealment, ranges: Vec::new(), quads: Vec::new() }
    }

    /// The range that is left on a cell, outside the cone and inside it.
    pub fn ranges_on(&self, cell: IVec2) -> [f32; 2] {
        let reach = self.rule.reach(&Aim::tile(cell), self.concealment);
        let is_hidden = self.rule.foliage_before(&Aim::tile(cell)).is_some();
        let distance =
            self.rule.vision.lattice.to_ground(cell.as_vec2() - self.rule.vision.point()).length();
        let is_too_steep = distance < reach.blind_range;
        if is_hidden {
            [-1.0; 2]
        } else {
            [false, true].map(|in_cone| reach.longest(in_cone && !is_too_steep))
        }
    }

    #[cold]
    fn fill_quad(&mut self, first: IVec2) {
        self.ranges.resize((SIDE * SIDE) as usize, (IVec2::MAX, default()));
        self.quads.resize((SIDE * SIDE) as usize, (IVec2::MAX, default()));
        let ranges = STEPS.map(|step| {
            let cell = first + step;
            let place = place_of(first + step);
            if self.ranges[place].0 != cell {
                self.ranges[place] = (cell, self.ranges_on(cell));
            }
            self.ranges[place].1
        });
        self.quads[place_of(first)] =
            (first, [0, 1].map(|side| ranges.map(|range| range[side]).into()));
    }

    /// The depth up to which detection stays as it is at `depth` along a side, and that value.
    #[inline]
    pub fn along(&mut self, side: Vec2, depth: f32, in_cone: bool) -> (f32, f32) {
        let point = self.rule.vision.point() + side * depth;
        let first = floor(point);
        let ranges = self.quad(first)[usize::from(in_cone)];
        let ways_out =
            Vec2::select(side.cmpgt(Vec2::ZERO), Vec2::ONE, Vec2::ZERO) + first.as_vec2() - point;
        let leaves = depth + (ways_out / side).abs().min_element().min(1.5) - 1e-3;
        if ranges.min_element() >= leaves.max(depth) {
            (leaves, 1.0)
        } else if ranges.max_element() + BAND <= depth {
            (leaves, 0.0)
        } else {
            (depth, self.at(side * depth, depth, in_cone))
        }
    }

    #[inline]
    fn quad(&mut self, first: IVec2) -> [Vec4; 2] {
        if self.quads.get(place_of(first)).is_none_or(|quad| quad.0 != first) {
            self.fill_quad(first);
        }
        self.quads[place_of(first)].1
    }

    /// From 0 to 1, where the range varies. `offset` is from the eye, and `depth` is its length by the metric.
    #[inline]
    pub fn at(&mut self, offset: Vec2, depth: f32, in_cone: bool) -> f32 {
        let point = self.rule.vision.point() + offset;
        let first = floor(point);
        let shares = (self.quad(first)[usize::from(in_cone)] - depth) / BAND + 1.0;
        if shares.cmpge(Vec4::ONE).all() {
            1.0
        } else if shares.cmple(Vec4::ZERO).all() {
            0.0
        } else {
            self.blend(point, first, shares.clamp(Vec4::ZERO, Vec4::ONE))
        }
    }

    fn blend(&self, point: Vec2, first: IVec2, shares: Vec4) -> f32 {
        let weights = Vec4::from(STEPS.map(|step| {
            let nearness = (1.0 - (point - (first + step).as_vec2()).abs()).element_product();
            // A wall has a light of its own, which must not show on the floor.
            let is_wall = self.rule.around.obstacles.is_wall(first + step);
            (nearness + 1e-6) * if is_wall { 1e-3 } else { 1.0 }
        }));
        f32::from((weights.dot(shares) / weights.element_sum() * 64.0 + 0.5) as u8) / 64.0
    }
}
