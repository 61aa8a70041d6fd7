//! Whole updates of a real `App`.

use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Ratio,
    armies::{Armies, Ground},
    baselines::{self, Board, Listed, Strategy, Watchers},
    game::{Game, RANGE, TEAMS, observer, one_thread},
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
    let armies = Armies::MAIN;
    check_baseline(armies.small(), Strategy::Careful);
    let peer = best_peer(armies, Strategy::Careful);
    let careful = || baselines::game(armies, Strategy::Careful, peer);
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

/// Careful code ÷ the plugin.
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
        worst = worst.min(against_careful_code(Armies {
            ground,
            has_mixed_ranges: true,
            ..Armies::MAIN
        }));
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

/// The peer that makes a baseline fastest.
fn best_peer(armies: Armies, strategy: Strategy) -> Peer {
    let mut games = Peer::ALL.map(|peer| baselines::game(armies, strategy, peer));
    let seconds = race(&mut games, 9, Game::step);
    let (peer, _) = Peer::ALL.into_iter().zip(seconds).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    println!("the {strategy:?} baseline casts with {peer:?}");
    peer
}

fn best_baseline(armies: Armies, strategy: Strategy) -> Game {
    check_baseline(armies.small(), strategy);
    baselines::game(armies, strategy, best_peer(armies, strategy))
}

/// With the one peer that has our rule for walls, a baseline must give our results.
fn check_baseline(armies: Armies, strategy: Strategy) {
    /// What each entity with a `C` has, by its place, since the two games have other ids.
    fn by_place<C: Component, T: Ord>(
        world: &mut World,
        read: impl Fn(&C) -> T,
    ) -> Vec<([u32; 3], T)> {
        let mut results = Vec::new();
        for (transform, component) in world.query::<(&Transform, &C)>().iter(world) {
            results.push((transform.translation.to_array().map(f32::to_bits), read(component)));
        }
        results.sort_unstable();
        results
    }
    let mut games = [armies.ours(one_thread()), baselines::game(armies, strategy, Peer::Symmetric)];
    let [ours, theirs] = games.each_mut().map(|game| {
        game.lap();
        game.app.world_mut()
    });

    let seen = by_place(ours, |seen: &SeenBy| seen.iter().map(|team| 1 << team.0).sum::<u8>());
    let watched = by_place(theirs, |watchers: &Watchers| watchers.0);
    // The two round differently on the edge of a cone, and for an eye on the border of two tiles.
    let differences = seen.iter().zip(&watched).filter(|(ours, theirs)| ours != theirs).count();
    assert!(differences <= seen.len() / 500, "a baseline sees other targets");
    if armies.has_lists {
        let lengths = by_place(theirs, |listed: &Listed| listed.0.len());
        let our_lengths = by_place(ours, Sees::len);
        let differences =
            our_lengths.iter().zip(&lengths).filter(|(ours, theirs)| ours != theirs).count();
        println!("{differences} of {} lists differ from those of the baseline", lengths.len());
        assert!(differences <= lengths.len() / 500);
    }
    let board = theirs.resource::<Board>();
    for team in (0..TEAMS as u8).map(Team) {
        let count = |tiles: &[u8]| tiles.iter().filter(|&&teams| teams >> team.0 & 1 != 0).count();
        let visible = (count(&board.visible), ours.resource::<VisibleTiles>().of(team).count());
        let explored = (count(&board.explored), ours.resource::<Explored>().of(team).count());
        for (theirs, ours) in [visible, explored] {
            assert!(theirs.abs_diff(ours) <= ours / 1000, "{theirs} tiles, and we have {ours}");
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
        ("10,000 of each on 1024²", Armies::MAIN.ours(one_thread())),
        ("1,000 of each on 324²", Armies::MAIN.small().ours(one_thread())),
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

/// Two armies that walk through each other, once meters have had time to fill, drain and pile up.
pub fn melee() -> Vec<Ratio> {
    fn after_15_seconds<B: Bundle>(extra: impl Fn() -> B) -> Game {
        let terrain = Terrain::scattered(40, 0.0);
        let unit = |index| (Observer::new(RANGE), Target, Team(index as u8 % 2), extra());
        let game = Game::new(&terrain, one_thread()).with_map(());
        let mut game = game.with_walkers(800, terrain.area(), false, unit);
        for _ in 0..15 * 60 {
            game.step();
        }
        game
    }
    let [meters, lists] = measure([
        ("400 against 400 with Awareness", after_15_seconds(Awareness::default)),
        ("with only Sees::enemies()", after_15_seconds(Sees::enemies)),
    ]);
    vec![("melee", meters / lists)]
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
