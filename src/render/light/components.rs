//! The `DrawLight` component.

use bevy::prelude::*;

use crate::{display::ShownMaps, space::SightMap};

/// Draws the light of a map or a world: its [`Ambient`](crate::Ambient), and each [`LightSource`](crate::LightSource) with its shadows.
///
/// What looks lit is lit by the rule of sight, to within a tile. Under a [`FogOfWar`](crate::FogOfWar),
/// lamps show only on the tiles that the camera's team sees.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Ambient, DrawLight, LightSource};
/// # fn setup(mut commands: Commands, map: Entity) {
/// commands.entity(map).insert((Ambient(0.1), DrawLight::default()));
/// let torch = LightSource::new(5.0).with_falloff(0.6).with_color(Color::srgb(1.0, 0.8, 0.5));
/// commands.spawn((torch, Transform::from_xyz(64.0, 32.0, 0.0)));
/// # }
/// ```
///
/// It multiplies what is under it, on the same `RenderLayers` as a [`FogOverlay`](crate::FogOverlay).
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap, ShownMaps)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct DrawLight {
    /// The tint where there is no light at all: a dark blue by default.
    pub dark: Color,
    /// The tint at an `Ambient` of 1: white by default.
    pub ambient: Color,
    /// Its world z. What has a higher z is not darkened. The default of 890 is under the fog.
    pub z: f32,
}

impl Default for DrawLight {
    fn default() -> Self {
        Self { dark: Color::srgb(0.2, 0.22, 0.36), ambient: Color::WHITE, z: 890.0 }
    }
}

impl DrawLight {
    /// Sets [`dark`](Self::dark).
    pub fn with_dark(self, dark: impl Into<Color>) -> Self {
        Self { dark: dark.into(), ..self }
    }

    /// Sets [`ambient`](Self::ambient).
    pub fn with_ambient(self, ambient: impl Into<Color>) -> Self {
        Self { ambient: ambient.into(), ..self }
    }

    /// Sets [`z`](Self::z).
    pub fn with_z(self, z: f32) -> Self {
        Self { z, ..self }
    }
}
