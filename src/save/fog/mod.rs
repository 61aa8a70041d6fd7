//! The saved form of `Explored`.

mod edits;
mod error;
mod format;
mod packing;
mod pages;
mod read;
mod terrain;
mod write;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

pub use error::LoadError;

use super::versioned;
use crate::knowledge::Explored;

/// A save that covers more tiles than this is refused at once if its text is too short to hold them.
/// They are counted for each team, with sides rounded up to a multiple of 8.
const MAX_TILES: u64 = 1 << 32;

impl Explored {
    /// Deserialises it, with a [`LoadError`] that you can match on. To get your format's own error, use
    /// `Deserialize` as for any other type.
    ///
    /// ```
    /// # use bevy_sightline::{Explored, LoadError};
    /// let mut json = serde_json::Deserializer::from_str(r#"{ "version": 99 }"#);
    /// assert_eq!(Explored::load(&mut json), Err(LoadError::UnknownVersion(99)));
    /// ```
    pub fn load<'de>(deserializer: impl Deserializer<'de>) -> Result<Self, LoadError> {
        let fields = versioned::deserialize(deserializer);
        read::read(fields.map_err(|error| LoadError::Unreadable(error.to_string()))?)
    }
}

impl Serialize for Explored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write::write(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Explored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read::read(versioned::deserialize(deserializer)?).map_err(Error::custom)
    }
}
