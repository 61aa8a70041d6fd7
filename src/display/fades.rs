//! Fades tiles from one state of the fog to another.
//!
//! Only the tiles that are fading have stored levels. The levels of any other tile are 0 or 1, and
//! come from its bits. Each level moves towards its goal at a steady rate, so a fade can turn back
//! halfway. With a step of 0.25, for an explored tile that is in sight for two frames:
//!
//! ```text
//! frame           1     2     3     4
//! in sight        yes   yes   no    no
//! visible level   0.25  0.5   0.25  0, and the fade is over
//! ```

use bevy::prelude::*;

use crate::grid::set_bits;

/// While this many tiles fade, further tiles change at once. To fade them would cost too much.
const MAX_FADING_TILES: usize = 1 << 20;

/// How many blocks of memory are kept once all fades are over.
const SPARE_BLOCKS: usize = 256;

/// How explored and how visible a tile looks, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct FogLevels {
    pub explored: f32,
    pub visible: f32,
}

impl FogLevels {
    /// The levels of a tile that is in sight.
    pub const FULL: Self = Self { explored: 1.0, visible: 1.0 };

    pub fn max(self, other: Self) -> Self {
        Self {
            explored: self.explored.max(other.explored),
            visible: self.visible.max(other.visible),
        }
    }

    /// Moves each level towards that of `goal`, by at most `step`.
    #[inline]
    fn towards(self, goal: Self, step: f32) -> Self {
        let approach = |from: f32, to: f32| to.clamp(from - step, from + step);
        Self {
            explored: approach(self.explored, goal.explored),
            visible: approach(self.visible, goal.visible),
        }
    }
}

/// The fog of one block, with a bit for each tile.
#[derive(Clone, Copy)]
pub(super) struct BlockFog {
    pub explored: u64,
    pub visible: u64,
}

impl BlockFog {
    /// Returns the levels of a tile that is not fading.
    #[inline]
    pub fn levels(self, bit: usize) -> FogLevels {
        let level = |word: u64| f32::from((word >> bit) & 1 != 0);
        FogLevels { explored: level(self.explored), visible: level(self.visible) }
    }
}

/// The fading tiles of one buffer. A block is named by its index in the map's grid.
#[derive(Default)]
pub(super) struct Fades {
    blocks: Vec<FadingBlock>,
    /// For each block of the map, its position in `blocks` plus one, or 0 if none of its tiles fades.
    places: Vec<u32>,
    tile_count: usize,
}

struct FadingBlock {
    index: usize,
    /// A bit for each tile that fades. The levels of the other tiles mean nothing.
    tiles: u64,
    levels: [FogLevels; 64],
}

impl Fades {
    /// Whether more tiles may start to fade.
    pub fn has_room(&self) -> bool {
        self.tile_count < MAX_FADING_TILES
    }

    /// Returns the levels of a tile, if it is fading.
    #[inline]
    pub fn get(&self, index: usize, bit: usize) -> Option<FogLevels> {
        let place = self.places.get(index)?.checked_sub(1)?;
        let block = &self.blocks[place as usize];
        let is_fading = (block.tiles >> bit) & 1 != 0;
        is_fading.then(|| block.levels[bit])
    }

    /// Starts to fade some tiles of a block, from the fog that they had. A tile that is already
    /// fading keeps its levels.
    pub fn start(&mut self, index: usize, tiles: u64, from: BlockFog) {
        if self.places.len() <= index {
            self.places.resize(index + 1, 0);
        }
        if self.places[index] == 0 {
            self.blocks.push(FadingBlock { index, tiles: 0, levels: [default(); 64] });
            self.places[index] = self.blocks.len() as u32;
        }

        let block = &mut self.blocks[self.places[index] as usize - 1];
        for bit in set_bits(tiles & !block.tiles).map(|bit| bit as usize) {
            block.levels[bit] = from.levels(bit);
            self.tile_count += 1;
        }
        block.tiles |= tiles;
    }

    /// Moves every fading tile one step, and forgets the tiles that arrive.
    ///
    /// `goal_of` is called with the index and the fading tiles of each block, and returns the fog to fade to.
    pub fn advance(&mut self, step: f32, mut goal_of: impl FnMut(usize, u64) -> BlockFog) {
        let mut kept_count = 0;
        self.blocks.retain_mut(|block| {
            let goals = goal_of(block.index, block.tiles);
            let mut arrived = 0;
            for bit in set_bits(block.tiles).map(|bit| bit as usize) {
                let goal = goals.levels(bit);
                block.levels[bit] = block.levels[bit].towards(goal, step);
                arrived |= u64::from(block.levels[bit] == goal) << bit;
            }
            block.tiles ^= arrived;
            self.tile_count -= arrived.count_ones() as usize;

            let is_kept = block.tiles != 0;
            if is_kept {
                kept_count += 1;
                self.places[block.index] = kept_count;
            } else {
                self.places[block.index] = 0;
            }
            is_kept
        });

        if self.blocks.is_empty() {
            // A fade over a whole map must not hold its memory for good.
            self.blocks.shrink_to(SPARE_BLOCKS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPLORED: BlockFog = BlockFog { explored: 1, visible: 0 };
    const IN_SIGHT: BlockFog = BlockFog { explored: 1, visible: 1 };

    #[test]
    fn a_fade_turns_back_from_where_it_is() {
        let mut fades = Fades::default();
        fades.start(0, 1, EXPLORED);
        fades.advance(0.25, |_, _| IN_SIGHT);
        fades.advance(0.25, |_, _| IN_SIGHT);
        assert_eq!(fades.get(0, 0), Some(FogLevels { explored: 1.0, visible: 0.5 }));

        fades.start(0, 1, IN_SIGHT);
        fades.advance(0.25, |_, _| EXPLORED);
        assert_eq!(fades.get(0, 0), Some(FogLevels { explored: 1.0, visible: 0.25 }));

        fades.advance(0.25, |_, _| EXPLORED);
        assert_eq!(fades.get(0, 0), None);
        assert_eq!(fades.tile_count, 0);
    }

    #[test]
    fn a_block_is_still_found_after_an_earlier_one_has_arrived() {
        let mut fades = Fades::default();
        fades.start(7, 1, EXPLORED);
        fades.advance(0.5, |_, _| IN_SIGHT);
        fades.start(2, 1, EXPLORED);
        fades.advance(0.5, |_, _| IN_SIGHT);

        assert_eq!(fades.get(7, 0), None);
        assert_eq!(fades.get(2, 0), Some(FogLevels { explored: 1.0, visible: 0.5 }));
        assert_eq!(fades.get(2, 1), None);
    }
}
