//! The system that takes each pending noise to the hearers near it, and triggers [`Heard`].

use std::ops::Range;

use bevy::prelude::*;

use super::{
    Heard, Maker, Noise, PendingNoises,
    path::{Ear, MAX_CELLS_PER_TILE, PathSearch, PlacedNoise},
};
use crate::{
    grid::Bounds,
    schedule::clock::Clock,
    sight::{BandIndex, Sight, SightError},
    space::{Hierarchy, Layout, Spot},
};

/// The largest radius in which hearers are looked for, in cells. The coordinates of a larger window could overflow.
const MAX_WINDOW_RADIUS: f32 = 1e8;

/// A bend that is this close to an ear is at the same place, and so has no direction from it.
const SAME_PLACE: f32 = 1e-5;

/// The noises of this update that have a maker and were heard, in the order of their events. They raise meters.
#[derive(Resource, Default)]
pub(crate) struct HeardNoises(pub Vec<HeardNoise>);

/// One noise, as one hearer has heard it.
pub(crate) struct HeardNoise {
    pub heard: Heard,
    pub maker: Entity,
    pub made_by: Maker,
    /// Where the noise was made.
    pub spot: Spot,
    /// The share of the loudness that is left at the hearer, from 0 to 1.
    pub share_left: f32,
    pub awareness_gain: f32,
    pub max_awareness: f32,
}

/// What [`spread_noises`] keeps between updates, so that it need not allocate again.
#[derive(Default)]
pub(crate) struct Buffers {
    /// All hearers by place. It is built for the first noise of each update.
    index: BandIndex,
    is_index_current: bool,
    /// The slots in the roster of the hearers near the present noise.
    slots: Vec<u32>,
    ears: Vec<Ear>,
    /// Each hearer near the present noise, and where its ears are in `ears`.
    nearby_hearers: Vec<(Entity, Range<usize>)>,
    search: PathSearch,
}

impl Buffers {
    /// Fills `nearby_hearers` and `ears` with the hearers that a noise may reach. The maker is left out.
    fn find_hearers(&mut self, noise: &PlacedNoise, sight: &Sight) {
        // The two extra cells allow for rounding, and for where the noise and a hearer are within their cells.
        let radius = (noise.loudness * MAX_CELLS_PER_TILE).min(MAX_WINDOW_RADIUS) as i32 + 2;
        let window = Bounds::around(noise.position.cell, radius);
        if !self.is_index_current {
            self.build_index(window.size().y, sight);
        }
        self.find_slots(noise, window, sight);

        // This order becomes the order of the events.
        let hearers = &sight.hearers;
        self.slots.sort_unstable_by_key(|&slot| sight.keys.rank(hearers.entities()[slot as usize]));

        self.ears.clear();
        self.nearby_hearers.clear();
        for &slot in &self.slots {
            let entity = hearers.entities()[slot as usize];
            if Some(entity) != noise.maker {
                let first_ear = self.ears.len();
                sight.add_ears(noise, entity, &hearers.members()[slot as usize], &mut self.ears);
                self.nearby_hearers.push((entity, first_ear..self.ears.len()));
            }
        }
    }

    fn build_index(&mut self, window_height: i32, sight: &Sight) {
        self.index.reset(window_height);
        for (slot, hearer) in (0..).zip(sight.hearers.members()) {
            self.index.push(slot, hearer.space, Bounds::around(hearer.position.cell, 0));
        }
        self.index.sort();
        self.is_index_current = true;
    }

    /// Fills `slots` with the hearers in a window, on the storey of a noise and on every other storey.
    fn find_slots(&mut self, noise: &PlacedNoise, window: Bounds, sight: &Sight) {
        let spaces = &sight.environment.spaces;
        self.index.find(noise.space, &spaces[noise.space].layout, window, &mut self.slots);

        for storey in spaces[noise.space].stack.others() {
            let layout = &spaces[storey.space].layout;
            let mut slots = Vec::new();
            self.index.find(storey.space, layout, window.shifted(storey.offset), &mut slots);
            self.slots.append(&mut slots);
        }
    }
}

/// Whether there is a noise to spread, or a heard noise of the last update to drop.
pub(super) fn has_work(
    pending: Res<PendingNoises>,
    heard: Res<HeardNoises>,
    clock: Res<Clock>,
) -> bool {
    let has_noises = !pending.0.is_empty() || !heard.0.is_empty();
    has_noises && !clock.is_restoring()
}

/// Triggers [`Heard`] on each hearer that a pending noise reaches.
pub(crate) fn spread_noises(
    mut pending: ResMut<PendingNoises>,
    mut heard_noises: ResMut<HeardNoises>,
    sight: Sight,
    hierarchy: Hierarchy,
    mut buffers: Local<Buffers>,
    mut commands: Commands,
) {
    heard_noises.0.clear();
    buffers.is_index_current = false;

    for mut noise in pending.0.drain(..) {
        noise.follow_ground(&hierarchy, sight.environment.spaces.plane);
        let Some(placed) = check_and_place(&noise, &sight) else { continue };
        buffers.find_hearers(&placed, &sight);
        let Buffers { ears, nearby_hearers, search, .. } = &mut *buffers;
        sight.find_paths(&placed, ears, search);

        let space = &sight.environment.spaces[placed.space];
        for (hearer, own_ears) in nearby_hearers.drain(..) {
            let Some(ear) = Ear::loudest(&ears[own_ears]) else { continue };
            let heard = Heard {
                hearer,
                position: space.layout.to_world(placed.position.point),
                loudness: (placed.loudness - ear.cost).max(0.0),
                direction: direction_of_last_bend(ear, search, &space.layout),
                maker: noise.maker,
            };
            commands.trigger(heard);

            let Some(maker) = noise.maker else { continue };
            let share_left =
                if placed.loudness > 0.0 { heard.loudness / placed.loudness } else { 1.0 };
            heard_noises.0.push(HeardNoise {
                heard,
                maker,
                made_by: noise.made_by,
                spot: Spot { space: space.key.clone(), point: placed.position.point },
                share_left,
                awareness_gain: noise.awareness_gain,
                max_awareness: noise.max_awareness,
            });
        }
    }
}

/// Returns a unit vector in the world from an ear back along its path, or zero if the whole path is at the ear.
fn direction_of_last_bend(ear: &Ear, search: &PathSearch, layout: &Layout) -> Vec2 {
    let mut bends = search.path_back(ear);
    let last_bend =
        bends.find(|bend| !bend.abs_diff_eq(ear.point, SAME_PLACE)).unwrap_or(ear.point);
    (layout.ground_to_world(last_bend) - layout.ground_to_world(ear.point)).normalize_or_zero()
}

/// Works out where a noise is. If the noise has a bad value or no place, this warns and returns `None`.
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

    match sight.place_noise(noise) {
        Ok(placed) => Some(placed),
        Err(error) => {
            warn_about(noise, &error);
            None
        }
    }
}

fn warn_about(noise: &Noise, error: &SightError) {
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
