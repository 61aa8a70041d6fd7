//! Which tilemaps are under which fog, and which tile entity lies where.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, world::DeferredWorld},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    display::{DisplayedFog, FogLevels, FogOfWar, Palette},
    geometry::MAX_MAP_SIDE,
    map::{Hierarchy, Layout, Maps},
    warnings::{Warnings, check},
};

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

/// All that decides a tile's tint, apart from the fog itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TintStyle {
    /// The entity with the `FogOfWar`.
    pub holder: Entity,
    pub is_enabled: bool,
    palette: Palette,
    size: UVec2,
    fit: Fit,
    is_overlaid: bool,
}

/// How a tilemap's tiles relate to its map's.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// No sight update has seen it yet, or the fog is of another map.
    Unknown,
    Same,
    Other {
        layer: Layout,
        map: Layout,
    },
}

impl TintStyle {
    /// A tile that spans several of the map's takes the best of them.
    fn levels(&self, tile: UVec2, fog: &DisplayedFog) -> FogLevels {
        match &self.fit {
            Fit::Unknown => FogLevels::default(),
            Fit::Same => fog.levels(tile),
            // Outside the map there is no fog.
            Fit::Other { layer, map } => (layer.overlaps(tile, map).map(|tile| fog.levels(tile)))
                .reduce(FogLevels::max)
                .unwrap_or(FogLevels::FULL),
        }
    }

    pub fn tint(&self, tile: UVec2, fog: &DisplayedFog) -> Vec4 {
        let levels = self.levels(tile, fog);
        // An overlay does the tinting, but it would let tall pictures stick out of the dark.
        let stays_dark = levels.explored == 0.0 && self.palette.unexplored.xyz() == Vec3::ZERO;
        if self.is_overlaid && !stays_dark { Vec4::ONE } else { self.palette.tint(levels) }
    }

    /// Visits the tilemap's own tiles at a tile of the map.
    pub fn tiles_at(&self, map_tile: UVec2, mut visit: impl FnMut(UVec2)) {
        match &self.fit {
            Fit::Unknown => {}
            Fit::Same => visit(map_tile),
            Fit::Other { layer, map } => map.overlaps(map_tile, layer).for_each(visit),
        }
    }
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

/// The tiles of a disabled tilemap cannot be written, so it may have lost its fog and kept the tints.
pub(super) fn note_enabled(mut world: DeferredWorld, entity: Entity) {
    if world.entity(entity).contains::<TilemapSize>() {
        world.resource_mut::<TintedTilemaps>().bypass_change_detection().any_released = true;
    }
}

pub(super) fn find_tinted_tilemaps(
    mut tinted_tilemaps: ResMut<TintedTilemaps>,
    tilemaps: Query<(Entity, &TilemapSize)>,
    fogs: Query<(Entity, &FogOfWar, &DisplayedFog), Allow<Disabled>>,
    #[cfg(feature = "render")] overlaid: Res<crate::render::OverlaidMaps>,
    maps: Res<Maps>,
    hierarchy: Hierarchy,
    mut warnings: Warnings,
) {
    let TintedTilemaps { by_tilemap, any_released } = tinted_tilemaps.bypass_change_detection();
    let fog_over = |tilemap: Entity, size: UVec2| {
        let fog = hierarchy.upwards(tilemap).find_map(|ancestor| fogs.get(ancestor).ok());
        fog.filter(|_| size.max_element() <= MAX_MAP_SIDE)
    };

    by_tilemap.retain(|&tilemap, _| {
        let Ok((_, &size)) = tilemaps.get(tilemap) else { return false };
        let stays = fog_over(tilemap, size.into()).is_some();
        *any_released |= !stays;
        stays
    });

    for (tilemap, &size) in &tilemaps {
        let size = UVec2::from(size);
        let Some((holder, fog, displayed)) = fog_over(tilemap, size) else { continue };
        let [own, fogged] =
            [tilemap, holder].map(|it| hierarchy.layer_name(it).unwrap_or_default());
        let names =
            check(own == fogged, "another map name than the FogOfWar above it", (own, fogged));
        let map =
            (warnings.accept(tilemap, names, "it stays dark until its own map has a FogOfWar"))
                .and(maps.held_by(holder));
        #[cfg(feature = "render")]
        let is_overlaid = map.is_some_and(|map| overlaid.contains(map));
        #[cfg(not(feature = "render"))]
        let is_overlaid = false;
        let map = map.map(|map| maps[map].layout);
        let fit = match maps.layers.get(&tilemap).map(|layer| layer.layout).zip(map) {
            None => Fit::Unknown,
            Some((layer, map)) if layer.lines_up_with(&map) && size.cmple(map.grid.size).all() => {
                Fit::Same
            }
            Some((layer, map)) => Fit::Other { layer, map },
        };
        let palette = fog.palette();
        let style = TintStyle { holder, is_enabled: fog.enabled, palette, size, fit, is_overlaid };

        match by_tilemap.get_mut(&tilemap) {
            Some(tinted) if tinted.style.size == size => {
                tinted.is_stale = tinted.style != style || displayed.is_renewed;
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
