//! Finds the map or world of each *holder*, which is an entity with a `SightMap`.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
    },
    prelude::*,
};

use crate::space::{Hierarchy, MapId, MapLoading, MapOrWorld, SightMap, Spaces, parts::Members};

/// `stale` are the layers and holders that changed. A holder that is a layer depends on nothing else,
/// so the chunks of a world are left alone while others come and go.
pub(crate) fn resolve_holders(
    In(mut stale): In<Vec<Entity>>,
    mut spaces: ResMut<Spaces>,
    holders: Query<(Entity, Has<Disabled>), With<SightMap>>,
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
        let own_map = spaces.layers.get(&holder).and_then(|layer| spaces.map_of_layer(layer));
        let held = match (holders.get(holder), own_map) {
            (Err(_), _) => None,
            (Ok(_), Some(map)) => Some(spaces.just(map)),
            (Ok((_, is_disabled)), None) => {
                levels.insert(holder);
                // A disabled level still names its tilemaps' map, so its walls, light and fog stay.
                named_by(holder, &spaces, &hierarchy, &mut chunks).filter(|&held| {
                    !is_disabled || has_part_under(holder, held, &spaces, &hierarchy)
                })
            }
        };
        let old = match held {
            Some(held) => spaces.holders.insert(holder, held),
            None => spaces.holders.remove(&holder),
        };
        if old != held {
            spaces.changed_holders.push(holder);
        }
    }
}

/// What a holder that is no layer stands for. `chunks` is filled when it is first needed.
fn named_by(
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
    Some(spaces.just(map))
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

fn has_part_under(
    holder: Entity,
    held: MapOrWorld,
    spaces: &Spaces,
    hierarchy: &Hierarchy,
) -> bool {
    let is_under = |part: &Entity| hierarchy.upwards(*part).any(|ancestor| ancestor == holder);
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

    let Spaces { spaces: all, present_spaces, has_loading_changed, .. } = &mut *spaces;
    for id in present_spaces {
        if let Members::World(world) = &mut all[id.index()].members {
            let is_loading =
                hierarchy.upwards(world.root).any(|ancestor| loading.contains(ancestor));
            *has_loading_changed |=
                std::mem::replace(&mut world.is_loading, is_loading) != is_loading;
        }
    }

    let is_awaited = !loading.is_empty() && is_any_awaited(&loading, &spaces, &hierarchy);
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
