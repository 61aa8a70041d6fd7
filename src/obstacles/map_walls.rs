//! Walls that have no entity each.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    prelude::*,
};

use super::Obstacles;
use crate::{
    geometry::{BitGrid, Bounds, MAX_MAP_SIDE, block_tiles},
    map::{Layout, MapGrid, MapId, Maps, PerMap, SightMap},
    warnings::{Warnings, check},
};

/// Walls with no entity each, for a map built by hand or one too large for them.
///
/// It goes on the map's entity, has the map's size, and adds to the map's [`Opaque`](crate::Opaque) entities.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct MapWalls {
    size: UVec2,
    tiles: BitGrid,
}

impl MapWalls {
    /// No walls yet, on a map of this size. Past [`MAX_MAP_SIDE`] the map is refused, with a
    /// warning, and this holds no tiles.
    pub fn new(size: UVec2) -> Self {
        let size = if size.max_element() <= MAX_MAP_SIDE { size } else { UVec2::ZERO };
        Self { size, tiles: BitGrid::new(Bounds::of_size(size)) }
    }

    /// Asks of each tile whether it is a wall.
    pub fn from_fn(size: UVec2, mut is_wall: impl FnMut(UVec2) -> bool) -> Self {
        let mut walls = Self::new(size);
        for tile in Bounds::of_size(walls.size).iter() {
            walls.tiles.set(tile, is_wall(tile.as_uvec2()));
        }
        walls
    }

    /// Whether a tile is a wall, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        let tile = tile.into();
        tile.cmplt(self.size).all().then(|| self.tiles.contains(tile.as_ivec2()))
    }

    /// Makes a tile a wall or a floor. Does nothing off the map.
    pub fn set(&mut self, tile: impl Into<UVec2>, wall: bool) {
        let tile = tile.into();
        if self.contains(tile).is_some() {
            self.tiles.set(tile.as_ivec2(), wall);
        }
    }
}

pub(super) fn stamp_map_walls(
    (maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>),
    sources: Query<(Entity, Ref<MapWalls>), Allow<Disabled>>,
    gridless: Query<(), (Without<MapGrid>, Without<Children>)>,
    mut warnings: Warnings,
    mut stamped: Local<EntityHashMap<(MapId, BitGrid)>>,
) {
    let obstacles = obstacles.bypass_change_detection();
    stamped.retain(|&holder, (map, old)| {
        let stays = sources.contains(holder) && maps.held_by(holder) == Some(*map);
        if !stays && maps.contains(*map) {
            restamp(&mut obstacles[*map], &maps[*map].layout, old, &BitGrid::default());
        }
        stays
    });
    for (holder, walls) in &sources {
        let Some(map) = maps.held_by(holder) else {
            if gridless.contains(holder) {
                let fault = ("MapWalls but no MapGrid or tilemap", walls.size.to_string());
                warnings.report(holder, fault, "they block nothing");
            }
            continue;
        };
        if walls.is_changed() || !stamped.contains_key(&holder) {
            let layout = &maps[map].layout;
            let sizes = (walls.size, layout.grid.size);
            let fits = check(sizes.0 == sizes.1, "MapWalls of another size than its map", sizes);
            warnings.accept(holder, fits, "only the tiles that both have count");
            let (_, old) =
                stamped.entry(holder).or_insert_with(|| (map, BitGrid::new(layout.tiles())));
            restamp(&mut obstacles[map], layout, old, &walls.tiles);
        }
    }
}

/// Changes a map's walls from `old` to `new`, and `old` with them.
fn restamp(obstacles: &mut Obstacles, layout: &Layout, old: &mut BitGrid, new: &BitGrid) {
    for (block, old) in old.blocks().iter().zip(old.words_mut()) {
        let word = new.word(block);
        for tile in block_tiles(block, *old ^ word).filter(|&tile| layout.tiles().contains(tile)) {
            let change = if new.contains(tile) { Obstacles::block } else { Obstacles::unblock };
            change(obstacles, layout.shape().cell_of(tile.as_uvec2()));
        }
        *old = word;
    }
}
