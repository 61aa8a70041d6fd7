//! Keeps the [`Watchers`] of each space in step with the views.
//!
//! To *enrol* a view is to enter it in each of its blocks. After a new cast, only the blocks that differ
//! from the last cast are edited:
//!
//! ```text
//! block      0        1      2       3
//! old open   a        b      c       .
//! new open   .        b      d       e
//! edit       remove   none   set d   set e
//! ```

use bevy::prelude::*;

use super::{Place, Profile, ShortBlock, ViewBlock, Views, Watch, Watcher, Watchers};
use crate::{
    grid::{Bounds, SieveEnd, set_bits},
    obstacles::Obstacles,
    sight::TeamMask,
    space::{PerSpace, SpaceId, Spaces},
};

/// A view that has moved by more blocks than this is not compared with what it was.
const JUMP: u32 = 64;

impl Profile {
    #[inline]
    fn watcher(self, slot: u32) -> Watcher {
        Watcher { slot, team: self.group.team, interest: self.interest }
    }
}

impl Views {
    #[inline]
    pub fn watchers(&self, space: SpaceId) -> Option<&Watchers> {
        self.watchers.get(space.index())
    }

    /// Lists, in order, the slots of the observers whose views touch a block of any of `places`. It
    /// may list some others too.
    ///
    /// Each place counts only for the observers of its teams. `marks` is a buffer, with a bit for
    /// each slot.
    pub fn find(
        &self,
        places: impl Iterator<Item = (SpaceId, Bounds, TeamMask)>,
        marks: &mut Vec<u64>,
        slots: &mut Vec<u32>,
    ) {
        marks.clear();
        marks.resize(self.places.len().div_ceil(64), 0);
        for (space, cells, teams) in places.filter(|(_, cells, _)| !cells.is_empty()) {
            let Some(watchers) = self.watchers(space) else { continue };
            let mut mark = |Watcher { slot, team, .. }| {
                marks[slot as usize / 64] |= u64::from(teams.contains(team)) << (slot % 64);
            };
            for &watcher in &watchers.far_sighted {
                mark(watcher);
            }
            for block in cells.blocks().iter() {
                for watch in watchers.of_block(block) {
                    mark(watch.watcher);
                }
            }
        }

        slots.clear();
        for (first, &word) in (0..).step_by(64).zip(&*marks) {
            slots.extend(set_bits(word).map(|bit| first + bit as u32));
        }
    }

    /// Enters a view among the watchers under a slot, or takes it out.
    pub(super) fn enrol(&mut self, slot: u32, place: Place, is_in: bool) {
        let Some(watchers) = self.watchers.get_mut(place.profile.group.space.index()) else {
            return;
        };
        let watcher = place.profile.watcher(slot);
        if let Some(blocks) = place.profile.window {
            watchers.set_window(blocks, watcher, is_in);
            return;
        }
        for index in place.used() {
            let cells = if is_in { self.open[index] } else { 0 };
            watchers.set(self.blocks[index].near(place.first), Watch { cells, watcher });
        }
    }

    /// Tells the watchers how the open cells of a new cast differ from those at `old`.
    #[inline]
    pub(super) fn enrol_difference(&mut self, slot: u32, old: Place, new: &[ViewBlock]) {
        let watcher = old.profile.watcher(slot);
        let old_blocks = &self.blocks[old.used()];
        let old_open = &self.open[old.used()];
        let Some(watchers) = self.watchers.get_mut(old.profile.group.space.index()) else { return };
        let mut edits = watchers.edits.with_room(old_blocks.len() + new.len());
        let remove = |edits: &mut SieveEnd<_>, block: &ShortBlock| {
            edits.push_if((block.near(old.first), Watch { cells: 0, watcher }), true);
        };

        // The index of the first old block that is not yet dealt with.
        let mut next = 0;
        let has_jumped = new
            .first()
            .is_some_and(|view_block| view_block.block.chebyshev_distance(old.first) > JUMP);
        if has_jumped {
            for block in old_blocks {
                remove(&mut edits, block);
            }
            next = old_blocks.len();
        }

        // The old blocks and the new ones are both in order, so one pass goes through both.
        let base = ShortBlock::new(old.first);
        let order_at =
            |index: usize| old_blocks.get(index).map_or(i32::MAX, |block| block.order_near(base));
        for view_block in new {
            let order = ShortBlock::new(view_block.block).order_near(base);
            while order_at(next) < order {
                remove(&mut edits, &old_blocks[next]);
                next += 1;
            }
            let was_there = order_at(next) == order;
            let is_same = was_there & (old_open.get(next) == Some(&view_block.open));
            edits.push_if((view_block.block, Watch { cells: view_block.open, watcher }), !is_same);
            next += usize::from(was_there);
        }
        for block in old_blocks.iter().skip(next) {
            remove(&mut edits, block);
        }
    }

    /// Builds the watchers anew for each space that has come or has another extent, and drops those
    /// of the spaces that have gone.
    pub fn follow_spaces(&mut self, spaces: &Spaces, obstacles: &PerSpace<Obstacles>) {
        self.watchers.resize_with(self.watchers.len().max(spaces.id_limit()), default);
        for &id in spaces.removed_spaces.iter() {
            if !spaces.contains(id) {
                self.watchers[id.index()] = default();
            }
        }

        // By space. It stays empty in the usual update, which must not allocate.
        let mut is_new = Vec::new();
        for (id, _) in spaces.iter() {
            let extent = obstacles[id].dense_extent();
            if self.watchers[id.index()].extent() != extent {
                self.watchers[id.index()] = Watchers::new(extent);
                is_new.resize(self.watchers.len(), false);
                is_new[id.index()] = true;
            }
        }
        if is_new.is_empty() {
            return;
        }
        for slot in 0..self.places.len() {
            let place = self.places[slot];
            if is_new[place.profile.group.space.index()] {
                self.enrol(slot as u32, place, true);
            }
        }
    }

    /// Applies the edits that wait in the watchers of each space.
    pub fn finish_enrolment(&mut self) {
        for watchers in &mut self.watchers {
            watchers.apply_edits(&mut self.last_entries);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sight::observers::ViewId;

    /// A view of some blocks in row 0, each given as its x and its open cells.
    fn view(blocks: [(i32, u64); 3]) -> [ViewBlock; 3] {
        blocks.map(|(x, open)| ViewBlock { block: ivec2(x, 0), open, ..default() })
    }

    #[test]
    fn a_new_cast_edits_only_the_blocks_that_differ() {
        let mut views = Views { watchers: vec![Watchers::new(None)], ..default() };
        views.follow([&mut ViewId::default()].into_iter());
        views.set(0, default(), true, &view([(0, 0xa), (1, 0xb), (2, 0xc)]));
        views.finish_enrolment();

        views.set(0, default(), true, &view([(1, 0xb), (2, 0xd), (3, 0xe)]));
        let edits = views.watchers[0].edits.iter();
        let edits: Vec<_> = edits.map(|(block, watch)| (block.x, watch.cells)).collect();
        assert_eq!(edits, [(0, 0), (2, 0xd), (3, 0xe)]);
    }
}
