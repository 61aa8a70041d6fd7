//! The courses from one eye to all the tiles around it.
//!
//! The lines to tiles on level ground all have the same heights at their ends. So those to one row are in the
//! same storey at each step, and are tested together, as a [`Fan`]. Plain walls and floors are masks. An *odd* cell,
//! which has an opening, a height or layers, gets the test of a single course if a line reaches it.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    Course,
    by_cells::{is_above_crossing, steps_of_crossing},
};
use crate::{
    geometry::{DEEPEST_FAN, Disc, Fan, FanRow, FanShape, Patch, USUAL_HEIGHT, lowered},
    grid::{BitGrid, Bounds, set_bits},
    obstacles::{Aim, Cast, scenery::StoreyObstacles},
};

#[derive(Default)]
pub(in crate::obstacles) struct CourseScan {
    /// By storey. Only those that the lines run through are filled.
    storeys: Vec<StoreyPatches>,
    /// The tiles that are not level, and so need a course of their own.
    uneven: Patch,
    /// The cells of the last disc.
    disc: Option<(Disc, Patch)>,
}

#[derive(Default)]
struct StoreyPatches {
    walls: Patch,
    floor: Patch,
    odd: Patch,
}

/// The lines of one cast to the rows of one depth.
struct Fans<'a> {
    /// To any level tile.
    course: &'a Course<'a>,
    storeys: &'a [StoreyPatches],
    depth: i32,
    shape: FanShape,
    /// Each floor height that they cross, and the steps at which it is tested.
    crossings: SmallVec<[(usize, [i32; 2]); 4]>,
    /// The storey that they are in at each step.
    storey_at: [u8; 32],
}

impl CourseScan {
    pub fn takes(Cast { obstacles, from, disc, .. }: Cast) -> bool {
        disc.extent() <= DEEPEST_FAN
            && obstacles.stack.span() > USUAL_HEIGHT + 0.01
            && !from.has_other_tiles
            && from.own_tiles.count() <= 1
            && obstacles.bounds_of_all().contains(from.position.cell)
            && obstacles.stack.others().all(|storey| !storey.is_loading)
    }

    /// Adds the tiles to which a line is open. It leaves out a wall of which only a part shows.
    pub fn add_open_cells(&mut self, cast: Cast, open: &mut BitGrid) {
        let Cast { obstacles, from, disc, .. } = cast;
        let eye = from.position.cell;
        let own_tile = Aim::tile(eye);
        let course = Course::to_level_ground(obstacles, from, &own_tile);
        self.fill_patches(cast, &course);
        let is_open = |cell| Course::new(obstacles, from, &Aim::tile(cell)).is_open_by_cells();
        let is_wanted = cast.includes_air || !obstacles.is_air(eye);
        if is_wanted && obstacles.bounds().contains(eye) && is_open(eye) {
            open.set(eye, true);
        }

        // These rules are rare, and only ever hide more.
        let needs_second_test = obstacles.heights.flying_height.is_some()
            || (0..obstacles.storey_count())
                .any(|index| obstacles.storey(index).obstacles.walls().has_sealed_corners());
        let own = &self.storeys[obstacles.stack.own];
        let in_disc = &self.disc.as_ref().expect("it was just filled").1;
        let has_air = obstacles.is_upper_storey() && !cast.includes_air;
        let shares: SmallVec<[_; 4]> =
            course.crossed_floors().map(|storey| (storey, course.crossing_of(storey))).collect();
        for depth in 1..=disc.extent() {
            let fans = Fans::new(&course, &self.storeys, &shares, depth);
            for row in FanRow::all(disc.lattice, depth) {
                let built =
                    if has_air { own.floor.row(row) | own.walls.row(row) } else { u64::MAX };
                let wanted = in_disc.row(row) & built;
                let uneven = wanted & self.uneven.row(row);
                let reached = fans.open_lines(row, wanted & !uneven);
                for bit in set_bits(reached | uneven) {
                    let cell = eye + row.offset(bit);
                    let is_sure = !needs_second_test && reached >> bit & 1 == 1;
                    if obstacles.bounds().contains(cell) && (is_sure || is_open(cell)) {
                        open.set(cell, true);
                    }
                }
            }
        }
    }

    fn fill_patches(&mut self, Cast { obstacles, from, disc, .. }: Cast, course: &Course) {
        let (eye, extent) = (from.position.cell, disc.extent());
        if self.disc.as_ref().is_none_or(|(last, _)| *last != disc) {
            let mut cells = BitGrid::new(Bounds::around(IVec2::ZERO, extent));
            cells.union_rows(|start| disc.row_bits(start));
            let mut patch = Patch::default();
            patch.fill(IVec2::ZERO, extent, |block| cells.word(block));
            self.disc = Some((disc, patch));
        }
        self.uneven.fill(eye, extent, |block| obstacles.heights.raised_in(block));

        self.storeys.resize_with(obstacles.storey_count().max(self.storeys.len()), default);
        let [first, last] = course.storeys;
        for index in first.min(last)..=first.max(last) {
            let StoreyObstacles { obstacles: storey, offset, floor_height, .. } =
                obstacles.storey(index);
            let StoreyPatches { walls, floor, odd } = &mut self.storeys[index];
            walls.fill(eye + offset, extent, |block| storey.walls_in(block));
            if index > first.min(last) || index == last && index > 0 {
                floor.fill(eye + offset, extent, |block| storey.floor_in(block));
            }
            odd.fill(eye + offset, extent, |block| storey.odd_cells_in(block, from));
            for lower in (0..index).map(|index| obstacles.storey(index)) {
                if lower.floor_height + lower.obstacles.heights.highest
                    > lowered(floor_height) - 0.01
                {
                    odd.add(eye + lower.offset, extent, |block| {
                        lower.obstacles.heights.raised_in(block)
                    });
                }
            }
        }
    }
}

impl<'a> Fans<'a> {
    /// `shares` says where the course crosses each floor height.
    fn new(
        course: &'a Course,
        storeys: &'a [StoreyPatches],
        shares: &[(usize, f64)],
        depth: i32,
    ) -> Self {
        let [first, last] = course.storeys;
        let mut storey_at = [first.min(last) as u8; 32];
        let mut crossings = SmallVec::new();
        for &(storey, share) in shares {
            crossings.push((storey, steps_of_crossing(share, depth)));
            for step in 1..depth {
                storey_at[step as usize] +=
                    u8::from(is_above_crossing(step, depth, share, first < last));
            }
        }
        Self { course, storeys, depth, shape: FanShape::of_depth(depth), crossings, storey_at }
    }

    /// Those of the lines to a row that are open on either side.
    #[inline]
    fn open_lines(&self, row: FanRow, wanted: u64) -> u64 {
        let mut open = [wanted; 2];
        for &(storey, [earlier, later]) in &self.crossings {
            if open == [0; 2] {
                return 0;
            }
            let mut past = self.past_lid(storey, row, earlier, open);
            if later != earlier {
                let also = self.past_lid(storey, row, later, open);
                past = [past[0] | also[0], past[1] | also[1]];
            }
            open = past;
        }
        let passing = self.course.passing_by_cells();
        let per_step = (self.depth as f32).recip();
        for step in 1..self.depth {
            if open == [0; 2] {
                break;
            }
            let storey = usize::from(self.storey_at[step as usize]);
            let StoreyPatches { walls, odd, .. } = &self.storeys[storey];
            let cells = [walls, odd].map(|patch| patch.row(row.at(step)));
            open = self.past(row, step, cells, open, |cell| {
                let height = self.course.height_at(step as f32 * per_step);
                self.course.solid_on(storey, cell, height, passing).is_some()
            });
        }
        open[0] | open[1]
    }

    /// Those of some lines that can cross the floor height of a storey at a step.
    #[inline]
    fn past_lid(&self, storey: usize, row: FanRow, step: i32, open: Fan) -> Fan {
        let Course { from, .. } = *self.course;
        if step == 0 {
            let lid = self.course.lid_on(storey, from.position.cell, from.passing(None));
            return if lid.is_some() { [0; 2] } else { open };
        }
        let [lower, upper] = [storey - 1, storey].map(|index| &self.storeys[index]);
        let cells_of = |patch: &Patch| patch.row(row.at(step));
        let floor = cells_of(&upper.floor);
        let solid = floor | cells_of(&upper.walls) | cells_of(&lower.walls);
        let odd = (cells_of(&upper.odd) | cells_of(&lower.odd)) & !floor;
        self.past(row, step, [solid, odd], open, |cell| {
            self.course.lid_on(storey, cell, self.course.passing_by_cells()).is_some()
        })
    }

    /// Those of some lines that get past the cells at a step. `blocks` decides for the odd ones.
    #[inline(always)]
    fn past(
        &self,
        row: FanRow,
        step: i32,
        [solid, odd]: [u64; 2],
        open: Fan,
        blocks: impl Fn(IVec2) -> bool,
    ) -> Fan {
        let stopped = self.shape.lines_through(step, solid & !odd);
        let mut open = [open[0] & !stopped[0], open[1] & !stopped[1]];
        for bit in set_bits(odd) {
            let lines = self.shape.lines_through(step, 1 << bit);
            if open[0] & lines[0] | open[1] & lines[1] != 0
                && blocks(self.course.from.position.cell + row.at(step).offset(bit))
            {
                open = [open[0] & !lines[0], open[1] & !lines[1]];
            }
        }
        open
    }
}
