//! The sight mask, against what the rule says of each pixel.

use super::studio::*;
use crate::harness::*;

fn scatter_shapes(studio: &mut Studio, rng: &mut Rng) {
    for index in 0..24 {
        let place = Vec2::from_angle(rng.f32() * 6.3) * (3.0 + rng.f32() * 8.0) + 12.0;
        let shape = match index % 3 {
            0 => Occluder::ground_circle(0.2 + rng.f32() * 0.6),
            1 => Occluder::rectangle(vec2(rng.f32(), rng.f32()) + 0.3),
            _ => Occluder::segment(Vec2::ZERO, Vec2::X * 2.0),
        };
        studio.add((
            shape,
            at(place.x, place.y).with_rotation(Quat::from_rotation_z(rng.f32() * 6.3)),
        ));
    }
}

/// Away from walls, a pixel may differ from the rule only within `margin` of an edge.
#[track_caller]
fn assert_shows_what_is_seen(studio: &mut Studio, picture: &Picture, margin: f32) {
    let mut counts = [0; 2];
    studio.sight(|sight| {
        let is_seen = |at: Vec2| !sight.who_would_see(at, None).unwrap().is_empty();
        for (world, [shown, ..]) in picture.pixels() {
            let is_seen_here = is_seen(world);
            let differs = |at| is_seen(at) != is_seen_here || sight.is_wall(at) == Ok(true);
            let error = shown.abs_diff(255 * u8::from(is_seen_here));
            assert!(error < 5 || disc(world, margin).any(differs), "{shown} at {world}");
            counts[usize::from(shown > 127)] += 1;
        }
    });
    assert!(counts.iter().all(|&count| count > 2000), "{counts:?}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_mask_needs_no_map_and_is_right_to_the_pixel() {
    let (mut studio, mut rng) = (Studio::looking_at(12.0, 12.0), Rng::with_seed(1));
    scatter_shapes(&mut studio, &mut rng);
    let camera = studio.camera;
    studio.set(camera, SightMask::default());
    let player = studio.add((Observer::new(11.0), ExactSight, at(12.3, 11.8)));
    studio.with_each_camera(|studio, picture| assert_shows_what_is_seen(studio, &picture, 0.15));

    for (fov, metric) in
        [(100.0, Metric::Euclidean), (250.0, Metric::Manhattan), (360.0, Metric::Chebyshev)]
    {
        let observer = Observer::new(10.0).with_fov_degrees(fov).with_metric(metric);
        studio.set(
            player,
            (observer, Perception::default().with_near_range(2.0), Facing(vec2(-1.0, 0.3))),
        );
        let picture = studio.photograph();
        assert_shows_what_is_seen(&mut studio, &picture, 0.15);
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_mask_follows_walls_cover_and_darkness() {
    let (mut studio, mut rng) = (Studio::looking_at(12.0, 12.0), Rng::with_seed(2));
    let (map, camera) =
        (studio.map(&strs(&random_rows(&mut rng, UVec2::splat(25), 0.03))), studio.camera);
    studio.set(camera, SightMask::default());
    let player = studio.add((
        Observer::new(11.0),
        Perception::default().with_dark_range(4.0),
        ExactSight,
        at(12.3, 11.8),
    ));
    studio.add((Observer::new(3.0), ExactSight, at(3, 3)));
    studio.photograph();
    scatter_shapes(&mut studio, &mut rng);
    let picture = studio.photograph();
    assert_shows_what_is_seen(&mut studio, &picture, 0.15);

    // From up high, the floor shows again behind the fence.
    studio.set(player, EyeHeight(3.0));
    studio.add((Occluder::segment(vec2(0.0, -3.0), vec2(0.5, 3.0)), Height(2.0), at(14, 12)));
    let picture = studio.photograph();
    assert_shows_what_is_seen(&mut studio, &picture, 0.15);

    studio.set(map, Ambient(0.0));
    studio.add((LightSource::new(4.0), at(7, 15)));
    let picture = studio.photograph();
    assert_shows_what_is_seen(&mut studio, &picture, 1.5);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_soft_mask_shows_no_more_than_a_sharp_one_and_a_room_has_no_cracks() {
    let mut studio = Studio::looking_at(12.0, 12.0);
    let (camera, player) =
        (studio.camera, studio.add((Observer::new(30.0), Team(3), at(11, 12.5))));
    studio.add((Observer::new(30.0), at(0, 0)));
    let corner =
        |index: u8| Vec2::from_angle(f32::from(index % 7) * std::f32::consts::TAU / 7.0) * 10.0;
    (0..7)
        .for_each(|it| _ = studio.add((Occluder::segment(corner(it), corner(it + 1)), at(12, 12))));
    let mask = SightMask::from_observers([player]).with_color(Srgba::BLUE);
    studio.set(camera, mask.clone().with_softness(1.0));
    for (world, color) in studio.photograph().pixels() {
        let distance = world.distance(Vec2::splat(12.0));
        assert!(distance > 8.9 || is_close(color, Color::WHITE), "{color:?} at {world}");
        assert!(distance < 10.1 || is_close(color, Srgba::BLUE), "{color:?} at {world}");
    }

    studio.add((Occluder::ground_circle(1.0), at(14, 12)));
    let soft = studio.photograph();
    studio.set(camera, mask);
    let sharp = studio.photograph();
    let losses: Vec<_> = sharp
        .pixels()
        .zip(soft.pixels())
        .map(|(a, b)| i32::from(a.1[0]) - i32::from(b.1[0]))
        .collect();
    assert!(losses.iter().all(|&loss| loss >= 0));
    assert!(losses.iter().filter(|&&loss| (20..235).contains(&loss)).count() > 400);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_wall_that_faces_the_eye_shows_whole() {
    let mut studio = Studio::looking_at(3.0, 2.0);
    studio.map(&["#####..", "#...#..", "#...##.", "#...#..", "#####.."]);
    let camera = studio.camera;
    studio.set(camera, SightMask::default());
    studio.add((Observer::new(9.0), at(1.3, 2.2)));
    for (world, [shown, ..]) in studio.photograph().pixels() {
        let from_middle = (world - 2.0).abs().max_element();
        assert!(if from_middle < 2.5 { shown > 250 } else { shown == 0 }, "{shown} at {world}");
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn an_endless_range_leaves_the_dark_range_as_it_is() {
    let mut studio = Studio::looking_at(12.0, 12.0);
    let camera = studio.camera;
    studio.set(camera, SightMask::default());
    studio.add((MapGrid::new(UVec2::splat(25)), Ambient(0.0)));
    studio.add((Observer::new(1e6), Perception::default().with_dark_range(5.0), at(12, 12)));
    let picture = studio.photograph();
    picture.assert_at((16.75, 12.0), Color::WHITE);
    picture.assert_at((17.25, 12.0), Color::BLACK);
}
