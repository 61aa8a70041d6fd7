//! What lies on each tile. It follows from the position alone, so a chunk can be made again at any time.

use bevy::prelude::*;

/// The side of a district, in tiles. Each district holds a ruin, and has a road along two of its sides.
const DISTRICT: i32 = 36;
/// The side of a room in a ruin.
const ROOM: i32 = 5;

/// What a random number is for. Each purpose gets its own numbers.
#[derive(Clone, Copy)]
enum Purpose {
    RuinX = 1,
    RuinY,
    RuinWidth,
    RuinHeight,
    Rubble,
    Lakes,
    Forests,
    Trees,
    Bushes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ground {
    Grass,
    Bush,
    Tree,
    Water,
    Road,
    Floor,
    Wall,
}

impl Ground {
    pub fn blocks_sight(self) -> bool {
        matches!(self, Self::Tree | Self::Wall)
    }

    pub fn is_solid(self) -> bool {
        self.blocks_sight() || self == Self::Water
    }
}

pub fn ground_at(tile: IVec2) -> Ground {
    if let Some(ruin) = ruin_at(tile) {
        return ruin;
    }

    let forest_density = (noise(tile, 11.0, Purpose::Forests) - 0.5) * 1.3;
    if tile.rem_euclid(IVec2::splat(DISTRICT)).min_element() == 0 {
        Ground::Road
    } else if noise(tile, 9.0, Purpose::Lakes) > 0.78 {
        Ground::Water
    } else if random(tile, Purpose::Trees) < forest_density.max(0.012) {
        Ground::Tree
    } else if random(tile, Purpose::Bushes) < 0.02 {
        Ground::Bush
    } else {
        Ground::Grass
    }
}

/// Returns the wall or floor on a tile, if it is in a ruin. A ruin is a grid of square rooms.
fn ruin_at(tile: IVec2) -> Option<Ground> {
    let district = tile.div_euclid(IVec2::splat(DISTRICT));
    let below = |limit: f32, purpose| (random(district, purpose) * limit) as i32;
    let shift = ivec2(below(6.0, Purpose::RuinX), below(6.0, Purpose::RuinY));
    let corner = district * DISTRICT + 4 + shift;
    let rooms = ivec2(2 + below(3.0, Purpose::RuinWidth), 1 + below(3.0, Purpose::RuinHeight));

    let in_ruin = tile - corner;
    if !IRect::from_corners(IVec2::ZERO, rooms * ROOM).contains(in_ruin) {
        return None;
    }

    let in_room = in_ruin % ROOM;
    let is_on_border = in_room.x == 0 || in_room.y == 0;
    let is_doorway = in_room.x == 2 || in_room.y == 2;
    let still_stands = random(tile, Purpose::Rubble) < 0.9;
    Some(if is_on_border && !is_doorway && still_stands { Ground::Wall } else { Ground::Floor })
}

/// Returns a number from 0 to 1, always the same one for a point and a purpose.
fn random(point: IVec2, purpose: Purpose) -> f32 {
    let point_bits = u64::from(point.x as u32) << 32 | u64::from(point.y as u32);
    let seed = fastrand::Rng::with_seed(point_bits).u64(..) ^ purpose as u64;
    fastrand::Rng::with_seed(seed).f32()
}

/// Value noise: returns a number from 0 to 1 that changes smoothly over about `size` tiles.
fn noise(tile: IVec2, size: f32, purpose: Purpose) -> f32 {
    let point = tile.as_vec2() / size;
    let corner = point.floor().as_ivec2();
    let blend = point.fract_gl().map(|t| t * t * (3.0 - 2.0 * t));

    let value = |x, y| random(corner + ivec2(x, y), purpose);
    let bottom = value(0, 0).lerp(value(1, 0), blend.x);
    let top = value(0, 1).lerp(value(1, 1), blend.x);
    bottom.lerp(top, blend.y)
}
