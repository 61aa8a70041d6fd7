//! Warns about maps that are set up in a way that cannot work.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{Claim, grid_choice::GridChoice};
use crate::{
    schedule::clock::Clock,
    space::{GridShape, Hierarchy, MapGrid, SightMap, Spaces, world::Misfit},
    support::warnings::{Warnings, describe},
};

/// How long a loader may take to spawn a level's tilemaps before it looks like a mistake.
pub(crate) const LOADING_TIME: Duration = Duration::from_secs(5);

/// The fault of a holder that has no layer.
pub(crate) const NO_TILEMAP: &str = "a SightMap, SightWorld or FogOfWar but no tilemap";

/// Checks the layers of one map, of which the first is the base.
pub(super) fn check_layers(
    layers: &[Entity],
    spaces: &Spaces,
    choice: &GridChoice,
    warnings: &mut Warnings,
) {
    check_wrap(layers, spaces, warnings);
    check_stray_layers(layers, spaces, choice, warnings);
    check_scrolling_base(layers, spaces, choice, warnings);
    check_tall_pictures(layers[0], spaces, warnings);
}

/// Warns about a layer that lies beside its map, as chunks do that have no `SightWorld`.
fn check_stray_layers(
    layers: &[Entity],
    spaces: &Spaces,
    choice: &GridChoice,
    warnings: &mut Warnings,
) {
    const CONSEQUENCE: &str = "it has no fog and its walls do nothing. To join chunks or levels, put \
        `SightWorld` on their parent. To keep them apart, give each its own `SightMap::named` and `FogOfWar`";

    let base = &spaces.layers[&layers[0]];
    if base.is_ground_layer() {
        return;
    }
    let map_layout = spaces.layout_of_layers(layers);
    for &entity in &layers[1..] {
        let layer = &spaces.layers[&entity];
        let is_of_same_level =
            layer.loaded_level.is_some() && layer.loaded_level == base.loaded_level;
        if layer.layout.lies_beside(&map_layout) && !is_of_same_level && !choice.scrolls(entity) {
            let name = base.map_name.as_deref().unwrap_or_default();
            let fault = describe("the name of a map that it lies outside of", name);
            // Chunks come and go, so no entity lasts that could stand for them all.
            warnings.report_for_group(None, entity, fault, CONSEQUENCE);
            return;
        }
    }
}

/// Warns if a parallax layer became the base without the game asking for that.
fn check_scrolling_base(
    layers: &[Entity],
    spaces: &Spaces,
    choice: &GridChoice,
    warnings: &mut Warnings,
) {
    const CONSEQUENCE: &str = "the fog moves with it. Put `GroundLayer` on the ground's tilemap, \
        or take this layer out of the level";

    let base = &spaces.layers[&layers[0]];
    if choice.scrolls(layers[0])
        && base.claim == Claim::None
        && layers.iter().any(|&layer| !choice.scrolls(layer))
    {
        let size = base.layout.grid.size;
        let fault = describe("the grid of its map, but scrolls against the other layers", size);
        warnings.report(layers[0], fault, CONSEQUENCE);
    }
}

/// Warns about isometric pictures that are so tall that the ground may not be at their centre.
fn check_tall_pictures(base: Entity, spaces: &Spaces, warnings: &mut Warnings) {
    let layer = &spaces.layers[&base];
    let grid = layer.layout.grid;
    let is_isometric = matches!(grid.shape, GridShape::Diamond | GridShape::Staggered);
    let overhang = grid.picture_overhang().y;
    if is_isometric && overhang > grid.tile_size.y && !layer.has_ground_offset {
        let fault = describe("isometric pictures over twice as high as its grid", grid.art_size.y);
        let consequence = format!(
            "their centres may be a tile or more above the ground. If they stand on their bottom edge, \
             as in Tiled, add `GroundOffset(vec2(0.0, {:?}))` to the map. If not, add \
             `GroundOffset::default()`",
            -overhang / 2.0
        );
        warnings.report_for_group(None, base, fault, &consequence);
    }
}

/// Warns about a `MapWrap` that has no effect.
fn check_wrap(layers: &[Entity], spaces: &Spaces, warnings: &mut Warnings) {
    let Some(wrap) = layers.iter().find_map(|layer| spaces.layers[layer].wrap) else { return };
    let base = &spaces.layers[&layers[0]];
    if let Some(place) = &base.world {
        let fault = describe("a MapWrap, but is part of a world", wrap);
        warnings.report_for_group(
            Some(place.root),
            layers[0],
            fault,
            "it does not wrap. Make it one map",
        );
    } else if base.layout.wrapped(wrap).is_none() {
        let fault =
            describe("a MapWrap, but hexes whose edges do not fit together", base.layout.grid.size);
        const CONSEQUENCE: &str =
            "it does not wrap. Give it an even number of the rows or columns that are shifted";
        warnings.report(layers[0], fault, CONSEQUENCE);
    }
}

/// Warns, once for each world, about a map that it leaves out.
pub(super) fn report_misfit(
    base: Entity,
    misfit: Misfit,
    spaces: &Spaces,
    warnings: &mut Warnings,
) {
    let layer = &spaces.layers[&base];
    let first_tile = layer.layout.centre_of(UVec2::ZERO);
    let (fault, cure) = match misfit {
        Misfit::OtherWorld => (
            describe(
                "the name of a world that has another SightWorld",
                layer.world.as_ref().map(|world| &world.world_name),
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
            describe("tiles that overlap another map of its world", &spaces[other].name),
            "Check its `Transform`, which is in world units. If they are layers, give them one parent. If they are floors, put a `SightWorld::named` on it",
        ),
    };
    let consequence = format!("it is a separate map, and sight does not cross into it. {cure}");
    warnings.report_for_group(
        layer.world.as_ref().map(|place| place.root),
        base,
        fault,
        &consequence,
    );
}

/// Warns about a `SightMap` that never gets a grid.
pub(crate) fn check_holders(
    spaces: Res<Spaces>,
    clock: Res<Clock>,
    new_holders: Query<Entity, Added<SightMap>>,
    holders: Query<&SightMap>,
    hierarchy: Hierarchy,
    grids: Query<Entity, (With<MapGrid>, Allow<Disabled>)>,
    mut waiting: Local<Vec<(Entity, Duration)>>,
    mut warnings: Warnings,
) {
    const CONSEQUENCE: &str = "there is no map, and nobody is seen without one. Unless it is still loading, put the component on a \
        tilemap or its parent, or next to a `MapGrid`";

    waiting.extend(new_holders.iter().map(|holder| (holder, clock.now)));

    // A holder waits until it has a map, or until its time is up.
    waiting.retain(|&(holder, since)| {
        let Ok(map) = holders.get(holder) else { return false };
        if spaces.held_by(holder).is_some() {
            return false;
        }
        if clock.now.saturating_sub(since) < LOADING_TIME {
            return true;
        }
        if !grids.iter().any(|grid| hierarchy.is_at_or_under(holder, grid)) {
            let fault = describe(NO_TILEMAP, format_args!("its map name is {:?}", map.name));
            warnings.report(holder, fault, CONSEQUENCE);
        }
        false
    });
}
