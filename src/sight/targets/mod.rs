//! What can be seen.
//!
//! [`components`] has what a game puts on a target. [`read`] copies that into a [`TargetState`], which is
//! all that the rule looks at.

mod components;
mod read;

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::{
    Team, TeamMask,
    rule::{SMALL_RADIUS, Surroundings},
};
use crate::{
    geometry::USUAL_HEIGHT,
    grid::Bounds,
    obstacles::Aim,
    perception::SightLayers,
    placement::{CoveredTiles, Member},
    space::{GridShape, MapPoint, SpaceId, Spaces},
};

pub use components::{Concealment, Conspicuous, Neutral, SeenBy, Target, TargetRadius, Visible};

pub(super) use read::read_targets;

/// A target's components in the form that the rule works on, with lengths in tiles. What every
/// search reads comes first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub(crate) struct TargetState {
    /// The teams that see it. Detection writes this.
    pub seen_by: TeamMask,
    pub space: SpaceId,
    pub position: MapPoint,
    pub concealment: f32,
    pub layers: u32,
    pub radius: f32,
    /// The tiles of a target that is larger than one. It is seen if any of them is.
    pub covered: CoveredTiles,
    /// The height of its top above its ground.
    pub height: f32,
    /// The height of its feet above its ground.
    pub base: f32,
    /// Its entity, whose own shape and low wall do not hide it.
    pub owner: Option<EntityIndex>,
    pub conspicuousness: f32,
    pub team: Team,
    pub is_neutral: bool,
    /// Its owner has a `SightOverride`.
    pub has_override: bool,
}

impl Default for TargetState {
    fn default() -> Self {
        Self {
            seen_by: default(),
            space: default(),
            position: default(),
            concealment: 0.0,
            layers: SightLayers::DEFAULT.0,
            radius: 0.0,
            covered: default(),
            height: USUAL_HEIGHT,
            base: 0.0,
            owner: None,
            conspicuousness: 1.0,
            team: default(),
            is_neutral: false,
            has_override: false,
        }
    }
}

impl Member for TargetState {
    fn is_lost_with_its_space(&self, spaces: &Spaces) -> bool {
        !spaces.contains(self.space)
    }
}

impl TargetState {
    #[inline]
    pub fn is_point(&self) -> bool {
        (self.radius == 0.0) & self.covered.is_empty()
    }

    /// Whether an observer's open cells say if obstacles hide this target.
    ///
    /// Open cells tell where the top of a tile is in view. They say nothing about a wide body,
    /// about other heights, or about a place off the map.
    #[inline(always)]
    pub fn is_like_its_tile(&self, around: Surroundings) -> bool {
        let cell = self.position.cell;
        (self.radius <= SMALL_RADIUS)
            & self.covered.is_empty()
            & around.obstacles.bounds().contains(cell)
            & !around.layout.wraps()
            && !around.obstacles.has_brush_on(cell)
            && around.obstacles.hides_like_its_tile(cell, self.height)
    }

    /// Whether it is seen wherever a bare point would be. It names every field, so one that is
    /// added must be thought about here.
    #[inline]
    pub fn is_plain(&self) -> bool {
        let &Self {
            concealment,
            layers,
            has_override,
            // These count only for a target that is not like its tile, which gets the whole rule.
            covered: _,
            height: _,
            // These never hide it.
            radius: _,
            base: _,
            owner: _,
            space: _,
            position: _,
            team: _,
            is_neutral: _,
            conspicuousness: _,
            seen_by: _,
        } = self;
        (concealment == 0.0) & (layers & SightLayers::DEFAULT.0 != 0) & !has_override
    }

    /// The same target, some cells further on.
    pub fn shifted(&self, offset: IVec2, shape: GridShape) -> Self {
        Self {
            position: self.position.shifted(offset),
            covered: self.covered.shifted(offset, shape),
            ..*self
        }
    }

    /// The end of a line to its centre.
    #[inline]
    pub fn aim(&self) -> Aim {
        Aim {
            own_tiles: self.covered,
            base: self.base,
            owner: self.owner,
            ..Aim::point(self.position, self.height)
        }
    }

    /// A rectangle around the cells of all its parts.
    #[inline]
    pub fn cells(&self, spaces: &Spaces) -> Bounds {
        if self.is_point() {
            return Bounds::around(self.position.cell, 0);
        }
        let covered = self.covered.cell_bounds(spaces[self.space].layout.shape());
        cells_within(self.radius, self.position.cell).union(covered)
    }
}

/// A rectangle around the cells within `radius` of any point of a cell, on either lattice.
pub(super) fn cells_within(radius: f32, cell: IVec2) -> Bounds {
    // A length on the ground is up to this many times as long in the coordinates of hexes.
    const HEX_STRETCH: f32 = 1.16;
    Bounds::around(cell, (radius * HEX_STRETCH) as i32 + 2)
}
