//! Turns the entities that have a `MapGrid` into the maps of [`Spaces`](super::Spaces).
//!
//! Such an entity is a *layer*, and the layers with one name make one map. The *base* layer of a map
//! is the one whose grid it takes. A *holder* is an entity with a `SightMap`.
//!
//! `resolve.rs` runs these steps in each update, for only what has changed:
//!
//! 1. `watch.rs` lists the layers and holders that must be read again.
//! 2. `read.rs` reads each layer into a [`Layer`].
//! 3. `chunk_names.rs` names the chunks of a world that the game gave no name.
//! 4. `grid_choice.rs` chooses the base layer of each map, and `checks.rs` warns about what cannot work.
//! 5. The maps are added, updated or removed.
//!
//! Then `holders.rs` finds the map or world that each holder stands for.

pub(super) mod checks;
mod chunk_names;
mod grid_choice;
pub(super) mod holders;
mod read;
pub(super) mod resolve;
pub(super) mod watch;

use std::sync::Arc;

use bevy::{math::FloatOrd, prelude::*};

use super::{Layout, MapWrap, world::LayerInWorld};

/// An entity with a usable `MapGrid`. It need not be part of a map.
#[derive(Clone, PartialEq)]
pub(crate) struct Layer {
    /// `None` if it is part of no map.
    pub map_name: Option<Arc<str>>,
    pub layout: Layout,
    /// Where it lies in its world, if it is under a `SightWorld`.
    pub(super) world: Option<Box<LayerInWorld>>,
    pub(super) wrap: Option<MapWrap>,
    claim: Claim,
    /// The level that a loader made it for, which [`super::Hierarchy::loaded_level`] finds.
    loaded_level: Option<Entity>,
    /// Neither its origin nor its corner lies on the origin of its level.
    is_offset: bool,
    /// The layer or an ancestor has `MapLoading`.
    pub(super) is_loading: bool,
    /// The layer is in [`JustLoaded`](super::JustLoaded).
    pub(super) is_just_loaded: bool,
    has_ground_offset: bool,
}

/// How clearly the game has said that a layer is the base of its map. The clearest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    GroundLayer,
    /// The `SightMap` is on this entity, and not on an ancestor.
    HoldsMap,
    None,
}

/// How far a layer may be drawn from the ground. Less is better, and the first field counts most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Displacement {
    is_offset: bool,
    picture_overhang: FloatOrd,
}

impl Layer {
    fn displacement(&self) -> Displacement {
        let overhang = self.layout.grid.picture_overhang().abs().element_sum();
        Displacement { is_offset: self.is_offset, picture_overhang: FloatOrd(overhang) }
    }

    fn is_ground_layer(&self) -> bool {
        self.claim == Claim::GroundLayer
    }
}

#[cfg(test)]
impl Layer {
    /// A layer of no map, with a grid that is in world coordinates already.
    pub(super) fn with_grid(grid: super::MapGrid) -> Self {
        Self {
            map_name: None,
            layout: Layout::new(grid, default()),
            world: None,
            wrap: None,
            claim: Claim::None,
            loaded_level: None,
            is_offset: false,
            is_loading: false,
            is_just_loaded: false,
            has_ground_offset: false,
        }
    }

    /// A layer of 4 x 4 tiles under the world `root`, with its first tile at `origin`.
    pub(super) fn in_world(root: Entity, branch: Entity, origin: Vec2) -> Self {
        let grid = super::MapGrid::new(uvec2(4, 4)).with_origin(origin);
        let lineage = super::hierarchy::WorldLineage {
            root,
            branch,
            world_name: "",
            is_open: false,
            map_name: None,
        };
        let place = LayerInWorld::new(&lineage, grid, default(), default());
        Self { world: Some(Box::new(place)), ..Self::with_grid(grid) }
    }
}
