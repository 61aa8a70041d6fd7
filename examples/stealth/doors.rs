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

/// The seconds for which it stays open.
#[derive(Component, Clone)]
pub struct Door(pub f32);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, swing.in_set(Play::Manor));
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    for (at, _) in MANOR.tiles().filter(|tile| tile.1 == 'D') {
        commands.spawn((
            Saved,
            Door(0.0),
            sheet.sprite(Art::Door),
            on_tile(at, 1.0),
            Opaque,
            Muffles(3.0),
            Passage::Door,
        ));
    }
}

fn swing(
    time: Res<Time>,
    people: Query<&Transform, Or<(With<Thief>, With<Guard>)>>,
    mut doors: Query<(Entity, &mut Door, &Transform, Has<Opaque>)>,
    mut commands: Commands,
) {
    for (entity, mut door, at, is_shut) in &mut doors {
        let is_near = |person: &Transform| {
            person.translation.xy().distance(at.translation.xy()) < 0.95 * TILE
        };
        door.0 =
            if people.iter().any(is_near) { 0.8 } else { (door.0 - time.delta_secs()).max(0.0) };
        match (is_shut, door.0 > 0.0) {
            (true, true) => _ = commands.entity(entity).remove::<Opaque>(),
            (false, false) => _ = commands.entity(entity).insert(Opaque),
            _ => {}
        }
    }
}
