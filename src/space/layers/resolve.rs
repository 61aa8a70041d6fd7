//! Works out which maps and worlds there are from the grids and names in the ECS.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{ecs::entity_disabling::Disabled, math::FloatOrd, prelude::*};

use super::{
    checks, chunk_names::name_chunks, grid_choice::GridChoice, read::LayerInputs, watch::LayerWatch,
};
use crate::{
    space::{MapGrid, Spaces, TilePosition},
    support::warnings::Warnings,
};

/// The names of the maps to redo, each with its layers that joined or changed.
///
/// The names are sorted, because their order decides which of two new maps counts as older.
type StaleMaps = BTreeMap<Arc<str>, Vec<Entity>>;

/// Reads the layers that changed, and redoes only their maps. Returns the layers and holders that changed.
pub(crate) fn resolve_maps(
    mut spaces: ResMut<Spaces>,
    mut watch: LayerWatch,
    inputs: LayerInputs,
    any_grids: Query<(), (With<MapGrid>, Allow<Disabled>)>,
    new_tiles: Query<&TilePosition, Added<TilePosition>>,
    mut choice: Local<GridChoice>,
    mut warnings: Warnings,
) -> Vec<Entity> {
    let spaces = &mut *spaces;
    spaces.begin_update();
    let touched = watch.take_stale();
    choice.begin_update(touched.iter().copied().filter(|&layer| !any_grids.contains(layer)));

    let mut stale = read_layers(&touched, spaces, &inputs, &mut choice, &mut warnings);

    // The first wall on a layer can make that layer the base of its map.
    for entity in new_tiles.iter().filter_map(|tile| tile.layer) {
        let is_first_tile = choice.note_tile_on(entity);
        if is_first_tile
            && let Some(layer) = spaces.layers.get(&entity)
            && let Some(name) = &layer.map_name
        {
            stale.entry(name.clone()).or_default();
        }
    }

    if !stale.is_empty() {
        redo_maps(stale, spaces, &mut choice, &mut warnings);
        if !spaces.removed_maps.is_empty() {
            readmit_left_out_maps(spaces);
        }
        spaces.remove_empty_worlds();
    }
    touched
}

/// Tries again to add the maps that their world has left out, since there may be room now.
fn readmit_left_out_maps(spaces: &mut Spaces) {
    let mut left_out = Vec::new();
    for (id, space) in spaces.iter() {
        if spaces.is_left_out(id) && !spaces.added_spaces.contains(&id) {
            left_out.extend(space.only_map());
        }
    }

    for map in left_out {
        let name = spaces[map].name.clone();
        let layers = spaces[map].layers.clone();
        let is_kept = spaces.keep_or_remove(map, &layers);
        if !is_kept {
            // If the map still does not fit, it has had its warning already.
            _ = spaces.add_map(name, layers, None);
        }
    }
}

/// Reads the `touched` entities into `spaces.layers`, and returns the maps that they left, joined or changed.
fn read_layers(
    touched: &[Entity],
    spaces: &mut Spaces,
    inputs: &LayerInputs,
    choice: &mut GridChoice,
    warnings: &mut Warnings,
) -> StaleMaps {
    let mut stale = StaleMaps::new();
    let mut changed = Vec::new();
    let mut nameless_chunks = Vec::new();
    for &entity in touched {
        let new = inputs.read(entity, spaces.layers.get(&entity), spaces.plane, warnings);
        if new.as_ref() == spaces.layers.get(&entity) {
            continue;
        }

        spaces.changed_layers.insert(entity);
        let old = spaces.layers.remove(&entity);
        if let Some(name) = old.as_ref().and_then(|old| old.map_name.clone()) {
            stale.entry(name).or_default();
        }
        let Some(new) = new else { continue };
        let has_moved = old.is_some_and(|old| old.layout != new.layout);
        changed.push((entity, has_moved));
        if new.world.is_some() && new.map_name.is_none() {
            nameless_chunks.push(entity);
        }
        spaces.layers.insert(entity, new);
    }

    name_chunks(nameless_chunks, &mut spaces.layers);

    for (entity, has_moved) in changed {
        if let Some(name) = &spaces.layers[&entity].map_name {
            choice.note_layer(entity, name, has_moved);
            stale.entry(name.clone()).or_default().push(entity);
        }
    }
    stale
}

/// A map that is about to be added.
struct NewMap {
    name: Arc<str>,
    /// The base layer comes first.
    layers: Vec<Entity>,
    /// The number of the map that it replaces, so that it counts as equally old.
    number: Option<u64>,
}

impl NewMap {
    /// The order in which maps are added. The first chunk gives a new world its grid.
    ///
    /// Maps of their own come first, and then the chunks from the finest on. Among equally fine chunks,
    /// the named ones keep the order of their names, and the others follow in the order of their entities.
    fn rank(&self, spaces: &Spaces) -> Option<(FloatOrd, Option<u32>)> {
        let base = &spaces.layers[&self.layers[0]];
        let place = base.world.as_ref()?;
        let entity_index = if place.is_named { None } else { Some(self.layers[0].index_u32()) };
        Some((FloatOrd(base.layout.tile_area()), entity_index))
    }
}

/// Updates, removes or adds each stale map. All removals come first, so that a chunk can take the
/// place of another.
fn redo_maps(
    stale: StaleMaps,
    spaces: &mut Spaces,
    choice: &mut GridChoice,
    warnings: &mut Warnings,
) {
    let mut new_maps = Vec::new();
    for (name, mut layers) in stale {
        let old = spaces.map_named(&name);
        if let Some(old) = old {
            let old_layers = spaces[old].layers.iter();
            layers.extend(old_layers.filter(|&layer| !spaces.changed_layers.contains(layer)));
        }
        if let Some(base) = choice.choose(&layers, &spaces.layers) {
            layers.swap(0, base);
            checks::check_layers(&layers, spaces, choice, warnings);
        }

        let number = old.map(|old| spaces[old].number);
        let is_kept = match old {
            Some(old) => spaces.keep_or_remove(old, &layers),
            None => false,
        };
        if !is_kept && !layers.is_empty() {
            new_maps.push(NewMap { name, layers, number });
        }
    }

    new_maps.sort_by_key(|map| map.rank(spaces));
    for NewMap { name, layers, number } in new_maps {
        let base = layers[0];
        if let Err(misfit) = spaces.add_map(name, layers, number) {
            checks::report_misfit(base, misfit, spaces, warnings);
        }
    }
}
