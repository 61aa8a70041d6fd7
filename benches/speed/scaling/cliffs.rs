//! Scenes with and without one small, ordinary addition, which must not make them much slower.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Ratio,
    harness::{
        Game, RANGE, Terrain, at, camera_over, drawing, measure, one_thread, spawn_tilemap, team,
    },
};

pub fn ratios() -> Vec<Ratio> {
    let [plain, hazy, giant, spawning] = measure([
        ("4,000 units with radii", army()),
        ("with one haze tile in a corner", army().with((Haze(0.5), at(0.0, 0.0)))),
        (
            "with one huge target far off",
            army().with((Target, TargetRadius::new(50.0), at(-5000.0, 0.0))),
        ),
        ("with a new map in each update", army().with_script(replace_small_map())),
    ]);
    let [still, scrolling] = measure([
        ("a tilemap of 512² with a small one behind", level_with_backdrop(0.0)),
        ("with that one scrolling", level_with_backdrop(0.1)),
    ]);
    let [bare, cones] = measure([
        ("25 still guards in the dark, and a thief", heist(25, ())),
        ("with drawn cones", heist(25, (DrawCone::default(), InheritedVisibility::VISIBLE))),
    ]);
    let [steady, easing] = measure([
        ("1,500 lamps and 10 units", town(1500)),
        ("at dusk", town(1500).with_script(ease_ambient)),
    ]);
    vec![
        ("far_haze", hazy / plain),
        ("far_giant", giant / plain),
        ("new_map", spawning / plain),
        ("parallax", scrolling / still),
        ("still_cones", cones / bare),
        ("dusk", easing / steady),
    ]
}

fn army() -> Game {
    let terrain = Terrain::rooms(512);
    let unit = |index| (Observer::new(RANGE), Target, TargetRadius::new(0.4), team(index));
    Game::new(&terrain, one_thread()).with_map(()).with_walkers(4000, terrain.area(), false, unit)
}

/// Returns a script that spawns a small map in each update, and despawns the one before.
pub fn replace_small_map() -> impl FnMut(&mut World, u32) {
    let mut last = None;
    move |world, update| {
        let name = SightMap::named(format!("hut {update}"));
        let new = world.spawn((name, MapGrid::new(uvec2(8, 8)), at(-50.0, 0.0))).id();
        if let Some(old) = last {
            world.despawn(old);
        }
        last = Some(new);
    }
}

/// A large tilemap, a quarter of which is `Opaque`, and a small one that scrolls by `speed` in each update.
fn level_with_backdrop(speed: f32) -> Game {
    let terrain = Terrain::scattered(512, 0.25);
    let mut game = Game::new(&terrain, one_thread());
    let world = game.app.world_mut();
    let level = ChildOf(world.spawn((FogOfWar::default(), Transform::IDENTITY)).id());
    spawn_tilemap(world, 512, 1.0, (level.clone(), Transform::IDENTITY), |tile, entity| {
        if terrain.blocks(tile.as_ivec2()) {
            entity.insert(Opaque);
        }
    });
    let backdrop = spawn_tilemap(world, 4, 2.0, (level, at(0.3, 0.0)), |_, _| {});
    game.with_walkers(1, terrain.area(), false, |_| Observer::new(8.5)).with_script(
        move |world, update| {
            let mut transform = world.get_mut::<Transform>(backdrop).unwrap();
            transform.set_if_neq(at(0.3 + update as f32 * speed, 0.0));
        },
    )
}

pub fn guard() -> impl Bundle + Clone {
    let eyes = (
        Observer::new(RANGE).with_fov_degrees(75.0),
        Perception::default().with_near_range(0.9).with_dark_range(3.0),
    );
    (eyes, ExactSight, Awareness::default(), Team(1))
}

/// A dark map with a lamp and a bush for each guard, and one thief who walks.
pub fn heist(guards: usize, look: impl Bundle + Clone) -> Game {
    let terrain = Terrain::scattered((guards as f32 * 370.0).sqrt() as i32, 0.05);
    Game::new(&terrain, drawing())
        .with(camera_over(terrain.area().as_rect()))
        .with_map(Ambient(0.2))
        .with_props(guards, |_| LightSource::new(6.0))
        .with_props(guards, |_| (Haze(1.0), Covers(uvec2(2, 2))))
        .with_props(guards, |_| (guard(), look.clone()))
        .with_walkers(1, terrain.area(), false, |_| (Target, TargetRadius::new(0.25)))
}

/// A dim map with one lamp for each 210 tiles, and ten units.
pub fn town(lamps: usize) -> Game {
    let terrain = Terrain::scattered((lamps as f32 * 210.0).sqrt() as i32, 0.05);
    Game::new(&terrain, one_thread())
        .with_map(Ambient(0.5))
        .with_props(lamps, |_| LightSource::new(8.0).with_falloff(0.5))
        .with_walkers(10, terrain.area(), false, |_| (Observer::new(RANGE), Target))
}

/// A script that makes the map a little darker in each update.
pub fn ease_ambient(world: &mut World, update: u32) {
    let mut ambient = world.query::<&mut Ambient>().single_mut(world).unwrap();
    ambient.0 = 0.5 - update as f32 * 1e-4;
}
