//! Revealing and forgetting tiles, also on a map that is still to come.
//!
//! [`ExploredMut`] turns each call of the game into an [`Edit`] for one map. `apply.rs` makes the edit, and
//! `pending.rs` keeps it for the next sight update:
//!
//! | The edit is for | At once | In a sight update |
//! |---|---|---|
//! | A map that is present | It is made. | It moves to the new map, if the game swapped the map in that frame. |
//! | A map that is absent | It is made, if the map has a home. | It is made when the map comes. |
//! | A world, or world positions | It waits. | It is made. |

mod apply;
mod pending;

use super::{area::Canvas, explored::SpaceRecord, region::RegionName};
use crate::{
    knowledge::{Area, Explored, FogScope},
    obstacles::Terrain,
    sight::Team,
    space::SpaceKey,
};

pub(super) use pending::PendingEdits;

/// Edits one team's part of [`Explored`] on one map, or in one world.
///
/// An edit waits for a map that has not spawned yet, or for the first sight update after a load. One
/// that is for a world, or goes by world positions, waits for the next sight update. A save
/// has the edits that still wait. In the frame in which the player takes the stairs, name the map.
///
/// In the frame in which a game swaps its map, an edit is for the new map if that has the name of
/// the old one, or if the edit follows an [`Explored::reset`]. The old map then
/// gets the `forget` edits too, but not the `reveal` edits.
#[derive(Debug)]
pub struct ExploredMut<'a> {
    explored: &'a mut Explored,
    scope: FogScope<'a>,
}

impl<'a> ExploredMut<'a> {
    pub(super) fn new(explored: &'a mut Explored, scope: FogScope<'a>) -> Self {
        Self { explored, scope }
    }

    /// Marks tiles as explored, as a magic map does. It shows no targets.
    pub fn reveal(&mut self, area: Area) {
        self.edit(area, true, None);
    }

    /// Marks tiles as unexplored. The tiles in sight are explored again by the next sight update.
    pub fn forget(&mut self, area: Area) {
        self.edit(area, false, None);
    }

    /// Reveals tiles as floor of some kind, from a plan that you have, as a map station does. It works on
    /// ground that is not loaded.
    ///
    /// It changes only unexplored tiles, and the team believes it until it sees them.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn use_map_station(explored: &mut Explored, walls: Vec<Vec2>, floor: Vec<Vec2>) {
    ///     let mut caves = explored.of_mut("caves");
    ///     caves.chart_walls(Area::Positions(walls));
    ///     caves.chart_floor(Area::Positions(floor), Terrain::PLAIN);
    /// }
    /// ```
    #[doc(alias = "map station")]
    pub fn chart_floor(&mut self, area: Area, terrain: Terrain) {
        self.edit(area, true, Some(Charted { is_wall: false, terrain }));
    }

    /// Reveals tiles as walls, from a plan that you have. It works as [`chart_floor`](Self::chart_floor) does.
    pub fn chart_walls(&mut self, area: Area) {
        self.edit(area, true, Some(Charted { is_wall: true, terrain: Terrain::PLAIN }));
    }

    fn edit(&mut self, area: Area, reveals: bool, charted: Option<Charted>) {
        for (own_scope, area) in area.split_by_map(&self.explored.atlas) {
            // A tile that names its own map overrides the map of this scope.
            let scope = if own_scope.map.is_some() { own_scope } else { self.scope };
            let edit = Edit {
                map: scope.map.map(str::to_owned),
                is_world: scope.is_world,
                floor: self.explored.atlas.current_space.clone(),
                team: self.scope.team,
                area,
                reveals,
                charted,
            };
            self.explored.apply(edit);
        }
    }
}

/// One call to reveal, forget or chart tiles, on one map or in one world.
#[derive(Clone, PartialEq)]
pub(crate) struct Edit {
    /// The name of the map or the world. `None` means the current one.
    pub map: Option<String>,
    /// The name is known to be a world's.
    pub is_world: bool,
    /// The space that was current when the game made the edit.
    pub floor: Option<SpaceKey>,
    /// `None` is the team that will be the local one.
    pub team: Option<Team>,
    pub area: Area,
    /// Whether the edit reveals its tiles. Otherwise it forgets them.
    pub reveals: bool,
    /// What the revealed tiles are believed to be. With `None`, that is learnt from the map.
    pub charted: Option<Charted>,
}

/// What a plan says that some tiles are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Charted {
    pub is_wall: bool,
    pub terrain: Terrain,
}

impl Edit {
    fn name(&self) -> Option<RegionName<'_>> {
        Some(RegionName { text: self.map.as_deref()?, is_world: self.is_world })
    }

    fn make_on(&self, record: &mut SpaceRecord, team: Team, canvas: &Canvas) {
        let known = record.team_mut(team);
        canvas.for_each_block(&self.area, &mut |block, cells| match self.charted {
            Some(charted) => known.chart(block, cells, charted),
            None => known.edit(block, cells, self.reveals),
        });
    }
}
