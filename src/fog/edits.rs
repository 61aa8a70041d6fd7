//! Revealing and forgetting tiles, also on a map that is still to come.

use std::{
    hash::{Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use bevy::{platform::collections::HashSet, prelude::*};

use super::{Area, Explored, FogScope, TeamExplored, records::MapRecords};
use crate::{
    geometry::{BitGrid, CellSet},
    map::{Footprint, MapId, Maps},
    sight::Team,
};

/// Edits one team's part of [`Explored`] on one map, or in one world.
///
/// An edit waits for a map that has not spawned yet, or for the first sight update after a load. One
/// that is for a world, or goes by world positions, waits for the next sight update. It is in no
/// save until then.
///
/// In the frame in which a game swaps its map, an edit is for the new map if that has the name of
/// the old one, or if the edit follows an [`Explored::reset`]. The old map then
/// gets the `forget` edits too, but not the `reveal` edits.
#[derive(Debug)]
pub struct ExploredMut<'a> {
    explored: &'a mut Explored,
    scope: FogScope<'a>,
}

impl<'a> ExploredMut<'a> {
    pub(super) fn new(explored: &'a mut Explored, scope: FogScope<'a>) -> Self {
        Self { explored, scope }
    }

    /// Marks tiles as explored, as a magic map does. It shows no targets.
    pub fn reveal(&mut self, area: Area) {
        self.edit(area, true);
    }

    /// Marks tiles as unexplored. Those in sight are explored again by the next sight update.
    pub fn forget(&mut self, area: Area) {
        self.edit(area, false);
    }

    fn edit(&mut self, area: Area, reveals: bool) {
        let FogScope { map, team } = self.scope;
        self.explored.apply(Edit { map: map.map(str::to_owned), team, area, reveals });
    }
}

#[derive(Clone, PartialEq)]
struct Edit {
    map: Option<String>,
    team: Option<Team>,
    area: Area,
    reveals: bool,
}

/// An edit with a NaN equals no other, which only keeps it from being dropped as a repeat.
impl Eq for Edit {}

impl Hash for Edit {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let bits = |position: &Vec2| (position + 0.0).to_array().map(f32::to_bits);
        (&self.map, self.team).hash(hasher);
        match &self.area {
            Area::All => {}
            Area::Rect(a, b) => (a, b).hash(hasher),
            Area::Circle(centre, _) => centre.hash(hasher),
            Area::Tiles(tiles) => tiles.hash(hasher),
            Area::Positions(positions) => positions.iter().for_each(|it| bits(it).hash(hasher)),
            Area::Around(centre, _) => bits(centre).hash(hasher),
        }
    }
}

/// The edits that the next sight update must look at.
#[derive(Clone, Default)]
pub(super) struct Edits {
    /// Those for maps that are not present.
    waiting: Vec<Edit>,
    /// How many of those have been through an update. They come first.
    tried: usize,
    /// Those made since the last update, with the name and size of the map that got each.
    recent: Vec<(Edit, Arc<str>, UVec2)>,
    follow_reset: bool,
    /// One of `waiting` will be made in the next update, so later edits must be made again after it.
    are_overtaking: bool,
    has_new: bool,
    /// Tells the update that these follow from every other, in any app. It is 0 if there is none.
    stamp: usize,
}

impl Edits {
    pub fn after_reset() -> Self {
        Self { follow_reset: true, ..default() }
    }

    /// Whether these are all that was done to `Explored` since the last call, which had the same `stamp`.
    pub fn are_the_only_change(&mut self, stamp: &mut usize) -> bool {
        static NEXT_STAMP: AtomicUsize = AtomicUsize::new(1);
        let are_all = self.has_new && self.stamp == *stamp && *stamp != 0;
        *stamp = NEXT_STAMP.fetch_add(1, Ordering::Relaxed);
        self.stamp = *stamp;
        are_all
    }

    /// For a value that takes the place of another.
    pub fn forget_stamp(&mut self) {
        self.stamp = 0;
    }

    fn wait(&mut self, edit: Edit) {
        // Only the last of equal edits counts, so a game that repeats one does not fill the memory.
        if self.waiting.len() == self.waiting.capacity() {
            let is_new = |later: &mut HashSet<_>, edit| Some(later.insert(edit));
            let mut is_last: Vec<_> = self.waiting.iter().rev().scan(default(), is_new).collect();
            self.tried = is_last.iter().rev().take(self.tried).filter(|&&it| it).count();
            self.waiting.retain(|_| is_last.pop() == Some(true));
            self.waiting.reserve(self.waiting.len());
        }
        self.waiting.push(edit);
    }
}

impl Explored {
    fn apply(&mut self, mut edit: Edit) {
        let (records, name) = (&mut self.records, edit.map.as_deref());
        let team = edit.team.unwrap_or(records.local_team);
        if !team.is_valid() {
            warn_once!("{team:?} is past the limit of {} teams, so it has no fog.", Team::COUNT);
            return;
        }
        edit.team = edit.team.or(self.is_bound.then_some(team));
        self.edits.has_new = true;

        if edit.area.is_by_position() || records.world_in(name).is_some() {
            self.edits.are_overtaking = true;
            return self.edits.wait(edit);
        }

        let id = records.id_of(name);
        let map = match (id, name) {
            (Some(id), _) => records.on_mut(id),
            (None, Some(name)) if self.is_bound => records.absent_mut(name).first_mut(),
            // Between levels, the main map is the one to come.
            _ => None,
        };
        if let Some(map) =
            map.filter(|map| map.shape.is_some() || !matches!(edit.area, Area::Circle(..)))
        {
            let tiles = edit.area.tiles(map.size, map.shape.unwrap_or_default());
            map.get_mut(team).set(&tiles, edit.reveals);
            if id.is_some() && !self.edits.are_overtaking {
                return self.edits.recent.push((edit, map.name.clone(), map.size));
            }
        }
        // The map may yet come with another size. Making the edits again in order does no harm.
        self.edits.wait(edit);
    }

    /// Makes the edits that waited, and moves those that went to a map which was already replaced.
    pub(super) fn finish_edits(&mut self, maps: &Maps, is_replaced: bool) {
        let Edits { mut waiting, mut tried, recent, follow_reset, stamp, .. } =
            std::mem::take(&mut self.edits);
        // An edit that was tried before gives nothing new until a map comes.
        if !maps.added.is_empty() || is_replaced {
            tried = 0;
        }
        let untried = waiting.split_off(tried);
        self.edits.waiting = waiting;
        let mut misplaced = Vec::new();
        for (edit, name, size) in recent {
            let namesake = self.records.id_of(Some(&name)).and_then(|id| self.records.on(id));
            if namesake.map_or(follow_reset, |namesake| namesake.size != size) {
                let old = self.records.absent_mut(&name).iter_mut().filter(|old| old.size == size);
                old.flat_map(|old| old.records_mut()).for_each(|record| record.undo_reveals());
                misplaced.push(edit);
            }
        }
        for edit in misplaced.into_iter().chain(untried) {
            if !self.apply_by_cells(&edit, maps) {
                self.apply(edit);
            }
        }
        let waiting = std::mem::take(&mut self.edits.waiting);
        self.edits = Edits { tried: waiting.len(), waiting, stamp, ..default() };
    }

    /// Makes an edit if it is for a world or goes by positions, and its map is there. Says whether it did.
    fn apply_by_cells(&mut self, edit: &Edit, maps: &Maps) -> bool {
        let named = edit.map.as_deref().map(|name| maps.map_or_world_named(name));
        let Some(scope) = named.unwrap_or(Some(maps.main())).filter(|&it| it != MapId::OPEN_GROUND)
        else {
            return false;
        };
        let (team, is_by_position) =
            (edit.team.unwrap_or(self.records.local_team), edit.area.is_by_position());
        if !team.is_valid() || !is_by_position && maps[scope].world.is_none() {
            return false;
        }
        let is_anywhere = is_by_position && named.is_none();
        for (space, map) in maps.spaces().filter(|&(id, _)| is_anywhere || id == maps[scope].space)
        {
            let mut cells =
                edit.area.cells(map, |position| !is_anywhere || maps.at(position).0 == space);
            let mut set_on =
                |(footprint, records)| set_cells(records, footprint, team, edit, &mut cells);
            let (Some(world), Some(_)) = (&map.name, &map.world) else {
                self.records.on_mut(space).into_iter().for_each(|it| set_on((map.footprint(), it)));
                continue;
            };
            self.records.placed_in_mut(world).for_each(set_on);

            let unloaded = self.unloaded.of_mut(world, team);
            if edit.area == Area::All && !edit.reveals {
                *unloaded = default();
            }
            for (block, word) in cells.pages().values().flat_map(BitGrid::occupied) {
                let [old, walls] = unloaded.words(block);
                unloaded
                    .set_words(block, [if edit.reveals { old | word } else { old & !word }, walls]);
            }
        }
        true
    }
}

/// Makes an edit on those of `cells` that are a map's, and takes them out of the set.
fn set_cells(
    records: &mut MapRecords<TeamExplored>,
    footprint: Footprint,
    team: Team,
    edit: &Edit,
    cells: &mut CellSet,
) {
    if edit.area == Area::All {
        return records
            .get_mut(team)
            .set(&Area::All.tiles(footprint.size, footprint.shape), edit.reveals);
    }
    if !cells.any_near(footprint.cells()) {
        return;
    }
    let area = cells.pages().cells().intersect(footprint.cells());
    let mut tiles = BitGrid::new(footprint.tiles_among(area));
    for (block, word) in tiles.blocks().iter().zip(tiles.words_mut()) {
        *word = footprint.tile_word(block, |block| cells.word(block));
    }
    records.get_mut(team).set(&tiles, edit.reveals);
    for block in area.blocks().iter() {
        if cells.word(block) != 0 {
            cells.set_word(block, cells.word(block) & !footprint.own_cells(block));
        }
    }
}
