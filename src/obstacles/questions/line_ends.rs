//! The two ends of a line of sight, and what can be between them.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use crate::{
    geometry::USUAL_HEIGHT,
    grid::Bounds,
    obstacles::Passing,
    placement::CoveredTiles,
    space::{MapPoint, SpaceId, StackedSpace},
};

/// A line that is in a cell for no longer than this, in tiles, only grazes the cell.
pub(in crate::obstacles) const SHORTEST_CROSSING: f32 = 1e-4;

/// Where something sees or shines from, and what obstacles do to it.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct Viewpoint {
    pub position: MapPoint,
    /// The tiles that the viewer's own body makes walls, which are no walls to it.
    pub own_tiles: CoveredTiles,
    /// The height of the eye above its ground.
    pub height: f32,
    /// The viewer, whose own shape and low wall do not block it.
    pub owner: Option<EntityIndex>,
    /// The layers of the obstacles that it passes.
    pub sees_through: u32,
    pub wall_test: WallTest,
    /// The viewer has a body beyond the cell that it sees from, which `own_tiles` leaves out: it is
    /// low, or on another storey.
    pub has_other_tiles: bool,
    /// A flare sees whatever the light, haze, foliage and brush.
    pub is_flare: bool,
    /// How many storeys it stands above the storey in whose cells it is given. It is negative below
    /// that storey.
    pub storeys_up: i8,
}

/// How a viewer's lines are tested against obstacles.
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
    /// A viewpoint with no body, as for a query.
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

    /// What a line from cell to cell passes. Such a line skips the viewer's own cell, so only a
    /// larger body matters.
    #[inline]
    pub(in crate::obstacles) fn passing_by_cells(&self) -> Passing {
        let owner = if self.has_other_tiles { self.owner } else { None };
        Passing { owners: [owner, None], layers: self.sees_through }
    }

    /// Whether a point can show though shadowcasting does not reach its cell, or hide though it
    /// does.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.wall_test == WallTest::Exact
    }

    /// Whether two viewpoints differ at most in where they are on one cell, and so have the same
    /// cast.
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
    /// How far above that ground the line ends. It is `None` for a tile, whose height follows from
    /// its cell.
    pub height: Option<f32>,
    /// How far above that ground the target's body begins.
    pub base: f32,
    /// The tiles of the target, which are no walls before it.
    pub own_tiles: CoveredTiles,
    /// The target, whose own shape and low wall do not hide it.
    pub owner: Option<EntityIndex>,
    /// The wall or shape in which the line ends is in the way too, as it is for a bullet but not
    /// for sight.
    pub is_stopped_by_its_place: bool,
}

impl Aim {
    /// The tile of a cell.
    #[inline]
    pub fn tile(cell: IVec2) -> Self {
        Self {
            point: cell.as_vec2(),
            cell,
            height: None,
            base: 0.0,
            own_tiles: CoveredTiles::NONE,
            owner: None,
            is_stopped_by_its_place: false,
        }
    }

    /// A point at a height above its ground.
    #[inline]
    pub fn point(position: MapPoint, height: f32) -> Self {
        Self { point: position.point, height: Some(height), ..Self::tile(position.cell) }
    }

    /// The same end, in the cells of a storey that is `offset` away.
    #[inline]
    pub(super) fn shifted(&self, offset: IVec2) -> Self {
        Self { point: self.point + offset.as_vec2(), cell: self.cell + offset, ..*self }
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
    /// The storey that has the blocker and its `cell`, if that may be another than the one on which
    /// the line ends.
    pub space: Option<SpaceId>,
    pub cell: Option<IVec2>,
    pub entity: Option<Entity>,
}

/// Of two blockers at the same place, the kind that is listed first is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BlockerKind {
    /// A wall or a shape of full height.
    Wall,
    /// The floor of an upper storey.
    Floor,
    /// The part of a wall above its opening.
    Lintel,
    /// A low wall or shape, or the sill of an opening.
    Cover,
    /// A hill.
    Ground,
    /// The line ends on ground that the rule of `HighGround` hides.
    HighGround,
    /// Ground or a storey that is not loaded.
    Unloaded,
}

impl Blocker {
    /// Returns the blocker that is nearest to the eye. A tie does not depend on the order in which
    /// they were found.
    pub(in crate::obstacles) fn nearest(
        blockers: impl IntoIterator<Item = Option<Self>>,
    ) -> Option<Self> {
        let rank = |blocker: &Self| {
            (blocker.kind, blocker.entity, blocker.cell.map(|cell| cell.to_array()))
        };
        blockers
            .into_iter()
            .flatten()
            .min_by(|a, b| a.share.total_cmp(&b.share).then_with(|| rank(a).cmp(&rank(b))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_blocker_wins_and_a_tie_goes_by_kind() {
        let blocker =
            |kind, share| Some(Blocker { kind, share, space: None, cell: None, entity: None });
        let mut blockers = [
            blocker(BlockerKind::Wall, 0.8),
            None,
            blocker(BlockerKind::Ground, 0.5),
            blocker(BlockerKind::Cover, 0.5),
        ];
        assert!(Blocker::nearest(blockers).unwrap().kind == BlockerKind::Cover);
        blockers.reverse();
        assert!(Blocker::nearest(blockers).unwrap().kind == BlockerKind::Cover);
    }
}
