//! Hears when components come and go. A fixed schedule can miss `RemovedComponents`, so this uses
//! Bevy's observers.
//!
//! Those are entities, and a game that clears its world despawns them with the rest. They are then
//! spawned again, and all that they may have missed is read again.

use bevy::{ecs::world::DeferredWorld, prelude::*};

#[cfg(not(bevy_0_20))]
type OnAdd<'w, 't, B> = On<'w, 't, Add, B>;
#[cfg(not(bevy_0_20))]
type OnRemove<'w, 't, B> = On<'w, 't, Remove, B>;
#[cfg(bevy_0_20)]
type OnAdd<'w, 't, B> = On<'w, 't, Add<B>>;
#[cfg(bevy_0_20)]
type OnRemove<'w, 't, B> = On<'w, 't, Remove<B>>;

/// What to do about the entity whose component came or went.
pub(crate) type Reaction = fn(DeferredWorld, Entity);

#[derive(Resource, Default)]
struct Listeners {
    all: Vec<Listener>,
    recoveries: Vec<fn(&mut World)>,
}

struct Listener {
    entity: Entity,
    spawn: Box<dyn Fn(&mut World) -> Entity + Send + Sync>,
}

/// Reacts when an entity gains any component of `B`.
pub(crate) fn on_add<B: Bundle>(app: &mut App, react: Reaction) {
    listen(app, move |world| {
        world
            .add_observer(move |event: OnAdd<B>, world: DeferredWorld| react(world, event.entity))
            .id()
    });
}

/// Reacts just before an entity loses any component of `B`, or is despawned with one.
pub(crate) fn on_remove<B: Bundle>(app: &mut App, react: Reaction) {
    listen(app, move |world| {
        world
            .add_observer(move |event: OnRemove<B>, world: DeferredWorld| {
                react(world, event.entity)
            })
            .id()
    });
}

/// Reacts to an event that the game triggers.
pub(crate) fn on_event<E: Event>(app: &mut App, react: fn(DeferredWorld, &E)) {
    listen(app, move |world| {
        world.add_observer(move |event: On<E>, world: DeferredWorld| react(world, &event)).id()
    });
}

/// Runs `recover` after a time in which some reactions may not have run.
pub(crate) fn on_missed_events(app: &mut App, recover: fn(&mut World)) {
    app.world_mut().get_resource_or_init::<Listeners>().recoveries.push(recover);
}

fn listen(app: &mut App, spawn: impl Fn(&mut World) -> Entity + Send + Sync + 'static) {
    let world = app.world_mut();
    let listener = Listener { entity: spawn(world), spawn: Box::new(spawn) };
    world.get_resource_or_init::<Listeners>().all.push(listener);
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
                listener.entity = (listener.spawn)(world);
            }
        }
        listeners.recoveries.iter().for_each(|recover| recover(world));
    });
}
