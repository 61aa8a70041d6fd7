//! What fools a guard: a coin to throw, and smoke bombs.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_sightline::prelude::*;

use crate::{
    Play,
    common::{
        art::{Art, Sheet, TILE},
        plan::{on_tile, tile_under},
    },
    manor::is_solid,
    saves::Saved,
    thief::Thief,
};

const THROW: f32 = 6.0 * TILE;

#[derive(Component, Clone, Copy, PartialEq)]
pub enum Coin {
    InPocket,
    FlyingTo(Vec2),
    OnTheFloor,
}

/// The seconds that a bomb has left to smoke for, once it is dropped.
#[derive(Component, Clone)]
pub struct Bomb(pub Option<f32>);

/// A noise to show: where it is, and how far it carries in tiles.
#[derive(Event)]
pub struct Ripple(pub Vec2, pub f32);

pub fn plugin(app: &mut App) {
    let throw_coin = throw_coin.run_if(input_just_pressed(KeyCode::KeyQ));
    let drop_bomb = drop_bomb.run_if(input_just_pressed(KeyCode::Space));
    app.add_systems(Startup, spawn).add_systems(
        Update,
        (throw_coin, move_coin, drop_bomb, thin_smoke).chain().in_set(Play::Tricks),
    );
}

pub fn make_noise(commands: &mut Commands, at: Vec2, noise: Noise) {
    if let Length::Tiles(tiles) = noise.loudness {
        commands.trigger(Ripple(at, tiles));
    }
    commands.trigger(noise);
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        Saved,
        Coin::InPocket,
        Sprite::from_color(Color::srgb(1.0, 0.85, 0.2), Vec2::splat(4.0)),
    ));
    for _ in 0..2 {
        let mut cloud = commands.spawn((
            Saved,
            Bomb(None),
            Covers(UVec2::splat(5)),
            Transform::default(),
            Visibility::Hidden,
        ));
        for offset in (0..25).map(|index| ivec2(index % 5, index / 5) - 2) {
            let spin = Quat::from_rotation_z(fastrand::f32() * 6.0);
            let puff = on_tile(offset, 0.0).with_rotation(spin).with_scale(Vec3::splat(1.5));
            cloud.with_child((sheet.sprite(Art::Smoke), puff));
        }
    }
}

/// It flies over crates, and drops in front of a wall.
fn throw_coin(
    sight: Sight,
    thief: Single<(&Thief, &Transform)>,
    mut coin: Single<&mut Coin>,
) -> Result {
    let (from, heading) = (thief.1.translation.xy(), thief.0.heading);
    let [start, end] = [from, from + heading * THROW].map(|at| SightPoint::at_height(2.0, at));
    let distance = sight.cast_ray(start, end)?.map_or(THROW, |hit| hit.distance * TILE - 3.0);
    let mut places = (0..=distance as u32).rev().map(|pixels| from + heading * pixels as f32);
    if **coin == Coin::InPocket {
        **coin = Coin::FlyingTo(places.find(|&at| !is_solid(tile_under(at))).unwrap_or(from));
    }
    Ok(())
}

fn move_coin(
    time: Res<Time>,
    thief: Single<&Transform, With<Thief>>,
    coin: Single<(&mut Coin, &mut Transform), Without<Thief>>,
    mut commands: Commands,
) {
    let ((mut coin, mut transform), hand) = (coin.into_inner(), thief.translation.xy());
    let mut at = transform.translation.xy();
    match *coin {
        Coin::InPocket => at = hand,
        Coin::FlyingTo(goal) if at != goal => {
            at = at.move_towards(goal, 14.0 * TILE * time.delta_secs())
        }
        Coin::FlyingTo(_) => {
            *coin = Coin::OnTheFloor;
            make_noise(&mut commands, at, Noise::new(at, 9.0));
        }
        Coin::OnTheFloor if at.distance(hand) < 0.7 * TILE => *coin = Coin::InPocket,
        Coin::OnTheFloor => {}
    }
    transform.translation = at.extend(2.9);
}

fn drop_bomb(
    thief: Single<&Transform, With<Thief>>,
    mut bombs: Query<(Entity, &mut Bomb, &mut Transform), Without<Thief>>,
    mut commands: Commands,
) {
    if let Some((cloud, mut bomb, mut transform)) = bombs.iter_mut().find(|it| it.1.0.is_none()) {
        (bomb.0, *transform) = (Some(6.0), on_tile(tile_under(thief.translation.xy()), 4.0));
        commands.entity(cloud).insert(Haze(5.0));
    }
}

fn thin_smoke(
    time: Res<Time>,
    mut clouds: Query<(Entity, &mut Bomb), With<Haze>>,
    mut commands: Commands,
) {
    for (cloud, mut bomb) in &mut clouds {
        bomb.0 = bomb.0.map(|seconds| (seconds - time.delta_secs()).max(0.0));
        if bomb.0 == Some(0.0) {
            commands.entity(cloud).remove::<Haze>();
        }
    }
}
