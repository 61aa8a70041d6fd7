//! Receives each `Noise`, and notes where it is and who made it before either can change.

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
    placement::{Locator, Pose},
    sight::{Coordinates, Current, Neutral, Team},
    sight_layers::SightLayers,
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
    entities: Query<'w, 's, (), Allow<Disabled>>,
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
            _ if noise.map.is_none() => noise.map = self.floor_of_maker(noise),
            _ => {}
        }
    }

    /// The pose of an entity on a map that the last update knew, and that is still there.
    fn pose_on_known_map(&self, entity: Entity) -> Option<Pose> {
        let pose = self.locator.pose(entity, self.current.space())?;
        self.entities.contains(self.locator.spaces.entity_of(pose.space)?).then_some(pose)
    }

    fn pin_to_entity(&mut self, noise: &mut Noise, entity: Entity) {
        if let Some(pose) = self.pose_on_known_map(entity) {
            let body = self.positions.body(entity, &pose);
            let is_on_tile = self.locator.hierarchy.tile_position(entity).is_some();
            // A map may be about to come under one that goes by its position.
            let is_named = is_on_tile || !pose.goes_by_position;
            return self.put_at(noise, pose.space, body, is_named);
        }

        // There is no map, or it has only just been spawned, so the next update must work out the rest.
        let Locator { hierarchy, spaces, .. } = &self.locator;
        let nearest_tile =
            hierarchy.upwards(entity).find_map(|above| hierarchy.tile_position(above));
        let on_open_ground =
            self.locator.pose(entity, None).filter(|pose| pose.space == SpaceId::OPEN_GROUND);
        noise.at = match (nearest_tile, on_open_ground) {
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

    /// The name of the map that the bare tile or the position of a noise is on, if its maker settles that.
    fn floor_of_maker(&self, noise: &Noise) -> Option<String> {
        let Locator { hierarchy, spaces, .. } = &self.locator;
        let maker = noise.maker?;
        let Some(pose) = self.pose_on_known_map(maker) else {
            return hierarchy.chosen_name(maker).map(Into::into);
        };
        let position = match noise.at {
            Coordinates::World(position) => Some(position),
            Coordinates::WorldIn3d(position) => Some(spaces.plane.project(position)),
            _ => None,
        };
        let name = match position {
            Some(_) if pose.goes_by_position => return None,
            Some(position) => {
                let space = spaces.meant_from(position, pose.space).ok()?;
                let layout = &spaces[space].layout;
                spaces.name_for(space, layout.try_snap(layout.to_lattice(position))?.cell)?
            }
            None => {
                let current = self.current.scope().ok().filter(|scope| scope.space == pose.space);
                let on_map = hierarchy.upwards(maker).find_map(|above| hierarchy.on_map(above));
                let chosen = on_map.and_then(|name| spaces.named(name));
                spaces.name_of(chosen.or(current).unwrap_or(spaces.all_of(pose.space)))
            }
        };
        Some(name.to_string())
    }
}
