//! Reads each `Occluder`, and lays its shape on the ground of its map.

use std::f32::consts::TAU;

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{Occluder, OccluderOutline, primitives::arc};
use crate::{
    geometry::{Form, Lattice, Shape},
    grid::{Bounds, set_bits},
    obstacles::{
        Obstacles,
        shapes::PlacedShape,
        stamping::{Obstacle, Site},
    },
    space::{Layout, SpaceId, is_in_reach},
    support::warnings::{Fault, Warnings, check, check_amount, describe},
};

const BAD_POINT: &str = "an Occluder with a point that is not finite, or too far away";
const BAD_RADIUS: &str = "an Occluder with a negative or non-finite radius";
const TOO_FEW_POINTS: &str = "an Occluder with too few points: a line needs 2, and a polygon 3";

/// The slack of a shape near the first tile, in tiles.
const LEAST_SLACK: f32 = 2.5e-4;

/// A circle whose axes differ by no more than this share is still round.
const ROUNDNESS: f32 = 1e-4;

/// An entity that is further than this from the centre of a square stands on its border, in tiles.
const ON_BORDER: f32 = 0.499;

/// How much thicker a shape must be to close what rounding may open, this far from the first tile.
pub(in crate::obstacles) fn slack_at(layout: &Layout, furthest: Vec2) -> f32 {
    LEAST_SLACK + 2.0 * layout.rounding_at(furthest)
}

/// The shapes that one entity has in one space.
pub(in crate::obstacles) type PlacedShapes = SmallVec<[PlacedShape; 1]>;

/// The slots of one entity's shapes among all the shapes of a space.
pub(in crate::obstacles) type Slots = SmallVec<[u32; 2]>;

/// An entity's local space, on the ground of its map.
#[derive(Clone, Copy)]
pub(in crate::obstacles) struct LocalSpace<'a> {
    layout: &'a Layout,
    /// In lattice coordinates.
    origin: Vec2,
    ground_from_local: Mat2,
    /// Its axes are x and z, which turn clockwise when seen from above.
    is_left_handed: bool,
}

impl<'a> LocalSpace<'a> {
    fn at(site: &'a Site) -> Self {
        // A bare tile is in the space of its tilemap.
        let tilemap = site.inputs.tile_position.and_then(|tile| tile.layer);
        let owner = tilemap.filter(|_| !site.inputs.has_transform).unwrap_or(site.inputs.entity);
        let transform = site.hierarchy.transform(owner);
        let axes = site.spaces.plane.flatten(&transform).matrix2;
        let layout = &site.space().layout;
        Self {
            layout,
            origin: site.pose.body + site.lap.as_vec2(),
            ground_from_local: Mat2::from_cols(
                layout.direction_on_ground(axes.x_axis),
                layout.direction_on_ground(axes.y_axis),
            ),
            is_left_handed: site.spaces.plane.is_upright(&transform),
        }
    }

    /// A local space that is turned by an angle, and has no scale and no `SightOffset`.
    #[cfg(feature = "avian2d")]
    pub fn rigid(site: &'a Site, rotation: Rot2) -> Self {
        let layout = &site.space().layout;
        let [x_axis, y_axis] = Vec2::AXES.map(|axis| layout.direction_on_ground(rotation * axis));
        Self {
            layout,
            origin: site.pose.origin + site.lap.as_vec2(),
            ground_from_local: Mat2::from_cols(x_axis, y_axis),
            is_left_handed: false,
        }
    }

    /// Visits each shape of an occluder, with the part that it is made from, and whether that part
    /// is one-way.
    pub fn for_each_shape(
        &self,
        occluder: &Occluder,
        is_one_way: bool,
        visit: &mut impl FnMut(&Occluder, bool, Result<Shape, Fault>),
    ) {
        let is_one_way = is_one_way || occluder.is_one_way;
        let OccluderOutline::Compound(parts) = &occluder.outline else {
            visit(occluder, is_one_way, self.shape(&occluder.outline, is_one_way));
            return;
        };
        for (place, part) in parts {
            let offset = self.layout.lattice().lift(self.ground_from_local * place.translation);
            let origin = self.origin + offset;
            if !is_in_reach(origin) {
                visit(part, is_one_way, Err(describe(BAD_POINT, place.translation)));
                continue;
            }
            let ground_from_local = self.ground_from_local * Mat2::from(place.rotation);
            Self { origin, ground_from_local, ..*self }.for_each_shape(part, is_one_way, visit);
        }
    }

    /// Lays an outline that is no compound on the ground.
    fn shape(&self, outline: &OccluderOutline, is_one_way: bool) -> Result<Shape, Fault> {
        let line = if is_one_way { Form::OneWayLine } else { Form::Line };
        let axes = self.ground_from_local;
        let x_axis = axes.x_axis;
        let y_axis = axes.y_axis;
        let has_area = axes.is_finite() && x_axis.as_dvec2().perp_dot(y_axis.as_dvec2()) != 0.0;
        check(has_area, "an Occluder with a zero or non-finite scale", [x_axis, y_axis])?;
        match outline {
            OccluderOutline::Compound(_) => unreachable!("its parts are visited one by one"),
            OccluderOutline::Line(points) => self.outline(line, points),
            OccluderOutline::Polygon(points) => self.outline(Form::Polygon, points),
            OccluderOutline::GroundCircle(radius) => {
                self.circle(radius.in_tiles(self.layout, BAD_RADIUS)?)
            }
            &OccluderOutline::LocalCircle(radius) => {
                self.local_circle(check_amount(BAD_RADIUS, radius)?)
            }
            OccluderOutline::TileSides(sides) => {
                let steps = sides.steps(self.layout.shape())?;
                check(steps != 0, TOO_FEW_POINTS, 0)?;
                let lattice = self.layout.lattice();
                let cell = self.layout.snap(self.origin).cell;
                let edges = set_bits(steps.into()).map(|side| lattice.side(cell, side as usize));
                Ok(Shape::from_edges(line, edges, self.slack(1.0)))
            }
        }
    }

    fn outline(&self, form: Form, points: &[Vec2]) -> Result<Shape, Fault> {
        let is_closed = form == Form::Polygon;
        let least_points = if is_closed { 3 } else { 2 };
        check(points.len() >= least_points, TOO_FEW_POINTS, points.len())?;
        if points.len() > Occluder::MAX_POINTS {
            return Err((
                "an Occluder past the limit on points",
                format!("over {}", Occluder::MAX_POINTS),
            ));
        }
        let mut reach = 0_f32;
        for &point in points {
            let offset = self.ground_from_local * point;
            if !is_in_reach(offset) {
                return Err(describe(BAD_POINT, point));
            }
            reach = reach.max(offset.abs().max_element());
        }

        let origin = self.layout.lattice().to_ground(self.origin);
        let place = |index: usize| origin + self.ground_from_local * points[index % points.len()];
        // A mirrored line keeps the side that is its left in its own space.
        let is_mirrored = (self.ground_from_local.determinant() < 0.0) != self.is_left_handed;
        let edge_count = if is_closed { points.len() } else { points.len() - 1 };
        let edges = (0..edge_count).map(|index| {
            let from = place(index);
            let to = place(index + 1);
            if is_mirrored { [to, from] } else { [from, to] }
        });
        Ok(Shape::from_edges(form, edges, self.slack(reach)))
    }

    /// A circle in local units. If the two axes have different scales, it becomes a polygon.
    fn local_circle(&self, radius: f32) -> Result<Shape, Fault> {
        let x_axis = self.ground_from_local.x_axis;
        let y_axis = self.ground_from_local.y_axis;
        let scale = x_axis.length();
        let distortion = (x_axis.perp() - y_axis).length().min((x_axis.perp() + y_axis).length());
        if distortion <= ROUNDNESS * scale {
            return self.circle(radius * scale);
        }
        let points: Vec<_> = arc(0.0, TAU).map(|point| point * radius).collect();
        self.outline(Form::Polygon, &points)
    }

    fn circle(&self, radius: f32) -> Result<Shape, Fault> {
        check(is_in_reach(Vec2::splat(radius)), "an Occluder with too large a radius", radius)?;
        Ok(Shape::circle(self.layout.lattice().to_ground(self.origin), radius, self.slack(radius)))
    }

    /// The slack of a shape that reaches this far from the origin.
    fn slack(&self, reach: f32) -> f32 {
        slack_at(self.layout, self.origin.abs() + reach)
    }
}

impl Obstacle for Occluder {
    type Value = PlacedShapes;
    type Stamp = Slots;

    const IS_SHAPE: bool = true;

    fn read(&self, site: &Site, warnings: &mut Warnings) -> Option<PlacedShapes> {
        let entity = site.inputs.entity;
        let local_space = LocalSpace::at(site);
        let material = site.inputs.material.read(site.space(), warnings);
        let mut shapes = PlacedShapes::new();
        local_space.for_each_shape(self, false, &mut |part, is_one_way, shape| {
            let Some(shape) = warnings.accept(entity, shape, "it blocks nothing") else { return };
            if is_one_way && shape.form != Form::OneWayLine {
                let fault = ("a one-way Occluder that is no line", "a solid shape".into());
                const CONSEQUENCE: &str = "it blocks from every side. Use `Occluder::polyline`";
                warnings.report(entity, fault, CONSEQUENCE);
            }
            let mut cell = None;
            if matches!(part.outline, OccluderOutline::TileSides(_)) {
                check_edge(site, warnings);
                cell = Some(local_space.layout.snap(local_space.origin).cell);
            }
            shapes.push(PlacedShape {
                entity: Some(entity),
                cell,
                ..PlacedShape::new(shape, material)
            });
        });
        (!shapes.is_empty()).then_some(shapes)
    }

    fn cells(shapes: &PlacedShapes, site: &Site) -> Bounds {
        let rect = shapes.iter().fold(Rect::EMPTY, |rect, placed| rect.union(placed.shape.rect));
        site.space().layout.lattice().cells_under(rect)
    }

    fn stamp(shapes: PlacedShapes, obstacles: &mut Obstacles) -> Slots {
        shapes.into_iter().map(|placed| obstacles.shapes.insert(placed)).collect()
    }

    fn erase(slots: &Slots, obstacles: &mut Obstacles) {
        for &slot in slots {
            obstacles.shapes.remove(slot);
        }
    }

    fn is_stamped(shapes: &PlacedShapes, slots: &Slots, obstacles: &Obstacles) -> bool {
        slots.iter().map(|&slot| obstacles.shapes.get(slot)).eq(shapes)
    }
}

/// Warns about the edge of a tile whose entity is not plainly on one.
fn check_edge(site: &Site, warnings: &mut Warnings) {
    let entity = site.inputs.entity;
    let body = site.pose.body;
    if site.pose.space == SpaceId::OPEN_GROUND {
        const CONSEQUENCE: &str =
            "its tile is one world unit wide. Put `SightMap` or `FogOfWar` on the tilemap";
        warnings.report_for_group(
            None,
            entity,
            describe("the edge of a tile but no map", body),
            CONSEQUENCE,
        );
    }
    let layout = &site.space().layout;
    let from_centre = body - layout.snap(body).cell.as_vec2();
    if layout.lattice() == Lattice::Square && from_centre.abs().max_element() > ON_BORDER {
        const CONSEQUENCE: &str =
            "its wall may be a tile off. Put it on a tile's centre, or use `Occluder::segment`";
        let fault = describe("an `Occluder::edge`, but stands between two tiles", body);
        warnings.report(entity, fault, CONSEQUENCE);
    }
}
