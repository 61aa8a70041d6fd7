//! Saves and restores the noises that were made, and not yet heard.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    hearing::{Maker, Noise, PendingNoises},
    perception::SightLayers,
    placement::Placement,
    save::values::{Id, SavedLength, TeamNumber, are_finite, is_finite_length},
    sight::Coordinates,
    space::{Hierarchy, Length, Spaces},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedNoise {
    place: NoisePlace,
    map: Option<String>,
    #[serde(with = "SavedLength")]
    loudness: Length,
    /// Where the entity of `place` stood, in case that entity is gone. Only earlier releases write this.
    fallback: Option<[f32; 2]>,
    maker: Option<Id>,
    maker_team: TeamNumber,
    maker_layers: u32,
    is_maker_neutral: bool,
    /// The `awareness_gain` of the noise.
    raise: f32,
    /// The `max_awareness` of the noise.
    ceiling: f32,
}

/// The saved form of [`Coordinates`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum NoisePlace {
    Position([f32; 2]),
    Translation([f32; 3]),
    Tile([u32; 2]),
    Entity(Id),
}

impl SavedNoise {
    fn new(noise: &Noise) -> Self {
        let place = match noise.at {
            Coordinates::World(position) => NoisePlace::Position(position.into()),
            Coordinates::WorldIn3d(translation) => NoisePlace::Translation(translation.into()),
            Coordinates::Tile(tile) => NoisePlace::Tile(tile.to_array()),
            Coordinates::Entity(entity) => NoisePlace::Entity(Id(entity)),
        };
        Self {
            place,
            map: noise.map.clone(),
            loudness: noise.loudness,
            fallback: None,
            maker: noise.maker.map(Id),
            maker_team: TeamNumber(noise.made_by.team),
            maker_layers: noise.made_by.layers.0,
            is_maker_neutral: noise.made_by.is_neutral,
            raise: noise.awareness_gain,
            ceiling: noise.max_awareness,
        }
    }

    fn restored(&self, world: &World) -> Noise {
        let at = match self.place {
            NoisePlace::Position(position) => Coordinates::World(position.into()),
            NoisePlace::Translation(translation) => Coordinates::WorldIn3d(translation.into()),
            NoisePlace::Tile(tile) => Coordinates::Tile(tile.into()),
            NoisePlace::Entity(Id(entity)) => match self.fallback {
                Some(position) if world.get::<Placement>(entity).is_none() => {
                    Coordinates::World(position.into())
                }
                _ => Coordinates::Entity(entity),
            },
        };
        Noise {
            at,
            map: self.map.clone(),
            loudness: self.loudness,
            ground: None,
            maker: self.maker.map(|id| id.0),
            made_by: Maker {
                team: self.maker_team.0,
                layers: SightLayers(self.maker_layers),
                is_neutral: self.is_maker_neutral,
            },
            awareness_gain: self.raise,
            max_awareness: self.ceiling,
        }
    }

    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        if let Some(maker) = &mut self.maker {
            visit(maker);
        }
        if let NoisePlace::Entity(entity) = &mut self.place {
            visit(entity);
        }
    }

    pub fn is_valid(&self) -> bool {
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

pub(super) fn capture(
    pending: Res<PendingNoises>,
    hierarchy: Hierarchy,
    spaces: Res<Spaces>,
) -> Vec<SavedNoise> {
    let mut saved = Vec::new();
    for mut noise in pending.0.iter().cloned() {
        // The noise is saved where its map has taken it since it was made.
        noise.follow_ground(&hierarchy, spaces.plane);
        // A noise keeps a tile of a world only if that world is absent. That has no saved form, and nobody would hear it.
        if let Coordinates::Tile(tile) = noise.at
            && tile.world_cell().is_some()
        {
            continue;
        }
        let noise = SavedNoise::new(&noise);
        if noise.is_valid() {
            saved.push(noise);
        }
    }
    saved
}

pub(super) fn restore(saved: &[SavedNoise], world: &mut World) {
    let noises = saved.iter().map(|noise| noise.restored(world)).collect();
    world.resource_mut::<PendingNoises>().0 = noises;
}
