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
    space::{Layout, OnMap, SightPlane, Spaces, TilePosition, is_in_reach},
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
            let only_space = spaces.only_plain_space().map(|space| (space, spaces[space].layout));
            new.for_each_row(
                placements.len(),
                &columns,
                #[inline(always)]
                |row| {
                    let facing = facings.as_ref().map(|column| &column[first + row]);
                    let transform = &transforms[first + row];
                    let was_changed = new.contains(ticks[row]);
                    moved += 1;
                    let has_changed = if let Some((space, layout)) = &only_space
                        && !was_changed
                        && let Some((point, facing)) =
                            on_lattice(transform, facing, layout, spaces.plane)
                        && let Some(has_changed) = placements[row].step(*space, point, facing)
                    {
                        has_changed
                    } else if let Some(pose) = plain_pose(transform, facing, spaces) {
                        placements[row].set(Some(pose), was_changed, spaces)
                    } else {
                        return unplaced.push(entities[first + row]);
                    };
                    if has_changed {
                        ticks[row] = new.now;
                    }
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
        (None, plane) => plane.forward(&transform.compute_affine()),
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
    })
}
