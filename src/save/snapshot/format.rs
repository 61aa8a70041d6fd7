//! The saved form of a snapshot. It is the same with any Cargo features.
//!
//! | Version | Adds |
//! |---|---|
//! | 1 | All fields up to `walls`. |
//! | 2 | `additions` and `checksum`. |
//! | 3 | `plans`. |

use std::time::Duration;

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{
    flares::SavedFlare,
    ghosts::SavedGhost,
    memories::{SavedMemory, SavedSighting, SightingDetails},
    noises::SavedNoise,
    observers::{SavedObserver, SavedSpot},
    orders::SavedOrder,
    searches::SavedSearch,
    version_1::{SavedTexture, SavedWalls},
};
use crate::{
    knowledge::Explored,
    save::{
        values::{Id, TeamList},
        versioned::{self, Versioned},
    },
};

/// The version that is written.
const VERSION: u32 = 3;

/// A whole snapshot.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Saved {
    /// The version comes first, so that a later form fails here and not on a field that has changed.
    version: Version,
    pub clock: SavedClock,
    pub explored: Explored,
    /// The entities that the snapshot names, but that no longer existed when it was taken.
    pub despawned: Vec<Id>,
    /// Only version 1 fills this. Only the checksum reads it, since a restore works out who is seen.
    seen_by: Vec<(Id, TeamList)>,
    pub observers: Vec<SavedObserver>,
    pub memories: Vec<SavedMemory>,
    /// What the last update saw of each target in sight. A glimpse becomes a memory when a team loses the target.
    pub glimpses: Vec<SavedSighting>,
    pub ghosts: Vec<SavedGhost>,
    pub flares: Vec<SavedFlare>,
    pub noises: Vec<SavedNoise>,
    /// Only version 1 fills `textures` and `walls`. In later versions both are part of `explored`.
    pub textures: Vec<SavedTexture>,
    pub walls: Vec<SavedWalls>,
    /// From version 2.
    #[serde(default)]
    pub additions: Additions,
    /// From version 2.
    #[serde(default)]
    checksum: u32,
    /// From version 3.
    #[serde(default)]
    pub plans: Plans,
}

/// What version 3 added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Plans {
    pub searches: Vec<SavedSearch>,
    pub orders: Vec<SavedOrder>,
    /// Whether the snapshot has only what one team knows. Then the game that restores it may lack some targets.
    pub is_of_one_team: bool,
}

/// What version 2 added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Additions {
    /// The `SightKey` of each entity that has one.
    pub keys: Vec<(Id, u64)>,
    pub spots: Vec<SavedSpot>,
    pub sightings: Vec<SightingDetails>,
}

impl Versioned for Saved {
    const NAME: &str = "Saved";
    const FIELDS: &[&str] = &[
        "version",
        "clock",
        "explored",
        "despawned",
        "seen_by",
        "observers",
        "memories",
        "glimpses",
        "ghosts",
        "flares",
        "noises",
        "textures",
        "walls",
        "additions",
        "checksum",
        "plans",
    ];

    fn field_count(version: u32) -> usize {
        match version {
            1 => 13,
            2 => 15,
            _ => 16,
        }
    }
}

impl Saved {
    /// Returns the sighting of each memory, and then each glimpse.
    pub fn sightings_mut(&mut self) -> impl Iterator<Item = &mut SavedSighting> {
        self.memories.iter_mut().map(|memory| &mut memory.sighting).chain(&mut self.glimpses)
    }

    /// Visits every entity, as often as it is named.
    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        for id in &mut self.despawned {
            visit(id);
        }
        for observer in &mut self.observers {
            observer.for_each_id(&mut visit);
        }
        for sighting in self.sightings_mut() {
            visit(&mut sighting.target);
        }
        for ghost in &mut self.ghosts {
            visit(&mut ghost.target);
        }
        for flare in &mut self.flares {
            visit(&mut flare.entity);
        }
        for noise in &mut self.noises {
            noise.for_each_id(&mut visit);
        }

        for (id, _) in &mut self.additions.keys {
            visit(id);
        }
        for spot in &mut self.additions.spots {
            visit(&mut spot.observer);
            visit(&mut spot.target);
        }
        for details in &mut self.additions.sightings {
            visit(&mut details.target);
        }

        for search in &mut self.plans.searches {
            search.for_each_id(&mut visit);
        }
        for order in &mut self.plans.orders {
            visit(&mut order.target);
        }
    }

    /// Puts every list whose order means nothing in the order of its ids.
    pub fn sort(&mut self) {
        self.despawned.sort_unstable();
        self.observers.sort_by_key(|observer| observer.entity);
        self.observers.iter_mut().for_each(SavedObserver::sort);
        self.memories.sort_by_key(|memory| (memory.team, memory.sighting.target));
        self.glimpses.sort_by_key(|glimpse| glimpse.target);
        self.ghosts.sort_by_key(|ghost| (ghost.team, ghost.target));
        self.flares.sort_by_key(|flare| flare.entity);
        self.additions.keys.sort_unstable();
        self.additions.spots.sort_by_key(|spot| (spot.observer, spot.target));
        self.additions.sightings.sort_by_key(|details| (details.team, details.target));
        self.plans.searches.sort_by_key(|search| (search.party, search.target));
        self.plans.searches.iter_mut().for_each(SavedSearch::sort);
        self.plans.orders.sort_unstable();
    }

    /// Puts the snapshot into the form that is written, in which equal states are equal whatever their entity ids.
    fn normalize(&mut self) {
        self.number_by_keys();
        self.sort();
        self.version = Version::default();
        self.seen_by.clear();
    }

    /// Returns the checksum that the snapshot should have. It leaves out the fog, which has a checksum of its own.
    fn compute_checksum(&self) -> u32 {
        // Every field is named, so that a new one does not compile until it is handled here.
        let Self {
            version,
            clock,
            explored: _,
            despawned,
            seen_by,
            observers,
            memories,
            glimpses,
            ghosts,
            flares,
            noises,
            textures,
            walls,
            additions,
            checksum: _,
            plans,
        } = self;
        let until_version_2 = (
            clock, despawned, seen_by, observers, memories, glimpses, ghosts, flares, noises,
            textures, walls, additions,
        );
        if version.0 < 3 {
            versioned::checksum(&until_version_2)
        } else {
            versioned::checksum(&(until_version_2, plans))
        }
    }

    /// Returns a checksum of all that can change what happens next. Ghosts and remembered textures are only drawn.
    pub fn state_checksum(&self) -> u32 {
        let mut saved = Self { ghosts: Vec::new(), ..self.clone() };
        saved.normalize();
        let mut checksum = crc32fast::Hasher::new_with_initial(saved.compute_checksum());
        saved.explored.add_to_checksum(&mut checksum);
        checksum.finalize()
    }

    /// Returns the name of the first part that has a value out of range, if there is one.
    fn invalid_part(&self) -> Option<&'static str> {
        let mut sightings =
            self.memories.iter().map(|memory| &memory.sighting).chain(&self.glimpses);
        let parts = [
            ("observers", self.observers.iter().all(SavedObserver::is_valid)),
            ("spots", self.additions.spots.iter().all(SavedSpot::is_valid)),
            ("memories", sightings.all(SavedSighting::is_valid)),
            ("ghosts", self.ghosts.iter().all(SavedGhost::is_valid)),
            ("flares", self.flares.iter().all(SavedFlare::is_valid)),
            ("searches", self.plans.searches.iter().all(SavedSearch::is_valid)),
            ("noises", self.noises.iter().all(SavedNoise::is_valid)),
        ];
        parts.into_iter().find(|&(_, is_valid)| !is_valid).map(|(part, _)| part)
    }
}

pub(super) fn serialize<S: Serializer>(saved: &Saved, serializer: S) -> Result<S::Ok, S::Error> {
    let mut saved = saved.clone();
    saved.normalize();
    saved.checksum = saved.compute_checksum();
    saved.serialize(serializer)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Saved, D::Error> {
    let saved: Saved = versioned::deserialize(deserializer)?;
    if let Some(part) = saved.invalid_part() {
        return Err(Error::custom(format!(
            "the snapshot's {part} have a value that is out of range"
        )));
    }
    if saved.version.0 > 1 && saved.checksum != saved.compute_checksum() {
        return Err(Error::custom("the snapshot is damaged: its checksum is wrong"));
    }
    Ok(saved)
}

/// A version that this release can read. Any other number fails to load.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version(u32);

impl Default for Version {
    fn default() -> Self {
        Self(VERSION)
    }
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version.0
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "the snapshot has version {version}, and this release reads 1 to {VERSION}"
            ));
        }
        Ok(Self(version))
    }
}

/// The times of the `Clock`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct SavedClock {
    pub now: Duration,
    pub elapsed: Duration,
    /// Whether the game gave the last update its time, as `step_sight` does.
    pub is_stepped: bool,
}
