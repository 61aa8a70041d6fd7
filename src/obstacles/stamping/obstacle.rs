//! What a kind of obstacle entity must implement, and what it is told about its entity.
//!
//! ```text
//!   component --read--> Value --stamp--> Stamp --erase--> nothing
//! ```
//!
//! When an entity may have changed, it is read again. If `is_stamped` finds the new value in the
//! store already, nothing is erased, and no observer has any work.

use bevy::{ecs::query::QueryData, prelude::*};

use crate::{
    grid::Bounds,
    obstacles::{ColliderObstacle, Obstacles, Occluder, material::MaterialInputs},
    placement::{CoveredTiles, Extent, Placement, Pose},
    space::{Hierarchy, Space, Spaces, TilePosition},
    support::warnings::Warnings,
};

/// A component that makes its entity an obstacle.
pub(in crate::obstacles) trait Obstacle: Component {
    /// The obstacle as it lies at one site, ready to be stamped.
    type Value;
    /// What is kept of a stamped value, so that it can be erased.
    type Stamp: Send + Sync + 'static;

    /// Whether its outline turns and scales with its `Transform`.
    const IS_SHAPE: bool = false;

    /// Whether it has heights of its own, and so is read for every storey of its place.
    fn crosses_storeys(&self) -> bool {
        false
    }

    /// Returns `None` if it blocks nothing.
    fn read(&self, site: &Site, warnings: &mut Warnings) -> Option<Self::Value>;

    /// A rectangle around the cells that it lies on, also those off the map.
    fn cells(value: &Self::Value, site: &Site) -> Bounds;

    /// Writes a value into the store, and marks the cells that change.
    fn stamp(value: Self::Value, obstacles: &mut Obstacles) -> Self::Stamp;

    /// Undoes [`Self::stamp`] exactly, and marks the cells that change.
    fn erase(stamp: &Self::Stamp, obstacles: &mut Obstacles);

    /// Whether `stamp` is what stamping `value` would give.
    fn is_stamped(value: &Self::Value, stamp: &Self::Stamp, obstacles: &Obstacles) -> bool;
}

/// An obstacle that fills the tiles that its entity lies on.
pub(in crate::obstacles) trait TileObstacle: Component {
    /// What it puts on each tile.
    type Filling: Copy + PartialEq + Send + Sync + 'static;

    /// Returns `None` if it blocks nothing.
    fn filling(&self, site: &Site, warnings: &mut Warnings) -> Option<Self::Filling>;

    /// Adds a filling to some tiles, or takes it away, and marks the cells that change.
    fn fill(tiles: CoveredTiles, filling: Self::Filling, is_there: bool, obstacles: &mut Obstacles);
}

impl<T: TileObstacle> Obstacle for T {
    type Value = (CoveredTiles, T::Filling);
    type Stamp = Self::Value;

    fn read(&self, site: &Site, warnings: &mut Warnings) -> Option<Self::Value> {
        let filling = self.filling(site, warnings)?;
        Some((site.inputs.extent.tiles(site.pose, site.lap, site.spaces), filling))
    }

    fn cells(_: &Self::Value, site: &Site) -> Bounds {
        let tiles = site.inputs.extent.all_tiles(site.pose, site.spaces);
        site.space().layout.shape().cells_of(tiles)
    }

    fn stamp((tiles, filling): Self::Value, obstacles: &mut Obstacles) -> Self::Stamp {
        T::fill(tiles, filling, true, obstacles);
        (tiles, filling)
    }

    fn erase(&(tiles, filling): &Self::Stamp, obstacles: &mut Obstacles) {
        T::fill(tiles, filling, false, obstacles);
    }

    fn is_stamped(value: &Self::Value, stamp: &Self::Stamp, _: &Obstacles) -> bool {
        value == stamp
    }
}

/// What any kind of obstacle may need to know of its entity.
#[derive(QueryData)]
pub(in crate::obstacles) struct Inputs {
    pub entity: Entity,
    pub(super) placement: &'static Placement,
    extent: Extent,
    pub material: MaterialInputs,
    pub tile_position: Option<&'static TilePosition>,
    pub has_transform: Has<Transform>,
    has_occluder: Has<Occluder>,
    has_collider: Has<ColliderObstacle>,
}

impl InputsItem<'_, '_> {
    /// Whether the entity has an `Occluder` or a collider that blocks.
    pub fn has_shape(&self) -> bool {
        self.has_occluder || self.has_collider
    }
}

/// One place at which an entity is an obstacle.
#[derive(Clone, Copy)]
pub(in crate::obstacles) struct Site<'a, 'w, 's> {
    pub inputs: &'a InputsItem<'w, 's>,
    pub pose: Pose,
    /// How far this copy is from the pose, on a map that wraps.
    pub lap: IVec2,
    pub spaces: &'a Spaces,
    pub hierarchy: &'a Hierarchy<'a, 'a>,
}

impl Site<'_, '_, '_> {
    pub fn space(&self) -> &Space {
        &self.spaces[self.pose.space]
    }
}
