//! Shows the state of the manor: its doors, smoke and noises, and how the thief stands.

use bevy::prelude::*;
use bevy_sightline::Concealment;

use crate::{
    Play,
    common::{
        self,
        art::{Art, Sheet, TILE},
    },
    doors::Door,
    manor::{Gem, MANOR},
    thief::Thief,
    tricks::{Bomb, Ripple},
};

const RIPPLE_SECONDS: f32 = 0.7;

/// The ripples, each with its age.
#[derive(Resource, Default)]
struct Ripples(Vec<(Vec2, f32, f32)>);

pub fn plugin(app: &mut App) {
    let show = (show_doors, show_thief, show_smoke, show_ripples);
    app.init_resource::<Ripples>()
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, show.after(Play::Manor))
        .add_observer(|ripple: On<Ripple>, mut all: ResMut<Ripples>| {
            all.0.push((ripple.0, ripple.1, 0.0))
        });
}

fn spawn_camera(mut commands: Commands) {
    let size = MANOR.size().as_vec2() * TILE;
    let middle = Transform::from_translation(((size - TILE) / 2.0).extend(0.0));
    commands.spawn((common::camera(size + Vec2::Y * 2.5 * TILE), middle));
}

fn show_doors(sheet: Res<Sheet>, mut doors: Query<(&Door, &mut Sprite)>) {
    for (door, mut sprite) in &mut doors {
        *sprite = sheet.sprite(if door.0 > 0.0 { Art::OpenDoor } else { Art::Door });
    }
}

fn show_thief(
    thief: Single<(&Thief, &Concealment, &mut Sprite)>,
    mut gem: Single<&mut Visibility, With<Gem>>,
) {
    let (thief, concealment, mut sprite) = thief.into_inner();
    sprite.color.set_alpha(1.0 - 0.7 * concealment.0);
    sprite.custom_size = Some(vec2(TILE, if thief.is_crouching { 0.68 * TILE } else { TILE }));
    gem.set_if_neq(if thief.has_gem { Visibility::Hidden } else { Visibility::Inherited });
}

fn show_smoke(
    time: Res<Time>,
    mut clouds: Query<(&Bomb, &mut Visibility, &Children)>,
    mut puffs: Query<(&mut Sprite, &mut Transform)>,
) -> Result {
    for (bomb, mut visibility, children) in &mut clouds {
        let seconds = bomb.0.unwrap_or(0.0);
        visibility.set_if_neq(if seconds > 0.0 {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
        for &puff in children {
            let (mut sprite, mut transform) = puffs.get_mut(puff)?;
            sprite.color.set_alpha(0.3 * seconds.min(1.0));
            transform.rotate_z(0.5 * time.delta_secs());
        }
    }
    Ok(())
}

/// A ring grows to where the noise would end in the open.
fn show_ripples(time: Res<Time>, mut ripples: ResMut<Ripples>, mut gizmos: Gizmos) {
    ripples.0.retain_mut(|(at, tiles, age)| {
        *age += time.delta_secs();
        let share = (*age / RIPPLE_SECONDS).min(1.0);
        let color = Color::srgba(0.8, 0.9, 1.0, 0.3 * (1.0 - share));
        gizmos.circle_2d(*at, share.sqrt() * *tiles * TILE, color).resolution(64);
        share < 1.0
    });
}
