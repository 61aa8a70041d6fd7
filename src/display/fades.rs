//! The tiles that are on their way from one look to another.

use bevy::prelude::*;

use crate::grid::set_bits;

/// More tiles than this change at once without a fade, which would cost more than it is worth.
const MOST_FADING: usize = 1 << 20;

/// How far a tile is on its way to each state, from 0 to 1.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct FogLevels {
    pub explored: f32,
    pub visible: f32,
}

impl FogLevels {
    pub const FULL: Self = Self { explored: 1.0, visible: 1.0 };

    /// Those of a tile that does not fade, from the words of its block and its bit there.
    #[inline]
    pub(super) fn settled([explored, visible]: [u64; 2], bit: usize) -> Self {
        let share = |word: u64| f32::from(word >> bit & 1 != 0);
        Self { explored: share(explored), visible: share(visible) }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            explored: self.explored.max(other.explored),
            visible: self.visible.max(other.visible),
        }
    }

    #[inline]
    fn towards(self, goal: Self, step: f32) -> Self {
        let approach = |from: f32, to: f32| to.clamp(from - step, from + step);
        Self {
            explored: approach(self.explored, goal.explored),
            visible: approach(self.visible, goal.visible),
        }
    }
}

/// Blocks are given by their index in the map's grid.
#[derive(Default)]
pub(super) struct Fades {
    blocks: Vec<FadingBlock>,
    /// By block, one more than its place in `blocks`, or 0.
    places: Vec<u32>,
    tile_count: usize,
}

struct FadingBlock {
    index: usize,
    tiles: u64,
    levels: [FogLevels; 64],
}

impl Fades {
    pub fn has_room(&self) -> bool {
        self.tile_count < MOST_FADING
    }

    /// The levels of a tile, if it fades.
    #[inline]
    pub fn get(&self, index: usize, bit: usize) -> Option<FogLevels> {
        let block = &self.blocks[self.places.get(index)?.checked_sub(1)? as usize];
        (block.tiles >> bit & 1 != 0).then(|| block.levels[bit])
    }

    /// Has some tiles of a block fade from its explored and visible words, unless they already do.
    pub fn start(&mut self, index: usize, tiles: u64, from: [u64; 2]) {
        self.places.resize(self.places.len().max(index + 1), 0);
        if self.places[index] == 0 {
            self.blocks.push(FadingBlock { index, tiles: 0, levels: [default(); 64] });
            self.places[index] = self.blocks.len() as u32;
        }
        let block = &mut self.blocks[self.places[index] as usize - 1];
        for bit in set_bits(tiles & !block.tiles).map(|bit| bit as usize) {
            block.levels[bit] = FogLevels::settled(from, bit);
            self.tile_count += 1;
        }
        block.tiles |= tiles;
    }

    /// Moves every tile a step towards the words that `goal_of` gives for its block. That also gets
    /// the tiles that move.
    pub fn advance(&mut self, step: f32, mut goal_of: impl FnMut(usize, u64) -> [u64; 2]) {
        let mut kept = 0;
        self.blocks.retain_mut(|block| {
            let words = goal_of(block.index, block.tiles);
            let mut arrived = 0;
            for bit in set_bits(block.tiles).map(|bit| bit as usize) {
                let goal = FogLevels::settled(words, bit);
                block.levels[bit] = block.levels[bit].towards(goal, step);
                arrived |= u64::from(block.levels[bit] == goal) << bit;
            }
            block.tiles ^= arrived;
            self.tile_count -= arrived.count_ones() as usize;
            kept += u32::from(block.tiles != 0);
            self.places[block.index] = kept * u32::from(block.tiles != 0);
            block.tiles != 0
        });
        if self.blocks.is_empty() {
            // A fade over a whole map must not hold its room for good.
            self.blocks.shrink_to(256);
        }
    }
}
