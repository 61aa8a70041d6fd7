//! The player steps from tile to tile. Sight follows `TilePos`, so sprites are free to glide.

use std::time::Duration;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    common::{
        self,
        art::{Art, Sheet, TILE},
        plan::on_tile,
    },
    doors::Swing,
    explore::AutoExplore,
    floor::{Depth, Scroll},
    hud::News,
    monsters::Monster,
};

const STEP_TIME: Duration = Duration::from_millis(140);

#[derive(Component)]
pub struct Player;

pub fn plugin(app: &mut App) {
    let shut_doors = shut_doors.run_if(input_just_pressed(KeyCode::Space));
    app.add_systems(Startup, spawn)
        .add_systems(Update, (shut_doors, walk, read_scrolls, glide, move_camera).chain());
}

fn spawn(depth: Res<Depth>, sheet: Res<Sheet>, mut commands: Commands) -> Result {
    let start = depth.plan().find('@').ok_or("the first floor has no start")?;
    commands.spawn((common::camera(vec2(26.0, 15.0) * TILE), on_tile(start, 0.0)));

    commands
        .spawn((
            // Lifts the fog for 8.5 tiles all round.
            Observer::new(8.5),
            // The plugin takes the player's place from this, and not from the sprite's transform.
            TilePos::from(start.as_uvec2()),
            // The direction of the cone, when that is switched on.
            Facing::default(),
            // Lists the monsters in view, and triggers `Spotted` for each new one.
            Sees::enemies(),
            Target,
            (Name::new("Knight"), Player, sheet.sprite(Art::Hero), on_tile(start, 3.0)),
        ))
        .observe(|_: On<Spotted>, mut news: ResMut<News>| news.tell("Something moves."));
    Ok(())
}

/// A scroll under the player's feet marks the rooms nearby as explored.
fn read_scrolls(
    player: Single<&TilePos, With<Player>>,
    scrolls: Query<(Entity, &TilePos), With<Scroll>>,
    sight: Sight,
    mut explored: ResMut<Explored>,
    mut news: ResMut<News>,
    mut commands: Commands,
) -> Result {
    for (scroll, tile) in &scrolls {
        if tile != *player {
            continue;
        }
        let rooms = sight.rooms_in(Area::Circle(tile.into(), 18.5))?;
        explored.reveal(rooms);
        news.tell("The scroll is a map of the rooms nearby.");
        commands.entity(scroll).despawn();
    }
    Ok(())
}

/// Takes a step, opens a door or takes the stairs, by the keys or by auto-explore.
fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    sight: Sight,
    fog: Fog,
    explored: Res<Explored>,
    player: Single<(&mut TilePos, &mut Facing), With<Player>>,
    monsters: Query<&TilePos, (With<Monster>, Without<Player>)>,
    mut depth: ResMut<Depth>,
    mut auto: ResMut<AutoExplore>,
    mut news: ResMut<News>,
    mut next_step_time: Local<Duration>,
    mut commands: Commands,
) {
    let (mut tile, mut facing) = player.into_inner();
    let here = UVec2::from(*tile);
    let is_due = time.elapsed() >= *next_step_time;
    let direction = if auto.0 && is_due {
        auto.step(here, &fog, &explored, &mut news)
    } else {
        common::steering(&keys)
    };

    // A held key repeats, and a new press steps at once.
    let is_tap = keys.get_just_pressed().len() > 0;
    if direction == IVec2::ZERO || !(is_due || is_tap) {
        return;
    }
    *next_step_time = time.elapsed() + STEP_TIME;
    facing.0 = direction.as_vec2();

    // The plugin knows the walls, so the game keeps no map of its own for walking.
    let is_free = |next: UVec2| {
        sight.is_wall(next) == Ok(false) && monsters.iter().all(|monster| next != monster.into())
    };
    let Some(next) = free_neighbour(here, direction, is_free) else {
        commands.trigger(Swing { tile: here.as_ivec2() + direction, open: true });
        return;
    };

    match depth.plan().symbol(next.as_ivec2()) {
        '>' => {
            depth.0 += 1;
            land_on('<', &depth, &mut tile);
        }
        '<' => {
            depth.0 -= 1;
            land_on('>', &depth, &mut tile);
        }
        _ => *tile = next.into(),
    }
}

/// Returns the tile to step onto. A diagonal step that is blocked slides along the wall.
fn free_neighbour(here: UVec2, direction: IVec2, is_free: impl Fn(UVec2) -> bool) -> Option<UVec2> {
    for step in [direction, direction.with_y(0), direction.with_x(0)] {
        let next = here.saturating_add_signed(step);
        if step != IVec2::ZERO && is_free(next) {
            return Some(next);
        }
    }
    None
}

/// Puts the player on the stairs of the new floor that have this symbol.
fn land_on(stairs: char, depth: &Depth, player: &mut TilePos) {
    if let Some(tile) = depth.plan().find(stairs) {
        *player = tile.as_uvec2().into();
    }
}

fn shut_doors(player: Single<&TilePos, With<Player>>, mut commands: Commands) {
    for step in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
        commands.trigger(Swing { tile: UVec2::from(*player).as_ivec2() + step, open: false });
    }
}

/// Moves the sprites of the player and the monsters towards their tiles.
fn glide(
    time: Res<Time>,
    mut walkers: Query<(&mut Transform, &mut Sprite, &TilePos), With<Target>>,
) {
    let speed = TILE / STEP_TIME.as_secs_f32();
    for (mut transform, mut sprite, tile) in &mut walkers {
        let goal = on_tile(UVec2::from(tile).as_ivec2(), transform.translation.z).translation;
        let to_goal = goal - transform.translation;

        // After stairs or a load, the sprite jumps.
        let is_far = to_goal.length() > 3.0 * TILE;
        let reach = if is_far { f32::MAX } else { speed * time.delta_secs() };
        transform.translation = transform.translation.move_towards(goal, reach);
        if to_goal.x != 0.0 {
            sprite.flip_x = to_goal.x < 0.0;
        }
    }
}

fn move_camera(
    time: Res<Time>,
    player: Single<&Transform, With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Player>)>,
) {
    camera.translation.smooth_nudge(&player.translation.with_z(0.0), 8.0, time.delta_secs());
}
