use std::{fmt, sync::LazyLock};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Explored, FogScope, TeamExplored, TeamVisible, VisibleTiles};
use crate::{
    geometry::{Bounds, block_tiles},
    map::{MapId, Maps, PerMap},
    obstacles::Obstacles,
    sight::{Sight, SightPoint, Team},
};

/// What a team knows of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[type_path = "bevy_sightline"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum TileState {
    /// Never seen.
    Unexplored,
    /// Seen before, but not now.
    Explored,
    /// In sight.
    Visible,
}

/// Tells you whether a tile is visible, explored or unexplored. It reads [`VisibleTiles`] and [`Explored`] together.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn can_travel_to(fog: &Fog, tile: UVec2) -> bool {
///     matches!(fog.state(tile), Some(TileState::Explored | TileState::Visible))
/// }
/// ```
#[derive(SystemParam)]
pub struct Fog<'w> {
    // A game may remove either, and it is not back until the next sight update.
    visible: Option<Res<'w, VisibleTiles>>,
    explored: Option<Res<'w, Explored>>,
    maps: Res<'w, Maps>,
    obstacles: Res<'w, PerMap<Obstacles>>,
    sight: Sight<'w>,
}

impl Fog<'_> {
    /// One team's fog on one map, or in one world.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> TeamFog<'_> {
        let (FogScope { map: name, team }, (visible, explored)) = (scope.into(), self.resources());
        let map = name.map_or(Some(self.maps.main()), |name| self.maps.map_or_world_named(name));
        let map = map.filter(|&map| map != MapId::OPEN_GROUND);
        // An `Explored` that was just loaded knows neither the main map nor the local team.
        let team = team.unwrap_or(visible.records.local_team);
        let scope = FogScope {
            map: name.or(map.and_then(|map| self.maps[map].name.as_deref())),
            team: Some(team),
        };
        let (visible, explored) = match map {
            Some(map) if self.maps[map].world.is_some() => {
                (visible.records.nowhere(), explored.records.nowhere())
            }
            _ => (visible.of(scope), explored.of(scope)),
        };
        TeamFog { fog: self, visible, explored, map, is_named: name.is_some(), team }
    }

    /// [`TeamFog::state`] for the local team on the main map.
    pub fn state(&self, tile: impl Into<UVec2>) -> Option<TileState> {
        self.of(FogScope::default()).state(tile)
    }

    /// [`TeamFog::state_at`] for the local team.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn can_build(fog: &Fog, cursor: Vec2) -> bool {
    ///     fog.state_at(cursor) == Some(TileState::Visible)
    /// }
    /// ```
    pub fn state_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Option<TileState> {
        self.of(FogScope::default()).state_at(point)
    }

    /// [`TeamFog::frontier`] for the local team on the main map.
    pub fn frontier(&self) -> impl Iterator<Item = UVec2> {
        self.of(FogScope::default()).frontier()
    }

    /// [`TeamFog::frontier_positions`] for the local team on the main map or world.
    pub fn frontier_positions(&self) -> impl Iterator<Item = Vec2> {
        self.of(FogScope::default()).frontier_positions()
    }

    fn resources(&self) -> (&VisibleTiles, &Explored) {
        static NOTHING: LazyLock<(VisibleTiles, Explored)> = LazyLock::new(default);
        (
            self.visible.as_deref().unwrap_or(&NOTHING.0),
            self.explored.as_deref().unwrap_or(&NOTHING.1),
        )
    }
}

/// One team's fog on one map or in one world, from [`Fog::of`].
#[derive(Clone, Copy)]
pub struct TeamFog<'a> {
    fog: &'a Fog<'a>,
    /// Those of a world are empty.
    visible: &'a TeamVisible,
    explored: &'a TeamExplored,
    map: Option<MapId>,
    is_named: bool,
    team: Team,
}

impl fmt::Debug for TeamFog<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TeamFog")
            .field("visible", self.visible)
            .field("explored", self.explored)
            .finish()
    }
}

impl<'a> TeamFog<'a> {
    /// The state of a tile, or `None` off the map. In a world, tile (0, 0) is the one at its entity.
    pub fn state(self, tile: impl Into<UVec2>) -> Option<TileState> {
        let (tile, maps) = (tile.into(), &self.fog.maps);
        if let Some(map) = self.map.filter(|&map| maps[maps[map].space].world.is_some()) {
            let is_on_map =
                maps[map].world.is_some() || tile.cmplt(maps[map].layout.grid.size).all();
            return self.state_of_cell(
                maps[map].space,
                maps[map].point_on(tile).filter(|_| is_on_map)?.cell,
            );
        }
        match (self.visible.contains(tile), self.explored.contains(tile)) {
            (Some(true), _) => Some(TileState::Visible),
            (_, Some(true)) => Some(TileState::Explored),
            (None, None) => None,
            _ => Some(TileState::Unexplored),
        }
    }

    /// The state of the tile at a world position or under an entity, or `None` off the map.
    ///
    /// It is on whichever map lies there, unless this fog is that of a named one. In a world it also
    /// answers for ground that is not loaded.
    pub fn state_at<'b>(self, point: impl Into<SightPoint<'b>>) -> Option<TileState> {
        let name = if self.is_named { self.fog.maps[self.map?].name.as_deref() } else { None };
        let (space, position) = self.fog.sight.locate(point.into().or_on_map(name)).ok()?;
        self.state_of_cell(space, position.cell)
    }

    fn state_of_cell(self, space: MapId, cell: IVec2) -> Option<TileState> {
        let (maps, (visible, explored)) = (&*self.fog.maps, self.fog.resources());
        let tile = maps.tile_at(space, cell);
        let is_visible = |(map, tile)| {
            visible.records.on(map).is_some_and(|it| it.get(self.team).contains(tile) == Some(true))
        };
        (tile.is_some() || maps[space].world.is_some()).then(|| match tile {
            Some(tile) if is_visible(tile) => TileState::Visible,
            _ if explored.contains_cell(maps, space, self.team, cell) => TileState::Explored,
            _ => TileState::Unexplored,
        })
    }

    /// The unexplored tiles that share an edge with explored floor: where auto-explore should go.
    ///
    /// It goes by the walls as they are now, so a door that opened unseen counts as floor. For a
    /// chunk, that floor may be across a seam. For a whole world, use
    /// [`frontier_positions`](Self::frontier_positions).
    pub fn frontier(self) -> impl Iterator<Item = UVec2> + use<'a> {
        if self.map.is_some_and(|map| self.fog.maps[map].world.is_some()) {
            warn_once!(
                "`frontier` gives the tiles of one map, and was asked about a world. Use `frontier_positions`."
            );
        }
        self.map.into_iter().flat_map(move |map| self.frontier_on(map, self.explored))
    }

    /// The same as world positions, on every loaded map of the world if this is in one.
    pub fn frontier_positions(self) -> impl Iterator<Item = Vec2> + use<'a> {
        let (maps, (_, explored)) = (&*self.fog.maps, self.fog.resources());
        let space = self.map.map(|map| maps[map].space);
        maps.iter().filter(move |(_, map)| Some(map.space) == space).flat_map(move |(id, map)| {
            let explored = explored.of((map.name.as_deref().unwrap_or_default(), self.team));
            self.frontier_on(id, explored).map(|tile| map.layout.centre_of(tile))
        })
    }

    fn frontier_on(
        self,
        id: MapId,
        explored: &'a TeamExplored,
    ) -> impl Iterator<Item = UVec2> + use<'a> {
        let (maps, explored) = (&*self.fog.maps, &explored.tiles().bits);
        let (map, is_chunk) = (&maps[id], maps[id].space != id);
        let (footprint, obstacles) = (map.footprint(), &self.fog.obstacles[map.space]);
        let is_known_floor = move |cell| {
            let is_explored = match footprint.tile_of(cell) {
                Some(tile) => explored.contains(tile.as_ivec2()),
                None => {
                    is_chunk
                        && obstacles.is_loaded(cell)
                        && self.fog.resources().1.contains_cell(maps, map.space, self.team, cell)
                }
            };
            is_explored && !obstacles.is_wall(cell)
        };
        let inner = footprint.tiles().grown(-2);
        let is_at_seam = move |block: IVec2| is_chunk && inner.block_bits(block) != u64::MAX;
        (footprint.tiles().blocks().iter())
            .filter(move |&block| {
                is_at_seam(block) || explored.any_near(Bounds::around(block * 8, 8))
            })
            .flat_map(move |block| {
                block_tiles(block, !explored.word(block) & footprint.tiles().block_bits(block))
            })
            .map(|tile| tile.as_uvec2())
            .filter(move |&tile| {
                map.layout
                    .lattice()
                    .steps()
                    .iter()
                    .any(|step| is_known_floor(footprint.cell_of(tile) + step))
            })
    }
}
