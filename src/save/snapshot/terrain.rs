//! The tiles that a team remembers otherwise than they are, as version 1 lists them. Loading moves them
//! into the fog.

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

/// One `LastSeenTexture`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedTexture {
    place: TilePlace,
    actual: u32,
    outdated: Vec<(TeamList, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct TilePlace {
    map: String,
    tile: [u32; 2],
    /// The z of its tilemap in thousandths, which tells the layers apart.
    layer: i64,
}

/// What a minimap shows one team of one map.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedWalls {
    map: String,
    size: [u32; 2],
    team: TeamNumber,
    /// Each tile, and whether it is remembered as a wall.
    outdated: Vec<([u32; 2], bool)>,
}

pub(super) fn migrate_walls(saved: &[SavedWalls], explored: &mut Explored) {
    for walls in saved {
        let Some(home) = explored.home_of(&walls.map, walls.size.into()) else { continue };
        let place = home.place.clone();
        let cells = explored.record_under(&place).team_mut(walls.team.0).cells_mut();
        for &(tile, is_wall) in &walls.outdated {
            let Some(cell) = place.footprint.checked_cell_of(tile.into()) else { continue };
            let bit = bit_of(cell) & cells.explored.word(cell >> 3);
            cells.add(cell >> 3, [bit, if is_wall { bit } else { 0 }, 0]);
        }
    }
}

/// Gives the fog with these textures in it. It takes the tiles themselves to find where each lies.
#[cfg(feature = "tilemap")]
pub(super) fn migrate_textures(
    saved: InRef<[SavedTexture]>,
    tiles: Query<(&TilePos, &TilemapId), With<LastSeenTexture>>,
    explored: Res<Explored>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
) -> Explored {
    let mut explored = explored.clone();
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for texture in saved.iter().rev() {
        by_place.entry(&texture.place).or_default().push(texture);
    }
    let mut twin_counts = HashMap::<_, u8>::new();
    for (tile, tilemap) in &tiles {
        let Some(place) = place_of_tile(tile, tilemap, &spaces) else { continue };
        let first = place.first_key(tilemap, &hierarchy);
        let map = spaces.layers[&tilemap.0].map_name.as_deref().unwrap_or_default().into();
        let saved_place = TilePlace { map, tile: [tile.x, tile.y], layer: first.layer };
        let Some(texture) = by_place.get_mut(&saved_place).and_then(Vec::pop) else { continue };

        let twin_count = twin_counts.entry((place.space, first)).or_default();
        let key = TextureKey { twin: *twin_count, ..first };
        *twin_count = twin_count.saturating_add(1);
        let outdated =
            texture.outdated.iter().map(|&(teams, texture)| (teams.0, texture)).collect();
        let textures = Arc::make_mut(&mut explored.record_of(&spaces[place.space]).textures);
        textures.insert(key, TextureMemory { actual: texture.actual, outdated });
    }
    if let Some((TilePlace { map, tile, .. }, _)) =
        by_place.iter().find(|(_, left)| !left.is_empty())
    {
        warn!(
            "A snapshot remembers the tile {tile:?} of map {map:?}, which has no `LastSeenTexture` now, so \
             that is dropped. Spawn the level before `restore`."
        );
    }
    explored
}
