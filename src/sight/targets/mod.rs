//! What can be seen: its components, and the state that is kept for each.

mod components;
mod read;

use bevy::{ecs::entity::EntityIndex, prelude::*};

pub use components::{Concealment, SeenBy, Target, TargetRadius, Visible};

pub(super) use read::read_targets;

use super::{Team, TeamMask};
use crate::{
    geometry::{Bounds, USUAL_HEIGHT},
    map::{MapId, MapPoint, Maps},
    obstacles::Aim,
    placement::{CoveredTiles, Member},
};

/// A target's components in the form that the rule works on, with lengths in tiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TargetState {
    pub map: MapId,
    pub position: MapPoint,
    pub radius: f32,
    /// The tiles that it is also seen by, if it is larger than one.
    pub covered: CoveredTiles,
    pub concealment: f32,
    /// Its top, above its ground.
    pub height: f32,
    /// Its entity, whose own shape and low wall do not hide it.
    pub owner: Option<EntityIndex>,
    pub team: Team,
    pub seen_by: TeamMask,
}

impl Default for TargetState {
    fn default() -> Self {
        let (map, position, covered, team, seen_by) = default();
        let (radius, concealment, height) = (0.0, 0.0, USUAL_HEIGHT);
        Self { map, position, radius, covered, concealment, height, owner: None, team, seen_by }
    }
}

impl Member for TargetState {
    fn map(&self) -> MapId {
        self.map
    }
}

impl TargetState {
    #[inline]
    pub fn is_point(&self) -> bool {
        (self.radius == 0.0) & self.covered.is_empty()
    }

    /// Whether a point has nothing that modifies the rule. It names every field, so one that is
    /// added must be thought about here.
    #[inline]
    pub fn is_plain(&self) -> bool {
        let &Self {
            concealment,
            // A target for which these count is not in the index by cell.
            radius: _,
            covered: _,
            height: _,
            // These never hide it.
            owner: _,
            map: _,
            position: _,
            team: _,
            seen_by: _,
        } = self;
        concealment == 0.0
    }

    /// The end of a line to its centre.
    #[inline]
    pub fn aim(&self) -> Aim {
        Aim { own_tiles: self.covered, owner: self.owner, ..Aim::point(self.position, self.height) }
    }

    /// A rectangle around the cells of all its parts.
    #[inline]
    pub fn cells(&self, maps: &Maps) -> Bounds {
        if self.is_point() {
            return Bounds::around(self.position.cell, 0);
        }
        let covered = self.covered.cell_bounds(maps[self.map].layout.shape());
        cells_within(self.radius, self.position.cell).union(covered)
    }
}

/// A rectangle around the cells within `radius` of any point of a cell, on either lattice.
pub(super) fn cells_within(radius: f32, cell: IVec2) -> Bounds {
    Bounds::around(cell, (radius * 1.16) as i32 + 2)
}
