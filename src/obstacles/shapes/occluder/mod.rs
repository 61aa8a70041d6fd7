//! The `Occluder` component.
//!
//! This file has its plain constructors, `primitives.rs` those from Bevy's 2D primitives, and
//! `meshes.rs` those from loose segments and triangles. `placing.rs` turns an occluder into shapes
//! on the ground.

mod meshes;
pub(super) mod placing;
mod primitives;

use bevy::prelude::*;

use super::tile_sides::TileSides;
use crate::{placement::Placement, space::Length};

/// Blocks sight and light with a shape: a thin wall, a swinging door or a rock.
///
/// The shape is in its entity's local space, and follows its `Transform`. It works with a map or
/// with none, and can change or go at any time. A [`Height`](crate::Height) makes it low cover.
///
/// ```
/// # use bevy::{math::CompassQuadrant, prelude::*};
/// # use bevy_sightline::Occluder;
/// # fn setup(mut commands: Commands, tile: Entity) {
/// // A door with its hinge at the entity, which opens when you rotate it.
/// commands.spawn((Occluder::segment(Vec2::ZERO, vec2(32.0, 0.0)), Transform::default()));
/// // A pillar with the size of its mesh or collider.
/// commands.spawn((Occluder::from(Circle::new(12.0)), Transform::from_xyz(80.0, 0.0, 0.0)));
/// // A thin wall on one side of a tile.
/// commands.entity(tile).insert(Occluder::edge(CompassQuadrant::East));
/// # }
/// ```
///
/// A shape hides what is behind it. It does not hide what stands in it, and an observer in it sees
/// out. An entity's own shape never stops its sight or its light, and never hides it.
#[doc(alias = "collider", alias = "shadow caster")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Occluder {
    outline: OccluderOutline,
    is_one_way: bool,
}

impl Default for Occluder {
    /// A square of one unit.
    fn default() -> Self {
        Self::rectangle(Vec2::ONE)
    }
}

/// A saved `Occluder` holds these variants, so they must stay.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(no_field_bounds)]
#[type_path = "bevy_sightline::occluder"]
pub(super) enum OccluderOutline {
    Line(Vec<Vec2>),
    Polygon(Vec<Vec2>),
    /// It is round on the ground, whatever the transform.
    GroundCircle(Length),
    /// It is round in its entity's local space.
    LocalCircle(f32),
    TileSides(TileSides),
    Compound(Vec<(Isometry2d, Occluder)>),
}

impl Occluder {
    /// The most points that a line or a polygon may have. Split a longer outline among entities.
    pub const MAX_POINTS: usize = 16_384;

    fn new(outline: OccluderOutline) -> Self {
        Self { outline, is_one_way: false }
    }

    /// A straight line between two points.
    pub fn segment(from: Vec2, to: Vec2) -> Self {
        Self::polyline([from, to])
    }

    /// A line through two or more points. To close a room, end it where it starts.
    pub fn polyline(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(OccluderOutline::Line(bounded(points)))
    }

    /// A solid rectangle of this width and height, centred on the entity.
    pub fn rectangle(size: Vec2) -> Self {
        let Vec2 { x, y } = size / 2.0;
        Self::polygon([vec2(x, y), vec2(-x, y), vec2(-x, -y), vec2(x, -y)])
    }

    /// A solid polygon of three or more points, in either order. It may be concave.
    ///
    /// For a room, use a [`polyline`](Self::polyline): whoever is inside a polygon is seen from
    /// outside.
    pub fn polygon(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(OccluderOutline::Polygon(bounded(points)))
    }

    /// A solid circle around the entity. Like the other shapes it is in local units, and scales as
    /// a mesh does.
    pub fn circle(radius: f32) -> Self {
        Self::new(OccluderOutline::LocalCircle(radius))
    }

    /// A solid circle that lies on the ground, so on an isometric map it is an ellipse on the
    /// screen.
    ///
    /// A plain number is in **tiles**, and the entity's scale does not change it.
    pub fn ground_circle(radius: impl Into<Length>) -> Self {
        Self::new(OccluderOutline::GroundCircle(radius.into()))
    }

    /// Several shapes on one entity, each at a place of its own.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::Occluder;
    /// let gateposts = [-16.0, 16.0].map(|x| (Isometry2d::from_xy(x, 0.0), Occluder::circle(4.0)));
    /// let gate = Occluder::compound(gateposts);
    /// ```
    pub fn compound(parts: impl IntoIterator<Item = (Isometry2d, Self)>) -> Self {
        Self::new(OccluderOutline::Compound(parts.into_iter().collect()))
    }

    /// A thin wall on one side of the tile that the entity is on. The side is a `CompassQuadrant`,
    /// a `CompassOctant` or a `Dir2`, and turns with the map, not with the entity.
    ///
    /// | Map | Its sides |
    /// |---|---|
    /// | Square | North, east, south and west. East is towards higher x. |
    /// | Isometric | The same, or as they are drawn: south-east is towards higher x. |
    /// | Hexes in rows | East, west and the four diagonals, as they are drawn. |
    /// | Hexes in columns | North, south and the four diagonals, as they are drawn. |
    ///
    /// [`MapEdges`](crate::MapEdges) holds many such walls with no entities.
    pub fn edge(side: impl Into<Dir2>) -> Self {
        Self::edges([side])
    }

    /// A thin wall on each of several sides of the tile. See [`edge`](Self::edge).
    pub fn edges(sides: impl IntoIterator<Item = impl Into<Dir2>>) -> Self {
        Self::new(OccluderOutline::TileSides(sides.into_iter().collect()))
    }

    /// Makes a line clear from the left of its direction, like one-way glass. It still blocks from
    /// the right. The [`edge`](Self::edge) of a tile becomes clear from that tile's side.
    pub fn one_way(self) -> Self {
        Self { is_one_way: true, ..self }
    }
}

/// Collects at most one point past the limit, which is enough for the warning, however many there
/// are.
fn bounded(points: impl IntoIterator<Item = Vec2>) -> Vec<Vec2> {
    points.into_iter().take(Occluder::MAX_POINTS + 1).collect()
}
