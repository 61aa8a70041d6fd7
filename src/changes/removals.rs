//! Lists the entities that lost a component, were disabled, or were despawned.
//!
//! Bevy keeps its record of removals for only two frames, and a fixed schedule can skip more. So the
//! record is read at the end of each frame too. Despawns come from hooks on our own components, since
//! a game despawns far more entities than take part in sight.

use bevy::{
    ecs::{
        change_detection::Tick,
        component::ComponentId,
        entity_disabling::{DefaultQueryFilters, Disabled},
        lifecycle::{HookContext, RemovedComponentEntity},
        message::MessageCursor,
        world::DeferredWorld,
    },
    prelude::*,
};

use crate::schedule::{EndOfFrame, SightStep, Stage};

/// Unloading a level lists every one of its tiles. After that, a list keeps room for only this many.
const KEPT_CAPACITY: usize = 1024;

/// The entities that must be read again in this update, whatever their change ticks say.
///
/// A stage may add an entity for the stages after it.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct Rereads(Vec<Entity>);

/// What has been removed since the last update.
#[derive(Resource, Default)]
struct Removals {
    /// The components whose removal matters, each with how far Bevy's record of it has been read.
    watched: Vec<(ComponentId, MessageCursor<RemovedComponentEntity>)>,
    entities: Vec<Entity>,
    /// When the game's own disabling components were last looked for.
    last_look: Tick,
}

impl Removals {
    fn watch(&mut self, component: ComponentId) {
        if self.watched.iter().all(|(watched, _)| *watched != component) {
            self.watched.push((component, MessageCursor::default()));
        }
    }

    fn add(&mut self, entity: Entity) {
        // While sight is not updated, the same entities must not fill the memory.
        if self.entities.len() == self.entities.capacity() {
            self.entities.sort_unstable();
            self.entities.dedup();
            self.entities.reserve(self.entities.len());
        }
        self.entities.push(entity);
    }

    /// Adds the entities that have just got a disabling component other than Bevy's.
    fn find_newly_disabled(&mut self, world: &mut World) {
        let now = world.increment_change_tick();
        let before = self.last_look;
        self.last_look = now;

        let Some(filters) = world.get_resource::<DefaultQueryFilters>() else { return };
        for component in filters.disabling_ids() {
            if Some(component) == world.component_id::<Disabled>() {
                continue;
            }
            let Some(archetypes) = world.archetypes().component_index().get(&component) else {
                continue;
            };
            for &archetype in archetypes.keys() {
                for entity in world.archetypes()[archetype].entities() {
                    let ticks = world.entity(entity.id()).get_change_ticks_by_id(component);
                    if ticks.is_some_and(|ticks| ticks.is_added(before, now)) {
                        self.add(entity.id());
                    }
                }
            }
        }
    }

    /// Reads Bevy's record of removals. Returns whether some of it was dropped before it could be read.
    fn read(&mut self, world: &World) -> bool {
        if let Some(filters) = world.get_resource::<DefaultQueryFilters>() {
            for component in filters.disabling_ids() {
                self.watch(component);
            }
        }

        let mut has_missed_some = false;
        let mut watched = std::mem::take(&mut self.watched);
        for (component, cursor) in &mut watched {
            let Some(record) = world.removed_components().get(*component) else { continue };
            has_missed_some |= cursor.missed_messages(record) > 0;
            for removal in cursor.read(record) {
                let entity = Entity::from(removal.clone());
                if world.entities().contains_spawned(entity) {
                    self.add(entity);
                }
            }
        }
        self.watched = watched;
        has_missed_some
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Rereads>()
        .init_resource::<Removals>()
        .add_systems(EndOfFrame, collect_removals.ambiguous_with_all())
        .add_systems(SightStep, note_disabled.in_set(Stage::Clock).ambiguous_with_all());
}

/// Makes an entity be read again when it loses any component of `B` without being despawned.
pub(crate) fn watch_removal<B: Bundle>(app: &mut App) {
    let world = app.world_mut();
    let components = world.register_bundle::<B>().explicit_components().to_vec();
    let mut removals = world.resource_mut::<Removals>();
    for component in components {
        removals.watch(component);
    }
}

/// The `on_remove` hook of a component whose entity must be read again also when it is despawned.
pub(crate) fn note_removal(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut removals) = world.get_resource_mut::<Removals>() {
        removals.add(context.entity);
    }
}

fn collect_removals(world: &mut World) {
    let mut removals = std::mem::take(&mut *world.resource_mut::<Removals>());
    removals.find_newly_disabled(world);
    let has_missed_some = removals.read(world);
    if has_missed_some {
        // The game has called `World::clear_trackers` itself, so anything may have been removed.
        for entity in world.query_filtered::<Entity, Allow<Disabled>>().iter(world) {
            removals.add(entity);
        }
    }
    *world.resource_mut::<Removals>() = removals;
}

/// Makes the removals since the last update the [`Rereads`] of this one.
pub(crate) fn begin_update(world: &mut World) {
    collect_removals(world);
    let mut entities = std::mem::take(&mut world.resource_mut::<Removals>().entities);

    // Despawned entities come first, since a new entity may have the index of one of them.
    entities.sort_unstable_by_key(|&entity| (world.entities().contains_spawned(entity), entity));
    entities.dedup();

    // The two lists swap their memory, so that an update does not allocate.
    let mut spare = std::mem::replace(&mut world.resource_mut::<Rereads>().0, entities);
    spare.clear();
    spare.shrink_to(KEPT_CAPACITY);
    world.resource_mut::<Removals>().entities = spare;
}

fn note_disabled(disabled: Query<Entity, Added<Disabled>>, mut rereads: ResMut<Rereads>) {
    rereads.extend(&disabled);
}
