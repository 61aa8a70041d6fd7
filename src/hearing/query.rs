use bevy::prelude::*;

use super::{
    Hearer, Noise,
    search::{Ear, SoundSearch},
};
use crate::{
    sight::{Role, Sight, SightError},
    space::{MapPoint, SpaceId},
};

/// How a noise reaches a hearer, from [`Sight::explain_noise`]. Lengths are in tiles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NoiseExplanation {
    /// Whether the hearer would get a [`Heard`](crate::Heard).
    pub is_heard: bool,
    /// The loudness that is left, or `None` if no path gets there.
    pub loudness: Option<f32>,
    /// How much of what it lost went to obstacles that [muffle](crate::Muffles) it.
    pub muffling: f32,
    /// Its path in the world: its place, each bend, and the hearer. It is empty if there is none.
    pub path: Vec<Vec2>,
}

/// A noise in its space, with its loudness in tiles.
pub(crate) struct PlacedNoise {
    pub space: SpaceId,
    pub position: MapPoint,
    pub loudness: f32,
    pub maker: Option<Entity>,
}

impl Sight<'_, '_> {
    /// How a noise would reach an entity with [`Hearing`](crate::Hearing), without making it.
    pub fn explain_noise(
        &self,
        noise: &Noise,
        hearer: Entity,
    ) -> Result<NoiseExplanation, SightError> {
        let state =
            self.hearers.get(hearer).ok_or_else(|| self.inspector.absence(hearer, Role::Hearer))?;
        let noise = self.place_noise(noise)?;
        if self.environment.spaces.offset_between(noise.space, state.space).is_none() {
            let hearer = self.inspector.label(hearer);
            return Err(self
                .inspector
                .apart([(&"the noise", noise.space), (&hearer, state.space)]));
        }
        let layout = self.environment.of(noise.space).layout;
        let mut ears = Vec::new();
        let mut search = SoundSearch::default();
        self.add_ears(&noise, hearer, &Hearer { threshold: 0.0, ..*state }, &mut ears);
        self.carry(&noise, &mut ears, &mut search);
        let Some(ear) = Ear::best(&ears) else {
            return Ok(NoiseExplanation {
                is_heard: false,
                loudness: None,
                muffling: 0.0,
                path: Vec::new(),
            });
        };

        let mut way: Vec<_> = [ear.point].into_iter().chain(search.way_back(ear)).collect();
        way.reverse();
        let on_ground: f32 = way.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
        let length = on_ground + ear.way.as_ref().map_or(0.0, |way| way.climb);
        let is_loud_enough =
            ear.cost < Ear::new(ear.point, None, noise.loudness - state.threshold).cost;
        Ok(NoiseExplanation {
            is_heard: is_loud_enough && noise.maker != Some(hearer),
            loudness: Some((noise.loudness - ear.cost).max(0.0)),
            muffling: (ear.cost - length).max(0.0),
            path: way.into_iter().map(|point| layout.ground_to_world(point)).collect(),
        })
    }

    pub(crate) fn place_noise(&self, noise: &Noise) -> Result<PlacedNoise, SightError> {
        let maker = noise.maker.and_then(|maker| self.inspector.pose(maker));
        let (space, position) = self.stand_at(maker.map(|pose| pose.space), noise.place())?;
        let loudness = noise.loudness.in_tiles(self.environment.of(space).layout, "");
        let loudness = loudness.map_err(|_| SightError::BadLength)?;
        Ok(PlacedNoise { space, position, loudness, maker: noise.maker })
    }

    /// Adds an ear for a hearer, or on a map that wraps one for each of its copies. Ears are on the
    /// ground of the noise's own storey.
    pub(super) fn add_ears(
        &self,
        noise: &PlacedNoise,
        entity: Entity,
        hearer: &Hearer,
        ears: &mut Vec<Ear>,
    ) {
        let layout = self.environment.of(noise.space).layout;
        let spaces = &self.environment.spaces;
        let position = hearer
            .position
            .shifted(spaces.offset_between(hearer.space, noise.space).unwrap_or_default());
        for lap in layout.laps_towards(position.cell, noise.position.cell) {
            let point = layout.lattice().to_ground(position.shifted(lap).point);
            let mut ear = Ear::new(point, Some(entity.index()), noise.loudness - hearer.threshold);
            ear.storey = spaces[hearer.space].stack.own;
            ears.push(ear);
        }
    }

    pub(super) fn carry(&self, noise: &PlacedNoise, ears: &mut [Ear], search: &mut SoundSearch) {
        let space = &self.environment.spaces[noise.space];
        if space.stack.has_others() {
            return self.carry_between_storeys(noise, ears, search);
        }
        let source = space.layout.lattice().to_ground(noise.position.point);
        self.carry_within(noise.space, source, noise.maker, ears, search);
    }

    /// Finds the ways from a point on the ground of one space to some ears there.
    pub(super) fn carry_within(
        &self,
        space: SpaceId,
        source: Vec2,
        maker: Option<Entity>,
        ears: &mut [Ear],
        search: &mut SoundSearch,
    ) {
        let around = self.environment.of(space);
        let lattice = around.layout.lattice();
        // The walls of a map that wraps end where its stored copies do.
        let is_on_map = |point| {
            let tile = around.layout.shape().tile_at(lattice.tile_at(lattice.lift(point)));
            around.layout.tiles_with_laps().contains(tile)
        };
        // A wall that runs to the edge of a map must not let noise round its end.
        let stays_on_map = is_on_map(source);
        // The corner of a hex at the edge lies on the border itself, where rounding must not decide.
        let is_well_on_map = |point: Vec2| {
            [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
                .into_iter()
                .all(|side| is_on_map(point + side * 0.003))
        };
        let may_bend_at = |point| !stays_on_map || is_well_on_map(point);
        search.run(&around.obstacles, source, maker.map(Entity::index), ears, &may_bend_at);
    }
}
