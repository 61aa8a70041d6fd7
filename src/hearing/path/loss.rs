//! Measures how much loudness the obstacles on one straight line take off a noise.
//!
//! Among wall tiles, a line pays for each rise in muffling. So a door that is several tiles deep counts once:
//!
//! ```text
//!   muffling of each cell   0   3   3   0   2   5   0
//!   the line pays               3           2   3         8 in all
//! ```
//!
//! Among shapes, a line pays each time it enters one. A solid wall or shape has infinite muffling.

use bevy::{ecs::entity::EntityIndex, prelude::*};
use smallvec::SmallVec;

use crate::{
    geometry::{Edge, Form, Overlap, Segment, crossings},
    obstacles::{Obstacles, Passing},
};

/// Shapes that a line enters within this distance of each other are pieces of one wall, in tiles.
const JOINT_WIDTH: f64 = 0.01;

/// The obstacles of a space, with the questions that a noise asks of them.
#[derive(Clone, Copy, Deref)]
pub(super) struct Acoustics<'a>(pub &'a Obstacles);

/// A place where a line enters a shape.
#[derive(Clone, Copy)]
struct ShapeEntry {
    /// The distance from the start of the line.
    distance: f64,
    muffling: f32,
}

impl Acoustics<'_> {
    /// Returns the cell under a point on the ground.
    pub(super) fn cell_under(&self, point: Vec2) -> IVec2 {
        self.lattice().cell_at(self.lattice().lift(point))
    }

    pub(super) fn is_in_wall(&self, point: Vec2) -> bool {
        self.is_wall(self.cell_under(point))
    }

    /// Returns the muffling along a line, which is infinite if nothing gets through.
    ///
    /// The bodies of `owners` are not in the way. If the line `ends_at_ear`, neither is a solid wall or shape that
    /// the ear stands in.
    pub(super) fn loss_between(
        &self,
        line: Edge,
        owners: [Option<EntityIndex>; 2],
        ends_at_ear: bool,
    ) -> f32 {
        let wall_loss = self.loss_in_walls(line, Passing { owners, layers: 0 }, ends_at_ear);
        if wall_loss.is_infinite() || self.shapes().is_empty() {
            return wall_loss;
        }
        wall_loss + self.loss_in_shapes(line, owners, ends_at_ear)
    }

    fn loss_in_walls(&self, line: Edge, passing: Passing, ends_at_ear: bool) -> f32 {
        let lattice = self.lattice();
        let [from, to] = line.map(|point| lattice.lift(point));
        let Some(first_hit) = self.walls().trace(from, to) else { return 0.0 };

        let first_cell = lattice.cell_at(from);
        let last_cell = lattice.cell_at(to);
        let muffling_of = |cell| match self.muffling_on(cell, passing) {
            // A noise gets out of a solid wall that it is made in, and into one that an ear stands in.
            f32::INFINITY if cell == first_cell || (ends_at_ear && cell == last_cell) => 0.0,
            muffling => muffling,
        };
        if muffling_of(first_hit.tile).is_infinite() {
            return f32::INFINITY;
        }

        let crossed = crossings(lattice, self.bounds(), from, to);
        sum_of_rises(muffling_of(first_cell), crossed.map(|crossing| muffling_of(crossing.cell)))
    }

    fn loss_in_shapes(
        &self,
        [from, to]: Edge,
        owners: [Option<EntityIndex>; 2],
        ends_at_ear: bool,
    ) -> f32 {
        let line = Segment::new(from, to);
        let mut entries = SmallVec::<[ShapeEntry; 4]>::new();
        let is_blocked = self.shapes().any(
            line.rect,
            |rect| line.points_at(rect, 0.0),
            |placed| {
                if !self.is_wall_shape(placed)
                    || owners.iter().any(|&owner| placed.belongs_to(owner))
                {
                    return false;
                }

                let mut overlaps = placed.shape.overlaps(&line);
                if placed.shape.form == Form::OneWayLine {
                    // The shape is one-way only for sight, so a crossing from its other side counts too.
                    let backwards = placed.shape.overlaps(&Segment::new(to, from));
                    overlaps.extend(backwards.into_iter().map(|overlap| Overlap {
                        enter: line.length - overlap.leave,
                        leave: line.length - overlap.enter,
                        ..overlap
                    }));
                }

                let muffling = placed.material.muffling;
                let is_solid = muffling.is_infinite();
                let mut is_entered = false;
                for overlap in overlaps.iter() {
                    // A solid shape is in the way of an ear only if the line comes out of it again.
                    let end = if ends_at_ear && is_solid { overlap.leave } else { overlap.enter };
                    if overlap.enter > 0.0 && end < line.length {
                        entries.push(ShapeEntry { distance: overlap.enter, muffling });
                        is_entered = true;
                    }
                }
                is_solid && is_entered
            },
        );

        if is_blocked {
            return f32::INFINITY;
        }
        sum_of_entries(&mut entries)
    }
}

/// Adds up each rise from one level of muffling to the next. A fall costs nothing.
fn sum_of_rises(first: f32, rest: impl Iterator<Item = f32>) -> f32 {
    let mut total = 0.0;
    let mut previous = first;
    for muffling in rest {
        total += (muffling - previous).max(0.0);
        previous = muffling;
        if total.is_infinite() {
            break;
        }
    }
    total
}

/// Adds up the muffling of the shapes that a line enters. At the joint of several pieces, only the thickest counts.
fn sum_of_entries(entries: &mut [ShapeEntry]) -> f32 {
    entries.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
    let joints =
        entries.chunk_by(|nearer, further| further.distance - nearer.distance < JOINT_WIDTH);
    joints.map(|pieces| pieces.iter().map(|piece| piece.muffling).fold(0.0, f32::max)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_pays_for_each_rise_in_muffling() {
        assert_eq!(sum_of_rises(0.0, [3.0, 3.0, 0.0, 2.0, 5.0, 0.0].into_iter()), 8.0);
    }

    #[test]
    fn the_door_that_a_line_starts_in_is_free() {
        assert_eq!(sum_of_rises(3.0, [3.0, 0.0].into_iter()), 0.0);
    }

    #[test]
    fn a_solid_wall_lets_nothing_through() {
        assert_eq!(sum_of_rises(0.0, [2.0, f32::INFINITY, 0.0].into_iter()), f32::INFINITY);
    }

    #[test]
    fn only_the_thickest_piece_counts_at_a_joint() {
        let mut entries = [
            ShapeEntry { distance: 1.0, muffling: 2.0 },
            ShapeEntry { distance: 4.0, muffling: 1.0 },
            ShapeEntry { distance: 1.005, muffling: 3.0 },
        ];
        assert_eq!(sum_of_entries(&mut entries), 3.0 + 1.0);
    }
}
