//! The wall test between two exact points, with walls as whole squares.

use bevy::{math::DVec2, prelude::*};

use super::{Bounds, Lattice, Walls};

/// Where a segment first meets a wall.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub tile: IVec2,
    /// The axis that the face it enters is square to.
    pub axis: usize,
}

impl Walls {
    /// The first wall on a segment, other than the tile that it starts in.
    ///
    /// The segment may graze one corner, but not pass between two that touch.
    pub(crate) fn trace(&self, from: Vec2, to: Vec2) -> Option<Hit> {
        let (own_tile, last) = (Lattice::Square.tile_at(from), Lattice::Square.tile_at(to));
        let (start, direction) = (from.as_dvec2(), to.as_dvec2() - from.as_dvec2());
        let area = Bounds::new(self.bounds().min - 1, self.bounds().max + 1);
        // Skipping to the grid keeps a long segment as cheap as the grid is small.
        let entry = start + direction * entry_time(area, start, direction)?;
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
                return Some(Hit { tile: sides[0], axis: 0 });
            }
            tile += step * ivec2(along_x.into(), along_y.into());
            if self.contains(tile) {
                return Some(Hit { tile, axis: usize::from(!along_x) });
            }
        }
        None
    }

    /// The corners of the walls in `area`, at which a shadow can begin or end.
    pub(crate) fn corners(&self, area: Bounds) -> impl Iterator<Item = Vec2> + '_ {
        let area = area.intersect(self.bounds());
        Bounds::new(area.min, area.max + 1).iter().filter_map(|tile| {
            let around = Bounds::new(tile - 1, tile).corners().map(|tile| self.contains(tile));
            let count = around.iter().filter(|&&wall| wall).count();
            let is_corner = count % 2 == 1 || count == 2 && around[0] == around[2];
            is_corner.then(|| tile.as_vec2() - 0.5)
        })
    }

    /// The points at which the faces of the walls in `area` cross a circle.
    pub(crate) fn crossings(
        &self,
        area: Bounds,
        centre: Vec2,
        radius: f32,
    ) -> impl Iterator<Item = Vec2> + '_ {
        let walls = area.intersect(self.bounds()).iter().filter(|&tile| self.contains(tile));
        let normals = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        let faces = walls.flat_map(move |tile| normals.map(|normal| (tile.as_vec2(), normal)));
        faces.flat_map(move |(tile, normal)| {
            let (middle, along) = (tile + normal / 2.0, normal.perp());
            let (depth, shift) = ((centre - middle).dot(normal), (centre - middle).dot(along));
            let half_chord = (radius * radius - depth * depth).sqrt();
            let on_face = [shift - half_chord, shift + half_chord].into_iter();
            on_face.filter(|shift| shift.abs() <= 0.5).map(move |shift| middle + along * shift)
        })
    }
}

/// How far along a segment it comes into `area`, from 0 to 1, unless it misses.
fn entry_time(area: Bounds, start: DVec2, direction: DVec2) -> Option<f64> {
    let (min, max) = (area.min.as_dvec2(), area.max.as_dvec2());
    let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
    for axis in (0..2).filter(|&axis| direction[axis] != 0.0) {
        let [a, b] = [min, max].map(|side| (side[axis] - start[axis]) / direction[axis]);
        enters = enters.max(a.min(b));
        leaves = leaves.min(a.max(b));
    }
    (enters <= leaves).then_some(enters)
}
