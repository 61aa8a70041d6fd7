//! Holds back a tilemap that a loader has spawned, until the game has added its walls.
//!
//! ```text
//! First    PreUpdate           FixedUpdate    Update            SpawnScene    PostUpdate
//!          a loader spawns     [ it counts as loading ]         it is
//!          a tilemap                          walls are added   released
//! ```
//!
//! A tilemap that is spawned anywhere else is not held, so the frame rate cannot decide in which tick it comes.

use bevy::{
    app::MainScheduleOrder,
    ecs::{
        change_detection::Tick,
        schedule::{ScheduleLabel, SingleThreadedExecutor},
        system::SystemChangeTick,
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    schedule::{
        SightStep, Stage,
        clock::{Clock, Step},
        is_in_use, update_sight,
    },
    space::JustLoaded,
};

#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct BeforeLoaders;

#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct AfterLoaders;

#[derive(Resource, Default)]
struct Loaders {
    /// While `PreUpdate` runs, the tick at which it began.
    running_since: Option<Tick>,
    /// The game has asked for an update while a tilemap was held, and may not ask again soon. So
    /// another update runs when the tilemap is released.
    is_update_owed: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Loaders>()
        .add_systems(Main, enclose_pre_update.run_if(run_once).before(Main::run_main))
        .add_systems(BeforeLoaders, note_start)
        .add_systems(AfterLoaders, (hold_new_tilemaps, note_end).chain())
        .add_systems(SpawnScene, release_tilemaps.ambiguous_with_all())
        .add_systems(
            SightStep,
            (hold_new_tilemaps, note_update)
                .chain()
                .run_if(is_in_use::<TilemapSize>)
                .in_set(Stage::Tilemap)
                .ambiguous_with_all(),
        );
    for label in [BeforeLoaders.intern(), AfterLoaders.intern()] {
        app.edit_schedule(label, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    }
}

/// Puts [`BeforeLoaders`] and [`AfterLoaders`] directly around `PreUpdate`.
///
/// This waits for the first frame, since a plugin that is added later may put a schedule of its own there.
fn enclose_pre_update(mut order: ResMut<MainScheduleOrder>) {
    if order.labels.contains(&PreUpdate.intern()) {
        order.insert_before(PreUpdate, BeforeLoaders);
        order.insert_after(PreUpdate, AfterLoaders);
    }
}

fn note_start(mut loaders: ResMut<Loaders>, ticks: SystemChangeTick) {
    loaders.running_since = Some(ticks.this_run());
}

fn note_end(mut loaders: ResMut<Loaders>) {
    loaders.running_since = None;
}

/// Holds the tilemaps that were spawned since `PreUpdate` began.
fn hold_new_tilemaps(
    mut held: ResMut<JustLoaded>,
    loaders: Res<Loaders>,
    tilemaps: Query<(Entity, Ref<TilemapSize>), Added<TilemapSize>>,
    ticks: SystemChangeTick,
) {
    let Some(start) = loaders.running_since else { return };
    for (tilemap, size) in &tilemaps {
        if size.added().is_newer_than(start, ticks.this_run()) {
            held.0.insert(tilemap);
        }
    }
}

fn note_update(mut loaders: ResMut<Loaders>, held: Res<JustLoaded>, clock: Res<Clock>) {
    if !held.0.is_empty() && clock.step == Step::OnDemand && clock.schedule.is_none() {
        loaders.is_update_owed = true;
    }
}

fn release_tilemaps(world: &mut World) {
    world.resource_mut::<JustLoaded>().0.clear();
    let mut loaders = world.resource_mut::<Loaders>();
    if loaders.is_update_owed {
        loaders.is_update_owed = false;
        update_sight(world);
    }
}
