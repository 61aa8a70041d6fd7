//! Keeps the fog of a named map with that map, wherever it turns up.
//!
//! When a named map comes at a place that is not its [`Home`], its fog is moved there. When another map comes on
//! its home, its fog is first moved to a space of its own:
//!
//! ```text
//! world "vale"                                 space "inn"
//! +------+------+          +------+------+     +------+
//! | inn  | ...  |   then   | barn | ...  |     | inn  |
//! +------+------+          +------+------+     +------+
//! ```
//!
//! Each move is listed as a [`Relocation`], so that the other memories can move too.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Explored, Home, record::Resident};
use crate::{
    grid::{Bounds, bit_of},
    knowledge::{Place, TextureKey, TextureMemory, fog::atlas::arrivals},
    save::LoadError,
    space::{Footprint, Map, Space, SpaceKey, Spaces, Spot},
};

/// Says that all that was remembered on one place is now on another place of the same size.
pub(crate) struct Relocation {
    pub from: Place,
    pub to: Place,
}

impl Relocation {
    /// Moves a spot along if it is on the old place, and returns how far it moved, in cells.
    pub fn carry(&self, spot: &mut Spot) -> Option<IVec2> {
        if spot.space != self.from.space {
            return None;
        }
        let cell = self.from.footprint.shape.lattice().cell_at(spot.point);
        let shift = self.shift_of(cell)?;
        *spot = Spot { space: self.to.space.clone(), point: spot.point + shift.as_vec2() };
        Some(shift)
    }

    /// How far a cell has moved, if it was on the old place.
    pub fn shift_of(&self, cell: IVec2) -> Option<IVec2> {
        let tile = self.from.footprint.tile_of(cell)?;
        Some(self.to.footprint.cell_of(tile) - cell)
    }
}

impl Explored {
    /// Moves the fog of each map that came onto that map. With `is_replaced`, every map counts as one that came.
    pub(crate) fn follow_maps(
        &mut self,
        spaces: &Spaces,
        is_replaced: bool,
        moves: &mut Vec<Relocation>,
    ) {
        self.atlas.follow(spaces, is_replaced);
        self.is_bound = true;

        // A mismatch lasts only while the map of the wrong size is present.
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

    /// Lets a map that has gone leave nothing behind, if nobody has explored it.
    fn drop_home_if_unexplored(&mut self, map: &Map) {
        let size = map.footprint.size;
        let Some(home) = self.home_of(&map.name, size) else { return };
        if self.has_fog_on(&home.place) {
            return;
        }
        if let Some(home) = self.take_home(&map.name, size)
            && !home.place.space.is_world()
        {
            self.records.remove(&home.place.space);
        }
    }

    /// Moves the fog of each named map that lies on a place to a space of its own.
    fn evict_from(&mut self, place: &Place, moves: &mut Vec<Relocation>) {
        let Some(record) = self.record(&place.space) else { return };
        for Resident { name, footprint } in record.residents_on(place.footprint) {
            let Footprint { size, shape, .. } = footprint;
            let Some(home) = self.take_home(&name, size) else { continue };
            let own = Place::of_own(name.clone(), size, shape);
            self.relocate(&home, &own, moves);
            self.add_home(name, Home { place: own, ..home });
        }
    }

    /// Moves the explored cells, walls, terrain and textures of a home to another place.
    fn relocate(&mut self, home: &Home, to: &Place, moves: &mut Vec<Relocation>) {
        let from = &home.place;
        let has_same_cells = from.space == to.space
            && from.footprint.offset == to.footprint.offset
            && from.footprint.shape.is_sheared_like(to.footprint.shape);
        if has_same_cells {
            return;
        }

        // Read everything first, since the two places may overlap.
        let mut relocation = Relocation { from: from.clone(), to: to.clone() };
        let mut by_team = Vec::new();
        for (team, tiles) in self.tiles_on(from) {
            let terrain = match self.cells_of(&from.space, team) {
                Some(cells) => cells.terrain.among(from.footprint.blocks()),
                None => Vec::new(),
            };
            by_team.push((team, tiles, terrain));
        }
        let textures = self.clear_old_place(&relocation);

        let record = self.record_for_place_mut(to);
        Arc::make_mut(&mut record.textures).extend(textures);
        for (team, tiles, terrain) in by_team {
            let cells = record.team_mut(team).cells_mut();
            cells.add_tiles(to.footprint, &tiles);
            for (old_cell, kind) in terrain {
                let cell = old_cell + relocation.shift_of(old_cell).unwrap_or_default();
                cells.terrain.set(cell >> 3, bit_of(cell), kind);
            }
        }

        // Loaded fog is taken to be square until its map comes. The other memories were saved in the
        // cells of the map's real shape, so they must not be converted.
        if home.is_loaded && !from.space.is_world() {
            relocation.from.footprint.shape = to.footprint.shape;
        }
        if relocation.from != relocation.to {
            moves.push(relocation);
        }
    }

    /// Forgets the old place of a relocation, and returns its textures with their new keys.
    fn clear_old_place(&mut self, relocation: &Relocation) -> Vec<(TextureKey, TextureMemory)> {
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

    /// Warns if a save has fog for the name of a map, but only for another size.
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

    /// Handles a space that came. A save may have it as a map although it is a world now, or the reverse.
    fn meet_space(&mut self, space: &Space, spaces: &Spaces, moves: &mut Vec<Relocation>) {
        if let Some(record) = self.records.get_mut(&space.key) {
            record.awaits_space = false;
            let has_teams = record.teams.iter().next().is_some();
            if has_teams {
                return;
            }
        }

        // Look for loaded fog of the same name and the other kind, which no space has claimed.
        let name = space.key.name();
        let other_kind = if space.is_world() {
            let Some(size) = self.last_size_of(name) else { return };
            SpaceKey::of_map(name.clone(), size)
        } else {
            SpaceKey::of_world(name.clone())
        };
        if spaces.find(&other_kind).is_some() {
            return;
        }
        let Some(record) = self.records.get_mut(&other_kind) else { return };
        if !record.awaits_space {
            return;
        }
        record.awaits_space = false;

        // The fog of a map fits a world whose loaded chunks have the same size together.
        if let Some(footprint) = footprint_of_world(space, spaces)
            && other_kind.size() == Some(footprint.size)
            && let Some(home) = self.take_home(name, footprint.size)
        {
            self.relocate(&home, &Place { space: space.key.clone(), footprint }, moves);
            return;
        }

        let saved = if space.is_world() { "map" } else { "world" };
        let actual = if space.is_world() { "world" } else { "map" };
        warn!(
            "The loaded fog of {name:?} is for a {saved}, but that is a {actual} now, so it is kept and not \
             applied. A map with a `SightMap::named` keeps its fog inside a world and outside one."
        );
    }
}

/// The rectangle of tiles around all that is loaded of a world, or `None` if the space is no world or is empty.
fn footprint_of_world(space: &Space, spaces: &Spaces) -> Option<Footprint> {
    if !space.is_world() {
        return None;
    }
    let shape = space.layout.shape();
    let mut corners = Vec::new();
    for (_, map) in spaces.maps() {
        if spaces[map.space].key == space.key {
            corners.push(shape.tile_at(map.footprint.cell_of(UVec2::ZERO)));
            corners.push(shape.tile_at(map.footprint.cell_of(map.footprint.size - 1)));
        }
    }

    let tiles = Bounds::enclosing(corners);
    if tiles.is_empty() { None } else { Some(Footprint::of_tiles(tiles, shape)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sight::Team;

    /// The place of the inn in the picture: 4 × 4 tiles from the cell (8, 0) of the world.
    fn inn_in_vale() -> Place {
        let footprint = Footprint { size: uvec2(4, 4), offset: ivec2(8, 0), ..default() };
        Place { space: SpaceKey::of_world("vale"), footprint }
    }

    fn inn_alone() -> Place {
        Place::of_own("inn".into(), uvec2(4, 4), default())
    }

    #[test]
    fn a_map_that_is_covered_takes_its_fog_to_a_space_of_its_own() {
        let mut explored = Explored::default();
        explored.add_home("inn".into(), Home { place: inn_in_vale(), is_loaded: false });
        let on_inn = ivec2(9, 2);
        let beside_inn = ivec2(12, 2);
        let known = explored.record_for_place_mut(&inn_in_vale()).team_mut(Team(0));
        known.edit(ivec2(1, 0), bit_of(on_inn) | bit_of(beside_inn), true);

        let mut moves = Vec::new();
        explored.evict_from(&inn_in_vale(), &mut moves);

        let vale = &explored.cells_of(&inn_in_vale().space, Team(0)).unwrap().explored;
        assert!(!vale.contains(on_inn) && vale.contains(beside_inn));
        let inn = &explored.cells_of(&inn_alone().space, Team(0)).unwrap().explored;
        assert!(inn.contains(ivec2(1, 2)) && inn.count() == 1);
        assert!(explored.is_vacant(&inn_in_vale()));
        assert_eq!(moves.len(), 1);
    }

    #[test]
    fn only_a_spot_on_the_old_place_is_carried_along() {
        let relocation = Relocation { from: inn_in_vale(), to: inn_alone() };
        let mut on_inn = Spot { space: inn_in_vale().space, point: vec2(9.25, 2.0) };
        assert_eq!(relocation.carry(&mut on_inn), Some(ivec2(-8, 0)));
        assert_eq!(on_inn, Spot { space: inn_alone().space, point: vec2(1.25, 2.0) });

        let mut beside_inn = Spot { space: inn_in_vale().space, point: vec2(12.0, 2.0) };
        assert_eq!(relocation.carry(&mut beside_inn), None);
    }
}
