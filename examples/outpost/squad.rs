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
    scenery::Gem,
    terrain::{Gate, LEVEL, ground_height},
};

const STANDING: Height = Height(1.0);
pub const CROUCHING: Height = Height(0.5);

#[derive(Component)]
pub struct Unit {
    /// Where it starts, and where it goes back to when it is caught.
    pub camp: TilePos,
}

/// The unit that the keys move.
#[derive(Resource, Deref)]
pub struct Selected(Entity);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (select_next, crouch, use_gate, step, slide_sprites).chain());
}

fn spawn(sheet: Res<Sheet>, mut commands: Commands) {
    // The hawk flies at the height of the roof, in the open air of that storey.
    let squad = [
        ("Hawk", Art::Hawk, uvec2(5, 7), Floor::Roof, 6.5),
        ("Knight", Art::Hero, uvec2(6, 8), Floor::Ground, 9.5),
        ("Scout", Art::Thief, uvec2(8, 9), Floor::Ground, 13.5),
    ];
    for (name, art, camp, floor, range) in squad {
        let mut unit = commands.spawn((
            // The units are all on team 0, so they share one fog.
            Observer::new(range),
            // How high its eyes are, and how high cover must be to hide it.
            STANDING,
            // The plugin takes its place from these, and not from the sprite's transform.
            TilePos::from(camp),
            floor.occupant(),
            (Name::new(name), Unit { camp: camp.into() }),
            (sheet.sprite(art), on_tile(camp.as_ivec2(), 8.0)),
        ));
        // The sentries see only targets, and nobody minds a bird.
        if floor != Floor::Roof {
            unit.insert(Target);
        }
        let unit = unit.id();
        commands.insert_resource(Selected(unit));
    }
}

/// Crouching only changes the unit's `Height`. The plugin works out what cover then hides.
fn crouch(
    keys: Res<ButtonInput<KeyCode>>,
    selected: Res<Selected>,
    mut units: Query<(&mut Height, &Floor), With<Unit>>,
) -> Result {
    let (mut height, &floor) = units.get_mut(**selected)?;
    if keys.just_pressed(KeyCode::KeyC) && floor != Floor::Roof {
        *height = if *height == STANDING { CROUCHING } else { STANDING };
    }
    Ok(())
}

/// Returns whether a unit on foot can step from a tile to the next. It asks the plugin what is in the way.
pub fn can_walk(from: IVec2, to: IVec2, floor: Floor, sight: &Sight) -> bool {
    let at_knee_height =
        |tile: IVec2| SightPoint::at_height(0.5, SightPoint::on_map(floor.name(), tile.as_uvec2()));

    // What stops a ray at the height of the knees stops a walker too. Slopes are dealt with below.
    let is_blocked = match sight.cast_ray(at_knee_height(from), at_knee_height(to)) {
        Ok(Some(hit)) => matches!(hit.reason, Reason::Wall | Reason::Cover),
        Ok(None) => false,
        Err(_) => true,
    };
    let has_footing = sight.is_open_air(at_knee_height(to)) == Ok(false) || floor.symbol(to) == '<';

    let is_gentle_slope = (ground_height(from) - ground_height(to)).abs() <= 1.0;
    let has_ladder = LEVEL.symbol(from) == 'W' || LEVEL.symbol(to) == 'W';

    !is_blocked && has_footing && (is_gentle_slope || has_ladder)
}

fn step(
    keys: Res<ButtonInput<KeyCode>>,
    selected: Res<Selected>,
    sight: Sight,
    mut units: Query<(&mut TilePos, &Transform, &Floor), With<Unit>>,
    gems: Query<Entity, With<Gem>>,
    mut commands: Commands,
) -> Result {
    let (mut tile, sprite, &floor) = units.get_mut(**selected)?;
    let from = UVec2::from(*tile).as_ivec2();

    // There are no diagonal steps.
    let mut direction = common::steering(&keys);
    if direction.x != 0 {
        direction.y = 0;
    }
    let has_arrived = sprite.translation.xy() == from.as_vec2() * TILE;
    if direction == IVec2::ZERO || !has_arrived {
        return Ok(());
    }

    let to = from + direction;
    let is_flying = floor == Floor::Roof;
    let is_open =
        if is_flying { LEVEL.symbol(to) != 'T' } else { can_walk(from, to, floor, &sight) };
    if !is_open {
        return Ok(());
    }
    *tile = to.as_uvec2().into();

    // Stairs put the unit on the other storey's map.
    if floor.symbol(to) == '<' && floor.symbol(from) != '<' {
        let other = if floor == Floor::Ground { Floor::Upstairs } else { Floor::Ground };
        commands.entity(**selected).insert(other.occupant());
    }
    if LEVEL.symbol(to) == '$' && floor == Floor::Ground {
        for gem in &gems {
            commands.entity(gem).despawn();
        }
    }
    Ok(())
}

/// Tab selects the next unit, and the first again after the last.
fn select_next(
    keys: Res<ButtonInput<KeyCode>>,
    mut selected: ResMut<Selected>,
    units: Query<Entity, With<Unit>>,
) -> Result {
    if keys.just_pressed(KeyCode::Tab) {
        let next = units.iter().filter(|&unit| unit > selected.0).min();
        let first = units.iter().min();
        selected.0 = next.or(first).ok_or("no units")?;
    }
    Ok(())
}

fn use_gate(
    keys: Res<ButtonInput<KeyCode>>,
    selected: Res<Selected>,
    units: Query<&Transform, With<Unit>>,
    gate: Single<(&mut Gate, &Transform)>,
) -> Result {
    let unit = units.get(**selected)?;
    let (mut gate, hinge) = gate.into_inner();
    let is_near = unit.translation.xy().distance(hinge.translation.xy()) < 3.0 * TILE;
    if keys.just_pressed(KeyCode::KeyE) && is_near {
        gate.is_open = !gate.is_open;
    }
    Ok(())
}

/// Moves each sprite towards its tile. Sight goes by `TilePos`, so a sprite can take its time.
fn slide_sprites(
    time: Res<Time>,
    mut units: Query<(&TilePos, &Height, &Floor, &mut Transform), With<Unit>>,
) {
    for (&tile, &height, floor, mut sprite) in &mut units {
        let goal = on_tile(UVec2::from(tile).as_ivec2(), floor.z() + 8.0).translation;
        let speed = if height == CROUCHING { 3.5 } else { 7.0 };
        let squash = if height == CROUCHING { 0.65 } else { 1.0 };

        // The sprite of a unit that was caught or took the stairs jumps.
        let jumps =
            sprite.translation.distance(goal) > 2.0 * TILE || sprite.translation.z != goal.z;
        let reach = if jumps { f32::MAX } else { speed * TILE * time.delta_secs() };
        let moved = Transform::from_translation(sprite.translation.move_towards(goal, reach));
        sprite.set_if_neq(moved.with_scale(vec3(1.0, squash, 1.0)));
    }
}
