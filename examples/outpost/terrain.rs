//! The level: hills, a cliff, towers, low walls, a fence and its gate.

use std::f32::consts::FRAC_PI_2;

use bevy::{prelude::*, sprite::Anchor};
use bevy_sightline::prelude::*;

use crate::{
    common::{
        art::{Sheet, TILE},
        plan::{self, Plan},
    },
    house::{self, Floor},
    scenery::ground_look,
};

/// One who crouches is lower than this, and one who stands is taller.
const LOW_WALL: Height = Height(0.9);
/// Only the towers, the cliff and the hawk look over it.
const FENCE: Height = Height(2.0);

pub const SIDES: [Dir2; 4] = [Dir2::NORTH, Dir2::EAST, Dir2::SOUTH, Dir2::WEST];

#[derive(Component)]
pub struct Gate {
    pub is_open: bool,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (build_map, spawn_gate)).add_systems(Update, swing_gate);
}

fn build_map(sheet: Res<Sheet>, mut explored: ResMut<Explored>, mut commands: Commands) {
    let map = commands
        .spawn((
            LEVEL.tilemap(&sheet),
            Floor::Ground.storey(),
            // The height of each tile's ground. A hill hides what is behind it.
            MapElevation::from_fn(LEVEL.size(), |tile| ground_height(tile.as_ivec2())),
            // As in strategy games, ground that is higher than the eye is not seen from below.
            HighGround::default(),
            // Thin walls on the sides of tiles, and the height of them all.
            MapEdges::from_fn(LEVEL.size(), |tile| fence_sides(tile.as_ivec2())),
            FENCE,
        ))
        .id();

    // The squad has a map of the land, but not of who is on it.
    explored.of_mut(Floor::Ground.name()).reveal(Area::All);

    for (at, symbol) in LEVEL.tiles() {
        if Floor::Ground.has_house_on(at) {
            house::build_tile(Floor::Ground, map, at, &mut commands);
            continue;
        }
        let (art, color) = ground_look(at);
        let mut tile = commands.spawn(plan::tile(map, at, art));
        tile.insert(color);
        if symbol == 'T' {
            // With no `Height`, a tree blocks sight at every height.
            tile.insert(Opaque);
        } else if symbol == 'x' {
            tile.insert((Opaque, LOW_WALL));
        }
    }
}

fn spawn_gate(mut commands: Commands) {
    let Some(gateway) = LEVEL.find('g') else { return };
    let hinge = (gateway.as_vec2() - 0.5) * TILE;
    let length = 2.0 * TILE;
    commands.spawn((
        // A thin wall from the hinge outwards, as high as the fence.
        Occluder::segment(Vec2::ZERO, Vec2::Y * length),
        FENCE,
        (Gate { is_open: false }, Transform::from_translation(hinge.extend(6.3))),
        Sprite::from_color(Color::srgb(0.9, 0.62, 0.25), vec2(3.0, length)),
        Anchor::BOTTOM_CENTER,
    ));
}

/// The shape follows the transform, so sight widens as the gate opens.
fn swing_gate(time: Res<Time>, gate: Single<(&Gate, &mut Transform)>) {
    let (gate, mut transform) = gate.into_inner();
    let goal = Quat::from_rotation_z(if gate.is_open { FRAC_PI_2 } else { 0.0 });
    let rotation = transform.rotation.rotate_towards(goal, 1.5 * time.delta_secs());
    transform.set_if_neq(transform.with_rotation(rotation));
}

/// A digit is the height of the ground. `T` is a tree, `x` a low wall, `W` a watchtower, `.` the
/// fenced yard, `g` its gateway, and `$` the gem.
pub const LEVEL: Plan = Plan(&[
    "TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT",
    "T333333333333,,,,,,,,,,,,,,,,,,,,,,,,,TT",
    "T333333333333,,,,,,,,,,,,,,,,,,,,,,,,,,T",
    "T33333333333321,,,,,,,,,,,,,..........,T",
    "T33333333333,,,,,,,,,,x,,,,,..........,T",
    "T,,333333,,,,,,,,,,,,,x,,,,,.......$..,T",
    "T,,,,,,,,,,,,,,,,,,,,,x,,,,,...x......,T",
    "T,,,,,,,,,,,,,,,,,,,,,,,,,,,...x......,T",
    "T,,,,,,,,,,,,,,,x,,,,,,,,,,,g.........,T",
    "T,,,,,,,,,,x,,,,x,,,,,,,,,,,g.....xx..,T",
    "T,,,,,,,,,,x,,,,x,,,,,,,,,,,..........,T",
    "T,,W,,,,,,,x,,,,,,,,,,,,,,,,.W........,T",
    "T,,,,,,,,,,,,,,,,,,,,,,,,,,,..........,T",
    "T,,,,,,,,,,,,,1111,,,,,,,,,,,,,,,,,,,,,T",
    "T,,,,,,,,,,,11122111,,,,,,,,,,,,,,,,,,,T",
    "T,,,,,,,,,,1122222211,,,,,,,T,,,,1111,,T",
    "TT,,,,,,,,,,11222211,,,,,,,,,,,,112211,T",
    "TT,,,T,,,,,,,111111,,,,,,,,,,,,,,1111,,T",
    "TTT,,,,,,,,,,,,,,,,,,,TT,,,,,,,,,,,,,,TT",
    "TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT",
]);

/// Returns the height of a tile's ground. The top of a watchtower counts as ground.
pub fn ground_height(tile: IVec2) -> f32 {
    match LEVEL.symbol(tile) {
        'W' => 4.0,
        symbol => symbol.to_digit(10).unwrap_or(0) as f32,
    }
}

/// Returns the sides of a tile that have a piece of fence: those where the yard meets the grass.
pub fn fence_sides(tile: IVec2) -> impl Iterator<Item = Dir2> {
    SIDES.into_iter().filter(move |side| {
        LEVEL.symbol(tile) == '.' && LEVEL.symbol(tile + side.as_ivec2()) == ','
    })
}
