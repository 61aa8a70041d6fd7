//! The courses from one eye to all the tiles around it.
//!
//! The *depth* of a line is the row in which it ends. The lines to tiles on level ground all have
//! the same heights at their ends. So all lines of one depth are in the same storey at each step,
//! and are tested together, as the bits of a [`Fan`].
//!
//! ```text
//!   step      1   2   3   4      An eye upstairs looks at the storey below, and its lines cross the floor
//!   depth 3   U   L              height at 0.45 of their way. At each step before its end, a line is tested
//!   depth 4   U   L   L          against the walls of the upper storey U, or of the lower one L.
//!   depth 5   U   U   L   L
//! ```
//!
//! Plain walls and floors are masks. An *odd* cell, which has an opening, a height or layers, gets
//! the test of a single course if a line reaches it.

use std::ops::Range;

use bevy::prelude::*;

use super::{Course, by_cells::steps_of_crossing};
use crate::{
    geometry::{DEEPEST_FAN, Disc, Fan, FanRow, FanStep, Fans, Patch, USUAL_HEIGHT, lowered},
    grid::{BitGrid, Bounds, set_bits},
    obstacles::questions::{Aim, Cast, Scenery, scenery::StoreyObstacles},
};

/// The rows of one sector. An index is taken modulo this only to save its bounds check.
const ROWS: usize = DEEPEST_FAN as usize + 1;

/// Room for rounding, where a height is compared with a floor height.
const HEIGHT_MARGIN: f32 = 0.01;

/// One thread's buffers for the scan.
#[derive(Default)]
pub(in crate::obstacles) struct CourseScan {
    /// The cells around the eye, by storey. Only the storeys that the lines run through are filled.
    storeys: Vec<StoreyPatches>,
    /// The tiles that are not level, and so need a course of their own.
    uneven: Patch,
    /// The cells to which a line is open.
    reached: Patch,
    /// The cells of the last disc.
    disc: Option<(Disc, Patch)>,
    /// By storey, the rows of the sector that is being scanned.
    rows: Vec<Rows>,
    /// The slopes of the last few casts. Most observers have the same heights, and so can share
    /// one.
    slopes: Vec<Slope>,
}

/// The cells of one storey in one sector, with a word for each step.
#[derive(Clone, Copy, Default)]
struct Rows {
    walls: [u64; ROWS],
    floor: [u64; ROWS],
    odd: [u64; ROWS],
}

/// The cells of one storey around the eye.
#[derive(Default)]
struct StoreyPatches {
    walls: Patch,
    floor: Patch,
    odd: Patch,
}

/// How the lines of a cast run through the storeys.
struct Slope {
    /// The storeys of the two ends. This and the next two fields say which casts the slope is for.
    ends: [usize; 2],
    /// The share of the way at which each floor height is crossed.
    shares: Vec<f64>,
    extent: i32,
    /// For each floor height and depth, the steps at which the crossing is tested.
    crossings: Vec<Crossing>,
    /// In the order of their steps.
    stages: Vec<Stage>,
}

/// Where the lines of one depth cross the floor height of one storey.
struct Crossing {
    storey: usize,
    depth: usize,
    steps: [i32; 2],
}

/// The depths whose lines are in one storey at one step.
struct Stage {
    storey: usize,
    step: i32,
    depths: Range<usize>,
}

/// The lines of one cast within one sector.
struct Sector<'a> {
    /// A course with the heights of a line to any level tile.
    course: &'a Course<'a>,
    rows: &'a [Rows],
    row: FanRow,
}

impl CourseScan {
    /// Whether the scan can make a cast. If it cannot, each course must be followed alone.
    pub fn takes(Cast { obstacles, from, disc, .. }: Cast) -> bool {
        disc.extent() <= DEEPEST_FAN
            && obstacles.stack.span() > USUAL_HEIGHT + HEIGHT_MARGIN
            && !from.has_other_tiles
            && from.own_tiles.count() <= 1
            && obstacles.bounds_of_all().contains(from.position.cell)
            && obstacles.stack.others().all(|storey| !storey.is_loading)
    }

    /// Adds the tiles to which a line is open. It leaves out a wall of which only a part shows.
    ///
    /// With `only_past_odd_cells`, it may leave out the lines that meet no odd cell, since
    /// shadowcasting is right for them.
    pub fn add_open_cells(&mut self, cast: Cast, only_past_odd_cells: bool, open: &mut BitGrid) {
        let Cast { obstacles, from, disc, .. } = cast;
        let eye = from.position.cell;
        let own_tile = Aim::tile(eye);
        let course = Course::to_level_ground(obstacles, from, &own_tile);
        self.fill_patches(cast, &course);
        let slope = self.find_slope(&course, disc.extent());

        let is_open = |cell| Course::new(obstacles, from, &Aim::tile(cell)).is_open_by_cells();
        let is_wanted = cast.includes_air || !obstacles.is_air(eye);
        if is_wanted && obstacles.bounds().contains(eye) && is_open(eye) {
            open.set(eye, true);
        }

        let needs_second_test = has_rare_rules(obstacles);
        let (_, in_disc) = self.disc.as_ref().expect("it was just filled");
        let has_air = obstacles.is_upper_storey() && !cast.includes_air;
        self.reached.clear();
        let extent = disc.extent();
        let mut lines = Fans::default();
        let mut wanted = [0; ROWS];
        let mut uneven = [0; ROWS];
        let [first, last] = course.storeys;
        for sector in FanRow::all(disc.lattice, 0) {
            for storey in first.min(last)..=first.max(last) {
                self.storeys[storey].read_rows(sector, extent, &mut self.rows[storey]);
            }
            let own = &self.rows[last];
            if only_past_odd_cells && own.odd[1..=extent as usize].iter().all(|&row| row == 0) {
                continue;
            }

            // Start with a line to each level tile that is wanted, on both sides of its ties.
            in_disc.read_rows(sector, extent, &mut wanted);
            self.uneven.read_rows(sector, extent, &mut uneven);
            for depth in 1..=extent as usize {
                if has_air {
                    wanted[depth] &= own.floor[depth] | own.walls[depth];
                }
                uneven[depth] &= wanted[depth];
                lines[depth] = [wanted[depth] & !uneven[depth]; 2];
            }
            Sector { course: &course, rows: &self.rows, row: sector }
                .keep_open(&self.slopes[slope], &mut lines);

            // Keep the lines that got through, and follow a course of its own to each tile that is
            // in doubt.
            for depth in 1..=extent as usize {
                let row = sector.at(depth as i32);
                let reached = lines[depth][0] | lines[depth][1];
                let uneven = uneven[depth];
                let doubtful = if needs_second_test { reached | uneven } else { uneven };
                let mut cells = reached & !doubtful;
                for bit in set_bits(doubtful) {
                    cells |= u64::from(is_open(eye + row.offset(bit))) << bit;
                }
                self.reached.insert(row, cells);
            }
        }
        self.copy_reached(eye, Bounds::around(eye, extent).intersect(obstacles.bounds()), open);
    }

    /// Adds the reached cells in `area` to `open`.
    #[inline]
    fn copy_reached(&self, eye: IVec2, area: Bounds, open: &mut BitGrid) {
        if self.reached.is_empty() || area.is_empty() {
            return;
        }
        for block in area.blocks().iter() {
            open.add_word(block, self.reached.block(block * 8 - eye) & area.block_bits(block));
        }
    }

    /// Returns the index of the slope for a course, which is made if none of the kept ones fits.
    fn find_slope(&mut self, course: &Course, extent: i32) -> usize {
        const MOST_KEPT: usize = 32;

        let shares = course.crossed_floors().map(|storey| course.crossing_of(storey));
        let fits = |slope: &Slope| {
            slope.ends == course.storeys
                && slope.extent == extent
                && shares.clone().eq(slope.shares.iter().copied())
        };
        if let Some(index) = self.slopes.iter().position(fits) {
            return index;
        }

        if self.slopes.len() == MOST_KEPT {
            self.slopes.clear();
        }
        self.slopes.push(Slope::new(course, extent));
        self.slopes.len() - 1
    }

    /// Copies the cells around the eye, on each storey that the lines run through.
    fn fill_patches(&mut self, Cast { obstacles, from, disc, .. }: Cast, course: &Course) {
        let eye = from.position.cell;
        let extent = disc.extent();
        if self.disc.as_ref().is_none_or(|(last, _)| *last != disc) {
            let mut cells = BitGrid::new(Bounds::around(IVec2::ZERO, extent));
            cells.union_rows(|start| disc.row_bits(start));
            let mut patch = Patch::default();
            patch.fill(IVec2::ZERO, extent, |block| cells.word(block));
            self.disc = Some((disc, patch));
        }
        self.uneven.fill(eye, extent, |block| obstacles.heights.raised_in(block));

        self.storeys.resize_with(obstacles.storey_count().max(self.storeys.len()), default);
        self.rows.resize(self.storeys.len(), default());
        let [first, last] = course.storeys;
        for index in first.min(last)..=first.max(last) {
            let StoreyObstacles { obstacles: storey, offset, floor_height, .. } =
                obstacles.storey(index);
            let StoreyPatches { walls, floor, odd } = &mut self.storeys[index];
            walls.fill_with_walls(eye + offset, extent, storey.walls());
            // A floor is needed where the lines cross it, and to tell the tiles from open air where
            // they end.
            if index > first.min(last) || index == last && index > 0 {
                floor.fill(eye + offset, extent, |block| storey.floor_in(block));
            }
            odd.fill(eye + offset, extent, |block| storey.odd_cells_in(block, from));

            // The hills and low walls of a lower storey may rise into this one.
            for lower in (0..index).map(|index| obstacles.storey(index)) {
                let highest = lower.floor_height + lower.obstacles.heights.highest;
                if highest > lowered(floor_height) - HEIGHT_MARGIN {
                    odd.add(eye + lower.offset, extent, |block| {
                        lower.obstacles.heights.raised_in(block)
                    });
                }
            }
        }
    }
}

/// Whether `HighGround` or sealed corners apply. The scan ignores both, since they are rare and
/// only ever hide more.
#[inline]
fn has_rare_rules(scenery: Scenery) -> bool {
    scenery.heights.flying_height.is_some()
        || (0..scenery.storey_count())
            .any(|index| scenery.storey(index).obstacles.walls().has_sealed_corners())
}

impl StoreyPatches {
    #[inline]
    fn read_rows(&self, sector: FanRow, extent: i32, rows: &mut Rows) {
        self.walls.read_rows(sector, extent, &mut rows.walls);
        self.floor.read_rows(sector, extent, &mut rows.floor);
        self.odd.read_rows(sector, extent, &mut rows.odd);
    }
}

impl Slope {
    fn new(course: &Course, extent: i32) -> Self {
        let shares = course.crossed_floors().map(|storey| course.crossing_of(storey)).collect();
        let mut crossings = Vec::new();
        let mut stages = Vec::<Stage>::new();
        for step in 1..=extent {
            for storey in course.crossed_floors() {
                crossings.push(Crossing {
                    storey,
                    depth: step as usize,
                    steps: steps_of_crossing(course.crossing_of(storey), step),
                });
            }
            for depth in step as usize + 1..=extent as usize {
                let storey = course.storey_at(step, depth as i32);
                match stages.last_mut() {
                    Some(last) if last.step == step && last.storey == storey => {
                        last.depths.end = depth + 1
                    }
                    _ => stages.push(Stage { storey, step, depths: depth..depth + 1 }),
                }
            }
        }
        Self { ends: course.storeys, shares, extent, crossings, stages }
    }
}

impl Sector<'_> {
    /// Takes out the lines that are blocked.
    #[inline]
    fn keep_open(&self, slope: &Slope, lines: &mut Fans) {
        let is_any_open =
            |lines: &[Fan]| lines.iter().fold(0, |any, fan| any | fan[0] | fan[1]) != 0;
        let depths = 1..=slope.extent as usize;

        self.pass_lids(slope, lines);
        if !is_any_open(&lines[depths.clone()]) {
            return;
        }

        // The plain walls go first, so that few lines are left to reach an odd cell.
        self.pass_plain_walls(slope, lines);
        if !is_any_open(&lines[depths]) {
            return;
        }

        for stage in &slope.stages {
            for bit in set_bits(self.rows[stage.storey].odd[stage.step as usize % ROWS]) {
                self.pass_odd_cell(stage, bit, lines);
            }
        }
    }

    /// Takes out the lines that meet a lid where they cross a floor height.
    #[inline]
    fn pass_lids(&self, slope: &Slope, lines: &mut Fans) {
        for &Crossing { storey, depth, steps: [earlier, later] } in &slope.crossings {
            let before = lines[depth];
            if before[0] | before[1] == 0 {
                continue;
            }
            lines[depth] = self.past_lid(storey, earlier, depth, before);
            if later != earlier {
                let also = self.past_lid(storey, later, depth, before);
                lines[depth] = [lines[depth][0] | also[0], lines[depth][1] | also[1]];
            }
        }
    }

    /// Takes out the lines that meet a wall which is not odd.
    #[inline]
    fn pass_plain_walls(&self, slope: &Slope, lines: &mut Fans) {
        for Stage { storey, step, depths } in &slope.stages {
            let Rows { walls, odd, .. } = &self.rows[*storey];
            let index = *step as usize % ROWS;
            for run in FanStep::new(*step).runs(walls[index] & !odd[index]) {
                for depth in depths.clone() {
                    lines[depth % ROWS] = run.missed_by(lines[depth % ROWS], depth);
                }
            }
        }
    }

    /// Takes out the lines of a stage that one odd cell stops.
    #[inline]
    fn pass_odd_cell(
        &self,
        &Stage { storey, step, ref depths }: &Stage,
        bit: i32,
        lines: &mut Fans,
    ) {
        let run = FanStep::new(step).cell(bit);
        // A bit for each depth that has a line through the cell.
        let mut reaching = 0;
        for depth in depths.clone() {
            let all = lines[depth % ROWS];
            let missing = run.missed_by(all, depth);
            let meeting = (missing[0] ^ all[0]) | (missing[1] ^ all[1]);
            reaching |= u64::from(meeting != 0) << depth;
        }
        if reaching == 0 {
            return;
        }

        let course = self.course;
        let cell = course.from.position.cell + self.row.at(step).offset(bit);
        let passing = course.passing_by_cells();
        let window = course.lone_wall_on(storey, cell, passing);
        for depth in set_bits(reaching) {
            let height = course.height_at(step as f32 * (depth as f32).recip());
            let is_blocked = match window {
                Some((material, floor_height)) => {
                    material.stops([height - floor_height; 2]).is_some()
                }
                None => course.solid_on(storey, cell, height, passing).is_some(),
            };
            if is_blocked {
                lines[depth as usize] = run.missed_by(lines[depth as usize], depth as usize);
            }
        }
    }

    /// Returns the lines to a depth that can cross the floor height of a storey at a step.
    #[inline(always)]
    fn past_lid(&self, storey: usize, step: i32, depth: usize, mut lines: Fan) -> Fan {
        let from = self.course.from;
        if step == 0 {
            let lid = self.course.lid_on(storey, from.position.cell, from.passing(None));
            return if lid.is_some() { [0; 2] } else { lines };
        }

        let lower = &self.rows[storey - 1];
        let upper = &self.rows[storey];
        let index = step as usize % ROWS;
        let odd = (upper.odd[index] | lower.odd[index]) & !upper.floor[index];
        let cells = FanStep::new(step);
        let plain_lids = (upper.floor[index] | upper.walls[index] | lower.walls[index]) & !odd;
        for run in cells.runs(plain_lids) {
            lines = run.missed_by(lines, depth);
        }
        for bit in set_bits(odd) {
            let rest = cells.cell(bit).missed_by(lines, depth);
            let cell = from.position.cell + self.row.at(step).offset(bit);
            if rest != lines
                && self.course.lid_on(storey, cell, self.course.passing_by_cells()).is_some()
            {
                lines = rest;
            }
        }
        lines
    }
}
