//! What changed in this update, and where, so that the rest is left alone.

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

#[derive(Resource, Default)]
pub(crate) struct SightChanges {
    /// Counts the sight updates.
    pub update: u32,
    /// While this is false, every result is that of the update before.
    pub has_any: bool,
    /// The update before this one was that of a restored snapshot, so every result is told anew.
    pub follows_restore: bool,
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

    /// When this runs out, so much has changed that everything is redone. The fields below are then
    /// incomplete.
    marks_left: usize,
    /// How many were asked for. If there were too many, the next update does not even begin to mark.
    mark_count: usize,
    /// Where a target may be seen differently now.
    areas: CellMarks,
    /// A mark in `areas` is a square with a side of 2 to this power.
    area_bits: u32,
    /// The same, more closely, for the targets that are seen as their tile is.
    cells: CellMarks,
    /// Where a target was that has moved, changed or gone.
    pub(super) vacated_places: Vec<(SpaceId, Bounds)>,
}

impl SightChanges {
    #[inline]
    pub fn is_everywhere(&self) -> bool {
        self.marks_left == 0
    }

    #[inline]
    fn coarse(&self, cells: Bounds) -> Bounds {
        Bounds::new(cells.min >> self.area_bits, cells.max >> self.area_bits)
    }

    fn mark_all(&mut self) {
        (self.has_any, self.marks_left) = (true, 0);
    }

    #[inline]
    fn count_mark(&mut self) {
        (self.has_any, self.mark_count) = (true, self.mark_count + 1);
    }

    /// Notes that a target in these cells may be seen differently now.
    pub(super) fn mark(&mut self, map: SpaceId, cells: Bounds) {
        // The open ground has no tiles.
        if self.mark_all_but_tiles(map, cells) && map != SpaceId::OPEN_GROUND {
            self.cells.mark(map.index(), cells);
        }
    }

    /// The same, except for the targets that are seen as their tile is. False if everything is marked.
    #[inline(never)]
    pub(super) fn mark_all_but_tiles(&mut self, map: SpaceId, cells: Bounds) -> bool {
        let is_followed = !self.is_everywhere();
        self.count_mark();
        if is_followed {
            self.marks_left -= 1;
            self.areas.mark(map.index(), self.coarse(cells));
        }
        is_followed
    }

    /// Marks all that an observer may see, as of its last cast.
    #[inline(always)]
    pub(super) fn mark_view(&mut self, observer: &ObserverState, views: &Views) {
        if self.is_everywhere() {
            return self.count_mark();
        }
        let map = observer.vision.space;
        if observer.modifiers.sees_only_open_cells {
            self.mark_all_but_tiles(map, observer.window());
            let blocks = views.get(observer.view).iter();
            self.cells.mark_blocks(map.index(), blocks.map(|part| (part.block, part.open)));
        } else {
            self.mark(map, observer.window());
        }
    }

    #[inline]
    pub(super) fn note_edited_observer(&mut self, observer: Entity, is_stale: bool) {
        if is_stale | !self.is_everywhere() {
            self.edited_observers.push(observer);
        }
    }

    /// Has a target judged again.
    #[inline(always)]
    pub(super) fn mark_target(&mut self, target: &TargetState, spaces: &Spaces) {
        if self.is_everywhere() {
            return self.count_mark();
        }
        self.mark(target.space, target.cells(spaces));
    }

    /// Has the targets in some cells judged again, also by senses.
    pub(super) fn mark_targets_in(&mut self, space: SpaceId, cells: Bounds) {
        self.mark(space, cells);
        if !self.is_everywhere() {
            self.note_vacated(space, cells);
        }
    }

    /// Has a target taken off the lists of those that saw it here.
    #[inline(always)]
    pub(super) fn vacate_place(&mut self, target: &TargetState, spaces: &Spaces) {
        self.has_any = true;
        if !self.is_everywhere() {
            self.note_vacated(target.space, target.cells(spaces));
        }
    }

    #[inline(never)]
    fn note_vacated(&mut self, map: SpaceId, cells: Bounds) {
        self.areas.mark(map.index(), self.coarse(cells));
        self.vacated_places.push((map, cells));
    }

    /// False only if every target is as it was.
    pub(super) fn have_targets_changed(&self) -> bool {
        self.has_any && self.is_everywhere()
            || !self.vacated_places.is_empty()
            || !self.reread_targets.is_empty()
    }

    /// False only if nothing was marked in these cells.
    #[inline(never)]
    pub fn touches(&self, map: SpaceId, cells: Bounds) -> bool {
        self.is_everywhere() || self.areas.touches(map.index(), self.coarse(cells))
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
    changes.vacated_views.clear();
    changes.turns.clear();
    changes.refreshed_observers.clear();
    changes.reread_targets.clear();
    changes.edited_observers.clear();
    changes.vacated_places.clear();
    changes.cells.clear();
    // With no map a cell is often a pixel, so the blocks follow how far observers see.
    let mapless = observers
        .members()
        .first()
        .filter(|observer| observer.vision.space == SpaceId::OPEN_GROUND);
    changes.areas.clear();
    changes.area_bits = mapless.map_or(0, |observer| observer.window().size().x / 2).max(8).ilog2();
    let count = observers.members().len() + targets.members().len();
    let most_marks = (count / COST_OF_A_MARK).max(LEAST_MARKS);
    let was_busy = std::mem::take(&mut changes.mark_count) > most_marks;
    // Marks do not cross the seam of a map that wraps, so there any change has every target judged.
    let has_seams = environment.spaces.iter().any(|(_, space)| space.layout.wraps());
    changes.marks_left = if was_busy || has_seams { 0 } else { most_marks };
    if changes.marks_left > LEAST_MARKS {
        cache::warm_up_slice(changes.cells.words(), |&word| word);
    }
    changes.has_any = !environment.spaces.changed_spaces.is_empty() || teams.has_local_changed;
    changes.follows_restore = std::mem::replace(&mut changes.is_restoring, clock.is_restoring());
    if teams.have_alliances_changed || changes.follows_restore {
        changes.mark_all();
    }

    let mut surroundings = changes.changed_surroundings.take().unwrap_or_default();
    let mut is_complete = true;
    surroundings.clear();
    for map in environment.spaces.ids() {
        let around = environment.of(map);
        // Each observer near one of these marks all that it may see.
        if around.obstacles.have_shapes_changed() || around.obstacles.have_bounds_changed() {
            (changes.has_any, is_complete) = (true, false);
        }
        if around.light.has_ambient_changed {
            changes.mark_all();
            is_complete = false;
        }
        let areas = around.obstacles.changed_areas().chain(around.light.changed.areas());
        for cells in areas.take(most_marks + 1 - surroundings.len()) {
            changes.mark(map, cells);
            surroundings.push((map, cells));
        }
        // What is built on one storey is in the way of lines to all the others.
        for storey in environment.spaces[map].stack.others() {
            let room = most_marks + 1 - surroundings.len();
            for cells in around
                .obstacles
                .changed_areas()
                .take(room)
                .map(|cells| cells.shifted(storey.offset))
            {
                changes.mark(storey.space, cells);
                surroundings.push((storey.space, cells));
            }
        }
    }
    changes.changed_surroundings =
        (is_complete && surroundings.len() <= most_marks).then_some(surroundings);
}
