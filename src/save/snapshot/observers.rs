//! Saves and restores the `Sees` list and the `Awareness` of each observer.

use std::{borrow::Cow, time::Duration};

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};
use serde::{Deserialize, Serialize};

use super::Saved;
use crate::{
    knowledge::{Alertness, Awareness, Clue, KnownPosition, Meter},
    placement::Placement,
    save::values::{Id, SavedSpace, are_finite},
    sight::{Keys, Sees},
    space::{Spot, is_in_reach},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedObserver {
    pub entity: Id,
    sees: Vec<Id>,
    meters: Vec<SavedMeter>,
    last_known: Vec<SavedLastKnown>,
    /// The rate that `Awareness::set_rate` has given each target.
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

/// The space that a last known position is in, and its point there. Version 1 has none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedSpot {
    pub observer: Id,
    pub target: Id,
    space: SavedSpace,
    point: [f32; 2],
}

impl SavedSpot {
    pub fn is_valid(&self) -> bool {
        is_in_reach(self.point.into())
    }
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
        let meter = |Meter { target, value, level, unseen_for }| SavedMeter {
            target: Id(target),
            value_bits: value.to_bits(),
            level,
            unseen_for,
        };
        let known = |KnownPosition { target, position, clue, age, .. }| SavedLastKnown {
            target: Id(target),
            position: position.into(),
            clue,
            age,
        };
        Self {
            entity: Id(entity),
            sees: sees.into_iter().flat_map(Sees::iter).map(Id).collect(),
            meters: awareness.tracks.meters().map(meter).collect(),
            last_known: awareness.tracks.positions().map(known).collect(),
            rates: awareness.rates.iter().map(|&(target, rate)| (Id(target), rate)).collect(),
        }
    }

    /// Whether anything is saved of the observer's `Awareness`.
    fn has_awareness(&self) -> bool {
        !self.meters.is_empty() || !self.last_known.is_empty() || !self.rates.is_empty()
    }

    /// The lists of the observer must be sorted. `spots` is keyed by observer and target.
    fn restore_awareness(&self, awareness: &mut Awareness, spots: &HashMap<(Id, Id), &SavedSpot>) {
        for meter in &self.meters {
            awareness.tracks.set_meter(Meter {
                target: meter.target.0,
                value: f64::from_bits(meter.value_bits),
                level: meter.level,
                unseen_for: meter.unseen_for,
            });
        }
        for &SavedLastKnown { target, position, clue, age } in &self.last_known {
            let spot = spots.get(&(self.entity, target));
            let spot =
                spot.map(|spot| Spot { space: (&spot.space).into(), point: spot.point.into() });
            awareness.tracks.set_position(KnownPosition {
                target: target.0,
                position: position.into(),
                clue,
                age,
                spot,
            });
        }
        awareness.rates = self.rates.iter().map(|&(target, rate)| (target.0, rate)).collect();
    }

    pub fn is_valid(&self) -> bool {
        self.meters.iter().all(|meter| (0.0..=1.0).contains(&f64::from_bits(meter.value_bits)))
            && self.last_known.iter().all(|known| are_finite(&known.position))
            && self.rates.iter().all(|(_, rate)| (0.0..f32::INFINITY).contains(rate))
    }

    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        visit(&mut self.entity);
        self.sees.iter_mut().for_each(&mut visit);
        for meter in &mut self.meters {
            visit(&mut meter.target);
        }
        for known in &mut self.last_known {
            visit(&mut known.target);
        }
        for (target, _) in &mut self.rates {
            visit(target);
        }
    }

    /// Sorts each list by target, and keeps one entry for each target.
    ///
    /// New ids may come in another order than the old ones, and a game may map two ids to the same entity.
    pub fn sort(&mut self) {
        fn by_target<T>(list: &mut Vec<T>, target_of: fn(&T) -> Id) {
            list.sort_by_key(target_of);
            list.dedup_by_key(|item| target_of(item));
        }
        by_target(&mut self.sees, |&target| target);
        by_target(&mut self.meters, |meter| meter.target);
        by_target(&mut self.last_known, |known| known.target);
        by_target(&mut self.rates, |&(target, _)| target);
    }
}

pub(super) fn capture(saved: &mut Saved, world: &mut World) {
    let mut observers =
        world.query_filtered::<(Entity, AnyOf<(&Sees, &Awareness)>), Allow<Disabled>>();
    let unaware = Awareness::default();
    for (entity, (sees, awareness)) in observers.iter(world) {
        let mut awareness = Cow::Borrowed(awareness.unwrap_or(&unaware));
        if saved.explored.is_reset_pending() {
            // A save does not say that the next update must drop these positions.
            awareness.to_mut().tracks.forget_placed_positions();
        }

        let observer = SavedObserver::new(entity, sees, &awareness);
        if !observer.sees.is_empty() || observer.has_awareness() {
            saved.observers.push(observer);
        }

        for KnownPosition { target, spot, .. } in awareness.tracks.positions() {
            if let Some(Spot { space, point }) = &spot
                && is_in_reach(*point)
            {
                let spot = SavedSpot {
                    observer: Id(entity),
                    target: Id(target),
                    space: space.into(),
                    point: point.to_array(),
                };
                saved.additions.spots.push(spot);
            }
        }
    }
}

/// Warns about meters for entities that take no part in sight now. Missing observers have a warning of their own.
pub(super) fn warn_about_missing_targets(saved: &Saved, world: &World) {
    let despawned = saved.despawned_set();
    let is_missing = |id: &Id| !despawned.contains(&id.0) && world.get::<Placement>(id.0).is_none();

    let present = saved
        .observers
        .iter()
        .filter(|observer| world.get::<Awareness>(observer.entity.0).is_some());
    let mut targets = present.flat_map(|observer| observer.meters.iter().map(|meter| meter.target));
    if let Some(Id(target)) = targets.find(is_missing) {
        warn!(
            "Entity {target} has a meter in a snapshot, but is no `Target` now. Spawn it before `restore` with \
             its `SightKey`, or give `map_entities` the new id of every target."
        );
    }
}

/// Replaces the meters, last known positions and rates of every `Awareness` with the saved ones.
pub(super) fn restore_awareness(saved: &Saved, world: &mut World) {
    for mut awareness in world.query_filtered::<&mut Awareness, Allow<Disabled>>().iter_mut(world) {
        *awareness = awareness.unaware();
    }

    let spots =
        saved.additions.spots.iter().map(|spot| ((spot.observer, spot.target), spot)).collect();
    let mut missing = Vec::new();
    for observer in &saved.observers {
        let Id(entity) = observer.entity;
        if let Some(mut awareness) = world.get_mut::<Awareness>(entity) {
            *awareness = awareness.unaware();
            observer.restore_awareness(&mut awareness, &spots);
        } else if observer.has_awareness() || world.get::<Sees>(entity).is_none() {
            missing.push(entity);
        }
    }

    if let [first, others @ ..] = &missing[..] {
        warn!(
            "Entity {first} and {} more observers of a snapshot have no `Sees` or `Awareness` now, so what they \
             knew is dropped. Spawn them before `restore` with their `SightKey`, or call `map_entities` if their \
             ids are new.",
            others.len()
        );
    }
}

/// Replaces the targets of every `Sees` with the saved ones.
pub(super) fn restore_lists(
    saved: InRef<Saved>,
    keys: Res<Keys>,
    mut all: Query<&mut Sees, Allow<Disabled>>,
) {
    for mut sees in &mut all {
        if !sees.is_empty() {
            sees.targets.set(&[], &keys);
        }
    }

    for observer in &saved.observers {
        if let Ok(mut sees) = all.get_mut(observer.entity.0) {
            let targets: Vec<_> = observer.sees.iter().map(|id| id.0).collect();
            sees.targets.set(&targets, &keys);
        }
    }
}
