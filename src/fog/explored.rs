use std::{fmt, ops::Deref};

use bevy::prelude::*;

use super::{
    Area, ExploredMut, FogScope, TeamExplored,
    edits::Edits,
    records::{FogRecords, MapRecords, Record},
    unloaded::UnloadedFog,
    worlds::UnloadedFogs,
};
use crate::{geometry::BitGrid, map::Maps, sight::Team};

/// The tiles that have ever been seen, kept by map name, map size and team.
///
/// It outlives its maps, holds every visible tile, and loses tiles only when you forget, reset or load. It dereferences to the
/// local team's [`TeamExplored`] on the main map; [`of`](Self::of) gives another. To load a save,
/// replace it.
///
/// In a [`SightWorld`](crate::SightWorld), each chunk is a map. [`total`](Self::total) and
/// [`Fog::state_at`](crate::Fog::state_at) read the world as a whole, and edits can be for all of it.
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
#[doc(alias = "shroud", alias = "revealed", alias = "discovered")]
#[derive(Resource, Clone, Default, Reflect)]
#[reflect(opaque)]
#[reflect(Resource, Default, Clone, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_sightline"]
pub struct Explored {
    pub(super) records: FogRecords<TeamExplored>,
    pub(super) unloaded: UnloadedFogs,
    pub(super) edits: Edits,
    mismatches: Vec<SizeMismatch>,
    /// False from loading until the next sight update, while any record may be for another size.
    pub(super) is_bound: bool,
    /// The number of the sight update after the last one that this value was in.
    pub(super) next_update: u32,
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

impl Explored {
    /// What one team has explored on one map. A map that was never seen has no tiles.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> &TeamExplored {
        self.records.get(scope.into())
    }

    /// Edits what one team has explored on one map.
    pub fn of_mut<'a>(&'a mut self, scope: impl Into<FogScope<'a>>) -> ExploredMut<'a> {
        ExploredMut::new(self, scope.into())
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
        self.edits = Edits::after_reset();
        self.mismatches.clear();
        self.records.clear_absent();
        self.unloaded.clear();
        self.records.all_mut().for_each(|record| *record = TeamExplored::new(record.map_size()));
    }

    /// The loaded fog that was not applied because its map has another size. It is kept, and goes
    /// into the next save.
    pub fn size_mismatches(&self) -> &[SizeMismatch] {
        &self.mismatches
    }

    /// Takes the value of a snapshot, which unlike a load brings its own remembered terrain.
    pub(crate) fn roll_back_to(&mut self, earlier: Self) {
        let local_team = self.records.local_team;
        *self = Self { next_update: self.next_update, ..earlier };
        self.records.local_team = local_team;
        self.edits.forget_stamp();
    }

    /// The teams that have a record on a map, with what each has explored there.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub(crate) fn on(&self, map: crate::map::MapId) -> impl Iterator<Item = (Team, &TeamExplored)> {
        self.records.teams_on(map)
    }

    /// Matches the records to the maps that are present, and makes the edits that waited for them.
    pub(super) fn bind(&mut self, maps: &Maps, is_replaced: bool) {
        self.mismatches = self.find_mismatches(maps);
        self.records
            .bind(maps, |it| !self.unloaded.take_in(it) && it.explored_teams().next().is_some());
        self.place_records(maps);
        self.is_bound = true;
        self.finish_edits(maps, is_replaced);
    }

    fn find_mismatches(&self, maps: &Maps) -> Vec<SizeMismatch> {
        let mut mismatches = Vec::new();
        // A loaded record stays absent until a map fits it.
        for (_, map) in maps.iter().take_while(|_| self.records.has_absent()) {
            let (name, actual) = (map.name.as_deref().unwrap_or_default(), map.layout.grid.size);
            let bound = self.records.id_of(Some(name)).and_then(|id| self.records.on(id));
            let namesakes = self.records.absent(name).iter().chain(bound);
            let has_fitting = namesakes.clone().any(|records| records.size == actual);
            for saved in
                namesakes.filter(|it| it.shape.is_none() && it.size != actual).map(|it| it.size)
            {
                let mismatch = SizeMismatch { map: name.to_owned(), saved, actual };
                if self.mismatches.contains(&mismatch) {
                    mismatches.push(mismatch);
                } else if !has_fitting {
                    warn!(
                        "The loaded fog of map {name:?} is for the size {saved}, but that map is \
                         {actual}, so it is kept and not applied."
                    );
                    mismatches.push(mismatch);
                }
            }
        }
        mismatches
    }

    /// Each map's records and the teams that have explored any of it, in an order that does not
    /// depend on the past.
    pub(super) fn sorted(&self) -> Vec<(&MapRecords<TeamExplored>, Vec<Team>)> {
        let mut maps: Vec<_> = self
            .records
            .iter()
            .map(|map| (map, map.explored_teams().collect::<Vec<_>>()))
            .collect();
        maps.retain(|(_, teams)| !teams.is_empty());
        maps.sort_by_key(|&(map, _)| (&map.name, map.size.to_array()));
        maps
    }

    /// [`Self::sorted`] without the unnamed chunks, whose fog is saved as part of their world's.
    pub(super) fn sorted_named(
        &self,
    ) -> impl Iterator<Item = (&MapRecords<TeamExplored>, Vec<Team>)> {
        self.sorted().into_iter().filter(|(map, _)| map.place.as_ref().is_none_or(|it| it.is_named))
    }

    fn contents(&self) -> impl Iterator<Item = (&str, UVec2, Team, &BitGrid)> {
        self.sorted_named().flat_map(|(map, teams)| {
            teams
                .into_iter()
                .map(move |team| (&*map.name, map.size, team, &map.get(team).tiles().bits))
        })
    }
}

impl MapRecords<TeamExplored> {
    fn explored_teams(&self) -> impl Iterator<Item = Team> {
        self.teams().filter(|&team| !self.get(team).is_empty())
    }
}

impl Deref for Explored {
    type Target = TeamExplored;

    fn deref(&self) -> &TeamExplored {
        self.of(FogScope::default())
    }
}

/// Two are equal when every team has explored the same tiles on every map and in every world.
impl PartialEq for Explored {
    fn eq(&self, other: &Self) -> bool {
        let cells = |explored: &Self| {
            let worlds = explored.all_unloaded();
            let blocks = |fog: &UnloadedFog| {
                Vec::from_iter(fog.blocks().map(|(block, words)| (block, words[0])))
            };
            Vec::from_iter(
                worlds.contents().map(|(world, team, fog)| (world.clone(), team, blocks(fog))),
            )
        };
        self.contents().eq(other.contents()) && cells(self) == cells(other)
    }
}

impl fmt::Debug for Explored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts =
            self.contents().map(|(map, size, team, bits)| ((map, size, team), bits.count()));
        let worlds = self.all_unloaded();
        let in_worlds = worlds.contents().map(|(world, team, fog)| ((world, team), fog.count()));
        f.debug_map().entries(counts).entries(in_worlds).finish()
    }
}
