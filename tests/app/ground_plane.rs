//! Sight on the ground of a 3D game.

use std::f32::consts::FRAC_PI_2;

use bevy::{camera::visibility::VisibilityPlugin, mesh::MeshPlugin};

use crate::harness::*;

fn in_3d() -> Game {
    let assets = (AssetPlugin::default(), ImagePlugin::default(), MeshPlugin);
    Game::with((assets, VisibilityPlugin, SightlinePlugin::default().with_plane(SightPlane::XZ)))
}

fn on_ground(x: f32, z: f32) -> Transform {
    Transform::from_xyz(x, 1.7, z)
}

#[test]
fn an_entity_looks_forward_however_it_is_pitched_and_left_is_as_seen_from_above() {
    let mut game = in_3d();
    let body = game.add(on_ground(10.0, 10.0).looking_to(Vec3::X, Vec3::Y));
    let pitch = Transform::from_rotation(Quat::from_rotation_x(-1.2));
    let cone = Observer::new(6.0).with_fov_degrees(90.0);
    let eyes =
        [game.add((cone, pitch, ChildOf(body))), game.add((cone, *game.the::<Transform>(body)))];
    let rat = game.add((Target, Transform::from_xyz(14.0, -30.0, 9.0)));
    game.update();
    for eye in eyes {
        let why = game.explain(eye, rat);
        assert!(
            why.is_seen() && vec2(why.forward, why.left).abs_diff_eq(vec2(4.0, 1.0), 1e-4),
            "{why:?}"
        );
    }
    game.set(eyes[1], Facing(vec2(0.0, 1.0)));
    game.set(rat, on_ground(10.0, 15.0));
    game.update();
    assert_eq!(eyes.map(|eye| game.explain(eye, rat).is_seen()), [false, true]);
}

#[test]
fn a_grid_lies_on_the_ground_as_it_is_or_when_it_is_turned_there() {
    for (turn, z) in [(0.0, 1.0), (FRAC_PI_2, 1.0), (-FRAC_PI_2, -1.0)] {
        let mut game = in_3d();
        let map = game.map(&["...", "...", "#..", "..."]);
        game.set(map, Transform::from_rotation(Quat::from_rotation_x(turn)));
        game.add((
            Observer::new(3.0).with_fov_degrees(10.0),
            on_ground(0.0, 0.0).looking_to(Vec3::Z * z, Vec3::Y),
        ));
        let [seen, hidden] =
            [1.0, 3.0].map(|it| game.add((HideWhenUnseen, on_ground(0.0, it * z))));
        let stairs = game.add((HideWhenUnexplored, on_ground(1.0, z)));
        game.update();
        assert_eq!(
            (game.fog(), warnings()),
            (["V..", "V..", "V..", "..."].map(String::from).into(), vec![])
        );
        assert_eq!(
            [seen, hidden, stairs].map(|it| game.the::<InheritedVisibility>(it).get()),
            [true, false, false]
        );
        game.sight(|sight| {
            assert_eq!(sight.tile_at(vec3(2.0, 9.0, 3.0 * z)).map(|tile| *tile), Ok(uvec2(2, 3)));
            let hit = sight.cast_ray(Vec3::ZERO, Vec3::Z * 3.0 * z).unwrap().unwrap();
            assert!(hit.point.abs_diff_eq(vec2(0.0, 1.5 * z), 1e-3));
        });
    }
}

#[test]
fn offsets_and_shapes_are_in_local_x_and_z() {
    let mut game = in_3d();
    let turned = |place: Transform| place.with_rotation(Quat::from_rotation_y(FRAC_PI_2));
    // Turned like this, local -z is world -x, and local x is world -z.
    let eye = game.add((
        Observer::new(3.0),
        SightOffset::new(vec2(0.0, -2.0)),
        turned(on_ground(0.0, 0.0)),
    ));
    let rat = game.add((Target, on_ground(-5.0, 0.0)));
    game.update();
    assert!(game.is_visible(rat));
    let wall = game.add((Occluder::segment(Vec2::NEG_X, Vec2::X), turned(on_ground(-4.0, 0.0))));
    game.update();
    assert_eq!(game.explain(eye, rat).blocking_entity, Some(wall));
    // It runs towards -z, so -x is on its left.
    game.set(wall, Occluder::segment(Vec2::NEG_X, Vec2::X).one_way());
    game.update();
    assert_eq!(
        game.sight(|it| [it.line_of_sight(eye, rat), it.line_of_sight(rat, eye)]),
        [Ok(false), Ok(true)]
    );
}

#[test]
fn the_texture_of_a_world_maps_x_and_z() {
    let mut game = in_3d();
    let world = game.add(SightWorld::default());
    for z in [-8.0, 0.0] {
        game.add((
            MapGrid::new(UVec2::splat(4)).with_tile_size(Vec2::splat(2.0)),
            Transform::from_xyz(0.0, z, z),
            ChildOf(world),
        ));
    }
    let image = game.resource::<Assets<Image>>().reserve_handle();
    let view = game.add(FogTexture::new(image.clone()).with_size(UVec2::splat(16)));
    game.add((Observer::new(1.0), on_ground(4.0, 0.0)));
    game.update();
    let is_lit = |position| {
        let pixel = (game.the::<FogTexture>(view).uv_from_world().transform_point2(position)
            * 16.0)
            .as_uvec2();
        game.resource::<Assets<Image>>()
            .get(&image)
            .unwrap()
            .get_color_at(pixel.x, pixel.y)
            .unwrap()
            .luminance()
            > 0.9
    };
    assert_eq!(
        [-4.0, -2.0, 0.0, 2.0, 4.0].map(|z| is_lit(vec2(4.0, z))),
        [false, true, true, true, false]
    );
}

#[test]
fn what_is_drawn_only_in_2d_gets_one_warning() {
    let mut game = in_3d();
    let guards = [(); 2].map(|()| game.add((Ghost::default(), on_ground(0.0, 0.0))));
    game.run(2);
    assert_one_warning(&[&format!("Entity {} ", guards[0]), "GhostModel"]);
}

#[test]
fn the_triangles_of_a_cone_face_up() {
    let mut game = in_3d();
    let guard = game.add((Observer::new(5.0).with_fov_degrees(90.0), on_ground(3.0, 3.0)));
    game.update();
    let triangles = game.sight(|sight| sight.cone_triangles(guard)).unwrap();
    let upwards = |triangle: &Triangle2d| {
        let [a, b, c] = triangle.vertices.map(|corner| vec3(corner.x, 0.0, corner.y));
        (b - a).cross(c - a).y
    };
    assert!(triangles.iter().all(|triangle| upwards(triangle) >= 0.0));
    assert!(triangles.iter().map(upwards).sum::<f32>() > 30.0);
}

#[test]
fn a_wall_that_is_rolled_onto_its_side_still_blocks() {
    let mut game = in_3d();
    let rolled = on_ground(0.0, -3.0)
        .with_rotation(Quat::from_rotation_z(FRAC_PI_2))
        .with_scale(vec3(2.0, 6.0, 0.2));
    game.add((Occluder::rectangle(Vec2::ONE), rolled));
    game.add((Observer::new(20.0), on_ground(0.0, 0.0)));
    let rats = [5.0, 7.0].map(|x| game.add((Target, on_ground(x, -6.0))));
    game.update();
    assert_eq!(rats.map(|rat| game.is_visible(rat)), [false, true]);
}

#[test]
fn an_armature_that_is_turned_about_x_looks_forward() {
    for angle in [FRAC_PI_2, -FRAC_PI_2] {
        let mut game = in_3d();
        let body = game.add(on_ground(0.0, 0.0).looking_to(Vec3::NEG_X, Vec3::Y));
        let armature = Transform::from_rotation(Quat::from_rotation_x(angle));
        game.add((Observer::new(6.0).with_fov_degrees(40.0), armature, ChildOf(body)));
        let rat = game.add((Target, on_ground(-4.0, 0.0)));
        game.update();
        assert!(game.is_visible(rat));
    }
}
