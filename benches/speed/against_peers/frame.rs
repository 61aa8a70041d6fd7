//! Whole updates of a real `App`, against baselines that do the same work with a peer crate.

use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_sightline::prelude::*;

use crate::{
    Ratio,
    baselines::{
        peers::Peer,
        tiles::{self, Board, Listed, Strategy, Watchers},
    },
    harness::{
        Armies, Game, Ground, TEAMS, index_of_least, measure, median, one_thread, position_bits,
        race,
    },
};

pub fn against_baselines() -> Vec<Ratio> {
    let armies = Armies::MAIN;
    check_baseline(armies.small(), Strategy::Careful);
    let peer = best_peer(armies, Strategy::Careful);
    let careful = || tiles::game(armies, Strategy::Careful, peer);
    let [plain, careful, ours, threaded, few, careful_idle, idle] = measure([
        ("plain baseline", best_baseline(armies, Strategy::Plain)),
        ("careful baseline", careful()),
        ("ours, one thread", armies.ours(one_thread())),
        ("ours, a pool of two", armies.ours(SightlinePlugin::default())),
        ("ours, 1% moving", armies.ours(one_thread()).with_few_walking(100)),
        ("careful baseline, nothing moving", careful().paused()),
        ("ours, nothing moving", armies.ours(one_thread()).paused()),
    ]);
    vec![
        ("frame_plain", plain / ours),
        ("frame_careful", careful / ours),
        ("frame_few", ours / few),
        ("idle", careful_idle / idle),
        ("threads", ours / threaded),
    ]
}

/// Returns the time of the careful baseline ÷ that of the plugin.
fn against_careful_code(armies: Armies) -> f64 {
    let [careful, ours] = measure([
        ("careful baseline", best_baseline(armies, Strategy::Careful)),
        ("ours", armies.ours(one_thread())),
    ]);
    careful / ours
}

pub fn hard_scenes() -> Vec<Ratio> {
    let mut worst = f64::MAX;
    for ground in [Ground::Rooms, Ground::Pillars, Ground::Forest, Ground::Clumps] {
        println!("{ground:?}, with ranges from 6 to 20");
        let armies = Armies { ground, has_mixed_ranges: true, ..Armies::MAIN };
        worst = worst.min(against_careful_code(armies));
    }
    vec![("frame_worst", worst)]
}

pub fn lists() -> Vec<Ratio> {
    vec![("frame_lists", against_careful_code(Armies { has_lists: true, ..Armies::MAIN }))]
}

/// Where the time of the main update goes, by the plugin's own diagnostics.
pub fn stages() -> Vec<Ratio> {
    let mut games = [
        Armies::MAIN.ours(one_thread()),
        Armies::MAIN.ours(SightlinePlugin::default()),
        Armies::MAIN.ours(one_thread()).with_few_walking(100),
    ];
    for game in &mut games {
        game.app.add_plugins(SightDiagnosticsPlugin::default());
    }
    race(&mut games, 15, Game::lap);
    println!("µs with one thread, with a pool of two, and with 1% moving");
    for path in SightDiagnosticsPlugin::stage_times().chain([SightDiagnosticsPlugin::UPDATE_TIME]) {
        let times = games.each_ref().map(|game| {
            let diagnostics = game.app.world().resource::<DiagnosticsStore>();
            let milliseconds = diagnostics.get(&path).unwrap().values().copied().collect();
            median(milliseconds) * 1e3
        });
        println!("{times:>7.0?}  {path}");
    }
    Vec::new()
}

/// The peer that makes a baseline fastest.
fn best_peer(armies: Armies, strategy: Strategy) -> Peer {
    let mut games = Peer::ALL.map(|peer| tiles::game(armies, strategy, peer));
    let seconds = race(&mut games, 9, Game::step);
    let peer = Peer::ALL[index_of_least(&seconds)];
    println!("the {strategy:?} baseline casts with {peer:?}");
    peer
}

fn best_baseline(armies: Armies, strategy: Strategy) -> Game {
    check_baseline(armies.small(), strategy);
    tiles::game(armies, strategy, best_peer(armies, strategy))
}

/// With the one peer that has our rule for walls, a baseline must give our results.
fn check_baseline(armies: Armies, strategy: Strategy) {
    let mut our_game = armies.ours(one_thread());
    let mut their_game = tiles::game(armies, strategy, Peer::Symmetric);
    our_game.lap();
    their_game.lap();

    let ours = our_game.app.world_mut();
    let theirs = their_game.app.world_mut();
    check_targets(ours, theirs);
    if armies.has_lists {
        check_lists(ours, theirs);
    }
    check_fog(ours, theirs);
}

fn check_targets(ours: &mut World, theirs: &mut World) {
    let seen = by_place(ours, |seen: &SeenBy| seen.iter().map(|team| 1 << team.0).sum::<u8>());
    let watched = by_place(theirs, |watchers: &Watchers| watchers.0);
    // The two round differently on the edge of a cone, and for an eye on the border of two tiles.
    let differences = count_differences(&seen, &watched);
    assert!(differences <= seen.len() / 500, "a baseline sees other targets");
}

fn check_lists(ours: &mut World, theirs: &mut World) {
    let lengths = by_place(theirs, |listed: &Listed| listed.0.len());
    let our_lengths = by_place(ours, Sees::len);
    let differences = count_differences(&our_lengths, &lengths);
    println!("{differences} of {} lists differ from those of the baseline", lengths.len());
    assert!(differences <= lengths.len() / 500);
}

fn check_fog(ours: &World, theirs: &World) {
    let board = theirs.resource::<Board>();
    for team in (0..TEAMS as u8).map(Team) {
        let check = |their_tiles: &[u8], ours: usize| {
            let theirs = their_tiles.iter().filter(|&&teams| teams >> team.0 & 1 != 0).count();
            assert!(theirs.abs_diff(ours) <= ours / 1000, "{theirs} tiles, and we have {ours}");
        };
        check(&board.visible, ours.resource::<VisibleTiles>().of(team).count());
        check(&board.explored, ours.resource::<Explored>().of(team).count());
    }
}

/// Reads each `C` in a world, and sorts the results by the place of the entity.
fn by_place<C: Component, T: Ord>(world: &mut World, read: impl Fn(&C) -> T) -> Vec<([u32; 3], T)> {
    let mut results = Vec::new();
    for (transform, component) in world.query::<(&Transform, &C)>().iter(world) {
        results.push((position_bits(transform), read(component)));
    }
    results.sort_unstable();
    results
}

fn count_differences<T: PartialEq>(ours: &[T], theirs: &[T]) -> usize {
    ours.iter().zip(theirs).filter(|(ours, theirs)| ours != theirs).count()
}
