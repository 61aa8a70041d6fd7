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

/// The rings that show the latest noises.
#[derive(Resource, Default)]
struct Rings(Vec<Ring>);

struct Ring {
    ripple: Ripple,
    /// In seconds.
    age: f32,
}

pub fn plugin(app: &mut App) {
    let show = (show_doors, show_thief, show_smoke, show_ripples);
    app.init_resource::<Rings>()
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, show.after(Play::Manor))
        .add_observer(start_ring);
}

fn spawn_camera(mut commands: Commands) {
    let size = MANOR.size().as_vec2() * TILE;
    let room_for_text = Vec2::Y * 2.5 * TILE;
    commands.spawn((common::camera(size + room_for_text), MANOR.middle()));
}

fn show_doors(sheet: Res<Sheet>, mut doors: Query<(&Door, &mut Sprite)>) {
    for (door, mut sprite) in &mut doors {
        *sprite = sheet.sprite(if door.is_open() { Art::OpenDoor } else { Art::Door });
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
        let seconds = bomb.seconds_left.unwrap_or(0.0);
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

fn start_ring(ripple: On<Ripple>, mut rings: ResMut<Rings>) {
    rings.0.push(Ring { ripple: *ripple, age: 0.0 });
}

/// Grows each ring to where its noise would end in the open, and fades it out.
fn show_ripples(time: Res<Time>, mut rings: ResMut<Rings>, mut gizmos: Gizmos) {
    for ring in &mut rings.0 {
        ring.age += time.delta_secs();
        let progress = (ring.age / RIPPLE_SECONDS).min(1.0);
        let radius = progress.sqrt() * ring.ripple.tiles * TILE;
        let color = Color::srgba(0.8, 0.9, 1.0, 0.3 * (1.0 - progress));
        gizmos.circle_2d(ring.ripple.at, radius, color).resolution(64);
    }
    rings.0.retain(|ring| ring.age < RIPPLE_SECONDS);
}
