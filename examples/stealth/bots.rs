//! Bots that play the game by its keys, with no window.

use std::{collections::HashMap, time::Duration};

use bevy::{ecs::system::RunSystemOnce, prelude::*, time::TimeUpdateStrategy};
use bevy_sightline::prelude::*;

use crate::{
    Heist,
    common::{
        art::{Sheet, TILE},
        plan::tile_under,
    },
    doors::Door,
    guards::Guard,
    manor::{MANOR, VaultLamp, is_solid, next_waypoint, place_of},
    thief::{CROUCHED, SNEAK, Thief},
};

/// A beat is the time that it takes to sneak one tile.
const FRAMES_A_BEAT: u32 = 6;

/// A bot that has not got there after this many frames is stuck.
const MAX_FRAMES: usize = 900;

struct Game(App);

impl Game {
    /// The thief waits at the way in for some beats first, so the guards are elsewhere each time.
    fn after(beats: usize) -> Self {
        let mut app = App::new();
        let frame = Duration::from_secs_f32(1.0 / SNEAK) / FRAMES_A_BEAT;
        app.add_plugins((
            MinimalPlugins,
            AssetPlugin::default(),
            ImagePlugin::default(),
            crate::game,
        ))
        .init_asset::<TextureAtlasLayout>()
        .init_resource::<Sheet>()
        .init_resource::<ButtonInput<KeyCode>>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(frame));
        let mut game = Self(app);
        game.frame(IVec2::ZERO, None);
        for _ in 0..beats {
            game.beat(IVec2::ZERO, None);
        }
        assert!(game.is_calm(), "the way in must be safe");
        game
    }

    /// Runs one frame, with the keys for a direction held and perhaps one more key tapped.
    fn frame(&mut self, direction: IVec2, tap: Option<KeyCode>) {
        let mut keys = self.0.world_mut().resource_mut::<ButtonInput<KeyCode>>();
        keys.reset_all();
        for (key, is_held) in [
            (KeyCode::KeyD, direction.x > 0),
            (KeyCode::KeyA, direction.x < 0),
            (KeyCode::KeyW, direction.y > 0),
            (KeyCode::KeyS, direction.y < 0),
        ] {
            if is_held {
                keys.press(key);
            }
        }
        if let Some(key) = tap {
            keys.press(key);
        }
        self.0.update();
    }

    /// Runs the frames of one beat. The tap comes in the first of them.
    fn beat(&mut self, direction: IVec2, tap: Option<KeyCode>) {
        self.frame(direction, tap);
        for _ in 1..FRAMES_A_BEAT {
            self.frame(direction, None);
        }
    }

    /// Returns the position of each entity that has a `C`, always in the same order.
    fn positions<C: Component>(&mut self) -> Vec<Vec2> {
        let mut query = self.0.world_mut().query_filtered::<(Entity, &Transform), With<C>>();
        let sorted = query.iter(self.0.world()).sort::<Entity>();
        sorted.map(|(_, transform)| transform.translation.xy()).collect()
    }

    fn is_calm(&mut self) -> bool {
        let mut guards = self.0.world_mut().query::<&Guard>();
        guards.iter(self.0.world()).all(|guard| guard.lead.is_none())
    }

    fn heist(&self) -> Heist {
        *self.0.world().resource()
    }

    /// Runs for one frame along the shortest way, and returns whether the thief was at the goal.
    fn run_to(&mut self, goal: Vec2) -> bool {
        let here = self.positions::<Thief>()[0];
        let offset = next_waypoint(here, goal) - here;
        // The bot holds no key along an axis on which it is nearly there, or it would zigzag.
        let is_far = offset.abs().cmpgt(Vec2::splat(2.5));
        self.frame(IVec2::select(is_far, offset.signum().as_ivec2(), IVec2::ZERO), None);
        here.distance(goal) < TILE
    }

    /// Runs straight to the gem and back, and returns how that ends.
    fn run_for_it(&mut self) -> Heist {
        for goal in [place_of('$'), place_of('@')] {
            for _ in 0..MAX_FRAMES {
                let has_arrived = self.run_to(goal);
                if has_arrived || self.heist() != Heist::On {
                    break;
                }
            }
        }
        self.heist()
    }
}

#[test]
fn a_thief_who_runs_the_shortest_way_is_caught_every_time() {
    let outcomes = Vec::from_iter((0..12).map(|game| Game::after(5 * game).run_for_it()));
    assert_eq!(outcomes, [Heist::Lost; 12]);
}

/// Returns what a patient player learns by watching the rounds: for each beat, the tiles on which
/// a thief who crouches would be seen.
fn watch_the_rounds(beats: usize) -> Vec<Vec<IVec2>> {
    let mut game = Game::after(0);
    let mut seen_by_beat = Vec::new();
    for _ in 0..beats {
        let mut seen = Vec::new();
        for frame in 1..=FRAMES_A_BEAT {
            game.0.world_mut().run_system_cached(open_doors_and_darken_vault).unwrap();
            game.frame(IVec2::ZERO, None);
            if frame % 3 == 0 {
                seen.extend(game.0.world_mut().run_system_cached(watched_tiles).unwrap());
            }
        }
        seen_by_beat.push(seen);
    }
    seen_by_beat
}

/// The thief will open doors and switch off the lamp, so the plan must allow for both.
fn open_doors_and_darken_vault(
    mut doors: Query<&mut Door>,
    mut lamp: Single<&mut LightSource, With<VaultLamp>>,
) {
    for mut door in &mut doors {
        door.seconds_until_shut = f32::MAX;
    }
    lamp.enabled = false;
}

/// Returns the tiles on which a thief who crouches would be seen now.
fn watched_tiles(
    sight: Sight,
    thief: Single<Entity, With<Thief>>,
    observers: Query<&Transform, With<Awareness>>,
) -> Vec<IVec2> {
    let mut watched = Vec::new();
    for (tile, _) in MANOR.tiles() {
        let is_near_an_observer = observers
            .iter()
            .any(|observer| tile_under(observer.translation.xy()).distance_squared(tile) < 8 * 8);
        if !is_near_an_observer || is_solid(tile) {
            continue;
        }
        let place = SightPoint::at_height(CROUCHED, tile.as_uvec2());
        if !sight.who_would_see(place, Some(*thief)).unwrap().is_empty() {
            watched.push(tile);
        }
    }
    watched
}

/// Where the thief is in a plan.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Progress {
    tile: IVec2,
    goals_done: usize,
}

/// Finds the quickest way to the switch, to the gem and back out, on which nobody sees the thief.
///
/// It is a breadth-first search through time. The result has a step for each beat from `first_beat`.
fn plan(seen_by_beat: &[Vec<IVec2>], first_beat: usize) -> Option<Vec<IVec2>> {
    let goals = ['s', '$', '@'].map(|symbol| tile_under(place_of(symbol)));
    let start = Progress { tile: goals[2], goals_done: 0 };
    let end = Progress { tile: goals[2], goals_done: goals.len() };

    // For each beat, all that the thief can reach, with where the thief was a beat before.
    let mut reached = vec![HashMap::from([(start, start)])];
    while !reached.last()?.contains_key(&end) {
        // A tile is safe if nobody watches it in this beat or in the two before.
        let beat = first_beat + reached.len();
        let recent = seen_by_beat.get(beat.saturating_sub(2)..=beat)?;
        let is_safe = |tile| !is_solid(tile) && !recent.iter().any(|seen| seen.contains(&tile));

        // Sorting keeps the plan the same from run to run.
        let mut origins: Vec<Progress> = reached.last()?.keys().copied().collect();
        origins.sort_by_key(|origin| (origin.goals_done, origin.tile.to_array()));

        let mut next = HashMap::new();
        for step in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y, IVec2::ZERO] {
            for &origin in &origins {
                let tile = origin.tile + step;
                if is_safe(tile) {
                    let is_goal = tile == goals[origin.goals_done];
                    let goals_done = origin.goals_done + usize::from(is_goal);
                    next.insert(Progress { tile, goals_done }, origin);
                }
            }
        }
        reached.push(next);
    }

    let mut steps = Vec::new();
    let mut current = end;
    for came_from in reached[1..].iter().rev() {
        let previous = came_from[&current];
        steps.push(current.tile - previous.tile);
        current = previous;
    }
    steps.reverse();
    Some(steps)
}

#[test]
fn a_thief_who_crouches_and_waits_for_the_guards_wins() {
    let seen_by_beat = watch_the_rounds(240);
    let switch = tile_under(place_of('s'));
    for delay in [0, 20, 40] {
        let mut game = Game::after(delay);
        let mut tap = Some(KeyCode::KeyC);
        let mut is_lamp_on = true;
        for step in plan(&seen_by_beat, delay).expect("there is a safe way") {
            game.beat(step, tap);
            let here = tile_under(game.positions::<Thief>()[0]);
            assert!(game.is_calm(), "after {delay} beats, a guard notices the thief at {here}");

            tap = None;
            if is_lamp_on && here == switch {
                tap = Some(KeyCode::KeyE);
                is_lamp_on = false;
            }
        }
        assert_eq!(game.heist(), Heist::Won, "after {delay} beats");
    }
}

#[test]
fn a_coin_draws_a_guard_away() {
    let mut game = Game::after(8);
    game.beat(IVec2::ZERO, Some(KeyCode::KeyQ));
    let coin = place_of('@') + Vec2::Y * 6.0 * TILE;
    for _ in 0..12 {
        game.beat(IVec2::ZERO, None);
        if game.positions::<Guard>().iter().any(|guard| guard.distance(coin) < 2.0) {
            return;
        }
    }
    panic!("no guard came to the coin");
}

#[test]
fn a_quicksave_in_the_middle_of_a_chase_plays_out_the_same_way_again() {
    let mut game = Game::after(0);
    run_until_chased(&mut game);

    game.frame(IVec2::ZERO, Some(KeyCode::F5));
    let first = flee(&mut game);
    game.frame(IVec2::ZERO, Some(KeyCode::F9));
    let second = flee(&mut game);

    assert_eq!(first[0].heist, Heist::On);
    assert_eq!(first.last().unwrap().heist, Heist::Lost);
    assert_eq!(first, second);
}

/// Runs towards the gem until every guard is alerted, which must happen before the thief is there.
fn run_until_chased(game: &mut Game) {
    let is_chased = |thief: Single<Entity, With<Thief>>, guards: Query<&Awareness, With<Guard>>| {
        guards.iter().all(|awareness| awareness.alertness(*thief) == Alertness::Alerted)
    };
    for _ in 0..MAX_FRAMES {
        let has_arrived = game.run_to(place_of('$'));
        if !has_arrived && game.0.world_mut().run_system_once(is_chased).unwrap() {
            return;
        }
    }
    panic!("the guards never gave chase");
}

/// The state of the game after one frame.
#[derive(Debug, PartialEq)]
struct Moment {
    guards: Vec<Vec2>,
    heist: Heist,
}

/// Runs for the way out, and records each frame.
fn flee(game: &mut Game) -> Vec<Moment> {
    let mut moments = Vec::new();
    for _ in 0..150 {
        game.run_to(place_of('@'));
        moments.push(Moment { guards: game.positions::<Guard>(), heist: game.heist() });
    }
    moments
}
