//! Turns the colliders of avian3d into obstacles.
//!
//! Each shape becomes a convex solid or a list of triangles. A curved shape, such as a capsule, becomes the convex solid
//! through its outermost points.

use std::f32::consts::{PI, TAU};

use avian3d::{
    parry::{
        math::Pose,
        shape::{Shape, SupportMap, Triangle, TypedShape},
        transformation::try_convex_hull,
    },
    prelude::*,
};
use bevy::prelude::*;

use super::physics::{self, Physics, SCALING_DETAIL, is_same_scale};
use crate::{
    obstacles::{Geometry, SolidPiece},
    space::SightPlane,
};

/// A curved solid is measured in this many directions around its axis, and half as many from pole to pole.
const DIRECTIONS: u8 = 24;

/// Makes the colliders of avian3d block sight, light and noise. Add it after [`SightlinePlugin`](crate::SightlinePlugin).
///
/// ```
/// use avian3d::prelude::*;
/// use bevy::prelude::*;
/// use bevy_sightline::prelude::*;
///
/// #[derive(PhysicsLayer, Default)]
/// enum Layer {
///     #[default]
///     Scenery,
///     Units,
/// }
///
/// fn plugin(app: &mut App) {
///     let sight = SightlinePlugin::default().with_plane(SightPlane::XZ);
///     app.add_plugins((PhysicsPlugins::default(), sight, Avian3dSightPlugin::new(Layer::Scenery)));
/// }
/// ```
#[doc(alias = "physics", alias = "collider")]
#[derive(Clone, Copy, Debug)]
pub struct Avian3dSightPlugin {
    layers: LayerMask,
}

impl Default for Avian3dSightPlugin {
    /// Colliders on any layer block.
    fn default() -> Self {
        Self::new(LayerMask::ALL)
    }
}

impl Avian3dSightPlugin {
    /// Only the colliders that are members of one of these layers block.
    pub fn new(layers: impl Into<LayerMask>) -> Self {
        Self { layers: layers.into() }
    }
}

impl Plugin for Avian3dSightPlugin {
    fn build(&self, app: &mut App) {
        super::check_has_sight::<Self>(app);
        physics::plugin::<Avian>(app, self.layers.0, PhysicsSystems::Last);
    }
}

/// The [`Physics`] of avian3d.
struct Avian;

impl Physics for Avian {
    type Collider = Collider;
    type Layers = CollisionLayers;
    type ColliderOf = ColliderOf;
    type Sensor = Sensor;
    type ColliderDisabled = ColliderDisabled;

    const PLANE: SightPlane = SightPlane::XZ;

    fn memberships(layers: &CollisionLayers) -> u32 {
        layers.memberships.0
    }

    fn body(collider_of: &ColliderOf) -> Entity {
        collider_of.body
    }

    fn geometry(collider: &Collider) -> Geometry {
        let collider = collider.clone();
        Geometry::Solid(Box::new(move |scale| {
            let mut scaled = collider.clone();
            if !is_same_scale(scaled.scale(), scale) {
                scaled.set_scale(scale, SCALING_DETAIL);
            }
            let mut pieces = Vec::new();
            add_pieces(&*scaled.shape_scaled().0, Pose::IDENTITY, &mut pieces);
            pieces
        }))
    }
}

/// Adds the pieces of a shape that has the given pose within its collider.
fn add_pieces(shape: &dyn Shape, pose: Pose, pieces: &mut Vec<SolidPiece>) {
    let corners =
        |triangle: Triangle| [triangle.a, triangle.b, triangle.c].map(|corner| pose * corner);
    let convex = |points: &[Vec3], is_round| SolidPiece::Convex {
        points: points.iter().map(|&point| pose * point).collect(),
        is_round,
        faces_of,
    };
    let piece = match shape.as_typed_shape() {
        TypedShape::Cuboid(cuboid) => convex(&cuboid.local_aabb().vertices(), false),
        TypedShape::ConvexPolyhedron(hull) => convex(hull.points(), false),
        TypedShape::Triangle(triangle) => SolidPiece::Surface(vec![corners(*triangle)]),
        TypedShape::TriMesh(mesh) => SolidPiece::Surface(mesh.triangles().map(corners).collect()),
        TypedShape::HeightField(field) => {
            SolidPiece::Ground(field.triangles().map(corners).collect())
        }
        TypedShape::Voxels(voxels) => {
            let (points, indices) = voxels.to_trimesh();
            let triangle = |indices: [u32; 3]| indices.map(|index| pose * points[index as usize]);
            SolidPiece::Surface(indices.into_iter().map(triangle).collect())
        }
        TypedShape::HalfSpace(half_space) => {
            SolidPiece::Border(pose.translation, pose.rotation * half_space.normal)
        }
        TypedShape::Compound(compound) => {
            for (part_pose, part) in compound.shapes() {
                add_pieces(&*part.0, pose * *part_pose, pieces);
            }
            return;
        }
        // A wire hides nothing.
        TypedShape::Segment(_) | TypedShape::Polyline(_) => return,
        // Balls, capsules, cylinders, cones and all with round edges are convex.
        _ => match shape.as_support_map() {
            Some(solid) => convex(&points_on(solid), true),
            None => SolidPiece::Unknown(shape.compute_aabb(&pose).vertices()),
        },
    };
    pieces.push(piece);
}

/// Returns the outermost points of a convex solid in many directions.
fn points_on(solid: &dyn SupportMap) -> Vec<Vec3> {
    let mut points =
        vec![solid.local_support_point(Vec3::Y), solid.local_support_point(Vec3::NEG_Y)];
    for around in spread_angles(DIRECTIONS, TAU).map(Vec2::from_angle) {
        // The tilt counts from the upper pole, so its x is the height and its y the distance from the axis.
        for tilt in spread_angles(DIRECTIONS / 2, PI).map(Vec2::from_angle) {
            let direction = vec3(around.x * tilt.y, tilt.x, around.y * tilt.y);
            points.push(solid.local_support_point(direction));
        }
    }
    points.dedup_by(|a, b| a.abs_diff_eq(*b, 1e-5));
    points
}

/// Cuts an angle into `count` equal parts, and returns the middle of each.
///
/// That keeps the directions off the axes, where a flat side has no one outermost point.
fn spread_angles(count: u8, whole: f32) -> impl Iterator<Item = f32> {
    (0..count).map(move |step| (f32::from(step) + 0.5) / f32::from(count) * whole)
}

/// Returns the triangles of the convex hull of some points, if they have one.
fn faces_of(points: &[Vec3]) -> Option<Vec<[Vec3; 3]>> {
    let (corners, faces) = try_convex_hull(points).ok()?;
    Some(faces.into_iter().map(|face| face.map(|index| corners[index as usize])).collect())
}

#[cfg(test)]
mod tests {
    use avian3d::parry::shape::Ball;

    use super::*;

    #[test]
    fn a_ball_is_measured_at_its_poles_and_on_a_grid_between_them() {
        let points = points_on(&Ball::new(3.0));
        assert_eq!(points.len(), 2 + 24 * 12);
        assert!(points.iter().all(|point| (point.length() - 3.0).abs() < 1e-5));
    }
}
