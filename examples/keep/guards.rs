//! Guards who walk their rounds, stop to look at what they have noticed, search for it, and throw a thief out.

use std::time::Duration;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::{Observer, prelude::*};

use crate::{
    castle::{Floor, UPSTAIRS, next_step},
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
    y: f32,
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
                Searcher::default().with_patience(Duration::from_secs(25)),
                cone.clone(),
                HideWhenUnseen,
                GhostModel::default(),
            ),
            (Name::new(name), Round { y, corners, next: 1 }, figure.clone()),
            Transform::from_xyz(corners[0].x, y, corners[0].y),
        ));
    }
}

fn patrol(
    (time, sight): (Res<Time>, Sight),
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(Entity, &mut Transform, &mut Round, &Awareness, &Sees)>,
) {
    for (guard, mut transform, mut round, awareness, sees) in &mut guards {
        let here = transform.translation;
        let known = awareness.last_known(*thief);
        let is_staring = sees.contains(*thief) && awareness.alertness(*thief) != Alertness::Unaware;
        // One who has noticed nothing himself keeps to his round.
        let place_to_search =
            sight.where_to_look(guard, *thief).ok().flatten().filter(|_| known.is_some());

        let (heading, speed) = if let Some(known) = known.filter(|_| is_staring) {
            (vec3(known.position.x, here.y, known.position.y), 0.0)
        } else if let Some(tile) = place_to_search {
            let floor =
                if sight.map_at(tile) == Ok("upstairs") { Floor::Upper } else { Floor::Ground };
            (next_step(here, floor, tile.as_ivec2()), 2.4)
        } else {
            if here.xz() == round.corners[round.next] {
                round.next = (round.next + 1) % round.corners.len();
            }
            (next_step(here, Floor::at_height(round.y), round.corners[round.next].as_ivec2()), 1.3)
        };

        if heading.xz() != here.xz() {
            let facing = transform.looking_at(heading.with_y(here.y), Vec3::Y).rotation;
            transform.rotation = transform.rotation.rotate_towards(facing, 3.0 * time.delta_secs());
            if transform.rotation.angle_between(facing) > 0.8 {
                continue;
            }
        }
        let moved = here.xz().move_towards(heading.xz(), speed * time.delta_secs());
        let is_on_next_tile = moved.round() == heading.xz();
        transform.translation =
            vec3(moved.x, if is_on_next_tile { heading.y } else { here.y }, moved.y);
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
