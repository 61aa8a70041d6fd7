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

// The thief's height, in tiles.
const STANDING: f32 = 1.0;
pub const CROUCHED: f32 = 0.4;

// In tiles a second.
const RUN: f32 = 4.2;
pub const SNEAK: f32 = 2.5;

/// The tiles from one footstep to the next.
const STRIDE: f32 = 1.3;
/// How many tiles a footstep carries.
const FOOTSTEP_LOUDNESS: f32 = 7.0;
/// How near the thief must be to the switch, the gem or the way out.
const REACH: f32 = 1.2 * TILE;

#[derive(Component, Clone, Default)]
pub struct Thief {
    pub has_gem: bool,
    pub is_crouching: bool,
    /// The direction in which the thief last moved.
    pub heading: Vec2,
    tiles_since_footstep: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (walk, hide, steal).chain().in_set(Play::Thief));
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        // The guards can see the thief.
        Target,
        // The thief has a body, and is seen when any part of it is.
        TargetRadius::new(0.25),
        // The system `hide` keeps these three up to date.
        (Concealment(0.0), Height(STANDING), Conspicuous(1.0)),
        // Guards who search expect a thief this fast and this low, so they also look behind crates.
        Fugitive::new(RUN).with_height(CROUCHED),
        (Name::new("Thief"), Saved, Thief { heading: Vec2::Y, ..default() }),
        (sheet.sprite(Art::Thief), Transform::from_translation(place_of('@').extend(3.0))),
    ));
}

/// Tells the plugin how hard the thief is to see.
fn hide(thief: Single<(&Thief, &Transform, &mut Concealment, &mut Height, &mut Conspicuous)>) {
    let (thief, transform, mut concealment, mut height, mut conspicuous) = thief.into_inner();

    // A bush takes three quarters off the range at which the thief is seen.
    let in_bush = MANOR.symbol(tile_under(transform.translation.xy())) == '*';
    concealment.set_if_neq(Concealment(if in_bush { 0.75 } else { 0.0 }));

    // A thief who crouches is lower than a crate.
    height.set_if_neq(Height(if thief.is_crouching { CROUCHED } else { STANDING }));

    // A thief who stands fills the guards' meters twice as fast.
    conspicuous.set_if_neq(Conspicuous(if thief.is_crouching { 1.0 } else { 2.0 }));
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    thief: Single<(Entity, &mut Thief, &mut Transform)>,
    mut commands: Commands,
) {
    let (entity, mut thief, mut transform) = thief.into_inner();
    if keys.just_pressed(KeyCode::KeyC) {
        thief.is_crouching = !thief.is_crouching;
    }

    let Some(heading) = common::steering(&keys).as_vec2().try_normalize() else { return };
    let speed = if thief.is_crouching { SNEAK } else { RUN };
    let tiles = speed * time.delta_secs();
    let step = heading * tiles * TILE;
    common::slide(&mut transform, step, 0.25 * TILE, |at| is_solid(tile_under(at)));
    thief.heading = heading;

    if !thief.is_crouching {
        thief.tiles_since_footstep += tiles;
    }
    if thief.tiles_since_footstep > STRIDE {
        thief.tiles_since_footstep = 0.0;
        let at = transform.translation.xy();
        // The noise names its maker, so it raises the meter of each guard who hears it.
        make_noise(&mut commands, at, Noise::new(at, FOOTSTEP_LOUDNESS).by(entity));
    }
}

/// Lets the thief press the switch, take the gem and leave with it.
fn steal(
    keys: Res<ButtonInput<KeyCode>>,
    thief: Single<(&Transform, &mut Thief)>,
    mut lamp: Single<&mut LightSource, With<VaultLamp>>,
    mut heist: ResMut<Heist>,
) {
    let (transform, mut thief) = thief.into_inner();
    let is_at = |symbol| place_of(symbol).distance(transform.translation.xy()) < REACH;

    if keys.just_pressed(KeyCode::KeyE) && is_at('s') {
        lamp.enabled = !lamp.enabled;
    }
    if is_at('$') {
        thief.has_gem = true;
    }
    if thief.has_gem && is_at('@') {
        *heist = Heist::Won;
    }
}
