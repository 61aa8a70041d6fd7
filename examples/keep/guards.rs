//! Guards who walk their rounds, stop to look at what they have noticed, search for it, and throw a thief out.

use std::time::Duration;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::{Observer, prelude::*};

use crate::{
    figures,
    plan::{Floor, Place, UPSTAIRS, next_step},
    thief::{CROUCHING, START, Thief},
};

// In tiles a second.
const PATROL_SPEED: f32 = 1.3;
const SEARCH_SPEED: f32 = 2.4;

/// In radians a second.
const TURN_SPEED: f32 = 3.0;

#[derive(Component)]
struct Round {
    floor: Floor,
    corners: &'static [Vec2],
    next_corner: usize,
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
    for (name, y, corners) in ROUNDS {
        commands.spawn((
            // In the XZ plane, the cone points along the transform's forward direction.
            Observer::new(7.5).with_fov_degrees(70.0),
            ExactSight,
            // The thief is on team 0, so the two are enemies.
            Team(1),
            // The transform's y decides which storey the guard is on.
            AltitudeFromTransform,
            // A meter that fills while the thief is in view.
            Awareness::new(Duration::from_millis(900)),
            // The plugin works out where a lost thief could be, for `Sight::where_to_look`.
            Searcher::default().with_patience(Duration::from_secs(25)),
            // Draws the cone on the ground. One who crouches is seen only in the brighter zone.
            DrawCone::new(AMBER_300.with_alpha(0.12))
                .with_zone_color(AMBER_300.with_alpha(0.22))
                .with_zone_height(CROUCHING.0)
                .with_awareness_color(RED_500.with_alpha(0.5))
                .with_outline(AMBER_200.with_alpha(0.7), 0.05),
            // Out of the thief's sight it is not drawn, and a still copy marks where it was last seen.
            HideWhenUnseen,
            GhostModel::default(),
            (Name::new(name), Round { floor: Floor::at_height(y), corners, next_corner: 1 }),
            (figure.clone(), Transform::from_xyz(corners[0].x, y, corners[0].y)),
        ));
    }
}

/// Makes each guard stare at the thief, search for the thief, or walk its round.
fn patrol(
    time: Res<Time>,
    sight: Sight,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(Entity, &mut Transform, &mut Round, &Awareness, &Sees)>,
) {
    let seconds = time.delta_secs();
    for (guard, mut transform, mut round, awareness, sees) in &mut guards {
        let here = transform.translation;

        // A guard who has noticed nothing keeps to its round, even while others search.
        if let Some(known) = awareness.last_known(*thief) {
            if sees.contains(*thief) && awareness.alertness(*thief) != Alertness::Unaware {
                let stared_at = vec3(known.position.x, here.y, known.position.y);
                turn_and_walk(&mut transform, stared_at, 0.0, seconds);
                continue;
            }
            if let Ok(Some(tile)) = sight.where_to_look(guard, *thief) {
                let is_upstairs = sight.map_at(tile) == Ok(Floor::Upper.name());
                let floor = if is_upstairs { Floor::Upper } else { Floor::Ground };
                let next = next_step(here, Place { floor, tile: tile.as_ivec2() });
                turn_and_walk(&mut transform, next, SEARCH_SPEED, seconds);
                continue;
            }
        }

        if here.xz() == round.corners[round.next_corner] {
            round.next_corner = (round.next_corner + 1) % round.corners.len();
        }
        let corner = round.corners[round.next_corner].as_ivec2();
        let next = next_step(here, Place { floor: round.floor, tile: corner });
        turn_and_walk(&mut transform, next, PATROL_SPEED, seconds);
    }
}

/// Throws the thief out when a guard's meter is full.
fn catch(change: On<AlertnessChanged>, mut thieves: Query<(&mut Thief, &mut Transform)>) {
    if let Ok((mut thief, mut transform)) = thieves.get_mut(change.target)
        && change.to == Alertness::Alerted
    {
        thief.catches += 1;
        thief.has_crown = false;
        transform.translation = START;
    }
}

/// Turns a guard towards `goal`, and moves it there once it faces roughly that way.
fn turn_and_walk(transform: &mut Transform, goal: Vec3, speed: f32, seconds: f32) {
    let here = transform.translation;
    if goal.xz() != here.xz() {
        let facing_goal = transform.looking_at(goal.with_y(here.y), Vec3::Y).rotation;
        transform.rotation = transform.rotation.rotate_towards(facing_goal, TURN_SPEED * seconds);
        if transform.rotation.angle_between(facing_goal) > 0.8 {
            return;
        }
    }

    let moved = here.xz().move_towards(goal.xz(), speed * seconds);
    // On the stairs, the guard takes the height of a step as it crosses onto that tile.
    let is_on_goal_tile = moved.round() == goal.xz();
    let y = if is_on_goal_tile { goal.y } else { here.y };
    transform.translation = vec3(moved.x, y, moved.y);
}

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
