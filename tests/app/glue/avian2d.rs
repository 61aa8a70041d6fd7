//! Colliders of avian2d.

use std::{f32::consts::TAU, time::Instant};

use avian2d::{
    parry::{self, shape::SharedShape},
    prelude::*,
};
use bevy::ecs::system::SystemState;
use bevy_ecs_tiled::prelude::*;

use crate::{counting_allocator::Usage, harness::*, loading::Folder};

fn game_with(sight: SightlinePlugin, colliders: Avian2dSightPlugin) -> Game {
    let mut game = Game::with((PhysicsPlugins::default(), sight, colliders));
    game.app.finish();
    game.insert_resource(Gravity::ZERO);
    game
}

fn game() -> Game {
    game_with(default(), default())
}

const KINDS: usize = 17;

fn collider_of_kind(kind: usize) -> Collider {
    let star = [(-1.5, -1.0), (0.0, -0.2), (1.5, -1.0), (0.0, 1.5)].map(Vec2::from).to_vec();
    let [a, b, c] = [star[0], star[2], star[3]];
    match kind {
        0 => Collider::circle(1.0),
        1 => Collider::rectangle(2.5, 1.0),
        2 => Collider::capsule(0.5, 2.0),
        3 => Collider::segment(a, c),
        4 => Collider::triangle(a, b, c),
        5 => Collider::ellipse(2.0, 0.4),
        6 => Collider::regular_polygon(1.3, 5),
        7 => Collider::round_rectangle(2.0, 1.0, 0.4),
        8 => SharedShape::convex_hull(&star).unwrap().into(),
        9 => SharedShape::round_triangle(a, b, c, 0.3).into(),
        10 => SharedShape::round_convex_hull(&star, 0.3).unwrap().into(),
        11 => Collider::polyline(star, Some(vec![[0, 1], [2, 3]])),
        12 => Collider::trimesh(star, vec![[0, 1, 3], [1, 2, 3]]),
        13 => Collider::heightfield(vec![0.0, 1.0, -0.5, 0.5], vec2(4.0, 1.0)),
        14 => Collider::voxels(
            Vec2::splat(0.7),
            &[ivec2(0, 0), ivec2(1, 0), ivec2(1, 1), ivec2(-2, 1)],
        ),
        15 => Collider::compound(vec![
            (vec2(-1.0, 0.5), 0.7, Collider::rectangle(1.5, 0.5)),
            (vec2(1.5, 0.0), 0.0, Collider::circle(0.5)),
            (vec2(0.0, -2.0), 2.0, Collider::triangle(a, b, c)),
        ]),
        _ => Collider::half_space(Vec2::Y),
    }
}

fn random_point(rng: &mut Rng) -> Vec2 {
    vec2(rng.f32(), rng.f32()) * 24.0 - 12.0
}

/// What avian's rays hit between two points, unless a line just beside that one has another answer.
fn hit_between(query: &SpatialQuery, from: Vec2, to: Vec2, margin: f32) -> Option<Option<Entity>> {
    let (direction, length) = Dir2::new_and_length(to - from).unwrap();
    let [left, middle, right] = [-margin, 0.0, margin].map(|aside| {
        let hit =
            query.cast_ray(from + direction.perp() * aside, direction, length, true, &default());
        hit.map(|hit| hit.entity)
    });
    (left == middle && middle == right).then_some(middle)
}

fn is_clear_place(query: &SpatialQuery, point: Vec2, margin: f32) -> bool {
    query.shape_intersections(&Collider::circle(margin), point, 0.0, &default()).is_empty()
}

fn ask_physics<T>(game: &mut Game, ask: impl FnOnce(&SpatialQuery) -> T) -> T {
    ask(&SystemState::<SpatialQuery>::new(game).get(game).unwrap())
}

#[test]
fn every_kind_of_collider_blocks_what_avians_own_rays_hit() {
    let mut blocked_by_kind = [0; KINDS];
    let mut clear_count = 0;
    for seed in first_seed()..first_seed() + steps(68) {
        let rng = &mut Rng::with_seed(seed);
        let mut game = game();
        let mut kinds = Vec::new();
        for kind in (0..5).map(|index| (seed as usize + 3 * index) % KINDS) {
            let scale = if rng.bool() { Vec2::ONE } else { vec2(rng.f32(), rng.f32()) + 0.6 };
            let place = Transform::from_translation(random_point(rng).extend(0.0))
                .with_rotation(Quat::from_rotation_z(rng.f32() * TAU))
                .with_scale(scale.extend(1.0));
            let body = game.add((RigidBody::Static, place));
            let holder = if rng.bool() { body } else { game.add((ChildOf(body), at(1.0, -0.5))) };
            game.set(holder, collider_of_kind(kind));
            kinds.push((holder, kind));
        }
        let units: Vec<_> = (0..14)
            .map(|index| {
                let point = random_point(rng);
                let unit =
                    game.add((Observer::new(40.0), Sees::default(), Target, at(point.x, point.y)));
                game.set_if(index % 2 == 0, unit, ExactSight);
                (unit, point)
            })
            .collect();

        // Physics has not had a step yet.
        update_sight(&mut game);
        let lists = |game: &Game| {
            Vec::from_iter(
                units.iter().map(|unit| game.the::<Sees>(unit.0).iter().collect::<Vec<_>>()),
            )
        };
        let at_first = lists(&game);
        game.run(2);
        assert_eq!(lists(&game), at_first, "seed {seed}");

        ask_physics(&mut game, |query| {
            let is_outside = |point| is_clear_place(query, point, 0.05);
            for (&(_, from), seen) in
                units.iter().zip(&at_first).filter(|(unit, _)| is_outside(unit.1))
            {
                for &(target, to) in
                    units.iter().filter(|other| other.1 != from && is_outside(other.1))
                {
                    // avian makes a stretched capsule of only 10 pieces, which it does to us too.
                    let Some(hit) = hit_between(query, from, to, 0.02) else { continue };
                    let kind = kinds.iter().find(|entry| Some(entry.0) == hit).map(|entry| entry.1);
                    assert_eq!(
                        seen.contains(&target),
                        hit.is_none(),
                        "seed {seed}, {from} to {to}, {kind:?}"
                    );
                    match kind {
                        Some(kind) => blocked_by_kind[kind] += 1,
                        None => clear_count += 1,
                    }
                }
            }
        });
        assert_eq!(warnings(), [""; 0]);
    }
    // A half-space has nobody on both of its sides.
    let is_covered = blocked_by_kind[..KINDS - 1].iter().all(|&count| count >= 20);
    assert!(is_covered && clear_count > 2000, "{blocked_by_kind:?}, {clear_count}");
}

/// A guard, a thief, and something between them.
fn standoff(game: &mut Game, between: impl Bundle) -> [Entity; 3] {
    [
        game.add((Observer::new(9.0), at(0, 0))),
        game.add((Target, at(6, 0))),
        game.add((between, at(3, 0))),
    ]
}

#[test]
fn a_half_space_hides_what_is_in_it() {
    let mut game = game();
    let [_, thief, _] = standoff(&mut game, Collider::half_space(Vec2::NEG_X));
    let beside = game.add((Target, at(2, 5)));
    game.update();
    assert_eq!([thief, beside].map(|unit| game.is_visible(unit)), [false, true]);
}

#[test]
fn it_follows_layers_sensors_disabling_and_removal_in_the_same_update() {
    let mut game = game_with(default(), Avian2dSightPlugin::new(0b101));
    let [guard, thief, wall] =
        standoff(&mut game, (RigidBody::Static, Collider::rectangle(1.0, 2.0)));
    let changes: [(fn(&mut EntityWorldMut), bool); 13] = [
        (|_| {}, false),
        (|wall| _ = wall.insert(Sensor), true),
        (|wall| _ = wall.remove::<Sensor>(), false),
        (|wall| _ = wall.insert(ColliderDisabled), true),
        (|wall| _ = wall.remove::<ColliderDisabled>(), false),
        (|wall| _ = wall.insert(CollisionLayers::new(0b10, 0b111)), true),
        (|wall| _ = wall.insert(CollisionLayers::new(0b110, 0)), false),
        (|wall| _ = wall.insert(Disabled), true),
        (|wall| _ = wall.remove::<Disabled>(), false),
        (|wall| _ = wall.insert(at(3, 2)), true),
        (|wall| _ = wall.insert(at(3, 2).with_scale(vec3(1.0, 3.0, 1.0))), false),
        (|wall| _ = wall.remove::<Collider>(), true),
        (|wall| _ = wall.insert(Collider::circle(1.0)), false),
    ];
    for (index, (change, is_seen)) in changes.into_iter().enumerate() {
        change(&mut game.entity_mut(wall));
        game.update();
        assert_eq!(game.is_visible(thief), is_seen, "change {index}");
    }
    assert_eq!(game.explain(guard, thief).blocking_entity, Some(wall));
    game.despawn(wall);
    game.update();
    assert!(game.is_visible(thief));
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_units_own_colliders_hide_it_from_nobody_and_what_is_behind_them_from_others() {
    let mut game = game();
    let guard = game.add((Observer::new(9.0), Team(1), Sees::default(), at(0, 0)));
    let knight = game.add((
        RigidBody::Kinematic,
        Observer::new(9.0),
        Target,
        Collider::circle(0.4),
        at(4, 0),
    ));
    game.add((ChildOf(knight), Collider::rectangle(0.1, 2.0), at(-1, 0)));
    let squire = game.add((Target, at(6, 0)));
    game.set(guard, Target);
    game.update();
    assert!(game.is_visible(guard), "he sees past his shield");
    assert_eq!(Vec::from_iter(game.the::<Sees>(guard).iter()), [knight]);
    assert!(game.is_visible(squire));
    let seeing = game.sight(|sight| sight.who_would_see(vec2(0.0, 4.0), Some(knight))).unwrap();
    assert_eq!(seeing, [guard]);
}

#[test]
fn a_collider_stops_light_and_noise_and_takes_a_height_and_muffling() {
    let mut game = game();
    let map = game.map(&["......."]);
    game.set(map, Ambient(0.0));
    let [guard, thief, wall] = standoff(&mut game, Collider::rectangle(0.2, 9.0));
    game.set(
        guard,
        (Hearing::default(), LightSource::new(20.0), Perception::default().with_dark_range(9.0)),
    );
    let sense = |game: &mut Game| {
        game.update();
        game.sight(|sight| {
            let is_heard = sight.explain_noise(&Noise::new(thief, 9.0), guard).unwrap().is_heard;
            [sight.light_at(thief).unwrap() > 0.0, is_heard]
        })
    };
    assert_eq!(sense(&mut game), [false, false]);
    game.set(wall, Muffles(1.0));
    assert_eq!(sense(&mut game), [false, true]);
    game.set(wall, Height(0.5));
    assert_eq!(sense(&mut game), [true, true]);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn sight_in_the_schedule_of_physics_sees_where_its_step_has_left_things() {
    let mut game = game_with(SightlinePlugin::new(FixedPostUpdate), default());
    game.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
    let velocity = LinearVelocity(Vec2::Y * 20.0);
    let [_, thief, cart] =
        standoff(&mut game, (RigidBody::Kinematic, Collider::rectangle(1.0, 1.0), velocity));
    game.set(cart, (at(3, -2.1), Position::from_xy(3.0, -2.1)));
    let mut hidden_count = 0;
    for _ in 0..14 {
        game.update();
        let is_in_the_way = game.the::<Position>(cart).y.abs() <= 0.5;
        assert_eq!(game.is_visible(thief), !is_in_the_way);
        hidden_count += u32::from(is_in_the_way);
    }
    assert_eq!(hidden_count, 3);
}

#[test]
fn bodies_at_rest_are_not_read_again() {
    let allocations_among = |count: u16| {
        let mut game = game_with(SightlinePlugin::on_demand().single_threaded(), default());
        game.add((Observer::new(9.0), at(0, 0)));
        game.add((Target, at(1, 0)));
        for index in 0..count {
            let body = if index % 2 == 0 { RigidBody::Static } else { RigidBody::Dynamic };
            game.add((body, Collider::capsule(0.2, 0.4), at(3 + index % 20, 2 * (index / 20))));
        }
        let mut allocations = 0;
        for _ in 0..30 {
            game.update();
            let before = Usage::now().allocations;
            update_sight(&mut game);
            allocations = Usage::now().allocations - before;
        }
        allocations
    };
    // To read a collider takes several allocations.
    assert_eq!(allocations_among(200), allocations_among(2));
}

#[test]
fn a_shape_of_the_games_own_kind_hides_all_in_its_box_and_says_so() {
    use parry::{
        bounding_volume::{Aabb, BoundingSphere},
        mass_properties::MassProperties,
        query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection},
        shape::{Ball, FeatureId, Shape, ShapeType, TypedShape},
    };

    #[derive(Clone)]
    struct Maze(Ball);

    impl RayCast for Maze {
        fn cast_local_ray_and_get_normal(
            &self,
            ray: &Ray,
            reach: f32,
            solid: bool,
        ) -> Option<RayIntersection> {
            self.0.cast_local_ray_and_get_normal(ray, reach, solid)
        }
    }

    impl PointQuery for Maze {
        fn project_local_point(&self, point: Vec2, solid: bool) -> PointProjection {
            self.0.project_local_point(point, solid)
        }

        fn project_local_point_and_get_feature(&self, point: Vec2) -> (PointProjection, FeatureId) {
            self.0.project_local_point_and_get_feature(point)
        }
    }

    impl Shape for Maze {
        fn compute_local_aabb(&self) -> Aabb {
            self.0.local_aabb()
        }

        fn compute_local_bounding_sphere(&self) -> BoundingSphere {
            self.0.local_bounding_sphere()
        }

        fn clone_dyn(&self) -> Box<dyn Shape> {
            Box::new(self.clone())
        }

        fn scale_dyn(&self, _: Vec2, _: u32) -> Option<Box<dyn Shape>> {
            None
        }

        fn mass_properties(&self, density: f32) -> MassProperties {
            self.0.mass_properties(density)
        }

        fn shape_type(&self) -> ShapeType {
            ShapeType::Custom
        }

        fn as_typed_shape(&self) -> TypedShape<'_> {
            TypedShape::Custom(self)
        }

        fn ccd_thickness(&self) -> f32 {
            self.0.radius
        }

        fn ccd_angular_thickness(&self) -> f32 {
            TAU
        }
    }

    let mut game = game();
    let maze = Collider::from(SharedShape::new(Maze(Ball::new(2.0))));
    let [_, behind, _] = standoff(&mut game, (Name::new("maze"), maze));
    game.add((Observer::new(9.0), at(2, 0)));
    let [inside, outside] = [at(3, 1), at(0, 3)].map(|place| game.add((Target, place)));
    game.run(3);
    assert_eq!([behind, inside, outside].map(|unit| game.is_visible(unit)), [false, false, true]);
    assert_one_warning(&["maze", "unknown kind", "simpler collider"]);
}

/// A room with a pillar in it, a wall with a corner, and a lone block.
const PLAN: [&str; 9] = [
    "..............",
    ".#######..#...",
    ".#.....#..#...",
    ".#..#..#..###.",
    ".#.....#......",
    ".#######......",
    "..........#...",
    "..............",
    "..............",
];

fn tiled_map() -> String {
    let tiles: Vec<_> =
        PLAN.concat().chars().map(|symbol| if symbol == '#' { "2" } else { "1" }).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" orientation="orthogonal" renderorder="right-down" width="14" height="9" tilewidth="16" tileheight="16" infinite="0">
<tileset firstgid="1" name="tiles" tilewidth="16" tileheight="16" tilecount="40" columns="8"><image source="tiles.png" width="128" height="80"/>
<tile id="1"><objectgroup draworder="index" id="2"><object id="1" x="0" y="0" width="16" height="16"/></objectgroup></tile></tileset>
<layer id="1" name="Level" width="14" height="9"><data encoding="csv">{}</data></layer></map>"#,
        tiles.join(",")
    )
}

#[test]
fn the_colliders_of_a_tiled_map_block_from_its_first_frame() {
    use TiledPhysicsAvianBackend::{LineStrip, Polyline, Triangulation};

    let folder = Folder::new("colliders", &[("map.tmx", &tiled_map())]);
    for backend in [Polyline, LineStrip, Triangulation] {
        let loader = (
            TiledPlugin(TiledPluginConfig { tiled_types_export_file: None, ..default() }),
            TiledPhysicsPlugin::<TiledPhysicsAvianBackend>::default(),
            PhysicsPlugins::default(),
            Avian2dSightPlugin::default(),
        );
        let mut game = folder.game(default(), loader);
        game.set_frame_time(seconds(0.1));
        let map = game.resource::<AssetServer>().load("map.tmx");
        let settings = TiledPhysicsSettings { backend, ..default() };
        game.add((TiledMap(map), TilemapAnchor::None, settings, FogOfWar::default()));

        let rng = &mut Rng::with_seed(1);
        let mut units = Vec::new();
        while units.len() < 40 {
            let point = vec2(rng.f32() * 13.0, rng.f32() * 8.0);
            if PLAN[8 - point.y.round() as usize].as_bytes()[point.x.round() as usize] == b'.' {
                let place = at(16.0 * point.x, 16.0 * point.y);
                let eyes = (Observer::new(20.0), ExactSight, Sees::default(), Team(1));
                units.push((game.add((eyes, Target, place)), 16.0 * point));
            }
        }
        game.add((Observer::new(20.0), at(0, 80)));
        let prisoner = game.add((Target, at(32, 80)));
        let start = Instant::now();
        let mut frames_with_colliders = 0;
        while frames_with_colliders < 5 {
            assert!(start.elapsed() < seconds(60.0), "the level did not load");
            game.update();
            assert!(!game.is_visible(prisoner));
            frames_with_colliders += usize::from(!game.all_with::<Collider>().is_empty());
        }

        let mut counts = [0; 2];
        for &(observer, from) in &units {
            for &(target, to) in units.iter().filter(|other| other.0 != observer) {
                let Some(hit) = ask_physics(&mut game, |query| hit_between(query, from, to, 0.3))
                else {
                    continue;
                };
                let is_seen = game.the::<Sees>(observer).contains(target);
                assert_eq!(is_seen, hit.is_none(), "{backend:?}, {from} to {to}");
                counts[usize::from(is_seen)] += 1;
            }
        }
        assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
        // A solid wall is seen. One that is only an outline hides its own tile.
        let wall = if matches!(backend, Triangulation) { "VV." } else { "V.." };
        assert_eq!(game.fog()[5][..3], *wall);
        assert_eq!(warnings().iter().find(|line| line.contains("bevy_sightline")), None);
    }
}
