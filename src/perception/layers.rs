//! What kind of thing an entity is, apart from its team.

use std::ops::{BitOr, Not};

use bevy::prelude::*;

/// The kinds of thing that an entity is, as 32 layers of your own choosing: people, loot, glass.
///
/// A [`Perception`](crate::Perception) says which layers an observer notices, suspects or sees through.
/// Wherever layers are asked for, you can give bits, an enum of your own, or an array of either.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, [thief, corpse, window, guard]: [Entity; 4]) {
/// enum Kind {
///     /// The first layer is that of a target with no `SightLayers`.
///     Person,
///     Disguised,
///     Body,
///     Glass,
/// }
///
/// impl From<Kind> for SightLayers {
///     fn from(kind: Kind) -> Self {
///         Self::layer(kind as u32)
///     }
/// }
///
/// commands.entity(thief).insert(SightLayers::from(Kind::Disguised));
/// commands.entity(corpse).insert(SightLayers::from(Kind::Body));
/// commands.entity(window).insert((Opaque, SightLayers::from(Kind::Glass)));
/// commands.entity(guard).insert(
///     Perception::default()
///         .with_notices([Kind::Person, Kind::Body])
///         .with_suspects(Kind::Body)
///         .with_sees_through(Kind::Glass),
/// );
/// # }
/// ```
///
/// A target without it has [`DEFAULT`](Self::DEFAULT). An obstacle without it blocks everyone. On a map's
/// entity it applies to all of the map's [`MapWalls`](crate::MapWalls) and [`MapEdges`](crate::MapEdges).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct SightLayers(pub u32);

impl SightLayers {
    /// The first layer, which is the lowest bit.
    pub const DEFAULT: Self = Self(1);

    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// No layer.
    pub const NONE: Self = Self(0);

    /// The layer with a number from 0 to 31. Any other number gets a warning, and is no layer.
    pub fn layer(number: u32) -> Self {
        if number >= u32::BITS {
            warn_once!("There are 32 `SightLayers`, so the number {number} stands for none.");
        }
        Self(1_u32.unbounded_shl(number))
    }
}

impl Default for SightLayers {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl From<u32> for SightLayers {
    fn from(bits: u32) -> Self {
        Self(bits)
    }
}

impl<Layers: Into<Self>, const COUNT: usize> From<[Layers; COUNT]> for SightLayers {
    fn from(all: [Layers; COUNT]) -> Self {
        all.into_iter().map(Into::into).fold(Self::NONE, Self::bitor)
    }
}

impl BitOr for SightLayers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for SightLayers {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
