//! Updates in which many noises are made.

use bevy::prelude::*;
use bevy_sightline::{Heard, Hearing, Noise, Occluder};

use crate::{
    Ratio,
    harness::{Game, RANGE, SMALL_SIDE, Terrain, measure, one_thread},
};

/// Walkers who hear each other's noises.
fn crowd(side: i32, count: usize) -> Game {
    let terrain = Terrain::rooms(side);
    let game = Game::new(&terrain, one_thread()).with_map(());
    let mut game = game.with_walkers(count, terrain.area(), false, |_| Hearing::default());
    game.app.add_systems(Update, make_noises).add_observer(listen);
    game
}

/// In each update, another tenth of the walkers make a noise.
fn make_noises(
    walkers: Query<(Entity, &Transform), With<Hearing>>,
    mut turn: Local<usize>,
    mut commands: Commands,
) {
    *turn = (*turn + 1) % 10;
    for (walker, transform) in walkers.iter().skip(*turn).step_by(10) {
        commands.trigger(Noise::new(transform.translation, RANGE).by(walker));
    }
}

fn listen(heard: On<Heard>) {
    std::hint::black_box(*heard);
}

pub fn growth() -> Vec<Ratio> {
    let [small, large] = measure([
        ("100 noises and 1,000 hearers", crowd(SMALL_SIDE, 1000)),
        ("1,000 noises and 10,000 hearers", crowd(1024, 10_000)),
    ]);
    vec![("growth_hearing", large / small)]
}

/// One noise in each update from the middle of 128 × 128 tiles. 50 hearers stand all over a square round
/// it, which is `spread` tiles to each side.
fn one_noise(walls: f32, circles: usize, loudness: f32, spread: i32) -> Game {
    let terrain = Terrain::scattered(128, walls);
    let middle = IRect::from_center_half_size(IVec2::splat(64), IVec2::splat(3));
    let among_hearers = IRect::from_center_half_size(IVec2::splat(64), IVec2::splat(spread));
    let mut rng = fastrand::Rng::with_seed(7);
    Game::new(&terrain, one_thread())
        .with_map(())
        .with_props(circles, |_| Occluder::ground_circle(0.4))
        .with_props_in(50, among_hearers, |_| Hearing::default())
        .with_script(move |world, _| {
            let place = terrain.random_floor(middle, &mut rng).as_vec2() + 0.45;
            world.trigger(Noise::new(place, loudness));
        })
}

pub fn loud_noises() -> Vec<Ratio> {
    let [forest_loud, forest, _, circles_loud, circles, _] = measure([
        (
            "in a 25% forest: loudness 60, with hearers up to 60 tiles away",
            one_noise(0.25, 0, 60.0, 60),
        ),
        ("loudness 30, with hearers up to 30 tiles away", one_noise(0.25, 0, 30.0, 30)),
        ("loudness 30, with hearers up to 60 tiles away", one_noise(0.25, 0, 30.0, 60)),
        (
            "among 800 circles: loudness 60, with hearers up to 60 tiles away",
            one_noise(0.0, 800, 60.0, 60),
        ),
        ("loudness 30, with hearers up to 30 tiles away", one_noise(0.0, 800, 30.0, 30)),
        ("loudness 30, with hearers up to 60 tiles away", one_noise(0.0, 800, 30.0, 60)),
    ]);
    vec![("loud_noise", f64::max(forest_loud / forest, circles_loud / circles))]
}
