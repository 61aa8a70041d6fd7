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

const ROUNDS: [&[(f32, f32)]; 3] = [
    &[(25.5, 17.5), (25.5, 13.5), (31., 14.), (29.5, 17.5)],
    &[(30., 7.), (22., 7.5), (17., 7.5), (22., 7.5)],
    &[(39., 12.), (39., 22.), (33., 22.), (26., 22.), (33., 22.), (39., 22.)],
];

#[derive(Component)]
struct Watchman {
    round: &'static [(f32, f32)],
    stop: usize,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, walk).add_observer(catch);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    let cone = DrawCone::new(RED_400.with_alpha(0.16))
        .with_outline(RED_400.with_alpha(0.3), 0.4)
        .with_falloff(0.4)
        .with_awareness_color(RED_500.with_alpha(0.35));
    for round in ROUNDS {
        commands.spawn((
            (
                Watchman { round, stop: 1 },
                Person,
                sheet.sprite(Art::Guard),
                place(round[0].0, round[0].1, 7.0),
            ),
            (
                Observer::new(7.5).with_fov_degrees(70.0),
                Perception::default().with_dark_range(3.0),
                ExactSight,
                Facing::default(),
            ),
            (Team(1), Awareness::new(Duration::from_millis(500)), HideWhenUnseen),
            (Name::new("Watchman"), cone.clone()),
        ));
    }
}

fn walk(time: Res<Time>, mut watchmen: Query<(&mut Watchman, &mut Transform, &mut Facing)>) {
    for (mut watchman, mut transform, mut facing) in &mut watchmen {
        let way = Vec2::from(watchman.round[watchman.stop]) * TILE - transform.translation.xy();
        let step = 1.8 * TILE * time.delta_secs();
        facing.0 = facing.0.rotate_towards(way, 2.5 * time.delta_secs());
        transform.translation += way.clamp_length_max(step).extend(0.0);
        if way.length() <= step {
            watchman.stop = (watchman.stop + 1) % watchman.round.len();
        }
    }
}

fn catch(
    change: On<AlertnessChanged>,
    mut prowler: Single<&mut Transform, With<Prowler>>,
    mut minds: Query<&mut Awareness>,
) {
    if change.to == Alertness::Alerted {
        prowler.translation = START.extend(prowler.translation.z);
        minds.iter_mut().for_each(|mut mind| mind.forget_position(change.target));
    }
}
