//! Updates in a world of chunks, and what a long walk through one leaves behind.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_sightline::{Observer, SightWorld, prelude::*};
use fastrand::Rng;

use crate::{
    Ratio,
    frame::measure,
    game::{CHUNK, Game, RANGE, TEAMS, armies, chunk, observer, one_thread},
    memory::Usage,
    terrain::Terrain,
};

fn armies_in_chunks(streams: bool) -> Game {
    let game = Game::new(&Terrain::rooms(1024), one_thread()).with_chunks(streams);
    game.with_doors(10).with_armies(10_000, observer, || Target)
}

pub fn seams() -> Vec<Ratio> {
    let explored = |mut game: Game| {
        game.lap();
        Vec::from_iter(
            (0..TEAMS as u8).map(|team| game.app.world().resource::<Explored>().total(Team(team))),
        )
    };
    assert_eq!(explored(armies_in_chunks(false)), explored(armies(1024, 10_000, one_thread())));
    let [whole, chunks, streaming] = measure([
        ("10,000 of each on one map", armies(1024, 10_000, one_thread())),
        ("on 1,024 chunks", armies_in_chunks(false)),
        ("with one loaded and one unloaded", armies_in_chunks(true)),
    ]);
    vec![("seams", chunks / whole), ("streaming", streaming / chunks)]
}

/// A straight road through woods, with the 3 × 3 chunks around the walker loaded.
pub fn walk() -> Vec<Ratio> {
    const DISTANCE: i32 = 100_000;
    let mut app = Game::new(&Terrain::scattered(1, 0.0), one_thread()).app;
    let world = app.world_mut().spawn(SightWorld::default()).id();
    let walker = app.world_mut().spawn((Observer::new(RANGE), Transform::IDENTITY)).id();
    let is_tree =
        |tile: IVec2| tile.y != 16 && Rng::with_seed((tile.x * 4099 + tile.y) as u64).f32() < 0.05;
    let (mut loaded, mut at_start) = (HashMap::new(), Usage::now());
    for x in 0..DISTANCE {
        let middle = ivec2(x / CHUNK, 0);
        for (_, chunk) in loaded.extract_if(|at: &IVec2, _| at.x < middle.x - 1) {
            app.world_mut().despawn(chunk);
        }
        for at in (0..9).map(|index| middle + ivec2(index % 3, index / 3) - 1) {
            loaded
                .entry(at)
                .or_insert_with(|| app.world_mut().spawn(chunk(world, at, is_tree)).id());
        }
        app.world_mut().entity_mut(walker).insert(Transform::from_xyz(x as f32, 16.0, 0.0));
        app.update();
        if x == 0 {
            at_start = Usage::now();
        }
    }
    let held = (Usage::now().held - at_start.held) as f64;
    let explored = app.world().resource::<Explored>();
    let (saved, visited) =
        (serde_json::to_vec(explored).unwrap().len() as f64, f64::from(DISTANCE * CHUNK));
    println!(
        "a walk of {DISTANCE} tiles explores {} of the {visited} in its chunks",
        explored.total(Team(0))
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
