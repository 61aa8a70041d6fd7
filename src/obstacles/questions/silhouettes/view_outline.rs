//! A view as a list of sectors, in which a shader can look up any point.
//!
//! The circle is cut at even angles, and at each corner of an obstacle. One ray through the middle
//! of a sector finds the line at which that sector ends. Neighbours that end at the same line are
//! joined.
//!
//! ```text
//!   . . . . .      The pillar # leaves three sectors. The middle one lies between its two near
//!   @ . # . .      corners, and ends at its face. The other two have no end. At each of those
//!   . . . . .      corners, a shadow edge starts.
//! ```
//!
//! Walls come first. Shapes then cut the sectors further and shorten them. Last, heights and
//! openings add the *gaps* in which a target is hidden.
//!
//! All points here are on the ground, and relative to the eye.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    Border, Face,
    corners::{GROUND, LOW_WALL_TOPS},
    wall_faces::WallFaces,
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

/// A longer range holds too many walls for a list of their faces.
const LONGEST_RANGE_FOR_FACES: f32 = 64.0;

/// How far the border of an outline may be from a circle, in tiles.
const CIRCLE_ERROR: f32 = 0.015;

/// If the ground has more corners than this, a cone is cut into even slices instead.
const MOST_CORNERS_OF_GROUND: usize = 64;
/// How wide those slices are at the rim, in tiles.
const WIDEST_SLICE_ON_HILLS: f32 = 0.75;

const MOST_SLICES: f32 = 2048.0;

/// Two cuts that are nearer than this, in radians, are one.
const NARROWEST_SECTOR: f32 = 1e-5;

/// Outside an arc with nothing to find, a cut is kept only after this many radians.
const WIDE_SECTOR: f32 = 2.0;

/// Room for rounding at the sides of an arc and at the end of the circle, in radians.
const ANGLE_MARGIN: f32 = 1e-3;

/// A border that steps back by this share of its distance casts a shadow with an edge.
const LEAST_STEP: f32 = 0.02;

/// A straight border. A point is behind it if the dot product of the two is above 1, so zero hides
/// nothing.
pub(super) type Line = Vec2;

pub(crate) struct ViewOutline {
    /// From -π to π. There is at least one.
    pub sectors: Vec<Sector>,
    /// In the order of their angles.
    pub shadow_edges: Vec<ShadowEdge>,
}

pub(crate) struct Sector {
    pub first_angle: f32,
    /// The border behind which nothing is seen.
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

/// What an outline is the outline of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OutlineOf {
    /// The shapes of full height.
    Shapes,
    /// All that hides a plain target. It ends at the far side of a solid shape, since what stands
    /// in a shape is seen.
    View,
    /// All that hides a target of some height. It ends at the face of a solid shape.
    Floor { height: f32 },
}

/// The directions within which an outline is right. In all others it is right only up to `near_range`.
#[derive(Clone, Copy)]
pub(crate) struct ViewArc {
    pub facing: Vec2,
    /// The cosine of half its angle.
    pub least_dot: f32,
    pub near_range: f32,
}

impl Default for ViewOutline {
    /// An outline that hides nothing.
    fn default() -> Self {
        Self {
            sectors: vec![Sector { first_angle: -PI, end: Line::ZERO, gaps: default() }],
            shadow_edges: Vec::new(),
        }
    }
}

impl ViewOutline {
    /// Whether a point is before the end of its sector.
    pub fn reaches(&self, point: Vec2) -> bool {
        let after = self.sectors.partition_point(|sector| sector.first_angle <= point.to_angle());
        let sector = &self.sectors[after.saturating_sub(1)];
        sector.end.dot(point) <= 1.0
    }
}

impl ViewArc {
    /// True only if a point is more than `margin` outside the arc and its near range.
    #[inline]
    pub fn is_far_from(self, point: Vec2, margin: f32) -> bool {
        let sine = (1.0 - self.least_dot * self.least_dot).max(0.0).sqrt();
        let past_side =
            self.facing.perp_dot(point).abs() * self.least_dot - self.facing.dot(point) * sine;
        past_side > margin && point.length() > self.near_range + margin
    }

    /// The directions of its left and its right side.
    fn sides(self) -> [Vec2; 2] {
        let sine = (1.0 - self.least_dot * self.least_dot).max(0.0).sqrt();
        let left = vec2(self.least_dot, sine);
        let right = vec2(self.least_dot, -sine);
        [left.rotate(self.facing), right.rotate(self.facing)]
    }

    /// A rectangle around it, out to a range.
    pub fn rect(self, range: f32) -> Rect {
        let mut rect = Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(self.near_range));
        for axis in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            if axis.dot(self.facing) >= self.least_dot {
                rect = rect.union_point(axis * range);
            }
        }
        for side in self.sides() {
            rect = rect.union_point(side * range);
        }
        rect
    }

    /// Drops most of the angles outside the arc. Nothing is to be found there, so a few wide
    /// sectors are enough.
    fn thin_out_angles_outside(self, angles: &mut Vec<f32>) {
        let facing = self.facing.to_angle();
        let half_angle = ops::acos(self.least_dot) + ANGLE_MARGIN;
        let mut last_kept = f32::MIN;
        angles.retain(|&angle| {
            let from_behind = ((angle - facing).abs() - PI).abs();
            let is_outside = from_behind < PI - half_angle;
            let is_needed =
                !is_outside || angle - last_kept > WIDE_SECTOR || angle > PI - ANGLE_MARGIN;
            if is_needed {
                last_kept = angle;
            }
            is_needed
        });
    }
}

/// What one outline is made for.
#[derive(Clone, Copy)]
struct Sweep<'a> {
    obstacles: &'a Obstacles,
    from: &'a Viewpoint,
    range: f32,
    area: Bounds,
    kind: OutlineOf,
    arc: Option<ViewArc>,
}

/// A part of a sector, which has been cut further.
#[derive(Clone, Copy)]
struct Piece {
    first_angle: f32,
    last_angle: f32,
    /// The end of the sector that it was cut from.
    end: Line,
}

impl Obstacles {
    /// Returns an outline that is right up to `range` from the eye. `area` must hold all the cells for
    /// which it is to be right.
    pub fn view_outline(
        &self,
        from: &Viewpoint,
        range: f32,
        area: Bounds,
        kind: OutlineOf,
        arc: Option<ViewArc>,
    ) -> ViewOutline {
        let sweep = Sweep { obstacles: self, from, range, area, kind, arc };
        let mut corners = Vec::new();
        let mut sectors = ViewOutline::default().sectors;
        if kind != OutlineOf::Shapes && from.wall_test != WallTest::Skipped {
            corners = self.corners_of_tiles(from, area);
            sectors = sweep.sectors_of_walls(&corners);
        }
        if self.shapes.is_near(area)
            && (kind == OutlineOf::Shapes || from.wall_test != WallTest::Skipped)
        {
            let of_shapes = self.outline_corners_of_shapes(from, area, CIRCLE_ERROR);
            sectors = sweep.with_shapes(&sectors, &of_shapes);
            corners.extend(of_shapes);
        }

        let has_low_outlines = self.has_openings_in(area)
            || self.shapes.may_have_tops
            || self.shapes.may_have_openings;
        let height = match kind {
            OutlineOf::Shapes => None,
            OutlineOf::View => Some(USUAL_HEIGHT),
            OutlineOf::Floor { height } => Some(height),
        };
        if let Some(height) = height
            && (has_low_outlines || self.heights.is_near(area))
        {
            // The corners of walls and shapes matter to the gaps only if those can be seen over or
            // through.
            let corners = if has_low_outlines { corners } else { Vec::new() };
            sectors = sweep.with_gaps(&sectors, corners, height);
        }
        ViewOutline { shadow_edges: shadow_edges(&sectors), sectors }
    }
}

impl Sweep<'_> {
    fn eye(&self) -> Vec2 {
        self.obstacles.lattice().to_ground(self.from.position.point)
    }

    /// How far a ray must look, to find all that is in range in the sector around it.
    fn reach_towards(&self, direction: Vec2) -> f32 {
        let with_margin = |range: f32| 1.2 * range + 1.5;
        match self.arc {
            Some(arc) if direction.dot(arc.facing) < arc.least_dot => {
                if arc.near_range > 0.0 {
                    with_margin(arc.near_range)
                } else {
                    0.0
                }
            }
            _ => with_margin(self.range),
        }
    }

    /// The angles that cut a circle into even slices, and again at the sides of the arc and at each
    /// corner that is in reach.
    fn angles(&self, slices: u16, corners: &[Vec2]) -> Vec<f32> {
        let eye = self.eye();
        let is_in_reach = |offset: &Vec2| {
            let (direction, distance) = offset.normalize_and_length();
            distance <= self.reach_towards(direction)
        };
        let to_corners = corners.iter().map(|corner| corner - eye).filter(is_in_reach);
        let to_sides = self.arc.into_iter().flat_map(ViewArc::sides);
        let mut angles = slice_angles(slices, to_corners.chain(to_sides), NARROWEST_SECTOR);

        if let Some(arc) = self.arc
            && arc.near_range <= 0.0
        {
            arc.thin_out_angles_outside(&mut angles);
        }
        angles
    }

    /// The faces of all the walls that a ray can reach, if they are few.
    fn faces_in_reach(&self) -> Option<WallFaces> {
        // A ray looks past its range, and meets a wall less than a tile from that wall's centre.
        let margin_for = |range: f32| if range > 0.0 { 0.2 * range + 2.5 } else { 1.0 };
        let margin = margin_for(self.range);
        if self.range > LONGEST_RANGE_FOR_FACES {
            return None;
        }
        let is_in_reach = |offset: Vec2| {
            offset.length() <= self.range + margin
                && self.arc.is_none_or(|arc| !arc.is_far_from(offset, margin_for(arc.near_range)))
        };
        self.obstacles.few_wall_faces(self.from, self.area.grown(margin as i32 + 1), is_in_reach)
    }

    /// The outline that the wall tiles leave.
    fn sectors_of_walls(&self, corners: &[Vec2]) -> Vec<Sector> {
        let angles = self.angles(LEAST_SECTORS, corners);
        let faces = self.faces_in_reach();
        let mut sectors = Vec::with_capacity(angles.len());
        for pair in angles.windows(2) {
            let middle = Vec2::from_angle(pair[0].midpoint(pair[1]));
            let reach = self.reach_towards(middle);
            let end = if reach <= 0.0 {
                Line::ZERO
            } else if let Some(faces) = &faces {
                faces.nearest(middle, reach)
            } else {
                let border = self.obstacles.border_of_walls(self.from, middle, reach);
                border.map_or(Line::ZERO, |border| line_of(border, middle))
            };
            push_sector(&mut sectors, Sector { first_angle: pair[0], end, gaps: default() });
        }
        sectors
    }

    /// Cuts some sectors at more angles.
    fn pieces(sectors: &[Sector], mut angles: Vec<f32>) -> impl Iterator<Item = Piece> {
        angles.extend(sectors.iter().map(|sector| sector.first_angle));
        angles.sort_by(f32::total_cmp);
        angles.dedup();
        let mut sector = 0;
        (1..angles.len()).map(move |index| {
            let first = angles[index - 1];
            while sectors.get(sector + 1).is_some_and(|next| next.first_angle <= first) {
                sector += 1;
            }
            Piece { first_angle: first, last_angle: angles[index], end: sectors[sector].end }
        })
    }

    /// Cuts the sectors that walls leave further, and ends them at the shapes of full height.
    fn with_shapes(&self, of_walls: &[Sector], corners: &[Vec2]) -> Vec<Sector> {
        let Self { obstacles, from, area, kind, .. } = *self;
        let face = if kind == OutlineOf::View { Face::Far } else { Face::Near };
        let mut sectors = Vec::with_capacity(of_walls.len() + corners.len());
        let mut lines = Vec::new();
        let mut last = Vec2::NEG_X;
        let pieces = Self::pieces(of_walls, self.angles(LEAST_SECTORS, corners));
        for Piece { first_angle, last_angle, end: wall } in pieces {
            let first = last;
            last = Vec2::from_angle(last_angle);
            let middle = (first + last).normalize();
            let distance_of_wall = 1.0 / wall.dot(middle).max(1e-9);
            let reach = self.reach_towards(middle).min(distance_of_wall);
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

    /// Cuts some sectors further, and adds the stretches in which a target of some height is
    /// hidden.
    fn with_gaps(&self, solid: &[Sector], mut corners: Vec<Vec2>, height: f32) -> Vec<Sector> {
        let Self { obstacles, from, area, .. } = *self;
        let of_low_walls = obstacles.corners_of_ledges(from, area, LOW_WALL_TOPS, usize::MAX);
        corners.extend(of_low_walls.unwrap_or_default());
        // Hills have far more corners than a cone needs to look right. A mask must be exact.
        let most_corners =
            if self.kind == OutlineOf::View { usize::MAX } else { MOST_CORNERS_OF_GROUND };
        let of_ground = obstacles.corners_of_ledges(from, area, GROUND, most_corners);
        let mut slices = LEAST_SECTORS;
        let has_even_slices = of_ground.is_none();
        if has_even_slices {
            slices = slices.max((TAU * self.range / WIDEST_SLICE_ON_HILLS).min(MOST_SLICES) as u16);
        }
        corners.extend(of_ground.unwrap_or_default());

        let angles = self.angles(slices, &corners);
        let mut sectors = Vec::with_capacity(angles.len() + solid.len());
        let pieces: Vec<_> = Self::pieces(solid, angles.clone()).collect();
        let slice_of = |piece: &Piece| angles.partition_point(|&angle| angle <= piece.first_angle);
        // One ray is enough for all the pieces that walls cut an even slice into.
        for slice in pieces.chunk_by(|a, b| has_even_slices && slice_of(a) == slice_of(b)) {
            let last_angle = slice[slice.len() - 1].last_angle;
            let middle = Vec2::from_angle(slice[0].first_angle.midpoint(last_angle));
            // The ray goes a little past the furthest end.
            let mut reach = 0.0_f32;
            for piece in slice {
                reach = reach.max(1.2 / piece.end.dot(middle).max(1e-9) + 0.5);
            }

            let gaps = self.gaps_towards(middle, reach.min(self.reach_towards(middle)), height);
            for &Piece { first_angle, end, .. } in slice {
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
                let end = match stretches.get(index + 1) {
                    Some(&[next_near, _]) => line_of(next_near, direction),
                    None => Line::ZERO,
                };
                gaps.push([line_of(far, direction), end]);
            }
        }
        gaps
    }
}

/// The line of a border that was found in a direction.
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

/// Visits each line that is the nearest somewhere between two directions, with the turn from the
/// first direction at which it begins. The nearest line in a direction has the greatest dot product
/// with it.
fn for_each_nearest(lines: &[Line], [first, last]: [Vec2; 2], mut visit: impl FnMut(f32, Line)) {
    let Some(mut line) = lines.iter().copied().max_by(|a, b| a.dot(first).total_cmp(&b.dot(first)))
    else {
        return;
    };
    let mut share = 0.0;
    loop {
        let turn =
            if share == 0.0 { 0.0 } else { first.angle_to(first.lerp(last, share)).max(0.0) };
        visit(turn, line);

        // Of the lines that are nearer in the last direction, the next is the one that crosses this
        // line first.
        let nearer_at_last = lines.iter().filter(|other| other.dot(last) > line.dot(last));
        let crossings = nearer_at_last.map(|&other| {
            let before = (other - line).dot(first);
            let after = (other - line).dot(last);
            ((before / (before - after)).max(share).min(1.0), other)
        });
        let Some((next_share, next_line)) = crossings.min_by(|(a, _), (b, _)| a.total_cmp(b))
        else {
            return;
        };
        share = next_share;
        line = next_line;
    }
}

/// Finds the places where one sector ends much nearer than its neighbour.
fn shadow_edges(sectors: &[Sector]) -> Vec<ShadowEdge> {
    let mut edges = Vec::new();
    let mut before = &sectors[sectors.len() - 1];
    for after in sectors {
        // On hills, most sectors differ only in their gaps.
        if after.end == before.end {
            continue;
        }
        let direction = Vec2::from_angle(after.first_angle);
        // The inverse of the distance at which each of the two ends.
        let right = before.end.dot(direction).max(0.0);
        let left = after.end.dot(direction).max(0.0);
        if (right - left).abs() > LEAST_STEP * right.max(left) {
            edges.push(ShadowEdge {
                angle: after.first_angle,
                start: right.max(left).recip(),
                is_clear_to_the_left: left < right,
            });
        }
        before = after;
    }
    edges
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn the_nearest_of_two_walls_changes_at_their_corner() {
        // These are the lines x = 2 and y = 2.
        let lines = [vec2(0.0, 0.5), vec2(0.5, 0.0)];
        let mut visited = Vec::new();
        for_each_nearest(&lines, [Vec2::X, Vec2::Y], |turn, line| {
            visited.push((turn.to_degrees().round(), line));
        });
        assert_eq!(visited, [(0.0, lines[1]), (45.0, lines[0])]);
    }

    #[test]
    fn a_pillar_casts_a_shadow_with_an_edge_at_each_near_corner() {
        let map = map_of(&[".....", "..#..", "....."]);
        let view_outline =
            map.view_outline(&eye_at(0.0, 1.0), 5.0, map.bounds(), OutlineOf::View, None);
        assert!(view_outline.reaches(vec2(1.4, 0.0)));
        assert!(!view_outline.reaches(vec2(3.0, 0.9)));
        assert!(view_outline.reaches(vec2(3.0, 1.1)));

        assert_eq!(view_outline.sectors.len(), 3);
        assert_eq!(view_outline.shadow_edges.len(), 2);
        for edge in &view_outline.shadow_edges {
            assert_near(edge.start, vec2(1.5, 0.5).length());
        }
    }
}
