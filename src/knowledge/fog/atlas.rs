//! What the names in a `FogScope` stand for.

use std::sync::Arc;

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    geometry::MAX_COORDINATE,
    sight::{Ambiguity, Current, Team},
    space::{Footprint, GridShape, Layout, Map, MapTile, SpaceId, SpaceKey, Spaces, TileNamer},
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

/// The ground that a name stands for: one map, or a whole world.
pub(super) struct Region {
    pub space: SpaceKey,
    /// That of the map. That of a whole world has only a shape.
    pub footprint: Footprint,
    /// The chunks of a whole world that are loaded.
    chunks: Vec<Footprint>,
}

impl Region {
    pub fn nowhere() -> Self {
        Self { space: SpaceKey::of_open_ground(), footprint: default(), chunks: Vec::new() }
    }

    pub fn of_map(place: &Place) -> Self {
        Self { space: place.space.clone(), footprint: place.footprint, chunks: Vec::new() }
    }

    /// A world with nothing loaded.
    pub fn of_absent_world(space: SpaceKey) -> Self {
        Self { space, footprint: default(), chunks: Vec::new() }
    }

    pub fn is_whole_world(&self) -> bool {
        self.space.is_world() && self.footprint.size == UVec2::ZERO
    }

    /// The maps whose tiles can be listed.
    pub fn maps(&self) -> &[Footprint] {
        if self.is_whole_world() { &self.chunks } else { std::slice::from_ref(&self.footprint) }
    }

    /// The cell of a tile, if that is part of it.
    #[inline]
    pub fn cell_of(&self, tile: MapTile) -> Option<IVec2> {
        if let Some(name) = tile.space_name()
            && (name != &**self.space.name()
                || tile.world_cell().is_some() != self.space.is_world())
        {
            return None;
        }
        match tile.world_cell() {
            Some(cell) if self.is_whole_world() => Some(cell),
            Some(cell) => self.footprint.tile_of(cell).map(|_| cell),
            None if self.is_whole_world() => (tile.max_element() <= MAX_COORDINATE as u32 / 2)
                .then(|| self.footprint.cell_of(*tile)),
            None => self.footprint.checked_cell_of(*tile),
        }
    }

    /// The tiles of the cells that `blocks_near` gives for each of its maps.
    pub fn tiles<Blocks: Iterator<Item = (IVec2, u64)>>(
        &self,
        blocks_near: impl Fn(Footprint) -> Blocks,
    ) -> impl Iterator<Item = MapTile> {
        let namer = TileNamer::of(&self.space);
        self.maps().iter().flat_map(move |&map| {
            map.tiles_in(blocks_near(map)).map(move |tile| namer.tile(tile, map.cell_of(tile)))
        })
    }
}

/// The name of a map or a world.
#[derive(Clone, Copy)]
pub(super) struct RegionName<'a> {
    pub text: &'a str,
    /// Without this, a map goes before a world of the same name.
    pub is_world: bool,
}

/// The names as of the last sight update. `Explored` and `VisibleTiles` each have a copy, since a
/// game reads them with no access to the maps.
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
    ambiguity: Option<Ambiguity>,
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
    pub fn set_defaults(&mut self, current: &Current, local_team: Team, spaces: &Spaces) {
        self.local_team = local_team;
        self.ambiguity = None;
        self.current_space = current.space().map(|space| spaces[space].key.clone());
        self.is_current_awaited = false;
        match current {
            Current::Present(scope) if scope.space == SpaceId::OPEN_GROUND => {}
            Current::Present(scope) => {
                self.current_name = spaces.name_of(*scope).clone();
                self.is_current_a_world = scope.map.is_none();
            }
            Current::Absent(name) => {
                self.current_name = name.clone();
                self.is_current_a_world = false;
                self.is_current_awaited = true;
            }
            Current::Ambiguous(ambiguity) => self.ambiguity = Some(ambiguity.clone()),
        }
    }

    /// The name that is given, or else that of the current map. If there is none, the game gets a warning.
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
        let chunks = self.maps.values().filter(|(space, _)| *space == world);
        let mut chunks: Vec<_> = chunks.map(|(_, place)| place.footprint).collect();
        // The order of a hash map must not reach a game that has to be deterministic.
        chunks.sort_unstable_by_key(|chunk| (chunk.offset.y, chunk.offset.x));
        let footprint = Footprint { shape, ..default() };
        Some((world, Region { space: SpaceKey::of_world(name.clone()), footprint, chunks }))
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
