//! Migrates the remembered textures and walls of a snapshot of version 1.
//!
//! That version lists them apart from the fog. A restore moves them into the fog, where later versions have them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
#[cfg(feature = "tilemap")]
use {
    crate::{
        knowledge::{LastSeenTexture, TextureKey, TextureMemory, place_of_tile},
        space::{Hierarchy, Spaces},
    },
    bevy::platform::collections::HashMap,
    bevy_ecs_tilemap::prelude::*,
    std::{collections::BTreeMap, sync::Arc},
};

use crate::{
    grid::bit_of,
    knowledge::Explored,
    save::values::{TeamList, TeamNumber},
};

/// The `LastSeenTexture` of one tile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedTexture {
    place: TilePlace,
    /// The texture that the tile really has.
    actual: u32,
    /// The teams that last saw another texture, each with that texture.
    outdated: Vec<(TeamList, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct TilePlace {
    map: String,
    tile: [u32; 2],
    /// The z of its tilemap in thousandths, which tells the layers apart.
    layer: i64,
}

/// The tiles of one map whose walls one team remembers otherwise than they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedWalls {
    map: String,
    size: [u32; 2],
    team: TeamNumber,
    /// Each tile, and whether it is remembered as a wall.
    outdated: Vec<([u32; 2], bool)>,
}

/// Writes the remembered walls into the fog. A tile that is not explored is left out.
pub(super) fn migrate_walls(saved: &[SavedWalls], explored: &mut Explored) {
    for walls in saved {
        let Some(home) = explored.home_of(&walls.map, walls.size.into()) else { continue };
        let place = home.place.clone();
        let cells = explored.record_for_place_mut(&place).team_mut(walls.team.0).cells_mut();
        for &(tile, is_wall) in &walls.outdated {
            let Some(cell) = place.footprint.checked_cell_of(tile.into()) else { continue };
            let block = cell >> 3;
            let explored_bit = bit_of(cell) & cells.explored.word(block);
            let wall_bit = if is_wall { explored_bit } else { 0 };
            cells.add(block, [explored_bit, wall_bit, 0]);
        }
    }
}

/// Returns a copy of the fog with the saved textures in it. The tiles must be spawned, to say where each texture lies.
#[cfg(feature = "tilemap")]
pub(super) fn migrate_textures(
    saved: InRef<[SavedTexture]>,
    tiles: Query<(&TilePos, &TilemapId), With<LastSeenTexture>>,
    explored: Res<Explored>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
) -> Explored {
    let mut explored = explored.clone();

    // Several tiles can share a place. Each list is reversed, so that `pop` takes them in their saved order.
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for texture in saved.iter().rev() {
        by_place.entry(&texture.place).or_default().push(texture);
    }

    let mut twin_counts = HashMap::<_, u8>::new();
    for (tile, tilemap) in &tiles {
        let Some(place) = place_of_tile(tile, tilemap, &spaces) else { continue };
        let first_key = place.first_key(tilemap, &hierarchy);
        let map = spaces.layers[&tilemap.0].map_name.as_deref().unwrap_or_default().into();
        let saved_place = TilePlace { map, tile: [tile.x, tile.y], layer: first_key.layer };
        let Some(texture) = by_place.get_mut(&saved_place).and_then(Vec::pop) else { continue };

        let twin_count = twin_counts.entry((place.space, first_key)).or_default();
        let key = TextureKey { twin: *twin_count, ..first_key };
        *twin_count = twin_count.saturating_add(1);
        let outdated =
            texture.outdated.iter().map(|&(teams, texture)| (teams.0, texture)).collect();
        let textures =
            Arc::make_mut(&mut explored.record_for_space_mut(&spaces[place.space]).textures);
        textures.insert(key, TextureMemory { actual: texture.actual, outdated });
    }

    let unmatched = by_place.iter().find(|(_, textures)| !textures.is_empty());
    if let Some((TilePlace { map, tile, .. }, _)) = unmatched {
        warn!(
            "A snapshot remembers the tile {tile:?} of map {map:?}, which has no `LastSeenTexture` now, so \
             that is dropped. Spawn the level before `restore`."
        );
    }
    explored
}
