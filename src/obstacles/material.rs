//! What a wall or a shape lets through.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{Height, heights::obstacle_height};
use crate::{
    sight_layers::SightLayers,
    warnings::{Warnings, check_amount},
};

/// Lets [`Noise`](crate::Noise) through a wall or a shape, which takes this many tiles off its loudness.
///
/// Put it on a door, next to [`Opaque`](crate::Opaque) or [`Occluder`](crate::Occluder). Without it
/// noise must go around. On a map's entity it is for all of its [`MapWalls`](crate::MapWalls) and
/// [`MapEdges`](crate::MapEdges).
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
    /// About that of a wooden door.
    fn default() -> Self {
        Self(3.0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Material {
    /// Its top above the ground, if it is low. Then it is no wall to shadowcasting or to noise.
    pub height: Option<f32>,
    /// Those who see through any of these pass it.
    pub layers: u32,
    /// What it takes off a noise, which is infinite if none gets through.
    pub muffling: f32,
}

impl Material {
    pub const SOLID: Self = Self { height: None, layers: 0, muffling: f32::INFINITY };
}

#[derive(QueryData)]
pub(super) struct MaterialInputs {
    entity: Entity,
    height: Option<&'static Height>,
    layers: Option<&'static SightLayers>,
    muffles: Option<&'static Muffles>,
}

impl MaterialInputsItem<'_, '_> {
    /// Those who see through any of these pass it.
    pub fn layers(&self) -> u32 {
        self.layers.map_or(0, |layers| layers.0)
    }

    pub fn read(&self, warnings: &mut Warnings) -> Material {
        let muffling = self.muffles.and_then(|&Muffles(loss)| {
            let loss = check_amount("a negative or non-finite Muffles", loss);
            warnings.accept(self.entity, loss, "no noise gets through it")
        });
        Material {
            height: obstacle_height(self.entity, self.height, warnings),
            layers: self.layers(),
            muffling: muffling.unwrap_or(f32::INFINITY),
        }
    }
}
