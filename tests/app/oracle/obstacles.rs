//! The tests of shapes and heights for one line.

use bevy::math::DVec2;

use super::{
    Answer, rays,
    scene::{Map, Position, Unit},
    shapes::Shape,
};
use crate::harness::*;

/// The lines from one eye or lamp to one tile or target.
pub struct Lines<'a> {
    map: &'a Map<'a>,
    viewer: Entity,
    target: Option<Entity>,
    from: Position,
    cell: IVec2,
    /// The heights of their two ends.
    heights: [f64; 2],
    is_on_high_ground: bool,
    /// The shapes that could matter.
    shapes: Vec<&'a Shape>,
}

pub fn height_of(entity: EntityRef) -> Option<f64> {
    entity.get::<Height>().map(|height| height.0.into())
}

fn sure(is_true: bool) -> Answer {
    if is_true { Answer::Yes } else { Answer::No }
}

/// Whether a line clears a top by this much, give or take `doubt`.
fn clears(room: f64, doubt: f64) -> Answer {
    if room.abs() <= doubt { Answer::Either } else { sure(room > 0.0) }
}

impl<'a> Lines<'a> {
    /// They end within `radius` of `cell`.
    pub fn new(
        map: &'a Map<'a>,
        viewer: &Unit,
        target: Option<&Unit>,
        cell: IVec2,
        radius: f64,
    ) -> Self {
        let (from, id) = (viewer.eye, viewer.entity.id());
        let eye =
            viewer.entity.get::<EyeHeight>().map(|eye| eye.0.into()).or(height_of(viewer.entity));
        let start = map.ground(from.cell) + eye.unwrap_or(1.0);
        let height = target.map(|target| height_of(target.entity).unwrap_or(1.0));
        let end = map.ground(cell) + height.unwrap_or(map.cover(cell, &[id]).max(1.0));
        let hides = |flying: f64| {
            map.ground(cell) > start + 1e-9 && height.is_none_or(|height| height < flying)
        };
        let target = target.map(|target| target.entity.id());
        let is_own = |shape: &Shape| {
            shape.owner.is_some_and(|it| it == id || Some(it) == target || map.sees_through(id, it))
        };
        let line = [from.point, map.grid.centre(cell)];
        let shapes = map.shapes_around(line, radius + 2.5).filter(|it| !is_own(it)).collect();
        let is_on_high_ground = map.flying_height.is_some_and(hides);
        Self {
            map,
            viewer: id,
            target,
            from,
            cell,
            heights: [start, end],
            is_on_high_ground,
            shapes,
        }
    }

    fn height_at(&self, share: f64) -> f64 {
        self.heights[0].lerp(self.heights[1], share)
    }

    /// The test from cell to cell for heights, and to the exact point for shapes.
    pub fn by_cells(&self, point: DVec2) -> Answer {
        let cells = if self.map.is_flat() {
            Vec::new()
        } else {
            self.map.grid.line(self.from.cell, self.cell)
        };
        let is_clear = |side: usize| {
            (1..cells.len().saturating_sub(1)).all(|step| {
                let (cell, share) = (cells[step][side], step as f64 / (cells.len() - 1) as f64);
                self.map.ground(cell) + self.map.cover(cell, &[self.viewer])
                    <= self.height_at(share) + 1e-9
            })
        };
        let line = [self.from.point, point];
        if self.is_on_high_ground || !is_clear(0) && !is_clear(1) {
            return Answer::No;
        }
        self.past_shapes(line, 3e-3).min(self.past_jambs(line))
    }

    /// Both tests along the exact line.
    pub fn exactly(&self, point: DVec2, tolerance: f64) -> Answer {
        let (line, grid) = ([self.from.point, point], &self.map.grid);
        let owners = [self.viewer, self.target.unwrap_or(self.viewer)];
        let cells = rays::cells_around(line[0], line[1], 0.1).take_while(|_| !self.map.is_flat());
        let between = cells.filter(|&cell| cell != self.from.cell && cell != self.cell);
        let answers = between
            .filter(|&cell| rays::entry(line[0], line[1], cell, tolerance).is_some())
            .map(|cell| {
                let top = self.map.ground(cell) + self.map.cover(cell, &owners);
                let rooms = [tolerance, -tolerance].map(|margin| grid.span(line, cell, margin));
                // The middle of the crossing lies between those of the grown cell and the shrunk one.
                let middles = match rooms {
                    [Some(wide), Some(narrow)] => {
                        [wide[0].midpoint(narrow[1]), narrow[0].midpoint(wide[1])]
                    }
                    [wide, _] => wide.unwrap_or_default(),
                };
                match middles.map(|share| clears(self.height_at(share) - top + 1e-4, 5e-5)) {
                    [Answer::Yes, Answer::Yes] => Answer::Yes,
                    [Answer::No, Answer::No] if rooms[1].is_some() => Answer::No,
                    _ => Answer::Either,
                }
            });
        answers
            .chain([sure(!self.is_on_high_ground), self.past_shapes(line, tolerance)])
            .min()
            .unwrap()
    }

    /// The same for a point on the rim of a target, which no shape may part from its centre.
    pub fn to_rim(&self, point: DVec2, centre: DVec2, tolerance: f64) -> Answer {
        let joined = self.shapes.iter().map(|shape| shape.joins(point, centre, tolerance));
        // Where heights or jambs cut a rim, only some points of it are tried.
        let mut around = rays::cells_around(point, centre, 0.1);
        let is_sampled = !self.map.is_flat()
            || self.shapes.iter().any(|shape| shape.height.is_some())
            || !self.shapes.is_empty()
                && around.any(|cell| self.map.blocks(cell, Entity::PLACEHOLDER));
        let best = if is_sampled { Answer::Either } else { Answer::Yes };
        joined.fold(best, Answer::min).min(self.exactly(point, tolerance))
    }

    fn past_shapes(&self, line: [DVec2; 2], tolerance: f64) -> Answer {
        let clears_top = |share: f64, height: f64| {
            let point = line[0].lerp(line[1], share);
            let ground = |reach| {
                self.map
                    .grid
                    .cells_at(point, reach)
                    .into_iter()
                    .map(|it| self.map.ground(it))
                    .fold(0.0, f64::max)
            };
            let doubt = 1e-3
                + 10.0 * tolerance * (self.heights[1] - self.heights[0]).abs()
                    / line[0].distance(line[1]);
            let [low, high] = [0.0, 10.0 * tolerance]
                .map(|reach| clears(self.height_at(share) - ground(reach) - height, doubt));
            // The other side of a border can be lower, too.
            let lowest = self
                .map
                .grid
                .cells_at(point, 10.0 * tolerance)
                .into_iter()
                .map(|it| self.map.ground(it))
                .fold(f64::MAX, f64::min);
            let is_on_border = self.map.grid.cells_at(point, 1e-6).len() > 1;
            if low == high && (is_on_border || lowest == ground(0.0) || low == Answer::Yes) {
                low
            } else {
                Answer::Either
            }
        };
        self.shapes
            .iter()
            .map(|shape| shape.lets_pass(line, tolerance, clears_top))
            .min()
            .unwrap_or(Answer::Yes)
    }

    /// The walls that a shape touches are solid. A wall behind one may still show a side.
    fn past_jambs(&self, line: [DVec2; 2]) -> Answer {
        let (grid, is_wall) = (&self.map.grid, |cell| self.map.blocks(cell, self.viewer));
        let cells = rays::cells_around(self.from.cell.as_dvec2(), self.cell.as_dvec2(), 1.0);
        let walls = cells
            .take_while(|_| !self.shapes.is_empty())
            .filter(|&it| is_wall(it) && it != self.from.cell && it != self.cell);
        let answers = walls.map(|wall| {
            let blocks = |margin, reach| {
                grid.span(line, wall, margin).is_some()
                    && self.shapes.iter().any(|it| it.touches(grid, wall, reach))
            };
            match blocks(3e-3, 3e-3) {
                false => Answer::Yes,
                true if blocks(-3e-3, 1e-4) && !is_wall(self.cell) => Answer::No,
                true => Answer::Either,
            }
        });
        answers.min().unwrap_or(Answer::Yes)
    }
}
