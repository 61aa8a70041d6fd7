//! Which ground of a world is loaded. The rest is a wall, unless the world is open. A chunk that is
//! still loading is always one.
//!
//! Either counts as one more thing that blocks its cells, so the rule needs to know nothing about it.

use bevy::{platform::collections::HashMap, prelude::*};

use super::Obstacles;
use crate::{
    geometry::{Bounds, CellSet, block_tiles},
    map::{Footprint, MapId, Maps, PerMap},
};

/// How far fog and light reach from their source in a world, along each axis. It bounds a cast as
/// the largest map does.
const FURTHEST_CAST: i32 = 4096;

pub(super) struct WorldGround {
    is_open: bool,
    /// The cells of the chunks that have finished loading.
    ready: CellSet,
    /// A rectangle around those and every obstacle. Beyond it all cells are alike.
    core: Bounds,
    /// The bounds of the update before, if they were others.
    old_bounds: Option<Bounds>,
}

impl WorldGround {
    pub fn new(is_open: bool) -> Self {
        Self { is_open, ready: default(), core: Bounds::EMPTY, old_bounds: None }
    }
}

impl Obstacles {
    #[inline]
    pub fn is_world(&self) -> bool {
        self.ground_of_world.is_some()
    }

    /// The cells of a block that are tiles of a world's loaded chunks. On a map it is all of them.
    #[inline]
    pub fn loaded_cells(&self, block: IVec2) -> u64 {
        self.ground_of_world.as_ref().map_or(u64::MAX, |world| world.ready.word(block))
    }

    pub fn is_loaded(&self, cell: IVec2) -> bool {
        self.ground_of_world.as_ref().is_none_or(|world| world.ready.contains(cell))
    }

    /// Whether a cell is so deep in ground that is not loaded that the bounds do not hold the walls around it.
    #[inline]
    pub(super) fn is_buried(&self, cell: IVec2) -> bool {
        self.ground_of_world
            .as_ref()
            .is_some_and(|it| !it.is_open && !it.core.grown(1).contains(cell))
    }

    /// The cells that a cast from one can cover.
    #[inline]
    pub fn cast_limits(&self, from: IVec2) -> Bounds {
        if self.is_world() {
            self.bounds().intersect(Bounds::around(from, FURTHEST_CAST))
        } else {
            self.bounds()
        }
    }

    #[inline]
    pub fn cast_area(&self, from: IVec2, area: Bounds) -> Bounds {
        area.intersect(self.cast_limits(from))
    }

    /// Whether a cast over `area` would stop short, because the world is too large.
    #[inline]
    pub fn cuts_cast_short(&self, from: IVec2, area: Bounds) -> bool {
        let is_cut = self.is_world()
            && area.size().x > 2 * FURTHEST_CAST
            && self.cast_area(from, area) != area.intersect(self.bounds());
        if is_cut {
            warn_once!(
                "A range is past the limit in a world, so its fog ends after {FURTHEST_CAST} tiles."
            );
        }
        is_cut
    }

    /// Whether the bounds are others than in the update before.
    pub fn have_bounds_changed(&self) -> bool {
        self.ground_of_world.as_ref().is_some_and(|world| world.old_bounds.is_some())
    }

    /// Whether a cast over some cells would cover others now than in the update before.
    #[inline]
    pub fn have_bounds_changed_in(&self, cells: Bounds) -> bool {
        let old = self.ground_of_world.as_ref().and_then(|world| world.old_bounds);
        old.is_some_and(|old| {
            let [old, new] = [old, self.bounds()].map(|bounds| bounds.intersect(cells));
            old != new && !(old.is_empty() && new.is_empty())
        })
    }

    fn set_chunk(&mut self, chunk: Chunk, is_there: bool) {
        let Some(world) = &mut self.ground_of_world else { return };
        let (Chunk { footprint, is_loading, .. }, is_open) = (chunk, world.is_open);
        for block in footprint.cells().blocks().iter().filter(|_| !is_loading) {
            let (old, own) = (world.ready.word(block), footprint.own_cells(block));
            world.ready.set_word(block, if is_there { old | own } else { old & !own });
        }
        // Only a loading chunk differs from open ground, and only a loaded one from a wall.
        for block in footprint.cells().blocks().iter().filter(|_| is_loading == is_open) {
            for cell in block_tiles(block, footprint.own_cells(block)) {
                if is_there == is_open { self.block(cell) } else { self.unblock(cell) }
            }
        }
        self.changed_walls.mark(footprint.cells());
    }
}

#[derive(Clone, Copy)]
pub(super) struct Chunk {
    world: MapId,
    footprint: Footprint,
    is_loading: bool,
}

pub(super) fn stamp_chunks(
    (maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>),
    mut stamped: Local<HashMap<MapId, Chunk>>,
) {
    let obstacles = obstacles.bypass_change_detection();
    let is_same =
        |id: MapId, old: &Chunk| maps[id].name.is_some() && maps[id].is_loading == old.is_loading;
    for &id in &maps.changed_chunks {
        if stamped.get(&id).is_some_and(|old| !is_same(id, old))
            && let Some(old) = stamped.remove(&id).filter(|old| maps.contains(old.world))
        {
            obstacles[old.world].set_chunk(old, false);
        }
    }
    for &id in maps.changed_chunks.iter().filter(|&&id| maps[id].name.is_some()) {
        stamped.entry(id).or_insert_with(|| {
            let map = &maps[id];
            let chunk =
                Chunk { world: map.space, footprint: map.footprint(), is_loading: map.is_loading };
            obstacles[chunk.world].set_chunk(chunk, true);
            chunk
        });
    }
}

/// Fits the bounds of each world around all that is in it.
pub(super) fn fit_bounds((maps, mut obstacles): (Res<Maps>, ResMut<PerMap<Obstacles>>)) {
    for (id, _) in maps.worlds() {
        let Obstacles { ground_of_world: Some(world), walls, heights, haze, changed_walls, .. } =
            &mut obstacles.bypass_change_detection()[id]
        else {
            continue;
        };
        world.old_bounds = None;
        if !changed_walls.is_clean() || !haze.changed.is_clean() {
            let parts = [walls.edited_area(), heights.paged_area(), haze.paged_area()];
            world.core = parts.into_iter().fold(world.ready.pages().cells(), Bounds::union);
            // Lines skip what lies beyond the bounds, so those must hold the walls around the core.
            let (old, new) = (walls.bounds(), world.core.grown(if world.is_open { 0 } else { 2 }));
            world.old_bounds = (old != new).then_some(old);
            walls.set_bounds(new);
        }
    }
}
