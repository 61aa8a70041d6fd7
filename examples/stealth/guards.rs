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

/// The stops of each guard's round. The first guard is in the garden, and has a flashlight.
const ROUNDS: [&[IVec2]; 4] = [
    &[ivec2(7, 15), ivec2(7, 9), ivec2(3, 9), ivec2(3, 13)],
    &[ivec2(15, 9), ivec2(37, 9)],
    &[ivec2(27, 17), ivec2(27, 15), ivec2(15, 15), ivec2(23, 15)],
    &[ivec2(37, 2), ivec2(37, 5), ivec2(29, 5), ivec2(29, 2), ivec2(16, 2), ivec2(29, 2)],
];

// In tiles a second.
const WALK: f32 = 1.8;
const RUN: f32 = 4.6;

// In radians a second.
const TURN_SPEED: f32 = 5.0;
const LOOK_AROUND_SPEED: f32 = 2.5;

const LOOK_AROUND_SECONDS: f32 = 5.0;

/// How near an alerted guard must come to catch the thief.
const ARREST_DISTANCE: f32 = 0.8 * TILE;

#[derive(Component, Clone)]
pub struct Guard {
    round: &'static [IVec2],
    next_stop: usize,
    /// While a guard has a lead, it leaves its round.
    pub lead: Option<Lead>,
}

/// A place that a guard wants to check.
#[derive(Clone, Copy)]
pub struct Lead {
    pub place: Vec2,
    /// For how many more seconds to look around, once there.
    seconds: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (radio, follow_thief, walk, arrest).chain().in_set(Play::Guards))
        .add_observer(look_into_noise)
        .add_observer(give_up);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    for (index, round) in ROUNDS.into_iter().enumerate() {
        let mut guard = commands.spawn((
            // A cone of sight, which points along `Facing`.
            Observer::new(7.5).with_fov_degrees(75.0),
            Facing::default(),
            GUARDS,
            // Sight starts at the guard's exact position, and not at the centre of a tile.
            ExactSight,
            // A guard notices what is right behind it, and sees only 3 tiles in the dark.
            Perception::default().with_near_range(0.9).with_dark_range(3.0),
            // Triggers `Heard` for each noise that reaches the guard.
            Hearing::default(),
            // A meter that fills while the thief is seen or heard.
            Awareness::new(Duration::from_millis(550)),
            // The plugin works out where a lost thief could be, for `Sight::where_to_look`.
            Searcher::default().with_patience(Duration::from_secs(25)),
            Name::new(format!("Guard {}", index + 1)),
            (Saved, Guard { round, next_stop: 1, lead: None }),
            (sheet.sprite(Art::Guard), on_tile(round[0], 2.0)),
        ));
        if index == 0 {
            // A flashlight is a cone of light, which also points along `Facing`.
            guard.insert(LightSource::new(7.5).with_falloff(0.3).with_fov_degrees(50.0));
        }
    }
}

/// Sounds the alarm: a guard or camera that is alerted and sees the thief tells every guard where.
fn radio(
    thief: Single<Entity, With<Thief>>,
    mut observers: Query<(&mut Awareness, &Sees, Has<Guard>)>,
) {
    let report = observers.iter().find_map(|(awareness, sees, _)| {
        let is_alerted = awareness.alertness(*thief) == Alertness::Alerted;
        if is_alerted && sees.contains(*thief) { awareness.last_known(*thief) } else { None }
    });
    let Some(report) = report else { return };

    for (mut awareness, sees, is_guard) in &mut observers {
        if is_guard && !sees.contains(*thief) {
            awareness.tell(*thief, report.position);
            awareness.raise(*thief, 1.0);
        }
    }
}

/// Draws a guard who is not alerted to the coin.
///
/// Footsteps need no code here. They have a maker, so the plugin raises the guard's meter for them.
fn look_into_noise(
    heard: On<Heard>,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(&mut Guard, &Awareness)>,
) {
    if let Ok((mut guard, awareness)) = guards.get_mut(heard.hearer)
        && heard.maker.is_none()
        && awareness.alertness(*thief) < Alertness::Alerted
    {
        guard.lead = Some(Lead { place: heard.position, seconds: LOOK_AROUND_SECONDS });
    }
}

/// Sends a guard after a thief in view, or to where the plugin says to search.
///
/// A guard goes only by what it has seen, heard or been told. One who knows nothing keeps to its round.
fn follow_thief(
    sight: Sight,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(Entity, &mut Guard, &Awareness, &Sees)>,
) {
    for (entity, mut guard, awareness, sees) in &mut guards {
        let Some(known) = awareness.last_known(*thief) else { continue };
        if sees.contains(*thief) && awareness.alertness(*thief) > Alertness::Unaware {
            guard.lead = Some(Lead { place: known.position, seconds: 0.0 });
        } else if let Ok(Some(tile)) = sight.where_to_look(entity, *thief) {
            guard.lead = Some(Lead { place: tile.as_vec2() * TILE, seconds: 0.0 });
        }
    }
}

/// Sends a guard back to its round when a search finds nobody.
fn give_up(ended: On<SearchEnded>, mut guards: Query<&mut Guard>) {
    if let Ok(mut guard) = guards.get_mut(ended.searcher)
        && !ended.is_found
    {
        guard.lead = None;
    }
}

fn arrest(
    thief: Single<(Entity, &Transform), With<Thief>>,
    guards: Query<(&Transform, &Awareness), With<Guard>>,
    mut heist: ResMut<Heist>,
) {
    let (thief, thief_transform) = *thief;
    for (transform, awareness) in &guards {
        let distance = transform.translation.xy().distance(thief_transform.translation.xy());
        if distance < ARREST_DISTANCE && awareness.alertness(thief) == Alertness::Alerted {
            *heist = Heist::Lost;
        }
    }
}

/// Moves each guard towards its lead, or else towards the next stop of its round.
fn walk(
    time: Res<Time>,
    thief: Single<Entity, With<Thief>>,
    mut guards: Query<(&mut Guard, &mut Transform, &mut Facing, &Awareness, &Sees)>,
) {
    let delta = time.delta_secs();
    for (mut guard, mut transform, mut facing, awareness, sees) in &mut guards {
        let speed = match awareness.alertness(*thief) {
            Alertness::Alerted => RUN,
            // The guard stops and stares while its meter fills.
            Alertness::Suspicious if sees.contains(*thief) => 0.0,
            _ => WALK,
        };
        let goal = match guard.lead {
            Some(lead) => lead.place,
            None => guard.round[guard.next_stop].as_vec2() * TILE,
        };

        let here = transform.translation.xy();
        let next = if speed == 0.0 { goal } else { next_waypoint(here, goal) };
        transform.translation = here.move_towards(next, speed * TILE * delta).extend(2.0);

        if here.distance(goal) > 1.0 {
            facing.0 = facing.0.rotate_towards(next - here, TURN_SPEED * delta);
        } else if let Some(lead) = &mut guard.lead {
            facing.0 = facing.0.rotate(Vec2::from_angle(LOOK_AROUND_SPEED * delta));
            if lead.seconds > 0.0 {
                lead.seconds -= delta;
            } else {
                guard.lead = None;
            }
        } else {
            guard.next_stop = (guard.next_stop + 1) % guard.round.len();
        }
    }
}
