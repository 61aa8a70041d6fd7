//! Saves and loads the tile textures that teams remember.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    LoadError,
    format::{SpaceTextures, TileMemory},
    read::check_size,
    write::shape_of,
};
use crate::{
    geometry::MAX_COORDINATE,
    grid::Bounds,
    knowledge::{Explored, Home, Place, TextureKey, TextureMemory},
    save::values::TeamList,
    space::SpaceKey,
};

/// Returns the remembered textures of a space, or `None` if no team knows anything of them.
pub(super) fn write_textures(space: &SpaceKey, explored: &Explored) -> Option<SpaceTextures> {
    let record = explored.record(space)?;
    let shape = shape_of(space, explored);

    let mut tiles = Vec::new();
    for (key, memory) in record.textures.iter() {
        let is_unknown_to_all =
            memory.outdated.is_empty() && record.explorers_of(key.cell) == default();
        if is_unknown_to_all {
            continue;
        }
        let outdated = memory.outdated.iter().map(|&(teams, texture)| (TeamList(teams), texture));
        tiles.push(TileMemory {
            at: shape.tile_at(key.cell).into(),
            part: key.part,
            layer: key.layer,
            twin: key.twin,
            actual: memory.actual,
            outdated: outdated.collect(),
        });
    }
    if tiles.is_empty() {
        return None;
    }

    tiles.sort_unstable_by_key(|tile| (tile.at, tile.part, tile.layer, tile.twin));
    Some(SpaceTextures { space: space.into(), tiles })
}

/// Checks the saved textures of a space, and adds them to `explored`.
pub(super) fn read_textures(
    saved: SpaceTextures,
    explored: &mut Explored,
) -> Result<(), LoadError> {
    let space = SpaceKey::from(&saved.space);
    let name = space.name();
    if let Some(size) = space.size() {
        check_size(name, size)?;
        // A map of which nothing is explored is not in the list of maps.
        if explored.home_of(name, size).is_none() {
            let place = Place::of_own(name.clone(), size, default());
            explored.add_home(name.clone(), Home { place, is_loaded: true });
        }
    }

    let extent = space.size().map(Bounds::of_size);
    let valid_cells = extent.unwrap_or(Bounds::around(IVec2::ZERO, 2 * MAX_COORDINATE));
    let textures = Arc::make_mut(&mut explored.record_mut(&space, extent).textures);
    for TileMemory { at, part, layer, twin, actual, outdated } in saved.tiles {
        let key = TextureKey { cell: at.into(), part, layer, twin };
        if !valid_cells.contains(key.cell) {
            return Err(LoadError::BadDetails(name.to_string()));
        }
        let outdated = outdated.into_iter().map(|(teams, texture)| (teams.0, texture)).collect();
        textures.insert(key, TextureMemory { actual, outdated });
    }
    Ok(())
}
