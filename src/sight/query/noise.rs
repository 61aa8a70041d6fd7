use bevy::prelude::*;

use super::{Sight, SightError};
use crate::{
    map::{MapId, MapPoint},
    obstacles::{Ear, SoundSearch},
    sight::{Heard, Hearer, Noise},
};

/// How a noise reaches a hearer, from [`Sight::explain_noise`]. Lengths are in tiles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NoiseExplanation {
    /// Whether the hearer would get a [`Heard`].
    pub is_heard: bool,
    /// The loudness that is left, or `None` if no path gets there.
    pub loudness: Option<f32>,
    /// How much of what it lost went to obstacles that [muffle](crate::Muffles) it.
    pub muffling: f32,
    /// Its path in the world: its place, each bend, and the hearer. It is empty if there is none.
    pub path: Vec<Vec2>,
}

/// A noise on its map, with its loudness in tiles.
pub(crate) struct PlacedNoise {
    pub map: MapId,
    pub position: MapPoint,
    pub loudness: f32,
    maker: Option<Entity>,
}

impl Sight<'_> {
    /// How a noise would reach an entity with [`Hearing`](crate::Hearing), without making it.
    pub fn explain_noise(
        &self,
        noise: &Noise,
        hearer: Entity,
    ) -> Result<NoiseExplanation, SightError> {
        let state = self.hearers.get(hearer).ok_or(SightError::NotAHearer(hearer))?;
        let noise = self.place_noise(noise)?;
        if noise.map != state.map {
            return Err(SightError::DifferentMaps);
        }
        let (layout, mut search) = (self.environment.of(noise.map).layout, SoundSearch::default());
        let mut ears = [self.ear(&noise, hearer, &Hearer { threshold: 0.0, ..*state })];
        self.carry(&noise, &mut ears, &mut search);
        let [ear] = &ears;
        let end = ear.is_reached().then(|| layout.lattice().to_ground(state.position.point));
        let way: Vec<_> = end.into_iter().chain(search.way_back(ear)).collect();
        let length: f32 = way.windows(2).rev().map(|ends| ends[0].distance(ends[1])).sum();
        let is_loud_enough = ear.cost < self.ear(&noise, hearer, state).cost;
        Ok(NoiseExplanation {
            is_heard: ear.is_reached() && is_loud_enough && noise.maker != Some(hearer),
            loudness: end.map(|_| (noise.loudness - ear.cost).max(0.0)),
            muffling: end.map_or(0.0, |_| (ear.cost - length).max(0.0)),
            path: way.into_iter().rev().map(|point| layout.ground_to_world(point)).collect(),
        })
    }

    pub(crate) fn place_noise(&self, noise: &Noise) -> Result<PlacedNoise, SightError> {
        let (map, position) = self
            .stand_at(noise.place())
            .or_else(|error| self.stand_at(noise.fallback.ok_or(error)?))?;
        let loudness = noise.loudness.in_tiles(self.environment.of(map).layout, "");
        let loudness = loudness.map_err(|_| SightError::BadLength)?;
        Ok(PlacedNoise { map, position, loudness, maker: noise.maker })
    }

    pub(crate) fn ear(&self, noise: &PlacedNoise, entity: Entity, hearer: &Hearer) -> Ear {
        let point =
            self.environment.of(noise.map).layout.lattice().to_ground(hearer.position.point);
        Ear::new(point, Some(entity.index()), noise.loudness - hearer.threshold)
    }

    pub(crate) fn carry(&self, noise: &PlacedNoise, ears: &mut [Ear], search: &mut SoundSearch) {
        let around = self.environment.of(noise.map);
        let source = around.layout.lattice().to_ground(noise.position.point);
        let (layout, lattice) = (around.layout, around.layout.lattice());
        let is_on_map = |point| layout.tile_of(lattice.tile_at(lattice.lift(point))).is_some();
        // A wall that runs to the edge of a map must not let noise round its end.
        let stays_on_map = is_on_map(source);
        let may_bend_at = |point| !stays_on_map || is_on_map(point);
        search.run(around.obstacles, source, noise.maker.map(Entity::index), ears, &may_bend_at);
    }

    /// What an ear has heard, after [`Self::carry`].
    pub(crate) fn heard(
        &self,
        noise: &PlacedNoise,
        hearer: Entity,
        ear: &Ear,
        search: &SoundSearch,
    ) -> Option<Heard> {
        let (layout, last_bend) =
            (self.environment.of(noise.map).layout, search.way_back(ear).next()?);
        let here = layout.lattice().to_ground(self.hearers.get(hearer)?.position.point);
        Some(Heard {
            hearer,
            position: layout.to_world(noise.position.point),
            loudness: (noise.loudness - ear.cost).max(0.0),
            direction: (layout.ground_to_world(last_bend) - layout.ground_to_world(here))
                .normalize_or_zero(),
            maker: noise.maker,
        })
    }
}
