//! The level: walls, crates, bushes and lamps, and the way from one place to another.

use bevy::prelude::*;
use bevy_sightline::prelude::*;
use pathfinding::prelude::bfs;

use crate::{
    common::{
        art::{Art, Sheet, TILE},
        plan::{self, Plan, on_tile, scatter, tile_under},
    },
    saves::Saved,
};

/// `#` wall, `D` door, `T` tree, `o` pillar, `x` low crate, `*` bush, `L` lamp, `V` the vault's lamp,
/// `s` its switch, `C` the camera, `$` the gem, `@` the way in and out.
pub const MANOR: Plan = Plan(&[
    "TTTTTTTTTTTT############################",
    "T,,,,,,,,,,,#........#.s......#_______C#",
    "T,**,,,,,**,#.xx.....#........#________#",
    "T,**,,,,,**,#.x......#....L...#___$____#",
    "T,,,,,,,,,,,D........D.......x#___V____#",
    "T,,,,T,,,,,,#......x.#........#________#",
    "T,,,,,,,,,,,#.....xx.#.xx.....#________#",
    "T,,,,,,,,**,####D#########D######DD#####",
    "T*,,,,,,,**,#..........................#",
    "T*,,,L::::::....oxx..o....oxx..o..xxo..#",
    "T,,,,:::::::......L..........L.........#",
    "T,,,,:,,,,,,#...o..xxo....o..xxo....o..#",
    "T,**,:,,,**,#..........................#",
    "T,**,:,,,**,######D#########D###########",
    "T,,,,:,,,,,,#..........#...............#",
    "T,,,,:,,T,,,#.xx.......#..xx......xx...#",
    "T,,,,:,,,,,,D......x...D..xx...L..xx...#",
    "T,**,:,,,,,,#......x...D...............#",
    "T,,,,@,,**,,#..........#...............#",
    "TTTTTTTTTTTT############################",
]);

/// What is above this, such as people and cones, is not darkened.
const LIGHT_Z: f32 = 1.5;

#[derive(Component)]
pub struct Gem;

#[derive(Component)]
pub struct VaultLamp;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (build, furnish));
}

pub fn is_solid(tile: IVec2) -> bool {
    "#Tox".contains(MANOR.symbol(tile))
}

pub fn place_of(symbol: char) -> Vec2 {
    MANOR.find(symbol).unwrap_or_default().as_vec2() * TILE
}

/// Where to head for next on the shortest way to `goal`.
pub fn next_waypoint(from: Vec2, goal: Vec2) -> Vec2 {
    const STEPS: [(i32, i32); 8] =
        [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
    let neighbours = |&tile: &IVec2| {
        let is_open = move |step: &IVec2| {
            [*step, step.with_x(0), step.with_y(0)].iter().all(|part| !is_solid(tile + part))
        };
        STEPS.map(IVec2::from).into_iter().filter(is_open).map(move |step| tile + step)
    };
    let way_back = bfs(&tile_under(goal), neighbours, |&tile| tile == tile_under(from));
    match way_back.as_deref() {
        Some([_, .., next, _]) => next.as_vec2() * TILE,
        _ => goal,
    }
}

fn build(sheet: Res<Sheet>, mut commands: Commands) {
    let light = DrawLight::default().with_dark(Color::srgb(0.32, 0.35, 0.54)).with_z(LIGHT_Z);
    let map = commands.spawn((MANOR.tilemap(&sheet), Ambient(0.0), light)).id();
    for (at, symbol) in MANOR.tiles() {
        let ground = match symbol {
            '#' => MANOR.wall_art(at),
            'o' => Art::Pillar,
            ':' | '@' => Art::Path,
            'L' if at.x < 12 => Art::Path,
            ',' | 'T' | '*' => scatter(at, &[Art::Grass, Art::Tufts]),
            '_' | 'V' | 'C' | '$' => Art::Carpet,
            _ if (7..12).contains(&at.y) => Art::Slab,
            _ => Art::Parquet,
        };
        commands
            .spawn(plan::tile(map, at, ground))
            .insert_if(Opaque, || is_solid(at))
            .insert_if(Height(0.9), || symbol == 'x')
            .insert_if(Haze(1.0), || symbol == '*');
    }
}

fn furnish(sheet: Res<Sheet>, mut commands: Commands) {
    for (at, symbol) in MANOR.tiles() {
        let prop = |art| (sheet.sprite(art), on_tile(at, 1.0));
        let bright = |art| (sheet.sprite(art), on_tile(at, LIGHT_Z + 0.1));
        let light = LightSource::new(6.0).with_falloff(0.6);
        match symbol {
            'T' => commands.spawn(prop(Art::Tree)),
            'x' => commands.spawn(prop(Art::Crate)),
            '*' => commands.spawn(prop(Art::Bush)),
            'L' => {
                commands.spawn((bright(Art::Lamp), light.with_color(Color::srgb(1.0, 0.88, 0.62))))
            }
            'V' => commands.spawn((bright(Art::Lamp), light, VaultLamp, Saved)),
            's' => commands.spawn(bright(Art::Switch)),
            '@' => commands.spawn(bright(Art::Exit)),
            '$' => commands.spawn((bright(Art::Gem), Gem)),
            _ => continue,
        };
    }
}
