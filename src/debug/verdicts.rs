//! Says whether the selected observer sees each target around it, and why.

use bevy::{color::palettes::tailwind::*, prelude::*};

use crate::{
    placement::Roster,
    sight::{Explanation, ObserverState, Reason, Sight, TargetState},
    space::{Layout, MapPoint},
};

/// How many of the nearest targets get a verdict.
const MAX_TARGETS: usize = 12;

/// Whether an observer sees one target, in words and as a colour.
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

/// Returns the copy of a position that is nearest to a cell. Only a map that wraps has more than one.
pub(super) fn nearest_position(position: MapPoint, cell: IVec2, layout: &Layout) -> MapPoint {
    let laps = layout.laps_towards(position.cell, cell);
    position.shifted(laps.first().copied().unwrap_or_default())
}

/// Returns a verdict for each target within twice an observer's range, and always for the nearest.
/// Enemies come first, and then the nearer targets.
pub(super) fn verdicts_of(
    observer: Entity,
    sight: &Sight,
    observers: &Roster<ObserverState>,
    targets: &Roster<TargetState>,
) -> Vec<Verdict> {
    let Some(ObserverState { vision, .. }) = observers.get(observer) else { return Vec::new() };
    let spaces = &sight.environment.spaces;
    let layout = &spaces[vision.space].layout;

    let mut nearest = Vec::new();
    for (target, body) in targets.iter() {
        if target != observer
            && let Some(offset) = spaces.offset_between(body.space, vision.space)
        {
            let position = nearest_position(body.position.shifted(offset), vision.cell(), layout);
            nearest.push((target, position.point.distance(vision.point())));
        }
    }
    nearest.sort_by(|(_, a), (_, b)| a.total_cmp(b));
    nearest.truncate(MAX_TARGETS);

    let mut verdicts = Vec::new();
    for (target, distance) in nearest {
        let is_wanted = verdicts.is_empty() || distance <= 2.0 * vision.range + 1.0;
        if is_wanted && let Ok(explanation) = sight.explain(observer, target) {
            verdicts.push(Verdict::new(target, explanation));
        }
    }
    verdicts.sort_by_key(|verdict| !verdict.explanation.is_enemy);
    verdicts
}
