//! All that joins LDtk to sight. Each depth of the project is a world of its own, and the player is on one of them.

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_sightline::{Observer, prelude::*};

/// The depth that a level lies at, or that the player is on.
#[derive(Component, Clone, Copy, PartialEq, Eq)]
#[component(immutable)]
pub struct Depth(pub i32);

impl Depth {
    /// The name of its world.
    fn name(self) -> String {
        format!("depth {}", self.0)
    }
}

/// What the loader puts on each tile that has the value 1 in the layer "Walls".
#[derive(Bundle, LdtkIntCell, Default)]
struct Wall {
    opaque: Opaque,
}

pub fn plugin(app: &mut App) {
    // Levels lie where the editor has them, and their neighbours are loaded, so one can see into them.
    let level_spawn_behavior =
        LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: true };
    app.insert_resource(LdtkSettings { level_spawn_behavior, ..default() })
        .insert_resource(LevelSelection::index(0))
        .register_ldtk_int_cell_for_layer::<Wall>("Walls", 1)
        .add_systems(Update, (sort_levels, change_floor, follow_level, show_one_floor).chain());
}

/// Puts each new level into the world of its depth.
fn sort_levels(
    levels: Query<(Entity, &LevelIid), Added<LevelIid>>,
    project: Single<&LdtkProjectHandle>,
    projects: Res<Assets<LdtkProject>>,
    mut commands: Commands,
) {
    let Some(project) = projects.get(*project) else { return };
    for (entity, id) in &levels {
        if let Some(level) = project.get_raw_level_by_iid(id.get()) {
            let depth = Depth(level.world_depth);
            commands.entity(entity).insert((
                depth,
                // Levels whose worlds have one name are one space, so sight crosses between them.
                SightWorld::named(depth.name()),
                // With this, `Sight::map_at` says which level a place is in.
                SightMap::named(id.as_str()),
            ));
        }
    }
}

/// The player's floor becomes the current map, so fog, queries and the automap follow.
fn change_floor(
    player: Single<(Entity, &Depth), (With<Observer>, Changed<Depth>)>,
    mut commands: Commands,
) {
    let (player, depth) = *player;
    commands.entity(player).insert(OnMap::new(depth.name()));
}

/// Selects the level that the player is in. The loader keeps that and its neighbours, also those above and below.
fn follow_level(
    player: Single<(&Transform, &Depth), With<Observer>>,
    project: Single<&LdtkProjectHandle>,
    projects: Res<Assets<LdtkProject>>,
    mut selection: ResMut<LevelSelection>,
) {
    let Some(project) = projects.get(*project) else { return };
    let (transform, depth) = *player;
    // LDtk counts y downwards.
    let position = transform.translation.xy() * vec2(1.0, -1.0);
    for level in project.iter_raw_levels().filter(|level| level.world_depth == depth.0) {
        let corner = ivec2(level.world_x, level.world_y);
        let area = IRect::from_corners(corner, corner + ivec2(level.px_wid, level.px_hei));
        if area.as_rect().contains(position) {
            selection.set_if_neq(LevelSelection::iid(&level.iid));
            return;
        }
    }
}

/// Hides the levels at other depths. The plugin draws no fog on a level that is hidden.
fn show_one_floor(
    player: Single<&Depth, With<Observer>>,
    mut levels: Query<(&Depth, &mut Visibility), With<LevelIid>>,
) {
    for (depth, mut visibility) in &mut levels {
        visibility.set_if_neq(if depth == *player {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
}
