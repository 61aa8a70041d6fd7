//! The floors. Each is a map with its own name, so it keeps its fog while it is despawned.

use std::time::Duration;

use bevy::{camera::visibility::VisibilitySystems, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    common::{
        art::{Art, Sheet},
        plan::{self, Plan, on_tile},
    },
    doors::Door,
    hud::Minimap,
    monsters::monster,
    plans::{FLOORS, tile_art},
};

/// Which of [`FLOORS`] the player is on. Changing it builds that floor.
#[derive(Resource, Default)]
pub struct Depth(pub usize);

impl Depth {
    pub fn plan(&self) -> Plan {
        FLOORS[self.0].1
    }
}

#[derive(Component)]
pub struct Scroll;

/// The kinds of tile that the player remembers, for the minimap and for auto-explore.
pub const DOOR: Terrain = Terrain(1);
pub const STAIRS: Terrain = Terrain(2);

pub fn plugin(app: &mut App) {
    // A new floor is built after the game's systems, and in time to be placed and drawn in that frame.
    app.init_resource::<Depth>().add_systems(
        PostUpdate,
        build
            .run_if(resource_changed::<Depth>)
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate),
    );
}

/// Replaces the floor with the one that [`Depth`] names.
fn build(
    depth: Res<Depth>,
    sheet: Res<Sheet>,
    minimap: Res<Minimap>,
    old_floors: Query<Entity, With<SightMap>>,
    mut commands: Commands,
) {
    for floor in &old_floors {
        commands.entity(floor).despawn();
    }

    let (name, plan) = FLOORS[depth.0];
    let floor = commands
        .spawn((
            plan.tilemap(&sheet),
            // What was explored is kept under this name, so it is still there when the player returns.
            SightMap::named(name),
            // Darkens the tiles that are out of sight, and hides those that were never seen.
            FogOfWar::default().with_fade(Duration::from_millis(180)),
            // Draws the fog into the image of the minimap too.
            FogTexture::new(minimap.0.clone())
                .with_visible(Color::srgb(1.0, 0.9, 0.6))
                .with_explored(Color::srgb(0.55, 0.6, 0.75))
                .with_unexplored(Color::NONE)
                .with_walls(Color::srgb(0.4, 0.42, 0.55)),
            // Gives doors and stairs their own colours on the minimap.
            TerrainColors::default()
                .with(DOOR, Color::srgb(1.0, 0.55, 0.2))
                .with(STAIRS, Color::srgb(0.3, 1.0, 0.4)),
        ))
        .id();

    for (at, symbol) in plan.tiles() {
        let mut tile = commands.spawn(plan::tile(floor, at, tile_art(plan, at)));
        match symbol {
            '#' | 'o' => {
                // Walls and pillars block sight.
                tile.insert(Opaque);
            }
            '+' => {
                tile.insert(shut_door());
            }
            _ => spawn_contents(symbol, at, floor, &sheet, &mut commands),
        }
    }
}

fn shut_door() -> impl Bundle {
    (
        Door,
        // It blocks sight until `doors.rs` removes this.
        Opaque,
        // `Fog::frontier` knows that it can be opened, and so leads auto-explore to it.
        Passage::Door,
        // The player remembers that this tile is a door.
        DOOR,
        // A door that a skeleton opens out of sight still looks shut.
        LastSeenTexture::default(),
    )
}

/// Spawns what stands on a tile, if anything does: stairs, a scroll or a monster.
fn spawn_contents(symbol: char, at: IVec2, floor: Entity, sheet: &Sheet, commands: &mut Commands) {
    let fixture = |art| {
        (
            // It never moves, so it stays on the screen once its tile is explored.
            HideWhenUnexplored,
            // Out of sight, it is darkened like its tile.
            FogTint,
            (sheet.sprite(art), on_tile(at, 1.0)),
        )
    };
    let mut entity = match symbol {
        '>' => commands.spawn((fixture(Art::StairsDown), STAIRS)),
        '<' => commands.spawn((fixture(Art::StairsUp), STAIRS)),
        '?' => commands.spawn((fixture(Art::Scroll), Scroll, TilePos::from(at.as_uvec2()))),
        's' => commands.spawn(monster(sheet, Art::Slime, at)),
        'b' => commands.spawn(monster(sheet, Art::Bat, at)),
        'k' => commands.spawn(monster(sheet, Art::Skeleton, at)),
        _ => return,
    };
    entity.insert(ChildOf(floor));
}
