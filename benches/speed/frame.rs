//! Whole updates of a real `App`.

use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_sightline::{
    Ambient, ExactSight, LightSource, Observer, SightDiagnosticsPlugin, prelude::*,
};

use crate::{
    Ratio,
    baselines::{self, Board, Strategy, Watchers},
    game::{Game, RANGE, TEAMS, armies, observer, one_thread},
    peers::Peer,
    terrain::{ROOM, Terrain},
    timing::race,
};

/// A tenth of the area of 1024 × 1024.
pub const SMALL_SIDE: i32 = 324;

pub fn measure<const N: usize>(games: [(&str, Game); N]) -> [f64; N] {
    let mut games = games;
    games.iter_mut().for_each(|(_, game)| _ = game.lap());
    let seconds = race(&mut games, 15, |(_, game)| game.lap());
    std::array::from_fn(|index| {
        println!("{:>9.1} µs  {}", seconds[index] * 1e6, games[index].0);
        seconds[index]
    })
}

pub fn against_baselines() -> Vec<Ratio> {
    check_baselines();
    let mut still = armies(1024, 10_000, one_thread());
    still.is_paused = true;
    let [plain, careful, ours, threaded, few, idle] = measure([
        ("plain baseline", best_baseline(Strategy::Plain)),
        ("careful baseline", best_baseline(Strategy::Careful)),
        ("ours, one thread", armies(1024, 10_000, one_thread())),
        ("ours, a pool of two", armies(1024, 10_000, SightlinePlugin::default())),
        ("ours, 1% moving", armies(1024, 10_000, one_thread()).with_few_walking(100)),
        ("ours, nothing moving", still),
    ]);
    vec![
        ("frame_plain", plain / ours),
        ("frame_careful", careful / ours),
        ("frame_few", ours / few),
        ("idle", plain / idle),
        ("threads", ours / threaded),
    ]
}

/// Where the time of the main update goes, by the plugin's own diagnostics.
pub fn stages() -> Vec<Ratio> {
    let mut games = [
        armies(1024, 10_000, one_thread()),
        armies(1024, 10_000, SightlinePlugin::default()),
        armies(1024, 10_000, one_thread()).with_few_walking(100),
    ];
    games.iter_mut().for_each(|game| _ = game.app.add_plugins(SightDiagnosticsPlugin::default()));
    race(&mut games, 15, Game::lap);
    println!("µs with one thread, with a pool of two, and with 1% moving");
    for path in SightDiagnosticsPlugin::stage_times().chain([SightDiagnosticsPlugin::UPDATE_TIME]) {
        let times = games.each_ref().map(|game| {
            let diagnostics = game.app.world().resource::<DiagnosticsStore>();
            let mut times: Vec<_> = diagnostics.get(&path).unwrap().values().copied().collect();
            times.sort_by(f64::total_cmp);
            times[times.len() / 2] * 1e3
        });
        println!("{times:>7.0?}  {path}");
    }
    Vec::new()
}

/// A baseline with the peer that makes it fastest.
fn best_baseline(strategy: Strategy) -> Game {
    let game = |peer| baselines::armies(1024, 10_000, strategy, peer);
    let seconds = race(&mut Peer::ALL.map(game), 9, Game::step);
    let (peer, _) = Peer::ALL.into_iter().zip(seconds).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    println!("the {strategy:?} baseline casts with {peer:?}");
    game(peer)
}

/// With the one peer that has our rule for walls, both baselines must give our results.
fn check_baselines() {
    let play = |mut game: Game| {
        game.lap();
        game.app
    };
    let mut ours = play(armies(SMALL_SIDE, 1000, one_thread()));
    let world = ours.world_mut();
    let mask = |seen: &SeenBy| seen.iter().map(|team| 1 << team.0).sum::<u8>();
    let mut seen: Vec<_> = (world.query::<(&Transform, &SeenBy)>().iter(world))
        .map(|(at, seen)| (at.translation.to_array().map(f32::to_bits), mask(seen)))
        .collect();
    seen.sort_unstable();

    for strategy in [Strategy::Plain, Strategy::Careful] {
        let mut baseline = play(baselines::armies(SMALL_SIDE, 1000, strategy, Peer::Symmetric));
        let theirs = baseline.world_mut();
        let mut watched: Vec<_> = (theirs.query::<(&Transform, &Watchers)>().iter(theirs))
            .map(|(at, watchers)| (at.translation.to_array().map(f32::to_bits), watchers.0))
            .collect();
        watched.sort_unstable();
        assert!(watched == seen, "a baseline sees other targets");

        let board = theirs.resource::<Board>();
        for team in (0..TEAMS as u8).map(Team) {
            let count =
                |tiles: &[u8]| tiles.iter().filter(|&&teams| teams >> team.0 & 1 != 0).count();
            let visible =
                (count(&board.visible), world.resource::<VisibleTiles>().of(team).count());
            let explored = (count(&board.explored), world.resource::<Explored>().of(team).count());
            for (theirs, ours) in [visible, explored] {
                // The two round differently right on the edge of a cone.
                assert!(
                    theirs.abs_diff(ours) <= ours / 10_000,
                    "{theirs} tiles, and we have {ours}"
                );
            }
        }
    }
}

pub fn growth() -> Vec<Ratio> {
    let scouts = |side| {
        let terrain = Terrain::rooms(side);
        Game::new(&terrain, one_thread()).with_map(()).with_walkers(
            100,
            terrain.area(),
            true,
            observer,
        )
    };
    let crowds = |count| {
        let terrain = Terrain::from_fn(64, |tile| tile.x % ROOM == 0 || tile.y % ROOM == 0);
        let room = |x| IRect::new(x * ROOM, ROOM, (x + 1) * ROOM, 2 * ROOM);
        Game::new(&terrain, one_thread())
            .with_map(())
            .with_walkers(count, room(1), true, observer)
            .with_walkers(count, room(2), false, |_| (Target, Team(1)))
    };
    let [many, few, wide, narrow, packed, loose] = measure([
        ("10,000 of each on 1024²", armies(1024, 10_000, one_thread())),
        ("1,000 of each on 324²", armies(SMALL_SIDE, 1000, one_thread())),
        ("100 observers on 4096²", scouts(4096)),
        ("100 observers on 256²", scouts(256)),
        ("10,000 of each in two rooms", crowds(10_000)),
        ("1,000 of each in two rooms", crowds(1000)),
    ]);
    vec![
        ("growth_entities", many / few),
        ("growth_map", wide / narrow),
        ("growth_crowd", packed / loose),
    ]
}

pub fn stealth() -> Vec<Ratio> {
    let guard = |_| (Observer::new(RANGE).with_fov_degrees(90.0), ExactSight, Awareness::default());
    let heist = |side, count| {
        let terrain = Terrain::rooms(side);
        Game::new(&terrain, one_thread())
            .with_map(Ambient(0.2))
            .with_doors(count / 1000)
            .with_armies(count, guard, || Target)
            .with_walkers(count / 5, terrain.area(), false, |_| {
                LightSource::new(6.0).with_falloff(0.5)
            })
    };
    let [large, small] = measure([
        ("10,000 guards, 10,000 targets, 2,000 lights on 1024²", heist(1024, 10_000)),
        ("1,000 guards, 1,000 targets, 200 lights on 324²", heist(SMALL_SIDE, 1000)),
    ]);
    vec![("growth_stealth", large / small)]
}
