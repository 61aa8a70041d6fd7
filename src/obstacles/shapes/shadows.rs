//! What shapes hide.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::{PlacedShape, jambs::JAMB_REACH};
use crate::{
    geometry::{Edge, Overlap, Segment, grown, lowered},
    obstacles::{Aim, Blocker, BlockerKind, Material, Obstacles, Viewpoint},
    space::MapPoint,
};

/// What one storey has of a line. On a flat map that is all of it.
#[derive(Clone, Copy)]
pub(in crate::obstacles) struct LinePart {
    /// Those of the two ends of the whole line, above the storey's floor height.
    pub heights: [f32; 2],
    /// The shares of the way between which it is not below that.
    pub above_floor: [f32; 2],
    /// Those between which it is also below the next floor height, and so meets walls of full height.
    pub under_next: Option<[f32; 2]>,
}

impl LinePart {
    #[inline]
    pub fn height_at(&self, share: f32) -> f32 {
        self.heights[0].lerp(self.heights[1], share)
    }
}

impl PlacedShape {
    #[inline]
    pub(crate) fn belongs_to(&self, owner: Option<EntityIndex>) -> bool {
        owner.is_some() && (self.entity.map(Entity::index) == owner || self.body == owner)
    }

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

    /// The ends come by value, since reading them from an `Aim` that was just written stalls.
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
                is_behind_jamb = is_behind_jamb
                    || HAS_JAMBS
                        && self
                            .first_jamb(placed, from, to, [start, end], || {
                                self.whole_line(from, to)
                            })
                            .is_some();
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

    /// The same for the part of a line that one storey has.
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
        self.shapes.any(
            grown(line.rect, JAMB_REACH),
            |rect| line.points_at(rect, JAMB_REACH.into()),
            |placed| {
                if placed.is_passed_by(from) || placed.belongs_to(to.owner) {
                    return false;
                }
                let hit = self.first_contact(placed, to, &line, part).map(|(kind, share)| {
                    Blocker { kind, share, space: None, cell: placed.cell, entity: placed.entity }
                });
                first = Blocker::nearest([first, hit]);
                if has_jambs {
                    first = Blocker::nearest([
                        first,
                        self.first_jamb(placed, from, to, ends, || *part),
                    ]);
                }
                false
            },
        );
        first
    }

    /// Whether the line to a point of a disc's rim ends in or on a shape that its centre is not in.
    /// Such a shape hides nothing that stands in it, but it does hide what only touches its far side.
    pub(in crate::obstacles) fn ends_on_shape(
        &self,
        from: &Viewpoint,
        point: Vec2,
        centre: &Aim,
    ) -> bool {
        let [start, middle] = self.on_ground(from, centre);
        let end = self.lattice().to_ground(point);
        let line = Segment::new(start, end);
        self.shapes.any(
            Rect { min: end, max: end },
            |_| true,
            |placed| {
                let is_at_end = |overlap: &Overlap| {
                    overlap.enter > 0.0 && (overlap.enter..=overlap.leave).contains(&line.length)
                };
                self.is_partition(placed)
                    && !placed.is_passed_by(from)
                    && !placed.belongs_to(centre.owner)
                    && placed.shape.overlaps(&line).iter().any(is_at_end)
                    && !placed.shape.contains(middle)
            },
        )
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

    #[inline]
    pub(super) fn on_ground(&self, from: &Viewpoint, to: &Aim) -> Edge {
        [from.position.point, to.point].map(|point| self.lattice().to_ground(point))
    }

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
            // It can come down on a floor without crossing any outline.
            return has_contact();
        }
        let is_solid = placed.material.height.is_none() && placed.material.opening.is_none();
        placed.shape.blocks(line) && (is_solid || has_contact())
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
        let [first, last] =
            if material.height.is_some() { part.above_floor } else { part.under_next? };
        placed.shape.overlaps(line).iter().find_map(|overlap| {
            // It hides nothing that stands in it. One who is over or under it does not.
            let has_start = overlap.enter <= 0.0 && first == 0.0;
            let has_end =
                overlap.leave >= line.length && last == 1.0 && !to.is_stopped_by_its_place;
            let is_off_line = overlap.leave < 0.0 || overlap.enter >= line.length;
            let enter = line.share_at(overlap.enter).max(first);
            let leave = line.share_at(overlap.leave).min(last);
            if has_start || has_end || is_off_line || enter > leave {
                return None;
            }
            if material.height.is_none() && material.opening.is_none() {
                return Some((BlockerKind::Wall, enter));
            }

            let points = [enter, leave].map(|share| line.point_at(f64::from(share) * line.length));
            let grounds = points.map(|point| self.ground_under_shape(placed, point));
            let heights = [part.height_at(enter), part.height_at(leave)];
            let kind = material.stops([0, 1].map(|end| heights[end] - grounds[end]))?;
            let Some(top) = material.height else { return Some((kind, enter)) };
            let [at_entry, at_exit] = [0, 1].map(|end| heights[end] - lowered(grounds[end] + top));
            if at_entry < 0.0 {
                Some((kind, enter))
            } else {
                // It comes down onto the top.
                let share = enter.lerp(leave, at_entry / (at_entry - at_exit));
                (at_exit < 0.0).then_some((BlockerKind::Cover, share))
            }
        })
    }

    /// The ground that a shape stands on at a point of its outline. On a border it is the higher one.
    pub(in crate::obstacles) fn ground_under_shape(
        &self,
        placed: &PlacedShape,
        point: Vec2,
    ) -> f32 {
        let lattice = self.lattice();
        let reach = 4.0 * placed.shape.slack;
        let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
        let grounds = corners
            .map(|corner| self.ground(lattice.tile_at(lattice.lift(point + corner * reach))));
        grounds.into_iter().fold(0.0, f32::max)
    }
}

/// The two points of a circle that an eye outside it sees at its very edge.
pub(in crate::obstacles) fn tangent_points(eye: Vec2, centre: Vec2, radius: f32) -> Option<Edge> {
    let to_eye = eye.as_dvec2() - centre.as_dvec2();
    let radius = f64::from(radius);
    let share = radius * radius / to_eye.length_squared();
    let aside = to_eye.perp() * (share * (1.0 - share)).sqrt();
    (share < 1.0).then(|| [aside, -aside].map(|aside| centre + (to_eye * share + aside).as_vec2()))
}
