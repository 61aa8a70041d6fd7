//! Drawn cones.

use super::studio::*;
use crate::harness::*;

/// Over white ground, the alpha of something black at each of some points, to a twentieth.
fn alphas<const N: usize>(studio: &mut Studio, points: [(f32, f32); N]) -> [f32; N] {
    let picture = studio.photograph();
    points.map(|point| {
        let [red, ..] = picture.at(point);
        ((1.0 - LinearRgba::from(Srgba::rgb_u8(red, 0, 0)).red) * 20.0).round() / 20.0
    })
}

fn guard_in_a_yard(look: DrawCone) -> (Studio, Entity, Entity) {
    let mut studio = Studio::looking_at(6.0, 6.0);
    let map = studio.map(&["............"; 12]);
    let guard = studio.add((
        Observer::new(10.0).with_fov_degrees(90.0),
        look,
        ExactSight,
        Team(1),
        at(0, 5),
    ));
    (studio, map, guard)
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_part_that_cannot_detect_is_fainter() {
    let (mut studio, map, guard) = guard_in_a_yard(DrawCone::new(Color::BLACK));
    studio.set(guard, Perception::default().with_dark_range(3.0));
    studio.set(map, Ambient(0.0));
    studio.add((LightSource::new(1.5), at(8, 5)));
    let points = [(2.0, 5.1), (5.0, 5.1), (8.0, 5.1), (7.0, 9.0), (10.2, 5.1), (1.0, 7.0)];
    assert_eq!(alphas(&mut studio, points), [1.0, 0.35, 1.0, 0.35, 0.0, 0.0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_cone_fades_and_has_an_outline() {
    let (mut studio, _, guard) = guard_in_a_yard(DrawCone::new(Color::BLACK).with_falloff(0.5));
    let points = [4.05, 7.55, 9.85, 10.15].map(|x| (x, 5.05));
    assert_eq!(alphas(&mut studio, points), [1.0, 0.5, 0.05, 0.0]);
    studio.set(guard, DrawCone::new(Color::NONE).with_outline(Color::BLACK, 0.4));
    assert_eq!(alphas(&mut studio, points), [0.0, 0.0, 1.0, 0.0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_cone_fills_as_far_as_the_fullest_meter() {
    let (mut studio, _, guard) =
        guard_in_a_yard(DrawCone::new(Color::NONE).with_awareness_color(Color::BLACK));
    studio.set(guard, Awareness::default().with_drain_delay(seconds(1e3)));
    let points = [1.0, 5.8, 6.2].map(|x| (x, 5.05));
    assert_eq!(alphas(&mut studio, points), [0.0; 3]);
    for amount in [0.6, 0.2] {
        let thief = studio.add((Target, at(0, 0)));
        studio.get_mut::<Awareness>(guard).unwrap().raise(thief, amount);
    }
    assert_eq!(alphas(&mut studio, points), [1.0, 1.0, 0.0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_shadow_in_a_still_cone_follows_a_shape_that_moves() {
    let (mut studio, ..) = guard_in_a_yard(DrawCone::new(Color::BLACK));
    let rock = studio.add((Occluder::circle(0.5), at(3, 5)));
    let points = [(6.0, 5.05), (6.0, 9.0)];
    assert_eq!(alphas(&mut studio, points), [0.0, 1.0]);
    studio.set(rock, at(3, 7));
    assert_eq!(alphas(&mut studio, points), [1.0, 0.0]);
}

/// Away from its border, the black on the floor is where a target would be seen. Gives how many points were.
#[track_caller]
fn assert_is_black_where_seen(studio: &mut Studio, target: Option<Entity>, margin: f32) -> usize {
    assert_is_black_where_seen_among(studio, target, margin, &[])
}

/// The same among round pillars, each with its centre and radius. A cone does not lie on those, as it does not on walls.
#[track_caller]
fn assert_is_black_where_seen_among(
    studio: &mut Studio,
    target: Option<Entity>,
    margin: f32,
    pillars: &[(Vec2, f32)],
) -> usize {
    let picture = studio.photograph();
    studio.sight(|sight| {
        let is_seen = |point: Vec2| {
            let is_in_pillar =
                pillars.iter().any(|&(centre, radius)| point.distance(centre) < radius);
            !is_in_pillar && !sight.who_would_see(point, target).unwrap().is_empty()
        };
        let mut seen_count = 0;
        for (point, [red, ..]) in picture.pixels().step_by(7) {
            let is_floor = around(point, margin).all(|near| sight.is_wall(near) == Ok(false));
            let is_wrong = is_seen(point) != (red < 128);
            if is_floor && is_wrong {
                assert!(
                    disc(point, margin).any(|near| is_seen(near) != is_seen(point)),
                    "{red} at {point}"
                );
            }
            seen_count += usize::from(red < 128);
        }
        seen_count
    })
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_zone_is_where_its_target_would_be_seen() {
    let (mut studio, _, guard) = guard_in_a_yard(default());
    studio.add((Occluder::segment(vec2(-1.0, -2.0), vec2(1.0, 2.0)), Height(0.75), at(3, 5)));
    let thief = studio.add((Target, Height(0.5), Concealment(0.1), at(0, 0)));
    studio.set(
        guard,
        DrawCone::new(Color::NONE).with_zone_color(Color::BLACK).with_zone_target(thief),
    );
    assert!(assert_is_black_where_seen(&mut studio, Some(thief), 0.3) > 300);
    assert_eq!(alphas(&mut studio, [(4.0, 5.1), (7.0, 5.1)]), [0.0, 1.0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn among_walls_and_cover_a_cone_is_what_its_guard_sees_while_it_walks_and_turns() {
    let rng = &mut Rng::with_seed(4);
    let (mut studio, map, guard) = guard_in_a_yard(DrawCone::new(Color::BLACK));
    studio.despawn(map);
    studio.map(&strs(&random_rows(rng, UVec2::splat(18), 0.04)));
    let mut place = || at(rng.f32() * 17.0, rng.f32() * 17.0);
    for _ in 0..6 {
        studio.add((Opaque, Height(1.5), place()));
        studio.add((Occluder::segment(Vec2::NEG_X, Vec2::X), place()));
    }
    studio.set(guard, (EyeHeight(2.0), Perception::default().with_near_range(1.5)));
    let mut seen_count = 0;
    for (index, degrees) in [60.0, 250.0, 100.0, 360.0].into_iter().enumerate() {
        let facing = Facing(Vec2::from_angle(index as f32 * 2.0));
        studio.set(
            guard,
            (Observer::new(9.0).with_fov_degrees(degrees), facing, at(7.2 + index as f32, 8.3)),
        );
        seen_count += assert_is_black_where_seen(&mut studio, None, 0.3);
        studio.set(guard, Facing(-facing.0));
        seen_count += assert_is_black_where_seen(&mut studio, None, 0.3);
    }
    assert!(seen_count > 5000, "{seen_count}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn on_hills_and_among_circles_a_cone_is_what_its_guard_sees() {
    let (mut studio, map, guard) = guard_in_a_yard(DrawCone::new(Color::BLACK));
    let pillars = [(vec2(3.2, 4.0), 0.6), (vec2(6.0, 8.3), 0.6)];
    for (centre, radius) in pillars {
        studio.add((Occluder::circle(radius), at(centre.x, centre.y)));
    }
    let hill = |tile: UVec2| {
        (3.0 * (tile.x as f32 / 2.5).sin().abs() * (tile.y as f32 / 3.0).cos().abs()).round() / 2.0
    };
    studio.set(map, MapElevation::from_fn(UVec2::splat(12), hill));
    for place in [at(0.2, 5.3), at(1.4, 6.6)] {
        studio.set(guard, place);
        assert!(assert_is_black_where_seen_among(&mut studio, None, 0.3, &pillars) > 300);
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn on_hexes_whole_tiles_are_faint_or_not() {
    let (mut studio, map, guard) = guard_in_a_yard(DrawCone::new(Color::BLACK));
    studio.unset::<ExactSight>(guard);
    studio.set(map, (MapGrid::new(UVec2::splat(12)).with_shape(GridShape::HexRow), Ambient(0.0)));
    studio.set(guard, (Perception::default().with_dark_range(3.0), at(0, 0)));
    assert_eq!(
        alphas(&mut studio, [3.3, 3.7, 10.3, 10.7].map(|x| (x, 0.01))),
        [1.0, 0.35, 0.35, 0.0]
    );
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_cone_ends_at_the_face_of_a_thick_wall() {
    let (mut studio, ..) =
        guard_in_a_yard(DrawCone::new(Color::BLACK).with_outline(Color::BLACK, 0.5));
    studio.add((Occluder::rectangle(vec2(2.0, 20.0)), at(5, 5)));
    assert_eq!(alphas(&mut studio, [3.8, 4.2, 5.8, 6.2].map(|x| (x, 5.0))), [1.0, 0.0, 0.0, 0.0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn on_an_isometric_map_a_cone_lies_under_all_that_stands_on_the_ground() {
    let (mut studio, map, guard) = guard_in_a_yard(DrawCone::new(Color::BLACK));
    studio.set(
        map,
        MapGrid::new(UVec2::splat(12))
            .with_shape(GridShape::Diamond)
            .with_tile_size(vec2(2.0, 1.0)),
    );
    studio.set(guard, Transform::from_xyz(3.0, 0.0, 8.0));
    studio.add((Sprite::from_color(Color::WHITE, Vec2::ONE), Transform::from_xyz(8.0, 0.0, 2.0)));
    assert_eq!(alphas(&mut studio, [(6.0, 0.0), (8.0, 0.0)]), [1.0, 0.0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_cone_goes_with_its_owner_and_is_hidden_with_a_parent() {
    let (mut studio, _, guard) = guard_in_a_yard(DrawCone::new(Color::BLACK));
    assert_eq!(alphas(&mut studio, [(4.0, 5.0)]), [1.0]);
    let parent = studio.add((HideWhenUnseen, at(0, 0)));
    studio.set(guard, ChildOf(parent));
    assert_eq!(alphas(&mut studio, [(4.0, 5.0)]), [0.0]);
    studio.unset::<ChildOf>(guard);
    assert_eq!(alphas(&mut studio, [(4.0, 5.0)]), [1.0]);
    studio.despawn(guard);
    assert_eq!(alphas(&mut studio, [(4.0, 5.0)]), [0.0]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn from_a_balcony_a_cone_lies_on_the_street_that_is_seen() {
    let mut studio = Studio::looking_at(6.0, 1.0);
    crate::storeys::storey(&mut studio, "street", 0.0, &["............"; 3]);
    crate::storeys::storey(&mut studio, "balcony", 3.0, &["..._________"; 3]);
    studio.add((Observer::new(8.0), DrawCone::new(Color::BLACK), OnMap::new("balcony"), at(1, 1)));
    // The edge of the balcony hides the street up to x = 5.
    assert_eq!(alphas(&mut studio, [2.0, 4.0, 7.0, 10.0].map(|x| (x, 1.0))), [1.0, 0.0, 1.0, 0.0]);
}
