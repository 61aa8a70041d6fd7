//! Reads bevy_ecs_tilemap's grids into the plugin's own components.

use std::ops::Range;

use bevy::{ecs::query::QueryData, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    changes::Rereads,
    schedule::{SightStep, Stage, is_in_use},
    space::{GridShape, MapGrid},
};

/// The lengths of a side, in tiles, for which `TilemapAnchor` can work out an offset.
const ANCHOR_SIDES: Range<u32> = 1..1 << 24;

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

/// Marks a tilemap whose `MapGrid` was made here, and must be removed when it stops being a tilemap.
#[derive(Component, Clone)]
struct GridOfTilemap;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(
        SightStep,
        (drop_grids, read_grids)
            .chain_ignore_deferred()
            .run_if(is_in_use::<TilemapSize>)
            .in_set(Stage::Tilemap),
    );
}

fn drop_grids(
    former_tilemaps: Query<
        Entity,
        (With<GridOfTilemap>, Or<(Without<TilemapSize>, Without<TilemapGridSize>)>),
    >,
    mut rereads: ResMut<Rereads>,
    mut commands: Commands,
) {
    for entity in &former_tilemaps {
        commands.entity(entity).try_remove::<(MapGrid, GridOfTilemap)>();
        rereads.push(entity);
    }
}

#[derive(QueryData)]
struct Tilemap {
    size: &'static TilemapSize,
    grid_size: &'static TilemapGridSize,
    picture_size: Option<&'static TilemapTileSize>,
    kind: Option<&'static TilemapType>,
    anchor: Option<&'static TilemapAnchor>,
}

impl TilemapItem<'_, '_> {
    fn grid(&self) -> MapGrid {
        let kind = self.kind.copied().unwrap_or_default();
        let one_tile = TilemapTileSize::new(self.grid_size.x, self.grid_size.y);
        let picture_size = self.picture_size.copied().unwrap_or(one_tile);
        // The anchor's own sums overflow on sizes that are refused later anyway.
        let is_usable = ANCHOR_SIDES.contains(&self.size.x) && ANCHOR_SIDES.contains(&self.size.y);
        let origin = match self.anchor {
            Some(anchor) if is_usable => {
                anchor.as_offset(self.size, self.grid_size, &picture_size, &kind)
            }
            _ => Vec2::ZERO,
        };
        MapGrid {
            size: (*self.size).into(),
            tile_size: (*self.grid_size).into(),
            shape: kind.into(),
            origin,
            art_size: picture_size.into(),
        }
    }
}

fn read_grids(
    mut tilemaps: Query<(Entity, Tilemap, Option<&mut MapGrid>, Has<GridOfTilemap>)>,
    mut commands: Commands,
) {
    for (entity, tilemap, grid, is_known) in &mut tilemaps {
        if is_known && let Some(mut grid) = grid {
            grid.set_if_neq(tilemap.grid());
        } else {
            commands.entity(entity).try_insert((tilemap.grid(), GridOfTilemap));
        }
    }
}
