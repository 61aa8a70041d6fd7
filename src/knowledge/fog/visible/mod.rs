//! The cells that each team has in sight.
//!
//! [`VisibleTiles`] is the resource that a game reads. It holds one `Seen` (`seen.rs`) for each space and team.
//! A network client may have no observers, and then `told.rs` adds what its server says is in sight.

mod seen;
#[cfg(feature = "replicon")]
mod told;

use std::{fmt, ops::Deref, sync::Arc};

use bevy::prelude::*;

use super::{atlas::Atlas, by_team::ByTeam, team_tiles::Source, windows::Windows};
#[cfg(feature = "tilemap")]
use crate::sight::TeamMask;
use crate::{
    knowledge::{FogScope, TeamTiles},
    sight::Team,
    space::{MapTile, PerSpace, SpaceId},
};

pub(crate) use seen::{BlockChange, Seen};
#[cfg(feature = "replicon")]
pub(crate) use told::ToldFog;

/// What each team sees in each space.
pub(super) type Store = PerSpace<ByTeam<Seen>>;

/// The tiles in sight as of the last sight update, for each map and team.
///
/// It dereferences to the local team's [`TeamTiles`] on the [`CurrentMap`](crate::CurrentMap);
/// [`of`](Self::of) returns another.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn report(visible: Res<VisibleTiles>) {
///     info!("you see {} tiles, and team 1 sees {}", visible.count(), visible.of(Team(1)).count());
/// }
/// ```
#[doc(alias = "viewshed")]
#[derive(Resource, Default)]
pub struct VisibleTiles {
    store: Arc<Store>,
    pub(super) atlas: Atlas,
    windows: Windows<TeamTiles<Self>>,
    /// Identifies the last update that this value was in, so that the next can tell if it was replaced.
    pub(super) stamp: usize,
}

impl VisibleTiles {
    /// What one team sees on one map, or in one world. A map that is absent has no tiles.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> &TeamTiles<Self> {
        self.windows.of(scope.into(), &self.atlas, |name, team| {
            let (space, region) = self.atlas.region(name)?;
            Some(TeamTiles::new(Source::Visible { store: self.store.clone(), space, team }, region))
        })
    }

    /// Whether the local team sees a tile, or `None` off the map. A bare tile is on the current map.
    pub fn contains(&self, tile: impl Into<MapTile>) -> Option<bool> {
        let tile = tile.into();
        self.of(tile).contains(tile)
    }

    /// What a team sees in a space, if it has had an observer or an ally there.
    #[inline]
    pub(crate) fn in_space(&self, space: SpaceId, team: Team) -> Option<&Seen> {
        self.store.get(space)?.get(team)
    }

    /// The teams that see a cell of a space.
    #[cfg(feature = "tilemap")]
    pub(crate) fn teams_seeing(&self, space: SpaceId, cell: IVec2) -> TeamMask {
        let teams = self.store.get(space).into_iter().flat_map(ByTeam::iter);
        teams.filter(|(_, seen)| seen.contains(cell)).map(|(team, _)| team).collect()
    }

    /// Drops the lent windows first, so that the store is not shared and need not be copied.
    pub(super) fn store_mut(&mut self) -> &mut Store {
        self.windows.close_all();
        Arc::make_mut(&mut self.store)
    }
}

impl Deref for VisibleTiles {
    type Target = TeamTiles<Self>;

    fn deref(&self) -> &TeamTiles<Self> {
        self.of(FogScope::default())
    }
}

impl fmt::Debug for VisibleTiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VisibleTiles").field(&**self).finish()
    }
}
