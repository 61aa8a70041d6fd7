//! The player's units, which move from tile to tile.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    common::{
        self,
        art::{Art, Sheet, TILE},
        plan::on_tile,
    },
    terrain::{Gate, Gem, LEVEL, ground},
};

const STANDING: Height = Height(1.0);
pub const CROUCHING: Height = Height(0.5);
pub const FLYING: Height = Height(6.0);

#[derive(Component)]
pub struct Unit {
    pub camp: TilePos,
}

/// The unit that the keys move.
#[derive(Resource, Deref)]
pub struct Selected(Entity);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (obey, step, slide_sprites).chain());
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    let squad = [
        ("Hawk", Art::Hawk, uvec2(5, 7), FLYING, 6.5),
        ("Knight", Art::Hero, uvec2(6, 8), STANDING, 9.5),
        ("Scout", Art::Thief, uvec2(8, 9), STANDING, 13.5),
    ];
    for (name, art, camp, height, range) in squad {
        let unit = commands
            .spawn((Name::new(name), sheet.sprite(art), on_tile(camp.as_ivec2(), 8.0)))
            .insert((Unit { camp: camp.into() }, TilePos::from(camp), Observer::new(range), height))
            // Nobody minds a bird.
            .insert_if(Target, || height != FLYING)
            .id();
        commands.insert_resource(Selected(unit));
    }
}

fn obey(
    (keys, mut selected): (Res<ButtonInput<KeyCode>>, ResMut<Selected>),
    mut units: Query<(Entity, &mut Height, &Transform), With<Unit>>,
    gate: Single<(&mut Gate, &Transform)>,
) -> Result {
    if keys.just_pressed(KeyCode::Tab) {
        let all = || units.iter().map(|(unit, ..)| unit);
        selected.0 =
            all().filter(|&unit| unit > selected.0).min().or(all().min()).ok_or("no units")?;
    }
    let (_, mut height, unit) = units.get_mut(selected.0)?;
    if keys.just_pressed(KeyCode::KeyC) && *height != FLYING {
        *height = if *height == STANDING { CROUCHING } else { STANDING };
    }
    let (mut gate, hinge) = gate.into_inner();
    let is_near = unit.translation.xy().distance(hinge.translation.xy()) < 3.0 * TILE;
    gate.is_open ^= keys.just_pressed(KeyCode::KeyE) && is_near;
    Ok(())
}

fn can_walk(from: IVec2, to: IVec2, sight: &Sight) -> bool {
    let has_ladder = [from, to].iter().any(|&tile| LEVEL.symbol(tile) == 'W');
    let [start, end] = [from, to].map(|tile| SightPoint::at_height(0.5, tile.as_uvec2()));
    // What stops a ray at the height of the knees stops a walker too.
    let hit = sight.cast_ray(start, end).map(|hit| hit.map(|hit| hit.reason));
    !matches!(hit, Ok(Some(Reason::Wall | Reason::Cover)) | Err(_))
        && (has_ladder || (ground(from) - ground(to)).abs() <= 1.0)
}

fn step(
    (keys, selected, sight): (Res<ButtonInput<KeyCode>>, Res<Selected>, Sight),
    mut units: Query<(&mut TilePos, &Transform, &Height), With<Unit>>,
    gems: Query<Entity, With<Gem>>,
    mut commands: Commands,
) -> Result {
    let (mut tile, sprite, &height) = units.get_mut(**selected)?;
    let (from, mut direction) = (UVec2::from(*tile).as_ivec2(), common::steering(&keys));
    direction.y *= i32::from(direction.x == 0);
    let (to, has_arrived) = (from + direction, sprite.translation.xy() == from.as_vec2() * TILE);
    let is_open =
        if height == FLYING { LEVEL.symbol(to) != 'T' } else { can_walk(from, to, &sight) };
    if to != from && has_arrived && is_open {
        *tile = to.as_uvec2().into();
        if LEVEL.symbol(to) == '$' && height != FLYING {
            gems.iter().for_each(|gem| commands.entity(gem).despawn());
        }
    }
    Ok(())
}

/// Sight goes by `TilePos`, so a sprite can take its time.
fn slide_sprites(
    time: Res<Time>,
    mut units: Query<(&TilePos, &Height, &mut Transform), With<Unit>>,
) {
    for (&tile, &height, mut sprite) in &mut units {
        let goal = on_tile(UVec2::from(tile).as_ivec2(), sprite.translation.z).translation;
        let (speed, squash) = if height == CROUCHING { (3.5, 0.65) } else { (7.0, 1.0) };
        let is_far = sprite.translation.distance(goal) > 2.0 * TILE;
        let reach = if is_far { f32::MAX } else { speed * TILE * time.delta_secs() };
        let moved = Transform::from_translation(sprite.translation.move_towards(goal, reach));
        sprite.set_if_neq(moved.with_scale(vec3(1.0, squash, 1.0)));
    }
}
