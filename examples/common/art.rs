//! The pictures in `assets/tiles.png`.

use bevy::prelude::*;

/// The side of a tile, in pixels and in world units.
pub const TILE: f32 = 16.0;

/// The pictures, in the order in which they lie on the sheet.
#[derive(Clone, Copy, PartialEq)]
#[rustfmt::skip]
pub enum Art {
    Slab, Slabs, Flagstones, Cracked, WallTop, WallFace, Torch, Pillar,
    Door, OpenDoor, StairsDown, StairsUp, Scroll, Bones, Path, Water,
    Hero, Slime, Bat, Skeleton, Thief, Guard, Camera, Gem,
    Parquet, Carpet, Grass, Bush, Lamp, Switch, Smoke, Crate,
    Tree, Exit, Unit, Tufts, Cliff, Tower, LowWall, Hawk,
}

/// The sprite sheet, from which each [`Art`] is cut.
#[derive(Resource)]
pub struct Sheet {
    pub image: Handle<Image>,
    layout: Handle<TextureAtlasLayout>,
}

impl FromWorld for Sheet {
    fn from_world(world: &mut World) -> Self {
        let layout = TextureAtlasLayout::from_grid(UVec2::splat(TILE as u32), 8, 5, None, None);
        Self { image: world.load_asset("tiles.png"), layout: world.add_asset(layout) }
    }
}

impl Sheet {
    pub fn sprite(&self, art: Art) -> Sprite {
        let atlas = TextureAtlas { layout: self.layout.clone(), index: art as usize };
        Sprite::from_atlas_image(self.image.clone(), atlas)
    }

    pub fn tinted(&self, art: Art, color: impl Into<Color>) -> Sprite {
        Sprite { color: color.into(), ..self.sprite(art) }
    }
}
