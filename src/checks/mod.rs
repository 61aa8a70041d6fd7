//! Warns about set-ups that cannot be meant, where no single value is wrong.
//!
//! A game that is loading looks like many of these mistakes. So the checks run a few times a second,
//! outside the sight update, and only raise *suspicions*. One that holds in every round until its
//! patience is used up becomes a warning. Each kind is reported once, for its first entity.

mod children;
mod companions;
mod enemies;
mod lengths;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod local_team;
mod places;
#[cfg(feature = "render")]
mod screen;

use std::time::Duration;

use bevy::{
    ecs::{
        lifecycle::HookContext,
        schedule::{ScheduleLabel, SingleThreadedExecutor},
        system::SystemParam,
        world::DeferredWorld,
    },
    platform::collections::HashMap,
    prelude::*,
};

use crate::{
    schedule::{EndOfFrame, clock::Clock},
    sight::Observer,
    space::{LOADING_TIME, MapLoading, Spaces},
    support::warnings::{Fault, Warnings, describe},
};

/// The real time between two rounds. A longer frame counts no more, since it is a hitch in loading.
const INTERVAL: Duration = Duration::from_millis(250);

/// How many entities one check looks into further in a round.
const MOST_SUSPECTS: usize = 8;

/// How long a suspicion must hold.
#[derive(Clone, Copy)]
enum Patience {
    /// The value may just be passing by, as in an animation.
    Short,
    /// What is missing may still be loading.
    Long,
    /// What is missing may be a first wave of enemies.
    VeryLong,
}

#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct CheckRound;

#[derive(Resource, Default)]
struct Rounds {
    /// The time that has been counted, and that at which the next round is due.
    now: Duration,
    next: Duration,
    /// The game has said that a level is loading, or has announced a map that is still to come.
    is_loading: bool,
    /// Since when each suspicion has held, in this round and in the one before.
    held: HashMap<(Entity, &'static str), Duration>,
    held_before: HashMap<(Entity, &'static str), Duration>,
}

#[derive(SystemParam)]
struct Suspicions<'w, 's> {
    rounds: ResMut<'w, Rounds>,
    warnings: Warnings<'w, 's>,
}

impl Suspicions<'_, '_> {
    /// `so` says what follows from the fault, and the cure.
    fn raise(&mut self, entity: Entity, patience: Patience, fault: Fault, so: &str) {
        let Rounds { now, is_loading, held, held_before, .. } = &mut *self.rounds;
        if *is_loading && !matches!(patience, Patience::Short) {
            return;
        }
        let key = (entity, fault.0);
        let since = held_before.get(&key).copied().unwrap_or(*now);
        held.insert(key, since);
        let patience = match patience {
            Patience::Short => Duration::from_secs(1),
            Patience::Long => LOADING_TIME,
            Patience::VeryLong => Duration::from_secs(120),
        };
        if *now - since >= patience {
            self.warnings.report_for_group(None, entity, fault, so);
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    children::plugin(app);
    app.init_resource::<Rounds>().add_systems(EndOfFrame, run_round_if_due.ambiguous_with_all());
    app.edit_schedule(CheckRound, |round| {
        round.set_executor(SingleThreadedExecutor::new());
    });
    let checks = (
        note_loading,
        check_sight_has_run,
        companions::check_companions,
        companions::check_any_target,
        enemies::check_enemies,
        lengths::check_angles,
        lengths::check_ranges_in_pixels,
        places::check_map_names,
        places::check_player_is_on_map,
        places::check_lone_grids,
        places::check_ground_storeys,
        #[cfg(feature = "tilemap")]
        (places::check_bare_tiles, places::check_stale_tiles, places::check_opaque_tilemaps)
            .chain(),
        #[cfg(any(feature = "tilemap", feature = "render"))]
        local_team::check_local_team,
        #[cfg(feature = "render")]
        (screen::check_tiny_ranges, screen::check_overlay_z, screen::check_plane).chain(),
        #[cfg(feature = "3d")]
        screen::check_fog_in_3d,
    );
    app.add_systems(CheckRound, checks.chain());
}

fn run_round_if_due(world: &mut World) {
    let Some(delta) = world.get_resource::<Time<Real>>().map(Time::delta) else { return };
    let rounds = world.resource_mut::<Rounds>().into_inner();
    rounds.now += delta.min(INTERVAL);
    if rounds.now < rounds.next {
        return;
    }
    rounds.next = rounds.now + INTERVAL;
    rounds.held_before = std::mem::take(&mut rounds.held);
    crate::support::public_resources::restore(world);
    world.run_schedule(CheckRound);
}

fn note_loading(
    mut rounds: ResMut<Rounds>,
    spaces: Res<Spaces>,
    loading: Query<(), With<MapLoading>>,
) {
    rounds.is_loading = !loading.is_empty() || !spaces.ids().any(|space| spaces.contains(space));
}

/// Warns about an `Observer` in a running app that lacks the plugin, where no other check can run.
pub(crate) fn check_plugin_is_added(world: DeferredWorld, context: HookContext) {
    // Bevy takes a schedule out of this resource while it runs.
    let is_running = |schedules: &Schedules| schedules.contains(Last) && !schedules.contains(Main);
    if !world.contains_resource::<Clock>() && world.get_resource().is_some_and(is_running) {
        warn_once!(
            "Entity {} has an Observer, but the app has no SightlinePlugin, so nothing is seen. Add \
             `SightlinePlugin::default()`.",
            context.entity
        );
    }
}

fn check_sight_has_run(
    clock: Res<Clock>,
    observers: Query<Entity, With<Observer>>,
    mut suspicions: Suspicions,
) {
    if !clock.has_run
        && clock.schedule.is_none()
        && let Some(observer) = observers.iter().next()
    {
        let fault =
            describe("an Observer, but sight has never been updated", format_args!("on_demand"));
        const SO: &str = "nothing is seen. Add `update_sight` to a schedule, or use `SightlinePlugin::default()`";
        suspicions.raise(observer, Patience::Long, fault, SO);
    }
}
