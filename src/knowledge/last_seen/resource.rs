//! The resource in which a game reads the memories, and the component that asks for them.

use std::{fmt, time::Duration};

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use elsa::sync::FrozenMap;

use super::store::Memories;
use crate::{
    knowledge::{Memory, MemoryId, Sighting},
    sight::{Rank, Target, Team},
    space::SpaceKey,
};

/// Makes each team remember, in [`LastSeen`], where it last saw this target.
///
/// The memory does not follow the target, and outlives it. It ends when the team sees the target
/// again, sees its place empty, forgets that place, or has held it for [`duration`](Self::duration). A
/// team keeps no memory of an observer of its own or of an ally that is gone.
///
/// ```
/// # use std::time::Duration;
/// # use bevy::prelude::*;
/// # use bevy_sightline::Remembered;
/// # fn setup(mut commands: Commands, thief: Entity) {
/// commands.entity(thief).insert(Remembered::default().with_duration(Duration::from_secs(20)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Target)]
#[component(on_remove = super::describe::describe_before_despawn)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Remembered {
    /// How long a memory lasts at most. By default there is no limit.
    pub duration: Option<Duration>,
    /// How long it lasts while the team still watches the place from which the target slipped out of
    /// sight. That place is empty at once, but it is where a guard would go. The default is 2 s.
    pub linger: Duration,
}

impl Default for Remembered {
    fn default() -> Self {
        Self { duration: None, linger: Duration::from_secs(2) }
    }
}

impl Remembered {
    /// Sets [`duration`](Self::duration).
    pub fn with_duration(self, duration: Duration) -> Self {
        Self { duration: Some(duration), ..self }
    }

    /// Sets [`linger`](Self::linger).
    pub fn with_linger(self, linger: Duration) -> Self {
        Self { linger, ..self }
    }
}

/// Where and when each team last saw the [`Remembered`] targets that it does not see now.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn plan_search(last_seen: Res<LastSeen>) {
///     for sighting in last_seen.iter(Team(1)) {
///         info!("look for {} at {}", sighting.target, sighting.position);
///     }
/// }
/// ```
#[doc(alias = "last known position")]
#[derive(Resource, Default)]
pub struct LastSeen {
    pub(crate) memories: Memories,
    /// What the last update saw, which is all that a new memory may hold.
    pub(crate) glimpses: EntityHashMap<Memory>,
    /// The memories that the game has added, which the next update must find on a map.
    pub(crate) unplaced: Vec<MemoryId>,
    /// The simulation's clock at the last update.
    pub(crate) now: Duration,
    /// The elapsed game time at the last update.
    pub(crate) elapsed: Duration,
    /// The number of that update. It shows when a game has put back a value that it kept aside.
    pub(super) update: u32,
    /// The sightings that were lent to the game since the last update. They are made on demand: each has an age, so
    /// to keep them all would take a pass over every memory in every update.
    pub(super) lent: FrozenMap<MemoryId, Box<Sighting>>,
}

impl fmt::Debug for LastSeen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.memories.iter().map(|(id, memory)| (id, memory.sighting(self.now))))
            .finish()
    }
}

impl LastSeen {
    /// A team's memory of a target, which may have been despawned.
    pub fn get(&self, team: Team, target: Entity) -> Option<&Sighting> {
        let id = (team, target);
        let memory = self.memories.get(id)?;
        if let Some(sighting) = self.lent.get(&id) {
            return Some(sighting);
        }
        Some(self.lent.insert(id, Box::new(memory.sighting(self.now))))
    }

    /// All of a team's memories, in the order of their targets' [`SightKey`](crate::SightKey), or else of
    /// their `Entity`.
    pub fn iter(&self, team: Team) -> impl Iterator<Item = &Sighting> {
        let mut targets = Vec::new();
        for ((owner, target), memory) in self.memories.iter() {
            if owner == team {
                targets.push((Rank::new(target, memory.key), target));
            }
        }
        targets.sort_unstable();
        targets.into_iter().filter_map(move |(_, target)| self.get(team, target))
    }

    /// Adds a memory, or replaces one, as a client does when its server stops sending a unit.
    ///
    /// It has the pose, size and [`Remembered`] rules that the target was last seen with, or else has
    /// now, and ends as any other memory does. The target may be despawned straight away, and its
    /// [`Ghost`](crate::Ghost) is still drawn. Its map is known after the next sight update.
    pub fn remember(&mut self, team: Team, target: Entity, position: Vec2) {
        if !team.is_valid() || !position.is_finite() {
            warn_once!(
                "`LastSeen::remember` got {team:?} and {position} for entity {target}, so it did nothing."
            );
            return;
        }

        let id = (team, target);
        let known = self.glimpses.get(&target).or(self.memories.get(id)).cloned();
        let memory = Memory {
            position,
            tile: None,
            time: self.elapsed,
            lost_at: self.now,
            is_watched: true,
            is_judged: false,
            ..known.unwrap_or_else(|| Memory::blank(target, SpaceKey::of_open_ground()))
        };
        self.lent.as_mut().remove(&id);
        self.memories.insert(id, memory);
        self.unplaced.push(id);
    }

    /// Ends a memory, and returns it if there was one.
    pub fn forget(&mut self, team: Team, target: Entity) -> Option<Sighting> {
        Some(self.memories.remove((team, target))?.sighting(self.now))
    }

    /// Ends every memory, as for a new game. [`Explored::reset`](crate::Explored::reset) does that too.
    pub fn reset(&mut self) {
        *self = Self { now: self.now, elapsed: self.elapsed, update: self.update, ..default() };
    }
}
