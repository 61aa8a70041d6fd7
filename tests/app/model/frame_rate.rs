//! The same random game is played in fixed ticks at several frame rates. Each tick must give the
//! same results, bit for bit, however many ticks share a frame and however many frames have none.

use std::time::Duration;

use bevy::{ecs::schedule::SingleThreadedExecutor, state::app::StatesPlugin};

use super::{FLOORS, Model, Scale, TEAMS, for_each_seed};
use crate::harness::*;

const TICK: Duration = Duration::from_millis(20);
const TICKS: usize = 60;
const SCALE: Scale = Scale { has_shapes_and_heights: true, has_layers_and_senses: true, ..FLOORS };

/// The lengths of the frames in milliseconds, which repeat. The first has one tick in each frame.
const FRAME_RATES: [&[u64]; 5] = [&[20], &[7], &[60], &[200], &[1, 33, 0, 140, 16, 4, 40]];

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    /// The game calls `step_sight` in `FixedUpdate`.
    Game,
    /// The plugin runs in `FixedPostUpdate`, and reads Bevy's time.
    Plugin,
}

/// When the first maps and units are spawned.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    InTheFirstTick,
    OnEnteringAState,
}

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Level,
}

/// The game's own systems, and all that they have observed.
struct Player {
    model: Model,
    start: Start,
    events: Vec<Log<String>>,
    /// For each tick, a line for each result.
    results: Vec<Vec<String>>,
}

/// Makes a system of a method. The model acts on the world of its own `Game`, so it is lent the
/// running app's world for as long as the method takes.
fn as_system(method: fn(&mut Player)) -> impl FnMut(&mut World) {
    move |world| {
        let mut player = world.remove_non_send::<Player>().unwrap();
        std::mem::swap(world, &mut player.model.game);
        method(&mut player);
        std::mem::swap(world, &mut player.model.game);
        world.insert_non_send(player);
    }
}

impl Player {
    fn act(&mut self) {
        let model = &mut self.model;
        if self.results.is_empty() && self.start == Start::InTheFirstTick {
            model.populate();
        }
        for _ in 0..model.rng.u8(..5) {
            model.act();
        }
        model.start_or_finish_loading();

        // These are the parts that count time.
        let Some(&unit) = model.rng.choice(&model.units) else { return };
        match model.rng.u8(..6) {
            0..=2 => model.game.set(unit, (Awareness::new(seconds(0.3)), Hearing::default())),
            3 => model.game.set(unit, Remembered::default().with_duration(seconds(0.25))),
            4 => model.game.trigger(Noise::new(unit, 9.0).by(unit)),
            _ => {
                let place = at(model.rng.u8(..13), model.rng.u8(..11));
                model.game.add((Flare::new(2.0, seconds(0.11)), OnMap::new(""), place));
            }
        }
    }

    fn observe(&mut self) {
        self.model.check_warnings();
        self.model.check_fog_history();
        let mut lines: Vec<_> = self.events.iter().flat_map(Log::take).collect();
        for message in self.model.game.resource_mut::<Messages<SeenByChanged>>().drain() {
            lines.push(format!("{message:?}"));
        }

        let game = &self.model.game;
        for &unit in &self.model.units {
            let seen_by = game.get::<SeenBy>(unit);
            let sensed_by = game.get::<SensedBy>(unit);
            lines.push(format!("{unit}: {seen_by:?} {sensed_by:?}"));
            let Some(awareness) = game.get::<Awareness>(unit) else { continue };
            for target in awareness.targets() {
                let value = awareness.value(target);
                let last_known = awareness.last_known(target);
                lines.push(format!("{unit} has a meter of {value} for {target}: {last_known:?}"));
            }
        }
        for team in (0..TEAMS).map(Team) {
            for memory in game.resource::<LastSeen>().iter(team) {
                let Sighting { target, position, time, age, .. } = memory;
                lines.push(format!("{team:?} remembers {target}: {position} {time:?} {age:?}"));
            }
        }
        for scope in self.model.scopes() {
            let visible = sorted(game.resource::<VisibleTiles>().of(scope).iter());
            let explored = sorted(game.resource::<Explored>().of(scope).iter());
            lines.push(format!("{scope:?} sees {visible:?} and has explored {explored:?}"));
        }
        self.results.push(lines);
    }
}

/// Gives the results of each tick.
fn play(seed: u64, driver: Driver, start: Start, frames: &[u64]) -> Vec<Vec<String>> {
    let plugin = match driver {
        Driver::Game => SightlinePlugin::on_demand(),
        Driver::Plugin => SightlinePlugin::new(FixedPostUpdate),
    };
    let mut game = Game::with((plugin, StatesPlugin));
    game.insert_resource(Time::<Fixed>::from_duration(TICK));
    let events = vec![
        game.record(|event: &Spotted| format!("{event:?}")),
        game.record(|event: &Lost| format!("{event:?}")),
        game.record(|event: &Heard| format!("{event:?}")),
        game.record(|event: &AlertnessChanged| format!("{event:?}")),
    ];
    let model = Model::new(Game { app: App::empty() }, seed, SCALE);
    game.insert_non_send(Player { model, start, events, results: Vec::new() });

    game.app.init_state::<Screen>();
    if start == Start::OnEnteringAState {
        game.app.add_systems(OnEnter(Screen::Level), as_system(|player| player.model.populate()));
    }
    let step = move |world: &mut World| {
        if driver == Driver::Game {
            step_sight(world, TICK);
        }
    };
    game.app.add_systems(FixedUpdate, (as_system(Player::act), step).chain());
    game.app.add_systems(FixedLast, as_system(Player::observe));
    // The player must stay on this thread, and so must the warnings.
    for (_, schedule) in game.resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }

    // The menu is shown for a frame with no ticks.
    game.set_frame_time(Duration::ZERO);
    game.update();
    game.resource_mut::<NextState<Screen>>().set(Screen::Level);
    let mut frames = frames.iter().cycle();
    while game.non_send::<Player>().results.len() < TICKS {
        game.set_frame_time(Duration::from_millis(*frames.next().unwrap()));
        game.update();
    }
    let mut results = game.remove_non_send::<Player>().unwrap().results;
    results.truncate(TICKS);
    results
}

fn compare_frame_rates(driver: Driver, start: Start) {
    let mut meters = 0;
    for_each_seed(steps(180) / TICKS as u64, |seed| {
        let expected = play(seed, driver, start, FRAME_RATES[0]);
        meters += expected.iter().flatten().filter(|line| line.contains("has a meter")).count();
        for frames in &FRAME_RATES[1..] {
            let actual = play(seed, driver, start, frames);
            for tick in 0..TICKS {
                for (actual, expected) in actual[tick].iter().zip(&expected[tick]) {
                    assert_eq!(actual, expected, "tick {tick} with frames of {frames:?} ms");
                }
                assert_eq!(actual[tick].len(), expected[tick].len());
            }
        }
    });
    assert!(meters > 0, "nobody was ever noticed");
}

#[test]
fn ticks_that_the_game_steps_are_the_same_at_any_frame_rate() {
    compare_frame_rates(Driver::Game, Start::InTheFirstTick);
}

#[test]
fn ticks_of_a_fixed_schedule_are_the_same_at_any_frame_rate() {
    compare_frame_rates(Driver::Plugin, Start::InTheFirstTick);
}

#[test]
fn a_level_that_is_spawned_on_entering_a_state_plays_the_same_at_any_frame_rate() {
    compare_frame_rates(Driver::Game, Start::OnEnteringAState);
    compare_frame_rates(Driver::Plugin, Start::OnEnteringAState);
}
