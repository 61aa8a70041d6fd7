//! Small values that several parts of a save hold.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    sight::{Team, TeamMask},
    space::{Length, SpaceKey},
};

/// An entity, which is saved as its index and its generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "(u32, u32)", into = "(u32, u32)")]
pub(super) struct Id(pub Entity);

impl From<Id> for (u32, u32) {
    fn from(Id(entity): Id) -> Self {
        (entity.index_u32(), entity.generation().to_bits())
    }
}

impl TryFrom<(u32, u32)> for Id {
    type Error = &'static str;

    fn try_from((index, generation): (u32, u32)) -> Result<Self, Self::Error> {
        // Bevy has no constructor that takes a generation as a number.
        let first =
            Entity::from_raw_u32(index).ok_or("the save has an entity that cannot exist")?;
        let generation = first.generation().after_versions(generation);
        Ok(Self(Entity::from_index_and_generation(first.index(), generation)))
    }
}

/// A team, which is saved as its number. A number past the limit of teams fails to load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub(super) struct TeamNumber(pub Team);

impl From<TeamNumber> for u8 {
    fn from(TeamNumber(team): TeamNumber) -> Self {
        team.0
    }
}

impl TryFrom<u8> for TeamNumber {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        if !Team(number).is_valid() {
            return Err(format!("the save has the team {number}, which is past the limit"));
        }
        Ok(Self(Team(number)))
    }
}

/// A set of teams, which is saved as a list of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<TeamNumber>", into = "Vec<TeamNumber>")]
pub(super) struct TeamList(pub TeamMask);

impl From<TeamList> for Vec<TeamNumber> {
    fn from(TeamList(teams): TeamList) -> Self {
        teams.iter().map(TeamNumber).collect()
    }
}

impl From<Vec<TeamNumber>> for TeamList {
    fn from(teams: Vec<TeamNumber>) -> Self {
        Self(teams.into_iter().map(|team| team.0).collect())
    }
}

/// The saved form of a [`Length`], for `#[serde(with = "SavedLength")]`.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Length")]
pub(super) enum SavedLength {
    Tiles(f32),
    World(f32),
}

/// A map by its name and size, or a world by its name alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedSpace {
    name: String,
    size: Option<[u32; 2]>,
}

impl From<&SpaceKey> for SavedSpace {
    fn from(key: &SpaceKey) -> Self {
        Self { name: key.name().to_string(), size: key.size().map(Into::into) }
    }
}

impl From<&SavedSpace> for SpaceKey {
    fn from(SavedSpace { name, size }: &SavedSpace) -> Self {
        match *size {
            Some(size) => Self::of_map(name.as_str(), size.into()),
            None => Self::of_world(name.as_str()),
        }
    }
}

pub(super) fn is_finite_length(length: Length) -> bool {
    let (Length::Tiles(value) | Length::World(value)) = length;
    value.is_finite()
}

pub(super) fn are_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_is_saved_as_its_index_and_generation() {
        let id: Id = serde_json::from_str("[7,3]").unwrap();
        assert_eq!(id.0.index_u32(), 7);
        assert_eq!(id.0.generation().to_bits(), 3);
        assert_eq!(serde_json::to_string(&id).unwrap(), "[7,3]");
    }

    #[test]
    fn teams_are_saved_in_order_and_only_within_the_limit() {
        let teams: TeamList = serde_json::from_str("[63,0,5]").unwrap();
        assert_eq!(serde_json::to_string(&teams).unwrap(), "[0,5,63]");
        assert!(serde_json::from_str::<TeamList>("[64]").is_err());
    }
}
