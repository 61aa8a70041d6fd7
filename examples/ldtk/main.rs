//! Fog on a project made in LDtk. Its levels adjoin, so that you see from one into the next, and a
//! cellar lies under them. `glue.rs` joins the two crates.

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
    Stairs(if cell.value == 2 { -1 } else { 1 })
}

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("ldtk"), LdtkPlugin, SightlinePlugin::default(), glue::plugin))
        .register_ldtk_int_cell_for_layer::<StairsCell>("Walls", 2)
        .register_ldtk_int_cell_for_layer::<StairsCell>("Walls", 3)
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
    let project = LdtkWorldBundle { ldtk_handle: assets.load("keep.ldtk").into(), ..default() };
    commands.spawn((
        project,
        SightWorld::default(),
        FogOverlay::default().with_fills_outside(true),
    ));

    let automap = FogTexture::new(images.reserve_handle())
        .with_size(AUTOMAP)
        .with_visible(Color::srgb(1.0, 0.9, 0.6))
        .with_explored(Color::srgb(0.55, 0.6, 0.75))
        .with_unexplored(PANEL)
        .with_walls(Color::srgb(0.4, 0.42, 0.55));
    commands.spawn((
        ImageNode::new(automap.image.clone()),
        Node {
            position_type: PositionType::Absolute,
            top: px(10),
            right: px(10),
            width: px(AUTOMAP.x * DOT),
            height: px(AUTOMAP.y * DOT),
            ..default()
        },
    ));
    commands.spawn((
        (Name::new("Knight"), sheet.sprite(Art::Hero), Observer::new(11.5), Depth(0), automap),
        Transform::from_xyz(24.5 * TILE, -8.0 * TILE, 10.0),
        children![common::camera(vec2(32.0, 18.0) * TILE)],
    ));
}

fn walk(
    (keys, time, sight): (Res<ButtonInput<KeyCode>>, Res<Time>, Sight),
    mut player: Single<&mut Transform, With<Observer>>,
) {
    let step =
        common::steering(&keys).as_vec2().normalize_or_zero() * 5.0 * TILE * time.delta_secs();
    // A position is on the player's floor, whatever lies above or below.
    common::slide(&mut player, step, 5.0, |at| sight.is_wall(at) == Ok(true));
}

fn take_stairs(
    player: Single<(Entity, &Transform, &Depth), With<Observer>>,
    all_stairs: Query<(&Stairs, &GlobalTransform, &InheritedVisibility)>,
    mut was_on_stairs: Local<bool>,
    mut commands: Commands,
) {
    let (player, transform, depth) = *player;
    let under_foot = all_stairs.iter().find(|(_, place, visibility)| {
        visibility.get()
            && place.translation().xy().distance(transform.translation.xy()) < 0.6 * TILE
    });
    // The player arrives on the stairs that lead back, and must step off them first.
    if !std::mem::replace(&mut *was_on_stairs, under_foot.is_some())
        && let Some((stairs, ..)) = under_foot
    {
        commands.entity(player).insert(Depth(depth.0 + stairs.0));
    }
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
