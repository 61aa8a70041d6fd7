#[cfg(feature = "render")]
use std::borrow::Cow;
use std::{collections::BTreeSet, fmt, ops::Deref, sync::Arc};

use bevy::{platform::collections::HashMap, prelude::*};

#[cfg(feature = "render")]
use super::VisibleTiles;
use super::{
    atlas::{Atlas, Region, RegionName},
    edits::PendingEdits,
    record::SpaceRecord,
    team_tiles::Source,
    windows::Windows,
};
use crate::{
    grid::{BitGrid, Bounds},
    knowledge::{Area, ExploredMut, FogScope, Home, KnownCells, Place, TeamTiles},
    save::LoadError,
    sight::Team,
    space::{Footprint, Map, MapTile, Space, SpaceId, SpaceKey, Spaces},
};

/// The tiles that have ever been seen, kept by map name, map size and team.
///
/// It outlives its maps, holds every visible tile, and loses tiles only when you forget, reset or load. It
/// dereferences to the local team's [`TeamTiles`] on the [`CurrentMap`](crate::CurrentMap); [`of`](Self::of) gives another.
/// To load a save, replace it.
///
/// The name of a [`SightWorld`](crate::SightWorld) stands for all of it, and that of a chunk for that chunk.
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
    pub(super) mismatches: Vec<LoadError>,
    pub(super) windows: Windows<TeamTiles<Self>>,
    /// False from loading until the next sight update, while it knows nothing of the maps.
    pub(super) is_bound: bool,
    /// Identifies the last update that this value was in, so that the next can tell if it was replaced.
    pub(super) stamp: usize,
}

impl Explored {
    /// What one team has explored on one map, or in one world. A map that was never seen has no tiles.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> &TeamTiles<Self> {
        self.windows.of(scope.into(), &self.atlas, |name, team| {
            let present = self.atlas.region(name).map(|(_, region)| region);
            Some(self.window_on(present.or_else(|| self.remembered_region(name))?, team))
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
    /// known position. Those that you have added since the last update stay.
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
        let explored = named.chain(self.atlas.maps()).filter(|(_, place)| self.has_fog_on(place));
        explored.map(|(name, _)| &**name).collect::<BTreeSet<_>>().into_iter()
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
        TeamTiles::new(record.cloned().map_or(Source::Nothing, Source::Explored), region)
    }

    /// Whether any team has explored any of a place.
    pub(super) fn has_fog_on(&self, place: &Place) -> bool {
        let Some(record) = self.records.get(&place.space) else { return false };
        record.teams.iter().any(|(team, known)| match place.space.is_world() {
            true => !self.window(place, team).is_empty(),
            false => !known.is_empty(),
        })
    }

    /// The key of a map's space, and its footprint there, as this value has them. A save that was loaded
    /// since the last update has not followed the maps yet.
    fn whereabouts<'a>(&'a self, map: &Map, spaces: &'a Spaces) -> (&'a SpaceKey, Footprint) {
        match self.home_of(&map.name, map.footprint.size) {
            Some(home) => (&home.place.space, home.place.footprint),
            None => (&spaces[map.space].key, map.footprint),
        }
    }

    /// What a team has explored on a map that is present.
    pub(crate) fn on_map(&self, map: &Map, team: Team, spaces: &Spaces) -> TeamTiles<Self> {
        let (space, footprint) = self.whereabouts(map, spaces);
        self.window(&Place { space: space.clone(), footprint }, team)
    }

    /// What a team knows of a space that is present, also if this was loaded since the last update.
    #[cfg(feature = "render")]
    pub(crate) fn cells_in(
        &self,
        space: SpaceId,
        team: Team,
        spaces: &Spaces,
    ) -> Option<Cow<'_, KnownCells>> {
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
                let (key, footprint) = self.whereabouts(&spaces[map], spaces);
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

    #[inline]
    pub(crate) fn cells_of(&self, space: &SpaceKey, team: Team) -> Option<&KnownCells> {
        Some(self.record(space)?.teams.get(team)?.cells())
    }

    #[inline]
    pub(crate) fn record(&self, space: &SpaceKey) -> Option<&SpaceRecord> {
        self.records.get(space)
    }

    /// The record of the space that a place is in, which is made if need be.
    pub(crate) fn record_under(&mut self, place: &Place) -> &mut SpaceRecord {
        let extent = (!place.space.is_world()).then(|| place.footprint.cells());
        self.record_mut(&place.space, extent)
    }

    /// The same for a space that is present.
    pub(crate) fn record_of(&mut self, space: &Space) -> &mut SpaceRecord {
        self.record_mut(&space.key, space.only_map().map(|_| space.layout.cells()))
    }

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
        let has_fog =
            |record: &SpaceRecord| record.teams.iter().any(|(_, known)| !known.is_empty());
        let worlds = self.records.iter().filter(|(key, record)| key.is_world() && has_fog(record));
        let mut worlds: Vec<_> = worlds.collect();
        worlds.sort_unstable_by_key(|&(key, _)| key);
        worlds
    }

    /// Each named map and team that has explored any of it, in order, with those tiles.
    fn named_tiles(&self) -> impl Iterator<Item = (&Arc<str>, UVec2, Team, BitGrid)> {
        self.sorted_homes().into_iter().flat_map(|(name, home)| {
            let size = home.place.footprint.size;
            self.tiles_on(&home.place)
                .map(move |(team, [explored, ..])| (name, size, team, explored))
        })
    }

    /// Each world and team that has explored ground which no named map has, in order, with its blocks.
    fn unnamed_cells(&self) -> impl Iterator<Item = (&Arc<str>, Team, Vec<(IVec2, u64)>)> {
        self.sorted_worlds().into_iter().flat_map(|(world, record)| {
            let teams = record.unnamed_ground();
            teams.map(|(team, cells)| (world.name(), team, cells.explored.blocks().collect()))
        })
    }

    /// Adds what each team knows of the ground to a checksum. It does not pack it, so a rollback can afford it in each frame.
    pub(crate) fn add_to_checksum(&self, checksum: &mut crc32fast::Hasher) {
        for space in self.sorted_spaces() {
            for (team, known) in
                self.records[space].teams.sorted().filter(|(_, known)| !known.is_empty())
            {
                let cells = known.peek();
                let mut bytes = Vec::from(space.name().as_bytes());
                let mut kinds: Vec<_> =
                    cells.terrain.kinds().map(|(kind, cells)| (kind.0, cells)).collect();
                kinds.sort_unstable_by_key(|&(kind, _)| kind);
                for (kind, set) in
                    [(0, &cells.explored), (0, &cells.walls)].into_iter().chain(kinds)
                {
                    for (block, word) in set.blocks() {
                        bytes.extend([team.0, kind]);
                        bytes.extend(block.to_array().map(i32::to_le_bytes).as_flattened());
                        bytes.extend(word.to_le_bytes());
                    }
                }
                checksum.update(&bytes);
            }
        }
    }

    /// Readies the value of a snapshot to take the place of `present`.
    pub(crate) fn take_over_from(&mut self, present: &Self) {
        self.windows.close_all();
        self.atlas.local_team = present.atlas.local_team;
        self.stamp = 0;
    }
}

impl Deref for Explored {
    type Target = TeamTiles<Self>;

    fn deref(&self) -> &TeamTiles<Self> {
        self.of(FogScope::default())
    }
}

/// Two are equal when every team has explored the same tiles on every map and in every world.
impl PartialEq for Explored {
    fn eq(&self, other: &Self) -> bool {
        self.named_tiles().eq(other.named_tiles()) && self.unnamed_cells().eq(other.unnamed_cells())
    }
}

impl fmt::Debug for Explored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counts = f.debug_map();
        for (map, size, team, tiles) in self.named_tiles() {
            counts.entry(&(map, size, team), &tiles.count());
        }
        for (world, team, blocks) in self.unnamed_cells() {
            let count: u64 = blocks.iter().map(|(_, word)| u64::from(word.count_ones())).sum();
            counts.entry(&(world, team), &count);
        }
        counts.finish()
    }
}
