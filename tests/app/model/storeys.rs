//! The things that a game can do with storeys and openings.

use super::{
    Model,
    actions::{perceive, toggle},
};
use crate::harness::*;

/// By the index of a level. Some spans are lower than a unit can be tall.
const FLOOR_HEIGHTS: [[f32; 2]; 3] = [[0.0, 0.25], [-2.5, -1.5], [2.0, 3.0]];

fn random_opening(rng: &mut Rng) -> Opening {
    let bottom = f32::from(rng.u8(..6)) / 4.0;
    Opening::new(bottom, bottom + f32::from(rng.u8(1..8)) / 4.0)
}

impl Model {
    /// The type that all storeys have.
    pub fn type_of_storeys(&self) -> Option<TilemapType> {
        let level = self.levels.iter().flatten().next().filter(|_| self.scale.has_storeys)?;
        Some(*self.game.the(level.tilemap))
    }

    /// Puts windows into some walls of a level. If it is a storey, it gets a floor height and loses some tiles.
    pub fn open_up(&mut self, index: usize) {
        let Some(level) = &mut self.levels[index] else { return };
        let (game, rng) = (&mut self.game, &mut self.rng);
        if self.scale.has_storeys {
            game.set(level.tilemap, Storey::new(rng.choice(FLOOR_HEIGHTS[index]).unwrap()));
            let holes = [(); 3].map(|()| {
                let corner = uvec2(rng.u32(..12), rng.u32(..10));
                URect::from_corners(corner, corner + uvec2(rng.u32(..6), rng.u32(..8)))
            });
            // The first tile stays, so that there is always one to edit.
            let is_in_hole =
                |tile: UVec2| tile != UVec2::ZERO && holes.iter().any(|hole| hole.contains(tile));
            level.tiles.retain(|&tile| {
                !(is_in_hole(game.the::<TilePos>(tile).into()) && game.despawn(tile))
            });
        }
        for &tile in &level.tiles {
            if self.scale.has_openings && game.entity(tile).contains::<Opaque>() && rng.u8(..3) == 0
            {
                game.set(tile, random_opening(rng));
            }
        }
    }

    pub fn edit_storey(&mut self) {
        let index = self.level_to_edit();
        let is_square = self.type_of_storeys() == Some(TilemapType::Square);
        let kind = self.rng.choice(TILEMAP_TYPES).unwrap();
        let Some(level) = &mut self.levels[index] else { return };
        let (game, rng) = (&mut self.game, &mut self.rng);
        match rng.u8(..8) {
            0 => game.set(level.tilemap, Storey::new(rng.choice(FLOOR_HEIGHTS[index]).unwrap())),
            1 | 2 if is_square => game.set(level.tilemap, at(rng.i32(-3..4), rng.i32(-3..4))),
            3 if rng.u8(..4) == 0 => {
                for level in self.levels.iter().flatten() {
                    game.set(level.tilemap, (kind, at(0, 0)));
                }
            }
            _ if level.tiles.len() > 1 => {
                _ = game.despawn(level.tiles.remove(rng.usize(1..level.tiles.len())))
            }
            _ => {}
        }
    }

    pub fn edit_opening(&mut self, unit: Entity) {
        let (rng, entity) = (&mut self.rng, &mut self.game.entity_mut(unit));
        let (often, even) = (rng.u8(..4) != 0, rng.bool());
        match rng.u8(..6) {
            0 => toggle(entity, often, random_opening(rng)),
            1 => toggle(entity, often, (Opaque, random_opening(rng))),
            2 => toggle(entity, even, OpenAir),
            3 => {
                let degrees = rng.choice([20.0, 60.0, 120.0]).unwrap();
                perceive(entity, even, |old| old.with_vertical_fov_degrees(degrees));
            }
            _ => toggle(entity, often, Height(f32::from(rng.u8(1..18)) / 4.0)),
        }
    }
}
