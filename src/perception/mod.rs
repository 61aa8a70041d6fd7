//! The components that tune what an observer notices: [`Perception`], and the [`SightLayers`] that it names.
//!
//! They are only data. The stages that they affect read them.

mod layers;

use std::f32::consts::PI;

use bevy::prelude::*;

pub use self::layers::SightLayers;
use crate::{changes::watch_removal, space::Length};

/// What an observer makes out, beyond its range and cone: in the dark, right behind it, through glass or
/// under a disguise. An entity without it has the defaults.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Observer, prelude::*};
/// # fn setup(mut commands: Commands) {
/// let perception = Perception::default().with_dark_range(3.0).with_near_range(1.0);
/// commands.spawn((Observer::new(7.0).with_fov_degrees(75.0), perception));
/// # }
/// ```
#[doc(alias = "darkvision", alias = "night vision", alias = "detector", alias = "true sight")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Perception {
    /// How far it sees places that are fully dark. The default is 1.5 tiles.
    pub dark_range: Length,
    /// How far it sees in all directions, even outside its cone. Walls, haze and concealment still apply
    /// within this range, but darkness does not. By default it has no near range.
    pub near_range: Option<Length>,
    /// Whether it ignores [`Concealment`](crate::Concealment), also with its [`Sense`](crate::Sense).
    pub is_detector: bool,
    /// It sees and hears only the targets with one of these layers. Its fog is unchanged. The default is all layers.
    pub notices: SightLayers,
    /// Targets with one of these layers are its enemies, even if they are allies or
    /// [`Neutral`](crate::Neutral): a comrade's body, or an open safe. By default there are none.
    pub suspects: SightLayers,
    /// It sees through the walls, shapes, haze and foliage with one of these layers, and its
    /// [`LightSource`](crate::LightSource) shines through them. By default there are none.
    pub sees_through: SightLayers,
    /// The full angle of its cone from bottom to top, in radians, centred on the level of its eye. A target is
    /// in it if any part of its height is. By default it sees straight up and down.
    pub vertical_fov: f32,
    /// How fast its [`Awareness`](crate::Awareness) fills for a target that barely shows, from 0 to 1. The rate rises
    /// to 1 with the [share in view](crate::Sight::share_in_view). The default is 1, so cover slows nothing.
    pub in_cover: f32,
}

impl Default for Perception {
    fn default() -> Self {
        Self {
            dark_range: Length::Tiles(1.5),
            near_range: None,
            is_detector: false,
            notices: SightLayers::ALL,
            suspects: SightLayers::NONE,
            sees_through: SightLayers::NONE,
            vertical_fov: PI,
            in_cover: 1.0,
        }
    }
}

impl Perception {
    /// Sets [`dark_range`](Self::dark_range).
    pub fn with_dark_range(self, range: impl Into<Length>) -> Self {
        Self { dark_range: range.into(), ..self }
    }

    /// Sets [`near_range`](Self::near_range).
    pub fn with_near_range(self, range: impl Into<Length>) -> Self {
        Self { near_range: Some(range.into()), ..self }
    }

    /// Sets [`is_detector`](Self::is_detector).
    pub fn with_detector(self, is_detector: bool) -> Self {
        Self { is_detector, ..self }
    }

    /// Sets [`notices`](Self::notices).
    pub fn with_notices(self, layers: impl Into<SightLayers>) -> Self {
        Self { notices: layers.into(), ..self }
    }

    /// Sets [`suspects`](Self::suspects).
    pub fn with_suspects(self, layers: impl Into<SightLayers>) -> Self {
        Self { suspects: layers.into(), ..self }
    }

    /// Sets [`sees_through`](Self::sees_through).
    pub fn with_sees_through(self, layers: impl Into<SightLayers>) -> Self {
        Self { sees_through: layers.into(), ..self }
    }

    /// Sets [`vertical_fov`](Self::vertical_fov), in degrees: 60 is 30 up and 30 down.
    pub fn with_vertical_fov_degrees(self, degrees: f32) -> Self {
        Self { vertical_fov: degrees.to_radians(), ..self }
    }

    /// Sets [`in_cover`](Self::in_cover).
    pub fn with_in_cover(self, in_cover: f32) -> Self {
        Self { in_cover, ..self }
    }
}

pub(crate) fn plugin(app: &mut App) {
    watch_removal::<(Perception, SightLayers)>(app);
}
