//! Shapes, and whether a line passes through one, by counting where it crosses the outline.

use std::ops::Range;

use bevy::math::{CompassOctant, DVec2};

use super::{Answer, grid::Grid};
use crate::harness::*;

/// The gaps between a line and a shape at which rounding decides whether they touch, in tiles. A
/// line that is nearer must always count as touching.
const GRAZING_GAPS: Range<f64> = 1e-4..1e-3;

/// What an `Occluder` was made from, since its fields are private. Points are in local space.
#[derive(Component, Clone, Debug)]
pub enum Drawing {
    Line(Vec<Vec2>),
    OneWayLine(Vec<Vec2>),
    Polygon(Vec<Vec2>),
    Circle(f32),
    Edges(Vec<CompassOctant>),
}

impl Drawing {
    pub fn with_occluder(self) -> (Self, Occluder) {
        let occluder = match self.clone() {
            Self::Line(points) => Occluder::polyline(points),
            Self::OneWayLine(points) => Occluder::polyline(points).one_way(),
            Self::Polygon(points) => Occluder::polygon(points),
            Self::Circle(radius) => Occluder::ground_circle(radius),
            Self::Edges(sides) => Occluder::edges(sides),
        };
        (self, occluder)
    }

    /// One of any kind, about `size` across. Some cross themselves, and some have many points.
    pub fn random(rng: &mut Rng, size: f32) -> Self {
        let count = if rng.u8(..12) == 0 { 30 } else { rng.usize(3..7) };
        let mut points: Vec<_> =
            (0..count).map(|_| (vec2(rng.f32(), rng.f32()) - 0.5) * size).collect();
        if count == 30 || rng.bool() {
            points.sort_by(|a, b| a.to_angle().total_cmp(&b.to_angle()));
        }
        match rng.u8(..7) {
            0 => Self::Line(points[..2].into()),
            1 => Self::Line(points),
            2 => Self::OneWayLine(points[..3].into()),
            3 => Self::Circle(rng.f32() * size / 3.0),
            _ => Self::Polygon(points),
        }
    }
}

/// A shape on the ground.
#[derive(Default)]
pub struct Shape {
    pub edges: Vec<[DVec2; 2]>,
    pub circle: Option<(DVec2, f64)>,
    pub is_solid: bool,
    pub is_one_way: bool,
    pub height: Option<f64>,
    pub opening: Option<[f64; 2]>,
    pub owner: Option<Entity>,
}

fn distance_to([a, b]: [DVec2; 2], point: DVec2) -> f64 {
    let share = ((point - a).dot(b - a) / a.distance_squared(b).max(1e-30)).clamp(0.0, 1.0);
    a.lerp(b, share).distance(point)
}

/// The share of `line` at which it crosses `edge`.
fn crossing([from, to]: [DVec2; 2], [a, b]: [DVec2; 2]) -> Option<f64> {
    let [share, on_edge] =
        [b - a, to - from].map(|it| (a - from).perp_dot(it) / (to - from).perp_dot(b - a));
    // For two that lie on one line, both are rounding noise.
    let is_parallel = (to - from).perp_dot(b - a).abs() < 1e-12;
    (!is_parallel && (0.0..=1.0).contains(&share) && (0.0..=1.0).contains(&on_edge))
        .then_some(share)
}

impl Shape {
    /// `place` takes a local point to the ground. There is none if the tile lacks one of the sides.
    pub fn new(
        drawing: &Drawing,
        grid: &Grid,
        cell: IVec2,
        place: impl Fn(Vec2) -> DVec2,
    ) -> Option<Self> {
        let joined = |points: &[Vec2]| {
            Vec::from_iter(points.windows(2).map(|it| [place(it[0]), place(it[1])]))
        };
        Some(match drawing {
            Drawing::Line(points) => Self { edges: joined(points), ..default() },
            Drawing::OneWayLine(points) => {
                Self { edges: joined(points), is_one_way: true, ..default() }
            }
            Drawing::Polygon(points) => Self {
                edges: joined(&[points, &points[..1]].concat()),
                is_solid: true,
                ..default()
            },
            &Drawing::Circle(radius) => Self {
                circle: Some((place(Vec2::ZERO), radius.into())),
                is_solid: true,
                ..default()
            },
            Drawing::Edges(sides) => Self {
                edges: sides.iter().map(|&side| grid.side(cell, side)).collect::<Option<_>>()?,
                ..default()
            },
        })
    }

    pub fn distance_to_outline(&self, point: DVec2) -> f64 {
        let to_rim = self.circle.map(|(centre, radius)| (centre.distance(point) - radius).abs());
        self.edges
            .iter()
            .map(|&edge| distance_to(edge, point))
            .chain(to_rim)
            .fold(f64::MAX, f64::min)
    }

    /// The shares at which a line crosses the outline, in order.
    fn crossings(&self, line @ [from, to]: [DVec2; 2]) -> Vec<f64> {
        let faces_eye =
            |&&[a, b]: &&[DVec2; 2]| !self.is_one_way || (b - a).perp_dot(from - a) <= 0.0;
        let mut shares: Vec<_> =
            self.edges.iter().filter(faces_eye).filter_map(|&edge| crossing(line, edge)).collect();
        if let Some((centre, radius)) = self.circle {
            let (a, b) = (from.distance_squared(to), (from - centre).dot(to - from));
            let root = (b * b - a * (from.distance_squared(centre) - radius * radius)).sqrt();
            shares.extend(
                [(-b - root) / a, (-b + root) / a]
                    .into_iter()
                    .filter(|it| (0.0..=1.0).contains(it)),
            );
        }
        shares.sort_by(f64::total_cmp);
        shares
    }

    pub fn contains(&self, point: DVec2) -> bool {
        self.is_solid && self.crossings([point, point + DVec2::new(7919.0, 1009.3)]).len() % 2 == 1
    }

    /// How near a line comes to passing on the other side of a corner, or of the circle.
    pub fn margin(&self, line: [DVec2; 2]) -> f64 {
        let to_rim = self.circle.map(|(centre, radius)| (distance_to(line, centre) - radius).abs());
        self.edges
            .iter()
            .flatten()
            .map(|&corner| distance_to(line, corner))
            .chain(to_rim)
            .fold(f64::MAX, f64::min)
    }

    /// Whether a line passes it, or ends beside it, at about the distance at which touching ends.
    pub fn is_grazed_by(&self, line: [DVec2; 2]) -> bool {
        let mut gaps = Vec::from(line.map(|end| self.distance_to_outline(end)));
        for &corner in self.edges.iter().flatten() {
            gaps.push(distance_to(line, corner));
        }
        if let Some((centre, radius)) = self.circle {
            gaps.push((distance_to(line, centre) - radius).abs());
        }
        gaps.iter().any(|gap| GRAZING_GAPS.contains(gap))
    }

    /// Whether its outline comes within `reach` of a line.
    pub fn is_near(&self, line: [DVec2; 2], reach: f64) -> bool {
        self.margin(line) <= reach
            || line.iter().any(|&end| self.distance_to_outline(end) <= reach)
            || self.edges.iter().any(|&edge| crossing(line, edge).is_some())
            || self.circle.is_some() && !self.crossings(line).is_empty()
    }

    /// Whether a line gets past. `clears` says that for a share of the way at which it crosses the outline.
    pub fn lets_pass(
        &self,
        line: [DVec2; 2],
        tolerance: f64,
        clears: impl Fn(f64) -> Answer,
    ) -> Answer {
        if line.iter().any(|&end| self.distance_to_outline(end) < tolerance) {
            return Answer::Either;
        }
        let margin = self.margin(line);
        if margin < tolerance {
            let is_plain = self.height.is_none()
                && !self.is_one_way
                && !line.iter().any(|&end| self.contains(end));
            return if margin < 1e-4 && is_plain && tolerance < 0.01 {
                Answer::No
            } else {
                Answer::Either
            };
        }
        let mut shares = self.crossings(line);
        // A hairline crack inside a polygon that crosses itself may count as closed.
        let is_crack = |pair: &[f64]| {
            (pair[1] - pair[0]) * line[0].distance(line[1]) < 3e-3
                && !self.contains(line[0].lerp(line[1], pair[0].midpoint(pair[1])))
                && self.contains(line[0].lerp(line[1], 2.0 * pair[0] - pair[1]))
        };
        if shares.windows(2).any(is_crack) {
            return Answer::Either;
        }
        if self.contains(line[1]) {
            shares.pop();
        }
        let through = shares.into_iter().skip(usize::from(self.contains(line[0])));
        through.map(clears).min().unwrap_or(Answer::Yes)
    }

    /// Whether a point on a target's rim is on the same side of it as the centre, from both ends.
    pub fn joins(&self, point: DVec2, centre: DVec2, tolerance: f64) -> Answer {
        let answers = [[point, centre], [centre, point]].map(|line| {
            self.lets_pass(line, tolerance, |_| {
                if self.height.is_some() { Answer::Yes } else { Answer::No }
            })
        });
        let is_poked = self.height.is_none()
            && self.contains(point)
            && !self.crossings([centre, point]).is_empty();
        match answers[0].min(answers[1]) {
            Answer::Yes if is_poked => Answer::No,
            answer => answer,
        }
    }

    /// Whether its outline comes within `reach` of a cell.
    pub fn touches(&self, grid: &Grid, cell: IVec2, reach: f64) -> bool {
        let any_point =
            self.edges.first().map(|edge| edge[0]).or(self.circle.map(|it| it.0 + DVec2::X * it.1));
        grid.outline(cell).any(|side| self.is_near(side, reach))
            || any_point.is_some_and(|point| grid.cells_at(point, 0.0)[0] == cell)
    }
}
