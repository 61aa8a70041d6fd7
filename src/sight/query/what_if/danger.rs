//! Where in an area a team would see a unit, and how fast that would alarm it.
//!
//! A unit that changes nothing around it is tested a block at a time, against the views that the observers
//! already have. Any other unit, such as one that carries a lamp in the dark, gets a trial on each cell.

use bevy::{platform::collections::HashMap, prelude::*};

use super::trial::Mover;
use crate::{
    grid::{Bounds, SparseSet, bit_of, block_cells},
    knowledge::{Area, MeterTuning},
    sight::{
        Coordinates, ObserverState, Role, Rule, Sight, SightError, SightPoint, TargetState, Team,
        rule::SMALL_RADIUS,
    },
    space::{Layout, SightPlane, SpaceId, SpaceKey},
};

/// For each tile of an area, whether a team would see one unit there, and how fast a meter would fill. It comes from
/// [`Sight::danger_map`].
///
/// It borrows nothing, so you can keep it or send it to another thread. Use it for the costs of any pathfinding crate:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn cost_of_step(danger: &DangerMap, onto: UVec2) -> u32 {
///     match (danger.is_seen(onto), danger.fill_rate(onto)) {
///         (Some(true), Some(rate)) => 5 + (20.0 * rate) as u32,
///         _ => 1,
///     }
/// }
/// ```
#[derive(Clone)]
pub struct DangerMap {
    space: SpaceKey,
    layout: Layout,
    plane: SightPlane,
    /// The cells of the area.
    cells: SparseSet,
    seen: SparseSet,
    /// The fill rate on each cell, for the blocks in which a meter would fill.
    rates: HashMap<IVec2, [f32; 64]>,
}

impl std::fmt::Debug for DangerMap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} of {} tiles are seen on {:?}",
            self.seen.count(),
            self.cells.count(),
            self.space.name()
        )
    }
}

/// The index of a cell among the 64 of its block.
fn index_in_block(cell: IVec2) -> usize {
    bit_of(cell).trailing_zeros() as usize
}

impl DangerMap {
    /// Whether the team would see the unit on a tile, or on the tile at a world position. It is `None` outside the area.
    ///
    /// A bare tile is on the map of the area.
    pub fn is_seen<'a>(&self, place: impl Into<SightPoint<'a>>) -> Option<bool> {
        Some(self.seen.contains(self.cell_at(place.into())?))
    }

    /// What the fastest of the team's [`Awareness`](crate::Awareness) meters would gain in a second there. It is 0
    /// where no observer with a meter would see the unit, and `None` outside the area.
    pub fn fill_rate<'a>(&self, place: impl Into<SightPoint<'a>>) -> Option<f32> {
        let cell = self.cell_at(place.into())?;
        Some(self.rates.get(&(cell >> 3)).map_or(0.0, |rates| rates[index_in_block(cell)]))
    }

    /// The cell of the area that a place is on, if any.
    fn cell_at(&self, place: SightPoint) -> Option<IVec2> {
        let under = |world: Vec2| {
            let cell = self.layout.try_snap(self.layout.to_lattice(world))?.cell;
            Some(cell - self.layout.lap_of(cell))
        };
        let (coordinates, map) = place.into_parts();
        if map.is_some_and(|name| name != &**self.space.name()) {
            return None;
        }
        let cell = match coordinates {
            Coordinates::World(world) => under(world)?,
            Coordinates::WorldIn3d(world) => under(self.plane.project(world))?,
            Coordinates::Tile(tile)
                if tile.space_name().is_some_and(|name| name != &**self.space.name()) =>
            {
                return None;
            }
            Coordinates::Tile(tile) => {
                tile.world_cell().or_else(|| Some(self.layout.point_on(*tile)?.cell))?
            }
            Coordinates::Entity(_) => return None,
        };
        self.cells.contains(cell).then_some(cell)
    }

    fn raise_rate(&mut self, cell: IVec2, rate: f32) {
        let known = &mut self.rates.entry(cell >> 3).or_insert([0.0; 64])[index_in_block(cell)];
        *known = known.max(rate);
    }
}

impl Sight<'_, '_> {
    /// What [`who_would_see`](Self::who_would_see) says of a unit on each tile of an area, for one team and those whose
    /// sight it shares.
    ///
    /// An area of bare tiles or of positions is on the unit's map. In a world it covers what is loaded.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn plan(sight: &Sight, thief: Entity) -> Result<DangerMap> {
    ///     Ok(sight.danger_map(thief, Team(1), Area::Circle(sight.tile_at(thief)?, 20.0))?)
    /// }
    /// ```
    #[doc(alias = "threat map", alias = "influence map", alias = "cost grid")]
    pub fn danger_map(
        &self,
        unit: Entity,
        team: Team,
        area: Area,
    ) -> Result<DangerMap, SightError> {
        if !team.is_valid() {
            return Err(SightError::BadTeam(team));
        }
        let now = self.target(unit)?;
        let mover = Mover::new(self, unit, Role::Target)?;
        let (space, cells) = self.cells_of(&area, Some(now.space))?;
        let spaces = &self.environment.spaces;
        let bounds = Bounds::enclosing(cells.blocks().map(|(block, _)| block)).cells_of_blocks();

        let mut danger = DangerMap {
            space: spaces[space].key.clone(),
            layout: spaces[space].layout,
            plane: spaces.plane,
            cells,
            seen: default(),
            rates: default(),
        };

        let body = TargetState { space, covered: default(), ..*now };
        let fixed_answer = self.fixed_answer(&body, team);
        if fixed_answer != Some(false) {
            let watchers =
                self.watchers_of(team, space, bounds.grown(mover.reach(now)), Some(unit));
            let is_kept = watchers
                .iter()
                .any(|&(observer, _)| self.environment.bends.kept.has([observer, unit]));
            if mover.is_bare_in(space) && !is_kept {
                self.add_danger_by_blocks(&mover, &body, &watchers, bounds, &mut danger);
            } else {
                self.add_danger_by_trials(&mover, &body, &watchers, &mut danger);
            }
        }
        if fixed_answer == Some(true) {
            danger.seen = danger.cells.clone();
        }
        Ok(danger)
    }

    /// Whether a team sees a target, if an override or `SharedSight` settles that wherever the
    /// target is.
    pub(super) fn fixed_answer(&self, body: &TargetState, team: Team) -> Option<bool> {
        let orders = self.environment.bends.overrides.of(body);
        if orders.revealed_to.contains(team) || self.teams.sharing.seeing_all.contains(team) {
            return Some(true);
        }
        if orders.hidden_from.contains(team) { Some(false) } else { None }
    }

    /// The observers that a team sees through, and that may see a unit or a plain point in an area.
    pub(super) fn watchers_of(
        &self,
        team: Team,
        space: SpaceId,
        area: Bounds,
        unit: Option<Entity>,
    ) -> Vec<(Entity, &ObserverState)> {
        let around = self.environment.of(space);
        let sources = self.teams.sharing.sources_of(team);
        let may_see = |&(observer, state): &(Entity, &ObserverState)| {
            let is_kept = || unit.is_some_and(|unit| around.bends.kept.has([observer, unit]));
            sources.contains(state.vision.team)
                && (state.window().overlaps(area) || around.layout.wraps() || is_kept())
        };

        if !self.can_use_block_watchers(space, area, unit) {
            return self.observers_in(space).filter(may_see).collect();
        }
        let mut slots = Vec::new();
        self.environment.views.find(
            [(space, area, sources)].into_iter(),
            &mut Vec::new(),
            &mut slots,
        );
        let watchers = slots.into_iter().map(|slot| {
            (self.observers.entities()[slot as usize], &self.observers.members()[slot as usize])
        });
        watchers.filter(may_see).collect()
    }

    /// Whether the watchers of an area's blocks are all who may see a unit there, and are quick to look up.
    fn can_use_block_watchers(&self, space: SpaceId, area: Bounds, unit: Option<Entity>) -> bool {
        let around = self.environment.of(space);
        let has_few_blocks = area.blocks().area() < self.observers.members().len() as u64;
        if !has_few_blocks || !around.obstacles.is_plain() || around.layout.wraps() {
            return false;
        }
        let Some(unit) = unit else { return true };

        // A watcher has a cell of the block open. That says nothing about a wide body, a body that
        // takes obstacles along, or one that `LoseSight` keeps.
        let is_small = self.targets.get(unit).is_some_and(|body| body.radius <= SMALL_RADIUS);
        let is_kept = around.bends.kept.pairs().any(|(_, target)| target == unit);
        is_small && !is_kept && !self.carries_obstacles(unit)
    }

    fn carries_obstacles(&self, unit: Entity) -> bool {
        Mover::new(self, unit, Role::Target).is_ok_and(|mover| mover.carries_obstacles)
    }

    /// The settings of an observer's meter, if a body would fill it.
    fn meter_for(&self, observer: Entity, rule: &Rule, body: &TargetState) -> Option<&MeterTuning> {
        let facts = self.inspector.facts.get(observer).ok().filter(|facts| facts.has_awareness)?;
        let is_enemy =
            rule.vision.attention.is_enemy(rule.vision.team, body, &self.teams.alliances);
        facts.tuning.filter(|tuning| tuning.is_valid && is_enemy)
    }

    fn add_danger_by_blocks(
        &self,
        mover: &Mover,
        body: &TargetState,
        watchers: &[(Entity, &ObserverState)],
        bounds: Bounds,
        danger: &mut DangerMap,
    ) {
        let mut found = Vec::new();
        for &(observer, state) in watchers {
            if mover.includes(observer) {
                continue;
            }
            let rule = state.rule(&self.environment);
            let meter = self.meter_for(observer, &rule, body);
            // An observer with no meter has nothing to add on a cell that is already seen.
            let wanted = |block| {
                let in_area = danger.cells.word(block);
                if meter.is_some() { in_area } else { in_area & !danger.seen.word(block) }
            };
            rule.for_each_block_showing(body, state.limits, bounds, wanted, |block, cells| {
                found.push((block, cells))
            });

            for (block, cells) in found.drain(..) {
                danger.seen.insert(block, cells);
                let Some(meter) = meter else { continue };
                let best_rate = meter.best_rate();
                let rates = danger.rates.entry(block).or_insert([0.0; 64]);
                for cell in block_cells(block, cells) {
                    let factors =
                        meter.factors(&rule, &rule.standing_on(cell, body), mover.entity());
                    let rate = &mut rates[index_in_block(cell)];
                    *rate = rate.max(best_rate * factors.product());
                }
            }
        }
    }

    fn add_danger_by_trials(
        &self,
        mover: &Mover,
        now: &TargetState,
        watchers: &[(Entity, &ObserverState)],
        danger: &mut DangerMap,
    ) {
        let unit = mover.entity();
        let is_near = |&(observer, state): &(Entity, &ObserverState), cell: IVec2| {
            state.window().grown(mover.reach(now)).contains(cell)
                || danger.layout.wraps()
                || self.environment.bends.kept.has([observer, unit])
        };
        let cells = danger.cells.blocks().flat_map(|(block, word)| block_cells(block, word));
        let watched: Vec<_> =
            cells.filter(|&cell| watchers.iter().any(|watcher| is_near(watcher, cell))).collect();

        for cell in watched {
            mover.try_out(mover.onto_cell(now.space, cell), |trial| {
                let body = trial.body(unit, now);
                trial.for_each_seeing(&body, watchers.iter().copied(), |observer, rule| {
                    danger.seen.insert(cell >> 3, bit_of(cell));
                    if let Some(meter) = self.meter_for(observer, &rule, &body) {
                        let factors = meter.factors(&rule, &body, unit);
                        danger.raise_rate(cell, meter.best_rate() * factors.product());
                    }
                });
            });
        }
    }
}
