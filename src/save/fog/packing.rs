//! A set of tiles as text: a bit for each tile, row by row, in zlib and then base64.

use std::io::{Cursor, Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use bevy::prelude::*;
use flate2::{
    Compression,
    bufread::{ZlibDecoder, ZlibEncoder},
};

use crate::grid::{BitGrid, Bounds};

/// The most bytes that zlib can make of one.
const BEST_RATIO: usize = 1032;

/// Text that is known to unpack to at least one tile.
#[derive(Clone)]
pub(super) struct PackedTiles(String);

impl PackedTiles {
    /// `Ok(None)` if the text is sound but holds no tile. An error says what is wrong with it.
    pub fn check(text: String, size: UVec2) -> Result<Option<Self>, String> {
        let bytes = inflate(&text, size)?;
        let padding = u8::MAX.unbounded_shl((size.x - 1) % 8 + 1);
        if bytes.chunks(size.x.div_ceil(8) as usize).any(|row| row[row.len() - 1] & padding != 0) {
            return Err("tiles past the map's edge".into());
        }
        Ok(bytes.iter().any(|&byte| byte != 0).then_some(Self(text)))
    }

    /// Whether text of this length could hold a map.
    pub fn could_hold(text: &str, size: UVec2) -> bool {
        byte_count(size) / BEST_RATIO <= text.len()
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// `size` is the one that it was checked with.
    pub fn unpack(&self, size: UVec2) -> BitGrid {
        let mut tiles = BitGrid::new(Bounds::of_size(size));
        let bytes = inflate(&self.0, size).expect("the text was checked");
        for ((block, shift), byte) in byte_places(size).zip(bytes) {
            tiles.words_mut()[block] |= u64::from(byte) << shift;
        }
        tiles
    }
}

pub(super) fn pack(tiles: &BitGrid, size: UVec2) -> String {
    let bytes = byte_places(size).map(|(block, shift)| (tiles.words()[block] >> shift) as u8);
    bytes_to_text(&bytes.collect::<Vec<_>>())
}

fn byte_count(size: UVec2) -> usize {
    (size.x.div_ceil(8) * size.y) as usize
}

/// For each byte in turn, the index of its block and its shift in that block's word.
fn byte_places(size: UVec2) -> impl Iterator<Item = (usize, usize)> {
    let width = size.x.div_ceil(8) as usize;
    (0..size.y as usize).flat_map(move |y| (0..width).map(move |x| (y / 8 * width + x, y % 8 * 8)))
}

pub(super) fn bytes_to_text(bytes: &[u8]) -> String {
    let mut packed = Vec::new();
    ZlibEncoder::new(bytes, Compression::default())
        .read_to_end(&mut packed)
        .expect("a slice can be read");
    BASE64_STANDARD.encode(packed)
}

/// Inflates the bytes only as they are read, so that a damaged text is refused before it fills the memory.
pub(super) fn reader_of(text: &str) -> Result<impl Read, String> {
    let packed = BASE64_STANDARD.decode(text).map_err(|error| format!("bad base64 ({error})"))?;
    Ok(ZlibDecoder::new(Cursor::new(packed)))
}

/// Replaces `bytes` with the next `count`, or as many as are left.
pub(super) fn read_up_to(
    reader: &mut impl Read,
    count: usize,
    bytes: &mut Vec<u8>,
) -> Result<(), String> {
    bytes.clear();
    reader
        .take(count as u64)
        .read_to_end(bytes)
        .map_err(|error| format!("bad zlib data ({error})"))?;
    Ok(())
}

fn inflate(text: &str, size: UVec2) -> Result<Vec<u8>, String> {
    let length = byte_count(size);
    let mut bytes = Vec::new();
    read_up_to(&mut reader_of(text)?, length + 1, &mut bytes)?;
    if bytes.len() > length {
        return Err(format!("bad zlib data (more than the {length} bytes that the map needs)"));
    }
    if bytes.len() < length {
        return Err(format!("{} bytes where the map needs {length}", bytes.len()));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_the_docs_unpacks_and_packs_again() {
        let size = uvec2(10, 3);
        let tiles =
            PackedTiles::check("eJxjZgACJgAAGgAG".into(), size).unwrap().unwrap().unpack(size);
        assert!(tiles.iter().eq([ivec2(0, 0), ivec2(1, 0), ivec2(9, 2)]));
        assert_eq!(inflate(&pack(&tiles, size), size), Ok(vec![3, 0, 0, 0, 0, 2]));
    }

    #[test]
    fn a_stream_that_is_cut_anywhere_is_refused() {
        let packed = BASE64_STANDARD.decode(bytes_to_text(&[7; 24])).unwrap();
        for length in 0..packed.len() {
            assert!(
                inflate(&BASE64_STANDARD.encode(&packed[..length]), uvec2(64, 3)).is_err(),
                "{length}"
            );
        }
    }
}
