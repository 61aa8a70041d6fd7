//! Push a crate across the warehouse, and stay in its shadow. Nothing here is marked as an obstacle: the
//! colliders of avian2d are what blocks sight. Run it with `--features avian2d`.
//!
//! Keys: WASD or the arrows walk and push.
//!
//! `Avian2dSightPlugin` in `main` is all that joins the two crates. `spawn_people` has the guards' eyes.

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

const HELP: &str = "WASD or arrows: walk and push";
const GUARDS: Team = Team(1);

#[derive(PhysicsLayer, Default)]
enum Layer {
    /// Every collider that names no layer: walls, pillars and crates.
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
        .add_plugins(SightlinePlugin::default())
        // Colliders on this layer block sight. People are on another, so they hide nobody.
        .add_plugins(Avian2dSightPlugin::new(Layer::Scenery))
        .insert_resource(Gravity::ZERO)
        .add_systems(Startup, (spawn_warehouse, spawn_people, hud::spawn(HELP)))
        .add_systems(Update, (walk, look_around, tell_progress))
        .add_observer(catch)
        .run()
}

fn spawn_people(sheet: Res<Sheet>, mut commands: Commands) {
    for (tile, symbol) in WAREHOUSE.tiles() {
        let place = plan::on_tile(tile, 5.0);
        if symbol == 'T' {
            commands.spawn((
                // The guards can see the thief.
                Target,
                (RigidBody::Dynamic, person_collider()),
                (Name::new("Thief"), Thief, sheet.sprite(Art::Thief), place),
            ));
        } else if symbol == 'G' {
            commands.spawn((
                // A cone of sight, which points along `Facing`.
                Observer::new(26.0).with_fov_degrees(55.0),
                Facing(Vec2::NEG_X),
                // Sight goes from exact position to exact position, and not from tile to tile.
                ExactSight,
                GUARDS,
                // A meter that fills while the thief is in view.
                Awareness::new(Duration::from_millis(700)),
                // Draws the cone, with the shadows of the colliders.
                DrawCone::new(AMBER_300.with_alpha(0.2))
                    .with_outline(AMBER_300.with_alpha(0.35), 0.4)
                    .with_awareness_color(RED_500.with_alpha(0.35)),
                (RigidBody::Static, person_collider()),
                (Name::new("Guard"), Guard, sheet.sprite(Art::Guard), place),
            ));
        }
    }
}

fn person_collider() -> impl Bundle {
    (
        Collider::circle(5.0),
        CollisionLayers::new(Layer::People, LayerMask::ALL),
        LockedAxes::ROTATION_LOCKED,
    )
}

/// Sends the thief back to the start when a guard's meter is full.
fn catch(
    change: On<AlertnessChanged>,
    mut thief: Single<&mut Transform, With<Thief>>,
    mut guards: Query<&mut Awareness>,
) {
    if change.to != Alertness::Alerted {
        return;
    }
    let Some(start) = WAREHOUSE.find('T') else { return };
    **thief = plan::on_tile(start, 5.0);
    for mut awareness in &mut guards {
        awareness.forget_position(change.target);
    }
}

/// `SeenBy` lists the teams that see the thief.
fn tell_progress(
    thief: Single<(&Transform, &SeenBy), With<Thief>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let (transform, seen_by) = *thief;
    let words = if WAREHOUSE.symbol(plan::tile_under(transform.translation.xy())) == '*' {
        "You have the gem!"
    } else if seen_by.contains(GUARDS) {
        "A guard sees you. Get behind something!"
    } else {
        "Reach the gem. Push a crate before you, and stay in its shadow."
    };
    status.set_if_neq(Text(words.into()));
}

fn spawn_warehouse(sheet: Res<Sheet>, mut commands: Commands) {
    let size = WAREHOUSE.size().as_vec2() * TILE;
    commands.spawn((common::camera(size + 4.0 * TILE), WAREHOUSE.middle()));

    // The map tells the plugin how large a tile is. None of its tiles is `Opaque`.
    let tilemap = commands.spawn((WAREHOUSE.tilemap(&sheet), SightMap::default())).id();

    let mut walls = Vec::new();
    for (tile, symbol) in WAREHOUSE.tiles() {
        let art = if symbol == '#' {
            WAREHOUSE.wall_art(tile)
        } else {
            plan::scatter(tile, &[Art::Slab, Art::Slab, Art::Slabs, Art::Flagstones])
        };
        commands.spawn(plan::tile(tilemap, tile, art));

        let place = plan::on_tile(tile, 3.0);
        match symbol {
            '#' => walls.push(tile),
            'o' => {
                let body = (RigidBody::Static, Collider::circle(7.0));
                commands.spawn((body, sheet.sprite(Art::Pillar), place));
            }
            'c' => {
                commands.spawn((
                    (RigidBody::Dynamic, Collider::rectangle(14.0, 14.0)),
                    (LinearDamping(8.0), AngularDamping(30.0)),
                    (sheet.sprite(Art::Crate), place.with_scale(vec3(2.0, 2.0, 1.0))),
                ));
            }
            '*' => {
                commands.spawn((sheet.sprite(Art::Gem), place));
            }
            _ => {}
        }
    }

    // All the walls are one collider. A voxel has its corner on the grid, and a tile its centre.
    let corner = Transform::from_xyz(-TILE / 2.0, -TILE / 2.0, 0.0);
    commands.spawn((RigidBody::Static, Collider::voxels(Vec2::splat(TILE), &walls), corner));
}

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

fn walk(keys: Res<ButtonInput<KeyCode>>, mut velocity: Single<&mut LinearVelocity, With<Thief>>) {
    velocity.0 = common::steering(&keys).as_vec2().normalize_or_zero() * 5.0 * TILE;
}

fn look_around(time: Res<Time>, mut guards: Query<(&Transform, &mut Facing), With<Guard>>) {
    for (transform, mut facing) in &mut guards {
        // The guards stand in different rows, so they do not turn together.
        let phase = transform.translation.y;
        facing.0 = -Vec2::from_angle(0.3 * ops::sin(0.6 * time.elapsed_secs() + phase));
    }
}
