//! Keeps each eye's open cells and view up to date, doing no more than has changed.

use bevy::{prelude::*, tasks::ComputeTaskPool};

use super::{
    Eye, Lights, Scene,
    eyes::Work,
    rule::{Site, WallTest},
};
use crate::{
    geometry::{BitGrid, Bounds, DiscRows, FieldOfView},
    map::{Maps, Roster},
};

/// With fewer eyes to redo, waking other threads costs more than it saves.
const WORTH_SHARING: usize = 256;

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Workbench {
    field: FieldOfView,
    range: DiscRows,
    near: DiscRows,
    cells: BitGrid,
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

    fn cast(&mut self, Eye { lens, open, .. }: &mut Eye, site: Site) {
        let walls = &site.map.terrain.walls;
        open.reserve(lens.window(0.0).size().min(walls.bounds().size()));
        if lens.walls == WallTest::Skipped {
            let area = lens.window(0.0).intersect(walls.bounds());
            open.reset(area);
            open.union_rows(|start| area.row_bits(start));
        } else {
            self.field.cast(walls, lens.spot.cell, lens.tile_range(), lens.metric);
            self.field.copy_to(open);
        }
    }

    /// Lays range and cone over the open cells.
    fn mask(&mut self, Eye { lens, open, view, .. }: &mut Eye, site: Site) {
        let (origin, layout) = (lens.spot.cell, &site.map.layout);
        let window = Bounds::around(origin, lens.disc(lens.range.max(lens.near)).extent());
        let is_sheared = layout.shape().is_sheared();
        let cells = if is_sheared { &mut self.cells } else { &mut *view };
        cells.reserve(window.size().min(site.map.terrain.walls.bounds().size()));
        cells.reset(window.intersect(open.bounds()));
        cells.union_with(open);

        let (range, near) = (&mut self.range, &mut self.near);
        range.set(lens.disc(lens.range));
        match lens.cone {
            None if lens.near <= lens.range => {
                cells.intersect_rows(|at| range.row_bits(at - origin))
            }
            Some(cone) if lens.near < 0.0 => {
                cells.intersect_rows(|at| range.row_bits(at - origin) & cone.row_bits(at - origin));
            }
            cone => {
                near.set(lens.disc(lens.near));
                cells.intersect_rows(|at| {
                    let ahead = cone.map_or(u64::MAX, |cone| cone.row_bits(at - origin));
                    range.row_bits(at - origin) & ahead | near.row_bits(at - origin)
                });
            }
        }
        if lens.is_dimmed(site) {
            cells.retain(|cell| lens.sees_open_tile(site, cell));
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
    mut busy: Local<Vec<usize>>,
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

    busy.clear();
    for (slot, eye) in eyes.iter_mut().enumerate() {
        let (terrain, window) = (&maps[eye.lens.map].terrain, eye.lens.window(0.0));
        if eye.work != Work::Cast && terrain.changed_walls.touches(window) {
            eye.mark_view(scene);
            eye.work = Work::Cast;
        } else if lights[eye.lens.map].changed.touches(window)
            || terrain.changed_haze.touches(window)
        {
            eye.work = eye.work.max(Work::View);
        }
        if eye.work != Work::None {
            busy.push(slot);
        }
    }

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
        None => busy.iter().for_each(|&slot| benches[0].refresh(&mut eyes[slot], maps, lights)),
    }

    // A view that only turned or dimmed still covers the same blocks, so this is its old area too.
    busy.iter().for_each(|&slot| eyes[slot].mark_view(scene));
}
