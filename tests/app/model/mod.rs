//! Random sequences of all that a game can do. After each, every result must be the oracle's, and
//! bit for bit that of an app which is given the same world from scratch.

mod actions;
mod against_oracle;
mod floors;
mod frame_rate;
mod from_scratch;
mod history;
mod loading_cases;
mod obstacles;
mod play;
mod senses;
mod storeys;
mod streaming;
mod warnings;

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::harness::*;

const NAMES: [&str; 3] = ["", "cellar", "attic"];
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
    /// All maps lie over each other, and `OnMap` says which one a unit is on.
    has_floors: bool,
    /// Maps have `MapLoading` for some updates at a time.
    has_loading: bool,
    /// The floors are storeys with missing tiles.
    has_storeys: bool,
    has_openings: bool,
}

impl Scale {
    fn map_names(&self) -> &'static [&'static str] {
        if self.has_floors { &NAMES } else { &NAMES[..2] }
    }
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
    has_floors: false,
    has_loading: false,
    has_storeys: false,
    has_openings: false,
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
    has_floors: false,
    has_loading: false,
    has_storeys: false,
    has_openings: false,
};

/// Three small maps in one place, which come, go and load.
const FLOORS: Scale = Scale {
    second_map: 0.0,
    most_units: 24,
    steps_per_seed: 100,
    has_floors: true,
    has_loading: true,
    ..SMALL
};

/// The same as the storeys of one place.
const STOREYS: Scale = Scale {
    ranges: &[0.0, 3.0, 4.5, 8.0, 8.0, 12.0],
    most_units: 16,
    steps_per_seed: 50,
    has_loading: false,
    has_storeys: true,
    has_openings: true,
    ..FLOORS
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
    levels: [Option<Level>; NAMES.len()],
    explored: Records,
    visible: Records,
    save: Option<(String, Records)>,
    /// Who sees whom, as told by events alone.
    pairs: BTreeSet<(Entity, Entity)>,
    /// The same for targets and teams.
    seen_by_messages: BTreeSet<(Entity, Team)>,
    tallies: against_oracle::Tallies,
}

fn tile_set(tiles: impl Iterator<Item = MapTile>) -> TileSet {
    tiles.map(|tile| *tile).map(Into::into).collect()
}

impl Model {
    fn new(game: Game, seed: u64, scale: Scale) -> Self {
        Self {
            game,
            rng: Rng::with_seed(seed),
            scale,
            units: default(),
            levels: default(),
            explored: default(),
            visible: default(),
            save: default(),
            pairs: default(),
            seen_by_messages: default(),
            tallies: default(),
        }
    }

    /// Each team on each map that is present.
    fn scopes(&self) -> Vec<(&'static str, Team)> {
        let names = NAMES.into_iter().zip(&self.levels).filter(|(_, level)| level.is_some());
        names.flat_map(|(name, _)| (0..TEAMS).map(move |team| (name, Team(team)))).collect()
    }
}

/// Plays some games, and names every seed that fails so that `SIGHTLINE_SEED` can repeat it.
fn for_each_seed(count: u64, mut play: impl FnMut(u64)) {
    let mut failed = Vec::new();
    for seed in first_seed()..first_seed() + count {
        if catch_unwind(AssertUnwindSafe(|| play(seed))).is_err() {
            eprintln!("seed {seed} failed");
            failed.push(seed);
            // The next game must not be blamed for the warnings of this one.
            warnings();
        }
    }
    assert!(failed.is_empty(), "the seeds {failed:?} failed");
}
