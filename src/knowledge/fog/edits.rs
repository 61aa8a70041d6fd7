//! Revealing and forgetting tiles, also on a map that is still to come.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use bevy::{platform::collections::HashSet, prelude::*};

use super::{area::Canvas, atlas::RegionName, record::SpaceRecord};
use crate::{
    knowledge::{Area, Explored, FogScope, Home},
    obstacles::Terrain,
    sight::{Current, SightError, Team},
    space::{Footprint, MapOrWorld, Space, SpaceId, SpaceKey, Spaces},
};

/// Edits one team's part of [`Explored`] on one map, or in one world.
///
/// An edit waits for a map that has not spawned yet, or for the first sight update after a load. One
/// that is for a world, or goes by world positions, waits for the next sight update. A save
/// has the edits that still wait. In the frame in which the player takes the stairs, name the map.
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
        self.edit(area, true, None);
    }

    /// Marks tiles as unexplored. Those in sight are explored again by the next sight update.
    pub fn forget(&mut self, area: Area) {
        self.edit(area, false, None);
    }

    /// Reveals tiles as floor of some kind, from a plan that you have, as a map station does. It works on
    /// ground that is not loaded.
    ///
    /// It changes only unexplored tiles, and the team believes it until it sees them.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn use_map_station(explored: &mut Explored, walls: Vec<Vec2>, floor: Vec<Vec2>) {
    ///     let mut caves = explored.of_mut("caves");
    ///     caves.chart_walls(Area::Positions(walls));
    ///     caves.chart_floor(Area::Positions(floor), Terrain::PLAIN);
    /// }
    /// ```
    #[doc(alias = "map station")]
    pub fn chart_floor(&mut self, area: Area, terrain: Terrain) {
        self.edit(area, true, Some(Charted { is_wall: false, terrain }));
    }

    /// The same as [`chart_floor`](Self::chart_floor), for walls.
    pub fn chart_walls(&mut self, area: Area) {
        self.edit(area, true, Some(Charted { is_wall: true, terrain: Terrain::PLAIN }));
    }

    fn edit(&mut self, area: Area, reveals: bool, charted: Option<Charted>) {
        for (own_scope, area) in area.split_by_map(&self.explored.atlas) {
            let FogScope { map, is_world, .. } =
                if own_scope.map.is_some() { own_scope } else { self.scope };
            let floor = self.explored.atlas.current_space.clone();
            let map = map.map(str::to_owned);
            self.explored.apply(Edit {
                map,
                is_world,
                floor,
                team: self.scope.team,
                area,
                reveals,
                charted,
            });
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Edit {
    pub map: Option<String>,
    /// That name is known to be a world's.
    pub is_world: bool,
    /// The space that was current when the game made it.
    pub floor: Option<SpaceKey>,
    /// `None` is the team that will be the local one.
    pub team: Option<Team>,
    pub area: Area,
    pub reveals: bool,
    /// Without it, what is revealed is learnt from the map.
    pub charted: Option<Charted>,
}

/// What a plan says that some tiles are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Charted {
    pub is_wall: bool,
    pub terrain: Terrain,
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
            Area::Positions(positions) => {
                positions.iter().for_each(|position| bits(position).hash(hasher))
            }
            Area::Around(centre, _) => bits(centre).hash(hasher),
        }
    }
}

/// The edits that the next sight update must look at.
#[derive(Clone, Default)]
pub(super) struct PendingEdits {
    /// Those that could not be made yet, or not for sure.
    waiting: Vec<Edit>,
    /// How many of those have been through an update. They come first.
    tried_count: usize,
    /// Those made since the last update, with the name and size of the map that got each.
    recent: Vec<(Edit, Arc<str>, UVec2)>,
    /// One of `waiting` will be made in the next update, so later edits must be made again after it.
    are_overtaking: bool,
    pub follow_reset: bool,
    pub has_new: bool,
}

impl PendingEdits {
    pub fn after_reset() -> Self {
        Self { follow_reset: true, ..default() }
    }

    /// Those that are for one team.
    pub fn of_team(&self, team: Team) -> Self {
        let waiting = self
            .waiting
            .iter()
            .filter(|edit| edit.team.is_none_or(|own| own == team))
            .cloned()
            .collect();
        Self {
            waiting,
            are_overtaking: self.are_overtaking,
            follow_reset: self.follow_reset,
            has_new: true,
            ..default()
        }
    }

    fn wait(&mut self, edit: Edit) {
        if self.waiting.len() == self.waiting.capacity() {
            self.remove_duplicates();
            self.waiting.reserve(self.waiting.len());
        }
        self.waiting.push(edit);
    }

    /// Keeps only the last of equal edits, so that a game that repeats one does not fill the memory.
    fn remove_duplicates(&mut self) {
        let mut later = HashSet::new();
        let mut kept = Vec::new();
        let mut tried_count = 0;
        for (index, edit) in self.waiting.iter().enumerate().rev() {
            if later.insert(edit) {
                kept.push(edit.clone());
                tried_count += usize::from(index < self.tried_count);
            }
        }
        drop(later);
        kept.reverse();
        self.waiting = kept;
        self.tried_count = tried_count;
    }
}

impl Edit {
    fn name(&self) -> Option<RegionName<'_>> {
        Some(RegionName { text: self.map.as_deref()?, is_world: self.is_world })
    }

    fn make_on(&self, record: &mut SpaceRecord, team: Team, canvas: &Canvas) {
        let known = record.team_mut(team);
        self.area.for_each_block(canvas, &mut |block, cells| match self.charted {
            Some(charted) => known.chart(block, cells, charted),
            None => known.edit(block, cells, self.reveals),
        });
    }
}

impl Explored {
    /// Whether the game has reset it since the last update.
    pub(crate) fn is_reset_pending(&self) -> bool {
        self.edits.follow_reset
    }

    /// The edits that are still to be made, in order.
    pub(crate) fn waiting_edits(&self) -> &[Edit] {
        &self.edits.waiting
    }

    /// Makes an edit now if its map is known, and has it wait if that is not for sure.
    pub(crate) fn apply(&mut self, mut edit: Edit) {
        let team = edit.team.unwrap_or(self.atlas.local_team);
        if !team.is_valid() {
            warn_once!("{team:?} is past the limit of {} teams, so it has no fog.", Team::COUNT);
            return;
        }
        if self.is_bound {
            edit.team = Some(team);
        }
        self.edits.has_new = true;

        if edit.map.is_none() && self.atlas.is_current_awaited {
            edit.map = Some(self.atlas.current_name.to_string());
        }
        if edit.area.is_by_position() {
            self.edits.are_overtaking = true;
            return self.edits.wait(edit);
        }
        let Some(name) = self.atlas.name_or_current(edit.name()) else { return };
        if name.is_world || self.atlas.is_world(name) {
            self.edits.are_overtaking = true;
            return self.edits.wait(edit);
        }

        if let Some((name, _, place)) = self.atlas.map(name.text) {
            let name = name.clone();
            let place = place.clone();
            let layout = self.atlas.wrapping_layout(&name);
            let canvas = Canvas {
                footprint: place.footprint,
                layout: layout.as_ref().map(|layout| (layout, NOWHERE)),
            };
            edit.make_on(self.record_under(&place), team, &canvas);
            if !self.edits.are_overtaking {
                return self.edits.recent.push((edit, name, place.footprint.size));
            }
        } else if let Some(home) =
            edit.map.as_deref().and_then(|name| self.homes.get(name)?.first()).cloned()
        {
            // A circle depends on the shape of the map.
            if self.is_bound && !(home.is_loaded && matches!(edit.area, Area::Circle(..))) {
                let canvas = Canvas { footprint: home.place.footprint, layout: None };
                edit.make_on(self.record_under(&home.place), team, &canvas);
            }
        }
        // The map may yet come with another size. Making the edits again in order does no harm.
        self.edits.wait(edit);
    }

    /// Makes the edits that waited, and moves those that went to a map which was already replaced.
    pub(super) fn finish_edits(&mut self, spaces: &Spaces, current: &Current, is_replaced: bool) {
        let PendingEdits { mut waiting, tried_count, recent, follow_reset, .. } =
            std::mem::take(&mut self.edits);
        // An edit that was tried before gives nothing new until a map comes.
        let may_work_now = is_replaced || !spaces.added_maps.is_empty();
        let untried = waiting.split_off(if may_work_now { 0 } else { tried_count });
        self.edits.waiting = waiting;

        let mut misplaced = Vec::new();
        for (edit, name, size) in recent {
            let is_for_next_map = match self.atlas.map(&name) {
                Some((_, _, namesake)) => namesake.footprint.size != size,
                None => follow_reset,
            };
            if is_for_next_map {
                self.undo_reveals(&name, size);
                misplaced.push(edit);
            } else if edit.map.is_none()
                && name != self.atlas.current_name
                && self.atlas.map(&name).is_some()
            {
                warn_about_stairs(&self.atlas.current_name);
            }
        }
        for edit in misplaced.into_iter().chain(untried) {
            // An edit stays on the floor that it was made on, unless the game is starting anew.
            let old_floor = edit.floor.as_ref().and_then(|key| spaces.find(key)).filter(|&old| {
                !follow_reset && old != SpaceId::OPEN_GROUND && Some(old) != current.space()
            });
            let floor = old_floor.map(|old| Current::Present(spaces.all_of(old)));
            if floor.is_some() && edit.map.is_none() && !edit.area.is_by_position() {
                warn_about_stairs(&self.atlas.current_name);
            }
            if !self.apply_to_spaces(&edit, spaces, floor.as_ref().unwrap_or(current)) {
                self.apply(edit);
            }
        }
        let waiting = std::mem::take(&mut self.edits.waiting);
        self.edits = PendingEdits { tried_count: waiting.len(), waiting, ..default() };
    }

    fn undo_reveals(&mut self, name: &str, size: UVec2) {
        let Some(Home { place, .. }) = self.home_of(name, size).cloned() else { return };
        for (_, known) in self.record_under(&place).teams.iter_mut() {
            Arc::make_mut(known).undo_reveals(place.footprint);
        }
    }

    /// Makes an edit if it is for a world or goes by positions, and its map is there. Says whether it did.
    fn apply_to_spaces(&mut self, edit: &Edit, spaces: &Spaces, current: &Current) -> bool {
        let team = edit.team.unwrap_or(self.atlas.local_team);
        let is_by_position = edit.area.is_by_position();
        if !team.is_valid() || spaces.iter().next().is_none() {
            return false;
        }
        if is_by_position && edit.map.is_none() && !matches!(current, Current::Absent(_)) {
            self.edit_by_position(edit, team, spaces, current.space());
            return true;
        }

        let scope = match edit.name() {
            Some(name) if name.is_world => spaces.world_named(name.text).map(MapOrWorld::whole),
            Some(name) => spaces.named(name.text),
            None => current.scope().ok(),
        };
        let Some(scope) = scope.filter(|scope| is_by_position || scope.map.is_none()) else {
            return false;
        };
        if edit.area == Area::All {
            self.edit_whole_world(edit, team, scope.space, spaces);
        } else {
            self.edit_space(edit, team, &spaces[scope.space], &|_| true);
        }
        true
    }

    /// Makes each part of an edit in the space that its position means.
    fn edit_by_position(
        &mut self,
        edit: &Edit,
        team: Team,
        spaces: &Spaces,
        floor: Option<SpaceId>,
    ) {
        for (id, space) in spaces.iter() {
            self.edit_space(
                edit,
                team,
                space,
                &|position| match spaces.meant_at(position, floor) {
                    Ok(meant) => meant == id,
                    Err(rivals) => {
                        let error = SightError::between(rivals, spaces);
                        warn_once!("An edit of `Explored` did nothing, since {error}.");
                        false
                    }
                },
            );
        }
    }

    fn edit_space(
        &mut self,
        edit: &Edit,
        team: Team,
        space: &Space,
        has_position: &dyn Fn(Vec2) -> bool,
    ) {
        let layout = &space.layout;
        let footprint =
            Footprint { size: layout.grid.size, shape: layout.shape(), offset: IVec2::ZERO };
        let canvas = Canvas { footprint, layout: Some((layout, has_position)) };
        edit.make_on(self.record_of(space), team, &canvas);
    }

    /// Reveals each map of a world that is loaded or known by name, or forgets all of the world.
    fn edit_whole_world(&mut self, edit: &Edit, team: Team, world: SpaceId, spaces: &Spaces) {
        let record = self.record_of(&spaces[world]);
        if !edit.reveals {
            let known = record.team_mut(team);
            for (block, cells) in known.cells().explored.blocks().collect::<Vec<_>>() {
                known.edit(block, cells, false);
            }
            return;
        }
        let loaded =
            spaces.maps().filter(|(_, map)| map.space == world).map(|(_, map)| map.footprint);
        let named =
            record.residents.pages().flat_map(|(_, page)| page).map(|&(_, footprint)| footprint);
        for footprint in loaded.chain(named).collect::<HashSet<_>>() {
            edit.make_on(record, team, &Canvas { footprint, layout: None });
        }
    }
}

fn warn_about_stairs(new_floor: &str) {
    warn_once!(
        "An edit of `Explored` named no map, in the frame in which {new_floor:?} became the current one, \
         so it went to the one before. To say which is meant, use `Explored::of_mut`."
    );
}

/// For a canvas that gets no positions.
const NOWHERE: &dyn Fn(Vec2) -> bool = &|_| false;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_of_equal_edits_is_kept() {
        let edit = |reveals| Edit {
            map: None,
            is_world: false,
            floor: None,
            team: None,
            area: Area::All,
            reveals,
            charted: None,
        };
        let waiting = vec![edit(true), edit(false), edit(true)];
        let mut edits = PendingEdits { waiting, tried_count: 2, ..default() };
        edits.remove_duplicates();
        assert!(edits.waiting == [edit(false), edit(true)]);
        assert_eq!(edits.tried_count, 1);
    }
}
