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

/// How many seconds it has swept for.
#[derive(Component, Clone)]
pub struct Sweep(f32);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, sweep.in_set(Play::Manor));
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) -> Result {
    let corner = MANOR.find('C').ok_or("the manor has no camera")?;
    commands.spawn((
        (Saved, Sweep(0.0), sheet.sprite(Art::Camera), on_tile(corner, 2.0), Height(2.0)),
        Name::new("Camera"),
        (
            Observer::new(10.0).with_fov_degrees(40.0),
            ExactSight,
            Perception::default().with_dark_range(2.5),
            GUARDS,
        ),
        Awareness::new(Duration::from_millis(200)),
    ));
    Ok(())
}

/// With no `Facing`, it looks along its own +X axis.
fn sweep(time: Res<Time>, camera: Single<(&mut Transform, &mut Sweep)>) {
    let (mut transform, mut sweep) = camera.into_inner();
    sweep.0 += time.delta_secs();
    transform.rotation = Quat::from_rotation_z((218.0 + 20.0 * (sweep.0 * 1.1).sin()).to_radians());
}
