//! A query that says how a noise would reach a hearer, for games and for the debugger.

use bevy::prelude::*;

use super::{
    Hearer, Noise,
    path::{Ear, PathSearch},
};
use crate::sight::{Role, Sight, SightError};

/// How a noise reaches a hearer, from [`Sight::explain_noise`]. Lengths are in tiles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NoiseExplanation {
    /// Whether the hearer would get a [`Heard`](crate::Heard).
    pub is_heard: bool,
    /// The loudness that is left, or `None` if no path gets there.
    pub loudness: Option<f32>,
    /// How much of the lost loudness went to obstacles that [muffle](crate::Muffles) it.
    pub muffling: f32,
    /// The path in the world: the place of the noise, each bend, and the hearer. It is empty if no path gets there.
    pub path: Vec<Vec2>,
}

impl Sight<'_, '_> {
    /// Returns how a noise would reach an entity with [`Hearing`](crate::Hearing), without making the noise.
    pub fn explain_noise(
        &self,
        noise: &Noise,
        hearer: Entity,
    ) -> Result<NoiseExplanation, SightError> {
        let state =
            self.hearers.get(hearer).ok_or_else(|| self.inspector.absence(hearer, Role::Hearer))?;
        let noise = self.place_noise(noise)?;
        if self.environment.spaces.offset_between(noise.space, state.space).is_none() {
            let label = self.inspector.label(hearer);
            return Err(self.inspector.apart([(&"the noise", noise.space), (&label, state.space)]));
        }

        // With no threshold, the search also finds a path on which the noise is too faint for this hearer.
        let mut ears = Vec::new();
        let mut search = PathSearch::default();
        self.add_ears(&noise, hearer, &Hearer { threshold: 0.0, ..*state }, &mut ears);
        self.find_paths(&noise, &mut ears, &mut search);
        let Some(ear) = Ear::loudest(&ears) else {
            return Ok(NoiseExplanation {
                is_heard: false,
                loudness: None,
                muffling: 0.0,
                path: Vec::new(),
            });
        };

        let mut path = vec![ear.point];
        path.extend(search.path_back(ear));
        path.reverse();
        let length_on_ground: f32 = path.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
        let climb = ear.stored_path.as_ref().map_or(0.0, |stored| stored.climb);
        let length = length_on_ground + climb;

        let is_loud_enough = ear.cost < Ear::cost_limit(noise.loudness - state.threshold);
        let layout = self.environment.of(noise.space).layout;
        Ok(NoiseExplanation {
            is_heard: is_loud_enough && noise.maker != Some(hearer),
            loudness: Some((noise.loudness - ear.cost).max(0.0)),
            muffling: (ear.cost - length).max(0.0),
            path: path.into_iter().map(|point| layout.ground_to_world(point)).collect(),
        })
    }
}
