//! Which tilemaps are under which fog, and which tile entity lies where.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::style::{TintStyle, TintStyles};
use crate::support::warnings::Warnings;

/// A tilemap under fog.
pub(super) struct TintedTilemap {
    pub style: TintStyle,
    /// Every tile must be looked at in this frame.
    pub is_stale: bool,
    /// By position. `TileStorage` will not do, since it misses moves and despawns.
    tiles: Vec<Entity>,
    /// Tiles that another took the place of, and that may still be there.
    displaced: HashMap<UVec2, Vec<Entity>>,
}

impl TintedTilemap {
    fn index_of(&self, tile: UVec2) -> Option<usize> {
        let size = self.style.size;
        tile.cmplt(size).all().then(|| (tile.y * size.x + tile.x) as usize)
    }

    pub fn place(&mut self, entity: Entity, tile: UVec2) {
        let Some(index) = self.index_of(tile) else { return };
        let old = std::mem::replace(&mut self.tiles[index], entity);
        if old != entity && old != Entity::PLACEHOLDER {
            self.displaced.entry(tile).or_default().push(old);
        }
    }

    /// The entities that were at a position when they were last looked at.
    pub fn entities_at(&self, tile: UVec2) -> impl Iterator<Item = Entity> {
        let displaced = self.displaced.get(&tile).into_iter().flatten();
        self.index_of(tile).map(|index| self.tiles[index]).into_iter().chain(displaced.copied())
    }

    pub fn prune(&mut self, is_at: impl Fn(Entity, UVec2) -> bool) {
        self.displaced.retain(|&tile, entities| {
            entities.sort_unstable();
            entities.dedup();
            entities.retain(|&entity| is_at(entity, tile));
            !entities.is_empty()
        });
    }
}

#[derive(Resource, Default)]
pub(super) struct TintedTilemaps {
    pub by_tilemap: EntityHashMap<TintedTilemap>,
    /// A tilemap may have come out of the fog since tiles were last tinted.
    pub any_released: bool,
}

pub(super) fn find_tinted_tilemaps(
    mut tinted_tilemaps: ResMut<TintedTilemaps>,
    tilemaps: Query<(Entity, &TilemapSize)>,
    mut enabled: RemovedComponents<Disabled>,
    styles: TintStyles,
    mut warnings: Warnings,
) {
    let TintedTilemaps { by_tilemap, any_released } = tinted_tilemaps.bypass_change_detection();
    // The tiles of a disabled tilemap cannot be written, so it may have lost its fog and kept the tints.
    *any_released |= enabled.read().any(|entity| tilemaps.contains(entity));
    by_tilemap.retain(|&tilemap, _| tilemaps.contains(tilemap));
    for (tilemap, &size) in &tilemaps {
        let size = UVec2::from(size);
        let Some((style, displayed)) = styles.of(tilemap, size, &mut warnings) else {
            *any_released |= by_tilemap.remove(&tilemap).is_some();
            continue;
        };
        match by_tilemap.get_mut(&tilemap) {
            Some(tinted) if tinted.style.size == size => {
                tinted.is_stale = tinted.style != style || style.is_renewed(displayed);
                tinted.style = style;
            }
            _ => {
                let tiles = vec![Entity::PLACEHOLDER; size.element_product() as usize];
                by_tilemap.insert(
                    tilemap,
                    TintedTilemap { style, is_stale: true, tiles, displaced: default() },
                );
            }
        }
    }
}
