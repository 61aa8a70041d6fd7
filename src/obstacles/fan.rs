//! A view as a list of directions, in which a shader can look up any point.
//!
//! All points here are on the ground, and relative to the eye.

use std::f32::consts::PI;

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{Border, Face, Obstacles, Viewpoint};
use crate::{
    geometry::{USUAL_HEIGHT, slice_angles},
    grid::Bounds,
};

/// No sector is wider than this share of a circle, so that one ray finds all that crosses it.
const LEAST_SECTORS: u16 = 48;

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
    pub gaps: Vec<[Line; 2]>,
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
            sectors: vec![Sector { first_angle: -PI, end: Line::ZERO, gaps: Vec::new() }],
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
    /// A rectangle around it, out to a range.
    pub fn rect(self, range: f32) -> Rect {
        let turn = vec2(self.least_dot, (1.0 - self.least_dot * self.least_dot).max(0.0).sqrt());
        let sides = [turn, turn * vec2(1.0, -1.0)].map(|turn| turn.rotate(self.facing));
        let axes = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
            .into_iter()
            .filter(|axis| axis.dot(self.facing) >= self.least_dot);
        let near = Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(self.near_range));
        axes.chain(sides).fold(near, |rect, direction| rect.union_point(direction * range))
    }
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
        let reach_towards = |direction: Vec2| match arc {
            Some(arc) if direction.dot(arc.facing) < arc.least_dot => {
                1.2 * arc.near_range + if arc.near_range > 0.0 { 1.5 } else { 0.0 }
            }
            _ => 1.2 * range + 1.5,
        };
        let height = match kind {
            FanOf::Shapes => None,
            FanOf::View => Some(USUAL_HEIGHT),
            FanOf::Floor { height } => Some(height),
        };
        let height = height.filter(|_| {
            self.heights.is_near(area)
                || self.has_openings_in(area)
                || self.shapes.may_have_tops
                || self.shapes.may_have_openings
        });
        let face = if kind == FanOf::View { Face::Far } else { Face::Near };

        let mut sectors = Vec::<Sector>::new();
        for pair in self.fan_angles(from, area, kind, arc, reach_towards).windows(2) {
            let middle = Vec2::from_angle(pair[0].midpoint(pair[1]));
            let reach = reach_towards(middle);
            let line_of = |border: Border| {
                border.normal / (border.normal.dot(middle) * border.distance).max(1e-9)
            };
            let mut lines: SmallVec<[Line; 8]> = smallvec![Line::ZERO];
            let mut gaps = Vec::new();
            let add = |border| lines.push(line_of(border));
            match kind {
                _ if reach == 0.0 => {}
                FanOf::Shapes => {
                    self.for_each_border_of_shapes(from, middle, reach, area, face, add)
                }
                _ => self.for_each_border(from, middle, reach, area, face, add),
            }
            if let Some(height) = height.filter(|_| reach > 0.0) {
                let nearness = lines.iter().map(|line| line.dot(middle)).fold(0.0, f32::max);
                let reach = reach.min(1.2 / nearness + 0.5);
                let stretches = self.stretches_in_view(from, middle, reach, height);
                for (index, &[_, far]) in stretches.iter().enumerate() {
                    let next =
                        stretches.get(index + 1).map_or(Line::ZERO, |stretch| line_of(stretch[0]));
                    gaps.extend((far.distance < reach).then(|| [line_of(far), next]));
                }
            }
            for_each_nearest(&lines, pair[0], pair[1], |first_angle, end| {
                let is_same = |last: &Sector| {
                    last.end.abs_diff_eq(end, 1e-5 * end.length()) && last.gaps == gaps
                };
                if !sectors.last().is_some_and(is_same) {
                    sectors.push(Sector { first_angle, end, gaps: gaps.clone() });
                }
            });
        }
        Fan { shadow_edges: shadow_edges(&sectors), sectors }
    }

    /// The angles between which each border of a fan is straight.
    fn fan_angles(
        &self,
        from: &Viewpoint,
        area: Bounds,
        kind: FanOf,
        arc: Option<FanArc>,
        reach_towards: impl Fn(Vec2) -> f32,
    ) -> Vec<f32> {
        let eye = self.shape.lattice().to_ground(from.position.point);
        let mut cuts = match kind {
            FanOf::Shapes => self.outline_corners_of_shapes(from, area),
            _ => self.outline_corners(from, area),
        };
        cuts.retain_mut(|corner| {
            *corner -= eye;
            let (direction, distance) = corner.normalize_and_length();
            distance <= reach_towards(direction)
        });
        if let Some(FanArc { facing, least_dot, .. }) = arc {
            let sine = (1.0 - least_dot * least_dot).max(0.0).sqrt();
            cuts.extend([sine, -sine].map(|sine| vec2(least_dot, sine).rotate(facing)));
        }
        slice_angles(LEAST_SECTORS, cuts.into_iter(), 1e-5)
    }
}

/// Visits each line that is the nearest somewhere between two angles, with the angle from which it is.
fn for_each_nearest(lines: &[Line], from: f32, to: f32, mut visit: impl FnMut(f32, Line)) {
    let [first, last] = [from, to].map(Vec2::from_angle);
    let nearest = lines.iter().max_by(|a, b| a.dot(first).total_cmp(&b.dot(first)));
    let mut next = nearest.map(|&line| (0.0, line));
    while let Some((share, line)) = next {
        visit(from + first.angle_to(first.lerp(last, share)).clamp(0.0, to - from), line);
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
