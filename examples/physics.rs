//! Push a crate across the warehouse, and stay in its shadow. Nothing here is marked as an obstacle: the
//! colliders of avian2d are what blocks sight.

#[path = "common/mod.rs"]
mod common;

use std::time::Duration;

use avian2d::prelude::*;
use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ecs_tilemap::TilemapPlugin;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
    plan::{self, Plan},
};

/// `c` is a crate, `o` a pillar, `G` a guard, `T` the thief and `*` the gem.
const WAREHOUSE: Plan = Plan(&[
    "############################",
    "#.....#..............#.....#",
    "#..T..#....o.........#..*..#",
    "#.....#..............#.....#",
    "#..####.........c....###..##",
    "#..........................#",
    "#....c.....................#",
    "#......................G...#",
    "#.......c.......o..........#",
    "#..........................#",
    "#..c.......................#",
    "#..........o.......c.....G.#",
    "#..........................#",
    "############################",
]);

#[derive(PhysicsLayer, Default)]
enum Layer {
    #[default]
    Scenery,
    People,
}

#[derive(Component)]
struct Thief;

#[derive(Component)]
struct Guard;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("physics"), TilemapPlugin))
        .add_plugins(PhysicsPlugins::default().with_length_unit(TILE))
        .add_plugins((SightlinePlugin::default(), Avian2dSightPlugin::new(Layer::Scenery)))
        .insert_resource(Gravity::ZERO)
        .add_systems(
            Startup,
            (spawn_warehouse, spawn_people, hud::spawn("WASD or arrows: walk and push")),
        )
        .add_systems(Update, (walk, look_around, tell_progress))
        .add_observer(catch)
        .run()
}

fn spawn_warehouse(sheet: Res<Sheet>, mut commands: Commands) {
    let size = WAREHOUSE.size().as_vec2() * TILE;
    let middle = Transform::from_translation(((size - TILE) / 2.0).extend(0.0));
    commands.spawn((common::camera(size + 4.0 * TILE), middle));

    let tilemap = commands.spawn(WAREHOUSE.tilemap(&sheet)).insert(SightMap::default()).id();
    let mut walls = Vec::new();
    for (tile, symbol) in WAREHOUSE.tiles() {
        let floor = plan::scatter(tile, &[Art::Slab, Art::Slab, Art::Slabs, Art::Flagstones]);
        commands.spawn(plan::tile(
            tilemap,
            tile,
            if symbol == '#' { WAREHOUSE.wall_art(tile) } else { floor },
        ));
        let place = plan::on_tile(tile, 3.0);
        match symbol {
            '#' => walls.push(tile),
            'o' => {
                _ = commands.spawn((
                    RigidBody::Static,
                    Collider::circle(7.0),
                    sheet.sprite(Art::Pillar),
                    place,
                ))
            }
            '*' => _ = commands.spawn((sheet.sprite(Art::Gem), place)),
            'c' => {
                let body = (
                    RigidBody::Dynamic,
                    Collider::rectangle(14.0, 14.0),
                    LinearDamping(8.0),
                    AngularDamping(30.0),
                );
                commands.spawn((
                    body,
                    sheet.sprite(Art::Crate),
                    place.with_scale(vec3(2.0, 2.0, 1.0)),
                ));
            }
            _ => {}
        }
    }
    // A voxel has its corner on the grid, and a tile its centre.
    let corner = Transform::from_xyz(-TILE / 2.0, -TILE / 2.0, 0.0);
    commands.spawn((RigidBody::Static, Collider::voxels(Vec2::splat(TILE), &walls), corner));
}

fn spawn_people(sheet: Res<Sheet>, mut commands: Commands) {
    let body = || {
        (
            Collider::circle(5.0),
            CollisionLayers::new(Layer::People, LayerMask::ALL),
            LockedAxes::ROTATION_LOCKED,
        )
    };
    let cone = DrawCone::new(AMBER_300.with_alpha(0.2))
        .with_outline(AMBER_300.with_alpha(0.35), 0.4)
        .with_awareness_color(RED_500.with_alpha(0.35));
    for (tile, symbol) in WAREHOUSE.tiles() {
        let place = plan::on_tile(tile, 5.0);
        if symbol == 'T' {
            let looks = (Name::new("Thief"), sheet.sprite(Art::Thief), place);
            commands.spawn((Thief, Target, RigidBody::Dynamic, body(), looks));
        } else if symbol == 'G' {
            let eyes = (
                Observer::new(26.0).with_fov_degrees(55.0),
                ExactSight,
                Facing(Vec2::NEG_X),
                cone.clone(),
            );
            let mind = (Awareness::new(Duration::from_millis(700)), Team(1));
            let looks = (Name::new("Guard"), sheet.sprite(Art::Guard), place);
            commands.spawn((Guard, eyes, mind, RigidBody::Static, body(), looks));
        }
    }
}

fn walk(keys: Res<ButtonInput<KeyCode>>, mut velocity: Single<&mut LinearVelocity, With<Thief>>) {
    velocity.0 = common::steering(&keys).as_vec2().normalize_or_zero() * 5.0 * TILE;
}

fn look_around(time: Res<Time>, mut guards: Query<(&Transform, &mut Facing), With<Guard>>) {
    for (transform, mut facing) in &mut guards {
        let phase = transform.translation.y;
        facing.0 = -Vec2::from_angle(0.3 * ops::sin(0.6 * time.elapsed_secs() + phase));
    }
}

fn catch(
    change: On<AlertnessChanged>,
    mut thief: Single<&mut Transform, With<Thief>>,
    mut minds: Query<&mut Awareness>,
) {
    if let Some(start) = WAREHOUSE.find('T').filter(|_| change.to == Alertness::Alerted) {
        **thief = plan::on_tile(start, 5.0);
        for mut mind in &mut minds {
            mind.forget_position(change.target);
        }
    }
}

fn tell_progress(
    thief: Single<(&Transform, &SeenBy), With<Thief>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let (transform, seen_by) = *thief;
    let words = if WAREHOUSE.symbol(plan::tile_under(transform.translation.xy())) == '*' {
        "You have the gem!"
    } else if seen_by.contains(Team(1)) {
        "A guard sees you. Get behind something!"
    } else {
        "Reach the gem. Push a crate before you, and stay in its shadow."
    };
    status.set_if_neq(Text(words.into()));
}
