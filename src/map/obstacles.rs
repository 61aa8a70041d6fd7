//! Walls and haze, and how they get onto the map.

use bevy::{
    ecs::{entity::EntityHashMap, query::QueryData},
    prelude::*,
};

use super::{
    MapGrid, MapId, Maps, Placement, Roster, SightMap, TilePosition, Warnings, check, check_amount,
    reread_on_removal,
    terrain::{HAZE_STEPS_PER_TILE, Obstacles},
    track,
};
use crate::geometry::{BitGrid, Bounds, MAX_MAP_SIDE, block_tiles};

/// Blocks sight through the tile that this entity is on: a wall tile, a door, a crate.
///
/// Add, remove, move or despawn it at any time. [`Covers`] makes it larger.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Opaque;

/// Smoke or foliage: each tile of sight through it uses up this many extra tiles of range.
///
/// Haze on one tile adds up. [`Covers`] makes it larger.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Haze(pub f32);

/// Spreads [`Opaque`] or [`Haze`] over a rectangle of tiles, centred on the entity.
///
/// On a tile's centre, an even side reaches one tile further towards the higher index.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_sightline"]
pub struct Covers(pub UVec2);

/// Walls with no entity each, for a map built by hand or one too large for them.
///
/// It goes on the map's entity, has the map's size, and adds to the map's [`Opaque`] entities.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct MapWalls {
    size: UVec2,
    tiles: BitGrid,
}

impl MapWalls {
    /// No walls yet, on a map of this size. Past [`MAX_MAP_SIDE`] the map is refused, with a
    /// warning, and this holds no tiles.
    pub fn new(size: UVec2) -> Self {
        let size = if size.max_element() <= MAX_MAP_SIDE { size } else { UVec2::ZERO };
        Self { size, tiles: BitGrid::new(Bounds::of_size(size)) }
    }

    /// Asks of each tile whether it is a wall.
    pub fn from_fn(size: UVec2, mut is_wall: impl FnMut(UVec2) -> bool) -> Self {
        let mut walls = Self::new(size);
        for tile in Bounds::of_size(walls.size).iter() {
            walls.tiles.set(tile, is_wall(tile.as_uvec2()));
        }
        walls
    }

    /// Whether a tile is a wall, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        let tile = tile.into();
        tile.cmplt(self.size).all().then(|| self.tiles.contains(tile.as_ivec2()))
    }

    /// Makes a tile a wall or a floor. Does nothing off the map.
    pub fn set(&mut self, tile: impl Into<UVec2>, wall: bool) {
        let tile = tile.into();
        if self.contains(tile).is_some() {
            self.tiles.set(tile.as_ivec2(), wall);
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    track::<Opaque, CoveredTiles>(app);
    track::<Haze, (CoveredTiles, i64)>(app);
    reread_on_removal::<Covers>(app);
}

/// The tiles that an entity lies on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct CoveredTiles {
    map: MapId,
    tiles: Bounds,
}

impl CoveredTiles {
    fn apply(self, maps: &mut Maps, mut change: impl FnMut(&mut Obstacles, IVec2)) {
        let map = &mut maps[self.map];
        for tile in self.tiles.iter() {
            change(&mut map.terrain, map.layout.shape().cell_of(tile));
        }
    }
}

#[derive(QueryData)]
pub(super) struct Extent {
    entity: Entity,
    place: &'static Placement,
    covers: Option<&'static Covers>,
    tile_position: Option<&'static TilePosition>,
}

impl ExtentItem<'_, '_> {
    fn patch(&self, maps: &Maps) -> Option<CoveredTiles> {
        let pose = self.place.pose(maps)?;
        let layout = &maps[pose.map].layout;
        let position = layout.snap(pose.body);
        let tile = layout.shape().tile_of(position.cell);
        let other_grid = self.tile_position.and_then(|tile_position| {
            let layer = &maps.layers.get(&tile_position.layer?)?.layout;
            (!layer.lines_up_with(layout)).then_some((layer, tile_position.tile.as_ivec2()))
        });
        let tiles = match (self.covers, other_grid) {
            (Some(Covers(size)), _) => {
                let size = size.min(UVec2::splat(1 << 28)).as_ivec2();
                let leans_low = position.point.cmplt(position.cell.as_vec2());
                let first = tile - (size - IVec2::select(leans_low, IVec2::ZERO, IVec2::ONE)) / 2;
                Bounds::new(first, first + size - 1)
            }
            (None, Some((layer, own_tile))) => Bounds::enclosing(layer.overlaps(own_tile, layout)),
            (None, None) => Bounds::around(tile, 0),
        };
        Some(CoveredTiles { map: pose.map, tiles: tiles.intersect(layout.tiles()) })
    }
}

pub(super) fn stamp_walls(
    mut maps: ResMut<Maps>,
    mut roster: ResMut<Roster<CoveredTiles>>,
    edited: Query<Extent, (With<Opaque>, Or<(Changed<Placement>, Added<Opaque>, Changed<Covers>)>)>,
) {
    let (maps, roster) = (maps.bypass_change_detection(), roster.bypass_change_detection());
    if maps.rebuilt {
        roster.clear();
    }
    while let Some((_, patch)) = roster.pop_departed() {
        patch.apply(maps, Obstacles::unblock);
    }
    edited.iter().for_each(|extent| {
        let new = extent.patch(maps);
        let old = roster.set(extent.entity, new);
        if old != new {
            new.inspect(|patch| patch.apply(maps, Obstacles::block));
            old.inspect(|patch| patch.apply(maps, Obstacles::unblock));
        }
    });
}

pub(super) fn stamp_haze(
    mut maps: ResMut<Maps>,
    mut roster: ResMut<Roster<(CoveredTiles, i64)>>,
    edited: Query<(Extent, &Haze), Or<(Changed<Placement>, Changed<Haze>, Changed<Covers>)>>,
    mut warnings: Warnings,
) {
    let (maps, roster) = (maps.bypass_change_detection(), roster.bypass_change_detection());
    let add = |maps: &mut Maps, (patch, steps): (CoveredTiles, i64), sign: i64| {
        patch.apply(maps, |terrain, cell| terrain.add_haze(cell, sign * steps));
    };
    if maps.rebuilt {
        roster.clear();
    }
    while let Some((_, old)) = roster.pop_departed() {
        add(maps, old, -1);
    }
    for (extent, &Haze(cost)) in &edited {
        let cost = check_amount("a negative or non-finite Haze", cost);
        let cost = warnings.accept(extent.entity, cost, "it hides nothing");
        let steps = cost.map(|cost| (cost.min(1e6) * HAZE_STEPS_PER_TILE).round() as i64);
        let new = extent.patch(maps).zip(steps);
        let old = roster.set(extent.entity, new);
        if old != new {
            new.inspect(|&new| add(maps, new, 1));
            old.inspect(|&old| add(maps, old, -1));
        }
    }
}

pub(super) fn read_map_walls(
    mut maps: ResMut<Maps>,
    sources: Query<(Entity, Ref<MapWalls>)>,
    gridless: Query<(), (Without<MapGrid>, Without<Children>)>,
    mut warnings: Warnings,
    mut stamped: Local<EntityHashMap<(MapId, BitGrid)>>,
) {
    let maps = maps.bypass_change_detection();
    if maps.rebuilt {
        stamped.clear();
    }
    stamped.retain(|&entity, (map, old)| {
        let stays = sources.contains(entity) && maps.held_by(entity) == Some(*map);
        if !stays {
            restamp(maps, *map, old, &BitGrid::default());
        }
        stays
    });
    for (entity, walls) in &sources {
        let Some(map) = maps.held_by(entity) else {
            if gridless.contains(entity) {
                let fault = ("MapWalls but no MapGrid or tilemap", walls.size.to_string());
                warnings.report(entity, fault, "they block nothing");
            }
            continue;
        };
        if walls.is_changed() || !stamped.contains_key(&entity) {
            let (tiles, size) = (maps[map].layout.tiles(), maps[map].layout.grid.size);
            let fits = check(
                walls.size == size,
                "MapWalls of another size than its map",
                (walls.size, size),
            );
            warnings.accept(entity, fits, "only the tiles that both have count");
            let (_, old) = stamped.entry(entity).or_insert_with(|| (map, BitGrid::new(tiles)));
            restamp(maps, map, old, &walls.tiles);
        }
    }
}

/// Changes a map's walls from `old` to `new`, and `old` with them.
fn restamp(maps: &mut Maps, map: MapId, old: &mut BitGrid, new: &BitGrid) {
    let map = &mut maps[map];
    for (block, old) in old.blocks().iter().zip(old.words_mut()) {
        let word = new.word(block);
        for tile in
            block_tiles(block, *old ^ word).filter(|&tile| map.layout.tiles().contains(tile))
        {
            let change = if new.contains(tile) { Obstacles::block } else { Obstacles::unblock };
            change(&mut map.terrain, map.layout.shape().cell_of(tile));
        }
        *old = word;
    }
}
