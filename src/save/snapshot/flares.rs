//! Saves and restores the flares that are burning. The plugin despawns them, so it must bring them back too.

use std::time::Duration;

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use super::format::Saved;
use crate::{
    placement::Placement,
    save::values::{Id, SavedLength, TeamNumber, are_finite, is_finite_length},
    sight::{Flare, FlarePhase, Observer, Target, Team},
    space::{Hierarchy, Length, OnMap, SpaceId, Spaces, TilePosition},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedFlare {
    pub entity: Id,
    #[serde(with = "SavedLength")]
    range: Length,
    remaining: Duration,
    blocked_by_walls: bool,
    /// Whether no update has counted the flare down yet.
    is_new: bool,
    /// This is `None` for a flare on an observer or a target, since the game brings that entity back.
    own_entity: Option<OwnEntity>,
}

/// What it takes to spawn the entity of a flare again.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct OwnEntity {
    team: TeamNumber,
    translation: [f32; 3],
    map: Option<String>,
}

impl SavedFlare {
    pub fn is_valid(&self) -> bool {
        is_finite_length(self.range)
            && self.own_entity.as_ref().is_none_or(|own| are_finite(&own.translation))
    }
}

/// The entities that outlast a flare on them. Any other entity is despawned when its flare ends.
type Lasting = Or<(With<Observer>, With<Target>)>;

/// Whether an entity is [`Lasting`].
fn is_lasting(entity: &EntityRef) -> bool {
    entity.contains::<Observer>() || entity.contains::<Target>()
}

pub(super) fn capture(
    flares: Query<
        (
            Entity,
            &Flare,
            &FlarePhase,
            &Placement,
            (Option<&Team>, Option<&OnMap>, Has<TilePosition>, Has<ChildOf>),
        ),
        Allow<Disabled>,
    >,
    lasting: Query<(), (Lasting, Allow<Disabled>)>,
    spaces: Res<Spaces>,
    hierarchy: Hierarchy,
) -> Vec<SavedFlare> {
    let mut saved = Vec::new();
    for (entity, flare, &phase, placement, (team, on_map, is_on_tile, is_child)) in &flares {
        let team = team.copied().unwrap_or_default();
        let pose = placement.pose(&spaces);

        let translation: Vec3 = match pose {
            Some(pose) if is_on_tile => {
                spaces.plane.lift(spaces[pose.space].layout.to_world(pose.origin))
            }
            _ => hierarchy.transform(entity).translation.into(),
        };
        let map = match (on_map, pose) {
            (Some(on_map), _) => Some(on_map.0.to_string()),
            // A tile or a parent may have chosen the map, and the flare comes back with neither.
            (None, Some(pose))
                if (is_on_tile || is_child) && pose.space != SpaceId::OPEN_GROUND =>
            {
                Some(spaces[pose.space].key.name().to_string())
            }
            (None, _) => None,
        };
        let own_entity = if lasting.contains(entity) {
            None
        } else {
            Some(OwnEntity { team: TeamNumber(team), translation: translation.into(), map })
        };

        let flare = SavedFlare {
            entity: Id(entity),
            range: flare.range,
            remaining: flare.remaining,
            blocked_by_walls: flare.blocked_by_walls,
            is_new: phase == FlarePhase::Inserted,
            own_entity,
        };
        if flare.is_valid() && team.is_valid() && phase != FlarePhase::Spent {
            saved.push(flare);
        }
    }
    saved
}

/// Brings back each saved flare, and ends every other flare.
pub(super) fn restore(saved: &Saved, world: &mut World) {
    let keys = saved.keys();
    let mut restored = EntityHashSet::new();
    for flare in &saved.flares {
        let existing = find_entity(flare, &restored, world);
        let mut entity = match (existing, &flare.own_entity) {
            (Some(existing), _) => world.entity_mut(existing),
            (None, Some(_)) => world.spawn_empty(),
            (None, None) => continue,
        };

        if let Some(own_entity) = &flare.own_entity {
            entity.insert(own_entity.team.0);
            if let Some(&key) = keys.get(&flare.entity.0) {
                entity.insert(key);
            }
            // A tile or a parent that the entity still has says where it is.
            let has_own_place = entity.contains::<TilePosition>() || entity.contains::<ChildOf>();
            if existing.is_none() || !has_own_place {
                restore_place(own_entity, &mut entity);
            }
        }

        entity.insert(
            Flare::new(flare.range, flare.remaining).with_blocked_by_walls(flare.blocked_by_walls),
        );
        entity.insert(if flare.is_new { FlarePhase::Inserted } else { FlarePhase::Burning });
        restored.insert(entity.id());
    }
    end_other_flares(&restored, world);
}

/// Returns the entity that a saved flare was on, if that still exists.
///
/// An id that the game did not map may be that of any other entity by now, so the entity must be of the right kind.
fn find_entity(flare: &SavedFlare, restored: &EntityHashSet, world: &World) -> Option<Entity> {
    let entity = world.get_entity(flare.entity.0).ok()?;
    let is_right_kind = if flare.own_entity.is_some() {
        entity.contains::<Flare>() && !is_lasting(&entity) && !restored.contains(&entity.id())
    } else {
        is_lasting(&entity)
    };
    is_right_kind.then_some(entity.id())
}

fn restore_place(saved: &OwnEntity, entity: &mut EntityWorldMut) {
    entity.entry::<Transform>().or_default().get_mut().translation = saved.translation.into();
    if let Some(map) = &saved.map {
        entity.insert(OnMap::new(map));
    } else {
        entity.remove::<OnMap>();
    }
}

/// Ends the flares that were lit after the snapshot.
fn end_other_flares(restored: &EntityHashSet, world: &mut World) {
    let mut flares = world.query_filtered::<EntityRef, (With<Flare>, Allow<Disabled>)>();
    let mut others = Vec::new();
    for flare in flares.iter(world) {
        if !restored.contains(&flare.id()) {
            others.push((flare.id(), is_lasting(&flare)));
        }
    }

    for (entity, is_lasting) in others {
        // A flare may have been despawned with its parent in this loop.
        let Ok(mut entity) = world.get_entity_mut(entity) else { continue };
        if is_lasting {
            entity.remove::<(Flare, FlarePhase)>();
        } else {
            entity.despawn();
        }
    }
}
