use std::sync::OnceLock;

use bevy::prelude::*;

use super::{packing::PackedTiles, tile_set::TileSet};
use crate::geometry::BitGrid;

/// Tiles that stay as they were loaded until they are first needed, so that a large save takes room
/// only for the maps in use. Each method takes the size of the map.
#[derive(Clone, Default)]
pub(super) struct LazyTiles {
    tiles: OnceLock<TileSet>,
    /// The tiles as they were loaded, until they change. There is at least one.
    packed: Option<PackedTiles>,
}

impl LazyTiles {
    /// It has no tiles yet, but room for them. The default has none.
    pub fn new(size: UVec2) -> Self {
        Self { tiles: TileSet::new(size).into(), packed: None }
    }

    pub fn loaded(packed: Option<PackedTiles>) -> Self {
        Self { tiles: default(), packed }
    }

    #[inline]
    pub fn get(&self, size: UVec2) -> &TileSet {
        self.tiles.get_or_init(|| match &self.packed {
            Some(packed) => packed.unpack(size),
            None => TileSet::blank(size),
        })
    }

    #[inline]
    pub fn get_mut(&mut self, size: UVec2) -> &mut BitGrid {
        if self.get(size).bits.words().is_empty() {
            *self = Self::new(size);
        }
        self.packed = None;
        &mut self.tiles.get_mut().expect("the tiles were just unpacked").bits
    }

    pub fn pack(&self, size: UVec2) -> PackedTiles {
        self.packed.clone().unwrap_or_else(|| PackedTiles::new(self.get(size)))
    }

    pub fn is_empty(&self, size: UVec2) -> bool {
        self.packed.is_none() && self.get(size).bits.is_empty()
    }
}
