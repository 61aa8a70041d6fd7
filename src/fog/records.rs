//! One record for each map and team, and how a user picks one.

use bevy::prelude::*;

use crate::{
    geometry::{BitGrid, Bounds},
    map::{GridShape, Maps},
    sight::Team,
};

/// Whose fog is meant, and on which map: a [`Team`], a map's name, or `(name, team)`.
///
/// What is left out is the [`LocalTeam`](crate::LocalTeam), and the main map: the one with the
/// default name, or else the oldest. Both are as of the last sight update. An [`Explored`] that was
/// loaded since knows neither, so give both, or ask [`Fog`](crate::Fog).
///
/// [`Explored`]: crate::Explored
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FogScope<'a> {
    pub(super) map: Option<&'a str>,
    pub(super) team: Option<Team>,
}

impl From<Team> for FogScope<'_> {
    fn from(team: Team) -> Self {
        Self { map: None, team: Some(team) }
    }
}

impl<'a> From<&'a str> for FogScope<'a> {
    fn from(map: &'a str) -> Self {
        Self { map: Some(map), team: None }
    }
}

impl<'a> From<&'a String> for FogScope<'a> {
    fn from(map: &'a String) -> Self {
        map.as_str().into()
    }
}

impl<'a, S: AsRef<str> + ?Sized> From<(&'a S, Team)> for FogScope<'a> {
    fn from((map, team): (&'a S, Team)) -> Self {
        Self { map: Some(map.as_ref()), team: Some(team) }
    }
}

/// Some of a map's tiles. It has no words until its team first sees something.
#[derive(Clone, Default)]
pub(super) struct TileSet {
    pub size: UVec2,
    pub bits: BitGrid,
}

impl TileSet {
    pub fn new(size: UVec2) -> Self {
        Self { size, bits: BitGrid::new(Bounds::of_size(size)) }
    }

    #[inline]
    pub fn contains(&self, tile: UVec2) -> Option<bool> {
        tile.cmplt(self.size).all().then(|| self.bits.contains(tile.as_ivec2()))
    }

    pub fn iter(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.bits.iter().map(|tile| tile.as_uvec2())
    }
}

/// What is kept for one team on one map. The default is that of no map.
pub(super) trait Record: Default {
    fn new(size: UVec2) -> Self;

    /// Holds nothing and costs nothing.
    fn blank(size: UVec2) -> Self;
}

/// The records of one map.
#[derive(Clone)]
pub(super) struct MapRecords<R> {
    pub name: String,
    pub size: UVec2,
    /// Unknown until the map has been present.
    pub shape: Option<GridShape>,
    /// By team. Slot 0 is the blank that all teams start with.
    slots: [u8; Team::COUNT as usize],
    records: Vec<R>,
}

impl<R: Record> MapRecords<R> {
    pub fn new(name: String, size: UVec2) -> Self {
        Self { name, size, shape: None, slots: [0; _], records: vec![R::blank(size)] }
    }

    pub fn get(&self, team: Team) -> &R {
        &self.records[self.slots.get(usize::from(team.0)).map_or(0, |&slot| slot.into())]
    }

    /// `team` must be valid.
    #[inline]
    pub fn get_mut(&mut self, team: Team) -> &mut R {
        let slot = &mut self.slots[usize::from(team.0)];
        if *slot == 0 {
            *slot = self.records.len() as u8;
            self.records.push(R::new(self.size));
        }
        &mut self.records[usize::from(*slot)]
    }

    /// The teams that have a record, in order.
    pub fn teams(&self) -> impl Iterator<Item = Team> + use<R> {
        (0..).zip(self.slots).filter(|&(_, slot)| slot != 0).map(|(team, _)| Team(team))
    }

    pub fn records_mut(&mut self) -> &mut [R] {
        &mut self.records[1..]
    }
}

#[derive(Clone, Default)]
pub(super) struct FogRecords<R> {
    /// The maps that are present come first, each at its `MapId`.
    pub sheets: Vec<MapRecords<R>>,
    pub present: usize,
    pub local_team: Team,
    nowhere: R,
}

impl<R: Record> FogRecords<R> {
    pub fn position(&self, map: Option<&str>) -> Option<usize> {
        let named =
            |name: &str, sheets: &[MapRecords<R>]| sheets.iter().position(|s| s.name == name);
        let candidates = if self.present == 0 { self.sheets.len() } else { self.present };
        match map {
            Some(name) => named(name, &self.sheets),
            None => named("", &self.sheets[..candidates]).or((candidates > 0).then_some(0)),
        }
    }

    pub fn get(&self, scope: FogScope) -> &R {
        let team = scope.team.unwrap_or(self.local_team);
        self.position(scope.map).map_or(&self.nowhere, |index| self.sheets[index].get(team))
    }

    /// Gives each map its sheet, and keeps those that are left over while `keep` wants them.
    pub fn bind(&mut self, maps: &Maps, mut keep: impl FnMut(&MapRecords<R>) -> bool) {
        self.present = 0;
        for map in maps.all.iter().filter(|map| !map.is_void()) {
            let size = map.layout.grid.size;
            let found = self.sheets.iter().position(|s| s.name == map.name && s.size == size);
            let index = found.unwrap_or_else(|| {
                self.sheets.push(MapRecords::new(map.name.clone(), size));
                self.sheets.len() - 1
            });
            self.sheets[self.present..=index].rotate_right(1);
            self.sheets[self.present].shape = Some(map.layout.shape());
            self.present += 1;
        }
        self.sheets.extract_if(self.present.., |sheet| !keep(sheet)).for_each(drop);
    }
}
