use std::fmt;

use bevy::prelude::*;

use super::{
    ObserverState, TargetState,
    rule::{Surroundings, Verdict, WallTest},
};

/// Why an observer does or does not see a target, from [`Sight::explain`](crate::Sight::explain).
///
/// Lengths are in tiles, on the ground. For a target with a radius, the verdicts are for the part
/// of it that comes nearest to being seen. `Display` gives it all as one line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The distance is at most [`effective_range`](Self::effective_range).
    pub in_range: bool,
    /// The target is within the field of view.
    pub in_cone: bool,
    /// No wall is in the way.
    pub unobstructed: bool,
    /// The target is within the [`NearSense`](crate::NearSense), which stands in for range and cone.
    pub in_near_sense: bool,
    /// The nearest wall on the line, when the way is blocked.
    pub blocking_tile: Option<UVec2>,
    /// How far the target is along the facing.
    pub forward: f32,
    /// How far it is to the left of the facing.
    pub left: f32,
    /// The square of the straight-line distance.
    pub distance_squared: f32,
    /// The distance by the observer's metric.
    pub distance: f32,
    /// The observer's range in the best conditions.
    pub range: f32,
    /// What light, concealment and haze leave of that. It is negative when nothing is left.
    pub effective_range: f32,
    /// How lit the target's tile is, from 0 to 1.
    pub light: f32,
    /// The range that haze uses up on the way.
    pub haze: f32,
    /// The target's concealment, which is 0 to a detector.
    pub concealment: f32,
    within_full_range: bool,
    is_too_dark: bool,
}

/// One thing that keeps a target from being seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// It is too far even in the best conditions.
    OutOfRange,
    /// Darkness shortens the range.
    Darkness,
    /// Its concealment shortens the range.
    Concealment,
    /// Haze shortens the range.
    Haze,
    /// It is outside the field of view.
    OutsideCone,
    /// A wall is in the way.
    Wall,
}

/// Why a question about sight has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SightError {
    /// The entity saw nothing in the last update: it had no `Observer`, was disabled, had a bad
    /// value, or its map was absent.
    #[error("entity {0} was not a working observer in the last sight update")]
    NotAnObserver(Entity),
    /// The same, for a `Target`.
    #[error("entity {0} was not a working target in the last sight update")]
    NotATarget(Entity),
    /// Sight does not cross between maps.
    #[error("the two are on different maps")]
    DifferentMaps,
    /// The point is not finite, is a tile off its map, or names a map that is absent.
    #[error("the point is not finite, or its tile or map does not exist")]
    NoSuchPlace,
    /// A length is negative or not finite.
    #[error("the length is negative or not finite")]
    BadLength,
}

impl Explanation {
    pub(super) fn new(eye: &ObserverState, surroundings: Surroundings, body: &TargetState) -> Self {
        let (vision, cell) = (&eye.vision, body.position.cell);
        let (from, rounding_error) = (vision.position.point, vision.rounding_error_to(body));
        let reach = vision.reach(surroundings, cell, body.concealment);
        let tile_is_open = vision.walls != WallTest::Tiles || eye.is_open(surroundings, cell);
        let exact_wall = |point| {
            (vision.walls == WallTest::Exact)
                .then(|| vision.wall_before(surroundings, body, point))?
        };

        let test = |point| (vision.judge(&reach, from, point, rounding_error), exact_wall(point));
        let mut best = test(body.position.point);
        vision.any_point(surroundings, body, |point| {
            let score = |(verdict, wall): (Verdict, Option<IVec2>)| {
                let passed = [verdict.in_range, verdict.in_cone, wall.is_none()];
                (verdict.passes() && wall.is_none(), passed.map(u8::from).iter().sum::<u8>())
            };
            let this = test(point);
            best = if score(this) > score(best) { this } else { best };
            score(best).0
        });
        let (verdict, wall) = best;

        let on_line =
            || surroundings.map.terrain.walls.first_wall_between(vision.position.cell, cell);
        let blocking = if tile_is_open { wall } else { on_line() };
        let offset = vision.lattice.to_ground(body.position.point - from);
        Self {
            in_range: verdict.in_range,
            in_cone: verdict.in_cone,
            unobstructed: tile_is_open && wall.is_none(),
            in_near_sense: verdict.is_near,
            blocking_tile: blocking.and_then(|cell| surroundings.map.layout.tile_of(cell)),
            forward: vision.facing.dot(offset),
            left: vision.facing.perp_dot(offset),
            distance_squared: offset.length_squared(),
            distance: vision.metric.length(vision.lattice, body.position.point - from),
            range: vision.range,
            effective_range: reach.range,
            light: reach.light,
            haze: reach.haze,
            concealment: reach.concealment,
            within_full_range: vision
                .disc(vision.range + 2.0 * rounding_error)
                .contains(verdict.point - from),
            is_too_dark: reach.light < 1.0 && vision.dark_range < vision.range,
        }
    }

    /// Whether the observer sees the target.
    pub fn is_seen(&self) -> bool {
        self.unobstructed && (self.in_range && self.in_cone || self.in_near_sense)
    }

    /// Everything that keeps the target from being seen. There is nothing if it is seen.
    pub fn reasons(&self) -> impl Iterator<Item = Reason> + use<> {
        let needs_eyes = !self.in_near_sense;
        let is_shortened = needs_eyes && !self.in_range && self.within_full_range;
        [
            (Reason::OutOfRange, needs_eyes && !self.within_full_range),
            (Reason::Darkness, is_shortened && self.is_too_dark),
            (Reason::Concealment, is_shortened && self.concealment > 0.0),
            (Reason::Haze, is_shortened && self.haze > 0.0),
            (Reason::OutsideCone, needs_eyes && !self.in_cone),
            (Reason::Wall, !self.unobstructed),
        ]
        .into_iter()
        .filter_map(|(reason, applies)| applies.then_some(reason))
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seen = if self.is_seen() { "seen" } else { "not seen" };
        let range = if self.in_range { "in range" } else { "out of range" };
        write!(f, "{seen}: {range} ({:.2} of {:.2}", self.distance, self.effective_range.max(0.0))?;
        if self.effective_range < self.range {
            write!(f, ", cut from {:.2} by", self.range)?;
            let causes = [
                (self.is_too_dark, "darkness", 1.0 - self.light),
                (self.concealment > 0.0, "concealment", self.concealment),
                (self.haze > 0.0, "haze", self.haze),
            ];
            for (index, (_, cause, amount)) in causes.iter().filter(|cause| cause.0).enumerate() {
                write!(f, "{} {cause} {amount:.2}", if index > 0 { " and" } else { "" })?;
            }
        }
        write!(f, "), {} the cone", if self.in_cone { "inside" } else { "outside" })?;
        if self.in_near_sense {
            write!(f, ", within the near sense")?;
        }
        match (self.unobstructed, self.blocking_tile) {
            (true, _) => write!(f, ", no wall in the way"),
            (false, Some(tile)) => write!(f, ", blocked at ({}, {})", tile.x, tile.y),
            (false, None) => write!(f, ", blocked by walls"),
        }
    }
}
