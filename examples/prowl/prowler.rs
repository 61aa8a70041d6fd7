//! The player, the flashlight and the camera.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Person,
    common::{
        self,
        art::{Art, Sheet, TILE},
        hud::Status,
    },
    depot::{Gem, place},
};

pub const START: Vec2 = vec2(17.0 * TILE, 14.0 * TILE);
const SOFTNESS: f32 = 0.9;

#[derive(Component)]
pub struct Prowler;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (walk, aim, press_switches, take_gems).chain());
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    let mask =
        SightMask::default().with_softness(SOFTNESS).with_color(Color::srgb(0.03, 0.04, 0.08));
    commands.spawn((
        (
            Prowler,
            Person,
            Target,
            sheet.sprite(Art::Thief),
            place(START.x / TILE, START.y / TILE, 7.0),
        ),
        (Name::new("Prowler"), Observer::new(22.0), ExactSight, Facing(Vec2::X)),
        Perception::default().with_dark_range(22.0),
        LightSource::new(11.0)
            .with_falloff(0.6)
            .with_fov_degrees(50.0)
            .with_color(Color::srgb(1.0, 0.98, 0.85)),
        children![(common::camera(vec2(32.0, 18.0) * TILE), mask)],
    ));
}

fn walk(
    (keys, time, sight): (Res<ButtonInput<KeyCode>>, Res<Time>, Sight),
    prowler: Single<(&mut Transform, &mut Facing), With<Prowler>>,
) {
    let (mut transform, mut facing) = prowler.into_inner();
    let Some(direction) = common::steering(&keys).as_vec2().try_normalize() else { return };
    facing.0 = facing.0.rotate_towards(direction, 9.0 * time.delta_secs());
    // What stops sight stops feet too, so the level needs no colliders.
    let from = transform.translation.xy();
    let is_solid = |at: Vec2| at != from && matches!(sight.cast_ray(from, at), Ok(Some(_)));
    common::slide(&mut transform, direction * 5.0 * TILE * time.delta_secs(), 4.0, is_solid);
}

/// The prowler is in the middle of the window.
fn aim(window: Single<&Window>, mut facing: Single<&mut Facing, With<Prowler>>) {
    let offset =
        window.cursor_position().map(|cursor| (cursor - window.size() / 2.0) * vec2(1.0, -1.0));
    if let Some(direction) = offset.and_then(Vec2::try_normalize) {
        facing.set_if_neq(Facing(direction));
    }
}

fn press_switches(
    keys: Res<ButtonInput<KeyCode>>,
    mut flashlight: Single<&mut LightSource, With<Prowler>>,
    mut mask: Single<&mut SightMask>,
) {
    if keys.just_pressed(KeyCode::KeyF) {
        flashlight.enabled ^= true;
    }
    if keys.just_pressed(KeyCode::Tab) {
        mask.softness = if mask.softness == 0.0.into() { SOFTNESS } else { 0.0 }.into();
    }
}

fn take_gems(
    prowler: Single<&Transform, With<Prowler>>,
    gems: Query<(Entity, &Transform), With<Gem>>,
    mut status: Single<&mut Text, With<Status>>,
    mut commands: Commands,
) {
    let is_near = |it: &Transform| it.translation.xy().distance(prowler.translation.xy()) < TILE;
    gems.iter().filter(|gem| is_near(gem.1)).for_each(|gem| commands.entity(gem.0).despawn());
    status.set_if_neq(Text(match gems.count() {
        0 => "You have every gem!".into(),
        left => format!("Gems left: {left}. Your own light gives you away."),
    }));
}
