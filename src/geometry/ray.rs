//! The wall test between two exact points, with walls as whole tiles.

use bevy::{math::DVec2, prelude::*};

use super::{Lattice, Walls};
use crate::grid::{Bounds, set_bits, span_bits};

/// Where a segment first meets a wall.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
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
    /// The cells from which it comes and to which it goes. At an end it is the cell itself.
    pub neighbours: [IVec2; 2],
}

/// The cells that a segment crosses in and around `area`. A long one is as cheap as the area is small.
pub(crate) fn crossings(
    lattice: Lattice,
    area: Bounds,
    from: Vec2,
    to: Vec2,
) -> impl Iterator<Item = Crossing> {
    let start = from.as_dvec2();
    let direction = to.as_dvec2() - from.as_dvec2();
    let inside = clip(area.grown(2), start, direction).filter(|_| !area.is_empty());
    inside.into_iter().flat_map(move |(enters, leaves)| {
        let [from, to] = [enters, leaves].map(|share| (start + direction * share).as_vec2());
        let whole = move |share: f32| (enters + (leaves - enters) * f64::from(share)) as f32;
        let first = lattice.tile_at(from);
        let mut onward = lattice.cells_along(from, first, to);
        let mut current = Some((first, first, 0.0));
        std::iter::from_fn(move || {
            let (before, cell, enter) = current?;
            current = onward.next().map(|(next, share)| (cell, next, share));
            let (_, next, leave) = current.unwrap_or((cell, cell, 1.0));
            Some(Crossing {
                cell,
                enter: whole(enter),
                leave: whole(leave),
                neighbours: [before, next],
            })
        })
    })
}

impl Walls {
    /// The first wall on a segment, other than the tile that it starts in.
    ///
    /// The segment may graze one corner, but not pass between two that touch.
    #[inline]
    pub(crate) fn trace(&self, from: Vec2, to: Vec2) -> Option<Hit> {
        match self.lattice() {
            _ if self.bounds().is_empty() => None,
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
        let own_tile = Lattice::Square.tile_at(from);
        let last = Lattice::Square.tile_at(to);
        let start = from.as_dvec2();
        let direction = to.as_dvec2() - from.as_dvec2();
        let area = Bounds::new(self.bounds().min - 1, self.bounds().max + 1);
        // Skipping to the grid keeps a long segment as cheap as the grid is small.
        let entry = start + direction * clip(area, start, direction)?.0;
        let mut tile =
            (entry + 0.5).floor().as_ivec2().clamp(own_tile.min(last), own_tile.max(last));
        let step = (last - own_tile).signum();

        while tile != last && area.contains(tile) {
            let to_corner = (tile.as_dvec2() + step.as_dvec2() / 2.0 - start).abs();
            // Cross-multiplied times to the next vertical and horizontal border.
            let lead = to_corner.y * direction.x.abs() - to_corner.x * direction.y.abs();
            let along_x = tile.x != last.x && (tile.y == last.y || lead >= 0.0);
            let along_y = tile.y != last.y && (tile.x == last.x || lead <= 0.0);
            let sides = [tile + step.with_y(0), tile + step.with_x(0)];
            if along_x && along_y && sides.iter().all(|&side| self.contains(side)) {
                return Some(Hit { tile: sides[0], step: step.with_y(0) });
            }
            tile += step * ivec2(along_x.into(), along_y.into());
            if self.contains(tile) {
                return Some(Hit {
                    tile,
                    step: if along_x { step.with_y(0) } else { step.with_x(0) },
                });
            }
        }
        None
    }

    /// The corners of the walls in `area` that are `wanted`. A shadow can begin or end only at a corner.
    /// They are on the ground.
    pub(crate) fn corners(&self, area: Bounds, wanted: impl Fn(Vec2) -> bool) -> Vec<Vec2> {
        let area = area.intersect(self.bounds());
        if self.lattice() == Lattice::Hex {
            let walls = area.iter().filter(|&tile| self.contains(tile));
            let corners = walls.flat_map(|tile| Lattice::Hex.sides(tile).map(|side| side[0]));
            return corners.filter(|&corner| wanted(corner)).collect();
        }
        let mut corners = Vec::new();
        for y in (area.min.y..=area.max.y + 1).filter(|_| !area.is_empty()) {
            for x in (area.min.x..=area.max.x + 1).step_by(63) {
                // A corner is where the border between two rows begins, ends or changes sides.
                let [below, above] = [y - 1, y].map(|y| self.word(ivec2(x - 1, y)));
                let border = below ^ above;
                let steps = above ^ above >> 1;
                let found = (border ^ border >> 1 | border & border >> 1 & steps)
                    & span_bits(0, (area.max.x + 1 - x).min(62));
                let points = set_bits(found).map(|bit| ivec2(x + bit, y).as_vec2() - 0.5);
                corners.extend(points.filter(|&point| wanted(point)));
            }
        }
        corners
    }

    /// The points at which the faces of the walls in `area` cross a circle.
    pub(crate) fn rim_crossings(
        &self,
        area: Bounds,
        centre: Vec2,
        radius: f32,
    ) -> impl Iterator<Item = Vec2> + '_ {
        let walls = area.intersect(self.bounds()).iter().filter(|&tile| self.contains(tile));
        let normals = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        let faces = walls.flat_map(move |tile| normals.map(|normal| (tile.as_vec2(), normal)));
        faces.flat_map(move |(tile, normal)| {
            let middle = tile + normal / 2.0;
            let along = normal.perp();
            let depth = (centre - middle).dot(normal);
            let shift = (centre - middle).dot(along);
            let half_chord = (radius * radius - depth * depth).sqrt();
            let on_face = [shift - half_chord, shift + half_chord].into_iter();
            on_face.filter(|shift| shift.abs() <= 0.5).map(move |shift| middle + along * shift)
        })
    }
}

/// The shares of the way at which a segment enters and leaves `area`, unless it misses.
fn clip(area: Bounds, start: DVec2, direction: DVec2) -> Option<(f64, f64)> {
    let min = area.min.as_dvec2();
    let max = area.max.as_dvec2();
    let mut enters = 0.0_f64;
    let mut leaves = 1.0_f64;
    for axis in (0..2).filter(|&axis| direction[axis] != 0.0) {
        let [a, b] = [min, max].map(|side| (side[axis] - start[axis]) / direction[axis]);
        enters = enters.max(a.min(b));
        leaves = leaves.min(a.max(b));
    }
    (enters <= leaves).then_some((enters, leaves))
}
