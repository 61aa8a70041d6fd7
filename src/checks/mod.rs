//! Warns about set-ups that cannot be meant, where no single value is wrong.
//!
//! A game that is loading looks like many of these mistakes. So the checks run a few times a second,
//! outside the sight update, and only raise *suspicions*. One that holds in every round until its
//! patience is used up becomes a warning. Each kind is reported once, for its first entity.
//!
//! This file runs the rounds. Each other file has the checks for one kind of mistake, as systems that take
//! [`Suspicions`]. Only the check in `children.rs` runs in the sight update, and warns at once.

mod children;
mod companions;
mod enemies;
mod lengths;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod local_team;
mod map_names;
mod places;
#[cfg(feature = "render")]
mod screen;
#[cfg(feature = "tilemap")]
mod tilemaps;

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

/// The real time between two rounds. A longer frame counts only this much, since it is a hitch in loading.
const INTERVAL: Duration = Duration::from_millis(250);

/// The most entities that one check raises a suspicion about in a round.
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

impl Patience {
    fn duration(self) -> Duration {
        match self {
            Self::Short => Duration::from_secs(1),
            Self::Long => LOADING_TIME,
            Self::VeryLong => Duration::from_secs(120),
        }
    }
}

/// The schedule that has all the checks.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct CheckRound;

/// One suspicion, as an entity and the text of its fault.
type SuspicionKey = (Entity, &'static str);

/// The clock of the checks, and the suspicions that hold.
#[derive(Resource, Default)]
struct Rounds {
    /// The real time that has been counted.
    now: Duration,
    /// The time at which the next round is due.
    next_round: Duration,
    /// Whether the game has said that a level is loading, or has announced a map that is still to come.
    is_loading: bool,
    /// The suspicions of this round, each with the time since which it has held.
    held: HashMap<SuspicionKey, Duration>,
    /// The suspicions of the round before. One that is not raised again is forgotten.
    held_before: HashMap<SuspicionKey, Duration>,
}

/// What a check raises its suspicions with.
#[derive(SystemParam)]
struct Suspicions<'w, 's> {
    rounds: ResMut<'w, Rounds>,
    warnings: Warnings<'w, 's>,
}

impl Suspicions<'_, '_> {
    /// Notes that an entity has a fault in this round, and warns if it has had that fault for long enough.
    ///
    /// The warning reads "Entity E has `fault`, so `advice`." So `advice` says what follows, and then the cure.
    fn raise(&mut self, entity: Entity, patience: Patience, fault: Fault, advice: &str) {
        let Rounds { now, is_loading, held, held_before, .. } = &mut *self.rounds;
        if *is_loading && !matches!(patience, Patience::Short) {
            return;
        }

        let key = (entity, fault.0);
        let since = held_before.get(&key).copied().unwrap_or(*now);
        held.insert(key, since);
        if *now - since >= patience.duration() {
            self.warnings.report_for_group(None, entity, fault, advice);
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
        map_names::check_map_names,
        places::check_player_is_on_map,
        places::check_lone_grids,
        places::check_ground_storeys,
        #[cfg(feature = "tilemap")]
        (tilemaps::check_bare_tiles, tilemaps::check_stale_tiles, tilemaps::check_opaque_tilemaps)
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
    if rounds.now < rounds.next_round {
        return;
    }

    rounds.next_round = rounds.now + INTERVAL;
    rounds.held_before = std::mem::take(&mut rounds.held);
    crate::support::public_resources::restore(world);
    world.run_schedule(CheckRound);
}

fn note_loading(
    mut rounds: ResMut<Rounds>,
    spaces: Res<Spaces>,
    loading: Query<(), With<MapLoading>>,
) {
    let has_any_space = spaces.ids().any(|space| spaces.contains(space));
    rounds.is_loading = !loading.is_empty() || !has_any_space;
}

/// Warns about an `Observer` in a running app that lacks the plugin, where no other check can run.
pub(crate) fn check_plugin_is_added(world: DeferredWorld, context: HookContext) {
    // Bevy takes a schedule out of `Schedules` while that schedule runs. So an app with no `Main` is running.
    let is_running = |schedules: &Schedules| schedules.contains(Last) && !schedules.contains(Main);
    if !world.contains_resource::<Clock>() && world.get_resource().is_some_and(is_running) {
        warn_once!(
            "Entity {} has an Observer, but the app has no SightlinePlugin, so nothing is seen. Add \
             `SightlinePlugin::default()`.",
            context.entity
        );
    }
}

/// Finds a game that has chosen to update sight itself, and never does.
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
        const ADVICE: &str = "nothing is seen. Add `update_sight` to a schedule, or use `SightlinePlugin::default()`";
        suspicions.raise(observer, Patience::Long, fault, ADVICE);
    }
}
