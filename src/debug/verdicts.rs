//! What the selected observer makes of the targets around it.

use bevy::{color::palettes::tailwind::*, prelude::*};

use crate::{
    placement::Roster,
    sight::{Explanation, ObserverState, Reason, Sight, TargetState},
};

/// How many of the nearest targets get a verdict.
const MOST_TARGETS: usize = 12;

pub(super) struct Verdict {
    pub target: Entity,
    pub explanation: Explanation,
    /// The main reason, in a word or two.
    pub words: &'static str,
    pub color: Srgba,
}

impl Verdict {
    fn new(target: Entity, explanation: Explanation) -> Self {
        let (words, color) = match explanation.reasons().last() {
            None if explanation.is_enemy => ("seen", RED_400),
            None => ("seen, no enemy", GREEN_400),
            Some(Reason::OutOfRange) => ("too far", SLATE_300),
            Some(Reason::Darkness) => ("too dark", VIOLET_400),
            Some(Reason::Concealment) => ("concealed", VIOLET_400),
            Some(Reason::Haze) => ("in haze", VIOLET_400),
            Some(Reason::NotNoticed) => ("not noticed", VIOLET_400),
            Some(Reason::OutsideCone) => ("outside the cone", SKY_400),
            Some(Reason::Wall) => ("blocked", AMBER_300),
            Some(Reason::Floor) => ("past a floor", AMBER_300),
            Some(Reason::Lintel) => ("behind a lintel", AMBER_300),
            Some(Reason::Cover) => ("behind cover", AMBER_300),
            Some(Reason::Ground) => ("behind the ground", AMBER_300),
            Some(Reason::HighGround) => ("on high ground", AMBER_300),
            Some(Reason::Foliage) => ("behind foliage", AMBER_300),
            Some(Reason::Unloaded) => ("not loaded", AMBER_300),
            Some(Reason::Brush) => ("in brush", AMBER_300),
            Some(Reason::Hidden) => ("hidden from the team", VIOLET_400),
        };
        Self { target, explanation, words, color }
    }
}

/// The targets within twice an observer's range, and always the nearest. Enemies come first, and then the nearer.
pub(super) fn verdicts_of(
    observer: Entity,
    sight: &Sight,
    observers: &Roster<ObserverState>,
    targets: &Roster<TargetState>,
) -> Vec<Verdict> {
    let Some(ObserverState { vision, .. }) = observers.get(observer) else { return Vec::new() };
    let spaces = &sight.environment.spaces;
    let distance = |body: &TargetState| {
        let position = body.position.shifted(spaces.offset_between(body.space, vision.space)?);
        let lap = spaces[vision.space]
            .layout
            .laps_towards(position.cell, vision.cell())
            .into_iter()
            .next();
        Some(position.shifted(lap.unwrap_or_default()).point.distance(vision.point()))
    };
    let others = targets.iter().filter(|&(target, _)| target != observer);
    let mut nearest: Vec<_> =
        others.filter_map(|(target, body)| Some((target, distance(body)?))).collect();
    nearest.sort_by(|a, b| a.1.total_cmp(&b.1));

    let mut verdicts = Vec::new();
    for (target, distance) in nearest.into_iter().take(MOST_TARGETS) {
        if (verdicts.is_empty() || distance <= 2.0 * vision.range + 1.0)
            && let Ok(explanation) = sight.explain(observer, target)
        {
            verdicts.push(Verdict::new(target, explanation));
        }
    }
    verdicts.sort_by_key(|verdict| !verdict.explanation.is_enemy);
    verdicts
}
