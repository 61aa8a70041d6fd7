//! Names for spaces and places that stay valid when maps are despawned, and in saved games.

use std::sync::Arc;

use bevy::prelude::*;

/// Identifies a space whether or not it is present. All that is remembered is kept under one.
///
/// A map of its own is known by its name and its size, and a world by its name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SpaceKey(Arc<NameAndSize>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NameAndSize {
    name: Arc<str>,
    size: Option<[u32; 2]>,
}

impl SpaceKey {
    pub fn of_map(name: impl Into<Arc<str>>, size: UVec2) -> Self {
        Self(Arc::new(NameAndSize { name: name.into(), size: Some(size.into()) }))
    }

    pub fn of_world(name: impl Into<Arc<str>>) -> Self {
        Self(Arc::new(NameAndSize { name: name.into(), size: None }))
    }

    /// No map has a size of zero, so this is no map's key.
    pub fn of_open_ground() -> Self {
        Self::of_map("", UVec2::ZERO)
    }

    pub fn name(&self) -> &Arc<str> {
        &self.0.name
    }

    /// The size of the map in tiles, or `None` for a world.
    pub fn size(&self) -> Option<UVec2> {
        self.0.size.map(UVec2::from)
    }

    pub fn is_open_ground(&self) -> bool {
        self.size() == Some(UVec2::ZERO)
    }

    pub fn is_world(&self) -> bool {
        self.0.size.is_none()
    }
}

/// A point of a space, which stays on the same ground wherever that space is moved.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spot {
    pub space: SpaceKey,
    /// In lattice coordinates.
    pub point: Vec2,
}
