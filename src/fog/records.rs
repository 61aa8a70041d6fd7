//! One record for each map and team.

use std::sync::Arc;

use bevy::{platform::collections::HashMap, prelude::*};

use smallvec::SmallVec;

use super::FogScope;
use crate::{
    map::{Footprint, GridShape, MapId, Maps},
    sight::Team,
};

/// What is kept for one team on one map. The default is that of no map.
pub(super) trait Record: Default {
    fn new(size: UVec2) -> Self;

    /// Holds nothing and costs nothing.
    fn blank(size: UVec2) -> Self;
}

/// Where a map lay when it was last part of a world.
#[derive(Clone)]
pub(super) struct PlaceInWorld {
    pub world: Arc<str>,
    pub footprint: Footprint,
    /// A chunk with no name of its own gives up its records when it goes.
    pub is_named: bool,
}

/// The records of one map.
#[derive(Clone)]
pub(super) struct MapRecords<R> {
    pub name: Arc<str>,
    pub size: UVec2,
    /// Unknown until the map has been present.
    pub shape: Option<GridShape>,
    pub place: Option<PlaceInWorld>,
    /// The team of each record after the blank.
    owners: SmallVec<[Team; 8]>,
    /// By team. Slot 0 is the blank that all teams start with.
    slots: [u8; Team::COUNT as usize],
    records: Vec<R>,
}

impl<R: Record> MapRecords<R> {
    pub fn new(name: Arc<str>, size: UVec2) -> Self {
        Self {
            name,
            size,
            shape: None,
            place: None,
            owners: default(),
            slots: [0; _],
            records: vec![R::blank(size)],
        }
    }

    pub fn get(&self, team: Team) -> &R {
        &self.records[self.slots.get(usize::from(team.0)).map_or(0, |&slot| slot.into())]
    }

    /// `team` must be valid.
    #[inline]
    pub fn get_mut(&mut self, team: Team) -> &mut R {
        if self.slots[usize::from(team.0)] == 0 {
            self.insert(team, R::new(self.size));
        }
        &mut self.records[usize::from(self.slots[usize::from(team.0)])]
    }

    /// `team` must be valid, and have no record yet.
    #[cold]
    pub fn insert(&mut self, team: Team, record: R) {
        debug_assert_eq!(self.slots[usize::from(team.0)], 0);
        self.slots[usize::from(team.0)] = self.records.len() as u8;
        self.records.reserve_exact(1);
        self.records.push(record);
        self.owners.push(team);
    }

    /// The teams that have a record, in order.
    pub fn teams(&self) -> impl Iterator<Item = Team> + use<R> {
        (0..).zip(self.slots).filter(|&(_, slot)| slot != 0).map(|(team, _)| Team(team))
    }

    /// Each team's record, in no particular order.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Team, &mut R)> {
        self.owners.iter().copied().zip(&mut self.records[1..])
    }

    /// The same, to read.
    pub fn iter(&self) -> impl Iterator<Item = (Team, &R)> {
        self.owners.iter().copied().zip(&self.records[1..])
    }

    pub fn records_mut(&mut self) -> &mut [R] {
        &mut self.records[1..]
    }
}

/// The records of every map. Those of a map that is present are found by its id, and the rest by name.
#[derive(Clone, Default)]
pub(super) struct FogRecords<R> {
    /// By `MapId`.
    present: Vec<Option<MapRecords<R>>>,
    ids: HashMap<Arc<str>, MapId>,
    /// A name can have records of several sizes. The one that was last present comes first.
    absent: HashMap<Arc<str>, Vec<MapRecords<R>>>,
    main: Option<MapId>,
    /// The name of the main map or world, or while there is none, of the last one.
    main_name: Arc<str>,
    is_main_a_world: bool,
    worlds: Vec<Arc<str>>,
    pub local_team: Team,
    nowhere: R,
}

impl<R: Record> FogRecords<R> {
    /// The records of each map that is present.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (MapId, &mut MapRecords<R>)> {
        let ids = (0..).map(MapId::from_index);
        ids.zip(&mut self.present).filter_map(|(id, records)| Some((id, records.as_mut()?)))
    }

    #[inline]
    pub fn on(&self, map: MapId) -> Option<&MapRecords<R>> {
        self.present.get(map.index())?.as_ref()
    }

    #[inline]
    pub fn on_mut(&mut self, map: MapId) -> Option<&mut MapRecords<R>> {
        self.present.get_mut(map.index())?.as_mut()
    }

    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub fn teams_on(&self, map: MapId) -> impl Iterator<Item = (Team, &R)> {
        self.on(map).into_iter().flat_map(|map| map.teams().map(|team| (team, map.get(team))))
    }

    /// The id of the map of a name, or of the main map, if it is present.
    pub fn id_of(&self, name: Option<&str>) -> Option<MapId> {
        name.map_or(self.main, |name| self.ids.get(name).copied())
    }

    pub fn absent(&self, name: &str) -> &[MapRecords<R>] {
        self.absent.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn absent_mut(&mut self, name: &str) -> &mut [MapRecords<R>] {
        self.absent.get_mut(name).map_or(&mut [], Vec::as_mut_slice)
    }

    pub fn main_name(&self) -> &str {
        &self.main_name
    }

    /// The world that a name stands for, or the main one, if it is present.
    pub fn world_in<'a>(&'a self, name: Option<&'a str>) -> Option<&'a str> {
        match name {
            None => self.is_main_a_world.then_some(&self.main_name),
            Some(name) => (self.worlds.iter().any(|it| **it == *name)
                && !self.ids.contains_key(name))
            .then_some(name),
        }
    }

    /// The maps that lie in a world, or did when they were last present.
    pub fn placed_in(&self, world: &str) -> impl Iterator<Item = (Footprint, &MapRecords<R>)> {
        let absent = self.absent.iter().filter(|(name, _)| !self.ids.contains_key(*name));
        let all =
            self.present.iter().flatten().chain(absent.filter_map(|(_, sizes)| sizes.first()));
        all.filter_map(move |it| {
            Some((it.place.as_ref().filter(|place| *place.world == *world)?.footprint, it))
        })
    }

    pub fn placed_in_mut(
        &mut self,
        world: &str,
    ) -> impl Iterator<Item = (Footprint, &mut MapRecords<R>)> {
        let absent = self.absent.iter_mut().filter(|(name, _)| !self.ids.contains_key(*name));
        let all = self
            .present
            .iter_mut()
            .flatten()
            .chain(absent.filter_map(|(_, sizes)| sizes.first_mut()));
        all.filter_map(move |it| {
            Some((it.place.as_ref().filter(|place| *place.world == *world)?.footprint, it))
        })
    }

    pub fn get(&self, scope: FogScope) -> &R {
        if self.world_in(scope.map).is_some() {
            warn_once!(
                "`Explored` and `VisibleTiles` read one map at a time, and were asked about a world, so they \
                 gave no tiles. Name a map with `of`, or use `Fog::state_at` and `Explored::total`."
            );
            return &self.nowhere;
        }
        let absent = || match scope.map {
            Some(name) => self.absent(name).first(),
            None => self.absent("").first().or(self.absent(&self.main_name).first()),
        };
        let map = self.id_of(scope.map).and_then(|id| self.on(id)).or_else(absent);
        map.map_or(&self.nowhere, |map| map.get(scope.team.unwrap_or(self.local_team)))
    }

    /// The record of no map.
    pub fn nowhere(&self) -> &R {
        &self.nowhere
    }

    pub fn iter(&self) -> impl Iterator<Item = &MapRecords<R>> {
        self.present.iter().flatten().chain(self.absent.values().flatten())
    }

    /// Every team's record on every map.
    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut R> {
        let maps = self.present.iter_mut().flatten().chain(self.absent.values_mut().flatten());
        maps.flat_map(MapRecords::records_mut)
    }

    /// Adds the records of a loaded map. The first is the main one until a map is present.
    pub fn push_absent(&mut self, records: MapRecords<R>) {
        if self.absent.is_empty() {
            self.main_name = records.name.clone();
        }
        self.absent.entry(records.name.clone()).or_default().push(records);
    }

    pub fn has_absent(&self) -> bool {
        !self.absent.is_empty()
    }

    pub fn clear_absent(&mut self) {
        self.absent.clear();
    }

    /// Gives each map its records, and keeps those of the maps that went if `keep` wants them.
    ///
    /// It trusts no id, since a game can put back a copy of the records that it made long ago.
    pub fn bind(&mut self, maps: &Maps, mut keep: impl FnMut(&MapRecords<R>) -> bool) {
        let mut touched_names = Vec::new();
        let is_stale = |name: &Arc<str>, id: &mut MapId| {
            let size = self.present[id.index()].as_ref().map(|records| records.size);
            maps.named(name) != Some(*id) || size != Some(maps[*id].layout.grid.size)
        };
        for (name, id) in self.ids.extract_if(is_stale).collect::<Vec<_>>() {
            let namesakes = self.absent.entry(name.clone()).or_default();
            namesakes.splice(..0, self.present[id.index()].take());
            touched_names.push(name);
        }

        self.present.resize_with(maps.id_limit(), || None);
        for (id, map) in maps.iter() {
            let records = self.present[id.index()].get_or_insert_with(|| {
                let (name, size) = (map.name.clone().unwrap_or_default(), map.layout.grid.size);
                self.ids.insert(name.clone(), id);
                let mut namesakes = self.absent.get_mut(&name);
                let old = namesakes
                    .as_mut()
                    .and_then(|all| all.extract_if(.., |it| it.size == size).next());
                touched_names.push(name.clone());
                old.unwrap_or_else(|| MapRecords::new(name, size))
            });
            records.shape = Some(map.layout.shape());
        }
        for name in touched_names {
            self.absent.entry(name.clone()).or_default().retain(&mut keep);
            if self.absent(&name).is_empty() {
                self.absent.remove(&name);
            }
        }

        self.worlds.clear();
        self.worlds.extend(maps.worlds().filter_map(|(id, _)| maps[id].name.clone()));
        self.is_main_a_world = maps[maps.main()].world.is_some();
        self.main =
            Some(maps.main()).filter(|&id| id != MapId::OPEN_GROUND && !self.is_main_a_world);
        if let Some(name) = &maps[maps.main()].name {
            self.main_name = name.clone();
        }
    }
}
