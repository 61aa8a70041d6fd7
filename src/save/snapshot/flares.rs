//! The flares that are burning. The plugin despawns them, so it must bring them back too.

use std::time::Duration;

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use super::format::Saved;
use crate::{
    placement::{Placement, Pose},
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
    /// No update has counted it down yet.
    is_new: bool,
    /// It is `None` on an observer or a target, which is the game's to bring back.
    own_entity: Option<OwnEntity>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OwnEntity {
    team: TeamNumber,
    translation: [f32; 3],
    map: Option<String>,
}

impl SavedFlare {
    pub fn is_sound(&self) -> bool {
        is_finite_length(self.range)
            && self.own_entity.as_ref().is_none_or(|own| are_finite(&own.translation))
    }
}

type Lasting = Or<(With<Observer>, With<Target>)>;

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
        let on_tile =
            pose.filter(|_| is_on_tile).map(|pose| spaces[pose.space].layout.to_world(pose.origin));
        let translation = on_tile.map_or_else(
            || hierarchy.transform(entity).translation.into(),
            |position| spaces.plane.lift(position),
        );
        // A tile or a parent may have chosen its map, and it comes back with neither.
        let has_chosen =
            |pose: &Pose| (is_on_tile || is_child) && pose.space != SpaceId::OPEN_GROUND;
        let chosen = pose.filter(has_chosen).map(|pose| &**spaces[pose.space].key.name());
        let map = on_map.map(|on_map| &*on_map.0).or(chosen).map(Into::into);
        let own_entity = OwnEntity { team: TeamNumber(team), translation: translation.into(), map };
        let flare = SavedFlare {
            entity: Id(entity),
            range: flare.range,
            remaining: flare.remaining,
            blocked_by_walls: flare.blocked_by_walls,
            is_new: phase == FlarePhase::Inserted,
            own_entity: (!lasting.contains(entity)).then_some(own_entity),
        };
        if flare.is_sound() && team.is_valid() && phase != FlarePhase::Spent {
            saved.push(flare);
        }
    }
    saved
}

pub(super) fn restore(saved: &Saved, world: &mut World) {
    let is_lasting =
        |entity: &EntityRef| entity.contains::<Observer>() || entity.contains::<Target>();
    let keys = saved.keys();
    let mut kept = EntityHashSet::new();
    for flare in &saved.flares {
        // An id that the game did not map may be that of any other entity by now.
        let is_the_same = |found: &EntityRef| match flare.own_entity {
            Some(_) => {
                found.contains::<Flare>() && !is_lasting(found) && !kept.contains(&found.id())
            }
            None => is_lasting(found),
        };
        let known =
            world.get_entity(flare.entity.0).ok().filter(is_the_same).map(|found| found.id());
        let mut entity = match (known, &flare.own_entity) {
            (Some(known), _) => world.entity_mut(known),
            (None, Some(_)) => world.spawn_empty(),
            (None, None) => continue,
        };
        if let Some(OwnEntity { team, translation, map }) = &flare.own_entity {
            entity.insert(team.0);
            if let Some(&key) = keys.get(&flare.entity.0) {
                entity.insert(key);
            }
            if known.is_none()
                || !entity.contains::<TilePosition>() && !entity.contains::<ChildOf>()
            {
                entity.entry::<Transform>().or_default().get_mut().translation =
                    (*translation).into();
                match map {
                    Some(map) => entity.insert(OnMap::new(map)),
                    None => entity.remove::<OnMap>(),
                };
            }
        }
        entity.insert(
            Flare::new(flare.range, flare.remaining).with_blocked_by_walls(flare.blocked_by_walls),
        );
        entity.insert(if flare.is_new { FlarePhase::Inserted } else { FlarePhase::Burning });
        kept.insert(entity.id());
    }

    let mut all = world.query_filtered::<EntityRef, (With<Flare>, Allow<Disabled>)>();
    let later = all
        .iter(world)
        .filter(|flare| !kept.contains(&flare.id()))
        .map(|flare| (flare.id(), is_lasting(&flare)));
    for (entity, is_lasting) in later.collect::<Vec<_>>() {
        match world.get_entity_mut(entity) {
            Ok(mut entity) if is_lasting => _ = entity.remove::<(Flare, FlarePhase)>(),
            Ok(entity) => entity.despawn(),
            Err(_) => {}
        }
    }
}
