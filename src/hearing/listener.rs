//! Receives each `Noise`, and notes where it is and who made it before either can change.

use std::sync::Arc;

use bevy::{
    ecs::{
        entity_disabling::Disabled, lifecycle::HookContext, system::SystemParam,
        world::DeferredWorld,
    },
    prelude::*,
};

use super::{Maker, Noise, PendingNoises};
use crate::{
    obstacles::Positions,
    perception::SightLayers,
    placement::{Locator, Placement, Pose, Roster},
    sight::{Coordinates, Current, Neutral, TargetState, Team},
    space::{MapPoint, SpaceId},
};

/// More noises than this between two sight updates mean that sight is not running.
const MOST_PENDING: usize = 1 << 16;

/// On the Bevy observer that receives each [`Noise`].
///
/// A game that clears its world despawns that entity with the rest, so another one takes its place.
#[derive(Component)]
#[component(on_despawn = replace_listener)]
struct NoiseListener;

fn replace_listener(mut world: DeferredWorld, _: HookContext) {
    world.commands().queue(spawn_listener);
}

pub(super) fn spawn_listener(world: &mut World) {
    world.add_observer(note_noise).insert(NoiseListener);
}

fn note_noise(
    event: On<Noise>,
    makers: Query<(Option<&Team>, Option<&SightLayers>, Has<Neutral>), Allow<Disabled>>,
    mut places: Places,
    mut pending: ResMut<PendingNoises>,
) {
    if pending.0.len() >= MOST_PENDING {
        warn_once!("Over {MOST_PENDING} noises wait for a sight update, so more are dropped.");
        return;
    }
    let mut noise = event.event().clone();
    if let Some((team, layers, is_neutral)) = noise.maker.and_then(|maker| makers.get(maker).ok()) {
        noise.made_by = Maker {
            team: team.copied().filter(|team| team.is_valid()).unwrap_or_default(),
            layers: layers.copied().unwrap_or_default(),
            is_neutral,
        };
    }
    places.pin(&mut noise);
    pending.0.push(noise);
}

#[derive(SystemParam)]
struct Places<'w, 's> {
    locator: Locator<'w, 's>,
    positions: Positions<'w>,
    current: Res<'w, Current>,
    targets: Res<'w, Roster<TargetState>>,
    entities: Query<'w, 's, (), Allow<Disabled>>,
    placed: Query<'w, 's, (), With<Placement>>,
}

impl Places<'_, '_> {
    /// Gives a noise a place that no longer depends on where any entity is.
    fn pin(&mut self, noise: &mut Noise) {
        match noise.at {
            Coordinates::Entity(entity) => self.pin_to_entity(noise, entity),
            Coordinates::Tile(tile) if tile.world_cell().is_some() => {
                if let Some((space, centre)) = self.locator.spaces.centre_of_tile(tile) {
                    self.put_at(noise, space, centre, true);
                }
            }
            Coordinates::Tile(tile) if tile.space_name().is_some() => {
                noise.at = Coordinates::Tile((*tile).into());
                noise.map = tile.space_name().map(Into::into);
            }
            _ if noise.map.is_none() => noise.map = self.floor_of(noise),
            _ => {}
        }
    }

    /// The pose of an entity on a map that the last update knew, and that is still there.
    fn pose_on_known_map(&self, entity: Entity) -> Option<Pose> {
        let pose = self.locator.pose(entity, self.current.space())?;
        self.is_still_there(pose.space).then_some(pose)
    }

    fn pin_to_entity(&mut self, noise: &mut Noise, entity: Entity) {
        if let Some(pose) = self.pose_on_known_map(entity) {
            let body = self.positions.body(entity, &pose);
            // A map may be about to come under one that goes by its position, and is on none yet.
            let is_named = !pose.goes_by_position
                || self.locator.spaces.tile_at(pose.space, body.cell).is_some();
            return self.put_at(noise, pose.space, body, is_named);
        }

        // There is no map, or it has only just been spawned, so the next update must work out the rest.
        let Locator { hierarchy, spaces, .. } = &self.locator;
        let nearest_tile =
            hierarchy.upwards(entity).find_map(|above| hierarchy.tile_position(above));
        let on_open_ground =
            self.locator.pose(entity, None).filter(|pose| pose.space == SpaceId::OPEN_GROUND);
        let is_placed_child =
            hierarchy.tile_position(entity).is_none() && self.placed.contains(entity);
        noise.at = match (nearest_tile, on_open_ground) {
            (Some(_), _) if is_placed_child => return,
            (Some(position), _) if position.layer.is_none() => {
                Coordinates::Tile(position.tile.into())
            }
            (Some(_), _) => return,
            (None, Some(pose)) => Coordinates::World(self.positions.body(entity, &pose).point),
            (None, None)
                if hierarchy.upwards(entity).any(|above| hierarchy.has_transform(above)) =>
            {
                Coordinates::World(
                    spaces.plane.project(hierarchy.transform(entity).translation.into()),
                )
            }
            (None, None) => return,
        };
        noise.map = noise.map.take().or(hierarchy.chosen_name(entity).map(Into::into));
    }

    fn put_at(&self, noise: &mut Noise, space: SpaceId, position: MapPoint, is_named: bool) {
        let Locator { hierarchy, spaces, .. } = &self.locator;
        noise.at = Coordinates::World(spaces[space].layout.to_world(position.point));
        noise.ground = spaces.entity_of(space).map(|ground| (ground, hierarchy.transform(ground)));
        if is_named && noise.map.is_none() {
            noise.map = spaces.name_for(space, position.cell).map(|name| name.to_string());
        }
    }

    /// The name of the map that the bare tile or the position of a noise is on. It is `None` where the
    /// next update is the better judge, since maps are coming or going.
    fn floor_of(&self, noise: &Noise) -> Option<String> {
        let Locator { hierarchy, spaces, .. } = &self.locator;
        let maker = noise.maker.filter(|&maker| self.entities.contains(maker));
        let pose = maker.and_then(|maker| self.pose_on_known_map(maker));
        if let (Some(maker), None) = (maker, pose) {
            return hierarchy.chosen_name(maker).map(Into::into);
        }
        let last_place = || Some(self.targets.get(noise.maker?)?.space);
        let home = pose.map(|pose| pose.space).or_else(last_place);

        let position = match noise.at {
            Coordinates::World(position) => position,
            Coordinates::WorldIn3d(position) => spaces.plane.project(position),
            _ => return self.map_of_bare_tile(home, maker.zip(pose)).map(|name| name.to_string()),
        };
        let space = match home {
            Some(home) => spaces.meant_from(position, home),
            None => spaces.meant_at(position, self.current.space()),
        };
        let space = space.ok().filter(|&space| self.is_still_there(space))?;
        let layout = &spaces[space].layout;
        let cell = layout.try_snap(layout.to_lattice(position))?.cell;
        let is_settled = pose.is_some_and(|pose| !pose.goes_by_position)
            || spaces.tile_at(space, cell).is_some();
        spaces.name_for(space, cell).filter(|_| is_settled).map(|name| name.to_string())
    }

    fn map_of_bare_tile(
        &self,
        home: Option<SpaceId>,
        maker: Option<(Entity, Pose)>,
    ) -> Option<&Arc<str>> {
        let Locator { hierarchy, spaces, .. } = &self.locator;
        if let Some((maker, pose)) = maker {
            // In a world, a maker whose own `TilePos` counts from its chunk gives tiles of that chunk.
            let under =
                spaces.tile_at(pose.space, spaces[pose.space].layout.snap(pose.origin).cell);
            if let (Some((chunk, tile)), Some(own)) = (under, hierarchy.tile_position(maker))
                && tile == own.tile
            {
                return Some(&spaces[chunk].name);
            }
        }
        let current = self.current.scope().ok();
        let scope = match home {
            Some(home) if current.is_none_or(|current| current.space != home) => {
                spaces.all_of(home)
            }
            _ => current?,
        };
        let name = spaces.name_of(scope);
        (self.is_still_there(scope.space) && spaces.named(name) == Some(scope)).then_some(name)
    }

    /// False for the open ground, and for a map that the game has despawned since the last update.
    fn is_still_there(&self, space: SpaceId) -> bool {
        self.locator.spaces.entity_of(space).is_some_and(|entity| self.entities.contains(entity))
    }
}
