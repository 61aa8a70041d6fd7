//! The structs that are written.

use serde::{Deserialize, Serialize};

use super::{edits::SavedEdit, terrain::SavedTerrain};
use crate::{
    save::{
        values::{SavedSpace, TeamList},
        versioned::{self, Versioned},
    },
    space::GridShape,
};

/// There is no version 2, since the first release gave it as the example of one that is refused.
pub(super) const VERSION: u32 = 5;

/// All but the version are optional, so that a later form gets as far as the version check.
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
    #[serde(default)]
    pub checksum: Option<u32>,
    /// From version 5.
    #[serde(default)]
    pub terrain: Option<SavedTerrain>,
}

impl Fields {
    pub fn right_checksum(&self) -> u32 {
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
    pub tiles: String,
}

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
    pub place: Option<SavedPlace>,
    pub walls: Vec<SavedTeam>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedPlace {
    pub world: String,
    pub x: i32,
    pub y: i32,
    #[serde(with = "SavedShape")]
    pub shape: GridShape,
}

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
    pub pages: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Additions {
    /// What is explored, and whose walls are still to be learnt.
    pub unsurveyed_maps: Vec<SavedMap>,
    pub unsurveyed_worlds: Vec<SavedWorld>,
    pub textures: Vec<SpaceTextures>,
    pub edits: Vec<SavedEdit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SpaceTextures {
    pub space: SavedSpace,
    pub tiles: Vec<TileMemory>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct TileMemory {
    /// A tile of a map, or a cell of a world.
    pub at: [i32; 2],
    pub part: [i8; 2],
    pub layer: i64,
    pub twin: u8,
    pub actual: u32,
    pub outdated: Vec<(TeamList, u32)>,
}
