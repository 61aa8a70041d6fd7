//! Works out which maps and worlds there are from the grids and names in the ECS.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{ecs::entity_disabling::Disabled, math::FloatOrd, prelude::*};

use crate::space::{
    MapGrid, Spaces, TilePosition, layers::LayerInputs, layers::checks,
    layers::chunk_names::name_chunks, layers::grid_choice::GridChoice, layers::watch::LayerWatch,
};
use crate::support::warnings::Warnings;

/// The layers that joined or changed, by map name. Maps that come together age by their names.
type StaleMaps = BTreeMap<Arc<str>, Vec<Entity>>;

/// Reads the layers that changed, and redoes only their maps. Gives the layers and holders that changed.
pub(crate) fn resolve_maps(
    mut spaces: ResMut<Spaces>,
    (mut watch, inputs): (LayerWatch, LayerInputs),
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
    for layer in new_tiles.iter().filter_map(|tile| tile.layer) {
        if choice.note_tile_on(layer) {
            let name = spaces.layers.get(&layer).and_then(|layer| layer.map_name.clone());
            name.map(|name| stale.entry(name).or_default());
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

/// There may be room now for the maps that their world has left out.
fn readmit_left_out_maps(spaces: &mut Spaces) {
    let left_out = spaces
        .iter()
        .filter(|&(id, _)| spaces.is_left_out(id) && !spaces.added_spaces.contains(&id));
    let left_out: Vec<_> = left_out.filter_map(|(_, space)| space.only_map()).collect();
    for map in left_out {
        let name = spaces[map].name.clone();
        let layers = spaces[map].layers.clone();
        if !spaces.keep_or_remove(map, &layers) {
            // It has had its warning.
            _ = spaces.add_map(name, layers, None);
        }
    }
}

fn read_layers(
    touched: &[Entity],
    spaces: &mut Spaces,
    inputs: &LayerInputs,
    choice: &mut GridChoice,
    warnings: &mut Warnings,
) -> StaleMaps {
    let mut stale = StaleMaps::new();
    let mut changed = Vec::new();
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
        changed.push((entity, old.is_some_and(|old| old.layout != new.layout)));
        spaces.layers.insert(entity, new);
    }

    let is_nameless = |entity: &Entity| {
        spaces.layers[entity].world.is_some() && spaces.layers[entity].map_name.is_none()
    };
    name_chunks(
        changed.iter().map(|change| change.0).filter(is_nameless).collect(),
        &mut spaces.layers,
    );
    for (entity, has_moved) in changed {
        if let Some(name) = &spaces.layers[&entity].map_name {
            choice.note_layer(entity, name, has_moved);
            stale.entry(name.clone()).or_default().push(entity);
        }
    }
    stale
}

/// All maps leave before any comes, so that a chunk can take the place of another.
fn redo_maps(
    stale: StaleMaps,
    spaces: &mut Spaces,
    choice: &mut GridChoice,
    warnings: &mut Warnings,
) {
    let mut arrivals = Vec::new();
    for (name, mut layers) in stale {
        let old = spaces.map_named(&name);
        let old_layers = old.map_or(&[][..], |id| &spaces[id].layers);
        layers.extend(old_layers.iter().filter(|&layer| !spaces.changed_layers.contains(layer)));
        if let Some(base) = choice.choose(&layers, &spaces.layers) {
            layers.swap(0, base);
            checks::check_layers(&layers, spaces, choice, warnings);
        }
        let number = old.map(|old| spaces[old].number);
        if !old.is_some_and(|old| spaces.keep_or_remove(old, &layers)) && !layers.is_empty() {
            arrivals.push((name, layers, number));
        }
    }

    // Among chunks that come together, the finest gives a new world its grid, and then the first made.
    arrivals.sort_by_key(|(_, layers, _)| {
        let base = &spaces.layers[&layers[0]];
        let rank = |is_named: bool| {
            (FloatOrd(base.layout.tile_area()), (!is_named).then(|| layers[0].index_u32()))
        };
        base.world.as_ref().map(|place| rank(place.is_named))
    });
    for (name, layers, number) in arrivals {
        let base = layers[0];
        if let Err(misfit) = spaces.add_map(name, layers, number) {
            checks::report_misfit(base, misfit, spaces, warnings);
        }
    }
}
