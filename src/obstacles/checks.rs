//! Warns about obstacles that lie on no map, and heights of nothing.

use std::time::Duration;

use bevy::prelude::*;

use super::{
    Brush, ColliderObstacle, Elevation, Foliage, Haze, Height, Occluder, Opaque, Opening, Terrain,
};
use crate::{
    placement::{Extent, Placement},
    space::{SightMap, SpaceId, Spaces, TilePosition},
    support::warnings::{Warnings, describe},
};

/// Looks at each one in a frame after the one it came in, since its map may be a frame behind it. One that
/// leaves its map later, as a cart may, is no mistake.
pub(super) fn check_new_obstacles(
    spaces: Res<Spaces>,
    new: Query<
        Entity,
        Or<(
            Added<Opaque>,
            Added<Haze>,
            Added<Foliage>,
            Added<Elevation>,
            Added<Brush>,
            Added<Terrain>,
        )>,
    >,
    obstacles: Query<
        (&Placement, Extent, Option<&TilePosition>),
        Or<(With<Opaque>, With<Haze>, With<Foliage>, With<Elevation>, With<Brush>, With<Terrain>)>,
    >,

    mut unchecked: Local<Vec<(Entity, Option<Duration>)>>,
    time: Option<Res<Time<Real>>>,
    mut warnings: Warnings,
) {
    let frame = time.map(|time| time.elapsed());
    unchecked.retain(|&(entity, first_frame)| {
        if frame.is_some() && frame == first_frame {
            return true;
        }
        let Ok((placement, extent, tile)) = obstacles.get(entity) else { return false };
        let Some(pose) = placement.pose(&spaces) else {
            // Its map has been announced, and is still to come.
            return !spaces.contains(SpaceId::OPEN_GROUND) && spaces.iter().next().is_none();
        };
        let map = &spaces[pose.space];
        let layer = tile.and_then(|tile| tile.layer);
        let world = map.layout.to_world(pose.body);
        if pose.space == SpaceId::OPEN_GROUND {
            const SO: &str = "it blocks nothing until there is one. Put `SightMap` or `FogOfWar` on \
                the tilemap. With no tilemap, use an `Occluder`, or spawn a `SightMap` with a `MapGrid`";
            let fault = describe("Opaque, Haze, Foliage, Brush, Terrain or Elevation but no map", format_args!("it is at {world}"));
            warnings.report_for_group(None, entity, fault, SO);
        } else if !map.is_world() && map.layout.tile_of(map.layout.snap(pose.body).cell).is_none()
            && extent.tiles(pose, IVec2::ZERO, &spaces).is_empty()
            && !layer.is_some_and(|layer| has_own_warning(layer, pose.space, &spaces))
        {
            let fault = describe("Opaque, Haze, Foliage or Elevation outside its map", world);
            const SO: &str = "it blocks nothing there. Move it onto the map, or make the map larger";
            warnings.report_for_group(spaces.entity_of(pose.space), entity, fault, SO);
        }
        false
    });
    // A level's first update lists every wall.
    unchecked.shrink_to(1024);
    unchecked.extend(new.iter().map(|entity| (entity, frame)));
}

/// Whether a layer lies beside the map that it is part of.
fn has_own_warning(layer: Entity, map: SpaceId, spaces: &Spaces) -> bool {
    spaces.layers.get(&layer).is_some_and(|layer| {
        layer.map_name.is_some() && layer.layout.lies_beside(&spaces[map].layout)
    })
}

/// Warns about a `Height` on something that takes no part in sight, such as a tile that was meant
/// to be a hill. It waits for an update, since the rest of the entity may come a frame later.
pub(super) fn check_new_heights(
    new: Query<Entity, Added<Height>>,
    unused: Query<&Height, (Without<Placement>, Without<SightMap>)>,
    mut unchecked: Local<Vec<Entity>>,
    mut warnings: Warnings,
) {
    if let Some((entity, height)) =
        unchecked.drain(..).find_map(|entity| Some((entity, unused.get(entity).ok()?)))
    {
        const SO: &str = "it does nothing. Add `Opaque` or an `Occluder` for low cover, or use \
            `Elevation` for a hill";
        warnings.report_for_group(
            None,
            entity,
            describe("a Height but nothing that it is the height of", height.0),
            SO,
        );
    }
    unchecked.extend(new.iter().filter(|&entity| unused.contains(entity)));
}

/// An `Opening` is not itself a wall. It waits for an update too.
pub(super) fn check_new_openings(
    new: Query<Entity, Added<Opening>>,
    unused: Query<
        &Opening,
        (Without<Opaque>, Without<Occluder>, Without<ColliderObstacle>, Without<SightMap>),
    >,
    mut unchecked: Local<Vec<Entity>>,
    mut warnings: Warnings,
) {
    for entity in unchecked.drain(..) {
        if let Ok(opening) = unused.get(entity) {
            let fault = describe("an Opening but no wall that it is in", opening);
            const SO: &str = "it has neither sill nor lintel. Add `Opaque` or an `Occluder`";
            warnings.report_for_group(None, entity, fault, SO);
        }
    }
    unchecked.extend(new.iter().filter(|&entity| unused.contains(entity)));
}
