//! Windows, arches and arrow slits.

use bevy::prelude::*;

use crate::{
    geometry::lowered,
    support::warnings::{Fault, check},
};

/// A gap right through a wall or a shape, between two heights above its ground: a window, an arch,
/// or the space under a gate. Sight, light and rays pass between those heights, and noise passes
/// too.
///
/// Put it next to [`Opaque`](crate::Opaque) or [`Occluder`](crate::Occluder). On a map's entity it
/// is for all of its [`MapWalls`](crate::MapWalls) and [`MapEdges`](crate::MapEdges). For glass,
/// add [`Muffles`](crate::Muffles).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, wall_tile: Entity) {
/// // A unit that stands is seen through it, and one that crouches is hidden by its sill.
/// commands.entity(wall_tile).insert((Opaque, Opening::new(0.75, 1.5)));
/// # }
/// ```
#[doc(alias = "window", alias = "arch")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Opening {
    /// The height of its sill, in tiles. A line at just that height passes.
    pub bottom: f32,
    /// The height of its lintel. A line at just that height is blocked.
    pub top: f32,
}

impl Default for Opening {
    /// A window that a unit of the default height looks through.
    fn default() -> Self {
        Self::new(0.75, 1.5)
    }
}

impl Opening {
    /// An opening from one height up to another.
    pub fn new(bottom: f32, top: f32) -> Self {
        Self { bottom, top }
    }

    pub(super) fn check(self) -> Result<Self, Fault> {
        let is_valid = 0.0 <= self.bottom && self.bottom < self.top && self.top.is_finite();
        check(is_valid, "an Opening that is upside down, negative or not finite", self)
    }

    /// Whether a line at a height above the ground passes through the opening.
    #[inline]
    pub(super) fn contains(self, height: f32) -> bool {
        lowered(self.bottom) <= height && self.is_above(height)
    }

    /// Whether the lintel is higher than a line.
    #[inline]
    pub(super) fn is_above(self, height: f32) -> bool {
        height < lowered(self.top)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_passes_at_the_sill_but_not_at_the_lintel() {
        let window = Opening::new(0.75, 1.5);
        let passes = [0.7, 0.75, 1.49, 1.5].map(|height| window.contains(height));
        assert_eq!(passes, [false, true, true, false]);
    }
}
