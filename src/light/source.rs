//! The component that makes an entity give light.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::{placement::Placement, space::Length};

/// Lights the tiles around an entity that no wall shades, on a map with a low [`Ambient`](crate::Ambient).
///
/// The light changes what is seen. To draw it too, give the map a `DrawLight`. Where lights overlap,
/// the brightest counts. A wall is lit only on the side that the light is on.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::LightSource;
/// # fn setup(mut commands: Commands) {
/// let torch = LightSource::new(6.0).with_falloff(0.5);
/// commands.spawn((torch, Transform::from_xyz(64.0, 32.0, 0.0)));
/// commands.spawn((LightSource::new(9.0).with_fov_degrees(40.0), Transform::default()));
/// # }
/// ```
#[doc(alias = "torch", alias = "lamp", alias = "flashlight", alias = "spotlight")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[non_exhaustive]
#[type_path = "bevy_sightline::stealth"]
pub struct LightSource {
    /// How far the light reaches.
    pub range: Length,
    /// How brightly it lights a tile, from 0 to 1.
    pub intensity: f32,
    /// The outer fraction of the range over which it fades to nothing, from 0 to 1.
    pub falloff: f32,
    /// Whether it is switched on.
    pub enabled: bool,
    /// The full angle of its cone, in radians. It points the way that an observer would look, and lights
    /// the tiles whose centres are inside it. By default it shines all round.
    pub fov: f32,
    /// The colour in which `DrawLight` shows it: white by default. It changes nothing about what is seen,
    /// and on an HDR camera it can be brighter than white.
    pub color: Color,
}

impl Default for LightSource {
    /// A light that shines all round, for 8.5 tiles.
    fn default() -> Self {
        Self::new(8.5)
    }
}

impl LightSource {
    /// A light that shines all round, at full intensity right up to `range`.
    pub fn new(range: impl Into<Length>) -> Self {
        Self {
            range: range.into(),
            intensity: 1.0,
            falloff: 0.0,
            enabled: true,
            fov: TAU,
            color: Color::WHITE,
        }
    }

    /// Sets [`fov`](Self::fov), in degrees: 90 is 45 to each side.
    pub fn with_fov_degrees(self, degrees: f32) -> Self {
        Self { fov: degrees.to_radians(), ..self }
    }

    /// Sets [`color`](Self::color).
    pub fn with_color(self, color: impl Into<Color>) -> Self {
        Self { color: color.into(), ..self }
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
