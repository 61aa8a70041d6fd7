//! Random sequences of all that a game can do. After each, every result must be the oracle's, and
//! bit for bit that of an app which is given the same world from scratch.

mod actions;
mod against_oracle;
mod from_scratch;
mod history;
mod obstacles;
mod senses;
mod streaming;

use std::collections::{BTreeMap, BTreeSet};

use crate::harness::*;

const NAMES: [&str; 2] = ["", "cellar"];
const TEAMS: u8 = 3;

type TileSet = BTreeSet<[u32; 2]>;
/// By map name, map size and team.
type Records = BTreeMap<(&'static str, [u32; 2], u8), TileSet>;

/// How large a game is.
#[derive(Clone, Copy)]
struct Scale {
    map_sizes: [UVec2; 3],
    /// The corners of the areas, about 15 tiles wide, in which things happen on the first map.
    clusters: &'static [Vec2],
    /// Where the second map lies along x.
    second_map: f32,
    ranges: &'static [f32],
    most_units: usize,
    steps_per_seed: u64,
    /// Without them, a game stays on the paths for flat maps of whole tiles.
    has_shapes_and_heights: bool,
    has_layers_and_senses: bool,
}

/// Any change makes most of a map dirty, and everything meets everything else.
const SMALL: Scale = Scale {
    map_sizes: [uvec2(13, 11), uvec2(13, 11), uvec2(35, 9)],
    clusters: &[Vec2::ZERO],
    second_map: 80.3,
    ranges: &[0.0, 3.0, 4.5, 8.0, 8.0, 40.0, f32::NAN],
    most_units: 12,
    steps_per_seed: 200,
    has_shapes_and_heights: false,
    has_layers_and_senses: false,
};

/// A change leaves most of a map alone, and a few views are too large for the short paths.
const LARGE: Scale = Scale {
    map_sizes: [uvec2(200, 200), uvec2(200, 200), uvec2(211, 189)],
    clusters: &[
        Vec2::ZERO,
        vec2(58.0, 21.0),
        vec2(75.0, 40.0),
        vec2(120.0, 130.0),
        vec2(186.0, 90.0),
    ],
    second_map: 700.3,
    ranges: &[3.0, 4.5, 4.5, 6.0, 6.0, 6.0, 8.0, 8.0, 8.0, 8.0, 9.5, 9.5, 9.5, 12.0, 25.0, 36.0],
    most_units: 40,
    steps_per_seed: 100,
    has_shapes_and_heights: false,
    has_layers_and_senses: false,
};

/// A tilemap. On a large one only some tiles have an entity.
struct Level {
    tilemap: Entity,
    size: UVec2,
    tiles: Vec<Entity>,
}

struct Model {
    game: Game,
    rng: Rng,
    scale: Scale,
    units: Vec<Entity>,
    levels: [Option<Level>; 2],
    explored: Records,
    visible: Records,
    save: Option<(String, Records)>,
    /// Who sees whom, as told by events alone.
    pairs: BTreeSet<(Entity, Entity)>,
    /// The same for targets and teams.
    seen_by_messages: BTreeSet<(Entity, Team)>,
}

fn tile_set(tiles: impl Iterator<Item = UVec2>) -> TileSet {
    tiles.map(Into::into).collect()
}

impl Model {
    fn new(game: Game, seed: u64, scale: Scale) -> Self {
        let (units, levels, explored, visible, save, pairs, seen_by_messages) = default();
        Self {
            game,
            rng: Rng::with_seed(seed),
            scale,
            units,
            levels,
            explored,
            visible,
            save,
            pairs,
            seen_by_messages,
        }
    }

    /// Each team on each map that is present.
    fn scopes(&self) -> Vec<(&'static str, Team)> {
        let names = NAMES.into_iter().zip(&self.levels).filter(|(_, level)| level.is_some());
        names.flat_map(|(name, _)| (0..TEAMS).map(move |team| (name, Team(team)))).collect()
    }
}

/// Gives how many steps the oracle could judge.
fn play(seed: u64, scale: Scale) -> u64 {
    let is_on_demand = seed % 2 == 1;
    let mut game = Game::with(if is_on_demand { SightlinePlugin::on_demand() } else { default() });
    let spotted = game.record(|event: &Spotted| (event.observer, event.target));
    let lost = game.record(|event: &Lost| (event.observer, event.target));
    let mut model = Model::new(game, seed, scale);
    let (mut fresh, mut judged) = (from_scratch::Copy::new(), 0);
    if scale.most_units > SMALL.most_units {
        model.populate();
    }

    for _ in 0..scale.steps_per_seed {
        (0..model.rng.u8(..5)).for_each(|_| model.act());
        if is_on_demand {
            (0..model.rng.u8(..4).saturating_sub(1)).for_each(|_| model.game.update());
            update_sight(&mut model.game);
        } else {
            model.game.update();
        }
        model.check_events(lost.take(), spotted.take());
        model.check_team_messages();
        model.check_fog_history();
        fresh.check(&model);
        let on_edge = model.check_against_oracle();
        if !is_on_demand || model.rng.bool() {
            if is_on_demand {
                model.game.update();
            }
            model.check_tints();
        }
        if scale.has_layers_and_senses && model.rng.u8(..8) == 0 {
            model.save_and_restore();
        }
        judged += u64::from(on_edge.is_empty());
        on_edge.into_iter().for_each(|unit| model.teleport(unit));
        warnings();
    }
    judged
}

fn play_seeds(scale: Scale, default_steps: u64) {
    let seeds = steps(default_steps) / scale.steps_per_seed;
    let first = first_seed();
    let results: Vec<_> = (first..first + seeds)
        .map(|seed| std::panic::catch_unwind(|| play(seed, scale)).map_err(|_| seed))
        .inspect(|result| _ = result.inspect_err(|seed| eprintln!("seed {seed} failed")))
        .collect();
    assert_eq!(Vec::from_iter(results.iter().filter_map(|it| it.err())), [0; 0], "failed seeds");
    let judged = results.into_iter().flatten();
    assert!(
        judged.sum::<u64>() * 10 >= seeds * scale.steps_per_seed * 9,
        "the oracle must judge most steps"
    );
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
    play_seeds(Scale { has_shapes_and_heights: true, ..SMALL }, 800);
}

#[test]
fn every_update_on_large_maps_with_shapes_and_heights_is_right() {
    play_seeds(Scale { has_shapes_and_heights: true, steps_per_seed: 50, ..LARGE }, 150);
}

fn with_senses(scale: Scale) -> Scale {
    Scale { has_layers_and_senses: true, steps_per_seed: 100, ..scale }
}

#[test]
fn every_update_on_small_maps_with_layers_and_senses_is_right() {
    play_seeds(with_senses(SMALL), 400);
    play_seeds(with_senses(Scale { has_shapes_and_heights: true, ..SMALL }), 400);
}

#[test]
fn every_update_on_large_maps_with_layers_and_senses_is_right() {
    play_seeds(with_senses(LARGE), 100);
}
