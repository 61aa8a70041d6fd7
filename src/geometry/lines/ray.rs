//! The line between two exact points, and the first wall on it.
//!
//! Here a wall is its whole square or hexagon. Points are in lattice coordinates, and a place along
//! the line is a *share* of the way, from 0 to 1.
//!
//! ```text
//! +---+---+---+
//! |   | c | d |      From the centre of a to the centre of d, the line crosses a until the
//! +---+---+---+      share 1/4, b until 1/2, c until 3/4, and then d.
//! | a | b |   |
//! +---+---+---+
//! ```

use bevy::{math::DVec2, prelude::*};

use crate::{
    geometry::{Lattice, Walls},
    grid::Bounds,
};

/// Where a segment first meets a wall.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    /// The cell of the wall.
    pub tile: IVec2,
    /// The step across the face by which it enters.
    pub step: IVec2,
}

impl Hit {
    /// The share of the way at which the segment meets the face.
    pub fn share(self, lattice: Lattice, from: Vec2, to: Vec2) -> f32 {
        let normal = lattice.to_ground(self.step.as_vec2());
        let to_face = lattice.to_ground(self.tile.as_vec2() - from).dot(normal) - 0.5;
        (to_face / lattice.to_ground(to - from).dot(normal)).clamp(0.0, 1.0)
    }
}

/// A stretch of a segment that lies on one cell, in shares of the way.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub cell: IVec2,
    pub enter: f32,
    pub leave: f32,
    /// The cell from which the segment comes, and the cell to which it goes. At an end of the
    /// segment, that is the cell itself.
    pub neighbours: [IVec2; 2],
}

/// The cells that a segment crosses in and around `area`, in order. The parts further out are
/// skipped, so a long segment costs no more than the area is wide.
pub(crate) fn crossings(
    lattice: Lattice,
    area: Bounds,
    from: Vec2,
    to: Vec2,
) -> impl Iterator<Item = Crossing> {
    let start = from.as_dvec2();
    let direction = to.as_dvec2() - from.as_dvec2();
    let inside = if area.is_empty() { None } else { clip(area.grown(2), start, direction) };
    inside.into_iter().flat_map(move |(enters, leaves)| {
        // Only the part inside is walked, so its shares must be turned into those of the whole.
        let from = (start + direction * enters).as_vec2();
        let to = (start + direction * leaves).as_vec2();
        let share_of_whole =
            move |share: f32| (enters + (leaves - enters) * f64::from(share)) as f32;

        let first = lattice.cell_at(from);
        let mut onward = lattice.cells_along(from, first, to);
        let mut before = first;
        let mut entered = Some((first, 0.0));
        std::iter::from_fn(move || {
            let (cell, enter) = entered?;
            entered = onward.next();
            let (next, leave) = entered.unwrap_or((cell, 1.0));
            let neighbours = [before, next];
            before = cell;
            Some(Crossing {
                cell,
                enter: share_of_whole(enter),
                leave: share_of_whole(leave),
                neighbours,
            })
        })
    })
}

impl Walls {
    /// The first wall on a segment, other than the cell that it starts in.
    ///
    /// The segment may graze one corner, but may not pass between two walls that touch at a corner.
    #[inline]
    pub(crate) fn trace(&self, from: Vec2, to: Vec2) -> Option<Hit> {
        if self.bounds().is_empty() {
            return None;
        }
        match self.lattice() {
            Lattice::Square => self.trace_squares(from, to),
            Lattice::Hex => self.trace_hexes(from, to),
        }
    }

    fn trace_hexes(&self, from: Vec2, to: Vec2) -> Option<Hit> {
        let mut entered = crossings(Lattice::Hex, self.bounds(), from, to).skip(1);
        let wall = entered
            .find(|crossing| crossing.enter < crossing.leave && self.contains(crossing.cell))?;
        Some(Hit { tile: wall.cell, step: wall.cell - wall.neighbours[0] })
    }

    fn trace_squares(&self, from: Vec2, to: Vec2) -> Option<Hit> {
        let first = Lattice::Square.cell_at(from);
        let last = Lattice::Square.cell_at(to);
        let step = (last - first).signum();
        let step_x = step.with_y(0);
        let step_y = step.with_x(0);

        // The walk starts beside the grid, so a long segment costs no more than the grid is wide.
        let start = from.as_dvec2();
        let direction = to.as_dvec2() - from.as_dvec2();
        let area = Bounds::new(self.bounds().min - 1, self.bounds().max + 1);
        let (enters, _) = clip(area, start, direction)?;
        let entry = start + direction * enters;
        let mut cell = (entry + 0.5).floor().as_ivec2().clamp(first.min(last), first.max(last));

        while cell != last && area.contains(cell) {
            // `lead` is positive if the segment gets to the next column before the next row. Both
            // times are cross-multiplied, so there is no division, and a corner gives exactly 0.
            let to_corner = (cell.as_dvec2() + step.as_dvec2() / 2.0 - start).abs();
            let lead = to_corner.y * direction.x.abs() - to_corner.x * direction.y.abs();
            let along_x = cell.x != last.x && (cell.y == last.y || lead >= 0.0);
            let along_y = cell.y != last.y && (cell.x == last.x || lead <= 0.0);

            let is_through_corner = along_x && along_y;
            if is_through_corner && self.contains(cell + step_x) && self.contains(cell + step_y) {
                return Some(Hit { tile: cell + step_x, step: step_x });
            }

            cell += step * ivec2(along_x.into(), along_y.into());
            if self.contains(cell) {
                return Some(Hit { tile: cell, step: if along_x { step_x } else { step_y } });
            }
        }
        None
    }
}

/// The shares of the way at which a segment enters and leaves `area`, or `None` if it misses.
///
/// An axis along which the segment does not move is not tested.
fn clip(area: Bounds, start: DVec2, direction: DVec2) -> Option<(f64, f64)> {
    let min = area.min.as_dvec2();
    let max = area.max.as_dvec2();
    let mut enters = 0.0_f64;
    let mut leaves = 1.0_f64;
    for axis in 0..2 {
        if direction[axis] == 0.0 {
            continue;
        }
        let at_min = (min[axis] - start[axis]) / direction[axis];
        let at_max = (max[axis] - start[axis]) / direction[axis];
        enters = enters.max(at_min.min(at_max));
        leaves = leaves.min(at_min.max(at_max));
    }
    if enters <= leaves { Some((enters, leaves)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_crossing_starts_where_the_one_before_ends() {
        let area = Bounds::of_size(uvec2(3, 2));
        let all: Vec<_> = crossings(Lattice::Square, area, Vec2::ZERO, vec2(2.0, 1.0)).collect();
        let shares: Vec<_> = all.iter().map(|crossing| [crossing.enter, crossing.leave]).collect();
        assert_eq!(shares, [[0.0, 0.25], [0.25, 0.5], [0.5, 0.75], [0.75, 1.0]]);
        assert_eq!(all[0].neighbours, [ivec2(0, 0), ivec2(1, 0)]);
        assert_eq!(all[2].neighbours, [ivec2(1, 0), ivec2(2, 1)]);
    }

    #[test]
    fn a_segment_from_off_the_grid_hits_the_near_face() {
        let walls = Walls::with_walls_at(uvec2(5, 5), [ivec2(2, 1)]);
        let from = vec2(-14.5, 1.0);
        let to = vec2(17.5, 1.0);
        let hit = walls.trace(from, to).unwrap();
        assert_eq!((hit.tile, hit.step), (ivec2(2, 1), IVec2::X));
        assert_eq!(hit.share(Lattice::Square, from, to), 0.5);
    }

    #[test]
    fn a_segment_may_graze_one_corner_but_not_two() {
        let mut walls = Walls::with_walls_at(uvec2(3, 3), [ivec2(1, 0)]);
        assert!(walls.trace(Vec2::ZERO, Vec2::splat(2.0)).is_none());

        walls.set(ivec2(0, 1), true);
        assert!(walls.trace(Vec2::ZERO, Vec2::splat(2.0)).is_some());
    }
}
