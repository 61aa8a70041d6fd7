//! The player, and the tricks that fool a guard.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_sightline::{
    Concealment, Covers, Haze, LightSource, Remembered, TargetRadius, prelude::*,
};

use crate::{
    Heist, Prop,
    common::{
        self,
        art::{Art, Sheet, TILE},
        plan::{on_tile, tile_under},
    },
    manor::{Gem, MANOR, VaultLamp, is_solid},
};

const SPEED: f32 = 4.2 * TILE;

#[derive(Component)]
pub struct Thief {
    pub bombs: u8,
    pub has_gem: bool,
}

#[derive(Component)]
struct Smoke(Timer);

pub fn plugin(app: &mut App) {
    let flip_switch = flip_switch.run_if(input_just_pressed(KeyCode::KeyE));
    let drop_bomb = drop_bomb.run_if(input_just_pressed(KeyCode::Space));
    app.add_systems(OnEnter(Heist::On), spawn).add_systems(
        Update,
        (sneak, steal, flip_switch, drop_bomb, thin_smoke).chain().run_if(in_state(Heist::On)),
    );
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) -> Result {
    let start = MANOR.find('@').ok_or("the manor has no way in")?;
    commands.spawn((
        (Prop, Thief { bombs: 2, has_gem: false }, sheet.sprite(Art::Thief), on_tile(start, 3.0)),
        (Target, TargetRadius::new(0.25), Concealment(0.0), Remembered::default()),
    ));
    Ok(())
}

fn sneak(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time>),
    thief: Single<(&mut Transform, &mut Concealment, &mut Sprite), With<Thief>>,
) {
    let (mut transform, mut concealment, mut sprite) = thief.into_inner();
    let step = common::steering(&keys).as_vec2().normalize_or_zero() * SPEED * time.delta_secs();
    common::slide(&mut transform, step, 0.25 * TILE, |at| is_solid(tile_under(at)));

    let in_bush = MANOR.symbol(tile_under(transform.translation.xy())) == '*';
    concealment.set_if_neq(Concealment(if in_bush { 0.75 } else { 0.0 }));
    sprite.color.set_alpha(if in_bush { 0.45 } else { 1.0 });
}

fn is_at(symbol: char, thief: &Transform) -> bool {
    let place = MANOR.find(symbol).map(|tile| tile.as_vec2() * TILE);
    place.is_some_and(|place| place.distance(thief.translation.xy()) < 1.2 * TILE)
}

fn steal(
    thief: Single<(&Transform, &mut Thief)>,
    gems: Query<Entity, With<Gem>>,
    mut heist: ResMut<NextState<Heist>>,
    mut commands: Commands,
) {
    let (transform, mut thief) = thief.into_inner();
    for gem in gems.iter().filter(|_| is_at('$', transform)) {
        thief.has_gem = true;
        commands.entity(gem).despawn();
    }
    if thief.has_gem && is_at('@', transform) {
        heist.set(Heist::Won);
    }
}

fn flip_switch(
    thief: Single<&Transform, With<Thief>>,
    mut lamp: Single<&mut LightSource, With<VaultLamp>>,
) {
    if is_at('s', &thief) {
        lamp.enabled ^= true;
    }
}

fn drop_bomb(thief: Single<(&Transform, &mut Thief)>, sheet: Res<Sheet>, mut commands: Commands) {
    let (transform, mut thief) = thief.into_inner();
    let Some(bombs) = thief.bombs.checked_sub(1) else { return };
    thief.bombs = bombs;

    let centre = tile_under(transform.translation.xy());
    let mut cloud = commands.spawn((
        (
            Prop,
            Smoke(Timer::from_seconds(6.0, TimerMode::Once)),
            on_tile(centre, 4.0),
            Visibility::default(),
        ),
        (Haze(5.0), Covers(UVec2::splat(5))),
    ));
    for offset in (0..25).map(|index| ivec2(index % 5, index / 5) - 2) {
        let spin = Quat::from_rotation_z(fastrand::f32() * 6.0);
        let puff = on_tile(offset, 0.0).with_rotation(spin).with_scale(Vec3::splat(1.5));
        cloud.with_child((sheet.sprite(Art::Smoke), puff));
    }
}

fn thin_smoke(
    time: Res<Time>,
    mut clouds: Query<(Entity, &mut Smoke, &Children)>,
    mut puffs: Query<(&mut Sprite, &mut Transform)>,
    mut commands: Commands,
) -> Result {
    for (cloud, mut smoke, children) in &mut clouds {
        if smoke.0.tick(time.delta()).is_finished() {
            commands.entity(cloud).despawn();
        }
        for &puff in children {
            let (mut sprite, mut transform) = puffs.get_mut(puff)?;
            sprite.color.set_alpha(0.3 * smoke.0.remaining_secs().min(1.0));
            transform.rotate_z(0.5 * time.delta_secs());
        }
    }
    Ok(())
}
