//! The saved form of a snapshot, as docs/saves.md describes it. It is the same with any features.

use std::time::Duration;

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use super::{
    flares::SavedFlare,
    ghosts::SavedGhost,
    memories::{SavedMemory, SavedSighting},
    noises::{Place, SavedNoise},
    observers::SavedObserver,
    terrain::{SavedTexture, SavedWalls},
};
use crate::{
    fog::Explored,
    map::Length,
    sight::{Team, TeamMask},
};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Saved {
    /// It comes first, so that a later form fails here and not on a field that has changed.
    pub version: Version,
    pub clock: SavedClock,
    pub explored: Explored,
    /// Those of its entities that no longer existed.
    pub despawned: Vec<Id>,
    pub seen_by: Vec<(Id, TeamList)>,
    pub observers: Vec<SavedObserver>,
    pub memories: Vec<SavedMemory>,
    pub glimpses: Vec<SavedSighting>,
    pub ghosts: Vec<SavedGhost>,
    pub flares: Vec<SavedFlare>,
    pub noises: Vec<SavedNoise>,
    pub textures: Vec<SavedTexture>,
    pub walls: Vec<SavedWalls>,
}

impl Saved {
    /// Visits every entity but the list of the `despawned`.
    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        self.seen_by.iter_mut().for_each(|it| visit(&mut it.0));
        self.observers.iter_mut().for_each(|it| it.for_each_id(&mut visit));
        let sightings =
            self.memories.iter_mut().map(|it| &mut it.sighting).chain(&mut self.glimpses);
        sightings.for_each(|it| visit(&mut it.target));
        self.ghosts.iter_mut().for_each(|it| visit(&mut it.target));
        self.flares.iter_mut().for_each(|it| visit(&mut it.entity));
        for noise in &mut self.noises {
            noise.maker.as_mut().map(&mut visit);
            if let Place::Entity(id) = &mut noise.place {
                visit(id);
            }
        }
    }
}

pub(super) fn deserialize_checked<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Saved, D::Error> {
    let saved = Saved::deserialize(deserializer)?;
    let sightings = saved.memories.iter().map(|it| &it.sighting).chain(&saved.glimpses);
    let parts = [
        ("observers", saved.observers.iter().all(SavedObserver::is_sound)),
        ("memories", sightings.into_iter().all(SavedSighting::is_sound)),
        ("ghosts", saved.ghosts.iter().all(SavedGhost::is_sound)),
        ("flares", saved.flares.iter().all(SavedFlare::is_sound)),
        ("noises", saved.noises.iter().all(SavedNoise::is_sound)),
    ];
    match parts.iter().find(|part| !part.1) {
        Some((part, _)) => Err(D::Error::custom(format!(
            "the snapshot's {part} have a value that is out of range"
        ))),
        None => Ok(saved),
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(super) struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        VERSION
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let error =
            || format!("the snapshot has version {version}, and this release reads only {VERSION}");
        (version == VERSION).then_some(Self).ok_or_else(error)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct SavedClock {
    pub now: Duration,
    pub elapsed: Duration,
    /// The game gave the last update its time.
    pub is_stepped: bool,
}

/// An entity, as its index and its generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
        let first =
            Entity::from_raw_u32(index).ok_or("the snapshot has an entity that cannot exist")?;
        Ok(Self(Entity::from_index_and_generation(
            first.index(),
            first.generation().after_versions(generation),
        )))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub(super) struct SavedTeam(pub Team);

impl From<SavedTeam> for u8 {
    fn from(SavedTeam(team): SavedTeam) -> Self {
        team.0
    }
}

impl TryFrom<u8> for SavedTeam {
    type Error = String;

    fn try_from(team: u8) -> Result<Self, String> {
        let error = || format!("the snapshot has the team {team}, which is past the limit");
        Team(team).is_valid().then_some(Self(Team(team))).ok_or_else(error)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<SavedTeam>", into = "Vec<SavedTeam>")]
pub(super) struct TeamList(pub TeamMask);

impl From<TeamList> for Vec<SavedTeam> {
    fn from(TeamList(teams): TeamList) -> Self {
        teams.iter().map(SavedTeam).collect()
    }
}

impl From<Vec<SavedTeam>> for TeamList {
    fn from(teams: Vec<SavedTeam>) -> Self {
        Self(teams.into_iter().map(|team| team.0).collect())
    }
}

/// `Length` has serde only with a feature.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Length")]
pub(super) enum SavedLength {
    Tiles(f32),
    World(f32),
}

pub(super) fn is_finite_length(length: Length) -> bool {
    let (Length::Tiles(value) | Length::World(value)) = length;
    value.is_finite()
}

pub(super) fn are_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}
