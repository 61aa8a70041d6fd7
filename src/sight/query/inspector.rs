//! Finds out why an entity takes no part in sight, and what to call it.

use std::fmt;

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    prelude::*,
};

use super::SightError;
use crate::{
    hearing::Hearing,
    knowledge::{MeterTuning, Searcher},
    placement::{AbsentMaps, AltitudeFromTransform, Covers, Facing, LastCovers, Placement, Pose},
    sight::{Flare, Observer, Sees, Sense, Target},
    space::{SpaceId, Spaces},
    support::warnings::{GivenWarnings, consequence},
};

/// What a message calls an entity: its `Name`, or else its id.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    entity: Entity,
    name: Option<Name>,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => f.write_str(name.as_str()),
            None => write!(f, "entity {}", self.entity),
        }
    }
}

/// A part that an entity can play.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Observer,
    Sense,
    Target,
    Hearer,
    Searcher,
    /// It is given as a place.
    Place,
}

/// What can be known of any entity. Of a game's components it reads only `Name` and `Children`, so
/// that it does not conflict with the game's queries.
#[derive(QueryData)]
pub(super) struct Facts {
    name: Option<&'static Name>,
    placement: Option<&'static Placement>,
    pub tuning: Option<&'static MeterTuning>,
    is_observer: Has<Observer>,
    is_flare: Has<Flare>,
    is_target: Has<Target>,
    has_sense: Has<Sense>,
    has_hearing: Has<Hearing>,
    pub has_list: Has<Sees>,
    pub has_awareness: Has<crate::knowledge::Awareness>,
    pub children: Option<&'static Children>,
    pub last_covers: Option<&'static LastCovers>,
    pub has_covers: Has<Covers>,
    pub has_facing: Has<Facing>,
    pub has_altitude: Has<AltitudeFromTransform>,
    has_searcher: Has<Searcher>,
    is_disabled: Has<Disabled>,
}

/// Looks at entities, for the texts of errors and explanations.
#[derive(SystemParam)]
pub(crate) struct Inspector<'w, 's> {
    pub(super) facts: Query<'w, 's, Facts, Allow<Disabled>>,
    spaces: Res<'w, Spaces>,
    absent: Res<'w, AbsentMaps>,
    warnings: Res<'w, GivenWarnings>,
}

impl Inspector<'_, '_> {
    pub fn label(&self, entity: Entity) -> Label {
        Label { entity, name: self.facts.get(entity).ok().and_then(|facts| facts.name.cloned()) }
    }

    /// Where any entity stood that took part in the last update.
    pub fn pose(&self, entity: Entity) -> Option<Pose> {
        let facts = self.facts.get(entity).ok()?;
        if facts.is_disabled {
            return None;
        }
        facts.placement?.pose(&self.spaces)
    }

    /// The bad value that stops the meters of an observer.
    pub fn meter_fault(&self, observer: Entity) -> Option<String> {
        self.warnings.latest_fault(observer, &[consequence::NO_METERS])
    }

    /// The error for an entity that did not play a role in the last update.
    #[cold]
    pub fn absence(&self, entity: Entity, role: Role) -> SightError {
        let text = format!("{} {}", self.label(entity), self.cause_of_absence(entity, role));
        match role {
            Role::Observer | Role::Sense | Role::Searcher => {
                SightError::NotAnObserver(entity, text)
            }
            Role::Target | Role::Place => SightError::NotATarget(entity, text),
            Role::Hearer => SightError::NotAHearer(entity, text),
        }
    }

    /// The error for two things in different spaces.
    #[cold]
    pub fn apart(&self, ends: [(&dyn fmt::Display, SpaceId); 2]) -> SightError {
        let [first, second] = ends
            .map(|(who, space)| format!("{who} is on the map {:?}", self.spaces[space].key.name()));
        SightError::DifferentMaps(format!("{first}, but {second}"))
    }

    /// What is wrong and what to do, as the rest of a sentence that starts with the entity.
    fn cause_of_absence(&self, entity: Entity, role: Role) -> String {
        let Ok(facts) = self.facts.get(entity) else {
            return "does not exist. It was despawned, or its commands have not been applied yet"
                .into();
        };
        let (has_role, component, effect) = match role {
            Role::Observer => (facts.is_observer || facts.is_flare, "Observer", consequence::BLIND),
            Role::Sense => (facts.has_sense, "Sense", consequence::SENSELESS),
            Role::Target => (facts.is_target, "Target", consequence::UNSEEN),
            Role::Hearer => (facts.has_hearing, "Hearing", consequence::DEAF),
            Role::Searcher => (facts.has_searcher, "Searcher", consequence::NO_SEARCH),
            Role::Place if facts.placement.is_none() => {
                return "takes no part in sight, so its place is not known. Add `Target`, or give its \
                    position"
                    .into();
            }
            Role::Place => (true, "", consequence::NO_PLACE),
        };
        if !has_role {
            return format!("has no `{component}`, so {effect}. Add `{component}` to it");
        }
        if facts.is_disabled {
            return "is disabled. Remove `Disabled` from it".into();
        }
        if let Some(name) = self.absent.get(&entity) {
            let present = self.spaces.list_names(self.spaces.iter().map(|(id, _)| id));
            return format!(
                "waits for the map {name:?}, which its `OnMap` names, and the maps are [{present}]. \
                 Correct the name, or spawn that map with `SightMap::named`"
            );
        }

        let pose =
            facts.placement.and_then(|placement| placement.pose_even_if_waiting(&self.spaces));
        if pose.is_some() && self.pose(entity).is_none() {
            return "stands on ground that is loading. Remove `MapLoading` once its walls are there".into();
        }
        let effect = if pose.is_some() { effect } else { consequence::NO_PLACE };
        if let Some(fault) = self.warnings.latest_fault(entity, &[effect]) {
            return format!("has {fault}, so {effect}. Give it a sound value");
        }
        if !self.spaces.ids().any(|space| self.spaces.contains(space)) {
            return "waits for a map, since a `FogOfWar`, `SightMap` or `MapLoading` has no grid yet. Put that on a \
                tilemap or its parent, or next to a `MapGrid`"
                .into();
        }
        "has not been in a sight update yet, or its tilemap has not. Ask a frame later, or run `update_sight` first"
            .into()
    }
}
