//! What a game says about its maps.

use bevy::{ecs::entity::EntityHashSet, prelude::*};

/// Makes a tilemap a map, with walls and distances in tiles. On a level entity it does so for all
/// the tilemaps under it, and next to a [`MapGrid`](crate::MapGrid) it needs no tilemap.
///
/// Tilemaps of one name are layers of one map. What was explored is kept under the name, so give
/// each level its own. Sight crosses from one map to another only in a [`SightWorld`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// commands.entity(tilemap).insert(SightMap::named("cellar"));
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[component(on_remove = crate::changes::note_removal)]
#[type_path = "bevy_sightline"]
pub struct SightMap {
    /// Empty by default, in which case the name of an ancestor's `SightMap` applies, if any.
    pub name: String,
}

impl SightMap {
    /// A map with a name of its own.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

/// Joins the maps under this entity into one world, so that sight, light and fog cross their seams:
/// streamed chunks, the levels of an LDtk project, or the maps of a Tiled world.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, chunk: TilemapBundle) {
/// let world = commands.spawn((SightWorld::default(), FogOfWar::default())).id();
/// // Spawn and despawn chunks at any time. They need no name, and keep their fog.
/// commands.spawn((chunk, ChildOf(world)));
/// # }
/// ```
///
/// The maps may differ in size. Their grids must line up, and they must not overlap. A world has no
/// size, and takes memory only for what is loaded or explored.
///
/// For levels that lie over each other, put a `SightWorld` with another name on each level of the
/// other floor. [`OnMap`] then says which floor an entity is on.
#[doc(alias = "chunk", alias = "streaming")]
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap, Transform)]
#[cfg_attr(any(feature = "tilemap", feature = "render"), require(Visibility))]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SightWorld {
    /// Its fog is kept under this name. If that is empty, it has the name of its [`SightMap`].
    pub name: String,
    /// Whether ground that is not loaded is open floor. By default it is a wall, so that nothing is
    /// explored through walls that are still to come.
    pub open_when_unloaded: bool,
}

impl SightWorld {
    /// A world with a name of its own.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..default() }
    }

    /// Sets [`open_when_unloaded`](Self::open_when_unloaded).
    pub fn with_open_when_unloaded(self, open_when_unloaded: bool) -> Self {
        Self { open_when_unloaded, ..self }
    }
}

/// Puts an entity and its descendants on the map or the [world](SightWorld) of this name.
///
/// Without it an entity is on its ancestor's map, else the one that contains it, else the nearest.
/// While the named map is absent, the entity neither sees nor is seen. The map that the player's
/// observers are on is the [`CurrentMap`](crate::CurrentMap).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, player: Entity) {
/// // Taking the stairs:
/// commands.entity(player).insert(OnMap::new("attic"));
/// # }
/// ```
#[doc(alias = "floor")]
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct OnMap(pub String);

impl OnMap {
    /// Names the map.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }
}

/// Keeps a map out of sight updates while its walls are still arriving, so that nothing is explored through them.
///
/// Put it on the map's entity or an ancestor, and remove it when the level is complete. Until then
/// the entities on the map neither see nor are seen, and in a world it blocks sight.
///
/// Only a level that is built over several frames needs this. Walls that are added in the `Update`
/// after a loader has spawned their tilemap are in time, also with a fixed schedule.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::MapLoading;
/// # fn setup(mut commands: Commands, level: Entity) {
/// commands.entity(level).insert(MapLoading);
/// // Some frames later, when the last wall is there:
/// commands.entity(level).remove::<MapLoading>();
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[component(on_remove = crate::changes::note_removal)]
#[type_path = "bevy_sightline"]
pub struct MapLoading;

/// Says where the ground is under a tile's picture, in pixels from the picture's centre.
///
/// bevy_ecs_tilemap centres each picture on its tile, and that is where the ground is by default.
/// Tall isometric art, as Tiled shows it, stands on the bottom of its picture instead. For that,
/// the offset is `(0, -(picture height - grid height) / 2)`.
///
/// It goes on the map's entity or an ancestor.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{GroundOffset, SightMap};
/// # fn setup(mut commands: Commands, level: Entity) {
/// // The pictures are 352 pixels high, on a grid that is 110 high.
/// commands.entity(level).insert((SightMap::default(), GroundOffset(vec2(0.0, -121.0))));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct GroundOffset(pub Vec2);

/// Makes a map take its grid from this layer, and not from the one that the plugin would choose.
///
/// Put it on a tilemap, or on an ancestor of only that layer's tilemaps, as the map is spawned.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::GroundLayer;
/// # fn setup(mut commands: Commands, floor_tilemap: Entity) {
/// commands.entity(floor_tilemap).insert(GroundLayer);
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct GroundLayer;

/// A position given as a tile, which wins over the transform.
#[derive(Component, Clone, Copy, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(crate) struct TilePosition {
    pub tile: UVec2,
    /// The layer that the tile is counted on. Without one, it is the map's own grid.
    pub layer: Option<Entity>,
}

/// The layers that a loader has spawned in this frame. The set is cleared after `Update`.
///
/// A game adds their walls in `Update`. So a map that has only such layers counts as loading, or a
/// fixed step or an update on demand would explore it with no walls.
#[derive(Resource, Default)]
pub(crate) struct JustLoaded(pub EntityHashSet);
