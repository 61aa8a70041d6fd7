//! The things that a game can do with layers, senses, foliage and snapshots.

use std::collections::BTreeSet;

use super::{
    Model,
    actions::{perceive, toggle},
};
use crate::harness::*;

impl Model {
    pub fn edit_layers_or_senses(&mut self, unit: Entity) {
        let (rng, entity) = (&mut self.rng, &mut self.game.entity_mut(unit));
        let (often, even, layers) = (rng.u8(..4) != 0, rng.bool(), rng.u32(..8));
        let size = Covers(uvec2(rng.u32(1..5), rng.u32(1..5)));
        match rng.u8(..12) {
            0 => toggle(entity, often, SightLayers(layers)),
            1 => perceive(entity, even, |old| old.with_notices(layers)),
            2 => perceive(entity, even, |old| old.with_suspects(layers)),
            3..=4 => perceive(entity, often, |old| old.with_sees_through(layers)),
            5 => toggle(entity, often, (Opaque, size, SightLayers(layers))),
            6 => toggle(entity, even, (Haze(1.5), size, SightLayers(layers))),
            7 => toggle(entity, even, Neutral),
            8..=9 => toggle(entity, often, (Foliage(f32::from(rng.u8(..10)) / 2.0), size)),
            10 => {
                let degrees = rng.choice([30.0, 90.0, 250.0]).unwrap();
                let light = entity.get::<LightSource>().copied();
                if often {
                    entity.insert(light.unwrap_or_default().with_fov_degrees(degrees));
                } else if let Some(light) = light {
                    entity.insert(light.with_fov_degrees(360.0));
                }
            }
            _ => toggle(entity, often, Sense::new(rng.f32() * 12.0).with_layers(layers)),
        }
    }

    /// Straight after an update this must change nothing that a later check looks at.
    pub fn save_and_restore(&mut self) {
        let text = ron::to_string(&SightSnapshot::capture(&mut self.game)).unwrap();
        ron::from_str::<SightSnapshot>(&text).unwrap().restore(&mut self.game);
    }

    pub fn check_team_messages(&mut self) {
        let mut messages = self.game.resource_mut::<Messages<SeenByChanged>>();
        for SeenByChanged { target, team, is_seen, .. } in messages.drain() {
            let told = &mut self.seen_by_messages;
            assert!(if is_seen {
                told.insert((target, team))
            } else {
                told.remove(&(target, team))
            });
        }
        assert_eq!(self.seen_by_messages, self.seen_by_components());
    }

    fn seen_by_components(&self) -> BTreeSet<(Entity, Team)> {
        let teams_of = |unit| self.game.get::<SeenBy>(unit).into_iter().flat_map(SeenBy::iter);
        self.units.iter().flat_map(|&unit| teams_of(unit).map(move |team| (unit, team))).collect()
    }
}
