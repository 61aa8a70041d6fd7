//! Finds the map or world of each *holder*, which is an entity with a `SightMap`.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
    },
    prelude::*,
};

use crate::space::{Hierarchy, MapId, MapLoading, MapOrWorld, SightMap, Spaces};

/// Brings [`Spaces::held_by`] up to date. `stale` are the layers and holders that changed.
///
/// A holder that is a layer depends on nothing else, so the chunks of a world are left alone while
/// others come and go. `levels` are the holders that are not layers, which any change can affect.
pub(crate) fn resolve_holders(
    In(mut stale): In<Vec<Entity>>,
    mut spaces: ResMut<Spaces>,
    holders: Query<Has<Disabled>, With<SightMap>>,
    hierarchy: Hierarchy,
    mut levels: Local<EntityHashSet>,
) {
    if stale.is_empty() && !spaces.have_maps_changed() {
        return;
    }
    for &map in &spaces.added_maps {
        stale.extend(&spaces[map].layers);
    }
    stale.extend(levels.drain());

    let mut chunks = None;
    for holder in stale {
        let Ok(is_disabled) = holders.get(holder) else {
            spaces.set_held(holder, None);
            continue;
        };
        if let Some(layer) = spaces.layers.get(&holder)
            && let Some(map) = spaces.map_of_layer(layer)
        {
            let held = spaces.scope_of_map(map);
            spaces.set_held(holder, Some(held));
            continue;
        }

        levels.insert(holder);
        let mut held = held_by_level(holder, &spaces, &hierarchy, &mut chunks);
        if is_disabled {
            // A disabled level still names its own tilemaps' map, so its walls, light and fog stay.
            held = held.filter(|&held| has_part_under(holder, held, &spaces, &hierarchy));
        }
        spaces.set_held(holder, held);
    }
}

impl Spaces {
    fn set_held(&mut self, holder: Entity, held: Option<MapOrWorld>) {
        let old = match held {
            Some(held) => self.holders.insert(holder, held),
            None => self.holders.remove(&holder),
        };
        if old != held {
            self.changed_holders.push(holder);
        }
    }
}

/// What a holder that is not a layer stands for. `chunks` is filled when it is first needed.
fn held_by_level(
    holder: Entity,
    spaces: &Spaces,
    hierarchy: &Hierarchy,
    chunks: &mut Option<EntityHashMap<MapId>>,
) -> Option<MapOrWorld> {
    let Some(lineage) = hierarchy.world_of(holder) else {
        return spaces.named(hierarchy.layer_name(holder)?);
    };
    if lineage.root == holder {
        return spaces.world_named(lineage.world_name).map(MapOrWorld::whole);
    }
    let map = match lineage.map_name {
        Some(name) => spaces.map_named(name)?,
        None => *chunks.get_or_insert_with(|| chunks_by_branch(spaces)).get(&lineage.branch)?,
    };
    Some(spaces.scope_of_map(map))
}

/// The oldest map under each child of a world.
fn chunks_by_branch(spaces: &Spaces) -> EntityHashMap<MapId> {
    let mut chunks = EntityHashMap::new();
    for (id, map) in spaces.maps() {
        for place in map.layers.iter().filter_map(|layer| spaces.layers[layer].world.as_ref()) {
            chunks.entry(place.branch).or_insert(id);
        }
    }
    chunks
}

/// Whether a layer of the map, or the root of the world, is `holder` or one of its descendants.
fn has_part_under(
    holder: Entity,
    held: MapOrWorld,
    spaces: &Spaces,
    hierarchy: &Hierarchy,
) -> bool {
    let is_under = |part: &Entity| hierarchy.is_at_or_under(holder, *part);
    match held.map {
        Some(map) => spaces[map].layers.iter().any(is_under),
        None => spaces.entity_of(held.space).iter().any(is_under),
    }
}

/// Keeps entities from seeing each other across ground that has been announced and is not there yet.
pub(crate) fn wait_for_expected_maps(
    mut spaces: ResMut<Spaces>,
    holders: Query<(), With<SightMap>>,
    loading: Query<Entity, With<MapLoading>>,
    hierarchy: Hierarchy,
) {
    let has_no_map = spaces.present_maps.is_empty() && holders.is_empty() && loading.is_empty();
    spaces.set_open_ground(has_no_map);

    let spaces = &mut *spaces;
    for id in &spaces.present_spaces {
        let Some(world) = spaces.spaces[id.index()].world_mut() else { continue };
        let is_loading = hierarchy.upwards(world.root).any(|ancestor| loading.contains(ancestor));
        if world.is_loading != is_loading {
            world.is_loading = is_loading;
            spaces.has_loading_changed = true;
        }
    }

    let is_awaited = !loading.is_empty() && is_any_awaited(&loading, spaces, &hierarchy);
    if spaces.is_level_awaited != is_awaited {
        spaces.is_level_awaited = is_awaited;
        spaces.has_loading_changed = true;
    }
}

/// Whether a loading entity has no map yet. One in a world that is present does not count, since that
/// world has its own rule for ground that is not loaded.
fn is_any_awaited(
    loading: &Query<Entity, With<MapLoading>>,
    spaces: &Spaces,
    hierarchy: &Hierarchy,
) -> bool {
    let mut have_maps = EntityHashSet::new();
    for (_, map) in spaces.maps().filter(|(_, map)| map.is_loading) {
        have_maps.extend(map.layers.iter().flat_map(|&layer| hierarchy.upwards(layer)));
    }
    loading.iter().any(|entity| {
        let world =
            hierarchy.world_of(entity).and_then(|lineage| spaces.world_named(lineage.world_name));
        world.is_none() && !have_maps.contains(&entity)
    })
}
