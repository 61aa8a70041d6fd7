//! What shapes hide along one line.
//!
//! A shape blocks a line that goes into it and comes out again. A line that starts or ends in a
//! shape is not blocked by it:
//!
//! ```text
//!         +-------+
//!   @ . . | . a . | . . b      a is seen from @, and b is not. From a, both are seen.
//!         +-------+
//! ```
//!
//! If the shape has a top or an opening, the heights at which the line goes in and comes out
//! decide.

use bevy::{ecs::entity::EntityIndex, math::DVec2, prelude::*};

use super::{PlacedShape, jambs::JAMB_REACH};
use crate::{
    geometry::{Edge, Overlap, Segment, grown, lowered},
    obstacles::{Aim, Blocker, BlockerKind, Material, Obstacles, Viewpoint},
    space::MapPoint,
};

/// The part of a line that one storey has. On a flat map that is the whole line.
#[derive(Clone, Copy)]
pub(in crate::obstacles) struct LinePart {
    /// The heights of the two ends of the whole line, above the storey's floor height.
    pub heights: [f32; 2],
    /// The shares between which the line is not below that floor height.
    pub above_floor: [f32; 2],
    /// The shares between which it is also below the next floor height, and so meets walls of full
    /// height.
    pub under_next: Option<[f32; 2]>,
}

impl LinePart {
    #[inline]
    pub fn height_at(&self, share: f32) -> f32 {
        self.heights[0].lerp(self.heights[1], share)
    }
}

impl PlacedShape {
    /// Whether it is a shape of `owner`, or a collider of that rigid body.
    #[inline]
    pub(crate) fn belongs_to(&self, owner: Option<EntityIndex>) -> bool {
        owner.is_some() && (self.entity.map(Entity::index) == owner || self.body == owner)
    }

    /// Whether it is the viewer's own shape, or one that the viewer sees through.
    #[inline]
    pub(in crate::obstacles) fn is_passed_by(&self, viewer: &Viewpoint) -> bool {
        self.belongs_to(viewer.owner) | (self.material.layers & viewer.sees_through != 0)
    }
}

impl Obstacles {
    #[inline]
    pub(super) fn whole_line(&self, from: &Viewpoint, to: &Aim) -> LinePart {
        const ALL: [f32; 2] = [0.0, 1.0];
        LinePart { heights: self.line_heights(from, to), above_floor: ALL, under_next: Some(ALL) }
    }

    /// Whether no shape, and with `has_jambs` no jamb, is in the way.
    #[inline]
    pub(in crate::obstacles) fn is_clear_of_shapes(
        &self,
        from: &Viewpoint,
        to: &Aim,
        has_jambs: bool,
    ) -> bool {
        let [start, end] = self.on_ground(from, to);
        if has_jambs && !self.bounds().is_empty() {
            self.is_clear_between::<true>(start, end, from, to)
        } else {
            self.is_clear_between::<false>(start, end, from, to)
        }
    }

    /// The work of [`Self::is_clear_of_shapes`]. The ends come by value, since the processor stalls
    /// if it reads them from an `Aim` that was just written.
    #[inline(never)]
    fn is_clear_between<const HAS_JAMBS: bool>(
        &self,
        start: Vec2,
        end: Vec2,
        from: &Viewpoint,
        to: &Aim,
    ) -> bool {
        let line = Segment::new(start, end);
        let reach = if HAS_JAMBS { JAMB_REACH } else { 0.0 };
        let mut is_behind_jamb = false;
        let is_blocked = self.shapes.any(
            grown(line.rect, reach),
            |rect| line.points_at(rect, reach.into()),
            |placed| {
                if placed.is_passed_by(from) || placed.belongs_to(to.owner) {
                    return false;
                }
                if HAS_JAMBS && !is_behind_jamb {
                    let part = || self.whole_line(from, to);
                    is_behind_jamb =
                        self.first_jamb(placed, from, to, [start, end], part).is_some();
                }
                self.blocks(placed, from, to, &line)
            },
        );
        !is_blocked && (!is_behind_jamb || self.shows_a_side(from, to))
    }

    /// The nearest shape in the way, or with `has_jambs` the nearest jamb if that is nearer.
    pub(in crate::obstacles) fn first_shape(
        &self,
        from: &Viewpoint,
        to: &Aim,
        has_jambs: bool,
    ) -> Option<Blocker> {
        let has_jambs = has_jambs && !self.shapes.is_empty() && !self.shows_a_side(from, to);
        self.first_shape_along(from, to, &self.whole_line(from, to), has_jambs)
    }

    /// Does what [`Self::first_shape`] does, for the part of a line that one storey has.
    pub(in crate::obstacles) fn first_shape_along(
        &self,
        from: &Viewpoint,
        to: &Aim,
        part: &LinePart,
        has_jambs: bool,
    ) -> Option<Blocker> {
        let ends @ [start, end] = self.on_ground(from, to);
        let line = Segment::new(start, end);
        let mut first = None;
        self.shapes.visit_along(&line, grown(line.rect, JAMB_REACH), JAMB_REACH, |placed| {
            if placed.is_passed_by(from) || placed.belongs_to(to.owner) {
                return;
            }
            if let Some((kind, share)) = self.first_contact(placed, to, &line, part) {
                let hit =
                    Blocker { kind, share, space: None, cell: placed.cell, entity: placed.entity };
                first = Blocker::nearest([first, Some(hit)]);
            }
            if has_jambs {
                let jamb = self.first_jamb(placed, from, to, ends, || *part);
                first = Blocker::nearest([first, jamb]);
            }
        });
        first
    }

    /// Whether the line to a point of a disc's rim ends in or on a shape that its centre is not in.
    /// Such a shape hides nothing that stands in it, but it does hide what only touches its far
    /// side.
    pub(in crate::obstacles) fn ends_on_shape(
        &self,
        from: &Viewpoint,
        point: Vec2,
        centre: &Aim,
    ) -> bool {
        let [start, middle] = self.on_ground(from, centre);
        let end = self.lattice().to_ground(point);
        let line = Segment::new(start, end);
        let is_at_end = |overlap: &Overlap| {
            overlap.enter > 0.0 && (overlap.enter..=overlap.leave).contains(&line.length)
        };
        self.shapes.any_at(end, |placed| {
            self.is_partition(placed)
                && !placed.is_passed_by(from)
                && !placed.belongs_to(centre.owner)
                && placed.shape.overlaps(&line).iter().any(is_at_end)
                && !placed.shape.contains(middle)
        })
    }

    /// The share of the way at which a move from one point to another would first go into a shape,
    /// other than that of the mover or of `owner`.
    pub(in crate::obstacles) fn first_shape_entered(
        &self,
        from: &Viewpoint,
        to: MapPoint,
        owner: Option<EntityIndex>,
    ) -> Option<f32> {
        if self.shapes.is_empty() {
            return None;
        }
        let aim = Aim { is_stopped_by_its_place: true, owner, ..Aim::point(to, Self::ABOVE_ALL) };
        let from = Viewpoint { height: Self::ABOVE_ALL, ..*from };
        self.first_shape(&from, &aim, false).map(|blocker| blocker.share)
    }

    /// The two ends of a line, on the ground.
    #[inline]
    pub(super) fn on_ground(&self, from: &Viewpoint, to: &Aim) -> Edge {
        [from.position.point, to.point].map(|point| self.lattice().to_ground(point))
    }

    /// Whether one shape stops a line. `line` is that line on the ground.
    #[inline]
    pub(super) fn blocks(
        &self,
        placed: &PlacedShape,
        from: &Viewpoint,
        to: &Aim,
        line: &Segment,
    ) -> bool {
        let has_contact =
            || self.first_contact(placed, to, line, &self.whole_line(from, to)).is_some();
        if placed.span.is_some() {
            // A line can come down on a floor without crossing any outline.
            return has_contact();
        }
        placed.shape.blocks(line) && (placed.material.blocks_at_every_height() || has_contact())
    }

    /// How a shape stops a line, and at what share of the way.
    fn first_contact(
        &self,
        placed: &PlacedShape,
        to: &Aim,
        line: &Segment,
        part: &LinePart,
    ) -> Option<(BlockerKind, f32)> {
        let mut material = &placed.material;
        if let Some(span) = &placed.span {
            // A line above all heights asks only about the ground plan.
            let is_on_ground_plan = part.heights[0] >= Self::ABOVE_ALL;
            if is_on_ground_plan && self.is_partition(placed) {
                material = &Material::SOLID;
            } else if span.overlaps(part.heights) {
                let overlaps = placed.shape.overlaps(line);
                return overlaps
                    .iter()
                    .find_map(|overlap| span.first_contact(overlap, line, part, to));
            } else {
                return None;
            }
        }

        // A shape with a top may rise past the next floor height. One with none ends there.
        let [first, last] =
            if material.height.is_some() { part.above_floor } else { part.under_next? };
        placed.shape.overlaps(line).iter().find_map(|overlap| {
            // A shape hides nothing that stands in it. An end on another storey does not stand in
            // it.
            let has_start = overlap.enter <= 0.0 && first == 0.0;
            let has_end =
                overlap.leave >= line.length && last == 1.0 && !to.is_stopped_by_its_place;
            let is_off_line = overlap.leave < 0.0 || overlap.enter >= line.length;
            let enter = line.share_at(overlap.enter).max(first);
            let leave = line.share_at(overlap.leave).min(last);
            if has_start || has_end || is_off_line || enter > leave {
                return None;
            }
            if material.blocks_at_every_height() {
                return Some((BlockerKind::Wall, enter));
            }

            self.contact_by_height(placed, line, part, [enter, leave])
        })
    }

    /// How a shape with a top or an opening stops a line that is over its outline between two
    /// shares.
    #[inline]
    fn contact_by_height(
        &self,
        placed: &PlacedShape,
        line: &Segment,
        part: &LinePart,
        [enter, leave]: [f32; 2],
    ) -> Option<(BlockerKind, f32)> {
        let ground_at = |share: f32| {
            self.ground_under_shape(placed, line.point_at(f64::from(share) * line.length))
        };
        let grounds = [ground_at(enter), ground_at(leave)];
        let heights = [part.height_at(enter), part.height_at(leave)];
        let kind = placed.material.stops([heights[0] - grounds[0], heights[1] - grounds[1]])?;
        let Some(top) = placed.material.height else { return Some((kind, enter)) };

        // How far the line is above the top.
        let at_entry = heights[0] - lowered(grounds[0] + top);
        let at_exit = heights[1] - lowered(grounds[1] + top);
        if at_entry < 0.0 {
            Some((kind, enter))
        } else if at_exit < 0.0 {
            // The line comes down onto the top.
            Some((BlockerKind::Cover, enter.lerp(leave, at_entry / (at_entry - at_exit))))
        } else {
            None
        }
    }

    /// The ground that a shape stands on at a point of its outline. On a border it is the higher
    /// one.
    pub(in crate::obstacles) fn ground_under_shape(
        &self,
        placed: &PlacedShape,
        point: Vec2,
    ) -> f32 {
        let lattice = self.lattice();
        let reach = 4.0 * placed.shape.slack;
        let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
        let grounds = corners
            .map(|corner| self.ground(lattice.cell_at(lattice.lift(point + corner * reach))));
        grounds.into_iter().fold(0.0, f32::max)
    }
}

/// The two points of a circle that an eye outside it sees at its very edge.
pub(in crate::obstacles) fn tangent_points(eye: Vec2, centre: Vec2, radius: f32) -> Option<Edge> {
    let to_eye = eye.as_dvec2() - centre.as_dvec2();
    let radius = f64::from(radius);
    // The chord between the two points is this share of the way from the centre to the eye.
    let share = radius * radius / to_eye.length_squared();
    let aside = to_eye.perp() * (share * (1.0 - share)).sqrt();
    let point = |aside: DVec2| centre + (to_eye * share + aside).as_vec2();
    if share < 1.0 { Some([point(aside), point(-aside)]) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{geometry::Shape, obstacles::test_maps::*};

    /// A round shape that reaches from 2 to 6 along the x axis.
    fn map_with_rock(material: Material) -> Obstacles {
        let mut map = Obstacles::default();
        map.shapes.set(&PlacedShape::new(Shape::circle(vec2(4.0, 0.0), 2.0, 1e-3), material), true);
        map
    }

    #[test]
    fn a_shape_hides_what_is_behind_it_but_not_what_is_in_it() {
        let map = map_with_rock(Material::SOLID);
        let is_clear =
            |from, to| map.is_clear_of_shapes(&eye_at(from, 0.0), &target_at(to, 0.0, 1.0), false);
        assert!(is_clear(0.0, 4.0));
        assert!(is_clear(4.0, 8.0));
        assert!(!is_clear(0.0, 8.0));
    }

    #[test]
    fn a_falling_line_comes_down_on_the_top_of_a_low_shape() {
        let map = map_with_rock(low_material(0.5));
        let blocker = map.first_shape(&eye_at(0.0, 0.0), &target_at(8.0, 0.0, 0.0), false).unwrap();
        assert_near(blocker.share, 0.5);
    }

    #[test]
    fn the_tangents_from_twice_the_radius_touch_at_sixty_degrees() {
        let [left, right] = tangent_points(vec2(2.0, 0.0), Vec2::ZERO, 1.0).unwrap();
        assert_near(left.to_angle().to_degrees(), 60.0);
        assert_near(right.to_angle().to_degrees(), -60.0);
        assert!(tangent_points(vec2(0.5, 0.0), Vec2::ZERO, 1.0).is_none());
    }
}
