//! Watchmen walk their rounds. One who gets a good look at the prowler sends them back to the start.

use std::time::Duration;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Person,
    common::art::{Art, Sheet, TILE},
    depot::place,
    prowler::{Prowler, START},
};

/// The stops of each watchman's round, in tiles.
const ROUNDS: [&[(f32, f32)]; 3] = [
    &[(25.5, 17.5), (25.5, 13.5), (31., 14.), (29.5, 17.5)],
    &[(30., 7.), (22., 7.5), (17., 7.5), (22., 7.5)],
    &[(39., 12.), (39., 22.), (33., 22.), (26., 22.), (33., 22.), (39., 22.)],
];

/// In tiles a second.
const WALK_SPEED: f32 = 1.8;
/// In radians a second.
const TURN_SPEED: f32 = 2.5;

#[derive(Component)]
struct Watchman {
    round: &'static [(f32, f32)],
    next_stop: usize,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, walk).add_observer(catch);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    for round in ROUNDS {
        let (x, y) = round[0];
        commands.spawn((
            // A cone of sight, which points along `Facing`.
            Observer::new(7.5).with_fov_degrees(70.0),
            Facing::default(),
            // Sight starts at the watchman's exact position, and not at the centre of a tile.
            ExactSight,
            // Where no light shines, a watchman sees only 3 tiles.
            Perception::default().with_dark_range(3.0),
            // The prowler is on team 0, so the two are enemies.
            Team(1),
            // A meter that fills while the prowler is in view.
            Awareness::new(Duration::from_millis(500)),
            // Draws the cone, and the meter in it.
            DrawCone::new(RED_400.with_alpha(0.16))
                .with_outline(RED_400.with_alpha(0.3), 0.4)
                .with_falloff(0.4)
                .with_awareness_color(RED_500.with_alpha(0.35)),
            // A watchman is drawn only while the prowler sees them.
            HideWhenUnseen,
            (Name::new("Watchman"), Watchman { round, next_stop: 1 }, Person),
            (sheet.sprite(Art::Guard), place(x, y, 7.0)),
        ));
    }
}

/// Sends the prowler back to the start when a watchman's meter is full.
fn catch(
    change: On<AlertnessChanged>,
    mut prowler: Single<&mut Transform, With<Prowler>>,
    mut watchmen: Query<&mut Awareness>,
) {
    if change.to != Alertness::Alerted {
        return;
    }
    prowler.translation = START.extend(prowler.translation.z);
    for mut awareness in &mut watchmen {
        awareness.forget_position(change.target);
    }
}

fn walk(time: Res<Time>, mut watchmen: Query<(&mut Watchman, &mut Transform, &mut Facing)>) {
    for (mut watchman, mut transform, mut facing) in &mut watchmen {
        let stop = Vec2::from(watchman.round[watchman.next_stop]) * TILE;
        let to_stop = stop - transform.translation.xy();
        let step = WALK_SPEED * TILE * time.delta_secs();

        facing.0 = facing.0.rotate_towards(to_stop, TURN_SPEED * time.delta_secs());
        transform.translation += to_stop.clamp_length_max(step).extend(0.0);
        if to_stop.length() <= step {
            watchman.next_stop = (watchman.next_stop + 1) % watchman.round.len();
        }
    }
}
