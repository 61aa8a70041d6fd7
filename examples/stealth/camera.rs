//! The vault's camera sweeps to and fro. It is deaf, and nearly blind in the dark.

use std::time::Duration;

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    GUARDS, Play,
    common::{
        art::{Art, Sheet},
        plan::on_tile,
    },
    manor::MANOR,
    saves::Saved,
};

/// The seconds for which the camera has swept. It is a component so that a quicksave holds it.
#[derive(Component, Clone)]
pub struct Sweep(f32);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, sweep.in_set(Play::Manor));
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) -> Result {
    let corner = MANOR.find('C').ok_or("the manor has no camera")?;
    commands.spawn((
        // With no `Facing`, the cone points along the entity's own +X axis.
        Observer::new(10.0).with_fov_degrees(40.0),
        ExactSight,
        GUARDS,
        // It hangs high on the wall, and so looks down over low cover.
        Height(2.0),
        // With the vault's lamp off, it sees only 2.5 tiles.
        Perception::default().with_dark_range(2.5),
        // Its meter fills much faster than a guard's.
        Awareness::new(Duration::from_millis(200)),
        (Name::new("Camera"), Saved, Sweep(0.0)),
        (sheet.sprite(Art::Camera), on_tile(corner, 2.0)),
    ));
    Ok(())
}

fn sweep(time: Res<Time>, camera: Single<(&mut Transform, &mut Sweep)>) {
    const MIDDLE_DEGREES: f32 = 218.0;
    const SWING_DEGREES: f32 = 20.0;

    let (mut transform, mut sweep) = camera.into_inner();
    sweep.0 += time.delta_secs();
    let degrees = MIDDLE_DEGREES + SWING_DEGREES * (sweep.0 * 1.1).sin();
    transform.rotation = Quat::from_rotation_z(degrees.to_radians());
}
