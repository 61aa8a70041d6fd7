//! The maps and worlds that are present, and how to find one.
//!
//! A *space* is what sight runs in: a map of its own, or a world. Entities, obstacles and light
//! belong to a space. Fog belongs to the maps, and the maps of a world are its *chunks*.

use std::{ops::Index, sync::Arc};

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    platform::collections::HashMap,
    prelude::*,
};

use super::{
    Footprint, Layout, MapPoint, SightPlane, is_in_reach,
    world::{LayerInWorld, World},
};
use crate::geometry::{Bounds, RectIndex};

/// Stands for one map for as long as it keeps its name, its space and its footprint, or for one world.
///
/// The id of a map that has gone is given to a new one no sooner than the next update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MapId(pub(super) u32);

impl MapId {
    /// The endless floor that entities stand on while there is no map. It has no tiles and no name.
    pub const OPEN_GROUND: Self = Self(0);

    pub fn from_index(index: u32) -> Self {
        Self(index)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A map, or a world. A world has a layout with no tiles, and no layers.
#[derive(Default)]
pub(crate) struct Map {
    /// `None` for the open ground, and for an id that is not in use.
    pub name: Option<Arc<str>>,
    pub layout: Layout,
    /// Its own id, or that of the world that it is a chunk of.
    pub space: MapId,
    /// The cell of tile (0, 0) in that space.
    pub offset: IVec2,
    pub world: Option<Box<World>>,
    /// Its layers, starting with the one whose grid it has.
    pub layers: Vec<Entity>,
    pub is_loading: bool,
    /// It came, went, moved, or began or ended loading in this update.
    pub has_changed: bool,
    /// Older maps have lower numbers.
    pub(super) number: u64,
}

impl Map {
    #[inline]
    pub fn footprint(&self) -> Footprint {
        Footprint { size: self.layout.grid.size, shape: self.layout.shape(), offset: self.offset }
    }

    /// The point of its space at the centre of a tile, which need not be on the map.
    pub fn point_on(&self, tile: UVec2) -> Option<MapPoint> {
        let centre = MapPoint::centre_of(self.layout.point_on(tile)?.cell + self.offset);
        is_in_reach(centre.point).then_some(centre)
    }

    /// The cells of a space, or `None` if it is a world.
    pub fn extent(&self) -> Option<Bounds> {
        self.world.is_none().then(|| self.layout.cells())
    }

    /// The entity that stands for it.
    pub fn entity(&self) -> Option<Entity> {
        self.world.as_ref().map(|world| world.root).or(self.layers.first().copied())
    }
}

/// An entity with a usable `MapGrid`. It need not be part of a map.
#[derive(Clone, PartialEq)]
pub(crate) struct Layer {
    pub map_name: Option<Arc<str>>,
    pub layout: Layout,
    pub world: Option<Box<LayerInWorld>>,
    /// The `SightMap` is on this entity, and not on an ancestor.
    pub holds_map: bool,
    pub is_loading: bool,
    pub is_just_loaded: bool,
    pub has_ground_offset: bool,
}

#[derive(Resource)]
pub(crate) struct Maps {
    pub plane: SightPlane,
    pub(super) by_id: Vec<Map>,
    /// The maps, and the spaces. Each list has the oldest first.
    pub(super) present: Vec<MapId>,
    pub(super) spaces: Vec<MapId>,
    pub(super) by_name: HashMap<Arc<str>, MapId>,
    pub(super) worlds_by_name: HashMap<Arc<str>, MapId>,
    pub(super) by_place: RectIndex<MapId>,
    pub(super) unused_ids: Vec<MapId>,
    pub(super) next_number: u64,
    pub layers: EntityHashMap<Layer>,
    /// The map or world of each entity that has a `SightMap`, if that is present.
    pub(super) holders: EntityHashMap<MapId>,
    /// The maps and worlds that came in this update.
    pub added: Vec<MapId>,
    /// Those that went in this update.
    pub removed: Vec<MapId>,
    /// The spaces for which [`Map::has_changed`] is set.
    pub changed: Vec<MapId>,
    /// The chunks for which it is. They leave the rest of their world alone.
    pub changed_chunks: Vec<MapId>,
    /// A chunk began or ended loading in this update.
    pub(super) has_loading_changed: bool,
    /// The layers that came, went or changed in this update.
    pub changed_layers: EntityHashSet,
}

impl Maps {
    pub(super) fn new(plane: SightPlane) -> Self {
        Self {
            plane,
            by_id: vec![Map::default()],
            present: default(),
            spaces: default(),
            by_name: default(),
            worlds_by_name: default(),
            by_place: default(),
            unused_ids: default(),
            next_number: 0,
            layers: default(),
            holders: default(),
            added: default(),
            removed: default(),
            changed: default(),
            changed_chunks: default(),
            has_loading_changed: false,
            changed_layers: default(),
        }
    }

    /// The maps, chunks included, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (MapId, &Map)> {
        self.present.iter().map(|&id| (id, &self[id]))
    }

    /// The spaces, oldest first. The open ground is not among them.
    pub fn spaces(&self) -> impl Iterator<Item = (MapId, &Map)> {
        self.spaces.iter().map(|&id| (id, &self[id]))
    }

    /// The ids of the spaces, with the open ground.
    pub fn space_ids(&self) -> impl Iterator<Item = MapId> {
        [MapId::OPEN_GROUND].into_iter().chain(self.spaces.iter().copied())
    }

    pub fn worlds(&self) -> impl Iterator<Item = (MapId, &World)> {
        self.worlds_by_name.values().filter_map(|&id| Some((id, self[id].world.as_deref()?)))
    }

    /// More than the index of any id.
    pub fn id_limit(&self) -> usize {
        self.by_id.len()
    }

    /// Whether a space is there for entities to stand in.
    #[inline]
    pub fn contains(&self, id: MapId) -> bool {
        self[id].name.is_some() && self[id].space == id
            || id == MapId::OPEN_GROUND && self.present.is_empty()
    }

    pub fn named(&self, name: &str) -> Option<MapId> {
        self.by_name.get(name).copied()
    }

    pub fn world_named(&self, name: &str) -> Option<MapId> {
        self.worlds_by_name.get(name).copied()
    }

    pub fn map_or_world_named(&self, name: &str) -> Option<MapId> {
        self.named(name).or_else(|| self.world_named(name))
    }

    /// The space meant when none is named: the one with the default name, or else the oldest.
    pub fn main(&self) -> MapId {
        self.map_or_world_named("").or(self.spaces.first().copied()).unwrap_or(MapId::OPEN_GROUND)
    }

    /// The map or world of an entity that has a `SightMap`.
    pub fn held_by(&self, holder: Entity) -> Option<MapId> {
        self.holders.get(&holder).copied()
    }

    pub fn space_held_by(&self, holder: Entity) -> Option<MapId> {
        self.held_by(holder).map(|map| self[map].space)
    }

    pub fn map_of_layer(&self, layer: &Layer) -> Option<MapId> {
        self.named(layer.map_name.as_deref()?)
    }

    /// Visits the maps of a space that may have some of these cells.
    #[inline]
    pub fn for_each_map_in(&self, space: MapId, cells: Bounds, mut visit: impl FnMut(MapId)) {
        match &self[space].world {
            None => visit(space),
            Some(world) => {
                world.any_chunk(cells, |chunk| {
                    visit(chunk);
                    false
                });
            }
        }
    }

    /// The map that has a cell of a space, and its tile there.
    pub fn tile_at(&self, space: MapId, cell: IVec2) -> Option<(MapId, UVec2)> {
        let mut found = None;
        self.for_each_map_in(space, Bounds::around(cell, 0), |map| {
            found = found.or(self[map].footprint().tile_of(cell).map(|tile| (map, tile)));
        });
        found
    }

    /// The name of the map that has a cell, or else that of the space.
    pub fn name_at(&self, space: MapId, cell: IVec2) -> Option<&Arc<str>> {
        self[self.tile_at(space, cell).map_or(space, |(map, _)| map)].name.as_ref()
    }

    /// Whether a point of a space, which must be in reach, is on a map that is still loading.
    #[inline]
    pub fn is_loading_at(&self, space: MapId, point: Vec2) -> bool {
        let is_chunk_loading = || {
            let tile = self.tile_at(space, self[space].layout.snap(point).cell);
            tile.is_some_and(|(chunk, _)| self[chunk].is_loading)
        };
        self[space].is_loading
            || self[space]
                .world
                .as_ref()
                .is_some_and(|it| it.loading_count > 0 && is_chunk_loading())
    }

    /// Whether an entity that stood still may be in another space now, or in none.
    pub fn have_borders_changed(&self) -> bool {
        !self.changed.is_empty()
            || self.has_loading_changed
            || !self.changed_chunks.is_empty() && self.spaces.len() > 1
    }

    /// Rectangles in the world around the maps that came or changed, or `None` if they are many.
    pub fn changed_places(&self) -> Option<Vec<Rect>> {
        let changed = self.changed.iter().chain(&self.changed_chunks).map(|&id| &self[id]);
        let present = changed.filter(|map| map.name.is_some());
        let places: Vec<_> = present.map(|map| map.layout.world_rect()).take(17).collect();
        (places.len() <= 16).then_some(places)
    }

    /// The space of the oldest map that contains a world position, or else of the nearest. If a
    /// second one contains it too, that is given beside it.
    #[inline]
    pub fn at(&self, world: Vec2) -> (MapId, Option<MapId>) {
        match self.spaces[..] {
            [] => (MapId::OPEN_GROUND, None),
            [only] => (only, None),
            _ => self.search(world),
        }
    }

    #[inline(never)]
    fn search(&self, world: Vec2) -> (MapId, Option<MapId>) {
        let (mut oldest, mut other) = (None, None);
        self.by_place.visit(Rect { min: world, max: world }, |map| {
            let id = self[map].space;
            if oldest != Some(id) && self[map].layout.tile_under(world).is_some() {
                let is_older = oldest.is_none_or(|oldest| self[id].number < self[oldest].number);
                other = if is_older { oldest.replace(id) } else { Some(id) };
            }
        });
        let nearest = || {
            let distances = self.iter().map(|(_, map)| (map.space, map.layout.distance_to(world)));
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(MapId::OPEN_GROUND, |(id, _)| id)
        };
        // A map that its world has left out has a warning of its own.
        (oldest.unwrap_or_else(nearest), other.filter(|&other| !self.is_left_out(other)))
    }

    /// Whether a map is under a `SightWorld` and yet no part of it.
    pub fn is_left_out(&self, id: MapId) -> bool {
        let base = self[id].layers.first().and_then(|layer| self.layers.get(layer));
        self[id].space == id && base.is_some_and(|base| base.world.is_some())
    }
}

impl Index<MapId> for Maps {
    type Output = Map;

    #[inline]
    fn index(&self, id: MapId) -> &Map {
        &self.by_id[id.index()]
    }
}
