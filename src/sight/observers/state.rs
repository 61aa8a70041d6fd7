//! What is kept for each observer, and how much of it a change makes stale.

use bevy::prelude::*;

use super::{Group, Interest, Profile, Turn, ViewId};
use crate::{
    geometry::Cone,
    grid::Bounds,
    placement::Member,
    sight::{
        Alliances, Environment, SightChanges, TargetState, Team, Views, Vision,
        rule::{Limits, Modifiers, Rule},
    },
    space::{MapPoint, SpaceId, Spaces},
};

/// Up to this extent, a window is not much larger than the view in it.
const SMALL_EXTENT: i32 = 32;

/// What is kept for an observer. All that a move and most pairs need is in its first 64 bytes.
#[repr(C, align(64))]
pub(crate) struct ObserverState {
    /// The last update in which it or anything in its window changed.
    pub changed_in: u32,
    /// The last update in which anything but its facing changed.
    pub moved_in: u32,
    pub(super) stale: Stale,
    /// What goes into its `Sees`, if it has one.
    pub listing: Option<Listing>,
    pub modifiers: Modifiers,
    pub limits: Limits,
    pub vision: Vision,
    /// How far its window reaches along each axis, as of its last cast.
    pub(super) extent: i32,
    pub view: ViewId,
}

/// How much of a view must be redone. Each variant includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stale {
    Nothing,
    /// Its cone and the shadows of shapes, after a turn or a move within its cell. Most turns are a
    /// [`Turn`] instead.
    Aim,
    /// The cells that it reaches, as after a change of light or haze.
    View,
    /// Its open cells, as after a move to another cell or a change of walls.
    Cast,
}

/// Which of the seen targets go into a `Sees`.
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
    pub(super) fn new(vision: Vision, listing: Option<Listing>, changes: &SightChanges) -> Self {
        Self {
            vision,
            modifiers: Modifiers::default(),
            limits: Limits::default(),
            view: ViewId::default(),
            changed_in: changes.update,
            moved_in: changes.update,
            listing,
            extent: 0,
            stale: Stale::Cast,
        }
    }

    /// Whether this is the copy of an observer for another storey. `storeys.rs` makes the copies.
    #[inline]
    pub fn is_copy(&self) -> bool {
        self.vision.viewpoint.storeys_up != 0
    }

    #[inline]
    pub fn rule<'a>(&'a self, environment: &'a Environment) -> Rule<'a> {
        Rule {
            vision: &self.vision,
            modifiers: self.modifiers,
            view: environment.views.get(self.view),
            around: environment.of(self.vision.space),
        }
    }

    #[inline]
    pub(super) fn interest(&self) -> Interest {
        match self.listing {
            None => Interest::None,
            Some(Listing::All) => Interest::All,
            Some(Listing::Enemies) if self.vision.attention.has_suspects() => Interest::Suspects,
            Some(Listing::Enemies) => Interest::Enemies,
        }
    }

    /// What the [`Views`] need to know of it.
    #[inline]
    pub(super) fn profile(&self) -> Profile {
        let Vision { space, team, .. } = self.vision;
        // The open ground has no blocks.
        let has_window = !self.modifiers.sees_only_open_cells && space != SpaceId::OPEN_GROUND;
        Profile {
            group: Group { space, team },
            interest: self.interest(),
            has_cone: self.vision.cone.is_some(),
            window: has_window.then(|| self.window().blocks()),
        }
    }

    /// Whether a target goes into its `Sees` when it is seen.
    #[inline]
    pub fn lists(&self, target: &TargetState, alliances: &Alliances) -> bool {
        match self.listing {
            None => false,
            Some(Listing::All) => true,
            Some(Listing::Enemies) => {
                self.vision.attention.is_enemy(self.vision.team, target, alliances)
            }
        }
    }

    /// Reads from each of its cache lines, to bring it into the cache.
    #[inline(always)]
    pub fn touch(&self) -> u64 {
        (self.changed_in ^ self.vision.viewpoint.sees_through ^ self.extent as u32).into()
    }

    /// [`Vision::window`], for an observer whose cast is up to date.
    #[inline]
    pub fn window(&self) -> Bounds {
        Bounds::around(self.vision.cell(), self.extent)
    }

    /// Its space, its team, and a rectangle around the cells that it may see with its last cast.
    #[inline]
    pub fn view_area(&self, views: &Views) -> (SpaceId, Team, Bounds) {
        (
            self.vision.space,
            self.vision.team,
            views.get(self.view).bounds().intersect(self.window()),
        )
    }

    #[inline]
    pub(super) fn set_listing(&mut self, listing: Option<Listing>) {
        if self.listing != listing {
            self.listing = listing;
            self.stale = self.stale.max(Stale::View);
        }
    }

    /// Gives up its cast, and marks the fog and the targets that it has seen so far. Its next cast
    /// marks what it sees then.
    #[inline]
    pub(super) fn vacate(&mut self, changes: &mut SightChanges, views: &Views) {
        if self.stale != Stale::Cast {
            self.vacate_fog(changes, views);
            changes.mark_view(self, views);
            self.stale = Stale::Cast;
        }
    }

    #[inline]
    fn vacate_fog(&self, changes: &mut SightChanges, views: &Views) {
        // When much has changed, a closer look at the view would cost more than it saves.
        let cells = if changes.is_everywhere() && self.extent <= SMALL_EXTENT {
            self.window()
        } else {
            let (_, _, cells) = self.view_area(views);
            cells
        };
        changes.vacated_views.push((self.vision.space, self.vision.team, cells));
    }

    /// Notes a move that keeps the cast. Only the shadows of shapes can change the view then.
    #[inline]
    fn shift_within_cell(&mut self, position: MapPoint, changes: &mut SightChanges, views: &Views) {
        changes.mark_view(self, views);
        if self.modifiers.is_shaded {
            // In the dark, it may now see another side of a shape, with another light on it.
            let is_relit = self.modifiers.is_dark && position != self.vision.viewpoint.position;
            self.stale = self.stale.max(if is_relit { Stale::View } else { Stale::Aim });
        }
    }

    /// Takes a new position, and with `turn` a new facing. Nothing else about the observer has
    /// changed.
    #[inline(always)]
    pub(super) fn move_to(
        &mut self,
        position: MapPoint,
        turn: Option<Vec2>,
        changes: &mut SightChanges,
        views: &Views,
    ) {
        if position.cell == self.vision.cell() {
            self.shift_within_cell(position, changes, views);
        } else {
            self.vacate(changes, views);
        }
        if position != self.vision.viewpoint.position {
            self.moved_in = changes.update;
        }
        self.vision.viewpoint.position = position;
        self.changed_in = changes.update;
        if let Some(facing) = turn {
            self.turn_to(facing, changes, views);
        }
    }

    #[inline(always)]
    fn turn_to(&mut self, facing: Vec2, changes: &mut SightChanges, views: &Views) {
        self.vision.facing = facing;
        let Some(old_cone) = self.vision.cone else { return };
        let cone = Cone::new(self.vision.lattice, facing, self.vision.opening);
        self.vision.cone = Some(cone);
        if cone == old_cone {
            return;
        }

        let needs_only_cone = self.stale == Stale::Nothing
            && !self.modifiers.is_shaded
            && self.vision.near_range < 0.0;
        if needs_only_cone {
            changes.turns.push(Turn { view: self.view, origin: self.vision.cell(), cone });
            self.vacate_fog(changes, views);
        } else {
            self.stale = self.stale.max(Stale::Aim);
        }
    }

    /// Takes a new vision that may differ in any way.
    #[inline]
    pub(super) fn change_to(&mut self, new: Vision, changes: &mut SightChanges, views: &Views) {
        let old = self.vision;
        let cast_of = |vision: &Vision| {
            (vision.space, vision.team, vision.range, vision.near_range, vision.metric)
        };
        if cast_of(&new) != cast_of(&old) || !new.viewpoint.casts_like(&old.viewpoint) {
            self.vacate(changes, views);
        } else {
            self.shift_within_cell(new.viewpoint.position, changes, views);
            // Any other difference redoes the view, unless it is known to leave the view alone.
            let without_move = Vision { viewpoint: old.viewpoint, facing: old.facing, ..new };
            if without_move != old {
                self.stale = self.stale.max(Stale::View);
            }
        }

        let without_turn = Vision { facing: old.facing, cone: old.cone, ..new };
        if without_turn != old {
            self.moved_in = changes.update;
        }
        if new != old {
            self.vision = new;
            self.changed_in = changes.update;
        }
    }
}
