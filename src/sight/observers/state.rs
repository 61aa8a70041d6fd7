//! What is kept for each observer, and how much of it a change makes stale.

use bevy::prelude::*;

use crate::{
    geometry::Cone,
    grid::{BitGrid, Bounds},
    placement::Member,
    sight::{
        Environment, SightChanges, Team, Vision,
        rule::{Modifiers, Rule},
    },
    space::{MapPoint, SpaceId, Spaces},
};

/// The fields that every update reads come first. A size of 256 would crowd those into a quarter of the cache.
#[repr(C, align(32))]
pub(crate) struct ObserverState {
    pub modifiers: Modifiers,
    /// The last update in which it or anything in its window changed.
    pub changed_in: u32,
    /// The same, but a turn does not count.
    pub moved_in: u32,
    /// How far its window reaches along each axis, as of its last cast.
    pub(super) extent: i32,
    pub(super) stale: Stale,
    /// What goes into its `Sees`, if it has one.
    pub listing: Option<Listing>,
    pub vision: Vision,
    /// The cells that it sees, of the maps that are ready.
    pub view: BitGrid,
    /// The cells that walls leave open, whatever the cone, and a little past the range.
    pub open: BitGrid,
}

/// What must be redone. Each includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stale {
    Nothing,
    View,
    Cast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listing {
    All,
    Enemies,
}

impl Member for ObserverState {
    fn is_lost_with_its_space(&self, spaces: &Spaces) -> bool {
        !spaces.contains(self.vision.space)
    }
}

impl ObserverState {
    /// How many are [warmed up](Self::warm_up) together.
    pub const BATCH: usize = 64;

    /// Brings some states and their `grids` into the cache.
    #[inline]
    pub fn warm_up<'a, const N: usize>(
        states: impl Iterator<Item = &'a Self>,
        grids: impl Fn(&Self) -> [&BitGrid; N],
    ) {
        let touch = |state: &Self| {
            let own =
                state.extent ^ state.vision.range.to_bits() as i32 ^ state.open.blocks().min.x;
            grids(state).iter().fold(own as u64, |all, grid| all ^ grid.touch())
        };
        crate::cache::warm_up(states.map(touch));
    }

    pub(super) fn new(vision: Vision, listing: Option<Listing>, changes: &SightChanges) -> Self {
        Self {
            vision,
            modifiers: Modifiers::default(),
            open: BitGrid::default(),
            view: BitGrid::default(),
            changed_in: changes.update,
            moved_in: changes.update,
            listing,
            extent: 0,
            stale: Stale::Cast,
        }
    }

    #[inline]
    pub fn rule<'a>(&'a self, environment: &'a Environment) -> Rule<'a> {
        let Self { vision, modifiers, open, .. } = self;
        Rule { vision, modifiers: *modifiers, open, around: environment.of(vision.space) }
    }

    /// [`Vision::window`], for an observer whose cast is up to date.
    #[inline]
    pub fn window(&self) -> Bounds {
        Bounds::around(self.vision.cell(), self.extent)
    }

    #[inline]
    pub fn view_area(&self) -> (SpaceId, Team, Bounds) {
        (self.vision.space, self.vision.team, self.view.bounds())
    }

    /// Has fog and targets redone where it has seen so far. Its next cast marks where it sees then.
    #[inline]
    pub(super) fn vacate(&mut self, changes: &mut SightChanges) {
        if self.stale != Stale::Cast {
            changes.vacated_views.push(self.view_area());
            changes.mark_view(self);
            self.stale = Stale::Cast;
        }
    }

    #[inline]
    fn shift_within_cell(&mut self, changes: &mut SightChanges) {
        changes.mark_view(self);
        if self.modifiers.is_shaded {
            self.stale = self.stale.max(Stale::View);
        }
    }

    #[inline]
    pub(super) fn move_to(
        &mut self,
        position: MapPoint,
        turn: Option<Vec2>,
        changes: &mut SightChanges,
    ) {
        if position.cell == self.vision.cell() {
            self.shift_within_cell(changes);
        } else {
            self.vacate(changes);
        }
        if position != self.vision.viewpoint.position {
            self.moved_in = changes.update;
        }
        (self.vision.viewpoint.position, self.changed_in) = (position, changes.update);
        let Some(facing) = turn else { return };
        let Vision { lattice, opening, cone, .. } = self.vision;
        (self.vision.facing, self.vision.cone) =
            (facing, cone.map(|_| Cone::new(lattice, facing, opening)));
        if self.vision.cone != cone {
            self.stale = self.stale.max(Stale::View);
        }
    }

    #[inline]
    pub(super) fn change_to(&mut self, new: Vision, changes: &mut SightChanges) {
        let old = self.vision;
        let cast_of = |vision: &Vision| {
            (vision.space, vision.team, vision.range, vision.near_range, vision.metric)
        };
        if cast_of(&new) != cast_of(&old) || !new.viewpoint.casts_like(&old.viewpoint) {
            self.vacate(changes);
        } else {
            self.shift_within_cell(changes);
            // Any other difference redoes the view, unless it is known to leave the view alone.
            if (Vision { viewpoint: old.viewpoint, facing: old.facing, ..new }) != old {
                self.stale = self.stale.max(Stale::View);
            }
        }
        if (Vision { facing: old.facing, cone: old.cone, ..new }) != old {
            self.moved_in = changes.update;
        }
        if new != old {
            (self.vision, self.changed_in) = (new, changes.update);
        }
    }
}
