//! Guards who walk their rounds, stop to look at what they have noticed, and throw a thief out.

use std::time::Duration;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::{Observer, prelude::*};

use crate::{
    castle::UPSTAIRS,
    figures,
    thief::{CROUCHING, START, Thief},
};

/// Each guard's name, the y of its floor, and the corners of its round as x and z.
const ROUNDS: [(&str, f32, &[Vec2]); 4] = [
    ("Gate guard", 0.0, &[vec2(28.0, 15.0), vec2(18.0, 15.0)]),
    ("Yard guard", 0.0, &[vec2(17.0, 11.0), vec2(25.0, 11.0), vec2(25.0, 8.0), vec2(17.0, 8.0)]),
    ("Hall guard", 0.0, &[vec2(26.0, 3.0), vec2(30.0, 3.0), vec2(30.0, 6.0), vec2(26.0, 6.0)]),
    (
        "Bridge guard",
        UPSTAIRS,
        &[vec2(20.0, 4.0), vec2(27.0, 4.0), vec2(27.0, 2.0), vec2(27.0, 4.0)],
    ),
];

#[derive(Component)]
struct Round {
    corners: &'static [Vec2],
    next: usize,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, patrol).add_observer(catch);
}

fn spawn(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let figure =
        (Mesh3d(meshes.add(figures::guard())), MeshMaterial3d(materials.add(Color::WHITE)));
    // One who crouches is seen only in the brighter zone.
    let cone = DrawCone::new(AMBER_300.with_alpha(0.12))
        .with_zone_color(AMBER_300.with_alpha(0.22))
        .with_zone_height(CROUCHING.0)
        .with_awareness_color(RED_500.with_alpha(0.5))
        .with_outline(AMBER_200.with_alpha(0.7), 0.05);
    for (name, y, corners) in ROUNDS {
        commands.spawn((
            (Observer::new(7.5).with_fov_degrees(70.0), ExactSight, AltitudeFromTransform, Team(1)),
            (
                Awareness::new(Duration::from_millis(900)),
                cone.clone(),
                HideWhenUnseen,
                GhostModel::default(),
            ),
            (Name::new(name), Round { corners, next: 1 }, figure.clone()),
            Transform::from_xyz(corners[0].x, y, corners[0].y),
        ));
    }
}

fn patrol(
    time: Res<Time>,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(&mut Transform, &mut Round, &Awareness)>,
) {
    for (mut transform, mut round, awareness) in &mut guards {
        let noticed = awareness
            .last_known(*thief)
            .filter(|_| awareness.alertness(*thief) != Alertness::Unaware);
        let goal = noticed.as_ref().map_or(round.corners[round.next], |sighting| sighting.position);
        let goal = vec3(goal.x, transform.translation.y, goal.y);
        let facing = transform.looking_at(goal, Vec3::Y).rotation;
        transform.rotation = transform.rotation.rotate_towards(facing, 2.0 * time.delta_secs());
        if noticed.is_none() && transform.rotation.angle_between(facing) < 0.5 {
            transform.translation =
                transform.translation.move_towards(goal, 1.3 * time.delta_secs());
            if transform.translation == goal {
                round.next = (round.next + 1) % round.corners.len();
            }
        }
    }
}

fn catch(change: On<AlertnessChanged>, mut thieves: Query<(&mut Thief, &mut Transform)>) {
    if let Ok((mut thief, mut transform)) = thieves.get_mut(change.target)
        && change.to == Alertness::Alerted
    {
        thief.catches += 1;
        thief.has_crown = false;
        transform.translation = START;
    }
}
