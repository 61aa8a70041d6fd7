//! Records what changed in this update, and where, so that the rest is left alone.
//!
//! Each change *marks* the cells in which a target may be seen differently, and detection judges only
//! the targets on marked cells. Marking takes time too, so an update has a budget of marks. When the
//! budget is spent, the change counts as being *everywhere*, and everything is redone.
//!
//! There are two sets of marks. The coarse set holds every change. The fine set serves the targets that
//! are seen as their tile is. For those an observer marks only its open cells, not its whole window.

use bevy::prelude::*;

use super::{Environment, ObserverState, TargetState, Team, Teams, Views, observers::Turn};
use crate::{
    grid::{Bounds, CellMarks, MarkKey},
    placement::Roster,
    schedule::clock::Clock,
    space::{SpaceId, Spaces},
    support::cache,
};

/// Following one change costs about as much as redoing this many observers and targets blindly.
const COST_OF_A_MARK: usize = 16;

/// So many changes are always followed one by one, since rays and haze can make few units expensive.
const LEAST_MARKS: usize = 128;

/// A coarse mark is a square with a side of at least this many cells.
const LEAST_AREA_SIDE: i32 = 8;

/// What has changed since the last update. [`begin_update`] empties it, and later systems add to
/// it.
#[derive(Resource, Default)]
pub(crate) struct SightChanges {
    /// Counts the sight updates.
    pub update: u32,
    /// While this is false, every result is that of the update before.
    pub has_any: bool,
    /// The update before this one was that of a restored snapshot, so every result is told anew.
    pub follows_restore: bool,
    /// This update is that of a restored snapshot.
    is_restoring: bool,
    /// The cells under the views that have moved or gone.
    pub vacated_views: Vec<(SpaceId, Team, Bounds)>,
    /// The views that only need a new cone. They count as vacated too.
    pub turns: Vec<Turn>,
    /// The slots of the other observers whose views were redone.
    pub refreshed_observers: Vec<u32>,
    /// The targets that came, went or were read whole.
    pub reread_targets: Vec<Entity>,
    /// Where obstacles or light changed, or `None` if that is not known for all of them.
    pub(super) changed_surroundings: Option<Vec<(SpaceId, Bounds)>>,
    /// The observers that moved or were read whole. If everything is redone, it may have only those
    /// whose views are stale.
    pub(super) edited_observers: Vec<Entity>,

    /// The observers whose `LoseSight` may no longer keep a target, each with that target.
    pub(super) released_pairs: Vec<(Entity, Entity)>,

    /// What is left of the budget. At 0 everything is redone, and the fields below are incomplete.
    marks_left: usize,
    /// How many marks were asked for. After too many, the next update does not even begin to mark.
    mark_count: usize,
    /// The coarse marks: where any target may be seen differently now.
    areas: CellMarks,
    /// A mark in `areas` is a square with a side of 2 to this power.
    area_bits: u32,
    /// The fine marks: where a target that is seen as its tile is may be seen differently now.
    cells: CellMarks,
    /// Where a target was that has moved, changed or gone.
    pub(super) vacated_places: Vec<(SpaceId, Bounds)>,
}

impl SightChanges {
    /// Whether everything is redone in this update.
    #[inline]
    pub fn is_everywhere(&self) -> bool {
        self.marks_left == 0
    }

    /// Converts cells to the squares of the coarse marks.
    #[inline]
    fn coarse(&self, cells: Bounds) -> Bounds {
        Bounds::new(cells.min >> self.area_bits, cells.max >> self.area_bits)
    }

    fn mark_all(&mut self) {
        self.has_any = true;
        self.marks_left = 0;
    }

    #[inline]
    fn count_mark(&mut self) {
        self.has_any = true;
        self.mark_count += 1;
    }

    /// Notes that a target in these cells may be seen differently now.
    pub(super) fn mark(&mut self, space: SpaceId, cells: Bounds) {
        let is_followed = self.mark_all_but_tiles(space, cells);
        // The open ground has no tiles.
        if is_followed && space != SpaceId::OPEN_GROUND {
            self.cells.mark(space.index(), cells);
        }
    }

    /// Sets only the coarse marks, which leaves out the targets that are seen as their tile is.
    ///
    /// Returns false if everything is redone anyway.
    #[inline(never)]
    pub(super) fn mark_all_but_tiles(&mut self, space: SpaceId, cells: Bounds) -> bool {
        let is_followed = !self.is_everywhere();
        self.count_mark();
        if is_followed {
            self.marks_left -= 1;
            self.areas.mark(space.index(), self.coarse(cells));
        }
        is_followed
    }

    /// Marks all that an observer may see, as of its last cast.
    #[inline(always)]
    pub(super) fn mark_view(&mut self, observer: &ObserverState, views: &Views) {
        if self.is_everywhere() {
            return self.count_mark();
        }
        let space = observer.vision.space;
        if observer.modifiers.sees_only_open_cells {
            self.mark_all_but_tiles(space, observer.window());
            let blocks = views.get(observer.view).iter();
            self.cells.mark_blocks(
                space.index(),
                blocks.map(|view_block| (view_block.block, view_block.open)),
            );
        } else {
            self.mark(space, observer.window());
        }
    }

    /// Adds an observer to [`Self::edited_observers`], unless nothing would read it there.
    #[inline]
    pub(super) fn note_edited_observer(&mut self, observer: Entity, is_stale: bool) {
        if is_stale | !self.is_everywhere() {
            self.edited_observers.push(observer);
        }
    }

    /// Marks the cells of a target, so that it is judged again.
    #[inline(always)]
    pub(super) fn mark_target(&mut self, target: &TargetState, spaces: &Spaces) {
        if self.is_everywhere() {
            return self.count_mark();
        }
        self.mark(target.space, target.cells(spaces));
    }

    /// Marks some cells, so that observers and senses both judge the targets there again.
    pub(super) fn mark_targets_in(&mut self, space: SpaceId, cells: Bounds) {
        self.mark(space, cells);
        if !self.is_everywhere() {
            self.note_vacated(space, cells);
        }
    }

    /// Notes that a target leaves its place, so that the lists that had it are made anew.
    #[inline(always)]
    pub(super) fn vacate_place(&mut self, target: &TargetState, spaces: &Spaces) {
        self.has_any = true;
        if !self.is_everywhere() {
            self.note_vacated(target.space, target.cells(spaces));
        }
    }

    #[inline(never)]
    fn note_vacated(&mut self, space: SpaceId, cells: Bounds) {
        self.areas.mark(space.index(), self.coarse(cells));
        self.vacated_places.push((space, cells));
    }

    /// False only if every target is as it was.
    pub(super) fn have_targets_changed(&self) -> bool {
        (self.has_any && self.is_everywhere())
            || !self.vacated_places.is_empty()
            || !self.reread_targets.is_empty()
    }

    /// False only if nothing was marked in these cells.
    #[inline(never)]
    pub fn touches(&self, space: SpaceId, cells: Bounds) -> bool {
        self.is_everywhere() || self.areas.touches(space.index(), self.coarse(cells))
    }

    /// False only if every observer sees a target as it did in the update before.
    #[inline(always)]
    pub fn may_affect(&self, target: &TargetState, environment: &Environment) -> bool {
        if self.is_everywhere() {
            return true;
        }
        // Most targets are far from any mark, which one load tells.
        let area = MarkKey::new(target.space.index(), target.position.cell >> self.area_bits);
        if target.is_point() && !self.areas.has(area) {
            false
        } else if target.is_like_its_tile(environment.of(target.space)) {
            self.cells.has(MarkKey::new(target.space.index(), target.position.cell))
        } else {
            self.touches(target.space, target.cells(&environment.spaces))
        }
    }
}

/// Starts from what the stages before this one have changed.
pub(super) fn begin_update(
    mut changes: ResMut<SightChanges>,
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (environment, teams, clock): (Environment, Res<Teams>, Res<Clock>),
) {
    let changes = changes.bypass_change_detection();
    changes.update = changes.update.wrapping_add(1);
    changes.clear();
    changes.area_bits = area_bits_for(observers.members());

    let member_count = observers.members().len() + targets.members().len();
    let most_marks = (member_count / COST_OF_A_MARK).max(LEAST_MARKS);
    changes.reset_budget(most_marks, &environment.spaces);

    changes.has_any = !environment.spaces.changed_spaces.is_empty() || teams.has_local_changed;
    changes.follows_restore = changes.is_restoring;
    changes.is_restoring = clock.is_restoring();
    if teams.has_sharing_changed || changes.follows_restore {
        changes.mark_all();
    }

    changes.mark_changed_surroundings(&environment, most_marks);
}

/// Chooses [`SightChanges::area_bits`].
fn area_bits_for(observers: &[ObserverState]) -> u32 {
    let mut side = LEAST_AREA_SIDE;
    // With no map a cell is often a pixel, so the size follows how far observers see.
    if let Some(observer) = observers.first()
        && observer.vision.space == SpaceId::OPEN_GROUND
    {
        side = side.max(observer.window().size().x / 2);
    }
    side.ilog2()
}

/// The steps of [`begin_update`].
impl SightChanges {
    fn clear(&mut self) {
        self.vacated_views.clear();
        self.turns.clear();
        self.refreshed_observers.clear();
        self.reread_targets.clear();
        self.edited_observers.clear();
        self.vacated_places.clear();
        self.cells.clear();
        self.areas.clear();
    }

    fn reset_budget(&mut self, most_marks: usize, spaces: &Spaces) {
        let was_busy = self.mark_count > most_marks;
        self.mark_count = 0;

        // Marks do not cross the seam of a map that wraps, so there any change redoes everything.
        let has_seams = spaces.iter().any(|(_, space)| space.layout.wraps());
        self.marks_left = if was_busy || has_seams { 0 } else { most_marks };
        if self.marks_left > LEAST_MARKS {
            cache::warm_up_slice(self.cells.words(), |&word| word);
        }
    }

    /// Marks and lists the areas in which obstacles or light changed.
    fn mark_changed_surroundings(&mut self, environment: &Environment, most_marks: usize) {
        let mut changed = self.changed_surroundings.take().unwrap_or_default();
        changed.clear();
        let mut is_complete = true;

        for space in environment.spaces.ids() {
            let around = environment.of(space);
            // These changes are not marked here. Each observer near one marks all that it may see.
            if around.obstacles.have_shapes_changed() || around.obstacles.have_bounds_changed() {
                self.has_any = true;
                is_complete = false;
            }
            if around.light.has_ambient_changed {
                self.mark_all();
                is_complete = false;
            }

            // One area past the budget is enough to show that there are too many.
            let room = most_marks + 1 - changed.len();
            let areas = around.obstacles.changed_areas().chain(around.light.changed.areas());
            for cells in areas.take(room) {
                self.mark(space, cells);
                changed.push((space, cells));
            }

            // What is built on one storey is in the way of lines to all the others.
            for storey in environment.spaces[space].stack.others() {
                let room = most_marks + 1 - changed.len();
                for cells in around.obstacles.changed_areas().take(room) {
                    let cells = cells.shifted(storey.offset);
                    self.mark(storey.space, cells);
                    changed.push((storey.space, cells));
                }
            }
        }

        if is_complete && changed.len() <= most_marks {
            self.changed_surroundings = Some(changed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_followed_until_the_budget_is_spent() {
        let space = SpaceId::OPEN_GROUND;
        let cell = |x| Bounds::around(ivec2(x, 0), 0);
        let mut changes = SightChanges { marks_left: 2, area_bits: 3, ..default() };

        // The coarse mark of cell 2 covers the cells from 0 to 7.
        changes.mark(space, cell(2));
        assert!(changes.touches(space, cell(7)));
        assert!(!changes.touches(space, cell(8)));

        changes.mark(space, cell(2));
        assert!(changes.is_everywhere());
        assert!(changes.touches(space, cell(8)));
    }
}
