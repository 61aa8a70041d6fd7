//! The noises that were made, and not yet heard.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::format::{Id, SavedLength, SavedTeam, are_finite, is_finite_length};
use crate::{
    map::Length,
    sight::{Coordinates, Maker, Noise, PendingNoises},
    sight_layers::SightLayers,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedNoise {
    pub place: Place,
    map: Option<String>,
    #[serde(with = "SavedLength")]
    loudness: Length,
    fallback: Option<[f32; 2]>,
    pub maker: Option<Id>,
    maker_team: SavedTeam,
    maker_layers: u32,
    is_maker_neutral: bool,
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
        fallback: noise.fallback.map(Into::into),
        maker: noise.maker.map(Id),
        maker_team: SavedTeam(noise.made_by.team),
        maker_layers: noise.made_by.layers.0,
        is_maker_neutral: noise.made_by.is_neutral,
        raise: noise.awareness_gain,
        ceiling: noise.max_awareness,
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
        fallback: noise.fallback.map(Into::into),
        maker: noise.maker.map(|id| id.0),
        made_by: Maker {
            team: noise.maker_team.0,
            layers: SightLayers(noise.maker_layers),
            is_neutral: noise.is_maker_neutral,
        },
        awareness_gain: noise.raise,
        max_awareness: noise.ceiling,
    });
    world.resource_mut::<PendingNoises>().0 = noises.collect();
}
