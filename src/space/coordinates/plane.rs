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
    /// That of 2D games.
    #[default]
    XY,
    /// The ground of 3D games.
    XZ,
}

impl SightPlane {
    #[inline]
    pub(crate) fn project(self, point: Vec3) -> Vec2 {
        if self == Self::XY { point.xy() } else { point.xz() }
    }

    /// How far a point is over the plane.
    #[cfg(feature = "render")]
    pub(crate) fn height_of(self, point: Vec3) -> f32 {
        if self == Self::XY { point.z } else { point.y }
    }

    pub(crate) fn lift(self, point: Vec2) -> Vec3 {
        if self == Self::XY { point.extend(0.0) } else { vec3(point.x, 0.0, point.y) }
    }

    /// Whether it is an entity's local x and z that lie on the ground, and not its x and y.
    #[inline]
    pub(crate) fn is_upright(self, transform: &Affine3A) -> bool {
        let back = transform.matrix3.z_axis;
        self == Self::XZ && back.xz().length_squared() > 1e-6 * back.length_squared()
    }

    /// What a transform does on the ground.
    #[inline]
    pub(crate) fn flatten(self, transform: &Affine3A) -> Affine2 {
        let axes = transform.matrix3;
        let second = if self.is_upright(transform) { axes.z_axis } else { axes.y_axis };
        // A node that is rolled onto its side has its y on the ground, and not its x.
        let is_rolled = self == Self::XZ
            && axes.x_axis.y.abs() * axes.y_axis.length()
                > axes.y_axis.y.abs() * axes.x_axis.length() + 1e-6;
        let first = if is_rolled && self.is_upright(transform) { axes.y_axis } else { axes.x_axis };
        let [x, y, origin] =
            [first, second, transform.translation].map(|axis| self.project(axis.into()));
        Affine2::from_cols(x, y, origin)
    }

    /// The way that an entity with no `Facing` looks. One that lies flat is a sprite if it `is_on_tilemap`, and else a
    /// model that is turned about its x, as the armatures of glTF files are.
    #[inline]
    pub(crate) fn forward(self, transform: &Affine3A, is_on_tilemap: bool) -> Vec2 {
        let axes = transform.matrix3;
        let right = self.project(axes.x_axis.into());
        match self {
            _ if self.is_upright(transform) => self.project((-axes.z_axis).into()),
            Self::XZ if !is_on_tilemap => -right.perp(),
            _ => right,
        }
    }
}
