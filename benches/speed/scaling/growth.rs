//! How the time of an update grows with the units, with the map and with a crowd.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Ratio,
    harness::{Armies, Game, RANGE, ROOM, SMALL_SIDE, Terrain, measure, observer, one_thread},
};

pub fn report() -> Vec<Ratio> {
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

/// Guards with cones and meters, among moving lights in the dark.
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
