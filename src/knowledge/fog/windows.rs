use std::sync::{Arc, OnceLock};

use bevy::prelude::*;
use elsa::sync::FrozenMap;

use crate::sight::Team;

/// The windows that a game has asked for since the fog last changed.
///
/// `Explored` and `VisibleTiles` lend their windows out by reference, so those need a place to live. Each
/// shares the store through an `Arc`. They are dropped before any change, so that nothing is copied.
pub(super) struct Windows<T> {
    /// By team.
    of_main_map: Box<[OnceLock<Box<T>>; Team::COUNT as usize]>,
    of_named_maps: FrozenMap<(Arc<str>, Team), Box<T>>,
    /// The window onto no map.
    nowhere: T,
}

impl<T: Default> Default for Windows<T> {
    fn default() -> Self {
        Self {
            of_main_map: Box::new([const { OnceLock::new() }; _]),
            of_named_maps: FrozenMap::new(),
            nowhere: T::default(),
        }
    }
}

/// A copy of the fog has lent nothing out.
impl<T: Default> Clone for Windows<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T> Windows<T> {
    pub fn nowhere(&self) -> &T {
        &self.nowhere
    }

    /// The window of a team onto the main map, if one is open.
    #[inline]
    pub fn main(&self, team: Team) -> Option<&T> {
        self.of_main_map.get(usize::from(team.0))?.get().map(Box::as_ref)
    }

    /// The window of a team onto a map, which is opened if need be.
    pub fn open(&self, map: &Arc<str>, is_main: bool, team: Team, open: impl FnOnce() -> T) -> &T {
        if is_main && let Some(slot) = self.of_main_map.get(usize::from(team.0)) {
            return slot.get_or_init(|| Box::new(open()));
        }
        let key = (map.clone(), team);
        self.of_named_maps
            .get(&key)
            .unwrap_or_else(|| self.of_named_maps.insert(key, Box::new(open())))
    }

    pub fn close_all(&mut self) {
        for slot in self.of_main_map.iter_mut() {
            slot.take();
        }
        self.of_named_maps.as_mut().clear();
    }
}
