//! The level: a dark map, the shapes that block sight, and lamps.
//!
//! Places are given in tiles, though there is no tilemap. Here tiles are only the grain of the light.

use std::f32::consts::FRAC_PI_4;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::prelude::*;

use crate::common::{
    art::{Art, Sheet, TILE},
    plan::{all_tiles, on_tile, scatter},
};

#[derive(Component)]
pub struct Gem;

pub fn plugin(app: &mut App) {
    let furnish = (spawn_walls, spawn_boxes, spawn_pillars, spawn_lamps, spawn_gems).chain();
    app.add_systems(Startup, (spawn_map, furnish));
}

fn spawn_map(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        // With no tilemap, this tells the plugin the size of the map and of a tile.
        MapGrid::new(SIZE).with_tile_size(Vec2::splat(TILE)),
        // It is fully dark wherever no lamp shines.
        Ambient(0.0),
        // Draws the darkness, the lamps and their shadows over all that has a lower z.
        DrawLight::default().with_dark(Color::srgb(0.3, 0.33, 0.5)).with_z(5.0),
    ));

    let floors = [Art::Slab, Art::Slab, Art::Slabs, Art::Flagstones, Art::Cracked];
    for tile in all_tiles(SIZE) {
        commands.spawn((sheet.sprite(scatter(tile, &floors)), on_tile(tile, 0.0)));
    }
}

fn spawn_walls(mut commands: Commands) {
    for ends in WALLS.iter().flat_map(|wall| wall.windows(2)) {
        let from = Vec2::from(ends[0]);
        let to = Vec2::from(ends[1]);
        let middle = from.midpoint(to);
        let size = vec2(from.distance(to) + 0.2, 0.4) * TILE;
        let rotation = Quat::from_rotation_z((to - from).to_angle());

        commands.spawn((
            // Blocks sight and light. It is placed and turned by the transform.
            Occluder::rectangle(size),
            // This z is above the `SightMask`, so the walls always show, like a floor plan.
            place(middle.x, middle.y, 920.0).with_rotation(rotation),
            Sprite::from_color(SLATE_600, size),
        ));
    }
}

fn spawn_boxes(mut commands: Commands) {
    for (x, y, side, angle) in BOXES {
        let size = Vec2::splat(side * TILE);
        commands.spawn((
            Occluder::rectangle(size),
            place(x, y, 2.0).with_rotation(Quat::from_rotation_z(angle)),
            box_sprites(size),
        ));
    }
}

fn spawn_pillars(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    let mut disc = |radius: f32, color: Srgba| {
        let mesh = meshes.add(Circle::new(radius * TILE));
        (Mesh2d(mesh), MeshMaterial2d(materials.add(Color::from(color))))
    };
    let base = disc(PILLAR_RADIUS, SLATE_400);
    let top = disc(0.55, SLATE_200);

    for (x, y) in PILLARS {
        commands.spawn((
            // The radius of this kind of circle is in tiles.
            Occluder::ground_circle(PILLAR_RADIUS),
            place(x, y, 2.0),
            base.clone(),
            children![(top.clone(), place(0.0, 0.0, 0.1))],
        ));
    }
}

fn spawn_lamps(sheet: Res<Sheet>, mut commands: Commands) {
    for (x, y, color) in LAMPS {
        commands.spawn((
            // Whoever stands in this light is seen from further away.
            LightSource::new(7.5).with_falloff(0.8).with_color(color),
            place(x, y, 6.0),
            sheet.tinted(Art::Lamp, color),
        ));
    }
}

fn spawn_gems(sheet: Res<Sheet>, mut commands: Commands) {
    for (x, y) in GEMS {
        commands.spawn((
            // A gem is drawn only while the prowler sees it.
            HideWhenUnseen,
            // It is nobody's enemy, so it does not alert the watchmen.
            Neutral,
            (Gem, place(x, y, 6.0), sheet.sprite(Art::Gem)),
        ));
    }
}

/// Returns the transform at a place whose x and y are in tiles.
pub fn place(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x * TILE, y * TILE, z)
}

/// A wooden frame, with a darker lid and a diagonal brace.
fn box_sprites(size: Vec2) -> impl Bundle {
    let lid = (Sprite::from_color(AMBER_800, size - 5.0), Transform::from_xyz(0.0, 0.0, 0.1));
    let brace = (
        Sprite::from_color(AMBER_600, vec2(1.25 * size.x - 3.0, 2.5)),
        Transform::from_xyz(0.0, 0.0, 0.2).with_rotation(Quat::from_rotation_z(FRAC_PI_4)),
    );
    (Sprite::from_color(AMBER_600, size), children![lid, brace])
}

const SIZE: UVec2 = uvec2(45, 29);

/// The corners of each wall. The gaps between walls hold the doors.
const WALLS: [&[(f32, f32)]; 7] = [
    &[(1., 1.), (37., 1.), (43., 7.), (43., 27.), (6., 27.), (1., 22.), (1., 1.)],
    &[(1., 12.), (6., 12.)],
    &[(8., 12.), (11., 12.), (14., 9.), (14., 6.)],
    &[(14., 4.), (14., 1.)],
    &[(31., 27.), (31., 23.)],
    &[(31., 21.), (31., 18.), (34., 15.), (38., 15.)],
    &[(40., 15.), (43., 15.)],
];

/// The x, y, side and angle of each box.
#[rustfmt::skip]
const BOXES: [(f32, f32, f32, f32); 17] = [
    (4., 4., 2., 0.3), (9.5, 3.5, 1.5, 0.9), (9., 8.5, 1.2, 0.2), (18., 4., 2., 0.5), (20., 5.2, 1.2, 1.1),
    (27., 4.5, 2.4, 0.15), (33., 8., 1.6, 0.7), (37.5, 9., 2., 1.2), (5.5, 17., 2., 0.6), (7.3, 18., 1.2, 0.1),
    (9., 23.5, 1.6, 1.0), (20.5, 15.5, 1.5, 0.4), (22., 24., 2., 0.25), (35.5, 24., 1.6, 0.5),
    (37., 19.5, 1.4, 1.0), (15., 24.5, 1.2, 0.7), (24.5, 9., 1.1, 0.9),
];

const PILLAR_RADIUS: f32 = 0.75;
const PILLARS: [(f32, f32); 7] =
    [(13., 15.), (13., 20.), (18., 11.), (18., 20.), (23., 20.), (28., 20.), (28., 12.)];

const LAMPS: [(f32, f32, Srgba); 6] = [
    (6., 7., AMBER_200),
    (15.5, 17.5, ORANGE_200),
    (23., 5., TEAL_200),
    (26., 22.5, SKY_200),
    (35., 11., AMBER_200),
    (39., 22., ROSE_300),
];

const GEMS: [(f32, f32); 4] = [(2.5, 2.5), (7., 25.), (41., 25.), (40., 7.5)];
