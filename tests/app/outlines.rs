//! Drawn cones and visibility polygons among shapes and heights.

use crate::{harness::*, oracle::Drawing};

/// A map with walls and shapes, an exact observer on it, and a source of points on its floor.
pub fn cluttered_field(seed: u64, has_heights: bool) -> (Game, Entity, impl FnMut() -> Vec2) {
    let (mut game, mut rng) = (Game::new(), Rng::with_seed(seed));
    let rows = random_rows(&mut rng, uvec2(20, 20), 0.03);
    let map = game.map(&strs(&rows));
    for _ in 0..14 {
        let place = at(rng.f32() * 20.0, rng.f32() * 20.0);
        let shape = game.add((Drawing::random(&mut rng, 3.0).with_occluder(), place));
        game.set_if(has_heights && rng.bool(), shape, Height(rng.f32() * 2.5));
        if has_heights {
            game.add((Opaque, Height(rng.f32() * 2.0), at(rng.u8(..20), rng.u8(..20))));
        }
    }
    let terraces = |tile: UVec2| {
        ((tile.x as f32 / 3.0 + seed as f32).sin() + (tile.y as f32 / 4.0).cos()).max(0.0).round()
            * 1.3
    };
    game.set_if(has_heights, map, MapElevation::from_fn(uvec2(20, 20), terraces));
    game.set_if(has_heights && seed.is_multiple_of(4), map, HighGround::default());
    let observer = Observer::new(11.0).with_fov_degrees([360.0, 250.0, 100.0][seed as usize % 3]);
    let (facing, height) =
        (Facing(Vec2::from_angle(rng.f32() * 7.0)), EyeHeight(0.7 + rng.f32() * 3.0));
    let mut point = move || loop {
        let point = vec2(rng.f32(), rng.f32()) * 19.0;
        if rows[point.y.round() as usize].as_bytes()[point.x.round() as usize] == b'.' {
            return point;
        }
    };
    let place = point();
    let eye = game.add((observer, ExactSight, facing, height, at(place.x, place.y)));
    (game, eye, point)
}

fn is_inside(polygon: &[Vec2], point: Vec2) -> bool {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let crosses = |&(a, b): &(&Vec2, &Vec2)| {
        (a.y > point.y) != (b.y > point.y)
            && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
    };
    edges.filter(crosses).count() % 2 == 1
}

fn area(polygon: &[Vec2]) -> f32 {
    polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b) / 2.0).sum()
}

#[test]
fn a_point_is_in_the_drawn_cone_and_the_polygon_when_it_is_seen() {
    let mut counts = [0; 2];
    for seed in 0..steps(24) {
        let has_heights = seed % 2 == 0;
        let (mut game, eye, mut random_point) = cluttered_field(seed, has_heights);
        game.update();
        game.sight(|sight| {
            let (triangles, polygon) =
                (sight.cone_triangles(eye).unwrap(), sight.visibility_polygon(eye).unwrap());
            let is_seen = |point: Vec2| sight.who_would_see(point, None) == Ok(vec![eye]);
            // Within a slice, the edge of a shadow that a height casts is taken to be straight.
            let tolerance = if has_heights { 0.25 } else { 0.02 };
            for point in (0..300).map(|_| random_point()) {
                let around = (0..16_u8).map(|step| {
                    point + Vec2::from_angle(step.into()) * tolerance * f32::from(step) / 15.0
                });
                let may_be = |wanted| around.clone().any(|near| is_seen(near) == wanted);
                let is_drawn = triangles.iter().any(|it| is_inside(&it.vertices, point));
                assert!(may_be(is_drawn), "seed {seed}, {point}");
                let is_in_polygon = is_inside(&polygon, point);
                assert!(
                    may_be(is_in_polygon) || has_heights && !is_in_polygon,
                    "seed {seed}, {point}"
                );
                counts[usize::from(is_drawn)] += 1;
            }
        });
    }
    assert!(counts[0] > 800 && counts[1] > 800, "{counts:?}");
}

#[test]
fn the_polygon_of_a_room_is_its_corners_in_anticlockwise_order() {
    let corners = [vec2(-4.0, -2.0), vec2(6.0, -2.0), vec2(6.0, 3.0), vec2(-4.0, 3.0)];
    for map in [
        None,
        Some((GridShape::Diamond, Vec3::ONE)),
        Some((GridShape::HexRowOdd, vec3(1.0, -1.0, 1.0))),
    ] {
        let mut game = Game::new();
        if let Some((shape, scale)) = map {
            game.add((
                SightMap::default(),
                MapGrid::new(uvec2(9, 9)).with_shape(shape),
                at(0, 0).with_scale(scale),
            ));
        }
        game.add((Occluder::polyline(corners.into_iter().chain([corners[0]])), at(0, 0)));
        let eye = game.add((Observer::new(f32::MAX), at(0.1, 0.2)));
        game.update();
        let polygon = game.sight(|sight| sight.visibility_polygon(eye)).unwrap();
        assert!((area(&polygon) - 50.0).abs() < 0.05 && polygon.len() <= 12, "{polygon:?}");
        assert!(
            corners.iter().all(|corner| polygon.iter().any(|point| point.distance(*corner) < 0.01)),
            "{polygon:?}"
        );

        game.set(eye, Observer::new(30.0).with_fov_degrees(60.0));
        game.update();
        let polygon = game.sight(|sight| sight.visibility_polygon(eye)).unwrap();
        assert!(polygon[0].distance(vec2(0.1, 0.2)) < 1e-4 && area(&polygon) > 5.0, "{polygon:?}");
    }
}

#[test]
fn the_polygon_among_hexes_ends_at_their_sides() {
    let mut game = Game::new();
    let walls = MapWalls::from_fn(uvec2(3, 3), |tile| tile != UVec2::ONE);
    game.add((MapGrid::new(uvec2(3, 3)).with_shape(GridShape::HexRow), walls));
    let eye = game.add((Observer::new(5.0), at(1.6, 0.8)));
    game.update();
    let polygon = game.sight(|sight| sight.visibility_polygon(eye)).unwrap();
    assert!((area(&polygon) - 0.75).abs() < 1e-3 && polygon.len() == 6, "{polygon:?}");
}
