//! Chunks that load for a while, and the units that stand on them meanwhile.

use super::{
    Streaming,
    ground::{MIDDLE, State, all_tiles},
};
use crate::{harness::*, model::warnings::fills_tiles, oracle::Drawing};

/// What a game does with an obstacle whose entity stands on a chunk that is loading.
#[derive(Clone, Copy, PartialEq)]
pub enum ObstaclesOnLoadingChunks {
    Disable,
    Keep,
}

/// What lets a unit see and be seen.
pub struct Sights {
    unit: Entity,
    observer: Option<Observer>,
    flare: Option<Flare>,
    target: Option<Target>,
    sense: Option<Sense>,
}

impl Sights {
    pub fn take_from(game: &mut Game, unit: Entity) -> Self {
        let mut entity = game.entity_mut(unit);
        Self {
            unit,
            observer: entity.take(),
            flare: entity.take(),
            target: entity.take(),
            sense: entity.take(),
        }
    }

    pub fn give_back(self, game: &mut Game) {
        if let Some(observer) = self.observer {
            game.set(self.unit, observer);
        }
        if let Some(flare) = self.flare {
            game.set(self.unit, flare);
        }
        if let Some(target) = self.target {
            game.set(self.unit, target);
        }
        if let Some(sense) = self.sense {
            game.set(self.unit, sense);
        }
    }
}

impl Streaming {
    /// Units seldom get there by chance. Some take a fence along, which reaches other chunks.
    pub fn put_a_unit_on_a_loading_chunk(&mut self) {
        let mut places = Vec::new();
        for tile in all_tiles() {
            let centre = self.ground.centre(tile);
            if self.ground.state_of(tile) == State::Loading && centre.distance(MIDDLE) < 8.0 {
                places.push(centre + vec2(0.11, 0.07));
            }
        }
        let Some(place) = self.rng.choice(places) else { return };
        self.both(|model| {
            let Some(&unit) = model.rng.choice(&model.units) else { return };
            model.game.set(unit, at(place.x, place.y));
            model.game.unset::<(ChildOf, Disabled, OnMap)>(unit);
            if model.scale.has_shapes_and_heights && model.rng.bool() {
                let end = Vec2::from_angle(model.rng.f32() * 7.0) * 9.0;
                model.game.set(unit, Drawing::Line(vec![-end, end]).with_occluder());
            }
        });
    }

    /// A quickload, for which some chunks must load again. It must change nothing but those chunks.
    pub fn restore_while_loading(&mut self) {
        let text = ron::to_string(&SightSnapshot::capture(&mut self.world.game)).unwrap();
        for index in 0..self.ground.chunks.len() {
            if self.is_inner(index) && self.rng.u8(..4) == 0 {
                if self.rng.bool() {
                    self.set_state(index, State::Unloaded);
                }
                self.set_state(index, State::Loading);
            }
        }
        ron::from_str::<SightSnapshot>(&text).unwrap().restore(&mut self.world.game);
        self.world.check_warnings();
    }

    pub fn finish_loading_some_chunks(&mut self) {
        for index in 0..self.ground.chunks.len() {
            if self.ground.chunks[index].state == State::Loading && self.rng.u8(..6) == 0 {
                self.set_state(index, State::Ready);
            }
        }
    }

    /// Finds those that stand on a loading chunk, and so must neither see nor be seen.
    pub fn find_waiting_units(&mut self, obstacles: ObstaclesOnLoadingChunks) {
        self.waiting.clear();
        for unit in 0..self.whole.units.len() {
            let states = self.states_around(unit, 0.9);
            if !states.contains(&State::Loading) {
                continue;
            }
            // On a seam it would take the library's own sums to say which chunk a unit is on.
            let is_on_seam = states.iter().any(|&state| state != State::Loading);
            let entity = self.whole.game.entity(self.whole.units[unit]);
            let is_obstacle = fills_tiles(entity) || entity.contains::<Occluder>();
            if is_on_seam || is_obstacle && obstacles == ObstaclesOnLoadingChunks::Disable {
                self.both(|model| model.game.set(model.units[unit], Disabled));
            } else {
                // The docs do not say what a lamp does there, or an offset that leads off the chunk.
                self.both(|model| {
                    model.game.unset::<(LightSource, SightOffset)>(model.units[unit])
                });
                self.waiting.push(unit);
            }
        }
    }
}
