//! What lies on each tile. It follows from the position alone, so a chunk can be made again at any time.

use bevy::prelude::*;

/// Each square of this side may hold a ruin, and has a road along two of its sides.
const DISTRICT: i32 = 36;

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

/// A number from 0 to 1, always the same for a point and a purpose.
fn chance(point: IVec2, purpose: u64) -> f32 {
    let seed = u64::from(point.x as u32) << 32 | u64::from(point.y as u32);
    let mut first = fastrand::Rng::with_seed(seed);
    fastrand::Rng::with_seed(first.u64(..) ^ purpose).f32()
}

/// The same, but it changes smoothly over about `size` tiles.
fn noise(tile: IVec2, size: f32, purpose: u64) -> f32 {
    let point = tile.as_vec2() / size;
    let (corner, share) =
        (point.floor().as_ivec2(), point.fract_gl().map(|it| it * it * (3.0 - 2.0 * it)));
    let row = |y| {
        chance(corner + ivec2(0, y), purpose).lerp(chance(corner + ivec2(1, y), purpose), share.x)
    };
    row(0).lerp(row(1), share.y)
}

fn ruin_at(tile: IVec2) -> Option<Ground> {
    let district = tile.div_euclid(IVec2::splat(DISTRICT));
    let spread = |purpose, most: f32| {
        ivec2(
            (chance(district, purpose) * most) as i32,
            (chance(district, purpose + 1) * most) as i32,
        )
    };
    let (local, size) =
        (tile - district * DISTRICT - 4 - spread(1, 6.0), ivec2(10, 5) + spread(3, 3.0) * 5);
    let is_inside = local.cmpge(IVec2::ZERO).all() && local.cmple(size).all();
    let is_wall = (local % 5).cmpeq(IVec2::ZERO).any()
        && (local % 5).cmpne(IVec2::splat(2)).all()
        && chance(tile, 5) < 0.9;
    is_inside.then_some(if is_wall { Ground::Wall } else { Ground::Floor })
}

pub fn ground_at(tile: IVec2) -> Ground {
    let forest = (noise(tile, 11.0, 7) - 0.5) * 1.3;
    match ruin_at(tile) {
        Some(ruin) => ruin,
        None if tile.rem_euclid(IVec2::splat(DISTRICT)).min_element() == 0 => Ground::Road,
        None if noise(tile, 9.0, 6) > 0.78 => Ground::Water,
        None if chance(tile, 8) < forest.max(0.012) => Ground::Tree,
        None if chance(tile, 9) < 0.02 => Ground::Bush,
        None => Ground::Grass,
    }
}
