use std::sync::OnceLock;

use bevy::prelude::*;
use elsa::sync::FrozenMap;

use super::{
    FogScope,
    atlas::{Atlas, RegionName},
};
use crate::sight::Team;

/// The windows that a game has asked for since the fog last changed.
///
/// `Explored` and `VisibleTiles` lend their windows out by reference, so those need a place to live. Each
/// shares the store through an `Arc`. They are dropped before any change, so that nothing is copied.
pub(super) struct Windows<T> {
    /// By team.
    of_current_map: Box<[OnceLock<Box<T>>; Team::COUNT as usize]>,
    /// By name, then by team and by whether the name is known to be a world's.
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
    /// The window for a scope. `open` makes that of a name and a team, if the name stands for anything.
    #[inline]
    pub fn of(
        &self,
        scope: FogScope,
        atlas: &Atlas,
        open: impl FnOnce(RegionName, Team) -> Option<T>,
    ) -> &T {
        let team = scope.team.unwrap_or(atlas.local_team);
        let slot = self.of_current_map.get(usize::from(team.0)).filter(|_| scope.map.is_none());
        if let Some(window) = slot.and_then(OnceLock::get) {
            return window;
        }
        let Some(name) = atlas.name_or_current(scope.name()) else { return &self.nowhere };
        if let Some(slot) = slot {
            return open(name, team)
                .map_or(&self.nowhere, |new| slot.get_or_init(|| Box::new(new)));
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

    pub fn close_all(&mut self) {
        for slot in self.of_current_map.iter_mut() {
            slot.take();
        }
        self.of_named_maps.as_mut().clear();
    }
}
