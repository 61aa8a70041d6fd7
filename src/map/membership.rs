//! Adds maps, removes them, and joins them into worlds.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    Footprint, Map, MapId, Maps,
    world::{Misfit, World},
};

impl Maps {
    pub(super) fn begin_update(&mut self) {
        for id in self.changed.drain(..).chain(self.changed_chunks.drain(..)) {
            self.by_id[id.index()].has_changed = false;
        }
        self.unused_ids.append(&mut self.removed);
        self.added.clear();
        self.changed_layers.clear();
        self.has_loading_changed = false;
    }

    /// Brings a map up to date if it can keep its id, and else removes it. `layers` starts with the
    /// one whose grid it takes.
    pub(super) fn keep_or_remove(&mut self, id: MapId, layers: &[Entity]) -> bool {
        let (map, base) = (&self[id], layers.first().map(|base| &self.layers[base]));
        let stays = base.is_some_and(|base| match (&base.world, &self[map.space].world) {
            (None, None) => map.layout.has_same_tiles_as(&base.layout),
            (Some(place), Some(world)) => {
                self[map.space].name.as_ref() == Some(&place.world_name)
                    && world.fit(base, place).is_ok_and(|it| it == map.footprint())
            }
            // It was left out, and stays so unless it can join now.
            (Some(_), None) => {
                map.layout.has_same_tiles_as(&base.layout) && self.find_room(layers[0]).is_err()
            }
            (None, Some(_)) => false,
        });
        if stays {
            self.refresh(id, layers.to_vec());
        } else {
            self.remove(id);
        }
        stays
    }

    /// The cells that a layer would have in its world, or `None` if it must start that world.
    fn find_room(&self, base: Entity) -> Result<Option<Footprint>, Misfit> {
        let layer = &self.layers[&base];
        let Some(place) = &layer.world else { return Ok(None) };
        let world = self.world_named(&place.world_name).and_then(|id| self[id].world.as_deref());
        let footprint = match world.map(|world| (world, world.fit(layer, place))) {
            None => return World::new(layer, place).fit(layer, place).map(|_| None),
            Some((world, Err(_))) if world.chunks.is_empty() => {
                return World::new(layer, place).fit(layer, place).map(|_| None);
            }
            Some((_, fit)) => fit?,
        };
        let mut rival = None;
        world.inspect(|world| {
            world.any_chunk(footprint.cells(), |chunk| {
                rival = Some(chunk).filter(|&chunk| self[chunk].footprint().overlaps(footprint));
                rival.is_some()
            });
        });
        rival.map_or(Ok(Some(footprint)), |rival| Err(Misfit::Overlaps(rival)))
    }

    /// Adds a map, with the `number` of the one that it replaces if any. If its world has no room for
    /// it, it is a map of its own.
    pub(super) fn add(
        &mut self,
        name: Arc<str>,
        layers: Vec<Entity>,
        number: Option<u64>,
    ) -> Result<(), Misfit> {
        let room = self.find_room(layers[0]);
        let chunk = room.ok().and_then(|footprint| self.enter_world(layers[0], footprint));
        let id = self.take_id(name.clone(), number);
        let map = &mut self.by_id[id.index()];
        if let Some((world, footprint)) = chunk {
            (map.space, map.offset) = (world, footprint.offset);
            self.world_mut(world).chunks.insert(footprint.cells().to_rect(), id);
        } else {
            self.spaces.insert(self.rank_among(&self.spaces, id), id);
        }
        self.present.insert(self.rank_among(&self.present, id), id);
        self.by_name.insert(name, id);
        self.refresh(id, layers);
        room.map(drop)
    }

    /// The world of a layer that has room in one, and the layer's cells there.
    fn enter_world(
        &mut self,
        base: Entity,
        footprint: Option<Footprint>,
    ) -> Option<(MapId, Footprint)> {
        let layer = self.layers[&base].clone();
        let place = layer.world.as_ref()?;
        let known = self.world_named(&place.world_name);
        if let Some(found) = known.zip(footprint) {
            return Some(found);
        }
        let number = known.map(|old| self[old].number);
        known.inspect(|&old| self.remove(old));

        let mut world = World::new(&layer, place);
        let footprint = world.fit(&layer, place).ok()?;
        let (layout, id) = (
            world.place_like(&layer, place, footprint.offset, self.plane),
            self.take_id(place.world_name.clone(), number),
        );
        let map = &mut self.by_id[id.index()];
        (map.layout, map.world) = (layout, Some(Box::new(world)));
        self.spaces.insert(self.rank_among(&self.spaces, id), id);
        self.worlds_by_name.insert(place.world_name.clone(), id);
        self.note_change(id);
        Some((id, footprint))
    }

    fn take_id(&mut self, name: Arc<str>, number: Option<u64>) -> MapId {
        let id = self.unused_ids.pop().unwrap_or_else(|| {
            self.by_id.push(default());
            MapId(self.by_id.len() as u32 - 1)
        });
        let number = number.unwrap_or(self.next_number);
        self.by_id[id.index()] = Map { name: Some(name), space: id, number, ..default() };
        self.next_number += 1;
        self.added.push(id);
        id
    }

    fn rank_among(&self, oldest_first: &[MapId], id: MapId) -> usize {
        oldest_first.partition_point(|&other| self[other].number < self[id].number)
    }

    fn world_mut(&mut self, id: MapId) -> &mut World {
        self.by_id[id.index()].world.as_mut().expect("the space of a chunk is a world")
    }

    fn note_change(&mut self, id: MapId) {
        let map = &mut self.by_id[id.index()];
        if !std::mem::replace(&mut map.has_changed, true) {
            (if map.space == id { &mut self.changed } else { &mut self.changed_chunks }).push(id);
        }
    }

    /// Gives a map its layers, and the position and state that follow from them.
    fn refresh(&mut self, id: MapId, layers: Vec<Entity>) {
        let (base, space) = (self.layers[&layers[0]].clone(), self[id].space);
        let is_loading = layers.iter().any(|layer| self.layers[layer].is_loading)
            || layers.iter().all(|layer| self.layers[layer].is_just_loaded);
        let map = &mut self.by_id[id.index()];
        let is_new = std::mem::replace(&mut map.layers, layers).is_empty();
        let (old_layout, offset) = (std::mem::replace(&mut map.layout, base.layout), map.offset);
        if !is_new && (old_layout, map.is_loading) == (base.layout, is_loading) {
            return;
        }
        if !is_new {
            self.by_place.remove(old_layout.world_rect(), id);
        }
        self.by_place.insert(base.layout.world_rect(), id);
        self.set_loading(id, is_loading);
        self.note_change(id);

        let (plane, whole) = (self.plane, &mut self.by_id[space.index()]);
        if let Some((world, place)) = whole.world.as_mut().zip(base.world.as_ref())
            && world.has_moved(place)
        {
            // The rows of offset hexes keep their parity, whichever chunk this is.
            let shape = whole.layout.shape();
            whole.layout = world.place_like(&base, place, offset, plane);
            whole.layout.grid.shape = shape;
            self.note_change(space);
        }
    }

    fn set_loading(&mut self, id: MapId, is_loading: bool) {
        let map = &mut self.by_id[id.index()];
        let (space, was_loading) = (map.space, std::mem::replace(&mut map.is_loading, is_loading));
        if space != id && was_loading != is_loading {
            let count = &mut self.world_mut(space).loading_count;
            *count = if is_loading { *count + 1 } else { *count - 1 };
            self.has_loading_changed = true;
        }
    }

    /// Removes a map, or a world that has no chunks.
    fn remove(&mut self, id: MapId) {
        self.set_loading(id, false);
        self.note_change(id);
        let map =
            std::mem::replace(&mut self.by_id[id.index()], Map { has_changed: true, ..default() });
        let name = map.name.as_deref().unwrap_or_default();
        if map.world.is_some() {
            self.worlds_by_name.remove(name);
        } else {
            self.by_name.remove(name);
            self.by_place.remove(map.layout.world_rect(), id);
            self.present.retain(|&other| other != id);
        }
        if map.space == id {
            self.spaces.retain(|&other| other != id);
        } else {
            self.world_mut(map.space).chunks.remove(map.footprint().cells().to_rect(), id);
        }
        self.removed.push(id);
    }

    pub(super) fn remove_empty_worlds(&mut self) {
        let empty = self.worlds().filter(|(_, world)| world.chunks.is_empty());
        let mut empty: Vec<_> = empty.map(|(id, _)| id).collect();
        empty.sort_unstable();
        empty.into_iter().for_each(|world| self.remove(world));
    }
}
