//! What the names in a `FogScope` stand for.

use std::sync::Arc;

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use crate::{
    sight::Team,
    space::{Footprint, GridShape, Layout, Map, SpaceId, SpaceKey, Spaces},
};

/// The cells that a map covers, or covered when it was last present.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    pub space: SpaceKey,
    pub footprint: Footprint,
}

impl Place {
    pub fn of(map: &Map, spaces: &Spaces) -> Self {
        Self { space: spaces[map.space].key.clone(), footprint: map.footprint }
    }

    /// That of a map which is in no world.
    pub fn of_own(name: Arc<str>, size: UVec2, shape: GridShape) -> Self {
        Self {
            space: SpaceKey::of_map(name, size),
            footprint: Footprint { size, shape, offset: IVec2::ZERO },
        }
    }
}

/// The names as of the last sight update. `Explored` and `VisibleTiles` each have a copy, since a
/// game reads them with no access to the maps.
#[derive(Clone, Default)]
pub(super) struct Atlas {
    maps: HashMap<Arc<str>, (SpaceId, Place)>,
    worlds: HashSet<Arc<str>>,
    /// The layouts of the maps that wrap.
    wrapping: HashMap<Arc<str>, Layout>,
    /// The name of the main map or world, or while there is none, of the last one.
    pub main_name: Arc<str>,
    is_main_a_world: bool,
    pub local_team: Team,
}

impl Atlas {
    /// Takes in the maps that came and went. With `is_stale`, it may have missed some before.
    pub fn follow(&mut self, spaces: &Spaces, is_stale: bool) {
        if is_stale {
            self.maps.clear();
        } else if !spaces.have_maps_changed() {
            return;
        }
        for &id in &spaces.removed_maps {
            self.maps.remove(&spaces[id].name);
        }
        for map in arrivals(spaces, is_stale) {
            self.maps.insert(map.name.clone(), (map.space, Place::of(map, spaces)));
        }

        let worlds = spaces.iter().filter(|(_, space)| space.is_world());
        self.worlds = worlds.map(|(_, space)| space.key.name().clone()).collect();
        let wrapping = spaces.iter().filter(|(_, space)| space.layout.wraps());
        self.wrapping =
            wrapping.map(|(_, space)| (space.key.name().clone(), space.layout)).collect();
        let main = spaces.main().space;
        self.is_main_a_world = spaces[main].is_world();
        if main != SpaceId::OPEN_GROUND {
            self.main_name = spaces[main].key.name().clone();
        }
    }

    /// The map of a name, or the main map, if it is present.
    pub fn map(&self, name: Option<&str>) -> Option<(&Arc<str>, SpaceId, &Place)> {
        let (name, (space, place)) = self.maps.get_key_value(name.unwrap_or(&self.main_name))?;
        Some((name, *space, place))
    }

    pub fn wrapping_layout(&self, name: &str) -> Option<Layout> {
        self.wrapping.get(name).copied()
    }

    pub fn maps(&self) -> impl Iterator<Item = (&Arc<str>, &Place)> {
        self.maps.iter().map(|(name, (_, place))| (name, place))
    }

    /// Whether a name, or the lack of one, stands for a world that is present.
    pub fn is_world(&self, name: Option<&str>) -> bool {
        match name {
            None => self.is_main_a_world,
            Some(name) => self.worlds.contains(name) && !self.maps.contains_key(name),
        }
    }

    /// The same, with a warning for a game that wanted the tiles of one map.
    pub fn refuses(&self, name: Option<&str>) -> bool {
        let is_world = self.is_world(name);
        if is_world {
            warn_once!(
                "`Explored` and `VisibleTiles` read one map at a time, and were asked about a world, so they \
                 gave no tiles. Name a map with `of`, or use `Fog::state_at` and `Explored::total`."
            );
        }
        is_world
    }
}

/// The maps that came in this update, or with `is_stale` all of them.
pub(super) fn arrivals(spaces: &Spaces, is_stale: bool) -> Vec<&Map> {
    if is_stale {
        spaces.maps().map(|(_, map)| map).collect()
    } else {
        spaces.added_maps.iter().map(|&id| &spaces[id]).filter(|map| map.is_present).collect()
    }
}
