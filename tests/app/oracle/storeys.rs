//! The storeys that a line runs through.

use bevy::math::DVec2;

use super::scene::{Map, Scene};
use crate::harness::*;

/// How far under a floor one ends who would reach through it.
const HEADROOM: f64 = 1.0 / 1024.0;

/// One storey, as it lies from the map on which a line ends.
#[derive(Clone, Copy)]
pub struct Tier<'a> {
    pub map: &'a Map<'a>,
    pub index: usize,
    pub floor: f64,
    /// What to add to a cell, and to a point, to get those of this storey.
    pub offset: IVec2,
    pub shift: DVec2,
}

/// A line at just this height passes over a top.
pub fn grazed(top: f64) -> f64 {
    top * (1.0 - 1e-6) - 1e-4
}

impl<'w> Scene<'w> {
    /// The storeys of a map's place, lowest first. A map that is no storey has only itself.
    pub fn tiers_of(&self, own: usize) -> Vec<Tier<'_>> {
        let own_map = &self.maps[own];
        let mut tiers = Vec::new();
        for (index, map) in self.maps.iter().enumerate() {
            if index == own || map.floor_height.and(own_map.floor_height).is_some() {
                let apart = map.grid.ground(Vec2::ZERO) - own_map.grid.ground(Vec2::ZERO);
                let offset = map.grid.lattice_coordinates(apart).round().as_ivec2();
                let shift = map.grid.centre(offset);
                assert!(shift.distance(apart) < 1e-3, "the oracle takes storeys that line up");
                let floor = map.floor_height.unwrap_or(0.0);
                tiers.push(Tier { map, index, floor, offset, shift });
            }
        }
        tiers.sort_by(|a, b| a.floor.total_cmp(&b.floor));
        tiers
    }

    /// Whether a cell of a map is open air.
    pub fn is_air(&self, map: usize, cell: IVec2) -> bool {
        let is_upper = self.maps.iter().any(|other| {
            other
                .floor_height
                .zip(self.maps[map].floor_height)
                .is_some_and(|(other, own)| other < own)
        });
        is_upper
            && !self.maps[map].has_floor(cell)
            && !self.maps[map].blocks(cell, Entity::PLACEHOLDER)
    }
}

impl Tier<'_> {
    pub fn ground(&self, cell: IVec2) -> f64 {
        self.floor + self.map.ground(cell + self.offset)
    }

    /// Whether a wall stops a line that is at some height within this storey. It passes `owners`.
    pub fn has_wall_at(&self, cell: IVec2, height: f64, owners: &[Entity]) -> bool {
        let height = height - self.ground(cell);
        self.map.is_loading
            || self.map.has_wall(cell + self.offset, |wall| self.map.stops(wall, height, owners))
    }

    /// The same for its ground and its low walls, which may rise past the next floor.
    pub fn has_rise_at(
        &self,
        cell: IVec2,
        height: f64,
        owners: &[Entity],
        overlooked: f64,
    ) -> bool {
        let ground = self.map.ground(cell + self.offset);
        let height = height - self.floor;
        let mut low_walls = self.map.low_walls.get(&(cell + self.offset)).into_iter().flatten();
        height > -1e-4
            && (height < grazed(ground) && ground > overlooked
                || low_walls.any(|&(wall, top)| {
                    top > 0.0
                        && height < grazed(ground + top)
                        && self.map.stops(wall, height - ground, owners)
                }))
    }
}

/// How high something reaches that stands on a storey.
pub fn reach(tiers: &[Tier], storey: usize, cell: IVec2, height: f64) -> f64 {
    let ground = tiers[storey].ground(cell);
    for above in &tiers[storey + 1..] {
        let own_cell = cell + above.offset;
        let is_built = above.map.is_loading
            || above.map.has_floor(own_cell)
            || above.map.blocks(own_cell, Entity::PLACEHOLDER);
        if is_built && ground < above.floor && above.floor <= ground + height {
            return above.floor - HEADROOM;
        }
    }
    ground + height
}

/// Whether a line that crosses the floor height of a storey on a cell is stopped there.
pub fn has_lid(
    tiers: &[Tier],
    storey: usize,
    cell: IVec2,
    owners: &[Entity],
    overlooked: &[f64],
) -> bool {
    let upper = tiers[storey];
    upper.map.has_floor(cell + upper.offset)
        || tiers[storey - 1..=storey].iter().any(|tier| tier.has_wall_at(cell, f64::MAX, owners))
        || (0..storey).any(|lower| {
            tiers[lower].has_rise_at(cell, upper.floor - HEADROOM, owners, overlooked[lower])
        })
}
