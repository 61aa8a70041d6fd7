//! Guards walk a round, look into noises, give chase, and search for a thief whom they have lost.

use std::time::Duration;

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    GUARDS, Heist, Play,
    common::{
        art::{Art, Sheet, TILE},
        plan::on_tile,
    },
    manor::next_waypoint,
    saves::Saved,
    thief::Thief,
};

/// The first is in the garden, and has a flashlight.
const ROUNDS: [&[IVec2]; 4] = [
    &[ivec2(7, 15), ivec2(7, 9), ivec2(3, 9), ivec2(3, 13)],
    &[ivec2(15, 9), ivec2(37, 9)],
    &[ivec2(27, 17), ivec2(27, 15), ivec2(15, 15), ivec2(23, 15)],
    &[ivec2(37, 2), ivec2(37, 5), ivec2(29, 5), ivec2(29, 2), ivec2(16, 2), ivec2(29, 2)],
];

// In tiles a second.
const WALK: f32 = 1.8;
const RUN: f32 = 4.6;

const LOOK_AROUND_SECONDS: f32 = 5.0;

#[derive(Component, Clone)]
pub struct Guard {
    round: &'static [IVec2],
    stop: usize,
    /// A place to go to, and for how many seconds to look around there.
    pub lead: Option<(Vec2, f32)>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (radio, follow_thief, walk, arrest).chain().in_set(Play::Guards))
        .add_observer(look_into_noise)
        .add_observer(give_up);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    let flashlight = LightSource::new(7.5).with_falloff(0.3).with_fov_degrees(50.0);
    let perception = Perception::default().with_near_range(0.9).with_dark_range(3.0);
    for (index, round) in ROUNDS.into_iter().enumerate() {
        let guard = Guard { round, stop: 1, lead: None };
        commands
            .spawn((
                (Saved, guard, sheet.sprite(Art::Guard), on_tile(round[0], 2.0)),
                (Observer::new(7.5).with_fov_degrees(75.0), Facing::default(), GUARDS),
                (ExactSight, perception, Hearing::default()),
                Name::new(format!("Guard {}", index + 1)),
                (
                    Awareness::new(Duration::from_millis(550)),
                    Searcher::default().with_patience(Duration::from_secs(25)),
                ),
            ))
            .insert_if(flashlight, || index == 0);
    }
}

/// The alarm: whoever is alerted and has the thief in view tells every guard where.
fn radio(
    thief: Single<Entity, With<Thief>>,
    mut minds: Query<(&mut Awareness, &Sees, Has<Guard>)>,
) {
    let report = minds.iter().find_map(|(mind, sees, _)| {
        mind.last_known(*thief)
            .filter(|_| sees.contains(*thief) && mind.alertness(*thief) == Alertness::Alerted)
    });
    let Some(report) = report else { return };
    for (mut mind, ..) in minds.iter_mut().filter(|it| it.2 && !it.1.contains(*thief)) {
        mind.tell(*thief, report.position);
        mind.raise(*thief, 1.0);
    }
}

/// Footsteps have a maker, and raise the meter. A coin has none, and only draws a calm guard to it.
fn look_into_noise(
    heard: On<Heard>,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(&mut Guard, &Awareness)>,
) {
    if let Ok((mut guard, mind)) = guards.get_mut(heard.hearer)
        && heard.maker.is_none()
        && mind.alertness(*thief) < Alertness::Alerted
    {
        guard.lead = Some((heard.position, LOOK_AROUND_SECONDS));
    }
}

/// A guard goes only by what it has seen, heard or been told. One who knows nothing keeps to its round.
fn follow_thief(
    sight: Sight,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(Entity, &mut Guard, &Awareness, &Sees)>,
) {
    for (entity, mut guard, mind, sees) in &mut guards {
        let Some(known) = mind.last_known(*thief) else { continue };
        if sees.contains(*thief) && mind.alertness(*thief) > Alertness::Unaware {
            guard.lead = Some((known.position, 0.0));
        } else if let Ok(Some(tile)) = sight.where_to_look(entity, *thief) {
            guard.lead = Some((tile.as_vec2() * TILE, 0.0));
        }
    }
}

fn give_up(ended: On<SearchEnded>, mut guards: Query<&mut Guard>) {
    if let Ok(mut guard) = guards.get_mut(ended.searcher)
        && !ended.is_found
    {
        guard.lead = None;
    }
}

fn walk(
    time: Res<Time>,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(&mut Guard, &mut Transform, &mut Facing, &Awareness, &Sees)>,
) {
    let delta = time.delta_secs();
    for (mut guard, mut transform, mut facing, mind, sees) in &mut guards {
        let (here, stop) = (transform.translation.xy(), guard.round[guard.stop].as_vec2() * TILE);
        let goal = guard.lead.map_or(stop, |(place, _)| place);
        let speed = match mind.alertness(*thief) {
            Alertness::Alerted => RUN,
            Alertness::Suspicious if sees.contains(*thief) => 0.0,
            _ => WALK,
        };
        let next = if speed == 0.0 { goal } else { next_waypoint(here, goal) };
        transform.translation = here.move_towards(next, speed * TILE * delta).extend(2.0);

        if here.distance(goal) > 1.0 {
            facing.0 = facing.0.rotate_towards(next - here, 5.0 * delta);
        } else if let Some((place, seconds)) = guard.lead {
            facing.0 = facing.0.rotate(Vec2::from_angle(2.5 * delta));
            guard.lead = (seconds > 0.0).then_some((place, seconds - delta));
        } else {
            guard.stop = (guard.stop + 1) % guard.round.len();
        }
    }
}

fn arrest(
    thief: Single<(Entity, &Transform), With<Thief>>,
    guards: Query<(&Transform, &Awareness), With<Guard>>,
    mut heist: ResMut<Heist>,
) {
    for (guard, mind) in &guards {
        let is_in_reach = guard.translation.xy().distance(thief.1.translation.xy()) < 0.8 * TILE;
        if is_in_reach && mind.alertness(thief.0) == Alertness::Alerted {
            *heist = Heist::Lost;
        }
    }
}
