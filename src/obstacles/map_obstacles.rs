//! All that is in the way on one map, and what of it changed.

use bevy::{ecs::entity::EntityIndex, platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::{
    Material, Passage, Terrain, Viewpoint, brush::BrushMap, cell_lists::CellLists, floors::Floor,
    ground::Ground, haze_map::HazeMap, heights::HeightMap, shapes::ShapeMap,
};
use crate::{
    geometry::{Lattice, Walls},
    grid::{Bounds, CellSet, Dirty, block_tiles},
    placement::CoveredTiles,
    space::{GridShape, Space, Stack},
};

/// An entity that covers more cells than this is not listed on each.
const MOST_LISTED_CELLS: usize = 4096;

/// The walls, shapes, heights and haze of one map or world. Nothing outside this folder knows how
/// they are stored.
///
/// [`Scenery`](super::Scenery) has the questions about what they hide.
#[derive(Clone)]
pub(crate) struct Obstacles {
    pub(super) shape: GridShape,
    pub(super) walls: Walls,
    /// For each cell that more than one thing blocks, how many more.
    pub(super) extra_blockers: HashMap<IVec2, u32>,
    /// The walls that are entities or not solid, by cell.
    listed_walls: HashMap<IVec2, SmallVec<[Wall; 1]>>,
    /// The entities that cover too many cells to be listed on each.
    large_walls: Vec<(CoveredTiles, Wall)>,
    /// The cells with a wall that some observers may see through.
    layered: CellSet,
    /// The cells with a wall or a low wall that has an opening. To all that does not ask here, it is solid.
    pub(super) openings: CellSet,
    pub(super) opening_count: usize,
    pub(super) changed_walls: Dirty,
    pub(super) shapes: ShapeMap,
    pub(super) heights: HeightMap,
    pub(super) haze: HazeMap,
    pub(super) brush: BrushMap,
    pub(super) terrain: CellLists<Terrain>,
    pub(super) passages: CellLists<Passage>,
    pub(super) ground: Ground,
    pub(super) floor: Floor,
    /// That of its space.
    pub(super) stack: Stack,
}

/// One thing that stands on a cell and blocks it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wall {
    pub entity: Option<Entity>,
    pub material: Material,
}

/// The walls that a line passes: the bodies at its ends, and the layers that its viewer sees through.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Passing {
    pub owners: [Option<EntityIndex>; 2],
    pub layers: u32,
}

impl Passing {
    pub(super) fn passes(self, wall: &Wall) -> bool {
        wall.material.layers & self.layers != 0
            || wall.entity.is_some_and(|entity| self.owners.contains(&Some(entity.index())))
    }
}

/// The kinds of obstacle in an area. Walls and heights are not among them, since a cast holds those.
#[derive(Clone, Copy)]
pub(crate) struct NearbyObstacles {
    pub has_haze: bool,
    pub has_foliage: bool,
    pub has_shapes: bool,
}

impl Default for Obstacles {
    /// Those of the open ground, which take no room.
    fn default() -> Self {
        Self {
            shape: GridShape::Square,
            walls: Walls::endless(Lattice::Square, false),
            extra_blockers: default(),
            listed_walls: default(),
            large_walls: default(),
            layered: default(),
            changed_walls: default(),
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
            shape: space.layout.shape(),
            walls: match extent {
                Some(cells) => Walls::covering(lattice, cells),
                None => Walls::endless(lattice, space.is_solid_outside()),
            },
            layered: CellSet::new(extent),
            changed_walls: Dirty::new(extent),
            shapes: ShapeMap::new(lattice),
            heights: HeightMap::new(extent),
            haze: HazeMap::new(extent),
            ground: Ground::new(space),
            openings: CellSet::new(extent),
            floor: Floor::new(extent),
            ..default()
        }
    }

    /// A rectangle around the cells that casts and lines must look at. Outside a map is open floor.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.walls.bounds()
    }

    #[inline]
    pub fn is_wall(&self, cell: IVec2) -> bool {
        self.walls.contains(cell)
    }

    /// The walls among the cells of a block, as its word.
    #[inline]
    pub fn walls_in(&self, block: IVec2) -> u64 {
        self.walls.block(block)
    }

    /// Whether a cell is a wall to an entity that itself blocks the tiles `own`.
    #[inline]
    pub fn is_wall_to(&self, cell: IVec2, own: CoveredTiles) -> bool {
        self.is_wall(cell)
            && (!own.contains_cell(cell, self.shape) || self.extra_blockers.contains_key(&cell))
    }

    /// The same for a viewer, who may also see through some layers.
    #[inline]
    pub fn is_wall_for(&self, cell: IVec2, from: &Viewpoint) -> bool {
        if from.sees_through == 0 || !self.layered.contains(cell) {
            return self.is_wall_to(cell, from.own_tiles);
        }
        let owner = from.owner.filter(|_| from.own_tiles.contains_cell(cell, self.shape));
        let passing = Passing { owners: [owner, None], layers: from.sees_through };
        self.full_walls(cell).filter(|wall| passing.passes(wall)).count() < self.blocker_count(cell)
    }

    /// What the thickest wall on a cell takes off a noise. It is infinite if none gets through.
    #[inline]
    pub fn muffling_on(&self, cell: IVec2, passing: Passing) -> f32 {
        if !self.is_wall(cell) {
            return 0.0;
        }
        let mut listed_count = 0;
        let mut muffling = 0_f32;
        for wall in self.full_walls(cell) {
            listed_count += 1;
            if !passing.passes(wall) {
                muffling = muffling.max(wall.material.muffling);
            }
        }
        // A wall that is not listed is solid.
        if listed_count < self.blocker_count(cell) { f32::INFINITY } else { muffling }
    }

    #[inline]
    pub fn lattice(&self) -> Lattice {
        self.shape.lattice()
    }

    #[inline]
    pub fn walls(&self) -> &Walls {
        &self.walls
    }

    #[inline]
    pub fn shapes(&self) -> &ShapeMap {
        &self.shapes
    }

    /// How many things make a cell a wall.
    pub(super) fn blocker_count(&self, cell: IVec2) -> usize {
        usize::from(self.is_wall(cell))
            + self.extra_blockers.get(&cell).map_or(0, |&count| count as usize)
    }

    /// Those of them that are listed.
    pub(super) fn full_walls(&self, cell: IVec2) -> impl Iterator<Item = &Wall> {
        self.walls_on(cell).filter(|wall| wall.material.is_wall)
    }

    /// The wall on a cell, if just one thing stands there, and that is listed.
    #[inline]
    pub(super) fn only_wall(&self, cell: IVec2) -> Option<&Wall> {
        let [only] = &self.listed_walls.get(&cell)?[..] else { return None };
        (only.material.is_wall && !self.extra_blockers.contains_key(&cell)).then_some(only)
    }

    /// The listed walls on a cell, full or low.
    pub(super) fn walls_on(&self, cell: IVec2) -> impl Iterator<Item = &Wall> {
        let large = self
            .large_walls
            .iter()
            .filter(move |large_wall| large_wall.0.contains_cell(cell, self.shape));
        self.listed_walls
            .get(&cell)
            .into_iter()
            .flatten()
            .chain(large.map(|large_wall| &large_wall.1))
    }

    /// Whether a viewer may see through a wall in or just around `area`.
    #[inline]
    pub(super) fn may_see_through(&self, from: &Viewpoint, area: Bounds) -> bool {
        from.sees_through != 0 && self.layered.any_near(area)
    }

    /// The cells of a block that are neither plain walls nor bare level ground to a viewer.
    #[inline]
    pub(super) fn odd_cells_in(&self, block: IVec2, from: &Viewpoint) -> u64 {
        let layered = if from.sees_through == 0 { 0 } else { self.layered.word(block) };
        layered | self.openings.word(block) | self.heights.raised_in(block)
    }

    /// Opens the cells in `area` that are no walls to a viewer.
    pub(super) fn open_for(&self, from: &Viewpoint, area: Bounds, walls: &mut Walls) {
        let mut open = |cell| walls.set(cell, self.is_wall_for(cell, from));
        from.own_tiles.cells_in(area, self.shape).for_each(&mut open);
        if from.sees_through != 0 {
            self.layered.for_each_under(area, |_, grid| {
                let blocks = area.blocks().intersect(grid.blocks()).iter();
                blocks.flat_map(|block| block_tiles(block, grid.word(block))).for_each(&mut open);
            });
        }
    }

    /// Takes the walls that have an opening out of a copy of those in `area`.
    pub(super) fn remove_windows(&self, from: &Viewpoint, area: Bounds, walls: &mut Walls) {
        let passing = from.passing(None);
        self.openings.for_each_under(area, |_, grid| {
            let blocks = area.blocks().intersect(grid.blocks()).iter();
            for cell in blocks.flat_map(|block| block_tiles(block, grid.word(block))) {
                let is_open =
                    |wall: &&Wall| wall.material.opening.is_some() || passing.passes(wall);
                if self.full_walls(cell).filter(is_open).count() == self.blocker_count(cell) {
                    walls.set(cell, false);
                }
            }
        });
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
        let middle = self.shape.lattice().to_ground((from + to).as_vec2() / 2.0);
        !self.shapes.is_empty()
            && self.shapes.any(
                Rect { min: middle, max: middle },
                |_| true,
                |placed| {
                    let is_line = matches!(placed.shape.form, Form::Line | Form::OneWayLine);
                    is_line && self.is_wall_shape(placed) && placed.shape.contains(middle)
                },
            )
    }

    /// An entity that makes a cell a wall to a viewer.
    pub(super) fn wall_entity(&self, cell: IVec2, from: &Viewpoint) -> Option<Entity> {
        let passing = from.passing(None);
        self.full_walls(cell)
            .filter(|wall| !passing.passes(wall))
            .filter_map(|wall| wall.entity)
            .min()
    }

    /// The height and the entity of the highest low wall on a cell that a line does not pass.
    pub(super) fn low_wall(&self, cell: IVec2, passing: Passing) -> Option<(f32, Option<Entity>)> {
        let walls = self.walls_on(cell).filter(|wall| !passing.passes(wall));
        let low = walls.filter_map(|wall| Some((wall.material.height?, wall.entity)));
        low.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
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

    /// Whether anything but haze changed in this update.
    pub fn has_changed(&self) -> bool {
        !self.changed_walls.is_clean() || self.shapes.has_changed()
    }

    /// False only if nothing but haze changed on these cells in this update.
    #[inline]
    pub fn has_changed_in(&self, cells: Bounds) -> bool {
        self.changed_walls.touches(cells)
            || self.have_bounds_changed_in(cells)
            || self.shapes.has_changed_in(cells)
    }

    /// Where a wall, a height, haze or foliage changed in this update.
    pub fn changed_areas(&self) -> impl Iterator<Item = Bounds> {
        self.changed_walls.areas().chain(self.haze.changed.areas())
    }

    pub(super) fn begin_update(&mut self) {
        self.changed_walls.clear();
        self.haze.changed.clear();
        self.ground.changed.clear();
        self.shapes.begin_update();
    }

    /// Puts a wall on a cell, or takes it away.
    pub(super) fn set_wall(&mut self, cell: IVec2, wall: Wall, is_there: bool) {
        if wall.entity.is_some() || wall.material != Material::SOLID {
            let walls = self.listed_walls.entry(cell).or_default();
            if is_there {
                walls.push(wall);
            } else if let Some(index) = walls.iter().position(|&other| other == wall) {
                walls.swap_remove(index);
            }
            if walls.is_empty() {
                self.listed_walls.remove(&cell);
            }
        }
        self.stamp(cell, wall.material, is_there);
        // Also a wall that adds nothing counts, since the first one's owner no longer sees past it.
        self.changed_walls.mark(Bounds::around(cell, 0));
    }

    /// The same for all the tiles of one entity.
    pub(super) fn set_walls(&mut self, tiles: CoveredTiles, wall: Wall, is_there: bool) {
        if tiles.count() <= MOST_LISTED_CELLS {
            return tiles.cells(self.shape).for_each(|cell| self.set_wall(cell, wall, is_there));
        }
        self.large_walls.retain(|&other| other != (tiles, wall));
        self.large_walls.extend(is_there.then_some((tiles, wall)));
        tiles.cells(self.shape).for_each(|cell| self.stamp(cell, wall.material, is_there));
        self.changed_walls.mark(tiles.cell_bounds(self.shape));
    }

    /// Brings the grids in line with the lists, after a wall came or went.
    fn stamp(&mut self, cell: IVec2, material: Material, is_there: bool) {
        if material.layers != 0 {
            let is_layered = self.walls_on(cell).any(|wall| wall.material.layers != 0);
            self.layered.set(cell, is_layered);
        }
        if material.opening.is_some() {
            let has_opening = self.walls_on(cell).any(|wall| wall.material.opening.is_some());
            self.opening_count += usize::from(has_opening);
            self.opening_count -= usize::from(self.openings.contains(cell));
            self.openings.set(cell, has_opening);
        }
        if material.height.is_some() {
            self.measure(cell);
        }
        if material.is_wall && is_there {
            self.block(cell);
        } else if material.is_wall {
            self.unblock(cell);
        }
    }

    pub(super) fn block(&mut self, cell: IVec2) {
        if self.walls.contains(cell) {
            *self.extra_blockers.entry(cell).or_default() += 1;
        }
        self.walls.set(cell, true);
    }

    pub(super) fn unblock(&mut self, cell: IVec2) {
        debug_assert!(self.walls.contains(cell));
        match self.extra_blockers.get_mut(&cell) {
            None => self.walls.set(cell, false),
            Some(1) => _ = self.extra_blockers.remove(&cell),
            Some(extra) => *extra -= 1,
        }
    }

    pub(super) fn seal_corners(&mut self, is_sealed: bool) {
        if self.walls.seal_corners(is_sealed) {
            self.changed_walls.mark_all();
        }
    }
}
