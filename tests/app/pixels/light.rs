//! Drawn light, against the light of the rule.

use super::studio::*;
use crate::harness::*;

fn night() -> impl Bundle {
    (Ambient(0.0), DrawLight::default().with_dark(Color::BLACK))
}

#[track_caller]
fn assert_is_lit_as_by_the_rule(studio: &mut Studio, picture: &Picture) {
    let mut counts = [0; 2];
    studio.sight(|sight| {
        for (world, [shown, ..]) in picture.pixels().filter(|it| sight.tile_at(it.0).is_ok()) {
            let is_lit = |at| sight.light_at(at).unwrap() > 0.0;
            assert!(
                shown < 40 || disc(world, 1.0).any(is_lit),
                "{shown} at {world}, which is dark"
            );
            let is_lit_floor = |at| is_lit(at) && sight.is_wall(at) == Ok(false);
            assert!(
                shown > 127 || !disc(world, 1.5).all(is_lit_floor),
                "{shown} at {world}, which is lit"
            );
            counts[usize::from(shown > 127)] += 1;
        }
    });
    assert!(counts.iter().all(|&count| count > 2000), "{counts:?}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn what_looks_lit_is_lit_to_within_a_tile_on_each_layout() {
    let (mut studio, mut rng) = (Studio::looking_at(0.0, 0.0), Rng::with_seed(5));
    for (shape, height) in
        [(GridShape::Square, 1.0), (GridShape::Diamond, 0.7), (GridShape::HexRowOdd, 1.15)]
    {
        let grid =
            MapGrid::new(UVec2::splat(40)).with_shape(shape).with_tile_size(vec2(1.0, height));
        let walls = MapWalls::from_fn(UVec2::splat(40), |it| {
            it.chebyshev_distance(UVec2::splat(20)) > 2 && rng.f32() < 0.04
        });
        let map = studio.add((grid, walls, night()));
        studio.update();
        let Vec2 { x, y } = studio.sight(|sight| sight.tile_center(UVec2::splat(20))).unwrap();
        let lamp = studio.add((LightSource::new(8.0), at(x + 0.2, y - 0.1)));
        let camera = studio.camera;
        studio.set(camera, at(x, y));
        studio.with_each_camera(|studio, picture| assert_is_lit_as_by_the_rule(studio, &picture));

        let screen =
            studio.add((Occluder::segment(Vec2::NEG_Y * 3.0, Vec2::Y * 3.0), at(x + 1.3, y)));
        let picture = studio.photograph();
        assert_is_lit_as_by_the_rule(&mut studio, &picture);
        picture.assert_at((x + 1.1, y), Color::WHITE);
        picture.assert_at((x + 1.5, y), Color::BLACK);

        studio.despawn(screen);
        let flashlight = (LightSource::new(14.0).with_fov_degrees(70.0), Facing(Vec2::X));
        studio.set(lamp, (flashlight, at(x - 2.0, y)));
        let picture = studio.photograph();
        assert_is_lit_as_by_the_rule(&mut studio, &picture);
        [map, lamp].into_iter().for_each(|it| _ = studio.despawn(it));
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn light_has_its_colour_and_does_not_seep_through_a_wall() {
    let mut studio = Studio::looking_at(6.0, 2.0);
    let map = studio.map(&["......#......"; 5]);
    studio.set(map, night());
    let lamp = studio.add((LightSource::new(9.0).with_color(Srgba::RED), at(3, 2)));
    let picture = studio.photograph();
    for (x, color) in [
        (3.0, Srgba::RED),
        (5.4, Srgba::RED),
        (6.4, Srgba::RED),
        (6.6, Srgba::BLACK),
        (13.0, Srgba::WHITE),
    ] {
        picture.assert_at((x, 2.0), color);
    }
    studio.set(lamp, LightSource::new(9.0).with_enabled(false));
    studio.set(map, Ambient(0.5));
    studio.photograph().assert_at((3.0, 2.0), LinearRgba::rgb(0.25, 0.25, 0.25));
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_lamp_out_of_sight_changes_no_pixel() {
    let mut studio = Studio::looking_at(6.0, 2.0);
    let map = studio.map(&["......#......"; 5]);
    studio.set(map, (Ambient(0.2), DrawLight::default(), FogOverlay::default()));
    studio.add((Observer::new(9.0), Perception::default().with_dark_range(9.0), at(3, 2)));
    studio.update();
    studio.resource_mut::<Explored>().reveal(Area::Rect(UVec2::ZERO.into(), uvec2(12, 4).into()));
    let before = studio.photograph();
    let lamp = studio.add((LightSource::new(9.0), at(9, 2)));
    assert!(studio.photograph().pixels().eq(before.pixels()));
    studio.set(lamp, at(2, 2));
    studio.photograph().assert_at((4.0, 2.0), Color::WHITE);
}
