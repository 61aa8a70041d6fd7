//! The fast path, for *plain* entities: roots that have only a transform and perhaps a `Facing`.
//!
//! Most moving entities are plain. Their ECS tables are read as slices, and cut into jobs that threads share.
//! A job finds its changed rows by their change ticks, and gives each row the cheapest step that can place it:
//!
//! 1. `Movers::step_from` handles a move within the only space there is.
//! 2. `plain_pose` handles several spaces, maps that wrap, and loading.
//! 3. An entity that needs a warning is left to the general path.

use bevy::{
    ecs::{
        change_detection::{ContiguousMut, Tick},
        query::QueryNotDenseError,
    },
    prelude::*,
};
use smallvec::SmallVec;

use super::{AltitudeFromTransform, Facing, Placement, Pose, SightOffset};
use crate::{
    changes::NewTicks,
    geometry::Lattice,
    space::{Layout, OnMap, SightPlane, SpaceId, Spaces, TilePosition, is_in_reach},
    support::threads::Threads,
};

/// How many rows of a table make one job.
const ROWS_PER_JOB: usize = 512;

/// About how many nanoseconds it takes to place one entity.
const WORK_PER_MOVE: usize = 15;

pub(super) type Plain = (
    Without<ChildOf>,
    Without<TilePosition>,
    Without<OnMap>,
    Without<SightOffset>,
    Without<AltitudeFromTransform>,
);
pub(super) type PlainInputs =
    (Entity, &'static mut Placement, Ref<'static, Transform>, Option<Ref<'static, Facing>>);

/// The buffers of the fast path.
#[derive(Default)]
pub(super) struct PlainMovers {
    /// One for each thread.
    results: Vec<ThreadResult>,
}

#[derive(Default)]
struct ThreadResult {
    /// How many changed rows the thread has looked at.
    row_count: usize,
    /// The entities that need a warning.
    unplaced: Vec<Entity>,
}

impl PlainMovers {
    /// Places the plain entities that changed. Any that need a warning are added to `unplaced`.
    ///
    /// It fails, and does nothing, if the query cannot be read as slices.
    pub fn place_all(
        &mut self,
        mut query: Query<PlainInputs, Plain>,
        spaces: &Spaces,
        new: NewTicks,
        threads: &Threads,
        unplaced: &mut Vec<Entity>,
    ) -> Result<(), QueryNotDenseError> {
        // The change ticks of placements are written by hand, for only the rows that end up different.
        let mut tables = SmallVec::<[_; 16]>::new();
        for (entities, placements, transforms, facings) in query.contiguous_iter_mut()? {
            let (placements, ticks) = ContiguousMut::bypass_change_detection_split(placements);
            tables.push((entities, placements, ticks, transforms, facings));
        }

        let jobs =
            tables.iter_mut().flat_map(|(entities, placements, ticks, transforms, facings)| {
                let table = Table {
                    entities,
                    transforms,
                    transform_ticks: transforms.changed_ticks_slice(),
                    facings: facings.as_deref(),
                    facing_ticks: facings.as_ref().map(|column| column.changed_ticks_slice()),
                };
                let placements = placements.chunks_mut(ROWS_PER_JOB);
                let ticks = ticks.changed_mut().chunks_mut(ROWS_PER_JOB);
                placements.zip(ticks).enumerate().map(move |(index, (placements, ticks))| Job {
                    table,
                    first_row: index * ROWS_PER_JOB,
                    placements,
                    ticks,
                })
            });

        // About as many entities move as in the last update.
        let mut expected_count = 0;
        for result in &mut self.results {
            expected_count += result.row_count;
            result.row_count = 0;
        }
        threads.run(expected_count * WORK_PER_MOVE, jobs, &mut self.results, |result, job| {
            job.run(spaces, new, result);
        });

        // Sorting keeps the order of the warnings from depending on the threads.
        let first = unplaced.len();
        for result in &mut self.results {
            unplaced.append(&mut result.unplaced);
        }
        unplaced[first..].sort_unstable();
        Ok(())
    }
}

/// The columns of an ECS table that are only read.
#[derive(Clone, Copy)]
struct Table<'a> {
    entities: &'a [Entity],
    transforms: &'a [Transform],
    transform_ticks: &'a [Tick],
    facings: Option<&'a [Facing]>,
    facing_ticks: Option<&'a [Tick]>,
}

/// Up to [`ROWS_PER_JOB`] rows of a table.
struct Job<'a> {
    table: Table<'a>,
    first_row: usize,
    /// The placements of only these rows.
    placements: &'a mut [Placement],
    /// The change ticks of the placements.
    ticks: &'a mut [Tick],
}

impl Job<'_> {
    /// Places each row whose transform, facing or placement has changed.
    #[inline]
    fn run(self, spaces: &Spaces, new: NewTicks, result: &mut ThreadResult) {
        let Self { table, first_row, placements, ticks } = self;

        // The ticks of the placements are written during the search, so that reads a copy.
        let mut old_ticks = [Tick::new(0); ROWS_PER_JOB];
        old_ticks[..ticks.len()].copy_from_slice(ticks);
        let facing_ticks = match table.facing_ticks {
            Some(column) => &column[first_row..],
            None => &[],
        };
        let columns = [&table.transform_ticks[first_row..], facing_ticks, &old_ticks];

        new.for_each_range(placements.len(), &columns, |rows| {
            result.row_count += rows.len();
            let in_table = first_row + rows.start..first_row + rows.end;
            let movers = Movers {
                entities: &table.entities[in_table.clone()],
                transforms: &table.transforms[in_table.clone()],
                facings: table.facings.map(|column| &column[in_table]),
                placements: &mut placements[rows.clone()],
                ticks: &mut ticks[rows],
            };
            movers.place(spaces, new, &mut result.unplaced);
        });
    }
}

/// Some rows of a table that follow each other, and have all changed.
struct Movers<'a> {
    entities: &'a [Entity],
    transforms: &'a [Transform],
    facings: Option<&'a [Facing]>,
    placements: &'a mut [Placement],
    /// The change ticks of the placements.
    ticks: &'a mut [Tick],
}

impl Movers<'_> {
    fn place(mut self, spaces: &Spaces, new: NewTicks, unplaced: &mut Vec<Entity>) {
        let only_space = spaces.only_plain_space();
        let mut row = 0;
        while row < self.entities.len() {
            if let Some(space) = only_space {
                // This is a copy, so the compiler knows that writing a placement cannot change it.
                let layout = spaces[space].layout;
                let plane = spaces.plane;
                let facings = self.facings;
                if plane == SightPlane::XY
                    && facings.is_none()
                    && layout.lattice() == Lattice::Square
                {
                    // The usual game gets a loop of its own, which is compiled without those tests.
                    row = self.step_from(row, space, new, |_, transform| {
                        on_lattice(transform, None, &layout, SightPlane::XY)
                    });
                } else {
                    row = self.step_from(row, space, new, |row, transform| {
                        on_lattice(transform, facings.map(|column| &column[row]), &layout, plane)
                    });
                }
            }

            // This row needs more than a step.
            let Some(transform) = self.transforms.get(row) else { return };
            let facing = self.facings.map(|column| &column[row]);
            if let Some(pose) = plain_pose(transform, facing, spaces) {
                let was_changed = new.contains(self.ticks[row]);
                let has_changed = self.placements[row].set(Some(pose), was_changed, spaces);
                if has_changed {
                    self.ticks[row] = new.now;
                }
            } else {
                unplaced.push(self.entities[row]);
            }
            row += 1;
        }
    }

    /// Moves the rows from `first` on within the only space there is. Returns the first row that needs more.
    ///
    /// `locate` returns the point and the facing of a row.
    #[inline(always)]
    fn step_from(
        &mut self,
        first: usize,
        space: SpaceId,
        new: NewTicks,
        locate: impl Fn(usize, &Transform) -> Option<(Vec2, Vec2)>,
    ) -> usize {
        let outputs = self.placements[first..].iter_mut().zip(&mut self.ticks[first..]);
        let rows = self.transforms[first..].iter().zip(outputs);
        for (row, (transform, (placement, tick))) in (first..).zip(rows) {
            // A placement with a new tick has been marked to be read again whole.
            if !new.contains(*tick)
                && let Some((point, facing)) = locate(row, transform)
                && let Some(has_changed) = placement.step(space, point, facing)
            {
                if has_changed {
                    *tick = new.now;
                }
            } else {
                return row;
            }
        }
        self.entities.len()
    }
}

/// The point and the facing of a transform, if it is in reach.
#[inline(always)]
fn on_lattice(
    transform: &Transform,
    facing: Option<&Facing>,
    layout: &Layout,
    plane: SightPlane,
) -> Option<(Vec2, Vec2)> {
    let point = layout.to_lattice(plane.project(transform.translation));
    let forward = match (facing, plane) {
        (Some(facing), _) => facing.0,
        (None, SightPlane::XY) => {
            Mat3::from_quat(transform.rotation).x_axis.xy() * transform.scale.x
        }
        (None, plane) => plane.forward(&transform.compute_affine(), layout.grid.has_pictures()),
    };
    is_in_reach(point).then_some((point, layout.direction_on_ground(forward)))
}

/// The pose that the general path would find, or `None` if that path has something to warn about.
#[inline(never)]
fn plain_pose(transform: &Transform, facing: Option<&Facing>, spaces: &Spaces) -> Option<Pose> {
    let (space, None) = spaces.at(spaces.plane.project(transform.translation)) else { return None };
    let layout = &spaces[space].layout;
    let (point, facing) = on_lattice(transform, facing, layout, spaces.plane)?;
    let point = point - layout.lap_under(point);
    Some(Pose {
        space,
        goes_by_position: true,
        is_map_loading: false,
        origin: point,
        body: point,
        eye: point,
        facing,
        altitude: 0.0,
    })
}
