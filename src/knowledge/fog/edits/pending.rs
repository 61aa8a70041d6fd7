//! The edits that the next sight update must look at.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use bevy::{platform::collections::HashSet, prelude::*};

use super::Edit;
use crate::{knowledge::Area, sight::Team};

/// The edits that wait to be made, and the edits that may have gone to the wrong map.
#[derive(Clone, Default)]
pub(crate) struct PendingEdits {
    /// The edits that could not be made yet, or may have to be made again, in order.
    pub(super) waiting: Vec<Edit>,
    /// How many of the waiting edits have been through an update. They come first.
    pub(super) tried_count: usize,
    /// The edits that were made since the last update.
    pub(super) recent: Vec<RecentEdit>,
    /// A waiting edit will be made in the next update. To keep the order, later edits must be made again after it.
    pub(super) must_replay: bool,
    /// The game has reset `Explored` since the last update.
    pub(super) follow_reset: bool,
    /// The game has made an edit since the last update.
    pub has_new: bool,
}

/// An edit, with the name and the size of the map that got it.
#[derive(Clone)]
pub(super) struct RecentEdit {
    pub edit: Edit,
    pub name: Arc<str>,
    pub size: UVec2,
}

impl PendingEdits {
    pub fn after_reset() -> Self {
        Self { follow_reset: true, ..default() }
    }

    /// A copy with only the waiting edits that may be for one team.
    pub fn of_team(&self, team: Team) -> Self {
        let waiting = self
            .waiting
            .iter()
            .filter(|edit| edit.team.is_none_or(|own| own == team))
            .cloned()
            .collect();
        Self {
            waiting,
            must_replay: self.must_replay,
            follow_reset: self.follow_reset,
            has_new: true,
            ..default()
        }
    }

    /// Adds an edit to the waiting ones. Repeats are removed whenever the list would have to grow.
    pub(super) fn wait(&mut self, edit: Edit) {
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
                if index < self.tried_count {
                    tried_count += 1;
                }
            }
        }
        drop(later);

        kept.reverse();
        self.waiting = kept;
        self.tried_count = tried_count;
    }
}

/// An edit with a NaN equals no other, which only keeps it from being dropped as a repeat.
impl Eq for Edit {}

impl Hash for Edit {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // Adding 0 turns -0 into 0. The two are equal, so they must have the same hash.
        let bits = |position: &Vec2| (position + 0.0).to_array().map(f32::to_bits);
        (&self.map, self.team).hash(hasher);
        match &self.area {
            Area::All => {}
            Area::Rect(a, b) => (a, b).hash(hasher),
            Area::Circle(centre, _) => centre.hash(hasher),
            Area::Tiles(tiles) => tiles.hash(hasher),
            Area::Positions(positions) => {
                for position in positions {
                    bits(position).hash(hasher);
                }
            }
            Area::Around(centre, _) => bits(centre).hash(hasher),
        }
    }
}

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
