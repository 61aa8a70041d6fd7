//! Keeps each eye's open cells and view up to date, doing no more than has changed.

use bevy::{prelude::*, tasks::ComputeTaskPool};

use super::{
    Eye, Lights, Scene,
    eyes::Work,
    rule::{Site, WallTest},
};
use crate::{
    geometry::{BitGrid, Bounds, FieldOfView, Stencils},
    map::{Maps, Roster},
};

/// With fewer eyes to redo, waking other threads costs more than it saves.
const WORTH_SHARING: usize = 256;

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Workbench {
    field: FieldOfView,
    stencils: Stencils,
    cells: BitGrid,
    lit: BitGrid,
    /// The light on each cell of `lit`.
    levels: Vec<f32>,
}

impl Workbench {
    fn refresh(&mut self, eye: &mut Eye, maps: &Maps, lights: &Lights) {
        let site = Site { map: &maps[eye.lens.map], light: &lights[eye.lens.map] };
        match std::mem::replace(&mut eye.work, Work::None) {
            Work::None => return,
            Work::View => {}
            Work::Cast => self.cast(eye, site),
        }
        self.mask(eye, site);
    }

    fn cast(&mut self, Eye { lens, open, view, extent, .. }: &mut Eye, site: Site) {
        *extent = lens.disc(lens.tile_range()).extent();
        let walls = &site.map.terrain.walls;
        let usual = Bounds::around(lens.spot.cell, lens.furthest().extent());
        open.reserve(IVec2::splat(2 * *extent + 1).min(walls.bounds().size()));
        view.reserve(usual.size().min(walls.bounds().size()));
        if lens.walls == WallTest::Skipped {
            let area = lens.window(0.0).intersect(walls.bounds());
            open.reset(area);
            open.union_rows(|start| area.row_bits(start));
        } else {
            self.field.cast(walls, lens.spot.cell, lens.tile_range(), lens.metric);
            self.field.copy_to(open, usual);
        }
    }

    /// Lays range and cone over the open cells.
    fn mask(&mut self, Eye { lens, open, view, .. }: &mut Eye, site: Site) {
        let (origin, layout) = (lens.spot.cell, &site.map.layout);
        let furthest = lens.furthest();
        let window = Bounds::around(origin, furthest.extent());
        let is_sheared = layout.shape().is_sheared();
        let cells = if is_sheared { &mut self.cells } else { &mut *view };
        cells.copy_from(open, window.intersect(site.map.terrain.walls.bounds()));
        self.stencils.cut(cells, origin, furthest);
        if let Some(cone) = lens.cone.map(|cone| cone.rows()) {
            let near = lens.disc(lens.near);
            if lens.near < 0.0 {
                cells.intersect_rows(|at| cone(at - origin));
            } else {
                // Where the near sense is the longer, it is all that counts.
                cells.intersect_rows(|at| cone(at - origin) | near.row_bits(at - origin));
            }
        }
        if lens.is_hazed(site) {
            // A range that all the map's haze cannot use up needs no line to each cell.
            let ceiling = site.map.terrain.haze_ceiling();
            cells.retain(|cell| {
                ceiling < lens.range
                    && lens.sees_open_tile_in(ceiling, lens.light_at(site, cell), cell)
                    || lens.sees_open_tile(site, cell)
            });
        } else if lens.is_dimmed(site) {
            // Only lamplit cells need a test each. The rest share one range.
            self.lit.copy_from(cells, cells.bounds());
            self.lit.intersect_with(&site.light.lit);
            // In a pass of their own, these scattered loads overlap.
            self.levels.clear();
            self.lit.iter().for_each(|cell| self.levels.push(site.light.level(cell)));
            let mut levels = self.levels.iter();
            self.lit.retain(|cell| {
                levels.next().is_some_and(|&level| lens.sees_open_tile_in(0.0, level, cell))
            });
            let unlit = lens.disc(lens.range_in(site.light.ambient).max(lens.near));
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
    mut eyes: ResMut<Roster<Eye>>,
    mut scene: ResMut<Scene>,
    maps: Res<Maps>,
    lights: Res<Lights>,
    mut benches: Local<Vec<Workbench>>,
) {
    let (eyes, scene) =
        (eyes.bypass_change_detection().values_mut(), scene.bypass_change_detection());
    let (maps, lights) = (&*maps, &*lights);
    scene.changed |= maps
        .all
        .iter()
        .any(|map| !map.terrain.changed_walls.is_clean() || !map.terrain.changed_haze.is_clean());
    if !scene.changed {
        return;
    }

    for (slot, eye) in eyes.iter_mut().enumerate() {
        let (terrain, window) =
            (&maps[eye.lens.map].terrain, Bounds::around(eye.lens.spot.cell, eye.extent));
        let relit = &lights[eye.lens.map].changed;
        if eye.work != Work::Cast && terrain.changed_walls.touches(window) {
            eye.vacate(scene);
            eye.work = Work::Cast;
        } else if relit.touches(window) && eye.open.occupied().any(|(block, _)| relit.has(block))
            || terrain.changed_haze.touches(window)
        {
            eye.work = eye.work.max(Work::View);
        }
        if eye.work != Work::None {
            scene.refreshed.push(slot as u32);
        }
    }

    let busy = &scene.refreshed;
    let pool = ComputeTaskPool::try_get().filter(|_| scene.parallel && busy.len() >= WORTH_SHARING);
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
