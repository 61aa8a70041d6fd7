//! The level. Places are in tiles, which here are only the grain of the light.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::prelude::*;

use crate::common::{
    art::{Art, Sheet, TILE},
    plan::{on_tile, scatter},
};

const SIZE: UVec2 = uvec2(45, 29);

/// The gaps between them hold the doors.
const WALLS: [&[(f32, f32)]; 7] = [
    &[(1., 1.), (37., 1.), (43., 7.), (43., 27.), (6., 27.), (1., 22.), (1., 1.)],
    &[(1., 12.), (6., 12.)],
    &[(8., 12.), (11., 12.), (14., 9.), (14., 6.)],
    &[(14., 4.), (14., 1.)],
    &[(31., 27.), (31., 23.)],
    &[(31., 21.), (31., 18.), (34., 15.), (38., 15.)],
    &[(40., 15.), (43., 15.)],
];

/// Each with its side and its angle.
#[rustfmt::skip]
const BOXES: [(f32, f32, f32, f32); 17] = [
    (4., 4., 2., 0.3), (9.5, 3.5, 1.5, 0.9), (9., 8.5, 1.2, 0.2), (18., 4., 2., 0.5), (20., 5.2, 1.2, 1.1),
    (27., 4.5, 2.4, 0.15), (33., 8., 1.6, 0.7), (37.5, 9., 2., 1.2), (5.5, 17., 2., 0.6), (7.3, 18., 1.2, 0.1),
    (9., 23.5, 1.6, 1.0), (20.5, 15.5, 1.5, 0.4), (22., 24., 2., 0.25), (35.5, 24., 1.6, 0.5),
    (37., 19.5, 1.4, 1.0), (15., 24.5, 1.2, 0.7), (24.5, 9., 1.1, 0.9),
];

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

#[derive(Component)]
pub struct Gem;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (lay_floor, furnish));
}

pub fn place(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x * TILE, y * TILE, z)
}

fn lay_floor(sheet: Res<Sheet>, mut commands: Commands) {
    let grid = MapGrid::new(SIZE).with_tile_size(Vec2::splat(TILE));
    let light = DrawLight::default().with_dark(Color::srgb(0.3, 0.33, 0.5)).with_z(5.0);
    commands.spawn((grid, Ambient(0.0), light));
    for at in (0..SIZE.element_product()).map(|it| uvec2(it % SIZE.x, it / SIZE.x).as_ivec2()) {
        let art = scatter(at, &[Art::Slab, Art::Slab, Art::Slabs, Art::Flagstones, Art::Cracked]);
        commands.spawn((sheet.sprite(art), on_tile(at, 0.0)));
    }
}

fn furnish(
    sheet: Res<Sheet>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<ColorMaterial>>),
    mut commands: Commands,
) {
    for ends in WALLS.iter().flat_map(|wall| wall.windows(2)) {
        let [from, to] = [ends[0], ends[1]].map(Vec2::from);
        let (size, middle) = (vec2(from.distance(to) + 0.2, 0.4) * TILE, from.midpoint(to));
        // Above the mask, the walls are a floor plan that always shows.
        let transform = place(middle.x, middle.y, 920.0)
            .with_rotation(Quat::from_rotation_z((to - from).to_angle()));
        commands.spawn((Occluder::rectangle(size), Sprite::from_color(SLATE_600, size), transform));
    }
    for (x, y, side, angle) in BOXES {
        let size = Vec2::splat(side * TILE);
        let board =
            |color, size, z| (Sprite::from_color(color, size), Transform::from_xyz(0.0, 0.0, z));
        let mut brace = board(AMBER_600, vec2(1.25 * size.x - 3.0, 2.5), 0.2);
        brace.1.rotate_z(std::f32::consts::FRAC_PI_4);
        commands.spawn((
            (Occluder::rectangle(size), Sprite::from_color(AMBER_600, size)),
            place(x, y, 2.0).with_rotation(Quat::from_rotation_z(angle)),
            children![board(AMBER_800, size - 5.0, 0.1), brace],
        ));
    }
    let circles = [(0.75, SLATE_400), (0.55, SLATE_200)].map(|(radius, color)| {
        (
            Mesh2d(meshes.add(Circle::new(radius * TILE))),
            MeshMaterial2d(materials.add(Color::from(color))),
        )
    });
    for (x, y) in PILLARS {
        let [base, top] = circles.clone();
        commands.spawn((
            Occluder::ground_circle(0.75),
            base,
            place(x, y, 2.0),
            children![(top, place(0.0, 0.0, 0.1))],
        ));
    }
    for (x, y, color) in LAMPS {
        let light = LightSource::new(7.5).with_falloff(0.8).with_color(color);
        commands.spawn((light, sheet.tinted(Art::Lamp, color), place(x, y, 6.0)));
    }
    for (x, y) in GEMS {
        commands.spawn((Gem, Neutral, HideWhenUnseen, sheet.sprite(Art::Gem), place(x, y, 6.0)));
    }
}
