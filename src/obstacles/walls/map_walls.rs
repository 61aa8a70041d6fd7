//! Walls that have no entity each.

use bevy::prelude::*;

use super::Wall;
use crate::{
    geometry::MAX_MAP_SIDE,
    grid::{BitGrid, Bounds, block_cells},
    obstacles::stamping::{GridSite, GridSource},
    space::{Footprint, SightMap},
    support::warnings::Warnings,
};

/// Gives a map all its walls at once, with no entity for each. Use it for large maps, or with no
/// tilemap.
///
/// It goes on the map's entity, has the map's size, and adds to the map's [`Opaque`](crate::Opaque)
/// entities. A [`Height`](crate::Height) next to it makes all of them low.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{MapGrid, MapWalls};
/// # fn setup(mut commands: Commands) {
/// let size = uvec2(256, 256);
/// let pillars = MapWalls::from_fn(size, |tile| tile.x % 5 == 0 && tile.y % 5 == 0);
/// commands.spawn((MapGrid::new(size), pillars));
/// # }
/// ```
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

    /// Makes a wall of each tile for which `is_wall` returns true.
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
        if tile.cmplt(self.size).all() { Some(self.tiles.contains(tile.as_ivec2())) } else { None }
    }

    /// Makes a tile a wall or a floor. Does nothing off the map.
    pub fn set(&mut self, tile: impl Into<UVec2>, wall: bool) {
        let tile = tile.into();
        if self.contains(tile).is_some() {
            self.tiles.set(tile.as_ivec2(), wall);
        }
    }
}

impl GridSource for MapWalls {
    type Stamped = BitGrid;

    const WITH_NO_MAP: &str = "MapWalls but no MapGrid or tilemap";
    const OF_ANOTHER_SIZE: &str = "MapWalls of another size than its map";

    fn size(&self) -> UVec2 {
        self.size
    }

    fn nothing_stamped(footprint: Footprint) -> BitGrid {
        BitGrid::new(footprint.tiles())
    }

    fn restamp(&self, stamped: &mut BitGrid, site: GridSite, _: &mut Warnings) {
        let GridSite { material, footprint, obstacles, .. } = site;
        let wall = Wall { entity: None, material };
        for (block, stamped_word) in stamped.blocks().iter().zip(stamped.words_mut()) {
            let word = self.tiles.word(block);
            for tile in block_cells(block, *stamped_word ^ word) {
                if !footprint.tiles().contains(tile) {
                    continue;
                }
                let cell = footprint.cell_of(tile.as_uvec2());
                // The furthest copies of a map that wraps are only partly in its space.
                if obstacles.has_room_on(cell) {
                    obstacles.set_wall(cell, wall, self.tiles.contains(tile));
                }
            }
            *stamped_word = word;
        }
    }
}
