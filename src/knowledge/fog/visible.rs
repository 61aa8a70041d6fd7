use std::{fmt, ops::Deref, sync::Arc};

use bevy::prelude::*;

use super::{atlas::Atlas, by_team::ByTeam, seen::Seen, windows::Windows};
#[cfg(feature = "tilemap")]
use crate::sight::TeamMask;
use crate::{
    knowledge::FogScope,
    sight::Team,
    space::{Footprint, PerSpace, SpaceId},
};

/// What each team sees in each space.
pub(super) type Store = PerSpace<ByTeam<Seen>>;

/// The tiles in sight as of the last sight update, for each map and team.
///
/// It dereferences to the local team's [`TeamVisible`] on the main map; [`of`](Self::of) gives another.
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
    windows: Windows<TeamVisible>,
    /// As that of [`Explored`](crate::Explored).
    pub(super) stamp: usize,
}

impl VisibleTiles {
    /// What one team sees on one map. A map that is absent has no tiles.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> &TeamVisible {
        let find = |name: Option<&str>| {
            let (name, space, place) = self.atlas.map(name)?;
            Some((name, (space, place.footprint)))
        };
        let open = |(space, footprint), team| TeamVisible {
            store: Some(self.store.clone()),
            space,
            team,
            footprint,
        };
        self.windows.of(scope.into(), &self.atlas, find, open)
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

    pub(super) fn store_mut(&mut self) -> &mut Store {
        self.windows.close_all();
        Arc::make_mut(&mut self.store)
    }
}

impl Deref for VisibleTiles {
    type Target = TeamVisible;

    fn deref(&self) -> &TeamVisible {
        self.of(FogScope::default())
    }
}

impl fmt::Debug for VisibleTiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VisibleTiles").field(&**self).finish()
    }
}

/// The tiles that one team sees on one map.
#[derive(Default)]
pub struct TeamVisible {
    store: Option<Arc<Store>>,
    space: SpaceId,
    team: Team,
    footprint: Footprint,
}

impl TeamVisible {
    /// Whether a tile is in sight, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        let cell = self.footprint.checked_cell_of(tile.into())?;
        Some(self.seen().is_some_and(|seen| seen.contains(cell)))
    }

    /// How many tiles are in sight.
    pub fn count(&self) -> usize {
        self.blocks().map(|(_, word)| word.count_ones() as usize).sum()
    }

    /// The size of the map, which is zero if there is none.
    pub fn map_size(&self) -> UVec2 {
        self.footprint.size
    }

    /// The tiles in sight, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.footprint.tiles_in(self.blocks())
    }

    /// The tiles that came into sight in the last sight update.
    pub fn entered(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.footprint.tiles_in(self.changes().map(|(block, now, before)| (block, now & !before)))
    }

    /// The tiles that went out of sight in the last sight update.
    pub fn left(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.footprint.tiles_in(self.changes().map(|(block, now, before)| (block, before & !now)))
    }

    #[inline]
    fn seen(&self) -> Option<&Seen> {
        self.store.as_ref()?.get(self.space)?.get(self.team)
    }

    fn blocks(&self) -> impl Iterator<Item = (IVec2, u64)> {
        self.seen().into_iter().flat_map(|seen| self.footprint.part_of(|block| seen.word(block)))
    }

    fn changes(&self) -> impl Iterator<Item = (IVec2, u64, u64)> {
        self.seen().into_iter().flat_map(|seen| seen.changes_near(self.footprint.cells()))
    }
}

impl fmt::Debug for TeamVisible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tiles of {}", self.count(), self.map_size())
    }
}
