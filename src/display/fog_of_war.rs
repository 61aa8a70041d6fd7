//! The `FogOfWar` component, and how its colours are mixed into the tint of a tile.

use std::time::Duration;

use bevy::prelude::*;

use super::{FogLevels, ShownMaps, Viewer};
use crate::space::SightMap;

/// Draws the local team's fog on a tilemap or one of Bevy's `TilemapChunk`s, or on all of those
/// under a level entity or a [`SightWorld`](crate::SightWorld).
///
/// It only draws: walls and [`Explored`](crate::Explored) come from the [`SightMap`] that
/// it requires, so outside a world each named map needs its own. Each tint multiplies a tile's own colour.
///
/// ```
/// # use std::time::Duration;
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// let fog = FogOfWar::default().with_explored(Color::srgb(0.3, 0.3, 0.3));
/// commands.entity(tilemap).insert(fog.with_fade(Duration::from_millis(200)));
/// # }
/// ```
#[doc(alias = "shroud", alias = "FOW")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap, ShownMaps)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogOfWar {
    /// While this is off, tiles have their own colours. Exploring goes on.
    pub enabled: bool,
    /// The tint of tiles in sight. White, the default, changes nothing.
    pub visible: Color,
    /// The tint of tiles seen before: a dim blue by default.
    pub explored: Color,
    /// The tint of tiles never seen: black by default. `Color::NONE` makes them transparent.
    pub unexplored: Color,
    /// The real time that a tile takes to change its look. None by default.
    pub fade: Duration,
}

impl Default for FogOfWar {
    fn default() -> Self {
        Self {
            enabled: true,
            visible: Color::WHITE,
            explored: Color::srgb(0.38, 0.41, 0.52),
            unexplored: Color::BLACK,
            fade: Duration::ZERO,
        }
    }
}

impl FogOfWar {
    /// Sets [`enabled`](Self::enabled).
    pub fn with_enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// Sets [`visible`](Self::visible).
    pub fn with_visible(self, tint: impl Into<Color>) -> Self {
        Self { visible: tint.into(), ..self }
    }

    /// Sets [`explored`](Self::explored).
    pub fn with_explored(self, tint: impl Into<Color>) -> Self {
        Self { explored: tint.into(), ..self }
    }

    /// Sets [`unexplored`](Self::unexplored).
    pub fn with_unexplored(self, tint: impl Into<Color>) -> Self {
        Self { unexplored: tint.into(), ..self }
    }

    /// Sets [`fade`](Self::fade).
    pub fn with_fade(self, fade: Duration) -> Self {
        Self { fade, ..self }
    }

    /// Whether the fog is drawn. Both the game and the debugger can turn it off.
    pub(crate) fn is_shown_to(&self, viewer: &Viewer) -> bool {
        self.enabled && viewer.has_fog
    }

    /// Returns the tints to draw with. While the fog is not shown they are white, and change nothing.
    pub(crate) fn palette(&self, viewer: &Viewer) -> Palette {
        if !self.is_shown_to(viewer) {
            return Palette { unexplored: Vec4::ONE, explored: Vec4::ONE, visible: Vec4::ONE };
        }
        Palette {
            unexplored: self.unexplored.to_linear().to_vec4(),
            explored: self.explored.to_linear().to_vec4(),
            visible: self.visible.to_linear().to_vec4(),
        }
    }
}

/// The tint for each state of the fog, in linear colour.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Palette {
    pub unexplored: Vec4,
    pub explored: Vec4,
    pub visible: Vec4,
}

impl Palette {
    /// Returns the tint of a tile, which may be fading between states.
    pub fn tint(&self, levels: FogLevels) -> Vec4 {
        // With the level squared, a fade looks even to the eye. Both ends stay exact.
        let mix = |from: Vec4, to: Vec4, level: f32| from.lerp(to, level * level);
        let if_explored = mix(self.explored, self.visible, levels.visible);
        mix(self.unexplored, if_explored, levels.explored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_fade_goes_a_quarter_of_the_way_in_linear_colour() {
        let palette =
            Palette { unexplored: Vec4::ZERO, explored: Vec4::splat(0.5), visible: Vec4::ONE };
        let tint = |explored, visible| palette.tint(FogLevels { explored, visible }).x;
        assert_eq!(tint(0.0, 0.0), 0.0);
        assert_eq!(tint(0.5, 0.0), 0.125);
        assert_eq!(tint(1.0, 0.5), 0.625);
        assert_eq!(tint(1.0, 1.0), 1.0);
    }
}
