//! The tiles that an entity lies on.

use bevy::{ecs::query::QueryData, math::U16Vec2, prelude::*};

use super::{Covers, MapPose};
use crate::{
    geometry::{Bounds, MAX_COORDINATE, MAX_MAP_SIDE, bit_of, block_tiles},
    map::{GridShape, Maps, TilePosition},
};

/// A map cuts a `Covers` to its own size, and a world cuts it to this.
const LARGEST_IN_WORLD: u32 = 1024;

/// A rectangle of tiles in a space. It is small, since every observer and target has room for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CoveredTiles {
    first: IVec2,
    size: U16Vec2,
}

impl CoveredTiles {
    pub const NONE: Self = Self { first: IVec2::ZERO, size: U16Vec2::ZERO };

    /// `tiles` are cut to the map, if the space is one.
    fn new(tiles: Bounds, pose: MapPose, maps: &Maps) -> Self {
        let space = &maps[pose.map];
        let tiles =
            if space.world.is_some() { tiles } else { tiles.intersect(space.layout.tiles()) };
        if tiles.is_empty() {
            return Self::NONE;
        }
        debug_assert!(tiles.size().max_element() <= u16::MAX.into());
        Self { first: tiles.min, size: tiles.size().as_u16vec2() }
    }

    /// Its first tile and its size, for a save.
    pub fn to_parts(self) -> ([i32; 2], [u16; 2]) {
        (self.first.into(), self.size.into())
    }

    /// `None` if no entity could have those.
    pub fn from_parts((first, size): ([i32; 2], [u16; 2])) -> Option<Self> {
        let tiles = Self { first: first.into(), size: size.into() };
        let is_sound = Bounds::around(IVec2::ZERO, 2 * MAX_COORDINATE).contains(tiles.first)
            && u32::from(tiles.size.max_element()) <= MAX_MAP_SIDE;
        is_sound.then_some(tiles)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.size.x == 0
    }

    pub fn count(self) -> usize {
        self.size.as_uvec2().element_product() as usize
    }

    fn tiles(self) -> Bounds {
        Bounds::new(self.first, self.first + self.size.as_ivec2() - 1)
    }

    pub fn cells(self, shape: GridShape) -> impl Iterator<Item = IVec2> {
        self.tiles().iter().map(move |tile| shape.cell_at(tile))
    }

    /// Its cells, as the words of their blocks.
    pub fn blocks(self, shape: GridShape) -> impl Iterator<Item = (IVec2, u64)> {
        let bounds = self.cell_bounds(shape);
        let word_of = move |block| {
            let near = bounds.block_bits(block);
            if !shape.is_sheared() {
                return near;
            }
            block_tiles(block, near).filter(|&it| self.contains_cell(it, shape)).map(bit_of).sum()
        };
        bounds.blocks().iter().map(move |block| (block, word_of(block))).filter(|it| it.1 != 0)
    }

    /// A rectangle around its cells.
    pub fn cell_bounds(self, shape: GridShape) -> Bounds {
        shape.cells_of(self.tiles())
    }

    pub fn contains_cell(self, cell: IVec2, shape: GridShape) -> bool {
        self.tiles().contains(shape.tile_at(cell))
    }

    /// Those of its cells that lie in `area`.
    pub fn cells_in(self, area: Bounds, shape: GridShape) -> impl Iterator<Item = IVec2> {
        let near = self.cell_bounds(shape).intersect(area);
        near.iter().filter(move |&cell| self.contains_cell(cell, shape))
    }
}

/// What can make an entity larger than one tile.
#[derive(QueryData)]
pub(crate) struct Extent {
    covers: Option<&'static Covers>,
    tile_position: Option<&'static TilePosition>,
}

impl ExtentItem<'_, '_> {
    /// The tiles that it lies on, cut to the map.
    pub fn tiles(&self, pose: MapPose, maps: &Maps) -> CoveredTiles {
        self.rectangle(pose, maps).unwrap_or_else(|| {
            let layout = &maps[pose.map].layout;
            let tile = layout.shape().tile_at(layout.snap(pose.body).cell);
            CoveredTiles::new(Bounds::around(tile, 0), pose, maps)
        })
    }

    /// The same if it has `Covers` or is a tile of a coarser layer, and else `None`.
    pub fn rectangle(&self, pose: MapPose, maps: &Maps) -> Option<CoveredTiles> {
        let space = &maps[pose.map];
        let (shape, body) = (space.layout.shape(), space.layout.snap(pose.body));
        let tiles = if let Some(Covers(size)) = self.covers {
            let largest = if space.world.is_some() { LARGEST_IN_WORLD } else { 1 << 28 };
            if space.world.is_some() && size.max_element() > largest {
                warn_once!(
                    "A `Covers` of {size} is past the limit in a world, so it is cut to {largest} a side."
                );
            }
            let size = size.min(UVec2::splat(largest)).as_ivec2();
            let leans_low = body.point.cmplt(body.cell.as_vec2());
            let first = shape.tile_at(body.cell)
                - (size - IVec2::select(leans_low, IVec2::ZERO, IVec2::ONE)) / 2;
            Bounds::new(first, first + size - 1)
        } else {
            let position = self.tile_position?;
            let layer = maps.layers.get(&position.layer?)?;
            let own_map = || maps.map_of_layer(layer).filter(|&map| maps[map].space == pose.map);
            let map = match space.world {
                None => space,
                Some(_) => {
                    &maps[own_map().or_else(|| Some(maps.tile_at(pose.map, body.cell)?.0))?]
                }
            };
            if layer.layout.lines_up_with(&map.layout) {
                return None;
            }
            let tiles = layer.layout.overlaps(position.tile, &map.layout);
            Bounds::enclosing(tiles.map(|tile| shape.tile_at(map.footprint().cell_of(tile))))
        };
        Some(CoveredTiles::new(tiles, pose, maps))
    }
}
