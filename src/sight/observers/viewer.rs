//! Works out the cells that observers see.
//!
//! A view is a *cast*, which goes from cell to cell, with *masks* on top. It has three layers, and each
//! is a subset of the one before. For an observer `O` that faces right, with a range of 3:
//!
//! ```text
//!           . . . . . O . # . .       # is a wall.
//! open      . x x x x x x x . .       What walls leave, to a little past the range.
//! reached   . . x x x x x x . .       What range, darkness, haze and foliage leave of that.
//! seen      . . . . . x x x . .       What the cone and the shadows of shapes leave of that.
//! ```
//!
//! A turn or a move within a cell has to redo only the last layer.

use std::ops::Range;

use bevy::prelude::*;

use super::{Interest, ObserverState, ViewBlock, Views, state::Stale};
use crate::{
    geometry::Stencils,
    grid::{BitGrid, Bounds, Sieve, bit_of, block_cells},
    obstacles::{Aim, Cast, Caster, HazeBuffers, Scenery, ShadowBuffers},
    sight::{
        Environment, Vision,
        rule::{Limits, Modifiers, Rule, Surroundings},
    },
    space::SpaceId,
};

/// How many views are brought into the cache together.
const BATCH: usize = 32;

/// One thread's buffers, and the views that it has made in this update.
#[derive(Default)]
pub(crate) struct Viewer {
    caster: Caster,
    masks: Masks,
    /// The slots of the observers of one job that need a cast.
    uncast: Vec<u32>,
    /// The blocks of all the finished views, one view after another.
    blocks: Sieve<ViewBlock>,
    finished: Vec<NewView>,
}

/// A view that is still to be stored.
pub(super) struct NewView {
    pub slot: u32,
    pub modifiers: Modifiers,
    pub limits: Limits,
    /// Where its blocks are in [`Viewer::blocks`].
    blocks: Range<usize>,
}

/// The buffers for the steps that follow a cast.
#[derive(Default)]
struct Masks {
    stencils: Stencils,
    /// The cells that are still seen, for the masks that go cell by cell.
    cells: BitGrid,
    haze: HazeBuffers,
    shadows: ShadowBuffers,
}

fn cast_of<'a>(vision: &'a Vision, obstacles: Scenery<'a>) -> Cast<'a> {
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
            if index % BATCH == 0 {
                let batch = slots[index..].iter().take(BATCH).copied();
                let keeps_cast = |&slot: &u32| observers[slot as usize].stale != Stale::Cast;
                environment.views.warm_up(batch.filter(keeps_cast));
            }
            let observer = &observers[slot as usize];
            let first = blocks.len();
            if observer.vision.space == SpaceId::OPEN_GROUND {
                // The open ground has no cells to see, and nothing that allows a shortcut.
                finished.push(NewView {
                    slot,
                    modifiers: default(),
                    limits: default(),
                    blocks: first..first,
                });
            } else if observer.stale == Stale::Cast {
                uncast.push(slot);
            } else {
                // The cast is still good, so the masks start from the old view.
                for view_block in environment.views.of_slot(slot).iter() {
                    blocks.push(view_block);
                }
                finished.push(masks.finish(slot, observer, environment, first, blocks));
            }
        }

        let cast_at = |index: usize| {
            let vision = &observers[uncast[index] as usize].vision;
            cast_of(vision, environment.obstacles(vision.space))
        };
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
        let cast = cast_of(vision, around.obstacles);
        self.masks.add_open_blocks(vision, self.caster.cast(cast), &mut self.blocks);
        let mut view = self.blocks.to_vec();
        self.blocks.clear();
        let modifiers =
            Modifiers::new(vision, vision.window(), || open_area(vision, &view), around);
        self.masks.find_reached_cells(vision, modifiers, around, &mut view);
        self.masks.find_seen_cells(vision, modifiers, around, &mut view);
        view
    }

    /// Calls `take` with each view that was made since the last call.
    #[inline]
    pub(super) fn take_views(
        &mut self,
        views: &mut Views,
        mut take: impl FnMut(&mut Views, &NewView, &[ViewBlock]),
    ) {
        for batch in self.finished.chunks(BATCH) {
            views.warm_up(batch.iter().map(|view| view.slot));
            for view in batch {
                take(views, view, &self.blocks[view.blocks.clone()]);
            }
        }
        self.finished.clear();
        // The first update casts for every observer, and later ones need far less room.
        self.finished.shrink_to(2048);
        self.blocks.clear_and_shrink();
    }

    /// Whether a new cast would leave an observer's open cells as they are.
    pub(super) fn casts_the_same(
        &mut self,
        observer: &ObserverState,
        environment: &Environment,
    ) -> bool {
        let obstacles = environment.obstacles(observer.vision.space);
        let open = self.caster.cast(cast_of(&observer.vision, obstacles));
        self.masks.add_open_blocks(&observer.vision, open, &mut self.blocks);
        let open_cells = |view_block: ViewBlock| (view_block.block, view_block.open);
        let before = environment.views.get(observer.view);
        let is_same = self.blocks.iter().copied().map(open_cells).eq(before.iter().map(open_cells));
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
            // Step to the next block, with no branch.
            let ends_row = block.x == area.max.x;
            block.x = std::hint::select_unpredictable(ends_row, area.min.x, block.x + 1);
            block.y += i32::from(ends_row);
        }
    }

    /// Applies the masks to the `blocks` from `first` on, which have the open cells of an observer.
    ///
    /// A cell is seen if it passes [`Rule::reaches_tile`] and no foliage or shape hides it. The
    /// masks go a word at a time, as far as the observer's modifiers allow.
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

    /// Works out the seen cells from the reached ones.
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
            self.drop_cells_behind_shapes(vision, around, view);
        }
    }

    /// Works out the reached cells from the open ones.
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
        for view_block in &mut *view {
            view_block.reached = view_block.open & range.word(view_block.block * 8 - origin);
        }

        if around.layout.wraps() || around.obstacles.may_have_gaps() {
            for view_block in &mut *view {
                let ready = view_block.reached & around.obstacles.ready_cells(view_block.block);
                view_block.reached =
                    around.layout.cells_within_lap(origin, view_block.block, ready);
            }
        }

        if modifiers.varies_range() {
            // The cone comes later. The rule needs no view, since no mask asks it which cells are
            // open.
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

    /// Drops the cells that are too dark for their distance.
    ///
    /// Only the cells that a lamp lights need a test each. The rest share one range.
    #[inline(never)]
    fn drop_dark_cells(&mut self, rule: Rule, view: &mut [ViewBlock]) {
        let vision = rule.vision;
        let light = rule.around.light;
        let unlit_range = vision.range_in(light.ambient).max(vision.near_range);
        let unlit = self.stencils.get(vision.disc(unlit_range));
        for view_block in view {
            let needs_no_lamp = unlit.word(view_block.block * 8 - vision.cell());
            let lamplit = view_block.reached & !needs_no_lamp & light.lamplit_in(view_block.block);
            view_block.reached &= needs_no_lamp;
            for cell in block_cells(view_block.block, lamplit) {
                let reach = rule.reach_through(0.0, rule.light_at(&Aim::tile(cell)), 0.0);
                view_block.reached |= bit_of(cell) * u64::from(rule.reaches_tile(&reach, cell));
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
            for view_block in view {
                for tile in block_cells(view_block.block, view_block.reached).map(Aim::tile) {
                    if !rule.reaches_tile(&rule.reach(&tile, 0.0), tile.cell)
                        || rule.foliage_before(&tile).is_some()
                    {
                        view_block.reached &= !bit_of(tile.cell);
                    }
                }
            }
            return;
        }

        // The grid must also have room for what lies between the eye and those cells.
        cells.reset(
            Bounds::enclosing(view.iter().map(|view_block| view_block.block)).cells_of_blocks(),
        );
        for view_block in &*view {
            cells.set_word(view_block.block, view_block.reached);
        }
        if rule.modifiers.is_hazed {
            obstacles.retain_through_haze(from, haze, cells, |cell, haze| {
                let reach = rule.reach_through(haze, rule.light_at(&Aim::tile(cell)), 0.0);
                rule.reaches_tile(&reach, cell)
            });
        }
        if rule.modifiers.has_foliage {
            obstacles.drop_cells_behind_foliage(from, haze, cells);
        }
        for view_block in view {
            view_block.reached = cells.word(view_block.block);
        }
    }

    /// Sets the seen cells to the reached cells that are in the cone or in the near range.
    #[inline(always)]
    fn keep_cone(
        &mut self,
        vision: &Vision,
        modifiers: Modifiers,
        around: Surroundings,
        view: &mut [ViewBlock],
    ) {
        let Some(mut cone) = vision.cone.map(|cone| cone.words()) else {
            for view_block in view {
                view_block.seen = view_block.reached;
            }
            return;
        };
        for view_block in &mut *view {
            view_block.seen = view_block.reached & cone(view_block.block * 8 - vision.cell());
        }
        if vision.near_range >= 0.0 {
            self.add_near_sense(Rule { vision, modifiers, view: default(), around }, view);
        }
    }

    /// Adds the cells outside the cone that the near range reaches. Only haze can shorten it.
    #[inline(never)]
    fn add_near_sense(&mut self, rule: Rule, view: &mut [ViewBlock]) {
        let near = self.stencils.get(rule.vision.disc(rule.vision.near_range));
        for view_block in view {
            let sensed = view_block.reached
                & !view_block.seen
                & near.word(view_block.block * 8 - rule.vision.cell());
            if !rule.modifiers.is_hazed {
                view_block.seen |= sensed;
                continue;
            }
            for cell in block_cells(view_block.block, sensed) {
                let reach = rule.reach(&Aim::tile(cell), 0.0);
                view_block.seen |= bit_of(cell) * u64::from(rule.reaches_tile(&reach, cell));
            }
        }
    }

    /// Drops the seen cells that are in the shadow of a shape.
    #[inline(never)]
    fn drop_cells_behind_shapes(
        &mut self,
        vision: &Vision,
        around: Surroundings,
        view: &mut [ViewBlock],
    ) {
        let in_use = view
            .iter()
            .filter(|view_block| view_block.seen != 0)
            .map(|view_block| view_block.block);
        self.cells.reset(Bounds::enclosing(in_use).cells_of_blocks());
        for view_block in &*view {
            self.cells.set_word(view_block.block, view_block.seen);
        }
        around.obstacles.drop_cells_behind_shapes(
            &vision.viewpoint,
            vision.best_disc(),
            &mut self.shadows,
            &mut self.cells,
        );
        for view_block in view {
            view_block.seen = self.cells.word(view_block.block);
        }
    }
}

/// A rectangle around an eye and its open cells.
fn open_area(vision: &Vision, view: &[ViewBlock]) -> Bounds {
    let mut area = Bounds::around(vision.cell(), 0);
    for view_block in view {
        area = area.union(Bounds::of_word(view_block.block, view_block.open));
    }
    area
}
