//! The error of every question about sight.

use bevy::prelude::*;

/// Why a question about sight has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SightError {
    /// The entity saw nothing in the last update. The text has its `Name`, the cause and the cure: it may lack
    /// the component, be disabled, have a bad value, or wait for its map.
    #[error("{1}")]
    NotAnObserver(Entity, String),
    /// The entity was no `Target` in the last update, or it was given as a place and has none. The
    /// text has the cause and the cure.
    #[error("{1}")]
    NotATarget(Entity, String),
    /// The entity had no working [`Hearing`](crate::Hearing) in the last update. The text has the
    /// cause and the cure.
    #[error("{1}")]
    NotAHearer(Entity, String),
    /// Sight does not cross between maps, unless they are in one world or are storeys of one place. The text says who is where.
    #[error(
        "{0}. Put both on one map with `OnMap`, or join the maps with a `SightWorld` or a `Storey` on each"
    )]
    DifferentMaps(String),
    /// A bare tile or a position could be on several maps, and none of them is the
    /// [`CurrentMap`](crate::CurrentMap).
    #[error("it is unclear which map is meant: {0}. Name the map in the call, or set `CurrentMap`")]
    WhichMap(String),
    /// The point is not finite, is a tile off its map, or is on a map that is absent. A line
    /// also has no answer on a map that is still loading.
    #[error("the point is not finite, or its tile or map does not exist")]
    NoSuchPlace,
    /// A query about tiles was given a place or an area that has none. The text says why.
    #[error("{0}")]
    OffTheMap(String),
    /// A facing is zero or not finite.
    #[error("the direction is zero or not finite")]
    BadDirection,
    /// A team is past the limit.
    #[error("{0:?} is past the limit of 64 teams")]
    BadTeam(crate::sight::Team),
    /// A length or a height is negative or not finite.
    #[error("the length is negative or not finite")]
    BadLength,
}
