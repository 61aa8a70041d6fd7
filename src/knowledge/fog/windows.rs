//! Keeps the `TeamTiles` that `Explored` and `VisibleTiles` have lent to the game.

use std::sync::OnceLock;

use bevy::prelude::*;
use elsa::sync::FrozenMap;

use super::{FogScope, atlas::Atlas, region::RegionName};
use crate::sight::Team;

/// The windows that a game has asked for since the fog last changed.
///
/// `Explored` and `VisibleTiles` lend their windows out by reference, so those need a place to live. Each
/// window shares the stored fog through an `Arc`. The windows are dropped before the fog changes, since a
/// change to shared fog would copy it.
pub(super) struct Windows<T> {
    /// The windows onto the current map, by team. Most calls ask for one of them, so they need no hashing.
    of_current_map: Box<[OnceLock<Box<T>>; Team::COUNT as usize]>,
    /// The other windows: by name, then by team and by whether the name is known to be a world's.
    of_named_maps: FrozenMap<Box<str>, Box<FrozenMap<(Team, bool), Box<T>>>>,
    /// The window onto no map.
    nowhere: T,
}

impl<T: Default> Default for Windows<T> {
    fn default() -> Self {
        Self {
            of_current_map: Box::new([const { OnceLock::new() }; _]),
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
    /// Returns the window for a scope. If there is none yet, `open` makes it, or returns `None` for an unknown name.
    #[inline]
    pub fn of(
        &self,
        scope: FogScope,
        atlas: &Atlas,
        open: impl FnOnce(RegionName, Team) -> Option<T>,
    ) -> &T {
        let team = scope.team.unwrap_or(atlas.local_team);
        let slot = match scope.map {
            None => self.of_current_map.get(usize::from(team.0)),
            Some(_) => None,
        };
        if let Some(window) = slot.and_then(OnceLock::get) {
            return window;
        }

        let Some(name) = atlas.name_or_current(scope.name()) else { return &self.nowhere };
        if let Some(slot) = slot {
            let Some(window) = open(name, team) else { return &self.nowhere };
            return slot.get_or_init(|| Box::new(window));
        }

        let by_name = self.of_named_maps.get(name.text);
        let key = (team, name.is_world);
        if let Some(window) = by_name.and_then(|windows| windows.get(&key)) {
            return window;
        }

        let Some(window) = open(name, team) else { return &self.nowhere };
        let by_name =
            by_name.unwrap_or_else(|| self.of_named_maps.insert(name.text.into(), default()));
        by_name.insert(key, Box::new(window))
    }

    /// Drops every window. Call it before the fog changes.
    pub fn close_all(&mut self) {
        for slot in self.of_current_map.iter_mut() {
            slot.take();
        }
        self.of_named_maps.as_mut().clear();
    }
}
