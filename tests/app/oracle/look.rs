//! What one observer sees of a tile or a body.

use std::f64::consts::TAU;

use bevy::{math::DVec2, platform::collections::HashSet};

use super::{
    Answer, Oracle,
    obstacles::Lines,
    rays,
    rule::{Glow, radius_of},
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

    /// False only for a cell that walls hide.
    pub fn may_be_open(&self, cell: IVec2) -> bool {
        let is_deep = self.map.floor_height.is_some() || !self.map.openings.is_empty();
        is_deep || self.eye.open.as_ref().is_none_or(|open| open.contains(&cell))
    }

    pub fn sees_tile(&self, cell: IVec2) -> Answer {
        let offset = self.map.grid.centre(cell - self.unit.eye.cell);
        if self.map.grid.distance(self.eye.observer.metric, offset) > self.longest_range() + 1.0 {
            return Answer::No;
        }
        let lines = Lines::new(&self.oracle.scene, self.unit, None, cell, 0.0);
        match (self.reaches_tile(&lines, None, 0.0), &self.eye.open) {
            (answer @ Answer::No, _) | (answer, None) => answer,
            (answer, Some(open)) => answer.min(lines.by_cells(self.map.grid.centre(cell), open)),
        }
    }

    /// The tests of shapes and heights, for the centre of a target or of a tile that it covers.
    pub fn past_obstacles(&self, lines: &Lines, centre: DVec2) -> Answer {
        match (&self.eye.open, self.eye.is_exact) {
            (None, _) => Answer::Yes,
            (_, true) => lines.exactly(centre, 3e-3),
            (Some(open), false) => lines.by_cells(centre, open),
        }
    }

    /// A wall looks lit only across a floor beside it that lies towards both the lamp and the eye.
    /// Gives the least and the most light on a point of a cell.
    fn light(&self, cell: IVec2, point: DVec2, target: Option<&Unit>) -> [f64; 2] {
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
        let is_on_floor = !self.map.blocks(cell, Entity::PLACEHOLDER);
        let shapes = || self.map.shapes_around([point; 2], 1.5).filter(|_| is_on_floor);
        let is_cut = [1e-4, 3e-3].map(|reach| {
            target.is_some() && shapes().any(|shape| shape.touches(grid, cell, reach))
        });
        // What is in a shape is lit by the side that faces the eye, which a test of its own checks.
        let is_in_shape = shapes().any(|shape| {
            shape.height.is_none()
                && (shape.contains(point) || shape.distance_to_outline(point) < 3e-3)
        });
        let reaches = |glow: &Glow| {
            let lamp = &self.oracle.scene.units[glow.lamp];
            let reaches_point = || {
                let lines = Lines::new(&self.oracle.scene, lamp, None, cell, 1.0);
                let lines = lines
                    .past_shape_of(target.map_or(Entity::PLACEHOLDER, |target| target.entity.id()));
                lines.past_shapes_by_cells(point).min(glow.is_in_beam)
            };
            match is_cut {
                _ if !shows(lamp) => Answer::No,
                _ if is_in_shape => glow.reaches_centre.max(reaches_point()).min(Answer::Either),
                [true, _] => reaches_point(),
                [false, true] if reaches_point() != glow.reaches_centre => Answer::Either,
                _ => glow.reaches_centre,
            }
        };
        let mut levels = [self.map.ambient; 2];
        for glow in self.oracle.light.get(&(self.unit.map, cell)).into_iter().flatten() {
            let answer = reaches(glow);
            for (level, least) in levels.iter_mut().zip([Answer::Yes, Answer::Either]) {
                *level = level.max(if answer >= least { glow.level } else { 0.0 });
            }
        }
        levels
    }

    /// What is left of the range and of the near sense towards the end of some lines: at least, and at most.
    fn ranges(
        &self,
        lines: &Lines,
        point: DVec2,
        target: Option<&Unit>,
        concealment: f64,
    ) -> [[f64; 2]; 2] {
        let Eye { range, dark_range, near_range, is_flare, .. } = *self.eye;
        let (lights, haze) = if is_flare {
            ([1.0; 2], 0.0)
        } else {
            (self.light(lines.cell, point, target), lines.haze())
        };
        let is_hidden = !is_flare && lines.is_behind_foliage();
        lights.map(|light| {
            let lit_range = range.min(dark_range + (range - dark_range) * light);
            [Some(lit_range), near_range].map(|range| match range {
                Some(range) if concealment < 1.0 && !is_hidden => {
                    range * (1.0 - concealment) - haze
                }
                _ => f64::MIN,
            })
        })
    }

    /// Whether any part of the height of a body is within the vertical angle.
    fn is_level_enough(&self, lines: &Lines, distance: f64, margin: f64) -> bool {
        let perception = self.unit.entity.get::<Perception>().copied().unwrap_or_default();
        let [eye, top] = lines.heights;
        let gap = (eye - top).max(lines.end_ground() - eye);
        self.eye.is_flare
            || gap <= 0.0
            || gap.atan2(distance + margin) <= f64::from(perception.vertical_fov) / 2.0 + margin
    }

    fn passes_range_and_cone(
        &self,
        lines: &Lines,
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
        distance <= range + slack && in_cone && self.is_level_enough(lines, offset.length(), margin)
            || distance <= near_range + slack
    }

    /// `target` is the one that covers the tile, if any.
    pub fn reaches_tile(&self, lines: &Lines, target: Option<&Unit>, concealment: f64) -> Answer {
        let offset = self.map.grid.centre(lines.cell - self.unit.eye.cell);
        let ranges = self.ranges(lines, self.map.grid.centre(lines.cell), target, concealment);
        Answer::within(2e-3, |margin| {
            self.passes_range_and_cone(lines, offset, ranges[usize::from(margin > 0.0)], margin)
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
            return self.may_be_open(cell);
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
        let lines = Lines::new(&self.oracle.scene, self.unit, Some(target), cell, radius);
        let ranges = self.ranges(&lines, centre, Some(target), concealment);
        let at_centre = self.past_obstacles(&lines, centre);
        // The nearest part of a disc in any direction is on its rim, or is the eye itself.
        let samples = (radius * 400.0) as u32;
        let rim =
            (0..samples).map(|step| DVec2::from_angle(TAU * f64::from(step) / f64::from(samples)));
        let walls = self.walls_near(cell, radius);
        Answer::within(if radius > 0.0 { 0.02 } else { 2e-3 }, |margin| {
            let ranges = ranges[usize::from(margin > 0.0)];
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
                self.passes_range_and_cone(&lines, point - from, ranges, margin)
                    && (lines.is_deep() || self.is_clear(cell, point, target, &walls, margin))
                    && is_past_obstacles(point)
            })
        })
    }
}
