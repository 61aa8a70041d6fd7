//! Who sees whom, and what each observer thinks.

use std::{borrow::Cow, time::Duration};

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    platform::collections::HashMap,
    prelude::*,
};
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

/// The ground that a last known position is on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedSpot {
    pub observer: Id,
    pub target: Id,
    space: SavedSpace,
    point: [f32; 2],
}

impl SavedSpot {
    pub fn is_sound(&self) -> bool {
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

    fn has_thoughts(&self) -> bool {
        self.meters.len() + self.last_known.len() + self.rates.len() > 0
    }

    /// Its lists must be sorted.
    fn restore_thoughts(&self, awareness: &mut Awareness, spots: &HashMap<(Id, Id), &SavedSpot>) {
        for meter in &self.meters {
            let value = f64::from_bits(meter.value_bits);
            awareness.tracks.set_meter(Meter {
                target: meter.target.0,
                value,
                level: meter.level,
                unseen_for: meter.unseen_for,
            });
        }
        for &SavedLastKnown { target, position, clue, age } in &self.last_known {
            let spot = spots.get(&(self.entity, target));
            let spot =
                spot.map(|spot| Spot { space: (&spot.space).into(), point: spot.point.into() });

            let position = position.into();
            awareness.tracks.set_position(KnownPosition {
                target: target.0,
                position,
                clue,
                age,
                spot,
            });
        }
        awareness.rates = self.rates.iter().map(|&(target, rate)| (target.0, rate)).collect();
    }

    pub fn is_sound(&self) -> bool {
        self.meters.iter().all(|meter| (0.0..=1.0).contains(&f64::from_bits(meter.value_bits)))
            && self.last_known.iter().all(|known| are_finite(&known.position))
            && self.rates.iter().all(|(_, rate)| (0.0..f32::INFINITY).contains(rate))
    }

    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        visit(&mut self.entity);
        self.sees.iter_mut().for_each(&mut visit);
        self.meters.iter_mut().for_each(|meter| visit(&mut meter.target));
        self.last_known.iter_mut().for_each(|known| visit(&mut known.target));
        self.rates.iter_mut().for_each(|(target, _)| visit(target));
    }

    /// New ids may come in another order than the old ones, and a game may give two the same.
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
            // A file does not say that the next update must drop these.
            awareness.to_mut().tracks.forget_placed_positions();
        }
        let observer = SavedObserver::new(entity, sees, &awareness);
        if !observer.sees.is_empty() || observer.has_thoughts() {
            saved.observers.push(observer);
        }
        for KnownPosition { target, spot, .. } in awareness.tracks.positions() {
            if let Some(Spot { space, point }) =
                spot.as_ref().filter(|spot| is_in_reach(spot.point))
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
pub(super) fn check_targets(saved: &Saved, world: &World) {
    let present = saved
        .observers
        .iter()
        .filter(|observer| world.get::<Awareness>(observer.entity.0).is_some());
    let mut targets = present.flat_map(|observer| observer.meters.iter().map(|meter| meter.target));
    let despawned = EntityHashSet::from_iter(saved.despawned.iter().map(|id| id.0));
    let is_missing = |id: &Id| !despawned.contains(&id.0) && world.get::<Placement>(id.0).is_none();
    if let Some(Id(target)) = targets.find(is_missing) {
        warn!(
            "Entity {target} has a meter in a snapshot, but is no `Target` now. Spawn it before `restore` with \
             its `SightKey`, or give `map_entities` the new id of every target."
        );
    }
}

pub(super) fn restore_thoughts(saved: &Saved, world: &mut World) {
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
            observer.restore_thoughts(&mut awareness, &spots);
        } else if observer.has_thoughts() || world.get::<Sees>(entity).is_none() {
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

pub(super) fn restore_lists(
    saved: InRef<Saved>,
    keys: Res<Keys>,
    mut all: Query<&mut Sees, Allow<Disabled>>,
) {
    for mut sees in all.iter_mut().filter(|sees| !sees.is_empty()) {
        sees.targets.set(&[], &keys);
    }
    for observer in &saved.observers {
        if let Ok(mut sees) = all.get_mut(observer.entity.0) {
            let targets: Vec<_> = observer.sees.iter().map(|id| id.0).collect();
            sees.targets.set(&targets, &keys);
        }
    }
}
