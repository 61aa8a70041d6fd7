//! What changed in this update, and where, so that the rest is left alone.

use bevy::prelude::*;

use super::{Environment, Team, Teams};
use crate::{geometry::Bounds, map::MapId};

#[derive(Resource, Default)]
pub(crate) struct SightChanges {
    /// Counts the sight updates.
    pub update: u32,
    /// While this is false, every result is that of the update before.
    pub has_any: bool,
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
            self.areas.mark(map, cells);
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
        self.is_everywhere() || self.areas.touches(map, cells)
    }
}

/// A bit for each 8 × 8 block, in a grid that wraps round and that all maps share.
///
/// So it has a fixed size and works off the map too. Blocks that share a bit only cost each other
/// some needless work.
struct ChangedAreas {
    rows: [u128; SIDE],
    /// When this runs out, so much has changed that everything is redone.
    marks_left: u32,
}

const SIDE: usize = u128::BITS as usize;

impl Default for ChangedAreas {
    fn default() -> Self {
        Self { rows: [0; SIDE], marks_left: 1024 }
    }
}

impl ChangedAreas {
    fn mark(&mut self, map: MapId, cells: Bounds) {
        self.marks_left -= 1;
        let (rows, columns) = Self::bits_of(map, cells);
        rows.for_each(|row| self.rows[row] |= columns);
    }

    #[inline]
    fn touches(&self, map: MapId, cells: Bounds) -> bool {
        let (mut rows, columns) = Self::bits_of(map, cells);
        rows.any(|row| self.rows[row] & columns != 0)
    }

    #[inline]
    fn bits_of(map: MapId, cells: Bounds) -> (impl Iterator<Item = usize>, u128) {
        // Every map starts at cell (0, 0), so each is shifted to a place of its own.
        let shift = UVec2::new(37, 59).wrapping_mul(UVec2::splat(map.index() as u32));
        let first = cells.blocks().min.as_uvec2().wrapping_add(shift);
        let size = cells.blocks().size().as_uvec2().min(UVec2::splat(u128::BITS));
        let rows = (0..size.y).map(move |row| first.y.wrapping_add(row) as usize % SIDE);
        (rows, u128::MAX.unbounded_shr(u128::BITS - size.x).rotate_left(first.x))
    }
}

/// Starts from what the stages before this one have changed.
pub(super) fn begin_update(
    mut changes: ResMut<SightChanges>,
    teams: Res<Teams>,
    environment: Environment,
) {
    let changes = changes.bypass_change_detection();
    changes.update = changes.update.wrapping_add(1);
    changes.vacated_views.clear();
    changes.refreshed_observers.clear();
    changes.reread_targets.clear();
    changes.areas = default();
    changes.has_any = !environment.maps.changed.is_empty() || teams.has_local_changed;
    if teams.have_alliances_changed {
        changes.mark_all();
    }
    for (map, _) in environment.maps.iter() {
        let around = environment.of(map);
        if around.light.has_ambient_changed {
            changes.mark_all();
        }
        let areas = around.obstacles.changed_areas().chain(around.light.changed.areas());
        areas.for_each(|cells| changes.mark(map, cells));
    }
}
