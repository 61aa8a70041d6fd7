use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{Layout, terrain::Obstacles};

/// Makes a tilemap a map, with walls and distances in tiles. On a level entity it does so for all
/// the tilemaps under it, and next to a [`MapGrid`](crate::MapGrid) it needs no tilemap.
///
/// Tilemaps of one name are layers of one map. What was explored is kept under the name, so give
/// each level its own. Sight does not cross from one map to another.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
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

/// Puts an entity and its descendants on the map of this name.
///
/// Without it an entity is on its ancestor's map, else the one that contains it, else the nearest.
/// While the named map is absent, the entity neither sees nor is seen.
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

/// An index into [`Maps`], good until they are next rebuilt.
pub(crate) type MapId = u32;

pub(crate) struct Map {
    pub name: String,
    /// The layer whose grid the map has.
    pub base: Entity,
    pub layout: Layout,
    pub terrain: Obstacles,
}

impl Map {
    pub(super) fn new(name: String, base: Entity, layout: Layout) -> Self {
        Self { name, base, layout, terrain: Obstacles::new(&layout) }
    }

    /// Whether this is the open ground that stands in when there is no map.
    pub fn is_void(&self) -> bool {
        self.base == Entity::PLACEHOLDER
    }
}

/// An entity with a `MapGrid`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Layer {
    pub map: Option<MapId>,
    pub layout: Layout,
}

/// The maps of this update, oldest first. There is always at least one.
#[derive(Resource)]
pub(crate) struct Maps {
    pub all: Vec<Map>,
    pub layers: EntityHashMap<Layer>,
    /// The map of each entity that has a `SightMap`, if that map is present.
    pub holders: EntityHashMap<Option<MapId>>,
    /// A map came, went or changed its grid in this update, so every `MapId` from before is void.
    pub rebuilt: bool,
    /// A map or layer moved or changed in this update, so every position must be read again.
    pub moved: bool,
    /// Counts the updates in which `moved` was set.
    pub revision: u32,
}

impl Default for Maps {
    fn default() -> Self {
        let (layers, holders) = default();
        Self { all: vec![Self::void()], layers, holders, rebuilt: false, moved: false, revision: 0 }
    }
}

impl Maps {
    pub(super) fn void() -> Map {
        Map::new(String::new(), Entity::PLACEHOLDER, Layout::default())
    }

    pub fn iter(&self) -> impl Iterator<Item = (MapId, &Map)> {
        (0..).zip(&self.all)
    }

    pub fn named(&self, name: &str) -> Option<MapId> {
        self.iter().find(|(_, map)| map.name == name && !map.is_void()).map(|(id, _)| id)
    }

    /// The map meant when none is named: the one with the default name, or else the oldest.
    pub fn main(&self) -> MapId {
        self.named("").unwrap_or(0)
    }

    /// The map that contains a world position, or else the nearest. The oldest wins a tie.
    #[inline]
    pub fn nearest(&self, world: Vec2) -> MapId {
        if self.all.len() == 1 { 0 } else { self.nearest_of_many(world) }
    }

    #[inline(never)]
    fn nearest_of_many(&self, world: Vec2) -> MapId {
        let distances = self.iter().map(|(id, map)| (id, map.layout.distance_to(world)));
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(id, _)| id)
    }

    /// The map of an entity that has a `SightMap`.
    pub fn held_by(&self, holder: Entity) -> Option<MapId> {
        self.holders.get(&holder).copied().flatten()
    }
}

impl std::ops::Index<MapId> for Maps {
    type Output = Map;

    #[inline]
    fn index(&self, id: MapId) -> &Map {
        &self.all[id as usize]
    }
}

impl std::ops::IndexMut<MapId> for Maps {
    #[inline]
    fn index_mut(&mut self, id: MapId) -> &mut Map {
        &mut self.all[id as usize]
    }
}
