//! Keeps the noises of the last few seconds while the debugger is on, and draws their paths.

use std::{collections::VecDeque, time::Duration};

use bevy::{color::palettes::tailwind::*, prelude::*};

use super::pen::{Pen, Scene};
use crate::{
    hearing::{NoiseExplanation, PendingNoises},
    schedule::clock::Clock,
    sight::Sight,
    space::SpaceKey,
};

/// How long a noise stays on the screen, in game time.
const SHOWN_FOR: Duration = Duration::from_secs(4);

const MOST_NOISES: usize = 12;

/// How many of the nearest hearers of a noise get their path worked out.
const MOST_HEARERS: usize = 8;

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

/// It traces the way to every hearer nearby, so that a guard can be selected after the noise.
pub(super) fn trace_noises(
    (pending, clock): (Res<PendingNoises>, Res<Clock>),
    sight: Sight,
    mut recent: ResMut<RecentNoises>,
) {
    for noise in pending.0.iter().take(MOST_NOISES) {
        let Ok(placed) = sight.place_noise(noise) else { continue };
        let mut near = Vec::new();
        for (entity, hearer) in sight.hearers.iter() {
            let distance = hearer.position.point.distance(placed.position.point);
            if hearer.space == placed.space
                && distance <= 2.0 * placed.loudness
                && noise.maker != Some(entity)
            {
                near.push((entity, distance));
            }
        }
        near.sort_by(|a, b| a.1.total_cmp(&b.1));
        let explain = |(hearer, _)| Some((hearer, sight.explain_noise(noise, hearer).ok()?));
        if recent.0.len() == MOST_NOISES {
            recent.0.pop_front();
        }
        recent.0.push_back(TracedNoise {
            space: sight.environment.spaces[placed.space].key.clone(),
            point: placed.position.point,
            loudness: placed.loudness,
            made_at: clock.now,
            hearers: near.into_iter().take(MOST_HEARERS).filter_map(explain).collect(),
        });
    }
}

pub(super) fn draw_noises(
    scene: Scene,
    (recent, clock): (Res<RecentNoises>, Res<Clock>),
    mut pen: Pen,
) {
    let selected = scene.settings().selected;
    let mut is_newest = true;
    for noise in recent.0.iter().rev() {
        let age = clock.now.checked_sub(noise.made_at).filter(|&age| age < SHOWN_FOR);
        let space = scene.maps.spaces.find(&noise.space).filter(|&space| scene.shows(space));
        let (Some(age), Some(space)) = (age, space) else { continue };
        let ground = scene.ground(space);
        let alpha = 1.0 - age.div_duration_f32(SHOWN_FOR);
        pen.linestrip(
            ground.circle(noise.point, noise.loudness),
            TEAL_300.with_alpha(0.15 * alpha),
        );
        pen.mark(&ground, noise.point, 0.15, TEAL_300.with_alpha(alpha));

        let Some((_, way)) = noise.hearers.iter().find(|(hearer, _)| Some(*hearer) == selected)
        else {
            continue;
        };
        let color = if way.is_heard { TEAL_300 } else { SLATE_400 }.with_alpha(alpha);
        pen.linestrip(way.path.iter().map(|&bend| ground.at_world(bend)), color);
        // Footsteps come so close together that their labels would cover each other.
        if std::mem::take(&mut is_newest) {
            let text = match way.loudness {
                Some(left) if way.is_heard => {
                    format!("heard, {left:.1} of {:.1} left", noise.loudness)
                }
                Some(left) => format!("too faint, {left:.1} of {:.1} left", noise.loudness),
                None => "does not carry".into(),
            };
            pen.label(&scene, ground.at(noise.point), 3.0, &text, color);
        }
    }
}
