use std::sync::{Arc, OnceLock};

use bevy::prelude::*;
use elsa::sync::FrozenMap;

use super::{FogScope, atlas::Atlas};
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
    /// The window for a scope. `find` gives the name of a map, or of the main one, and what `open` needs of it.
    #[inline]
    pub fn of<'m, Found>(
        &self,
        FogScope { map, team }: FogScope,
        atlas: &Atlas,
        find: impl FnOnce(Option<&str>) -> Option<(&'m Arc<str>, Found)>,
        open: impl FnOnce(Found, Team) -> T,
    ) -> &T {
        let team = team.unwrap_or(atlas.local_team);
        let main_slot = self.of_main_map.get(usize::from(team.0)).filter(|_| map.is_none());
        if let Some(window) = main_slot.and_then(OnceLock::get) {
            return window;
        }
        if atlas.refuses(map) {
            return &self.nowhere;
        }
        let Some((name, found)) = find(map) else { return &self.nowhere };
        let open = || Box::new(open(found, team));
        if let Some(slot) = main_slot {
            return slot.get_or_init(open);
        }
        let key = (name.clone(), team);
        self.of_named_maps.get(&key).unwrap_or_else(|| self.of_named_maps.insert(key, open()))
    }

    pub fn close_all(&mut self) {
        for slot in self.of_main_map.iter_mut() {
            slot.take();
        }
        self.of_named_maps.as_mut().clear();
    }
}
