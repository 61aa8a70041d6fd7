//! The level: walls, bushes and lamps, and the shading that shows the plugin's light.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Ambient, Haze, LightSource, prelude::*};

use crate::{
    Heist, Prop,
    common::{
        self,
        art::{Art, Sheet, TILE},
        plan::{self, Plan, on_tile, scatter},
    },
};

/// `#` wall, `T` tree, `o` pillar, `x` crate, `*` bush, `L` lamp, `V` the vault's lamp, `s` its
/// switch, `C` the camera, `$` the gem, `@` the way in and out.
pub const MANOR: Plan = Plan(&[
    "TTTTTTTTTTTT############################",
    "T,,,,,,,,,,,#........#.s......#_______C#",
    "T,**,,,,,**,#.xx.....#........#________#",
    "T,**,,,,,**,#.x...........L...#___$____#",
    "T,,,,,,,,,,,.................x#___V____#",
    "T,,,,T,,,,,,#......x.#........#________#",
    "T,,,,,,,,,,,#.....xx.#.xx.....#________#",
    "T,,,,,,,,**,####..########..#####__#####",
    "T*,,,,,,,**,#..........................#",
    "T*,,,L::::::....o....o....o....o....o..#",
    "T,,,,:::::::......L..........L.........#",
    "T,,,,:,,,,,,#...o....o....o....o....o..#",
    "T,**,:,,,**,#..........................#",
    "T,**,:,,,**,######..########..##########",
    "T,,,,:,,,,,,#..........#...............#",
    "T,,,,:,,T,,,#.xx.......#..xx......xx...#",
    "T,,,,:,,,,,,.......x......xx...L..xx...#",
    "T,**,:,,,,,,#......x...................#",
    "T,,,,@,,**,,#..........#...............#",
    "TTTTTTTTTTTT############################",
]);

#[derive(Component)]
pub struct Gem;

#[derive(Component)]
pub struct VaultLamp;

pub fn is_solid(tile: IVec2) -> bool {
    "#Tox".contains(MANOR.symbol(tile))
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, build)
        .add_systems(OnEnter(Heist::On), furnish)
        .add_systems(Update, (shade_tiles, shade_sprites));
}

fn build(sheet: Res<Sheet>, mut commands: Commands) {
    let size = MANOR.size().as_vec2() * TILE;
    let middle = Transform::from_translation(((size - TILE) / 2.0).extend(0.0));
    commands.spawn((common::camera(size + Vec2::Y * 2.5 * TILE), middle));

    let map = commands.spawn((MANOR.tilemap(&sheet), SightMap::default(), Ambient(0.0))).id();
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
            .insert_if(Haze(1.0), || symbol == '*');
    }
}

fn furnish(sheet: Res<Sheet>, mut commands: Commands) {
    for (at, symbol) in MANOR.tiles() {
        let prop = |art, z| (Prop, sheet.sprite(art), on_tile(at, z));
        let light = LightSource::new(6.0).with_falloff(0.6);
        match symbol {
            'T' => commands.spawn((prop(Art::Tree, 1.0), Shaded)),
            'x' => commands.spawn((prop(Art::Crate, 1.0), Shaded)),
            '*' => commands.spawn((prop(Art::Bush, 1.0), Shaded)),
            'L' => commands.spawn((prop(Art::Lamp, 1.0), Shaded, light)),
            'V' => commands.spawn((prop(Art::Lamp, 1.0), Shaded, light, VaultLamp)),
            's' => commands.spawn(prop(Art::Switch, 1.0)),
            '@' => commands.spawn(prop(Art::Exit, 1.0)),
            '$' => commands.spawn((prop(Art::Gem, 1.0), Gem)),
            _ => continue,
        };
    }
}

#[derive(Component)]
struct Shaded;

fn shade(light: f32) -> Color {
    Color::srgb(0.34, 0.37, 0.56).mix(&Color::srgb(1.0, 0.96, 0.82), light)
}

/// The plugin draws no light. Asking it keeps what the player sees true to what the guards see.
fn shade_tiles(sight: Sight, mut tiles: Query<(&TilePos, &mut TileColor)>) {
    for (&tile, color) in &mut tiles {
        let light = sight.light_at(tile).unwrap_or(0.0);
        color.map_unchanged(|color| &mut color.0).set_if_neq(shade(light));
    }
}

fn shade_sprites(sight: Sight, mut sprites: Query<(&Transform, &mut Sprite), With<Shaded>>) {
    for (transform, mut sprite) in &mut sprites {
        sprite.color = shade(sight.light_at(transform.translation.xy()).unwrap_or(0.0).max(0.15));
    }
}
