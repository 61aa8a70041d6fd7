//! Keeps cones off the unexplored tiles of a map that is only tinted.
//!
//! An overlay lies over the cones, and hides them there. Tints lie under them, so a cone would show
//! where the walls of an unexplored room are.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    platform::collections::HashSet,
    prelude::*,
};

use crate::{
    display::{FogOfWar, ShownMaps, Viewer},
    knowledge::Explored,
    render::OverlaidMaps,
    sight::Team,
    space::{MapId, SightPlane, SpaceId, Spaces},
};

#[derive(SystemParam)]
pub(in crate::render) struct UnexploredTiles<'w, 's> {
    fogs: Query<'w, 's, (&'static FogOfWar, &'static ShownMaps), Allow<Disabled>>,
    overlaid: Res<'w, OverlaidMaps>,
    explored: Res<'w, Explored>,
    spaces: Res<'w, Spaces>,
    viewer: Res<'w, Viewer>,
    tinted: Local<'s, TintedMaps>,
}

/// The maps whose unexplored tiles are hidden by tints alone, and whose fog that is.
#[derive(Default, PartialEq)]
struct TintedMaps {
    team: Team,
    maps: HashSet<MapId>,
    spaces: HashSet<SpaceId>,
}

impl UnexploredTiles<'_, '_> {
    /// Finds the tinted maps of this frame. Returns whether the hidden tiles may differ from those of the last.
    pub(super) fn update(&mut self) -> bool {
        let mut tinted = TintedMaps { team: self.viewer.team, ..default() };
        for (fog, maps) in &self.fogs {
            let tint = fog.palette(&self.viewer).unexplored;
            let hides_tiles = tint.xyz() == Vec3::ZERO || tint.w == 0.0;
            if !hides_tiles || self.spaces.plane != SightPlane::XY {
                continue;
            }
            for &map in maps.iter() {
                if !self.overlaid.contains_key(&map) {
                    tinted.maps.insert(map);
                    tinted.spaces.insert(self.spaces[map].space);
                }
            }
        }

        let has_new_tiles = !tinted.maps.is_empty() && self.explored.is_changed();
        let has_changed = has_new_tiles || tinted != *self.tinted;
        *self.tinted = tinted;
        has_changed
    }

    /// Returns the test of whether a cell is hidden, if a space has any tinted map.
    pub(super) fn test_for(&self, space: SpaceId) -> Option<impl Fn(IVec2) -> bool> {
        if !self.tinted.spaces.contains(&space) {
            return None;
        }
        Some(move |cell: IVec2| {
            let cell = cell - self.spaces[space].layout.lap_of(cell);
            let Some((map, _)) = self.spaces.tile_at(space, cell) else { return false };
            self.tinted.maps.contains(&map)
                && !self.explored.contains_cell(&self.spaces, space, self.tinted.team, cell)
        })
    }
}
