//! Lines, polygons and circles on the ground, and where a line of sight passes through them.
//!
//! A shape blocks a line that comes from outside, into or onto it, and goes out again:
//!
//! ```text
//!          +-----+
//!   a ---- | -b- | ---- c     a and c do not see each other, but both see b, and b sees both.
//!          +-----+
//! ```
//!
//! Every shape is thicker by its `slack`, so shapes that meet leave no crack after rounding.

use std::hint::select_unpredictable;

use bevy::{math::DVec2, prelude::*};
use smallvec::SmallVec;

use super::{Lattice, Segment, edge_tree::EdgeTree};
use crate::grid::{Bounds, rects_touch};

pub(crate) type Edge = [Vec2; 2];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Line,
    /// Each edge is clear from its left.
    OneWayLine,
    /// Where it crosses itself, the even-odd rule decides what is inside.
    Polygon,
    Circle {
        centre: Vec2,
        radius: f32,
    },
}

#[derive(Clone, PartialEq)]
pub(crate) struct Shape {
    pub form: Form,
    /// It holds the shape and its slack.
    pub rect: Rect,
    pub slack: f32,
    /// For a small convex polygon, 1 if it runs anticlockwise and -1 if clockwise. Else 0.
    convex_turn: f32,
    edges: EdgeTree,
}

/// A stretch of a line that lies in or on a shape, as distances from the line's start.
#[derive(Clone, Copy)]
pub(crate) struct Overlap {
    pub enter: f64,
    pub leave: f64,
    /// The pieces of the outline at which it enters and leaves.
    pub entry: Edge,
    pub exit: Edge,
}

impl Shape {
    pub fn from_edges(form: Form, edges: impl Iterator<Item = Edge>, slack: f32) -> Self {
        let (edges, rect) = EdgeTree::new(edges);
        let convex_turn = if form == Form::Polygon { convex_turn(edges.all()) } else { 0.0 };
        Self { form, rect: grown(rect, 2.0 * slack), slack, convex_turn, edges }
    }

    pub fn circle(centre: Vec2, radius: f32, slack: f32) -> Self {
        let rect = grown(Rect { min: centre, max: centre }, radius + 2.0 * slack);
        Self {
            form: Form::Circle { centre, radius },
            rect,
            slack,
            convex_turn: 0.0,
            edges: default(),
        }
    }

    /// A circle has none.
    pub fn edges(&self) -> &[Edge] {
        self.edges.all()
    }

    /// Whether it is a circle or a small convex polygon.
    #[inline]
    pub fn is_convex(&self) -> bool {
        self.convex_turn != 0.0 || matches!(self.form, Form::Circle { .. })
    }

    /// For a [convex](Self::is_convex) shape, how far a point is outside it, or less. Inside, it is negative.
    #[inline]
    pub fn distance_outside(&self, point: Vec2) -> f32 {
        if let Form::Circle { centre, radius } = self.form {
            return centre.distance(point) - radius;
        }
        let mut greatest = f32::MIN;
        for &[a, b] in self.edges() {
            let distance =
                (point - a).perp_dot(b - a) * self.convex_turn / (b - a).abs().element_sum();
            greatest = if distance > greatest { distance } else { greatest };
        }
        greatest
    }

    /// For a convex shape and an eye outside it, its outermost point on each side, relative to the eye.
    #[inline]
    pub fn silhouette(&self, eye: Vec2) -> Edge {
        if let Form::Circle { centre, radius } = self.form {
            let centre = centre - eye;
            let share = radius * radius / centre.length_squared();
            let aside = centre.perp() * (share * (1.0 - share)).sqrt();
            return [centre * (1.0 - share) - aside, centre * (1.0 - share) + aside];
        }
        let mut right = self.edges()[0][0] - eye;
        let mut left = right;
        for edge in &self.edges()[1..] {
            let corner = edge[0] - eye;
            right = select_unpredictable(corner.perp_dot(right) > 0.0, corner, right);
            left = select_unpredictable(corner.perp_dot(left) < 0.0, corner, left);
        }
        [right, left]
    }

    /// Tries the edges that may touch `area`, until one passes.
    pub fn any_edge_in(&self, area: Rect, mut test: impl FnMut(Edge) -> bool) -> bool {
        let area = grown(area, 2.0 * self.slack);
        self.edges.any(&|rect| rects_touch(rect, area), &mut |edge @ [a, b]| {
            rects_touch(Rect::from_corners(a, b), area) && test(edge)
        })
    }

    /// Whether one who walks along a line crosses its outline, or ends in it or on it.
    pub fn bars(&self, line @ [from, to]: Edge) -> bool {
        if self.contains(to) {
            return true;
        }
        let way = Segment2d::new(from, to);
        if let Form::Circle { centre, radius } = self.form {
            return !self.contains(from)
                && way.closest_point(centre).distance(centre) <= radius + self.slack;
        }
        let is_split =
            |[a, b]: Edge, [c, d]: Edge| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
        self.any_edge_in(Rect::from_corners(from, to), |edge| {
            let is_touched =
                edge.iter().any(|&end| way.closest_point(end).distance(end) <= self.slack);
            is_touched || is_split(line, edge) && is_split(edge, line)
        })
    }

    /// The same shape somewhere else on the ground. A circle keeps its radius.
    pub fn moved(&self, place: impl Fn(Vec2) -> Vec2) -> Self {
        match self.form {
            Form::Circle { centre, radius } => Self::circle(place(centre), radius, self.slack),
            form => {
                Self::from_edges(form, self.edges().iter().map(|edge| edge.map(&place)), self.slack)
            }
        }
    }

    /// Whether its outline may run through `area`. If not, it blocks no line that stays in there.
    pub fn has_outline_in(&self, area: Rect) -> bool {
        matches!(self.form, Form::Circle { .. }) || self.any_edge_in(area, |_| true)
    }

    /// Whether a line passes through it.
    #[inline]
    pub fn blocks(&self, line: &Segment) -> bool {
        // The extent of a small, unbroken outline settles most cases, with no branch for each edge.
        let is_simple = match self.edges().len() {
            1 => self.form == Form::Line,
            count => self.form == Form::Polygon && count <= 8,
        };
        if is_simple {
            let points = self.edges().iter().map(|edge| line.locate(edge[0]));
            let end = line.locate(self.edges()[0][1]);
            let (min, max) =
                points.fold((end, end), |(min, max), point| (min.min(point), max.max(point)));
            let min = min - f64::from(self.slack);
            let max = max + f64::from(self.slack);
            let is_across = (min.y <= 0.0) & (max.y >= 0.0);
            if !is_across | (min.x > 0.0) & (max.x < line.length) {
                return is_across;
            }
        }
        self.blocks_by_contacts(line)
    }

    fn blocks_by_contacts(&self, line: &Segment) -> bool {
        let mut first = f64::MAX;
        let mut last = f64::MIN;
        let mut is_touched = false;
        self.for_each_contact(line, |contact, _| {
            (first, last) = (first.min(contact.enter), last.max(contact.leave));
            is_touched |= (contact.leave >= 0.0) & (contact.enter <= line.length);
        });
        is_touched
            && (first > 0.0 && last < line.length
                || self
                    .overlaps(line)
                    .iter()
                    .any(|overlap| overlap.enter > 0.0 && overlap.leave < line.length))
    }

    /// Each stretch of the line, made endless, that lies in or on the shape, in order.
    pub fn overlaps(&self, line: &Segment) -> SmallVec<[Overlap; 4]> {
        let mut contacts = SmallVec::<[_; 8]>::new();
        self.for_each_contact(line, |contact, crosses| contacts.push((contact, crosses)));
        contacts.sort_unstable_by(|a, b| a.0.enter.total_cmp(&b.0.enter));

        let mut overlaps = SmallVec::<[Overlap; 4]>::new();
        let mut is_inside = false;
        for (contact, crosses) in contacts {
            match overlaps.last_mut().filter(|last| is_inside || contact.enter <= last.leave) {
                Some(last) if contact.leave > last.leave => {
                    *last = Overlap { enter: last.enter, entry: last.entry, ..contact };
                }
                Some(_) => {}
                None => overlaps.push(contact),
            }
            is_inside ^= crosses;
        }
        overlaps
    }

    /// Whether a point is so near to its outline that a line from there could start on either side.
    #[inline]
    pub fn is_touched_by(&self, point: Vec2) -> bool {
        let reach = 2.0 * self.slack;
        if let Form::Circle { centre, radius } = self.form {
            return (centre.distance(point) - radius).abs() <= reach;
        }
        self.any_edge_in(Rect { min: point, max: point }, |edge| {
            let [a, b] = edge.map(|end| end.as_dvec2() - point.as_dvec2());
            let share = -a.dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE);
            a.lerp(b, share.clamp(0.0, 1.0)).length() <= reach.into()
        })
    }

    /// Whether its outline runs through a cell or along a side of it.
    pub fn touches_cell(&self, lattice: Lattice, cell: IVec2) -> bool {
        let Form::Circle { centre, radius } = self.form else {
            return self.any_edge_in(lattice.ground_rect(Bounds::around(cell, 0)), |edge| {
                lattice.entry(cell, edge, self.slack).is_some()
            });
        };
        let mut nearest =
            if lattice.tile_at(lattice.lift(centre)) == cell { 0.0 } else { f32::MAX };
        let mut furthest = 0_f32;
        for [a, b] in lattice.sides(cell) {
            nearest = nearest.min(Segment2d::new(a, b).closest_point(centre).distance(centre));
            furthest = furthest.max(a.distance(centre));
        }
        nearest <= radius + self.slack && furthest >= radius - self.slack
    }

    /// Whether a point is in or on it.
    pub fn contains(&self, point: Vec2) -> bool {
        self.overlaps(&Segment::new(point, point))
            .iter()
            .any(|overlap| overlap.enter <= 0.0 && overlap.leave >= 0.0)
    }

    /// Visits each place at which the endless line touches the outline, and says whether it goes
    /// from one side of a polygon's outline to the other there.
    #[inline]
    fn for_each_contact(&self, line: &Segment, mut visit: impl FnMut(Overlap, bool)) {
        let slack = f64::from(self.slack);
        if let Form::Circle { centre, radius } = self.form {
            let DVec2 { x: along, y: aside } = line.locate(centre);
            let room = (f64::from(radius) + slack).powi(2) - aside * aside;
            if room >= 0.0 {
                let enter = along - room.sqrt();
                let leave = along + room.sqrt();
                let [entry, exit] = [enter, leave].map(|distance| {
                    let point = line.point_at(distance);
                    [point, point + (point - centre).perp()]
                });
                visit(Overlap { enter, leave, entry, exit }, false);
            }
            return;
        }
        self.edges.any(&|rect| line.points_at(rect, slack), &mut |exit @ [a, b]| {
            let a = line.locate(a);
            let b = line.locate(b);
            let is_clear = a.y.min(b.y) > slack
                || a.y.max(b.y) < -slack
                || self.form == Form::OneWayLine && a.perp_dot(b) > slack * a.distance(b);
            if !is_clear {
                // The ends of the part of the edge that is within the slack of the line.
                let [start, end] = [(a, b), (b, a)].map(|(end, other)| {
                    let excess = end.y - end.y.clamp(-slack, slack);
                    if excess == 0.0 {
                        end.x
                    } else {
                        end.x + (other.x - end.x) * excess / (end.y - other.y)
                    }
                });
                let enter = start.min(end) - slack;
                let leave = start.max(end) + slack;
                let crosses = self.form == Form::Polygon && (a.y > 0.0) != (b.y > 0.0);
                visit(Overlap { enter, leave, entry: exit, exit }, crosses);
            }
            false
        });
    }
}

/// See [`Shape::convex_turn`].
fn convex_turn(edges: &[Edge]) -> f32 {
    // A longer outline is better searched for the edges that are near.
    const MOST_EDGES: usize = 64;
    if edges.len() > MOST_EDGES {
        return 0.0;
    }
    let runs = || edges.iter().map(|&[a, b]| b.as_dvec2() - a.as_dvec2());
    let joints = || runs().zip(runs().cycle().skip(1));
    // A star also turns one way only, but it goes round more than once.
    let rises = |run: DVec2| run.y > 0.0;
    if joints().filter(|&(run, next)| rises(run) != rises(next)).count() != 2 {
        return 0.0;
    }
    for turn in [1.0, -1.0] {
        if joints().all(|(run, next)| run.perp_dot(next) * turn > 0.0) {
            return turn as f32;
        }
    }
    0.0
}

/// `Rect::inflate` with no check for a negative margin.
#[inline]
pub(crate) fn grown(rect: Rect, margin: f32) -> Rect {
    Rect { min: rect.min - margin, max: rect.max + margin }
}
