//! Packs a set of tiles of a map as text, and unpacks it again.
//!
//! Each tile is one bit. Rows start at y = 0, each row is padded to whole bytes, and the lowest bit of a byte has the
//! lowest x. The bytes are compressed with zlib, and then written in base64. For a map of 10 × 3:
//!
//! ```text
//!   y = 0   ##...... ..      3 0
//!   y = 1   ........ ..      0 0      "eJxjZgACJgAAGgAG"
//!   y = 2   ........ .#      0 2
//! ```

use std::io::{Cursor, Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use bevy::prelude::*;
use flate2::{
    Compression,
    bufread::{ZlibDecoder, ZlibEncoder},
};

use crate::grid::{BitGrid, Bounds};

/// The most bytes that one byte of zlib data can unpack to.
const BEST_RATIO: usize = 1032;

/// Text that is known to unpack to at least one tile.
#[derive(Clone)]
pub(super) struct PackedTiles(String);

impl PackedTiles {
    /// Checks that a text unpacks to the tiles of a map of this size.
    ///
    /// Returns `Ok(None)` if the text is valid but holds no tile. An error says what is wrong with the text.
    pub fn check(text: String, size: UVec2) -> Result<Option<Self>, String> {
        let bytes = inflate(&text, size)?;

        let tiles_in_last_byte = (size.x - 1) % 8 + 1;
        let padding = u8::MAX.unbounded_shl(tiles_in_last_byte);
        let mut rows = bytes.chunks(size.x.div_ceil(8) as usize);
        if rows.any(|row| row[row.len() - 1] & padding != 0) {
            return Err("tiles past the map's edge".into());
        }

        let has_tiles = bytes.iter().any(|&byte| byte != 0);
        Ok(has_tiles.then_some(Self(text)))
    }

    /// Whether a text is long enough that it could hold a map of this size.
    pub fn could_hold(text: &str, size: UVec2) -> bool {
        byte_count(size) / BEST_RATIO <= text.len()
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Returns the tiles. `size` must be the size that the text was checked with.
    pub fn unpack(&self, size: UVec2) -> BitGrid {
        let mut tiles = BitGrid::new(Bounds::of_size(size));
        let bytes = inflate(&self.0, size).expect("the text was checked");
        for ((block, shift), byte) in byte_places(size).zip(bytes) {
            tiles.words_mut()[block] |= u64::from(byte) << shift;
        }
        tiles
    }
}

/// Returns the text for some tiles of a map of this size.
pub(super) fn pack(tiles: &BitGrid, size: UVec2) -> String {
    let bytes = byte_places(size).map(|(block, shift)| (tiles.words()[block] >> shift) as u8);
    bytes_to_text(&bytes.collect::<Vec<_>>())
}

fn byte_count(size: UVec2) -> usize {
    (size.x.div_ceil(8) * size.y) as usize
}

/// Returns where a [`BitGrid`] has each packed byte in turn: the index of its block, and its shift in that block's word.
///
/// One packed byte is one row of a block of 8 × 8 tiles.
fn byte_places(size: UVec2) -> impl Iterator<Item = (usize, usize)> {
    let blocks_per_row = size.x.div_ceil(8) as usize;
    (0..size.y as usize).flat_map(move |y| {
        let first_block = y / 8 * blocks_per_row;
        let shift = y % 8 * 8;
        (0..blocks_per_row).map(move |column| (first_block + column, shift))
    })
}

/// Compresses bytes with zlib, and writes the result in base64.
pub(super) fn bytes_to_text(bytes: &[u8]) -> String {
    let mut packed = Vec::new();
    ZlibEncoder::new(bytes, Compression::default())
        .read_to_end(&mut packed)
        .expect("a slice can be read");
    BASE64_STANDARD.encode(packed)
}

/// Undoes [`bytes_to_text`].
///
/// The bytes are inflated only as they are read, so that a damaged text is refused before it fills the memory.
pub(super) fn reader_of(text: &str) -> Result<impl Read, String> {
    let packed = BASE64_STANDARD.decode(text).map_err(|error| format!("bad base64 ({error})"))?;
    Ok(ZlibDecoder::new(Cursor::new(packed)))
}

/// Replaces `bytes` with the next `count` bytes of a reader, or with as many as are left.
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

/// Returns the bytes in a text, which must be exactly as many as a map of this size needs.
fn inflate(text: &str, size: UVec2) -> Result<Vec<u8>, String> {
    let length = byte_count(size);
    let mut bytes = Vec::new();
    // One more byte is enough to tell that there are too many.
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
    fn a_tile_in_the_padding_of_a_row_is_refused() {
        let size = uvec2(10, 1);
        assert!(matches!(PackedTiles::check(bytes_to_text(&[0, 0b010]), size), Ok(Some(_))));
        assert!(PackedTiles::check(bytes_to_text(&[0, 0b100]), size).is_err());
    }

    #[test]
    fn a_text_with_no_tile_is_valid_but_not_kept() {
        assert!(matches!(PackedTiles::check(bytes_to_text(&[0, 0]), uvec2(10, 1)), Ok(None)));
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
