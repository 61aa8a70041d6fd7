use bevy::prelude::*;

/// Why a question about sight has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SightError {
    /// The entity saw nothing in the last update: it had no `Observer` or `Sense`, was disabled, had a bad
    /// value, or its map was absent.
    #[error("entity {0} was not a working observer in the last sight update")]
    NotAnObserver(Entity),
    /// The same, for a `Target`.
    #[error("entity {0} was not a working target in the last sight update")]
    NotATarget(Entity),
    /// The same, for [`Hearing`](crate::Hearing).
    #[error("entity {0} had no working hearing in the last sight update")]
    NotAHearer(Entity),
    /// Sight does not cross between maps, unless they are in one world.
    #[error("the two are on different maps")]
    DifferentMaps,
    /// The point is not finite, is a tile off its map, or is on a map that is absent. A line
    /// also has no answer on a map that is still loading.
    #[error("the point is not finite, or its tile or map does not exist")]
    NoSuchPlace,
    /// A length or a height is negative or not finite.
    #[error("the length is negative or not finite")]
    BadLength,
}
