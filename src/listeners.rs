//! Hears when components come and go. A fixed schedule can miss `RemovedComponents`, so this uses
//! Bevy's observers.
//!
//! Those are entities, and a game that clears its world despawns them with the rest. They are then
//! spawned again, and all that they may have missed is read again.

use bevy::{ecs::world::DeferredWorld, prelude::*};

/// What to do about the entity whose component came or went.
pub(crate) type Reaction = fn(DeferredWorld, Entity);

#[derive(Resource, Default)]
struct Listeners {
    all: Vec<Listener>,
    recoveries: Vec<fn(&mut World)>,
}

#[derive(Clone, Copy)]
struct Listener {
    entity: Entity,
    reaction: Reaction,
    spawn: fn(&mut World, Reaction) -> Entity,
}

/// Reacts when an entity gains any component of `B`.
pub(crate) fn on_add<B: Bundle>(app: &mut App, reaction: Reaction) {
    listen(app, reaction, |world, react| {
        world
            .add_observer(move |event: On<Add, B>, world: DeferredWorld| react(world, event.entity))
            .id()
    });
}

/// Reacts just before an entity loses any component of `B`, or is despawned with one.
pub(crate) fn on_remove<B: Bundle>(app: &mut App, reaction: Reaction) {
    listen(app, reaction, |world, react| {
        world
            .add_observer(move |event: On<Remove, B>, world: DeferredWorld| {
                react(world, event.entity)
            })
            .id()
    });
}

/// Runs `recover` after a time in which some reactions may not have run.
pub(crate) fn on_missed_events(app: &mut App, recover: fn(&mut World)) {
    app.world_mut().get_resource_or_init::<Listeners>().recoveries.push(recover);
}

fn listen(app: &mut App, reaction: Reaction, spawn: fn(&mut World, Reaction) -> Entity) {
    let world = app.world_mut();
    let entity = spawn(world, reaction);
    world.get_resource_or_init::<Listeners>().all.push(Listener { entity, reaction, spawn });
}

/// Spawns the listeners that the game despawned.
pub(crate) fn restore(world: &mut World) {
    let is_alive =
        |world: &World, listener: &Listener| world.get::<Observer>(listener.entity).is_some();
    if world.resource::<Listeners>().all.iter().all(|listener| is_alive(world, listener)) {
        return;
    }
    world.resource_scope(|world, mut listeners: Mut<Listeners>| {
        for listener in &mut listeners.all {
            if !is_alive(world, listener) {
                listener.entity = (listener.spawn)(world, listener.reaction);
            }
        }
        listeners.recoveries.iter().for_each(|recover| recover(world));
    });
}
