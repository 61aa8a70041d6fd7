use bevy::prelude::*;

use crate::{
    geometry::{BitGrid, Bounds, Disc, MAX_COORDINATE, Metric},
    map::GridShape,
};

/// Tiles to [reveal](crate::Explored::reveal) or [forget](crate::Explored::forget), whatever the
/// walls. What lies off the map is left out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Area {
    /// The whole map.
    All,
    /// The tiles between two corners, both included.
    Rect(UVec2, UVec2),
    /// The tiles within a radius, in tiles, of one tile. A negative or NaN radius holds none.
    Circle(UVec2, f32),
}

impl Area {
    pub(super) fn tiles(&self, size: UVec2, shape: GridShape) -> BitGrid {
        let signed = |tile: UVec2| tile.min(UVec2::splat(MAX_COORDINATE as u32)).as_ivec2();
        let filled = |area: Bounds| {
            let area = area.intersect(Bounds::of_size(size));
            let mut tiles = BitGrid::new(area);
            tiles.union_rows(|start| area.row_bits(start));
            tiles
        };
        match *self {
            Self::All => filled(Bounds::of_size(size)),
            Self::Rect(a, b) => filled(Bounds::enclosing([signed(a), signed(b)])),
            Self::Circle(centre, radius) => {
                let disc = Disc::new(shape.lattice(), Metric::Euclidean, radius);
                let centre = shape.cell_of(signed(centre).as_uvec2());
                let mut tiles = filled(shape.tiles_of(Bounds::around(centre, disc.extent())));
                tiles.retain(|tile| {
                    disc.contains((shape.cell_of(tile.as_uvec2()) - centre).as_vec2())
                });
                tiles
            }
        }
    }
}
