//! The colliders of a physics engine, as obstacles. Nothing here knows which engine that is.
//!
//! A collider is read anew whenever it moves. In 2D it becomes the shapes that an `Occluder` would
//! have. In 3D each shape also has a [`Span`] of heights, and a collider can be the floor of a
//! storey, or the ground.
//!
//! `flat.rs` reads 2D colliders, and `solid.rs` 3D ones. `surfaces.rs` sorts the triangles of a
//! mesh into faces, floors and ground, and `walls.rs` joins the upright ones. All of them add to
//! one [`Reader`].

#[cfg(feature = "avian2d")]
mod flat;
#[cfg(feature = "avian3d")]
mod solid;
#[cfg(feature = "avian3d")]
mod surfaces;
#[cfg(feature = "avian3d")]
mod walls;

use bevy::prelude::*;

use super::{
    Material, Obstacles, Occluder,
    shapes::{Fill, PlacedShape, PlacedShapes, Slots, Span},
    stamping::{Obstacle, Site},
};
use crate::{
    geometry::Shape,
    grid::Bounds,
    placement::Placement,
    support::warnings::{Fault, Warnings},
};

#[cfg(feature = "avian2d")]
pub(crate) use flat::FlatPiece;
#[cfg(feature = "avian3d")]
pub(crate) use solid::SolidPiece;

/// How far a half-space reaches from its entity, in tiles.
const HALF_SPACE_REACH: f32 = 4096.0;

/// Makes its entity's collider an obstacle. A physics plugin puts it on the colliders that block,
/// so it is in no save.
#[derive(Component)]
#[require(Placement)]
#[component(clone_behavior = Ignore)]
pub(crate) struct ColliderObstacle {
    pub geometry: Geometry,
    /// The entity that it is a part of, if that is another.
    pub body: Option<Entity>,
}

/// A function that returns the pieces of a collider at a scale, in its entity's local space.
pub(crate) enum Geometry {
    #[cfg(feature = "avian2d")]
    Flat(Box<dyn Fn(Vec2) -> Vec<FlatPiece> + Send + Sync>),
    #[cfg(feature = "avian3d")]
    Solid(Box<dyn Fn(Vec3) -> Vec<SolidPiece> + Send + Sync>),
}

/// The shapes and the cells of a collider in one space.
pub(super) struct Reading {
    shapes: PlacedShapes,
    cells: Cells,
    /// A rectangle on the ground around the collider. It also holds the shapes that are on other
    /// storeys.
    rect: Rect,
}

pub(super) struct Stamp {
    pub slots: Slots,
    cells: Cells,
}

/// What a collider puts on cells, beside its shapes.
#[derive(Default, PartialEq)]
struct Cells {
    /// The cells of an upper storey that it is the floor of.
    floor: Vec<IVec2>,
    /// The cells that it is the ground of, with their elevation.
    ground: Vec<(IVec2, f32)>,
}

impl Cells {
    fn set(&self, is_there: bool, obstacles: &mut Obstacles) {
        for &cell in &self.floor {
            if obstacles.has_room_on(cell) {
                obstacles.set_slab(cell, is_there);
            }
        }
        for &(cell, elevation) in &self.ground {
            if obstacles.has_room_on(cell) {
                obstacles.set_elevation(cell, elevation, is_there);
            }
        }
    }
}

/// Collects the [`Reading`] of one collider at one site.
struct Reader<'a, 'w, 's> {
    site: &'a Site<'a, 'w, 's>,
    material: Material,
    body: Option<Entity>,
    reading: Reading,
    /// Why some part of the collider is [sealed](Self::seal).
    fault: Option<Fault>,
    /// A point that is not finite or too far away, so that some part of the collider is left out.
    lost_point: Option<String>,
}

impl Reader<'_, '_, '_> {
    fn add(&mut self, shape: Shape, span: Option<Span>) {
        self.reading.rect = self.reading.rect.union(shape.rect);
        let mut material = self.material;
        if let Some(span) = span {
            material =
                Material { height: Some(span.top), is_wall: false, opening: None, ..material };
        }
        self.reading.shapes.push(PlacedShape {
            entity: Some(self.site.inputs.entity),
            body: self.body.map(Entity::index),
            span: span.map(Box::new),
            ..PlacedShape::new(shape, material)
        });
    }

    /// Adds a shape in place of a piece that cannot be read. That piece may have walls anywhere, so
    /// nothing in it sees or is seen.
    fn seal(&mut self, shape: Shape, [bottom, top]: [f32; 2]) {
        self.add(shape, Some(Span { bottom, top, fill: Fill::Sealed }));
    }
}

impl Obstacle for ColliderObstacle {
    type Value = Reading;
    type Stamp = Stamp;

    const IS_SHAPE: bool = true;

    fn crosses_storeys(&self) -> bool {
        match self.geometry {
            #[cfg(feature = "avian2d")]
            Geometry::Flat(_) => false,
            #[cfg(feature = "avian3d")]
            Geometry::Solid(_) => true,
        }
    }

    fn read(&self, site: &Site, warnings: &mut Warnings) -> Option<Reading> {
        let entity = site.inputs.entity;
        let mut reader = Reader {
            site,
            material: site.inputs.material.read(site.space(), warnings),
            body: self.body,
            reading: Reading { shapes: default(), cells: default(), rect: Rect::EMPTY },
            fault: None,
            lost_point: None,
        };
        let transform = site.hierarchy.transform(entity);
        match &self.geometry {
            #[cfg(feature = "avian2d")]
            Geometry::Flat(pieces_at) => reader.read_flat(transform, pieces_at),
            #[cfg(feature = "avian3d")]
            Geometry::Solid(pieces_at) => reader.read_solid(transform, pieces_at),
        }
        if let Some(fault) = reader.fault {
            const CONSEQUENCE: &str = "nothing in the box around it sees or is seen. Give it a simpler \
                collider, or put it on a layer that does not block sight";
            warnings.report(entity, fault, CONSEQUENCE);
        }
        if let Some(point) = reader.lost_point {
            let fault = ("a collider with a point that is not finite, or too far away", point);
            warnings.report(entity, fault, "that part of it blocks nothing");
        }
        if reader.reading.rect.is_empty() { None } else { Some(reader.reading) }
    }

    fn cells(reading: &Reading, site: &Site) -> Bounds {
        site.space().layout.lattice().cells_under(reading.rect)
    }

    fn stamp(Reading { shapes, cells, .. }: Reading, obstacles: &mut Obstacles) -> Stamp {
        cells.set(true, obstacles);
        Stamp { slots: Occluder::stamp(shapes, obstacles), cells }
    }

    fn erase(stamp: &Stamp, obstacles: &mut Obstacles) {
        stamp.cells.set(false, obstacles);
        Occluder::erase(&stamp.slots, obstacles);
    }

    fn is_stamped(reading: &Reading, stamp: &Stamp, obstacles: &Obstacles) -> bool {
        reading.cells == stamp.cells
            && Occluder::is_stamped(&reading.shapes, &stamp.slots, obstacles)
    }
}
