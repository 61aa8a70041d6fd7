//! Looks up the map or the world that a `FogScope` names, and the defaults for a scope that names none.

use std::sync::Arc;

use bevy::{platform::collections::HashMap, prelude::*};

use super::region::{Place, Region, RegionName};
use crate::{
    sight::{Ambiguity, ResolvedMap, Team},
    space::{GridShape, Layout, Map, SpaceId, SpaceKey, Spaces},
};

/// The maps and worlds that were present in the last sight update, by name.
///
/// `Explored` and `VisibleTiles` each have a copy, since a game reads them with no access to the maps.
#[derive(Clone, Default)]
pub(super) struct Atlas {
    maps: HashMap<Arc<str>, (SpaceId, Place)>,
    worlds: HashMap<Arc<str>, (SpaceId, GridShape)>,
    /// The layouts of the maps that wrap.
    wrapping: HashMap<Arc<str>, Layout>,
    /// The name of the current map or world, or while there is none, of the last one.
    pub current_name: Arc<str>,
    is_current_a_world: bool,
    /// The space of the current map, if that is present.
    pub current_space: Option<SpaceKey>,
    /// The current map has a name, and is absent.
    pub is_current_awaited: bool,
    /// Why there is no current map, if several could be meant.
    ambiguity: Option<Ambiguity>,
    pub local_team: Team,
}

impl Atlas {
    /// Takes in the maps that came and went. With `is_stale`, the atlas may have missed updates, and is built again.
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

        self.worlds.clear();
        self.wrapping.clear();
        for (id, space) in spaces.iter() {
            if space.is_world() {
                self.worlds.insert(space.key.name().clone(), (id, space.layout.shape()));
            } else if space.layout.wraps() {
                self.wrapping.insert(space.key.name().clone(), space.layout);
            }
        }
    }

    /// Takes in what a scope with no name or team stands for.
    pub fn set_defaults(&mut self, current: &ResolvedMap, local_team: Team, spaces: &Spaces) {
        self.local_team = local_team;
        self.ambiguity = None;
        self.current_space = current.space().map(|space| spaces[space].key.clone());
        self.is_current_awaited = false;

        match current {
            ResolvedMap::Present(scope) if scope.space == SpaceId::OPEN_GROUND => {}
            ResolvedMap::Present(scope) => {
                self.current_name = spaces.name_of(*scope).clone();
                self.is_current_a_world = scope.map.is_none();
            }
            ResolvedMap::Absent(name) => {
                self.current_name = name.clone();
                self.is_current_a_world = false;
                self.is_current_awaited = true;
            }
            ResolvedMap::Ambiguous(ambiguity) => self.ambiguity = Some(ambiguity.clone()),
        }
    }

    /// Returns `name`, or else the name of the current map. If several maps could be meant, it warns and
    /// returns `None`.
    pub fn name_or_current<'a>(&'a self, name: Option<RegionName<'a>>) -> Option<RegionName<'a>> {
        if name.is_some() {
            return name;
        }
        if let Some(ambiguity) = &self.ambiguity {
            ambiguity.report();
            return None;
        }
        Some(RegionName { text: &self.current_name, is_world: self.is_current_a_world })
    }

    /// The map of a name, if it is present.
    pub fn map(&self, name: &str) -> Option<(&Arc<str>, SpaceId, &Place)> {
        let (name, (space, place)) = self.maps.get_key_value(name)?;
        Some((name, *space, place))
    }

    pub fn shape_of_world(&self, name: &str) -> GridShape {
        self.worlds.get(name).map(|&(_, shape)| shape).unwrap_or_default()
    }

    /// The layout of a map, if the map is present and wraps.
    pub fn wrapping_layout(&self, name: &str) -> Option<Layout> {
        self.wrapping.get(name).copied()
    }

    pub fn maps(&self) -> impl Iterator<Item = (&Arc<str>, &Place)> {
        self.maps.iter().map(|(name, (_, place))| (name, place))
    }

    /// Whether a name stands for a world that is present.
    pub fn is_world(&self, name: RegionName) -> bool {
        self.worlds.contains_key(name.text) && (name.is_world || !self.maps.contains_key(name.text))
    }

    /// The map or the world of a name, if it is present.
    pub fn region(&self, name: RegionName) -> Option<(SpaceId, Region)> {
        if !name.is_world
            && let Some((_, space, place)) = self.map(name.text)
        {
            return Some((space, Region::of_map(place)));
        }

        let (name, &(world, shape)) = self.worlds.get_key_value(name.text)?;
        let mut chunks = Vec::new();
        for (space, place) in self.maps.values() {
            if *space == world {
                chunks.push(place.footprint);
            }
        }
        // The order of a hash map must not reach a game that has to be deterministic.
        chunks.sort_unstable_by_key(|chunk| (chunk.offset.y, chunk.offset.x));

        Some((world, Region::of_world(SpaceKey::of_world(name.clone()), shape, chunks)))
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
