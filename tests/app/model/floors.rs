//! The things that a game can do with floors, and with maps that take a while to load.

use super::{Model, NAMES, Records, tile_set};
use crate::harness::*;

/// A snapshot, with what the model knew when it was captured.
pub struct Checkpoint {
    text: String,
    explored: Records,
}

impl Model {
    /// Where maps lie over each other, a unit with no parent must say which one it is on.
    pub fn put_units_on_floors(&mut self) {
        if !self.scale.has_floors {
            return;
        }
        for &unit in &self.units {
            let mut unit = self.game.entity_mut(unit);
            if !unit.contains::<ChildOf>() && !unit.contains::<OnMap>() {
                unit.insert(OnMap::new(self.rng.choice(NAMES).unwrap()));
            }
        }
    }

    /// A map loads for about four updates. Its walls go on changing meanwhile, by other actions.
    pub fn start_or_finish_loading(&mut self) {
        for level in self.levels.iter().flatten() {
            if self.rng.u8(..4) == 0 {
                self.game.unset::<MapLoading>(level.tilemap);
            }
        }
        if self.rng.u8(..12) == 0 {
            self.start_loading_a_map();
        }
    }

    pub fn start_loading_a_map(&mut self) {
        let index = self.level_to_edit();
        if let Some(level) = &self.levels[index] {
            self.game.set(level.tilemap, MapLoading);
        }
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        let text = ron::to_string(&SightSnapshot::capture(&mut self.game)).unwrap();
        Checkpoint { text, explored: self.explored.clone() }
    }

    pub fn roll_back_to(&mut self, checkpoint: Checkpoint) {
        ron::from_str::<SightSnapshot>(&checkpoint.text).unwrap().restore(&mut self.game);
        self.explored = checkpoint.explored;

        // A restore triggers no events. So a game reads the results again, and follows from there.
        self.pairs.clear();
        for &unit in &self.units {
            for target in self.game.get::<Sees>(unit).into_iter().flat_map(Sees::iter) {
                self.pairs.insert((unit, target));
            }
        }
        self.visible.clear();
        for (name, team) in self.scopes() {
            let visible = self.game.resource::<VisibleTiles>().of((name, team));
            let key = (name, visible.map_size().into(), team.0);
            self.visible.insert(key, tile_set(visible.iter()));
        }
    }
}
