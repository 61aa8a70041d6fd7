//! Plays the random games, and runs every check after each update.

use super::{FLOORS, LARGE, Model, SMALL, STOREYS, Scale, against_oracle::Tallies, from_scratch};
use crate::harness::*;

/// One game, from one seed.
struct Run {
    model: Model,
    fresh: from_scratch::Copy,
    is_on_demand: bool,
    spotted: Log<(Entity, Entity)>,
    lost: Log<(Entity, Entity)>,
    updates: u64,
    /// The oracle cannot judge an update in which a unit stands too near a border.
    judged_updates: u64,
}

impl Run {
    fn new(seed: u64, scale: Scale) -> Self {
        let is_on_demand = seed % 2 == 1;
        let plugin = if is_on_demand { SightlinePlugin::on_demand() } else { default() };
        let mut game = Game::with(plugin);
        let spotted = game.record(|event: &Spotted| (event.observer, event.target));
        let lost = game.record(|event: &Lost| (event.observer, event.target));
        let mut model = Model::new(game, seed, scale);
        if scale.most_units > SMALL.most_units {
            model.populate();
        }
        let fresh = from_scratch::Copy::new();
        Self { model, fresh, is_on_demand, spotted, lost, updates: 0, judged_updates: 0 }
    }

    fn step(&mut self) {
        let scale = self.model.scale;
        for _ in 0..self.model.rng.u8(..5) {
            self.model.act();
        }
        if scale.has_loading {
            self.model.start_or_finish_loading();
        }
        let on_edge = self.update_and_check();
        if scale.has_layers_and_senses && self.model.rng.u8(..8) == 0 {
            self.model.save_and_restore();
            self.model.check_warnings();
        }
        if scale.has_loading && self.model.rng.u8(..8) == 0 {
            self.roll_back_while_loading();
        }
        for unit in on_edge {
            self.model.teleport(unit);
        }
    }

    /// Gives the units that stand too near a border for the oracle.
    fn update_and_check(&mut self) -> Vec<Entity> {
        let model = &mut self.model;
        if self.is_on_demand {
            let idle_frames = model.rng.u8(..4).saturating_sub(1);
            model.game.run(idle_frames.into());
            update_sight(&mut model.game);
        } else {
            model.game.update();
        }
        model.check_warnings();
        model.check_events(self.lost.take(), self.spotted.take());
        model.check_team_messages();
        model.check_fog_history();
        let on_edge = model.check_against_oracle();
        if !self.is_on_demand || model.rng.bool() {
            if self.is_on_demand {
                model.game.update();
            }
            model.check_tints();
            model.check_warnings();
        }
        self.fresh.check(model);

        self.updates += 1;
        self.judged_updates += u64::from(on_edge.is_empty());
        on_edge
    }

    /// A quickload does not wait for the maps. So only they differ between capture and restore.
    fn roll_back_while_loading(&mut self) {
        let checkpoint = self.model.checkpoint();
        for _ in 0..self.model.rng.u8(..3) {
            self.model.start_or_finish_loading();
            self.update_and_check();
        }
        self.model.start_loading_a_map();
        self.model.roll_back_to(checkpoint);
        self.model.check_team_messages();
        assert_eq!(self.spotted.take(), [], "a restore triggers no events");
        assert_eq!(self.lost.take(), [], "a restore triggers no events");
        self.model.check_warnings();
    }
}

/// The most answers of each kind that the oracle may leave open, in percent.
///
/// They are a little above the most that it leaves open in any of these tests, so that it cannot
/// grow vague unnoticed. `--nocapture` shows the shares.
struct MostOpen {
    targets: f64,
    tiles: f64,
    light: f64,
}

impl MostOpen {
    fn of(scale: Scale) -> Self {
        if scale.has_openings {
            Self { targets: 18.0, tiles: 9.0, light: 3.0 }
        } else if scale.has_shapes_and_heights {
            Self { targets: 3.5, tiles: 1.6, light: 0.2 }
        } else {
            Self { targets: 1.5, tiles: 0.9, light: 0.02 }
        }
    }

    fn check(&self, tallies: Tallies) {
        let kinds = [
            ("targets", tallies.targets, self.targets),
            ("tiles", tallies.tiles, self.tiles),
            ("light", tallies.light, self.light),
        ];
        for (kind, tally, most) in kinds {
            let open = tally.open_percent();
            println!("{kind}: {open:.3}% open, {tally:?}");
            assert!(open <= most, "the oracle left {open:.2}% of its answers on {kind} open");
        }
    }
}

fn play(seed: u64, scale: Scale) -> Run {
    let mut run = Run::new(seed, scale);
    for _ in 0..scale.steps_per_seed {
        run.step();
    }
    run
}

fn play_seeds(scale: Scale, default_steps: u64) {
    let mut tallies = Tallies::default();
    let mut updates = 0;
    let mut judged_updates = 0;
    super::for_each_seed(steps(default_steps) / scale.steps_per_seed, |seed| {
        let run = play(seed, scale);
        tallies.add(run.model.tallies);
        updates += run.updates;
        judged_updates += run.judged_updates;
    });
    assert!(judged_updates * 10 >= updates * 9, "the oracle judged {judged_updates} of {updates}");
    // A run that repeats one seed is too short for its shares to mean much.
    if first_seed() == 0 {
        MostOpen::of(scale).check(tallies);
    }
}

fn with_shapes(scale: Scale) -> Scale {
    Scale { has_shapes_and_heights: true, ..scale }
}

fn with_senses(scale: Scale) -> Scale {
    Scale { has_layers_and_senses: true, steps_per_seed: 100, ..scale }
}

#[test]
fn every_update_on_small_maps_is_right() {
    play_seeds(SMALL, 1200);
}

#[test]
fn every_update_on_large_maps_is_right() {
    play_seeds(LARGE, 300);
}

#[test]
fn every_update_on_small_maps_with_shapes_and_heights_is_right() {
    play_seeds(with_shapes(SMALL), 800);
}

#[test]
fn every_update_on_large_maps_with_shapes_and_heights_is_right() {
    play_seeds(with_shapes(Scale { steps_per_seed: 50, ..LARGE }), 150);
}

#[test]
fn every_update_on_small_maps_with_layers_and_senses_is_right() {
    play_seeds(with_senses(SMALL), 400);
    play_seeds(with_senses(with_shapes(SMALL)), 400);
}

#[test]
fn every_update_on_large_maps_with_layers_and_senses_is_right() {
    play_seeds(with_senses(LARGE), 100);
}

#[test]
fn every_update_on_floors_that_load_is_right() {
    play_seeds(FLOORS, 400);
    play_seeds(with_senses(with_shapes(FLOORS)), 400);
}

#[test]
fn every_update_on_small_maps_with_openings_is_right() {
    play_seeds(Scale { has_openings: true, ..SMALL }, 200);
    play_seeds(with_shapes(Scale { has_openings: true, ..SMALL }), 200);
}

#[test]
fn every_update_on_storeys_is_right() {
    play_seeds(STOREYS, 200);
    play_seeds(Scale { has_loading: true, ..with_senses(STOREYS) }, 100);
}

#[test]
fn every_update_on_storeys_with_shapes_and_heights_is_right() {
    play_seeds(with_shapes(STOREYS), 150);
}
