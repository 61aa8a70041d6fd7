use std::{fmt, sync::LazyLock};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Explored, FogScope, TeamExplored, TeamVisible, VisibleTiles};
use crate::{
    geometry::{Bounds, block_tiles},
    map::{Layout, MapId, Maps, PerMap},
    obstacles::Obstacles,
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

/// Reads [`VisibleTiles`] and [`Explored`] together.
#[derive(SystemParam)]
pub struct Fog<'w> {
    // A game may remove either, and it is not back until the next sight update.
    visible: Option<Res<'w, VisibleTiles>>,
    explored: Option<Res<'w, Explored>>,
    maps: Res<'w, Maps>,
    obstacles: Res<'w, PerMap<Obstacles>>,
}

impl Fog<'_> {
    /// One team's fog on one map.
    pub fn of<'a>(&self, scope: impl Into<FogScope<'a>>) -> TeamFog<'_> {
        static NOTHING: LazyLock<(VisibleTiles, Explored)> = LazyLock::new(default);
        let visible = self.visible.as_deref().unwrap_or(&NOTHING.0);
        let explored = self.explored.as_deref().unwrap_or(&NOTHING.1);
        let FogScope { map: name, team } = scope.into();
        let map = name.map_or(Some(self.maps.main()), |name| self.maps.named(name));
        let map = map.filter(|&map| map != MapId::OPEN_GROUND);
        // An `Explored` that was just loaded knows neither the main map nor the local team.
        let scope = FogScope {
            map: name.or(map.and_then(|map| self.maps[map].name.as_deref())),
            team: team.or(Some(visible.records.local_team)),
        };
        let map = map.map(|map| (&self.maps[map].layout, &self.obstacles[map]));
        TeamFog { visible: visible.of(scope), explored: explored.of(scope), map }
    }

    /// [`TeamFog::state`] for the local team on the main map.
    pub fn state(&self, tile: impl Into<UVec2>) -> Option<TileState> {
        self.of(FogScope::default()).state(tile)
    }

    /// [`TeamFog::frontier`] for the local team on the main map.
    pub fn frontier(&self) -> impl Iterator<Item = UVec2> {
        self.of(FogScope::default()).frontier()
    }
}

/// One team's fog on one map, from [`Fog::of`].
#[derive(Clone, Copy)]
pub struct TeamFog<'a> {
    visible: &'a TeamVisible,
    explored: &'a TeamExplored,
    map: Option<(&'a Layout, &'a Obstacles)>,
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
    /// The state of a tile, or `None` off the map.
    pub fn state(self, tile: impl Into<UVec2>) -> Option<TileState> {
        let tile = tile.into();
        match (self.visible.contains(tile), self.explored.contains(tile)) {
            (Some(true), _) => Some(TileState::Visible),
            (_, Some(true)) => Some(TileState::Explored),
            (None, None) => None,
            _ => Some(TileState::Unexplored),
        }
    }

    /// The unexplored tiles that share an edge with explored floor: where auto-explore should go.
    ///
    /// It goes by the walls as they are now, so a door that opened unseen counts as floor.
    pub fn frontier(self) -> impl Iterator<Item = UVec2> + use<'a> {
        let explored = &self.explored.tiles().bits;
        self.map.into_iter().flat_map(move |(layout, obstacles)| {
            let (shape, steps) = (layout.shape(), layout.lattice().steps());
            let is_explored = move |tile: UVec2| explored.contains(tile.as_ivec2());
            let is_known_floor = move |cell| {
                layout.tile_of(cell).is_some_and(is_explored) && !obstacles.is_wall(cell)
            };
            (explored.blocks().iter())
                .filter(|&block| explored.any_near(Bounds::around(block * 8, 8)))
                .flat_map(|block| block_tiles(block, !explored.word(block)))
                .filter(|&tile| layout.tiles().contains(tile))
                .map(|tile| tile.as_uvec2())
                .filter(move |&tile| {
                    steps.iter().any(|step| is_known_floor(shape.cell_of(tile) + step))
                })
        })
    }
}
