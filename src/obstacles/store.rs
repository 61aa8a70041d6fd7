//! The store of all that is in the way in one space, and of where that changed in this update.
//!
//! Each kind of obstacle has its fields here, and adds its own methods to [`Obstacles`] in its
//! folder.

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::{
    Passage, Terrain, brush::BrushMap, containers::CellLists, floors::Floor, ground::LoadedGround,
    haze::HazeMap, heights::HeightMap, shapes::ShapeMap, walls::Wall,
};
use crate::{
    geometry::{Lattice, Walls},
    grid::{Bounds, CellSet, Dirty},
    placement::CoveredTiles,
    space::{GridShape, Space, Stack},
};

/// The walls, shapes, heights and haze of one map or world. Nothing outside this folder knows how
/// they are stored.
///
/// [`Scenery`](super::Scenery) has the questions about what they hide.
#[derive(Clone)]
pub(crate) struct Obstacles {
    /// How the tiles of its maps lie on its cells.
    pub(super) grid_shape: GridShape,
    /// A bit for each cell that a wall of full height blocks.
    pub(super) walls: Walls,
    /// For each cell that more than one thing blocks, how many more.
    pub(super) extra_blockers: HashMap<IVec2, u32>,
    /// The walls that are entities or are not plainly solid, by cell.
    pub(super) listed_walls: HashMap<IVec2, SmallVec<[Wall; 1]>>,
    /// The entities that cover too many cells to be listed on each.
    pub(super) large_walls: Vec<(CoveredTiles, Wall)>,
    /// The cells with a wall that some observers may see through.
    pub(super) layered: CellSet,
    /// The cells with a wall or a low wall that has an opening. In `walls`, such a wall is solid.
    pub(super) openings: CellSet,
    /// How many cells `openings` has.
    pub(super) opening_count: usize,
    /// Where a wall, a height, a floor or terrain changed in this update.
    pub(super) changed_walls: Dirty,
    /// Where a *screen* changed in this update. That is haze, foliage or brush, none of which changes a cast.
    pub(super) changed_screens: Dirty,
    pub(super) shapes: ShapeMap,
    pub(super) heights: HeightMap,
    /// The haze and the foliage.
    pub(super) haze: HazeMap,
    pub(super) brush: BrushMap,
    pub(super) terrain: CellLists<Terrain>,
    pub(super) passages: CellLists<Passage>,
    pub(super) ground: LoadedGround,
    pub(super) floor: Floor,
    /// A copy of the stack of its space, which says where the other storeys are.
    pub(super) stack: Stack,
}

/// The kinds of obstacle in an area. Walls and heights are left out, since a cast has dealt with
/// them.
#[derive(Clone, Copy)]
pub(crate) struct NearbyObstacles {
    pub has_haze: bool,
    pub has_foliage: bool,
    pub has_shapes: bool,
}

impl Default for Obstacles {
    /// The obstacles of the open ground, which take no room.
    fn default() -> Self {
        Self {
            grid_shape: GridShape::Square,
            walls: Walls::endless(Lattice::Square, false),
            extra_blockers: default(),
            listed_walls: default(),
            large_walls: default(),
            layered: default(),
            changed_walls: default(),
            changed_screens: default(),
            shapes: default(),
            heights: default(),
            haze: default(),
            brush: default(),
            terrain: default(),
            passages: default(),
            ground: default(),
            openings: default(),
            opening_count: 0,
            floor: default(),
            stack: default(),
        }
    }
}

impl Obstacles {
    pub(super) fn new(space: &Space) -> Self {
        let lattice = space.layout.lattice();
        let extent = space.extent;
        Self {
            grid_shape: space.layout.shape(),
            walls: match extent {
                Some(cells) => Walls::covering(lattice, cells),
                None => Walls::endless(lattice, space.is_solid_outside()),
            },
            layered: CellSet::new(extent),
            changed_walls: Dirty::new(extent),
            changed_screens: Dirty::new(extent),
            shapes: ShapeMap::new(lattice),
            heights: HeightMap::new(extent),
            haze: HazeMap::new(extent),
            ground: LoadedGround::new(space),
            openings: CellSet::new(extent),
            floor: Floor::new(extent),
            ..default()
        }
    }

    /// A rectangle around the cells that casts and lines must look at. All that lies outside a map
    /// is open floor.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.walls.bounds()
    }

    #[inline]
    pub fn lattice(&self) -> Lattice {
        self.grid_shape.lattice()
    }

    #[inline]
    pub fn shapes(&self) -> &ShapeMap {
        &self.shapes
    }

    /// Whether the map has nothing but walls and haze.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.shapes.is_empty() & self.heights.is_flat() & !self.has_depth()
    }

    #[inline]
    pub fn has_shapes(&self) -> bool {
        !self.shapes.is_empty()
    }

    /// Whether a line of full height runs along the side between two neighbouring cells.
    #[cfg(feature = "render")]
    pub fn has_thin_wall(&self, from: IVec2, to: IVec2) -> bool {
        use crate::geometry::Form;

        if self.shapes.is_empty() {
            return false;
        }
        let middle = self.lattice().to_ground((from + to).as_vec2() / 2.0);
        self.shapes.any_at(middle, |placed| {
            let is_line = matches!(placed.shape.form, Form::Line | Form::OneWayLine);
            is_line && self.is_wall_shape(placed) && placed.shape.contains(middle)
        })
    }

    /// Where a wall or a height changed in this update.
    #[inline]
    pub fn changed_walls(&self) -> &Dirty {
        &self.changed_walls
    }

    #[inline]
    pub fn have_shapes_changed(&self) -> bool {
        self.shapes.has_changed()
    }

    /// Whether anything but a screen changed in this update.
    pub fn has_changed(&self) -> bool {
        !self.changed_walls.is_clean() || self.shapes.has_changed()
    }

    /// False only if no wall, height, floor or shape changed on these cells in this update.
    #[inline]
    pub fn has_changed_in(&self, cells: Bounds) -> bool {
        self.changed_walls.touches(cells)
            || self.have_bounds_changed_in(cells)
            || self.shapes.has_changed_in(cells)
    }

    /// Where a wall, a height or a screen changed in this update.
    pub fn changed_areas(&self) -> impl Iterator<Item = Bounds> {
        self.changed_walls.areas().chain(self.changed_screens.areas())
    }

    pub(super) fn begin_update(&mut self) {
        self.changed_walls.clear();
        self.changed_screens.clear();
        self.ground.changed.clear();
        self.shapes.begin_update();
    }
}
