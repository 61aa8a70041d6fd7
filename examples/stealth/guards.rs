//! Guards walk a round, stop at a glimpse, give chase, and search where the thief was last seen.

use std::{
    collections::{HashSet, VecDeque},
    time::Duration,
};

use bevy::prelude::*;
use bevy_sightline::{DarkRange, DrawCone, ExactSight, LastSeen, NearSense, Observer, prelude::*};

use crate::{
    GUARDS, Heist, Prop,
    common::{
        art::{Art, Sheet, TILE},
        plan::{on_tile, tile_under},
    },
    manor::is_solid,
    thief::Thief,
};

const ROUNDS: [&[IVec2]; 4] = [
    &[ivec2(7, 15), ivec2(7, 7), ivec2(3, 9), ivec2(3, 13)],
    &[ivec2(15, 9), ivec2(37, 9)],
    &[ivec2(27, 17), ivec2(27, 15), ivec2(15, 15), ivec2(23, 15)],
    &[ivec2(37, 2), ivec2(37, 5), ivec2(29, 5), ivec2(29, 2), ivec2(16, 2), ivec2(29, 2)],
];

// In tiles a second.
const WALK: f32 = 1.8;
const RUN: f32 = 3.9;

#[derive(Component)]
pub struct Guard {
    round: &'static [IVec2],
    stop: usize,
    /// A place to search, and for how many seconds.
    lead: Option<(Vec2, f32)>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(OnEnter(Heist::On), spawn)
        .add_systems(Update, (behave, arrest).chain().run_if(in_state(Heist::On)));
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    for round in ROUNDS {
        commands.spawn((
            (
                Prop,
                Guard { round, stop: 1, lead: None },
                sheet.sprite(Art::Guard),
                on_tile(round[0], 2.0),
            ),
            (Observer::new(7.5).with_fov_degrees(75.0), Facing::default(), GUARDS),
            (ExactSight, NearSense::new(0.9), DarkRange::new(3.0)),
            (Awareness::new(Duration::from_millis(550)), DrawCone::default()),
        ));
    }
}

fn behave(
    (time, last_seen): (Res<Time>, Res<LastSeen>),
    thief: Single<(Entity, &Transform), With<Thief>>,
    mut guards: Query<(&mut Guard, &mut Transform, &mut Facing, &Awareness, &Sees), Without<Thief>>,
) {
    let (thief, thief_at, delta) = (thief.0, thief.1.translation.xy(), time.delta_secs());
    for (mut guard, mut transform, mut facing, awareness, sees) in &mut guards {
        let (here, alertness) = (transform.translation.xy(), awareness.alertness(thief));
        let is_seen = sees.contains(thief);
        if alertness > Alertness::Unaware {
            // A guard knows only what it sees, and what its team remembers.
            let memory = last_seen.get(GUARDS, thief).map(|sighting| sighting.position);
            let known = if is_seen { Some(thief_at) } else { memory };
            if let Some(place) = known.filter(|&place| is_seen || place.distance(here) > TILE) {
                guard.lead = Some((place, 2.5));
            }
        }

        let stop = guard.round[guard.stop].as_vec2() * TILE;
        let goal = guard.lead.map_or(stop, |(place, _)| place);
        let speed = match alertness {
            Alertness::Alerted => RUN,
            Alertness::Suspicious if is_seen => 0.0,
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

/// Where to head for next on the way to `goal`, by a breadth-first search back from it.
fn next_waypoint(from: Vec2, goal: Vec2) -> Vec2 {
    let (start, end) = (tile_under(from), tile_under(goal));
    let (mut queue, mut reached) = (VecDeque::from([end]), HashSet::from([end]));
    while let Some(tile) = queue.pop_front() {
        for step in
            [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)].map(IVec2::from)
        {
            let is_clear =
                [step, step.with_x(0), step.with_y(0)].iter().all(|part| !is_solid(tile + part));
            if is_clear && tile + step == start {
                return if tile == end { goal } else { tile.as_vec2() * TILE };
            }
            if is_clear && start != end && reached.insert(tile + step) {
                queue.push_back(tile + step);
            }
        }
    }
    goal
}

fn arrest(
    thief: Single<(Entity, &Transform), With<Thief>>,
    guards: Query<(&Transform, &Awareness), With<Guard>>,
    mut heist: ResMut<NextState<Heist>>,
) {
    for (guard, awareness) in &guards {
        let is_in_reach = guard.translation.xy().distance(thief.1.translation.xy()) < 0.8 * TILE;
        if is_in_reach && awareness.alertness(thief.0) == Alertness::Alerted {
            heist.set(Heist::Lost);
        }
    }
}
