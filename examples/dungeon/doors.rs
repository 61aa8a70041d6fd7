//! A door is a tile that is `Opaque` while it is shut.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::common::art::Art;

#[derive(Component)]
pub struct Door;

/// Opens or shuts the door on a tile, if there is one.
#[derive(Event)]
pub struct Swing {
    pub tile: IVec2,
    pub open: bool,
}

pub fn plugin(app: &mut App) {
    app.add_observer(swing);
}

fn swing(
    swing: On<Swing>,
    mut doors: Query<(Entity, &TilePos, &mut TileTextureIndex), With<Door>>,
    mut commands: Commands,
) {
    for (door, tile, mut texture) in &mut doors {
        if UVec2::from(tile).as_ivec2() != swing.tile {
            continue;
        }
        // The plugin notices the change, and updates every view that the door is in.
        if swing.open {
            commands.entity(door).remove::<Opaque>();
            texture.0 = Art::OpenDoor as u32;
        } else {
            commands.entity(door).insert(Opaque);
            texture.0 = Art::Door as u32;
        }
    }
}
