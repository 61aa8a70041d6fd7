//! Carries each noise to those who hear it.

use std::ops::Range;

use bevy::prelude::*;

use super::{
    Heard, Maker, Noise, PendingNoises,
    query::PlacedNoise,
    search::{Ear, SoundSearch},
};
use crate::{
    grid::Bounds,
    schedule::clock::Clock,
    sight::{BandIndex, Sight, SightError},
    space::{Hierarchy, Spot},
};

/// The noises of this update that someone made and someone heard, in the order of their events.
#[derive(Resource, Default)]
pub(crate) struct HeardNoises(pub Vec<HeardNoise>);

pub(crate) struct HeardNoise {
    pub heard: Heard,
    pub maker: Entity,
    pub made_by: Maker,
    pub spot: Spot,
    /// The share of its loudness that is left.
    pub share_left: f32,
    pub awareness_gain: f32,
    pub max_awareness: f32,
}

#[derive(Default)]
pub(crate) struct Buffers {
    index: BandIndex,
    /// The index has the hearers of this update.
    is_indexed: bool,
    slots: Vec<u32>,
    ears: Vec<Ear>,
    /// Each hearer that is near, and where its ears are among those.
    near: Vec<(Entity, Range<usize>)>,
    search: SoundSearch,
}

impl Buffers {
    /// Fills `near` and `ears` with those who may hear a noise.
    fn find_hearers(&mut self, noise: &PlacedNoise, maker: Option<Entity>, sight: &Sight) {
        let hearers = &sight.hearers;
        // On hexes a cell can be further along an axis than it is on the ground.
        let window =
            Bounds::around(noise.position.cell, (noise.loudness * 1.16).min(1e8) as i32 + 2);
        if !std::mem::replace(&mut self.is_indexed, true) {
            self.index.reset(window.size().y);
            for (slot, hearer) in (0..).zip(hearers.members()) {
                self.index.push(slot, hearer.space, Bounds::around(hearer.position.cell, 0));
            }
            self.index.sort();
        }
        let spaces = &sight.environment.spaces;
        self.index.find(noise.space, &spaces[noise.space].layout, window, &mut self.slots);
        for storey in spaces[noise.space].stack.others() {
            let mut slots = Vec::new();
            self.index.find(
                storey.space,
                &spaces[storey.space].layout,
                window.shifted(storey.offset),
                &mut slots,
            );
            self.slots.append(&mut slots);
        }
        self.slots.sort_unstable_by_key(|&slot| sight.keys.rank(hearers.entities()[slot as usize]));

        self.ears.clear();
        self.near.clear();
        for &slot in &self.slots {
            let entity = hearers.entities()[slot as usize];
            if Some(entity) != maker {
                let first = self.ears.len();
                sight.add_ears(noise, entity, &hearers.members()[slot as usize], &mut self.ears);
                self.near.push((entity, first..self.ears.len()));
            }
        }
    }
}

/// Whether there is a noise to carry, or one of the last update to drop.
pub(super) fn has_work(
    pending: Res<PendingNoises>,
    heard: Res<HeardNoises>,
    clock: Res<Clock>,
) -> bool {
    !(pending.0.is_empty() && heard.0.is_empty() || clock.is_restoring())
}

pub(crate) fn spread_noises(
    mut pending: ResMut<PendingNoises>,
    mut heard_noises: ResMut<HeardNoises>,
    sight: Sight,
    hierarchy: Hierarchy,
    mut buffers: Local<Buffers>,
    mut commands: Commands,
) {
    heard_noises.0.clear();
    buffers.is_indexed = false;
    for mut noise in pending.0.drain(..) {
        noise.follow_ground(&hierarchy, sight.environment.spaces.plane);
        let Some(placed) = check_and_place(&noise, &sight) else { continue };
        buffers.find_hearers(&placed, noise.maker, &sight);
        let Buffers { ears, near, search, .. } = &mut *buffers;
        sight.carry(&placed, ears, search);

        let space = &sight.environment.spaces[placed.space];
        for (hearer, range) in near.drain(..) {
            let Some(ear) = Ear::best(&ears[range]) else { continue };
            let last_bend = search
                .way_back(ear)
                .find(|bend| !bend.abs_diff_eq(ear.point, 1e-5))
                .unwrap_or(ear.point);
            let towards =
                space.layout.ground_to_world(last_bend) - space.layout.ground_to_world(ear.point);
            let heard = Heard {
                hearer,
                position: space.layout.to_world(placed.position.point),
                loudness: (placed.loudness - ear.cost).max(0.0),
                direction: towards.normalize_or_zero(),
                maker: noise.maker,
            };
            commands.trigger(heard);
            let Some(maker) = noise.maker else { continue };
            heard_noises.0.push(HeardNoise {
                heard,
                maker,
                made_by: noise.made_by,
                spot: Spot { space: space.key.clone(), point: placed.position.point },
                share_left: if placed.loudness > 0.0 {
                    heard.loudness / placed.loudness
                } else {
                    1.0
                },
                awareness_gain: noise.awareness_gain,
                max_awareness: noise.max_awareness,
            });
        }
    }
}

fn check_and_place(noise: &Noise, sight: &Sight) -> Option<PlacedNoise> {
    if !(0.0..f32::INFINITY).contains(&noise.awareness_gain)
        || !(0.0..=1.0).contains(&noise.max_awareness)
    {
        warn_once!(
            "{noise:?} has a negative or non-finite awareness_gain, or a max_awareness outside 0 to 1, so nobody hears it."
        );
        return None;
    }
    // While the only map is still to come, no noise has a place, and that is no mistake.
    let spaces = &sight.environment.spaces;
    if !spaces.ids().any(|space| spaces.contains(space)) {
        return None;
    }
    sight.place_noise(noise).inspect_err(|error| report(noise, error)).ok()
}

fn report(noise: &Noise, error: &SightError) {
    match error {
        SightError::NotATarget(entity, _) => warn_once!(
            "A noise is at entity {entity}, which has no position, so nobody hears it. \
             Give `Noise::new` its position."
        ),
        SightError::WhichMap(_) => warn_once!("Nobody hears a noise, since {error}."),
        SightError::BadLength => {
            warn_once!("{noise:?} has a negative or non-finite loudness, so nobody hears it.")
        }
        _ => warn_once!(
            "{noise:?} has a place that is not finite or does not exist, so nobody hears it."
        ),
    }
}
