//! Turns an `Area` into cells, on one map or in one world.
//!
//! The cells come one block at a time, as a word with a bit for each cell. What lies off the map is left out.
//! This is a circle of radius 1 around the tile `o`, at the edge of a map of 4 × 3 tiles:
//!
//! ```text
//! # . . .
//! o # . .
//! # . . .
//! ```

use bevy::prelude::*;

use super::{Area, signed};
use crate::{
    geometry::{Disc, MAX_MAP_SIDE, Metric},
    grid::{Bounds, bit_of, block_cells},
    space::{Footprint, Layout, MapTile},
};

/// The map or the world that an [`Area`] is laid on.
pub(crate) struct Canvas<'a> {
    /// Bare tiles count from the first tile of this footprint, and all are cut to it. A size of zero is a whole world.
    footprint: Footprint,
    /// The layout of the space. Without it, nothing wraps.
    layout: Option<&'a Layout>,
    /// Whether a world position is in the space.
    has_position: &'a dyn Fn(Vec2) -> bool,
}

impl<'a> Canvas<'a> {
    /// One map, which takes no world positions. It needs a layout only if it wraps.
    pub fn of_map(footprint: Footprint, layout: Option<&'a Layout>) -> Self {
        Self { footprint, layout, has_position: &|_| false }
    }

    /// All of a space that is present. It takes the world positions that pass `has_position`.
    pub fn of_space(layout: &'a Layout, has_position: &'a dyn Fn(Vec2) -> bool) -> Self {
        let footprint =
            Footprint { size: layout.grid.size, shape: layout.shape(), offset: IVec2::ZERO };
        Self { footprint, layout: Some(layout), has_position }
    }

    /// Visits the cells of an area by block. A block may come more than once.
    ///
    /// [`Area::All`] has no cells in a whole world, so the caller must handle that case.
    pub fn for_each_block(&self, area: &Area, visit: &mut dyn FnMut(IVec2, u64)) {
        match area {
            Area::All => self.fill(self.footprint.cells(), None, visit),
            &Area::Rect(first, second) => self.fill_rect([first, second], visit),
            &Area::Circle(centre, radius) => self.fill_disc(self.cell_of(centre), radius, visit),
            &Area::Around(centre, radius) => {
                if let Some(centre) = self.cell_under(centre)
                    && let Some(layout) = self.layout
                    && let Ok(radius) = radius.in_tiles(layout, "")
                {
                    self.fill_disc(centre, radius, visit);
                }
            }
            Area::Tiles(tiles) => {
                for &tile in tiles {
                    self.fill(Bounds::around(self.cell_of(tile), 0), None, visit);
                }
            }
            Area::Positions(positions) => {
                for cell in positions.iter().filter_map(|&position| self.cell_under(position)) {
                    self.fill(Bounds::around(cell, 0), None, visit);
                }
            }
        }
    }

    fn is_endless(&self) -> bool {
        self.footprint.size == UVec2::ZERO
    }

    fn cell_of(&self, tile: MapTile) -> IVec2 {
        let on_map = || self.footprint.shape.cell_at(signed(*tile)) + self.footprint.offset;
        tile.world_cell().unwrap_or_else(on_map)
    }

    /// The cell under a world position, or `None` if the position is not in this space.
    fn cell_under(&self, position: Vec2) -> Option<IVec2> {
        let layout = self.layout?;
        let cell = layout.try_snap(layout.to_lattice(position))?.cell;
        if !(self.has_position)(position) {
            return None;
        }
        Some(cell - layout.lap_of(cell))
    }

    /// Visits the cells of `area` that are on the canvas and pass `test`, by block.
    fn fill(
        &self,
        area: Bounds,
        test: Option<&dyn Fn(IVec2) -> bool>,
        visit: &mut dyn FnMut(IVec2, u64),
    ) {
        let middle = area.min + (area.max - area.min) / 2;
        let largest = Bounds::around(middle, MAX_MAP_SIDE as i32 / 2);
        if self.is_endless() && area.size().max_element() > largest.size().x {
            warn_once!(
                "An `Area` is past the limit in a world, so it is cut to {MAX_MAP_SIDE} tiles a side."
            );
        }

        let limit = if self.is_endless() { largest } else { self.footprint.cells() };
        let area = area.intersect(limit);
        for block in area.blocks().iter() {
            let mut cells = area.block_bits(block);
            if !self.is_endless() {
                cells &= self.footprint.own_cells(block);
            }
            if let Some(test) = test {
                cells = block_cells(block, cells).filter(|&cell| test(cell)).map(bit_of).sum();
            }
            visit(block, cells);
        }
    }

    /// Visits the cells of a disc. On a map that wraps, the disc goes on across the seam.
    fn fill_disc(&self, centre: IVec2, radius: f32, visit: &mut dyn FnMut(IVec2, u64)) {
        let disc = Disc::new(self.footprint.shape.lattice(), Metric::Euclidean, radius);
        let layout = self.layout.copied().unwrap_or_default();

        // A disc that is wider than the map would cover the same tiles again in each further lap.
        let mut reach = disc.extent();
        if layout.wraps() {
            reach = reach.min(layout.cells().size().max_element());
        }
        for lap in layout.laps_onto(Bounds::around(centre, reach), layout.tiles()) {
            let centre = centre + lap;
            let is_inside = |cell: IVec2| disc.contains((cell - centre).as_vec2());
            self.fill(Bounds::around(centre, disc.extent()), Some(&is_inside), visit);
        }
    }

    fn fill_rect(&self, corners: [MapTile; 2], visit: &mut dyn FnMut(IVec2, u64)) {
        let Footprint { shape, offset, .. } = self.footprint;
        let tile_at = |cell: IVec2| shape.tile_at(cell - offset);
        let tiles = Bounds::enclosing(corners.map(|corner| tile_at(self.cell_of(corner))));
        let cells = shape.cells_of(tiles).shifted(offset);

        // On a sheared grid, a rectangle of tiles covers only a part of its rectangle of cells.
        if shape.is_sheared() {
            self.fill(cells, Some(&|cell| tiles.contains(tile_at(cell))), visit);
        } else {
            self.fill(cells, None, visit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws an area on a map of 4 × 3 tiles, with the row y = 0 first.
    fn draw(area: Area) -> [String; 3] {
        let footprint = Footprint { size: uvec2(4, 3), ..default() };
        let mut cells = Vec::new();
        Canvas::of_map(footprint, None)
            .for_each_block(&area, &mut |block, word| cells.extend(block_cells(block, word)));
        assert!(cells.iter().all(|&cell| footprint.tile_of(cell).is_some()));

        let symbol = |x, y| if cells.contains(&ivec2(x, y)) { '#' } else { '.' };
        [0, 1, 2].map(|y| (0..4).map(|x| symbol(x, y)).collect())
    }

    #[test]
    fn a_circle_is_cut_to_the_map() {
        assert_eq!(draw(Area::Circle(uvec2(0, 1).into(), 1.0)), ["#...", "##..", "#..."]);
    }

    #[test]
    fn a_rectangle_takes_its_corners_in_any_order() {
        let area = Area::Rect(uvec2(9, 1).into(), uvec2(2, 2).into());
        assert_eq!(draw(area), ["....", "..##", "..##"]);
    }
}
