//! Where a line of sight passes through a shape.
//!
//! A shape blocks a line that comes from outside, into or onto it, and goes out again:
//!
//! ```text
//!          +-----+
//!   a ---- | -b- | ---- c     a and c do not see each other, but both see b, and b sees both.
//!          +-----+
//! ```
//!
//! The line is made endless, and each place where it touches the outline is a *contact*. Contacts
//! that touch each other, or have the inside of a polygon between them, are joined into one *overlap*.
//! The shape blocks if a whole overlap lies between the ends of the line.

use bevy::{math::DVec2, prelude::*};
use smallvec::SmallVec;

use super::{Edge, Form, Segment, Shape};

/// A polygon with more edges than this skips the quick test in [`Shape::blocks`].
const MOST_EDGES_FOR_QUICK_TEST: usize = 8;

/// A stretch of a line that lies in or on a shape, as distances from the line's start.
#[derive(Clone, Copy)]
pub(crate) struct Overlap {
    pub enter: f64,
    pub leave: f64,
    /// The edge at which the line enters. For a circle it is a tangent.
    pub entry: Edge,
    /// The edge at which the line leaves.
    pub exit: Edge,
}

/// A place at which a line touches an outline.
struct Contact {
    stretch: Overlap,
    /// Whether the line goes from one side of a polygon's outline to the other there.
    crosses: bool,
}

impl Shape {
    /// Whether a line passes through the shape.
    #[inline]
    pub fn blocks(&self, line: &Segment) -> bool {
        // The extent of a small, unbroken outline settles most cases, with no branch for each edge.
        let is_simple = match self.edges().len() {
            1 => self.form == Form::Line,
            count => self.form == Form::Polygon && count <= MOST_EDGES_FOR_QUICK_TEST,
        };
        if is_simple {
            let mut min = line.locate(self.edges()[0][1]);
            let mut max = min;
            for &[start, _] in self.edges() {
                let corner = line.locate(start);
                min = min.min(corner);
                max = max.max(corner);
            }
            let min = min - f64::from(self.slack);
            let max = max + f64::from(self.slack);

            let is_across = (min.y <= 0.0) & (max.y >= 0.0);
            let is_between_ends = (min.x > 0.0) & (max.x < line.length);
            if !is_across | is_between_ends {
                return is_across;
            }
        }
        self.blocks_by_contacts(line)
    }

    fn blocks_by_contacts(&self, line: &Segment) -> bool {
        let mut first = f64::MAX;
        let mut last = f64::MIN;
        let mut is_touched = false;
        self.for_each_contact(line, |Contact { stretch, .. }| {
            first = first.min(stretch.enter);
            last = last.max(stretch.leave);
            is_touched |= (stretch.leave >= 0.0) & (stretch.enter <= line.length);
        });
        if !is_touched {
            return false;
        }

        // If all contacts lie between the ends, then so does every overlap, and no sorting is needed.
        let is_between_ends = |enter: f64, leave: f64| enter > 0.0 && leave < line.length;
        is_between_ends(first, last)
            || self
                .overlaps(line)
                .iter()
                .any(|overlap| is_between_ends(overlap.enter, overlap.leave))
    }

    /// Each stretch of the line, made endless, that lies in or on the shape, in order.
    pub fn overlaps(&self, line: &Segment) -> SmallVec<[Overlap; 4]> {
        let mut contacts = SmallVec::<[Contact; 8]>::new();
        self.for_each_contact(line, |contact| contacts.push(contact));
        contacts.sort_unstable_by(|a, b| a.stretch.enter.total_cmp(&b.stretch.enter));

        let mut overlaps = SmallVec::<[Overlap; 4]>::new();
        let mut is_inside = false;
        for Contact { stretch, crosses } in contacts {
            if let Some(last) = overlaps.last_mut()
                && (is_inside || stretch.enter <= last.leave)
            {
                if stretch.leave > last.leave {
                    last.leave = stretch.leave;
                    last.exit = stretch.exit;
                }
            } else {
                overlaps.push(stretch);
            }
            is_inside ^= crosses;
        }
        overlaps
    }

    /// Visits each place at which the endless line touches the outline. A circle has one contact, for
    /// all of the line that is inside it.
    #[inline]
    fn for_each_contact(&self, line: &Segment, mut visit: impl FnMut(Contact)) {
        let slack = f64::from(self.slack);
        if let Form::Circle { centre, radius } = self.form {
            if let Some(stretch) = circle_overlap(line, centre, f64::from(radius) + slack) {
                visit(Contact { stretch, crosses: false });
            }
            return;
        }

        self.edges.any(&|rect| line.points_at(rect, slack), &mut |edge| {
            if let Some(contact) = self.edge_contact(line, edge, slack) {
                visit(contact);
            }
            false
        });
    }

    /// Where the endless line comes within `slack` of one edge.
    #[inline(always)]
    fn edge_contact(&self, line: &Segment, edge: Edge, slack: f64) -> Option<Contact> {
        let a = line.locate(edge[0]);
        let b = line.locate(edge[1]);
        let is_aside = a.y.min(b.y) > slack || a.y.max(b.y) < -slack;
        if is_aside {
            return None;
        }
        // The line starts on the left of the edge, from which a one-way line is clear.
        if self.form == Form::OneWayLine && a.perp_dot(b) > slack * a.distance(b) {
            return None;
        }

        let start = first_within_slack(a, b, slack);
        let end = first_within_slack(b, a, slack);
        let enter = start.min(end) - slack;
        let leave = start.max(end) + slack;
        let crosses = self.form == Form::Polygon && (a.y > 0.0) != (b.y > 0.0);
        Some(Contact { stretch: Overlap { enter, leave, entry: edge, exit: edge }, crosses })
    }
}

/// The stretch of the endless line that lies in a circle.
#[inline(always)]
fn circle_overlap(line: &Segment, centre: Vec2, radius: f64) -> Option<Overlap> {
    let DVec2 { x: along, y: aside } = line.locate(centre);
    let half_chord_squared = radius.powi(2) - aside * aside;
    if half_chord_squared >= 0.0 {
        let enter = along - half_chord_squared.sqrt();
        let leave = along + half_chord_squared.sqrt();
        let tangent_at = |distance| {
            let point = line.point_at(distance);
            [point, point + (point - centre).perp()]
        };
        Some(Overlap { enter, leave, entry: tangent_at(enter), exit: tangent_at(leave) })
    } else {
        None
    }
}

/// The distance along a line at which an edge, followed from `end` to `other`, first comes within
/// `slack` of the line. Both points come from [`Segment::locate`].
#[inline(always)]
fn first_within_slack(end: DVec2, other: DVec2, slack: f64) -> f64 {
    let excess = end.y - end.y.clamp(-slack, slack);
    if excess == 0.0 { end.x } else { end.x + (other.x - end.x) * excess / (end.y - other.y) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLACK: f32 = 1e-3;

    fn along_x(from: f32, to: f32) -> Segment {
        Segment::new(vec2(from, 0.0), vec2(to, 0.0))
    }

    #[test]
    fn a_shape_blocks_only_a_line_that_comes_out_again() {
        let square = Shape::polygon(&[[2.0, -1.0], [4.0, -1.0], [4.0, 1.0], [2.0, 1.0]], SLACK);
        for shape in [square, Shape::circle(vec2(3.0, 0.0), 1.0, SLACK)] {
            assert!(shape.blocks(&along_x(0.0, 6.0)));
            assert!(!shape.blocks(&along_x(0.0, 3.0)));
            assert!(!shape.blocks(&along_x(3.0, 6.0)));
        }
    }

    #[test]
    fn each_arm_of_a_polygon_is_an_overlap_of_its_own() {
        // This is a V whose arms cross y = 0 from 1 to 2, and from 4 to 5.
        let shape = Shape::polygon(&[[0.0, 2.0], [3.0, -4.0], [6.0, 2.0], [3.0, -1.0]], 0.0);
        let overlaps = shape.overlaps(&along_x(0.0, 9.0));
        let ends: Vec<_> = overlaps.iter().map(|overlap| [overlap.enter, overlap.leave]).collect();
        assert_eq!(ends, [[1.0, 2.0], [4.0, 5.0]]);
        assert!(shape.blocks(&along_x(1.5, 9.0)), "one arm hides what is behind the other");
    }

    #[test]
    fn a_one_way_line_is_clear_from_its_left() {
        let upwards = [vec2(3.0, -1.0), vec2(3.0, 1.0)];
        let shape = Shape::from_edges(Form::OneWayLine, [upwards].into_iter(), SLACK);
        assert!(!shape.blocks(&along_x(0.0, 6.0)));
        assert!(shape.blocks(&along_x(6.0, 0.0)));
    }
}
