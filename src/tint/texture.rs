//! Writes the texture that the local team remembers to each tile with a `LastSeenTexture`.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{tilemaps::TintedTilemaps, writes::TileWrites};
use crate::{
    display::Viewer,
    knowledge::{EditedTextures, LastSeenTexture, TileTexture, VisibleTiles, place_of_tile},
    sight::Teams,
    space::Spaces,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Tile {
    state: &'static mut TileTexture,
    saved: &'static mut LastSeenTexture,
    texture: &'static mut TileTextureIndex,
    position: &'static TilePos,
    tilemap: &'static TilemapId,
}

/// Says what the local player can see of a tile.
#[derive(SystemParam)]
pub(super) struct Screen<'w> {
    spaces: Res<'w, Spaces>,
    teams: Res<'w, Teams>,
    viewer: Res<'w, Viewer>,
    visible: Res<'w, VisibleTiles>,
    tinted: Res<'w, TintedTilemaps>,
}

impl Screen<'_> {
    /// Whether a tile shows as it is, because it is in sight or has no fog over it.
    fn is_in_plain_view(&self, position: &TilePos, tilemap: &TilemapId) -> bool {
        let tinted = self.tinted.by_tilemap.get(&tilemap.0);
        let is_under_fog = tinted.is_some_and(|tinted| tinted.style.is_enabled);
        if !is_under_fog {
            return true;
        }

        let Some(place) = place_of_tile(position, tilemap, &self.spaces) else {
            // Outside a map there is no fog. A map that has not been read yet may have some.
            let layer = self.spaces.layers.get(&tilemap.0);
            return layer.is_some_and(|layer| layer.map_name.is_some());
        };
        let seen = self.visible.in_space(place.space, self.teams.local);
        seen.is_some_and(|seen| place.cells.iter().any(|&cell| seen.contains(cell)))
    }
}

/// The tiles that some team remembers wrongly, or that do not show what they should yet.
#[derive(Resource, Default)]
pub(super) struct UnsettledTiles(pub Vec<Entity>);

/// Writes to each edited or unsettled tile the texture that it should show.
pub(super) fn show_textures(
    mut queries: ParamSet<(
        EditedTextures<(TileTextureIndex, LastSeenTexture, TileTexture)>,
        Query<Tile>,
    )>,
    screen: Screen,
    tilemaps: Query<(), With<TilemapSize>>,
    mut unsettled: ResMut<UnsettledTiles>,
    mut writes: ResMut<TileWrites>,
) {
    let unsettled = &mut unsettled.bypass_change_detection().0;
    queries.p0().list(unsettled);
    unsettled.sort_unstable();
    unsettled.dedup();

    let mut tiles = queries.p1();
    unsettled.retain(|&entity| {
        let Ok(mut tile) = tiles.get_mut(entity) else { return false };
        let state = tile.state.bypass_change_detection();
        state.read(*tile.saved, &tile.texture);

        let mut shown = state.known;
        if shown != state.actual && screen.is_in_plain_view(tile.position, tile.tilemap) {
            shown = state.actual;
            state.displayed_to = Some(screen.teams.local);
        }
        if !screen.viewer.has_fog {
            // The team must not learn from what the debugger shows.
            shown = state.actual;
        }

        if tile.texture.0 != shown && tilemaps.contains(tile.tilemap.0) {
            tile.texture.0 = shown;
            state.texture_tick = Some(tile.texture.last_changed());
            writes.note(entity, tile.tilemap);
        }

        state.published =
            LastSeenTexture { shown: Some(tile.texture.0), actual: Some(state.actual) };
        tile.saved.set_if_neq(state.published);

        let is_misremembered = state.known != state.actual || state.outdated.is_some();
        is_misremembered || tile.texture.0 != shown
    });
}
