//! The tiles that a team remembers otherwise than they are.
//!
//! They are known by their place, since a game that builds its level again maps no tile's entity.

use serde::{Deserialize, Serialize};
#[cfg(any(feature = "tilemap", feature = "render"))]
use {super::Restored, bevy::prelude::*};
#[cfg(feature = "render")]
use {crate::render::RememberedWalls, bevy::ecs::entity_disabling::Disabled};
#[cfg(feature = "tilemap")]
use {
    crate::{
        map::{Hierarchy, Maps},
        tint::TextureMemory,
    },
    bevy::platform::collections::HashMap,
    bevy_ecs_tilemap::prelude::*,
};

use super::format::{SavedTeam, TeamList};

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

/// What a `FogImage` shows one team of one map.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedWalls {
    map: String,
    size: [u32; 2],
    team: SavedTeam,
    /// Each tile, and whether it is remembered as a wall.
    outdated: Vec<([u32; 2], bool)>,
}

#[cfg(feature = "tilemap")]
impl TilePlace {
    fn new(
        tile: &TilePos,
        tilemap: &TilemapId,
        maps: &Maps,
        hierarchy: &Hierarchy,
    ) -> Option<Self> {
        let map = maps.layers.get(&tilemap.0)?.map_name.as_deref()?.into();
        let layer = (hierarchy.transform(tilemap.0).translation.z * 1000.0).round() as i64;
        Some(Self { map, tile: [tile.x, tile.y], layer })
    }
}

#[cfg(feature = "tilemap")]
pub(super) fn capture_textures(
    tiles: Query<(&TextureMemory, &TilePos, &TilemapId)>,
    (maps, hierarchy): (Res<Maps>, Hierarchy),
) -> Vec<SavedTexture> {
    let outdated = tiles.iter().filter(|it| !it.0.outdated.is_empty());
    let mut saved = Vec::from_iter(outdated.filter_map(|(memory, tile, tilemap)| {
        Some(SavedTexture {
            place: TilePlace::new(tile, tilemap, &maps, &hierarchy)?,
            actual: memory.actual,
            outdated: memory.outdated.iter().map(|&(teams, it)| (TeamList(teams), it)).collect(),
        })
    }));
    saved.sort_by(|a, b| a.place.cmp(&b.place));
    saved
}

#[cfg(feature = "tilemap")]
pub(super) fn restore_textures(
    saved: Restored,
    mut tiles: Query<(&mut TextureMemory, &TilePos, &TilemapId)>,
    (maps, hierarchy): (Res<Maps>, Hierarchy),
) {
    let mut by_tile = HashMap::<_, Vec<_>>::new();
    saved.textures.iter().for_each(|it| by_tile.entry(it.place.tile).or_default().push(it));
    for (mut memory, tile, tilemap) in &mut tiles {
        memory.outdated.clear();
        let Some(candidates) = by_tile.get_mut(&[tile.x, tile.y]) else { continue };
        let place = TilePlace::new(tile, tilemap, &maps, &hierarchy);
        if let Some(index) = candidates.iter().position(|it| Some(&it.place) == place.as_ref()) {
            let texture = candidates.swap_remove(index);
            memory.actual = texture.actual;
            memory.outdated.extend(texture.outdated.iter().map(|&(teams, it)| (teams.0, it)));
        }
    }
    if let Some(TilePlace { map, tile, .. }) = by_tile.values().flatten().map(|it| &it.place).min()
    {
        warn!(
            "A snapshot remembers the tile {tile:?} of map {map:?}, which has no `LastSeenTexture` now, so \
             that is dropped. Spawn the level before `restore`."
        );
    }
}

#[cfg(feature = "render")]
pub(super) fn capture_walls(all: Query<&RememberedWalls, Allow<Disabled>>) -> Vec<SavedWalls> {
    let mut saved = Vec::new();
    for (walls, (map, size)) in all.iter().filter_map(|it| Some((it, it.map()?))) {
        saved.extend(walls.outdated().map(|(team, tiles)| SavedWalls {
            map: map.to_string(),
            size: size.to_array(),
            team: SavedTeam(team),
            outdated: tiles.map(|(tile, is_wall)| (tile.into(), is_wall)).collect(),
        }));
    }
    saved.retain(|it| !it.outdated.is_empty());
    saved.sort_by(|a, b| (&a.map, a.team).cmp(&(&b.map, b.team)));
    saved
}

#[cfg(feature = "render")]
pub(super) fn restore_walls(
    saved: Restored,
    mut all: Query<&mut RememberedWalls, Allow<Disabled>>,
) {
    for mut walls in &mut all {
        let Some((map, size)) = walls.map().cloned() else { continue };
        let teams = saved.walls.iter().filter(|it| *it.map == *map && it.size == size.to_array());
        let tiles = teams.flat_map(|it| {
            it.outdated.iter().map(|&(tile, is_wall)| (it.team.0, UVec2::from(tile), is_wall))
        });
        walls.restore(tiles.filter(|it| it.1.cmplt(size).all()));
    }
}
