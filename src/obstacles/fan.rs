//! A view as a list of directions, in which a shader can look up any point.
//!
//! All points here are on the ground, and relative to the eye.

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{Border, Obstacles, Viewpoint};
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
    /// Those of full height.
    Shapes,
    /// All that hides a plain target.
    Everything,
}

impl Fan {
    /// Whether a point is before the end of its sector.
    pub fn reaches(&self, point: Vec2) -> bool {
        let after = self.sectors.partition_point(|sector| sector.first_angle <= point.to_angle());
        self.sectors[after.saturating_sub(1)].end.dot(point) <= 1.0
    }
}

impl Obstacles {
    /// It is right up to `range` from the eye. `area` holds that circle.
    pub fn fan(&self, from: &Viewpoint, range: f32, area: Bounds, kind: FanOf) -> Fan {
        let eye = self.shape.lattice().to_ground(from.position.point);
        let corners = match kind {
            FanOf::Shapes => self.outline_corners_of_shapes(from, area),
            FanOf::Everything => self.outline_corners(from, area),
        };
        let angles = slice_angles(LEAST_SECTORS, corners.iter().map(|corner| corner - eye), 1e-5);

        let reach = 1.2 * range + 1.5;
        let mut sectors = Vec::<Sector>::new();
        for pair in angles.windows(2) {
            let middle = Vec2::from_angle(pair[0].midpoint(pair[1]));
            let line_of = |border: Border| {
                border.normal / (border.normal.dot(middle) * border.distance).max(1e-9)
            };
            let (mut lines, mut gaps): (SmallVec<[Line; 8]>, _) = (smallvec![Line::ZERO], vec![]);
            let add = |border| lines.push(line_of(border));
            match kind {
                FanOf::Shapes => self.for_each_border_of_shapes(from, middle, reach, area, add),
                FanOf::Everything => self.for_each_border(from, middle, reach, area, add),
            }
            if kind == FanOf::Everything && !self.is_plain() {
                let stretches = self.stretches_in_view(from, middle, reach, USUAL_HEIGHT);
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
