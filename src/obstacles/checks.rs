//! Warns about obstacles that lie on no map, and about a `Height` or an `Opening` that belongs to
//! nothing.

use std::time::Duration;

use bevy::prelude::*;

use super::{
    Brush, ColliderObstacle, Elevation, Foliage, Haze, Height, Occluder, Opaque, Opening, Terrain,
};
use crate::{
    obstacles::KEPT_CAPACITY,
    placement::{Extent, Placement, Pose},
    space::{SightMap, SpaceId, Spaces, TilePosition},
    support::warnings::{Warnings, describe},
};

/// Checks each new obstacle once, a frame after it came, since its map may come a frame late. An
/// obstacle that leaves its map later, as a cart may, is no mistake.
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
    // Real time tells frames apart, since there may be several updates in one.
    let frame = time.map(|time| time.elapsed());

    // The closure returns true for an obstacle that must wait longer.
    unchecked.retain(|&(entity, first_frame)| {
        if frame.is_some() && frame == first_frame {
            return true;
        }
        let Ok((placement, extent, tile)) = obstacles.get(entity) else { return false };
        let Some(pose) = placement.pose(&spaces) else {
            // Its map has been announced, and is still to come.
            return !spaces.contains(SpaceId::OPEN_GROUND) && spaces.iter().next().is_none();
        };

        let space = &spaces[pose.space];
        if pose.space == SpaceId::OPEN_GROUND {
            report_missing_map(entity, space.layout.to_world(pose.body), &mut warnings);
            return false;
        }

        let is_off_map = !space.is_world()
            && space.layout.tile_of(space.layout.snap(pose.body).cell).is_none()
            && extent.tiles(pose, IVec2::ZERO, &spaces).is_empty();
        let layer = tile.and_then(|tile| tile.layer);
        if is_off_map && !layer.is_some_and(|layer| has_own_warning(layer, pose.space, &spaces)) {
            report_outside_map(entity, pose, &spaces, &mut warnings);
        }
        false
    });

    unchecked.shrink_to(KEPT_CAPACITY);
    unchecked.extend(new.iter().map(|entity| (entity, frame)));
}

fn report_missing_map(entity: Entity, position: Vec2, warnings: &mut Warnings) {
    const FAULT: &str = "Opaque, Haze, Foliage, Brush, Terrain or Elevation but no map";
    const CONSEQUENCE: &str = "it blocks nothing until there is one. Put `SightMap` or `FogOfWar` on \
        the tilemap. With no tilemap, use an `Occluder`, or spawn a `SightMap` with a `MapGrid`";
    let fault = describe(FAULT, format_args!("it is at {position}"));
    warnings.report_for_group(None, entity, fault, CONSEQUENCE);
}

fn report_outside_map(entity: Entity, pose: Pose, spaces: &Spaces, warnings: &mut Warnings) {
    const CONSEQUENCE: &str =
        "it blocks nothing there. Move it onto the map, or make the map larger";
    let position = spaces[pose.space].layout.to_world(pose.body);
    let fault =
        describe("Opaque, Haze, Foliage, Brush, Terrain or Elevation outside its map", position);
    warnings.report_for_group(spaces.entity_of(pose.space), entity, fault, CONSEQUENCE);
}

/// Whether a layer lies beside the map that it is part of. The layer is then warned about, and its
/// tiles need not be.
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
    const CONSEQUENCE: &str = "it does nothing. Add `Opaque` or an `Occluder` for low cover, or use \
        `Elevation` for a hill";

    for entity in unchecked.drain(..) {
        if let Ok(height) = unused.get(entity) {
            let fault = describe("a Height but nothing that it is the height of", height.0);
            warnings.report_for_group(None, entity, fault, CONSEQUENCE);
            break;
        }
    }
    unchecked.extend(new.iter().filter(|&entity| unused.contains(entity)));
}

/// Warns about an `Opening` that is in no wall or shape. Like [`check_new_heights`], it waits for
/// an update.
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
            const CONSEQUENCE: &str =
                "it has neither sill nor lintel. Add `Opaque` or an `Occluder`";
            warnings.report_for_group(None, entity, fault, CONSEQUENCE);
        }
    }
    unchecked.extend(new.iter().filter(|&entity| unused.contains(entity)));
}
