//! Takes the steps of the rule for one observer and one target, and records the result of each.

use bevy::prelude::*;

use super::{
    Explanation, Reason,
    story::{Meter, Reaction, Story},
};
use crate::{
    obstacles::Blocker,
    sight::{
        Sight, TargetState, TeamMask,
        rule::{Part, Reach, Rule, Verdict},
    },
    space::{SightPlane, SpaceId},
};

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
                this.is_seen()
            })
        });
        best.expect("the target's own position is always tried")
    }

    /// Orders attempts. One that is seen is best, and then the one that passes the most tests.
    fn score(&self) -> (bool, usize) {
        let tests = [self.verdict.in_range, self.verdict.in_cone, self.is_unobstructed];
        (self.is_seen(), tests.into_iter().filter(|&passed| passed).count())
    }

    fn is_seen(&self) -> bool {
        self.verdict.passes() && self.is_unobstructed
    }

    /// The first wall, shape, floor or ground on the way to its point.
    fn first_blocker(&self, rule: Rule, target: &TargetState) -> Option<Blocker> {
        if self.is_unobstructed {
            return None;
        }
        let from = &rule.vision.viewpoint;
        let blocker_before =
            |point| rule.around.obstacles.first_blocker(from, &self.part.aim(target, point));
        if from.is_exact()
            && let Some(blocker) = blocker_before(self.point)
        {
            return Some(blocker);
        }
        blocker_before(self.part.centre)
    }
}

/// The nearest thing in the way of an attempt. With nothing in the way, its options are all `None`.
struct Obstruction {
    reason: Reason,
    /// The space of `cell`, which may be another storey than the target's.
    space: SpaceId,
    cell: Option<IVec2>,
    entity: Option<Entity>,
    /// Where the line meets it, in lattice coordinates.
    point: Option<Vec2>,
}

impl Obstruction {
    fn find(rule: Rule, target: &TargetState, attempt: &Attempt) -> Self {
        let vision = rule.vision;
        let part = attempt.part;
        let aim = part.aim(target, part.centre);
        let blocker = attempt.first_blocker(rule, target);

        if let Some((cell, entity)) = rule.foliage_before(&aim) {
            let share = (cell - vision.cell()).as_vec2().length()
                / (part.cell - vision.cell()).as_vec2().length();
            if blocker.is_none_or(|blocker| share < blocker.share) {
                return Self {
                    reason: Reason::Foliage,
                    space: vision.space,
                    cell: Some(cell),
                    entity: Some(entity),
                    point: Some(cell.as_vec2()),
                };
            }
        }
        if let Some(blocker) = blocker {
            return Self {
                reason: blocker.kind.into(),
                space: blocker.space.unwrap_or(vision.space),
                cell: blocker.cell,
                entity: blocker.entity,
                point: Some(vision.point().lerp(attempt.point, blocker.share)),
            };
        }

        let nothing = Self {
            reason: Reason::Wall,
            space: vision.space,
            cell: None,
            entity: None,
            point: None,
        };
        match rule.brush_around(&aim) {
            Some(entity) => Self {
                reason: Reason::Brush,
                cell: Some(part.cell),
                entity: Some(entity),
                ..nothing
            },
            None => nothing,
        }
    }
}

/// For a target that is outside only the vertical angle: its angle, and half the vertical field of view.
fn vertical_angles(rule: Rule, target: &TargetState, attempt: &Attempt) -> Option<[f32; 2]> {
    let Attempt { part, point, reach, verdict, .. } = *attempt;
    let at_any_height = Reach { blind_range: 0.0, ..reach };
    if verdict.in_cone || !rule.judge(&at_any_height, &part, point).in_cone {
        return None;
    }
    let vision = rule.vision;
    let distance = vision.lattice.to_ground(target.position.point - vision.point()).length();
    let gap = reach.blind_range * vision.steepest;
    Some([ops::atan2(gap, distance), ops::atan(vision.steepest)])
}

impl Story {
    fn new(
        sight: &Sight,
        rule: Rule,
        body: &TargetState,
        [observer, target]: [Entity; 2],
        attempt: &Attempt,
        obstruction: &Obstruction,
    ) -> Self {
        let vision = rule.vision;
        let spaces = &sight.environment.spaces;
        let key_of = |space: SpaceId| spaces[space].key.clone();
        let stack = &spaces[vision.space].stack;
        let own_storey =
            stack.storeys.iter().find(|storey| storey.storeys_up == vision.viewpoint.storeys_up);

        // The rule has a wider vision than the observer only for a target that `LoseSight` keeps.
        let is_widened = sight.observers.get(observer).is_some_and(|usual| {
            usual.vision.range < vision.range || usual.vision.fov < vision.fov
        });
        let audience = sight.teams.sharing.audience_of(vision.team);
        let allies = sight.teams.alliances.side_of(vision.team);

        Self {
            observer: sight.inspector.label(observer),
            target: sight.inspector.label(target),
            blocker: obstruction.entity.map(|entity| sight.inspector.label(entity)),
            space: (vision.space != SpaceId::OPEN_GROUND).then(|| key_of(vision.space)),
            own_storey: own_storey
                .filter(|storey| storey.space != vision.space)
                .map(|storey| key_of(storey.space)),
            blocking_storey: stack.has_others().then(|| key_of(obstruction.space)),
            vertical_angles: vertical_angles(rule, body, attempt),
            teams: [vision.team, body.team],
            is_neutral: body.is_neutral,
            layers: body.layers,
            noticed_layers: vision.attention.noticed_layers(),
            half_fov: vision.cone.map(|_| vision.fov / 2.0),
            sees_all: sight.teams.sharing.seeing_all.contains(vision.team),
            is_in_true_sight: rule.concealment_of(body) < body.concealment,
            is_kept: is_widened && !vision.viewpoint.is_flare,
            given_to: TeamMask(audience.0 & !allies.0),
            withheld_from: TeamMask(allies.0 & !audience.0),
            reaction: None,
        }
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
    /// `pair` has the entities of the observer and the target.
    pub(in crate::sight::query) fn new(
        sight: &Sight,
        rule: Rule,
        target: &TargetState,
        pair: [Entity; 2],
    ) -> Self {
        let Rule { vision, around, .. } = rule;
        let spaces = &sight.environment.spaces;
        let alliances = &sight.teams.alliances;
        let is_sensed = sight.is_sensed(pair[0], pair[1], target);

        let target = &*rule.best_copy(target);
        let best = Attempt::best(rule, target);
        let obstruction = Obstruction::find(rule, target, &best);
        let story = Story::new(sight, rule, target, pair, &best, &obstruction);

        let Attempt { part, point, reach, verdict, is_unobstructed } = best;
        let at_best = Reach { range: vision.range, ..reach };
        let offset = target.position.point - vision.point();
        let on_ground = vision.lattice.to_ground(offset);
        // Seen from above, z is to the right of x.
        let is_left_handed = spaces.plane == SightPlane::XZ && !around.layout.is_mirrored();
        Self {
            in_range: verdict.in_range,
            in_cone: verdict.in_cone,
            unobstructed: is_unobstructed,
            in_near_sense: verdict.in_near_sense,
            blocking_tile: obstruction
                .cell
                .and_then(|cell| spaces.map_tile_at(obstruction.space, cell)),
            blocking_position: obstruction
                .cell
                .map(|cell| spaces[obstruction.space].layout.to_world(cell.as_vec2())),
            blocking_entity: obstruction.entity,
            obstacle: obstruction.reason,
            is_noticed: vision.attention.notices(target.layers),
            is_hidden: rule.is_kept_from(target),
            is_revealed: story.sees_all
                || around.bends.overrides.of(target).revealed_to.contains(vision.team),
            is_enemy: vision.attention.is_enemy(vision.team, target, alliances),
            conspicuousness: target.conspicuousness,
            is_sensed,
            fill_rate: None,
            blocked_at: obstruction.point.map(|point| around.layout.to_world(point)),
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
            story,
        }
    }

    /// Adds what comes of the sight: the tag, the events and the meter.
    pub(in crate::sight::query) fn add_reaction(
        &mut self,
        sight: &Sight,
        rule: Rule,
        body: &TargetState,
        [observer, target]: [Entity; 2],
    ) {
        let facts = sight.inspector.facts.get(observer).ok();
        let has_meters = facts.as_ref().is_some_and(|facts| facts.has_awareness);
        let meter = match facts.as_ref().and_then(|facts| facts.tuning) {
            Some(tuning) if has_meters && tuning.is_valid => Some(Meter::Filling {
                best_rate: tuning.best_rate(),
                factors: tuning.factors(&rule, body, target),
                is_paused: sight.time.as_ref().is_some_and(|time| time.context().is_paused()),
            }),
            Some(_) if has_meters => {
                Some(Meter::Faulty(sight.inspector.meter_fault(observer).unwrap_or_default()))
            }
            _ => None,
        };
        let fills = self.is_seen() && self.is_enemy && observer != target;
        self.fill_rate = meter.as_ref().map(|meter| if fills { meter.rate() } else { 0.0 });

        let local = sight.teams.local;
        let reaches_local_team = sight.teams.sharing.audience_of(rule.vision.team).contains(local);
        self.story.reaction = Some(Reaction {
            has_list: facts.is_some_and(|facts| facts.has_list),
            other_local_team: if reaches_local_team { None } else { Some(local) },
            meter,
        });
    }
}
