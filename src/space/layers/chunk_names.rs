//! Finds which of a world's unnamed layers are one chunk, and names each chunk after its place.
//!
//! ```text
//! world
//! ├─ tilemap at (0, 0)     "@0,0"     Children of the world are one chunk if they start on one cell.
//! ├─ tilemap at (0, 0)     "@0,0"
//! └─ level
//!    ├─ walls at (32, 0)   "@32,0"    Under one child, the layers that lie over each other are.
//!    └─ backdrop           "@32,0"
//! ```
//!
//! A parallax layer can lie anywhere. So every layer of a Tiled map is part of its chunk, and so is
//! every layer beside a `GroundLayer`.

use std::{cmp::Reverse, sync::Arc};

use bevy::{
    ecs::entity::EntityHashMap, math::FloatOrd, platform::collections::HashMap, prelude::*,
};

use crate::space::layers::{Claim, Layer};

/// Gives a name to each of `nameless`, which are layers in a world.
pub(crate) fn name_chunks(mut nameless: Vec<Entity>, layers: &mut EntityHashMap<Layer>) {
    if nameless.is_empty() {
        return;
    }
    // The finest layer of each chunk stands for it.
    let rank = |entity: &Entity, layer: &Layer| {
        let largest_first = Reverse(layer.layout.grid.size.element_product());
        let finest_first = FloatOrd(layer.layout.tile_area());
        (
            layer.claim != Claim::GroundLayer,
            finest_first,
            layer.displacement(),
            largest_first,
            entity.index_u32(),
        )
    };
    let mut leaders = HashMap::<Arc<str>, Entity>::new();
    for (entity, layer) in
        layers.iter().filter(|(_, layer)| layer.world.as_ref().is_some_and(|world| !world.is_named))
    {
        let Some(name) = &layer.map_name else { continue };
        let leader = leaders.entry(name.clone()).or_insert(*entity);
        if leader != entity && rank(entity, layer) < rank(leader, &layers[&*leader]) {
            *leader = *entity;
        }
    }
    let mut by_branch = EntityHashMap::<Vec<Entity>>::new();
    for &leader in leaders.values() {
        let branch = layers[&leader]
            .world
            .as_ref()
            .map(|world| world.branch)
            .filter(|&branch| branch != leader);
        branch.inspect(|&branch| by_branch.entry(branch).or_default().push(leader));
    }

    nameless.sort_by_cached_key(|entity| rank(entity, &layers[entity]));
    for entity in nameless {
        let layer = &layers[&entity];
        let Some(place) = &layer.world else { continue };
        let IVec2 { x, y } = place.first_cell();
        let by_place: Arc<str> = format!("{}@{x},{y}", place.world_name).into();
        let namesake = leaders.get(&by_place).copied();

        let is_own_branch = |layer_entity: Entity| {
            layers[&layer_entity]
                .world
                .as_ref()
                .is_some_and(|theirs| (theirs.root, theirs.branch) == (place.root, layer_entity))
        };
        let companion =
            namesake.filter(|&other| is_own_branch(other) && is_own_branch(entity)).or_else(|| {
                let siblings = by_branch.get(&place.branch).into_iter().flatten().copied();
                let under = siblings.filter(|sibling| {
                    let sibling = &layers[sibling];
                    layer.loaded_level == Some(place.branch)
                        || sibling.claim == Claim::GroundLayer && layer.claim != Claim::GroundLayer
                        || !sibling.layout.lies_beside(&layer.layout)
                });
                under.min_by_key(|other| rank(other, &layers[other]))
            });
        let name =
            companion.and_then(|other| layers[&other].map_name.clone()).unwrap_or_else(|| {
                // Two chunks in one place are not merged, so that the second gets a warning.
                let name = if namesake.is_some() {
                    format!("{by_place} ({entity})").into()
                } else {
                    by_place
                };
                leaders.insert(name.clone(), entity);
                by_branch.entry(place.branch).or_default().push(entity);
                name
            });
        layers.entry(entity).and_modify(|layer| layer.map_name = Some(name));
    }
}
