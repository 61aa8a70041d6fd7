//! Works out the tiles that observers see.
//!
//! A view is a *cast*, which goes from cell to cell, with *masks* on top. Range, darkness, haze and
//! foliage also go by cell, and leave the cells that an observer *reaches*. Its cone and the shadows of
//! shapes come last, and are all that a turn or a move within a cell has to redo.

use std::ops::Range;

use bevy::prelude::*;

use super::{Interest, ObserverState, ViewBlock, Views, state::Stale};
use crate::{
    geometry::Stencils,
    grid::{BitGrid, Bounds, Sieve, bit_of, block_tiles},
    obstacles::{Aim, Cast, Caster, HazeBuffers, ShadowBuffers},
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
    Cast { obstacles, from: &vision.viewpoint, disc: vision.cast_disc(), includes_air: false }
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
        for (index, &slot) in slots.iter().enumerate() {
            if index % 32 == 0 {
                let batch = slots[index..].iter().take(32).copied();
                let keeps_cast = |&slot: &u32| observers[slot as usize].stale != Stale::Cast;
                environment.views.warm_up(batch.filter(keeps_cast));
            }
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
                environment.views.of_slot(slot).iter().for_each(|part| blocks.push(part));
                finished.push(masks.finish(slot, observer, environment, first, blocks));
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

    /// The view of a vision that no observer has.
    pub fn look(&mut self, vision: &Vision, around: Surroundings) -> Vec<ViewBlock> {
        if vision.space == SpaceId::OPEN_GROUND {
            return Vec::new();
        }
        let cast = Cast {
            obstacles: around.obstacles,
            from: &vision.viewpoint,
            disc: vision.cast_disc(),
            includes_air: false,
        };
        self.masks.add_open_blocks(vision, self.caster.cast(cast), &mut self.blocks);
        let mut view = self.blocks.to_vec();
        self.blocks.clear();
        let modifiers =
            Modifiers::new(vision, vision.window(), || open_area(vision, &view), around);
        self.masks.find_reached_cells(vision, modifiers, around, &mut view);
        self.masks.find_seen_cells(vision, modifiers, around, &mut view);
        view
    }

    /// Gives each view that it has made since this was last called.
    #[inline]
    pub(super) fn take_views(
        &mut self,
        views: &mut Views,
        mut take: impl FnMut(&mut Views, &NewView, &[ViewBlock]),
    ) {
        for batch in self.finished.chunks(32) {
            views.warm_up(batch.iter().map(|view| view.slot));
            for view in batch {
                take(views, view, &self.blocks[view.blocks.clone()]);
            }
        }
        self.finished.clear();
        // The first update casts for all.
        self.finished.shrink_to(2048);
        self.blocks.clear_and_shrink();
    }

    /// Whether a new cast would leave an observer's open cells as they are.
    pub(super) fn casts_the_same(
        &mut self,
        observer: &ObserverState,
        environment: &Environment,
    ) -> bool {
        let open = self.caster.cast(cast_of(&observer.vision, environment));
        self.masks.add_open_blocks(&observer.vision, open, &mut self.blocks);
        let open_part = |part: ViewBlock| (part.block, part.open);
        let before = environment.views.get(observer.view);
        let is_same = self.blocks.iter().copied().map(open_part).eq(before.iter().map(open_part));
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
            blocks.push_if(ViewBlock { block, open, reached: 0, seen: 0 }, open != 0);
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
        let ObserverState { mut modifiers, mut limits, .. } = *observer;
        if observer.stale != Stale::Aim {
            let window = observer.window();
            modifiers = Modifiers::new(vision, window, || open_area(vision, view), around);
            let is_plain = modifiers.is_plain && observer.interest() != Interest::Suspects;
            limits = Limits::new(vision, window, around.layout, is_plain);
            self.find_reached_cells(vision, modifiers, around, view);
        }
        self.find_seen_cells(vision, modifiers, around, view);
        NewView { slot, modifiers, limits, blocks: first..blocks.len() }
    }

    #[inline(always)]
    fn find_seen_cells(
        &mut self,
        vision: &Vision,
        modifiers: Modifiers,
        around: Surroundings,
        view: &mut [ViewBlock],
    ) {
        self.keep_cone(vision, modifiers, around, view);
        if modifiers.is_shaded {
            self.drop_shaded_cells(vision, around, view);
        }
    }

    #[inline(always)]
    fn find_reached_cells(
        &mut self,
        vision: &Vision,
        modifiers: Modifiers,
        around: Surroundings,
        view: &mut [ViewBlock],
    ) {
        let origin = vision.cell();
        let range = self.stencils.get(vision.best_disc());
        for part in &mut *view {
            part.reached = part.open & range.word(part.block * 8 - origin);
        }
        if around.layout.wraps() || around.obstacles.may_have_gaps() {
            for part in &mut *view {
                let ready = part.reached & around.obstacles.ready_cells(part.block);
                part.reached = around.layout.cells_within_lap(origin, part.block, ready);
            }
        }
        if modifiers.varies_range() {
            // No mask asks the rule for the open cells, since it has them itself.
            let rule = Rule {
                vision: &Vision { cone: None, ..*vision },
                modifiers,
                view: default(),
                around,
            };
            if modifiers.is_dark {
                self.drop_dark_cells(rule, view);
            }
            if modifiers.is_screened() {
                self.drop_screened_cells(rule, view);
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
            let lamplit = part.reached & !needs_no_lamp & light.lamplit_in(part.block);
            part.reached &= needs_no_lamp;
            for cell in block_tiles(part.block, lamplit) {
                let reach = rule.reach_through(0.0, rule.light_at(&Aim::tile(cell)), 0.0);
                part.reached |= bit_of(cell) * u64::from(rule.reaches_tile(&reach, cell));
            }
        }
    }

    /// Drops the cells that haze or foliage hide, or that are outside the vertical angle.
    #[inline(never)]
    fn drop_screened_cells(&mut self, rule: Rule, view: &mut [ViewBlock]) {
        let Self { cells, haze, .. } = self;
        let from = &rule.vision.viewpoint;
        let obstacles = rule.around.obstacles;
        if rule.modifiers.has_vertical_angle || !obstacles.is_screen_flat(rule.vision.window()) {
            // Sums along lines know nothing of heights, so each cell gets the whole test.
            for part in view {
                for tile in block_tiles(part.block, part.reached).map(Aim::tile) {
                    if !rule.reaches_tile(&rule.reach(&tile, 0.0), tile.cell)
                        || rule.foliage_before(&tile).is_some()
                    {
                        part.reached &= !bit_of(tile.cell);
                    }
                }
            }
            return;
        }
        // The grid must also have room for what lies between the eye and those cells.
        cells.reset(Bounds::enclosing(view.iter().map(|part| part.block)).cells_of_blocks());
        for part in &*view {
            cells.set_word(part.block, part.reached);
        }
        if rule.modifiers.is_hazed {
            obstacles.retain_through_haze(from, haze, cells, |cell, haze| {
                rule.reaches_tile(
                    &rule.reach_through(haze, rule.light_at(&Aim::tile(cell)), 0.0),
                    cell,
                )
            });
        }
        if rule.modifiers.has_foliage {
            obstacles.drop_cells_behind_foliage(from, haze, cells);
        }
        for part in view {
            part.reached = cells.word(part.block);
        }
    }

    #[inline(always)]
    fn keep_cone(
        &mut self,
        vision: &Vision,
        modifiers: Modifiers,
        around: Surroundings,
        view: &mut [ViewBlock],
    ) {
        let Some(mut cone) = vision.cone.map(|cone| cone.words()) else {
            for part in view {
                part.seen = part.reached;
            }
            return;
        };
        for part in &mut *view {
            part.seen = part.reached & cone(part.block * 8 - vision.cell());
        }
        if vision.near_range >= 0.0 {
            self.add_near_sense(Rule { vision, modifiers, view: default(), around }, view);
        }
    }

    /// Adds the cells outside the cone that the near range reaches. Only haze can shorten it.
    #[inline(never)]
    fn add_near_sense(&mut self, rule: Rule, view: &mut [ViewBlock]) {
        let near = self.stencils.get(rule.vision.disc(rule.vision.near_range));
        for part in view {
            let sensed = part.reached & !part.seen & near.word(part.block * 8 - rule.vision.cell());
            if !rule.modifiers.is_hazed {
                part.seen |= sensed;
                continue;
            }
            for cell in block_tiles(part.block, sensed) {
                part.seen |= bit_of(cell)
                    * u64::from(rule.reaches_tile(&rule.reach(&Aim::tile(cell), 0.0), cell));
            }
        }
    }

    #[inline(never)]
    fn drop_shaded_cells(&mut self, vision: &Vision, around: Surroundings, view: &mut [ViewBlock]) {
        let in_use = view.iter().filter(|part| part.seen != 0).map(|part| part.block);
        self.cells.reset(Bounds::enclosing(in_use).cells_of_blocks());
        for part in &*view {
            self.cells.set_word(part.block, part.seen);
        }
        around.obstacles.drop_shaded_cells(
            &vision.viewpoint,
            vision.best_disc(),
            &mut self.shadows,
            &mut self.cells,
        );
        for part in view {
            part.seen = self.cells.word(part.block);
        }
    }
}

/// A rectangle around an eye and its open cells.
fn open_area(vision: &Vision, view: &[ViewBlock]) -> Bounds {
    let mut area = Bounds::around(vision.cell(), 0);
    for part in view {
        area = area.union(Bounds::of_word(part.block, part.open));
    }
    area
}
