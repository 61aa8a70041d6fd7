//! What obstacles take off a noise along one straight line.

use bevy::{ecs::entity::EntityIndex, prelude::*};
use smallvec::SmallVec;

use crate::{
    geometry::{Edge, Form, Passage, Segment, crossings},
    obstacles::{Obstacles, Passing},
};

/// The obstacles of a space, as they are to a noise.
#[derive(Clone, Copy, Deref)]
pub(super) struct Acoustics<'a>(pub &'a Obstacles);

impl Acoustics<'_> {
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
        let (first, last) = (lattice.tile_at(from), lattice.tile_at(to));
        let loss_on = |cell| match self.muffling_on(cell, passing) {
            f32::INFINITY if cell == first || ends_at_ear && cell == last => 0.0,
            loss => loss,
        };
        if loss_on(hit.tile).is_infinite() {
            return f32::INFINITY;
        }
        let (mut total, mut level) = (0.0, loss_on(first));
        for loss in crossings(lattice, self.bounds(), from, to).map(|it| loss_on(it.cell)) {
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
        let (line, mut entries) = (Segment::new(from, to), SmallVec::<[(f64, f32); 4]>::new());
        let is_blocked = self.shapes().any(
            line.rect,
            |rect| line.points_at(rect, 0.0),
            |placed| {
                let loss = placed.material.muffling;
                if placed.material.height.is_some()
                    || owners.iter().any(|&it| placed.belongs_to(it))
                {
                    return false;
                }
                let mut passages = placed.shape.passages(&line);
                if placed.shape.form == Form::OneWayLine {
                    // It is one-way only for sight.
                    let back = placed.shape.passages(&Segment::new(to, from)).into_iter();
                    let length = line.length;
                    passages.extend(back.map(|it| Passage {
                        enter: length - it.leave,
                        leave: length - it.enter,
                        ..it
                    }));
                }
                let end_of = |it: &Passage| {
                    if ends_at_ear && loss.is_infinite() { it.leave } else { it.enter }
                };
                let entered =
                    passages.iter().filter(|it| it.enter > 0.0 && end_of(it) < line.length);
                let count = entries.len();
                entries.extend(entered.map(|it| (it.enter, loss)));
                loss.is_infinite() && entries.len() > count
            },
        );
        if is_blocked {
            return f32::INFINITY;
        }
        // The joint of two pieces of one wall is crossed once.
        entries.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let places = entries.chunk_by(|a, b| b.0 - a.0 < 0.01);
        places.map(|pieces| pieces.iter().map(|it| it.1).fold(0.0, f32::max)).sum()
    }
}
