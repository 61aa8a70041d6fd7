//! The meshes of drawn cones.

use bevy::mesh::VertexAttributeValues;

use crate::harness::*;

/// The alpha of the layer of one colour at each of some points. It is 0 outside the mesh.
fn alphas<const N: usize>(game: &mut Game, color: Srgba, points: [(f32, f32); N]) -> [f32; N] {
    let mut layers = game.query::<(&Mesh2d, &MeshMaterial2d<ColorMaterial>)>();
    let color_of = |it| game.resource::<Assets<ColorMaterial>>().get(it).unwrap().color;
    let (mesh, _) = layers.iter(game).find(|it| color_of(it.1) == color.into()).unwrap();
    let mesh = game.resource::<Assets<Mesh>>().get(mesh).unwrap();
    let corners = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    let Some(VertexAttributeValues::Float32x4(colors)) = mesh.attribute(Mesh::ATTRIBUTE_COLOR)
    else {
        panic!()
    };
    points.map(|point| {
        let inside = corners.chunks(3).zip(colors.chunks(3)).find_map(|(corners, colors)| {
            let [a, b, c] = [0, 1, 2].map(|it| Vec2::from_slice(&corners[it]) - Vec2::from(point));
            let areas = vec3(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            let shares = areas / areas.element_sum();
            shares
                .cmpge(Vec3::ZERO)
                .all()
                .then(|| shares.dot(vec3(colors[0][3], colors[1][3], colors[2][3])))
        });
        (inside.unwrap_or(0.0) * 100.0).round() / 100.0
    })
}

fn guard_in_a_yard(extras: impl Bundle) -> (Game, Entity, Entity) {
    let mut game = Game::with_assets();
    let map = game.map(&["............"; 12]);
    let look = (Observer::new(10.0).with_fov_degrees(90.0), DrawCone::new(Srgba::WHITE));
    let guard = game.add((look, ExactSight, Team(1), at(0, 5)));
    game.set(guard, extras);
    game.update();
    (game, map, guard)
}

#[test]
fn the_part_that_cannot_detect_is_fainter() {
    let (mut game, map, _) = guard_in_a_yard(Perception::default().with_dark_range(3.0));
    game.set(map, Ambient(0.0));
    game.add((LightSource::new(1.5), at(8, 5)));
    game.update();
    let points = [(2.0, 5.1), (5.0, 5.1), (8.0, 5.1), (7.0, 9.0), (10.2, 5.1), (1.0, 7.0)];
    assert_eq!(alphas(&mut game, Srgba::WHITE, points), [1.0, 0.35, 1.0, 0.35, 0.0, 0.0]);
}

#[test]
fn a_cone_fades_and_has_an_outline() {
    let (mut game, ..) = guard_in_a_yard(
        DrawCone::new(Srgba::WHITE).with_falloff(0.5).with_outline(Srgba::RED, 0.4),
    );
    let points = [4.0, 7.5, 9.9, 10.1, 10.3].map(|x| (x, 5.01));
    assert_eq!(alphas(&mut game, Srgba::WHITE, points), [1.0, 0.5, 0.02, 0.0, 0.0]);
    assert_eq!(alphas(&mut game, Srgba::RED, points), [0.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn a_cone_fills_as_far_as_the_fullest_meter() {
    let (mut game, _, guard) = guard_in_a_yard((
        Awareness::default(),
        DrawCone::new(Srgba::WHITE).with_awareness_color(Srgba::RED),
    ));
    let points = [1.0, 5.9, 6.1].map(|x| (x, 5.01));
    assert_eq!(alphas(&mut game, Srgba::RED, points), [0.0; 3]);
    for amount in [0.6, 0.2] {
        let thief = game.add((Target, at(0, 0)));
        game.get_mut::<Awareness>(guard).unwrap().raise(thief, amount);
    }
    game.update();
    assert_eq!(alphas(&mut game, Srgba::RED, points), [1.0, 1.0, 0.0]);
}

#[test]
fn the_zone_is_where_its_target_would_be_seen() {
    let (mut game, _, guard) = guard_in_a_yard(());
    game.add((Occluder::segment(vec2(-1.0, -2.0), vec2(1.0, 2.0)), Height(0.75), at(3, 5)));
    let thief = game.add((Target, Height(0.5), Concealment(0.1), at(0, 0)));
    game.set(
        guard,
        DrawCone::new(Srgba::WHITE).with_zone_color(Srgba::RED).with_zone_target(thief),
    );
    game.update();
    let mut rng = Rng::with_seed(1);
    let points = [(); 1500].map(|()| (rng.f32() * 11.0, rng.f32() * 11.0));
    let is_seen = game.sight(|it| {
        points.map(|at| it.who_would_see(Vec2::from(at), Some(thief)).unwrap() == [guard])
    });
    assert_eq!(alphas(&mut game, Srgba::RED, points), is_seen.map(f32::from));
    let behind_fence = [(4.0, 5.1), (7.0, 5.1)];
    assert_eq!(alphas(&mut game, Srgba::RED, behind_fence), [0.0, 1.0]);
    assert_eq!(alphas(&mut game, Srgba::WHITE, behind_fence), [1.0, 1.0]);
}

#[test]
fn on_hexes_whole_tiles_are_faint_or_not() {
    let (mut game, map, guard) = guard_in_a_yard(Perception::default().with_dark_range(3.0));
    game.unset::<ExactSight>(guard);
    game.set(map, (MapGrid::new(UVec2::splat(12)).with_shape(GridShape::HexRow), Ambient(0.0)));
    game.set(guard, at(0, 0));
    game.update();
    assert_eq!(
        alphas(&mut game, Srgba::WHITE, [3.4, 3.6, 10.4, 10.6].map(|x| (x, 0.01))),
        [1.0, 0.35, 0.35, 0.0]
    );
}

#[test]
fn in_mixed_light_the_whole_cone_is_what_full_light_would_show() {
    let (mut rng, mut seen, mut wrong) = (Rng::with_seed(4), 0, 0);
    for _ in 0..12 {
        let (mut game, map, guard) = guard_in_a_yard(());
        game.despawn(map);
        let map = game.map(&strs(&random_rows(&mut rng, UVec2::splat(20), 0.04)));
        let mut place = || at(rng.f32() * 19.0, rng.f32() * 19.0);
        for index in 0..12 {
            let wall = game.add((Opaque, Height(0.75), place()));
            if index % 2 == 0 {
                game.unset::<Opaque>(wall);
                game.set(wall, (Occluder::rectangle(vec2(2.0, 0.3)), Height(1.5)));
            }
        }
        game.add((LightSource::new(5.0), place()));
        game.set(guard, (Observer::new(12.0).with_fov_degrees(250.0), ExactSight, EyeHeight(2.0)));
        game.set(
            guard,
            (Perception::default().with_dark_range(2.0), DrawCone::new(Srgba::RED), place()),
        );
        game.set(map, Ambient(0.0));
        game.run(2);
        let points: [_; 100] = std::array::from_fn(|_| place().translation.xy().into());
        let drawn = alphas(&mut game, Srgba::RED, points);
        game.set(map, Ambient(1.0));
        game.update();
        game.sight(|sight| {
            let floor =
                points.iter().zip(drawn).filter(|it| sight.is_wall(Vec2::from(*it.0)) == Ok(false));
            for (&point, alpha) in floor {
                let is_seen = !sight.who_would_see(Vec2::from(point), None).unwrap().is_empty();
                seen += u32::from(is_seen);
                wrong += u32::from(is_seen != (alpha > 0.0));
            }
        });
    }
    // A cone stops at the face of a shape, though what stands inside it is seen.
    assert!(seen > 200 && wrong * 50 < seen, "{wrong} wrong, and {seen} seen");
}
