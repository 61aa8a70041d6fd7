//! All that sight remembers, as one value.

mod flares;
mod format;
mod ghosts;
mod memories;
mod noises;
mod observers;
mod terrain;

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet, EntityMapper, MapEntities},
        system::{InRef, RunSystemOnce},
    },
    prelude::*,
};
use serde::{Deserialize, Serialize};

use crate::{
    clock::{Clock, Step},
    fog::Explored,
    schedule::{AfterStep, can_run_step, restore_what_was_removed, run_step},
};
use format::{Id, Saved, SavedClock};

/// All that the plugin remembers, for a quicksave or a rollback: fog, meters, last known positions,
/// [`LastSeen`](crate::LastSeen) with its ghosts, remembered terrain, flares, and who sees whom.
///
/// It holds none of your own state, such as positions and doors. Put that back first, and then
/// [`restore`](Self::restore) this. The same input then gives the same meters, events and fog, bit for bit.
///
/// ```
/// use std::time::Duration;
///
/// use bevy::prelude::*;
/// use bevy_sightline::{Observer, SightSnapshot, prelude::*, step_sight};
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
/// In another run your entities have new ids. So save the id of every observer and every target too, and
/// call [`map_entities`](MapEntities::map_entities) before you restore it. The [recipes](crate::recipes) show how.
///
/// A save that is damaged, or from a later release, fails to deserialise, and so changes nothing.
/// Every later release opens what this one saves.
#[doc(alias = "quicksave", alias = "rollback")]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SightSnapshot(#[serde(deserialize_with = "format::deserialize_checked")] Saved);

impl SightSnapshot {
    /// Takes what the plugin remembers as of the last sight update. It changes nothing.
    pub fn capture(world: &mut World) -> Self {
        let Some(clock) = world.get_resource::<Clock>() else {
            warn_once!(
                "`SightSnapshot::capture` needs `SightlinePlugin`, so the snapshot is empty."
            );
            return Self(default());
        };
        let is_stepped = matches!(clock.step, Step::Given(_));
        let clock = SavedClock { now: clock.now, elapsed: clock.elapsed, is_stepped };
        restore_what_was_removed(world);
        let mut saved =
            Saved { clock, explored: world.resource::<Explored>().clone(), ..default() };
        (saved.seen_by, saved.observers) = run(world, observers::capture, ());
        (saved.memories, saved.glimpses) = run(world, memories::capture, ());
        saved.flares = run(world, flares::capture, ());
        saved.noises = noises::capture(world);
        #[cfg(feature = "tilemap")]
        {
            saved.textures = run(world, terrain::capture_textures, ());
        }
        #[cfg(feature = "render")]
        {
            saved.walls = run(world, terrain::capture_walls, ());
            saved.ghosts = ghosts::capture(world);
        }

        let mut despawned = Vec::new();
        saved.for_each_id(|id| despawned.extend(world.get_entity(id.0).is_err().then_some(*id)));
        despawned.sort_unstable();
        despawned.dedup();
        Self(Saved { despawned, ..saved })
    }

    /// Puts it all back, in place of what the plugin remembers now. It triggers no events.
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
            return world
                .insert_resource(AfterStep(Box::new(move |world| snapshot.restore(world))));
        }
        let Self(mut saved) = snapshot;
        observers::check_targets(&saved, world);
        keep_despawned_apart(&mut saved, world);
        flares::restore(&saved, world);
        run_step(world, Step::Restoring);

        let SavedClock { now, elapsed, is_stepped } = saved.clock;
        // `Time` starts again in each run, and no memory may seem to be from its future.
        let time = world.get_resource::<Time>().filter(|_| !is_stepped);
        let elapsed = time.map_or(elapsed, |time| time.elapsed().min(elapsed));
        let mut clock = world.resource_mut::<Clock>();
        let step = if is_stepped { Step::Given(default()) } else { Step::Timed };
        (clock.now, clock.elapsed, clock.step) = (now, elapsed, step);

        world.resource_mut::<Explored>().roll_back_to(std::mem::take(&mut saved.explored));
        #[cfg(any(feature = "tilemap", feature = "render"))]
        run(world, crate::display::mark_all_stale, ());
        run(world, observers::restore, &saved);
        run(world, memories::restore, &saved);
        noises::restore(&saved.noises, world);
        #[cfg(feature = "tilemap")]
        run(world, terrain::restore_textures, &saved);
        #[cfg(feature = "render")]
        {
            run(world, terrain::restore_walls, &saved);
            ghosts::restore(&saved.ghosts, world);
        }
    }
}

/// Gives the entities their new ids. Those that were despawned by the time of the snapshot need none.
impl MapEntities for SightSnapshot {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        let saved = &mut self.0;
        let mut new_ids: EntityHashMap<_> = saved.despawned.iter().map(|id| (id.0, id.0)).collect();
        let mut living = EntityHashSet::new();
        saved.for_each_id(|&mut Id(old)| {
            new_ids.entry(old).or_insert_with(|| *living.get_or_insert(mapper.get_mapped(old)));
        });
        // An old id of the dead may be the new id of the living. The dead then gets one that nothing has.
        let unused = (0..u32::MAX - 1).rev().filter_map(Entity::from_raw_u32);
        for (id, new) in saved.despawned.iter_mut().filter(|id| living.contains(&id.0)).zip(unused)
        {
            new_ids.insert(std::mem::replace(&mut id.0, new), new);
        }
        saved.for_each_id(|id| id.0 = new_ids[&id.0]);
    }
}

/// The memory of one who died unseen keeps its id only in a world that can never give that id out again.
fn keep_despawned_apart(saved: &mut Saved, world: &mut World) {
    let mut reusable = std::mem::take(&mut saved.despawned);
    reusable.retain(|Id(entity)| {
        let latest = world.entities().resolve_from_index(entity.index());
        latest.generation().cmp_approx(&entity.generation()).is_le()
    });
    let mut new_ids = EntityHashMap::new();
    for Id(entity) in reusable {
        let new = world.spawn_empty().id();
        world.despawn(new);
        new_ids.insert(entity, new);
    }
    saved.for_each_id(|id| id.0 = new_ids.get(&id.0).copied().unwrap_or(id.0));
}

fn run<I: SystemInput, T, M>(
    world: &mut World,
    system: impl IntoSystem<I, T, M>,
    input: I::Inner<'_>,
) -> T {
    world.run_system_once_with(system, input).expect("the plugin's resources are there")
}

type Restored<'a> = InRef<'a, Saved>;
