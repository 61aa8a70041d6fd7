//! Which ground of a space is loaded.
//!
//! In a world, ground with no chunk is a wall unless the world is open, and a chunk that is still
//! loading is always a wall. Either counts as one more blocker on its cells, so the rule of sight
//! needs to know nothing about chunks.

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    grid::{Bounds, CellSet, Dirty, block_cells},
    obstacles::Obstacles,
    space::{Footprint, Map, MapId, PerSpace, Space, SpaceId, Spaces},
};

/// How far fog and light reach from their source in an endless space, along each axis. It bounds a
/// cast as the largest map does.
const FURTHEST_CAST: i32 = 4096;

/// A world is compact if its bounds are at most this many times as large as its loaded ground.
const MOST_COMPACT_SPREAD: u64 = 3;

#[derive(Clone, Default)]
pub(in crate::obstacles) struct LoadedGround {
    /// Maps come and go in a world, so the bounds of its walls follow what is there.
    is_world: bool,
    /// Ground with no chunk is a wall.
    is_solid_outside: bool,
    /// The cells of the maps that are ready. It is `None` if that is every cell that a cast can
    /// reach.
    loaded: Option<CellSet>,
    /// Where ground came, went or became ready in this update.
    pub changed: Dirty,
    /// A rectangle around the loaded cells and every obstacle. Beyond it all cells are alike.
    core: Bounds,
    /// See [`Obstacles::dense_extent`].
    is_compact: bool,
    /// The bounds of the update before, if they have changed.
    old_bounds: Option<Bounds>,
}

impl LoadedGround {
    pub fn new(space: &Space) -> Self {
        let mut ground = Self {
            is_world: space.is_world(),
            is_solid_outside: space.is_solid_outside(),
            ..default()
        };
        if space.is_world() {
            ground.loaded = Some(CellSet::default());
        } else if space.layout.shape().is_sheared() {
            // The rectangle around its cells has corners that are off the map.
            let tiles = space.layout.tiles_with_laps();
            let mut loaded = CellSet::new(space.extent);
            for (block, word) in Footprint::of_tiles(tiles, space.layout.shape()).blocks() {
                loaded.set_word(block, word);
            }
            ground.loaded = Some(loaded);
        }
        ground
    }
}

impl Obstacles {
    /// The bounds, unless most of their area is far from any loaded ground. A grid of that size for
    /// the views or the targets of a world is as dense, and as fast, as on a map.
    #[inline]
    pub fn dense_extent(&self) -> Option<Bounds> {
        if self.ground.is_world && !self.ground.is_compact { None } else { Some(self.bounds()) }
    }

    /// The cells of a block that belong to a map that is ready. The answer is right only within the
    /// bounds.
    #[inline]
    pub fn ready_cells(&self, block: IVec2) -> u64 {
        self.ground.loaded.as_ref().map_or(u64::MAX, |loaded| loaded.word(block))
    }

    /// False only if every cell within the bounds belongs to a map that is ready.
    #[inline]
    pub fn may_have_gaps(&self) -> bool {
        self.ground.loaded.is_some()
    }

    /// Whether there is room for an obstacle on a cell.
    #[inline]
    pub(in crate::obstacles) fn has_room_on(&self, cell: IVec2) -> bool {
        self.ground.is_world || self.bounds().contains(cell)
    }

    /// False only for the ground of a world that is absent or still loading.
    pub fn is_loaded(&self, cell: IVec2) -> bool {
        !self.ground.is_world
            || self.ground.loaded.as_ref().is_some_and(|loaded| loaded.contains(cell))
    }

    /// The cells of a block for which [`Self::is_loaded`] holds.
    pub fn loaded_cells(&self, block: IVec2) -> u64 {
        match &self.ground.loaded {
            Some(loaded) if self.ground.is_world => loaded.word(block),
            _ => u64::MAX,
        }
    }

    /// Where ground came, went or became ready in this update.
    #[inline]
    pub fn changed_ground(&self) -> &Dirty {
        &self.ground.changed
    }

    /// Whether a cell is so deep in ground that is not loaded that the bounds do not hold the walls
    /// around it.
    #[inline]
    pub(in crate::obstacles) fn is_buried(&self, cell: IVec2) -> bool {
        self.ground.is_solid_outside && !self.ground.core.grown(1).contains(cell)
    }

    /// The cells that a cast from a cell can cover.
    #[inline]
    pub fn cast_limits(&self, from: IVec2) -> Bounds {
        if self.ground.is_world {
            self.bounds().intersect(Bounds::around(from, FURTHEST_CAST))
        } else {
            self.bounds()
        }
    }

    /// The part of `area` that a cast from a cell can cover.
    #[inline]
    pub fn cast_area(&self, from: IVec2, area: Bounds) -> Bounds {
        area.intersect(self.cast_limits(from))
    }

    /// Whether a cast over `area` would stop short, because the world is too large.
    #[inline]
    pub(in crate::obstacles) fn is_past_furthest_cast(&self, from: IVec2, area: Bounds) -> bool {
        let is_cut = area.size().x > 2 * FURTHEST_CAST
            && self.cast_area(from, area) != area.intersect(self.bounds());
        if is_cut {
            warn_once!(
                "A range is past the limit in a world, so its fog ends after {FURTHEST_CAST} tiles."
            );
        }
        is_cut
    }

    /// Whether the bounds differ from those of the update before.
    pub fn have_bounds_changed(&self) -> bool {
        self.ground.old_bounds.is_some()
    }

    /// Whether the bounds hold another part of `cells` than in the update before.
    #[inline]
    pub fn have_bounds_changed_in(&self, cells: Bounds) -> bool {
        let Some(old_bounds) = self.ground.old_bounds else { return false };
        let old = old_bounds.intersect(cells);
        let new = self.bounds().intersect(cells);
        old != new && !(old.is_empty() && new.is_empty())
    }

    /// Adds a chunk to the ground of a world, or takes it away.
    fn set_chunk(&mut self, chunk: Chunk, is_there: bool) {
        // Only a loading chunk differs from open ground, and only a ready one from a wall.
        let differs_from_outside = chunk.is_loading != self.ground.is_solid_outside;
        // Walls appear where a loading chunk comes, or where a ready one goes.
        let adds_walls = is_there == chunk.is_loading;
        for (block, cells) in chunk.footprint.blocks() {
            if !chunk.is_loading
                && let Some(loaded) = &mut self.ground.loaded
            {
                let others = loaded.word(block) & !cells;
                loaded.set_word(block, if is_there { others | cells } else { others });
            }
            if differs_from_outside {
                for cell in block_cells(block, cells) {
                    if adds_walls {
                        self.add_blocker(cell);
                    } else {
                        self.remove_blocker(cell);
                    }
                }
            }
        }
        self.changed_walls.mark(chunk.footprint.cells());
        self.ground.changed.mark(chunk.footprint.cells());
    }

    /// Fits the bounds of a world around all that is in it.
    fn fit_own_bounds(&mut self) {
        self.ground.old_bounds = None;
        if !self.ground.is_world {
            return;
        }
        if self.changed_walls.is_clean() && self.changed_screens.is_clean() {
            return;
        }

        let mut loaded_bounds = Bounds::EMPTY;
        let mut loaded_area = 0;
        if let Some(loaded) = &self.ground.loaded {
            loaded_bounds = loaded.covered();
            loaded_area = loaded.pages().map(|(cells, _)| cells.area()).sum();
        }

        let bounds = if self.ground.is_solid_outside {
            self.ground.core =
                loaded_bounds.union(self.heights.covered()).union(self.haze.covered());
            // Lines skip what lies beyond the bounds, so the bounds must hold the walls around the
            // core.
            self.ground.core.grown(2)
        } else {
            loaded_bounds
                .union(self.walls.edited_area())
                .union(self.heights.covered())
                .union(self.haze.covered())
        };

        self.ground.is_compact =
            !bounds.is_empty() && bounds.area() <= MOST_COMPACT_SPREAD * loaded_area;
        if bounds != self.bounds() {
            self.ground.old_bounds = Some(self.bounds());
            self.walls.set_bounds(bounds);
        }
    }
}

/// What one map has put on the ground of its world.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::obstacles) struct Chunk {
    space: SpaceId,
    footprint: Footprint,
    is_loading: bool,
}

/// Follows the chunks that came, went, moved or became ready.
pub(in crate::obstacles) fn stamp_chunks(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
    mut stamped: Local<HashMap<MapId, Chunk>>,
) {
    let chunk_of = |id: MapId| {
        let Map { space, footprint, is_loading, is_present, .. } = spaces[id];
        (is_present && spaces[space].is_world()).then_some(Chunk { space, footprint, is_loading })
    };

    // All old chunks leave before any comes, since one may take the place of another.
    for &id in &spaces.changed_maps {
        let Some(&old) = stamped.get(&id) else { continue };
        if Some(old) == chunk_of(id) {
            continue;
        }
        stamped.remove(&id);
        if spaces.contains(old.space) {
            obstacles[old.space].set_chunk(old, false);
        }
    }

    for &id in &spaces.changed_maps {
        let Some(chunk) = chunk_of(id) else { continue };
        let is_new = stamped.insert(id, chunk).is_none();
        if is_new {
            obstacles[chunk.space].set_chunk(chunk, true);
        }
    }
}

pub(in crate::obstacles) fn fit_bounds(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
) {
    for (id, _) in spaces.iter() {
        obstacles[id].fit_own_bounds();
    }
}
