use bevy::{math::Affine2, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{geometry::Lattice, grid::Bounds};

/// The size and shape of a map, in its entity's local space.
///
/// Tilemaps get one by themselves. Add it next to a [`SightMap`](crate::SightMap) to build a map
/// with no tilemap, as a server does.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands) {
/// let grid = MapGrid::new(uvec2(64, 48)).with_tile_size(Vec2::splat(16.0));
/// commands.spawn((SightMap::default(), grid));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[component(on_remove = crate::changes::note_removal)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct MapGrid {
    /// How many tiles there are along each axis.
    pub size: UVec2,
    /// The width and height of one tile. For a tilemap this is its `TilemapGridSize`.
    pub tile_size: Vec2,
    /// How the tiles are arranged.
    pub shape: GridShape,
    /// The centre of tile (0, 0).
    pub origin: Vec2,
    /// The size of a tile's picture, which can shift a layer without moving its tiles.
    pub(crate) art_size: Vec2,
}

impl Default for MapGrid {
    /// One tile. Set its [`size`](Self::size).
    fn default() -> Self {
        Self::new(UVec2::ONE)
    }
}

impl MapGrid {
    /// Square tiles of one unit, with tile (0, 0) centred on the entity.
    pub fn new(size: UVec2) -> Self {
        let shape = GridShape::Square;
        let origin = Vec2::ZERO;
        Self { size, tile_size: Vec2::ONE, shape, origin, art_size: Vec2::ZERO }
    }

    /// Sets [`tile_size`](Self::tile_size).
    pub fn with_tile_size(self, tile_size: Vec2) -> Self {
        Self { tile_size, ..self }
    }

    /// Sets [`shape`](Self::shape).
    pub fn with_shape(self, shape: GridShape) -> Self {
        Self { shape, ..self }
    }

    /// Sets [`origin`](Self::origin).
    pub fn with_origin(self, origin: Vec2) -> Self {
        Self { origin, ..self }
    }

    /// Whether it is the grid of a tilemap.
    pub(crate) fn has_pictures(&self) -> bool {
        self.art_size != Vec2::ZERO
    }

    /// How much larger a tile's picture is than the tile. It is zero where there are no pictures.
    pub(in crate::space) fn picture_overhang(&self) -> Vec2 {
        if self.has_pictures() { self.art_size - self.tile_size } else { Vec2::ZERO }
    }

    pub(in crate::space) fn local_from_lattice(&self) -> Affine2 {
        let (x, y) = match self.shape {
            GridShape::Square => (Vec2::X, Vec2::Y),
            GridShape::Diamond | GridShape::Staggered => (vec2(0.5, -0.5), vec2(0.5, 0.5)),
            GridShape::HexRow | GridShape::HexRowEven | GridShape::HexRowOdd => {
                (Vec2::X, vec2(0.5, 0.75))
            }
            GridShape::HexColumn | GridShape::HexColumnEven | GridShape::HexColumnOdd => {
                (vec2(0.75, 0.5), Vec2::Y)
            }
        };
        Affine2::from_cols(x * self.tile_size, y * self.tile_size, self.origin)
    }
}

/// How a map's tiles are arranged. Each matches a `TilemapType` of bevy_ecs_tilemap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub enum GridShape {
    /// Rows and columns of rectangles.
    #[default]
    Square,
    /// Isometric, with the map shaped like a diamond.
    Diamond,
    /// Isometric, with level rows.
    Staggered,
    /// Pointy-top hexagons in axial coordinates.
    HexRow,
    /// Pointy-top hexagons, with odd rows shifted left.
    HexRowEven,
    /// Pointy-top hexagons, with odd rows shifted right.
    HexRowOdd,
    /// Flat-top hexagons in axial coordinates.
    HexColumn,
    /// Flat-top hexagons, with odd columns shifted down.
    HexColumnEven,
    /// Flat-top hexagons, with odd columns shifted up.
    HexColumnOdd,
}

// Users and fog count in *tiles*, as `TilePos` does. Geometry needs neighbours at fixed offsets,
// so it counts in *cells* of the lattice. The two differ only on staggered and offset maps. A tile is
// always a `UVec2` and a cell an `IVec2`, so that one cannot be passed for the other.
impl GridShape {
    #[inline]
    pub(crate) fn lattice(self) -> Lattice {
        match self {
            Self::Square | Self::Diamond | Self::Staggered => Lattice::Square,
            _ => Lattice::Hex,
        }
    }

    #[inline]
    pub(crate) fn is_sheared(self) -> bool {
        !matches!(self, Self::Square | Self::Diamond | Self::HexRow | Self::HexColumn)
    }

    /// Whether both give each tile the same cell.
    pub(crate) fn is_sheared_like(self, other: Self) -> bool {
        self == other || !self.is_sheared() && !other.is_sheared()
    }

    #[inline]
    pub(crate) fn cell_of(self, tile: UVec2) -> IVec2 {
        self.cell_at(tile.as_ivec2())
    }

    /// The same for a world, whose tiles can be negative.
    #[inline]
    pub(crate) fn cell_at(self, tile: IVec2) -> IVec2 {
        tile + self.shear(tile)
    }

    /// The tile of a cell, wherever it lies.
    #[inline]
    pub(crate) fn tile_at(self, cell: IVec2) -> IVec2 {
        cell - self.shear(cell)
    }

    /// The shape that has the same rows and columns, counted from the cell `-offset`.
    pub(in crate::space) fn counted_from(self, offset: IVec2) -> Self {
        match (self, offset.x & 1, offset.y & 1) {
            (Self::HexRowEven, _, 1) => Self::HexRowOdd,
            (Self::HexRowOdd, _, 1) => Self::HexRowEven,
            (Self::HexColumnEven, 1, _) => Self::HexColumnOdd,
            (Self::HexColumnOdd, 1, _) => Self::HexColumnEven,
            _ => self,
        }
    }

    /// The tile of a cell, if it is on a map of this size.
    #[inline]
    pub(crate) fn tile_of(self, cell: IVec2, size: UVec2) -> Option<UVec2> {
        // A negative coordinate wraps round to more than any size.
        Some(self.tile_at(cell).as_uvec2()).filter(|tile| tile.cmplt(size).all())
    }

    /// A rectangle around the cells of these tiles.
    pub(crate) fn cells_of(self, tiles: Bounds) -> Bounds {
        self.shear_area(tiles, 1)
    }

    /// A rectangle around the tiles of these cells. It may reach off the map.
    pub(crate) fn tiles_of(self, cells: Bounds) -> Bounds {
        self.shear_area(cells, -1)
    }

    fn shear_area(self, area: Bounds, sign: i32) -> Bounds {
        if area.is_empty() || !self.is_sheared() {
            return area;
        }
        Bounds::enclosing(area.corners().map(|corner| corner + sign * self.shear(corner)))
    }

    /// Each shear reads only the axis that it leaves alone, so it undoes itself.
    #[inline]
    fn shear(self, at: IVec2) -> IVec2 {
        match self {
            Self::Square | Self::Diamond | Self::HexRow | Self::HexColumn => IVec2::ZERO,
            Self::Staggered => ivec2(0, at.x),
            Self::HexRowEven => ivec2(-((at.y + 1) >> 1), 0),
            Self::HexRowOdd => ivec2(-(at.y >> 1), 0),
            Self::HexColumnEven => ivec2(0, -((at.x + 1) >> 1)),
            Self::HexColumnOdd => ivec2(0, -(at.x >> 1)),
        }
    }
}
