//! Why an observer does or does not see a target.
//!
//! This file has the public result. [`build`] fills it in from the rule, and [`story`] puts it into words.

mod build;
mod story;

use bevy::prelude::*;

use crate::{obstacles::BlockerKind, space::MapTile};
use story::Story;

/// Why an observer does or does not see a target, from [`Sight::explain`](crate::Sight::explain).
///
/// Lengths are in tiles, on the ground. For a target with a size, the verdicts are for the part
/// of it that comes nearest to being seen. `{}` prints it as one line that ends with the cure, and
/// `{:#}` with a line for each step:
///
/// ```text
/// Guard sees Thief, but it is no enemy: both are on team 0
/// - on the map "manor"
/// - in range (5.00 of 6.00 tiles)
/// - inside the cone (12 of 45 degrees to the side)
/// - nothing in the way
/// To make them enemies, give them different `Team`s.
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The distance is at most [`effective_range`](Self::effective_range).
    pub in_range: bool,
    /// The target is within the field of view.
    pub in_cone: bool,
    /// No wall, shape, floor, cover, ground, foliage or brush is in the way.
    pub unobstructed: bool,
    /// The target is within the [near range](crate::Perception::near_range), which stands in for range and cone.
    pub in_near_sense: bool,
    /// The tile of the nearest thing in the way. A shape has none, unless it is the edge of a tile.
    pub blocking_tile: Option<MapTile>,
    /// The world position of that tile's centre, also where no map is loaded.
    pub blocking_position: Option<Vec2>,
    /// The [`Opaque`](crate::Opaque), [`Occluder`](crate::Occluder), [`Foliage`](crate::Foliage) or [`Brush`](crate::Brush)
    /// entity that is the nearest thing in the way.
    pub blocking_entity: Option<Entity>,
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
    /// How lit the target is, from 0 to 1.
    pub light: f32,
    /// The range that haze uses up on the way.
    pub haze: f32,
    /// The target's concealment, which is 0 to a detector and in [`TrueSight`](crate::TrueSight).
    pub concealment: f32,
    /// The target has a layer that the observer [notices](crate::Perception::notices).
    pub is_noticed: bool,
    /// A [`SightOverride`](crate::SightOverride) hides the target from the observer's team.
    pub is_hidden: bool,
    /// The observer's team is shown the target whether or not this observer sees it, by a
    /// [`SightOverride`](crate::SightOverride) or because it [sees all](crate::SharedSight::set_sees_all).
    pub is_revealed: bool,
    /// The target is an enemy, and so fills the observer's [`Awareness`](crate::Awareness) while it is seen.
    pub is_enemy: bool,
    /// How [`Conspicuous`](crate::Conspicuous) the target is.
    pub conspicuousness: f32,
    /// The observer's own [`Sense`](crate::Sense) finds the target, whether or not it is seen.
    pub is_sensed: bool,
    /// What the observer's [`Awareness`](crate::Awareness) meter gains each second, if it has one. That is 0
    /// unless the target is seen and is an enemy.
    pub fill_rate: Option<f32>,
    /// The world position at which the line meets the nearest thing in the way.
    pub(crate) blocked_at: Option<Vec2>,
    /// The target would be in range in the best conditions.
    within_full_range: bool,
    /// Darkness shortens the range.
    is_too_dark: bool,
    /// The kind of the nearest thing in the way. It means nothing while the way is clear.
    obstacle: Reason,
    story: Story,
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
    /// It is outside the field of view: to the side, or above or below the [vertical one](crate::Perception::vertical_fov).
    OutsideCone,
    /// A wall or a shape is in the way, and would be at any height.
    Wall,
    /// The floor of a [`Storey`](crate::Storey) is in the way: a ceiling, a roof, or the deck of a bridge.
    Floor,
    /// The part of a wall or a shape above its [`Opening`](crate::Opening) is in the way.
    Lintel,
    /// A low wall or shape is in the way, or the sill of an opening. A higher eye or a taller target may clear it.
    Cover,
    /// The ground is in the way: a hill, or the edge of a cliff.
    Ground,
    /// It stands on ground that is above the eye, on a map with [`HighGround`](crate::HighGround).
    HighGround,
    /// Ground of a [`SightWorld`](crate::SightWorld) that is not loaded is in the way.
    Unloaded,
    /// It is behind [`Foliage`](crate::Foliage), or too deep in it.
    Foliage,
    /// It has no layer that the observer [notices](crate::Perception::notices).
    NotNoticed,
    /// It stands in [`Brush`](crate::Brush), and the observer is not in the same patch.
    Brush,
    /// Its [`SightOverride`](crate::SightOverride) hides it from the observer's team.
    Hidden,
}

impl From<BlockerKind> for Reason {
    fn from(kind: BlockerKind) -> Self {
        match kind {
            BlockerKind::Wall => Self::Wall,
            BlockerKind::Floor => Self::Floor,
            BlockerKind::Lintel => Self::Lintel,
            BlockerKind::Cover => Self::Cover,
            BlockerKind::Ground => Self::Ground,
            BlockerKind::HighGround => Self::HighGround,
            BlockerKind::Unloaded => Self::Unloaded,
        }
    }
}

impl Explanation {
    /// Whether the observer sees the target.
    pub fn is_seen(&self) -> bool {
        self.is_noticed
            && !self.is_hidden
            && self.unobstructed
            && ((self.in_range && self.in_cone) || self.in_near_sense)
    }

    /// Everything that keeps the target from being seen. There is nothing if it is seen. Of the
    /// things in the way, it names the nearest.
    pub fn reasons(&self) -> impl Iterator<Item = Reason> + use<> {
        let needs_eyes = !self.in_near_sense;
        let is_shortened = needs_eyes && !self.in_range && self.within_full_range;
        [
            (Reason::OutOfRange, needs_eyes && !self.within_full_range),
            (Reason::Darkness, is_shortened && self.is_too_dark),
            (Reason::Concealment, is_shortened && self.concealment > 0.0),
            (Reason::Haze, is_shortened && self.haze > 0.0),
            (Reason::OutsideCone, needs_eyes && !self.in_cone),
            (self.obstacle, !self.unobstructed),
            (Reason::NotNoticed, !self.is_noticed),
            (Reason::Hidden, self.is_hidden),
        ]
        .into_iter()
        .filter_map(|(reason, applies)| applies.then_some(reason))
    }
}
