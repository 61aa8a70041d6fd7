//! Fog on a project made in LDtk. Its levels adjoin, and you see from one into the next.

mod common;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_sightline::{FogOverlay, Observer, SightWorld, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
};

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("ldtk"), LdtkPlugin, SightlinePlugin::default(), glue))
        .insert_resource(LevelSelection::index(0))
        .add_systems(
            Startup,
            (setup, hud::spawn("WASD or arrows: walk. The gate leads to the keep.")),
        )
        .add_systems(Update, (walk, follow_level, write_status))
        .run()
}

#[derive(Bundle, LdtkIntCell, Default)]
struct Wall {
    opaque: Opaque,
}

/// All that joins the two crates, apart from the `SightWorld`.
fn glue(app: &mut App) {
    app.insert_resource(LdtkSettings {
        level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation {
            load_level_neighbors: true,
        },
        ..default()
    })
    .register_ldtk_int_cell_for_layer::<Wall>("Walls", 1)
    .add_systems(Update, name_levels);
}

/// Levels need no name. With one, `Sight::map_of` says which level the player is in.
fn name_levels(levels: Query<(Entity, &LevelIid), Added<LevelIid>>, mut commands: Commands) {
    for (level, id) in &levels {
        commands.entity(level).insert(SightMap::named(id.as_str()));
    }
}

fn setup(assets: Res<AssetServer>, sheet: Res<Sheet>, mut commands: Commands) {
    let project = LdtkWorldBundle { ldtk_handle: assets.load("keep.ldtk").into(), ..default() };
    commands.spawn((project, SightWorld::default(), FogOverlay::default()));
    commands.spawn((
        (sheet.sprite(Art::Hero), Observer::new(11.5)),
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
    common::slide(&mut player, step, 5.0, |at| sight.is_wall(at) == Ok(true));
}

/// The loader keeps the selected level and its neighbours.
fn follow_level(
    sight: Sight,
    player: Single<Entity, With<Observer>>,
    mut level: ResMut<LevelSelection>,
) {
    if let Some(name) = sight.map_of(*player).filter(|name| !name.is_empty()) {
        level.set_if_neq(LevelSelection::iid(name));
    }
}

fn write_status(explored: Res<Explored>, mut status: Single<&mut Text, With<Status>>) {
    let (tiles, levels) = (explored.total(Team(0)), explored.maps().count());
    status.set_if_neq(Text(format!("Explored: {tiles} tiles   Levels seen: {levels}")));
}
