//! Works out which maps there are from the grids and names in the world.

use bevy::prelude::*;

use super::{Fault, Hierarchy, Layout, Map, MapGrid, Maps, SightMap, Warnings, check, maps::Layer};
use crate::geometry::MAX_MAP_SIDE;

/// A usable grid.
pub(super) struct Candidate {
    entity: Entity,
    layout: Layout,
    holds_map: bool,
}

pub(super) fn resolve_maps(
    mut maps: ResMut<Maps>,
    grids: Query<(Entity, &MapGrid, Has<SightMap>)>,
    holders: Query<Entity, With<SightMap>>,
    hierarchy: Hierarchy,
    mut warnings: Warnings,
    mut candidates: Local<Vec<Candidate>>,
) {
    let maps = maps.bypass_change_detection();
    for map in &mut maps.all {
        map.terrain.changed_walls.clear();
        map.terrain.changed_haze.clear();
    }

    candidates.clear();
    for (entity, &grid, holds_map) in &grids {
        match usable(Layout::new(grid, &hierarchy.transform(entity))) {
            Ok(layout) => candidates.push(Candidate { entity, layout, holds_map }),
            Err(fault) if hierarchy.layer_name(entity).is_some() => {
                warnings.report(entity, fault, "it is not used as a map");
            }
            Err(_) => {}
        }
    }

    maps.rebuilt = !still_stand(maps, &candidates, &hierarchy);
    if maps.rebuilt {
        rebuild(maps, &mut candidates, &hierarchy);
    }

    let map_of = |maps: &Maps, entity| maps.named(hierarchy.layer_name(entity)?);
    let layer = |maps: &Maps, grid: &Candidate| Layer {
        map: map_of(maps, grid.entity),
        layout: grid.layout,
    };
    maps.moved = maps.rebuilt
        || maps.layers.len() != candidates.len()
        || maps.holders.len() != holders.count()
        || candidates.iter().any(|grid| maps.layers.get(&grid.entity) != Some(&layer(maps, grid)))
        || holders.iter().any(|holder| maps.holders.get(&holder) != Some(&map_of(maps, holder)));
    if !maps.moved {
        return;
    }

    maps.revision = maps.revision.wrapping_add(1);
    maps.layers.clear();
    for grid in &candidates {
        let layer = layer(maps, grid);
        maps.layers.insert(grid.entity, layer);
    }
    maps.holders.clear();
    for holder in &holders {
        let map = map_of(maps, holder);
        maps.holders.insert(holder, map);
    }
    for map in &mut maps.all {
        map.layout = maps.layers.get(&map.base).map_or(map.layout, |base| base.layout);
    }
}

fn usable(layout: Layout) -> Result<Layout, Fault> {
    let MapGrid { size, tile_size, .. } = layout.grid;
    check(size.min_element() > 0, "a map size of zero", size)?;
    check(size.max_element() <= MAX_MAP_SIDE, "a map size past the limit of 8192 a side", size)?;
    check(tile_size.is_finite() && tile_size.min_element() > 0.0, "a bad tile size", tile_size)?;
    let placement = [Vec2::ZERO, Vec2::X, Vec2::Y].map(|point| layout.to_world(point));
    check(
        layout.is_invertible(),
        "a zero or non-finite scale or position; first tiles at",
        placement,
    )?;
    Ok(layout)
}

/// Whether every map still has its base layer and its grid, and no new name has come.
fn still_stand(maps: &Maps, candidates: &[Candidate], hierarchy: &Hierarchy) -> bool {
    let mut standing = 0;
    for grid in candidates {
        let Some(name) = hierarchy.layer_name(grid.entity) else { continue };
        let Some(map) = maps.named(name).map(|id| &maps[id]) else { return false };
        let (old, new) = (map.layout.grid, grid.layout.grid);
        standing +=
            usize::from(map.base == grid.entity && (old.size, old.shape) == (new.size, new.shape));
    }
    standing == maps.all.iter().filter(|map| !map.is_void()).count()
}

fn rebuild(maps: &mut Maps, candidates: &mut [Candidate], hierarchy: &Hierarchy) {
    // A map keeps its base layer while that lasts, so a layer that loads late cannot resize its fog.
    let old = std::mem::take(&mut maps.all);
    let rank = |grid: &Candidate| {
        let name = hierarchy.layer_name(grid.entity);
        let age = old.iter().position(|map| !map.is_void() && Some(&*map.name) == name);
        let is_base = age.is_some_and(|age| old[age].base == grid.entity);
        // The bits of a positive float sort as it does.
        let (coarseness, size) = (grid.layout.tile_area().to_bits(), grid.layout.grid.size);
        let smallness = std::cmp::Reverse((size.element_product(), size.x));
        let age = age.unwrap_or(usize::MAX);
        (age, name, !is_base, !grid.holds_map, coarseness, smallness, grid.entity.index_u32())
    };
    candidates.sort_by_cached_key(rank);
    drop(old);

    for grid in candidates {
        if let Some(name) = hierarchy.layer_name(grid.entity)
            && maps.named(name).is_none()
        {
            maps.all.push(Map::new(name.to_owned(), grid.entity, grid.layout));
        }
    }
    if maps.all.is_empty() {
        maps.all.push(Maps::void());
    }
}
