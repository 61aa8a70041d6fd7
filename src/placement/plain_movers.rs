//! Most movers are roots with only a transform. They get a short path, which threads share.

use bevy::{
    ecs::{
        change_detection::{ContiguousMut, Tick},
        query::QueryNotDenseError,
    },
    prelude::*,
};

use super::{AltitudeFromTransform, Facing, Placement, Pose, SightOffset};
use crate::{
    changes::NewTicks,
    geometry::Lattice,
    space::{Layout, OnMap, SightPlane, SpaceId, Spaces, TilePosition, is_in_reach},
    support::threads::Threads,
};

/// How many entities make one job.
const JOB: usize = 512;

/// About how many nanoseconds it takes to place one.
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

#[derive(Default)]
pub(super) struct PlainMovers {
    /// For each thread, how many it placed, and those that need a warning.
    results: Vec<(usize, Vec<Entity>)>,
}

impl PlainMovers {
    /// Places those that changed, and leaves to `unplaced` those that need a warning.
    pub fn place_all(
        &mut self,
        mut query: Query<PlainInputs, Plain>,
        spaces: &Spaces,
        new: NewTicks,
        threads: &Threads,
        unplaced: &mut Vec<Entity>,
    ) -> Result<(), QueryNotDenseError> {
        let tables =
            query.contiguous_iter_mut()?.map(|(entities, placements, transforms, facings)| {
                (
                    entities,
                    ContiguousMut::bypass_change_detection_split(placements),
                    transforms,
                    facings,
                )
            });
        let mut tables: smallvec::SmallVec<[_; 16]> = tables.collect();
        let jobs =
            tables.iter_mut().flat_map(|(entities, (placements, ticks), transforms, facings)| {
                let inputs = (&*entities, &*transforms, &*facings);
                let parts = placements.chunks_mut(JOB).zip(ticks.changed_mut().chunks_mut(JOB));
                (0..).step_by(JOB).zip(parts).map(move |part| (inputs, part))
            });

        // As many move as in the last update, more or less.
        let count: usize =
            self.results.iter_mut().map(|result| std::mem::take(&mut result.0)).sum();
        threads.run(count * WORK_PER_MOVE, jobs, &mut self.results, |(count, unplaced), job| {
            let ((entities, transforms, facings), (first, (placements, ticks))) = job;
            let mut old_ticks = [Tick::new(0); JOB];
            old_ticks[..ticks.len()].copy_from_slice(ticks);
            let columns = [
                &transforms.changed_ticks_slice()[first..],
                facings.as_ref().map_or(&[][..], |column| &column.changed_ticks_slice()[first..]),
                &old_ticks,
            ];
            new.for_each_range(placements.len(), &columns, |rows| {
                *count += rows.len();
                let in_table = first + rows.start..first + rows.end;
                let movers = Movers {
                    entities: &entities[in_table.clone()],
                    transforms: &transforms[in_table.clone()],
                    facings: facings.as_ref().map(|column| &column[in_table]),
                    placements: &mut placements[rows.clone()],
                    ticks: &mut ticks[rows],
                };
                movers.place(spaces, new, unplaced);
            });
        });
        let first = unplaced.len();
        self.results.iter_mut().for_each(|result| unplaced.append(&mut result.1));
        unplaced[first..].sort_unstable();
        Ok(())
    }
}

/// Some rows of a table that follow each other, and have all changed.
struct Movers<'a> {
    entities: &'a [Entity],
    transforms: &'a [Transform],
    facings: Option<&'a [Facing]>,
    placements: &'a mut [Placement],
    /// Those of the placements.
    ticks: &'a mut [Tick],
}

impl Movers<'_> {
    fn place(mut self, spaces: &Spaces, new: NewTicks, unplaced: &mut Vec<Entity>) {
        let only_space = spaces.only_plain_space();
        let mut row = 0;
        while row < self.entities.len() {
            if let Some(space) = only_space {
                let layout = &{ spaces[space].layout };
                // The usual game gets a loop of its own, in which nothing else has to be asked.
                row = match (spaces.plane, self.facings) {
                    (SightPlane::XY, None) if layout.lattice() == Lattice::Square => self
                        .step_from(row, space, new, |_, transform| {
                            on_lattice(transform, None, layout, SightPlane::XY)
                        }),
                    (plane, facings) => self.step_from(row, space, new, |row, transform| {
                        on_lattice(transform, facings.map(|column| &column[row]), layout, plane)
                    }),
                };
            }
            let Some(transform) = self.transforms.get(row) else { return };
            let was_changed = new.contains(self.ticks[row]);
            match plain_pose(transform, self.facings.map(|column| &column[row]), spaces) {
                Some(pose) if self.placements[row].set(Some(pose), was_changed, spaces) => {
                    self.ticks[row] = new.now;
                }
                Some(_) => {}
                None => unplaced.push(self.entities[row]),
            }
            row += 1;
        }
    }

    /// Moves those from a row on within the only space there is. Gives the first row that needs more.
    #[inline(always)]
    fn step_from(
        &mut self,
        first: usize,
        space: SpaceId,
        new: NewTicks,
        locate: impl Fn(usize, &Transform) -> Option<(Vec2, Vec2)>,
    ) -> usize {
        let outputs = self.placements[first..].iter_mut().zip(&mut self.ticks[first..]);
        for (row, (transform, (placement, tick))) in
            (first..).zip(self.transforms[first..].iter().zip(outputs))
        {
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

/// What the long path comes to, or `None` if that has something to warn about.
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
