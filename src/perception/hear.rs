//! Carries each noise to those who hear it.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Awareness, Clue};
use crate::{
    geometry::Bounds,
    obstacles::{Ear, SoundSearch},
    placement::Roster,
    sight::{
        AttentionInputs, BandIndex, Heard, Hearer, Maker, Noise, PendingNoises, Sight, SightError,
        TargetState, Team, Teams,
    },
};

#[derive(Default)]
pub(super) struct HearingBuffers {
    index: BandIndex,
    slots: Vec<u32>,
    ears: Vec<Ear>,
    search: SoundSearch,
}

/// What decides whether a noise raises a meter.
#[derive(SystemParam)]
pub(super) struct Minds<'w, 's> {
    minds: Query<'w, 's, (&'static mut Awareness, AttentionInputs, Option<&'static Team>)>,
    teams: Res<'w, Teams>,
}

impl Minds<'_, '_> {
    /// `loudness` is that of the noise at its source, in tiles.
    fn react(&mut self, noise: &Noise, loudness: f32, heard: &Heard) {
        let Some((maker, (mut awareness, attention, own_team))) =
            noise.maker.zip(self.minds.get_mut(heard.hearer).ok())
        else {
            return;
        };
        let (Maker { team, layers, is_neutral }, attention) = (noise.made_by, attention.read());
        let body = TargetState { team, layers: layers.0, is_neutral, ..default() };
        let own_team = own_team.copied().unwrap_or_default();
        if !attention.notices(body.layers)
            || !attention.is_enemy(own_team, &body, &self.teams.alliances)
        {
            return;
        }
        awareness.learn(maker, heard.position, Clue::Heard);
        let left = if loudness > 0.0 { heard.loudness / loudness } else { 1.0 };
        let raise =
            noise.awareness_gain * awareness.at_range.lerp(1.0, left) * awareness.rate(maker);
        if raise > 0.0 {
            let room = (noise.max_awareness - awareness.value(maker)).max(0.0);
            awareness.raise(maker, raise.min(room));
        }
    }
}

pub(super) fn hear_noises(
    (mut pending, hearers): (ResMut<PendingNoises>, Res<Roster<Hearer>>),
    sight: Sight,
    mut minds: Minds,
    mut buffers: Local<HearingBuffers>,
    mut commands: Commands,
) {
    let HearingBuffers { index, slots, ears, search } = &mut *buffers;
    let (entities, states, mut is_indexed) = (hearers.entities(), hearers.members(), false);
    for noise in pending.bypass_change_detection().0.drain(..) {
        if !(0.0..f32::INFINITY).contains(&noise.awareness_gain)
            || !(0.0..=1.0).contains(&noise.max_awareness)
        {
            warn_once!(
                "{noise:?} has a negative or non-finite awareness_gain, or a max_awareness outside 0 to 1, so nobody hears it."
            );
            continue;
        }
        let Ok(placed) = sight.place_noise(&noise).inspect_err(|error| report(&noise, error))
        else {
            continue;
        };
        // On hexes a cell can be further along an axis than it is on the ground.
        let window =
            Bounds::around(placed.position.cell, (placed.loudness * 1.16).min(1e8) as i32 + 2);
        if !std::mem::replace(&mut is_indexed, true) {
            index.reset(window.size().y);
            (0..).zip(states).for_each(|(slot, it)| {
                index.push(slot, it.map, Bounds::around(it.position.cell, 0))
            });
            index.sort();
        }
        index.find(placed.map, window, slots);
        slots.retain(|&slot| Some(entities[slot as usize]) != noise.maker);
        slots.sort_unstable_by_key(|&slot| entities[slot as usize]);
        let near = slots.iter().map(|&slot| (entities[slot as usize], &states[slot as usize]));
        ears.clear();
        ears.extend(near.clone().map(|(entity, hearer)| sight.ear(&placed, entity, hearer)));
        sight.carry(&placed, ears, search);
        for heard in near
            .zip(&*ears)
            .filter_map(|((hearer, _), ear)| sight.heard(&placed, hearer, ear, search))
        {
            minds.react(&noise, placed.loudness, &heard);
            commands.trigger(heard);
        }
    }
}

fn report(noise: &Noise, error: &SightError) {
    match error {
        SightError::NotATarget(entity) => warn_once!(
            "A noise is at entity {entity}, which has no position, so nobody hears it. \
             Give `Noise::new` its position."
        ),
        SightError::BadLength => {
            warn_once!("{noise:?} has a negative or non-finite loudness, so nobody hears it.")
        }
        _ => warn_once!(
            "{noise:?} has a place that is not finite or does not exist, so nobody hears it."
        ),
    }
}
