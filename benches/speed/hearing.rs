//! Updates in which many noises are made.

use bevy::prelude::*;
use bevy_sightline::{Heard, Hearing, Noise};

use crate::{
    Ratio,
    frame::measure,
    game::{Game, RANGE, one_thread},
    terrain::Terrain,
};

/// In each update, another tenth of the walkers make a noise.
fn crowd(side: i32, count: usize) -> Game {
    let mut game = Game::new(&Terrain::rooms(side), one_thread()).with_map(()).with_walkers(
        count,
        IRect::new(0, 0, side, side),
        false,
        |_| Hearing::default(),
    );
    let make_noises = |walkers: Query<(Entity, &Transform), With<Hearing>>,
                       mut turn: Local<usize>,
                       mut commands: Commands| {
        *turn = (*turn + 1) % 10;
        for (walker, transform) in walkers.iter().skip(*turn).step_by(10) {
            commands.trigger(Noise::new(transform.translation, RANGE).by(walker));
        }
    };
    game.app
        .add_systems(Update, make_noises)
        .add_observer(|heard: On<Heard>| _ = std::hint::black_box(*heard));
    game
}

pub fn growth() -> Vec<Ratio> {
    let [small, large] = measure([
        ("100 noises and 1,000 hearers", crowd(324, 1000)),
        ("1,000 noises and 10,000 hearers", crowd(1024, 10_000)),
    ]);
    vec![("growth_hearing", large / small)]
}
