//! Doors swing away from whoever comes near. Their shadows follow, since a shape follows its `Transform`.

use std::f32::consts::FRAC_PI_2;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::Occluder;

use crate::{Person, common::art::TILE, depot::place};

const WIDTH: f32 = 2.0 * TILE;
/// In radians a second.
const SWING_SPEED: f32 = 2.5;

/// The x and y of each hinge in tiles, and the direction of its door while shut.
const DOORS: [(f32, f32, Vec2); 4] =
    [(6., 12., Vec2::X), (14., 4., Vec2::Y), (31., 21., Vec2::Y), (38., 15., Vec2::X)];

#[derive(Component)]
struct Hinge {
    /// The direction in which the door points while it is shut.
    shut: Vec2,
    /// How far the door has swung from there, in radians.
    angle: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, swing);
}

fn spawn(mut commands: Commands) {
    let size = vec2(WIDTH, 7.0);
    for (x, y, shut) in DOORS {
        let door = (
            // The shape is a child of the hinge, so it turns with the hinge.
            Occluder::rectangle(size),
            place(1.0, 0.0, 0.0),
            Sprite::from_color(RED_700, size),
        );
        commands.spawn((
            Hinge { shut, angle: 0.0 },
            place(x, y, 2.5),
            Visibility::default(),
            children![door],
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
        let push = people
            .iter()
            .map(|person| middle - person.translation.xy())
            .find(|offset| offset.length() < WIDTH);
        let goal = match push {
            None => 0.0,
            // A door that has begun to open keeps to that side while someone walks through.
            Some(_) if hinge.angle.abs() > 0.1 => FRAC_PI_2.copysign(hinge.angle),
            Some(push) => FRAC_PI_2.copysign(hinge.shut.perp_dot(push)),
        };

        let step = SWING_SPEED * time.delta_secs();
        hinge.angle = goal.clamp(hinge.angle - step, hinge.angle + step);

        // A transform that is left unchanged costs the plugin no work.
        let rotation = Quat::from_rotation_z(hinge.shut.to_angle() + hinge.angle);
        transform.set_if_neq(transform.with_rotation(rotation));
    }
}
