//! Finds the texture memory that belongs to a tile entity.
//!
//! A memory is keyed by where its tile lies, so a tile that is spawned again finds the memory of the old one.

use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashSet, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use crate::{
    knowledge::{Explored, TextureKey},
    space::{Hierarchy, SpaceId, SpaceKey, Spaces},
};

/// [`TextureKey::layer`] counts in these steps for each unit of z. Saves depend on it.
const STEPS_PER_Z: f32 = 1000.0;

/// [`TextureKey::part`] counts in these steps for each cell. Saves depend on it.
const STEPS_PER_CELL: f32 = 128.0;

/// Where a tile of a layer lies.
pub(crate) struct TilePlace {
    pub space: SpaceId,
    /// The cells of its map that it covers. There is at least one.
    pub cells: SmallVec<[IVec2; 4]>,
    /// The offset of the tile from the centre of its first cell, if the layer does not line up with its map.
    part: [i8; 2],
}

impl TilePlace {
    /// The key of the first twin at this place.
    pub fn first_key(&self, tilemap: &TilemapId, hierarchy: &Hierarchy) -> TextureKey {
        let layer = (hierarchy.transform(tilemap.0).translation.z * STEPS_PER_Z).round() as i64;
        TextureKey { cell: self.cells[0], part: self.part, layer, twin: 0 }
    }
}

/// Where a tile lies, or `None` if its map is absent or the tile is outside that map.
pub(crate) fn place_of_tile(
    tile: &TilePos,
    tilemap: &TilemapId,
    spaces: &Spaces,
) -> Option<TilePlace> {
    let layer = spaces.layers.get(&tilemap.0)?;
    let map = &spaces[spaces.map_of_layer(layer)?];
    let under = layer.layout.overlaps(tile.into(), &map.layout);
    let cells: SmallVec<[IVec2; 4]> = under.map(|tile| map.footprint.cell_of(tile)).collect();
    let first = *cells.first()? - map.footprint.offset;

    let mut part = [0; 2];
    if !layer.layout.lines_up_with(&map.layout) {
        let from_centre =
            map.layout.to_lattice(layer.layout.centre_of(tile.into())) - first.as_vec2();
        part = (from_centre * STEPS_PER_CELL).round().as_i8vec2().into();
    }
    Some(TilePlace { space: map.space, cells, part })
}

/// Which memory each tile has.
#[derive(Default)]
pub(super) struct Links {
    pub by_tile: EntityHashMap<(SpaceKey, TextureKey)>,
    /// The memories that some tile has.
    taken: HashSet<(SpaceKey, TextureKey)>,
    /// The tiles that some team remembers wrongly, and so must be looked at in each update.
    pub outdated: Vec<Entity>,
}

impl Links {
    /// Unlinks a tile from its memory. The memory is dropped if nobody has explored its cell.
    pub fn release(&mut self, tile: Entity, explored: &mut Explored) {
        let Some(link) = self.by_tile.remove(&tile) else { return };
        self.taken.remove(&link);
        let (space, key) = link;
        if explored.record(&space).is_some_and(|record| record.explorers_of(key.cell) == default())
        {
            Arc::make_mut(&mut explored.record_mut(&space, None).textures).remove(&key);
        }
    }

    /// Returns the key of a tile's memory, and links the tile if it is new or has moved. `first` is the key of the
    /// first twin at its place.
    pub fn link(
        &mut self,
        tile: Entity,
        space: &SpaceKey,
        first: TextureKey,
        texture: u32,
        explored: &mut Explored,
    ) -> TextureKey {
        if let Some((known_space, known)) = self.by_tile.get(&tile)
            && known_space == space
            && first == (TextureKey { twin: 0, ..*known })
        {
            return *known;
        }
        self.release(tile, explored);

        let mut key = self.free_twin_with(texture, space, first, explored).unwrap_or(first);
        while self.taken.contains(&(space.clone(), key)) && key.twin < u8::MAX {
            key.twin += 1;
        }
        self.taken.insert((space.clone(), key));
        self.by_tile.insert(tile, (space.clone(), key));
        key
    }

    /// Twins are spawned in any order, so each looks for a memory that has its texture and no tile yet.
    fn free_twin_with(
        &self,
        texture: u32,
        space: &SpaceKey,
        first: TextureKey,
        explored: &Explored,
    ) -> Option<TextureKey> {
        let memories = &explored.record(space)?.textures;
        for twin in 0..u8::MAX {
            let key = TextureKey { twin, ..first };
            let memory = memories.get(&key)?;
            if memory.actual == texture && !self.taken.contains(&(space.clone(), key)) {
                return Some(key);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::knowledge::TextureMemory;

    #[test]
    fn twins_find_their_own_memories_in_any_order() {
        let space = SpaceKey::of_world("vale");
        let first = TextureKey { cell: IVec2::ZERO, part: [0; 2], layer: 0, twin: 0 };
        let mut explored = Explored::default();
        let memories = Arc::make_mut(&mut explored.record_mut(&space, None).textures);
        for (twin, actual) in [(0, 10), (1, 11)] {
            memories.insert(
                TextureKey { twin, ..first },
                TextureMemory { actual, outdated: Vec::new() },
            );
        }

        let mut links = Links::default();
        let mut twin_of = |index, texture| {
            let tile = Entity::from_raw_u32(index).unwrap();
            links.link(tile, &space, first, texture, &mut explored).twin
        };
        assert_eq!(twin_of(1, 11), 1);
        assert_eq!(twin_of(2, 10), 0);
        assert_eq!(twin_of(3, 10), 2);
    }
}
