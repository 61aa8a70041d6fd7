//! Who sees whom, and what each observer thinks.

use std::time::Duration;

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};
use serde::{Deserialize, Serialize};

use super::{
    Restored, Saved,
    format::{Id, TeamList, are_finite},
};
use crate::{
    perception::{Alertness, Awareness, Clue, LastKnown, Meter},
    placement::Placement,
    sight::{Announced, Sees},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedObserver {
    entity: Id,
    sees: Vec<Id>,
    meters: Vec<SavedMeter>,
    last_known: Vec<SavedLastKnown>,
    rates: Vec<(Id, f32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedMeter {
    target: Id,
    /// The bits of an `f64`, since not every parser reads a decimal one back exactly.
    value_bits: u64,
    #[serde(with = "SavedAlertness")]
    level: Alertness,
    unseen_for: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedLastKnown {
    target: Id,
    position: [f32; 2],
    #[serde(with = "SavedClue")]
    clue: Clue,
    age: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Alertness")]
enum SavedAlertness {
    Unaware,
    Suspicious,
    Alerted,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Clue")]
enum SavedClue {
    Seen,
    Heard,
    Told,
}

impl SavedObserver {
    fn new(entity: Entity, sees: Option<&Sees>, awareness: &Awareness) -> Self {
        let meter = |&Meter { target, value, level, unseen_for }| SavedMeter {
            target: Id(target),
            value_bits: value.to_bits(),
            level,
            unseen_for,
        };
        let known = |&(target, LastKnown { position, clue, age })| SavedLastKnown {
            target: Id(target),
            position: position.into(),
            clue,
            age,
        };
        Self {
            entity: Id(entity),
            sees: sees.into_iter().flat_map(Sees::iter).map(Id).collect(),
            meters: awareness.meters.iter().map(meter).collect(),
            last_known: awareness.positions.iter().map(known).collect(),
            rates: awareness.rates.iter().map(|&(target, rate)| (Id(target), rate)).collect(),
        }
    }

    fn has_thoughts(&self) -> bool {
        self.meters.len() + self.last_known.len() + self.rates.len() > 0
    }

    fn restore_thoughts(&self, awareness: &mut Awareness) {
        let meter = |it: &SavedMeter| Meter {
            target: it.target.0,
            value: f64::from_bits(it.value_bits),
            level: it.level,
            unseen_for: it.unseen_for,
        };
        let known = |it: &SavedLastKnown| {
            (it.target.0, LastKnown { position: it.position.into(), clue: it.clue, age: it.age })
        };
        awareness.meters = by_target(self.meters.iter().map(meter), |it| it.target);
        awareness.positions = by_target(self.last_known.iter().map(known), |it| it.0);
        awareness.rates = by_target(self.rates.iter().map(|&(id, rate)| (id.0, rate)), |it| it.0);
    }

    pub fn is_sound(&self) -> bool {
        self.meters.iter().all(|it| (0.0..=1.0).contains(&f64::from_bits(it.value_bits)))
            && self.last_known.iter().all(|it| are_finite(&it.position))
            && self.rates.iter().all(|it| (0.0..f32::INFINITY).contains(&it.1))
    }

    pub fn for_each_id(&mut self, visit: impl FnMut(&mut Id)) {
        let ids = std::iter::once(&mut self.entity).chain(&mut self.sees);
        let ids = ids.chain(self.meters.iter_mut().map(|it| &mut it.target));
        let ids = ids.chain(self.last_known.iter_mut().map(|it| &mut it.target));
        ids.chain(self.rates.iter_mut().map(|it| &mut it.0)).for_each(visit);
    }
}

/// New ids may come in another order than the old ones.
fn by_target<T>(items: impl Iterator<Item = T>, target_of: fn(&T) -> Entity) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_by_key(target_of);
    items.dedup_by_key(|item| target_of(item));
    items
}

type HasThoughts = (Or<(With<Sees>, With<Awareness>)>, Allow<Disabled>);

pub(super) fn capture(
    announced: Res<Announced>,
    observers: Query<(Entity, Option<&Sees>, Option<&Awareness>), HasThoughts>,
) -> (Vec<(Id, TeamList)>, Vec<SavedObserver>) {
    let seen_by = announced.0.iter().map(|(&target, &teams)| (Id(target), TeamList(teams)));
    let unaware = Awareness::default();
    let observers = observers
        .iter()
        .map(|(it, sees, mind)| SavedObserver::new(it, sees, mind.unwrap_or(&unaware)));
    let observers = observers.filter(|it| !it.sees.is_empty() || it.has_thoughts());
    (by_target(seen_by, |it| it.0.0), by_target(observers, |it| it.entity.0))
}

/// Warns about meters for entities that take no part in sight now. Missing observers have a warning of their own.
pub(super) fn check_targets(saved: &Saved, world: &World) {
    let present = saved.observers.iter().filter(|it| world.get::<Awareness>(it.entity.0).is_some());
    let mut targets = present.flat_map(|it| it.meters.iter().map(|meter| meter.target));
    let despawned = EntityHashSet::from_iter(saved.despawned.iter().map(|id| id.0));
    let is_missing = |id: &Id| !despawned.contains(&id.0) && world.get::<Placement>(id.0).is_none();
    if let Some(Id(target)) = targets.find(is_missing) {
        warn!(
            "Entity {target} has a meter in a snapshot, but is no `Target` now. Spawn it before `restore`, \
             and give `map_entities` the new id of every target."
        );
    }
}

pub(super) fn restore(
    saved: Restored,
    mut announced: ResMut<Announced>,
    mut observers: Query<(Option<&mut Sees>, Option<&mut Awareness>), HasThoughts>,
) {
    announced.0 = saved.seen_by.iter().map(|(target, teams)| (target.0, teams.0)).collect();
    for (sees, awareness) in &mut observers {
        sees.into_iter()
            .filter(|it| !it.is_empty())
            .for_each(|mut it| it.restore(std::iter::empty()));
        if let Some(mut awareness) = awareness {
            (awareness.meters, awareness.positions, awareness.rates) = default();
        }
    }
    let mut missing = Vec::new();
    for observer in &saved.observers {
        let (sees, awareness) = observers.get_mut(observer.entity.0).unwrap_or_default();
        if sees.is_none() && awareness.is_none() || observer.has_thoughts() && awareness.is_none() {
            missing.push(observer.entity.0);
        }
        sees.into_iter().for_each(|mut it| it.restore(observer.sees.iter().map(|id| id.0)));
        awareness.into_iter().for_each(|mut it| observer.restore_thoughts(&mut it));
    }
    if let [first, others @ ..] = &missing[..] {
        warn!(
            "Entity {first} and {} more observers of a snapshot have no `Sees` or `Awareness` now, so \
             what they knew is dropped. Spawn them before `restore`, and call `map_entities` if their ids are new.",
            others.len()
        );
    }
}
