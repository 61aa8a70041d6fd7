use bevy::prelude::*;

use super::{
    Sight,
    story::{Meter, Reaction, Story},
};
use crate::{
    obstacles::BlockerKind,
    schedule::clock::SightClock,
    sight::{
        TargetState, TeamMask,
        rule::{Part, Reach, Rule, Verdict},
    },
    space::{MapTile, SightPlane, SpaceId},
};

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
    pub(super) within_full_range: bool,
    pub(super) is_too_dark: bool,
    /// It means nothing while the way is clear.
    pub(super) obstacle: Reason,
    pub(super) story: Story,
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
            let aim = part.aim(target, part.centre);
            let reach = rule.reach(&aim, rule.concealment_of(target));
            let is_part_clear = rule.is_part_clear(target, &part)
                && rule.foliage_before(&aim).is_none()
                && rule.brush_around(&aim).is_none();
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
            return self.reach(&target.aim(), self.concealment_of(target));
        }
        Attempt::best(*self, target).reach
    }
}

impl Explanation {
    pub(super) fn new(sight: &Sight, rule: Rule, target: &TargetState, pair: [Entity; 2]) -> Self {
        let Rule { vision, around, .. } = rule;
        let spaces = &sight.environment.spaces;
        let alliances = &sight.teams.alliances;
        let is_sensed = sight.is_sensed(pair[0], pair[1], target);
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
        let foliage = rule.foliage_before(&part.aim(target, part.centre)).filter(|(cell, _)| {
            let share = (cell - vision.cell()).as_vec2().length()
                / (part.cell - vision.cell()).as_vec2().length();
            blocker.is_none_or(|blocker| share < blocker.share)
        });
        let on_line = blocker.map(|blocker| vision.point().lerp(point, blocker.share));
        let blocked_at = foliage.map(|(cell, _)| cell.as_vec2()).or(on_line);
        let foliage = foliage.map(|(cell, entity)| (Reason::Foliage, Some(cell), Some(entity)));
        let brush = rule.brush_around(&part.aim(target, part.centre));
        let brush = brush.map(|entity| (Reason::Brush, Some(part.cell), Some(entity)));
        let sharing = &sight.teams.sharing;
        let sees_all = sharing.seeing_all.contains(vision.team);
        let usual_vision = sight.observers.get(pair[0]).map(|state| state.vision);
        let (obstacle, blocking_cell, blocking_entity) =
            foliage.or(obstacle).or(brush).unwrap_or((Reason::Wall, None, None));
        let blocking_space = blocker
            .filter(|_| foliage.is_none())
            .and_then(|blocker| blocker.space)
            .unwrap_or(vision.space);
        let stack = &spaces[vision.space].stack;
        let own_storey =
            stack.storeys.iter().find(|storey| storey.storeys_up == vision.viewpoint.storeys_up);
        let is_too_steep = !verdict.in_cone
            && rule.judge(&Reach { blind_range: 0.0, ..reach }, &part, point).in_cone;
        // Seen from above, z is to the right of x.
        let is_left_handed = spaces.plane == SightPlane::XZ && !around.layout.is_mirrored();
        Self {
            in_range: verdict.in_range,
            in_cone: verdict.in_cone,
            unobstructed: best.is_unobstructed,
            in_near_sense: verdict.in_near_sense,
            blocking_tile: blocking_cell.and_then(|cell| spaces.map_tile_at(blocking_space, cell)),
            blocking_position: blocking_cell
                .map(|cell| spaces[blocking_space].layout.to_world(cell.as_vec2())),
            blocking_entity,
            obstacle,
            is_noticed: vision.attention.notices(target.layers),
            is_hidden: rule.is_kept_from(target),
            is_revealed: sees_all
                || around.bends.overrides.of(target).revealed_to.contains(vision.team),
            is_enemy: vision.attention.is_enemy(vision.team, target, alliances),
            conspicuousness: target.conspicuousness,
            is_sensed,
            fill_rate: None,
            blocked_at: blocked_at.map(|point| around.layout.to_world(point)),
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
            is_too_dark: reach.light < 1.0 && vision.dark_range < vision.range,
            story: Story {
                observer: sight.inspector.label(pair[0]),
                target: sight.inspector.label(pair[1]),
                blocker: blocking_entity.map(|entity| sight.inspector.label(entity)),
                space: (vision.space != SpaceId::OPEN_GROUND)
                    .then(|| spaces[vision.space].key.clone()),
                own_storey: own_storey
                    .filter(|storey| storey.space != vision.space)
                    .map(|storey| spaces[storey.space].key.clone()),
                blocking_storey: stack.has_others().then(|| spaces[blocking_space].key.clone()),
                vertical_angles: is_too_steep.then(|| {
                    let gap = reach.blind_range * vision.steepest;
                    [ops::atan2(gap, on_ground.length()), ops::atan(vision.steepest)]
                }),
                teams: [vision.team, target.team],
                is_neutral: target.is_neutral,
                layers: target.layers,
                noticed_layers: vision.attention.noticed_layers(),
                half_fov: vision.cone.map(|_| vision.fov / 2.0),
                sees_all,
                is_in_true_sight: rule.concealment_of(target) < target.concealment,
                is_kept: !vision.viewpoint.is_flare
                    && usual_vision
                        .is_some_and(|usual| usual.range < vision.range || usual.fov < vision.fov),
                given_to: TeamMask(
                    sharing.audience_of(vision.team).0 & !alliances.side_of(vision.team).0,
                ),
                withheld_from: TeamMask(
                    alliances.side_of(vision.team).0 & !sharing.audience_of(vision.team).0,
                ),
                reaction: None,
            },
        }
    }

    /// Adds what comes of the sight: the tag, the events and the meter.
    pub(super) fn add_reaction(
        &mut self,
        sight: &Sight,
        rule: Rule,
        body: &TargetState,
        [observer, target]: [Entity; 2],
    ) {
        let facts = sight.inspector.facts.get(observer).ok();
        let with_meters = facts.as_ref().filter(|facts| facts.has_awareness);
        let meter = with_meters.and_then(|facts| facts.tuning).map(|tuning| {
            if !tuning.is_sound {
                return Meter::Faulty(sight.inspector.meter_fault(observer).unwrap_or_default());
            }
            Meter::Filling {
                best_rate: tuning.best_rate(),
                factors: tuning.factors(&rule, body, target),
                is_paused: sight
                    .time
                    .as_deref()
                    .map(Time::context)
                    .is_some_and(SightClock::is_paused),
            }
        });
        let fills = self.is_seen() && self.is_enemy && observer != target;
        self.fill_rate = meter.as_ref().map(|meter| if fills { meter.rate() } else { 0.0 });
        let local = sight.teams.local;
        self.story.reaction = Some(Reaction {
            has_list: facts.is_some_and(|facts| facts.has_list),
            other_local_team: (!sight.teams.sharing.audience_of(rule.vision.team).contains(local))
                .then_some(local),
            meter,
        });
    }

    /// Whether the observer sees the target.
    pub fn is_seen(&self) -> bool {
        self.is_noticed
            && !self.is_hidden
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
            (Reason::Hidden, self.is_hidden),
        ]
        .into_iter()
        .filter_map(|(reason, applies)| applies.then_some(reason))
    }
}
