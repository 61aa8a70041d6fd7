//! The fog that a server sends to a client. It takes the place of observers, which a client need not have.
//!
//! The network code writes to [`ToldFog`]. The fog update then calls `reveal`, `mark` and `show`, in that order.

use bevy::{platform::collections::HashMap, prelude::*};

use super::{Seen, Store};
use crate::{
    grid::{Bounds, SparseSet},
    knowledge::Explored,
    obstacles::Obstacles,
    sight::Team,
    space::{PerSpace, Space, SpaceKey, Spaces},
};

/// What the server has said about the client's team. It is empty in an app that is not a client.
#[derive(Resource, Default)]
pub(crate) struct ToldFog {
    team: Team,
    spaces: HashMap<SpaceKey, Told>,
    /// The cells that a team had in sight before a [`restart`](Self::restart). Their blocks must be redone.
    dropped: Vec<(SpaceKey, Team, SparseSet)>,
}

/// What the server has said about one space.
#[derive(Default)]
struct Told {
    visible: SparseSet,
    /// The cells that came into sight or left it since the last update.
    changed: SparseSet,
    /// The cells that are still to be explored. They wait while the space is absent.
    explored: SparseSet,
}

/// The cells of a block on which a space can have fog.
fn own_cells(space: &Space, block: IVec2) -> u64 {
    if space.is_world() { u64::MAX } else { space.layout.cells().block_bits(block) }
}

impl ToldFog {
    /// Starts again, with nothing in sight.
    pub fn restart(&mut self, team: Team) {
        for (key, Told { mut visible, changed, .. }) in self.spaces.drain() {
            for (block, cells) in changed.blocks() {
                visible.insert(block, cells);
            }
            self.dropped.push((key, self.team, visible));
        }
        self.team = team;
    }

    /// Replaces the cells of a block that are in sight.
    pub fn set_visible(&mut self, space: &SpaceKey, block: IVec2, cells: u64) {
        let told = self.spaces.entry(space.clone()).or_default();
        let changed = told.visible.write(block, u64::MAX, cells);
        told.changed.insert(block, changed);
    }

    pub fn add_explored(&mut self, space: &SpaceKey, block: IVec2, cells: u64) {
        self.spaces.entry(space.clone()).or_default().explored.insert(block, cells);
    }

    /// Reveals what was explored. That includes what was in sight only between two messages.
    pub fn reveal(&mut self, explored: &mut Explored, spaces: &Spaces) {
        for (key, told) in &mut self.spaces {
            if told.explored.is_empty() {
                continue;
            }
            let Some(id) = spaces.find(key) else { continue };
            let record = explored.record_for_space_mut(&spaces[id]).team_mut(self.team);
            for (block, cells) in told.explored.take().blocks() {
                record.edit(block, cells & own_cells(&spaces[id], block), true);
            }
            explored.edits.has_new = true;
        }
    }

    /// Marks the blocks that the server has changed as dirty. With `is_all_stale`, it marks all that are in sight too.
    pub fn mark(
        &mut self,
        store: &mut Store,
        spaces: &Spaces,
        obstacles: &PerSpace<Obstacles>,
        is_all_stale: bool,
    ) {
        let mut mark = |key: &SpaceKey, team: Team, cells: &SparseSet| {
            let Some(id) = spaces.find(key) else { return };
            let blank = || Seen::new(Seen::extent_of(&spaces[id], &obstacles[id]));
            for (block, _) in cells.blocks() {
                if own_cells(&spaces[id], block) != 0 {
                    store[id].get_or_make(team, blank).mark(Bounds::of_block(block));
                }
            }
        };

        for (key, team, cells) in self.dropped.drain(..) {
            mark(&key, team, &cells);
        }
        for (key, told) in &mut self.spaces {
            mark(key, self.team, &told.changed.take());
            if is_all_stale {
                mark(key, self.team, &told.visible);
            }
        }
    }

    /// Adds what the server shows to the blocks that were redone.
    pub fn show(&self, store: &mut Store, spaces: &Spaces) {
        for (key, told) in &self.spaces {
            let Some(id) = spaces.find(key) else { continue };
            if spaces.is_loading(id) {
                continue;
            }
            if let Some(seen) = store[id].get_mut(self.team) {
                seen.add_to_dirty(|block| told.visible.word(block) & own_cells(&spaces[id], block));
            }
        }
    }
}
