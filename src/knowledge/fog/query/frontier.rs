//! Finds the tiles that auto-explore should go to.
//!
//! The frontier has the unexplored tiles that share an open edge with explored floor:
//!
//! ```text
//! # # # ? ?      . explored floor     # explored wall
//! # . . F ?      ? unexplored         F unexplored, and on the frontier
//! # . # ? ?
//! ? F ? ? ?
//! ```
//!
//! It also has each explored shut door that lies between explored floor and something unexplored.

use bevy::prelude::*;

use crate::{
    grid::{BitGrid, Bounds, block_cells},
    knowledge::Explored,
    obstacles::{Obstacles, Passage},
    sight::Team,
    space::{Map, Spaces},
};

/// What the frontier of one team on one map is found from.
pub(super) struct Frontier<'a> {
    map: &'a Map,
    team: Team,
    spaces: &'a Spaces,
    obstacles: &'a Obstacles,
    explored: &'a Explored,
    /// The explored tiles of this map, which are faster to read than `explored`.
    explored_tiles: BitGrid,
}

impl<'a> Frontier<'a> {
    pub fn new(
        map: &'a Map,
        team: Team,
        spaces: &'a Spaces,
        obstacles: &'a Obstacles,
        explored: &'a Explored,
    ) -> Self {
        let on_map = explored.on_map(map, team, spaces);
        let explored_tiles = BitGrid::from_words(map.footprint.tiles(), |block| {
            let [explored, _walls] = on_map.tile_words(block);
            explored
        });
        Self { map, team, spaces, obstacles, explored, explored_tiles }
    }

    /// Lists the unexplored tiles of the frontier, and then its doors.
    pub fn tiles(&self) -> Vec<UVec2> {
        let mut frontier = Vec::new();
        self.add_unexplored_tiles(&mut frontier);
        self.add_doors(&mut frontier);
        frontier
    }

    fn add_unexplored_tiles(&self, frontier: &mut Vec<UVec2>) {
        let footprint = self.map.footprint;
        let has_seams = self.spaces[self.map.space].is_world() || self.map.layout.wraps();
        let inner = footprint.tiles().grown(-2);
        for block in footprint.tiles().blocks().iter() {
            // A block with nothing explored near it has no frontier, unless there is floor across a seam.
            let is_at_seam = has_seams && inner.block_bits(block) != u64::MAX;
            if !is_at_seam && !self.explored_tiles.any_near(Bounds::around(block * 8, 8)) {
                continue;
            }

            let unexplored = !self.explored_tiles.word(block) & footprint.tiles().block_bits(block);
            for tile in block_cells(block, unexplored) {
                let cell = footprint.cell_of(tile.as_uvec2());
                if !self.obstacles.is_air(cell) && self.is_beside_explored_floor(cell) {
                    frontier.push(tile.as_uvec2());
                }
            }
        }
    }

    fn add_doors(&self, frontier: &mut Vec<UVec2>) {
        let footprint = self.map.footprint;
        let shut_passages =
            |block| self.obstacles.passages_in(block) & self.obstacles.walls_in(block);
        for (block, cells) in footprint.part_of(shut_passages) {
            for cell in block_cells(block, cells) {
                if self.obstacles.has_passage(cell, Passage::Door)
                    && self.is_explored(cell)
                    && self.is_beside_explored_floor(cell)
                    && self.is_beside_unexplored_tile(cell)
                {
                    frontier.extend(footprint.tile_of(cell));
                }
            }
        }
    }

    /// Whether a cell is explored. It may lie across a seam.
    fn is_explored(&self, cell: IVec2) -> bool {
        match self.map.footprint.tile_of(cell) {
            Some(tile) => self.explored_tiles.contains(tile.as_ivec2()),
            None => {
                self.obstacles.is_loaded(cell)
                    && self.explored.contains_cell(self.spaces, self.map.space, self.team, cell)
            }
        }
    }

    /// The cells that share an edge with a cell.
    fn neighbours(&self, cell: IVec2) -> impl Iterator<Item = IVec2> {
        self.map.layout.lattice().steps().iter().map(move |step| cell + step)
    }

    fn is_beside_explored_floor(&self, cell: IVec2) -> bool {
        self.neighbours(cell).any(|other| {
            self.is_explored(other)
                && !self.obstacles.is_wall(other)
                && self.obstacles.has_floor(other)
                && !self.obstacles.is_shape_between(other, cell, None)
        })
    }

    fn is_beside_unexplored_tile(&self, cell: IVec2) -> bool {
        self.neighbours(cell).any(|other| {
            !self.is_explored(other)
                && !self.obstacles.is_air(other)
                && self.spaces.tile_at(self.map.space, other).is_some()
        })
    }
}
