//! Keeps the noises of the last few seconds while the debugger is on, and draws their paths.

use std::{collections::VecDeque, time::Duration};

use bevy::{color::palettes::tailwind::*, prelude::*};

use super::{pen::Pen, scene::Scene};
use crate::{
    hearing::{NoiseExplanation, PendingNoises},
    schedule::clock::Clock,
    sight::Sight,
    space::SpaceKey,
};

/// How long a noise stays on the screen, in game time.
const SHOWN_FOR: Duration = Duration::from_secs(4);

const MAX_NOISES: usize = 12;

/// How many of the nearest hearers of a noise get their path worked out.
const MAX_HEARERS: usize = 8;

#[derive(Resource, Default)]
pub(super) struct RecentNoises(VecDeque<TracedNoise>);

struct TracedNoise {
    space: SpaceKey,
    point: Vec2,
    /// In tiles.
    loudness: f32,
    made_at: Duration,
    hearers: Vec<(Entity, NoiseExplanation)>,
}

pub(super) fn are_pending(pending: Res<PendingNoises>, clock: Res<Clock>) -> bool {
    !pending.0.is_empty() && !clock.is_restoring()
}

/// Works out the path from each new noise to every hearer nearby, so that a guard can be selected after the noise.
pub(super) fn trace_noises(
    pending: Res<PendingNoises>,
    clock: Res<Clock>,
    sight: Sight,
    mut recent: ResMut<RecentNoises>,
) {
    for noise in pending.0.iter().take(MAX_NOISES) {
        let Ok(placed) = sight.place_noise(noise) else { continue };

        let mut nearby = Vec::new();
        for (entity, hearer) in sight.hearers.iter() {
            let distance = hearer.position.point.distance(placed.position.point);
            if hearer.space == placed.space
                && distance <= 2.0 * placed.loudness
                && noise.maker != Some(entity)
            {
                nearby.push((entity, distance));
            }
        }
        nearby.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        nearby.truncate(MAX_HEARERS);

        let mut hearers = Vec::new();
        for (hearer, _) in nearby {
            if let Ok(explanation) = sight.explain_noise(noise, hearer) {
                hearers.push((hearer, explanation));
            }
        }

        if recent.0.len() == MAX_NOISES {
            recent.0.pop_front();
        }
        recent.0.push_back(TracedNoise {
            space: sight.environment.spaces[placed.space].key.clone(),
            point: placed.position.point,
            loudness: placed.loudness,
            made_at: clock.now,
            hearers,
        });
    }
}

/// Draws each recent noise, and its path to the selected hearer.
pub(super) fn draw_noises(
    scene: Scene,
    recent: Res<RecentNoises>,
    clock: Res<Clock>,
    mut pen: Pen,
) {
    let selected = scene.settings().selected;
    let mut has_label = false;
    for noise in recent.0.iter().rev() {
        let Some(age) = clock.now.checked_sub(noise.made_at) else { continue };
        let Some(space) = scene.maps.spaces.find(&noise.space) else { continue };
        if age >= SHOWN_FOR || !scene.shows(space) {
            continue;
        }

        let ground = scene.ground(space);
        let alpha = 1.0 - age.div_duration_f32(SHOWN_FOR);
        let reach = ground.circle(noise.point, noise.loudness);
        pen.linestrip(reach, TEAL_300.with_alpha(0.15 * alpha));
        pen.mark(&ground, noise.point, 0.15, TEAL_300.with_alpha(alpha));

        let of_selected = noise.hearers.iter().find(|(hearer, _)| Some(*hearer) == selected);
        let Some((_, explanation)) = of_selected else { continue };
        let color = if explanation.is_heard { TEAL_300 } else { SLATE_400 }.with_alpha(alpha);
        pen.linestrip(explanation.path.iter().map(|&bend| ground.at_world(bend)), color);

        // Only the newest gets a label. Footsteps come so close together that labels would cover each other.
        if !has_label {
            has_label = true;
            let text = describe_noise(explanation, noise.loudness);
            pen.label(&scene, ground.at(noise.point), 3.0, &text, color);
        }
    }
}

fn describe_noise(explanation: &NoiseExplanation, loudness: f32) -> String {
    match explanation.loudness {
        Some(left) if explanation.is_heard => format!("heard, {left:.1} of {loudness:.1} left"),
        Some(left) => format!("too faint, {left:.1} of {loudness:.1} left"),
        None => "does not carry".into(),
    }
}
