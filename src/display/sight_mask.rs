//! The `SightMask` component. `render::mask` draws it.

use bevy::prelude::*;

use super::Viewer;
use crate::space::Length;

/// Makes a camera show only what some observers see, to the pixel. It needs no map.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::SightMask;
/// # fn setup(mut commands: Commands, player: Entity) {
/// commands.spawn((Camera2d, SightMask::from_observers([player]).with_softness(0.5)));
/// # }
/// ```
///
/// It shows the floor on which they would see a plain target with [`ExactSight`](crate::ExactSight),
/// and the walls and solid shapes that face them. Darkness, haze and foliage count by tile, and are smoothed.
#[doc(alias = "line of sight shadows", alias = "visibility mask")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SightMask {
    /// Whose view it shows. By default that is every observer of the camera's team and its allies.
    ///
    /// With a list, the camera's fog and [`HideWhenUnseen`](crate::HideWhenUnseen) also follow only the listed observers.
    #[entities]
    pub observers: Option<Vec<Entity>>,
    /// The width of an edge, which lies on the side that is seen. The default of 0 is sharp.
    pub softness: Length,
    /// What covers the rest: black by default. With some transparency, the rest is only dimmed.
    pub color: Color,
    /// Its world z. What has a higher z always shows. The default of 910 is above the fog.
    pub z: f32,
}

impl Default for SightMask {
    fn default() -> Self {
        Self { observers: None, softness: Length::Tiles(0.0), color: Color::BLACK, z: 910.0 }
    }
}

impl SightMask {
    /// Shows what these observers see, whatever their teams.
    pub fn from_observers(observers: impl IntoIterator<Item = Entity>) -> Self {
        Self { observers: Some(observers.into_iter().collect()), ..default() }
    }

    /// Sets [`softness`](Self::softness).
    pub fn with_softness(self, softness: impl Into<Length>) -> Self {
        Self { softness: softness.into(), ..self }
    }

    /// Sets [`color`](Self::color).
    pub fn with_color(self, color: impl Into<Color>) -> Self {
        Self { color: color.into(), ..self }
    }

    /// Sets [`z`](Self::z).
    pub fn with_z(self, z: f32) -> Self {
        Self { z, ..self }
    }

    /// Returns the listed observers, unless the debugger shows a team in their place.
    pub(crate) fn observers_for(&self, viewer: &Viewer) -> Option<&[Entity]> {
        if viewer.is_forced { None } else { self.observers.as_deref() }
    }
}
