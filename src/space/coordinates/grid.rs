//! The grid of a map, as a game or a tilemap describes it.

use bevy::{math::Affine2, prelude::*};

use super::GridShape;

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
        Self {
            size,
            tile_size: Vec2::ONE,
            shape: GridShape::Square,
            origin: Vec2::ZERO,
            art_size: Vec2::ZERO,
        }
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

    /// The transform from lattice coordinates to the local space of the map's entity.
    pub(in crate::space) fn local_from_lattice(&self) -> Affine2 {
        // The step to the next cell along each axis, in tile sizes. Lines of hexes overlap by a quarter.
        let (x_step, y_step) = match self.shape {
            GridShape::Square => (Vec2::X, Vec2::Y),
            GridShape::Diamond | GridShape::Staggered => (vec2(0.5, -0.5), vec2(0.5, 0.5)),
            GridShape::HexRow | GridShape::HexRowEven | GridShape::HexRowOdd => {
                (Vec2::X, vec2(0.5, 0.75))
            }
            GridShape::HexColumn | GridShape::HexColumnEven | GridShape::HexColumnOdd => {
                (vec2(0.75, 0.5), Vec2::Y)
            }
        };
        Affine2::from_cols(x_step * self.tile_size, y_step * self.tile_size, self.origin)
    }
}
