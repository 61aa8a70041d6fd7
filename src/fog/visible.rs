use std::{fmt, ops::Deref};

use bevy::prelude::*;

use super::{
    FogScope,
    records::{FogRecords, Record},
    tile_set::TileSet,
};
use crate::{
    geometry::{Bounds, DirtyBlocks, block_tiles},
    sight::ObserverState,
};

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
    pub(super) records: FogRecords<TeamVisible>,
    /// The last update worked everything out afresh, also for teams that see nothing.
    pub(crate) was_redone: bool,
    /// The last update was the first after [`Explored`](crate::Explored) was loaded.
    pub(crate) follows_load: bool,
}

impl VisibleTiles {
    /// What one team sees on one map. A map that is absent has no tiles.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> &TeamVisible {
        self.records.get(scope.into())
    }

    /// The teams that have had an observer or an ally on a map, with what each sees there.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub(crate) fn on(
        &self,
        map: crate::map::MapId,
    ) -> impl Iterator<Item = (crate::Team, &TeamVisible)> {
        self.records.teams_on(map)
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
    pub(crate) now: TileSet,
    /// The words of the update before. Only those of dirty blocks mean anything.
    pub(super) before: Vec<u64>,
    /// The blocks that the last update redid.
    pub(crate) dirty: DirtyBlocks,
    /// During an update, the slots of the observers whose views may lie on those.
    pub(super) sources: Vec<u32>,
}

impl Record for TeamVisible {
    fn new(size: UVec2) -> Self {
        let now = TileSet::new(size);
        Self {
            before: now.bits.words().to_vec(),
            now,
            dirty: DirtyBlocks::new(Bounds::of_size(size)),
            sources: Vec::new(),
        }
    }

    fn blank(size: UVec2) -> Self {
        Self { now: TileSet::blank(size), ..default() }
    }
}

impl TeamVisible {
    /// Whether a tile is in sight, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        self.now.contains(tile.into())
    }

    /// How many tiles are in sight.
    pub fn count(&self) -> usize {
        self.now.bits.count()
    }

    /// The size of the map, which is zero if there is none.
    pub fn map_size(&self) -> UVec2 {
        self.now.size
    }

    /// The tiles in sight, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.now.iter()
    }

    /// The tiles that came into sight in the last sight update.
    pub fn entered(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.changes(|now, before| now & !before)
    }

    /// The tiles that went out of sight in the last sight update.
    pub fn left(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.changes(|now, before| before & !now)
    }

    /// Makes the dirty blocks anew from the views of its sources. The rest have those views already.
    pub(super) fn redraw(&mut self, observers: &[ObserverState]) {
        let Self { now: TileSet { bits, .. }, before, dirty, sources } = self;
        if dirty.is_everywhere() {
            bits.take_words(before);
        }
        for run in dirty.runs().take_while(|_| !dirty.is_everywhere()) {
            for (before, now) in before[run.clone()].iter_mut().zip(&mut bits.words_mut()[run]) {
                *before = std::mem::take(now);
            }
        }
        for batch in sources.chunks(ObserverState::BATCH).take_while(|_| !dirty.is_clean()) {
            let states = batch.iter().map(|&slot| &observers[slot as usize]);
            ObserverState::warm_up(states.clone(), |it| [&it.view]);
            states.for_each(|observer| bits.stamp(&observer.view));
        }
        sources.clear();
    }

    fn changes(&self, pick: fn(u64, u64) -> u64) -> impl Iterator<Item = UVec2> + '_ {
        let now = &self.now.bits;
        self.dirty
            .iter()
            .flat_map(move |at| {
                block_tiles(now.block_at(at), pick(now.words()[at], self.before[at]))
            })
            .map(|tile| tile.as_uvec2())
    }
}

impl fmt::Debug for TeamVisible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tiles of {}", self.count(), self.now.size)
    }
}
