use std::fmt;

use bevy::prelude::*;

use crate::{
    obstacles::BlockerKind,
    sight::{
        Alliances, TargetState,
        rule::{Part, Reach, Rule, Verdict},
    },
    space::{SightPlane, Spaces},
};

/// Why an observer does or does not see a target, from [`Sight::explain`](crate::Sight::explain).
///
/// Lengths are in tiles, on the ground. For a target with a size, the verdicts are for the part
/// of it that comes nearest to being seen. `Display` gives it all as one line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The distance is at most [`effective_range`](Self::effective_range).
    pub in_range: bool,
    /// The target is within the field of view.
    pub in_cone: bool,
    /// No wall, shape, cover, ground or foliage is in the way.
    pub unobstructed: bool,
    /// The target is within the [`NearSense`](crate::NearSense), which stands in for range and cone.
    pub in_near_sense: bool,
    /// The tile of the nearest thing in the way. A shape has none, unless it is the edge of a tile.
    pub blocking_tile: Option<UVec2>,
    /// The world position of that tile's centre, which in a world also says what map it is on.
    pub blocking_position: Option<Vec2>,
    /// The [`Opaque`](crate::Opaque), [`Occluder`](crate::Occluder) or [`Foliage`](crate::Foliage) entity that is the nearest thing in the way.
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
    /// How lit the target's tile is, from 0 to 1.
    pub light: f32,
    /// The range that haze uses up on the way.
    pub haze: f32,
    /// The target's concealment, which is 0 to a detector.
    pub concealment: f32,
    /// The target has a layer that the observer [`Notices`](crate::Notices).
    pub is_noticed: bool,
    /// The target is an enemy, and so fills the observer's [`Awareness`](crate::Awareness) while it is seen.
    pub is_enemy: bool,
    /// How [`Conspicuous`](crate::Conspicuous) the target is.
    pub conspicuousness: f32,
    /// The observer's own [`Sense`](crate::Sense) finds the target, whether or not it is seen.
    pub is_sensed: bool,
    within_full_range: bool,
    is_too_dark: bool,
    is_in_world: bool,
    /// It means nothing while the way is clear.
    obstacle: Reason,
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
    /// A wall or a shape is in the way, and would be at any height.
    Wall,
    /// A low wall or shape is in the way. A higher eye or a taller target may clear it.
    Cover,
    /// The ground is in the way: a hill, or the edge of a cliff.
    Ground,
    /// It stands on ground that is above the eye, on a map with [`HighGround`](crate::HighGround).
    HighGround,
    /// Ground of a [`SightWorld`](crate::SightWorld) that is not loaded is in the way.
    Unloaded,
    /// It is behind [`Foliage`](crate::Foliage), or too deep in it.
    Foliage,
    /// It has no layer that the observer [`Notices`](crate::Notices).
    NotNoticed,
}

impl From<BlockerKind> for Reason {
    fn from(kind: BlockerKind) -> Self {
        match kind {
            BlockerKind::Wall => Self::Wall,
            BlockerKind::Cover => Self::Cover,
            BlockerKind::Ground => Self::Ground,
            BlockerKind::HighGround => Self::HighGround,
            BlockerKind::Unloaded => Self::Unloaded,
        }
    }
}

/// Every step of the rule, for one point of a target.
#[derive(Clone, Copy)]
struct Attempt {
    part: Part,
    point: Vec2,
    reach: Reach,
    verdict: Verdict,
    is_unobstructed: bool,
}

impl Attempt {
    /// Takes the steps of [`Rule::sees`], and keeps the point that gets furthest.
    fn best(rule: Rule, target: &TargetState) -> Self {
        let mut best = None::<Self>;
        rule.any_part(target, |&part| {
            let reach = rule.reach(part.cell, target.concealment);
            let is_part_clear =
                rule.is_part_clear(target, &part) && rule.foliage_before(part.cell).is_none();
            rule.any_point(&part, |point| {
                let verdict = rule.judge(&reach, &part, point);
                let is_unobstructed = is_part_clear && rule.is_point_clear(target, &part, point);
                let this = Self { part, point, reach, verdict, is_unobstructed };
                if best.is_none_or(|best| this.score() > best.score()) {
                    best = Some(this);
                }
                this.score().0
            })
        });
        best.expect("the target's own position is always tried")
    }

    /// Whether it is seen, and then how many tests it passes.
    fn score(&self) -> (bool, u8) {
        let passed = [self.verdict.in_range, self.verdict.in_cone, self.is_unobstructed];
        (self.verdict.passes() && self.is_unobstructed, passed.map(u8::from).iter().sum())
    }
}

impl Rule<'_> {
    /// The light, haze and concealment that an [`Explanation`] has, with none of the rest.
    #[inline(always)]
    pub fn conditions_of(&self, target: &TargetState) -> Reach {
        if target.covered.is_empty() {
            return self.reach(target.position.cell, target.concealment);
        }
        Attempt::best(*self, target).reach
    }
}

impl Explanation {
    pub(super) fn new(
        rule: Rule,
        target: &TargetState,
        spaces: &Spaces,
        alliances: &Alliances,
    ) -> Self {
        let Rule { vision, around, .. } = rule;
        let target = &*rule.best_copy(target);
        let best @ Attempt { part, point, reach, verdict, .. } = Attempt::best(rule, target);
        let tested = vision.viewpoint.is_exact().then_some(point).into_iter().chain([part.centre]);
        let blocker = (tested.take_while(|_| !best.is_unobstructed)).find_map(|point| {
            around.obstacles.first_blocker(&vision.viewpoint, &part.aim(target, point))
        });
        let at_best = Reach { range: vision.range, ..reach };
        let offset = target.position.point - vision.point();
        let on_ground = vision.lattice.to_ground(offset);
        let obstacle = blocker.map(|blocker| (blocker.kind.into(), blocker.cell, blocker.entity));
        let foliage = rule.foliage_before(part.cell).filter(|(cell, _)| {
            let share = (cell - vision.cell()).as_vec2().length()
                / (part.cell - vision.cell()).as_vec2().length();
            blocker.is_none_or(|blocker| share < blocker.share)
        });
        let foliage = foliage.map(|(cell, entity)| (Reason::Foliage, Some(cell), Some(entity)));
        let (obstacle, blocking_cell, blocking_entity) =
            foliage.or(obstacle).unwrap_or((Reason::Wall, None, None));
        // Seen from above, z is to the right of x.
        let is_left_handed = spaces.plane == SightPlane::XZ && !around.layout.is_mirrored();
        Self {
            in_range: verdict.in_range,
            in_cone: verdict.in_cone,
            unobstructed: best.is_unobstructed,
            in_near_sense: verdict.in_near_sense,
            blocking_tile: blocking_cell
                .and_then(|cell| Some(spaces.tile_at(vision.space, cell)?.1)),
            blocking_position: blocking_cell.map(|cell| around.layout.to_world(cell.as_vec2())),
            blocking_entity,
            obstacle,
            is_noticed: vision.attention.notices(target.layers),
            is_enemy: vision.attention.is_enemy(vision.team, target, alliances),
            conspicuousness: target.conspicuousness,
            is_sensed: false,
            forward: vision.facing.dot(on_ground),
            left: vision.facing.perp_dot(on_ground) * if is_left_handed { -1.0 } else { 1.0 },
            distance_squared: on_ground.length_squared(),
            distance: vision.metric.length(vision.lattice, offset),
            range: vision.range,
            effective_range: reach.range,
            light: reach.light,
            haze: reach.haze,
            concealment: reach.concealment,
            within_full_range: rule.judge(&at_best, &part, point).in_range,
            is_in_world: spaces[vision.space].is_world(),
            is_too_dark: reach.light < 1.0 && vision.dark_range < vision.range,
        }
    }

    /// Whether the observer sees the target.
    pub fn is_seen(&self) -> bool {
        self.is_noticed
            && self.unobstructed
            && (self.in_range && self.in_cone || self.in_near_sense)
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
        let notes = [
            (self.in_near_sense, "within the near sense"),
            (!self.is_noticed, "on no layer that is noticed"),
            (self.is_sensed, "sensed"),
        ];
        for (_, note) in notes.iter().filter(|note| note.0) {
            write!(f, ", {note}")?;
        }
        if self.unobstructed {
            return write!(f, ", no wall in the way");
        }
        let blocked = match self.obstacle {
            Reason::Unloaded => return write!(f, ", behind ground that is not loaded"),
            Reason::Cover => "behind cover",
            Reason::Foliage => "behind foliage",
            Reason::Ground => "behind the ground",
            Reason::HighGround => "on high ground",
            _ => "blocked",
        };
        // A tile of a chunk does not say which chunk that is.
        if let Some(Vec2 { x, y }) = self.blocking_position.filter(|_| self.is_in_world) {
            return write!(f, ", {blocked} at the position ({x:.1}, {y:.1})");
        }
        match (self.blocking_tile, self.blocking_entity) {
            (Some(tile), _) => write!(f, ", {blocked} at ({}, {})", tile.x, tile.y),
            (None, Some(entity)) => write!(f, ", {blocked} at entity {entity}"),
            (None, None) => write!(f, ", blocked by walls"),
        }
    }
}
