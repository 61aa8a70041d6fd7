//! The cells that each team has ever seen.
//!
//! [`Explored`] is the resource that a game reads, edits and saves. It holds one record for each space.
//!
//! | File | Job |
//! |---|---|
//! | `record.rs` | What is remembered of one space, and what of that is news. |
//! | `terrain.rs` | The remembered kinds of terrain in a record. |
//! | `homes.rs` | Where the fog of each named map lies. |
//! | `relocation.rs` | Moves that fog when its map turns up somewhere else. |
//! | `team_part.rs` | A copy with only what one team knows. |
//! | `compare.rs` | Equality, `Debug` and the checksum. |

mod compare;
mod homes;
mod record;
mod relocation;
mod team_part;
mod terrain;

#[cfg(feature = "render")]
use std::borrow::Cow;
use std::{collections::BTreeSet, ops::Deref, sync::Arc};

use bevy::{platform::collections::HashMap, prelude::*};

#[cfg(feature = "render")]
use super::VisibleTiles;
use super::{
    atlas::Atlas,
    edits::PendingEdits,
    region::{Region, RegionName},
    team_tiles::Source,
    windows::Windows,
};
use crate::{
    grid::Bounds,
    knowledge::{Area, ExploredMut, FogScope, Place, TeamTiles},
    save::LoadError,
    sight::Team,
    space::{Footprint, Map, MapTile, Space, SpaceId, SpaceKey, Spaces},
};

pub(crate) use homes::Home;
pub(crate) use record::{KnownCells, Packed, SpaceRecord, TeamRecord};
pub(crate) use relocation::Relocation;

/// The tiles that have ever been seen, kept by map name, map size and team.
///
/// It outlives its maps, holds every visible tile, and loses tiles only when you forget, reset or load. It
/// dereferences to the local team's [`TeamTiles`] on the [`CurrentMap`](crate::CurrentMap); [`of`](Self::of)
/// returns another. To load a save, replace it.
///
/// The name of a [`SightWorld`](crate::SightWorld) stands for all of it, and the name of a chunk for that chunk.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn read_scroll(mut explored: ResMut<Explored>) {
///     explored.reveal(Area::Circle(uvec2(20, 12).into(), 6.5));
///     explored.of_mut(("cellar", Team(1))).forget(Area::All);
///     info!("{} tiles here, {} below", explored.count(), explored.of("cellar").count());
/// }
/// ```
#[doc(alias = "shroud", alias = "revealed", alias = "discovered")]
#[derive(Resource, Clone, Default, Reflect)]
#[reflect(opaque)]
#[reflect(Resource, Default, Clone, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_sightline"]
pub struct Explored {
    pub(super) records: HashMap<SpaceKey, SpaceRecord>,
    /// By name, where the fog of each named map lies. A name can have several sizes, and the one
    /// that was last present comes first.
    pub(super) homes: HashMap<Arc<str>, Vec<Home>>,
    pub(super) atlas: Atlas,
    pub(super) edits: PendingEdits,
    /// The loaded fog that fits no map, because the map of its name has another size.
    pub(super) mismatches: Vec<LoadError>,
    pub(super) windows: Windows<TeamTiles<Self>>,
    /// A sight update has told this value about the maps. It is false from loading until the next update.
    pub(super) is_bound: bool,
    /// Identifies the last update that this value was in, so that the next can tell if it was replaced.
    pub(super) stamp: usize,
}

impl Explored {
    /// What one team has explored on one map, or in one world. A map that was never seen has no tiles.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> &TeamTiles<Self> {
        self.windows.of(scope.into(), &self.atlas, |name, team| {
            let region = match self.atlas.region(name) {
                Some((_, present)) => present,
                None => self.remembered_region(name)?,
            };
            Some(self.window_on(region, team))
        })
    }

    /// Whether the local team has seen a tile, or `None` off the map. A bare tile is on the current map.
    pub fn contains(&self, tile: impl Into<MapTile>) -> Option<bool> {
        let tile = tile.into();
        self.of(tile).contains(tile)
    }

    /// Edits what one team has explored on one map, or in one world.
    pub fn of_mut<'a>(&'a mut self, scope: impl Into<FogScope<'a>>) -> ExploredMut<'a> {
        self.windows.close_all();
        ExploredMut::new(self, scope.into())
    }

    /// [`ExploredMut::reveal`] for the local team on the current map.
    pub fn reveal(&mut self, area: Area) {
        self.of_mut(FogScope::default()).reveal(area);
    }

    /// [`ExploredMut::forget`] for the local team on the current map.
    pub fn forget(&mut self, area: Area) {
        self.of_mut(FogScope::default()).forget(area);
    }

    /// Forgets everything, on every map and for every team, as for a new game.
    ///
    /// The next sight update also ends every memory in [`LastSeen`](crate::LastSeen), and every last
    /// known position. The memories that you have added since the last update stay.
    pub fn reset(&mut self) {
        let atlas = std::mem::take(&mut self.atlas);
        *self = Self {
            atlas,
            edits: PendingEdits::after_reset(),
            is_bound: self.is_bound,
            ..default()
        };
    }

    /// The loaded fog that was not applied because its map has another size, each as a
    /// [`LoadError::WrongSize`]. It is kept, and goes into the next save.
    pub fn size_mismatches(&self) -> &[LoadError] {
        &self.mismatches
    }

    /// The names of the maps on which any team has explored something, loaded or not, in order.
    ///
    /// A chunk with no name of its own is listed only while it is loaded, under a name that is made
    /// from its place. After that its fog is part of its [world](Self::worlds).
    pub fn maps(&self) -> impl Iterator<Item = &str> {
        let named = self.sorted_homes().into_iter().map(|(name, home)| (name, &home.place));
        let mut names = BTreeSet::new();
        for (name, place) in named.chain(self.atlas.maps()) {
            if self.has_fog_on(place) {
                names.insert(&**name);
            }
        }
        names.into_iter()
    }

    /// The names of the [worlds](crate::SightWorld) in which any team has explored something, in order.
    pub fn worlds(&self) -> impl Iterator<Item = &str> {
        self.sorted_worlds().into_iter().map(|(key, _)| &**key.name())
    }

    /// The map or the world of a name that is absent, if anything is known of it.
    fn remembered_region(&self, name: RegionName) -> Option<Region> {
        if !name.is_world
            && let Some(home) = self.homes.get(name.text).and_then(|homes| homes.first())
        {
            return Some(Region::of_map(&home.place));
        }
        let world = SpaceKey::of_world(name.text);
        self.records.contains_key(&world).then(|| Region::of_absent_world(world))
    }

    pub(super) fn window(&self, place: &Place, team: Team) -> TeamTiles<Self> {
        self.window_on(Region::of_map(place), team)
    }

    fn window_on(&self, region: Region, team: Team) -> TeamTiles<Self> {
        let record = self.records.get(&region.space).and_then(|record| record.teams.get(team));
        let source = match record {
            Some(record) => Source::Explored(record.clone()),
            None => Source::Nothing,
        };
        TeamTiles::new(source, region)
    }

    /// Whether any team has explored any of a place.
    pub(super) fn has_fog_on(&self, place: &Place) -> bool {
        let Some(record) = self.records.get(&place.space) else { return false };
        if place.space.is_world() {
            // The record covers the whole world, and the place is only a part of it.
            record.teams.iter().any(|(team, _)| !self.window(place, team).is_empty())
        } else {
            record.has_fog()
        }
    }

    /// The space and the footprint under which the fog of a map is stored.
    ///
    /// They differ from the map's own if this value was loaded since the last update, and has not followed
    /// the maps yet.
    fn stored_place_of<'a>(&'a self, map: &Map, spaces: &'a Spaces) -> (&'a SpaceKey, Footprint) {
        match self.home_of(&map.name, map.footprint.size) {
            Some(home) => (&home.place.space, home.place.footprint),
            None => (&spaces[map.space].key, map.footprint),
        }
    }

    /// What a team has explored on a map that is present.
    pub(crate) fn on_map(&self, map: &Map, team: Team, spaces: &Spaces) -> TeamTiles<Self> {
        let (space, footprint) = self.stored_place_of(map, spaces);
        self.window(&Place { space: space.clone(), footprint }, team)
    }

    /// What a team knows of a space that is present. It is right even if this value was loaded since the last update.
    #[cfg(feature = "render")]
    pub(crate) fn cells_in(
        &self,
        space: SpaceId,
        team: Team,
        spaces: &Spaces,
    ) -> Option<Cow<'_, KnownCells>> {
        // If the loaded fog has not moved to its map yet, move a copy of it.
        if let Some(map) = spaces[space].only_map().map(|map| &spaces[map])
            && let Some(home) = self.home_of(&map.name, map.footprint.size)
            && home.place != Place::of(map, spaces)
        {
            let (_, tiles) = self.tiles_on(&home.place).find(|&(owner, _)| owner == team)?;
            let mut cells = KnownCells::new(Some(map.footprint.cells()));
            cells.add_tiles(map.footprint, &tiles);
            return Some(Cow::Owned(cells));
        }
        self.cells_of(&spaces[space].key, team).map(Cow::Borrowed)
    }

    /// Whether this is the value that the last update left, whose records all lie where their maps do.
    #[cfg(feature = "render")]
    pub(crate) fn is_in_step_with(&self, visible: &VisibleTiles) -> bool {
        self.stamp == visible.stamp
    }

    /// Whether a team has explored a cell of a space that is present.
    pub(crate) fn contains_cell(
        &self,
        spaces: &Spaces,
        space: SpaceId,
        team: Team,
        cell: IVec2,
    ) -> bool {
        let (key, cell) = match spaces.tile_at(space, cell) {
            Some((map, tile)) => {
                let (key, footprint) = self.stored_place_of(&spaces[map], spaces);
                (key, footprint.cell_of(tile))
            }
            None if spaces[space].is_world() => (&spaces[space].key, cell),
            None => return false,
        };
        self.cells_of(key, team).is_some_and(|cells| cells.explored.contains(cell))
    }

    /// Whether a team has explored a tile of a named map, present or not.
    pub(crate) fn contains_tile(&self, map: &str, size: UVec2, team: Team, tile: UVec2) -> bool {
        self.home_of(map, size)
            .is_some_and(|home| self.window(&home.place, team).contains(tile) == Some(true))
    }

    /// What a team knows of a space, present or not.
    #[inline]
    pub(crate) fn cells_of(&self, space: &SpaceKey, team: Team) -> Option<&KnownCells> {
        Some(self.record(space)?.teams.get(team)?.cells())
    }

    #[inline]
    pub(crate) fn record(&self, space: &SpaceKey) -> Option<&SpaceRecord> {
        self.records.get(space)
    }

    /// The record of the space that a place is in. It is made if there is none.
    pub(crate) fn record_for_place_mut(&mut self, place: &Place) -> &mut SpaceRecord {
        let extent = if place.space.is_world() { None } else { Some(place.footprint.cells()) };
        self.record_mut(&place.space, extent)
    }

    /// The record of a space that is present. It is made if there is none.
    pub(crate) fn record_for_space_mut(&mut self, space: &Space) -> &mut SpaceRecord {
        let extent = if space.only_map().is_some() { Some(space.layout.cells()) } else { None };
        self.record_mut(&space.key, extent)
    }

    /// The record of a space. If there is none, it is made for the cells of `extent`, or with `None` for a world.
    pub(crate) fn record_mut(
        &mut self,
        space: &SpaceKey,
        extent: Option<Bounds>,
    ) -> &mut SpaceRecord {
        self.windows.close_all();
        self.records.entry(space.clone()).or_insert_with(|| SpaceRecord::new(extent))
    }

    /// The spaces that have a record.
    pub(crate) fn sorted_spaces(&self) -> Vec<&SpaceKey> {
        let mut spaces: Vec<_> = self.records.keys().collect();
        spaces.sort_unstable();
        spaces
    }

    /// The worlds in which any team has explored something.
    pub(crate) fn sorted_worlds(&self) -> Vec<(&SpaceKey, &SpaceRecord)> {
        let worlds = self.records.iter().filter(|(key, record)| key.is_world() && record.has_fog());
        let mut worlds: Vec<_> = worlds.collect();
        worlds.sort_unstable_by_key(|&(key, _)| key);
        worlds
    }

    /// Readies the value of a snapshot to take the place of `present`.
    pub(crate) fn take_over_from(&mut self, present: &Self) {
        self.windows.close_all();
        self.atlas.local_team = present.atlas.local_team;
        // No update has this stamp, so the next one sees that the value was replaced.
        self.stamp = 0;
    }
}

impl Deref for Explored {
    type Target = TeamTiles<Self>;

    fn deref(&self) -> &TeamTiles<Self> {
        self.of(FogScope::default())
    }
}
