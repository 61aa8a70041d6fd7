//! Turns an entity's transform, its tile and what it inherits into a pose.

use bevy::{ecs::query::QueryData, math::Affine3A, prelude::*};

use super::{
    AltitudeFromTransform, Facing, Pose, SightOffset, footing::Footing, inheritance::Inheritance,
};
use crate::{
    space::{MapOrWorld, OnMap, SightPlane, Spaces, TilePosition, is_in_reach},
    support::warnings::{Fault, describe},
};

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
const DEEPEST: f32 = 1.0;

const BAD_POSITION: &str = "a position that is not finite, or too far from its map";

impl InputsItem<'_, '_> {
    fn world_transform(&self, inherited: Option<Inheritance>) -> Option<Affine3A> {
        Some(match (self.transform, inherited) {
            (Some(local), None) => local.compute_affine(),
            (Some(local), Some(parent)) => parent.transform * local.compute_affine(),
            (None, parent) => {
                self.global.map(|global| global.affine()).or(parent.map(|p| p.transform))?
            }
        })
    }

    /// `Ok(None)` when the entity's map is absent. If nothing names a map for it, `choose_map` does so
    /// from its world position, if it has one.
    pub fn pose(
        &self,
        tile: Option<TilePosition>,
        inherited: Option<Inheritance>,
        spaces: &Spaces,
        choose_map: impl FnOnce(Option<Vec2>) -> Option<MapOrWorld>,
    ) -> Result<Option<Pose>, Fault> {
        let transform = self.world_transform(inherited);
        let translation =
            transform.map(|transform| spaces.plane.project(transform.translation.into()));
        let own_footing = tile.map(|tile| Footing::new(tile, transform, spaces));
        let footing = own_footing.or(inherited.and_then(|parent| parent.footing));
        let from_tile = match (footing, translation) {
            (Some(footing), Some(translation)) if own_footing.is_none() => {
                translation - footing.anchor
            }
            _ => Vec2::ZERO,
        };

        let of_layer = own_footing.and_then(|footing| footing.map(spaces));
        if of_layer == Some(None) {
            return Ok(None);
        }
        let of_name = self.on_map.map(|name| spaces.named(&name.0));
        let named = of_name.or(of_layer).or(inherited.and_then(|parent| parent.map));
        let world = footing.map_or(translation, |footing| footing.world);
        let Some(scope) = named.unwrap_or_else(|| choose_map(world)) else { return Ok(None) };

        let layout = &spaces[scope.space].layout;
        let origin = match (footing, world) {
            (Some(footing), _) => (footing.point_on(scope, spaces))
                .map(|point| point + layout.offset_to_lattice(from_tile))
                .filter(|&point| is_in_reach(point))
                .ok_or_else(|| describe(BAD_POSITION, footing.position.tile))?,
            (None, Some(world)) => Some(layout.to_lattice(world))
                .filter(|&point| is_in_reach(point))
                .ok_or_else(|| describe(BAD_POSITION, world))?,
            (None, None) => return Err(("no position", "no Transform or TilePos".into())),
        };
        let origin = origin - layout.lap_under(origin);

        let transform = transform.unwrap_or_default();
        let axes = spaces.plane.flatten(&transform).matrix2;
        let moved = |offset: Vec2| {
            Some(layout.snap(origin).point + layout.offset_to_lattice(axes * offset))
                .filter(|&point| is_in_reach(point))
                .ok_or_else(|| describe("a SightOffset that is not finite, or too long", offset))
        };
        let (body, eye) = match self.offset {
            Some(offset) => (moved(offset.body)?, moved(offset.eye)?),
            None => (origin, origin),
        };
        let facing = layout.direction_on_ground(self.facing.map_or_else(
            || spaces.plane.forward(&transform, layout.grid.has_pictures()),
            |facing| facing.0,
        ));
        let pose = Pose {
            space: scope.space,
            goes_by_position: named.is_none(),
            is_map_loading: scope.map.is_some_and(|map| spaces[map].is_loading),
            origin,
            body,
            eye,
            facing,
            altitude: 0.0,
        };
        if !self.has_altitude || spaces.plane != SightPlane::XZ {
            return Ok(Some(pose));
        }
        let y = transform.translation.y;
        // To lift it onto the ground would show it to those who stand there.
        let lowest =
            spaces[scope.space].stack.storeys.first().map_or(0.0, |storey| storey.floor_height);
        if y / layout.tile_length < lowest - DEEPEST {
            let value =
                format!("y is {y}. Raise the level, or add a `Storey` with a negative height");
            return Err(("AltitudeFromTransform, but is under the lowest ground", value));
        }
        pose.at_world_height(y, spaces).map(Some).ok_or_else(|| describe(BAD_POSITION, y))
    }
}
