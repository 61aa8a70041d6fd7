//! What the plugin allocates, by a counting allocator.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Ratio,
    counting_allocator::Usage,
    harness::{Armies, Game, Terrain, observer, one_thread},
};

const SIDE: i32 = 1024;

pub fn report() -> Vec<Ratio> {
    let terrain = Terrain::rooms(SIDE);
    bytes_for_each_tile(&terrain);
    bytes_for_each_observer(&terrain);
    steady_allocations(&terrain);
    Vec::new()
}

fn bytes_for_each_tile(terrain: &Terrain) {
    let bare = || Game::new(terrain, one_thread());
    // The first game also pays for Bevy's task pools and statics.
    bytes_held(bare);
    let no_map = bytes_held(bare);

    for teams in [1, 4] {
        let explored = bytes_held(|| {
            let unit = |index| (observer(index), Target, Team(index as u8));
            let mut game = bare().with_map(()).with_walkers(teams, terrain.area(), true, unit);
            let mut explored = game.app.world_mut().resource_mut::<Explored>();
            for team in 0..teams {
                explored.of_mut(Team(team as u8)).reveal(Area::All);
            }
            game
        });
        let each = (explored - no_map) / terrain.walls.len() as f64 / teams as f64;
        println!("{each:.2} bytes for each tile and team, walls included, with {teams} team(s)");
    }
}

fn bytes_for_each_observer(terrain: &Terrain) {
    // Bevy's tables double, so at a power of two they have no room to spare.
    let count = 8192;
    let area = terrain.area();
    let first =
        || Game::new(terrain, one_thread()).with_map(()).with_walkers(1, area, true, observer);
    let blind = bytes_held(|| first().with_walkers(count - 1, area, true, |_| ()));
    let seeing = bytes_held(|| first().with_walkers(count - 1, area, true, observer));
    println!("{:.0} bytes for each observer of range 12", (seeing - blind) / count as f64);
}

fn steady_allocations(terrain: &Terrain) {
    let without = allocations(Game::new(terrain, |_: &mut App| {}));
    let tagging = allocations(Armies::MAIN.ours(one_thread()));

    // No one is on this team, so Bevy moves no entity between tables for `Visible`.
    let mut game = Armies::MAIN.ours(one_thread());
    game.app.insert_resource(LocalTeam(Team(9)));
    println!("allocations in 600 steady updates: {}", allocations(game));
    println!("  {tagging} while `Visible` comes and goes, and {without} in an app with no plugin");
}

/// Returns the bytes that a game holds once it has run for a while.
fn bytes_held(make: impl FnOnce() -> Game) -> f64 {
    let before = Usage::now();
    let mut game = make();
    for _ in 0..8 {
        game.lap();
    }
    (Usage::now().held - before.held) as f64
}

/// Returns the allocations in 600 updates, after as many to settle.
fn allocations(mut game: Game) -> u64 {
    for _ in 0..600 {
        game.step();
    }

    let mut total = 0;
    for _ in 0..600 {
        game.play();
        let before = Usage::now();
        game.app.update();
        total += Usage::now().allocations - before.allocations;
    }
    total
}
