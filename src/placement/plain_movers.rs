//! Most movers are roots with only a transform. They get a short path, which threads share.

use bevy::{
    ecs::{
        change_detection::{ContiguousMut, Tick},
        query::QueryNotDenseError,
    },
    prelude::*,
};

use super::{Facing, Placement, Pose, SightOffset};
use crate::{
    changes::NewTicks,
    space::{OnMap, SightPlane, Spaces, TilePosition, is_in_reach},
    threads::Threads,
};

/// How many entities make one job.
const JOB: usize = 512;

/// About how many nanoseconds it takes to place one.
const WORK_PER_MOVE: usize = 15;

pub(super) type Plain =
    (Without<ChildOf>, Without<TilePosition>, Without<OnMap>, Without<SightOffset>);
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
            let mut moved = 0;
            new.for_each_row(
                placements.len(),
                &columns,
                #[inline(always)]
                |row| {
                    let facing = facings.as_ref().map(|column| &column[first + row]);
                    let Some(pose) = plain_pose(&transforms[first + row], facing, spaces) else {
                        return unplaced.push(entities[first + row]);
                    };
                    if placements[row].set(Some(pose), new.contains(ticks[row]), spaces) {
                        ticks[row] = new.now;
                    }
                    moved += 1;
                },
            );
            *count += moved;
        });
        let first = unplaced.len();
        self.results.iter_mut().for_each(|result| unplaced.append(&mut result.1));
        unplaced[first..].sort_unstable();
        Ok(())
    }
}

/// What the long path comes to, or `None` if that has something to warn about.
#[inline(always)]
fn plain_pose(transform: &Transform, facing: Option<&Facing>, spaces: &Spaces) -> Option<Pose> {
    let world = spaces.plane.project(transform.translation);
    let (space, None) = spaces.at(world) else { return None };
    let layout = &spaces[space].layout;
    let point = Some(layout.to_lattice(world)).filter(|&point| is_in_reach(point))?;
    let forward = || match spaces.plane {
        SightPlane::XY => Mat3::from_quat(transform.rotation).x_axis.xy() * transform.scale.x,
        plane => plane.forward(&transform.compute_affine()),
    };
    let facing = layout.direction_on_ground(facing.map_or_else(forward, |facing| facing.0));
    let point = point - layout.lap_under(point);
    Some(Pose {
        space,
        goes_by_position: true,
        is_map_loading: false,
        origin: point,
        body: point,
        eye: point,
        facing,
    })
}
