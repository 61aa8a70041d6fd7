//! Fog on a project made in LDtk. Its levels adjoin, so that you see from one into the next, and a
//! cellar lies under them.
//!
//! Keys: WASD or the arrows walk.
//!
//! Where the plugin is used:
//!
//! - `glue.rs`: all that joins LDtk to sight. Copy it into your game.
//! - This file: fog on the project, the `Observer` and an automap in `setup`, and `Sight::is_wall` in `walk`.

#[path = "../common/mod.rs"]
mod common;
mod glue;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, PANEL, Status},
};
use glue::Depth;

const HELP: &str = "WASD or arrows: walk. The gate leads to the keep, and stairs to the cellar.";

/// How many tiles the automap shows, and the side of one in pixels.
const AUTOMAP: UVec2 = uvec2(61, 33);
const DOT: u32 = 4;

// The values of stairs in the project's layer "Walls".
const STAIRS_DOWN: i32 = 2;
const STAIRS_UP: i32 = 3;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("ldtk"), LdtkPlugin, SightlinePlugin::default(), glue::plugin))
        .register_ldtk_int_cell_for_layer::<StairsCell>("Walls", STAIRS_DOWN)
        .register_ldtk_int_cell_for_layer::<StairsCell>("Walls", STAIRS_UP)
        .add_systems(Startup, (setup, hud::spawn(HELP)))
        .add_systems(Update, (walk, take_stairs, write_status))
        .run()
}

fn setup(
    assets: Res<AssetServer>,
    sheet: Res<Sheet>,
    images: Res<Assets<Image>>,
    mut commands: Commands,
) {
    commands.spawn((
        LdtkWorldBundle { ldtk_handle: assets.load("keep.ldtk").into(), ..default() },
        // The levels under this entity are parts of a world, and not separate maps.
        SightWorld::default(),
        // Soft fog covers every level. All that is off the loaded levels looks unexplored.
        FogOverlay::default().with_fills_outside(true),
    ));

    let automap = images.reserve_handle();
    commands.spawn((
        Observer::new(11.5),
        // `glue.rs` puts the player on the map of this depth.
        Depth(0),
        // Draws the fog around the player into an image, and follows the player between depths.
        FogTexture::new(automap.clone())
            .with_size(AUTOMAP)
            .with_visible(Color::srgb(1.0, 0.9, 0.6))
            .with_explored(Color::srgb(0.55, 0.6, 0.75))
            .with_unexplored(PANEL)
            .with_walls(Color::srgb(0.4, 0.42, 0.55)),
        (Name::new("Knight"), sheet.sprite(Art::Hero)),
        Transform::from_xyz(24.5 * TILE, -8.0 * TILE, 10.0),
        children![common::camera(vec2(32.0, 18.0) * TILE)],
    ));

    commands.spawn((
        ImageNode::new(automap),
        Node {
            position_type: PositionType::Absolute,
            top: px(10),
            right: px(10),
            width: px(AUTOMAP.x * DOT),
            height: px(AUTOMAP.y * DOT),
            ..default()
        },
    ));
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    sight: Sight,
    mut player: Single<&mut Transform, With<Observer>>,
) {
    let direction = common::steering(&keys).as_vec2().normalize_or_zero();
    let step = direction * 5.0 * TILE * time.delta_secs();
    // `Sight` takes a position to be at the player's depth, whatever lies above or below.
    common::slide(&mut player, step, 5.0, |at| sight.is_wall(at) == Ok(true));
}

fn write_status(
    explored: Res<Explored>,
    sight: Sight,
    mut status: Single<&mut Text, With<Status>>,
) {
    if let Ok(floor) = sight.current_map() {
        status.set_if_neq(Text(format!("At {floor}: {} tiles explored", explored.count())));
    }
}

/// Stairs, with the change of depth that they make. They are hidden with their level.
#[derive(Component, Default)]
#[require(Visibility)]
struct Stairs(i32);

#[derive(Bundle, LdtkIntCell)]
struct StairsCell {
    #[with(stairs_of)]
    stairs: Stairs,
}

fn stairs_of(cell: IntGridCell) -> Stairs {
    Stairs(if cell.value == STAIRS_DOWN { -1 } else { 1 })
}

fn take_stairs(
    player: Single<(Entity, &Transform, &Depth), With<Observer>>,
    all_stairs: Query<(&Stairs, &GlobalTransform, &InheritedVisibility)>,
    mut was_on_stairs: Local<bool>,
    mut commands: Commands,
) {
    let (player, transform, depth) = *player;
    // The stairs at other depths are hidden, and do not count.
    let under_foot = all_stairs.iter().find(|(_, place, visibility)| {
        let distance = place.translation().xy().distance(transform.translation.xy());
        visibility.get() && distance < 0.6 * TILE
    });

    // The player arrives on the stairs that lead back, and must step off them first.
    if let Some((stairs, ..)) = under_foot
        && !*was_on_stairs
    {
        commands.entity(player).insert(Depth(depth.0 + stairs.0));
    }
    *was_on_stairs = under_foot.is_some();
}
