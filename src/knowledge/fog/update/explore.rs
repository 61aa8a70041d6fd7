//! The steps of the fog update that write to `Explored`: the game's edits, and what is in sight.

use std::sync::Arc;

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{FogChanges, FogUpdate};
use crate::{
    grid::Bounds,
    knowledge::{
        Explored,
        fog::{explored::SpaceRecord, visible::Store},
    },
    space::{SpaceId, SpaceKey},
};

/// The most blocks that the buffer of news keeps room for between updates.
const NEWS_CAPACITY: usize = 1 << 14;

impl FogUpdate<'_, '_> {
    /// Makes the edits that waited, and starts the news of this update with what the game has revealed.
    ///
    /// Returns whether that changed the fog of a space that is present.
    pub(super) fn take_in_edits(
        &self,
        explored: &mut Explored,
        store: &mut Store,
        fog: &mut FogChanges,
    ) -> bool {
        let is_replaced = fog.was_replaced || self.changes.follows_restore;
        let has_edits = explored.edits.has_new || is_replaced;
        let has_edits_or_maps = has_edits || self.spaces.have_maps_changed();
        let had_waiting = !explored.waiting_edits().is_empty();
        if has_edits_or_maps {
            explored.finish_edits(&self.spaces, &self.current, is_replaced);
        }

        // An edit may have gone to any space. Without one, only the old news must be dropped.
        let mut stale = SmallVec::<[SpaceKey; 8]>::from_iter(fog.spaces_with_news.drain(..));
        if has_edits || (has_edits_or_maps && had_waiting) {
            stale.extend(explored.records.keys().cloned());
            stale.sort_unstable();
            stale.dedup();
        }
        let mut has_changed = false;
        for key in &stale {
            if let Some(record) = explored.records.get_mut(key) {
                has_changed |= self.start_news(key, record, store, fog);
            }
        }

        if has_edits_or_maps {
            for (id, _) in self.spaces.iter() {
                has_changed |= self.survey(id, explored, store);
            }
        }
        has_changed
    }

    /// Replaces the old news of one space with its edits. Returns whether it is present and was edited.
    fn start_news(
        &self,
        key: &SpaceKey,
        record: &mut SpaceRecord,
        store: &mut Store,
        fog: &mut FogChanges,
    ) -> bool {
        let present = self.spaces.find(key);
        let mut was_edited = false;
        for (team, known) in record.teams.iter_mut() {
            if !known.has_news() {
                continue;
            }
            if let Some(id) = present {
                for block in known.edited_blocks() {
                    // What is in sight must be explored again, and drawing must learn of the edit.
                    let seen = self.seen_of(store, id, team);
                    seen.mark(Bounds::of_block(block));
                    seen.unsettle(Bounds::of_block(block));
                    was_edited = true;
                }
            }

            let known = Arc::make_mut(known);
            if !known.forgotten.is_empty() {
                fog.forgotten.push((key.clone(), team, known.forgotten.take()));
            }
            known.begin_update();
            if known.has_news() && fog.spaces_with_news.last() != Some(key) {
                fog.spaces_with_news.push(key.clone());
            }
        }
        was_edited
    }

    /// Learns the walls and terrain of the cells that were revealed and not seen. Returns whether any were new.
    fn survey(&self, id: SpaceId, explored: &mut Explored, store: &mut Store) -> bool {
        let space = &self.spaces[id];
        let obstacles = &self.obstacles[id];
        let Some(record) = explored.records.get_mut(&space.key) else { return false };

        let mut has_learnt = false;
        for (team, known) in record.teams.iter_mut() {
            if self.spaces.is_loading(id) || known.cells().unsurveyed.is_empty() {
                continue;
            }
            let cells = Arc::make_mut(known).cells_mut();
            let seen = self.seen_of(store, id, team);
            let unsurveyed = cells.unsurveyed.take();
            for (block, word) in unsurveyed.blocks() {
                let loaded = word & obstacles.loaded_cells(block);
                let changed_walls = cells.walls.write(block, loaded, obstacles.walls_in(block));
                let has_new_terrain =
                    cells.terrain.learn(block, loaded, obstacles.terrain_in(block, loaded));
                if changed_walls != 0 || has_new_terrain {
                    seen.mark(Bounds::of_block(block));
                    has_learnt = true;
                }

                // Cells on a map that is still loading are tried again later. Where a world has no
                // map, the walls stay unknown until they are seen.
                space.for_each_map_in(Bounds::of_block(block), |map| {
                    let map = &self.spaces[map];
                    if map.is_loading {
                        cells.unsurveyed.insert(block, word & map.footprint.own_cells(block));
                    }
                });
            }
        }
        has_learnt
    }

    /// Adds what is in sight to what is explored, and returns whether any of it was news.
    pub(super) fn explore(
        &mut self,
        explored: &mut Explored,
        store: &mut Store,
        spaces_with_news: &mut Vec<SpaceKey>,
    ) -> bool {
        let mut has_news = false;
        for (id, space) in self.spaces.iter() {
            let obstacles = &self.obstacles[id];
            let mut has_news_here = false;
            for (team, seen) in store[id].iter_mut().filter(|(_, seen)| seen.is_dirty()) {
                self.news.clear();
                seen.settle(&mut self.news);
                // Borrowing a record copies it if a snapshot shares it, so borrow it only when there is news.
                if !self.news.is_empty() {
                    let known = explored.record_for_space_mut(space).team_mut(team);
                    has_news_here |= known.see(&self.news, obstacles);
                }
            }

            if has_news_here && !spaces_with_news.contains(&space.key) {
                spaces_with_news.push(space.key.clone());
            }
            has_news |= has_news_here;
        }

        self.news.shrink_to(NEWS_CAPACITY);
        has_news
    }
}
