//! Updates among shapes and on hills.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use fastrand::Rng;

use crate::{
    Ratio,
    armies::Armies,
    frame::{SMALL_SIDE, measure},
    game::{Game, fov_degrees, observer, one_thread, team},
    parry_baseline::{self, Collider, Eyes, Seen, Traversal},
    terrain::Terrain,
    timing::race,
};

const UNITS: usize = 1000;
const SHAPES: usize = 5000;

/// A thin wall, a box or a pillar, half a tile to three tiles across.
fn random_shape(index: usize) -> (Occluder, Collider) {
    let rng = &mut Rng::with_seed(index as u64);
    let size = vec2(rng.f32() * 2.5, rng.f32() * 1.5) + 0.5;
    match index % 3 {
        0 => (Occluder::segment(Vec2::ZERO, size), Collider::segment(size)),
        1 => (Occluder::rectangle(size), Collider::rectangle(size)),
        _ => (Occluder::ground_circle(size.y / 2.0), Collider::circle(size.y / 2.0)),
    }
}

/// A field with no map, in which one shape in twenty moves.
fn field<O: Bundle, T: Bundle, S: Bundle>(
    plugin: impl Plugin,
    (eyes, target, shape): (impl Fn(usize) -> O, impl Fn() -> T, impl Fn(usize) -> S),
) -> Game {
    let terrain = Terrain::scattered(SMALL_SIDE, 0.0);
    let mut game = Game::new(&terrain, plugin).with_armies(UNITS, eyes, target);
    let rng = &mut Rng::with_seed(5);
    for index in SHAPES / 20..SHAPES {
        let place =
            Transform::from_translation(vec3(rng.f32(), rng.f32(), 0.0) * SMALL_SIDE as f32);
        game.app
            .world_mut()
            .spawn((shape(index), place.with_rotation(Quat::from_rotation_z(rng.f32() * 7.0))));
    }
    game.with_walkers(SHAPES / 20, terrain.area(), true, shape)
}

fn our_field() -> Game {
    let eyes = |index| (observer(index), ExactSight, Sees::all());
    field(one_thread(), (eyes, || Target, |index| random_shape(index).0))
}

fn parry_field(traversal: Traversal) -> Game {
    let eyes = |index| Eyes::new(observer(index).fov, team(index));
    field(parry_baseline::plugin(traversal), (eyes, Seen::default, |index| random_shape(index).1))
}

/// The two must list the same pairs, but for lines that touch a shape within rounding.
fn check_baseline() {
    let [mut ours, mut theirs] = [our_field(), parry_field(Traversal::AnyHit)];
    ours.lap();
    theirs.lap();
    fn pairs<C: Component>(
        game: &mut Game,
        list: impl Fn(&C) -> Vec<Entity>,
    ) -> std::collections::BTreeSet<[[u32; 3]; 2]> {
        let world = game.app.world_mut();
        let mut lists = world.query::<(Entity, &C)>();
        let place = |entity| {
            world.get::<Transform>(entity).unwrap().translation.to_array().map(f32::to_bits)
        };
        lists
            .iter(world)
            .flat_map(|(eye, seen)| list(seen).into_iter().map(move |it| [eye, it].map(place)))
            .collect()
    }
    let ours = pairs(&mut ours, |sees: &Sees| sees.iter().collect());
    let theirs = pairs(&mut theirs, |eyes: &Eyes| eyes.targets.clone());
    let differences = ours.symmetric_difference(&theirs).count();
    println!("{} pairs are in sight, and the baseline differs in {differences}", ours.len());
    assert!(differences <= ours.len() / 200);
}

pub fn shapes() -> Vec<Ratio> {
    check_baseline();
    let seconds = race(&mut Traversal::ALL.map(parry_field), 9, Game::lap);
    let (traversal, _) =
        Traversal::ALL.into_iter().zip(seconds).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    println!("the baseline searches parry2d's BVH by {traversal:?}");
    let [theirs, ours] = measure([
        ("a ray for each pair, by parry2d", parry_field(traversal)),
        ("ours", our_field()),
    ]);
    vec![("shapes", theirs / ours)]
}

/// They are up to 6 tiles high, and a room holds about one.
fn hills(tile: UVec2) -> f32 {
    let Vec2 { x, y } = tile.as_vec2();
    3.0 + (x / 2.5).sin() * (y / 2.0).cos() * 2.0 + (x / 1.3 + y / 1.7).sin()
}

/// 200 units that see and are seen, with fog, on 128 × 128 tiles.
pub fn skirmish(walls: f32, range: f32) -> Game {
    let terrain = Terrain::scattered(128, walls);
    let unit = |index| (Observer::new(range), Target, team(index));
    Game::new(&terrain, one_thread()).with_map(()).with_walkers(200, terrain.area(), false, unit)
}

pub fn boxes() -> Vec<Ratio> {
    let among_boxes =
        |range| skirmish(0.0, range).with_props(800, |_| Occluder::rectangle(Vec2::ONE));
    let [boxes, tiles, ..] = measure([
        ("200 units of range 12 among 800 turned boxes", among_boxes(12.0)),
        ("among 5% wall tiles", skirmish(0.05, 12.0)),
        ("of range 30 among the boxes", among_boxes(30.0)),
        ("among the wall tiles", skirmish(0.05, 30.0)),
    ]);
    vec![("boxes", boxes / tiles)]
}

pub fn long_heights() -> Vec<Ratio> {
    let army = |range: f32| {
        let terrain = Terrain::scattered(512, 0.0);
        let unit = |index| {
            (Observer::new(range).with_fov_degrees(fov_degrees(index)), Target, team(index))
        };
        Game::new(&terrain, one_thread()).with_map(()).with_walkers(500, terrain.area(), true, unit)
    };
    let on_hills = |range| army(range).with(MapElevation::from_fn(UVec2::splat(512), hills));
    let [hilly, flat, far_hilly, far_flat] = measure([
        ("500 units of range 31 on hills", on_hills(31.0)),
        ("on flat ground", army(31.0)),
        ("500 units of range 60 on hills", on_hills(60.0)),
        ("on flat ground", army(60.0)),
    ]);
    vec![("heights_long", f64::max(hilly / flat, far_hilly / far_flat))]
}

pub fn heights() -> Vec<Ratio> {
    let mut hilly = Armies::MAIN.ours(one_thread());
    hilly.app.world_mut().spawn(MapElevation::from_fn(UVec2::splat(1024), hills));
    let mut flat = Armies::MAIN.ours(one_thread());
    let [on_hills, on_flat] = [&mut hilly, &mut flat].map(|game| {
        game.step();
        game.app.world().resource::<VisibleTiles>().count() as f64
    });
    println!("the hills hide {:.0}% of the tiles in view", 100.0 * (1.0 - on_hills / on_flat));
    let [hilly, flat] = measure([("10,000 of each on hills", hilly), ("on flat ground", flat)]);
    vec![("heights", hilly / flat)]
}
