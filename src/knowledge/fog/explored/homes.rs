//! Where the fog of each named map is stored, and how it is read as the tiles of that map.
//!
//! Fog is stored by space, and a named map can turn up in any space. Its *home* is the place that has its fog now.
//! A world also lists the named maps that have their home in it, as its *residents*.

use std::{borrow::Cow, sync::Arc};

use bevy::prelude::*;

use super::{SpaceRecord, record::Resident};
use crate::{
    grid::{BitGrid, Bounds, SparseSet},
    knowledge::{Explored, KnownCells, Place, TeamRecord},
    sight::Team,
    space::{Footprint, SpaceKey},
};

/// The place that has the fog of a named map.
#[derive(Clone)]
pub(crate) struct Home {
    pub place: Place,
    /// The home came from a save, and its map has not been present since. Outside a world, the shape of
    /// the map is then unknown, and taken to be square.
    pub is_loaded: bool,
}

impl SpaceRecord {
    /// The named maps of a world that lie on a part of a footprint.
    pub(super) fn residents_on(&self, footprint: Footprint) -> Vec<Resident> {
        let mut found = Vec::new();
        self.residents.for_each_under(footprint.cells(), |_, residents| {
            for resident in residents {
                if resident.footprint.overlaps(footprint) && !found.contains(resident) {
                    found.push(resident.clone());
                }
            }
        });
        found
    }

    /// What each team knows of a world outside its named maps, in order. Teams that know nothing there are left out.
    pub fn unnamed_ground(&self) -> impl Iterator<Item = (Team, KnownCells)> {
        self.teams.sorted().filter_map(|(team, record)| {
            let mut cells = record.peek().into_owned();
            for (covered, residents) in self.residents.pages() {
                for Resident { footprint, .. } in residents {
                    for block in footprint.cells().intersect(covered).blocks().iter() {
                        cells.remove(block, footprint.own_cells(block));
                    }
                }
            }
            if cells.explored.is_empty() { None } else { Some((team, cells)) }
        })
    }
}

impl TeamRecord {
    /// Returns the explored tiles of a place, its remembered walls and its unsurveyed tiles, or `None` if no
    /// tile is explored.
    pub fn tiles_on(&self, Place { space, footprint }: &Place) -> Option<[BitGrid; 3]> {
        // A world is read once for each of its maps, so it is worth unpacking for good.
        let cells = if space.is_world() { Cow::Borrowed(self.cells()) } else { self.peek() };
        let to_tiles = |set: &SparseSet| {
            if set.is_empty() {
                return BitGrid::default();
            }
            BitGrid::from_words(footprint.tiles(), |block| {
                footprint.tile_word(block, |at| set.word(at))
            })
        };

        let explored = to_tiles(&cells.explored);
        if explored.is_empty() {
            return None;
        }
        Some([explored, to_tiles(&cells.walls), to_tiles(&cells.unsurveyed)])
    }
}

impl KnownCells {
    /// Adds the tiles that [`TeamRecord::tiles_on`] returned, on a footprint of the same size.
    pub fn add_tiles(&mut self, footprint: Footprint, tiles: &[BitGrid; 3]) {
        let [explored, walls, unsurveyed] = tiles;
        let to_cells = |tiles: &BitGrid, block| footprint.cell_word(block, |at| tiles.word(at));
        for (block, cells) in footprint.part_of(|block| to_cells(explored, block)) {
            self.add(block, [cells, to_cells(walls, block), to_cells(unsurveyed, block)]);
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

    /// Every home, sorted by name and then by size.
    pub(crate) fn sorted_homes(&self) -> Vec<(&Arc<str>, &Home)> {
        let mut all = Vec::new();
        for (name, homes) in &self.homes {
            all.extend(homes.iter().map(|home| (name, home)));
        }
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

    /// Records where the fog of a named map lies. The name must have no home of that size yet.
    pub(crate) fn add_home(&mut self, name: Arc<str>, home: Home) {
        // Until a map is present, the current map is the one with the default name, or else the first.
        if !self.is_bound && (self.homes.is_empty() || name.is_empty()) {
            self.atlas.current_name = name.clone();
        }

        let Place { space, footprint } = &home.place;
        if space.is_world() {
            let residents = &mut self.record_for_place_mut(&home.place).residents;
            residents.cover(
                footprint.cells(),
                |_| Vec::new(),
                |page| page.push(Resident { name: name.clone(), footprint: *footprint }),
            );
        }

        // The size that was last present comes first.
        let homes = self.homes.entry(name).or_default();
        if home.is_loaded {
            homes.push(home);
        } else {
            homes.insert(0, home);
        }
    }

    /// Gives a team the record that a save has for a space.
    pub(crate) fn load_record(&mut self, space: &SpaceKey, team: Team, known: TeamRecord) {
        let record = self.record_mut(space, space.size().map(Bounds::of_size));
        record.awaits_space = true;
        record.teams.get_or_make(team, || Arc::new(known));
    }

    /// Removes and returns the home of a named map. Its fog stays where it is.
    pub(super) fn take_home(&mut self, name: &str, size: UVec2) -> Option<Home> {
        let homes = self.homes.get_mut(name)?;
        let index = homes.iter().position(|home| home.place.footprint.size == size)?;
        let home = homes.remove(index);
        if homes.is_empty() {
            self.homes.remove(name);
        }

        let footprint = home.place.footprint;
        if let Some(record) = self.records.get_mut(&home.place.space) {
            record.residents.for_each_under_mut(footprint.cells(), |_, page| {
                page.retain(|resident| *resident.name != *name || resident.footprint != footprint);
            });
        }
        Some(home)
    }
}
