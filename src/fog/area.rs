use bevy::prelude::*;

use crate::{
    geometry::{BitGrid, Bounds, CellSet, Disc, MAX_COORDINATE, MAX_MAP_SIDE, Metric},
    map::{GridShape, Length, Map},
};

/// Tiles to [reveal](crate::Explored::reveal) or [forget](crate::Explored::forget), whatever the
/// walls. What lies off the map is left out.
///
/// In a [world](crate::SightWorld) an area crosses seams, and covers ground that is not loaded too.
/// Tile (0, 0) is the one at the world's entity, unless the edit names one map.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Area {
    /// The whole map. In a world, it reveals each map that is loaded or known by name.
    All,
    /// The tiles between two corners, both included.
    Rect(UVec2, UVec2),
    /// The tiles within a radius, in tiles, of one tile. A negative or NaN radius holds none.
    Circle(UVec2, f32),
    /// Any set of tiles.
    Tiles(Vec<UVec2>),
    /// The tiles under some world positions.
    Positions(Vec<Vec2>),
    /// The tiles within a distance of the one under a world position.
    Around(Vec2, Length),
}

fn signed(tile: UVec2) -> IVec2 {
    tile.min(UVec2::splat(MAX_COORDINATE as u32)).as_ivec2()
}

fn filled(area: Bounds) -> BitGrid {
    let mut tiles = BitGrid::new(area);
    tiles.union_rows(|start| area.row_bits(start));
    tiles
}

/// The part of an area that lies in a space. In a world that is as much as the largest map holds.
fn cut_to(space: &Map, cells: Bounds) -> Bounds {
    let largest = Bounds::around(cells.min + (cells.max - cells.min) / 2, MAX_MAP_SIDE as i32 / 2);
    if space.world.is_some() && cells.size().max_element() > largest.size().x {
        warn_once!(
            "An `Area` is past the limit in a world, so it is cut to {MAX_MAP_SIDE} tiles a side."
        );
    }
    cells.intersect(space.extent().unwrap_or(largest))
}

impl Area {
    /// Whether its tiles depend on where the maps lie.
    pub(super) fn is_by_position(&self) -> bool {
        matches!(self, Self::Positions(_) | Self::Around(..))
    }

    /// Its tiles on one map, unless it [is by position](Self::is_by_position).
    pub(super) fn tiles(&self, size: UVec2, shape: GridShape) -> BitGrid {
        let map = Bounds::of_size(size);
        match *self {
            Self::All => filled(map),
            Self::Rect(a, b) => filled(Bounds::enclosing([signed(a), signed(b)]).intersect(map)),
            Self::Circle(centre, radius) => {
                let disc = Disc::new(shape.lattice(), Metric::Euclidean, radius);
                let centre = shape.cell_at(signed(centre));
                let mut tiles =
                    filled(shape.tiles_of(Bounds::around(centre, disc.extent())).intersect(map));
                tiles.retain(|tile| disc.contains((shape.cell_at(tile) - centre).as_vec2()));
                tiles
            }
            Self::Tiles(ref listed) => {
                let listed =
                    listed.iter().map(|&tile| signed(tile)).filter(|&tile| map.contains(tile));
                let mut tiles = BitGrid::new(Bounds::enclosing(listed.clone()));
                listed.for_each(|tile| tiles.set(tile, true));
                tiles
            }
            Self::Positions(_) | Self::Around(..) => default(),
        }
    }

    /// Its cells in a space, unless it is [`Self::All`]. It has only the positions that `is_in_space`.
    pub(super) fn cells(&self, space: &Map, is_in_space: impl Fn(Vec2) -> bool) -> CellSet {
        let (layout, shape, mut cells) = (&space.layout, space.layout.shape(), CellSet::default());
        let cell_under = |position| {
            layout
                .try_snap(layout.to_lattice(position))
                .filter(|_| is_in_space(position))
                .map(|it| it.cell)
        };
        let disc = |centre: IVec2, radius: f32| {
            let disc = Disc::new(shape.lattice(), Metric::Euclidean, radius);
            let mut cells = filled(cut_to(space, Bounds::around(centre, disc.extent())));
            cells.retain(|cell| disc.contains((cell - centre).as_vec2()));
            cells
        };
        let mut grid = BitGrid::default();
        match *self {
            Self::All => {}
            Self::Rect(a, b) => {
                let tiles = Bounds::enclosing([signed(a), signed(b)]);
                grid = filled(cut_to(space, shape.cells_of(tiles)));
                grid.retain(|cell| tiles.contains(shape.tile_at(cell)));
            }
            Self::Circle(centre, radius) => grid = disc(shape.cell_at(signed(centre)), radius),
            Self::Around(centre, radius) => {
                let circle = cell_under(centre).zip(radius.in_tiles(layout, "").ok());
                grid = circle.map(|(centre, radius)| disc(centre, radius)).unwrap_or_default();
            }
            Self::Tiles(ref tiles) => {
                tiles.iter().for_each(|&it| cells.set(shape.cell_at(signed(it)), true))
            }
            Self::Positions(ref positions) => {
                positions
                    .iter()
                    .filter_map(|&it| cell_under(it))
                    .for_each(|cell| cells.set(cell, true));
            }
        }
        grid.occupied().for_each(|(block, word)| cells.set_word(block, word));
        cells
    }
}
