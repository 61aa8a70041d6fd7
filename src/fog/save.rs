//! The saved form of `Explored`, which docs/saves.md describes.

use bevy::{platform::collections::HashSet, prelude::*};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};

use super::{
    Explored, TeamExplored,
    lazy_tiles::LazyTiles,
    packing::PackedTiles,
    records::{MapRecords, Record},
    saved_worlds::SavedDetails,
};
use crate::{geometry::MAX_MAP_SIDE, sight::Team};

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
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SavedFog {
    version: u32,
    /// Optional, so that a version with other fields gets as far as the version check.
    maps: Option<Vec<SavedMap>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<SavedDetails>,
}

#[derive(Deserialize)]
#[serde(remote = "SavedFog")]
struct NamedFields {
    version: u32,
    maps: Option<Vec<SavedMap>>,
    details: Option<SavedDetails>,
}

/// Binary formats do not name their fields, so there the version must say how many follow.
impl<'de> Deserialize<'de> for SavedFog {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'de> Visitor<'de> for Fields {
            type Value = SavedFog;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("struct SavedFog")
            }

            fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<SavedFog, A::Error> {
                NamedFields::deserialize(MapAccessDeserializer::new(fields))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<SavedFog, A::Error> {
                let version =
                    fields.next_element()?.ok_or_else(|| Error::missing_field("version"))?;
                let maps = fields.next_element()?.flatten();
                let details =
                    if version == WITH_DETAILS { fields.next_element()?.flatten() } else { None };
                Ok(SavedFog { version, maps, details })
            }
        }
        deserializer.deserialize_struct("SavedFog", &["version", "maps", "details"], Fields)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SavedMap {
    name: String,
    width: u32,
    height: u32,
    teams: Vec<SavedTeam>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedTeam {
    pub team: u8,
    pub tiles: String,
}

/// Why a [`SavedFog`] cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// Its version is from a later release, or is invalid.
    #[error("the saved fog has version {0}, and this release reads {PLAIN} and {WITH_DETAILS}")]
    UnknownVersion(u32),
    /// The list of maps is missing, or the details that its version has.
    #[error("the saved fog lacks its `maps` or its `details`")]
    NoMaps,
    /// A map's side is zero, or past [`MAX_MAP_SIDE`].
    #[error("the saved map {map:?} has the size {size}, and a side must be 1 to {MAX_MAP_SIDE}")]
    #[non_exhaustive]
    BadSize {
        /// The map's name.
        map: String,
        /// Its size.
        size: UVec2,
    },
    /// All maps and teams together are past [`SavedFog::MAX_TILES`], and the text is too short for that.
    #[error(
        "the saved fog covers more than the limit of {} tiles, and is too short to hold them",
        SavedFog::MAX_TILES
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
        /// What is wrong with them.
        cause: String,
    },
    /// The details of a map are for one that is not listed, or put it too far from its world.
    #[error(
        "the saved details of map {0:?} are for no listed map, or put it too far from its world"
    )]
    BadDetails(String),
}

/// The version for fog with no worlds and no remembered walls, which every release reads.
const PLAIN: u32 = 1;
/// Programs may count on 2 being refused, since the first release gave it as the example of that.
const WITH_DETAILS: u32 = 3;

impl SavedFog {
    /// A save that covers more tiles than this is refused at once if its text is too short to hold
    /// them. They are counted for each team, with sides rounded up to a multiple of 8.
    ///
    /// Whatever [`Explored`] writes can be loaded, however large.
    pub const MAX_TILES: u64 = 1 << 32;
}

impl From<&Explored> for SavedFog {
    fn from(explored: &Explored) -> Self {
        let maps = explored.sorted_named().map(|(map, teams)| {
            let save = |team: Team| SavedTeam {
                team: team.0,
                tiles: map.get(team).tiles.pack(map.size).into_text(),
            };
            let teams = teams.into_iter().map(save).collect();
            SavedMap { name: map.name.to_string(), width: map.size.x, height: map.size.y, teams }
        });
        let details = SavedDetails::new(explored);
        Self {
            version: if details.is_some() { WITH_DETAILS } else { PLAIN },
            maps: Some(maps.collect()),
            details,
        }
    }
}

impl TryFrom<SavedFog> for Explored {
    type Error = LoadError;

    fn try_from(saved: SavedFog) -> Result<Self, LoadError> {
        let details = match saved.version {
            PLAIN => None,
            WITH_DETAILS => Some(saved.details.ok_or(LoadError::NoMaps)?),
            other => return Err(LoadError::UnknownVersion(other)),
        };
        let maps = saved.maps.ok_or(LoadError::NoMaps)?;
        check_outline(&maps)?;

        let mut explored = Self::default();
        for map in maps {
            let size = uvec2(map.width, map.height);
            let mut records = MapRecords::new(map.name.as_str().into(), size);
            for SavedTeam { team, tiles } in map.teams {
                let team = Team(team);
                let damaged =
                    |cause| LoadError::DamagedTiles { map: map.name.clone(), team, cause };
                if let Some(packed) = PackedTiles::check(tiles, size).map_err(damaged)? {
                    let mut record = TeamExplored::blank(size);
                    record.tiles = LazyTiles::loaded(Some(packed));
                    records.insert(team, record);
                }
            }
            if records.teams().next().is_some() {
                explored.records.push_absent(records);
            }
        }
        details.map_or(Ok(()), |details| details.add_to(&mut explored))?;
        Ok(explored)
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

/// Checks all that can be known without unpacking any tiles.
fn check_outline(maps: &[SavedMap]) -> Result<(), LoadError> {
    let (mut listed, mut total, mut is_too_short) = (HashSet::new(), 0, false);
    for map in maps {
        let size = uvec2(map.width, map.height);
        if size.min_element() == 0 || size.max_element() > MAX_MAP_SIDE {
            return Err(LoadError::BadSize { map: map.name.clone(), size });
        }
        if !listed.insert((&map.name, size)) {
            return Err(LoadError::RepeatedMap(map.name.clone()));
        }
        is_too_short |= map.teams.iter().any(|saved| !PackedTiles::could_hold(&saved.tiles, size));
        let mut teams = HashSet::new();
        for team in map.teams.iter().map(|saved| Team(saved.team)) {
            if !team.is_valid() || !teams.insert(team) {
                return Err(LoadError::BadTeam { map: map.name.clone(), team });
            }
            total += u64::from(size.map(|side| side.next_multiple_of(8)).element_product());
        }
    }
    if is_too_short && total > SavedFog::MAX_TILES { Err(LoadError::TooManyTiles) } else { Ok(()) }
}
