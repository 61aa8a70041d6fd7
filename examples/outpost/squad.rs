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
    house::Floor,
    terrain::{Gate, Gem, LEVEL, ground},
};

const STANDING: Height = Height(1.0);
pub const CROUCHING: Height = Height(0.5);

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
    // The hawk flies at the height of the roof, in the open air of that storey.
    let squad = [
        ("Hawk", Art::Hawk, uvec2(5, 7), Floor::Roof, 6.5),
        ("Knight", Art::Hero, uvec2(6, 8), Floor::Ground, 9.5),
        ("Scout", Art::Thief, uvec2(8, 9), Floor::Ground, 13.5),
    ];
    for (name, art, camp, floor, range) in squad {
        let unit = commands
            .spawn((Name::new(name), sheet.sprite(art), on_tile(camp.as_ivec2(), 8.0)))
            .insert((
                Unit { camp: camp.into() },
                TilePos::from(camp),
                Observer::new(range),
                STANDING,
            ))
            .insert(floor.on_it())
            // Nobody minds a bird.
            .insert_if(Target, || floor != Floor::Roof)
            .id();
        commands.insert_resource(Selected(unit));
    }
}

fn obey(
    (keys, mut selected): (Res<ButtonInput<KeyCode>>, ResMut<Selected>),
    mut units: Query<(Entity, &mut Height, &Floor, &Transform), With<Unit>>,
    gate: Single<(&mut Gate, &Transform)>,
) -> Result {
    if keys.just_pressed(KeyCode::Tab) {
        let all = || units.iter().map(|(unit, ..)| unit);
        selected.0 =
            all().filter(|&unit| unit > selected.0).min().or(all().min()).ok_or("no units")?;
    }
    let (_, mut height, &floor, unit) = units.get_mut(selected.0)?;
    if keys.just_pressed(KeyCode::KeyC) && floor != Floor::Roof {
        *height = if *height == STANDING { CROUCHING } else { STANDING };
    }
    let (mut gate, hinge) = gate.into_inner();
    let is_near = unit.translation.xy().distance(hinge.translation.xy()) < 3.0 * TILE;
    gate.is_open ^= keys.just_pressed(KeyCode::KeyE) && is_near;
    Ok(())
}

pub fn can_walk(from: IVec2, to: IVec2, floor: Floor, sight: &Sight) -> bool {
    let has_ladder = [from, to].iter().any(|&tile| LEVEL.symbol(tile) == 'W');
    let knees =
        |tile: IVec2| SightPoint::at_height(0.5, SightPoint::on_map(floor.name(), tile.as_uvec2()));
    let [start, end] = [from, to].map(knees);
    let has_footing = sight.is_open_air(end) == Ok(false) || floor.symbol(to) == '<';
    // What stops a ray at the height of the knees stops a walker too.
    let hit = sight.cast_ray(start, end).map(|hit| hit.map(|hit| hit.reason));
    !matches!(hit, Ok(Some(Reason::Wall | Reason::Cover)) | Err(_))
        && has_footing
        && (has_ladder || (ground(from) - ground(to)).abs() <= 1.0)
}

fn step(
    (keys, selected, sight): (Res<ButtonInput<KeyCode>>, Res<Selected>, Sight),
    mut units: Query<(&mut TilePos, &Transform, &Floor), With<Unit>>,
    gems: Query<Entity, With<Gem>>,
    mut commands: Commands,
) -> Result {
    let (mut tile, sprite, &floor) = units.get_mut(**selected)?;
    let (from, mut direction) = (UVec2::from(*tile).as_ivec2(), common::steering(&keys));
    direction.y *= i32::from(direction.x == 0);
    let (to, has_arrived) = (from + direction, sprite.translation.xy() == from.as_vec2() * TILE);
    let is_open = if floor == Floor::Roof {
        LEVEL.symbol(to) != 'T'
    } else {
        can_walk(from, to, floor, &sight)
    };
    if to != from && has_arrived && is_open {
        *tile = to.as_uvec2().into();
        if floor.symbol(to) == '<' && floor.symbol(from) != '<' {
            let other = if floor == Floor::Ground { Floor::Upstairs } else { Floor::Ground };
            commands.entity(**selected).insert(other.on_it());
        }
        if LEVEL.symbol(to) == '$' && floor == Floor::Ground {
            gems.iter().for_each(|gem| commands.entity(gem).despawn());
        }
    }
    Ok(())
}

/// Sight goes by `TilePos`, so a sprite can take its time.
fn slide_sprites(
    time: Res<Time>,
    mut units: Query<(&TilePos, &Height, &Floor, &mut Transform), With<Unit>>,
) {
    for (&tile, &height, floor, mut sprite) in &mut units {
        let goal = on_tile(UVec2::from(tile).as_ivec2(), floor.z() + 8.0).translation;
        let (speed, squash) = if height == CROUCHING { (3.5, 0.65) } else { (7.0, 1.0) };
        let is_far =
            sprite.translation.distance(goal) > 2.0 * TILE || sprite.translation.z != goal.z;
        let reach = if is_far { f32::MAX } else { speed * TILE * time.delta_secs() };
        let moved = Transform::from_translation(sprite.translation.move_towards(goal, reach));
        sprite.set_if_neq(moved.with_scale(vec3(1.0, squash, 1.0)));
    }
}
