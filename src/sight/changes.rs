//! What changed in this update, and where, so that the rest is left alone.

use bevy::prelude::*;

use super::{Environment, ObserverState, Team, Teams};
use crate::{
    clock::Clock,
    geometry::{Bounds, DirtyAreas},
    map::MapId,
    placement::Roster,
};

#[derive(Resource, Default)]
pub(crate) struct SightChanges {
    /// Counts the sight updates.
    pub update: u32,
    /// While this is false, every result is that of the update before.
    pub has_any: bool,
    /// The update before this one was that of a restored snapshot, so every result is told anew.
    pub follows_restore: bool,
    is_restoring: bool,
    /// The tiles under the views that have moved or gone.
    pub vacated_views: Vec<(MapId, Team, Bounds)>,
    /// The slots of the observers whose views were redone.
    pub refreshed_observers: Vec<u32>,
    /// The targets that came, went or were read whole.
    pub(super) reread_targets: Vec<Entity>,
    areas: ChangedAreas,
}

impl SightChanges {
    /// Notes that a target in these cells may be seen differently now.
    #[inline]
    pub(super) fn mark(&mut self, map: MapId, cells: Bounds) {
        if !self.is_everywhere() {
            self.has_any = true;
            self.areas.marks_left -= 1;
            self.areas.marked.mark(map.index(), cells);
        }
    }

    fn mark_all(&mut self) {
        (self.has_any, self.areas.marks_left) = (true, 0);
    }

    #[inline]
    pub(super) fn is_everywhere(&self) -> bool {
        self.areas.marks_left == 0
    }

    /// False only if nothing was marked in these cells.
    #[inline]
    pub(super) fn touches(&self, map: MapId, cells: Bounds) -> bool {
        self.is_everywhere() || self.areas.marked.touches(map.index(), cells)
    }
}

/// The marks of one update, which all maps share.
struct ChangedAreas {
    marked: DirtyAreas,
    /// When this runs out, so much has changed that everything is redone.
    marks_left: u32,
}

impl ChangedAreas {
    fn new(block_size: i32) -> Self {
        Self { marked: DirtyAreas::new(block_size), marks_left: 1024 }
    }
}

impl Default for ChangedAreas {
    fn default() -> Self {
        Self::new(0)
    }
}

/// Starts from what the stages before this one have changed.
pub(super) fn begin_update(
    mut changes: ResMut<SightChanges>,
    (teams, observers): (Res<Teams>, Res<Roster<ObserverState>>),
    (environment, clock): (Environment, Res<Clock>),
) {
    let changes = changes.bypass_change_detection();
    changes.update = changes.update.wrapping_add(1);
    changes.vacated_views.clear();
    changes.refreshed_observers.clear();
    changes.reread_targets.clear();
    // With no map a cell is often a pixel, so the blocks follow how far observers see.
    let mapless = observers.members().first().filter(|it| it.vision.map == MapId::OPEN_GROUND);
    changes.areas = ChangedAreas::new(mapless.map_or(0, |it| it.window().size().x / 2));
    changes.has_any = !environment.maps.changed.is_empty() || teams.has_local_changed;
    changes.has_any |= environment.of(MapId::OPEN_GROUND).obstacles.have_shapes_changed();
    changes.follows_restore = std::mem::replace(&mut changes.is_restoring, clock.is_restoring());
    if teams.have_alliances_changed || changes.follows_restore {
        changes.mark_all();
    }
    for (map, _) in environment.maps.spaces() {
        let around = environment.of(map);
        // Each observer near a changed shape marks all that it may see.
        changes.has_any |= around.obstacles.have_shapes_changed();
        if around.light.has_ambient_changed {
            changes.mark_all();
        }
        let areas = around.obstacles.changed_areas().chain(around.light.changed.areas());
        areas.for_each(|cells| changes.mark(map, cells));
    }
}
