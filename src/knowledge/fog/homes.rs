//! Keeps the fog of a named map with that map, wherever it turns up.
//!
//! Fog is stored by space. A named map's *home* is the place that has its fog. When the map comes at
//! another place, its fog is moved there. When another map comes on its home, its fog is first moved
//! to a space of its own:
//!
//! ```text
//! world "vale"                                 space "inn"
//! +------+------+          +------+------+     +------+
//! | inn  | ...  |   then   | barn | ...  |     | inn  |
//! +------+------+          +------+------+     +------+
//! ```

use std::{borrow::Cow, sync::Arc};

use bevy::prelude::*;

use super::{atlas::arrivals, record::SpaceRecord};
use crate::{
    grid::{BitGrid, Bounds, bit_of},
    knowledge::{Explored, KnownCells, Place, TeamRecord, TextureKey, TextureMemory},
    save::LoadError,
    sight::Team,
    space::{Footprint, Map, Space, SpaceKey, Spaces, Spot},
};

#[derive(Clone)]
pub(crate) struct Home {
    pub place: Place,
    /// It came from a save, and its map has not been present since. Outside a world, its shape is
    /// then unknown, and taken to be square.
    pub is_loaded: bool,
}

/// All that was remembered on one place is on another of the same size now.
pub(crate) struct Relocation {
    pub from: Place,
    pub to: Place,
}

impl Relocation {
    /// Moves a spot along if it is on the old place, and gives the cells that it moved by.
    pub fn carry(&self, spot: &mut Spot) -> Option<IVec2> {
        if spot.space != self.from.space {
            return None;
        }
        let shift = self.shift_of(self.from.footprint.shape.lattice().tile_at(spot.point))?;
        *spot = Spot { space: self.to.space.clone(), point: spot.point + shift.as_vec2() };
        Some(shift)
    }

    /// How far a cell has moved, if it was on the old place.
    pub fn shift_of(&self, cell: IVec2) -> Option<IVec2> {
        Some(self.to.footprint.cell_of(self.from.footprint.tile_of(cell)?) - cell)
    }
}

impl SpaceRecord {
    /// The named maps of a world that lie on a part of a footprint.
    fn residents_on(&self, footprint: Footprint) -> Vec<(Arc<str>, Footprint)> {
        let mut found = Vec::new();
        self.residents.for_each_under(footprint.cells(), |_, residents| {
            for resident in residents {
                if resident.1.overlaps(footprint) && !found.contains(resident) {
                    found.push(resident.clone());
                }
            }
        });
        found
    }

    /// What each team knows of the ground of a world that no named map has, if anything, in order.
    pub fn unnamed_ground(&self) -> impl Iterator<Item = (Team, KnownCells)> {
        self.teams.sorted().filter_map(|(team, record)| {
            let mut cells = record.peek().into_owned();
            for (covered, residents) in self.residents.pages() {
                for (_, footprint) in residents {
                    for block in footprint.cells().intersect(covered).blocks().iter() {
                        cells.remove(block, footprint.own_cells(block));
                    }
                }
            }
            (!cells.explored.is_empty()).then_some((team, cells))
        })
    }
}

impl TeamRecord {
    /// The explored tiles of a place, its remembered walls, and its unsurveyed tiles. `None` if none is explored.
    pub fn tiles_on(&self, Place { space, footprint }: &Place) -> Option<[BitGrid; 3]> {
        // A world is read once for each of its maps, so it is worth unpacking for good.
        let cells = if space.is_world() { Cow::Borrowed(self.cells()) } else { self.peek() };
        let tiles = [&cells.explored, &cells.walls, &cells.unsurveyed].map(|set| {
            if set.is_empty() {
                return BitGrid::default();
            }
            BitGrid::from_words(footprint.tiles(), |block| {
                footprint.tile_word(block, |at| set.word(at))
            })
        });
        (!tiles[0].is_empty()).then_some(tiles)
    }
}

impl KnownCells {
    /// Adds what [`Explored::tiles_on`] gave, on a footprint of the same size.
    pub fn add_tiles(&mut self, footprint: Footprint, tiles: &[BitGrid; 3]) {
        for (block, explored) in
            footprint.part_of(|block| footprint.cell_word(block, |at| tiles[0].word(at)))
        {
            let [walls, unsurveyed] =
                [&tiles[1], &tiles[2]].map(|grid| footprint.cell_word(block, |at| grid.word(at)));
            self.add(block, [explored, walls, unsurveyed]);
        }
    }
}

impl Explored {
    pub(crate) fn home_of(&self, name: &str, size: UVec2) -> Option<&Home> {
        self.homes.get(name)?.iter().find(|home| home.place.footprint.size == size)
    }

    /// The size that a named map had when it was last present.
    pub(crate) fn last_size_of(&self, name: &str) -> Option<UVec2> {
        Some(self.homes.get(name)?.first()?.place.footprint.size)
    }

    /// In an order that does not depend on the past.
    pub(crate) fn sorted_homes(&self) -> Vec<(&Arc<str>, &Home)> {
        let all =
            self.homes.iter().flat_map(|(name, homes)| homes.iter().map(move |home| (name, home)));
        let mut all: Vec<_> = all.collect();
        all.sort_unstable_by_key(|&(name, home)| (name, home.place.footprint.size.to_array()));
        all
    }

    /// [`TeamRecord::tiles_on`] for each team that has explored any of a place, in order.
    pub(crate) fn tiles_on(&self, place: &Place) -> impl Iterator<Item = (Team, [BitGrid; 3])> {
        let teams = self.record(&place.space).into_iter().flat_map(|record| record.teams.sorted());
        teams.filter_map(|(team, known)| Some((team, known.tiles_on(place)?)))
    }

    /// Whether a named map could lie on a place without covering another.
    pub(crate) fn is_vacant(&self, place: &Place) -> bool {
        self.record(&place.space)
            .is_none_or(|record| record.residents_on(place.footprint).is_empty())
    }

    /// The name must have no home of that size yet. Until a map is present, the current one is that with
    /// the default name, or else the first.
    pub(crate) fn add_home(&mut self, name: Arc<str>, home: Home) {
        if !self.is_bound && (self.homes.is_empty() || name.is_empty()) {
            self.atlas.current_name = name.clone();
        }
        let Place { space, footprint } = &home.place;
        if space.is_world() {
            let residents = &mut self.record_under(&home.place).residents;
            residents.cover(
                footprint.cells(),
                |_| Vec::new(),
                |page| page.push((name.clone(), *footprint)),
            );
        }
        let homes = self.homes.entry(name).or_default();
        homes.insert(if home.is_loaded { homes.len() } else { 0 }, home);
    }

    /// Gives a team the record that a save has for a space.
    pub(crate) fn load_record(&mut self, space: &SpaceKey, team: Team, known: TeamRecord) {
        let record = self.record_mut(space, space.size().map(Bounds::of_size));
        record.is_unmet = true;
        record.teams.get_or_make(team, || Arc::new(known));
    }

    pub(super) fn take_home(&mut self, name: &str, size: UVec2) -> Option<Home> {
        let homes = self.homes.get_mut(name)?;
        let home = homes.remove(homes.iter().position(|home| home.place.footprint.size == size)?);
        if homes.is_empty() {
            self.homes.remove(name);
        }
        let footprint = home.place.footprint;
        if let Some(record) = self.records.get_mut(&home.place.space) {
            record.residents.for_each_under_mut(footprint.cells(), |_, page| {
                page.retain(|(resident, place)| **resident != *name || *place != footprint);
            });
        }
        Some(home)
    }

    /// Gives each map that came its fog. With `is_replaced`, this value has followed no map so far.
    pub(super) fn follow_maps(
        &mut self,
        spaces: &Spaces,
        is_replaced: bool,
        moves: &mut Vec<Relocation>,
    ) {
        self.atlas.follow(spaces, is_replaced);
        self.is_bound = true;
        self.mismatches.retain(|mismatch| {
            let LoadError::WrongSize { map, actual, .. } = mismatch else { return false };
            spaces.map_named(map).is_some_and(|map| spaces[map].footprint.size == *actual)
        });
        for &id in &spaces.removed_maps {
            self.drop_home_if_unexplored(&spaces[id]);
        }
        for (id, space) in spaces.iter() {
            if is_replaced || spaces.added_spaces.contains(&id) {
                self.meet_space(space, spaces, moves);
            }
        }
        for map in arrivals(spaces, is_replaced) {
            self.check_size(map);
            let place = Place::of(map, spaces);
            let home = self.take_home(&map.name, map.footprint.size);
            self.evict_from(&place, moves);
            if let Some(home) = home {
                self.relocate(&home, &place, moves);
            }
            if map.is_named {
                self.add_home(map.name.clone(), Home { place, is_loaded: false });
            }
        }
    }

    fn drop_home_if_unexplored(&mut self, map: &Map) {
        let size = map.footprint.size;
        if self.home_of(&map.name, size).is_some_and(|home| !self.has_fog_on(&home.place))
            && let Some(home) = self.take_home(&map.name, size)
            && !home.place.space.is_world()
        {
            self.records.remove(&home.place.space);
        }
    }

    /// Moves the fog of each named map that lies on a place to a space of its own.
    fn evict_from(&mut self, place: &Place, moves: &mut Vec<Relocation>) {
        let Some(record) = self.record(&place.space) else { return };
        for (name, Footprint { size, shape, .. }) in record.residents_on(place.footprint) {
            let Some(home) = self.take_home(&name, size) else { continue };
            let own = Place::of_own(name.clone(), size, shape);
            self.relocate(&home, &own, moves);
            self.add_home(name, Home { place: own, ..home });
        }
    }

    fn relocate(&mut self, home: &Home, to: &Place, moves: &mut Vec<Relocation>) {
        let from = &home.place;
        let has_same_cells = from.space == to.space
            && from.footprint.offset == to.footprint.offset
            && from.footprint.shape.is_sheared_like(to.footprint.shape);
        if has_same_cells {
            return;
        }
        let mut relocation = Relocation { from: from.clone(), to: to.clone() };
        let tiles: Vec<_> = self.tiles_on(from).collect();
        let terrain_of = |team| {
            self.cells_of(&from.space, team)
                .map(|cells| cells.terrain.among(from.footprint.blocks()))
        };
        let terrains: Vec<_> =
            tiles.iter().map(|&(team, _)| terrain_of(team).unwrap_or_default()).collect();
        let textures = self.clear(&relocation);

        let record = self.record_under(to);
        Arc::make_mut(&mut record.textures).extend(textures);
        for ((team, tiles), terrain) in tiles.into_iter().zip(terrains) {
            let cells = record.team_mut(team).cells_mut();
            cells.add_tiles(to.footprint, &tiles);
            for (old_cell, kind) in terrain {
                let cell = old_cell + relocation.shift_of(old_cell).unwrap_or_default();
                cells.terrain.set(cell >> 3, bit_of(cell), kind);
            }
        }
        // The other memories always had the cells of a loaded map's real shape.
        if home.is_loaded && !from.space.is_world() {
            relocation.from.footprint.shape = to.footprint.shape;
        }
        if relocation.from != relocation.to {
            moves.push(relocation);
        }
    }

    /// Forgets the old place of a relocation, and gives its textures with their new keys.
    fn clear(&mut self, relocation: &Relocation) -> Vec<(TextureKey, TextureMemory)> {
        let Place { space, footprint } = &relocation.from;
        let Some(record) = self.records.get_mut(space) else { return Vec::new() };
        let mut moved = Vec::new();
        Arc::make_mut(&mut record.textures).retain(|key, memory| {
            let Some(shift) = relocation.shift_of(key.cell) else { return true };
            moved.push((TextureKey { cell: key.cell + shift, ..*key }, memory.clone()));
            false
        });
        if !space.is_world() {
            self.records.remove(space);
            return moved;
        }
        for (_, known) in record.teams.iter_mut() {
            let cells = Arc::make_mut(known).cells_mut();
            for (block, own) in footprint.blocks() {
                cells.remove(block, own);
            }
        }
        moved
    }

    fn check_size(&mut self, map: &Map) {
        let actual = map.footprint.size;
        if self.home_of(&map.name, actual).is_some() {
            return;
        }
        for home in self.homes.get(&map.name).into_iter().flatten().filter(|home| home.is_loaded) {
            let saved = home.place.footprint.size;
            let mismatch = LoadError::WrongSize { map: map.name.to_string(), saved, actual };
            if !self.mismatches.contains(&mismatch) {
                warn!("A load was incomplete: {mismatch}.");
                self.mismatches.push(mismatch);
            }
        }
    }

    /// Deals with a save in which this space was a map and is a world now, or the reverse.
    fn meet_space(&mut self, space: &Space, spaces: &Spaces, moves: &mut Vec<Relocation>) {
        let name = space.key.name();
        let is_in_save = match self.records.get_mut(&space.key) {
            Some(record) => {
                record.is_unmet = false;
                record.teams.iter().next().is_some()
            }
            None => false,
        };
        let other_kind = match space.is_world() {
            true => self.last_size_of(name).map(|size| SpaceKey::of_map(name.clone(), size)),
            false => Some(SpaceKey::of_world(name.clone())),
        };
        let Some(other_kind) = other_kind.filter(|key| !is_in_save && spaces.find(key).is_none())
        else {
            return;
        };
        if !self
            .records
            .get_mut(&other_kind)
            .is_some_and(|record| std::mem::take(&mut record.is_unmet))
        {
            return;
        }

        if let Some(footprint) = footprint_of_world(space, spaces)
            && other_kind.size() == Some(footprint.size)
            && let Some(home) = self.take_home(name, footprint.size)
        {
            return self.relocate(&home, &Place { space: space.key.clone(), footprint }, moves);
        }
        let [saved, actual] = if space.is_world() { ["map", "world"] } else { ["world", "map"] };
        warn!(
            "The loaded fog of {name:?} is for a {saved}, but that is a {actual} now, so it is kept and not \
             applied. A map with a `SightMap::named` keeps its fog inside a world and outside one."
        );
    }
}

/// The rectangle of tiles around all that is loaded of a world.
fn footprint_of_world(space: &Space, spaces: &Spaces) -> Option<Footprint> {
    let shape = space.layout.shape();
    let chunks =
        spaces.maps().filter(|(_, map)| space.is_world() && spaces[map.space].key == space.key);
    let corners = chunks.flat_map(|(_, map)| {
        [UVec2::ZERO, map.footprint.size - 1].map(|tile| map.footprint.cell_of(tile))
    });
    let tiles = Bounds::enclosing(corners.map(|cell| shape.tile_at(cell)));
    (!tiles.is_empty()).then(|| Footprint::of_tiles(tiles, shape))
}
