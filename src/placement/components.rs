//! What a game says about where an entity stands and looks.

use bevy::prelude::*;

/// The world direction in which an entity looks. Without this component, that is the entity's local +X axis,
/// or its forward direction in the [XZ plane](crate::SightPlane).
///
/// It may have any length but zero.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Observer, prelude::*};
/// # fn setup(mut commands: Commands) {
/// // This art looks up, and is never rotated.
/// commands.spawn((Observer::new(6.0).with_fov_degrees(90.0), Facing(Vec2::Y), Sprite::default()));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct Facing(pub Vec2);

impl Default for Facing {
    fn default() -> Self {
        Self(Vec2::X)
    }
}

/// Moves where an entity sees from, or is seen at, in its local space as a child would be moved.
///
/// An offset that ends inside a wall stops at that wall's face, so nobody sees through a wall by
/// standing against it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::SightOffset;
/// # fn setup(mut commands: Commands, hero: Entity) {
/// // The sprite is 32 pixels high, and stands on its lower edge.
/// commands.entity(hero).insert(SightOffset::new(vec2(0.0, -12.0)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SightOffset {
    /// Where it sees or shines from.
    pub eye: Vec2,
    /// Where it is seen, and where it blocks sight.
    pub body: Vec2,
}

impl SightOffset {
    /// Moves the eye and the body together, such as to a sprite's feet.
    pub fn new(offset: Vec2) -> Self {
        Self { eye: offset, body: offset }
    }

    /// Sets [`eye`](Self::eye).
    pub fn with_eye(self, eye: Vec2) -> Self {
        Self { eye, ..self }
    }

    /// Sets [`body`](Self::body).
    pub fn with_body(self, body: Vec2) -> Self {
        Self { body, ..self }
    }
}

/// Makes an entity lie on a rectangle of tiles, centred on it: a building, a vehicle, a cloud.
///
/// [`Opaque`](crate::Opaque) and [`Haze`](crate::Haze) spread over all of them, and a
/// [`Target`](crate::Target) is seen when any of them is. The tiles do not stop the entity's own sight or
/// light. On a tile's centre, an even side reaches one tile further towards the higher index.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, house: Entity) {
/// commands.entity(house).insert((Opaque, Target, Covers(uvec2(3, 2))));
/// # }
/// ```
#[doc(alias = "footprint")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(super::LastCovers)]
#[type_path = "bevy_sightline"]
pub struct Covers(pub UVec2);

impl Default for Covers {
    /// One tile.
    fn default() -> Self {
        Self(UVec2::ONE)
    }
}

/// In a 3D game, makes the y of a unit's transform decide its [`Storey`](crate::Storey), and how far above
/// the ground it is. So it changes storeys as it climbs the stairs, and a drone looks over low walls and roofs.
///
/// That y is where its feet are, and its [`Height`](crate::Height) counts from there. A y of 0 is the height 0, and
/// one tile up is as long as a tile is wide. It is never below the ground. A unit that is more than a tile under the lowest
/// floor gets a warning, and neither sees nor is seen.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Observer, prelude::*};
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Observer::new(40.0), AltitudeFromTransform, Transform::from_xyz(4.0, 30.0, 9.0)));
/// # }
/// ```
#[doc(alias = "flying", alias = "drone")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct AltitudeFromTransform;
