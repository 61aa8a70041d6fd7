use bevy::prelude::*;

use crate::{placement::Placement, space::Length};

/// Lights the tiles around an entity that no wall shades, on a map with a low [`Ambient`](crate::Ambient).
///
/// It changes what is seen. To draw it too, give the map a `DrawLight`. Where lights overlap, the brightest counts. A wall
/// is lit only on the side that the light is on.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::LightSource;
/// # fn setup(mut commands: Commands) {
/// let torch = LightSource::new(6.0).with_falloff(0.5);
/// commands.spawn((torch, Transform::from_xyz(64.0, 32.0, 0.0)));
/// # }
/// ```
#[doc(alias = "torch", alias = "lamp")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Placement)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct LightSource {
    /// How far it reaches.
    pub range: Length,
    /// How lit it makes a tile, from 0 to 1.
    pub intensity: f32,
    /// The outer fraction of the range over which it fades to nothing, from 0 to 1.
    pub falloff: f32,
    /// Whether it is switched on.
    pub enabled: bool,
}

impl LightSource {
    /// Full light right up to `range`.
    pub fn new(range: impl Into<Length>) -> Self {
        Self { range: range.into(), intensity: 1.0, falloff: 0.0, enabled: true }
    }

    /// Sets [`enabled`](Self::enabled).
    pub fn with_enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// Sets [`intensity`](Self::intensity).
    pub fn with_intensity(self, intensity: f32) -> Self {
        Self { intensity, ..self }
    }

    /// Sets [`falloff`](Self::falloff).
    pub fn with_falloff(self, falloff: f32) -> Self {
        Self { falloff, ..self }
    }
}

/// Narrows a [`LightSource`] to a cone that turns with its entity: a flashlight or a searchlight.
///
/// It points the way that an observer would look, and lights the tiles whose centres are inside it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{LightCone, LightSource};
/// # fn setup(mut commands: Commands, guard: Entity) {
/// commands.entity(guard).insert((LightSource::new(9.0), LightCone::degrees(40.0)));
/// # }
/// ```
#[doc(alias = "flashlight", alias = "spotlight")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(LightSource::new(8.5))]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct LightCone {
    /// Its full angle, in radians.
    pub angle: f32,
}

impl LightCone {
    /// A cone of this full angle: 90 is 45 to each side.
    pub fn degrees(degrees: f32) -> Self {
        Self { angle: degrees.to_radians() }
    }
}
