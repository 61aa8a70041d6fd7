//! Reads each `Occluder`, and lays its shape on the ground of its map.

use std::f32::consts::TAU;

use bevy::{ecs::query::QueryData, prelude::*};

use super::{Occluder, PlacedShape, occluder::Outline, primitives::arc};
use crate::{
    geometry::{Form, Lattice, Shape, set_bits},
    map::{Hierarchy, Layout, MapId, Maps, PerMap, SightMap, TilePosition, is_in_reach},
    obstacles::{MaterialInputs, Obstacles},
    placement::{Member, Placement, Reading, Roster},
    warnings::{Fault, Warnings, check, check_amount, describe},
};

/// Where an entity's shape is kept.
pub(in crate::obstacles) struct ShapeSlot {
    map: MapId,
    slot: u32,
}

impl Member for ShapeSlot {
    fn map(&self) -> MapId {
        self.map
    }
}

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

impl LocalSpace<'_> {
    fn shape(&self, occluder: &Occluder) -> Result<Shape, Fault> {
        let line = if occluder.is_one_way { Form::OneWayLine } else { Form::Line };
        let axes = self.ground_from_local;
        let (x_axis, y_axis) = (axes.x_axis, axes.y_axis);
        let has_area = axes.is_finite() && x_axis.as_dvec2().perp_dot(y_axis.as_dvec2()) != 0.0;
        check(has_area, "an Occluder with a zero or non-finite scale", [x_axis, y_axis])?;
        const BAD_RADIUS: &str = "an Occluder with a negative or non-finite radius";
        match &occluder.outline {
            Outline::Line(points) => self.outline(line, points),
            Outline::Polygon(points) => self.outline(Form::Polygon, points),
            Outline::GroundCircle(radius) => self.circle(radius.in_tiles(self.layout, BAD_RADIUS)?),
            &Outline::LocalCircle(radius) => {
                let (radius, scale) = (check_amount(BAD_RADIUS, radius)?, x_axis.length());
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
            Outline::TileSides(sides) => {
                let steps = sides.steps(self.layout.shape())?;
                check(steps != 0, TOO_FEW_POINTS, 0)?;
                let (lattice, cell) = (self.layout.lattice(), self.layout.snap(self.origin).cell);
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

#[derive(QueryData)]
pub(in crate::obstacles) struct Inputs {
    occluder: &'static Occluder,
    placement: &'static Placement,
    material: MaterialInputs,
    tile_position: Option<&'static TilePosition>,
    has_transform: Has<Transform>,
}

// A pose has no scale, so a transform can change a shape and leave the placement as it was.
type Edited = Or<(
    Changed<Occluder>,
    Changed<Placement>,
    Changed<Transform>,
    (Without<Transform>, Changed<GlobalTransform>),
)>;

impl InputsItem<'_, '_> {
    fn place(
        &self,
        entity: Entity,
        maps: &Maps,
        hierarchy: &Hierarchy,
        is_map_expected: bool,
        warnings: &mut Warnings,
    ) -> Option<(MapId, PlacedShape)> {
        let pose = self.placement.pose(maps)?;
        let layout = &maps[pose.map].layout;
        // A bare tile is in the space of its tilemap.
        let layer = self.tile_position.and_then(|tile| tile.layer).filter(|_| !self.has_transform);
        let transform = hierarchy.transform(layer.unwrap_or(entity));
        let axes = maps.plane.flatten(&transform).matrix2;
        let [x_axis, y_axis] =
            [axes.x_axis, axes.y_axis].map(|axis| layout.direction_on_ground(axis));
        let space = LocalSpace {
            layout,
            origin: pose.body,
            ground_from_local: Mat2::from_cols(x_axis, y_axis),
            is_left_handed: maps.plane.is_upright(&transform),
        };
        let shape = warnings.accept(entity, space.shape(self.occluder), "it blocks nothing")?;
        if self.occluder.is_one_way && shape.form != Form::OneWayLine {
            let fault = ("a one-way Occluder that is no line", "a solid shape".into());
            warnings.report(entity, fault, "it blocks from every side. Use `Occluder::polyline`");
        }
        let is_edge = matches!(self.occluder.outline, Outline::TileSides(_));
        if is_edge && pose.map == MapId::OPEN_GROUND && !is_map_expected {
            const SO: &str =
                "its tile is one world unit wide. Put `SightMap` or `FogOfWar` on the tilemap";
            warnings.report_for_group(
                None,
                entity,
                describe("the edge of a tile but no map", pose.body),
                SO,
            );
        }
        let cell = is_edge.then(|| layout.snap(pose.body).cell);
        let is_on_border = |cell: IVec2| (pose.body - cell.as_vec2()).abs().max_element() > 0.499;
        if layout.lattice() == Lattice::Square && cell.is_some_and(is_on_border) {
            const SO: &str =
                "its wall may be a tile off. Put it on a tile's centre, or use `Occluder::segment`";
            let fault = describe("an `Occluder::edge`, but stands between two tiles", pose.body);
            warnings.report(entity, fault, SO);
        }
        let material = self.material.read(warnings);
        Some((pose.map, PlacedShape { shape, material, entity: Some(entity), cell }))
    }
}

pub(in crate::obstacles) fn stamp_occluders(
    (maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>),
    mut roster: ResMut<Roster<ShapeSlot>>,
    edited: Query<(Entity, Inputs), Edited>,
    (hierarchy, expected_maps): (Hierarchy, Query<(), With<SightMap>>),
    mut warnings: Warnings,
) {
    roster.bypass_change_detection().sync(
        &maps,
        edited.iter(),
        obstacles.bypass_change_detection(),
        |obstacles, entity, inputs, known| {
            let Some((map, placed)) =
                inputs.place(entity, &maps, &hierarchy, !expected_maps.is_empty(), &mut warnings)
            else {
                return Reading::Unusable;
            };
            let shapes = &mut obstacles[map].shapes;
            if known.is_some_and(|known| known.map == map && *shapes.get(known.slot) == placed) {
                return Reading::Kept;
            }
            Reading::New(ShapeSlot { map, slot: shapes.insert(placed) })
        },
        |obstacles, _, old| obstacles[old.map].shapes.remove(old.slot),
    );
}
