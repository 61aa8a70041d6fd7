//! The noises that were made, and not yet heard.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    hearing::{Maker, Noise, PendingNoises},
    perception::SightLayers,
    placement::Placement,
    save::values::{Id, SavedLength, TeamNumber, are_finite, is_finite_length},
    sight::Coordinates,
    space::Length,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedNoise {
    pub place: NoisePlace,
    map: Option<String>,
    #[serde(with = "SavedLength")]
    loudness: Length,
    /// Only earlier releases write it. It is where the entity stood, in case that is gone.
    fallback: Option<[f32; 2]>,
    pub maker: Option<Id>,
    maker_team: TeamNumber,
    maker_layers: u32,
    is_maker_neutral: bool,
    raise: f32,
    ceiling: f32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum NoisePlace {
    Position([f32; 2]),
    Translation([f32; 3]),
    Tile([u32; 2]),
    Entity(Id),
}

impl SavedNoise {
    pub fn is_sound(&self) -> bool {
        let coordinates = match &self.place {
            NoisePlace::Position(position) => &position[..],
            NoisePlace::Translation(translation) => translation,
            NoisePlace::Tile(_) | NoisePlace::Entity(_) => &[],
        };
        are_finite(coordinates)
            && are_finite(&[self.raise, self.ceiling])
            && is_finite_length(self.loudness)
    }
}

pub(super) fn capture(world: &World) -> Vec<SavedNoise> {
    let saved = world.resource::<PendingNoises>().0.iter();
    // A tile of a world that is absent has no saved form, and nobody would hear it.
    let saved = saved.filter(
        |noise| !matches!(noise.at, Coordinates::Tile(tile) if tile.world_cell().is_some()),
    );
    let saved = saved.map(|noise| SavedNoise {
        place: match noise.at {
            Coordinates::World(position) => NoisePlace::Position(position.into()),
            Coordinates::WorldIn3d(translation) => NoisePlace::Translation(translation.into()),
            Coordinates::Tile(tile) => NoisePlace::Tile(tile.to_array()),
            Coordinates::Entity(entity) => NoisePlace::Entity(Id(entity)),
        },
        map: noise.map.clone(),
        loudness: noise.loudness,
        fallback: None,
        maker: noise.maker.map(Id),
        maker_team: TeamNumber(noise.made_by.team),
        maker_layers: noise.made_by.layers.0,
        is_maker_neutral: noise.made_by.is_neutral,
        raise: noise.awareness_gain,
        ceiling: noise.max_awareness,
    });
    saved.filter(SavedNoise::is_sound).collect()
}

pub(super) fn restore(saved: &[SavedNoise], world: &mut World) {
    let takes_part = |entity| world.get::<Placement>(entity).is_some();
    let noises = saved.iter().map(|noise| Noise {
        at: match noise.place {
            NoisePlace::Position(position) => Coordinates::World(position.into()),
            NoisePlace::Translation(translation) => Coordinates::WorldIn3d(translation.into()),
            NoisePlace::Tile(tile) => Coordinates::Tile(tile.into()),
            NoisePlace::Entity(id) => match noise.fallback {
                Some(position) if !takes_part(id.0) => Coordinates::World(position.into()),
                _ => Coordinates::Entity(id.0),
            },
        },
        map: noise.map.clone(),
        loudness: noise.loudness,
        ground: None,
        maker: noise.maker.map(|id| id.0),
        made_by: Maker {
            team: noise.maker_team.0,
            layers: SightLayers(noise.maker_layers),
            is_neutral: noise.is_maker_neutral,
        },
        awareness_gain: noise.raise,
        max_awareness: noise.ceiling,
    });
    let noises = noises.collect();
    world.resource_mut::<PendingNoises>().0 = noises;
}
