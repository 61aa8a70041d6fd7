//! Keeps each eye's open cells and view up to date, doing no more than has changed.

use bevy::{prelude::*, tasks::ComputeTaskPool};

use super::{
    Lights, ObserverState, SightChanges,
    eyes::Work,
    rule::{Surroundings, WallTest},
};
use crate::{
    geometry::{BitGrid, Bounds, FieldOfView, Stencils},
    map::{Maps, Roster},
};

/// With fewer eyes to redo, waking other threads costs more than it saves.
const WORTH_SHARING: usize = 256;

/// One thread's buffers.
#[derive(Default)]
pub(super) struct CastBuffers {
    field: FieldOfView,
    stencils: Stencils,
    cells: BitGrid,
    lit: BitGrid,
    /// The light on each cell of `lit`.
    levels: Vec<f32>,
}

impl CastBuffers {
    fn refresh(&mut self, eye: &mut ObserverState, maps: &Maps, lights: &Lights) {
        let surroundings =
            Surroundings { map: &maps[eye.vision.map], light: &lights[eye.vision.map] };
        match std::mem::replace(&mut eye.work, Work::None) {
            Work::None => return,
            Work::View => {}
            Work::Cast => self.cast(eye, surroundings),
        }
        self.mask(eye, surroundings);
    }

    fn cast(
        &mut self,
        ObserverState { vision, open, view, extent, .. }: &mut ObserverState,
        surroundings: Surroundings,
    ) {
        *extent = vision.disc(vision.tile_range()).extent();
        let walls = &surroundings.map.terrain.walls;
        let usual = Bounds::around(vision.position.cell, vision.furthest().extent());
        open.reserve(IVec2::splat(2 * *extent + 1).min(walls.bounds().size()));
        view.reserve(usual.size().min(walls.bounds().size()));
        if vision.walls == WallTest::Skipped {
            let area = vision.window(0.0).intersect(walls.bounds());
            open.reset(area);
            open.union_rows(|start| area.row_bits(start));
        } else {
            self.field.cast(walls, vision.position.cell, vision.tile_range(), vision.metric);
            self.field.copy_to(open, usual);
        }
    }

    /// Lays range and cone over the open cells.
    fn mask(
        &mut self,
        ObserverState { vision, open, view, .. }: &mut ObserverState,
        surroundings: Surroundings,
    ) {
        let (origin, layout) = (vision.position.cell, &surroundings.map.layout);
        let furthest = vision.furthest();
        let window = Bounds::around(origin, furthest.extent());
        let is_sheared = layout.shape().is_sheared();
        let cells = if is_sheared { &mut self.cells } else { &mut *view };
        cells.copy_from(open, window.intersect(surroundings.map.terrain.walls.bounds()));
        self.stencils.cut(cells, origin, furthest);
        if let Some(cone) = vision.cone.map(|cone| cone.rows()) {
            let near = vision.disc(vision.near);
            if vision.near < 0.0 {
                cells.intersect_rows(|at| cone(at - origin));
            } else {
                // Where the near sense is the longer, it is all that counts.
                cells.intersect_rows(|at| cone(at - origin) | near.row_bits(at - origin));
            }
        }
        if vision.is_hazed(surroundings) {
            // A range that all the map's haze cannot use up needs no line to each cell.
            let ceiling = surroundings.map.terrain.haze_ceiling();
            cells.retain(|cell| {
                ceiling < vision.range
                    && vision.sees_open_tile_in(ceiling, vision.light_at(surroundings, cell), cell)
                    || vision.sees_open_tile(surroundings, cell)
            });
        } else if vision.is_dimmed(surroundings) {
            // Only lamplit cells need a test each. The rest share one range.
            self.lit.copy_from(cells, cells.bounds());
            self.lit.intersect_with(&surroundings.light.lit);
            // In a pass of their own, these scattered loads overlap.
            self.levels.clear();
            self.lit.iter().for_each(|cell| self.levels.push(surroundings.light.level(cell)));
            let mut levels = self.levels.iter();
            self.lit.retain(|cell| {
                levels.next().is_some_and(|&level| vision.sees_open_tile_in(0.0, level, cell))
            });
            let unlit = vision.disc(vision.range_in(surroundings.light.ambient).max(vision.near));
            self.stencils.cut(cells, origin, unlit);
            cells.union_with(&self.lit);
        }

        if is_sheared {
            view.reset(layout.shape().tiles_of(self.cells.bounds()).intersect(layout.tiles()));
            for tile in self.cells.iter().filter_map(|cell| layout.tile_of(cell)) {
                view.set(tile.as_ivec2(), true);
            }
        }
    }
}

pub(super) fn refresh(
    mut eyes: ResMut<Roster<ObserverState>>,
    mut changes: ResMut<SightChanges>,
    maps: Res<Maps>,
    lights: Res<Lights>,
    mut benches: Local<Vec<CastBuffers>>,
) {
    let (eyes, changes) =
        (eyes.bypass_change_detection().values_mut(), changes.bypass_change_detection());
    let (maps, lights) = (&*maps, &*lights);
    changes.changed |= maps
        .all
        .iter()
        .any(|map| !map.terrain.changed_walls.is_clean() || !map.terrain.changed_haze.is_clean());
    if !changes.changed {
        return;
    }

    for (slot, eye) in eyes.iter_mut().enumerate() {
        let (terrain, window) =
            (&maps[eye.vision.map].terrain, Bounds::around(eye.vision.position.cell, eye.extent));
        let relit = &lights[eye.vision.map].changed;
        if eye.work != Work::Cast && terrain.changed_walls.touches(window) {
            eye.vacate(changes);
            eye.work = Work::Cast;
        } else if relit.touches(window) && eye.open.occupied().any(|(block, _)| relit.has(block))
            || terrain.changed_haze.touches(window)
        {
            eye.work = eye.work.max(Work::View);
        }
        if eye.work != Work::None {
            changes.refreshed.push(slot as u32);
        }
    }

    let busy = &changes.refreshed;
    let pool =
        ComputeTaskPool::try_get().filter(|_| changes.parallel && busy.len() >= WORTH_SHARING);
    // The calling thread works too.
    let threads = pool.map_or(1, |pool| pool.thread_num() + 1);
    let count = benches.len().max(threads);
    benches.resize_with(count, default);
    match pool {
        Some(pool) => {
            _ = pool.scope(|scope| {
                for (eyes, bench) in
                    eyes.chunks_mut(eyes.len().div_ceil(threads)).zip(&mut *benches)
                {
                    scope.spawn(async move {
                        eyes.iter_mut().for_each(|eye| bench.refresh(eye, maps, lights))
                    });
                }
            })
        }
        None => {
            busy.iter().for_each(|&slot| benches[0].refresh(&mut eyes[slot as usize], maps, lights))
        }
    }
}
