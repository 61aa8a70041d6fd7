//! The level: hills, a cliff, towers, low walls, a fence and its gate.

use std::f32::consts::FRAC_PI_2;

use bevy::{math::CompassQuadrant::*, prelude::*, sprite::Anchor};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    common::{
        self,
        art::{Art, Sheet, TILE},
        plan::{self, Plan, on_tile, scatter},
    },
    house::{self, Floor},
};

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

/// One who crouches is lower than this, and one who stands is taller.
const LOW_WALL: Height = Height(0.9);
/// Only the towers, the cliff and the hawk look over it.
const FENCE: Height = Height(2.0);
const WOOD: Color = Color::srgb(0.55, 0.35, 0.2);

#[derive(Component)]
pub struct Gate {
    pub is_open: bool,
}

#[derive(Component)]
pub struct Gem;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (build_map, furnish)).add_systems(Update, swing_gate);
}

pub fn ground(tile: IVec2) -> f32 {
    match LEVEL.symbol(tile) {
        'W' => 4.0,
        symbol => symbol.to_digit(10).unwrap_or(0) as f32,
    }
}

/// The sides of a tile that have a piece of fence.
fn fence_sides(tile: IVec2) -> impl Iterator<Item = Dir2> {
    let is_outside = move |side: &Dir2| LEVEL.symbol(tile + side.as_ivec2()) == ',';
    let is_yard = LEVEL.symbol(tile) == '.';
    [North, East, South, West]
        .map(Dir2::from)
        .into_iter()
        .filter(move |it| is_yard && is_outside(it))
}

fn build_map(sheet: Res<Sheet>, mut explored: ResMut<Explored>, mut commands: Commands) {
    let size = LEVEL.size().as_vec2() * TILE;
    let middle = Transform::from_translation(((size - TILE) / 2.0).extend(0.0));
    commands.spawn((common::camera(size + Vec2::Y * 2.5 * TILE), middle));

    let hills = MapElevation::from_fn(LEVEL.size(), |tile| ground(tile.as_ivec2()));
    let fence = MapEdges::from_fn(LEVEL.size(), |tile| fence_sides(tile.as_ivec2()));
    let map = commands
        .spawn((
            LEVEL.tilemap(&sheet),
            Floor::Ground.storey(),
            (hills, HighGround::default()),
            (fence, FENCE),
        ))
        .id();
    // The squad has a map of the land, but not of who is on it.
    explored.of_mut(Floor::Ground.name()).reveal(Area::All);

    for (at, symbol) in LEVEL.tiles() {
        if house::build_tile(Floor::Ground, map, at, &mut commands) {
            continue;
        }
        let is_paved = |tile| ".g$".contains(LEVEL.symbol(tile));
        let art = match symbol {
            '3' if ground(at - IVec2::Y) == 0.0 => Art::Cliff,
            _ if is_paved(at) || "xW".contains(symbol) && is_paved(at + IVec2::Y + IVec2::X) => {
                Art::Path
            }
            _ => scatter(at, &[Art::Grass, Art::Tufts]),
        };
        let rise = if art == Art::Cliff || symbol == 'W' { 0.0 } else { ground(at) };
        commands
            .spawn(plan::tile(map, at, art))
            .insert(TileColor(Color::linear_rgb(
                0.8 + rise * 0.65,
                0.8 + rise * 0.22,
                0.8 + rise * 0.1,
            )))
            .insert_if(Opaque, || "Tx".contains(symbol))
            .insert_if(LOW_WALL, || symbol == 'x');
    }
}

fn furnish(sheet: Res<Sheet>, mut commands: Commands) {
    for (at, symbol) in LEVEL.tiles() {
        let prop = |art| (sheet.sprite(art), on_tile(at, 1.0));
        match symbol {
            'T' => _ = commands.spawn(prop(Art::Tree)),
            'x' => _ = commands.spawn(prop(Art::LowWall)),
            'W' => _ = commands.spawn(prop(Art::Tower)),
            '$' => _ = commands.spawn((prop(Art::Gem), Gem)),
            _ => {}
        }
        let mut draw_side = |side: Dir2, color: Color, size: Vec2, z: f32| {
            let middle = (at.as_vec2() + side * 0.5) * TILE;
            let turn = Quat::from_rotation_z(side.to_angle());
            let place = Transform::from_translation(middle.extend(z)).with_rotation(turn);
            commands.spawn((Sprite::from_color(color, size), place));
        };
        for side in fence_sides(at) {
            draw_side(side, Color::srgb(0.11, 0.09, 0.15), vec2(4.0, TILE + 4.0), 6.0);
            draw_side(side, WOOD, vec2(2.0, TILE + 2.0), 6.1);
            draw_side(side, WOOD.lighter(0.2), Vec2::splat(4.0), 6.2);
        }
        // Contour lines are thicker where the drop is greater.
        for side in [North, East, South, West].map(Dir2::from).into_iter().filter(|_| symbol != 'W')
        {
            let drop = ground(at) - ground(at + side.as_ivec2());
            if drop > 0.0 {
                draw_side(side, Color::srgba(0.15, 0.12, 0.05, 0.6), vec2(drop, TILE), 0.5);
            }
        }
    }

    let Some(gateway) = LEVEL.find('g') else { return };
    let (hinge, length) = ((gateway.as_vec2() - 0.5) * TILE, 2.0 * TILE);
    commands.spawn((
        (Gate { is_open: false }, Occluder::segment(Vec2::ZERO, Vec2::Y * length), FENCE),
        (
            Sprite::from_color(Color::srgb(0.9, 0.62, 0.25), vec2(3.0, length)),
            Anchor::BOTTOM_CENTER,
        ),
        Transform::from_translation(hinge.extend(6.3)),
    ));
}

/// The shape follows the transform, so sight widens as the gate opens.
fn swing_gate(time: Res<Time>, gate: Single<(&Gate, &mut Transform)>) {
    let (gate, mut transform) = gate.into_inner();
    let goal = Quat::from_rotation_z(if gate.is_open { FRAC_PI_2 } else { 0.0 });
    let rotation = transform.rotation.rotate_towards(goal, 1.5 * time.delta_secs());
    transform.set_if_neq(transform.with_rotation(rotation));
}
