use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use crate::sight::{Target, TargetState, Team};

/// Makes each team remember, in [`LastSeen`], where it last saw this target.
///
/// The memory does not follow the target, and outlives it. It ends when the team sees the target
/// again, sees its place empty, or has held it for [`duration`](Self::duration).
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
/// # use bevy_sightline::{LastSeen, prelude::*};
/// fn plan_search(last_seen: Res<LastSeen>) {
///     for sighting in last_seen.iter(Team(1)) {
///         info!("look for {} at {}", sighting.target, sighting.position);
///     }
/// }
/// ```
#[doc(alias = "last known position")]
#[derive(Resource, Debug, Default)]
pub struct LastSeen {
    pub(crate) memories: BTreeMap<(Team, Entity), Sighting>,
    /// What the last update saw, which is all that a new memory may hold.
    pub(crate) glimpses: EntityHashMap<Sighting>,
    /// The memories that the game has added, which the next update must find on a map.
    pub(crate) unplaced: Vec<(Team, Entity)>,
    /// The simulation's clock, and the elapsed game time, at the last update.
    pub(crate) times: (Duration, Duration),
    /// The number of that update. It shows when a game has put back a value that it kept aside.
    pub(crate) update: u32,
}

impl LastSeen {
    /// A team's memory of a target, which may have been despawned.
    pub fn get(&self, team: Team, target: Entity) -> Option<&Sighting> {
        self.memories.get(&(team, target))
    }

    /// All of a team's memories.
    pub fn iter(&self, team: Team) -> impl Iterator<Item = &Sighting> {
        self.memories.iter().filter(move |(key, _)| key.0 == team).map(|(_, sighting)| sighting)
    }

    /// Adds a memory, or replaces one, as a client does when its server stops sending a unit.
    ///
    /// It has the pose, size and [`Remembered`] rules that the target was last seen with, or else has
    /// now, and ends as any other memory does. The target may be despawned straight away, and its
    /// [`Ghost`](crate::Ghost) is still drawn. Its tile and map are known after the next sight update.
    pub fn remember(&mut self, team: Team, target: Entity, position: Vec2) {
        if !team.is_valid() || !position.is_finite() {
            warn_once!(
                "`LastSeen::remember` got {team:?} and {position} for entity {target}, so it did nothing."
            );
            return;
        }
        let known = self.glimpses.get(&target).or(self.memories.get(&(team, target)));
        let known = known.cloned().unwrap_or_else(|| Sighting::blank(target));
        let ((lost_at, time), age) = (self.times, Duration::ZERO);
        let memory = Sighting {
            position,
            tile: None,
            time,
            lost_at,
            age,
            is_watched: true,
            is_judged: false,
            ..known
        };
        self.memories.insert((team, target), memory);
        self.unplaced.push((team, target));
    }

    /// Ends a memory, and gives it back if there was one.
    pub fn forget(&mut self, team: Team, target: Entity) -> Option<Sighting> {
        self.memories.remove(&(team, target))
    }

    /// Ends every memory, as for a new game.
    pub fn reset(&mut self) {
        self.memories.clear();
        self.glimpses.clear();
        self.unplaced.clear();
    }

    /// Every team's memories.
    #[cfg(feature = "render")]
    pub(crate) fn all(&self) -> impl Iterator<Item = (Team, &Sighting)> {
        self.memories.iter().map(|(&(team, _), sighting)| (team, sighting))
    }

    /// Whether the last update saw a target, so that the next can make a memory of it.
    #[cfg(feature = "render")]
    pub(crate) fn is_in_sight(&self, target: Entity) -> bool {
        self.glimpses.contains_key(&target)
    }
}

/// One memory in [`LastSeen`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// What was seen.
    pub target: Entity,
    /// Its world position then. If the map moves, this moves with it.
    pub position: Vec2,
    /// Its tile then on its [map](Self::map), unless it was off the map.
    pub tile: Option<UVec2>,
    /// The elapsed game time of the last sight update that saw it.
    pub time: Duration,
    /// The game time since the team lost sight of it. Unlike `time`, it carries over into another run.
    pub age: Duration,
    /// When the team found it gone, by the simulation's clock.
    pub(crate) lost_at: Duration,
    pub(crate) map: Option<Arc<str>>,
    /// The world that its map was a chunk of.
    pub(crate) world: Option<Arc<str>>,
    pub(crate) state: TargetState,
    pub(crate) rules: Remembered,
    /// The team has had the place in sight ever since.
    pub(crate) is_watched: bool,
    /// Its `state` has the id of its map, and the teams that saw its place in the last update.
    pub(crate) is_judged: bool,
    /// Its transform then, relative to `position`.
    pub(crate) pose: Transform,
}

impl Sighting {
    /// One of a plain target that is nowhere.
    pub(crate) fn blank(target: Entity) -> Self {
        let (position, tile, time, age, lost_at, map, world, state, rules, is_watched, pose) =
            default();
        Self {
            target,
            position,
            tile,
            time,
            age,
            lost_at,
            map,
            world,
            state,
            rules,
            is_watched,
            is_judged: false,
            pose,
        }
    }

    /// The name of the map that it was on, or `None` where there was no map.
    pub fn map(&self) -> Option<&str> {
        self.map.as_deref()
    }
}
