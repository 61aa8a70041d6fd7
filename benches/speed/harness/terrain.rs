//! The maps that every contestant is given.

use bevy::prelude::*;
use fastrand::Rng;

/// The distance from one wall of a room to the next, in tiles.
pub const ROOM: i32 = 12;

#[derive(Clone)]
pub struct Terrain {
    pub side: i32,
    /// Whether each tile is a wall, row by row.
    pub walls: Vec<bool>,
    /// The gaps in the walls of rooms, where doors can go.
    pub gaps: Vec<IVec2>,
}

impl Terrain {
    pub fn from_fn(side: i32, mut is_wall: impl FnMut(IVec2) -> bool) -> Self {
        let walls = (0..side * side).map(|index| is_wall(ivec2(index % side, index / side)));
        Self { side, walls: walls.collect(), gaps: Vec::new() }
    }

    /// Open ground on which this share of the tiles, picked at random, are walls.
    pub fn scattered(side: i32, share: f32) -> Self {
        let mut rng = Rng::with_seed(1);
        Self::from_fn(side, |_| rng.f32() < share)
    }

    /// Picks some floors where doors can go.
    pub fn with_gaps(mut self, count: usize) -> Self {
        let mut rng = Rng::with_seed(3);
        self.gaps = (0..count).map(|_| self.random_floor(self.area(), &mut rng)).collect();
        self
    }

    /// Rooms on a 12-tile pitch, with a gap of two tiles somewhere in each wall.
    pub fn rooms(side: i32) -> Self {
        let mut rng = Rng::with_seed(2);
        let mut terrain = Self::from_fn(side, |tile| tile.x % ROOM == 0 || tile.y % ROOM == 0);
        let rooms = (side - 1) / ROOM;
        for corner in (0..rooms * rooms).map(|room| ivec2(room % rooms, room / rooms) * ROOM) {
            for along in IVec2::AXES {
                let gap = corner + along * rng.i32(1..ROOM - 1);
                terrain.set(gap, false);
                terrain.set(gap + along, false);
                terrain.gaps.push(gap);
            }
        }
        terrain
    }

    /// Returns a tile's index in `walls`, if it is on the map.
    #[inline]
    pub fn index(&self, tile: IVec2) -> Option<usize> {
        (tile.as_uvec2().max_element() < self.side as u32)
            .then(|| (tile.y * self.side + tile.x) as usize)
    }

    /// What is off the map counts as wall, which spares the peers from scanning it.
    #[inline]
    pub fn blocks(&self, tile: IVec2) -> bool {
        self.index(tile).is_none_or(|index| self.walls[index])
    }

    pub fn set(&mut self, tile: IVec2, wall: bool) {
        self.walls[(tile.y * self.side + tile.x) as usize] = wall;
    }

    pub fn random_floor(&self, area: IRect, rng: &mut Rng) -> IVec2 {
        loop {
            let tile = ivec2(rng.i32(area.min.x..area.max.x), rng.i32(area.min.y..area.max.y));
            if !self.blocks(tile) {
                return tile;
            }
        }
    }

    pub fn area(&self) -> IRect {
        IRect::new(0, 0, self.side, self.side)
    }
}
