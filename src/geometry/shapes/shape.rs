//! One line, polygon or circle on the ground, and the questions about points, cells and areas.
//!
//! Every shape is thicker by its `slack`, so shapes that meet leave no crack after rounding.

use std::hint::select_unpredictable;

use bevy::{math::DVec2, prelude::*};

use super::{Segment, edge_tree::EdgeTree};
use crate::{
    geometry::Lattice,
    grid::{Bounds, rects_touch},
};

/// The start and the end of a straight piece of an outline.
pub(crate) type Edge = [Vec2; 2];

/// What kind of shape it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// Edges with no inside, which block from both sides.
    Line,
    /// Like a line, but each edge is clear from its left.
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
    /// A rectangle around the shape and its slack.
    pub rect: Rect,
    /// How much thicker the shape is on every side.
    pub slack: f32,
    /// For a small convex polygon, 1 if it runs anticlockwise and -1 if clockwise. For any other
    /// shape, 0.
    convex_turn: f32,
    pub(super) edges: EdgeTree,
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

    /// The edges of the outline. A circle has none.
    pub fn edges(&self) -> &[Edge] {
        self.edges.all()
    }

    /// Whether it is a circle or a small convex polygon.
    #[inline]
    pub fn is_convex(&self) -> bool {
        self.convex_turn != 0.0 || matches!(self.form, Form::Circle { .. })
    }

    /// For a [convex](Self::is_convex) shape, a lower bound of how far a point is outside it. It is
    /// negative inside.
    #[inline]
    pub fn distance_outside(&self, point: Vec2) -> f32 {
        if let Form::Circle { centre, radius } = self.form {
            return centre.distance(point) - radius;
        }
        let mut greatest = f32::MIN;
        for &[a, b] in self.edges() {
            // The sum of the components is at least the length, and needs no square root.
            let distance =
                (point - a).perp_dot(b - a) * self.convex_turn / (b - a).abs().element_sum();
            // This is faster than `f32::max`, which has to handle NaN.
            greatest = if distance > greatest { distance } else { greatest };
        }
        greatest
    }

    /// For a convex shape and an eye outside it, the outermost point on the right and on the left,
    /// as offsets from the eye.
    #[inline]
    pub fn silhouette(&self, eye: Vec2) -> Edge {
        if let Form::Circle { centre, radius } = self.form {
            // These are the points at which the tangents from the eye touch the circle.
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

    /// Whether `test` is true for any edge that may touch `area`.
    pub fn any_edge_in(&self, area: Rect, mut test: impl FnMut(Edge) -> bool) -> bool {
        let area = grown(area, 2.0 * self.slack);
        self.edges.any(&|rect| rects_touch(rect, area), &mut |edge @ [a, b]| {
            rects_touch(Rect::from_corners(a, b), area) && test(edge)
        })
    }

    /// Whether the shape stops a walk along a line: the line crosses or touches its outline, or
    /// ends in the shape or on it.
    pub fn stops_walk(&self, line @ [from, to]: Edge) -> bool {
        if self.contains(to) {
            return true;
        }
        let way = Segment2d::new(from, to);
        if let Form::Circle { centre, radius } = self.form {
            return !self.contains(from)
                && way.closest_point(centre).distance(centre) <= radius + self.slack;
        }

        self.any_edge_in(Rect::from_corners(from, to), |edge| {
            let is_touched =
                edge.iter().any(|&end| way.closest_point(end).distance(end) <= self.slack);
            is_touched || (separates(line, edge) && separates(edge, line))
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

    /// Whether the outline may run through `area`. If not, the shape blocks no line that stays in
    /// the area.
    pub fn has_outline_in(&self, area: Rect) -> bool {
        matches!(self.form, Form::Circle { .. }) || self.any_edge_in(area, |_| true)
    }

    /// Whether a point is so near to the outline that a line from there could start on either side
    /// of it.
    #[inline]
    pub fn is_touched_by(&self, point: Vec2) -> bool {
        let reach = 2.0 * self.slack;
        if let Form::Circle { centre, radius } = self.form {
            return (centre.distance(point) - radius).abs() <= reach;
        }
        self.any_edge_in(Rect { min: point, max: point }, |edge| {
            // The point is the origin here, and `share` is where the edge comes nearest to it.
            let a = edge[0].as_dvec2() - point.as_dvec2();
            let b = edge[1].as_dvec2() - point.as_dvec2();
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

        // The outline of a circle touches the cell if a part of the cell is inside and a part is outside.
        let holds_centre = lattice.cell_at(lattice.lift(centre)) == cell;
        let mut nearest = if holds_centre { 0.0 } else { f32::MAX };
        let mut furthest = 0_f32;
        for [a, b] in lattice.sides(cell) {
            nearest = nearest.min(Segment2d::new(a, b).closest_point(centre).distance(centre));
            furthest = furthest.max(a.distance(centre));
        }
        nearest <= radius + self.slack && furthest >= radius - self.slack
    }

    /// Whether a point is in the shape or on its outline.
    pub fn contains(&self, point: Vec2) -> bool {
        self.overlaps(&Segment::new(point, point))
            .iter()
            .any(|overlap| overlap.enter <= 0.0 && overlap.leave >= 0.0)
    }
}

/// Returns 1 for a small convex polygon that runs anticlockwise, -1 for one that runs clockwise,
/// and 0 for any other.
fn convex_turn(edges: &[Edge]) -> f32 {
    /// For a longer outline, it is faster to search for the edges that are near than to use them all.
    const MOST_EDGES: usize = 64;

    if edges.len() > MOST_EDGES {
        return 0.0;
    }

    let runs = || edges.iter().map(|&[a, b]| b.as_dvec2() - a.as_dvec2());
    let joints = || runs().zip(runs().cycle().skip(1));

    // A star also turns only one way. But it goes round more than once, so it changes between rising
    // and falling more than twice.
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

/// Whether the ends of the second edge lie on opposite sides of the endless line through the first.
fn separates([a, b]: Edge, [c, d]: Edge) -> bool {
    (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0
}

/// `Rect::inflate` with no check for a negative margin.
#[inline]
pub(crate) fn grown(rect: Rect, margin: f32) -> Rect {
    Rect { min: rect.min - margin, max: rect.max + margin }
}

#[cfg(test)]
impl Shape {
    /// A polygon through some corners.
    pub(super) fn polygon(corners: &[[f32; 2]], slack: f32) -> Self {
        let corner = |index: usize| Vec2::from(corners[index % corners.len()]);
        let edges = (0..corners.len()).map(|index| [corner(index), corner(index + 1)]);
        Self::from_edges(Form::Polygon, edges, slack)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square() -> Shape {
        Shape::polygon(&[[2.0, -1.0], [4.0, -1.0], [4.0, 1.0], [2.0, 1.0]], 1e-3)
    }

    #[test]
    fn a_star_is_not_convex() {
        let star = [[0.0, 3.0], [2.0, -3.0], [-3.0, 1.0], [3.0, 1.5], [-2.0, -3.0]];
        assert!(!Shape::polygon(&star, 1e-3).is_convex());
        assert!(square().is_convex());
    }

    #[test]
    fn a_square_shows_its_two_nearest_corners() {
        assert_eq!(square().silhouette(Vec2::ZERO), [vec2(2.0, -1.0), vec2(2.0, 1.0)]);
        assert_eq!(square().distance_outside(Vec2::ZERO), 2.0);
        assert_eq!(square().distance_outside(vec2(3.0, 0.0)), -1.0);
    }

    #[test]
    fn a_walk_may_not_end_in_a_shape_or_cross_it() {
        assert!(square().stops_walk([Vec2::ZERO, vec2(3.0, 0.0)]));
        assert!(square().stops_walk([Vec2::ZERO, vec2(6.0, 0.0)]));
        assert!(!square().stops_walk([Vec2::ZERO, vec2(2.0, 2.0)]));
    }

    #[test]
    fn a_circle_touches_only_the_cells_that_its_outline_runs_through() {
        let circle = Shape::circle(Vec2::ZERO, 2.0, 1e-3);
        let touches = [0, 1, 2, 3].map(|x| circle.touches_cell(Lattice::Square, ivec2(x, 0)));
        assert_eq!(touches, [false, false, true, false]);
    }
}
