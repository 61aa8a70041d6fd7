//! Doors swing away from whoever comes near. Their shadows follow, since a shape follows its `Transform`.

use std::f32::consts::FRAC_PI_2;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::Occluder;

use crate::{Person, common::art::TILE, depot::place};

const WIDTH: f32 = 2.0 * TILE;

#[derive(Component)]
struct Hinge {
    /// The way that it points while shut.
    shut: Vec2,
    angle: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, swing);
}

fn spawn(mut commands: Commands) {
    for (x, y, shut) in
        [(6., 12., Vec2::X), (14., 4., Vec2::Y), (31., 21., Vec2::Y), (38., 15., Vec2::X)]
    {
        let size = vec2(WIDTH, 7.0);
        let leaf =
            (Occluder::rectangle(size), Sprite::from_color(RED_700, size), place(1.0, 0.0, 0.0));
        commands.spawn((
            Hinge { shut, angle: 0.0 },
            place(x, y, 2.5),
            Visibility::default(),
            children![leaf],
        ));
    }
}

fn swing(
    time: Res<Time>,
    people: Query<&Transform, With<Person>>,
    mut hinges: Query<(&mut Hinge, &mut Transform), Without<Person>>,
) {
    for (mut hinge, mut transform) in &mut hinges {
        let middle = transform.translation.xy() + hinge.shut * WIDTH / 2.0;
        let near =
            people.iter().map(|it| middle - it.translation.xy()).find(|it| it.length() < WIDTH);
        let goal = match near {
            None => 0.0,
            Some(_) if hinge.angle.abs() > 0.1 => FRAC_PI_2.copysign(hinge.angle),
            Some(push) => FRAC_PI_2.copysign(hinge.shut.perp_dot(push)),
        };
        let step = 2.5 * time.delta_secs();
        hinge.angle = goal.clamp(hinge.angle - step, hinge.angle + step);
        transform.set_if_neq(
            transform.with_rotation(Quat::from_rotation_z(hinge.shut.to_angle() + hinge.angle)),
        );
    }
}
