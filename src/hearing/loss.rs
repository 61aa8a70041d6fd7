//! What obstacles take off a noise along one straight line.

use bevy::{ecs::entity::EntityIndex, prelude::*};
use smallvec::SmallVec;

use crate::{
    geometry::{Edge, Form, Overlap, Segment, crossings},
    obstacles::{Obstacles, Passing},
};

/// The obstacles of a space, as they are to a noise.
#[derive(Clone, Copy, Deref)]
pub(super) struct Acoustics<'a>(pub &'a Obstacles);

impl Acoustics<'_> {
    pub(super) fn is_in_wall(&self, point: Vec2) -> bool {
        self.is_wall(self.lattice().tile_at(self.lattice().lift(point)))
    }

    /// It is infinite if nothing gets through. The bodies of `owners` are not in the way, and nor is
    /// a wall or a solid shape that an ear stands in.
    pub(super) fn loss_between(
        &self,
        line: Edge,
        owners: [Option<EntityIndex>; 2],
        ends_at_ear: bool,
    ) -> f32 {
        let of_walls = self.loss_in_walls(line, Passing { owners, layers: 0 }, ends_at_ear);
        if of_walls.is_infinite() || self.shapes().is_empty() {
            return of_walls;
        }
        of_walls + self.loss_in_shapes(line, owners, ends_at_ear)
    }

    /// A line pays for each step into a thicker tile, so a door of several tiles counts once.
    fn loss_in_walls(&self, line: Edge, passing: Passing, ends_at_ear: bool) -> f32 {
        let lattice = self.lattice();
        let [from, to] = line.map(|point| lattice.lift(point));
        let Some(hit) = self.walls().trace(from, to) else { return 0.0 };
        let first = lattice.tile_at(from);
        let last = lattice.tile_at(to);
        let loss_on = |cell| match self.muffling_on(cell, passing) {
            f32::INFINITY if cell == first || ends_at_ear && cell == last => 0.0,
            loss => loss,
        };
        if loss_on(hit.tile).is_infinite() {
            return f32::INFINITY;
        }
        let mut total = 0.0;
        let mut level = loss_on(first);
        for loss in
            crossings(lattice, self.bounds(), from, to).map(|crossing| loss_on(crossing.cell))
        {
            total += (loss - std::mem::replace(&mut level, loss)).max(0.0);
            if total.is_infinite() {
                break;
            }
        }
        total
    }

    fn loss_in_shapes(
        &self,
        [from, to]: Edge,
        owners: [Option<EntityIndex>; 2],
        ends_at_ear: bool,
    ) -> f32 {
        let line = Segment::new(from, to);
        let mut entries = SmallVec::<[(f64, f32); 4]>::new();
        let is_blocked = self.shapes().any(
            line.rect,
            |rect| line.points_at(rect, 0.0),
            |placed| {
                let loss = placed.material.muffling;
                if !self.is_wall_shape(placed)
                    || owners.iter().any(|&owner| placed.belongs_to(owner))
                {
                    return false;
                }
                let mut overlaps = placed.shape.overlaps(&line);
                if placed.shape.form == Form::OneWayLine {
                    // It is one-way only for sight.
                    let back = placed.shape.overlaps(&Segment::new(to, from)).into_iter();
                    let length = line.length;
                    overlaps.extend(back.map(|overlap| Overlap {
                        enter: length - overlap.leave,
                        leave: length - overlap.enter,
                        ..overlap
                    }));
                }
                let end_of = |overlap: &Overlap| {
                    if ends_at_ear && loss.is_infinite() { overlap.leave } else { overlap.enter }
                };
                let entered = overlaps
                    .iter()
                    .filter(|overlap| overlap.enter > 0.0 && end_of(overlap) < line.length);
                let count = entries.len();
                entries.extend(entered.map(|overlap| (overlap.enter, loss)));
                loss.is_infinite() && entries.len() > count
            },
        );
        if is_blocked {
            return f32::INFINITY;
        }
        // The joint of two pieces of one wall is crossed once.
        entries.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let places = entries.chunk_by(|a, b| b.0 - a.0 < 0.01);
        places.map(|pieces| pieces.iter().map(|piece| piece.1).fold(0.0, f32::max)).sum()
    }
}
