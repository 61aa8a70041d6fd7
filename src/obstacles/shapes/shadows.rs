//! What shapes hide.
//!
//! Shadowcasting lets a line clip the corner of a wall. Such a line could slip past a thin door
//! that is set into that wall:
//!
//! ```text
//!   # # #---# # #      So for a line that is tested by cells, the walls that a shape touches are
//!       ^   ^          solid right to their corners. They are its *jambs*.
//! ```

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::PlacedShape;
use crate::{
    geometry::{Edge, Form, Passage, Segment, Shape, grown, lowered},
    grid::Bounds,
    obstacles::{Aim, Blocker, BlockerKind, Obstacles, Viewpoint},
    space::MapPoint,
};

/// How far from a line a shape can be whose jamb is on it.
const JAMB_REACH: f32 = 1.2;

impl PlacedShape {
    #[inline]
    pub(crate) fn belongs_to(&self, owner: Option<EntityIndex>) -> bool {
        self.entity.is_some_and(|entity| Some(entity.index()) == owner)
    }

    #[inline]
    pub(in crate::obstacles) fn is_passed_by(&self, viewer: &Viewpoint) -> bool {
        self.belongs_to(viewer.owner) | (self.material.layers & viewer.sees_through != 0)
    }
}

impl Obstacles {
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
                    || HAS_JAMBS && self.first_jamb(placed, from, to, [start, end]).is_some();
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
        let ends @ [start, end] = self.on_ground(from, to);
        let line = Segment::new(start, end);
        let mut first = None;
        self.shapes.any(
            grown(line.rect, JAMB_REACH),
            |rect| line.points_at(rect, JAMB_REACH.into()),
            |placed| {
                if !placed.is_passed_by(from) && !placed.belongs_to(to.owner) {
                    let kind = if placed.material.height.is_some() {
                        BlockerKind::Cover
                    } else {
                        BlockerKind::Wall
                    };
                    let hit = self.first_contact(placed, from, to, &line);
                    let hit = hit.map(|share| Blocker {
                        kind,
                        share,
                        cell: placed.cell,
                        entity: placed.entity,
                    });
                    let jamb = self
                        .first_jamb(placed, from, to, ends)
                        .filter(|_| has_jambs && !self.shows_a_side(from, to));
                    first = Blocker::nearest([first, hit, jamb]);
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
        let end = self.shape.lattice().to_ground(point);
        let line = Segment::new(start, end);
        self.shapes.any(
            Rect { min: end, max: end },
            |_| true,
            |placed| {
                let is_at_end = |passage: &Passage| {
                    passage.enter > 0.0 && (passage.enter..=passage.leave).contains(&line.length)
                };
                placed.material.height.is_none()
                    && !placed.is_passed_by(from)
                    && !placed.belongs_to(centre.owner)
                    && placed.shape.passages(&line).iter().any(is_at_end)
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
    fn on_ground(&self, from: &Viewpoint, to: &Aim) -> Edge {
        [from.position.point, to.point].map(|point| self.shape.lattice().to_ground(point))
    }

    #[inline]
    pub(super) fn blocks(
        &self,
        placed: &PlacedShape,
        from: &Viewpoint,
        to: &Aim,
        line: &Segment,
    ) -> bool {
        placed.shape.blocks(line)
            && (placed.material.height.is_none()
                || self.first_contact(placed, from, to, line).is_some())
    }

    /// The share of the way at which a shape stops a line.
    fn first_contact(
        &self,
        placed: &PlacedShape,
        from: &Viewpoint,
        to: &Aim,
        line: &Segment,
    ) -> Option<f32> {
        let passages = placed.shape.passages(line);
        passages.iter().filter(|passage| passage.enter > 0.0).find_map(|passage| {
            let last = if to.is_stopped_by_its_place { passage.enter } else { passage.leave };
            let [enter, leave] =
                [passage.enter, passage.leave].map(|distance| line.share_at(distance));
            let Some(height) = placed.material.height.filter(|_| last < line.length) else {
                return (last < line.length).then_some(enter);
            };
            let [start, end] = self.line_heights(from, to);
            let [at_entry, at_exit] =
                [(enter, passage.enter), (leave, passage.leave.min(line.length))].map(
                    |(share, distance)| {
                        start.lerp(end, share)
                            - self.top_of_shape(placed, height, line.point_at(distance))
                    },
                );
            if at_entry < 0.0 {
                Some(enter)
            } else {
                // It comes down onto the top.
                (at_exit < 0.0).then(|| enter.lerp(leave, at_entry / (at_entry - at_exit)))
            }
        })
    }

    /// The height that a line must be below for a low shape to block it at a point of its outline.
    /// On a border it stands on the higher ground.
    pub(in crate::obstacles) fn top_of_shape(
        &self,
        placed: &PlacedShape,
        height: f32,
        point: Vec2,
    ) -> f32 {
        let lattice = self.shape.lattice();
        let reach = 4.0 * placed.shape.slack;
        let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
        let grounds = corners
            .map(|corner| self.ground(lattice.tile_at(lattice.lift(point + corner * reach))));
        lowered(grounds.into_iter().fold(0.0, f32::max) + height)
    }

    /// False only if a shape has no jambs.
    #[inline]
    pub(super) fn may_have_jambs(&self, shape: &Shape) -> bool {
        let cells = self.shape.lattice().cells_under(shape.rect).intersect(self.bounds());
        cells.size().max_element() > 8 || self.walls.has_any_in(cells)
    }

    /// The walls in `area` that a shape's outline touches.
    pub(super) fn jambs(
        &self,
        shape: &Shape,
        from: &Viewpoint,
        area: Bounds,
    ) -> impl Iterator<Item = IVec2> {
        let lattice = self.shape.lattice();
        let cells = lattice.cells_under(shape.rect).intersect(area).intersect(self.bounds());
        let walls = self
            .walls
            .iter_in(cells)
            .filter(|&cell| self.is_wall_for(cell, from) && cell != from.position.cell);
        walls.filter(move |&cell| match shape.form {
            Form::Circle { centre, radius } => {
                let is_centre_in = lattice.tile_at(lattice.lift(centre)) == cell;
                let distances = lattice.sides(cell).map(|[a, b]| {
                    (
                        Segment2d::new(a, b).closest_point(centre).distance(centre),
                        a.distance(centre),
                    )
                });
                let (nearest, furthest) = distances
                    .fold((f32::MAX, 0_f32), |all, span| (all.0.min(span.0), all.1.max(span.1)));
                (is_centre_in || nearest <= radius + shape.slack)
                    && furthest >= radius - shape.slack
            }
            _ => shape.any_edge_in(lattice.ground_rect(Bounds::around(cell, 0)), |edge| {
                lattice.entry(cell, edge, shape.slack).is_some()
            }),
        })
    }

    fn first_jamb(
        &self,
        placed: &PlacedShape,
        from: &Viewpoint,
        to: &Aim,
        line: Edge,
    ) -> Option<Blocker> {
        if !self.may_have_jambs(&placed.shape) {
            return None;
        }
        let area = Bounds::enclosing([from.position.cell, to.cell]).grown(1);
        let jambs = self.jambs(&placed.shape, from, area).filter(|&jamb| jamb != to.cell);
        let hits = jambs.map(|jamb| {
            Some(self.wall_blocker(from, Some(jamb), self.shape.lattice().entry(jamb, line, 0.0)?))
        });
        Blocker::nearest(hits)
    }

    /// Whether the aim is a wall with a side in plain view. The line to its centre may well run
    /// through the jamb next to it, which must not leave a hole in the face of a wall.
    pub(super) fn shows_a_side(&self, from: &Viewpoint, wall: &Aim) -> bool {
        let is_wall = |cell| self.is_wall_for(cell, from);
        let shows = |&step: &IVec2| {
            let point = wall.cell.as_vec2() + step.as_vec2() * 0.52;
            let cell = wall.cell + step;
            let before =
                Viewpoint { position: MapPoint { point, cell, rounding_error: 0.0 }, ..*from };
            // A point inside a solid shape would be seen, and would see out on the far side.
            let side = Aim { point, cell, is_stopped_by_its_place: true, ..*wall };
            !is_wall(cell)
                && self.first_hit(from, point).is_none()
                && self.first_shape(from, &side, false).is_none()
                // A thin wall may lie right on that side.
                && self.is_clear_of_shapes(&before, wall, false)
        };
        is_wall(wall.cell) && self.shape.lattice().neighbours().iter().any(shows)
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
