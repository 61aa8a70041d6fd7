//! The maps that are present, and how to find one.

use std::{ops::Index, sync::Arc};

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    platform::collections::HashMap,
    prelude::*,
};

use super::Layout;
use crate::geometry::RectIndex;

/// Stands for one map for as long as it keeps its name, size and shape.
///
/// The id of a map that has gone is given to a new one no sooner than the next update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MapId(pub(super) u32);

impl MapId {
    /// The endless floor that entities stand on while there is no map. It has no tiles and no name.
    pub const OPEN_GROUND: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Default)]
pub(crate) struct Map {
    /// `None` for the open ground, and for an id that is not in use.
    pub name: Option<Arc<str>>,
    pub layout: Layout,
    /// Its layers, starting with the one whose grid it has.
    pub layers: Vec<Entity>,
    pub is_loading: bool,
    /// It came, went, moved, or began or ended loading in this update.
    pub has_changed: bool,
    /// Older maps have lower numbers.
    number: u64,
}

/// An entity with a usable `MapGrid`. It need not be part of a map.
#[derive(Clone, PartialEq)]
pub(crate) struct Layer {
    pub map_name: Option<Arc<str>>,
    pub layout: Layout,
    /// The `SightMap` is on this entity, and not on an ancestor.
    pub holds_map: bool,
    pub is_loading: bool,
    pub is_just_loaded: bool,
    pub has_ground_offset: bool,
}

#[derive(Resource)]
pub(crate) struct Maps {
    by_id: Vec<Map>,
    /// Oldest first.
    present: Vec<MapId>,
    by_name: HashMap<Arc<str>, MapId>,
    by_place: RectIndex<MapId>,
    unused_ids: Vec<MapId>,
    next_number: u64,
    pub layers: EntityHashMap<Layer>,
    /// The map of each entity that has a `SightMap`, if that map is present.
    pub(super) holders: EntityHashMap<MapId>,
    /// The maps that came in this update.
    pub added: Vec<MapId>,
    /// The maps that went in this update.
    pub removed: Vec<MapId>,
    /// The maps for which [`Map::has_changed`] is set.
    pub changed: Vec<MapId>,
    /// The layers that came, went or changed in this update.
    pub changed_layers: EntityHashSet,
}

impl Default for Maps {
    fn default() -> Self {
        Self {
            by_id: vec![Map::default()],
            present: default(),
            by_name: default(),
            by_place: default(),
            unused_ids: default(),
            next_number: 0,
            layers: default(),
            holders: default(),
            added: default(),
            removed: default(),
            changed: default(),
            changed_layers: default(),
        }
    }
}

impl Maps {
    /// The maps, oldest first. The open ground is not among them.
    pub fn iter(&self) -> impl Iterator<Item = (MapId, &Map)> {
        self.present.iter().map(|&id| (id, &self[id]))
    }

    /// More than the index of any id.
    pub fn id_limit(&self) -> usize {
        self.by_id.len()
    }

    /// Whether entities can stand on it.
    #[inline]
    pub fn contains(&self, id: MapId) -> bool {
        self[id].name.is_some() || id == MapId::OPEN_GROUND && self.present.is_empty()
    }

    pub fn named(&self, name: &str) -> Option<MapId> {
        self.by_name.get(name).copied()
    }

    /// The map meant when none is named: the one with the default name, or else the oldest.
    pub fn main(&self) -> MapId {
        self.named("").or(self.present.first().copied()).unwrap_or(MapId::OPEN_GROUND)
    }

    /// The map of an entity that has a `SightMap`.
    pub fn held_by(&self, holder: Entity) -> Option<MapId> {
        self.holders.get(&holder).copied()
    }

    pub fn map_of_layer(&self, layer: &Layer) -> Option<MapId> {
        self.named(layer.map_name.as_deref()?)
    }

    /// The oldest map that contains a world position, or else the nearest. If a second one contains
    /// it too, that is given beside it.
    #[inline]
    pub fn at(&self, world: Vec2) -> (MapId, Option<MapId>) {
        match self.present[..] {
            [] => (MapId::OPEN_GROUND, None),
            [only] => (only, None),
            _ => self.search(world),
        }
    }

    #[inline(never)]
    fn search(&self, world: Vec2) -> (MapId, Option<MapId>) {
        let (mut oldest, mut other) = (None, None);
        self.by_place.visit(Rect { min: world, max: world }, |id| {
            if self[id].layout.tile_under(world).is_some() {
                let is_older = oldest.is_none_or(|oldest| self[id].number < self[oldest].number);
                other = if is_older { oldest.replace(id) } else { Some(id) };
            }
        });
        let nearest = || {
            let distances = self.iter().map(|(id, map)| (id, map.layout.distance_to(world)));
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(MapId::OPEN_GROUND, |(id, _)| id)
        };
        (oldest.unwrap_or_else(nearest), other)
    }

    pub(super) fn begin_update(&mut self) {
        for id in self.changed.drain(..) {
            self.by_id[id.index()].has_changed = false;
        }
        self.unused_ids.append(&mut self.removed);
        self.added.clear();
        self.changed_layers.clear();
    }

    /// Adds the map of a name, or updates it. `layers` starts with the one whose grid it takes.
    pub(super) fn set(&mut self, name: Arc<str>, layers: Vec<Entity>) {
        let layout = self.layers[&layers[0]].layout;
        let is_loading = layers.iter().any(|layer| self.layers[layer].is_loading)
            || layers.iter().all(|layer| self.layers[layer].is_just_loaded);
        let old = self.named(&name);
        let number = old.map_or(self.next_number, |old| self[old].number);
        self.next_number += 1;

        let kept = old.filter(|&old| self[old].layout.has_same_tiles_as(&layout));
        let id = kept.unwrap_or_else(|| {
            self.remove(&name);
            self.add(name.clone(), number)
        });
        let map = &mut self.by_id[id.index()];
        map.layers = layers;
        if kept.is_none() || (map.layout, map.is_loading) != (layout, is_loading) {
            if kept.is_some() {
                self.by_place.remove(map.layout.world_rect(), id);
            }
            self.by_place.insert(layout.world_rect(), id);
            (map.layout, map.is_loading, map.has_changed) = (layout, is_loading, true);
            self.changed.push(id);
        }
    }

    fn add(&mut self, name: Arc<str>, number: u64) -> MapId {
        let id = self.unused_ids.pop().unwrap_or_else(|| {
            self.by_id.push(default());
            MapId(self.by_id.len() as u32 - 1)
        });
        self.by_id[id.index()] = Map { name: Some(name.clone()), number, ..default() };
        self.by_name.insert(name, id);
        self.present.insert(self.present.partition_point(|&other| self[other].number < number), id);
        self.added.push(id);
        id
    }

    pub(super) fn remove(&mut self, name: &str) {
        let Some(id) = self.by_name.remove(name) else { return };
        self.by_place.remove(self[id].layout.world_rect(), id);
        self.by_id[id.index()] = Map { has_changed: true, ..default() };
        self.present.retain(|&other| other != id);
        self.removed.push(id);
        self.changed.push(id);
    }
}

impl Index<MapId> for Maps {
    type Output = Map;

    #[inline]
    fn index(&self, id: MapId) -> &Map {
        &self.by_id[id.index()]
    }
}
