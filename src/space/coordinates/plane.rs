//! Flattens the 3D transforms of Bevy onto the plane in which sight works.
//!
//! In `XY` that only drops z. In `XZ` it depends on which of an entity's local axes points up:
//!
//! ```text
//! The entity is   Its local axes on the ground   Example
//! upright         x and z                        A 3D character
//! flat            x and y                        A tilemap that is turned onto the ground
//! rolled          y and z                        A node that lies on its side
//! ```

use bevy::{
    math::{Affine2, Affine3A},
    prelude::*,
};

/// The plane in which sight works. [`SightlinePlugin::with_plane`](crate::SightlinePlugin::with_plane) sets it.
///
/// | | `XY` | `XZ` |
/// |---|---|---|
/// | A `Vec2` that is a position, a [`Facing`](crate::Facing), an offset or a point of a shape | `(x, y)` | `(x, z)` |
/// | An entity with no `Facing` looks along | Its local +X | Its `Transform::forward` |
/// | Tile (x, y) of a [`MapGrid`](crate::MapGrid) that is not rotated | `(x, y, 0)` | `(x, 0, y)` |
///
/// ```
/// use bevy::prelude::*;
/// use bevy_sightline::{Observer, prelude::*};
///
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, SightlinePlugin::default().with_plane(SightPlane::XZ)));
///
/// let world = app.world_mut();
/// world.spawn((Observer::new(8.0).with_fov_degrees(90.0), Transform::from_xyz(0.0, 1.7, 0.0)));
/// let ahead = world.spawn((Target, Transform::from_xyz(0.0, 0.0, -5.0))).id();
/// app.update();
/// assert!(app.world().entity(ahead).contains::<Visible>());
/// ```
///
/// Heights come from [`Height`](crate::Height) and [`Elevation`](crate::Elevation), and y counts only with
/// [`AltitudeFromTransform`](crate::AltitudeFromTransform). A tilemap must be turned so that its local XY lies on the
/// ground. An entity on it that is turned likewise is read as it is in 2D.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SightPlane {
    /// The plane of 2D games.
    #[default]
    XY,
    /// The ground of 3D games.
    XZ,
}

/// Allows for the rounding of a rotation by a right angle.
const ROTATION_TOLERANCE: f32 = 1e-6;

impl SightPlane {
    /// Drops the coordinate of a point that is not in the plane.
    #[inline]
    pub(crate) fn project(self, point: Vec3) -> Vec2 {
        if self == Self::XY { point.xy() } else { point.xz() }
    }

    /// How far a point is over the plane.
    #[cfg(feature = "render")]
    pub(crate) fn height_of(self, point: Vec3) -> f32 {
        if self == Self::XY { point.z } else { point.y }
    }

    /// The 3D position of a point of the plane.
    pub(crate) fn lift(self, point: Vec2) -> Vec3 {
        if self == Self::XY { point.extend(0.0) } else { vec3(point.x, 0.0, point.y) }
    }

    /// Whether an entity's local z lies along the ground. If not, the entity lies flat, as all do in 2D.
    #[inline]
    pub(crate) fn is_upright(self, transform: &Affine3A) -> bool {
        let back = transform.matrix3.z_axis;
        self == Self::XZ && back.xz().length_squared() > ROTATION_TOLERANCE * back.length_squared()
    }

    /// The 2D transform that a 3D transform amounts to on the ground.
    #[inline]
    pub(crate) fn flatten(self, transform: &Affine3A) -> Affine2 {
        let axes = transform.matrix3;
        let (first_axis, second_axis) = if !self.is_upright(transform) {
            (axes.x_axis, axes.y_axis)
        } else if is_rolled(axes) {
            (axes.y_axis, axes.z_axis)
        } else {
            (axes.x_axis, axes.z_axis)
        };
        Affine2::from_cols(
            self.project(first_axis.into()),
            self.project(second_axis.into()),
            self.project(transform.translation.into()),
        )
    }

    /// The direction in which an entity with no `Facing` looks.
    #[inline]
    pub(crate) fn forward(self, transform: &Affine3A, is_on_tilemap: bool) -> Vec2 {
        let axes = transform.matrix3;
        if self.is_upright(transform) {
            return self.project((-axes.z_axis).into());
        }
        let right = self.project(axes.x_axis.into());
        if self == Self::XZ && !is_on_tilemap {
            // This is no sprite, but a model that is turned about its x, as the armatures of glTF files are.
            return -right.perp();
        }
        right
    }
}

/// Whether an entity's local x points up or down more steeply than its local y.
#[inline]
fn is_rolled(axes: Mat3A) -> bool {
    // Both slopes are multiplied by the two lengths, which avoids a division.
    let x_slope = axes.x_axis.y.abs() * axes.y_axis.length();
    let y_slope = axes.y_axis.y.abs() * axes.x_axis.length();
    x_slope > y_slope + ROTATION_TOLERANCE
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn the_two_axes_that_lie_on_the_ground_are_kept() {
        // Each local axis has a length of its own, which shows where it ends up.
        let scale = Affine3A::from_scale(vec3(2.0, 3.0, 5.0));
        let upright = (Affine3A::IDENTITY, vec2(2.0, 5.0));
        let flat = (Affine3A::from_rotation_x(FRAC_PI_2), vec2(2.0, 3.0));
        let rolled = (Affine3A::from_rotation_z(-FRAC_PI_2), vec2(3.0, 5.0));

        for (rotation, lengths) in [upright, flat, rolled] {
            let on_ground = SightPlane::XZ.flatten(&(rotation * scale)).matrix2;
            assert!(on_ground.abs_diff_eq(Mat2::from_diagonal(lengths), 1e-5), "{on_ground}");
        }
    }

    #[test]
    fn sprites_look_along_x_and_models_along_negative_z() {
        assert_eq!(SightPlane::XY.forward(&Affine3A::IDENTITY, false), Vec2::X);
        assert_eq!(SightPlane::XZ.forward(&Affine3A::IDENTITY, false), Vec2::NEG_Y);

        let flat = Affine3A::from_rotation_x(FRAC_PI_2);
        assert_eq!(SightPlane::XZ.forward(&flat, true), Vec2::X);
        assert_eq!(SightPlane::XZ.forward(&flat, false), Vec2::NEG_Y);
    }
}
