//! The noises that were made, and not yet heard.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::format::{Id, SavedLength, are_finite, is_finite_length};
use crate::{
    map::Length,
    sight::{Coordinates, Noise, PendingNoises},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedNoise {
    pub place: Place,
    map: Option<String>,
    #[serde(with = "SavedLength")]
    loudness: Length,
    pub maker: Option<Id>,
    raise: f32,
    ceiling: f32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Place {
    Position([f32; 2]),
    Translation([f32; 3]),
    Tile([u32; 2]),
    Entity(Id),
}

impl SavedNoise {
    pub fn is_sound(&self) -> bool {
        let coordinates = match &self.place {
            Place::Position(position) => &position[..],
            Place::Translation(translation) => translation,
            Place::Tile(_) | Place::Entity(_) => &[],
        };
        are_finite(coordinates)
            && are_finite(&[self.raise, self.ceiling])
            && is_finite_length(self.loudness)
    }
}

pub(super) fn capture(world: &World) -> Vec<SavedNoise> {
    let saved = world.resource::<PendingNoises>().0.iter().map(|noise| SavedNoise {
        place: match noise.at {
            Coordinates::World(position) => Place::Position(position.into()),
            Coordinates::WorldIn3d(translation) => Place::Translation(translation.into()),
            Coordinates::Tile(tile) => Place::Tile(tile.into()),
            Coordinates::Entity(entity) => Place::Entity(Id(entity)),
        },
        map: noise.map.clone(),
        loudness: noise.loudness,
        maker: noise.maker.map(Id),
        raise: noise.raise,
        ceiling: noise.ceiling,
    });
    saved.filter(SavedNoise::is_sound).collect()
}

pub(super) fn restore(saved: &[SavedNoise], world: &mut World) {
    let noises = saved.iter().map(|noise| Noise {
        at: match noise.place {
            Place::Position(position) => Coordinates::World(position.into()),
            Place::Translation(translation) => Coordinates::WorldIn3d(translation.into()),
            Place::Tile(tile) => Coordinates::Tile(tile.into()),
            Place::Entity(id) => Coordinates::Entity(id.0),
        },
        map: noise.map.clone(),
        loudness: noise.loudness,
        maker: noise.maker.map(|id| id.0),
        raise: noise.raise,
        ceiling: noise.ceiling,
    });
    world.resource_mut::<PendingNoises>().0 = noises.collect();
}
