//! Compares, prints and checksums an `Explored`, in an order that does not depend on how it was built.

use std::{fmt, sync::Arc};

use bevy::prelude::*;

use super::Explored;
use crate::{
    grid::{BitGrid, SparseSet},
    sight::Team,
};

impl Explored {
    /// The explored tiles of each named map and team, in order. Each comes with the name and size of its map.
    fn named_tiles(&self) -> impl Iterator<Item = (&Arc<str>, UVec2, Team, BitGrid)> {
        self.sorted_homes().into_iter().flat_map(|(name, home)| {
            let size = home.place.footprint.size;
            self.tiles_on(&home.place)
                .map(move |(team, [explored, ..])| (name, size, team, explored))
        })
    }

    /// The explored blocks of each world and team that lie on no named map, in order.
    fn unnamed_cells(&self) -> impl Iterator<Item = (&Arc<str>, Team, Vec<(IVec2, u64)>)> {
        self.sorted_worlds().into_iter().flat_map(|(world, record)| {
            let teams = record.unnamed_ground();
            teams.map(|(team, cells)| (world.name(), team, cells.explored.blocks().collect()))
        })
    }

    /// Adds what each team knows of the ground to a checksum. Nothing is compressed, so a rollback can afford
    /// this in each frame.
    pub(crate) fn add_to_checksum(&self, checksum: &mut crc32fast::Hasher) {
        for space in self.sorted_spaces() {
            for (team, known) in self.records[space].teams.sorted() {
                if known.is_empty() {
                    continue;
                }
                let cells = known.peek();
                let mut bytes = Vec::from(space.name().as_bytes());
                write_cells(&mut bytes, team, 0, &cells.explored);
                write_cells(&mut bytes, team, 0, &cells.walls);
                for (kind, cells_of_kind) in cells.terrain.kinds() {
                    write_cells(&mut bytes, team, kind.0, cells_of_kind);
                }
                checksum.update(&bytes);
            }
        }
    }
}

/// Appends each block of a set to the bytes of a checksum. `kind` is its terrain, or 0 if it is no set of terrain.
fn write_cells(bytes: &mut Vec<u8>, team: Team, kind: u8, cells: &SparseSet) {
    for (block, word) in cells.blocks() {
        bytes.extend([team.0, kind]);
        bytes.extend(block.x.to_le_bytes());
        bytes.extend(block.y.to_le_bytes());
        bytes.extend(word.to_le_bytes());
    }
}

/// Two are equal when every team has explored the same tiles on every map and in every world.
impl PartialEq for Explored {
    fn eq(&self, other: &Self) -> bool {
        self.named_tiles().eq(other.named_tiles()) && self.unnamed_cells().eq(other.unnamed_cells())
    }
}

impl fmt::Debug for Explored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counts = f.debug_map();
        for (map, size, team, tiles) in self.named_tiles() {
            counts.entry(&(map, size, team), &tiles.count());
        }
        for (world, team, blocks) in self.unnamed_cells() {
            let count: u64 = blocks.iter().map(|(_, word)| u64::from(word.count_ones())).sum();
            counts.entry(&(world, team), &count);
        }
        counts.finish()
    }
}
