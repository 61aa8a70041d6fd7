//! Saves and loads [`Explored`].
//!
//! `write.rs` turns the fog into the structs of `format.rs`, which serde writes. `read.rs` checks such structs of any
//! version, and builds new fog from them, or fails with a [`LoadError`] from `error.rs`.
//!
//! | File | Holds |
//! |---|---|
//! | `packing.rs` | The tiles of a map, as text. |
//! | `pages.rs` | The cells of an endless world, as text. |
//! | `loaded.rs` | Tiles that stay as text after loading, until their map is used. |
//! | `textures.rs`, `terrain.rs` | The textures and the kinds of terrain that teams remember. |
//! | `edits.rs` | The reveals and forgets that wait for their map. |

mod edits;
mod error;
mod format;
mod loaded;
mod packing;
mod pages;
mod read;
mod terrain;
mod textures;
mod write;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

pub use error::LoadError;

use super::versioned;
use crate::knowledge::Explored;

/// A save that covers more tiles than this is refused at once if its text is too short to hold them.
/// Tiles are counted for each team, with sides rounded up to a multiple of 8.
const MAX_TILES: u64 = 1 << 32;

impl Explored {
    /// Deserialises saved fog, with a [`LoadError`] that you can match on. To get your format's own error, use
    /// `Deserialize` as for any other type.
    ///
    /// ```
    /// # use bevy_sightline::{Explored, LoadError};
    /// let mut json = serde_json::Deserializer::from_str(r#"{ "version": 99 }"#);
    /// assert_eq!(Explored::load(&mut json), Err(LoadError::UnknownVersion(99)));
    /// ```
    pub fn load<'de>(deserializer: impl Deserializer<'de>) -> Result<Self, LoadError> {
        let fields = versioned::deserialize(deserializer)
            .map_err(|error| LoadError::Unreadable(error.to_string()))?;
        read::read(fields)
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
