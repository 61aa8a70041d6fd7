use std::{fmt, ops::Deref};

use bevy::prelude::*;

use super::{
    Area,
    records::{FogRecords, FogScope, MapRecords, Record, TileSet},
};
use crate::{
    geometry::{BitGrid, block_tiles},
    map::Maps,
    sight::Team,
};

/// The tiles that have ever been seen, kept by map name, map size and team.
///
/// It outlives its maps, holds every visible tile, and shrinks only when you ask. It reads as the
/// local team's [`TeamExplored`] on the main map; [`of`](Self::of) gives another. To load a save,
/// replace it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Area, prelude::*};
/// fn read_scroll(mut explored: ResMut<Explored>) {
///     explored.reveal(Area::Circle(UVec2::new(20, 12), 6.5));
///     explored.of_mut(("cellar", Team(1))).forget(Area::All);
///     info!("{} tiles here, {} below", explored.count(), explored.of("cellar").count());
/// }
/// ```
#[derive(Resource, Clone, Default, Reflect)]
#[reflect(opaque)]
#[reflect(Resource, Default, Clone, PartialEq)]
#[cfg_attr(feature = "serialize", reflect(Serialize, Deserialize))]
#[type_path = "bevy_sightline"]
pub struct Explored {
    pub(super) records: FogRecords<TeamExplored>,
    /// Edits to maps that are not present yet.
    waiting: Vec<Edit>,
    mismatches: Vec<SizeMismatch>,
    /// False from loading until the next sight update, while any record may be for another size.
    is_bound: bool,
}

/// Loaded fog that fits no map, because the map of its name has another size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SizeMismatch {
    /// The name of the map.
    pub map: String,
    /// Its size in the save.
    pub saved: UVec2,
    /// Its size now.
    pub actual: UVec2,
}

#[derive(Clone, PartialEq)]
struct Edit {
    map: Option<String>,
    team: Option<Team>,
    area: Area,
    reveals: bool,
}

impl Explored {
    /// What one team has explored on one map. A map that was never seen has no tiles.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> &TeamExplored {
        self.records.get(scope.into())
    }

    /// Edits what one team has explored on one map.
    pub fn of_mut<'a>(&'a mut self, scope: impl Into<FogScope<'a>>) -> ExploredMut<'a> {
        ExploredMut { explored: self, scope: scope.into() }
    }

    /// [`ExploredMut::reveal`] for the local team on the main map.
    pub fn reveal(&mut self, area: Area) {
        self.of_mut(FogScope::default()).reveal(area);
    }

    /// [`ExploredMut::forget`] for the local team on the main map.
    pub fn forget(&mut self, area: Area) {
        self.of_mut(FogScope::default()).forget(area);
    }

    /// Forgets everything, on every map and for every team, as for a new game.
    pub fn reset(&mut self) {
        self.waiting.clear();
        self.mismatches.clear();
        self.records.sheets.truncate(self.records.present);
        for sheet in &mut self.records.sheets {
            let size = sheet.size;
            sheet.records_mut().fill_with(|| TeamExplored::new(size));
        }
    }

    /// The loaded fog that was not applied because its map has another size. It is kept, and goes
    /// into the next save.
    pub fn size_mismatches(&self) -> &[SizeMismatch] {
        &self.mismatches
    }

    /// Matches the records to the maps that are present, and makes the edits that waited for them.
    pub(super) fn bind(&mut self, maps: &Maps) {
        let mut mismatches = Vec::new();
        for map in maps.all.iter().filter(|map| !map.is_void()) {
            let actual = map.layout.grid.size;
            let namesakes = self.records.sheets.iter().filter(|sheet| sheet.name == map.name);
            for sheet in namesakes.clone().filter(|s| s.shape.is_none() && s.size != actual) {
                let mismatch = SizeMismatch { map: map.name.clone(), saved: sheet.size, actual };
                if self.mismatches.contains(&mismatch) {
                    mismatches.push(mismatch);
                } else if namesakes.clone().all(|sheet| sheet.size != actual) {
                    warn!(
                        "The loaded fog of map {:?} is for the size {}, but that map is {actual}, \
                         so it is kept and not applied.",
                        map.name, sheet.size
                    );
                    mismatches.push(mismatch);
                }
            }
        }
        (self.mismatches, self.is_bound) = (mismatches, true);
        self.records.bind(maps, |sheet| sheet.explored_teams().next().is_some());
        for edit in std::mem::take(&mut self.waiting) {
            self.apply(edit);
        }
    }

    fn apply(&mut self, mut edit: Edit) {
        let team = edit.team.unwrap_or(self.records.local_team);
        if !team.is_valid() {
            warn_once!("{team:?} is past the limit of {} teams, so it has no fog.", Team::COUNT);
            return;
        }
        edit.team = edit.team.or(self.is_bound.then_some(team));
        // Between levels, the main map is the one to come.
        let is_known = self.is_bound && (edit.map.is_some() || self.records.present > 0);
        let index = self.records.position(edit.map.as_deref()).filter(|_| is_known);
        if let Some(sheet) = index.map(|index| &mut self.records.sheets[index])
            && (sheet.shape.is_some() || !matches!(edit.area, Area::Circle(..)))
        {
            let tiles = edit.area.tiles(sheet.size, sheet.shape.unwrap_or_default());
            sheet.get_mut(team).set(&tiles, edit.reveals);
        }
        // The map may yet come with another size. Making the edits again in order does no harm.
        if index.is_none_or(|index| index >= self.records.present) {
            self.waiting.retain(|earlier| *earlier != edit);
            self.waiting.push(edit);
        }
    }

    /// Each record that holds something, in an order that does not depend on the past.
    pub(super) fn sorted(&self) -> Vec<(&MapRecords<TeamExplored>, Vec<Team>)> {
        let mut sheets: Vec<_> = self
            .records
            .sheets
            .iter()
            .map(|s| (s, s.explored_teams().collect::<Vec<_>>()))
            .collect();
        sheets.retain(|(_, teams)| !teams.is_empty());
        sheets.sort_by_key(|&(sheet, _)| (&sheet.name, sheet.size.to_array()));
        sheets
    }

    fn contents(&self) -> impl Iterator<Item = (&str, UVec2, Team, &BitGrid)> {
        self.sorted().into_iter().flat_map(|(sheet, teams)| {
            let entry = move |team| (&*sheet.name, sheet.size, team, &sheet.get(team).tiles.bits);
            teams.into_iter().map(entry)
        })
    }
}

impl MapRecords<TeamExplored> {
    fn explored_teams(&self) -> impl Iterator<Item = Team> {
        self.teams().filter(|&team| self.get(team).tiles.bits.words().iter().any(|&word| word != 0))
    }
}

impl Deref for Explored {
    type Target = TeamExplored;

    fn deref(&self) -> &TeamExplored {
        self.of(FogScope::default())
    }
}

/// Two are equal when every team has explored the same tiles on every map.
impl PartialEq for Explored {
    fn eq(&self, other: &Self) -> bool {
        self.contents().eq(other.contents())
    }
}

impl fmt::Debug for Explored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts =
            self.contents().map(|(map, size, team, bits)| ((map, size, team), bits.count()));
        f.debug_map().entries(counts).finish()
    }
}

/// Edits one team's part of [`Explored`] on one map.
///
/// An edit waits for a map that has not spawned yet, or for the first sight update after a load. It
/// is in no save until then.
#[derive(Debug)]
pub struct ExploredMut<'a> {
    explored: &'a mut Explored,
    scope: FogScope<'a>,
}

impl ExploredMut<'_> {
    /// Marks tiles as explored, as a magic map does. It shows no targets.
    pub fn reveal(&mut self, area: Area) {
        self.edit(area, true);
    }

    /// Marks tiles as unexplored. Those in sight are explored again by the next sight update.
    pub fn forget(&mut self, area: Area) {
        self.edit(area, false);
    }

    fn edit(&mut self, area: Area, reveals: bool) {
        let FogScope { map, team } = self.scope;
        self.explored.apply(Edit { map: map.map(str::to_owned), team, area, reveals });
    }
}

/// The tiles that one team has explored on one map.
#[derive(Clone, Default)]
pub struct TeamExplored {
    pub(super) tiles: TileSet,
    /// What the last update added, by block index.
    pub(super) newly: Vec<(usize, u64)>,
    /// What was revealed since, which counts for the next update. Empty if nothing was.
    revealed: BitGrid,
}

impl Record for TeamExplored {
    fn new(size: UVec2) -> Self {
        Self { tiles: TileSet::new(size), ..default() }
    }

    fn blank(size: UVec2) -> Self {
        Self { tiles: TileSet { size, ..default() }, ..default() }
    }
}

impl TeamExplored {
    /// Whether a tile has been seen, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        self.tiles.contains(tile.into())
    }

    /// How many tiles have been seen, those in sight included.
    pub fn count(&self) -> usize {
        self.tiles.bits.count()
    }

    /// The size of the map, which is zero if there is none.
    pub fn map_size(&self) -> UVec2 {
        self.tiles.size
    }

    /// The tiles that have been seen, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.tiles.iter()
    }

    /// The tiles first seen in the last sight update, or revealed just before it.
    pub fn newly_explored(&self) -> impl Iterator<Item = UVec2> + '_ {
        (self.newly.iter())
            .flat_map(|&(index, word)| block_tiles(self.tiles.bits.block_at(index), word))
            .map(|tile| tile.as_uvec2())
    }

    fn set(&mut self, area: &BitGrid, reveals: bool) {
        let tiles = &mut self.tiles.bits;
        if reveals && self.revealed.words().is_empty() {
            self.revealed.reset(tiles.bounds());
        }
        for (block, &mask) in area.blocks().iter().zip(area.words()) {
            let Some(index) = tiles.index_of(block) else { continue };
            let word = &mut tiles.words_mut()[index];
            let old = std::mem::replace(word, if reveals { *word | mask } else { *word & !mask });
            if let Some(revealed) = self.revealed.words_mut().get_mut(index) {
                *revealed = (*revealed | !old) & *word;
            }
        }
    }

    pub(super) fn begin_update(&mut self) {
        // Revealing a whole map must not hold its room for good.
        if self.newly.len() > self.tiles.bits.words().len() / 2 {
            self.newly = Vec::new();
        }
        self.newly.clear();
        let revealed = std::mem::take(&mut self.revealed);
        self.newly
            .extend(revealed.words().iter().copied().enumerate().filter(|&(_, word)| word != 0));
    }
}

impl fmt::Debug for TeamExplored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tiles of {}", self.count(), self.tiles.size)
    }
}
