//! The tiles that an entity lies on.

use bevy::{ecs::query::QueryData, math::U16Vec2, prelude::*};

use super::{Covers, Pose};
use crate::{
    geometry::{MAX_COORDINATE, MAX_MAP_SIDE},
    grid::{Bounds, bit_of, block_tiles},
    space::{GridShape, MapPoint, Space, Spaces, TilePosition},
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

    /// Those of `tiles` that a space stores anything for. The open ground stores nothing.
    fn new(tiles: Bounds, space: &Space) -> Self {
        let tiles =
            if space.is_world() { tiles } else { tiles.intersect(space.layout.tiles_with_laps()) };
        if tiles.is_empty() {
            return Self::NONE;
        }
        debug_assert!(tiles.size().max_element() <= u16::MAX.into());
        Self { first: tiles.min, size: tiles.size().as_u16vec2() }
    }

    /// Those of a `Covers` on a body, on the copy of the map that is `lap` away.
    pub fn around(body: Vec2, size: UVec2, lap: IVec2, space: &Space) -> Self {
        let tiles = tiles_around(space.layout.snap(body), size, space);
        Self::new(tiles.shifted(space.layout.shape().tile_at(lap)), space)
    }

    /// The same tiles, some cells further on.
    pub fn shifted(self, offset: IVec2, shape: GridShape) -> Self {
        let first = shape.tile_at(shape.cell_at(self.first) + offset);
        if self.is_empty() { self } else { Self { first, ..self } }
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
            block_tiles(block, near)
                .filter(|&cell| self.contains_cell(cell, shape))
                .map(bit_of)
                .sum()
        };
        bounds
            .blocks()
            .iter()
            .map(move |block| (block, word_of(block)))
            .filter(|block_and_word| block_and_word.1 != 0)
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

/// The size of a [`Covers`] in the last update. `Sight` reads this one, so it fits beside a query that edits that.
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

    /// The same if it has `Covers` or is a tile of a coarser layer, and else `None`.
    pub fn rectangle(&self, pose: Pose, spaces: &Spaces) -> Option<CoveredTiles> {
        Some(CoveredTiles::new(self.large_tiles(pose, spaces)?, &spaces[pose.space]))
    }

    /// The tiles that it lies on, also those off the map.
    pub fn all_tiles(&self, pose: Pose, spaces: &Spaces) -> Bounds {
        self.large_tiles(pose, spaces).unwrap_or_else(|| {
            let layout = &spaces[pose.space].layout;
            Bounds::around(layout.shape().tile_at(layout.snap(pose.body).cell), 0)
        })
    }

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
        let tiles = layer.layout.overlaps(position.tile, &map.layout);
        // Over a seam, the tiles must be those of the copy that the body is on.
        let nearest_copy = |cell| {
            cell + space.layout.laps_towards(cell, body.cell).first().copied().unwrap_or_default()
        };
        Some(Bounds::enclosing(
            tiles.map(|tile| shape.tile_at(nearest_copy(map.footprint.cell_of(tile)))),
        ))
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
        let largest = if space.layout.wraps() { MAX_MAP_SIDE } else { 1 << 26 };
        return size.min(UVec2::splat(largest));
    }
    if size.max_element() > LARGEST_IN_WORLD {
        warn_once!(
            "A `Covers` of {size} is past the limit in a world, so it is cut to {LARGEST_IN_WORLD} a side."
        );
    }
    size.min(UVec2::splat(LARGEST_IN_WORLD))
}
