use bevy::prelude::*;

use super::Bounds;

/// A set of tiles, one word for each 8×8 block.
///
/// Blocks are aligned to tile (0, 0) in every grid, so two grids combine a word at a time with no
/// shifting, wherever each of them lies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect)]
pub(crate) struct BitGrid {
    first_block: IVec2,
    block_count: IVec2,
    words: Vec<u64>,
}

impl BitGrid {
    pub fn new(tiles: Bounds) -> Self {
        let blocks = tiles.blocks();
        Self {
            first_block: blocks.min,
            block_count: blocks.size(),
            words: vec![0; blocks.size().element_product() as usize],
        }
    }

    /// Empties the grid and moves it to cover `tiles`, keeping its buffer.
    #[inline]
    pub fn reset(&mut self, tiles: Bounds) {
        let blocks = tiles.blocks();
        self.first_block = blocks.min;
        self.block_count = blocks.size();
        self.words.clear();
        self.words.resize(self.block_count.element_product() as usize, 0);
    }

    /// Becomes the blocks of `tiles`, holding what `source` has there.
    #[inline]
    pub fn copy_from(&mut self, source: &Self, tiles: Bounds) {
        if tiles.blocks() == source.blocks() {
            (self.first_block, self.block_count) = (source.first_block, source.block_count);
            self.words.clone_from(&source.words);
        } else {
            self.reset(tiles);
            self.union_with(source);
        }
    }

    /// Makes room for a rectangle of `size` tiles at any alignment, so that moving never allocates.
    pub fn reserve(&mut self, size: IVec2) {
        let words = ((size + 14) / 8).element_product() as usize;
        self.words.reserve_exact(words.saturating_sub(self.words.len()));
    }

    #[inline]
    pub fn blocks(&self) -> Bounds {
        Bounds::new(self.first_block, self.first_block + self.block_count - 1)
    }

    /// The tiles that the grid has room for.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds::new(self.first_block * 8, (self.first_block + self.block_count) * 8 - 1)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    #[inline]
    pub fn index_of(&self, block: IVec2) -> Option<usize> {
        let local = block.wrapping_sub(self.first_block).as_uvec2();
        let count = self.block_count.as_uvec2();
        (local.x < count.x && local.y < count.y).then(|| (local.y * count.x + local.x) as usize)
    }

    pub fn block_at(&self, index: usize) -> IVec2 {
        let width = self.block_count.x.max(1);
        self.first_block + IVec2::new(index as i32 % width, index as i32 / width)
    }

    /// The word of a block, or 0 outside the grid.
    #[inline]
    pub fn word(&self, block: IVec2) -> u64 {
        self.index_of(block).and_then(|index| self.words.get(index)).map_or(0, |&word| word)
    }

    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        self.word(tile >> 3) & bit_of(tile) != 0
    }

    /// Does nothing outside the grid.
    #[inline]
    pub fn set(&mut self, tile: IVec2, value: bool) {
        if let Some(word) = self.index_of(tile >> 3).and_then(|index| self.words.get_mut(index)) {
            *word = *word & !bit_of(tile) | if value { bit_of(tile) } else { 0 };
        }
    }

    /// Adds up to 56 tiles of one row, where bit 0 of `bits` is `start`. They must be in the grid.
    #[inline]
    pub fn insert_row(&mut self, start: IVec2, bits: u64) {
        let Some(first) = self.index_of(start >> 3) else { return };
        let (mut bits, shift) = (bits << (start.x & 7), 8 * (start.y & 7));
        for word in &mut self.words[first..] {
            *word |= (bits & 0xff) << shift;
            bits >>= 8;
            if bits == 0 {
                break;
            }
        }
    }

    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        self.blocks().iter().zip(&self.words).flat_map(|(block, &word)| block_tiles(block, word))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(IVec2) -> bool) {
        for (block, word) in self.blocks().iter().zip(&mut self.words) {
            for tile in block_tiles(block, *word).filter(|&tile| !keep(tile)) {
                *word &= !bit_of(tile);
            }
        }
    }

    /// Whether any block that holds a part of `tiles` has a tile in it.
    pub fn any_near(&self, tiles: Bounds) -> bool {
        tiles.blocks().intersect(self.blocks()).iter().any(|block| self.word(block) != 0)
    }

    /// Adds the tiles of `other` that this grid has room for.
    pub fn union_with(&mut self, other: &Self) {
        let shared = self.blocks().intersect(other.blocks());
        let (Some(ours), Some(theirs)) = (self.index_of(shared.min), other.index_of(shared.min))
        else {
            return;
        };
        let size = shared.size().as_usizevec2();
        let ours = self.words[ours..].chunks_mut(self.block_count.x as usize);
        let theirs = other.words[theirs..].chunks(other.block_count.x as usize);
        for (ours, theirs) in ours.zip(theirs).take(size.y) {
            ours.iter_mut().zip(&theirs[..size.x]).for_each(|(word, added)| *word |= added);
        }
    }

    /// [`Self::union_with`] for a grid that lies wholly inside this one.
    #[inline]
    pub fn stamp(&mut self, inner: &Self) {
        let Some(first) = self.index_of(inner.first_block) else { return };
        inner.for_each_row(first, self.block_count.x as usize, |start, row| {
            let ours = &mut self.words[start..][..row.len()];
            ours.iter_mut().zip(row).for_each(|(word, added)| *word |= added);
        });
    }

    /// Visits each block in which a grid that lies wholly inside this one has tiles in common with
    /// it, with the block's index here and those tiles.
    #[inline]
    pub fn for_each_overlap(&self, inner: &Self, mut visit: impl FnMut(usize, u64)) {
        let Some(first) = self.index_of(inner.first_block) else { return };
        let (width, stride) = (inner.block_count.x as usize, self.block_count.x as usize);
        if inner.words.len() > 32 {
            return inner.for_each_row(first, stride, |start, row| {
                let common =
                    self.words[start..].iter().zip(row).map(|(ours, theirs)| ours & theirs);
                (start..)
                    .zip(common)
                    .filter(|block| block.1 != 0)
                    .for_each(|(at, tiles)| visit(at, tiles));
            });
        }
        // Few blocks overlap, and which ones cannot be predicted, so a mask of them comes first.
        let (mut overlaps, mut count) = (0, 0);
        inner.for_each_row(first, stride, |start, row| {
            for (ours, theirs) in self.words[start..][..row.len()].iter().zip(row) {
                overlaps = overlaps << 1 | u64::from(ours & theirs != 0);
            }
            count += row.len() as u32;
        });
        for index in set_bits(overlaps).map(|bit| count - 1 - bit as u32) {
            let at =
                first + (index / width as u32) as usize * stride + (index % width as u32) as usize;
            visit(at, self.words[at] & inner.words[index as usize]);
        }
    }

    /// Visits each row of blocks, with an index that starts at `first` and grows by `stride`.
    #[inline(always)]
    fn for_each_row(&self, first: usize, stride: usize, mut visit: impl FnMut(usize, &[u64])) {
        // Rows are so short that they are twice as fast with their length known to the compiler.
        macro_rules! rows {
            ($rows:expr) => {
                for (y, row) in $rows.into_iter().enumerate() {
                    visit(first + y * stride, row);
                }
            };
        }
        match self.block_count.x as usize {
            0 => {}
            3 => rows!(self.words.as_chunks::<3>().0),
            4 => rows!(self.words.as_chunks::<4>().0),
            width => rows!(self.words.chunks_exact(width)),
        }
    }

    /// Adds the tiles of `other`, with x and y swapped.
    pub fn union_with_transposed(&mut self, other: &Self) {
        for (y, row) in (0..).zip(other.words.chunks(other.block_count.x.max(1) as usize)) {
            for (x, &word) in (0..).zip(row).filter(|&(_, &word)| word != 0) {
                if let Some(index) = self.index_of((other.first_block + ivec2(x, y)).yx()) {
                    self.words[index] |= transpose_bits(word);
                }
            }
        }
    }

    /// Keeps the tiles set in `row(start)`, which gives at least 32 tiles rightwards from `start`.
    #[inline]
    pub fn intersect_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.for_each_strip(|start, words| {
            if words.iter().fold(0, |any, word| any | word) != 0 {
                let blocks = lines_to_blocks(|line| row(start + IVec2::Y * line));
                words.iter_mut().zip(blocks).for_each(|(word, mask)| *word &= mask);
            }
        });
    }

    /// Adds the tiles set in `row(start)`.
    #[inline]
    pub fn union_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.for_each_strip(|start, words| {
            let blocks = lines_to_blocks(|line| row(start + IVec2::Y * line));
            words.iter_mut().zip(blocks).for_each(|(word, added)| *word |= added);
        });
    }

    /// Adds the tiles set in `column(start)`, which gives at least 32 tiles upwards from `start`.
    #[inline]
    pub fn union_columns(&mut self, column: impl Fn(IVec2) -> u64) {
        let IVec2 { x: width, y: height } = self.block_count;
        for y in (0..height).step_by(4) {
            for x in 0..width {
                let start = (self.first_block + IVec2::new(x, y)) * 8;
                let blocks = lines_to_blocks(|line| column(start + IVec2::X * line));
                for (y, block) in (y..height).zip(blocks.map(transpose_bits)) {
                    self.words[(y * width + x) as usize] |= block;
                }
            }
        }
    }

    /// Drops every tile outside `tiles`.
    pub fn clip(&mut self, tiles: Bounds) {
        if tiles.intersect(self.bounds()) != self.bounds() {
            self.intersect_rows(|start| tiles.row_bits(start));
        }
    }

    /// Visits up to four blocks in a row at a time, with their first tile.
    #[inline]
    fn for_each_strip(&mut self, mut visit: impl FnMut(IVec2, &mut [u64])) {
        let width = self.block_count.x as usize;
        for x in (0..width).step_by(4) {
            for y in 0..self.block_count.y {
                let start = (self.first_block + IVec2::new(x as i32, y)) * 8;
                visit(start, &mut self.words[y as usize * width + x..][..(width - x).min(4)]);
            }
        }
    }
}

impl Bounds {
    /// Which of the 64 tiles rightwards from `start` lie inside.
    pub fn row_bits(self, start: IVec2) -> u64 {
        if (self.min.y..=self.max.y).contains(&start.y) {
            span_bits(self.min.x - start.x, self.max.x - start.x)
        } else {
            0
        }
    }
}

/// A tile's bit in the word of its block.
#[inline]
pub(crate) fn bit_of(tile: IVec2) -> u64 {
    1 << ((tile.y & 7) * 8 + (tile.x & 7))
}

/// The tiles that are set in a block's word.
#[inline]
pub(crate) fn block_tiles(block: IVec2, word: u64) -> impl Iterator<Item = IVec2> {
    set_bits(word).map(move |bit| block * 8 + IVec2::new(bit & 7, bit >> 3))
}

#[inline]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = i32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as i32);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// Bits `first..=last`. Either end may lie outside the word.
#[inline]
pub(crate) fn span_bits(first: i32, last: i32) -> u64 {
    BITS_FROM[first.clamp(0, 64) as usize] & !BITS_FROM[(last + 1).clamp(0, 64) as usize]
}

// Without BMI2 a load beats a variable shift, and with 256 entries an index needs no check.
pub(super) static BITS_FROM: [u64; 256] = masks(false);
pub(super) static BITS_UP_TO: [u64; 256] = masks(true);

const fn masks(up_to: bool) -> [u64; 256] {
    let mut masks = [0; 256];
    let mut bit = 0;
    while bit < 64 {
        masks[bit] = if up_to { u64::MAX >> (63 - bit) } else { u64::MAX << bit };
        bit += 1;
    }
    masks
}

/// Regroups eight lines of 32 tiles as four blocks, which transposes a matrix of bytes.
#[inline(always)]
fn lines_to_blocks(line: impl Fn(i32) -> u64) -> [u64; 4] {
    let swap = |low: u64, high: u64, shift: u32, mask: u64| {
        let swapped = (low >> shift ^ high) & mask;
        (low ^ swapped << shift, high ^ swapped)
    };
    let mut pairs = [0; 4];
    for (index, pair) in (0..).zip(&mut pairs) {
        *pair = line(index) & 0xffff_ffff | line(index + 4) << 32;
    }
    let [a, b, c, d] = pairs;
    let ((a, c), (b, d)) = (swap(a, c, 16, 0xffff_0000_ffff), swap(b, d, 16, 0xffff_0000_ffff));
    let ((a, b), (c, d)) =
        (swap(a, b, 8, 0x00ff_00ff_00ff_00ff), swap(c, d, 8, 0x00ff_00ff_00ff_00ff));
    [a, b, c, d]
}

#[inline]
fn transpose_bits(mut block: u64) -> u64 {
    for (shift, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0xcccc_0000_cccc), (28, 0xf0f0_f0f0)] {
        let swapped = (block ^ block >> shift) & mask;
        block ^= swapped ^ swapped << shift;
    }
    block
}
