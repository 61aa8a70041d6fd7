//! The workload that the plugin and the baselines both play: four teams of observers, and as many targets.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use fastrand::Rng;

use super::{Game, RANGE, TEAMS, Terrain, fov_degrees};

/// How many observers, and as many targets, make one clump.
const CLUMP: usize = 100;
const CLUMP_SIDE: i32 = 16;

/// The side of a square with a tenth of the area of 1024 × 1024.
pub const SMALL_SIDE: i32 = 324;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    Rooms,
    Pillars,
    Forest,
    /// Rooms, in which the units of one team start close together.
    Clumps,
}

#[derive(Clone, Copy)]
pub struct Armies {
    pub side: i32,
    /// How many observers there are. There are as many targets.
    pub count: usize,
    pub ground: Ground,
    /// Ranges go from 6 to 20.
    pub has_mixed_ranges: bool,
    /// Each observer lists what it sees.
    pub has_lists: bool,
}

impl Armies {
    pub const MAIN: Self = Self {
        side: 1024,
        count: 10_000,
        ground: Ground::Rooms,
        has_mixed_ranges: false,
        has_lists: false,
    };

    /// Returns these armies with a tenth of the main scene's area and units.
    pub fn small(self) -> Self {
        Self { side: SMALL_SIDE, count: 1000, ..self }
    }

    pub fn terrain(self) -> Terrain {
        match self.ground {
            Ground::Rooms | Ground::Clumps => Terrain::rooms(self.side),
            Ground::Pillars => Terrain::scattered(self.side, 0.05).with_gaps(self.count / 10),
            Ground::Forest => Terrain::scattered(self.side, 0.25).with_gaps(self.count / 10),
        }
    }

    /// Returns the range of the observer with this index.
    pub fn range(self, index: usize) -> f32 {
        if self.has_mixed_ranges { Rng::with_seed(index as u64).u8(6..=20).into() } else { RANGE }
    }

    /// Adds the doors and the units to a game.
    pub fn spawn<O: Bundle, T: Bundle>(
        self,
        game: Game,
        observer: impl Fn(usize) -> O,
        target: impl Fn() -> T,
    ) -> Game {
        let mut game = game.with_doors(self.count / 1000);
        if self.ground != Ground::Clumps {
            return game.with_armies(self.count, observer, target);
        }
        let mut rng = Rng::with_seed(6);
        for clump in 0..self.count / CLUMP {
            let limit = self.side - CLUMP_SIDE;
            let corner = ivec2(rng.i32(0..limit), rng.i32(0..limit));
            let area = IRect::from_corners(corner, corner + CLUMP_SIDE);
            let team = Team((clump % TEAMS) as u8);
            game = game
                .with_walkers(CLUMP, area, true, |index| (observer(clump * CLUMP + index), team))
                .with_walkers(CLUMP, area, false, |_| (target(), team));
        }
        game
    }

    /// Returns the scene as the plugin plays it.
    pub fn ours(self, plugin: SightlinePlugin) -> Game {
        let game = Game::new(&self.terrain(), plugin).with_map(());
        let observer =
            |index| Observer::new(self.range(index)).with_fov_degrees(fov_degrees(index));
        if self.has_lists {
            self.spawn(game, |index| (observer(index), Sees::all()), || Target)
        } else {
            self.spawn(game, observer, || Target)
        }
    }
}
