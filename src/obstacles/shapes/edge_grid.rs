//! The thin walls of one `MapEdges`. They take a byte for each cell, and turn into shapes on
//! demand.

use bevy::prelude::*;

use super::{PlacedShape, occluder::placing::slack_at};
use crate::{
    geometry::{Form, Lattice, Shape, grown},
    grid::{BitGrid, Bounds, block_cells, set_bits},
    obstacles::Material,
    space::Layout,
};

#[derive(Clone)]
pub(super) struct EdgeGrid {
    pub material: Material,
    slack: f32,
    /// The cells that have a wall.
    cells: BitGrid,
    /// How many cells `cells` has.
    count: usize,
    /// By block and then by bit of `cells`, a bit for each step that a wall bars.
    steps: Vec<[u8; 64]>,
}

impl EdgeGrid {
    pub fn new(material: Material, area: Bounds, layout: &Layout) -> Self {
        let cells = BitGrid::new(area);
        let furthest = area.min.abs().max(area.max.abs()).as_vec2() + 1.0;
        let steps = vec![[0; 64]; cells.words().len()];
        Self { material, slack: slack_at(layout, furthest), cells, count: 0, steps }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Returns the two indices of a cell in `steps`.
    fn place_of(&self, cell: IVec2) -> (usize, usize) {
        let block = self.cells.index_of(cell >> 3).expect("the cell is on the map");
        (block, ((cell.y & 7) * 8 + (cell.x & 7)) as usize)
    }

    /// Sets the walls of a cell, as a bit for each step that they bar.
    pub fn set(&mut self, cell: IVec2, steps: u8) {
        let (block, bit) = self.place_of(cell);
        let old = std::mem::replace(&mut self.steps[block][bit], steps);
        self.count = self.count + usize::from(steps != 0) - usize::from(old != 0);
        self.cells.set(cell, steps != 0);
    }

    /// Does for these walls what [`ShapeMap::any`](super::ShapeMap::any) does for all shapes.
    pub fn any(
        &self,
        lattice: Lattice,
        area: Rect,
        is_near: &impl Fn(Rect) -> bool,
        test: &mut impl FnMut(&PlacedShape) -> bool,
    ) -> bool {
        let wanted = lattice.cells_under(grown(area, 2.0 * self.slack));
        let are_near = |cells| is_near(grown(lattice.ground_rect(cells), 2.0 * self.slack));

        for block in wanted.blocks().intersect(self.cells.blocks()).iter() {
            let word = self.cells.word(block);
            if word == 0 || !are_near(Bounds::of_block(block)) {
                continue;
            }
            for cell in block_cells(block, word) {
                if wanted.contains(cell)
                    && are_near(Bounds::around(cell, 0))
                    && self.any_on(lattice, cell, test)
                {
                    return true;
                }
            }
        }
        false
    }

    /// Whether `test` holds for any wall of one cell.
    #[inline]
    fn any_on(
        &self,
        lattice: Lattice,
        cell: IVec2,
        test: &mut impl FnMut(&PlacedShape) -> bool,
    ) -> bool {
        let (block, bit) = self.place_of(cell);
        set_bits(self.steps[block][bit].into()).any(|side| {
            let edge = std::iter::once(lattice.side(cell, side as usize));
            let shape = Shape::from_edges(Form::Line, edge, self.slack);
            test(&PlacedShape { cell: Some(cell), ..PlacedShape::new(shape, self.material) })
        })
    }
}
