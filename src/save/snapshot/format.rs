//! The saved form of a snapshot. It is the same with any features.

use std::time::Duration;

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{
    flares::SavedFlare,
    ghosts::SavedGhost,
    memories::{SavedMemory, SavedSighting, SightingDetails},
    noises::{NoisePlace, SavedNoise},
    observers::{SavedObserver, SavedSpot},
    orders::SavedOrder,
    searches::SavedSearch,
    terrain::{SavedTexture, SavedWalls},
};
use crate::{
    knowledge::Explored,
    save::{
        values::{Id, TeamList},
        versioned::{self, Versioned},
    },
};

const VERSION: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Saved {
    /// It comes first, so that a later form fails here and not on a field that has changed.
    version: Version,
    pub clock: SavedClock,
    pub explored: Explored,
    /// Those of its entities that no longer existed.
    pub despawned: Vec<Id>,
    /// Only version 1 fills this. A restore works it out.
    seen_by: Vec<(Id, TeamList)>,
    pub observers: Vec<SavedObserver>,
    pub memories: Vec<SavedMemory>,
    pub glimpses: Vec<SavedSighting>,
    pub ghosts: Vec<SavedGhost>,
    pub flares: Vec<SavedFlare>,
    pub noises: Vec<SavedNoise>,
    /// Only version 1 fills these two. Since then they are part of `explored`.
    pub textures: Vec<SavedTexture>,
    pub walls: Vec<SavedWalls>,
    /// From version 2.
    #[serde(default)]
    pub additions: Additions,
    #[serde(default)]
    checksum: u32,
    /// From version 3.
    #[serde(default)]
    pub plans: Plans,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Plans {
    pub searches: Vec<SavedSearch>,
    pub orders: Vec<SavedOrder>,
    /// It is the part of one team, so the game that restores it may lack the targets that it names.
    pub is_of_one_team: bool,
}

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
    /// Visits every entity, as often as it is named.
    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        self.despawned.iter_mut().for_each(&mut visit);
        for observer in &mut self.observers {
            observer.for_each_id(&mut visit);
        }
        for sighting in
            self.memories.iter_mut().map(|memory| &mut memory.sighting).chain(&mut self.glimpses)
        {
            visit(&mut sighting.target);
        }
        self.ghosts.iter_mut().for_each(|ghost| visit(&mut ghost.target));
        self.flares.iter_mut().for_each(|flare| visit(&mut flare.entity));
        for noise in &mut self.noises {
            noise.maker.iter_mut().for_each(&mut visit);
            if let NoisePlace::Entity(id) = &mut noise.place {
                visit(id);
            }
        }
        let Additions { keys, spots, sightings } = &mut self.additions;
        keys.iter_mut().for_each(|(id, _)| visit(id));
        for spot in spots {
            visit(&mut spot.observer);
            visit(&mut spot.target);
        }
        sightings.iter_mut().for_each(|details| visit(&mut details.target));
        self.plans.searches.iter_mut().for_each(|search| search.for_each_id(&mut visit));
        self.plans.orders.iter_mut().for_each(|order| visit(&mut order.target));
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

    /// The fog has a checksum of its own.
    fn right_checksum(&self) -> u32 {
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

    /// A checksum of all that can change what happens next. Ghosts and remembered textures are only drawn.
    pub fn state_checksum(&self) -> u32 {
        let mut saved = Self { ghosts: Vec::new(), ..self.clone() };
        saved.number_by_keys();
        saved.sort();
        saved.version = Version::default();
        saved.seen_by.clear();
        let mut checksum = crc32fast::Hasher::new_with_initial(saved.right_checksum());
        saved.explored.add_to_checksum(&mut checksum);
        checksum.finalize()
    }

    /// The name of a part that has a value which no snapshot can have.
    fn unsound_part(&self) -> Option<&'static str> {
        let mut sightings =
            self.memories.iter().map(|memory| &memory.sighting).chain(&self.glimpses);
        let parts = [
            ("observers", self.observers.iter().all(SavedObserver::is_sound)),
            ("spots", self.additions.spots.iter().all(SavedSpot::is_sound)),
            ("memories", sightings.all(SavedSighting::is_sound)),
            ("ghosts", self.ghosts.iter().all(SavedGhost::is_sound)),
            ("flares", self.flares.iter().all(SavedFlare::is_sound)),
            ("searches", self.plans.searches.iter().all(SavedSearch::is_sound)),
            ("noises", self.noises.iter().all(SavedNoise::is_sound)),
        ];
        parts.into_iter().find(|&(_, is_sound)| !is_sound).map(|(part, _)| part)
    }
}

pub(super) fn serialize<S: Serializer>(saved: &Saved, serializer: S) -> Result<S::Ok, S::Error> {
    let mut saved = saved.clone();
    saved.number_by_keys();
    saved.sort();
    saved.version = Version::default();
    saved.seen_by.clear();
    saved.checksum = saved.right_checksum();
    saved.serialize(serializer)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Saved, D::Error> {
    let saved: Saved = versioned::deserialize(deserializer)?;
    if let Some(part) = saved.unsound_part() {
        return Err(Error::custom(format!(
            "the snapshot's {part} have a value that is out of range"
        )));
    }
    if saved.version.0 > 1 && saved.checksum != saved.right_checksum() {
        return Err(Error::custom("the snapshot is damaged: its checksum is wrong"));
    }
    Ok(saved)
}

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

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct SavedClock {
    pub now: Duration,
    pub elapsed: Duration,
    /// The game gave the last update its time.
    pub is_stepped: bool,
}
