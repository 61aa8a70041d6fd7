//! Fog, masks, cones and ghosts on meshes.

use bevy::{
    camera::{Hdr, RenderTarget, ScalingMode},
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    mesh::{
        VertexAttributeValues,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
};

use super::{cameras::split_screen, studio::*};
use crate::{harness::*, storeys::storey};

fn dim() -> Color {
    FogOfWar::default().explored
}

fn on_ground(x: f32, z: f32) -> Transform {
    Transform::from_xyz(x, 0.0, z)
}

/// A camera that looks down at white ground from the south.
fn studio() -> Studio {
    let mut studio = Studio::with_game(game_on(SightPlane::XZ, true), 0.0, 0.0);
    for flat in [studio.camera, studio.ground] {
        studio.despawn(flat);
    }
    studio.camera = add_camera(&mut studio);
    studio.ground = add_box(&mut studio, vec3(9.0, -0.5, 9.0), vec3(60.0, 1.0, 60.0), Color::WHITE);
    studio
}

fn add_camera(studio: &mut Studio) -> Entity {
    let place = Transform::from_xyz(9.0, 26.0, 22.0).looking_at(vec3(9.0, 0.0, 9.0), Vec3::Y);
    let target = RenderTarget::from(studio.target.clone());
    studio.add((
        Camera3d::default(),
        DrawFog,
        Tonemapping::None,
        DebandDither::Disabled,
        target,
        place,
    ))
}

fn unlit(color: impl Into<Color>) -> StandardMaterial {
    StandardMaterial { unlit: true, ..color.into().into() }
}

fn add_box(studio: &mut Studio, centre: Vec3, size: Vec3, color: impl Into<Color>) -> Entity {
    let mesh = studio.resource_mut::<Assets<Mesh>>().add(Cuboid::from_size(size));
    let material = studio.resource_mut::<Assets<StandardMaterial>>().add(unlit(color));
    studio.add((Mesh3d(mesh), MeshMaterial3d(material), Transform::from_translation(centre)))
}

#[track_caller]
fn assert_at(picture: &Picture, place: (f32, f32, f32), color: impl Into<Color>) {
    let (pixel, color) = (picture.at_3d(place.into()), color.into().to_srgba());
    assert!(is_close(pixel, color), "{pixel:?} at {place:?} is not {color:?}");
}

/// A plain of which the west was explored, the middle is in sight and the east was never seen.
fn plain() -> (Studio, Entity) {
    let mut studio = studio();
    let map = studio.map(&["..................."; 19]);
    let player = studio.add((Observer::new(4.0), on_ground(2.0, 9.0)));
    studio.update();
    studio.set(player, on_ground(9.0, 9.0));
    (studio, map)
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn one_component_fogs_every_opaque_mesh_with_each_kind_of_camera() {
    let (mut studio, _) = plain();
    add_box(&mut studio, vec3(16.0, 2.0, 9.0), vec3(1.0, 4.0, 1.0), Srgba::RED);
    add_box(&mut studio, vec3(10.0, 1.0, 9.0), vec3(1.0, 2.0, 1.0), Srgba::RED);
    let camera = studio.camera;
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 24.0 };
    for kind in 0..4 {
        match kind {
            1 => studio.set(camera, Hdr),
            2 => studio.set(
                camera,
                Projection::from(OrthographicProjection {
                    scaling_mode,
                    ..OrthographicProjection::default_3d()
                }),
            ),
            3 => studio.set(camera, Msaa::Off),
            _ => {}
        }
        let picture = studio.photograph();
        assert_at(&picture, (8.0, 0.0, 8.0), Color::WHITE);
        assert_at(&picture, (2.0, 0.0, 9.0), dim());
        assert_at(&picture, (10.0, 1.5, 9.5), Srgba::RED);
        // This column of the picture runs through the hidden pillar.
        assert!(
            picture
                .colors()
                .skip(PIXELS as usize - 45)
                .step_by(PIXELS as usize)
                .all(|color| color == [0; 3])
        );
        assert_at(&picture, (16.0, 3.5, 9.5), Color::BLACK);
        assert_at(&picture, (9.0, 0.0, -2.0), Color::BLACK);
    }
    studio.unset::<DrawFog>(camera);
    assert_at(&studio.photograph(), (16.0, 3.5, 9.5), Srgba::RED);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn it_has_the_styles_of_2d() {
    let (mut studio, map) = plain();
    let ground = studio.ground;
    let red = studio.resource_mut::<Assets<StandardMaterial>>().add(unlit(Srgba::RED));
    studio.set(ground, MeshMaterial3d(red));
    let style =
        FogOverlay::default().with_unexplored(FogFill::color(Srgba::BLUE)).with_saturation(0.3);
    studio.set(map, (style, FogOfWar::default().with_explored(Color::WHITE)));
    let picture = studio.photograph();
    assert_at(&picture, (9.0, 0.0, 9.0), Srgba::RED);
    assert_at(&picture, (2.0, 0.0, 9.0), Srgba::rgb_u8(178, 108, 108));
    assert_at(&picture, (16.0, 0.0, 9.0), Srgba::BLUE);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_wall_is_lit_on_the_side_that_is_seen() {
    let mut studio = studio();
    studio.add((MapGrid::new(uvec2(19, 19)), MapWalls::from_fn(uvec2(19, 19), |tile| tile.y == 9)));
    add_box(&mut studio, vec3(9.0, 1.5, 9.0), vec3(19.0, 3.0, 1.0), Srgba::RED);
    let player = studio.add((Observer::new(6.0), on_ground(9.0, 7.0)));
    let picture = studio.photograph();
    assert_at(&picture, (9.0, 3.0, 9.0), Srgba::RED);
    assert_at(&picture, (9.0, 1.5, 9.5), Color::BLACK);
    studio.set(player, on_ground(9.0, 11.0));
    assert_at(&studio.photograph(), (9.0, 1.5, 9.5), Srgba::RED);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn each_storey_has_its_own_fog_and_a_camera_can_leave_the_upper_one_out() {
    let mut studio = studio();
    storey(&mut studio, "street", 0.0, &["..................."; 19]);
    let mut rows = ["___________________"; 19];
    rows[4..=8].fill("_______....._______");
    let roof = storey(&mut studio, "roof", 3.0, &rows);
    let slab = add_box(&mut studio, vec3(9.0, 2.9, 6.0), vec3(5.0, 0.2, 5.0), Srgba::RED);
    studio.set(roof, (Visibility::default(), Transform::IDENTITY));
    studio.set(slab, ChildOf(roof));
    add_box(&mut studio, vec3(14.0, 2.5, 10.0), vec3(1.0, 5.0, 1.0), Srgba::BLUE);
    let player = studio.add((Observer::new(9.0), AltitudeFromTransform, on_ground(9.0, 7.0)));
    let picture = studio.photograph();
    assert_at(&picture, (9.0, 3.0, 6.0), Color::BLACK);
    assert_at(&picture, (9.0, 0.0, 8.0), Color::WHITE);
    assert_at(&picture, (14.0, 4.5, 10.5), Srgba::BLUE);

    studio.set(player, Transform::from_xyz(9.0, 3.0, 6.0));
    let picture = studio.photograph();
    assert_at(&picture, (9.0, 3.0, 6.0), Srgba::RED);
    assert_at(&picture, (9.0, 0.0, 8.0), dim());

    let camera = studio.camera;
    studio.set(camera, CameraStorey::named("street"));
    assert_at(&studio.photograph(), (9.0, 3.0, 6.0), dim());
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_mask_makes_the_line_of_sight_crisp() {
    let (mut studio, _) = plain();
    let camera = studio.camera;
    studio.unset::<DrawFog>(camera);
    studio.set(camera, SightMask::default());
    studio.add((Occluder::segment(Vec2::ZERO, Vec2::Y * 5.0), on_ground(10.2, 9.0)));
    let picture = studio.photograph();
    for (x, z, color) in [
        (12.0, 8.75, Color::WHITE),
        (12.0, 9.25, Color::BLACK),
        (10.0, 11.0, Color::WHITE),
        (10.4, 11.0, Color::BLACK),
    ] {
        assert_at(&picture, (x, 0.0, z), color);
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_cone_lies_on_the_ground_and_on_a_crate_but_not_on_its_side() {
    let mut studio = studio();
    let camera = studio.camera;
    studio.unset::<DrawFog>(camera);
    studio.map(&["..................."; 19]);
    studio.add((Opaque, Covers(uvec2(3, 1)), Height(0.8), on_ground(9.0, 10.0)));
    add_box(&mut studio, vec3(9.0, 0.4, 10.0), vec3(3.0, 0.8, 1.0), Color::WHITE);
    let look = DrawCone::new(Srgba::RED).with_zone_color(Srgba::BLUE).with_zone_height(0.3);
    studio.add((
        Observer::new(12.0).with_fov_degrees(80.0),
        ExactSight,
        look,
        on_ground(9.0, 16.0),
    ));
    let picture = studio.photograph();
    assert_at(&picture, (9.0, 0.0, 13.0), Srgba::BLUE);
    assert_at(&picture, (9.0, 0.0, 7.5), Srgba::RED);
    assert_at(&picture, (9.0, 0.8, 10.0), Srgba::BLUE);
    assert_at(&picture, (9.0, 0.4, 10.5), Color::WHITE);
    assert_at(&picture, (3.0, 0.0, 14.0), Color::WHITE);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_ghost_keeps_the_meshes_of_a_scene_in_their_pose() {
    let (mut studio, _) = plain();
    let guard =
        studio.add((HideWhenUnseen, GhostModel::new(Srgba::BLUE), Team(1), on_ground(2.0, 9.0)));
    let body = add_box(&mut studio, Vec3::Y, Vec3::ONE, Srgba::RED);
    let hand = add_box(&mut studio, Vec3::ZERO, Vec3::ONE, Srgba::RED);
    let joint = studio.add((Transform::from_xyz(0.0, 1.0, 2.0), ChildOf(guard)));
    let mut skin = Mesh::from(Cuboid::default());
    skin.insert_attribute(
        Mesh::ATTRIBUTE_JOINT_INDEX,
        VertexAttributeValues::Uint16x4(vec![[0; 4]; 24]),
    );
    skin.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![Vec4::X; 24]);
    let skin = studio.resource_mut::<Assets<Mesh>>().add(skin);
    let inverse_bindposes =
        studio.resource_mut::<Assets<SkinnedMeshInverseBindposes>>().add(vec![Mat4::IDENTITY]);
    studio.set(
        hand,
        (Mesh3d(skin), SkinnedMesh { inverse_bindposes, joints: vec![joint] }, ChildOf(guard)),
    );
    studio.set(body, ChildOf(guard));
    let scout = studio.add((Observer::new(4.0), on_ground(2.0, 9.0)));
    let parts = [(2.0, 1.5, 9.0), (2.0, 1.5, 11.0)];
    let picture = studio.photograph();
    parts.into_iter().for_each(|part| assert_at(&picture, part, Srgba::RED));

    studio.despawn(scout);
    studio.run(2);
    studio.despawn(guard);
    let picture = studio.photograph();
    for part in parts {
        let [red, _, blue] = picture.at_3d(part.into());
        assert!(blue > 100 && red < 40, "{red} and {blue} at {part:?}");
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_restored_ghost_does_not_tell_how_its_target_has_turned_or_climbed() {
    let (mut studio, _) = plain();
    let guard =
        studio.add((HideWhenUnseen, GhostModel::new(Srgba::BLUE), Team(1), on_ground(2.0, 9.0)));
    let hand = add_box(&mut studio, vec3(0.0, 1.0, 2.0), Vec3::ONE, Srgba::RED);
    studio.set(hand, ChildOf(guard));
    let scout = studio.add((Observer::new(4.0), on_ground(2.0, 9.0)));
    studio.run(2);
    studio.despawn(scout);
    studio.run(2);
    let assert_ghost_is_as_seen = |studio: &mut Studio| {
        let [red, _, blue] = studio.photograph().at_3d(vec3(2.0, 1.5, 11.0));
        assert!(blue > 100 && red < 90, "{red} and {blue}");
    };

    let turned = Transform::from_xyz(1.0, 4.0, 2.0).with_rotation(Quat::from_rotation_y(2.0));
    studio.set(guard, turned);
    studio.run(2);
    let snapshot = SightSnapshot::capture(&mut studio);
    let text = serde_json::to_string(&snapshot).unwrap();
    serde_json::from_str::<SightSnapshot>(&text).unwrap().restore(&mut studio);
    assert_ghost_is_as_seen(&mut studio);

    studio.despawn(guard);
    snapshot.restore(&mut studio);
    assert_ghost_is_as_seen(&mut studio);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn water_has_fog_through_its_material() {
    let (mut studio, map) = plain();
    let fog =
        FogTexture::new(studio.resource::<Assets<Image>>().reserve_handle()).with_smooth(true);
    let base = StandardMaterial { alpha_mode: AlphaMode::Blend, ..unlit(Srgba::BLUE) };
    let water = FoggedMaterial { base, extension: FogExtension::new(&fog) };
    let water = studio.resource_mut::<Assets<FoggedMaterial>>().add(water);
    studio.set(map, fog);
    let sheet = add_box(&mut studio, vec3(9.0, 0.1, 9.0), vec3(30.0, 0.1, 3.0), Color::WHITE);
    studio.unset::<MeshMaterial3d<StandardMaterial>>(sheet);
    studio.set(sheet, MeshMaterial3d(water));
    let picture = studio.photograph();
    assert_at(&picture, (9.0, 0.15, 9.0), Srgba::BLUE);
    assert_at(&picture, (16.0, 0.15, 9.0), Color::BLACK);
    let [red, _, blue] = picture.at_3d(vec3(2.0, 0.15, 9.0));
    assert!(red == 0 && (40..220).contains(&blue), "{red} and {blue}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn on_a_split_screen_a_unit_and_its_shadow_show_only_to_the_team_that_sees_it() {
    let mut studio = studio();
    let cameras = [studio.camera, add_camera(&mut studio)];
    split_screen(&mut studio, cameras);
    studio.set(cameras[1], CameraTeam(Team(1)));
    studio.map(&["..................."; 19]);
    let (ground, lit) =
        (studio.ground, studio.resource_mut::<Assets<StandardMaterial>>().add(Color::WHITE));
    studio.set(ground, MeshMaterial3d(lit));
    let sun = DirectionalLight { shadow_maps_enabled: true, ..default() };
    studio.add((sun, Transform::default().looking_to(vec3(0.0, -1.0, 1.0), Vec3::Y)));
    let spy = add_box(&mut studio, vec3(9.0, 3.0, 8.0), Vec3::splat(1.5), Srgba::RED);
    studio.set(spy, (HideWhenUnseen, SightLayers(2), Team(2)));
    studio.add((Observer::new(5.0), on_ground(9.0, 10.0)));
    studio.add((
        Observer::new(5.0),
        Perception::default().with_notices(1),
        Team(1),
        on_ground(9.0, 10.0),
    ));

    let [first, second] = cameras.map(|camera| studio.photograph_with(camera));
    assert_at(&first, (9.0, 3.75, 8.0), Srgba::RED);
    assert_ne!(second.at_3d(vec3(9.0, 3.75, 8.0)), [255, 0, 0]);
    let [shaded, sunny] = [first, second].map(|picture| picture.at_3d(vec3(9.0, 0.0, 11.0))[0]);
    assert!(shaded < 128 && sunny > 200, "{shaded} and {sunny}");
}
