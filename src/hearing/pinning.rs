//! Pins a noise to the place where it was made.
//!
//! A noise is heard in the next sight update. By then the entity that it was made at may have moved or been despawned,
//! and the current map may be another. So at the trigger, an entity is replaced by its position, and the noise gets
//! the name of its map. Whatever cannot be known yet, since maps are coming or going, is left to the update.

use std::sync::Arc;

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::Noise;
use crate::{
    obstacles::Positions,
    placement::{Locator, Placement, Pose, Roster},
    sight::{Coordinates, ResolvedMap, TargetState},
    space::{MapPoint, SpaceId},
};

/// All that it takes to say where a noise is, between two sight updates.
#[derive(SystemParam)]
pub(super) struct NoisePinner<'w, 's> {
    locator: Locator<'w, 's>,
    positions: Positions<'w>,
    current: Res<'w, ResolvedMap>,
    targets: Res<'w, Roster<TargetState>>,
    entities: Query<'w, 's, (), Allow<Disabled>>,
    placed: Query<'w, 's, (), With<Placement>>,
}

impl NoisePinner<'_, '_> {
    /// Gives a noise a place that no longer depends on where any entity is.
    pub fn pin(&mut self, noise: &mut Noise) {
        match noise.at {
            Coordinates::Entity(entity) => self.pin_to_entity(noise, entity),
            Coordinates::Tile(tile) if tile.world_cell().is_some() => {
                if let Some((space, centre)) = self.locator.spaces.centre_of_tile(tile) {
                    self.set_position(noise, space, centre);
                    self.name_map(noise, space, centre.cell);
                }
            }
            Coordinates::Tile(tile) if tile.space_name().is_some() => {
                // A snapshot saves the bare tile, so the name of its map goes into the noise.
                noise.at = Coordinates::Tile((*tile).into());
                noise.map = tile.space_name().map(Into::into);
            }
            _ if noise.map.is_none() => noise.map = self.implied_map(noise),
            _ => {}
        }
    }

    fn pin_to_entity(&mut self, noise: &mut Noise, entity: Entity) {
        if let Some(pose) = self.pose_on_known_map(entity) {
            let body = self.positions.body(entity, &pose);
            self.set_position(noise, pose.space, body);
            // A map may be about to come under an entity that goes by its position and is on no map yet.
            if !pose.goes_by_position
                || self.locator.spaces.tile_at(pose.space, body.cell).is_some()
            {
                self.name_map(noise, pose.space, body.cell);
            }
            return;
        }

        // There is no map, or it has only just been spawned, so the next update must work out the rest.
        let Some(coordinates) = self.coordinates_without_map(entity) else { return };
        noise.at = coordinates;
        if noise.map.is_none() {
            noise.map = self.locator.hierarchy.chosen_name(entity).map(Into::into);
        }
    }

    /// Returns the tile or the position of an entity that is on no known map.
    ///
    /// Returns `None` if the entity has no place, or if only a map could say what its place means.
    fn coordinates_without_map(&mut self, entity: Entity) -> Option<Coordinates> {
        let Locator { hierarchy, spaces, .. } = &self.locator;

        let nearest_tile =
            hierarchy.upwards(entity).find_map(|above| hierarchy.tile_position(above));
        if let Some(position) = nearest_tile {
            let is_placed_child =
                hierarchy.tile_position(entity).is_none() && self.placed.contains(entity);
            if is_placed_child || position.layer.is_some() {
                return None;
            }
            return Some(Coordinates::Tile(position.tile.into()));
        }

        if let Some(pose) = self.locator.pose(entity, None)
            && pose.space == SpaceId::OPEN_GROUND
        {
            return Some(Coordinates::World(self.positions.body(entity, &pose).point));
        }

        if hierarchy.upwards(entity).any(|above| hierarchy.has_transform(above)) {
            let translation = hierarchy.transform(entity).translation;
            return Some(Coordinates::World(spaces.plane.project(translation.into())));
        }
        None
    }

    /// Puts a noise at a position in a space, and notes where that space is now.
    fn set_position(&self, noise: &mut Noise, space: SpaceId, position: MapPoint) {
        let Locator { hierarchy, spaces, .. } = &self.locator;
        noise.at = Coordinates::World(spaces[space].layout.to_world(position.point));
        noise.ground = spaces.entity_of(space).map(|ground| (ground, hierarchy.transform(ground)));
    }

    /// Gives a noise the name of the map at a cell, unless the game has named a map.
    fn name_map(&self, noise: &mut Noise, space: SpaceId, cell: IVec2) {
        if noise.map.is_none() {
            noise.map = self.locator.spaces.name_for(space, cell).map(|name| name.to_string());
        }
    }

    /// Returns the name of the map that a noise is on, for one that has only a bare tile or a position.
    ///
    /// Returns `None` where the next update is the better judge, since maps are coming or going.
    fn implied_map(&self, noise: &Noise) -> Option<String> {
        let mut maker = None;
        if let Some(entity) = noise.maker
            && self.entities.contains(entity)
        {
            let Some(pose) = self.pose_on_known_map(entity) else {
                return self.locator.hierarchy.chosen_name(entity).map(Into::into);
            };
            maker = Some((entity, pose));
        }

        let maker_pose = maker.map(|(_, pose)| pose);
        let maker_space = match maker_pose {
            Some(pose) => Some(pose.space),
            // A maker that has just been despawned is still among the targets of the last update.
            None => noise.maker.and_then(|entity| self.targets.get(entity)).map(|body| body.space),
        };

        let position = match noise.at {
            Coordinates::World(position) => position,
            Coordinates::WorldIn3d(position) => self.locator.spaces.plane.project(position),
            _ => return self.map_of_bare_tile(maker_space, maker).map(|name| name.to_string()),
        };
        self.map_of_position(position, maker_space, maker_pose)
    }

    fn map_of_position(
        &self,
        position: Vec2,
        maker_space: Option<SpaceId>,
        maker_pose: Option<Pose>,
    ) -> Option<String> {
        let spaces = &self.locator.spaces;
        let space = match maker_space {
            Some(maker_space) => spaces.meant_from(position, maker_space).ok()?,
            None => spaces.meant_at(position, self.current.space()).ok()?,
        };
        if !self.is_still_there(space) {
            return None;
        }

        let layout = &spaces[space].layout;
        let cell = layout.try_snap(layout.to_lattice(position))?.cell;
        // A map may be about to come under a position that is on no map yet.
        let maker_has_chosen_map = maker_pose.is_some_and(|pose| !pose.goes_by_position);
        if !maker_has_chosen_map && spaces.tile_at(space, cell).is_none() {
            return None;
        }
        spaces.name_for(space, cell).map(|name| name.to_string())
    }

    fn map_of_bare_tile(
        &self,
        maker_space: Option<SpaceId>,
        maker: Option<(Entity, Pose)>,
    ) -> Option<&Arc<str>> {
        let Locator { hierarchy, spaces, .. } = &self.locator;

        // In a world, a maker whose own `TilePos` counts from its chunk means a tile of that chunk.
        if let Some((maker, pose)) = maker {
            let maker_cell = spaces[pose.space].layout.snap(pose.origin).cell;
            if let Some((chunk, tile_in_chunk)) = spaces.tile_at(pose.space, maker_cell)
                && let Some(own_position) = hierarchy.tile_position(maker)
                && tile_in_chunk == own_position.tile
            {
                return Some(&spaces[chunk].name);
            }
        }

        // Otherwise the tile is on the current map, unless the maker is in another space.
        let current = self.current.scope().ok();
        let scope = match maker_space {
            Some(space) if current.is_none_or(|current| current.space != space) => {
                spaces.scope_of_space(space)
            }
            _ => current?,
        };
        let name = spaces.name_of(scope);
        let name_finds_it_again =
            self.is_still_there(scope.space) && spaces.named(name) == Some(scope);
        name_finds_it_again.then_some(name)
    }

    /// Returns the pose of an entity, if it is on a map that the last update knew and that is still there.
    fn pose_on_known_map(&self, entity: Entity) -> Option<Pose> {
        let pose = self.locator.pose(entity, self.current.space())?;
        self.is_still_there(pose.space).then_some(pose)
    }

    /// Returns false for the open ground, and for a map that the game has despawned since the last update.
    fn is_still_there(&self, space: SpaceId) -> bool {
        self.locator.spaces.entity_of(space).is_some_and(|entity| self.entities.contains(entity))
    }
}
