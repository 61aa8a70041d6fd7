//! Finds the tiles that an entity lies on.
//!
//! An entity is larger than one tile if it has `Covers`, or if it is a tile of a layer that is coarser than
//! its map. A `Covers` is centred on the body as well as whole tiles allow:
//!
//! ```text
//! tile                    3   4   5   6
//! 3 wide, at x = 5.0          #   #   #
//! 2 wide, at x = 5.0              #   #      On a centre, an even side reaches to the higher index.
//! 2 wide, at x = 4.9          #   #
//! ```

use bevy::{ecs::query::QueryData, math::U16Vec2, prelude::*};

use super::{Covers, Pose};
use crate::{
    geometry::{MAX_COORDINATE, MAX_MAP_SIDE},
    grid::{Bounds, bit_of, block_cells},
    space::{GridShape, MapPoint, Space, Spaces, TilePosition},
};

/// A map cuts a `Covers` to its own size, and a world cuts it to this.
const LARGEST_IN_WORLD: u32 = 1024;

/// Before a map cuts a `Covers`, it is cut to this, so that its corners cannot overflow.
const LARGEST_UNCUT: u32 = 1 << 26;

/// A rectangle of tiles in a space. It is small, since every observer and target has room for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CoveredTiles {
    first: IVec2,
    size: U16Vec2,
}

impl CoveredTiles {
    pub const NONE: Self = Self { first: IVec2::ZERO, size: U16Vec2::ZERO };

    /// The part of `tiles` that a space stores anything for. The open ground stores nothing.
    fn new(tiles: Bounds, space: &Space) -> Self {
        let tiles =
            if space.is_world() { tiles } else { tiles.intersect(space.layout.tiles_with_laps()) };
        if tiles.is_empty() {
            return Self::NONE;
        }
        debug_assert!(tiles.size().max_element() <= u16::MAX.into());
        Self { first: tiles.min, size: tiles.size().as_u16vec2() }
    }

    /// The tiles of a `Covers` on a body, on the copy of the map that is `lap` away.
    pub fn around(body: Vec2, size: UVec2, lap: IVec2, space: &Space) -> Self {
        let tiles = tiles_around(space.layout.snap(body), size, space);
        Self::new(tiles.shifted(space.layout.shape().tile_at(lap)), space)
    }

    /// The same tiles, some cells further on.
    pub fn shifted(self, offset: IVec2, shape: GridShape) -> Self {
        if self.is_empty() {
            return self;
        }
        let first = shape.tile_at(shape.cell_at(self.first) + offset);
        Self { first, ..self }
    }

    /// Its first tile and its size, for a save.
    pub fn to_parts(self) -> ([i32; 2], [u16; 2]) {
        (self.first.into(), self.size.into())
    }

    /// Reads what [`Self::to_parts`] saved. Returns `None` if no entity could cover such tiles.
    pub fn from_parts((first, size): ([i32; 2], [u16; 2])) -> Option<Self> {
        let tiles = Self { first: first.into(), size: size.into() };
        let is_valid = Bounds::around(IVec2::ZERO, 2 * MAX_COORDINATE).contains(tiles.first)
            && u32::from(tiles.size.max_element()) <= MAX_MAP_SIDE;
        is_valid.then_some(tiles)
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
        bounds.blocks().iter().filter_map(move |block| {
            let mut word = bounds.block_bits(block);
            if shape.is_sheared() {
                let cells = block_cells(block, word);
                word = cells.filter(|&cell| self.contains_cell(cell, shape)).map(bit_of).sum();
            }
            (word != 0).then_some((block, word))
        })
    }

    /// A rectangle around its cells.
    pub fn cell_bounds(self, shape: GridShape) -> Bounds {
        shape.cells_of(self.tiles())
    }

    pub fn contains_cell(self, cell: IVec2, shape: GridShape) -> bool {
        self.tiles().contains(shape.tile_at(cell))
    }

    /// The covered cells that lie in `area`.
    pub fn cells_in(self, area: Bounds, shape: GridShape) -> impl Iterator<Item = IVec2> {
        let near = self.cell_bounds(shape).intersect(area);
        near.iter().filter(move |&cell| self.contains_cell(cell, shape))
    }
}

/// The size of a [`Covers`] in the last update.
///
/// `Sight` reads this copy, so that a game's system can use `Sight` and also edit `Covers`.
#[derive(Component, Default)]
pub(crate) struct LastCovers(pub UVec2);

pub(super) fn copy_covers(
    mut changed: Query<(&Covers, &mut LastCovers), Or<(Changed<Covers>, Added<LastCovers>)>>,
) {
    for (covers, mut last) in &mut changed {
        last.0 = covers.0;
    }
}

/// What can make an entity larger than one tile.
#[derive(QueryData)]
pub(crate) struct Extent {
    covers: Option<&'static Covers>,
    tile_position: Option<&'static TilePosition>,
}

impl ExtentItem<'_, '_> {
    /// The tiles that it lies on, on the copy of the map that is `lap` away.
    pub fn tiles(&self, pose: Pose, lap: IVec2, spaces: &Spaces) -> CoveredTiles {
        let space = &spaces[pose.space];
        let tiles = self.all_tiles(pose, spaces).shifted(space.layout.shape().tile_at(lap));
        CoveredTiles::new(tiles, space)
    }

    /// The tiles of an entity that has `Covers` or is a tile of a coarser layer. Returns `None` for any other.
    pub fn rectangle(&self, pose: Pose, spaces: &Spaces) -> Option<CoveredTiles> {
        Some(CoveredTiles::new(self.large_tiles(pose, spaces)?, &spaces[pose.space]))
    }

    /// The tiles that the entity lies on, including any that are off the map.
    pub fn all_tiles(&self, pose: Pose, spaces: &Spaces) -> Bounds {
        if let Some(tiles) = self.large_tiles(pose, spaces) {
            return tiles;
        }
        let layout = &spaces[pose.space].layout;
        let tile = layout.shape().tile_at(layout.snap(pose.body).cell);
        Bounds::around(tile, 0)
    }

    /// The tiles of an entity that may be larger than one tile, or else `None`.
    #[inline]
    fn large_tiles(&self, pose: Pose, spaces: &Spaces) -> Option<Bounds> {
        if self.covers.is_none() && self.tile_position.is_none() {
            return None;
        }
        let space = &spaces[pose.space];
        let shape = space.layout.shape();
        let body = space.layout.snap(pose.body);
        if let Some(&Covers(size)) = self.covers {
            return Some(tiles_around(body, size, space));
        }

        let position = self.tile_position?;
        let layer = spaces.layers.get(&position.layer?)?;
        let own_map = || spaces.map_of_layer(layer).filter(|&map| spaces[map].space == pose.space);
        let map_under = || Some(spaces.tile_at(pose.space, body.cell)?.0);
        let map = &spaces[space.only_map().or_else(own_map).or_else(map_under)?];
        if layer.layout.lines_up_with(&map.layout) {
            return None;
        }

        // Over a seam, the tiles must be on the same copy of the map as the body.
        let tiles = layer.layout.overlaps(position.tile, &map.layout).map(|tile| {
            let cell = map.footprint.cell_of(tile);
            let laps = space.layout.laps_towards(cell, body.cell);
            let nearest_lap = laps.first().copied().unwrap_or_default();
            shape.tile_at(cell + nearest_lap)
        });
        Some(Bounds::enclosing(tiles))
    }
}

/// The tiles of a `Covers` on a body.
fn tiles_around(body: MapPoint, size: UVec2, space: &Space) -> Bounds {
    let size = usable_size(size, space).as_ivec2();
    let leans_low = body.point.cmplt(body.cell.as_vec2());
    let below = (size - IVec2::select(leans_low, IVec2::ZERO, IVec2::ONE)) / 2;
    let first = space.layout.shape().tile_at(body.cell) - below;
    Bounds::new(first, first + size - 1)
}

/// The size of a `Covers`, cut to the limit of its space.
fn usable_size(size: UVec2, space: &Space) -> UVec2 {
    if !space.is_world() {
        let largest = if space.layout.wraps() { MAX_MAP_SIDE } else { LARGEST_UNCUT };
        return size.min(UVec2::splat(largest));
    }
    if size.max_element() > LARGEST_IN_WORLD {
        warn_once!(
            "A `Covers` of {size} is past the limit in a world, so it is cut to {LARGEST_IN_WORLD} a side."
        );
    }
    size.min(UVec2::splat(LARGEST_IN_WORLD))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::SpaceId;

    /// The first and the last column of a `Covers` at `x`.
    fn columns(width: u32, x: f32) -> (i32, i32) {
        let spaces = Spaces::new(default());
        let space = &spaces[SpaceId::OPEN_GROUND];
        let tiles = tiles_around(space.layout.snap(vec2(x, 0.0)), uvec2(width, 1), space);
        (tiles.min.x, tiles.max.x)
    }

    #[test]
    fn the_tiles_are_centred_on_the_body() {
        assert_eq!(columns(3, 5.0), (4, 6));
        assert_eq!(columns(2, 5.0), (5, 6));
        assert_eq!(columns(2, 4.9), (4, 5));
    }

    #[test]
    fn tiles_over_a_block_border_are_in_two_words() {
        let tiles = CoveredTiles::from_parts(([7, 0], [2, 1])).unwrap();
        let blocks: Vec<_> = tiles.blocks(GridShape::Square).collect();
        assert_eq!(blocks, [(ivec2(0, 0), 1 << 7), (ivec2(1, 0), 1)]);
    }

    #[test]
    fn saved_tiles_out_of_reach_are_refused() {
        assert_eq!(CoveredTiles::from_parts(([i32::MAX, 0], [1, 1])), None);
        assert_eq!(CoveredTiles::from_parts(([0, 0], [u16::MAX, 1])), None);
    }
}
