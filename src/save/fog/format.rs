//! The structs of saved fog, as serde writes them.
//!
//! Each version keeps the fields of the one before, so what a save knows of one map is spread over several lists.
//!
//! | Version | Adds |
//! |---|---|
//! | 1 | `maps`: the explored tiles of each map. |
//! | 3 | `details`: remembered walls, and worlds. |
//! | 4 | `additions`: unsurveyed tiles, textures and waiting edits. Also `checksum`. |
//! | 5 | `terrain`. |

use serde::{Deserialize, Serialize};

use super::{edits::SavedEdit, terrain::SavedTerrain};
use crate::{
    save::{
        values::{SavedSpace, TeamList},
        versioned::{self, Versioned},
    },
    space::GridShape,
};

/// The version that is written.
///
/// There is no version 2, since the first release gave it as the example of a version that is refused.
pub(super) const VERSION: u32 = 5;

/// A whole save. All fields but the version are optional, so that a later form gets as far as the version check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "SavedFog")]
pub(super) struct Fields {
    pub version: u32,
    #[serde(default)]
    pub maps: Option<Vec<SavedMap>>,
    /// From version 3.
    #[serde(default)]
    pub details: Option<SavedDetails>,
    /// From version 4.
    #[serde(default)]
    pub additions: Option<Additions>,
    /// From version 4.
    #[serde(default)]
    pub checksum: Option<u32>,
    /// From version 5.
    #[serde(default)]
    pub terrain: Option<SavedTerrain>,
}

impl Fields {
    /// Returns the checksum that these fields should have.
    pub fn compute_checksum(&self) -> u32 {
        let until_version_4 = (&self.maps, &self.details, &self.additions);
        if self.version < 5 {
            versioned::checksum(&until_version_4)
        } else {
            versioned::checksum(&(until_version_4, &self.terrain))
        }
    }
}

impl Versioned for Fields {
    const NAME: &str = "SavedFog";
    const FIELDS: &[&str] = &["version", "maps", "details", "additions", "checksum", "terrain"];

    fn field_count(version: u32) -> usize {
        match version {
            3 => 3,
            4 => 5,
            5 => 6,
            _ => 2,
        }
    }
}

/// One set of tiles for each team, on the map of this name and size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedMap {
    pub name: String,
    pub width: u32,
    pub height: u32,
    pub teams: Vec<SavedTeam>,
}

/// Some tiles of a map, for one team.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedTeam {
    pub team: u8,
    /// The text from `packing.rs`.
    pub tiles: String,
}

/// What version 3 added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedDetails {
    pub maps: Vec<MapDetails>,
    pub worlds: Vec<SavedWorld>,
}

/// More about the map of this name and size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct MapDetails {
    pub name: String,
    pub width: u32,
    pub height: u32,
    /// Where the map last lay, if it was a chunk of a world.
    pub place: Option<SavedPlace>,
    /// The tiles that each team remembers as walls.
    pub walls: Vec<SavedTeam>,
}

/// Where a map lies in a world. `x` and `y` are the offset of its footprint, in cells.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedPlace {
    pub world: String,
    pub x: i32,
    pub y: i32,
    #[serde(with = "SavedShape")]
    pub shape: GridShape,
}

/// The saved form of a [`GridShape`], for `#[serde(with = "SavedShape")]`.
#[derive(Serialize, Deserialize)]
#[serde(remote = "GridShape")]
enum SavedShape {
    Square,
    Diamond,
    Staggered,
    HexRow,
    HexRowEven,
    HexRowOdd,
    HexColumn,
    HexColumnEven,
    HexColumnOdd,
}

/// One team's fog on the ground of a world that no named map has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedWorld {
    pub name: String,
    pub team: u8,
    /// The text from `pages.rs`.
    pub pages: String,
}

/// What version 4 added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Additions {
    /// The explored tiles whose walls are still to be learnt.
    pub unsurveyed_maps: Vec<SavedMap>,
    /// The explored cells of worlds whose walls are still to be learnt.
    pub unsurveyed_worlds: Vec<SavedWorld>,
    pub textures: Vec<SpaceTextures>,
    pub edits: Vec<SavedEdit>,
}

/// The remembered textures of one map or world.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SpaceTextures {
    pub space: SavedSpace,
    pub tiles: Vec<TileMemory>,
}

/// The remembered texture of one tile. The first four fields are those of the tile's `TextureKey`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct TileMemory {
    /// A tile of a map, or a cell of a world.
    pub at: [i32; 2],
    pub part: [i8; 2],
    pub layer: i64,
    pub twin: u8,
    /// The texture that the tile really has.
    pub actual: u32,
    /// The teams that last saw another texture, each with that texture.
    pub outdated: Vec<(TeamList, u32)>,
}
