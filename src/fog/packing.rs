//! A set of tiles as text: a bit for each tile, row by row, in zlib and then base64.

use base64::{Engine, prelude::BASE64_STANDARD};
use bevy::prelude::*;
use miniz_oxide::{deflate::compress_to_vec_zlib, inflate::decompress_to_vec_zlib_with_limit};

use super::tile_set::TileSet;

/// Text that is known to unpack.
#[derive(Clone)]
pub(super) struct PackedTiles(String);

impl PackedTiles {
    pub fn new(tiles: &TileSet) -> Self {
        let bytes: Vec<_> =
            byte_places(tiles.size).map(|(at, shift)| (tiles.word(at) >> shift) as u8).collect();
        Self(bytes_to_text(&bytes))
    }

    /// `Ok(None)` if the text is sound but holds no tile. An error says what is wrong with it.
    pub fn check(text: String, size: UVec2) -> Result<Option<Self>, String> {
        let bytes = inflate(&text, size)?;
        let padding = u8::MAX.unbounded_shl((size.x - 1) % 8 + 1);
        if bytes.chunks(size.x.div_ceil(8) as usize).any(|row| row[row.len() - 1] & padding != 0) {
            return Err("tiles past the map's edge".into());
        }
        Ok(bytes.iter().any(|&byte| byte != 0).then_some(Self(text)))
    }

    /// Whether text of this length could hold a map, at the best that zlib can do.
    pub fn could_hold(text: &str, size: UVec2) -> bool {
        byte_count(size) / 1032 <= text.len()
    }

    /// `size` is the one that it was made or checked with.
    pub fn unpack(&self, size: UVec2) -> TileSet {
        let mut tiles = TileSet::new(size);
        let bytes = inflate(&self.0, size).expect("the text was checked");
        for ((at, shift), byte) in byte_places(size).zip(bytes) {
            tiles.bits.words_mut()[at] |= u64::from(byte) << shift;
        }
        tiles
    }

    pub fn into_text(self) -> String {
        self.0
    }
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
    BASE64_STANDARD.encode(compress_to_vec_zlib(bytes, 6))
}

pub(super) fn text_to_bytes(text: &str, limit: usize) -> Result<Vec<u8>, String> {
    let packed = BASE64_STANDARD.decode(text).map_err(|error| format!("bad base64 ({error})"))?;
    decompress_to_vec_zlib_with_limit(&packed, limit)
        .map_err(|error| format!("bad zlib data ({error})"))
}

fn inflate(text: &str, size: UVec2) -> Result<Vec<u8>, String> {
    let length = byte_count(size);
    let bytes = text_to_bytes(text, length)?;
    if bytes.len() != length {
        return Err(format!("{} bytes where the map needs {length}", bytes.len()));
    }
    Ok(bytes)
}
