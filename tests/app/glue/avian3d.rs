//! Colliders of avian3d.

use std::f32::consts::{FRAC_PI_2, TAU};

use avian3d::{parry::shape::SharedShape, prelude::*};
use bevy::ecs::system::SystemState;

use crate::harness::*;

fn game() -> Game {
    let sight = SightlinePlugin::default().with_plane(SightPlane::XZ);
    let mut game = Game::with((PhysicsPlugins::default(), sight, Avian3dSightPlugin::default()));
    game.app.finish();
    game
}

/// Its eye and its top are one tile over its feet.
fn unit(feet: Vec3) -> impl Bundle {
    (
        Observer::new(40.0),
        Sees::default(),
        Target,
        AltitudeFromTransform,
        Transform::from_translation(feet),
    )
}

fn sees(game: &Game, observer: Entity, target: Entity) -> bool {
    game.the::<Sees>(observer).contains(target)
}

/// One collider of all the triangles of some meshes, as a level's file has them.
fn trimesh(meshes: impl IntoIterator<Item = Mesh>) -> Collider {
    let mut corners = Vec::new();
    for mesh in meshes {
        corners.extend(mesh.triangles().unwrap().flat_map(|triangle| triangle.vertices));
    }
    let indices = (0..corners.len() as u32 / 3)
        .map(|index| [0, 1, 2].map(|corner| 3 * index + corner))
        .collect();
    Collider::trimesh(corners, indices)
}

fn block(min: [f32; 3], max: [f32; 3]) -> Mesh {
    let [min, max] = [min, max].map(Vec3::from);
    Mesh::from(Cuboid::from_size(max - min)).translated_by(min.midpoint(max))
}

const KINDS: usize = 14;

/// The kinds from here on are round, and block as their footprint if they are small.
const FIRST_ROUND: usize = 7;

fn collider_of_kind(kind: usize) -> Collider {
    let points =
        [(-2.0, 0.0, -1.0), (2.0, 0.0, -2.0), (0.0, 3.0, 0.0), (0.5, -0.5, 2.0)].map(Vec3::from);
    let [a, b, c, _] = points;
    match kind {
        0 => Collider::cuboid(4.0, 2.0, 3.0),
        1 => SharedShape::convex_hull(&points).unwrap().into(),
        2 => Collider::triangle(a, b, c),
        3 => trimesh([Torus::new(1.0, 2.5).mesh().major_resolution(8).minor_resolution(5).build()]),
        4 => trimesh([
            block([-3.0, 0.0, 0.0], [0.0, 3.0, 0.3]),
            block([0.0, 2.0, 0.0], [3.0, 3.0, 2.0]),
        ]),
        5 => Collider::voxels(
            Vec3::splat(1.5),
            &[ivec3(0, 0, 0), ivec3(1, 0, 0), ivec3(1, 1, 0), ivec3(-2, 0, 1)],
        ),
        6 => Collider::compound(vec![
            (vec3(-2.0, 0.0, 0.0), Quat::from_rotation_y(0.7), Collider::cuboid(2.0, 3.0, 0.5)),
            (vec3(1.0, 1.0, 0.0), Quat::from_rotation_z(0.5), Collider::cuboid(3.0, 0.3, 2.0)),
        ]),
        7 => Collider::sphere(1.8),
        8 => Collider::capsule(0.6, 3.0),
        9 => Collider::cylinder(1.5, 3.0),
        10 => Collider::cone(2.0, 4.0),
        11 => Collider::round_cuboid(2.0, 2.0, 2.0, 0.5),
        12 => SharedShape::round_cylinder(1.0, 1.5, 0.4).into(),
        _ => SharedShape::round_cone(1.5, 1.5, 0.4).into(),
    }
}

fn random_point(rng: &mut Rng, highest: f32) -> Vec3 {
    vec3(rng.f32() * 19.0, rng.f32() * highest, rng.f32() * 19.0)
}

/// Whether avian's rays hit something between two points, unless a line just beside that one has another answer.
fn hit_between(query: &SpatialQuery, from: Vec3, to: Vec3) -> Option<Option<Entity>> {
    // A curved solid is a little smaller to us, since we join points of its surface.
    const MARGIN: f32 = 0.07;
    let (direction, length) = Dir3::new_and_length(to - from).ok()?;
    let (across, up) = direction.any_orthonormal_pair();
    let cast = |aside: Vec3| {
        query.cast_ray(from + aside, direction, length, true, &default()).map(|hit| hit.entity)
    };
    let is_outside = |point| {
        query
            .shape_intersections(&Collider::sphere(0.1), point, Quat::IDENTITY, &default())
            .is_empty()
    };
    let hit = cast(Vec3::ZERO);
    let is_sure = [across, -across, up, -up].into_iter().all(|aside| cast(aside * MARGIN) == hit);
    (is_sure && is_outside(from) && is_outside(to)).then_some(hit)
}

#[test]
fn every_kind_of_collider_blocks_the_units_and_the_tiles_that_avians_own_rays_cannot_reach() {
    let mut blocked_by_kind = [0; KINDS];
    let mut clear_count = 0;
    for seed in first_seed()..first_seed() + steps(56) {
        let rng = &mut Rng::with_seed(seed);
        let mut game = game();
        game.add((SightMap::default(), MapGrid::new(uvec2(20, 20))));
        game.add((RigidBody::Static, Collider::half_space(Vec3::Y)));
        let mut kinds = Vec::new();
        for kind in (0..3).map(|index| (seed as usize + 2 * index) % KINDS) {
            let tilt = if rng.bool() { 0.0 } else { rng.f32() * TAU };
            let scale =
                if rng.bool() { Vec3::ONE } else { vec3(rng.f32(), rng.f32(), rng.f32()) + 0.8 };
            let place = Transform::from_translation(random_point(rng, 3.0))
                .with_rotation(Quat::from_euler(EulerRot::YXZ, rng.f32() * TAU, tilt, 0.0))
                .with_scale(scale);
            let body = game.add((RigidBody::Static, place));
            let holder = if rng.bool() {
                body
            } else {
                game.add((ChildOf(body), Transform::from_xyz(1.0, 0.5, 0.0)))
            };
            game.set(holder, collider_of_kind(kind));
            kinds.push((holder, kind));
        }
        let units: Vec<_> = (0..12)
            .map(|team| {
                let feet = random_point(rng, if team % 2 == 0 { 0.0 } else { 5.0 });
                let feet = feet.with_y(if feet.y < 0.1 { 0.0 } else { feet.y });
                (game.add((unit(feet), Team(team))), feet + Vec3::Y)
            })
            .collect();
        game.run(2);

        let mut lines = Vec::new();
        for (team, &(observer, eye)) in (0..).zip(&units) {
            for &(target, top) in &units {
                lines.push((eye, top, sees(&game, observer, target)));
            }
            for tile in (0..30).map(|_| uvec2(rng.u32(..20), rng.u32(..20))) {
                let is_seen =
                    game.resource::<VisibleTiles>().of(Team(team)).contains(tile) == Some(true);
                lines.push((eye, vec3(tile.x as f32, 1.0, tile.y as f32), is_seen));
            }
        }
        let mut state = SystemState::<SpatialQuery>::new(&mut game);
        let query = state.get(&game).unwrap();
        let has_capsule = kinds.iter().any(|&(_, kind)| kind == FIRST_ROUND + 1);
        for (from, to, is_seen) in lines {
            let Some(hit) = hit_between(&query, from, to) else { continue };
            let kind = kinds.iter().find(|entry| Some(entry.0) == hit).map(|entry| entry.1);
            // Only the capsule is so small that it may hide more.
            let is_right = is_seen == hit.is_none() || has_capsule && !is_seen;
            assert!(
                is_right,
                "seed {seed}, {from} to {to}, seen {is_seen}, hit {kind:?} of {kinds:?}"
            );
            match kind {
                Some(kind) => blocked_by_kind[kind] += 1,
                None => clear_count += usize::from(!has_capsule),
            }
        }
        assert_eq!(warnings(), [""; 0]);
    }
    assert!(
        blocked_by_kind.iter().all(|&count| count >= 20) && clear_count > 5000,
        "{blocked_by_kind:?}, {clear_count}"
    );
}

/// It covers x and z from 4.5 to 12.5. The wall at the low z has a doorway at x = 6, a window at x = 10, and one above that.
/// A stairwell is at x = 11 and 12, z = 11 and 12. The roof has two slopes.
fn house() -> Vec<Mesh> {
    let mut meshes = vec![
        block([4.4, 0.0, 12.4], [12.6, 6.0, 12.6]),
        block([4.4, 0.0, 4.4], [4.6, 6.0, 12.6]),
        block([12.4, 0.0, 4.4], [12.6, 6.0, 12.6]),
        block([4.5, 2.8, 4.5], [12.5, 3.0, 10.5]),
        block([4.5, 2.8, 10.5], [10.5, 3.0, 12.5]),
    ];
    let front = [
        ([4.4, 0.0], [5.5, 6.0]),
        ([5.5, 2.1], [6.5, 6.0]),
        ([6.5, 0.0], [9.5, 6.0]),
        ([9.5, 0.0], [10.5, 0.8]),
        ([9.5, 2.0], [10.5, 3.8]),
        ([9.5, 5.0], [10.5, 6.0]),
        ([10.5, 0.0], [12.6, 6.0]),
    ];
    meshes.extend(front.map(|([x0, y0], [x1, y1])| block([x0, y0, 4.4], [x1, y1, 4.6])));
    let gable = Triangle2d::new(vec2(-4.5, 0.0), vec2(4.5, 0.0), vec2(0.0, 3.0));
    meshes.push(Mesh::from(Extrusion::new(gable, 9.0)).translated_by(vec3(8.5, 6.0, 8.5)));
    meshes
}

/// As a file from a modelling program gives it: under a root, and in its own axes and units.
fn spawn_level(game: &mut Game, meshes: Vec<Mesh>) {
    let root = game.add((RigidBody::Static, Transform::from_xyz(-3.0, 0.0, -3.0)));
    let node = Transform::from_xyz(3.0, 0.0, 3.0)
        .with_rotation(Quat::from_rotation_x(-FRAC_PI_2))
        .with_scale(Vec3::splat(0.01));
    let into_node =
        Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2)).with_scale(Vec3::splat(100.0));
    game.add((
        ChildOf(root),
        node,
        trimesh(meshes.into_iter().map(|mesh| mesh.transformed_by(into_node))),
    ));
    game.add((
        ChildOf(root),
        Collider::cuboid(100.0, 1.0, 100.0),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
}

fn spawn_storeys(game: &mut Game) {
    let size = uvec2(18, 18);
    game.add((SightMap::default(), Storey::new(0.0), MapGrid::new(size)));
    game.add((
        SightMap::named("upstairs"),
        Storey::new(3.0),
        MapGrid::new(size),
        MapFloor::from_fn(size, |_| false),
    ));
}

#[test]
fn a_house_from_one_mesh_has_its_floors_doorways_and_windows_with_or_without_maps() {
    let lines = [
        ("through the doorway", [6.0, 0.0, 1.0], [6.0, 0.0, 8.0], true),
        ("through the window", [10.0, 0.0, 1.0], [10.0, 0.0, 8.0], true),
        ("at the wall between them", [8.0, 0.0, 1.0], [8.0, 0.0, 8.0], false),
        ("at the lintel", [6.0, 4.0, 2.0], [6.0, 0.0, 6.0], false),
        ("up at the upper sill", [10.0, 0.0, 0.0], [10.0, 3.0, 8.0], false),
        ("level with the upper window", [10.0, 3.0, 0.0], [10.0, 3.0, 8.0], true),
        ("straight up at the ceiling", [7.0, 0.0, 8.0], [7.0, 3.0, 8.0], false),
        ("slanting at the ceiling", [7.0, 0.0, 8.0], [9.0, 3.0, 7.0], false),
        ("up the stairwell", [12.0, 0.0, 12.0], [10.2, 3.0, 11.0], true),
        ("down at the roof", [8.0, 12.0, 8.0], [7.0, 3.0, 8.0], false),
        ("out of the attic", [8.0, 6.1, 8.0], [1.0, 7.0, 8.0], false),
        ("along the roof", [7.0, 8.1, 5.0], [6.0, 7.4, 11.0], true),
    ];
    for has_storeys in [false, true] {
        let mut game = game();
        spawn_level(&mut game, house());
        if has_storeys {
            spawn_storeys(&mut game);
        }
        let pairs =
            lines.map(|(_, from, to, _)| [from, to].map(|feet| game.add(unit(feet.into()))));
        for frame in 0..2 {
            game.update();
            for ((name, .., is_clear), [a, b]) in lines.into_iter().zip(pairs) {
                let seen = [sees(&game, a, b), sees(&game, b, a)];
                assert_eq!(seen, [is_clear; 2], "{name}, storeys {has_storeys}, frame {frame}");
            }
        }
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn an_upper_storey_takes_its_floor_from_colliders_for_fog_and_noise() {
    let mut game = game();
    spawn_storeys(&mut game);
    spawn_level(&mut game, house());
    let lodger = game.add((unit(vec3(7.0, 3.0, 8.0)), Hearing::default()));
    let porter = game.add((unit(vec3(8.0, 0.0, 8.0)), Hearing::default(), Team(1)));
    game.run(2);
    game.sight(|sight| {
        let is_air = |x, z| sight.is_open_air(SightPoint::on_map("upstairs", uvec2(x, z))).unwrap();
        assert_eq!([is_air(7, 8), is_air(11, 11), is_air(2, 2)], [false, true, true]);
        let is_heard = |place: Vec2, loudness, hearer| {
            sight
                .explain_noise(&Noise::new(SightPoint::on_map("", place), loudness), hearer)
                .unwrap()
                .is_heard
        };
        // The way upstairs is by the stairwell, and the way in from behind the house by the front.
        assert_eq!(
            [8.0, 16.0].map(|loudness| is_heard(vec2(7.0, 8.0), loudness, lodger)),
            [false, true]
        );
        assert_eq!(
            [12.0, 24.0].map(|loudness| is_heard(vec2(8.0, 14.0), loudness, porter)),
            [false, true]
        );
    });
    let visible = game.resource::<VisibleTiles>();
    assert_eq!(
        [visible.of("upstairs").contains((9, 9)), visible.of("").contains((9, 9))],
        [Some(true), Some(false)]
    );
}

#[test]
fn nothing_gets_out_of_a_closed_mesh_at_any_angle() {
    for seed in first_seed()..first_seed() + steps(12) {
        let rng = &mut Rng::with_seed(seed);
        let mut game = game();
        let room = match seed % 3 {
            0 => Mesh::from(Cuboid::new(8.0, 8.0, 8.0)),
            1 => Cylinder::new(4.0, 8.0).mesh().resolution(7).segments(3).build(),
            _ => Sphere::new(4.5).mesh().ico(1).unwrap(),
        };
        let tilt = [0.0, 1e-4, 0.01, 0.3][seed as usize / 3 % 4];
        let turn = Quat::from_euler(EulerRot::YXZ, rng.f32() * TAU, tilt, 0.0);
        let centre = vec3(10.0, 1.0, 10.0);
        let corners: Vec<_> = room
            .triangles()
            .unwrap()
            .map(|triangle| centre + turn * triangle.vertices[0])
            .collect();
        game.add((
            RigidBody::Static,
            trimesh([room]),
            Transform::from_translation(centre).with_rotation(turn),
        ));
        let prisoner =
            game.add((unit(centre - Vec3::Y), Hearing::default(), TargetRadius::new(0.4)));
        // Each looks right through a corner, where a crack would be.
        let eyes = corners
            .iter()
            .map(|&corner| centre + 1.7 * (corner - centre))
            .filter(|eye| eye.y > 1.1);
        let guards: Vec<_> = eyes.map(|eye| game.add((unit(eye - Vec3::Y), ExactSight))).collect();
        game.update();
        assert!(guards.len() > 4 && game.the::<Sees>(prisoner).is_empty(), "seed {seed}");
        assert!(!guards.iter().any(|&guard| sees(&game, guard, prisoner)), "seed {seed}");
        let noise = Noise::new(vec2(10.0, 2.0), 40.0);
        assert!(
            !game.sight(|sight| sight.explain_noise(&noise, prisoner)).unwrap().is_heard,
            "seed {seed}"
        );
    }
}

#[test]
fn a_radius_does_not_reach_through_a_wall_and_a_crate_is_cover_that_can_be_walked_round() {
    let mut game = game();
    game.add((SightMap::default(), MapGrid::new(uvec2(9, 9))));
    game.add((unit(vec3(0.0, 0.0, 4.0)), ExactSight));
    let wall = game.add((Collider::cuboid(0.05, 3.0, 3.0), Transform::from_xyz(4.5, 1.5, 4.0)));
    let thief =
        game.add((Target, Team(1), TargetRadius::new(0.45), Transform::from_xyz(4.7, 0.0, 4.0)));
    game.update();
    assert!(!game.is_visible(thief));

    game.set(wall, (Collider::cuboid(1.0, 0.8, 1.0), Transform::from_xyz(4.0, 0.4, 4.0)));
    game.set(thief, (TargetRadius::default(), Transform::from_xyz(3.0, 0.0, 4.0)));
    for (height, cover) in [(1.0, None), (0.5, Some(uvec2(5, 4)))] {
        game.set(thief, Height(height));
        game.update();
        let tile = game
            .sight(|sight| sight.nearest_unseen_tile(thief, Team(0), 3.0, Some(thief)))
            .unwrap();
        assert_eq!(tile.map(|tile| *tile), cover);
    }
}

#[test]
fn a_height_field_is_the_ground() {
    let mut game = game();
    game.add((SightMap::default(), MapGrid::new(uvec2(9, 9))));
    let ridge = [0.0, 3.0, 0.0].map(|height| vec![height; 3]).to_vec();
    let field = game.add((
        Collider::heightfield(ridge, vec3(8.0, 1.0, 8.0)),
        Transform::from_xyz(4.0, 0.0, 4.0),
    ));
    let [low, behind] = [0.0, 8.0].map(|at| game.add(unit(vec3(at, 0.0, at))));
    let on_top = game.add(unit(vec3(4.0, 3.0, 4.0)));
    game.update();
    assert_eq!([sees(&game, low, behind), sees(&game, low, on_top)], [false, true]);
    assert_eq!(game.sight(|sight| sight.elevation_at(uvec2(2, 2))), Ok(1.5));
    assert_eq!(game.resource::<VisibleTiles>().contains((4, 4)), Some(true));

    game.despawn(field);
    game.update();
    assert!(sees(&game, low, behind));
}

#[test]
fn a_mesh_past_the_limit_hides_all_in_its_box_and_says_so() {
    let mut game = game();
    let dome = trimesh([Sphere::new(5.0).mesh().uv(200, 200)]);
    game.add((Name::new("dome"), dome, Transform::IDENTITY));
    let units = [-1.0, 1.0, 7.0, 9.0].map(|x| game.add(unit(Vec3::X * x)));
    game.run(2);
    assert_eq!(
        [0, 1, 2].map(|index| sees(&game, units[index], units[index + 1])),
        [false, false, true]
    );
    assert_one_warning(&["dome", "65,536 triangles", "simpler collider"]);
}

#[test]
fn a_unit_in_a_cellar_with_no_storey_is_not_lifted_into_view() {
    let mut game = game();
    let [above, below] = [0.0, -3.0].map(|y| game.add(unit(vec3(y, y, 0.0))));
    game.run(2);
    assert!(!sees(&game, above, below) && !sees(&game, below, above));
    assert_one_warning(&["under the lowest ground", "negative height"]);
}

#[test]
fn sight_in_the_wrong_plane_gets_one_warning() {
    let mut game = Game::with((
        PhysicsPlugins::default(),
        SightlinePlugin::default(),
        Avian3dSightPlugin::default(),
    ));
    game.app.finish();
    game.add(Collider::sphere(1.0));
    game.add(Collider::sphere(2.0));
    game.run(2);
    assert_one_warning(&["another plane", "SightPlane::XZ"]);
}
