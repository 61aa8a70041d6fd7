//! The castle, as sight knows it: two storeys of tiles, with walls, windows, crates and stairs.
//!
//! The plugin never looks at a mesh. It gets all that it needs from the components here.

use std::time::Duration;

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    models,
    plan::{ARCH_HEIGHT, CRATE_HEIGHT, Floor, SIZE, WINDOW_SILL, WINDOW_TOP, step_height},
};

/// The tint of ground that is explored but out of sight.
pub const EXPLORED_TINT: Color = Color::srgb(0.42, 0.47, 0.66);

/// Marks the entity of a storey's map.
#[derive(Component)]
pub struct StoreyOf(pub Floor);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (build_storeys, models::spawn, scout_the_grounds).chain());
}

fn build_storeys(mut commands: Commands) {
    for floor in [Floor::Ground, Floor::Upper] {
        let symbol = |tile: UVec2| floor.symbol(tile.as_ivec2());
        commands.spawn((
            // A map with no tilemap. Each of its tiles is one world unit wide.
            SightMap::named(floor.name()),
            MapGrid::new(SIZE),
            // Stacks the map on the other at this height, so that sight passes between them.
            Storey::new(floor.height()),
            // The tiles that block sight at every height.
            MapWalls::from_fn(SIZE, |tile| "#OT".contains(symbol(tile))),
            // The tiles that have a floor. Sight passes up and down through the rest.
            MapFloor::from_fn(SIZE, |tile| symbol(tile) != ' '),
            // The stairs raise the ground.
            MapElevation::from_fn(SIZE, |tile| step_height(symbol(tile))),
            // The colours of the fog, which the camera's `DrawFog` draws.
            FogOfWar::default().with_explored(EXPLORED_TINT).with_fade(Duration::from_millis(250)),
            (StoreyOf(floor), Transform::IDENTITY, Visibility::default()),
        ));
        spawn_obstacles(floor, &mut commands);
    }
}

/// Spawns an entity for each tile that is more than a plain wall or a plain floor.
fn spawn_obstacles(floor: Floor, commands: &mut Commands) {
    for (tile, symbol) in floor.tiles() {
        let transform = Transform::from_xyz(tile.x as f32, 0.0, tile.y as f32);
        let place = (OnMap::new(floor.name()), transform);
        match symbol {
            // A window or an arch is a wall with a gap between two heights.
            'w' => commands.spawn((place, Opaque, Opening::new(WINDOW_SILL, WINDOW_TOP))),
            'A' => commands.spawn((place, Opaque, Opening::new(0.0, ARCH_HEIGHT))),
            // Sight passes over a crate.
            'x' => commands.spawn((place, Opaque, Height(CRATE_HEIGHT))),
            // Water blocks no sight, but guards who search know that nobody can cross it.
            '~' => commands.spawn((place, Passage::Barred)),
            _ => continue,
        };
    }
}

/// The thief has walked round the castle before, and knows all but what is inside its walls.
fn scout_the_grounds(mut explored: ResMut<Explored>) {
    let mut ground = explored.of_mut(Floor::Ground.name());
    ground.reveal(Area::All);
    ground.forget(Area::Rect(uvec2(10, 2).into(), uvec2(31, 12).into()));
}
