//! Finds which of a world's unnamed layers are one chunk, and names each chunk after its place.
//!
//! ```text
//! world
//! ├─ tilemap at (0, 0)     "@0,0"     Children of the world are one chunk if they start on one cell.
//! ├─ tilemap at (0, 0)     "@0,0"
//! └─ level
//!    ├─ walls at (32, 0)   "@32,0"    Under one child, the layers that lie over each other are one chunk.
//!    └─ backdrop           "@32,0"
//! ```
//!
//! A parallax layer can lie anywhere. So every layer of a Tiled map is part of its chunk, and so is
//! every layer beside a `GroundLayer`.

use std::{cmp::Reverse, sync::Arc};

use bevy::{
    ecs::entity::EntityHashMap, math::FloatOrd, platform::collections::HashMap, prelude::*,
};

use super::Layer;
use crate::space::world::LayerInWorld;

/// Gives a map name to each of `nameless`, which are layers in a world.
pub(super) fn name_chunks(mut nameless: Vec<Entity>, layers: &mut EntityHashMap<Layer>) {
    if nameless.is_empty() {
        return;
    }
    let mut leaders = Leaders::of_known_chunks(layers);

    // The best layers go first, so that they become the leaders of new chunks.
    nameless.sort_by_cached_key(|&entity| rank(entity, layers));
    for entity in nameless {
        let Some(place) = &layers[&entity].world else { continue };
        let name = leaders.join_or_start_chunk(entity, place, layers);
        if let Some(layer) = layers.get_mut(&entity) {
            layer.map_name = Some(name);
        }
    }
}

/// Orders layers by how well they stand for their chunk. The best comes first.
fn rank(entity: Entity, layers: &EntityHashMap<Layer>) -> impl Ord + use<> {
    let layer = &layers[&entity];
    let ground_first = !layer.is_ground_layer();
    let finest_first = FloatOrd(layer.layout.tile_area());
    let largest_first = Reverse(layer.layout.grid.size.element_product());
    (ground_first, finest_first, layer.displacement(), largest_first, entity.index_u32())
}

/// The *leader* of each chunk that is named after its place. That is its layer with the best [`rank`].
#[derive(Default)]
struct Leaders {
    by_name: HashMap<Arc<str>, Entity>,
    by_branch: EntityHashMap<Vec<Entity>>,
}

impl Leaders {
    fn of_known_chunks(layers: &EntityHashMap<Layer>) -> Self {
        let mut leaders = Self::default();
        for (&entity, layer) in layers {
            if let Some(place) = &layer.world
                && !place.is_named
                && let Some(name) = &layer.map_name
            {
                let leader = leaders.by_name.entry(name.clone()).or_insert(entity);
                if *leader != entity && rank(entity, layers) < rank(*leader, layers) {
                    *leader = entity;
                }
            }
        }

        for &leader in leaders.by_name.values() {
            if let Some(place) = &layers[&leader].world
                && place.branch != leader
            {
                leaders.by_branch.entry(place.branch).or_default().push(leader);
            }
        }
        leaders
    }

    /// Returns the name of the chunk that a layer is part of. If there is none, the layer leads a new one.
    fn join_or_start_chunk(
        &mut self,
        entity: Entity,
        place: &LayerInWorld,
        layers: &EntityHashMap<Layer>,
    ) -> Arc<str> {
        let IVec2 { x, y } = place.first_cell();
        let mut name: Arc<str> = format!("{}@{x},{y}", place.world_name).into();
        let namesake = self.by_name.get(&name).copied();

        let is_child_of_world = |layer: Entity| {
            let theirs = layers[&layer].world.as_ref();
            theirs.is_some_and(|theirs| theirs.root == place.root && theirs.branch == layer)
        };
        let leader = match namesake {
            Some(other) if is_child_of_world(other) && is_child_of_world(entity) => Some(other),
            _ => self.leader_in_branch(&layers[&entity], place.branch, layers),
        };
        if let Some(leader) = leader
            && let Some(name) = &layers[&leader].map_name
        {
            return name.clone();
        }

        // Two chunks in one place are not merged, so that the second gets a warning.
        if namesake.is_some() {
            name = format!("{name} ({entity})").into();
        }
        self.by_name.insert(name.clone(), entity);
        self.by_branch.entry(place.branch).or_default().push(entity);
        name
    }

    /// The best of the leaders under `branch` whose chunk a layer can join.
    fn leader_in_branch(
        &self,
        layer: &Layer,
        branch: Entity,
        layers: &EntityHashMap<Layer>,
    ) -> Option<Entity> {
        let can_join = |leader: &Layer| {
            layer.loaded_level == Some(branch)
                || (leader.is_ground_layer() && !layer.is_ground_layer())
                || !leader.layout.lies_beside(&layer.layout)
        };
        let leaders = self.by_branch.get(&branch)?.iter().copied();
        leaders
            .filter(|leader| can_join(&layers[leader]))
            .min_by_key(|&leader| rank(leader, layers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORLD: u32 = 100;
    const LEVEL: u32 = 101;

    fn entity(index: u32) -> Entity {
        Entity::from_raw_u32(index).unwrap()
    }

    /// Names the layers 0, 1 and so on, which are given as their branch and the x of their first tile.
    fn names_of(places: &[(u32, f32)]) -> Vec<String> {
        let mut layers = EntityHashMap::new();
        let mut entities = Vec::new();
        for (index, &(branch, x)) in (0..).zip(places) {
            layers.insert(
                entity(index),
                Layer::in_world(entity(WORLD), entity(branch), vec2(x, 0.0)),
            );
            entities.push(entity(index));
        }
        name_chunks(entities.clone(), &mut layers);
        entities.iter().map(|entity| layers[entity].map_name.as_deref().unwrap().into()).collect()
    }

    #[test]
    fn the_layers_of_the_picture_make_two_chunks() {
        let names = names_of(&[(0, 0.0), (1, 0.0), (LEVEL, 32.0), (LEVEL, 33.0)]);
        assert_eq!(names, ["@0,0", "@0,0", "@32,0", "@32,0"]);
    }

    #[test]
    fn layers_side_by_side_in_one_level_are_two_chunks() {
        assert_eq!(names_of(&[(LEVEL, 0.0), (LEVEL, 4.0)]), ["@0,0", "@4,0"]);
    }

    #[test]
    fn two_levels_in_one_place_are_not_merged() {
        let names = names_of(&[(LEVEL, 0.0), (LEVEL + 1, 0.0)]);
        assert_eq!(names, ["@0,0".to_owned(), format!("@0,0 ({})", entity(1))]);
    }
}
