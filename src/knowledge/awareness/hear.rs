//! Raises the meters of the observers that heard an enemy.

use bevy::prelude::*;

use crate::{
    hearing::{HeardNoise, HeardNoises, Maker},
    knowledge::{Awareness, Clue},
    perception::Perception,
    sight::{Attention, TargetState, Team, Teams},
};

pub(super) fn react_to_noises(
    noises: Res<HeardNoises>,
    teams: Res<Teams>,
    mut hearers: Query<(&mut Awareness, Option<&Perception>, Option<&Team>)>,
) {
    for noise in &noises.0 {
        let &HeardNoise { maker, heard, .. } = noise;
        let Ok((mut awareness, perception, own_team)) = hearers.get_mut(heard.hearer) else {
            continue;
        };

        let attention = Attention::of(&perception.copied().unwrap_or_default());
        let own_team = own_team.copied().unwrap_or_default();
        let Maker { team, layers, is_neutral } = noise.made_by;
        let body = TargetState { team, layers: layers.0, is_neutral, ..default() };
        if !attention.notices(body.layers) || !attention.is_enemy(own_team, &body, &teams.alliances)
        {
            continue;
        }

        awareness.learn(maker, heard.position, Some(noise.spot.clone()), Clue::Heard);
        let gain = noise.awareness_gain
            * awareness.at_range.lerp(1.0, noise.share_left)
            * awareness.rate(maker);
        if gain > 0.0 {
            // A noise raises a meter only up to its own limit, and never lowers one.
            let room = (noise.max_awareness - awareness.value(maker)).max(0.0);
            awareness.raise(maker, gain.min(room));
        }
    }
}
