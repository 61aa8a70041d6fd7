//! The tests of walls, floors, heights and shapes for one line.

use bevy::{math::DVec2, platform::collections::HashSet};

use super::{
    Answer, rays,
    scene::{Map, Position, Scene, Unit},
    shadowcasting::unobstructed,
    shapes::Shape,
    storeys::{Tier, grazed, has_lid, reach},
};
use crate::harness::*;

/// Into how many slices an exact observer cuts a body.
const SLICES: u8 = 12;

/// The lines from one eye or lamp to one tile or target.
#[derive(Clone)]
pub struct Lines<'a> {
    pub(super) map: &'a Map<'a>,
    pub(super) tiers: Vec<Tier<'a>>,
    /// The indices of the tiers that their two ends stand on.
    homes: [usize; 2],
    pub(super) viewer: Entity,
    target: Option<Entity>,
    pub(super) from: Position,
    pub(super) cell: IVec2,
    /// The heights of their two ends.
    pub heights: [f64; 2],
    /// That of their end above its floor height, if no ceiling cut it short.
    uncut_end: f64,
    is_on_high_ground: bool,
    /// By tier, how high bare ground can be and hide nothing.
    overlooked: Vec<f64>,
    /// The shapes that could matter, each with its tier.
    shapes: Vec<(usize, &'a Shape)>,
}

pub fn height_of(entity: EntityRef) -> Option<f64> {
    entity.get::<Height>().map(|height| height.0.into())
}

fn sure(is_true: bool) -> Answer {
    if is_true { Answer::Yes } else { Answer::No }
}

/// `Either` unless all are the same.
fn agreed(answers: impl IntoIterator<Item = bool>) -> Answer {
    answers.into_iter().map(sure).reduce(|a, b| if a == b { a } else { Answer::Either }).unwrap()
}

impl<'a> Lines<'a> {
    /// They end within `radius` of `cell`, on the map that `viewer` is given on.
    pub fn new(
        scene: &'a Scene<'a>,
        viewer: &Unit,
        target: Option<&Unit>,
        cell: IVec2,
        radius: f64,
    ) -> Self {
        let map = &scene.maps[viewer.map];
        let tiers = scene.tiers_of(viewer.map);
        let homes = [viewer.home, viewer.map]
            .map(|map| tiers.iter().position(|tier| tier.index == map).unwrap());
        let from = viewer.eye;
        let id = viewer.entity.id();
        let eye =
            viewer.entity.get::<EyeHeight>().map(|eye| eye.0.into()).or(height_of(viewer.entity));
        let start = reach(&tiers, homes[0], from.cell, eye.unwrap_or(1.0));
        let height = target.map(|target| height_of(target.entity).unwrap_or(1.0));
        let top = height.unwrap_or(map.cover(cell, &[id]).max(1.0));
        let end = reach(&tiers, homes[1], cell, top);
        let hides = |flying: f64| {
            tiers[homes[1]].ground(cell) > start + 1e-9
                && height.is_none_or(|height| height < flying)
        };
        let target = target.map(|target| target.entity.id());

        let mut shapes = Vec::new();
        let mut overlooked = vec![0.0; tiers.len()];
        for (index, tier) in tiers.iter().enumerate() {
            let is_passed =
                |owner| owner == id || Some(owner) == target || tier.map.sees_through(id, owner);
            let line = [from.point, map.grid.centre(cell)].map(|end| end + tier.shift);
            let near = tier.map.shapes_around(line, radius + 3.5);
            shapes.extend(
                near.filter(|shape| !shape.owner.is_some_and(is_passed))
                    .map(|shape| (index, shape)),
            );
            if index == homes[0] && tier.map.flying_height.is_some() {
                overlooked[index] = tier.ground(from.cell) - tier.floor;
            }
        }
        let is_on_high_ground = map.flying_height.is_some_and(hides);
        Self {
            map,
            tiers,
            homes,
            viewer: id,
            target,
            from,
            cell,
            heights: [start, end],
            uncut_end: map.ground(cell) + top,
            is_on_high_ground,
            overlooked,
            shapes,
        }
    }

    /// The same lines, to which the shape of an entity is nothing.
    pub fn past_shape_of(mut self, owner: Entity) -> Self {
        self.shapes.retain(|(_, shape)| shape.owner != Some(owner));
        self
    }

    /// The height of the ground at their end.
    pub fn end_ground(&self) -> f64 {
        self.tiers[self.homes[1]].ground(self.cell)
    }

    /// Whether there are storeys or openings, so that shadowcasting does not say what walls hide.
    pub fn is_deep(&self) -> bool {
        self.tiers.len() > 1 || !self.map.openings.is_empty()
    }

    pub(super) fn height_at(&self, share: f64) -> f64 {
        self.heights[0].lerp(self.heights[1], share)
    }

    pub(super) fn storey_at(&self, height: f64) -> usize {
        self.tiers.iter().rposition(|tier| tier.floor <= height + 1e-9).unwrap_or(0)
    }

    /// Each storey whose floor height is between the two ends, with the share of the way at which it is crossed.
    fn crossings(&self) -> impl Iterator<Item = (usize, f64)> {
        let [start, end] = self.heights;
        let [first, last] = self.heights.map(|height| self.storey_at(height));
        let crossed = first.min(last) + 1..=first.max(last);
        crossed.map(move |storey| (storey, (self.tiers[storey].floor - start) / (end - start)))
    }

    fn has_rise_at(&self, cell: IVec2, height: f64, owners: &[Entity]) -> bool {
        let mut tiers = self.tiers.iter().zip(&self.overlooked).take(self.storey_at(height) + 1);
        tiers.any(|(tier, &overlooked)| tier.has_rise_at(cell, height, owners, overlooked))
    }

    /// The test from cell to cell for walls, floors and heights, and to the exact point for shapes. `open` is
    /// what shadowcasting gives on the viewer's own storey.
    pub fn by_cells(&self, point: DVec2, open: &HashSet<IVec2>) -> Answer {
        if self.is_open_by_cells(open) { self.past_shapes_by_cells(point) } else { Answer::No }
    }

    pub fn is_open_by_cells(&self, open: &HashSet<IVec2>) -> bool {
        let is_open = match (self.is_deep(), open.contains(&self.cell)) {
            (false, false) => false,
            (false, true) if self.map.is_flat() => true,
            (_, is_cast) => {
                let cells = self.map.grid.line(self.from.cell, self.cell);
                (0..2).any(|side| self.is_side_clear(&cells, side))
                    || is_cast && self.shows_own_wall(&cells) && self.shows_face(open)
            }
        };
        is_open && !self.is_on_high_ground
    }

    pub fn past_shapes_by_cells(&self, point: DVec2) -> Answer {
        let line = [self.from.point, point];
        let mut answer = self.past_shapes(line, 3e-3).min(self.past_jambs(line));
        // A wall that shows only in part is tested against the shapes of its own storey, as on a flat map.
        let cells = self.map.grid.line(self.from.cell, self.cell);
        let leaves_storey =
            self.heights.iter().any(|&height| self.storey_at(height) != self.homes[1]);
        if leaves_storey
            && !self.shapes.is_empty()
            && !(0..2).any(|side| self.is_side_clear(&cells, side))
        {
            return Answer::Either;
        }
        for (storey, share) in self.crossings() {
            // Near a shape, the floor is tested on the exact line too.
            let point = line[0].lerp(line[1], share);
            let has_shape =
                |tier: &Tier| tier.map.shapes_around([point + tier.shift; 2], 4.5).next().is_some();
            if self.tiers[storey - 1..=storey].iter().any(has_shape)
                && self.past_lid(storey, point) != Answer::Yes
            {
                answer = answer.min(Answer::Either);
            }
        }
        answer
    }

    fn is_side_clear(&self, cells: &[[IVec2; 2]], side: usize) -> bool {
        let owners = [self.viewer];
        let steps = cells.len() - 1;
        for step in 1..=steps {
            let [before, cell] = [cells[step - 1][side], cells[step][side]];
            let height = self.height_at(step as f64 / steps as f64);
            let tier = self.tiers[self.storey_at(height)];
            let is_wall = |cell| tier.has_wall_at(cell, height, &owners);
            let is_sealed =
                tier.map.is_sealed && tier.map.grid.lattice == geometry::Lattice::Square;
            if is_sealed
                && before.cmpne(cell).all()
                && is_wall(before.with_x(cell.x))
                && is_wall(before.with_y(cell.y))
            {
                return false;
            }
            if step < steps && (is_wall(cell) || self.has_rise_at(cell, height, &owners)) {
                return false;
            }
        }
        self.crossings().all(|(storey, share)| {
            let nearest = (0..=steps)
                .filter(|&step| (step as f64 - share * steps as f64).abs() <= 0.5 + 1e-4);
            !nearest.into_iter().all(|step| {
                has_lid(&self.tiers, storey, cells[step][side], &owners, &self.overlooked)
            })
        })
    }

    /// On a tile with an opening, a wall shows in part only if the cast reaches a nearer floor beside it.
    fn shows_face(&self, open: &HashSet<IVec2>) -> bool {
        let Map { grid, openings, opaque, low_walls, .. } = self.map;
        let low = low_walls.get(&self.cell).into_iter().flatten().map(|(wall, _)| wall);
        let has_opening = opaque
            .get(&self.cell)
            .into_iter()
            .flatten()
            .chain(low)
            .any(|wall| openings.contains_key(wall));
        let distance = |a: IVec2, b: IVec2| grid.centre(a).distance(grid.centre(b));
        !has_opening
            || open.iter().any(|&floor| {
                distance(floor, self.cell) < 1.01
                    && distance(floor, self.from.cell) < distance(self.cell, self.from.cell) - 1e-6
                    && grid.tile(floor).is_some()
                    && !self.map.blocks(floor, self.viewer)
            })
    }

    /// A wall of the viewer's own storey shows if no rise hides its centre, and one ray to any part of it
    /// passes both walls and rises.
    fn shows_own_wall(&self, cells: &[[IVec2; 2]]) -> bool {
        if self.homes[0] != self.homes[1] || !self.map.blocks(self.cell, self.viewer) {
            return false;
        }
        let floor = self.tiers[self.homes[0]].floor;
        let steps = cells.len() as i32 - 1;
        let rises = |cell: IVec2| {
            let step = self.map.grid.steps_between(self.from.cell, cell);
            let height =
                (self.heights[0] - floor).lerp(self.uncut_end, f64::from(step) / f64::from(steps));
            let [ground, cover] = [self.map.ground(cell), self.map.cover(cell, &[self.viewer])];
            let is_overlooked = cover == 0.0 && ground <= self.overlooked[self.homes[0]];
            0 < step && step < steps && !is_overlooked && height < grazed(ground + cover)
        };
        let mut beside = rays::cells_around(self.from.cell.as_dvec2(), self.cell.as_dvec2(), 1.0);
        if !beside.any(rises) {
            return true;
        }
        let is_solid = |cell| self.map.blocks(cell, self.viewer) || rises(cell);
        (0..2).any(|side| !cells.iter().any(|pair| rises(pair[side])))
            && unobstructed(self.map.grid.lattice, self.from.cell, steps, is_solid)
                .contains(&self.cell)
    }

    /// All the tests along the exact line, to the top of a body or to any lower part. Walls are left out
    /// unless it [is deep](Self::is_deep).
    pub fn exactly(&self, point: DVec2, tolerance: f64) -> Answer {
        let mut best = self.exactly_to_top(point, tolerance);
        for slice in (0..SLICES).filter(|_| self.is_deep()) {
            if best == Answer::Yes {
                break;
            }
            let end = self.end_ground().lerp(self.heights[1], f64::from(slice) / f64::from(SLICES));
            let is_on_high_ground =
                self.map.flying_height.is_some() && self.end_ground() > self.heights[0] + 1e-9;
            let lower = Self { heights: [self.heights[0], end], ..self.clone() };
            let answer = lower.exactly_to_top(point, tolerance);
            // The lower parts of a flyer may count as standing on the ground.
            best = best.max(if is_on_high_ground { answer.min(Answer::Either) } else { answer });
        }
        best
    }

    fn exactly_to_top(&self, point: DVec2, tolerance: f64) -> Answer {
        let line = [self.from.point, point];
        let mut answer = sure(!self.is_on_high_ground).min(self.past_shapes(line, tolerance));
        for (storey, share) in self.crossings() {
            answer = answer.min(self.past_lid(storey, line[0].lerp(line[1], share)));
        }
        if self.map.is_flat() && !self.is_deep() {
            return answer;
        }
        for cell in rays::cells_around(line[0], line[1], 0.1) {
            let spans =
                [tolerance, -tolerance].map(|margin| self.map.grid.span(line, cell, margin));
            if let (Some(wide), true) = (spans[0], answer != Answer::No) {
                answer = answer.min(self.past_rises(cell, wide, spans[1]));
                if self.is_deep() {
                    answer = answer.min(self.past_walls(cell, wide, spans[1]));
                }
            }
        }
        answer
    }

    fn owners(&self) -> [Entity; 2] {
        [self.viewer, self.target.unwrap_or(self.viewer)]
    }

    fn past_lid(&self, storey: usize, point: DVec2) -> Answer {
        let cells = self.map.grid.cells_at(point, 0.01).into_iter();
        agreed(
            cells.map(|cell| !has_lid(&self.tiers, storey, cell, &self.owners(), &self.overlooked)),
        )
    }

    /// The line crosses the cell between two shares that lie between those of the grown cell and the shrunk one.
    fn past_rises(&self, cell: IVec2, wide: [f64; 2], narrow: Option<[f64; 2]>) -> Answer {
        if cell == self.from.cell || cell == self.cell {
            return Answer::Yes;
        }
        let middles = narrow
            .map_or(wide, |narrow| [wide[0].midpoint(narrow[1]), narrow[0].midpoint(wide[1])]);
        let heights = middles
            .into_iter()
            .flat_map(|share| [-5e-5, 5e-5].map(|doubt| self.height_at(share) + doubt));
        let answer = agreed(heights.map(|height| !self.has_rise_at(cell, height, &self.owners())));
        if narrow.is_some() { answer } else { answer.max(Answer::Either) }
    }

    fn past_walls(&self, cell: IVec2, wide: [f64; 2], narrow: Option<[f64; 2]>) -> Answer {
        let is_blocked = |[enter, leave]: [f64; 2]| {
            let beside_floors =
                self.crossings().flat_map(|(_, share)| [share - 1e-6, share + 1e-6]);
            let shares = beside_floors.filter(|share| (enter..leave).contains(share));
            shares.chain([enter, leave]).any(|share| {
                let height = self.height_at(share);
                let storey = self.storey_at(height);
                let is_own_place = cell == self.from.cell && storey == self.homes[0]
                    || cell == self.cell && storey == self.homes[1];
                !is_own_place && self.tiers[storey].has_wall_at(cell, height, &self.owners())
            })
        };
        // A line that ends in a wall may reach another part of that first.
        let ends_in_wall = self.target.is_some_and(|target| self.map.is_full_wall(target))
            || self.map.blocks(self.cell, self.viewer);
        match (is_blocked(wide), narrow.is_some_and(is_blocked)) {
            (false, false) => Answer::Yes,
            (true, true) if !ends_in_wall => Answer::No,
            _ => Answer::Either,
        }
    }

    /// The same for a point on the rim of a target, which no shape may part from its centre.
    pub fn to_rim(&self, point: DVec2, centre: DVec2, tolerance: f64) -> Answer {
        // Where heights or jambs cut a rim, only some points of it are tried.
        if self.is_deep() {
            return self.exactly(point, tolerance).min(Answer::Either);
        }
        let joined = self.shapes.iter().map(|(_, shape)| shape.joins(point, centre, tolerance));
        let mut around = rays::cells_around(point, centre, 0.1);
        let is_sampled = !self.map.is_flat()
            || self.shapes.iter().any(|(_, shape)| shape.height.is_some())
            || !self.shapes.is_empty()
                && around.any(|cell| self.map.blocks(cell, Entity::PLACEHOLDER));
        let best = if is_sampled { Answer::Either } else { Answer::Yes };
        joined.fold(best, Answer::min).min(self.exactly(point, tolerance))
    }

    fn past_shapes(&self, line: [DVec2; 2], tolerance: f64) -> Answer {
        let answers = self.shapes.iter().map(|&(storey, shape)| {
            let line = line.map(|end| end + self.tiers[storey].shift);
            let answer = shape.lets_pass(line, tolerance, |share| {
                self.clears(storey, shape, line, share, tolerance)
            });
            // Only the places where the line crosses the outline have been tried. Between them it may go
            // through a floor height, or from an opening up over the top.
            let is_inside = |share: f64| shape.contains(line[0].lerp(line[1], share));
            let changes_within =
                self.crossings().any(|(_, share)| [0.0, share, 1.0].into_iter().any(is_inside));
            let has_two_ways =
                shape.height.is_some() && shape.opening.is_some() && shape.is_near(line, tolerance);
            match answer {
                // A line that only touches a shape may be on another storey there.
                Answer::No if self.is_deep() && shape.margin(line) < tolerance => Answer::Either,
                _ if changes_within || has_two_ways && answer == Answer::Yes => Answer::Either,
                _ => answer,
            }
        });
        answers.min().unwrap_or(Answer::Yes)
    }

    /// Whether a line gets past a shape at the share of the way where it crosses the outline.
    fn clears(
        &self,
        storey: usize,
        shape: &Shape,
        line: [DVec2; 2],
        share: f64,
        tolerance: f64,
    ) -> Answer {
        let tier = self.tiers[storey];
        if !self.is_deep() && shape.height.is_none() {
            return Answer::No;
        }
        let point = line[0].lerp(line[1], share);
        let climb = (self.heights[1] - self.heights[0]).abs() / line[0].distance(line[1]);
        let doubt = 1e-3 + 10.0 * tolerance * climb;
        // On a border it stands on the higher ground.
        let is_on_border = tier.map.grid.cells_at(point, 1e-6).len() > 1;
        let grounds_within = |reach| {
            tier.map.grid.cells_at(point, reach).into_iter().map(|cell| tier.map.ground(cell))
        };
        let mut grounds = Vec::from_iter(grounds_within(10.0 * tolerance));
        if is_on_border {
            let highest = grounds_within(1e-6).fold(0.0, f64::max);
            grounds.retain(|&ground| ground >= highest);
        }
        let heights = [-doubt, doubt].map(|doubt| self.height_at(share) + doubt);
        agreed(grounds.into_iter().flat_map(|ground| {
            heights.map(|height| {
                let above_ground = height - tier.floor - ground;
                let is_under_top = match shape.height {
                    Some(top) => self.storey_at(height) >= storey && above_ground < top,
                    None => self.storey_at(height) == storey,
                };
                !is_under_top
                    || shape
                        .opening
                        .is_some_and(|[bottom, top]| (bottom..top).contains(&above_ground))
            })
        }))
    }

    /// The walls that a shape touches are solid. A wall behind one may still show a side. Those that are
    /// low, have an opening or are on another storey are left open.
    fn past_jambs(&self, line: [DVec2; 2]) -> Answer {
        let grid = &self.map.grid;
        let cells = rays::cells_around(self.from.cell.as_dvec2(), self.cell.as_dvec2(), 1.0);
        let between = cells
            .take_while(|_| !self.shapes.is_empty())
            .filter(|&cell| cell != self.from.cell && cell != self.cell);
        let mut answer = Answer::Yes;
        for cell in between {
            for (storey, tier) in self.tiers.iter().enumerate() {
                let own_cell = cell + tier.offset;
                let is_wall = tier.map.blocks(own_cell, self.viewer);
                let lowest = self.heights[0].min(self.heights[1]);
                let cover = tier.map.cover(own_cell, &[self.viewer]);
                if !is_wall && (cover == 0.0 || tier.ground(cell) + cover <= lowest) {
                    continue;
                }
                let blocks = |margin, reach| {
                    grid.span(line, cell, margin).is_some()
                        && self.shapes.iter().any(|&(own, shape)| {
                            own == storey && shape.touches(grid, own_cell, reach)
                        })
                };
                let is_sure = self.heights.iter().all(|&height| self.storey_at(height) == storey)
                    && tier.map.has_wall(own_cell, |wall| {
                        !tier.map.openings.contains_key(&wall)
                            && tier.map.stops(wall, 0.0, &[self.viewer])
                    })
                    && !self.map.blocks(self.cell, self.viewer);
                if blocks(3e-3, 3e-3) {
                    answer = answer.min(if is_sure && blocks(-3e-3, 1e-4) {
                        Answer::No
                    } else {
                        Answer::Either
                    });
                }
            }
        }
        answer
    }
}
