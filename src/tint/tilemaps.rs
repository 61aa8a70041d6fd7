//! Tracks which tilemaps are under fog, and which tile entity lies at each of their positions.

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
    /// The tile entities, row by row. `TileStorage` will not do, since it misses moves and despawns.
    tiles: Vec<Entity>,
    /// The entities whose place in `tiles` another has taken. They may still be at that position.
    displaced: HashMap<UVec2, Vec<Entity>>,
}

impl TintedTilemap {
    fn new(style: TintStyle) -> Self {
        let tiles = vec![Entity::PLACEHOLDER; style.size.element_product() as usize];
        Self { style, is_stale: true, tiles, displaced: default() }
    }

    fn index_of(&self, tile: UVec2) -> Option<usize> {
        let size = self.style.size;
        tile.cmplt(size).all().then(|| (tile.y * size.x + tile.x) as usize)
    }

    /// Notes that an entity is at a position.
    pub fn place(&mut self, entity: Entity, tile: UVec2) {
        let Some(index) = self.index_of(tile) else { return };
        let old = std::mem::replace(&mut self.tiles[index], entity);
        if old != entity && old != Entity::PLACEHOLDER {
            self.displaced.entry(tile).or_default().push(old);
        }
    }

    /// Returns the entities that were at a position when they were last looked at. They may have moved
    /// or gone since, and a position that never had one returns `Entity::PLACEHOLDER`.
    pub fn entities_at(&self, tile: UVec2) -> impl Iterator<Item = Entity> {
        let latest = self.index_of(tile).map(|index| self.tiles[index]);
        let displaced = self.displaced.get(&tile).into_iter().flatten();
        latest.into_iter().chain(displaced.copied())
    }

    /// Forgets the displaced entities that are no longer at their position.
    pub fn forget_moved_tiles(&mut self, is_at: impl Fn(Entity, UVec2) -> bool) {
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

/// Brings [`TintedTilemaps`] up to date.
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
        let Some(style) = styles.of(tilemap, size, &mut warnings) else {
            if by_tilemap.remove(&tilemap).is_some() {
                *any_released = true;
            }
            continue;
        };
        match by_tilemap.get_mut(&tilemap) {
            Some(tinted) if tinted.style.size == size => {
                tinted.is_stale = tinted.style != style || style.is_renewed(&styles.buffers);
                tinted.style = style;
            }
            _ => {
                by_tilemap.insert(tilemap, TintedTilemap::new(style));
            }
        }
    }
}
