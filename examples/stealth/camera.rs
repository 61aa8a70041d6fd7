//! The vault's camera sweeps to and fro. It is nearly blind in the dark, and calls the guards.

use std::time::Duration;

use bevy::prelude::*;
use bevy_sightline::{DarkRange, DrawCone, ExactSight, Observer, prelude::*};

use crate::{
    GUARDS, Heist, Prop,
    common::{
        art::{Art, Sheet},
        plan::on_tile,
    },
    guards::Guard,
    manor::MANOR,
};

#[derive(Component)]
struct SecurityCamera;

pub fn plugin(app: &mut App) {
    app.add_systems(OnEnter(Heist::On), spawn).add_systems(Update, sweep);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) -> Result {
    let corner = MANOR.find('C').ok_or("the manor has no camera")?;
    commands
        .spawn((
            (Prop, SecurityCamera, sheet.sprite(Art::Camera), on_tile(corner, 2.0)),
            (Observer::new(10.0).with_fov_degrees(40.0), ExactSight, DarkRange::new(2.5), GUARDS),
            (Awareness::new(Duration::from_millis(250)), DrawCone::default()),
        ))
        .observe(raise_alarm);
    Ok(())
}

/// With no `Facing`, it looks along its own +X axis.
fn sweep(time: Res<Time>, mut camera: Single<&mut Transform, With<SecurityCamera>>) {
    let degrees = 218.0 + 28.0 * (time.elapsed_secs() * 1.1).sin();
    camera.rotation = Quat::from_rotation_z(degrees.to_radians());
}

fn raise_alarm(change: On<AlertnessChanged>, mut guards: Query<&mut Awareness, With<Guard>>) {
    if change.to == Alertness::Alerted {
        guards.iter_mut().for_each(|mut awareness| awareness.raise(change.target, 1.0));
    }
}
