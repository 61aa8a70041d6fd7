//! Sight among thousands of shapes, against a ray for each pair by parry2d.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_sightline::prelude::*;
use fastrand::Rng;

use crate::{
    Ratio,
    baselines::parry::{self, Collider, Eyes, Seen, Traversal},
    harness::{
        Game, SMALL_SIDE, Terrain, index_of_least, measure, observer, one_thread, position_bits,
        race, team,
    },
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
    eyes: impl Fn(usize) -> O,
    target: impl Fn() -> T,
    shape: impl Fn(usize) -> S,
) -> Game {
    let terrain = Terrain::scattered(SMALL_SIDE, 0.0);
    let mut game = Game::new(&terrain, plugin).with_armies(UNITS, eyes, target);
    let rng = &mut Rng::with_seed(5);
    for index in SHAPES / 20..SHAPES {
        let position = vec3(rng.f32(), rng.f32(), 0.0) * SMALL_SIDE as f32;
        let rotation = Quat::from_rotation_z(rng.f32() * 7.0);
        game = game
            .with((shape(index), Transform::from_translation(position).with_rotation(rotation)));
    }
    game.with_walkers(SHAPES / 20, terrain.area(), true, shape)
}

fn our_field() -> Game {
    let eyes = |index| (observer(index), ExactSight, Sees::all());
    field(one_thread(), eyes, || Target, |index| random_shape(index).0)
}

fn parry_field(traversal: Traversal) -> Game {
    let eyes = |index| Eyes::new(observer(index).fov, team(index));
    field(parry::plugin(traversal), eyes, Seen::default, |index| random_shape(index).1)
}

/// Both sides must list the same pairs, but for lines that touch a shape within rounding.
fn check_baseline() {
    let mut ours = our_field();
    let mut theirs = parry_field(Traversal::AnyHit);
    ours.lap();
    theirs.lap();

    let ours = pairs_in_sight(&mut ours, |sees: &Sees| sees.iter().collect());
    let theirs = pairs_in_sight(&mut theirs, |eyes: &Eyes| eyes.targets.clone());
    let differences = ours.symmetric_difference(&theirs).count();
    println!("{} pairs are in sight, and the baseline differs in {differences}", ours.len());
    assert!(differences <= ours.len() / 200);
}

/// Returns the places of each observer and each target that its `C` lists.
fn pairs_in_sight<C: Component>(
    game: &mut Game,
    targets_in: impl Fn(&C) -> Vec<Entity>,
) -> BTreeSet<([u32; 3], [u32; 3])> {
    let world = game.app.world_mut();
    let mut pairs = BTreeSet::new();
    for (observer, list) in world.query::<(&Transform, &C)>().iter(world) {
        for target in targets_in(list) {
            let target = world.get::<Transform>(target).unwrap();
            pairs.insert((position_bits(observer), position_bits(target)));
        }
    }
    pairs
}

pub fn report() -> Vec<Ratio> {
    check_baseline();
    let seconds = race(&mut Traversal::ALL.map(parry_field), 9, Game::lap);
    let traversal = Traversal::ALL[index_of_least(&seconds)];
    println!("the baseline searches parry2d's BVH by {traversal:?}");
    let [theirs, ours] = measure([
        ("a ray for each pair, by parry2d", parry_field(traversal)),
        ("ours", our_field()),
    ]);
    vec![("shapes", theirs / ours)]
}
