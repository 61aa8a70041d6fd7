//! Revealing and forgetting tiles, also on a map that is still to come.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Area, Explored, FogScope};
use crate::sight::Team;

/// Edits one team's part of [`Explored`] on one map.
///
/// An edit waits for a map that has not spawned yet, or for the first sight update after a load. It
/// is in no save until then.
///
/// In the frame in which a game swaps its map, an edit is for the new map if that has the name of
/// the old one, or if the edit follows an [`Explored::reset`]. The old map has by then
/// forgotten what it was told to, but keeps nothing that was revealed.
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

/// The edits that the next sight update must look at.
#[derive(Clone, Default)]
pub(super) struct Edits {
    /// Those for maps that are not present.
    waiting: Vec<Edit>,
    /// Those made since the last update, with the name and size of the map that got each.
    recent: Vec<(Edit, Arc<str>, UVec2)>,
    follow_reset: bool,
}

impl Edits {
    pub fn after_reset() -> Self {
        Self { follow_reset: true, ..default() }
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
            if id.is_some() {
                return self.edits.recent.push((edit, map.name.clone(), map.size));
            }
        }
        // The map may yet come with another size. Making the edits again in order does no harm.
        self.edits.waiting.retain(|earlier| *earlier != edit);
        self.edits.waiting.push(edit);
    }

    /// Makes the edits that waited, and moves those that went to a map which was already replaced.
    pub(super) fn finish_edits(&mut self) {
        let Edits { waiting, recent, follow_reset } = std::mem::take(&mut self.edits);
        let mut misplaced = Vec::new();
        for (edit, name, size) in recent {
            let namesake = self.records.id_of(Some(&name)).and_then(|id| self.records.on(id));
            if namesake.map_or(follow_reset, |namesake| namesake.size != size) {
                let old = self.records.absent_mut(&name).iter_mut().filter(|old| old.size == size);
                old.flat_map(|old| old.records_mut()).for_each(|record| record.undo_reveals());
                misplaced.push(edit);
            }
        }
        misplaced.into_iter().chain(waiting).for_each(|edit| self.apply(edit));
        self.edits.recent.clear();
    }
}
