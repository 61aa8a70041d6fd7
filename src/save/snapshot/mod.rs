//! [`SightSnapshot`]: all that the plugin remembers, as one value.
//!
//! This file has the order of a capture and of a restore. `format.rs` has the struct that is saved, and `ids.rs` works
//! out which entity each saved id stands for. `team_part.rs` cuts a snapshot down to what one team knows, and
//! `version_1.rs` moves what the first version saved apart from the fog into the fog.
//!
//! Each other file has the saved form of one kind of state, with a function to `capture` it and one to `restore` it. A
//! saved form with an `is_valid` method is checked twice: a capture leaves out what would fail to load, and loading
//! refuses a value that is out of range.

mod flares;
mod format;
mod ghosts;
mod ids;
mod memories;
mod noises;
mod observers;
mod orders;
mod searches;
mod team_part;
mod version_1;

use bevy::{
    ecs::{
        entity::{EntityMapper, MapEntities},
        system::RunSystemOnce,
    },
    prelude::*,
};
use serde::{Deserialize, Serialize};

use crate::{
    knowledge::{Explored, describe_restored_glimpses},
    schedule::{
        AfterStep, can_run_step,
        clock::{Clock, Step},
        run_step,
    },
    sight::Team,
    support::public_resources,
};
use format::{Saved, SavedClock};

/// All that the plugin remembers, for a quicksave or a rollback: fog, meters, last known positions,
/// [`LastSeen`](crate::LastSeen) with its ghosts, remembered terrain, searches, flares, timed reveals, and who sees whom.
///
/// A snapshot holds none of your own state, such as positions and doors. Put that back first, and then
/// [`restore`](Self::restore) the snapshot. The same input then gives the same meters, events and fog, bit for bit.
///
/// ```
/// use std::time::Duration;
///
/// use bevy::prelude::*;
/// use bevy_sightline::{Observer, prelude::*};
///
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, SightlinePlugin::on_demand()));
/// let (world, tick) = (app.world_mut(), Duration::from_millis(100));
/// let guard = world.spawn((Observer::new(9.0), Team(1), Awareness::default(), Transform::default())).id();
/// let thief = world.spawn((Target, Transform::from_xyz(3.0, 0.0, 0.0))).id();
/// step_sight(world, tick);
///
/// let text = serde_json::to_string(&SightSnapshot::capture(world))?;
/// step_sight(world, tick);
/// let first_time = world.get::<Awareness>(guard).unwrap().value(thief);
///
/// serde_json::from_str::<SightSnapshot>(&text)?.restore(world);
/// step_sight(world, tick);
/// assert_eq!(world.get::<Awareness>(guard).unwrap().value(thief), first_time);
/// # Ok::<(), serde_json::Error>(())
/// ```
///
/// In another run your entities have new ids. Give each observer and target a
/// [`SightKey`](crate::SightKey), and the snapshot finds the entity by its key. For an entity with no key, save its id too, and
/// call [`map_entities`](MapEntities::map_entities) before you restore. The [recipes](crate::recipes) show how.
///
/// A save that is damaged, or from a later release, fails to deserialise, and so changes nothing.
/// Every later release opens what this one saves.
#[doc(alias = "quicksave", alias = "rollback")]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SightSnapshot(#[serde(with = "format")] Saved);

impl SightSnapshot {
    /// Takes what the plugin remembers as of the last sight update. It changes nothing.
    pub fn capture(world: &mut World) -> Self {
        Self::capture_part(world, None)
    }

    /// Takes only what one team knows, for a server to send to a player who reconnects.
    ///
    /// That is the team's [fog](Explored::part_of), its memories and searches, and the lists, meters and flares of its own
    /// entities. The snapshot does not say who has died unseen, or who else sees a place.
    pub fn capture_team(world: &mut World, team: Team) -> Self {
        Self::capture_part(world, Some(team))
    }

    /// Captures what `team` knows, or everything if there is no team.
    fn capture_part(world: &mut World, team: Option<Team>) -> Self {
        let Some(clock) = world.get_resource::<Clock>() else {
            warn_once!(
                "`SightSnapshot::capture` needs `SightlinePlugin`, so the snapshot is empty."
            );
            return Self(default());
        };
        let is_stepped = matches!(clock.step, Step::Given(_));
        let clock = SavedClock { now: clock.now, elapsed: clock.elapsed, is_stepped };
        public_resources::restore(world);

        let mut saved = Saved::default();
        saved.clock = clock;
        saved.explored = world.resource::<Explored>().clone();
        observers::capture(&mut saved, world);
        memories::capture(&mut saved, world.resource(), world.resource());
        saved.flares = run(world, flares::capture, ());
        saved.noises = run(world, noises::capture, ());
        #[cfg(feature = "render")]
        {
            saved.ghosts = ghosts::capture(world);
        }
        saved.plans.orders = orders::capture(world);
        // A save does not say that the next update must end every search.
        if !saved.explored.is_reset_pending() {
            saved.plans.searches = searches::capture(world.resource());
        }

        if let Some(team) = team {
            saved.keep_part_of(team, world);
        }
        saved.identify_entities(world);
        if team.is_some() {
            // A team must not learn who has died unseen.
            saved.despawned.clear();
        }
        saved.sort();
        Self(saved)
    }

    /// Returns a snapshot with the same fog, flares and orders at the time 0, with nothing else remembered.
    #[cfg(feature = "ggrs")]
    pub(crate) fn into_new_match(self) -> Self {
        let mut new = Saved::default();
        new.clock.is_stepped = true;
        new.explored = self.0.explored;
        new.flares = self.0.flares;
        new.plans.orders = self.0.plans.orders;
        new.additions.keys = self.0.additions.keys;
        Self(new)
    }

    /// Returns a number that is equal for two snapshots of the same state, so that peers can tell when they have drifted apart.
    ///
    /// The number does not depend on the ids of entities that have a [`SightKey`](crate::SightKey), or on what is only drawn. A later
    /// release may give another number.
    #[doc(alias = "desync", alias = "hash")]
    pub fn checksum(&self) -> u32 {
        self.0.state_checksum()
    }

    /// Puts the snapshot back, in place of what the plugin remembers now. It triggers no events, but
    /// [`SeenByChanged`](crate::SeenByChanged) follows `SeenBy`.
    ///
    /// Call it when your maps and entities are as they were, with their components. It brings
    /// [`Visible`](crate::Visible) and every query up to date with them, and counts no time. From the
    /// handler of a sight event, it waits for the end of that update.
    pub fn restore(&self, world: &mut World) {
        if !world.contains_resource::<Clock>() {
            warn_once!("`SightSnapshot::restore` needs `SightlinePlugin`, so it did nothing.");
            return;
        }
        let snapshot = self.clone();
        if !can_run_step(world) {
            world.insert_resource(AfterStep(Box::new(move |world| snapshot.restore(world))));
            return;
        }
        public_resources::restore(world);

        let Self(mut saved) = snapshot;
        resolve_entities(&mut saved, world);
        restore_before_update(&mut saved, world);
        // This update lays the restored state onto the maps as they are now.
        run_step(world, Step::Restoring);
        // The textures of version 1 can be placed only once an update has read the tilemaps.
        #[cfg(feature = "tilemap")]
        if !saved.textures.is_empty() {
            replace_fog(run(world, version_1::migrate_textures, &saved.textures), world);
            run_step(world, Step::Restoring);
        }
        restore_after_update(&saved, world);
    }
}

/// Gives the entities their new ids. An entity that has a [`SightKey`](crate::SightKey), or was despawned by the
/// time of the snapshot, needs no mapping.
impl MapEntities for SightSnapshot {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.0.map_ids(mapper);
    }
}

/// Replaces each id in a snapshot with the entity of this world that it stands for.
fn resolve_entities(saved: &mut Saved, world: &mut World) {
    saved.find_by_keys(world);
    if !saved.plans.is_of_one_team {
        observers::warn_about_missing_targets(saved, world);
    }
    saved.keep_despawned_apart(world);
    saved.sort();
}

/// Restores the state that the update of a restore reads. This takes the fog out of `saved`.
fn restore_before_update(saved: &mut Saved, world: &mut World) {
    flares::restore(saved, world);
    restore_clock(saved.clock, world);
    version_1::migrate_walls(&saved.walls, &mut saved.explored);
    replace_fog(std::mem::take(&mut saved.explored), world);
    observers::restore_awareness(saved, world);
    orders::restore(&saved.plans.orders, world);
    searches::restore(&saved.plans.searches, &mut world.resource_mut());
    // What an observer lists decides what its `LoseSight` keeps.
    run(world, observers::restore_lists, &*saved);
}

/// Restores the state that the update of a restore would change, or that needs its results.
fn restore_after_update(saved: &Saved, world: &mut World) {
    world.resource_mut::<Clock>().step =
        if saved.clock.is_stepped { Step::Given(default()) } else { Step::Scheduled };
    run(world, observers::restore_lists, saved);
    run(world, memories::restore, saved);
    #[cfg(feature = "render")]
    ghosts::restore(&saved.ghosts, world);
    run(world, describe_restored_glimpses, ());
    noises::restore(&saved.noises, world);
}

fn restore_clock(SavedClock { now, mut elapsed, is_stepped }: SavedClock, world: &mut World) {
    // `Time` starts again in each run, and no memory may seem to be from its future.
    if !is_stepped && let Some(time) = world.get_resource::<Time>() {
        elapsed = elapsed.min(time.elapsed());
    }
    let mut clock = world.resource_mut::<Clock>();
    clock.now = now;
    clock.elapsed = elapsed;
}

fn replace_fog(mut explored: Explored, world: &mut World) {
    let mut present = world.resource_mut::<Explored>();
    explored.take_over_from(&present);
    *present = explored;
}

/// Runs a system once, and returns its output.
fn run<I: SystemInput, T, M>(
    world: &mut World,
    system: impl IntoSystem<I, T, M>,
    input: I::Inner<'_>,
) -> T {
    world.run_system_once_with(system, input).expect("the plugin's resources are there")
}
