//! What a wall or a shape lets through.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{Height, Opening, Passage, heights::obstacle_height};
use crate::{
    geometry::lowered,
    perception::SightLayers,
    space::Space,
    support::warnings::{Warnings, check_amount},
};

/// Lets [`Noise`](crate::Noise) through a wall or a shape, which takes this many tiles off its
/// loudness.
///
/// Put it on a door, next to [`Opaque`](crate::Opaque) or [`Occluder`](crate::Occluder). Without it
/// noise must go around. On a map's entity it is for all of its [`MapWalls`](crate::MapWalls) and
/// [`MapEdges`](crate::MapEdges), and next to a [`Storey`](crate::Storey) it is for that floor too.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, door: Entity) {
/// commands.entity(door).insert((Opaque, Muffles(3.0)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct Muffles(pub f32);

impl Default for Muffles {
    /// About what a wooden door takes off.
    fn default() -> Self {
        Self(3.0)
    }
}

impl Muffles {
    /// Returns the loudness that it takes off a noise. A bad value lets no noise through.
    pub(super) fn read(self, entity: Entity, warnings: &mut Warnings) -> f32 {
        let loss = check_amount("a negative or non-finite Muffles", self.0);
        warnings.accept(entity, loss, "no noise gets through it").unwrap_or(f32::INFINITY)
    }
}

/// How a wall or a shape treats sight, noise and walkers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Material {
    /// Its top above the ground, if it has one.
    pub height: Option<f32>,
    /// Whether it has no top, or reaches the next storey. Only then is it a wall to shadowcasting
    /// and to noise.
    pub is_wall: bool,
    pub opening: Option<Opening>,
    /// A viewer who sees through any of these layers passes it.
    pub layers: u32,
    /// The loudness that it takes off a noise, which is infinite if none gets through.
    pub muffling: f32,
    /// Units can walk through it.
    pub is_door: bool,
}

impl Material {
    /// A wall of full height that lets nothing through.
    pub const SOLID: Self = Self {
        height: None,
        is_wall: true,
        opening: None,
        layers: 0,
        muffling: f32::INFINITY,
        is_door: false,
    };

    /// Whether it has neither a top nor an opening, so that the height of a line makes no
    /// difference.
    #[inline]
    pub fn blocks_at_every_height(&self) -> bool {
        self.height.is_none() && self.opening.is_none()
    }
}

/// The components from which the [`Material`] of an entity is read.
#[derive(QueryData)]
pub(super) struct MaterialInputs {
    entity: Entity,
    height: Option<&'static Height>,
    layers: Option<&'static SightLayers>,
    muffles: Option<&'static Muffles>,
    opening: Option<&'static Opening>,
    passage: Option<&'static Passage>,
}

impl MaterialInputsItem<'_, '_> {
    /// A viewer who sees through any of these layers passes the entity.
    pub fn layers(&self) -> u32 {
        self.layers.map_or(0, |layers| layers.0)
    }

    /// The entity's top above the ground, if it is low.
    pub fn height(&self, warnings: &mut Warnings) -> Option<f32> {
        obstacle_height(self.entity, self.height, warnings)
    }

    pub fn read(&self, space: &Space, warnings: &mut Warnings) -> Material {
        const CONSEQUENCE: &str = "it has none. Give the lower height first";
        let opening = self
            .opening
            .and_then(|opening| warnings.accept(self.entity, opening.check(), CONSEQUENCE));
        let muffling = match self.muffles {
            Some(muffles) => muffles.read(self.entity, warnings),
            None if opening.is_some() => 0.0,
            None => f32::INFINITY,
        };
        let height = self.height(warnings);
        let is_wall = height.is_none_or(|height| height >= lowered(space.stack.span()));
        let is_door = self.passage == Some(&Passage::Door);
        Material { height, is_wall, opening, layers: self.layers(), muffling, is_door }
    }
}
