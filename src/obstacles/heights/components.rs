//! The components that say how high an entity or the ground is.

use bevy::prelude::*;

use crate::{placement::Placement, space::SightMap};

/// How far an entity reaches above the ground, in tiles: low cover, a crouching thief, a flyer.
///
/// | On | It is | Without it |
/// |---|---|---|
/// | [`Opaque`](crate::Opaque), [`Occluder`](crate::Occluder), [`MapWalls`](crate::MapWalls), [`MapEdges`](crate::MapEdges) | The top, which a line of sight can pass over. | It blocks at every height. |
/// | [`Haze`](crate::Haze), [`Foliage`](crate::Foliage) | The top, which a line of sight can pass over. | It is there at every height. |
/// | [`Target`](crate::Target) | The top, which is what must be in view. | 1 |
/// | [`Observer`](crate::Observer), [`LightSource`](crate::LightSource) | The height of the eye or the lamp, unless it has an [`EyeHeight`]. | 1 |
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, crate_tile: Entity, thief: Entity, hawk: Entity) {
/// commands.entity(crate_tile).insert((Opaque, Height(0.75)));
/// // The thief is hidden just behind the crate, and does not see over it either.
/// commands.entity(thief).insert(Height(0.5));
/// // The hawk sees over hills, and is seen over them.
/// commands.entity(hawk).insert(Height(8.0));
/// # }
/// ```
///
/// Heights never change range or cone, which are measured on the ground.
#[doc(alias = "cover", alias = "crouch")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct Height(pub f32);

impl Default for Height {
    /// The height of a unit that has no such component.
    fn default() -> Self {
        Self(1.0)
    }
}

/// How far above the ground an entity sees or shines from, in tiles, if that is not its [`Height`].
///
/// Use it for a periscope, or for a thief who peeks over cover and stays hidden.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct EyeHeight(pub f32);

impl Default for EyeHeight {
    /// The eye height of a unit that has neither this nor a [`Height`].
    fn default() -> Self {
        Self(1.0)
    }
}

/// Raises the ground of the tile that this entity is on, in tiles: a hill, a cliff, a watchtower.
///
/// The ground hides what lies behind it, and lifts whatever stands on it. Where several raise one
/// tile, the highest counts. [`Covers`](crate::Covers) makes it larger, and
/// [`MapElevation`](crate::MapElevation) gives a whole map its ground at once.
///
/// The lowest ground is at 0. For a pit, raise what is around it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::Elevation;
/// # fn setup(mut commands: Commands, tower_tile: Entity) {
/// commands.entity(tower_tile).insert(Elevation(3.0));
/// # }
/// ```
#[doc(alias = "hill", alias = "cliff")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Elevation(pub f32);

impl Default for Elevation {
    /// The lowest ground.
    fn default() -> Self {
        Self(0.0)
    }
}

/// Gives a map the rule of strategy games: ground that is higher than the eye is not seen, and nor
/// is what stands on it, unless that flies. Light does not climb there either.
///
/// An eye is 1 above its ground by default, so a cliff must be higher than 1 to hide its top. From
/// up there all the low ground in range is seen, also at the foot of the cliff.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{HighGround, MapElevation};
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// let cliff = MapElevation::from_fn(uvec2(64, 64), |tile| if tile.x > 40 { 2.0 } else { 0.0 });
/// commands.entity(tilemap).insert((cliff, HighGround::default()));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct HighGround {
    /// A target flies if its [`Height`] is at least this. The default is 3.
    pub flying_height: f32,
}

impl Default for HighGround {
    fn default() -> Self {
        Self { flying_height: 3.0 }
    }
}

impl HighGround {
    /// Sets [`flying_height`](Self::flying_height).
    pub fn with_flying_height(self, flying_height: f32) -> Self {
        Self { flying_height }
    }
}
