//! Finds the floors of upper storeys in their tiles.
//!
//! Floors seldom change. When a tile comes, goes or moves, they are all read again, and only what
//! differs is marked.

#[cfg(feature = "render")]
use bevy::sprite_render::TilemapChunkTileData;
use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    platform::collections::HashSet,
    prelude::*,
};

use super::MapFloor;
use crate::{
    changes::{Changes, EvenDisabled},
    grid::{Bounds, CellSet},
    obstacles::{Muffles, Obstacles, stamping::GridSource},
    space::{MapId, PerSpace, Spaces},
    support::warnings::{Warnings, describe},
};

#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::prelude::{TilePos, TileTextureIndex, TilemapId, TilemapSize};

/// Tells the obstacles of each space which storeys are around them.
pub(in crate::obstacles) fn follow_stacks(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
    mufflers: Query<&Muffles, Allow<Disabled>>,
    mut warnings: Warnings,
) {
    for (id, space) in spaces.iter() {
        let obstacles = &mut obstacles[id];
        if space.has_new_stack {
            obstacles.stack.clone_from(&space.stack);
            obstacles.floor.version = obstacles.floor.version.wrapping_add(1);
            obstacles.changed_walls.mark_all();
        }
        if let Some(own) = space.stack.find(id) {
            let muffles = mufflers.get(own.holder).ok();
            obstacles.floor.muffling =
                muffles.map(|muffles| muffles.read(own.holder, &mut warnings));
        }
    }
}

/// All that can give a map its floor.
#[derive(SystemParam)]
pub(in crate::obstacles) struct FloorSources<'w, 's> {
    grids: Query<'w, 's, (Entity, &'static MapFloor), Allow<Disabled>>,
    edited_grids: Changes<'w, 's, (MapFloor,), (With<MapFloor>, EvenDisabled)>,
    #[cfg(feature = "render")]
    chunks: Query<'w, 's, Ref<'static, TilemapChunkTileData>, Allow<Disabled>>,
    #[cfg(feature = "tilemap")]
    tilemaps: Query<'w, 's, (), (With<TilemapSize>, Allow<Disabled>)>,
    #[cfg(feature = "tilemap")]
    tiles: Query<'w, 's, (&'static TilePos, &'static TilemapId), IsTile>,
    #[cfg(feature = "tilemap")]
    edited_tiles: Changes<'w, 's, (TilePos, TilemapId, TileTextureIndex), IsTile>,
    /// How many grids, chunks and tiles there were in the last update. One that goes leaves no
    /// other trace.
    last_counts: Local<'s, SourceCounts>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct SourceCounts {
    grids: usize,
    chunks: usize,
    tiles: usize,
}

#[cfg(feature = "tilemap")]
type IsTile = (With<TilePos>, With<TilemapId>, With<TileTextureIndex>, EvenDisabled);

impl FloorSources<'_, '_> {
    fn have_changed(&mut self) -> bool {
        let mut edited = Vec::new();
        let mut has_changed = false;
        let mut counts = SourceCounts::default();

        self.edited_grids.list(&mut edited);
        counts.grids += self.grids.count();
        #[cfg(feature = "render")]
        {
            has_changed |= self.chunks.iter().any(|tiles| tiles.is_changed());
            counts.chunks += self.chunks.count();
        }
        #[cfg(feature = "tilemap")]
        {
            self.edited_tiles.list(&mut edited);
            counts.tiles += self.tiles.count();
        }

        has_changed |= counts != *self.last_counts || !edited.is_empty();
        *self.last_counts = counts;
        has_changed
    }

    /// Whether a layer is made of tiles, and so may have gaps among them.
    #[cfg_attr(not(any(feature = "tilemap", feature = "render")), expect(unused_variables))]
    fn has_tiles(&self, layer: Entity) -> bool {
        #[cfg(feature = "tilemap")]
        if self.tilemaps.contains(layer) {
            return true;
        }
        #[cfg(feature = "render")]
        if self.chunks.contains(layer) {
            return true;
        }
        false
    }

    /// Visits the tiles of some maps, on all of their layers.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    fn for_each_tile(
        &self,
        maps: &HashSet<MapId>,
        spaces: &Spaces,
        mut visit: impl FnMut(MapId, UVec2),
    ) {
        let mut find = crate::placement::remember_last(|entity: Entity| {
            let layer = spaces.layers.get(&entity)?;
            let map = spaces.map_of_layer(layer).filter(|map| maps.contains(map))?;
            Some((&layer.layout, map))
        });
        let mut visit_tile = |layer: Entity, tile: UVec2| {
            if let Some((layout, map)) = find(layer) {
                layout.overlaps(tile, &spaces[map].layout).for_each(|tile| visit(map, tile));
            }
        };
        #[cfg(feature = "tilemap")]
        for (tile, tilemap) in &self.tiles {
            visit_tile(tilemap.0, tile.into());
        }
        #[cfg(feature = "render")]
        for &layer in maps.iter().flat_map(|&map| &spaces[map].layers) {
            let Ok(data) = self.chunks.get(layer) else { continue };
            for (tile, data) in spaces.layers[&layer].layout.tiles().iter().zip(data.iter()) {
                if data.is_some() {
                    visit_tile(layer, tile.as_uvec2());
                }
            }
        }
    }
}

/// Reads the floor of each map on an upper storey from its `MapFloor`, or else from its tiles. A
/// map with neither has a floor everywhere.
pub(in crate::obstacles) fn read_floors(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
    mut sources: FloorSources,
    mut warnings: Warnings,
) {
    let is_stale = sources.have_changed()
        || !spaces.changed_spaces.is_empty()
        || !spaces.changed_layers.is_empty()
        || !spaces.changed_holders.is_empty();
    if !is_stale {
        return;
    }

    let mut floors = vec![CellSet::default(); spaces.id_limit()];
    let mut add_floor = |map: MapId, tile: UVec2| {
        let space = spaces[map].space;
        let cell = spaces[map].footprint.cell_of(tile);
        for lap in spaces[space].laps_in_extent(Bounds::around(cell, 0)) {
            if obstacles[space].has_room_on(cell + lap) {
                floors[space.index()].set(cell + lap, true);
            }
        }
    };
    let tiles_of = |map: MapId| spaces[map].footprint.tiles().iter().map(|tile| tile.as_uvec2());

    let upper: HashSet<_> = spaces
        .maps()
        .filter(|(_, map)| spaces[map.space].stack.own > 0)
        .map(|(id, _)| id)
        .collect();
    let mut with_no_grid = upper.clone();
    for (holder, floor) in &sources.grids {
        let Some(map) = spaces.map_held_by(holder) else { continue };
        if !upper.contains(&map) {
            continue;
        }
        let grid_size = floor.tiles.size();
        let map_size = spaces[map].footprint.size;
        if grid_size != map_size {
            let fault = describe("a MapFloor of another size than its map", (grid_size, map_size));
            warnings.report(holder, fault, "the tiles that it lacks have a floor");
        }
        with_no_grid.remove(&map);
        for tile in tiles_of(map).filter(|&tile| floor.contains(tile) != Some(false)) {
            add_floor(map, tile);
        }
    }

    for &map in &with_no_grid {
        if !spaces[map].layers.iter().any(|&layer| sources.has_tiles(layer)) {
            tiles_of(map).for_each(|tile| add_floor(map, tile));
        }
    }
    #[cfg(any(feature = "tilemap", feature = "render"))]
    if !with_no_grid.is_empty() {
        sources.for_each_tile(&with_no_grid, &spaces, add_floor);
    }

    for (id, _) in spaces.iter() {
        obstacles[id].set_floor_tiles(std::mem::take(&mut floors[id.index()]));
    }
}
