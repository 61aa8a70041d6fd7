//! The castle drawn as text, and the ways through it. Nothing here uses the plugin.

use bevy::prelude::*;
use pathfinding::prelude::bfs;

use crate::common::plan::all_tiles;

pub const SIZE: UVec2 = uvec2(37, 20);

/// The floor height of the upper storey. A tile is one world unit wide.
pub const UPSTAIRS: f32 = 2.0;

/// One who crouches is lower than this.
pub const CRATE_HEIGHT: f32 = 0.8;
pub const WINDOW_SILL: f32 = 0.7;
pub const WINDOW_TOP: f32 = 1.5;
pub const ARCH_HEIGHT: f32 = 1.6;

/// `#` is a wall, `O` a tower, `w` a window, `A` an arch, `x` a crate, `T` a tree and `~` water.
/// A digit is a step of the stairs.
const GROUND: &[&str] = &[
    "TT,,T,,,~~~~~~~~~~~~~~~~~~~~~~~~~~,,T",
    "T,,,,,,,~O######################O~,,,",
    ",,,T,,,,~#.....#::::::::#.......#~,T,",
    ",,,,,,,,~#.....w::::::::w.......#~,,,",
    "T,,,,T,,~w.....#::x:::::#.......w~,,,",
    ",,,,,,,,~#..x...::x:::::....x...#~,,T",
    ",,,,,,,,~#.....#::::::::#.......#~,,,",
    ",T,,,,,,~###w###::::::::###w#.###~,,,",
    ",,,,,,,,~#:4321:::::::::::::::::#~,T,",
    "T,,,,,,,~#::::::::::::x:::::::x:#~,,,",
    ",,,T,,,,~#::::xx::::::x::::::xx:w~,,,",
    ",,,,,,,,~w::::::::::::::::::::::#~,,,",
    ",,,,,,,,~#:::::::::::::::::xx:::#~,,T",
    "T,,,,,,,~O######w##AAA##w#######O~,,,",
    ",,,,,,,,~~~~~~~~~~~===~~~~~~~~~~~~,,,",
    ",,T,,,,,,,,,,,,x,,,:::,,,,,,,,,,,,,T,",
    ",,,,,,,T,,,,,,,x,,,:::,,,xx,,,T,,,,,,",
    "T,,,,,,,,,,T,,,,,,,:::,,,,,,,,,,,,,,T",
    "TT,,,T,,,,,,,,,,,,,:::,,,,,,T,,,,T,TT",
    "TTT,,,,,,T,,,,T,,,,:::,,T,,,,,,,,,TTT",
];

/// A space is open air, `=` the bridge and `$` the crown.
const UPPER: &[&str] = &[
    "",
    "         ###w###        ###w#w###",
    "         #.....#        #.......#",
    "         #.....#        #.....$.w",
    "         w......========........#",
    "         #......========....x...#",
    "         #..x..#        #.......w",
    "         #.#w###        ###w#w###",
    "          .",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Floor {
    Ground,
    Upper,
}

impl Floor {
    pub fn at_height(y: f32) -> Self {
        if y < UPSTAIRS - 0.05 { Self::Ground } else { Self::Upper }
    }

    /// The name of this storey's map.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ground => "ground",
            Self::Upper => "upstairs",
        }
    }

    pub fn height(self) -> f32 {
        if self == Self::Upper { UPSTAIRS } else { 0.0 }
    }

    /// Returns the symbol on a tile, or a space for open air. A tile's x and y are the x and z of the world.
    pub fn symbol(self, tile: IVec2) -> char {
        let rows = if self == Self::Upper { UPPER } else { GROUND };
        let Some(row) = rows.get(tile.y as usize) else { return ' ' };
        match row.as_bytes().get(tile.x as usize) {
            Some(&byte) => byte.into(),
            None => ' ',
        }
    }

    /// Returns every tile that is not open air, with its symbol.
    pub fn tiles(self) -> impl Iterator<Item = (IVec2, char)> {
        let tiles = all_tiles(SIZE).map(move |tile| (tile, self.symbol(tile)));
        tiles.filter(|&(_, symbol)| symbol != ' ')
    }
}

/// Returns how far a step of the stairs is above its floor. For any other symbol that is 0.
pub fn step_height(symbol: char) -> f32 {
    symbol.to_digit(10).unwrap_or(0) as f32 * UPSTAIRS / 5.0
}

/// Returns the y at which one can stand on a tile, if that is within a step of `near_y`.
pub fn footing(tile: IVec2, near_y: f32) -> Option<f32> {
    for floor in [Floor::Upper, Floor::Ground] {
        let symbol = floor.symbol(tile);
        let is_walkable = !"#OwxT~ ".contains(symbol);
        let y = floor.height() + step_height(symbol);
        if is_walkable && (y - near_y).abs() < 0.5 {
            return Some(y);
        }
    }
    None
}

/// A tile of one storey.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub floor: Floor,
    pub tile: IVec2,
}

impl Place {
    fn centre(self) -> Vec3 {
        let y = self.floor.height() + step_height(self.floor.symbol(self.tile));
        vec3(self.tile.x as f32, y, self.tile.y as f32)
    }

    /// Returns the places that are one step away, also up or down the stairs.
    fn neighbours(self) -> impl Iterator<Item = Self> {
        [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].into_iter().filter_map(move |step| {
            let tile = self.tile + step;
            let y = footing(tile, self.centre().y)?;
            Some(Self { floor: Floor::at_height(y), tile })
        })
    }
}

/// Returns the centre of the next tile on the shortest way to a goal.
///
/// At the goal, or with no way there, that is the centre of the tile at `from`.
pub fn next_step(from: Vec3, goal: Place) -> Vec3 {
    let start = Place { floor: Floor::at_height(from.y), tile: from.xz().round().as_ivec2() };
    let path = bfs(&start, |place| place.neighbours(), |&place| place == goal).unwrap_or_default();
    path.get(1).unwrap_or(&start).centre()
}
