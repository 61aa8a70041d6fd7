//! The player. Running is fast and loud. Crouching is silent, and low enough to hide behind a crate.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Heist, Play,
    common::{
        self,
        art::{Art, Sheet, TILE},
        plan::tile_under,
    },
    manor::{MANOR, VaultLamp, is_solid, place_of},
    saves::Saved,
    tricks::make_noise,
};

/// The height of one who crouches.
pub const CROUCHED: f32 = 0.4;

// In tiles a second.
const RUN: f32 = 4.2;
pub const SNEAK: f32 = 2.5;

/// The tiles from one footstep to the next.
const STRIDE: f32 = 1.3;

#[derive(Component, Clone, Default)]
pub struct Thief {
    pub has_gem: bool,
    pub is_crouching: bool,
    /// The way that it last moved.
    pub heading: Vec2,
    since_footstep: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (walk, hide, steal).chain().in_set(Play::Thief));
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        (Saved, Thief { heading: Vec2::Y, ..default() }, sheet.sprite(Art::Thief)),
        Transform::from_translation(place_of('@').extend(3.0)),
        (
            Name::new("Thief"),
            Target,
            TargetRadius::new(0.25),
            Concealment(0.0),
            Height(1.0),
            Conspicuous(1.0),
            // So guards who search also look behind crates.
            Fugitive::new(RUN).with_height(CROUCHED),
        ),
    ));
}

fn walk(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time>),
    thief: Single<(Entity, &mut Thief, &mut Transform)>,
    mut commands: Commands,
) {
    let (entity, mut thief, mut transform) = thief.into_inner();
    thief.is_crouching ^= keys.just_pressed(KeyCode::KeyC);
    let Some(heading) = common::steering(&keys).as_vec2().try_normalize() else { return };
    let tiles = if thief.is_crouching { SNEAK } else { RUN } * time.delta_secs();
    common::slide(&mut transform, heading * tiles * TILE, 0.25 * TILE, |at| {
        is_solid(tile_under(at))
    });

    thief.heading = heading;
    thief.since_footstep += if thief.is_crouching { 0.0 } else { tiles };
    if thief.since_footstep > STRIDE {
        thief.since_footstep = 0.0;
        let at = transform.translation.xy();
        make_noise(&mut commands, at, Noise::new(at, 7.0).by(entity));
    }
}

fn hide(thief: Single<(&Thief, &Transform, &mut Concealment, &mut Height, &mut Conspicuous)>) {
    let (thief, transform, mut concealment, mut height, mut conspicuous) = thief.into_inner();
    let in_bush = MANOR.symbol(tile_under(transform.translation.xy())) == '*';
    concealment.set_if_neq(Concealment(if in_bush { 0.75 } else { 0.0 }));
    height.set_if_neq(Height(if thief.is_crouching { CROUCHED } else { 1.0 }));
    conspicuous.set_if_neq(Conspicuous(if thief.is_crouching { 1.0 } else { 2.0 }));
}

fn steal(
    keys: Res<ButtonInput<KeyCode>>,
    thief: Single<(&Transform, &mut Thief)>,
    mut lamp: Single<&mut LightSource, With<VaultLamp>>,
    mut heist: ResMut<Heist>,
) {
    let (transform, mut thief) = thief.into_inner();
    let is_at = |symbol| place_of(symbol).distance(transform.translation.xy()) < 1.2 * TILE;
    if keys.just_pressed(KeyCode::KeyE) && is_at('s') {
        lamp.enabled ^= true;
    }
    thief.has_gem |= is_at('$');
    if thief.has_gem && is_at('@') {
        *heist = Heist::Won;
    }
}
