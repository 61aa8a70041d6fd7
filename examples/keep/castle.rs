//! The castle, as sight knows it: two storeys of tiles, with walls, windows, crates and stairs.

use std::time::Duration;

use bevy::prelude::*;
use bevy_sightline::prelude::*;
use pathfinding::prelude::bfs;

use crate::masonry;

pub const SIZE: UVec2 = uvec2(37, 20);

/// The floor height of the upper storey. A tile is one world unit wide.
pub const UPSTAIRS: f32 = 2.0;

/// One who crouches is lower than this.
pub const CRATE_HEIGHT: f32 = 0.8;
pub const WINDOW: [f32; 2] = [0.7, 1.5];
pub const ARCH_HEIGHT: f32 = 1.6;

/// `#` is a wall, `O` a tower, `w` a window, `A` an arch, `x` a crate, `T` a tree and `~` water. A digit is a step of the stairs.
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

    pub fn height(self) -> f32 {
        if self == Self::Upper { UPSTAIRS } else { 0.0 }
    }

    /// A tile's x and y are the x and the z of the world.
    pub fn symbol(self, tile: IVec2) -> char {
        let rows = if self == Self::Upper { UPPER } else { GROUND };
        let symbol = rows.get(tile.y as usize).and_then(|row| row.as_bytes().get(tile.x as usize));
        symbol.map_or(' ', |&byte| byte.into())
    }

    pub fn tiles(self) -> impl Iterator<Item = (IVec2, char)> {
        let tiles = (0..SIZE.y as i32).flat_map(|y| (0..SIZE.x as i32).map(move |x| ivec2(x, y)));
        tiles.map(move |tile| (tile, self.symbol(tile))).filter(|&(_, symbol)| symbol != ' ')
    }
}

pub fn step_height(symbol: char) -> f32 {
    symbol.to_digit(10).unwrap_or(0) as f32 * UPSTAIRS / 5.0
}

/// The y of what one can stand on at a tile, within a step of some other y.
pub fn footing(tile: IVec2, near_y: f32) -> Option<f32> {
    [Floor::Upper, Floor::Ground].into_iter().find_map(|floor| {
        let symbol = floor.symbol(tile);
        let y = floor.height() + step_height(symbol);
        (!"#OwxT~ ".contains(symbol) && (y - near_y).abs() < 0.5).then_some(y)
    })
}

/// The centre of the next tile on the shortest way to a goal, or of the goal itself.
pub fn next_step(from: Vec3, floor: Floor, goal: IVec2) -> Vec3 {
    let centre = |(floor, tile): (Floor, IVec2)| {
        vec3(tile.x as f32, floor.height() + step_height(floor.symbol(tile)), tile.y as f32)
    };
    let neighbours = |&place: &(Floor, IVec2)| {
        [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].into_iter().filter_map(move |step| {
            let y = footing(place.1 + step, centre(place).y)?;
            Some((Floor::at_height(y), place.1 + step))
        })
    };
    let start = (Floor::at_height(from.y), from.xz().round().as_ivec2());
    let way = bfs(&start, neighbours, |&place| place == (floor, goal)).unwrap_or_default();
    centre(way.get(1).copied().unwrap_or(start))
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (build_storeys, masonry::build, scout_the_grounds).chain());
}

/// The entity of a storey's map.
#[derive(Component)]
pub struct StoreyOf(pub Floor);

fn build_storeys(mut commands: Commands) {
    for (floor, name) in [(Floor::Ground, "ground"), (Floor::Upper, "upstairs")] {
        let symbol = |tile: UVec2| floor.symbol(tile.as_ivec2());
        let fog = FogOfWar::default()
            .with_explored(Color::srgb(0.42, 0.47, 0.66))
            .with_fade(Duration::from_millis(250));
        commands.spawn((
            (
                StoreyOf(floor),
                SightMap::named(name),
                Storey::new(floor.height()),
                MapGrid::new(SIZE),
                fog,
            ),
            MapWalls::from_fn(SIZE, |tile| "#OT".contains(symbol(tile))),
            MapFloor::from_fn(SIZE, |tile| symbol(tile) != ' '),
            MapElevation::from_fn(SIZE, |tile| step_height(symbol(tile))),
            (Transform::IDENTITY, Visibility::default()),
        ));
        for (tile, symbol) in floor.tiles() {
            let place = (OnMap::new(name), Transform::from_xyz(tile.x as f32, 0.0, tile.y as f32));
            match symbol {
                'w' => _ = commands.spawn((place, Opaque, Opening::new(WINDOW[0], WINDOW[1]))),
                'A' => _ = commands.spawn((place, Opaque, Opening::new(0.0, ARCH_HEIGHT))),
                'x' => _ = commands.spawn((place, Opaque, Height(CRATE_HEIGHT))),
                '~' => _ = commands.spawn((place, Passage::Barred)),
                _ => {}
            }
        }
    }
}

/// The thief has walked round the castle before, and knows all but what is inside its walls.
fn scout_the_grounds(mut explored: ResMut<Explored>) {
    let mut ground = explored.of_mut("ground");
    ground.reveal(Area::All);
    ground.forget(Area::Rect(uvec2(10, 2).into(), uvec2(31, 12).into()));
}
