//! The flares that are burning. The plugin despawns them, so it must bring them back too.

use std::time::Duration;

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use super::format::{Id, Saved, SavedLength, SavedTeam, are_finite, is_finite_length};
use crate::{
    map::{Hierarchy, Length, Maps, OnMap, TilePosition},
    placement::Placement,
    sight::{Flare, FlarePhase, Observer, Target, Team},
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
    team: SavedTeam,
    translation: [f32; 3],
    map: Option<String>,
}

impl SavedFlare {
    pub fn is_sound(&self) -> bool {
        is_finite_length(self.range)
            && self.own_entity.as_ref().is_none_or(|it| are_finite(&it.translation))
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
    (maps, hierarchy): (Res<Maps>, Hierarchy),
) -> Vec<SavedFlare> {
    let mut saved = Vec::new();
    for (entity, flare, &phase, placement, (team, on_map, is_on_tile, is_child)) in &flares {
        let (team, pose) = (team.copied().unwrap_or_default(), placement.pose(&maps));
        let on_tile =
            pose.filter(|_| is_on_tile).map(|pose| maps[pose.map].layout.to_world(pose.origin));
        let translation = on_tile.map_or_else(
            || hierarchy.transform(entity).translation.into(),
            |it| maps.plane.lift(it),
        );
        // A tile or a parent may have chosen its map, and it comes back with neither.
        let chosen =
            pose.filter(|_| is_on_tile || is_child).and_then(|pose| maps[pose.map].name.as_deref());
        let map = on_map.map(|it| &*it.0).or(chosen).map(Into::into);
        let own_entity = OwnEntity { team: SavedTeam(team), translation: translation.into(), map };
        let flare = SavedFlare {
            entity: Id(entity),
            range: flare.range,
            remaining: flare.remaining,
            blocked_by_walls: flare.blocked_by_walls,
            is_new: phase == FlarePhase::Inserted,
            own_entity: (!lasting.contains(entity)).then_some(own_entity),
        };
        saved.extend(
            (flare.is_sound() && team.is_valid() && phase != FlarePhase::Spent).then_some(flare),
        );
    }
    saved.sort_unstable_by_key(|it| it.entity);
    saved
}

pub(super) fn restore(saved: &Saved, world: &mut World) {
    let is_lasting = |it: &EntityRef| it.contains::<Observer>() || it.contains::<Target>();
    let mut kept = EntityHashSet::new();
    for flare in &saved.flares {
        // An id that the game did not map may be that of any other entity by now.
        let is_the_same = |it: &EntityRef| match flare.own_entity {
            Some(_) => it.contains::<Flare>() && !is_lasting(it) && !kept.contains(&it.id()),
            None => is_lasting(it),
        };
        let known = world.get_entity(flare.entity.0).ok().filter(is_the_same).map(|it| it.id());
        let mut entity = match (known, &flare.own_entity) {
            (Some(known), _) => world.entity_mut(known),
            (None, Some(_)) => world.spawn_empty(),
            (None, None) => continue,
        };
        if let Some(OwnEntity { team, translation, map }) = &flare.own_entity {
            entity.insert(team.0);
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
    let later =
        all.iter(world).filter(|it| !kept.contains(&it.id())).map(|it| (it.id(), is_lasting(&it)));
    for (entity, is_lasting) in later.collect::<Vec<_>>() {
        match world.get_entity_mut(entity) {
            Ok(mut entity) if is_lasting => _ = entity.remove::<(Flare, FlarePhase)>(),
            Ok(entity) => entity.despawn(),
            Err(_) => {}
        }
    }
}
