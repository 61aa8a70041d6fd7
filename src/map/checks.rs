//! Warns about maps that are set up in a way that cannot work.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{
    GridShape, Hierarchy, MapGrid, Maps, SightMap, grid_choice::GridChoice, world::Misfit,
};
use crate::{
    clock::Clock,
    warnings::{Warnings, describe},
};

/// How long a loader may take to spawn a level's tilemaps before it looks like a mistake.
pub(crate) const LOADING_TIME: Duration = Duration::from_secs(5);

pub(crate) const NO_TILEMAP: &str = "a SightMap, SightWorld or FogOfWar but no tilemap";

/// `layers` are those of one map, starting with the one whose grid it takes.
pub(super) fn check_layers(
    layers: &[Entity],
    maps: &Maps,
    choice: &GridChoice,
    warnings: &mut Warnings,
) {
    let base = &maps.layers[&layers[0]];
    let is_beside = |layer: &&Entity| maps.layers[*layer].layout.lies_beside(&base.layout);
    if let Some(&outside) = layers[1..].iter().filter(is_beside).find(|&&it| !choice.scrolls(it)) {
        let fault = describe(
            "the name of a map that it lies outside of",
            base.map_name.as_deref().unwrap_or_default(),
        );
        const SO: &str = "it has no fog and its walls do nothing. To join chunks or levels, put \
            `SightWorld` on their parent. To keep them apart, give each its own `SightMap::named` and `FogOfWar`";
        // Chunks come and go, so no entity lasts that could stand for them all.
        warnings.report_for_group(None, outside, fault, SO);
    }

    if choice.scrolls(layers[0]) && !base.holds_map && !layers.iter().all(|&it| choice.scrolls(it))
    {
        let fault = describe(
            "the grid of its map, but scrolls against the other layers",
            base.layout.grid.size,
        );
        const SO: &str = "the fog moves with it. Put a `SightMap` on the ground's tilemap as that is \
            spawned, or take this layer out of the level";
        warnings.report(layers[0], fault, SO);
    }

    let grid = base.layout.grid;
    let is_isometric = matches!(grid.shape, GridShape::Diamond | GridShape::Staggered);
    let overhang = grid.picture_overhang().y;
    if is_isometric && overhang > grid.tile_size.y && !base.has_ground_offset {
        let fault = describe("isometric pictures over twice as high as its grid", grid.art_size.y);
        let so = format!(
            "their centres may be a tile or more above the ground. If they stand on their bottom edge, \
             as in Tiled, add `GroundOffset(vec2(0.0, {:?}))` to the map. If not, add \
             `GroundOffset::default()`",
            -overhang / 2.0
        );
        warnings.report_for_group(None, layers[0], fault, &so);
    }
}

/// Warns, once for each world, about a map that it leaves out.
pub(super) fn report_misfit(base: Entity, misfit: Misfit, maps: &Maps, warnings: &mut Warnings) {
    let layer = &maps.layers[&base];
    let first_tile = layer.layout.centre_of(UVec2::ZERO);
    let (fault, cure) = match misfit {
        Misfit::OtherWorld => (
            describe(
                "the name of a world that has another SightWorld",
                layer.world.as_ref().map(|it| &it.world_name),
            ),
            "Give each `SightWorld` its own name",
        ),
        Misfit::OffGrid => (
            describe("a grid that does not line up with its world; first tile at", first_tile),
            "Give it the tile size and shape of the others, and move it by whole tiles",
        ),
        Misfit::TooFar => (
            describe("a place over 2^23 tiles from its world; first tile at", first_tile),
            "Keep the world's chunks nearer to its entity",
        ),
        Misfit::Overlaps(other) => (
            describe(
                "tiles that overlap another map of its world",
                maps[other].name.as_deref().unwrap_or_default(),
            ),
            "Check its `Transform`, which is in world units. If they are layers, give them one parent. If they are floors, put a `SightWorld::named` on it",
        ),
    };
    let so = format!("it is a separate map, and sight does not cross into it. {cure}");
    warnings.report_for_group(layer.world.as_ref().map(|place| place.root), base, fault, &so);
}

/// Warns about a `SightMap` that never gets a grid.
pub(super) fn check_holders(
    (maps, clock): (Res<Maps>, Res<Clock>),
    new_holders: Query<Entity, Added<SightMap>>,
    (holders, hierarchy): (Query<&SightMap>, Hierarchy),
    grids: Query<Entity, (With<MapGrid>, Allow<Disabled>)>,
    mut waiting: Local<Vec<(Entity, Duration)>>,
    mut warnings: Warnings,
) {
    waiting.extend(new_holders.iter().map(|holder| (holder, clock.now)));
    waiting.retain(|&(holder, since)| {
        let Some(map) = holders.get(holder).ok().filter(|_| maps.held_by(holder).is_none()) else {
            return false;
        };
        let is_late = clock.now - since >= LOADING_TIME;
        let is_under_holder = |grid| hierarchy.upwards(grid).any(|ancestor| ancestor == holder);
        if is_late && !grids.iter().any(is_under_holder) {
            let fault = describe(NO_TILEMAP, &map.name);
            const SO: &str = "there is no map. Unless it is still loading, put the component on a \
                tilemap or its parent, or next to a `MapGrid`";
            warnings.report(holder, fault, SO);
        }
        !is_late
    });
}
