//! The spaces and maps that are present, and how to find one.

use std::{ops::Index, sync::Arc};

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    platform::collections::HashMap,
    prelude::*,
};

use super::{
    Layout, Map, MapId, MapOrWorld, MapPoint, SightPlane, Space, SpaceId, SpaceKey, is_in_reach,
    layers::Layer, parts::Members,
};
use crate::grid::{Bounds, RectIndex};

/// With more changed maps than this, it is cheaper to take everything as changed than to test each map.
const MAX_CHANGED_PLACES: usize = 16;

/// All spaces and maps. Index it with a [`SpaceId`] or a [`MapId`].
///
/// Every list of changes is for the current update.
#[derive(Resource)]
pub(crate) struct Spaces {
    pub plane: SightPlane,
    pub layers: EntityHashMap<Layer>,

    pub added_spaces: Vec<SpaceId>,
    pub removed_spaces: Vec<SpaceId>,
    /// The spaces for which [`Space::has_changed`] is set.
    pub changed_spaces: Vec<SpaceId>,
    pub added_maps: Vec<MapId>,
    pub removed_maps: Vec<MapId>,
    /// The maps that came, went, moved, or began or ended loading.
    pub changed_maps: Vec<MapId>,
    /// The layers that came, went or changed.
    pub changed_layers: EntityHashSet,
    /// The entities with a `SightMap` that hold another map than before, or none.
    pub changed_holders: Vec<Entity>,
    /// A map, a world or an awaited level began or ended loading.
    pub(super) has_loading_changed: bool,

    /// Indexed by id. A removed space stays here until its id is used again, and so does a map.
    pub(super) spaces: Vec<Space>,
    pub(super) maps: Vec<Map>,
    /// Oldest first, and without the open ground.
    pub(super) present_spaces: Vec<SpaceId>,
    pub(super) present_maps: Vec<MapId>,
    /// The ids that are free to be used again.
    pub(super) unused_spaces: Vec<SpaceId>,
    pub(super) unused_maps: Vec<MapId>,
    /// The highest `number` that a space or a map has been given.
    pub(super) last_number: u64,

    pub(super) maps_by_name: HashMap<Arc<str>, MapId>,
    pub(super) worlds_by_name: HashMap<Arc<str>, SpaceId>,
    /// The maps, by their rectangles in world coordinates.
    pub(super) maps_by_place: RectIndex<MapId>,
    /// What each entity with a `SightMap` holds, if that is present.
    pub(super) holders: EntityHashMap<MapOrWorld>,
    /// A level has `MapLoading` and no map yet, so nobody knows which ground it will cover.
    pub is_level_awaited: bool,
}

impl Spaces {
    pub fn new(plane: SightPlane) -> Self {
        let open_ground = Space::new(SpaceKey::of_open_ground(), default(), Members::None, 0);
        Self {
            plane,
            layers: default(),
            added_spaces: default(),
            removed_spaces: default(),
            changed_spaces: default(),
            added_maps: default(),
            removed_maps: default(),
            changed_maps: default(),
            changed_layers: default(),
            changed_holders: default(),
            has_loading_changed: false,
            spaces: vec![open_ground],
            maps: default(),
            present_spaces: default(),
            present_maps: default(),
            unused_spaces: default(),
            unused_maps: default(),
            last_number: 0,
            maps_by_name: default(),
            worlds_by_name: default(),
            maps_by_place: default(),
            holders: default(),
            is_level_awaited: false,
        }
    }

    /// The spaces that have maps, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (SpaceId, &Space)> {
        self.present_spaces.iter().map(|&id| (id, &self[id]))
    }

    /// The id of the open ground, and then the ids of the spaces that have maps.
    pub fn ids(&self) -> impl Iterator<Item = SpaceId> {
        [SpaceId::OPEN_GROUND].into_iter().chain(self.present_spaces.iter().copied())
    }

    /// The maps, oldest first.
    pub fn maps(&self) -> impl Iterator<Item = (MapId, &Map)> {
        self.present_maps.iter().map(|&id| (id, &self[id]))
    }

    /// The length that a list needs to be indexed by any [`SpaceId`].
    pub fn id_limit(&self) -> usize {
        self.spaces.len()
    }

    /// Whether a space is there for entities to stand in.
    #[inline]
    pub fn contains(&self, id: SpaceId) -> bool {
        self[id].is_present
    }

    /// The space of a key, if it is present.
    pub fn find(&self, key: &SpaceKey) -> Option<SpaceId> {
        let id = match key.size() {
            None => self.world_named(key.name())?,
            Some(UVec2::ZERO) => SpaceId::OPEN_GROUND,
            Some(_) => self[self.map_named(key.name())?].space,
        };
        (self[id].key == *key && self.contains(id)).then_some(id)
    }

    pub fn map_named(&self, name: &str) -> Option<MapId> {
        self.maps_by_name.get(name).copied()
    }

    pub fn world_named(&self, name: &str) -> Option<SpaceId> {
        self.worlds_by_name.get(name).copied()
    }

    /// The map of a name, or else the world.
    pub fn named(&self, name: &str) -> Option<MapOrWorld> {
        match self.map_named(name) {
            Some(map) => Some(self.scope_of_map(map)),
            None => self.world_named(name).map(MapOrWorld::whole),
        }
    }

    /// One map, even if it is a chunk of a world.
    pub fn scope_of_map(&self, map: MapId) -> MapOrWorld {
        MapOrWorld { space: self[map].space, map: Some(map) }
    }

    /// A space, as its map if it has only one.
    pub fn scope_of_space(&self, space: SpaceId) -> MapOrWorld {
        MapOrWorld { space, map: self[space].only_map() }
    }

    /// The map or world with the default name, or else the oldest. An entity is placed there if it has
    /// a tile and nothing that chooses a map.
    pub fn first(&self) -> MapOrWorld {
        let oldest =
            || self.scope_of_space(self.present_spaces.first().copied().unwrap_or_default());
        self.named("").unwrap_or_else(oldest)
    }

    pub fn layout_of(&self, scope: MapOrWorld) -> &Layout {
        match scope.map {
            Some(map) => &self[map].layout,
            None => &self[scope.space].layout,
        }
    }

    /// The point of its space at the centre of a tile, which need not be on the map.
    pub fn point_on(&self, scope: MapOrWorld, tile: UVec2) -> Option<MapPoint> {
        let mut cell = self.layout_of(scope).point_on(tile)?.cell;
        if let Some(map) = scope.map {
            cell += self[map].footprint.offset;
        }
        let centre = MapPoint::centre_of(cell);
        is_in_reach(centre.point).then_some(centre)
    }

    /// The entity that stands for a space: the base layer of its map, or the root of its world.
    pub fn entity_of(&self, space: SpaceId) -> Option<Entity> {
        match &self[space].members {
            Members::None => None,
            Members::One(map) => self[*map].layers.first().copied(),
            Members::World(world) => Some(world.root),
        }
    }

    /// The map or world of an entity that has a `SightMap`.
    pub fn held_by(&self, holder: Entity) -> Option<MapOrWorld> {
        self.holders.get(&holder).copied()
    }

    /// The map or world that an entity holds, or else the map that it is a layer of.
    pub fn scope_of_entity(&self, entity: Entity) -> Option<MapOrWorld> {
        if let Some(held) = self.held_by(entity) {
            return Some(held);
        }
        let map = self.map_of_layer(self.layers.get(&entity)?)?;
        Some(self.scope_of_map(map))
    }

    pub fn name_of(&self, scope: MapOrWorld) -> &Arc<str> {
        match scope.map {
            Some(map) => &self[map].name,
            None => self[scope.space].key.name(),
        }
    }

    pub fn map_held_by(&self, holder: Entity) -> Option<MapId> {
        self.held_by(holder)?.map
    }

    pub fn space_held_by(&self, holder: Entity) -> Option<SpaceId> {
        Some(self.held_by(holder)?.space)
    }

    pub fn map_of_layer(&self, layer: &Layer) -> Option<MapId> {
        self.map_named(layer.map_name.as_deref()?)
    }

    /// The map that has a cell of a space, and its tile there.
    pub fn tile_at(&self, space: SpaceId, cell: IVec2) -> Option<(MapId, UVec2)> {
        let cell = cell - self[space].layout.lap_of(cell);
        let mut found = None;
        self[space].for_each_map_in(Bounds::around(cell, 0), |map| {
            if let Some(tile) = self[map].footprint.tile_of(cell) {
                found = Some((map, tile));
            }
        });
        found
    }

    /// The name of the map that has a cell, or else the name of the space. The open ground has none.
    pub fn name_at(&self, space: SpaceId, cell: IVec2) -> Option<&Arc<str>> {
        match self.tile_at(space, cell) {
            Some((map, _)) => Some(&self[map].name),
            None if space == SpaceId::OPEN_GROUND => None,
            None => Some(self[space].key.name()),
        }
    }

    /// A name by which [`Self::named`] finds a space. A map of its own hides a world of the same name,
    /// so that world goes by its chunk at `cell`.
    pub fn name_for(&self, space: SpaceId, cell: IVec2) -> Option<&Arc<str>> {
        let name = self[space].key.name();
        match self.named(name) {
            Some(found) if found.space == space => Some(name),
            _ => self.name_at(space, cell),
        }
    }

    /// The names of some spaces, for a message.
    pub fn list_names(&self, spaces: impl IntoIterator<Item = SpaceId>) -> String {
        const MAX_NAMES: usize = 8;
        let spaces = spaces.into_iter().take(MAX_NAMES);
        let names: Vec<_> = spaces.map(|id| format!("{:?}", self[id].key.name())).collect();
        names.join(", ")
    }

    /// Whether all of a space is still loading.
    pub fn is_loading(&self, space: SpaceId) -> bool {
        match &self[space].members {
            Members::None => false,
            Members::One(map) => self[*map].is_loading,
            Members::World(world) => world.is_loading,
        }
    }

    /// Whether an entity must wait for the ground under it. Its point must be in reach.
    ///
    /// `goes_by_position` means that only its position chose the space, so an awaited level could take it over.
    #[inline]
    pub fn is_loading_at(&self, space: SpaceId, point: Vec2, goes_by_position: bool) -> bool {
        let may_be_on_awaited_level = self.is_level_awaited && goes_by_position;
        if self[space].loading_count == 0 && !may_be_on_awaited_level {
            return false;
        }
        match self.tile_at(space, self[space].layout.snap(point).cell) {
            Some((map, _)) => self[map].is_loading,
            None => may_be_on_awaited_level || self.is_loading(space),
        }
    }

    /// The space that every position is in, if there is one, and it neither wraps nor is loading.
    pub fn only_plain_space(&self) -> Option<SpaceId> {
        let space = match self.present_spaces[..] {
            [] => SpaceId::OPEN_GROUND,
            [only] => only,
            _ => return None,
        };
        let is_loading = self[space].loading_count > 0 || self.is_level_awaited;
        (!is_loading && !self[space].layout.wraps()).then_some(space)
    }

    /// Whether a name may stand for other ground than before, or for ground that is ready now.
    pub fn have_maps_changed(&self) -> bool {
        !self.added_maps.is_empty() || !self.removed_maps.is_empty() || self.has_loading_changed
    }

    /// Whether an entity that stood still may be in another space now, or in none.
    pub fn have_borders_changed(&self) -> bool {
        let can_be_elsewhere = self.present_spaces.len() > 1 || self.is_level_awaited;
        !self.changed_spaces.is_empty()
            || self.has_loading_changed
            || (!self.changed_maps.is_empty() && can_be_elsewhere)
    }

    /// Rectangles in the world around the maps that changed, or `None` if they are many.
    pub fn changed_places(&self) -> Option<Vec<Rect>> {
        if self.changed_maps.len() > MAX_CHANGED_PLACES {
            return None;
        }
        Some(self.changed_maps.iter().map(|&id| self[id].layout.world_rect()).collect())
    }

    /// Whether a space is a map that is under a `SightWorld`, but does not fit into that world.
    pub fn is_left_out(&self, space: SpaceId) -> bool {
        let Some(map) = self[space].only_map() else { return false };
        let Some(base) = self[map].layers.first() else { return false };
        self.layers.get(base).is_some_and(|base| base.world.is_some())
    }
}

impl Index<SpaceId> for Spaces {
    type Output = Space;

    #[inline]
    fn index(&self, id: SpaceId) -> &Space {
        &self.spaces[id.index()]
    }
}

impl Index<MapId> for Spaces {
    type Output = Map;

    #[inline]
    fn index(&self, id: MapId) -> &Map {
        &self.maps[id.index()]
    }
}
