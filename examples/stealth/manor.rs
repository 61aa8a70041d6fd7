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

/// What is above this, such as people and cones, is not darkened.
const LIGHT_Z: f32 = 1.5;

#[derive(Component)]
pub struct Gem;

#[derive(Component)]
pub struct VaultLamp;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (build, furnish));
}

fn build(sheet: Res<Sheet>, mut commands: Commands) {
    let map = commands
        .spawn((
            MANOR.tilemap(&sheet),
            // It is fully dark wherever no lamp shines.
            Ambient(0.0),
            // Draws the darkness, the lamps and their shadows.
            DrawLight::default().with_dark(Color::srgb(0.32, 0.35, 0.54)).with_z(LIGHT_Z),
        ))
        .id();

    for (at, symbol) in MANOR.tiles() {
        let mut tile = commands.spawn(plan::tile(map, at, ground_art(at, symbol)));
        if is_solid(at) {
            // It blocks sight, light and noise.
            tile.insert(Opaque);
        }
        if symbol == 'x' {
            // A crate hides a thief who crouches, but not one who stands.
            tile.insert(Height(0.9));
        }
        if symbol == '*' {
            // Each bush that a guard looks through uses up one extra tile of its range.
            tile.insert(Haze(1.0));
        }
    }
}

fn furnish(sheet: Res<Sheet>, mut commands: Commands) {
    // Whoever stands in a lamp's light is seen from further away.
    let white_light = LightSource::new(6.0).with_falloff(0.6);
    let warm_light = white_light.with_color(Color::srgb(1.0, 0.88, 0.62));

    for (at, symbol) in MANOR.tiles() {
        let prop = |art| (sheet.sprite(art), on_tile(at, 1.0));
        let bright_prop = |art| (sheet.sprite(art), on_tile(at, LIGHT_Z + 0.1));
        match symbol {
            'L' => commands.spawn((warm_light, bright_prop(Art::Lamp))),
            'V' => commands.spawn((white_light, bright_prop(Art::Lamp), VaultLamp, Saved)),
            'T' => commands.spawn(prop(Art::Tree)),
            'x' => commands.spawn(prop(Art::Crate)),
            '*' => commands.spawn(prop(Art::Bush)),
            's' => commands.spawn(bright_prop(Art::Switch)),
            '@' => commands.spawn(bright_prop(Art::Exit)),
            '$' => commands.spawn((bright_prop(Art::Gem), Gem)),
            _ => continue,
        };
    }
}

pub fn is_solid(tile: IVec2) -> bool {
    "#Tox".contains(MANOR.symbol(tile))
}

/// Returns the world position of a symbol of [`MANOR`].
pub fn place_of(symbol: char) -> Vec2 {
    MANOR.find(symbol).unwrap_or_default().as_vec2() * TILE
}

/// Returns where to head for next on the shortest way to `goal`.
pub fn next_waypoint(from: Vec2, goal: Vec2) -> Vec2 {
    const STEPS: [(i32, i32); 8] =
        [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
    let neighbours = |&tile: &IVec2| {
        let steps = STEPS.into_iter().map(IVec2::from);
        steps.filter(move |&step| can_step(tile, step)).map(move |step| tile + step)
    };

    // The search runs backwards, so the next tile is the last but one of its path.
    let way_back = bfs(&tile_under(goal), neighbours, |&tile| tile == tile_under(from));
    match way_back.as_deref() {
        Some([_goal, .., next, _from]) => next.as_vec2() * TILE,
        _ => goal,
    }
}

/// A diagonal step may not cut the corner of a solid tile.
fn can_step(from: IVec2, step: IVec2) -> bool {
    [step, step.with_x(0), step.with_y(0)].iter().all(|part| !is_solid(from + part))
}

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

fn ground_art(at: IVec2, symbol: char) -> Art {
    let is_in_garden = at.x < 12;
    let is_in_hall = (7..12).contains(&at.y);
    match symbol {
        '#' => MANOR.wall_art(at),
        'o' => Art::Pillar,
        ':' | '@' => Art::Path,
        'L' if is_in_garden => Art::Path,
        ',' | 'T' | '*' => scatter(at, &[Art::Grass, Art::Tufts]),
        '_' | 'V' | 'C' | '$' => Art::Carpet,
        _ if is_in_hall => Art::Slab,
        _ => Art::Parquet,
    }
}
