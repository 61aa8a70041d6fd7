//! One space, one map, and their ids.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Footprint, Layout, SpaceKey, Stack, world::World};
use crate::grid::Bounds;

/// Stands for a space while it keeps its key, its shape and its grid.
///
/// The id of one that has gone is given to a new one no sooner than the next update.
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

/// Stands for a map while it keeps its name, its space and its footprint. Ids are reused as those of
/// spaces are.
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
    /// That of its only map. In an endless space it has no tiles.
    pub layout: Layout,
    /// The layout that it had in the update before.
    pub previous_layout: Layout,
    /// The cells that it stores anything for, or `None` if it is endless.
    pub extent: Option<Bounds>,
    /// It came, went, moved, or got other storeys, or began or ended loading as a whole in this update.
    pub has_changed: bool,
    /// The storeys that it is one of.
    pub stack: Stack,
    /// They are not those of the update before.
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
    World(Box<World>),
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

    pub(super) fn world(&self) -> Option<&World> {
        match &self.members {
            Members::World(world) => Some(world),
            _ => None,
        }
    }

    pub(super) fn world_mut(&mut self) -> Option<&mut World> {
        match &mut self.members {
            Members::World(world) => Some(world),
            _ => None,
        }
    }

    /// Whether maps can come and go in it, so that it has fog also where there is none.
    #[inline]
    pub fn is_world(&self) -> bool {
        matches!(self.members, Members::World(_))
    }

    /// Whether the ground that no map has is a wall.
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
    /// The name is the game's. A chunk with no name of its own has one that is made from its place.
    pub is_named: bool,
    pub space: SpaceId,
    pub footprint: Footprint,
    /// Where its own tiles lie in the world.
    pub layout: Layout,
    /// Its layers, starting with the one whose grid it has.
    pub layers: Vec<Entity>,
    pub is_loading: bool,
    /// A map that went in this update can still be read.
    pub is_present: bool,
    pub(super) has_changed: bool,
    /// Older maps have lower numbers.
    pub(super) number: u64,
}
