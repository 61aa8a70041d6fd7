//! What one observer sees of a tile or a body.

use std::f64::consts::TAU;

use bevy::{
    math::DVec2,
    platform::collections::{HashMap, HashSet},
};

use super::{
    Answer, Oracle,
    obstacles::Lines,
    rays,
    rule::radius_of,
    scene::{Map, Unit},
};
use crate::harness::*;

pub(super) struct Eye {
    pub unit: usize,
    pub observer: Observer,
    pub range: f64,
    pub near_range: Option<f64>,
    pub dark_range: f64,
    pub is_flare: bool,
    pub is_exact: bool,
    /// `None` if walls do nothing to it.
    pub open: Option<HashSet<IVec2>>,
}

/// One observer, looking.
pub(super) struct Look<'a> {
    pub oracle: &'a Oracle<'a>,
    pub eye: &'a Eye,
    pub unit: &'a Unit<'a>,
    pub map: &'a Map<'a>,
}

impl Look<'_> {
    pub fn longest_range(&self) -> f64 {
        self.eye.range.max(self.eye.near_range.unwrap_or(0.0))
    }

    pub fn is_open(&self, cell: IVec2) -> bool {
        self.eye.open.as_ref().is_none_or(|open| open.contains(&cell))
    }

    pub fn sees_open_tile(&self, cell: IVec2) -> Answer {
        let answer = self.reaches_tile(cell, 0.0);
        if answer == Answer::No || self.eye.open.is_none() {
            return answer;
        }
        answer.min(
            Lines::new(self.map, self.unit, None, cell, 0.0).by_cells(self.map.grid.centre(cell)),
        )
    }

    /// The tests of shapes and heights, for the centre of a target or of a tile that it covers.
    pub fn past_obstacles(&self, lines: &Lines, centre: DVec2) -> Answer {
        match (&self.eye.open, self.eye.is_exact) {
            (None, _) => Answer::Yes,
            (_, true) => lines.exactly(centre, 3e-3),
            (_, false) => lines.by_cells(centre),
        }
    }

    /// A wall looks lit only across a floor beside it that lies towards both the lamp and the eye.
    fn light(&self, cell: IVec2, must_be_sure: bool) -> f64 {
        let (grid, from) = (&self.map.grid, self.unit.eye.cell);
        let shows = |lamp: &Unit| {
            let is_floor = |cell| cell == lamp.eye.cell || !self.map.blocks(cell, lamp.entity.id());
            is_floor(cell) || cell == from || {
                let mut lit_sides = grid.neighbours_towards(cell, lamp.eye.cell).into_iter();
                lit_sides.any(|side| {
                    is_floor(side) && grid.neighbours_towards(cell, from).contains(&side)
                })
            }
        };
        let lamps = self.oracle.light.get(&(self.unit.map, cell)).into_iter().flatten();
        let levels = lamps
            .filter(|&&(lamp, _, is_sure)| {
                (is_sure || !must_be_sure) && shows(&self.oracle.scene.units[lamp])
            })
            .map(|lamp| lamp.1);
        levels.fold(self.map.ambient, f64::max)
    }

    fn haze(&self, cell: IVec2) -> f64 {
        let (grid, from) = (&self.map.grid, self.unit.eye.cell);
        let is_between =
            |hazy: &IVec2| hazy.cmpge(from.min(cell)).all() && hazy.cmple(from.max(cell)).all();
        if cell == from || !self.map.haze.keys().any(is_between) {
            return 0.0;
        }
        let step = grid.centre(cell - from).length() / f64::from(grid.steps_between(from, cell));
        let amount = |under: IVec2| {
            let share = if under == from || under == cell { 0.25 } else { 0.5 };
            self.amounts(&self.map.haze, under).sum::<f64>() * share * step
        };
        grid.line(from, cell).into_iter().flatten().map(amount).sum()
    }

    /// Those on a cell that this observer does not see through.
    fn amounts<'b>(
        &'b self,
        all: &'b HashMap<IVec2, Vec<(Entity, f64)>>,
        cell: IVec2,
    ) -> impl Iterator<Item = f64> + 'b {
        let on_cell = all.get(&cell).into_iter().flatten();
        on_cell.filter(|it| !self.map.sees_through(self.unit.entity.id(), it.0)).map(|it| it.1)
    }

    /// The line must be in foliage only at its two ends, and there for less than the depth.
    fn is_behind_foliage(&self, cell: IVec2) -> bool {
        let (grid, from) = (&self.map.grid, self.unit.eye.cell);
        if self.map.foliage.is_empty() || cell == from {
            return false;
        }
        let step = grid.centre(cell - from).length() / f64::from(grid.steps_between(from, cell));
        let depth_on = |cell| self.amounts(&self.map.foliage, cell).reduce(f64::min);
        (0..2).all(|side| {
            let depths =
                Vec::from_iter(grid.line(from, cell).iter().map(|pair| depth_on(pair[side])));
            let runs = depths.split(Option::is_none);
            let is_crossed = runs
                .clone()
                .skip(1)
                .take(runs.count().saturating_sub(2))
                .any(|run| !run.is_empty());
            let used: f64 =
                depths[1..depths.len() - 1].iter().flatten().map(|it| step / it.max(1.0)).sum();
            is_crossed || used > 0.9999
        })
    }

    /// What is left of the range and of the near sense towards a cell. A negative `margin` counts only
    /// the light that is sure.
    fn ranges(&self, cell: IVec2, concealment: f64, margin: f64) -> [f64; 2] {
        let Eye { range, dark_range, near_range, is_flare, .. } = *self.eye;
        let (light, haze) =
            if is_flare { (1.0, 0.0) } else { (self.light(cell, margin < 0.0), self.haze(cell)) };
        let is_hidden = !is_flare && self.is_behind_foliage(cell);
        let lit_range = range.min(dark_range + (range - dark_range) * light);
        [Some(lit_range), near_range].map(|range| match range {
            Some(range) if concealment < 1.0 && !is_hidden => range * (1.0 - concealment) - haze,
            _ => f64::MIN,
        })
    }

    fn passes_range_and_cone(
        &self,
        offset: DVec2,
        [range, near_range]: [f64; 2],
        margin: f64,
    ) -> bool {
        let distance = self.map.grid.distance(self.eye.observer.metric, offset);
        let half_fov = f64::from(self.eye.observer.fov) / 2.0;
        let in_cone = half_fov * 2.0 >= TAU - 1e-6
            || offset.length() <= margin.max(0.0)
            || self.unit.facing.angle_to(offset).abs()
                <= half_fov + margin / offset.length().min(1.0);
        // An edge is inside, so a strict answer gives no distance away.
        let slack = margin.max(1e-6);
        distance <= range + slack && in_cone || distance <= near_range + slack
    }

    pub fn reaches_tile(&self, cell: IVec2, concealment: f64) -> Answer {
        let offset = self.map.grid.centre(cell - self.unit.eye.cell);
        if self.map.grid.distance(self.eye.observer.metric, offset) > self.longest_range() + 1.0 {
            return Answer::No;
        }
        Answer::within(2e-3, |margin| {
            self.passes_range_and_cone(offset, self.ranges(cell, concealment, margin), margin)
        })
    }

    /// The walls that an exact line could meet on its way to within `radius` of a cell.
    pub fn walls_near(&self, cell: IVec2, radius: f64) -> Vec<IVec2> {
        let (from, to) = (self.unit.eye.point, cell.as_dvec2());
        let cells = rays::cells_around(from, to, radius + 1.0).take_while(|_| self.eye.is_exact);
        let beside_line = cells.filter(|&wall| rays::entry(from, to, wall, radius + 1.0).is_some());
        beside_line
            .filter(|&it| it != self.unit.eye.cell && self.map.blocks(it, self.unit.entity.id()))
            .collect()
    }

    /// The test of walls for a point of a target. `cell` is the target's, or one that it covers.
    pub fn is_clear(
        &self,
        cell: IVec2,
        point: DVec2,
        target: &Unit,
        walls: &[IVec2],
        margin: f64,
    ) -> bool {
        if !self.eye.is_exact {
            return self.is_open(cell);
        }
        let first_hit = |is_own: bool, margin| {
            let walls = walls
                .iter()
                .filter(|wall| is_own == (**wall == cell || target.covered.contains(wall)));
            walls
                .filter_map(|&wall| rays::entry(self.unit.eye.point, point, wall, margin))
                .fold(2.0, f64::min)
        };
        first_hit(true, margin) <= first_hit(false, -margin)
    }

    pub fn sees_body(&self, target: &Unit, concealment: f64) -> Answer {
        let (from, centre, cell) = (self.unit.eye.point, target.body.point, target.body.cell);
        let radius = radius_of(target);
        let lines = Lines::new(self.map, self.unit, Some(target), cell, radius);
        let at_centre = self.past_obstacles(&lines, centre);
        // The nearest part of a disc in any direction is on its rim, or is the eye itself.
        let samples = (radius * 400.0) as u32;
        let rim =
            (0..samples).map(|step| DVec2::from_angle(TAU * f64::from(step) / f64::from(samples)));
        let walls = self.walls_near(cell, radius);
        Answer::within(if radius > 0.0 { 0.02 } else { 2e-3 }, |margin| {
            let ranges = self.ranges(cell, concealment, margin);
            let is_past_obstacles = |point: DVec2| {
                let is_on_rim = self.eye.is_exact && point != centre;
                let answer = if is_on_rim { lines.to_rim(point, centre, 0.02) } else { at_centre };
                answer == Answer::Yes || answer == Answer::Either && margin > 0.0
            };
            let eye_itself = (from.distance(centre) <= radius + margin).then_some(from);
            let mut points = [centre]
                .into_iter()
                .chain(eye_itself)
                .chain(rim.clone().map(|it| centre + it * radius));
            points.any(|point| {
                // A point that is no tile centre cannot be exactly on the edge of the range.
                let ranges = ranges.map(|range| range + margin.min(0.0) * f64::from(point != from));
                self.passes_range_and_cone(point - from, ranges, margin)
                    && self.is_clear(cell, point, target, &walls, margin)
                    && is_past_obstacles(point)
            })
        })
    }
}
