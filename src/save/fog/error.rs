//! The error of loading saved fog.

use bevy::prelude::*;

use super::MAX_TILES;
use crate::{geometry::MAX_MAP_SIDE, sight::Team};

/// Why saved fog cannot be [loaded](crate::Explored::load).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The data is not saved fog in the deserialiser's format. The string is that format's own message.
    #[error("the saved fog cannot be read: {0}")]
    Unreadable(String),
    /// A map has another size than its saved fog. This shows only once the map is there, in
    /// [`Explored::size_mismatches`](crate::Explored::size_mismatches), and all else is loaded.
    #[error(
        "the fog of map {map:?} is for the size {saved}, but that map is {actual}, so it is kept and not applied"
    )]
    #[non_exhaustive]
    WrongSize {
        /// The map's name.
        map: String,
        /// The map's size in the save.
        saved: UVec2,
        /// The map's size now.
        actual: UVec2,
    },
    /// The version of the save is from a later release, or is invalid.
    #[error("the saved fog has version {0}, and this release reads 1, 3, 4 and 5")]
    UnknownVersion(u32),
    /// The list of maps is missing, or another part that this version of the save must have.
    #[error("the saved fog lacks its `maps`, or its `details`, `additions` or `terrain`")]
    NoMaps,
    /// A map's side is zero, or past [`MAX_MAP_SIDE`].
    #[error("the saved map {map:?} has the size {size}, and a side must be 1 to {MAX_MAP_SIDE}")]
    #[non_exhaustive]
    BadSize {
        /// The map's name.
        map: String,
        /// The map's size in the save.
        size: UVec2,
    },
    /// All maps and teams together are past 2³² tiles, and the text is too short for that.
    #[error(
        "the saved fog covers more than the limit of {MAX_TILES} tiles, and is too short to hold them"
    )]
    TooManyTiles,
    /// A map is listed twice with one size.
    #[error("the saved map {0:?} is listed twice")]
    RepeatedMap(String),
    /// A team is listed twice on one map, or is past [`Team::COUNT`].
    #[error(
        "the saved map {map:?} lists {team:?}, which is repeated or past the limit of 64 teams"
    )]
    #[non_exhaustive]
    BadTeam {
        /// The map's name.
        map: String,
        /// The team.
        team: Team,
    },
    /// A team's tiles are cut short, altered, or not of the map's size.
    #[error("the saved tiles of {team:?} on map {map:?} are damaged: {cause}")]
    #[non_exhaustive]
    DamagedTiles {
        /// The map's name.
        map: String,
        /// The team.
        team: Team,
        /// What is wrong with the tiles.
        cause: String,
    },
    /// The save has details for a map that is not listed, or puts a map too far from its world.
    #[error(
        "the saved details of map {0:?} are for no listed map, or put it too far from its world"
    )]
    BadDetails(String),
    /// The save has changed since it was written.
    #[error("the saved fog is damaged: its checksum is wrong")]
    WrongChecksum,
}
