//! What drawings cost the processor. Nothing is rendered.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Ratio,
    harness::{Game, RANGE, Terrain, camera_over, drawing, measure, print_time, race},
};

const GUARDS: usize = 30;
const SIDE: i32 = 100;

#[derive(Clone, Copy, Debug)]
enum Scene {
    Daylight,
    Darkness,
    Hills,
    Circles,
}

/// Guards who walk and have `look`, and one thief, under a camera that shows `view`.
fn patrol(scene: Scene, look: impl Bundle + Clone, view: Rect) -> Game {
    let terrain = Terrain::scattered(SIDE, 0.05);
    let game = Game::new(&terrain, drawing()).with(camera_over(view));

    let game = match scene {
        Scene::Daylight => game.with_map(()),
        Scene::Darkness => {
            game.with_map(Ambient(0.2)).with_props(GUARDS, |_| LightSource::new(6.0))
        }
        Scene::Hills => game.with_map(MapElevation::from_fn(UVec2::splat(SIDE as u32), terraces)),
        Scene::Circles => game.with_map(()).with_props(300, |_| Occluder::circle(0.45)),
    };
    let eyes = (
        Observer::new(RANGE).with_fov_degrees(75.0),
        Perception::default().with_dark_range(3.0),
        ExactSight,
    );
    game.with_walkers(GUARDS, terrain.area(), true, |_| {
        (eyes, Awareness::default(), Team(1), look.clone())
    })
    .with_walkers(1, terrain.area(), false, |_| (Target, TargetRadius::new(0.25)))
}

/// Returns the height of hills that rise in steps of half a tile.
fn terraces(tile: UVec2) -> f32 {
    let height = (1.0 + (tile.x as f32 / 5.0).sin() * (tile.y as f32 / 7.0).sin()) * 1.5;
    (height * 2.0).round() / 2.0
}

pub fn cones() -> Vec<Ratio> {
    let look = (DrawCone::default(), InheritedVisibility::VISIBLE);
    let whole_map = Rect::new(0.0, 0.0, SIDE as f32, SIDE as f32);
    let mut worst = 0.0;
    for scene in [Scene::Daylight, Scene::Darkness, Scene::Hills, Scene::Circles] {
        println!("{scene:?}");
        let [bare, drawn] = measure([
            ("30 walking guards", patrol(scene, (), whole_map)),
            ("with drawn cones", patrol(scene, look.clone(), whole_map)),
        ]);
        worst = f64::max(worst, drawn / bare);
    }
    let elsewhere = Rect::new(-200.0, 0.0, -100.0, 100.0);
    let [bare, off_screen] = measure([
        ("30 walking guards off screen, on hills", patrol(Scene::Hills, (), elsewhere)),
        ("with drawn cones", patrol(Scene::Hills, look, elsewhere)),
    ]);
    vec![("cones", worst), ("cones_off_screen", off_screen / bare)]
}

/// Times the frame in which a camera first shows all of a million explored tiles.
pub fn zoom() -> Vec<Ratio> {
    const SIDE: i32 = 1024;
    let terrain = Terrain::rooms(SIDE);
    let game = Game::new(&terrain, drawing()).with_map(FogOverlay::default());
    let mut game = game.with_walkers(1, terrain.area(), false, |_| Observer::new(RANGE));
    let camera = game.app.world_mut().spawn_empty().id();
    game.app.world_mut().resource_mut::<Explored>().reveal(Area::All);

    let show = |game: &mut Game, side: f32| {
        let view = camera_over(Rect::new(0.0, 0.0, side, side));
        game.app.world_mut().entity_mut(camera).insert(view);
        game.step()
    };
    // Only the second frame of each lap counts.
    let lap = |game: &mut Game| {
        show(game, 40.0);
        show(game, SIDE as f32)
    };
    let seconds = race(&mut [game], 9, lap)[0];
    print_time(seconds, "the frame that zooms out over 1024² tiles");
    vec![("zoom_in_frames", seconds * 60.0)]
}
