//! The exact ray cast, and shapes against parry2d as an outside reference.

use parry2d::{
    math::{Pose, Vector},
    query::Ray,
    shape::SharedShape,
};

use crate::{harness::*, oracle::Drawing};

fn hit(
    game: &mut Game,
    from: impl Into<SightPoint<'static>>,
    to: impl Into<SightPoint<'static>>,
) -> Option<RayHit> {
    game.sight(|sight| sight.cast_ray(from, to)).unwrap()
}

#[track_caller]
fn assert_hit(
    hit: Option<RayHit>,
    x: f32,
    reason: Reason,
    tile: Option<u32>,
    entity: Option<Entity>,
) {
    let hit = hit.unwrap();
    assert!((hit.point.x - x).abs() < 2e-3, "{hit:?}");
    assert_eq!((hit.reason, hit.tile.map(|tile| tile.x), hit.entity), (reason, tile, entity));
}

#[test]
fn a_ray_gives_the_point_and_the_thing_that_it_meets_first() {
    let mut game = Game::new();
    game.map(&["........#."]);
    let door = game.add((Opaque, at(6, 0)));
    let rock = game.add((Occluder::circle(0.25), at(5, 0)));
    let fence = game.add((Opaque, Height(0.75), at(4, 0)));
    game.add((Elevation(0.25), at(2, 0)));
    game.update();
    let level = |height, x: f32| SightPoint::at_height(height, vec2(x, 0.0));

    assert_hit(
        hit(&mut game, level(0.1, 0.0), level(0.1, 9.0)),
        1.5,
        Reason::Ground,
        Some(2),
        None,
    );
    assert_hit(
        hit(&mut game, level(0.5, 0.0), level(0.5, 9.0)),
        3.5,
        Reason::Cover,
        Some(4),
        Some(fence),
    );
    assert_hit(hit(&mut game, (0, 0), (9, 0)), 4.75, Reason::Wall, None, Some(rock));
    assert_hit(hit(&mut game, (5, 0), (9, 0)), 5.5, Reason::Wall, Some(6), Some(door));
    assert_hit(hit(&mut game, vec2(99.0, 0.0), (0, 0)), 8.5, Reason::Wall, Some(8), None);
    assert_eq!(hit(&mut game, (0, 0), (4, 0)), None);

    let falling = hit(&mut game, level(1.5, 3.0), level(0.0, 4.4));
    assert_hit(falling, 3.7, Reason::Cover, Some(4), Some(fence));
    assert!(
        (falling.unwrap().height - 0.75).abs() < 1e-3
            && (falling.unwrap().distance - 0.7).abs() < 1e-3
    );
}

#[test]
fn a_ray_stops_at_what_it_ends_in_unless_it_is_aimed_at_an_entity() {
    let mut game = Game::new();
    let archer =
        game.add((Observer::new(1.0), Occluder::segment(vec2(1.0, -1.0), Vec2::ONE), at(0, 0)));
    let (goblin, bush) =
        (game.add((Target, at(5, 0))), game.add((Occluder::circle(1.0), at(5, 0))));
    game.update();
    assert_eq!(hit(&mut game, archer, goblin), None);
    assert_hit(hit(&mut game, archer, vec2(5.0, 0.0)), 4.0, Reason::Wall, None, Some(bush));
    assert_eq!(
        game.sight(|sight| sight.cast_ray(archer, bush)),
        Ok(None),
        "it is not in its own way"
    );
}

#[test]
fn a_ray_meets_the_side_of_a_hex() {
    let mut game = Game::new();
    let walls = MapWalls::from_fn(uvec2(9, 3), |tile| tile == uvec2(4, 1));
    game.add((MapGrid::new(uvec2(9, 3)).with_shape(GridShape::HexRow), walls));
    game.update();
    assert_hit(hit(&mut game, (0, 1), (8, 1)), 4.0, Reason::Wall, Some(4), None);
    assert_hit(
        hit(&mut game, vec2(0.0, 1.125), vec2(8.0, 1.125)),
        4.25,
        Reason::Wall,
        Some(4),
        None,
    );
    assert_eq!(hit(&mut game, vec2(0.0, 1.26), vec2(8.0, 1.26)), None);
}

#[test]
fn a_ray_between_entities_is_clear_just_when_exact_sight_is() {
    let mut counts = [0; 2];
    for seed in 0..steps(20) {
        let (mut game, eye, mut point) = crate::outlines::cluttered_field(seed, true);
        let targets = Vec::from_iter((0..150_u8).map(|index| {
            let place = point();
            game.add((Target, Height(f32::from(index % 8) / 3.0), at(place.x, place.y)))
        }));
        game.update();
        for target in targets {
            let (why, hit) = (game.explain(eye, target), hit(&mut game, eye, target));
            let named = hit.map_or((None, None), |hit| (hit.tile, hit.entity));
            assert_eq!(
                (why.unobstructed, (why.blocking_tile, why.blocking_entity)),
                (hit.is_none(), named),
                "seed {seed}"
            );
            counts[usize::from(why.unobstructed)] += 1;
        }
    }
    assert!(counts[0] > 300 && counts[1] > 300, "{counts:?}");
}

#[test]
fn rays_and_lines_of_sight_agree_with_parry2d() {
    let (vector, mut counts) = (|point: Vec2| Vector::new(point.x, point.y), [0; 2]);
    for seed in 0..steps(12) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        // In tiles and in pixels.
        let (unit, mut shapes) = (if seed % 2 == 0 { 1.0 } else { 40.0 }, Vec::new());
        for _ in 0..120 {
            let (drawing, occluder) = Drawing::random(rng, 4.0 * unit).with_occluder();
            let outline = |points: &[Vec2]| {
                SharedShape::polyline(points.iter().copied().map(vector).collect(), None)
            };
            let shape = match &drawing {
                Drawing::Line(points) => outline(points),
                Drawing::Polygon(points) => outline(&[points, &points[..1]].concat()),
                &Drawing::Circle(radius) => SharedShape::ball(radius),
                _ => continue,
            };
            let (centre, turn) = (vec2(rng.f32(), rng.f32()) * 60.0 * unit, rng.f32() * 7.0);
            let entity = game
                .add((occluder, at(centre.x, centre.y).with_rotation(Quat::from_rotation_z(turn))));
            shapes.push((entity, Pose::new(vector(centre), turn), shape));
        }
        game.update();
        let is_outside_all = |point: Vec2| {
            shapes.iter().all(|(_, pose, shape)| {
                !shape.compute_aabb(pose).contains_local_point(vector(point))
            })
        };
        game.sight(|sight| {
            for _ in 0..600 {
                let from = vec2(rng.f32(), rng.f32()) * 60.0 * unit;
                let to = from + (vec2(rng.f32(), rng.f32()) - 0.5) * 40.0 * unit;
                let cast = |aside: f32| {
                    let ray = Ray::new(
                        vector(from + (to - from).perp().normalize() * aside),
                        vector(to - from),
                    );
                    let hits = shapes.iter().filter_map(|(entity, pose, shape)| {
                        Some((*entity, shape.cast_ray(pose, &ray, 1.0, true)?))
                    });
                    hits.min_by(|a, b| a.1.total_cmp(&b.1))
                        .map(|(entity, share)| (entity, share * from.distance(to)))
                };
                // A line that only just touches or misses may go either way.
                let [left, expected, right] =
                    [0.004, 0.0, -0.004].map(|aside| cast(aside * unit.sqrt()));
                let [left_entity, entity, right_entity] =
                    [left, expected, right].map(|hit| hit.map(|hit| hit.0));
                if !is_outside_all(from) || left_entity != entity || right_entity != entity {
                    continue;
                }
                let hit = sight.cast_ray(from, to).unwrap();
                assert_eq!(hit.and_then(|hit| hit.entity), entity, "seed {seed}, {from} to {to}");
                if let (Some(hit), Some(left), Some(right), Some(expected)) =
                    (hit, left, right, expected)
                {
                    let doubt =
                        (left.1 - expected.1).abs().max((right.1 - expected.1).abs()) + 2e-3 * unit;
                    assert!(
                        (hit.distance - expected.1).abs() <= doubt,
                        "seed {seed}, {from} to {to}"
                    );
                }
                if is_outside_all(to) {
                    assert_eq!(
                        sight.line_of_sight(from, to),
                        Ok(hit.is_none()),
                        "seed {seed}, {from} to {to}"
                    );
                }
                counts[usize::from(hit.is_some())] += 1;
            }
        });
    }
    assert!(counts[0] > 1000 && counts[1] > 1000, "{counts:?}");
}
