//! Makes an edit, at once if its map is known, and else in a sight update.

use std::sync::Arc;

use bevy::{platform::collections::HashSet, prelude::*};

use super::{Edit, PendingEdits, pending::RecentEdit};
use crate::{
    knowledge::{Area, Explored, Home, fog::area::Canvas},
    sight::{ResolvedMap, SightError, Team},
    space::{MapOrWorld, Space, SpaceId, Spaces},
};

impl Explored {
    /// Whether the game has called [`reset`](Self::reset) since the last update.
    pub(crate) fn is_reset_pending(&self) -> bool {
        self.edits.follow_reset
    }

    /// The edits that are still to be made, in order.
    pub(crate) fn waiting_edits(&self) -> &[Edit] {
        &self.edits.waiting
    }

    /// Makes an edit now if its map is known. Unless that is surely the right map, the edit also waits for an update.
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

        // Only a sight update knows where positions and worlds lie.
        if edit.area.is_by_position() {
            self.edits.must_replay = true;
            self.edits.wait(edit);
            return;
        }
        let Some(name) = self.atlas.name_or_current(edit.name()) else { return };
        if name.is_world || self.atlas.is_world(name) {
            self.edits.must_replay = true;
            self.edits.wait(edit);
            return;
        }

        if let Some((name, _, place)) = self.atlas.map(name.text) {
            let name = name.clone();
            let place = place.clone();
            let layout = self.atlas.wrapping_layout(&name);
            let canvas = Canvas::of_map(place.footprint, layout.as_ref());
            edit.make_on(self.record_for_place_mut(&place), team, &canvas);
            if !self.edits.must_replay {
                self.edits.recent.push(RecentEdit { edit, name, size: place.footprint.size });
                return;
            }
        } else {
            self.edit_absent_map(&edit, team);
        }

        // The map may yet come with another size. Making the edits again in order does no harm.
        self.edits.wait(edit);
    }

    /// Makes an edit on the home of a named map that is absent, if it has one.
    fn edit_absent_map(&mut self, edit: &Edit, team: Team) {
        let Some(name) = edit.map.as_deref() else { return };
        let Some(home) = self.homes.get(name).and_then(|homes| homes.first()).cloned() else {
            return;
        };

        // A circle depends on the shape of the map, which a save does not have.
        let needs_shape = home.is_loaded && matches!(edit.area, Area::Circle(..));
        if self.is_bound && !needs_shape {
            let canvas = Canvas::of_map(home.place.footprint, None);
            edit.make_on(self.record_for_place_mut(&home.place), team, &canvas);
        }
    }

    /// Makes the edits that waited, and moves the edits that went to a map which was already replaced.
    pub(crate) fn finish_edits(
        &mut self,
        spaces: &Spaces,
        current: &ResolvedMap,
        is_replaced: bool,
    ) {
        let PendingEdits { mut waiting, tried_count, recent, follow_reset, .. } =
            std::mem::take(&mut self.edits);

        // An edit that was tried before does nothing new until a map comes.
        let may_work_now = is_replaced || !spaces.added_maps.is_empty();
        let first_to_try = if may_work_now { 0 } else { tried_count };
        let to_try = waiting.split_off(first_to_try);
        self.edits.waiting = waiting;

        let misplaced = self.take_back_misplaced(recent, follow_reset);
        for edit in misplaced.into_iter().chain(to_try) {
            // An edit stays on the floor that it was made on, unless the game is starting anew.
            let old_floor =
                if follow_reset { None } else { floor_left_behind(&edit, spaces, current) };
            if old_floor.is_some() && edit.map.is_none() && !edit.area.is_by_position() {
                warn_about_stairs(&self.atlas.current_name);
            }
            if !self.apply_to_spaces(&edit, spaces, old_floor.as_ref().unwrap_or(current)) {
                self.apply(edit);
            }
        }

        let waiting = std::mem::take(&mut self.edits.waiting);
        self.edits = PendingEdits { tried_count: waiting.len(), waiting, ..default() };
    }

    /// Returns the recent edits that were meant for the next map, and undoes what they revealed on the old one.
    fn take_back_misplaced(&mut self, recent: Vec<RecentEdit>, follow_reset: bool) -> Vec<Edit> {
        let mut misplaced = Vec::new();
        for RecentEdit { edit, name, size } in recent {
            let is_for_next_map = match self.atlas.map(&name) {
                Some((_, _, place)) => place.footprint.size != size,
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
        misplaced
    }

    fn undo_reveals(&mut self, name: &str, size: UVec2) {
        let Some(Home { place, .. }) = self.home_of(name, size).cloned() else { return };
        for (_, known) in self.record_for_place_mut(&place).teams.iter_mut() {
            Arc::make_mut(known).undo_reveals(place.footprint);
        }
    }

    /// Makes an edit if it is for a world or goes by positions, and its map is there. Returns whether it did.
    fn apply_to_spaces(&mut self, edit: &Edit, spaces: &Spaces, current: &ResolvedMap) -> bool {
        let team = edit.team.unwrap_or(self.atlas.local_team);
        let is_by_position = edit.area.is_by_position();
        if !team.is_valid() || spaces.iter().next().is_none() {
            return false;
        }
        if is_by_position && edit.map.is_none() && !matches!(current, ResolvedMap::Absent(_)) {
            self.edit_by_position(edit, team, spaces, current.space());
            return true;
        }

        let scope = match edit.name() {
            Some(name) if name.is_world => spaces.world_named(name.text).map(MapOrWorld::whole),
            Some(name) => spaces.named(name.text),
            None => current.scope().ok(),
        };
        let Some(scope) = scope else { return false };
        let is_whole_space = scope.map.is_none();
        if !is_by_position && !is_whole_space {
            return false;
        }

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
            let has_position = |position: Vec2| match spaces.meant_at(position, floor) {
                Ok(meant) => meant == id,
                Err(rivals) => {
                    let error = SightError::between(rivals, spaces);
                    warn_once!("An edit of `Explored` did nothing, since {error}.");
                    false
                }
            };
            self.edit_space(edit, team, space, &has_position);
        }
    }

    fn edit_space(
        &mut self,
        edit: &Edit,
        team: Team,
        space: &Space,
        has_position: &dyn Fn(Vec2) -> bool,
    ) {
        let canvas = Canvas::of_space(&space.layout, has_position);
        edit.make_on(self.record_for_space_mut(space), team, &canvas);
    }

    /// Reveals each map of a world that is loaded or known by name, or forgets all of the world.
    fn edit_whole_world(&mut self, edit: &Edit, team: Team, world: SpaceId, spaces: &Spaces) {
        let record = self.record_for_space_mut(&spaces[world]);
        if !edit.reveals {
            let known = record.team_mut(team);
            for (block, cells) in known.cells().explored.blocks().collect::<Vec<_>>() {
                known.edit(block, cells, false);
            }
            return;
        }

        let mut footprints = HashSet::new();
        for (_, map) in spaces.maps() {
            if map.space == world {
                footprints.insert(map.footprint);
            }
        }
        for (_, residents) in record.residents.pages() {
            footprints.extend(residents.iter().map(|resident| resident.footprint));
        }
        for footprint in footprints {
            edit.make_on(record, team, &Canvas::of_map(footprint, None));
        }
    }
}

/// The space that was current when an edit was made, if it is still present but no longer current.
fn floor_left_behind(edit: &Edit, spaces: &Spaces, current: &ResolvedMap) -> Option<ResolvedMap> {
    let floor = spaces.find(edit.floor.as_ref()?)?;
    if floor == SpaceId::OPEN_GROUND || Some(floor) == current.space() {
        return None;
    }
    Some(ResolvedMap::Present(spaces.scope_of_space(floor)))
}

fn warn_about_stairs(new_floor: &str) {
    warn_once!(
        "An edit of `Explored` named no map, in the frame in which {new_floor:?} became the current one, \
         so it went to the one before. To say which is meant, use `Explored::of_mut`."
    );
}
