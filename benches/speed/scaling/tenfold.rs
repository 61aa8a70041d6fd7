//! Each feature at the size that games usually have, and at ten times that.

use std::time::Duration;

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Ratio,
    harness::{Game, RANGE, Terrain, at, drawing, observer, one_thread, race, spawn_tilemap, team},
    scaling::cliffs::{ease_ambient, guard, heist, replace_small_map, town},
};

/// What a scene counts, how many it usually has, and how to make it.
type Scene = (&'static str, usize, fn(usize) -> Game);

const SCENES: &[Scene] = &[
    ("guards with cones, drawn, who walk in the dark", 3, walking_cones),
    ("guards with turning cones, drawn, in the dark", 3, turning_cones),
    ("units against as many, with Awareness, on 40²", 40, |count| melee(count, one_thread())),
    ("units against as many, with a pool of two", 40, |count| melee(count, default())),
    ("exact guards of range 60, and as many discs", 5, long_exact_sight),
    ("tiles of range among 40 bushes", 20, |range| bushes(range, Haze(1.0))),
    ("tiles of range among 40 groves", 20, |range| bushes(range, Foliage(2.0))),
    ("tiles a side of haze that changes", 100, changing_haze),
    ("tiles a side of a wall that moves", 100, moving_wall),
    ("lights at dusk", 500, |lamps| town(lamps).with_script(ease_ambient)),
    ("lights that flicker", 50, flickering_lamps),
    ("tiles that fade in, tinted", 26_000, |tiles| fading(tinted(tiles, |_| {}))),
    ("tiles that fade in, in an image", 100_000, |tiles| fading(with_minimap(tiles))),
    ("tiles a side, with a reveal in each update", 400, small_reveals),
    ("tiles with LastSeenTexture", 26_000, remembered_textures),
    ("tiles across each of a coarse layer", 3, coarse_layer),
    ("maps with a walker each, and one new map", 100, many_maps),
    ("endless ranges in shut rooms", 100, endless_ranges),
    ("still targets three parents deep", 1000, deep_parents),
    ("ghosts", 1000, ghosts),
    ("hidden targets with four children", 1000, hidden_targets),
    ("sprites that wait for their tile to be explored", 1000, |count| {
        props(count, || HideWhenUnexplored)
    }),
    ("still shapes", 1000, |count| props(count, || Occluder::circle(0.4))),
    ("low walls", 1000, |count| props(count, || (Opaque, Height(0.5)))),
    ("raised tiles", 1000, |count| props(count, || Elevation(1.0))),
    ("still targets with a Sense", 1000, |count| props(count, || (Target, Sense::new(RANGE)))),
    ("still hearers, and a noise in each update", 1000, |count| {
        props(count, Hearing::default)
            .with_script(|world, _| world.trigger(Noise::new(vec2(30.0, 30.0), RANGE)))
    }),
    ("still chunks", 100, still_chunks),
];

/// Times every scene, or those whose names contain the environment variable `SCENE`.
pub fn report() -> Vec<Ratio> {
    println!("µs for a frame at the usual size, and at ten times that");
    let wanted = std::env::var("SCENE").unwrap_or_default();
    for &(name, count, make) in SCENES.iter().filter(|(name, ..)| name.contains(&wanted)) {
        let mut games = [count, 10 * count].map(make);
        for game in &mut games {
            game.lap();
        }
        let times = race(&mut games, 5, |game| game.lap() * 1e6);
        println!("{times:>8.0?}  {count} {name}");
    }
    Vec::new()
}

/// Returns the side of a square that has about this many tiles.
fn side_for(tiles: usize) -> i32 {
    tiles.isqrt() as i32
}

fn with_scout(game: Game) -> Game {
    let area = game.terrain.area();
    game.with_walkers(1, area, false, |_| Observer::new(RANGE))
}

/// Things that stand still all over a map, and one observer who walks.
fn props<B: Bundle>(count: usize, bundle: impl Fn() -> B) -> Game {
    let game = Game::new(&Terrain::rooms(side_for(count * 25)), one_thread()).with_map(());
    with_scout(game.with_props(count, |_| bundle()))
}

fn turning_cones(guards: usize) -> Game {
    heist(guards, (DrawCone::default(), InheritedVisibility::VISIBLE)).with_script(|world, _| {
        let mut guards = world.query_filtered::<&mut Transform, With<DrawCone>>();
        for mut guard in guards.iter_mut(world) {
            guard.rotate_z(0.02);
        }
    })
}

fn walking_cones(guards: usize) -> Game {
    let game = heist(guards, ());
    let area = game.terrain.area();
    let look = (DrawCone::default(), InheritedVisibility::VISIBLE);
    game.with_walkers(guards, area, true, |_| (guard(), look.clone()))
}

fn melee(count: usize, plugin: SightlinePlugin) -> Game {
    let terrain = Terrain::scattered(40, 0.0);
    let unit = |index| (Observer::new(RANGE), Target, Team(index as u8 % 2), Awareness::default());
    Game::new(&terrain, plugin).with_map(()).with_walkers(2 * count, terrain.area(), false, unit)
}

fn long_exact_sight(count: usize) -> Game {
    let guard = |_| (Observer::new(60.0).with_fov_degrees(90.0), ExactSight, Sees::all());
    let game = Game::new(&Terrain::rooms(96), one_thread()).with_map(());
    game.with_armies(count, guard, || (Target, TargetRadius::new(0.3)))
}

/// The hero steps to another tile in each update.
fn bushes(range: usize, bush: impl Bundle + Clone) -> Game {
    let mut game = Game::new(&Terrain::scattered(256, 0.0), one_thread())
        .with_map(())
        .with_props(40, |_| (bush.clone(), Covers(uvec2(3, 3))));
    let hero = game.app.world_mut().spawn(Observer::new(range as f32)).id();
    game.with_script(move |world, update| {
        world.entity_mut(hero).insert(at(100.0 + (update % 50) as f32, 128.0));
    })
}

fn changing_haze(side: usize) -> Game {
    let mut game = Game::new(&Terrain::scattered(side as i32, 0.0), one_thread()).with_map(());
    let middle = side as f32 / 2.0 - 1.0;
    let mist = (Covers(UVec2::splat(side as u32)), at(middle, middle));
    let mist = game.app.world_mut().spawn(mist).id();
    with_scout(game).with_script(move |world, update| {
        world.entity_mut(mist).insert(Haze(0.2 + update as f32 * 1e-3));
    })
}

fn moving_wall(side: usize) -> Game {
    let mut game = Game::new(&Terrain::scattered(side as i32 + 40, 0.0), one_thread()).with_map(());
    let wall = game.app.world_mut().spawn((Opaque, Covers(UVec2::splat(side as u32)))).id();
    with_scout(game).with_script(move |world, update| {
        let middle = side as f32 / 2.0;
        world.entity_mut(wall).insert(at(middle + (update % 30) as f32, middle));
    })
}

fn flickering_lamps(lamps: usize) -> Game {
    town(lamps).with_script(|world, update| {
        let mut lamps = world.query::<&mut LightSource>();
        for mut lamp in lamps.iter_mut(world) {
            lamp.intensity = 0.8 + (update % 9) as f32 / 50.0;
        }
    })
}

fn tinted(tiles: usize, extras: fn(&mut EntityWorldMut)) -> Game {
    let side = side_for(tiles);
    let mut game = Game::new(&Terrain::scattered(side, 0.0), one_thread());
    let fog = FogOfWar::default().with_fade(Duration::from_millis(300));
    spawn_tilemap(game.app.world_mut(), side as u32, 1.0, fog, |_, tile| extras(tile));
    with_scout(game)
}

fn remembered_textures(tiles: usize) -> Game {
    tinted(tiles, |tile| {
        tile.insert(LastSeenTexture::default());
    })
}

fn with_minimap(tiles: usize) -> Game {
    let game = Game::new(&Terrain::scattered(side_for(tiles), 0.0), drawing());
    let image = game.app.world().resource::<Assets<Image>>().reserve_handle();
    let fog = FogOfWar::default().with_fade(Duration::from_millis(300));
    with_scout(game.with_map((fog, FogTexture::new(image))))
}

/// The whole map is revealed and forgotten in turn, so all of it fades all the time.
fn fading(game: Game) -> Game {
    game.with_script(|world, update| match update % 30 {
        1 => world.resource_mut::<Explored>().reveal(Area::All),
        16 => world.resource_mut::<Explored>().forget(Area::All),
        _ => {}
    })
}

fn small_reveals(side: usize) -> Game {
    let terrain = Terrain::scattered(side as i32, 0.0);
    Game::new(&terrain, one_thread())
        .with_map(FogOfWar::default())
        .with_walkers(100, terrain.area(), false, |index| (observer(index), team(index)))
        .with_script(|world, update| {
            world.resource_mut::<Explored>().reveal(Area::Circle(uvec2(update, 9).into(), 3.0));
        })
}

/// A level with a second tilemap, whose tiles are `ratio` times as wide.
fn coarse_layer(ratio: usize) -> Game {
    let mut game = Game::new(&Terrain::scattered(120, 0.0), one_thread());
    let world = game.app.world_mut();
    let fog = FogOfWar::default().with_fade(Duration::from_millis(300));
    let level = ChildOf(world.spawn((fog, Transform::IDENTITY)).id());
    spawn_tilemap(world, 120, 1.0, (level.clone(), Transform::IDENTITY), |_, _| {});
    let corner = (ratio as f32 - 1.0) / 2.0;
    spawn_tilemap(world, 120 / ratio as u32, ratio as f32, (level, at(corner, corner)), |_, _| {});
    with_scout(game)
}

fn many_maps(count: usize) -> Game {
    let maps_a_side = count.isqrt();
    let terrain = Terrain::scattered(32 * maps_a_side as i32, 0.0);
    let mut game = Game::new(&terrain, one_thread());
    for index in 0..count {
        let corner =
            uvec2((index % maps_a_side) as u32, (index / maps_a_side) as u32).as_vec2() * 32.0;
        let map = (SightMap::named(format!("level {index}")), MapGrid::new(uvec2(32, 32)));
        game = game.with((map, FogOfWar::default(), at(corner.x, corner.y)));
    }
    let game = game.with_walkers(count, terrain.area(), false, |_| (Observer::new(6.0), Target));
    game.with_script(replace_small_map())
}

fn endless_ranges(count: usize) -> Game {
    let terrain = Terrain::from_fn(2048, |tile| tile.x % 12 == 0 || tile.y % 12 == 0);
    let game = Game::new(&terrain, one_thread()).with_map(());
    game.with_walkers(count, terrain.area(), false, |_| Observer::new(1e9))
}

fn deep_parents(count: usize) -> Game {
    props(count, || {
        children![(at(0.1, 0.0), children![(at(0.1, 0.0), children![(Target, at(0.1, 0.0))])])]
    })
}

/// A flare shows every target once, so that each leaves a ghost.
fn ghosts(count: usize) -> Game {
    props(count, Ghost::default).with((Flare::new(1000.0, Duration::ZERO), at(0.0, 0.0)))
}

fn hidden_targets(count: usize) -> Game {
    let part = Visibility::default;
    props(count, || (HideWhenUnseen, children![part(), part(), part(), part()]))
}

fn still_chunks(count: usize) -> Game {
    let terrain = Terrain::rooms(32 * count.isqrt() as i32);
    with_scout(Game::new(&terrain, one_thread()).with_chunks(false))
}
