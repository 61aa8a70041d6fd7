//! What fools a guard: a coin to throw, and smoke bombs.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_sightline::prelude::*;

use crate::{
    Play,
    common::{
        art::{Art, Sheet, TILE},
        plan::{all_tiles, on_tile, tile_under},
    },
    manor::is_solid,
    saves::Saved,
    thief::Thief,
};

const THROW_DISTANCE: f32 = 6.0 * TILE;
/// How high the coin flies, in tiles. That is over the crates.
const THROW_HEIGHT: f32 = 2.0;
const COIN_SPEED: f32 = 14.0 * TILE;
/// How many tiles the clink of the coin carries.
const COIN_LOUDNESS: f32 = 9.0;

const BOMB_COUNT: usize = 2;
const SMOKE_SECONDS: f32 = 6.0;
/// The size of a cloud of smoke, in tiles.
const CLOUD_SIZE: UVec2 = UVec2::splat(5);

#[derive(Component, Clone, Copy, PartialEq)]
pub enum Coin {
    InPocket,
    FlyingTo(Vec2),
    OnTheFloor,
}

#[derive(Component, Clone)]
pub struct Bomb {
    /// For how much longer it smokes. It is `None` until the bomb is dropped.
    pub seconds_left: Option<f32>,
}

/// Asks for a noise to be shown on the screen.
#[derive(Event, Clone, Copy)]
pub struct Ripple {
    pub at: Vec2,
    /// How far the noise carries.
    pub tiles: f32,
}

pub fn plugin(app: &mut App) {
    let throw_coin = throw_coin.run_if(input_just_pressed(KeyCode::KeyQ));
    let drop_bomb = drop_bomb.run_if(input_just_pressed(KeyCode::Space));
    app.add_systems(Startup, spawn).add_systems(
        Update,
        (throw_coin, move_coin, drop_bomb, thin_smoke).chain().in_set(Play::Tricks),
    );
}

/// Makes a noise, and shows it. For the plugin, triggering the `Noise` is all that it takes.
pub fn make_noise(commands: &mut Commands, at: Vec2, noise: Noise) {
    if let Length::Tiles(tiles) = noise.loudness {
        commands.trigger(Ripple { at, tiles });
    }
    commands.trigger(noise);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    let coin_sprite = Sprite::from_color(Color::srgb(1.0, 0.85, 0.2), Vec2::splat(4.0));
    commands.spawn((Saved, Coin::InPocket, coin_sprite));

    for _ in 0..BOMB_COUNT {
        let mut cloud = commands.spawn((
            // Spreads the `Haze` that the bomb gets when it is dropped over a square of tiles.
            Covers(CLOUD_SIZE),
            (Saved, Bomb { seconds_left: None }, Transform::default(), Visibility::Hidden),
        ));
        for tile in all_tiles(CLOUD_SIZE) {
            let offset = tile - CLOUD_SIZE.as_ivec2() / 2;
            let spin = Quat::from_rotation_z(fastrand::f32() * 6.0);
            let puff = on_tile(offset, 0.0).with_rotation(spin).with_scale(Vec3::splat(1.5));
            cloud.with_child((sheet.sprite(Art::Smoke), puff));
        }
    }
}

fn drop_bomb(
    thief: Single<&Transform, With<Thief>>,
    mut bombs: Query<(Entity, &mut Bomb, &mut Transform), Without<Thief>>,
    mut commands: Commands,
) {
    let unused = bombs.iter_mut().find(|(_, bomb, _)| bomb.seconds_left.is_none());
    let Some((cloud, mut bomb, mut transform)) = unused else { return };

    // Each tile of smoke uses up five extra tiles of a guard's range.
    commands.entity(cloud).insert(Haze(5.0));
    bomb.seconds_left = Some(SMOKE_SECONDS);
    *transform = on_tile(tile_under(thief.translation.xy()), 4.0);
}

fn thin_smoke(
    time: Res<Time>,
    mut clouds: Query<(Entity, &mut Bomb), With<Haze>>,
    mut commands: Commands,
) {
    for (cloud, mut bomb) in &mut clouds {
        let Some(seconds) = &mut bomb.seconds_left else { continue };
        *seconds = (*seconds - time.delta_secs()).max(0.0);
        if *seconds == 0.0 {
            commands.entity(cloud).remove::<Haze>();
        }
    }
}

/// Throws the coin ahead of the thief. It flies over crates, and drops in front of a wall.
fn throw_coin(
    sight: Sight,
    thief: Single<(&Thief, &Transform)>,
    mut coin: Single<&mut Coin>,
) -> Result {
    let (thief, transform) = *thief;
    let from = transform.translation.xy();

    let start = SightPoint::at_height(THROW_HEIGHT, from);
    let end = SightPoint::at_height(THROW_HEIGHT, from + thief.heading * THROW_DISTANCE);
    let distance = match sight.cast_ray(start, end)? {
        Some(hit) => hit.distance * TILE - 3.0,
        None => THROW_DISTANCE,
    };

    if **coin == Coin::InPocket {
        **coin = Coin::FlyingTo(landing_place(from, thief.heading, distance));
    }
    Ok(())
}

/// Returns the furthest free floor along a throw, so that the coin does not land on a crate.
fn landing_place(from: Vec2, heading: Vec2, distance: f32) -> Vec2 {
    for pixels in (0..=distance as u32).rev() {
        let place = from + heading * pixels as f32;
        if !is_solid(tile_under(place)) {
            return place;
        }
    }
    from
}

fn move_coin(
    time: Res<Time>,
    thief: Single<&Transform, With<Thief>>,
    coin: Single<(&mut Coin, &mut Transform), Without<Thief>>,
    mut commands: Commands,
) {
    let (mut coin, mut transform) = coin.into_inner();
    let hand = thief.translation.xy();
    let mut at = transform.translation.xy();
    match *coin {
        Coin::InPocket => at = hand,
        Coin::FlyingTo(goal) if at != goal => {
            at = at.move_towards(goal, COIN_SPEED * time.delta_secs());
        }
        Coin::FlyingTo(_) => {
            *coin = Coin::OnTheFloor;
            // This noise names no maker, so it tells the guards nothing about the thief.
            make_noise(&mut commands, at, Noise::new(at, COIN_LOUDNESS));
        }
        Coin::OnTheFloor if at.distance(hand) < 0.7 * TILE => *coin = Coin::InPocket,
        Coin::OnTheFloor => {}
    }
    transform.translation = at.extend(2.9);
}
