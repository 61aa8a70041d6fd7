use bevy::{
    ecs::{entity_disabling::Disabled, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::tinted::TintedTilemaps;
use crate::fog::DisplayedFog;

/// Makes a tile under [`FogOfWar`](crate::FogOfWar) keep the texture that it was last seen with, so
/// that a door that someone else opens gives nothing away.
///
/// A texture assigned to `TileTextureIndex` shows once the tile is in sight. Until then
/// `TileTextureIndex` reads as the old one, and [`actual`](Self::actual) as the new. So assign
/// without comparing: `set_if_neq` would miss a change back to the old one.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct LastSeenTexture {
    shown: Option<u32>,
    actual: Option<u32>,
}

impl LastSeenTexture {
    /// The texture last assigned, or `None` before the tile's first frame.
    pub fn actual(&self) -> Option<TileTextureIndex> {
        self.actual.map(TileTextureIndex)
    }
}

pub(super) fn keep_textures(
    mut tiles: Query<(&mut LastSeenTexture, &mut TileTextureIndex, &TilePos, &TilemapId)>,
    tinted_tilemaps: Res<TintedTilemaps>,
    (fogs, tilemaps): (Query<&DisplayedFog>, Query<(), With<TilemapSize>>),
) {
    for (mut memory, mut texture, position, tilemap) in &mut tiles {
        // A loaded world marks every texture as changed, though it holds the one shown.
        let is_assigned = texture.is_changed() && !memory.is_added();
        let actual = memory.actual.filter(|_| !is_assigned).unwrap_or(texture.0);
        let style = tinted_tilemaps.by_tilemap.get(&tilemap.0).map(|tinted| &tinted.style);
        let is_remembered = style.filter(|style| style.is_enabled).is_some_and(|style| {
            let Ok(shown) = fogs.get(style.holder) else { return false };
            let goal = style.measure(position.into(), |tile| shown.goal(tile));
            goal.visible == 0.0
        });
        let shown = memory.shown.filter(|_| is_remembered).unwrap_or(actual);
        memory.set_if_neq(LastSeenTexture { shown: Some(shown), actual: Some(actual) });
        if texture.0 != shown && tilemaps.contains(tilemap.0) {
            texture.0 = shown;
        }
    }
}

pub(super) fn restore_texture(mut world: DeferredWorld, tile: Entity) {
    let memory = world.get::<LastSeenTexture>(tile).copied().unwrap_or_default();
    let tilemap = world.get::<TilemapId>(tile).and_then(|id| world.get_entity(id.0).ok());
    if tilemap
        .is_some_and(|tilemap| tilemap.contains::<TilemapSize>() && !tilemap.contains::<Disabled>())
        && let Some(mut texture) = world.get_mut::<TileTextureIndex>(tile)
        && let Some(actual) = memory.actual.filter(|&actual| actual != texture.0)
        && memory.shown == Some(texture.0)
    {
        texture.0 = actual;
    }
}
