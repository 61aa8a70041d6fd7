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
    depot::Gem,
};

pub const START: Vec2 = vec2(17.0 * TILE, 14.0 * TILE);
/// How soft the edges of the mask's shadows are, until Tab makes them sharp.
const SOFTNESS: f32 = 0.9;
/// In tiles.
const SIGHT_RANGE: f32 = 22.0;
/// In tiles a second.
const WALK_SPEED: f32 = 5.0;
/// In radians a second.
const TURN_SPEED: f32 = 9.0;

#[derive(Component)]
pub struct Prowler;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (walk, aim, press_switches, take_gems).chain());
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    let camera = (
        // Covers every pixel that is out of the player's line of sight.
        SightMask::default().with_softness(SOFTNESS).with_color(Color::srgb(0.03, 0.04, 0.08)),
        common::camera(vec2(32.0, 18.0) * TILE),
    );
    commands.spawn((
        Observer::new(SIGHT_RANGE),
        // Sight starts at the prowler's exact position, and not at the centre of a tile.
        ExactSight,
        // The prowler sees as far in the dark as in the light.
        Perception::default().with_dark_range(SIGHT_RANGE),
        // The watchmen can see the prowler.
        Target,
        // The flashlight is a cone of light, which points along `Facing`.
        LightSource::new(11.0)
            .with_falloff(0.6)
            .with_fov_degrees(50.0)
            .with_color(Color::srgb(1.0, 0.98, 0.85)),
        Facing(Vec2::X),
        (Name::new("Prowler"), Prowler, Person),
        (sheet.sprite(Art::Thief), Transform::from_translation(START.extend(7.0))),
        children![camera],
    ));
}

fn press_switches(
    keys: Res<ButtonInput<KeyCode>>,
    mut flashlight: Single<&mut LightSource, With<Prowler>>,
    mut mask: Single<&mut SightMask>,
) {
    if keys.just_pressed(KeyCode::KeyF) {
        flashlight.enabled = !flashlight.enabled;
    }
    if keys.just_pressed(KeyCode::Tab) {
        let is_sharp = mask.softness == 0.0.into();
        let softness = if is_sharp { SOFTNESS } else { 0.0 };
        mask.softness = softness.into();
    }
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    sight: Sight,
    prowler: Single<(&mut Transform, &mut Facing), With<Prowler>>,
) {
    let (mut transform, mut facing) = prowler.into_inner();
    let Some(direction) = common::steering(&keys).as_vec2().try_normalize() else { return };
    facing.0 = facing.0.rotate_towards(direction, TURN_SPEED * time.delta_secs());

    // What stops sight stops feet too, so the level needs no colliders.
    let from = transform.translation.xy();
    let is_solid = |at: Vec2| at != from && matches!(sight.cast_ray(from, at), Ok(Some(_)));
    let step = direction * WALK_SPEED * TILE * time.delta_secs();
    common::slide(&mut transform, step, 4.0, is_solid);
}

/// Points the flashlight at the mouse.
fn aim(window: Single<&Window>, mut facing: Single<&mut Facing, With<Prowler>>) {
    let Some(cursor) = window.cursor_position() else { return };
    // The prowler is in the middle of the window, and a window's y points down.
    let offset = (cursor - window.size() / 2.0) * vec2(1.0, -1.0);
    if let Some(direction) = offset.try_normalize() {
        facing.set_if_neq(Facing(direction));
    }
}

fn take_gems(
    prowler: Single<&Transform, With<Prowler>>,
    gems: Query<(Entity, &Transform), With<Gem>>,
    mut status: Single<&mut Text, With<Status>>,
    mut commands: Commands,
) {
    for (gem, transform) in &gems {
        if transform.translation.xy().distance(prowler.translation.xy()) < TILE {
            commands.entity(gem).despawn();
        }
    }

    let text = match gems.count() {
        0 => "You have every gem!".into(),
        left => format!("Gems left: {left}. Your own light gives you away."),
    };
    status.set_if_neq(Text(text));
}
