use std::ops::{Index, IndexMut};

use bevy::prelude::*;

use super::{Map, MapId, Maps};

/// A value for each map and world, which lives as long as that map does. The open ground has the default.
#[derive(Resource)]
pub(crate) struct PerMap<T: Send + Sync + 'static>(Vec<T>);

impl<T: Default + Send + Sync> Default for PerMap<T> {
    fn default() -> Self {
        Self(vec![T::default()])
    }
}

impl<T: Default + Send + Sync> PerMap<T> {
    /// Makes a value for each map that came, and drops those of the maps that went. It must be
    /// called in every update.
    pub fn follow(&mut self, maps: &Maps, make: impl Fn(MapId, &Map) -> T) {
        self.0.resize_with(maps.id_limit(), T::default);
        // The open ground goes when the first map comes, and takes along what stood on it.
        if !maps.added.is_empty() {
            self[MapId::OPEN_GROUND] = T::default();
        }
        maps.removed.iter().for_each(|&id| self[id] = T::default());
        maps.added.iter().for_each(|&id| self[id] = make(id, &maps[id]));
    }
}

impl<T: Send + Sync> Index<MapId> for PerMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: MapId) -> &T {
        &self.0[id.index()]
    }
}

impl<T: Send + Sync> IndexMut<MapId> for PerMap<T> {
    #[inline]
    fn index_mut(&mut self, id: MapId) -> &mut T {
        &mut self.0[id.index()]
    }
}
