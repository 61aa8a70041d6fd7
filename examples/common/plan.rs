//! Levels drawn as text.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::art::{Art, Sheet, TILE};

/// Rows of symbols, the top one first.
#[derive(Clone, Copy)]
pub struct Plan(pub &'static [&'static str]);

impl Plan {
    pub fn size(self) -> UVec2 {
        uvec2(self.0[0].len() as u32, self.0.len() as u32)
    }

    /// Returns the transform of a camera that looks at the middle of the level.
    pub fn middle(self) -> Transform {
        let size = self.size().as_vec2() * TILE;
        Transform::from_translation(((size - TILE) / 2.0).extend(0.0))
    }

    /// Returns the symbol on a tile. Row 0 is the bottom one, and everything outside is wall.
    pub fn symbol(self, tile: IVec2) -> char {
        let Some(row) = self.0.iter().rev().nth(tile.y as usize) else { return '#' };
        match row.as_bytes().get(tile.x as usize) {
            Some(&byte) => byte.into(),
            None => '#',
        }
    }

    /// Returns every tile with its symbol, row by row from the bottom.
    pub fn tiles(self) -> impl Iterator<Item = (IVec2, char)> {
        all_tiles(self.size()).map(move |tile| (tile, self.symbol(tile)))
    }

    /// Returns the first tile that has a symbol.
    pub fn find(self, wanted: char) -> Option<IVec2> {
        self.tiles().find(|&(_, symbol)| symbol == wanted).map(|(tile, _)| tile)
    }

    /// A wall shows its face where there is floor below it.
    pub fn wall_art(self, tile: IVec2) -> Art {
        if self.symbol(tile - IVec2::Y) == '#' { Art::WallTop } else { Art::WallFace }
    }

    /// An empty tilemap of this size, with tile (0, 0) centred on the origin.
    pub fn tilemap(self, sheet: &Sheet) -> TilemapBundle {
        TilemapBundle {
            size: self.size().into(),
            storage: TileStorage::empty(self.size().into()),
            texture: TilemapTexture::Single(sheet.image.clone()),
            grid_size: TilemapGridSize::new(TILE, TILE),
            tile_size: TilemapTileSize::new(TILE, TILE),
            ..default()
        }
    }
}

/// Returns every tile of a map of this size, row by row from (0, 0).
pub fn all_tiles(size: UVec2) -> impl Iterator<Item = IVec2> {
    let size = size.as_ivec2();
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| ivec2(x, y)))
}

/// A tile that is despawned with its tilemap.
pub fn tile(tilemap: Entity, at: IVec2, art: Art) -> impl Bundle {
    let tile = TileBundle {
        position: at.as_uvec2().into(),
        texture_index: TileTextureIndex(art as u32),
        tilemap_id: TilemapId(tilemap),
        ..default()
    };
    (tile, ChildOf(tilemap))
}

/// Returns the transform of a sprite on the centre of a tile.
pub fn on_tile(tile: IVec2, z: f32) -> Transform {
    Transform::from_translation((tile.as_vec2() * TILE).extend(z))
}

/// Returns the tile at a world position.
pub fn tile_under(position: Vec2) -> IVec2 {
    (position / TILE).round().as_ivec2()
}

/// Picks one of `choices` at random, but always the same one for the same tile.
pub fn scatter<T: Copy>(tile: IVec2, choices: &[T]) -> T {
    let mut rng = fastrand::Rng::with_seed((tile.x * 4099 + tile.y) as u64);
    // A random `usize` would differ in a browser, where it has 32 bits.
    choices[rng.u64(..choices.len() as u64) as usize]
}
