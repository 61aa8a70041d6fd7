//! The storage in which each stage keeps its data for every space.

use std::ops::{Index, IndexMut};

use bevy::prelude::*;

use super::{Space, SpaceId, Spaces};

/// A value for each space, which lives as long as that space does.
#[derive(Resource, Clone)]
pub(crate) struct PerSpace<T: Send + Sync + 'static>(Vec<T>);

impl<T: Default + Send + Sync> Default for PerSpace<T> {
    fn default() -> Self {
        Self(vec![T::default()])
    }
}

impl<T: Default + Send + Sync> PerSpace<T> {
    /// Makes a value for each space that came, and drops the values of the spaces that went.
    ///
    /// Call this in every update. The open ground always starts with the default value.
    pub fn follow(&mut self, spaces: &Spaces, make: impl Fn(&Space) -> T) {
        self.0.resize_with(spaces.id_limit(), T::default);
        for &id in &spaces.removed_spaces {
            self[id] = T::default();
        }
        for &id in &spaces.added_spaces {
            if id != SpaceId::OPEN_GROUND && spaces.contains(id) {
                self[id] = make(&spaces[id]);
            }
        }
    }

    /// Sets the value of a space. This is for storage on which [`Self::follow`] is never called.
    pub fn set(&mut self, id: SpaceId, value: T) {
        if self.0.len() <= id.index() {
            self.0.resize_with(id.index() + 1, T::default);
        }
        self[id] = value;
    }

    /// The value of a space, or `None` if the space came after the last call of [`Self::follow`].
    pub fn get(&self, id: SpaceId) -> Option<&T> {
        self.0.get(id.index())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (SpaceId, &mut T)> {
        (0..).map(SpaceId).zip(&mut self.0)
    }
}

impl<T: Send + Sync> Index<SpaceId> for PerSpace<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: SpaceId) -> &T {
        &self.0[id.index()]
    }
}

impl<T: Send + Sync> IndexMut<SpaceId> for PerSpace<T> {
    #[inline]
    fn index_mut(&mut self, id: SpaceId) -> &mut T {
        &mut self.0[id.index()]
    }
}
