//! Updates in a world of chunks, and what a long walk through one leaves behind.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_sightline::{Observer, prelude::*};
use fastrand::Rng;

use crate::{
    Ratio,
    counting_allocator::Usage,
    harness::{
        Armies, CHUNK, Game, RANGE, TEAMS, Terrain, chunk, measure, observer, one_thread, race,
        time,
    },
};

fn armies_in_chunks(streams: bool) -> Game {
    let game = Game::new(&Terrain::rooms(1024), one_thread()).with_chunks(streams);
    game.with_doors(10).with_armies(10_000, observer, || Target)
}

/// Returns how many tiles each team has explored after a lap.
fn explored_by_team(mut game: Game) -> Vec<usize> {
    game.lap();
    let explored = game.app.world().resource::<Explored>();
    (0..TEAMS as u8).map(|team| explored.of(Team(team)).count()).collect()
}

pub fn seams() -> Vec<Ratio> {
    // Chunks must not change what is seen.
    assert_eq!(
        explored_by_team(armies_in_chunks(false)),
        explored_by_team(Armies::MAIN.ours(one_thread()))
    );
    let [whole, chunks, streaming] = measure([
        ("10,000 of each on one map", Armies::MAIN.ours(one_thread())),
        ("on 1,024 chunks", armies_in_chunks(false)),
        ("with one loaded and one unloaded", armies_in_chunks(true)),
    ]);
    vec![("seams", chunks / whole), ("streaming", streaming / chunks)]
}

/// The row of tiles that the road runs along.
const ROAD_Y: i32 = 16;

/// A straight road through woods, with the 3 × 3 chunks around the walker loaded.
struct Walk {
    app: App,
    world: Entity,
    walker: Entity,
    loaded: HashMap<IVec2, Entity>,
    /// How many tiles the walker has come.
    x: i32,
    /// The chunks have names, and monsters with ghosts. The walker has an automap.
    is_furnished: bool,
}

impl Walk {
    fn new(is_furnished: bool) -> Self {
        let mut app = Game::new(&Terrain::scattered(1, 0.0), one_thread()).app;
        let world = app.world_mut().spawn(SightWorld::default()).id();
        let walker = app.world_mut().spawn((Observer::new(RANGE), Transform::IDENTITY)).id();
        if is_furnished {
            app.init_resource::<Assets<Image>>();
            let image = app.world().resource::<Assets<Image>>().reserve_handle();
            let automap = FogTexture::new(image).with_size(uvec2(97, 65)).with_walls(Color::BLACK);
            app.world_mut().entity_mut(walker).insert(automap);
        }
        Self { app, world, walker, loaded: HashMap::new(), x: 0, is_furnished }
    }

    fn load(&mut self, at: IVec2) {
        let is_tree = |tile: IVec2| {
            tile.y != ROAD_Y && Rng::with_seed((tile.x * 4099 + tile.y) as u64).f32() < 0.05
        };
        let mut chunk = self.app.world_mut().spawn(chunk(self.world, at, is_tree));
        if self.is_furnished {
            chunk.insert(SightMap::named(format!("wood {at}")));
            for x in (0..CHUNK).step_by(4) {
                chunk.with_child((
                    Ghost::default(),
                    Transform::from_xyz(x as f32, ROAD_Y as f32, 0.0),
                ));
            }
        }
        self.loaded.insert(at, chunk.id());
    }

    /// Walks some tiles, with one update for each.
    fn walk(&mut self, tiles: i32) {
        for _ in 0..tiles {
            let middle = ivec2(self.x / CHUNK, 0);
            for (_, chunk) in self.loaded.extract_if(|at, _| at.x < middle.x - 1) {
                self.app.world_mut().despawn(chunk);
            }
            for at in (0..9).map(|index| middle + ivec2(index % 3, index / 3) - 1) {
                if !self.loaded.contains_key(&at) {
                    self.load(at);
                }
            }
            let place = Transform::from_xyz(self.x as f32, ROAD_Y as f32, 0.0);
            self.app.world_mut().entity_mut(self.walker).insert(place);
            self.app.update();
            self.x += 1;
        }
    }
}

/// Whether a frame late in a walk takes longer than one near its start.
pub fn steady_walk() -> Vec<Ratio> {
    const LAP: i32 = 4 * CHUNK;
    let mut walks = [1_000, 30_000].map(|head_start| {
        let mut walk = Walk::new(true);
        walk.walk(head_start);
        walk
    });
    let laps = race(&mut walks, 15, |walk| time(|| walk.walk(LAP)));
    for (walk, lap) in walks.iter().zip(&laps) {
        let ghosts = walk.app.world().resource::<LastSeen>().iter(Team(0)).count();
        let micros = lap * 1e6 / f64::from(LAP);
        println!("after {} tiles, with {ghosts} ghosts: {micros:.1} µs a frame", walk.x);
    }
    vec![("long_walk", laps[1] / laps[0])]
}

/// Prints how much memory and how large a save a very long walk leaves.
pub fn walk() -> Vec<Ratio> {
    const DISTANCE: i32 = 100_000;
    let mut walk = Walk::new(false);
    walk.walk(1);
    let at_start = Usage::now();
    walk.walk(DISTANCE - 1);
    let held = (Usage::now().held - at_start.held) as f64;
    let explored = walk.app.world().resource::<Explored>();
    let saved = serde_json::to_vec(explored).unwrap().len() as f64;
    let visited = f64::from(DISTANCE * CHUNK);
    println!(
        "a walk of {DISTANCE} tiles explores {} of the {visited} in its chunks",
        explored.count()
    );
    println!(
        "memory grows by {:.0} kB, or {:.2} bits for each tile of those chunks",
        held / 1e3,
        held * 8.0 / visited
    );
    println!(
        "the save takes {:.0} kB of JSON, or {:.2} bits for each",
        saved / 1e3,
        saved * 8.0 / visited
    );
    Vec::new()
}
