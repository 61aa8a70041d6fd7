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
    thief::{SNEAK, Thief},
};

/// A beat is the time that it takes to sneak one tile.
const FRAMES_A_BEAT: u32 = 6;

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
        (0..beats).for_each(|_| game.beat(IVec2::ZERO, None));
        assert!(game.is_calm(), "the way in must be safe");
        game
    }

    fn frame(&mut self, direction: IVec2, tap: Option<KeyCode>) {
        let mut keys = self.0.world_mut().resource_mut::<ButtonInput<KeyCode>>();
        keys.reset_all();
        let held = [(direction.x > 0, KeyCode::KeyD), (direction.x < 0, KeyCode::KeyA)];
        let held = held
            .into_iter()
            .chain([(direction.y > 0, KeyCode::KeyW), (direction.y < 0, KeyCode::KeyS)]);
        held.filter(|it| it.0).map(|it| it.1).chain(tap).for_each(|key| keys.press(key));
        self.0.update();
    }

    fn beat(&mut self, direction: IVec2, mut tap: Option<KeyCode>) {
        (0..FRAMES_A_BEAT).for_each(|_| self.frame(direction, tap.take()));
    }

    fn all<C: Component>(&mut self) -> Vec<Vec2> {
        let mut all = self.0.world_mut().query_filtered::<(Entity, &Transform), With<C>>();
        all.iter(self.0.world()).sort::<Entity>().map(|it| it.1.translation.xy()).collect()
    }

    fn is_calm(&mut self) -> bool {
        let mut guards = self.0.world_mut().query::<&Guard>();
        guards.iter(self.0.world()).all(|guard| guard.lead.is_none())
    }

    fn heist(&self) -> Heist {
        *self.0.world().resource()
    }

    /// Runs a frame of the shortest way, and says whether the thief is there.
    fn run_to(&mut self, goal: Vec2) -> bool {
        let here = self.all::<Thief>()[0];
        let way = next_waypoint(here, goal) - here;
        self.frame(
            IVec2::select(way.abs().cmpgt(Vec2::splat(2.5)), way.signum().as_ivec2(), IVec2::ZERO),
            None,
        );
        here.distance(goal) < TILE
    }

    fn run_for_it(&mut self) -> Heist {
        for goal in ['$', '@'].map(place_of) {
            (0..900).any(|_| self.run_to(goal) || self.heist() != Heist::On);
        }
        self.heist()
    }
}

#[test]
fn a_thief_who_runs_the_shortest_way_is_caught_every_time() {
    let outcomes = Vec::from_iter((0..12).map(|game| Game::after(5 * game).run_for_it()));
    assert_eq!(outcomes, [Heist::Lost; 12]);
}

/// What a patient player learns by watching the rounds: for each beat, the tiles on which one who
/// crouches would be seen. It counts every door as open, and the vault as dark.
fn watch_the_rounds(beats: usize) -> Vec<Vec<IVec2>> {
    let mut game = Game::after(0);
    let prepare = |mut doors: Query<&mut Door>,
                   mut lamp: Single<&mut LightSource, With<VaultLamp>>| {
        doors.iter_mut().for_each(|mut door| door.0 = f32::MAX);
        lamp.enabled = false;
    };
    let seen = |sight: Sight,
                thief: Single<Entity, With<Thief>>,
                eyes: Query<&Transform, With<Awareness>>| {
        let is_near = |tile: &IVec2| {
            eyes.iter().any(|it| tile_under(it.translation.xy()).distance_squared(*tile) < 64)
        };
        let is_seen = |tile: &IVec2| {
            let place = SightPoint::at_height(0.4, tile.as_uvec2());
            !is_solid(*tile) && !sight.who_would_see(place, Some(*thief)).unwrap().is_empty()
        };
        Vec::from_iter(MANOR.tiles().map(|it| it.0).filter(is_near).filter(is_seen))
    };
    let watch = |_| {
        let mut tiles = Vec::new();
        for frame in 1..=FRAMES_A_BEAT {
            game.0.world_mut().run_system_cached(prepare).unwrap();
            game.frame(IVec2::ZERO, None);
            if frame % 3 == 0 {
                tiles.extend(game.0.world_mut().run_system_cached(seen).unwrap());
            }
        }
        tiles
    };
    (0..beats).map(watch).collect()
}

/// The quickest way by the switch and the gem back out on which nobody sees the thief. It has a step
/// for each beat from `first`.
fn plan(seen: &[Vec<IVec2>], first: usize) -> Option<Vec<IVec2>> {
    let goals = ['s', '$', '@'].map(|symbol| tile_under(place_of(symbol)));
    // For each beat, the places that can be reached, and from where. A place counts the goals so far.
    let (start, mut place) = ((goals[2], 0), (goals[2], 3));
    let mut reached = vec![HashMap::from([(start, start)])];
    while !reached.last()?.contains_key(&place) {
        let beat = first + reached.len();
        let around = seen.get(beat.max(2) - 2..beat + 1)?;
        let is_safe = |tile| !is_solid(tile) && !around.iter().any(|it| it.contains(&tile));
        let mut before = Vec::from_iter(reached.last()?.keys().copied());
        before.sort_by_key(|it| (it.1, it.0.to_array()));
        let mut next = HashMap::new();
        for step in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y, IVec2::ZERO] {
            for &from @ (tile, done) in before.iter().filter(|it| is_safe(it.0 + step)) {
                next.insert((tile + step, done + usize::from(tile + step == goals[done])), from);
            }
        }
        reached.push(next);
    }
    let back = reached[1..].iter().rev().map(|from| {
        let before = from[&place];
        std::mem::replace(&mut place, before).0 - before.0
    });
    Some(Vec::from_iter(back).into_iter().rev().collect())
}

#[test]
fn a_thief_who_crouches_and_waits_for_the_guards_wins() {
    let seen = watch_the_rounds(240);
    for delay in [0, 20, 40] {
        let (mut game, mut key) = (Game::after(delay), Some(KeyCode::KeyC));
        let mut switch = Some(tile_under(place_of('s')));
        for step in plan(&seen, delay).expect("there is a safe way") {
            game.beat(step, key.take());
            let here = tile_under(game.all::<Thief>()[0]);
            assert!(game.is_calm(), "after {delay} beats, a guard notices the thief at {here}");
            key = switch.take_if(|it| *it == here).map(|_| KeyCode::KeyE);
        }
        assert_eq!(game.heist(), Heist::Won, "after {delay} beats");
    }
}

#[test]
fn a_coin_draws_a_guard_away() {
    let mut game = Game::after(8);
    game.beat(IVec2::ZERO, Some(KeyCode::KeyQ));
    let coin = place_of('@') + Vec2::Y * 6.0 * TILE;
    assert!((0..12).any(|_| {
        game.beat(IVec2::ZERO, None);
        game.all::<Guard>().iter().any(|guard| guard.distance(coin) < 2.0)
    }));
}

#[test]
fn a_quicksave_in_the_middle_of_a_chase_plays_out_the_same_way_again() {
    let mut game = Game::after(0);
    let is_chased = |thief: Single<Entity, With<Thief>>, minds: Query<&Awareness>| {
        minds.iter().all(|mind| {
            mind.alertness(*thief) == Alertness::Alerted || mind.fill_time.as_millis() < 300
        })
    };
    assert!(
        (0..900).any(|_| !game.run_to(place_of('$'))
            && game.0.world_mut().run_system_once(is_chased).unwrap())
    );
    let [first, second] = [KeyCode::F5, KeyCode::F9].map(|key| {
        game.frame(IVec2::ZERO, Some(key));
        let flee = |_| {
            game.run_to(place_of('@'));
            (game.all::<Guard>(), game.heist())
        };
        Vec::from_iter((0..150).map(flee))
    });
    assert_eq!((first[0].1, first[149].1), (Heist::On, Heist::Lost));
    assert_eq!(first, second);
}
