//! The saved form of `Explored`.

mod edits;
mod error;
mod format;
mod packing;
mod pages;
mod read;
mod write;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

pub use error::LoadError;

use super::versioned;
use crate::knowledge::Explored;

/// What [`Explored`] is written as, read but not yet checked.
///
/// `Explored` has serde support of its own. Go through this type to get a [`LoadError`] that you
/// can match on:
///
/// ```
/// # use bevy_sightline::{Explored, LoadError, SavedFog};
/// let saved: SavedFog = serde_json::from_str(r#"{ "version": 99 }"#)?;
/// assert_eq!(Explored::try_from(saved), Err(LoadError::UnknownVersion(99)));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SavedFog(#[serde(deserialize_with = "versioned::deserialize")] format::Fields);

impl SavedFog {
    /// A save that covers more tiles than this is refused at once if its text is too short to hold
    /// them. They are counted for each team, with sides rounded up to a multiple of 8.
    ///
    /// Whatever [`Explored`] writes can be loaded, however large.
    pub const MAX_TILES: u64 = 1 << 32;
}

impl From<&Explored> for SavedFog {
    fn from(explored: &Explored) -> Self {
        Self(write::write(explored))
    }
}

impl TryFrom<SavedFog> for Explored {
    type Error = LoadError;

    fn try_from(saved: SavedFog) -> Result<Self, LoadError> {
        read::read(saved.0)
    }
}

impl Serialize for Explored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SavedFog::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Explored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SavedFog::deserialize(deserializer)?.try_into().map_err(Error::custom)
    }
}
