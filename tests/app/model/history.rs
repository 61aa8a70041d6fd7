//! What follows from a run of updates: events, explored tiles and tints.

use super::{Model, NAMES, tile_set};
use crate::harness::*;

impl Model {
    pub fn check_events(&mut self, lost: Vec<(Entity, Entity)>, spotted: Vec<(Entity, Entity)>) {
        assert!(lost.iter().all(|pair| self.pairs.remove(pair)));
        assert!(spotted.into_iter().all(|pair| self.pairs.insert(pair)));
        for &unit in &self.units {
            let told = self.pairs.iter().filter(|pair| pair.0 == unit).map(|pair| pair.1);
            assert!(self.game.get::<Sees>(unit).is_none_or(|sees| sees.iter().eq(told)));
        }
    }

    pub fn check_fog_history(&mut self) {
        let mut last_visible = std::mem::take(&mut self.visible);
        for scope @ (name, team) in self.scopes() {
            let visible = self.game.resource::<VisibleTiles>().of(scope);
            let key = (name, visible.map_size().into(), team.0);
            let (now, before) =
                (tile_set(visible.iter()), last_visible.remove(&key).unwrap_or_default());
            assert_eq!(tile_set(visible.entered()), &now - &before);
            assert_eq!(tile_set(visible.left()), &before - &now);

            let explored = self.explored.entry(key).or_default();
            explored.extend(&now);
            assert_eq!(&tile_set(self.game.resource::<Explored>().of(scope).iter()), explored);
            self.visible.insert(key, now);
        }
    }

    pub fn check_tints(&mut self) {
        for (name, level) in NAMES.into_iter().zip(&self.levels) {
            let Some(level) = level else { continue };
            let tints =
                self.game.tints(&Tiles { map: level.tilemap, rows: vec![level.tiles.clone()] });
            let positions: Vec<_> =
                level.tiles.iter().map(|&tile| *self.game.the::<TilePos>(tile)).collect();
            let states: String = self.game.ask_fog(|fog| {
                positions
                    .iter()
                    .map(|tile| {
                        ['.', 'e', 'V', '_']
                            [fog.of(name).state(tile).map_or(3, |state| state as usize)]
                    })
                    .collect()
            });
            // A tile with a hole in it has no state.
            let fits = |(tint, state): (char, char)| {
                tint == state || state == '_' && self.scale.has_storeys
            };
            assert!(tints[0].chars().zip(states.chars()).all(fits), "{tints:?} against {states}");
        }
    }
}
