use std::{fmt, sync::LazyLock};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Explored, FogScope, TeamExplored, VisibleTiles};
use crate::{
    grid::{BitGrid, Bounds, block_tiles},
    obstacles::Obstacles,
    sight::{Sight, SightPoint, Team},
    space::{Map, MapOrWorld, PerSpace, SpaceId, Spaces},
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
    spaces: Res<'w, Spaces>,
    obstacles: Res<'w, PerSpace<Obstacles>>,
    sight: Sight<'w>,
}

impl Fog<'_> {
    /// One team's fog on one map, or in one world.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> TeamFog<'_> {
        let FogScope { map: name, team } = scope.into();
        let present = match name {
            Some(name) => self.spaces.named(name),
            None => Some(self.spaces.main()).filter(|main| main.space != SpaceId::OPEN_GROUND),
        };
        // An `Explored` that was just loaded knows neither the main map nor the local team.
        let team = team.unwrap_or(self.visible().atlas.local_team);
        let absent = match present {
            Some(_) => None,
            None => Some(self.explored().of(FogScope { map: name, team: Some(team) })),
        };
        TeamFog { fog: self, present, absent, is_named: name.is_some(), team }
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

    fn visible(&self) -> &VisibleTiles {
        static NOTHING: LazyLock<VisibleTiles> = LazyLock::new(default);
        self.visible.as_deref().unwrap_or(&NOTHING)
    }

    fn explored(&self) -> &Explored {
        static NOTHING: LazyLock<Explored> = LazyLock::new(default);
        self.explored.as_deref().unwrap_or(&NOTHING)
    }
}

/// One team's fog on one map or in one world, from [`Fog::of`].
#[derive(Clone, Copy)]
pub struct TeamFog<'a> {
    fog: &'a Fog<'a>,
    present: Option<MapOrWorld>,
    /// What is remembered of a map that is not present.
    absent: Option<&'a TeamExplored>,
    is_named: bool,
    team: Team,
}

impl fmt::Debug for TeamFog<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        f.debug_struct("TeamFog")
            .field("name", &name)
            .field("team", &self.team)
            .finish_non_exhaustive()
    }
}

impl<'a> TeamFog<'a> {
    /// The state of a tile, or `None` off the map. In a world, tile (0, 0) is the one at its entity.
    pub fn state(self, tile: impl Into<UVec2>) -> Option<TileState> {
        let tile = tile.into();
        let spaces = &self.fog.spaces;
        let Some(scope) = self.present else {
            let is_explored = self.absent?.contains(tile)?;
            return Some(if is_explored { TileState::Explored } else { TileState::Unexplored });
        };
        let cell = match scope.map {
            Some(map) => spaces[map].footprint.checked_cell_of(tile)?,
            None => spaces.point_on(scope, tile)?.cell,
        };
        self.state_of_cell(scope.space, cell)
    }

    fn name(self) -> Option<&'a str> {
        let scope = self.present?;
        let spaces = &self.fog.spaces;
        Some(scope.map.map_or(spaces[scope.space].key.name(), |map| &spaces[map].name))
    }

    /// The state of the tile at a world position or under an entity, or `None` off the map.
    ///
    /// It is on whichever map lies there, unless this fog is that of a named one. In a world it also
    /// answers for ground that is not loaded.
    pub fn state_at<'b>(self, point: impl Into<SightPoint<'b>>) -> Option<TileState> {
        let name = if self.is_named { Some(self.name()?) } else { None };
        let (space, position) = self.fog.sight.locate(point.into().or_on_map(name)).ok()?;
        self.state_of_cell(space, position.cell)
    }

    fn state_of_cell(self, space: SpaceId, cell: IVec2) -> Option<TileState> {
        let spaces = &*self.fog.spaces;
        if !spaces[space].is_world() && spaces.tile_at(space, cell).is_none() {
            return None;
        }
        let seen = self.fog.visible().in_space(space, self.team);
        Some(if seen.is_some_and(|seen| seen.contains(cell)) {
            TileState::Visible
        } else if self.fog.explored().contains_cell(spaces, space, self.team, cell) {
            TileState::Explored
        } else {
            TileState::Unexplored
        })
    }

    /// The unexplored tiles that share an edge with explored floor: where auto-explore should go.
    ///
    /// It goes by the walls as they are now, so a door that opened unseen counts as floor. For a
    /// chunk, that floor may be across a seam. For a whole world, use
    /// [`frontier_positions`](Self::frontier_positions).
    pub fn frontier(self) -> impl Iterator<Item = UVec2> + use<'a> {
        if self.present.is_some_and(|scope| scope.map.is_none()) {
            warn_once!(
                "`frontier` gives the tiles of one map, and was asked about a world. Use `frontier_positions`."
            );
        }
        let map = self.present.and_then(|scope| scope.map);
        map.into_iter().flat_map(move |map| self.frontier_on(&self.fog.spaces[map]))
    }

    /// The same as world positions, on every loaded map of the world if this is in one.
    pub fn frontier_positions(self) -> impl Iterator<Item = Vec2> + use<'a> {
        let space = self.present.map(|scope| scope.space);
        let maps = self.fog.spaces.maps().filter(move |(_, map)| Some(map.space) == space);
        maps.flat_map(move |(_, map)| self.frontier_on(map).map(|tile| map.layout.centre_of(tile)))
    }

    fn frontier_on(self, map: &'a Map) -> impl Iterator<Item = UVec2> + use<'a> {
        let spaces = &*self.fog.spaces;
        let explored = self.fog.explored();
        let obstacles = &self.fog.obstacles[map.space];
        let own = explored.on_map(map, self.team, spaces);
        let footprint = map.footprint;
        let tiles = BitGrid::from_words(footprint.tiles(), |block| own.tile_words(block)[0]);

        let mut frontier = Vec::new();
        let is_known_floor = |cell: IVec2| {
            let is_explored = match footprint.tile_of(cell) {
                Some(tile) => tiles.contains(tile.as_ivec2()),
                None => {
                    obstacles.is_loaded(cell)
                        && explored.contains_cell(spaces, map.space, self.team, cell)
                }
            };
            is_explored && !obstacles.is_wall(cell)
        };
        let has_seams = spaces[map.space].is_world() || map.layout.wraps();
        let inner = footprint.tiles().grown(-2);
        for block in footprint.tiles().blocks().iter() {
            let is_at_seam = has_seams && inner.block_bits(block) != u64::MAX;
            if !is_at_seam && !tiles.any_near(Bounds::around(block * 8, 8)) {
                continue;
            }
            for tile in block_tiles(block, !tiles.word(block) & footprint.tiles().block_bits(block))
            {
                let cell = footprint.cell_of(tile.as_uvec2());
                if map.layout.lattice().steps().iter().any(|step| is_known_floor(cell + step)) {
                    frontier.push(tile.as_uvec2());
                }
            }
        }
        frontier.into_iter()
    }
}
