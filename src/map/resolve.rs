//! Works out which maps and worlds there are from the grids and names in the ECS.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    math::FloatOrd,
    prelude::*,
};

use super::{
    Hierarchy, MapGrid, MapId, Maps, SightMap, TilePosition, checks, chunk_names::name_chunks,
    grid_choice::GridChoice, layer_watch::LayerWatch, layers::LayerInputs,
};
use crate::warnings::Warnings;

/// The layers that joined or changed, by map name. Maps that come together age by their names.
type StaleMaps = BTreeMap<Arc<str>, Vec<Entity>>;

/// Reads the layers that changed, and redoes only their maps.
pub(super) fn resolve_maps(
    mut maps: ResMut<Maps>,
    (mut watch, inputs): (LayerWatch, LayerInputs),
    any_grids: Query<(), (With<MapGrid>, Allow<Disabled>)>,
    new_tiles: Query<&TilePosition, Added<TilePosition>>,
    mut choice: Local<GridChoice>,
    mut warnings: Warnings,
) {
    let maps = maps.bypass_change_detection();
    maps.begin_update();
    let touched = watch.take_stale();
    choice.begin_update(&touched, |layer| any_grids.contains(layer));

    let mut stale = read_layers(touched, maps, &inputs, &mut choice, &mut warnings);
    for layer in new_tiles.iter().filter_map(|tile| tile.layer) {
        if choice.note_tile_on(layer) {
            let name = maps.layers.get(&layer).and_then(|layer| layer.map_name.clone());
            name.map(|name| stale.entry(name).or_default());
        }
    }
    if stale.is_empty() {
        return;
    }
    redo_maps(stale, maps, &mut choice, &mut warnings);
    if !maps.removed.is_empty() {
        // There may be room now for the maps that their world has left out.
        let left_out =
            maps.spaces().filter(|&(id, _)| maps.is_left_out(id) && !maps.added.contains(&id));
        let left_out: Vec<_> =
            left_out.map(|(id, map)| (id, map.name.clone(), map.layers.clone())).collect();
        for (id, name, layers) in left_out {
            if !maps.keep_or_remove(id, &layers) {
                _ = maps.add(name.unwrap_or_default(), layers, None);
            }
        }
    }
    maps.remove_empty_worlds();
}

fn read_layers(
    touched: Vec<Entity>,
    maps: &mut Maps,
    inputs: &LayerInputs,
    choice: &mut GridChoice,
    warnings: &mut Warnings,
) -> StaleMaps {
    let (mut stale, mut changed) = (StaleMaps::new(), Vec::new());
    for entity in touched {
        let new = inputs.read(entity, maps.layers.get(&entity), maps.plane, warnings);
        if new.as_ref() == maps.layers.get(&entity) {
            continue;
        }
        maps.changed_layers.insert(entity);
        let old = maps.layers.remove(&entity);
        if let Some(name) = old.as_ref().and_then(|old| old.map_name.clone()) {
            stale.entry(name).or_default();
        }
        let Some(new) = new else { continue };
        changed.push((entity, old.is_some_and(|old| old.layout != new.layout)));
        maps.layers.insert(entity, new);
    }

    let is_nameless =
        |it: &Entity| maps.layers[it].world.is_some() && maps.layers[it].map_name.is_none();
    name_chunks(changed.iter().map(|it| it.0).filter(is_nameless).collect(), &mut maps.layers);
    for (entity, has_moved) in changed {
        if let Some(name) = &maps.layers[&entity].map_name {
            choice.note_layer(entity, name, has_moved);
            stale.entry(name.clone()).or_default().push(entity);
        }
    }
    stale
}

/// All maps leave before any comes, so that a chunk can take the place of another.
fn redo_maps(stale: StaleMaps, maps: &mut Maps, choice: &mut GridChoice, warnings: &mut Warnings) {
    let mut arrivals = Vec::new();
    for (name, mut layers) in stale {
        let old = maps.named(&name);
        let old_layers = old.map_or(&[][..], |id| &maps[id].layers);
        layers.extend(old_layers.iter().filter(|&layer| !maps.changed_layers.contains(layer)));
        if let Some(base) = choice.choose(&layers, old_layers.first().copied(), &maps.layers) {
            layers.swap(0, base);
            checks::check_layers(&layers, maps, choice, warnings);
        }
        let number = old.map(|old| maps[old].number);
        if !old.is_some_and(|old| maps.keep_or_remove(old, &layers)) && !layers.is_empty() {
            arrivals.push((name, layers, number));
        }
    }

    // Among chunks that come together, the finest gives a new world its grid, and then the first made.
    arrivals.sort_by_key(|(_, layers, _)| {
        let base = &maps.layers[&layers[0]];
        let rank = |is_named: bool| {
            (FloatOrd(base.layout.tile_area()), (!is_named).then(|| layers[0].index_u32()))
        };
        base.world.as_ref().map(|place| rank(place.is_named))
    });
    for (name, layers, number) in arrivals {
        let base = layers[0];
        if let Err(misfit) = maps.add(name, layers, number) {
            checks::report_misfit(base, misfit, maps, warnings);
        }
    }
}

/// Finds the map or world of each entity that has a `SightMap`.
///
/// A disabled level entity still names its tilemaps' map, so its walls, light and fog stay with it.
pub(super) fn resolve_holders(
    mut maps: ResMut<Maps>,
    holders: Query<(Entity, Has<Disabled>), With<SightMap>>,
    hierarchy: Hierarchy,
    mut by_branch: Local<EntityHashMap<MapId>>,
) {
    let maps = maps.bypass_change_detection();
    if !maps.changed_layers.is_empty() || !maps.added.is_empty() {
        by_branch.clear();
        for (id, map) in maps.iter() {
            let places = map.layers.iter().filter_map(|layer| maps.layers[layer].world.as_ref());
            places.for_each(|place| _ = by_branch.try_insert(place.branch, id));
        }
    }
    let mut held = std::mem::take(&mut maps.holders);
    held.clear();
    for (holder, is_disabled) in &holders {
        let of_own_layer = maps.layers.get(&holder).and_then(|layer| maps.map_of_layer(layer));
        let map = of_own_layer.or_else(|| match hierarchy.world_of(holder) {
            None => maps.map_or_world_named(hierarchy.layer_name(holder)?),
            Some(lineage) if lineage.root == holder => maps.world_named(lineage.world_name),
            Some(lineage) => lineage
                .map_name
                .map_or(by_branch.get(&lineage.branch).copied(), |it| maps.named(it)),
        });
        let is_above = |layer: Entity| hierarchy.upwards(layer).any(|above| above == holder);
        let has_part_under_it =
            |&map: &MapId| maps[map].layers.iter().copied().chain(maps[map].entity()).any(is_above);
        held.extend(
            map.filter(|map| !is_disabled || has_part_under_it(map)).map(|map| (holder, map)),
        );
    }
    maps.holders = held;
}
