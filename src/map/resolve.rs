//! Works out which maps there are from the grids and names in the world.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};

use super::{
    GroundOffset, Hierarchy, JustLoaded, Layout, MapGrid, MapLoading, Maps, SightMap, TilePosition,
    checks, grid_choice::GridChoice, maps::Layer,
};
use crate::{
    geometry::MAX_MAP_SIDE,
    warnings::{Fault, Warnings, check},
};

#[derive(SystemParam)]
pub(super) struct LayerInputs<'w, 's> {
    grids: Query<'w, 's, (Entity, &'static MapGrid, Has<SightMap>)>,
    ground_offsets: Query<'w, 's, &'static GroundOffset, Allow<Disabled>>,
    loading: Query<'w, 's, (), (With<MapLoading>, Allow<Disabled>)>,
    just_loaded: Res<'w, JustLoaded>,
    hierarchy: Hierarchy<'w, 's>,
}

impl LayerInputs<'_, '_> {
    /// `known` is the layer as it was last read, whose name is shared if it has not changed.
    fn read(
        &self,
        entity: Entity,
        known: Option<&Layer>,
        warnings: &mut Warnings,
    ) -> Option<Layer> {
        let (_, &grid, holds_map) = self.grids.get(entity).ok()?;
        let upwards = || self.hierarchy.upwards(entity);
        let name = self.hierarchy.layer_name(entity);
        let offset = upwards().find_map(|ancestor| self.ground_offsets.get(ancestor).ok());
        let grid = grid.with_origin(grid.origin + offset.map_or(Vec2::ZERO, |offset| offset.0));
        let transform = self.hierarchy.transform(entity);
        let layout = match (check_plane(&transform), usable_layout(grid, &transform)) {
            (Ok(_), Ok(layout)) => layout,
            _ if name.is_none() => return None,
            (Err(fault), _) => return warnings.accept(entity, Err(fault), OUT_OF_PLANE),
            (_, bad) => warnings.accept(entity, bad, "it is not used as a map")?,
        };
        let known_name = known.and_then(|known| known.map_name.clone());
        Some(Layer {
            map_name: known_name
                .filter(|known| name == Some(known))
                .or_else(|| name.map(Arc::from)),
            layout,
            holds_map,
            is_loading: upwards().any(|ancestor| self.loading.contains(ancestor)),
            is_just_loaded: self.just_loaded.0.contains(&entity),
            has_ground_offset: offset.is_some(),
        })
    }
}

const OUT_OF_PLANE: &str =
    "it is not used as a map. Sight works in the XY plane: use x and y for the map and all on it";

/// Checks that a map is not seen edge-on from +z, as the ground of a 3D game is.
fn check_plane(transform: &Affine3A) -> Result<Vec3, Fault> {
    let normal = transform.matrix3.x_axis.cross(transform.matrix3.y_axis).normalize_or(Vec3A::Z);
    check(normal.z.abs() > 1e-3, "a grid that faces along x or y", normal.round().into())
}

fn usable_layout(grid: MapGrid, transform: &Affine3A) -> Result<Layout, Fault> {
    let MapGrid { size, tile_size, .. } = grid;
    check(size.min_element() > 0, "a map size of zero", size)?;
    check(size.max_element() <= MAX_MAP_SIDE, "a map size past the limit of 8192 a side", size)?;
    check(tile_size.is_finite() && tile_size.min_element() > 0.0, "a bad tile size", tile_size)?;

    let layout = Layout::new(grid, transform);
    let first_tiles = [Vec2::ZERO, Vec2::X, Vec2::Y].map(|point| layout.to_world(point));
    const DEGENERATE: &str = "a zero or non-finite scale or position; first tiles at";
    check(layout.is_invertible(), DEGENERATE, first_tiles)?;
    Ok(layout)
}

/// Reads every layer, and redoes only the maps in which one changed.
pub(super) fn resolve_maps(
    mut maps: ResMut<Maps>,
    inputs: LayerInputs,
    any_grids: Query<(), (With<MapGrid>, Allow<Disabled>)>,
    new_tiles: Query<&TilePosition, Added<TilePosition>>,
    mut choice: Local<GridChoice>,
    mut warnings: Warnings,
) {
    let maps = maps.bypass_change_detection();
    maps.begin_update();
    choice.begin_update(|layer| any_grids.contains(layer));

    // The layers that joined or changed, by map name. Maps that come together age by their names.
    let mut stale = BTreeMap::<Arc<str>, Vec<Entity>>::new();
    let gone: Vec<_> =
        maps.layers.keys().copied().filter(|&layer| !inputs.grids.contains(layer)).collect();
    for entity in inputs.grids.iter().map(|(entity, ..)| entity).chain(gone) {
        let new = inputs.read(entity, maps.layers.get(&entity), &mut warnings);
        if new.as_ref() == maps.layers.get(&entity) {
            continue;
        }
        maps.changed_layers.insert(entity);
        let old = maps.layers.remove(&entity);
        if let Some(name) = old.as_ref().and_then(|old| old.map_name.clone()) {
            stale.entry(name).or_default();
        }
        let Some(new) = new else { continue };
        if let Some(name) = &new.map_name {
            choice.note_layer(entity, name, old.is_some_and(|old| old.layout != new.layout));
            stale.entry(name.clone()).or_default().push(entity);
        }
        maps.layers.insert(entity, new);
    }
    for layer in new_tiles.iter().filter_map(|tile| tile.layer) {
        if choice.note_tile_on(layer) {
            let name = maps.layers.get(&layer).and_then(|layer| layer.map_name.clone());
            name.map(|name| stale.entry(name).or_default());
        }
    }

    for (name, mut layers) in stale {
        let old_layers = maps.named(&name).map_or(&[][..], |id| &maps[id].layers);
        layers.extend(old_layers.iter().filter(|&layer| !maps.changed_layers.contains(layer)));
        let Some(base) = choice.choose(&layers, old_layers.first().copied(), &maps.layers) else {
            maps.remove(&name);
            continue;
        };
        layers.swap(0, base);
        checks::check_layers(&layers, maps, &choice, &mut warnings);
        maps.set(name, layers);
    }
}

/// Finds the map of each entity that has a `SightMap`.
///
/// A disabled level entity still names its tilemaps' map, so its walls, light and fog stay with it.
pub(super) fn resolve_holders(
    mut maps: ResMut<Maps>,
    holders: Query<(Entity, Has<Disabled>), With<SightMap>>,
    hierarchy: Hierarchy,
) {
    let maps = maps.bypass_change_detection();
    maps.holders.clear();
    for (holder, is_disabled) in &holders {
        let is_above = |&layer: &Entity| hierarchy.upwards(layer).any(|above| above == holder);
        if let Some(map) = hierarchy.layer_name(holder).and_then(|name| maps.named(name))
            && (!is_disabled || maps[map].layers.iter().any(is_above))
        {
            maps.holders.insert(holder, map);
        }
    }
}
