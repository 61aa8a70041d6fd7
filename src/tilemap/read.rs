//! Turns a tilemap's components into the plugin's own.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    listeners,
    map::{GridShape, MapGrid, Placement, TilePosition},
    sight::SightPoint,
};

impl From<TilePos> for SightPoint<'_> {
    fn from(tile: TilePos) -> Self {
        UVec2::from(tile).into()
    }
}

impl From<&TilePos> for SightPoint<'_> {
    fn from(tile: &TilePos) -> Self {
        UVec2::from(tile).into()
    }
}

impl From<TilemapType> for GridShape {
    fn from(kind: TilemapType) -> Self {
        match kind {
            TilemapType::Square => Self::Square,
            TilemapType::Isometric(IsoCoordSystem::Diamond) => Self::Diamond,
            TilemapType::Isometric(IsoCoordSystem::Staggered) => Self::Staggered,
            TilemapType::Hexagon(HexCoordSystem::Row) => Self::HexRow,
            TilemapType::Hexagon(HexCoordSystem::RowEven) => Self::HexRowEven,
            TilemapType::Hexagon(HexCoordSystem::RowOdd) => Self::HexRowOdd,
            TilemapType::Hexagon(HexCoordSystem::Column) => Self::HexColumn,
            TilemapType::Hexagon(HexCoordSystem::ColumnEven) => Self::HexColumnEven,
            TilemapType::Hexagon(HexCoordSystem::ColumnOdd) => Self::HexColumnOdd,
        }
    }
}

pub(super) fn read_grids(
    mut tilemaps: Query<(
        Entity,
        (&TilemapSize, &TilemapGridSize),
        (Option<&TilemapTileSize>, Option<&TilemapType>, Option<&TilemapAnchor>),
        Option<&mut MapGrid>,
    )>,
    mut commands: Commands,
) {
    for (entity, (size, grid_size), (art_size, kind, anchor), old) in &mut tilemaps {
        let kind = kind.copied().unwrap_or_default();
        let art_size = art_size.copied().unwrap_or(TilemapTileSize::new(grid_size.x, grid_size.y));
        // The anchor's own sums overflow on sizes that are refused later anyway.
        let is_usable = [size.x, size.y].iter().all(|side| (1..1 << 24).contains(side));
        let anchor = anchor.filter(|_| is_usable);
        let grid = MapGrid {
            size: (*size).into(),
            tile_size: (*grid_size).into(),
            shape: kind.into(),
            origin: anchor.map_or(Vec2::ZERO, |at| at.as_offset(size, grid_size, &art_size, &kind)),
            art_size: art_size.into(),
        };
        match old {
            Some(mut old) => _ = old.set_if_neq(grid),
            None => _ = commands.entity(entity).try_insert(grid),
        }
    }
}

pub(super) fn read_tile_positions(
    mut moved: Query<
        (Entity, &TilePos, Option<&TilemapId>, Option<&mut TilePosition>),
        (With<Placement>, Or<(Changed<TilePos>, Changed<TilemapId>, Without<TilePosition>)>),
    >,
    mut commands: Commands,
) {
    moved.iter_mut().for_each(|(entity, tile, tilemap, old)| {
        let tile_position =
            TilePosition { tile: tile.into(), layer: tilemap.map(|tilemap| tilemap.0) };
        match old {
            Some(mut old) => _ = old.set_if_neq(tile_position),
            None => _ = commands.entity(entity).try_insert(tile_position),
        }
    });
}

pub(super) fn plugin(app: &mut App) {
    listeners::on_remove::<(TilemapSize, TilemapGridSize)>(app, |mut world, tilemap| {
        world.commands().entity(tilemap).try_remove::<MapGrid>();
    });
    // What still has a `TilePos` gets its position again in the next sight update.
    listeners::on_remove::<(TilePos, TilemapId, Disabled)>(app, |mut world, entity| {
        if world.entity(entity).contains::<TilePosition>() {
            world.commands().entity(entity).try_remove::<TilePosition>();
        }
    });
    listeners::on_missed_events(app, |world| {
        let mut positioned = world.query_filtered::<Entity, With<TilePosition>>();
        for entity in positioned.iter(world).collect::<Vec<_>>() {
            world.entity_mut(entity).remove::<TilePosition>();
        }
    });
}
