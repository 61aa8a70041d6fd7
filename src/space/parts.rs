//! One space, one map, and their ids.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Footprint, Layout, SpaceKey, Stack, world::ChunkedWorld};
use crate::grid::Bounds;

/// Identifies a space for as long as it keeps its key, its shape and its grid.
///
/// The id of a removed space is given to a new one no sooner than the next update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SpaceId(pub(super) u32);

impl SpaceId {
    /// The endless floor that entities stand on in a game with no map.
    pub const OPEN_GROUND: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Identifies a map for as long as it keeps its name, its space and its footprint. It is reused as a
/// [`SpaceId`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MapId(pub(super) u32);

impl MapId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a name stands for: one map, or a whole space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MapOrWorld {
    pub space: SpaceId,
    /// `None` for a world, and for the open ground.
    pub map: Option<MapId>,
}

impl MapOrWorld {
    pub fn whole(space: SpaceId) -> Self {
        Self { space, map: None }
    }
}

/// A lattice of cells in which sight runs.
pub(crate) struct Space {
    pub key: SpaceKey,
    /// The layout of its only map. The layout of an endless space has no tiles.
    pub layout: Layout,
    /// The layout that it had in the update before.
    pub previous_layout: Layout,
    /// The cells that it stores anything for, or `None` if it is endless.
    pub extent: Option<Bounds>,
    /// In this update the space came, went, moved or got another stack, or its only map began or ended loading.
    pub has_changed: bool,
    /// The storeys of its place, if it is a storey.
    pub stack: Stack,
    /// The stack has changed in this update.
    pub has_new_stack: bool,
    pub(super) members: Members,
    /// How many of its maps are loading.
    pub(super) loading_count: usize,
    pub(super) is_present: bool,
    /// Older spaces have lower numbers.
    pub(super) number: u64,
}

/// The maps of a space.
pub(super) enum Members {
    None,
    One(MapId),
    World(Box<ChunkedWorld>),
}

impl Space {
    pub(super) fn new(key: SpaceKey, layout: Layout, members: Members, number: u64) -> Self {
        let is_bounded = matches!(members, Members::One(_));
        Self {
            key,
            layout,
            previous_layout: layout,
            extent: is_bounded.then(|| layout.shape().cells_of(layout.tiles_with_laps())),
            has_changed: false,
            stack: default(),
            has_new_stack: false,
            members,
            loading_count: 0,
            is_present: true,
            number,
        }
    }

    /// Its map, if that is the whole space.
    pub fn only_map(&self) -> Option<MapId> {
        match self.members {
            Members::One(map) => Some(map),
            _ => None,
        }
    }

    pub(super) fn world(&self) -> Option<&ChunkedWorld> {
        match &self.members {
            Members::World(world) => Some(world),
            _ => None,
        }
    }

    pub(super) fn world_mut(&mut self) -> Option<&mut ChunkedWorld> {
        match &mut self.members {
            Members::World(world) => Some(world),
            _ => None,
        }
    }

    /// Whether the space is a world. Maps come and go in a world, so it has fog even where no map is.
    #[inline]
    pub fn is_world(&self) -> bool {
        matches!(self.members, Members::World(_))
    }

    /// Whether the ground outside its maps is a wall.
    pub fn is_solid_outside(&self) -> bool {
        self.world().is_some_and(|world| !world.is_open)
    }

    /// Visits the maps that may have some of these cells.
    #[inline]
    pub fn for_each_map_in(&self, cells: Bounds, mut visit: impl FnMut(MapId)) {
        match &self.members {
            Members::One(map) => visit(*map),
            Members::World(world) if !cells.is_empty() => {
                world.chunks.visit(cells.to_rect(), visit)
            }
            _ => {}
        }
    }
}

/// A named rectangle of tiles in a space.
pub(crate) struct Map {
    pub name: Arc<str>,
    /// The game gave the name. Otherwise this is a chunk, and the name is made from its place.
    pub is_named: bool,
    pub space: SpaceId,
    pub footprint: Footprint,
    /// Where its own tiles lie in the world.
    pub layout: Layout,
    /// Its layers. The first is the base layer, whose grid the map has.
    pub layers: Vec<Entity>,
    pub is_loading: bool,
    /// False for a map that has been removed. Such a map can still be read until the update ends.
    pub is_present: bool,
    /// The map is in `Spaces::changed_maps`.
    pub(super) has_changed: bool,
    /// Older maps have lower numbers.
    pub(super) number: u64,
}
