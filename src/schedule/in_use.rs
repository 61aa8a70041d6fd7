//! Keeps the systems of a feature from running in a game that does not use it.

use bevy::{
    ecs::{archetype::Archetypes, component::Components},
    prelude::*,
};

/// A run condition that holds from when any component of `B` is first spawned.
///
/// So a feature that a game does not use runs no system, and one that it has used can still clean up.
pub(crate) fn is_in_use<B: Bundle>(
    archetypes: &Archetypes,
    components: &Components,
    mut usage: Local<Usage>,
) -> bool {
    // The first entity with a component always makes a new archetype.
    if !usage.is_in_use && usage.archetype_count != archetypes.len() {
        usage.archetype_count = archetypes.len();
        let mut ids = B::get_component_ids(components).flatten();
        usage.is_in_use = ids.any(|id| archetypes.component_index().contains_key(&id));
    }
    usage.is_in_use
}

/// What [`is_in_use`] found when it last looked.
#[derive(Default)]
pub(crate) struct Usage {
    is_in_use: bool,
    archetype_count: usize,
}
