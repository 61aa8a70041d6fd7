//! The two ends of a line of sight, and what can be between them.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use crate::{
    geometry::USUAL_HEIGHT,
    grid::Bounds,
    obstacles::Passing,
    placement::CoveredTiles,
    space::{MapPoint, SpaceId, StackedSpace},
};

/// Where something sees or shines from, and what obstacles do to it.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct Viewpoint {
    pub position: MapPoint,
    /// The tiles that the viewer's own body makes walls, which are no walls to it.
    pub own_tiles: CoveredTiles,
    /// Above its ground.
    pub height: f32,
    /// The viewer, whose own shape and low wall do not block it.
    pub owner: Option<EntityIndex>,
    /// The layers of the obstacles that it passes.
    pub sees_through: u32,
    pub wall_test: WallTest,
    /// The viewer has a body beyond the cell that it sees from, which `own_tiles` leaves out: it is low, or
    /// on another storey.
    pub has_other_tiles: bool,
    /// Light, haze and foliage make no difference to it.
    pub is_flare: bool,
    /// How many storeys it stands above the one whose cells it is given in. Below, it is negative.
    pub storeys_up: i8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WallTest {
    /// From cell to cell, by shadowcasting.
    Cells,
    /// From point to point for targets. Tiles are still tested by shadowcasting.
    Exact,
    /// Nothing is in its way.
    Skipped,
}

impl Viewpoint {
    /// One with no body, as for a query.
    #[inline]
    pub fn at(position: MapPoint) -> Self {
        Self {
            position,
            own_tiles: CoveredTiles::NONE,
            height: USUAL_HEIGHT,
            owner: None,
            sees_through: 0,
            wall_test: WallTest::Cells,
            has_other_tiles: false,
            is_flare: false,
            storeys_up: 0,
        }
    }

    /// The same eye, for lines that end on another storey of its own stack.
    #[inline]
    pub fn towards(&self, storey: &StackedSpace) -> Self {
        if storey.storeys_up == 0 {
            return *self;
        }
        Self {
            position: self.position.shifted(storey.offset),
            own_tiles: CoveredTiles::NONE,
            has_other_tiles: self.has_other_tiles || !self.own_tiles.is_empty(),
            storeys_up: -storey.storeys_up,
            ..*self
        }
    }

    /// What a line from here passes on its way to a `target`.
    #[inline]
    pub(in crate::obstacles) fn passing(&self, target: Option<EntityIndex>) -> Passing {
        Passing { owners: [self.owner, target], layers: self.sees_through }
    }

    /// The same for the test from cell to cell, to which only a large body makes a difference.
    #[inline]
    pub(in crate::obstacles) fn passing_by_cells(&self) -> Passing {
        Passing {
            owners: [self.owner.filter(|_| self.has_other_tiles), None],
            ..self.passing(None)
        }
    }

    /// Whether a point can show though shadowcasting does not reach its cell, or hide though it does.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.wall_test == WallTest::Exact
    }

    /// Whether the two differ at most in where they are on one cell, and so have the same cast.
    #[inline]
    pub fn casts_like(&self, other: &Self) -> bool {
        self.position.cell == other.position.cell
            && Self { position: other.position, ..*self } == *other
    }
}

/// Where a line of sight ends.
#[derive(Clone, Copy)]
pub(crate) struct Aim {
    /// In lattice coordinates.
    pub point: Vec2,
    /// The cell whose ground it stands on. A point on the rim of a target can lie outside it.
    pub cell: IVec2,
    /// Above that ground. A tile has none of its own.
    pub height: Option<f32>,
    /// How far above that ground the body begins whose top this is.
    pub base: f32,
    /// The tiles of the target, which are no walls before it.
    pub own_tiles: CoveredTiles,
    /// The target, whose own shape and low wall do not hide it.
    pub owner: Option<EntityIndex>,
    /// What the end lies in is in the way too, as it is for a bullet but not for sight.
    pub is_stopped_by_its_place: bool,
}

impl Aim {
    #[inline]
    pub fn tile(cell: IVec2) -> Self {
        let point = cell.as_vec2();
        let own_tiles = CoveredTiles::NONE;
        Self {
            point,
            cell,
            height: None,
            base: 0.0,
            own_tiles,
            owner: None,
            is_stopped_by_its_place: false,
        }
    }

    #[inline]
    pub fn point(position: MapPoint, height: f32) -> Self {
        Self { point: position.point, height: Some(height), ..Self::tile(position.cell) }
    }

    /// A rectangle around the cells that a line to it can meet.
    #[inline]
    pub(in crate::obstacles) fn area_from(&self, from: &Viewpoint) -> Bounds {
        let eye = from.position.cell;
        let end = self.point.as_ivec2();
        Bounds::new(eye.min(self.cell).min(end), eye.max(self.cell).max(end)).grown(1)
    }
}

/// Something that is in the way.
#[derive(Clone, Copy)]
pub(crate) struct Blocker {
    pub kind: BlockerKind,
    /// How far along the line it is, from 0 to 1.
    pub share: f32,
    /// The storey that has it and `cell`, if that may be another than the one on which the line ends.
    pub space: Option<SpaceId>,
    pub cell: Option<IVec2>,
    pub entity: Option<Entity>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BlockerKind {
    Wall,
    Floor,
    Lintel,
    Cover,
    Ground,
    HighGround,
    Unloaded,
}

impl Blocker {
    /// A tie does not depend on the order in which they were found.
    pub(in crate::obstacles) fn nearest(
        blockers: impl IntoIterator<Item = Option<Self>>,
    ) -> Option<Self> {
        let rank = |blocker: &Self| {
            (blocker.kind, blocker.entity, blocker.cell.map(|cell| cell.to_array()))
        };
        (blockers.into_iter().flatten())
            .min_by(|a, b| a.share.total_cmp(&b.share).then_with(|| rank(a).cmp(&rank(b))))
    }
}
