//! Works out the tiles that observers see.
//!
//! A view is a *cast*, which goes from cell to cell, with *masks* on top: range, cone, darkness, haze,
//! foliage and shapes. An observer that only turns keeps its cast.

use std::ops::Range;

use bevy::prelude::*;

use super::{ObserverState, View, ViewBlock, state::Stale};
use crate::{
    geometry::Stencils,
    grid::{BitGrid, Bounds, Sieve, bit_of, block_tiles},
    obstacles::{Cast, Caster, HazeBuffers, ShadowBuffers},
    sight::{
        Environment, Vision,
        rule::{Limits, Modifiers, Rule, Surroundings},
    },
    space::SpaceId,
};

/// One thread's buffers, and the views that it has made in this update.
#[derive(Default)]
pub(crate) struct Viewer {
    caster: Caster,
    masks: Masks,
    /// The slots of the observers of one job that need a cast.
    uncast: Vec<u32>,
    blocks: Sieve<ViewBlock>,
    finished: Vec<NewView>,
}

/// A view that is still to be stored.
pub(super) struct NewView {
    pub slot: u32,
    pub modifiers: Modifiers,
    pub limits: Limits,
    blocks: Range<usize>,
}

#[derive(Default)]
struct Masks {
    stencils: Stencils,
    /// The cells that are still seen, for the masks that go cell by cell.
    cells: BitGrid,
    haze: HazeBuffers,
    shadows: ShadowBuffers,
}

fn cast_of<'a>(vision: &'a Vision, environment: &'a Environment) -> Cast<'a> {
    let obstacles = environment.obstacles(vision.space);
    Cast { obstacles, from: &vision.viewpoint, disc: vision.cast_disc() }
}

impl Viewer {
    /// Makes new views for the stale observers in some slots.
    pub(super) fn refresh(
        &mut self,
        slots: &[u32],
        observers: &[ObserverState],
        environment: &Environment,
    ) {
        let Self { caster, masks, uncast, blocks, finished } = self;
        uncast.clear();
        for batch in slots.chunks(64) {
            environment.views.warm_up(batch);
            for &slot in batch {
                let observer = &observers[slot as usize];
                let first = blocks.len();
                if observer.vision.space == SpaceId::OPEN_GROUND {
                    // It has no cells to see, and nothing that allows a shortcut.
                    finished.push(NewView {
                        slot,
                        modifiers: default(),
                        limits: default(),
                        blocks: first..first,
                    });
                } else if observer.stale == Stale::Cast {
                    uncast.push(slot);
                } else {
                    blocks.extend(&environment.views.of_slot(slot));
                    finished.push(masks.finish(slot, observer, environment, first, blocks));
                }
            }
        }

        let cast_at =
            |index: usize| cast_of(&observers[uncast[index] as usize].vision, environment);
        caster.cast_all(uncast.len(), cast_at, |index, open| {
            let slot = uncast[index];
            let observer = &observers[slot as usize];
            let first = blocks.len();
            masks.add_open_blocks(&observer.vision, open, blocks);
            finished.push(masks.finish(slot, observer, environment, first, blocks));
        });
    }

    /// Brings the view of an observer that has only [turned](Stale::Cone) up to date.
    #[inline]
    pub(super) fn turn(&mut self, vision: &Vision, view: &mut [ViewBlock]) {
        self.masks.keep_range_and_cone(vision, view);
    }

    /// Gives each view that it has made since this was last called.
    #[inline]
    pub(super) fn take_views(&mut self, mut take: impl FnMut(&NewView, &[ViewBlock])) {
        for view in self.finished.drain(..) {
            take(&view, &self.blocks[view.blocks.clone()]);
        }
        self.blocks.clear();
    }

    /// Whether a new cast would leave an observer's open cells as they are.
    pub(super) fn casts_the_same(
        &mut self,
        observer: &ObserverState,
        environment: &Environment,
    ) -> bool {
        let open = self.caster.cast(cast_of(&observer.vision, environment));
        self.masks.add_open_blocks(&observer.vision, open, &mut self.blocks);
        let open_part = |part: &ViewBlock| (part.block, part.open);
        let before = environment.views.get(observer.view);
        let is_same = self.blocks.iter().map(open_part).eq(before.iter().map(open_part));
        self.blocks.clear();
        is_same
    }
}

impl Masks {
    /// Lists the blocks in which a cast has cells within its disc.
    #[inline]
    fn add_open_blocks(&mut self, vision: &Vision, cast: &BitGrid, blocks: &mut Sieve<ViewBlock>) {
        let disc = self.stencils.get(vision.cast_disc());
        let origin = vision.cell();
        let area = cast.blocks();
        let mut block = area.min;
        let mut blocks = blocks.with_room(cast.words().len());
        for &word in cast.words() {
            let open = word & disc.word(block * 8 - origin);
            blocks.push_if(ViewBlock { block, open, seen: 0 }, open != 0);
            let ends_row = block.x == area.max.x;
            block.x = std::hint::select_unpredictable(ends_row, area.min.x, block.x + 1);
            block.y += i32::from(ends_row);
        }
    }

    /// Finds the open cells that pass [`Rule::reaches_tile`] and that no foliage or shape hides, a word
    /// at a time as far as the observer's modifiers allow. Its view is the `blocks` from `first` on.
    #[inline]
    fn finish(
        &mut self,
        slot: u32,
        observer: &ObserverState,
        environment: &Environment,
        first: usize,
        blocks: &mut [ViewBlock],
    ) -> NewView {
        let view = &mut blocks[first..];
        let vision = &observer.vision;
        let around = environment.of(vision.space);
        let window = observer.window();
        let modifiers = Modifiers::new(vision, window, around);
        self.keep_range_and_cone(vision, view);
        if modifiers.is_masked {
            keep_ready_ground(vision, around, view);
        }

        // No mask asks the rule for the open cells, since it has them itself.
        let rule = Rule { vision, modifiers, view: default(), around };
        if modifiers.is_dark {
            self.drop_dark_cells(rule, view);
        }
        if modifiers.is_hazed | modifiers.has_foliage | modifiers.is_shaded {
            self.drop_screened_cells(rule, view);
        }
        let limits = Limits::new(vision, window, around.layout, modifiers.is_plain);
        NewView { slot, modifiers, limits, blocks: first..blocks.len() }
    }

    #[inline(always)]
    fn keep_range_and_cone(&mut self, vision: &Vision, view: &mut [ViewBlock]) {
        let origin = vision.cell();
        let range = self.stencils.get(vision.best_disc());
        let Some(cone) = vision.cone.map(|cone| cone.words()) else {
            for part in view {
                part.seen = part.open & range.word(part.block * 8 - origin);
            }
            return;
        };
        for part in &mut *view {
            let first = part.block * 8 - origin;
            part.seen = part.open & range.word(first) & cone(first);
        }
        if vision.near_range >= 0.0 {
            let near = self.stencils.get(vision.disc(vision.near_range));
            for part in view {
                part.seen |= part.open & near.word(part.block * 8 - origin);
            }
        }
    }

    /// Only lamplit cells need a test each. The rest share one range.
    #[inline(never)]
    fn drop_dark_cells(&mut self, rule: Rule, view: &mut [ViewBlock]) {
        let vision = rule.vision;
        let light = rule.around.light;
        let unlit_range = vision.range_in(light.ambient).max(vision.near_range);
        let unlit = self.stencils.get(vision.disc(unlit_range));
        for part in view {
            let needs_no_lamp = unlit.word(part.block * 8 - vision.cell());
            let lamplit = part.seen & !needs_no_lamp & light.lamplit_in(part.block);
            part.seen &= needs_no_lamp;
            for cell in block_tiles(part.block, lamplit) {
                let reach = rule.reach_through(0.0, rule.light_at(cell), 0.0);
                part.seen |= bit_of(cell) * u64::from(rule.reaches_tile(&reach, cell));
            }
        }
    }

    /// Drops the cells that haze, foliage or shapes hide.
    #[inline(never)]
    fn drop_screened_cells(&mut self, rule: Rule, view: &mut [ViewBlock]) {
        let Self { cells, haze, shadows, .. } = self;
        let from = &rule.vision.viewpoint;
        let obstacles = rule.around.obstacles;
        // The grid must also have room for what lies between the eye and those cells.
        let in_use = view.iter().filter(|part| part.seen != 0).map(|part| part.block);
        let blocks = Bounds::enclosing(in_use.chain([from.position.cell >> 3]));
        cells.reset(Bounds::new(blocks.min * 8, blocks.max * 8 + 7).intersect(View(view).bounds()));
        for part in View(view).iter() {
            cells.set_word(part.block, part.seen);
        }

        if rule.modifiers.is_shaded {
            obstacles.drop_shaded_cells(from, rule.vision.best_disc(), shadows, cells);
        }
        if rule.modifiers.is_hazed {
            obstacles.retain_through_haze(from, haze, cells, |cell, haze| {
                rule.reaches_tile(&rule.reach_through(haze, rule.light_at(cell), 0.0), cell)
            });
        }
        if rule.modifiers.has_foliage {
            obstacles.drop_cells_behind_foliage(from, haze, cells);
        }
        for part in view {
            part.seen = cells.word(part.block);
        }
    }
}

/// Drops the cells of ground that is not ready, and those that are more than a lap away.
#[inline(never)]
fn keep_ready_ground(vision: &Vision, around: Surroundings, view: &mut [ViewBlock]) {
    for part in view {
        part.seen &= around.obstacles.ready_cells(part.block);
        part.seen = around.layout.cells_within_lap(vision.cell(), part.block, part.seen);
    }
}
