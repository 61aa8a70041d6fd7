//! The general path, which turns an entity's transform, its tile and what it inherits into a pose.
//!
//! The first of these that applies chooses the entity's map:
//!
//! 1. Its own `OnMap`.
//! 2. The layer of its own tile.
//! 3. Its ancestors.
//! 4. Its position.
//!
//! A tile, whether its own or an ancestor's, wins over the transform as its position.

use bevy::{ecs::query::QueryData, math::Affine3A, prelude::*};

use super::{
    AltitudeFromTransform, Facing, Pose, SightOffset, footing::Footing, inheritance::Inheritance,
};
use crate::{
    space::{Layout, MapOrWorld, OnMap, SightPlane, Spaces, TilePosition, is_in_reach},
    support::warnings::{Fault, describe},
};

/// The components of an entity that its pose depends on.
#[derive(QueryData)]
pub(super) struct Inputs {
    pub entity: Entity,
    pub parent: Option<&'static ChildOf>,
    transform: Option<&'static Transform>,
    global: Option<&'static GlobalTransform>,
    pub tile_position: Option<&'static TilePosition>,
    pub on_map: Option<&'static OnMap>,
    facing: Option<&'static Facing>,
    offset: Option<&'static SightOffset>,
    pub has_altitude: Has<AltitudeFromTransform>,
}

/// Feet that are no further under the lowest floor than this, in tiles, count as on it.
const MAX_DEPTH: f32 = 1.0;

const BAD_POSITION: &str = "a position that is not finite, or too far from its map";

impl InputsItem<'_, '_> {
    /// Works out the entity's pose. Returns `Ok(None)` if its map is absent.
    ///
    /// If nothing names a map for the entity, `choose_map` is asked, with its world position if it has one.
    pub fn pose(
        &self,
        tile: Option<TilePosition>,
        inherited: Option<Inheritance>,
        spaces: &Spaces,
        choose_map: impl FnOnce(Option<Vec2>) -> Option<MapOrWorld>,
    ) -> Result<Option<Pose>, Fault> {
        // Find where the entity is in the world.
        let transform = self.world_transform(inherited);
        let translation =
            transform.map(|transform| spaces.plane.project(transform.translation.into()));
        let own_footing = tile.map(|tile| Footing::new(tile, transform, spaces));
        let footing = own_footing.or(inherited.and_then(|parent| parent.footing));
        let position = match footing {
            Some(footing) => footing.world,
            None => translation,
        };

        // Choose its map. In these options, `Some(None)` is a map that is absent.
        let map_of_tile = own_footing.and_then(|footing| footing.map(spaces));
        if map_of_tile == Some(None) {
            return Ok(None);
        }
        let map_of_name = self.on_map.map(|OnMap(name)| spaces.named(name));
        let named_map = map_of_name.or(map_of_tile).or(inherited.and_then(|parent| parent.map));
        let Some(scope) = named_map.unwrap_or_else(|| choose_map(position)) else {
            return Ok(None);
        };

        // Convert its position to a point of that space.
        let layout = &spaces[scope.space].layout;
        let origin = if let Some(footing) = footing {
            let from_tile = match translation {
                Some(translation) if own_footing.is_none() => translation - footing.anchor,
                _ => Vec2::ZERO,
            };
            point_near_tile(footing, from_tile, scope, spaces)?
        } else if let Some(position) = position {
            point_at(position, layout)?
        } else {
            return Err(("no position", "no Transform or TilePos".into()));
        };
        let origin = origin - layout.lap_under(origin);

        let transform = transform.unwrap_or_default();
        let forward = match self.facing {
            Some(facing) => facing.0,
            None => spaces.plane.forward(&transform, layout.grid.has_pictures()),
        };
        let mut pose = Pose {
            space: scope.space,
            goes_by_position: named_map.is_none(),
            is_map_loading: scope.map.is_some_and(|map| spaces[map].is_loading),
            origin,
            body: origin,
            eye: origin,
            facing: layout.direction_on_ground(forward),
            altitude: 0.0,
        };
        if let Some(offset) = self.offset {
            let axes = spaces.plane.flatten(&transform).matrix2;
            pose.body = offset_point(origin, offset.body, axes, layout)?;
            pose.eye = offset_point(origin, offset.eye, axes, layout)?;
        }
        if self.has_altitude && spaces.plane == SightPlane::XZ {
            pose = at_altitude(pose, transform.translation.y, spaces)?;
        }
        Ok(Some(pose))
    }

    fn world_transform(&self, inherited: Option<Inheritance>) -> Option<Affine3A> {
        match (self.transform, self.global, inherited) {
            (Some(local), _, None) => Some(local.compute_affine()),
            (Some(local), _, Some(parent)) => Some(parent.transform * local.compute_affine()),
            (None, Some(global), _) => Some(global.affine()),
            (None, None, Some(parent)) => Some(parent.transform),
            (None, None, None) => None,
        }
    }
}

/// The point that lies `from_tile` world units from the centre of a tile.
#[inline]
fn point_near_tile(
    footing: Footing,
    from_tile: Vec2,
    scope: MapOrWorld,
    spaces: &Spaces,
) -> Result<Vec2, Fault> {
    if let Some(centre) = footing.point_on(scope, spaces) {
        let point = centre + spaces[scope.space].layout.offset_to_lattice(from_tile);
        if is_in_reach(point) {
            return Ok(point);
        }
    }
    Err(describe(BAD_POSITION, footing.position.tile))
}

/// The point at a world position.
#[inline]
fn point_at(position: Vec2, layout: &Layout) -> Result<Vec2, Fault> {
    let point = layout.to_lattice(position);
    if is_in_reach(point) { Ok(point) } else { Err(describe(BAD_POSITION, position)) }
}

/// Moves a point by one part of a `SightOffset`. `axes` are the entity's local axes in the world.
#[inline]
fn offset_point(origin: Vec2, offset: Vec2, axes: Mat2, layout: &Layout) -> Result<Vec2, Fault> {
    let point = layout.snap(origin).point + layout.offset_to_lattice(axes * offset);
    if !is_in_reach(point) {
        return Err(describe("a SightOffset that is not finite, or too long", offset));
    }
    Ok(point)
}

/// Moves a pose to the storey and the altitude of the world height `y`.
fn at_altitude(pose: Pose, y: f32, spaces: &Spaces) -> Result<Pose, Fault> {
    let space = &spaces[pose.space];
    let lowest_floor = space.stack.storeys.first().map_or(0.0, |storey| storey.floor_height);

    // To lift a buried entity onto the ground would show it to the observers there.
    if y / space.layout.tile_length < lowest_floor - MAX_DEPTH {
        let value = format!("y is {y}. Raise the level, or add a `Storey` with a negative height");
        return Err(("AltitudeFromTransform, but is under the lowest ground", value));
    }
    pose.at_world_height(y, spaces).ok_or_else(|| describe(BAD_POSITION, y))
}
