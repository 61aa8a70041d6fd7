//! Doors open for whoever comes near, and swing shut again. A shut one blocks sight and light, and
//! muffles noise.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Play,
    common::{
        art::{Art, Sheet, TILE},
        plan::on_tile,
    },
    guards::Guard,
    manor::MANOR,
    saves::Saved,
    thief::Thief,
};

/// How near someone must come for a door to open.
const OPENING_DISTANCE: f32 = 0.95 * TILE;
/// How long a door stays open after they have left.
const OPEN_SECONDS: f32 = 0.8;

#[derive(Component, Clone)]
pub struct Door {
    pub seconds_until_shut: f32,
}

impl Door {
    pub fn is_open(&self) -> bool {
        self.seconds_until_shut > 0.0
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, swing.in_set(Play::Manor));
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    for (at, _) in MANOR.tiles().filter(|&(_, symbol)| symbol == 'D') {
        commands.spawn((
            // Blocks the tile that the door stands on, until `swing` removes it.
            Opaque,
            // Noise gets through a shut door, but carries 3 tiles less far.
            Muffles(3.0),
            // Guards who search know that the thief can walk through.
            Passage::Door,
            (Saved, Door { seconds_until_shut: 0.0 }, sheet.sprite(Art::Door), on_tile(at, 1.0)),
        ));
    }
}

fn swing(
    time: Res<Time>,
    people: Query<&Transform, Or<(With<Thief>, With<Guard>)>>,
    mut doors: Query<(Entity, &mut Door, &Transform, Has<Opaque>)>,
    mut commands: Commands,
) {
    for (entity, mut door, transform, is_opaque) in &mut doors {
        let at = transform.translation.xy();
        if people.iter().any(|person| person.translation.xy().distance(at) < OPENING_DISTANCE) {
            door.seconds_until_shut = OPEN_SECONDS;
        } else {
            door.seconds_until_shut = (door.seconds_until_shut - time.delta_secs()).max(0.0);
        }

        if door.is_open() && is_opaque {
            commands.entity(entity).remove::<Opaque>();
        } else if !door.is_open() && !is_opaque {
            commands.entity(entity).insert(Opaque);
        }
    }
}
