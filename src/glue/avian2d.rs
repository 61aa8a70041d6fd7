//! Turns the colliders of avian2d into obstacles.
//!
//! Most of avian's shapes have an [`Occluder`] that matches them exactly. Any other convex shape, such as a capsule,
//! becomes a polygon through its outermost points.

use std::f32::consts::TAU;

use avian2d::{
    parry::{
        math::Pose,
        shape::{Shape, SupportMap, Triangle, TypedShape},
    },
    prelude::*,
};
use bevy::prelude::*;

use super::physics::{self, Physics, SCALING_DETAIL, is_same_scale};
use crate::{
    obstacles::{FlatPiece, Geometry, Occluder},
    space::SightPlane,
};

/// In how many directions a curved outline is measured.
const DIRECTIONS: u8 = 64;

/// A side of an outline gets another point if the shape bulges past it by more than this share of its size.
const MAX_BULGE: f32 = 2e-3;

/// Makes the colliders of avian2d block sight, light and noise. Add it after [`SightlinePlugin`](crate::SightlinePlugin).
///
/// ```
/// use avian2d::prelude::*;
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
///     let sight = SightlinePlugin::default();
///     app.add_plugins((PhysicsPlugins::default(), sight, Avian2dSightPlugin::new(Layer::Scenery)));
/// }
/// ```
#[doc(alias = "physics", alias = "collider")]
#[derive(Clone, Copy, Debug)]
pub struct Avian2dSightPlugin {
    layers: LayerMask,
}

impl Default for Avian2dSightPlugin {
    /// Colliders on any layer block.
    fn default() -> Self {
        Self::new(LayerMask::ALL)
    }
}

impl Avian2dSightPlugin {
    /// Only the colliders that are members of one of these layers block.
    pub fn new(layers: impl Into<LayerMask>) -> Self {
        Self { layers: layers.into() }
    }
}

impl Plugin for Avian2dSightPlugin {
    fn build(&self, app: &mut App) {
        super::check_has_sight::<Self>(app);
        physics::plugin::<Avian>(app, self.layers.0, PhysicsSystems::Last);
    }
}

/// The [`Physics`] of avian2d.
struct Avian;

impl Physics for Avian {
    type Collider = Collider;
    type Layers = CollisionLayers;
    type ColliderOf = ColliderOf;
    type Sensor = Sensor;
    type ColliderDisabled = ColliderDisabled;

    const PLANE: SightPlane = SightPlane::XY;

    fn memberships(layers: &CollisionLayers) -> u32 {
        layers.memberships.0
    }

    fn body(collider_of: &ColliderOf) -> Entity {
        collider_of.body
    }

    fn geometry(collider: &Collider) -> Geometry {
        let collider = collider.clone();
        Geometry::Flat(Box::new(move |scale| {
            let mut scaled = collider.clone();
            if !is_same_scale(scaled.scale().extend(0.0), scale.extend(0.0)) {
                scaled.set_scale(scale, SCALING_DETAIL);
            }
            let mut pieces = Vec::new();
            add_pieces(&*scaled.shape_scaled().0, Pose::IDENTITY, &mut pieces);
            pieces
        }))
    }
}

/// Adds the pieces of a shape that has the given pose within its collider.
fn add_pieces(shape: &dyn Shape, pose: Pose, pieces: &mut Vec<FlatPiece>) {
    let corners = |triangle: &Triangle| [triangle.a, triangle.b, triangle.c];
    let occluder = match shape.as_typed_shape() {
        TypedShape::Ball(ball) => Occluder::circle(ball.radius),
        TypedShape::Cuboid(cuboid) => Occluder::rectangle(2.0 * cuboid.half_extents),
        TypedShape::Segment(segment) => Occluder::segment(segment.a, segment.b),
        TypedShape::Triangle(triangle) => Occluder::polygon(corners(triangle)),
        TypedShape::ConvexPolygon(polygon) => Occluder::polygon(polygon.points().iter().copied()),
        TypedShape::Polyline(line) => {
            Occluder::segments(line.segments().map(|segment| [segment.a, segment.b]))
        }
        TypedShape::HeightField(field) => {
            Occluder::segments(field.segments().map(|segment| [segment.a, segment.b]))
        }
        TypedShape::TriMesh(mesh) => {
            Occluder::triangles(mesh.triangles().map(|triangle| corners(&triangle)))
        }
        TypedShape::Voxels(voxels) => {
            let half_size = voxels.voxel_size() / 2.0;
            let filled = voxels.voxels().filter(|voxel| !voxel.state.is_empty());
            Occluder::triangles(
                filled.flat_map(|voxel| triangles_of_rectangle(voxel.center, half_size)),
            )
        }
        TypedShape::Compound(compound) => {
            // Loaders cut a wall into triangles, which must not hide each other.
            let mut triangles = Vec::new();
            for (part_pose, part) in compound.shapes() {
                match part.as_triangle() {
                    Some(triangle) => triangles.push(corners(&triangle.transformed(part_pose))),
                    None => add_pieces(&*part.0, pose * *part_pose, pieces),
                }
            }
            Occluder::triangles(triangles)
        }
        TypedShape::HalfSpace(half_space) => {
            let along_border = (pose.rotation * half_space.normal).perp();
            pieces.push(FlatPiece::Border(pose.translation, along_border));
            return;
        }
        // Capsules, ellipses, regular polygons and all with round corners are convex.
        _ => match shape.as_support_map() {
            Some(convex) => Occluder::polygon(outline_of(convex)),
            None => {
                let bounds = shape.compute_aabb(&pose);
                pieces.push(FlatPiece::Unknown(Rect::from_corners(bounds.mins, bounds.maxs)));
                return;
            }
        },
    };

    let place = Isometry2d::new(pose.translation, Rot2::radians(pose.rotation.angle()));
    pieces.push(FlatPiece::Known(Occluder::compound([(place, occluder)])));
}

fn triangles_of_rectangle(centre: Vec2, Vec2 { x, y }: Vec2) -> [[Vec2; 3]; 2] {
    let [a, b, c, d] =
        [vec2(-x, -y), vec2(x, -y), vec2(x, y), vec2(-x, y)].map(|corner| centre + corner);
    [[a, b, c], [a, c, d]]
}

/// Returns the outermost points of a convex shape in many directions, anticlockwise.
fn outline_of(convex: &dyn SupportMap) -> Vec<Vec2> {
    let outermost = |direction: Vec2| convex.local_support_point(direction);
    // No direction is along an axis, where a straight side has no one outermost point.
    let directions =
        (0..DIRECTIONS).map(|step| (f32::from(step) + 0.5) / f32::from(DIRECTIONS) * TAU);
    let mut rough: Vec<_> = directions.map(Vec2::from_angle).map(outermost).collect();
    rough.dedup();

    // The long sides of a slim ellipse lie between two of those directions.
    let mut outline = Vec::new();
    for (&from, &to) in rough.iter().zip(rough.iter().cycle().skip(1)) {
        outline.push(from);
        if let Some(outwards) = (from - to).perp().try_normalize() {
            let between = outermost(outwards);
            if (between - from).dot(outwards) > MAX_BULGE * from.length() {
                outline.push(between);
            }
        }
    }

    // A shape with no area must still make a polygon.
    if outline.len() < 3 {
        outline.extend([outline[0]; 2]);
    }
    outline
}

#[cfg(test)]
mod tests {
    use avian2d::parry::shape::{Ball, Cuboid};

    use super::*;

    #[test]
    fn the_outline_of_a_box_is_its_four_corners() {
        let outline = outline_of(&Cuboid::new(vec2(2.0, 1.0)));
        assert_eq!(outline, [vec2(2.0, 1.0), vec2(-2.0, 1.0), vec2(-2.0, -1.0), vec2(2.0, -1.0)]);
    }

    #[test]
    fn the_outline_of_a_ball_has_one_point_in_each_direction() {
        // Between two of the points the ball bulges by 1 - cos(π / 64) = 0.0012 of its radius, which needs no more.
        let outline = outline_of(&Ball::new(3.0));
        assert_eq!(outline.len(), usize::from(DIRECTIONS));
        assert!(outline.iter().all(|point| (point.length() - 3.0).abs() < 1e-5));
    }
}
