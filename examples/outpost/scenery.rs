//! Draws the land: its ground, props, fence and contour lines. Nothing here uses the plugin.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::{
    common::{
        self,
        art::{Art, Sheet, TILE},
        plan::{on_tile, scatter},
    },
    terrain::{LEVEL, SIDES, fence_sides, ground_height},
};

const WOOD: Color = Color::srgb(0.55, 0.35, 0.2);

#[derive(Component)]
pub struct Gem;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (spawn_camera, furnish));
}

fn spawn_camera(mut commands: Commands) {
    let size = LEVEL.size().as_vec2() * TILE;
    let room_for_text = Vec2::Y * 2.5 * TILE;
    commands.spawn((common::camera(size + room_for_text), LEVEL.middle()));
}

/// Returns the picture and the colour of a tile of the ground. Higher ground is lighter.
pub fn ground_look(at: IVec2) -> (Art, TileColor) {
    let symbol = LEVEL.symbol(at);
    let is_paved = |tile| ".g$".contains(LEVEL.symbol(tile));
    let is_prop_in_yard = "xW".contains(symbol) && is_paved(at + IVec2::ONE);
    let art = if symbol == '3' && ground_height(at - IVec2::Y) == 0.0 {
        Art::Cliff
    } else if is_paved(at) || is_prop_in_yard {
        Art::Path
    } else {
        scatter(at, &[Art::Grass, Art::Tufts])
    };

    let rise = if art == Art::Cliff || symbol == 'W' { 0.0 } else { ground_height(at) };
    let color = Color::linear_rgb(0.8 + rise * 0.65, 0.8 + rise * 0.22, 0.8 + rise * 0.1);
    (art, TileColor(color))
}

fn furnish(sheet: Res<Sheet>, mut commands: Commands) {
    for (at, symbol) in LEVEL.tiles() {
        spawn_prop(at, symbol, &sheet, &mut commands);
        draw_fence(at, &mut commands);
        if symbol != 'W' {
            draw_contour_lines(at, &mut commands);
        }
    }
}

fn spawn_prop(at: IVec2, symbol: char, sheet: &Sheet, commands: &mut Commands) {
    let art = match symbol {
        'T' => Art::Tree,
        'x' => Art::LowWall,
        'W' => Art::Tower,
        '$' => Art::Gem,
        _ => return,
    };
    commands.spawn((sheet.sprite(art), on_tile(at, 1.0))).insert_if(Gem, || symbol == '$');
}

fn draw_fence(at: IVec2, commands: &mut Commands) {
    for side in fence_sides(at) {
        let outline = Sprite::from_color(Color::srgb(0.11, 0.09, 0.15), vec2(4.0, TILE + 4.0));
        let rail = Sprite::from_color(WOOD, vec2(2.0, TILE + 2.0));
        let post = Sprite::from_color(WOOD.lighter(0.2), Vec2::splat(4.0));
        commands.spawn((outline, on_side(at, side, 6.0)));
        commands.spawn((rail, on_side(at, side, 6.1)));
        commands.spawn((post, on_side(at, side, 6.2)));
    }
}

/// Draws a line on each side where the ground drops. It is thicker where the drop is greater.
fn draw_contour_lines(at: IVec2, commands: &mut Commands) {
    for side in SIDES {
        let drop = ground_height(at) - ground_height(at + side.as_ivec2());
        if drop > 0.0 {
            let line = Sprite::from_color(Color::srgba(0.15, 0.12, 0.05, 0.6), vec2(drop, TILE));
            commands.spawn((line, on_side(at, side, 0.5)));
        }
    }
}

/// Returns the transform at the middle of a tile's side. Its y axis runs along that side.
fn on_side(tile: IVec2, side: Dir2, z: f32) -> Transform {
    let middle = (tile.as_vec2() + side * 0.5) * TILE;
    let rotation = Quat::from_rotation_z(side.to_angle());
    Transform::from_translation(middle.extend(z)).with_rotation(rotation)
}
