//! The cells that walls and heights leave open from one place, or from many.
//!
//! A cast starts with shadowcasting, to which every wall is solid. The other obstacles then correct
//! its result:
//!
//! ```text
//!   shadowcast   ->  drop the windows   ->  drop what     ->  add what shows    ->  drop the
//!   the walls        that show no face      heights hide      through openings      open air
//! ```
//!
//! If the lines may leave their storey, shadowcasting is of no use, and a [`Course`] is followed to
//! each cell.

use bevy::prelude::*;

use super::{
    Aim, Scenery, Viewpoint, WallTest,
    course::{Course, CourseScan},
    scenery::FURTHEST_COURSE,
};
use crate::{
    geometry::{BatchScan, DenseWalls, Disc, FieldOfView, ReliefScan, Walls},
    grid::{BitGrid, Bounds, bit_of, block_cells},
};

/// One view to cast.
#[derive(Clone, Copy)]
pub(crate) struct Cast<'a> {
    pub obstacles: Scenery<'a>,
    pub from: &'a Viewpoint,
    /// The range of the cast.
    pub disc: Disc,
    /// Whether the cast keeps open air. That has no fog, but light on it shows the units that fly
    /// there.
    pub includes_air: bool,
}

/// One thread's buffers for casts.
#[derive(Default)]
pub(crate) struct Caster {
    field: FieldOfView,
    batch: BatchScan,
    relief: ReliefScan,
    /// A copy of the walls in the window, if they differ for the viewer or lie on several pages.
    window: Option<Walls>,
    /// The casts that may go into a batch.
    batched: Vec<BatchedCast>,
    /// The result of the last cast.
    open: BitGrid,
    /// The cells that need a course of their own.
    doubtful: BitGrid,
    courses: CourseScan,
}

/// Casts are sorted by these fields, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BatchedCast {
    /// Its lattice and its metric as one number. All casts of a batch must have the same.
    kind: u8,
    extent: u8,
    index: u32,
}

impl<'a> Cast<'a> {
    #[inline]
    fn cell(&self) -> IVec2 {
        self.from.position.cell
    }

    /// The square of cells that the cast can reach.
    #[inline]
    fn window(&self) -> Bounds {
        Bounds::around(self.cell(), self.disc.extent())
    }

    fn is_unobstructed(&self) -> bool {
        self.from.wall_test == WallTest::Skipped || self.obstacles.bounds().is_empty()
    }

    /// The walls in the window, if the cast can read them where they are stored.
    #[inline]
    fn shared_walls(&self) -> Option<DenseWalls<'a>> {
        let window = self.window();
        if !self.obstacles.has_usual_walls(self.from, window) {
            return None;
        }
        self.obstacles.own.walls.dense(window)
    }

    #[inline]
    fn fits_a_batch(&self) -> bool {
        !self.is_unobstructed()
            && self.obstacles.do_tiles_keep_to_own_storey(self.from)
            && self
                .shared_walls()
                .is_some_and(|walls| BatchScan::takes(walls, self.cell(), self.disc))
    }
}

impl Caster {
    /// Returns the map's cells within the disc whose tiles no wall, floor or height hides, and
    /// perhaps some outside the disc. Shapes are left to [`Scenery::drop_cells_behind_shapes`], since they
    /// go by the exact position.
    pub fn cast(&mut self, cast: Cast) -> &mut BitGrid {
        let Cast { obstacles, from, disc, .. } = cast;
        let window = cast.window();
        if cast.is_unobstructed() {
            let area = obstacles.cast_area(cast.cell(), window);
            self.open.reset(area);
            self.open.union_rows(|start| area.row_bits(start));
            return self.drop_air(cast);
        }
        if !obstacles.do_tiles_keep_to_own_storey(from) {
            return self.follow_every_course(cast);
        }

        let walls = cast.shared_walls().unwrap_or_else(|| {
            let copy = self.window.get_or_insert_with(|| Walls::endless(disc.lattice, false));
            obstacles.copy_window(from, window, copy);
            copy.dense(window).expect("a copy is one page")
        });
        self.field.cast_in(walls, cast.cell(), disc);
        self.field.copy_to(&mut self.open);
        // An eye that is buried in unloaded ground has walls of its own, outside the bounds.
        self.open.clip(obstacles.bounds());
        self.finish(cast)
    }

    /// Runs [`Self::cast`] for `count` casts, in batches where it can. It visits each result with
    /// its index, in any order.
    #[inline]
    pub fn cast_all<'a>(
        &mut self,
        count: usize,
        cast_at: impl Fn(usize) -> Cast<'a>,
        mut visit: impl FnMut(usize, &BitGrid),
    ) {
        let mut batched = std::mem::take(&mut self.batched);
        for index in 0..count {
            let cast = cast_at(index);
            if count >= BatchScan::LEAST_SIZE && cast.fits_a_batch() {
                let kind = cast.disc.lattice as u8 * 4 + cast.disc.metric as u8;
                let extent = cast.disc.extent() as u8;
                batched.push(BatchedCast { kind, extent, index: index as u32 });
            } else {
                visit(index, self.cast(cast));
            }
        }

        // A batch costs what its longest cast does, so casts of about one length go together.
        batched.sort_unstable();
        for of_one_kind in batched.chunk_by(|a, b| a.kind == b.kind) {
            for batch in of_one_kind.rchunks(BatchScan::SIZE) {
                self.cast_batch(batch, &cast_at, &mut visit);
            }
        }
        batched.clear();
        self.batched = batched;
    }

    /// Casts a sorted batch at once, or one by one if it is too small to gain from that.
    #[inline]
    fn cast_batch<'a>(
        &mut self,
        batch: &[BatchedCast],
        cast_at: &impl Fn(usize) -> Cast<'a>,
        visit: &mut impl FnMut(usize, &BitGrid),
    ) {
        let indices = batch.iter().map(|cast| cast.index as usize);
        if batch.len() < BatchScan::LEAST_SIZE {
            for index in indices {
                visit(index, self.cast(cast_at(index)));
            }
            return;
        }

        let eyes = indices.clone().map(|index| {
            let cast = cast_at(index);
            let walls = cast.obstacles.own.walls.dense(cast.window());
            (walls.expect("it fits a batch"), cast.cell())
        });
        let largest = cast_at(batch[batch.len() - 1].index as usize).disc;
        self.batch.cast(largest, eyes);

        for (place, index) in indices.enumerate() {
            let cast = cast_at(index);
            self.batch.copy_to(place, cast.cell(), cast.obstacles.bounds(), &mut self.open);
            visit(index, self.finish(cast));
        }
    }

    /// Corrects the result of shadowcasting for openings, heights and open air.
    #[inline]
    fn finish(&mut self, cast: Cast) -> &mut BitGrid {
        let mut may_see_through = false;
        if cast.obstacles.has_openings_in(cast.window()) {
            may_see_through = self.drop_faceless_windows(cast);
        }
        if cast.obstacles.heights.is_near(cast.window()) {
            cast.obstacles.drop_hidden_ground(
                cast.from,
                cast.disc,
                &mut self.relief,
                &mut self.open,
            );
        }
        if may_see_through {
            self.look_through_openings(cast);
        }
        self.drop_air(cast)
    }

    #[inline]
    fn drop_air(&mut self, cast: Cast) -> &mut BitGrid {
        if cast.obstacles.is_upper_storey() && !cast.includes_air {
            self.open.intersect_words(|block| cast.obstacles.built_cells_in(block));
        }
        &mut self.open
    }

    /// Drops the walls with an opening whose face does not show. Returns whether any line may reach
    /// an opening.
    #[inline(never)]
    fn drop_faceless_windows(&mut self, Cast { obstacles, from, .. }: Cast) -> bool {
        let mut has_any = false;
        for index in 0..self.open.words().len() {
            let block = self.open.block_at(index);
            let windows = self.open.words()[index] & obstacles.openings.word(block);
            for cell in block_cells(block, windows) {
                has_any = true;
                if obstacles.is_wall_for(cell, from)
                    && !obstacles.shows_face(from, cell, |floor| self.open.contains(floor))
                {
                    self.open.set(cell, false);
                }
            }
        }
        // Through a corner a line can pass a wall that the cast does not reach, and so can one from
        // off the map.
        has_any
            || obstacles.walls().has_sealed_corners()
            || !obstacles.bounds().contains(from.position.cell)
    }

    /// So far each opening has counted as solid. This adds the cells that are seen through one.
    #[inline(never)]
    fn look_through_openings(&mut self, cast: Cast) {
        if CourseScan::takes(cast) {
            self.doubtful.reset(cast.window());
            self.courses.add_open_cells(cast, true, &mut self.doubtful);
        } else {
            self.follow_courses_past_openings(cast);
        }

        let added = self.doubtful.occupied_bounds();
        if !added.is_empty() && !self.open.bounds().encloses(added) {
            let area = self.open.bounds().union(added);
            self.open = BitGrid::from_words(area, |block| self.open.word(block));
        }
        for (block, word) in self.doubtful.occupied() {
            self.open.add_word(block, word);
        }
    }

    /// A second cast, with no walls where the openings are, finds the cells that may be seen
    /// through one.
    fn follow_courses_past_openings(&mut self, cast: Cast) {
        let Cast { obstacles, from, disc, .. } = cast;
        let window = cast.window().intersect(Bounds::around(cast.cell(), FURTHEST_COURSE));
        let copy = self.window.get_or_insert_with(|| Walls::endless(disc.lattice, false));
        obstacles.copy_window(from, window, copy);
        obstacles.remove_windows(from, window, copy);
        self.field.cast_in(copy.dense(window).expect("a copy is one page"), cast.cell(), disc);
        self.field.copy_to(&mut self.doubtful);
        self.doubtful.clip(obstacles.bounds());
        self.doubtful.intersect_words(|block| !self.open.word(block));
        keep_open_courses(cast, &mut self.doubtful);
    }

    /// Shadowcasting says nothing of lines that leave their storey, so each is followed.
    #[inline(never)]
    fn follow_every_course(&mut self, cast: Cast) -> &mut BitGrid {
        let window = cast.window().intersect(Bounds::around(cast.cell(), FURTHEST_COURSE));
        let area = cast.obstacles.cast_area(cast.cell(), window);
        self.open.reset(area);
        if !CourseScan::takes(cast) {
            self.open.union_rows(|start| area.row_bits(start));
            keep_open_courses(cast, &mut self.open);
            return &mut self.open;
        }

        self.courses.add_open_cells(cast, false, &mut self.open);
        // The scan leaves out the walls of which only a part shows. Such walls count on the eye's
        // own storey.
        if cast.from.storeys_up == 0 {
            self.doubtful.reset(area);
            self.doubtful.union_rows(|start| area.row_bits(start));
            self.doubtful
                .intersect_words(|block| cast.obstacles.walls_in(block) & !self.open.word(block));
            keep_open_courses(cast, &mut self.doubtful);
            for (block, word) in self.doubtful.occupied() {
                self.open.add_word(block, word);
            }
        }
        &mut self.open
    }
}

/// Keeps only the cells that are within the disc and have an open course.
fn keep_open_courses(cast: Cast, cells: &mut BitGrid) {
    for index in 0..cells.words().len() {
        let block = cells.block_at(index);
        let mut wanted = cells.words()[index];
        if wanted != 0 && !cast.includes_air {
            wanted &= cast.obstacles.built_cells_in(block);
        }
        let mut open = 0;
        for cell in block_cells(block, wanted) {
            if cast.disc.contains((cell - cast.cell()).as_vec2())
                && Course::new(cast.obstacles, cast.from, &Aim::tile(cell)).is_open_by_cells()
            {
                open |= bit_of(cell);
            }
        }
        cells.words_mut()[index] = open;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        geometry::{Lattice, Metric},
        obstacles::{Material, Opening, test_maps::*},
        space::SpaceId,
    };

    #[test]
    fn a_cast_goes_through_a_window_and_ends_on_the_wall_behind_it() {
        let mut map = map_of(&["....#."]);
        let window = Material { opening: Some(Opening::default()), ..Material::SOLID };
        map.set_wall(ivec2(2, 0), wall_of(window), true);
        let spaces = spaces_with(map);

        let obstacles = spaces.scenery(SpaceId::OPEN_GROUND);
        let disc = Disc::new(Lattice::Square, Metric::Euclidean, 8.0);
        let mut caster = Caster::default();
        let open =
            caster.cast(Cast { obstacles, from: &eye_at(0.0, 0.0), disc, includes_air: false });
        let row = [1, 2, 3, 4, 5].map(|x| open.contains(ivec2(x, 0)));
        assert_eq!(row, [true, true, true, true, false]);
    }
}
