//! Reads bevy_ecs_tilemap's grids and tile positions into the plugin's own components.

use bevy::{
    ecs::{change_detection::Tick, entity_disabling::Disabled, system::SystemChangeTick},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    listeners,
    map::{GridShape, JustLoaded, MapGrid, TilePosition},
    placement::Placement,
    schedule::{SightStep, Stage},
    warnings::{Warnings, describe},
};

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

#[derive(Resource, Default)]
struct FrameStart(Tick);

fn note_frame_start(mut start: ResMut<FrameStart>, ticks: SystemChangeTick) {
    start.bypass_change_detection().0 = ticks.this_run();
}

fn hold_back(
    (mut loaded, start): (ResMut<JustLoaded>, Res<FrameStart>),
    tilemaps: Query<(Entity, Ref<TilemapSize>)>,
    ticks: SystemChangeTick,
) {
    let is_new = |size: &Ref<TilemapSize>| {
        size.is_added() && size.added().is_newer_than(start.0, ticks.this_run())
    };
    let new = tilemaps.iter().filter(|(_, size)| is_new(size));
    loaded.bypass_change_detection().0.extend(new.map(|(tilemap, _)| tilemap));
}

fn let_through(mut loaded: ResMut<JustLoaded>) {
    loaded.bypass_change_detection().0.clear();
}

fn read_grids(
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

fn read_tile_positions(
    mut moved: Query<
        (Entity, &TilePos, Option<&TilemapId>, Option<&mut TilePosition>),
        (With<Placement>, Or<(Changed<TilePos>, Changed<TilemapId>, Without<TilePosition>)>),
    >,
    tilemaps: Query<(), (With<TilemapSize>, Allow<Disabled>)>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    moved.iter_mut().for_each(|(entity, tile, tilemap, old)| {
        let position = TilePosition { tile: tile.into(), layer: tilemap.map(|tilemap| tilemap.0) };
        let is_new_layer = old.as_ref().is_none_or(|old| old.layer != position.layer);
        if let Some(layer) = position.layer.filter(|&layer| is_new_layer && !tilemaps.contains(layer)) {
            const SO: &str = "it takes no part in sight. Bevy does not map a `TilemapId` when it loads \
                a world, so set it to the new tilemap yourself";
            warnings.report_for_group(None, entity, describe("a TilemapId that is no tilemap", layer), SO);
        }
        match old {
            Some(mut old) => _ = old.set_if_neq(position),
            None => _ = commands.entity(entity).try_insert(position),
        }
    });
}

pub(crate) fn plugin(app: &mut App) {
    use RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop};
    app.init_resource::<FrameStart>()
        .add_systems(First, note_frame_start.ambiguous_with_all())
        .add_systems(
            RunFixedMainLoop,
            (hold_back.in_set(BeforeFixedMainLoop), let_through.in_set(AfterFixedMainLoop)),
        )
        .add_systems(
            SightStep,
            (read_grids, read_tile_positions).chain_ignore_deferred().in_set(Stage::Tilemap),
        );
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
