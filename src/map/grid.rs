use bevy::{math::Affine2, prelude::*};

use crate::geometry::{Bounds, Lattice};

/// The size and shape of a map, in its entity's local space.
///
/// Tilemaps get one by themselves. Add it next to a [`SightMap`](crate::SightMap) to build a map
/// with no tilemap, as a server does.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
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

impl MapGrid {
    /// Square tiles of one unit, with tile (0, 0) centred on the entity.
    pub fn new(size: UVec2) -> Self {
        let (shape, origin) = (GridShape::Square, Vec2::ZERO);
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

    pub(super) fn local_from_lattice(&self) -> Affine2 {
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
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
// so it counts in *cells* of the lattice. The two differ only on staggered and offset maps.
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

    #[inline]
    pub(crate) fn cell_of(self, tile: IVec2) -> IVec2 {
        tile + self.shear(tile)
    }

    #[inline]
    pub(crate) fn tile_of(self, cell: IVec2) -> IVec2 {
        cell - self.shear(cell)
    }

    /// A rectangle around the cells of these tiles.
    pub(crate) fn cells_of(self, tiles: Bounds) -> Bounds {
        self.convert(tiles, Self::cell_of)
    }

    /// A rectangle around the tiles of these cells.
    pub(crate) fn tiles_of(self, cells: Bounds) -> Bounds {
        self.convert(cells, Self::tile_of)
    }

    fn convert(self, area: Bounds, convert: fn(Self, IVec2) -> IVec2) -> Bounds {
        if area.is_empty() || !self.is_sheared() {
            return area;
        }
        Bounds::enclosing(area.corners().map(|corner| convert(self, corner)))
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
