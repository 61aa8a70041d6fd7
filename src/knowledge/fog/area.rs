use bevy::prelude::*;

use super::{FogScope, atlas::Atlas};
use crate::{
    geometry::{Disc, MAX_COORDINATE, MAX_MAP_SIDE, Metric},
    grid::{Bounds, bit_of, block_tiles},
    space::{Footprint, GridShape, Layout, Length, MapTile, TileNamer},
};

/// Tiles to [reveal](crate::Explored::reveal), [forget](crate::Explored::forget) or ask about, whatever the
/// walls. What lies off the map is left out.
///
/// A [`MapTile`] that a query gave is on its own map. A bare one, such as `uvec2(3, 4).into()`, is on the map
/// of the edit.
///
/// In a [world](crate::SightWorld) an area crosses seams, and covers ground that is not loaded too.
/// There the bare tile (0, 0) is the one at the world's entity, unless the edit names one chunk.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Area {
    /// The whole map. In a world, it reveals each map that is loaded or known by name.
    All,
    /// The tiles between two corners, both included. A bare corner is on the map of the other.
    Rect(MapTile, MapTile),
    /// The tiles within a radius, in tiles, of one tile. A negative or NaN radius holds none.
    Circle(MapTile, f32),
    /// Any set of tiles.
    Tiles(Vec<MapTile>),
    /// The tiles under some world positions.
    Positions(Vec<Vec2>),
    /// The tiles within a distance of the one under a world position.
    Around(Vec2, Length),
}

fn signed(tile: UVec2) -> IVec2 {
    tile.min(UVec2::splat(MAX_COORDINATE as u32)).as_ivec2()
}

/// Puts a bare tile on the map of another tile.
pub(super) fn beside(
    tile: MapTile,
    other: MapTile,
    shape_of_world: impl Fn(&str) -> GridShape,
) -> MapTile {
    let (None, Some(name)) = (tile.space_name(), other.space_name()) else { return tile };
    let shape = shape_of_world(name);
    let cell = other
        .world_cell()
        .map(|cell| shape.cell_at(shape.tile_at(cell) + signed(*tile) - signed(*other)));
    TileNamer::new(name, cell.is_some()).tile(*tile, cell.unwrap_or_default())
}

/// Where an [`Area`] is laid.
pub(super) struct Canvas<'a> {
    /// Its tiles count from this map's first, and are cut to its size. A size of zero is a whole world.
    pub footprint: Footprint,
    /// That of the space, and which world positions are in it. Without it, positions are left out.
    pub layout: Option<(&'a Layout, &'a dyn Fn(Vec2) -> bool)>,
}

impl Canvas<'_> {
    fn is_endless(&self) -> bool {
        self.footprint.size == UVec2::ZERO
    }

    fn cell_of(&self, tile: MapTile) -> IVec2 {
        let on_map = || self.footprint.shape.cell_at(signed(*tile)) + self.footprint.offset;
        tile.world_cell().unwrap_or_else(on_map)
    }

    fn cell_under(&self, position: Vec2) -> Option<IVec2> {
        let (layout, is_in_space) = self.layout?;
        let cell =
            layout.try_snap(layout.to_lattice(position)).filter(|_| is_in_space(position))?.cell;
        Some(cell - layout.lap_of(cell))
    }

    /// Visits the blocks of those cells in `area` that pass `test` and are on the canvas.
    fn fill(
        &self,
        area: Bounds,
        test: Option<&dyn Fn(IVec2) -> bool>,
        visit: &mut dyn FnMut(IVec2, u64),
    ) {
        let largest = Bounds::around(area.min + (area.max - area.min) / 2, MAX_MAP_SIDE as i32 / 2);
        if self.is_endless() && area.size().max_element() > largest.size().x {
            warn_once!(
                "An `Area` is past the limit in a world, so it is cut to {MAX_MAP_SIDE} tiles a side."
            );
        }
        let area = area.intersect(if self.is_endless() { largest } else { self.footprint.cells() });
        for block in area.blocks().iter() {
            let mut cells = area.block_bits(block);
            if !self.is_endless() {
                cells &= self.footprint.own_cells(block);
            }
            if let Some(test) = test {
                cells = block_tiles(block, cells).filter(|&cell| test(cell)).map(bit_of).sum();
            }
            visit(block, cells);
        }
    }

    /// On a map that wraps, a disc goes on across the seam.
    fn fill_disc(&self, centre: IVec2, radius: f32, visit: &mut dyn FnMut(IVec2, u64)) {
        let disc = Disc::new(self.footprint.shape.lattice(), Metric::Euclidean, radius);
        let layout = self.layout.map_or_else(Layout::default, |(layout, _)| *layout);
        let wraps_far = layout.wraps() && disc.extent() > layout.cells().size().max_element();
        let reach = if wraps_far { layout.cells().size().max_element() } else { disc.extent() };
        for lap in layout.laps_onto(Bounds::around(centre, reach), layout.tiles()) {
            let centre = centre + lap;
            let is_inside = |cell: IVec2| disc.contains((cell - centre).as_vec2());
            self.fill(Bounds::around(centre, disc.extent()), Some(&is_inside), visit);
        }
    }
}

impl Area {
    /// Whether its tiles depend on where the maps lie.
    pub(super) fn is_by_position(&self) -> bool {
        matches!(self, Self::Positions(_) | Self::Around(..))
    }

    /// The tiles that it is given by.
    pub(crate) fn tiles(&self) -> impl Iterator<Item = MapTile> {
        let (own, listed) = match self {
            Self::Rect(a, b) => ([Some(*a), Some(*b)], &[][..]),
            Self::Circle(centre, _) => ([Some(*centre), None], &[][..]),
            Self::Tiles(tiles) => ([None; 2], &tiles[..]),
            _ => ([None; 2], &[][..]),
        };
        own.into_iter().flatten().chain(listed.iter().copied())
    }

    /// Its part on each map or world that its tiles name. Bare tiles make a part that names none.
    pub(super) fn split_by_map(self, atlas: &Atlas) -> Vec<(FogScope<'static>, Self)> {
        let tiles = match self {
            Self::Tiles(tiles) => tiles,
            Self::Circle(centre, _) => return vec![(centre.into(), self)],
            Self::Rect(first, second) => {
                let shape_of = |name: &str| atlas.shape_of_world(name);
                let [first, second] =
                    [beside(first, second, shape_of), beside(second, first, shape_of)];
                if FogScope::from(first) != FogScope::from(second) {
                    warn_once!(
                        "The corners of an `Area::Rect` are not on one map, so it has no tiles."
                    );
                    return Vec::new();
                }
                return vec![(first.into(), Self::Rect(first, second))];
            }
            _ => return vec![(default(), self)],
        };
        let mut parts = Vec::<(FogScope, Vec<MapTile>)>::new();
        for tile in tiles {
            let scope = FogScope::from(tile);
            match parts.iter_mut().rfind(|(known, _)| *known == scope) {
                Some((_, part)) => part.push(tile),
                None => parts.push((scope, vec![tile])),
            }
        }
        parts.into_iter().map(|(scope, tiles)| (scope, Self::Tiles(tiles))).collect()
    }

    /// Visits its cells by block. A block may come more than once. A whole world has no [`Self::All`].
    pub(super) fn for_each_block(&self, canvas: &Canvas, visit: &mut dyn FnMut(IVec2, u64)) {
        let Footprint { shape, offset, .. } = canvas.footprint;
        match self {
            Self::All => canvas.fill(canvas.footprint.cells(), None, visit),
            &Self::Rect(a, b) => {
                let corners = [a, b].map(|corner| shape.tile_at(canvas.cell_of(corner) - offset));
                let tiles = Bounds::enclosing(corners);
                let is_inside = |cell: IVec2| tiles.contains(shape.tile_at(cell - offset));
                let test = shape.is_sheared().then_some(&is_inside as &dyn Fn(IVec2) -> bool);
                canvas.fill(shape.cells_of(tiles).shifted(offset), test, visit);
            }
            &Self::Circle(centre, radius) => {
                canvas.fill_disc(canvas.cell_of(centre), radius, visit)
            }
            &Self::Around(centre, radius) => {
                if let Some(centre) = canvas.cell_under(centre)
                    && let Some((layout, _)) = canvas.layout
                    && let Ok(radius) = radius.in_tiles(layout, "")
                {
                    canvas.fill_disc(centre, radius, visit);
                }
            }
            Self::Tiles(tiles) => {
                for &tile in tiles {
                    canvas.fill(Bounds::around(canvas.cell_of(tile), 0), None, visit);
                }
            }
            Self::Positions(positions) => {
                for cell in positions.iter().filter_map(|&position| canvas.cell_under(position)) {
                    canvas.fill(Bounds::around(cell, 0), None, visit);
                }
            }
        }
    }
}
