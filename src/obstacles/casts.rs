//! The cells that walls and heights leave open from one place, or from many.

use bevy::prelude::*;

use super::{Obstacles, Viewpoint, WallTest};
use crate::{
    geometry::{BatchScan, DenseWalls, Disc, FieldOfView, ReliefScan, Walls},
    grid::{BitGrid, Bounds},
};

/// One view to cast.
#[derive(Clone, Copy)]
pub(crate) struct Cast<'a> {
    pub obstacles: &'a Obstacles,
    pub from: &'a Viewpoint,
    pub disc: Disc,
}

/// One thread's buffers for casts.
#[derive(Default)]
pub(crate) struct Caster {
    field: FieldOfView,
    batch: BatchScan,
    relief: ReliefScan,
    /// A copy of the walls in the window, if they differ for the viewer or lie on several pages.
    window: Option<Walls>,
    /// The casts that may go into a batch, each as its kind, its extent and its index.
    batched: Vec<(u8, u8, u32)>,
    open: BitGrid,
}

impl<'a> Cast<'a> {
    #[inline]
    fn cell(&self) -> IVec2 {
        self.from.position.cell
    }

    #[inline]
    fn window(&self) -> Bounds {
        Bounds::around(self.cell(), self.disc.extent())
    }

    fn is_unobstructed(&self) -> bool {
        self.from.wall_test == WallTest::Skipped || self.obstacles.bounds().is_empty()
    }

    /// The walls around it, if it can read them where they are stored.
    #[inline]
    fn shared_walls(&self) -> Option<DenseWalls<'a>> {
        let window = self.window();
        if !self.obstacles.has_usual_walls(self.from, window) {
            return None;
        }
        self.obstacles.walls.dense(window)
    }

    #[inline]
    fn fits_a_batch(&self) -> bool {
        !self.is_unobstructed()
            && self
                .shared_walls()
                .is_some_and(|walls| BatchScan::takes(walls, self.cell(), self.disc))
    }
}

impl Caster {
    /// Gives the map's cells within the disc whose tiles no wall or height hides, and perhaps some
    /// outside it. Shapes are left to [`Obstacles::drop_shaded_cells`], since they go by the exact position.
    pub fn cast(&mut self, cast: Cast) -> &mut BitGrid {
        let Cast { obstacles, from, disc } = cast;
        let window = cast.window();
        if cast.is_unobstructed() {
            let area = obstacles.cast_area(cast.cell(), window);
            self.open.reset(area);
            self.open.union_rows(|start| area.row_bits(start));
            return &mut self.open;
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
        self.drop_hidden_ground(cast)
    }

    /// Does the same for `count` casts, and gives each result with its index, in any order.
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
                batched.push((kind, cast.disc.extent() as u8, index as u32));
            } else {
                visit(index, self.cast(cast));
            }
        }
        // A batch costs what its longest cast does, so those of about one length go together.
        batched.sort_unstable();
        for of_one_kind in batched.chunk_by(|a, b| a.0 == b.0) {
            for batch in of_one_kind.rchunks(BatchScan::SIZE) {
                let indices = batch.iter().map(|&(_, _, index)| index as usize);
                if batch.len() < BatchScan::LEAST_SIZE {
                    indices.for_each(|index| visit(index, self.cast(cast_at(index))));
                    continue;
                }
                let eye_of = |index| {
                    let cast = cast_at(index);
                    let walls = cast.obstacles.walls.dense(cast.window());
                    (walls.expect("it fits a batch"), cast.cell())
                };
                let largest = cast_at(batch[batch.len() - 1].2 as usize).disc;
                self.batch.cast(largest, indices.clone().map(eye_of));
                for (place, index) in indices.enumerate() {
                    let cast = cast_at(index);
                    self.batch.copy_to(place, cast.cell(), cast.obstacles.bounds(), &mut self.open);
                    visit(index, self.drop_hidden_ground(cast));
                }
            }
        }
        batched.clear();
        self.batched = batched;
    }

    #[inline]
    fn drop_hidden_ground(&mut self, cast: Cast) -> &mut BitGrid {
        if cast.obstacles.heights.is_near(cast.window()) {
            cast.obstacles.drop_hidden_ground(
                cast.from,
                cast.disc,
                &mut self.relief,
                &mut self.open,
            );
        }
        &mut self.open
    }
}
