//! Reads each `Occluder`, and lays its shape on the ground of its map.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{Occluder, PlacedShape, occluder::OccluderOutline, primitives::arc};
use crate::{
    geometry::{Form, Lattice, Shape},
    grid::{Bounds, set_bits},
    obstacles::{
        Obstacles,
        stamping::{Obstacle, Site},
    },
    space::{Layout, SpaceId, is_in_reach},
    warnings::{Fault, Warnings, check, check_amount, describe},
};

/// How much thicker a shape must be to close what rounding may open, this far from the first tile.
pub(super) fn slack_at(layout: &Layout, furthest: Vec2) -> f32 {
    2.5e-4 + 2.0 * layout.rounding_at(furthest)
}

/// An entity's local space, on the ground of its map.
struct LocalSpace<'a> {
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

    fn shape(&self, occluder: &Occluder) -> Result<Shape, Fault> {
        let line = if occluder.is_one_way { Form::OneWayLine } else { Form::Line };
        let axes = self.ground_from_local;
        let x_axis = axes.x_axis;
        let y_axis = axes.y_axis;
        let has_area = axes.is_finite() && x_axis.as_dvec2().perp_dot(y_axis.as_dvec2()) != 0.0;
        check(has_area, "an Occluder with a zero or non-finite scale", [x_axis, y_axis])?;
        const BAD_RADIUS: &str = "an Occluder with a negative or non-finite radius";
        match &occluder.outline {
            OccluderOutline::Line(points) => self.outline(line, points),
            OccluderOutline::Polygon(points) => self.outline(Form::Polygon, points),
            OccluderOutline::GroundCircle(radius) => {
                self.circle(radius.in_tiles(self.layout, BAD_RADIUS)?)
            }
            &OccluderOutline::LocalCircle(radius) => {
                let radius = check_amount(BAD_RADIUS, radius)?;
                let scale = x_axis.length();
                let stretch =
                    (x_axis.perp() - y_axis).length().min((x_axis.perp() + y_axis).length());
                if stretch <= 1e-4 * scale {
                    return self.circle(radius * scale);
                }
                self.outline(
                    Form::Polygon,
                    &Vec::from_iter(arc(0.0, TAU).map(|point| point * radius)),
                )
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
        check(points.len() >= 2 + usize::from(is_closed), TOO_FEW_POINTS, points.len())?;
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
                return Err(describe(
                    "an Occluder with a point that is not finite, or too far away",
                    point,
                ));
            }
            reach = reach.max(offset.abs().max_element());
        }

        let origin = self.layout.lattice().to_ground(self.origin);
        let place = |index: usize| origin + self.ground_from_local * points[index % points.len()];
        // A mirrored line keeps the side that is its left in its own space.
        let turn = usize::from((self.ground_from_local.determinant() < 0.0) != self.is_left_handed);
        let edges = (0..points.len() - usize::from(!is_closed))
            .map(|i| [place(i + turn), place(i + 1 - turn)]);
        Ok(Shape::from_edges(form, edges, self.slack(reach)))
    }

    fn circle(&self, radius: f32) -> Result<Shape, Fault> {
        check(is_in_reach(Vec2::splat(radius)), "an Occluder with too large a radius", radius)?;
        Ok(Shape::circle(self.layout.lattice().to_ground(self.origin), radius, self.slack(radius)))
    }

    fn slack(&self, reach: f32) -> f32 {
        slack_at(self.layout, self.origin.abs() + reach)
    }
}

const TOO_FEW_POINTS: &str = "an Occluder with too few points: a line needs 2, and a polygon 3";

impl Obstacle for Occluder {
    type Value = PlacedShape;
    /// Its slot among the shapes of its space.
    type Stamp = u32;

    const IS_SHAPE: bool = true;

    fn read(&self, site: &Site, warnings: &mut Warnings) -> Option<PlacedShape> {
        let entity = site.inputs.entity;
        let local_space = LocalSpace::at(site);
        let shape = warnings.accept(entity, local_space.shape(self), "it blocks nothing")?;
        if self.is_one_way && shape.form != Form::OneWayLine {
            let fault = ("a one-way Occluder that is no line", "a solid shape".into());
            warnings.report(entity, fault, "it blocks from every side. Use `Occluder::polyline`");
        }
        let mut cell = None;
        if matches!(self.outline, OccluderOutline::TileSides(_)) {
            check_edge(site, warnings);
            cell = Some(local_space.layout.snap(local_space.origin).cell);
        }
        let material = site.inputs.material.read(site.space(), warnings);
        Some(PlacedShape { shape, material, entity: Some(entity), cell })
    }

    fn cells(placed: &PlacedShape, site: &Site) -> Bounds {
        site.space().layout.lattice().cells_under(placed.shape.rect)
    }

    fn stamp(placed: PlacedShape, obstacles: &mut Obstacles) -> u32 {
        obstacles.shapes.insert(placed)
    }

    fn erase(&slot: &u32, obstacles: &mut Obstacles) {
        obstacles.shapes.remove(slot);
    }

    fn is_stamped(placed: &PlacedShape, &slot: &u32, obstacles: &Obstacles) -> bool {
        obstacles.shapes.get(slot) == placed
    }
}

/// Warns about the edge of a tile whose entity is not plainly on one.
fn check_edge(site: &Site, warnings: &mut Warnings) {
    let entity = site.inputs.entity;
    let body = site.pose.body;
    if site.pose.space == SpaceId::OPEN_GROUND {
        const SO: &str =
            "its tile is one world unit wide. Put `SightMap` or `FogOfWar` on the tilemap";
        warnings.report_for_group(
            None,
            entity,
            describe("the edge of a tile but no map", body),
            SO,
        );
    }
    let layout = &site.space().layout;
    let from_centre = body - layout.snap(body).cell.as_vec2();
    if layout.lattice() == Lattice::Square && from_centre.abs().max_element() > 0.499 {
        const SO: &str =
            "its wall may be a tile off. Put it on a tile's centre, or use `Occluder::segment`";
        let fault = describe("an `Occluder::edge`, but stands between two tiles", body);
        warnings.report(entity, fault, SO);
    }
}
