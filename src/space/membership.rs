//! Adds maps and removes them, and with them their spaces.
//!
//! A map keeps its id while it only moves, loads or gains layers. If its tiles or its cells change, it is
//! removed and added again, so that every later stage starts afresh for it.
//!
//! A map of its own comes and goes together with its space. A world starts with its first chunk, and is
//! removed when an update leaves it with none.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    Footprint, Layout, Map, MapId, Space, SpaceId, SpaceKey, Spaces,
    layers::Layer,
    parts::Members,
    world::{ChunkedWorld, LayerInWorld, Misfit},
};

/// Puts a value at an unused index of a list, or else at its end, and returns the index.
fn store<T>(list: &mut Vec<T>, unused: Option<u32>, value: T) -> u32 {
    if let Some(index) = unused {
        list[index as usize] = value;
        return index;
    }
    list.push(value);
    list.len() as u32 - 1
}

/// Where a layer fits into its world.
struct Room {
    /// `None` if the layer must start a new world.
    world: Option<SpaceId>,
    footprint: Footprint,
}

impl Spaces {
    /// Forgets the changes of the last update, and frees the ids of what it removed.
    pub(super) fn begin_update(&mut self) {
        for id in self.changed_spaces.drain(..) {
            let space = &mut self.spaces[id.index()];
            space.has_changed = false;
            space.has_new_stack = false;
            space.previous_layout = space.layout;
        }
        for id in self.changed_maps.drain(..) {
            self.maps[id.index()].has_changed = false;
        }

        for id in self.removed_spaces.drain(..) {
            if id != SpaceId::OPEN_GROUND {
                self.unused_spaces.push(id);
            }
        }
        self.unused_maps.append(&mut self.removed_maps);

        self.added_spaces.clear();
        self.added_maps.clear();
        self.changed_layers.clear();
        self.changed_holders.clear();
        self.has_loading_changed = false;
    }

    /// The layout of the map that some layers make. The first is the base layer.
    pub(super) fn layout_of_layers(&self, layers: &[Entity]) -> Layout {
        let base = &self.layers[&layers[0]];
        match layers.iter().find_map(|layer| self.layers[layer].wrap) {
            Some(wrap) if base.world.is_none() => base.layout.wrapped(wrap).unwrap_or(base.layout),
            _ => base.layout,
        }
    }

    /// Brings a map up to date if it can keep its id, and else removes it. Returns whether it was kept.
    pub(super) fn keep_or_remove(&mut self, id: MapId, layers: &[Entity]) -> bool {
        let stays = !layers.is_empty() && self.can_keep(&self[id], layers);
        if stays {
            self.refresh(id, layers.to_vec());
        } else {
            self.remove_map(id);
        }
        stays
    }

    /// Whether a map would have the same tiles, space and cells with these layers.
    fn can_keep(&self, map: &Map, layers: &[Entity]) -> bool {
        let base = &self.layers[&layers[0]];
        let space = &self[map.space];
        let has_same_tiles = map.layout.has_same_tiles_as(&self.layout_of_layers(layers));
        match (&base.world, space.world()) {
            (None, None) => has_same_tiles,
            (None, Some(_)) => false,
            // Its world has left it out. That stays so, unless there is room now.
            (Some(place), None) => has_same_tiles && self.find_room(base, place).is_err(),
            (Some(place), Some(world)) => {
                *space.key.name() == place.world_name
                    && world.fit(base, place).is_ok_and(|footprint| footprint == map.footprint)
            }
        }
    }

    /// Finds the cells that a layer would have in its world, or the reason why it does not fit.
    fn find_room(&self, layer: &Layer, place: &LayerInWorld) -> Result<Room, Misfit> {
        let in_new_world = || {
            let footprint = ChunkedWorld::new(layer, place).fit(layer, place)?;
            Ok(Room { world: None, footprint })
        };
        let Some(id) = self.world_named(&place.world_name) else { return in_new_world() };
        let world = self[id].world().expect("it was found among the worlds");
        let footprint = match world.fit(layer, place) {
            Ok(footprint) => footprint,
            // A world that has lost all its chunks need not keep its grid.
            Err(_) if world.chunks.is_empty() => return in_new_world(),
            Err(misfit) => return Err(misfit),
        };

        let mut overlapped = None;
        self[id].for_each_map_in(footprint.cells(), |chunk| {
            if self[chunk].footprint.overlaps(footprint) {
                overlapped = Some(chunk);
            }
        });
        match overlapped {
            Some(chunk) => Err(Misfit::Overlaps(chunk)),
            None => Ok(Room { world: Some(id), footprint }),
        }
    }

    /// Adds a map, with the `number` of the one that it replaces if any. If its world has no room for
    /// it, it gets a space of its own, and the error says why.
    pub(super) fn add_map(
        &mut self,
        name: Arc<str>,
        layers: Vec<Entity>,
        number: Option<u64>,
    ) -> Result<(), Misfit> {
        let base = self.layers[&layers[0]].clone();
        let layout = self.layout_of_layers(&layers);
        let number = number.unwrap_or_else(|| self.take_number());

        // The space and the footprint are settled below, once the map has an id.
        let map = Map {
            name: name.clone(),
            is_named: true,
            space: SpaceId::OPEN_GROUND,
            footprint: Footprint {
                size: layout.grid.size,
                shape: layout.shape(),
                offset: IVec2::ZERO,
            },
            layout,
            layers: Vec::new(),
            is_loading: false,
            is_present: true,
            has_changed: false,
            number,
        };
        let unused_index = self.unused_maps.pop().map(|id| id.0);
        let id = MapId(store(&mut self.maps, unused_index, map));

        let mut outcome = Ok(());
        if let Some(place) = &base.world {
            outcome = self.join_world(id, &base, place);
        }
        if base.world.is_none() || outcome.is_err() {
            let key = SpaceKey::of_map(name.clone(), layout.grid.size);
            let space = self.add_space(Space::new(key, layout, Members::One(id), number));
            self.maps[id.index()].space = space;
        }

        let rank = self.present_maps.partition_point(|&other| self[other].number < number);
        self.present_maps.insert(rank, id);
        self.maps_by_name.insert(name, id);
        self.maps_by_place.insert(layout.world_rect(), id);
        self.added_maps.push(id);
        self.note_map_change(id);
        self.refresh(id, layers);
        outcome
    }

    fn join_world(&mut self, id: MapId, base: &Layer, place: &LayerInWorld) -> Result<(), Misfit> {
        let Room { world, footprint } = self.find_room(base, place)?;
        let space = match world {
            Some(space) => space,
            None => self.start_world(base, place, footprint),
        };

        let world = self.spaces[space.index()].world_mut().expect("it was found among the worlds");
        world.chunks.insert(footprint.cells().to_rect(), id);
        world.territory = world.territory.union(footprint.cells());

        let map = &mut self.maps[id.index()];
        map.space = space;
        map.footprint = footprint;
        map.is_named = place.is_named;
        Ok(())
    }

    /// Makes a world with the grid of its first chunk. It replaces an empty one of that name.
    fn start_world(&mut self, base: &Layer, place: &LayerInWorld, footprint: Footprint) -> SpaceId {
        let number = match self.world_named(&place.world_name) {
            Some(old) => {
                self.remove_space(old);
                self[old].number
            }
            None => self.take_number(),
        };
        let mut world = ChunkedWorld::new(base, place);
        let layout = world.move_with_chunk(base, place, footprint.offset, self.plane);
        let key = SpaceKey::of_world(place.world_name.clone());
        let id = self.add_space(Space::new(key, layout, Members::World(Box::new(world)), number));
        self.worlds_by_name.insert(place.world_name.clone(), id);
        id
    }

    fn take_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn add_space(&mut self, space: Space) -> SpaceId {
        let rank = self.present_spaces.partition_point(|&other| self[other].number < space.number);
        let unused_index = self.unused_spaces.pop().map(|id| id.0);
        let id = SpaceId(store(&mut self.spaces, unused_index, space));
        self.present_spaces.insert(rank, id);
        self.added_spaces.push(id);
        self.note_space_change(id);
        id
    }

    pub(super) fn note_space_change(&mut self, id: SpaceId) {
        let space = &mut self.spaces[id.index()];
        if !space.has_changed {
            space.has_changed = true;
            self.changed_spaces.push(id);
        }
    }

    fn note_map_change(&mut self, id: MapId) {
        let map = &mut self.maps[id.index()];
        if !map.has_changed {
            map.has_changed = true;
            self.changed_maps.push(id);
        }
    }

    /// Gives a map its layers, and the position and state that follow from them.
    fn refresh(&mut self, id: MapId, layers: Vec<Entity>) {
        let is_loading = layers.iter().any(|layer| self.layers[layer].is_loading)
            || layers.iter().all(|layer| self.layers[layer].is_just_loaded);
        let layout = self.layout_of_layers(&layers);
        self.maps[id.index()].layers = layers;
        self.set_loading(id, is_loading);

        let old_layout = std::mem::replace(&mut self.maps[id.index()].layout, layout);
        if old_layout != layout {
            self.maps_by_place.remove(old_layout.world_rect(), id);
            self.maps_by_place.insert(layout.world_rect(), id);
            self.note_map_change(id);
        }
        if self[id].has_changed {
            self.move_space_with(id);
        }
    }

    /// Makes a space follow one of its maps, which has changed.
    fn move_space_with(&mut self, id: MapId) {
        let map = &self.maps[id.index()];
        let base = &self.layers[&map.layers[0]];
        let space = &mut self.spaces[map.space.index()];
        match (&mut space.members, &base.world) {
            (Members::World(world), Some(place)) if world.has_moved(place) => {
                // The rows of offset hexes keep their parity, whichever chunk this is.
                let shape = space.layout.shape();
                space.layout = world.move_with_chunk(base, place, map.footprint.offset, self.plane);
                space.layout.grid.shape = shape;
            }
            (Members::World(_), _) => return,
            _ => space.layout = map.layout,
        }
        self.note_space_change(map.space);
    }

    fn set_loading(&mut self, id: MapId, is_loading: bool) {
        let map = &mut self.maps[id.index()];
        if map.is_loading == is_loading {
            return;
        }
        map.is_loading = is_loading;

        let space = &mut self.spaces[map.space.index()];
        if is_loading {
            space.loading_count += 1;
        } else {
            space.loading_count -= 1;
        }
        self.has_loading_changed = true;
        self.note_map_change(id);
    }

    fn remove_map(&mut self, id: MapId) {
        self.set_loading(id, false);
        self.note_map_change(id);
        self.removed_maps.push(id);
        self.present_maps.retain(|&other| other != id);

        let map = &mut self.maps[id.index()];
        map.is_present = false;
        map.layers.clear();
        self.maps_by_name.remove(&map.name);
        self.maps_by_place.remove(map.layout.world_rect(), id);
        let space = map.space;
        match self.spaces[space.index()].world_mut() {
            Some(world) => world.chunks.remove(map.footprint.cells().to_rect(), id),
            None => self.remove_space(space),
        }
    }

    /// Removes a space whose maps have gone.
    fn remove_space(&mut self, id: SpaceId) {
        let space = &mut self.spaces[id.index()];
        space.is_present = false;
        if space.is_world() {
            self.worlds_by_name.remove(space.key.name());
        }
        self.present_spaces.retain(|&other| other != id);
        self.removed_spaces.push(id);
        self.note_space_change(id);
    }

    pub(super) fn remove_empty_worlds(&mut self) {
        let is_empty = |space: &Space| space.world().is_some_and(|world| world.chunks.is_empty());
        let empty: Vec<_> =
            self.iter().filter(|(_, space)| is_empty(space)).map(|(id, _)| id).collect();
        for world in empty {
            self.remove_space(world);
        }
    }

    /// Adds or removes the open ground, which is present only while a game has no map at all.
    pub(super) fn set_open_ground(&mut self, is_present: bool) {
        let id = SpaceId::OPEN_GROUND;
        if is_present && !self.contains(id) {
            self.spaces[id.index()].is_present = true;
            self.added_spaces.push(id);
            self.note_space_change(id);
        } else if !is_present && self.contains(id) {
            self.remove_space(id);
        }
    }
}
