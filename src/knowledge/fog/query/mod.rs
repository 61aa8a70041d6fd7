//! The system parameter that says whether a tile is visible, explored or unexplored.
//!
//! [`Fog`] picks a team and a map, and [`TeamFog`] answers for them. `frontier.rs` finds where the explored
//! ground ends.

mod frontier;

use std::{fmt, sync::LazyLock};

use bevy::{ecs::system::SystemParam, prelude::*};

use self::frontier::Frontier;
use super::{Explored, FogScope, VisibleTiles};
use crate::{
    obstacles::Obstacles,
    sight::{ResolvedMap, Sight, SightError, SightPoint, Team},
    space::{Map, MapId, MapOrWorld, MapTile, PerSpace, SpaceId, Spaces, TileNamer},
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
pub struct Fog<'w, 's> {
    // A game may remove either, and it is not back until the next sight update.
    visible: Option<Res<'w, VisibleTiles>>,
    explored: Option<Res<'w, Explored>>,
    spaces: Res<'w, Spaces>,
    obstacles: Res<'w, PerSpace<Obstacles>>,
    sight: Sight<'w, 's>,
}

impl Fog<'_, '_> {
    /// One team's fog on one map, or in one world.
    pub fn of<'a>(&'a self, scope: impl Into<FogScope<'a>>) -> TeamFog<'a> {
        let scope = scope.into();
        // An `Explored` that was just loaded knows neither the current map nor the local team.
        let team = scope.team.unwrap_or(self.visible().atlas.local_team);
        TeamFog { fog: self, scope, team }
    }

    /// [`TeamFog::state`] for the local team. A bare tile is on the [`CurrentMap`](crate::CurrentMap).
    pub fn state(&self, tile: impl Into<MapTile>) -> Option<TileState> {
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

    /// [`TeamFog::frontier`] for the local team on the current map or in the current world.
    pub fn frontier(&self) -> impl Iterator<Item = MapTile> {
        self.of(FogScope::default()).frontier()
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
    fog: &'a Fog<'a, 'a>,
    scope: FogScope<'a>,
    team: Team,
}

impl fmt::Debug for TeamFog<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TeamFog")
            .field("map", &self.scope.map)
            .field("team", &self.team)
            .finish_non_exhaustive()
    }
}

impl<'a> TeamFog<'a> {
    /// The state of a tile, also on a map that is absent. It is `None` off the map, in open air, and on another map
    /// than this fog names. In a world, the bare tile (0, 0) is the one at its entity.
    pub fn state(self, tile: impl Into<MapTile>) -> Option<TileState> {
        let tile = tile.into();
        let scope = if self.scope.map.is_some() { self.scope } else { tile.into() };
        let Some(present) = self.find(scope) else {
            let remembered = self.fog.explored().of(FogScope { team: Some(self.team), ..scope });
            let is_explored = remembered.contains(tile)?;
            return Some(if is_explored { TileState::Explored } else { TileState::Unexplored });
        };
        let cell = self.cell_of(tile, present)?;
        self.state_of_cell(present.space, cell)
    }

    /// The cell of a tile, or `None` if the tile is not on the map or in the world `present`.
    fn cell_of(self, tile: MapTile, present: MapOrWorld) -> Option<IVec2> {
        let spaces = &self.fog.spaces;
        if tile.space_name().is_none() {
            return match present.map {
                Some(map) => spaces[map].footprint.checked_cell_of(*tile),
                None => Some(spaces.point_on(present, *tile)?.cell),
            };
        }

        let (space, centre) = spaces.centre_of_tile(tile)?;
        let is_on_map = |map: MapId| spaces[map].footprint.tile_of(centre.cell).is_some();
        if space != present.space || !present.map.is_none_or(is_on_map) {
            return None;
        }
        Some(centre.cell)
    }

    /// The map or the world of a scope, if it is present.
    fn find(self, scope: FogScope) -> Option<MapOrWorld> {
        let spaces = &self.fog.spaces;
        match (scope.map, &*self.fog.sight.current) {
            (Some(name), _) if scope.is_world => spaces.world_named(name).map(MapOrWorld::whole),
            (Some(name), _) => spaces.named(name),
            (None, ResolvedMap::Present(current)) if current.space == SpaceId::OPEN_GROUND => None,
            (None, ResolvedMap::Present(current)) => Some(*current),
            (None, ResolvedMap::Absent(_)) => None,
            (None, ResolvedMap::Ambiguous(ambiguity)) => {
                ambiguity.report();
                None
            }
        }
    }

    /// The state of the tile at a world position or under an entity, or `None` off the map.
    ///
    /// A position is on the map that [`SightPoint`] says, unless this fog is for a named map. In a
    /// world it also answers for ground that is not loaded.
    pub fn state_at<'b>(self, point: impl Into<SightPoint<'b>>) -> Option<TileState> {
        let point = point.into();
        let place = match self.scope.map {
            Some(_) if point.names_no_map() => {
                self.fog.sight.locate_on(Some(self.find(self.scope)?), None, point)
            }
            _ => self.fog.sight.locate(point),
        };
        match place {
            Ok((space, position)) => self.state_of_cell(space, position.cell),
            Err(error @ SightError::WhichMap(_)) => {
                warn_once!("`Fog::state_at` gave no answer, since {error}.");
                None
            }
            Err(_) => None,
        }
    }

    fn state_of_cell(self, space: SpaceId, cell: IVec2) -> Option<TileState> {
        let spaces = &*self.fog.spaces;
        if !spaces[space].is_world() && spaces.tile_at(space, cell).is_none() {
            return None;
        }
        if self.fog.obstacles[space].is_air(cell) {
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

    /// Where auto-explore should go: the unexplored tiles that share an open edge with explored floor, and the
    /// shut [doors](crate::Passage::Door) beside such floor that have something unexplored behind them.
    ///
    /// A thin wall or another shape closes an edge, unless it is a door.
    /// It goes by the walls as they are now, so a door that opened unseen counts as floor. In a world
    /// it covers the loaded chunks, and that floor may be across a seam.
    pub fn frontier(self) -> impl Iterator<Item = MapTile> + use<'a> {
        let spaces = &*self.fog.spaces;
        let scope = self.find(self.scope);
        let is_in_scope = move |id: MapId, map: &Map| match scope {
            Some(MapOrWorld { map: Some(only), .. }) => id == only,
            Some(world) => map.space == world.space,
            None => false,
        };

        let maps = spaces.maps().filter(move |&(id, map)| is_in_scope(id, map));
        maps.flat_map(move |(_, map)| {
            let obstacles = &self.fog.obstacles[map.space];
            let tiles =
                Frontier::new(map, self.team, spaces, obstacles, self.fog.explored()).tiles();
            let namer = TileNamer::of(&spaces[map.space].key);
            tiles.into_iter().map(move |tile| namer.tile(tile, map.footprint.cell_of(tile)))
        })
    }
}
