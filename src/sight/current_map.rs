//! Which map a call means when it names none.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{Observer, SightError, Team, Teams};
use crate::{
    placement::{AbsentMaps, Placement},
    space::{MapOrWorld, Rivals, SpaceId, SpaceKey, Spaces},
};

/// The map or world that a call means when it names none, such as `explored.count()` or `fog.state(tile_pos)`.
///
/// By default it is the one that the [`LocalTeam`](crate::LocalTeam)'s observers are on, so it follows the player up and
/// down the stairs. While there are none it stays what it was. If they are on several maps, such a
/// call says so and gives no answer, until you choose one here.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn select_squad(mut current: ResMut<CurrentMap>) {
///     *current = CurrentMap::named("cellar");
/// }
/// ```
///
/// It takes effect in the next sight update, and [`Sight::current_map`](crate::Sight::current_map) gives the result. It
/// moves no entity: [`OnMap`](crate::OnMap) does that.
#[doc(alias = "current floor", alias = "active level", alias = "main map")]
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_sightline"]
pub struct CurrentMap(pub Option<String>);

impl CurrentMap {
    /// The map or world of this name, wherever the observers are.
    pub fn named(name: impl Into<String>) -> Self {
        Self(Some(name.into()))
    }
}

/// The current map as of the last sight update.
#[derive(Resource, Clone, PartialEq)]
pub(crate) enum ResolvedMap {
    /// With no map, it is the open ground.
    Present(MapOrWorld),
    /// The game has named a map that is not there, or has put the player on such a map.
    Absent(Arc<str>),
    Ambiguous(Ambiguity),
}

impl Default for ResolvedMap {
    fn default() -> Self {
        Self::Present(MapOrWorld::whole(SpaceId::OPEN_GROUND))
    }
}

impl ResolvedMap {
    pub fn space(&self) -> Option<SpaceId> {
        self.scope().ok().map(|scope| scope.space)
    }

    pub fn scope(&self) -> Result<MapOrWorld, SightError> {
        match self {
            Self::Present(scope) => Ok(*scope),
            Self::Absent(_) => Err(SightError::NoSuchPlace),
            Self::Ambiguous(ambiguity) => Err(SightError::WhichMap(ambiguity.cause.to_string())),
        }
    }
}

/// Why no map is the current one.
#[derive(Clone)]
pub(crate) struct Ambiguity {
    cause: Arc<str>,
    is_reported: Arc<AtomicBool>,
}

impl PartialEq for Ambiguity {
    fn eq(&self, other: &Self) -> bool {
        self.cause == other.cause
    }
}

impl Ambiguity {
    fn new(cause: String) -> Self {
        Self { cause: cause.into(), is_reported: default() }
    }

    /// Warns once, for the calls that cannot return an error.
    pub fn report(&self) {
        if !self.is_reported.swap(true, Ordering::Relaxed) {
            let error = SightError::WhichMap(self.cause.to_string());
            warn!("A call about fog did nothing, since {error}.");
        }
    }
}

impl SightError {
    /// The error for a position that could be on several maps.
    pub(crate) fn between(rivals: Rivals, spaces: &Spaces) -> Self {
        Self::WhichMap(format!("the position could be on any of {}", spaces.list_names(rivals)))
    }
}

/// Takes the map that the game has chosen, or else the one that the local team's observers are on.
pub(super) fn find_current_map(
    (spaces, teams, chosen): (Res<Spaces>, Res<Teams>, Res<CurrentMap>),
    (observers, absent): (
        Query<(Entity, &Placement, Option<&Team>), With<Observer>>,
        Res<AbsentMaps>,
    ),
    mut current: ResMut<ResolvedMap>,
    mut last_visited: Local<Option<SpaceKey>>,
) {
    if let Some(name) = &chosen.0 {
        current.set_if_neq(match spaces.named(name) {
            Some(scope) => ResolvedMap::Present(scope),
            None => ResolvedMap::Absent(name.as_str().into()),
        });
        return;
    }

    let all: SmallVec<[_; 8]> = spaces.iter().map(|(id, _)| id).collect();
    let mut visited = SmallVec::<[SpaceId; 4]>::new();
    // The first by name of the absent maps that observers wait for.
    let mut awaited = None;
    for (observer, placement, team) in &observers {
        if team.copied().unwrap_or_default() != teams.local {
            continue;
        }
        if let Some(pose) = placement.pose_even_if_waiting(&spaces) {
            if !visited.contains(&pose.space) {
                visited.push(pose.space);
            }
        } else if let Some(name) = absent.get(&observer)
            && awaited.is_none_or(|first| name < first)
        {
            awaited = Some(name);
        }
        // With one map, the first observer settles it.
        if visited.len() >= all.len().max(1) {
            break;
        }
    }
    if visited.is_empty()
        && let Some(name) = awaited
    {
        current.set_if_neq(ResolvedMap::Absent(name.as_str().into()));
        return;
    }

    visited.sort_unstable_by_key(|&space| &spaces[space].key);
    let found = match visited[..] {
        [only] => {
            *last_visited = Some(spaces[only].key.clone());
            Ok(spaces.scope_of_space(only))
        }
        [] => without_observers(&all, last_visited.as_ref(), &spaces),
        _ => Err(format!("the local team has observers on {}", spaces.list_names(visited))),
    };
    current.set_if_neq(match found {
        Ok(scope) => ResolvedMap::Present(scope),
        Err(cause) => ResolvedMap::Ambiguous(Ambiguity::new(cause)),
    });
}

/// The map that the player was last on, or else the one that has no name.
fn without_observers(
    all: &[SpaceId],
    last_visited: Option<&SpaceKey>,
    spaces: &Spaces,
) -> Result<MapOrWorld, String> {
    if let Some(space) = last_visited.and_then(|key| spaces.find(key)) {
        return Ok(spaces.scope_of_space(space));
    }
    if let Some(unnamed) = spaces.named("") {
        return Ok(unnamed);
    }
    let candidates: Vec<_> = all.iter().copied().filter(|&id| !spaces.is_left_out(id)).collect();
    match candidates[..] {
        [only] => Ok(spaces.scope_of_space(only)),
        [] => Ok(spaces.first()),
        _ => Err(format!(
            "the local team has no observer on any of {}",
            spaces.list_names(candidates)
        )),
    }
}
