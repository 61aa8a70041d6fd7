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
        .add_systems(Update, (shut_doors, walk, read_scrolls, glide, follow).chain());
}

fn spawn(depth: Res<Depth>, sheet: Res<Sheet>, mut commands: Commands) -> Result {
    let start = depth.plan().find('@').ok_or("the first floor has no start")?;
    commands.spawn((common::camera(vec2(26.0, 15.0) * TILE), on_tile(start, 0.0)));
    commands
        .spawn((
            (Player, sheet.sprite(Art::Hero), on_tile(start, 3.0), TilePos::from(start.as_uvec2())),
            (Name::new("Knight"), Observer::new(8.5), Facing::default(), Sees::enemies(), Target),
        ))
        .observe(|_: On<Spotted>, mut news: ResMut<News>| news.tell("Something moves."));
    Ok(())
}

fn walk(
    (keys, time, sight): (Res<ButtonInput<KeyCode>>, Res<Time>, Sight),
    player: Single<(&mut TilePos, &mut Facing), With<Player>>,
    monsters: Query<&TilePos, (With<Monster>, Without<Player>)>,
    mut depth: ResMut<Depth>,
    (mut auto, fog, explored, mut news): (ResMut<AutoExplore>, Fog, Res<Explored>, ResMut<News>),
    mut next_step: Local<Duration>,
    mut commands: Commands,
) {
    let (mut tile, mut facing) = player.into_inner();
    let here = UVec2::from(*tile);
    let steering = if auto.0 && time.elapsed() >= *next_step {
        auto.step(here, &fog, &explored, &mut news)
    } else {
        common::steering(&keys)
    };
    let is_tap = keys.get_just_pressed().len() > 0;
    if steering == IVec2::ZERO || time.elapsed() < *next_step && !is_tap {
        return;
    }
    *next_step = time.elapsed() + STEP_TIME;
    facing.0 = steering.as_vec2();

    let is_free = |next: &UVec2| {
        sight.is_wall(*next) == Ok(false) && monsters.iter().all(|tile| *next != tile.into())
    };
    let steps = [steering, steering.with_y(0), steering.with_x(0)];
    let steps = steps.into_iter().filter(|&step| step != IVec2::ZERO);
    let Some(next) = steps.map(|step| here.saturating_add_signed(step)).find(is_free) else {
        commands.trigger(Swing { tile: here.as_ivec2() + steering, open: true });
        return;
    };

    let (floor, landing) = match depth.plan().symbol(next.as_ivec2()) {
        '>' => (depth.0 + 1, '<'),
        '<' => (depth.0 - 1, '>'),
        _ => return *tile = next.into(),
    };
    depth.0 = floor;
    *tile = depth.plan().find(landing).map_or(*tile, |stairs| stairs.as_uvec2().into());
}

fn shut_doors(player: Single<&TilePos, With<Player>>, mut commands: Commands) {
    for step in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
        commands.trigger(Swing { tile: UVec2::from(*player).as_ivec2() + step, open: false });
    }
}

fn read_scrolls(
    player: Single<&TilePos, With<Player>>,
    scrolls: Query<(Entity, &TilePos), With<Scroll>>,
    (sight, mut explored, mut news): (Sight, ResMut<Explored>, ResMut<News>),
    mut commands: Commands,
) -> Result {
    for (scroll, tile) in scrolls.iter().filter(|(_, tile)| tile == &*player) {
        explored.reveal(sight.rooms_in(Area::Circle(tile.into(), 18.5))?);
        news.tell("The scroll is a map of the rooms nearby.");
        commands.entity(scroll).despawn();
    }
    Ok(())
}

fn glide(
    time: Res<Time>,
    mut walkers: Query<(&mut Transform, &mut Sprite, &TilePos), With<Target>>,
) {
    for (mut transform, mut sprite, tile) in &mut walkers {
        let goal = on_tile(UVec2::from(tile).as_ivec2(), transform.translation.z).translation;
        let way = goal - transform.translation;
        let speed = TILE / STEP_TIME.as_secs_f32();
        let reach = if way.length() > 3.0 * TILE { f32::MAX } else { speed * time.delta_secs() };
        transform.translation = transform.translation.move_towards(goal, reach);
        if way.x != 0.0 {
            sprite.flip_x = way.x < 0.0;
        }
    }
}

fn follow(
    time: Res<Time>,
    player: Single<&Transform, With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Player>)>,
) {
    camera.translation.smooth_nudge(&player.translation.with_z(0.0), 8.0, time.delta_secs());
}
