//! A view as a list of directions, in which a shader can look up any point.
//!
//! All points here are on the ground, and relative to the eye.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    Border, Face,
    corners::{GROUND, LOW_WALL_TOPS},
};
use crate::{
    geometry::{USUAL_HEIGHT, slice_angles},
    grid::Bounds,
    obstacles::{
        Obstacles,
        questions::{Viewpoint, WallTest},
    },
};

/// No sector is wider than this share of a circle, so that one ray finds all that crosses it.
const LEAST_SECTORS: u16 = 48;

/// How far the border of a fan may be from a circle, in tiles.
const CIRCLE_ERROR: f32 = 0.015;

/// Past this many, a cone is cut into even slices that are this wide at its rim, in tiles.
const MOST_CORNERS_OF_GROUND: usize = 64;
const WIDEST_SLICE_ON_HILLS: f32 = 0.65;

/// A border that steps back by this share of its distance casts a shadow with an edge.
const LEAST_STEP: f32 = 0.02;

/// A straight border. A point is behind it if their dot product is above 1, so zero hides nothing.
type Line = Vec2;

pub(crate) struct Fan {
    /// From -π to π. There is at least one.
    pub sectors: Vec<Sector>,
    /// In the same order.
    pub shadow_edges: Vec<ShadowEdge>,
}

pub(crate) struct Sector {
    pub first_angle: f32,
    pub end: Line,
    /// Where the stretches that heights hide begin and end.
    pub gaps: SmallVec<[[Line; 2]; 2]>,
}

/// The side of a shadow, which runs straight away from the eye.
pub(crate) struct ShadowEdge {
    pub angle: f32,
    /// The distance of the corner that casts it.
    pub start: f32,
    pub is_clear_to_the_left: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FanOf {
    /// The shapes of full height.
    Shapes,
    /// All that hides a plain target. It holds the solid shapes that face the eye, since what stands in those is seen.
    View,
    /// All that hides a target of some height. It ends at the face of a solid shape.
    Floor { height: f32 },
}

/// The directions within which a fan is right. In the others it is right only up to `near_range`.
#[derive(Clone, Copy)]
pub(crate) struct FanArc {
    pub facing: Vec2,
    /// The cosine of half its angle.
    pub least_dot: f32,
    pub near_range: f32,
}

impl Default for Fan {
    /// It hides nothing.
    fn default() -> Self {
        Self {
            sectors: vec![Sector { first_angle: -PI, end: Line::ZERO, gaps: default() }],
            shadow_edges: Vec::new(),
        }
    }
}

impl Fan {
    /// Whether a point is before the end of its sector.
    pub fn reaches(&self, point: Vec2) -> bool {
        let after = self.sectors.partition_point(|sector| sector.first_angle <= point.to_angle());
        self.sectors[after.saturating_sub(1)].end.dot(point) <= 1.0
    }
}

impl FanArc {
    fn sides(self) -> [Vec2; 2] {
        let turn = vec2(self.least_dot, (1.0 - self.least_dot * self.least_dot).max(0.0).sqrt());
        [turn, turn * vec2(1.0, -1.0)].map(|turn| turn.rotate(self.facing))
    }

    /// A rectangle around it, out to a range.
    pub fn rect(self, range: f32) -> Rect {
        let axes = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
            .into_iter()
            .filter(|axis| axis.dot(self.facing) >= self.least_dot);
        let near = Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(self.near_range));
        axes.chain(self.sides()).fold(near, |rect, direction| rect.union_point(direction * range))
    }
}

/// What one fan is made for.
#[derive(Clone, Copy)]
struct Sweep<'a> {
    obstacles: &'a Obstacles,
    from: &'a Viewpoint,
    range: f32,
    area: Bounds,
    kind: FanOf,
    arc: Option<FanArc>,
}

impl Obstacles {
    /// It is right up to `range` from the eye. `area` holds all that it is right for.
    pub fn fan(
        &self,
        from: &Viewpoint,
        range: f32,
        area: Bounds,
        kind: FanOf,
        arc: Option<FanArc>,
    ) -> Fan {
        let sweep = Sweep { obstacles: self, from, range, area, kind, arc };
        let mut corners = Vec::new();
        let mut sectors = Fan::default().sectors;
        if kind != FanOf::Shapes && from.wall_test != WallTest::Skipped {
            corners = self.corners_of_tiles(from, area);
            sectors = sweep.sectors_of_walls(&corners);
        }
        if self.shapes.is_near(area)
            && (kind == FanOf::Shapes || from.wall_test != WallTest::Skipped)
        {
            let of_shapes = self.outline_corners_of_shapes(from, area, CIRCLE_ERROR);
            sectors = sweep.with_shapes(&sectors, &of_shapes);
            corners.extend(of_shapes);
        }

        let has_low_outlines = self.has_openings_in(area)
            || self.shapes.may_have_tops
            || self.shapes.may_have_openings;
        let height = match kind {
            FanOf::Shapes => None,
            FanOf::View => Some(USUAL_HEIGHT),
            FanOf::Floor { height } => Some(height),
        };
        if let Some(height) = height.filter(|_| has_low_outlines || self.heights.is_near(area)) {
            sectors = sweep.with_gaps(
                &sectors,
                if has_low_outlines { corners } else { Vec::new() },
                height,
            );
        }
        Fan { shadow_edges: shadow_edges(&sectors), sectors }
    }
}

impl Sweep<'_> {
    fn eye(&self) -> Vec2 {
        self.obstacles.lattice().to_ground(self.from.position.point)
    }

    /// How far a ray must look, to find all that is in range in the sector around it.
    fn reach_towards(&self, direction: Vec2) -> f32 {
        let range = match self.arc {
            Some(arc) if direction.dot(arc.facing) < arc.least_dot => arc.near_range,
            _ => return 1.2 * self.range + 1.5,
        };
        if range > 0.0 { 1.2 * range + 1.5 } else { 0.0 }
    }

    /// The angles that cut a circle into slices, at the sides of the arc, and at those of some corners that are in reach.
    fn angles(&self, slices: u16, corners: &[Vec2]) -> Vec<f32> {
        let eye = self.eye();
        let is_in_reach = |offset: &Vec2| {
            let (direction, distance) = offset.normalize_and_length();
            distance <= self.reach_towards(direction)
        };
        let cuts = corners.iter().map(|corner| corner - eye).filter(is_in_reach);
        let mut angles =
            slice_angles(slices, cuts.chain(self.arc.into_iter().flat_map(FanArc::sides)), 1e-5);
        if let Some(arc) = self.arc.filter(|arc| arc.near_range <= 0.0) {
            // Outside the arc there is nothing to find, so a few wide sectors do.
            let facing = arc.facing.to_angle();
            let half_angle = ops::acos(arc.least_dot) + 1e-3;
            let is_outside = |angle: f32| ((angle - facing).abs() - PI).abs() < PI - half_angle;
            let mut last_kept = f32::MIN;
            angles.retain(|&angle| {
                let is_needed = !is_outside(angle) || angle - last_kept > 2.0 || angle > PI - 1e-3;
                last_kept = if is_needed { angle } else { last_kept };
                is_needed
            });
        }
        angles
    }

    /// The fan that the wall tiles leave.
    fn sectors_of_walls(&self, corners: &[Vec2]) -> Vec<Sector> {
        let angles = self.angles(LEAST_SECTORS, corners);
        let mut sectors = Vec::with_capacity(angles.len());
        for pair in angles.windows(2) {
            let middle = Vec2::from_angle(pair[0].midpoint(pair[1]));
            let reach = self.reach_towards(middle);
            let border = (reach > 0.0)
                .then(|| self.obstacles.border_of_walls(self.from, middle, reach))
                .flatten();
            let end = border.map_or(Line::ZERO, |border| line_of(border, middle));
            push_sector(&mut sectors, Sector { first_angle: pair[0], end, gaps: default() });
        }
        sectors
    }

    /// Cuts some sectors at more angles. Gives the two angles of each piece, and the end of its sector.
    fn pieces(sectors: &[Sector], mut angles: Vec<f32>) -> impl Iterator<Item = ([f32; 2], Line)> {
        angles.extend(sectors.iter().map(|sector| sector.first_angle));
        angles.sort_by(f32::total_cmp);
        angles.dedup();
        let mut sector = 0;
        (1..angles.len()).map(move |index| {
            let first = angles[index - 1];
            while sectors.get(sector + 1).is_some_and(|next| next.first_angle <= first) {
                sector += 1;
            }
            ([first, angles[index]], sectors[sector].end)
        })
    }

    /// Cuts those sectors further, and ends them at the shapes of full height.
    fn with_shapes(&self, of_walls: &[Sector], corners: &[Vec2]) -> Vec<Sector> {
        let Self { obstacles, from, area, kind, .. } = *self;
        let face = if kind == FanOf::View { Face::Far } else { Face::Near };
        let mut sectors = Vec::with_capacity(of_walls.len() + corners.len());
        let mut lines = Vec::new();
        let mut last = Vec2::NEG_X;
        for ([first_angle, last_angle], wall) in
            Self::pieces(of_walls, self.angles(LEAST_SECTORS, corners))
        {
            let first = std::mem::replace(&mut last, Vec2::from_angle(last_angle));
            let middle = (first + last).normalize();
            let reach = self.reach_towards(middle).min(1.0 / wall.dot(middle).max(1e-9));
            lines.clear();
            lines.extend([Line::ZERO, wall]);
            if reach > 0.0 {
                obstacles.for_each_border_of_shapes(from, middle, reach, area, face, |border| {
                    lines.push(line_of(border, middle))
                });
            }
            for_each_nearest(&lines, [first, last], |turn, end| {
                let first_angle = (first_angle + turn).min(last_angle);
                push_sector(&mut sectors, Sector { first_angle, end, gaps: default() });
            });
        }
        sectors
    }

    /// Cuts those sectors further, and adds the stretches in which a target of some height is hidden.
    fn with_gaps(&self, solid: &[Sector], mut corners: Vec<Vec2>, height: f32) -> Vec<Sector> {
        let Self { obstacles, from, area, .. } = *self;
        let of_low_walls = obstacles.corners_of_ledges(from, area, LOW_WALL_TOPS, usize::MAX);
        corners.extend(of_low_walls.unwrap_or_default());
        // Hills have far more corners than a cone needs to look right. A mask must be exact.
        let most_corners =
            if self.kind == FanOf::View { usize::MAX } else { MOST_CORNERS_OF_GROUND };
        let of_ground = obstacles.corners_of_ledges(from, area, GROUND, most_corners);
        let mut slices = LEAST_SECTORS;
        let has_even_slices = of_ground.is_none();
        if has_even_slices {
            slices = slices.max((TAU * self.range / WIDEST_SLICE_ON_HILLS).min(2048.0) as u16);
        }
        corners.extend(of_ground.unwrap_or_default());
        let angles = self.angles(slices, &corners);
        let mut sectors = Vec::with_capacity(angles.len() + solid.len());
        let pieces: Vec<_> = Self::pieces(solid, angles.clone()).collect();
        let slice_of =
            |piece: &([f32; 2], Line)| angles.partition_point(|&angle| angle <= piece.0[0]);
        // One ray does for all the pieces that walls cut an even slice into.
        for slice in pieces.chunk_by(|a, b| has_even_slices && slice_of(a) == slice_of(b)) {
            let middle = Vec2::from_angle(slice[0].0[0].midpoint(slice[slice.len() - 1].0[1]));
            let mut reach = 0.0_f32;
            for (_, end) in slice {
                reach = reach.max(1.2 / end.dot(middle).max(1e-9) + 0.5);
            }
            let gaps = self.gaps_towards(middle, reach.min(self.reach_towards(middle)), height);
            for &([first_angle, _], end) in slice {
                push_sector(&mut sectors, Sector { first_angle, end, gaps: gaps.clone() });
            }
        }
        sectors
    }

    /// The stretches in one direction in which a target of some height is hidden.
    fn gaps_towards(&self, direction: Vec2, reach: f32, height: f32) -> SmallVec<[[Line; 2]; 2]> {
        let mut gaps = SmallVec::new();
        if reach <= 0.0 {
            return gaps;
        }
        // Past the range, a ray is needed only for the width of its sector.
        let reach = reach.min(1.02 * self.range + 0.5);
        let stretches = self.obstacles.stretches_in_view(self.from, direction, reach, height);
        for (index, &[_, far]) in stretches.iter().enumerate() {
            if far.distance < reach {
                let next = stretches.get(index + 1);
                let end = next.map_or(Line::ZERO, |&[near, _]| line_of(near, direction));
                gaps.push([line_of(far, direction), end]);
            }
        }
        gaps
    }
}

/// A border that was found in a direction.
fn line_of(border: Border, direction: Vec2) -> Line {
    border.normal / (border.normal.dot(direction) * border.distance).max(1e-9)
}

/// Adds a sector, unless it is like the last one.
#[inline(always)]
fn push_sector(sectors: &mut Vec<Sector>, new: Sector) {
    let is_same = |last: &Sector| {
        last.end.abs_diff_eq(new.end, 1e-5 * new.end.length()) && last.gaps == new.gaps
    };
    if !sectors.last().is_some_and(is_same) {
        sectors.push(new);
    }
}

/// Visits each line that is the nearest somewhere between two directions, with the turn from the first at which it begins.
fn for_each_nearest(lines: &[Line], [first, last]: [Vec2; 2], mut visit: impl FnMut(f32, Line)) {
    let nearest = lines.iter().max_by(|a, b| a.dot(first).total_cmp(&b.dot(first)));
    let mut next = nearest.map(|&line| (0.0, line));
    while let Some((share, line)) = next {
        visit(
            if share == 0.0 { 0.0 } else { first.angle_to(first.lerp(last, share)).max(0.0) },
            line,
        );
        let crossings =
            lines.iter().filter(|other| other.dot(last) > line.dot(last)).map(|&other| {
                let [before, after] = [first, last].map(|side| (other - line).dot(side));
                ((before / (before - after)).max(share).min(1.0), other)
            });
        next = crossings.min_by(|a, b| a.0.total_cmp(&b.0));
    }
}

fn shadow_edges(sectors: &[Sector]) -> Vec<ShadowEdge> {
    let earlier = sectors.iter().cycle().skip(sectors.len() - 1);
    let edges = earlier.zip(sectors).filter_map(|(before, after)| {
        let direction = Vec2::from_angle(after.first_angle);
        // The inverse of the distance at which each ends.
        let [right, left] = [before, after].map(|border| border.end.dot(direction).max(0.0));
        ((right - left).abs() > LEAST_STEP * right.max(left)).then(|| ShadowEdge {
            angle: after.first_angle,
            start: right.max(left).recip(),
            is_clear_to_the_left: left < right,
        })
    });
    edges.collect()
}
