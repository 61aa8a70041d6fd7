//! Works out the tiles that one observer sees.

use bevy::prelude::*;

use super::{ObserverState, state::Stale};
use crate::{
    geometry::Stencils,
    grid::{BitGrid, Bounds},
    obstacles::{CastBuffers, HazeBuffers},
    sight::{
        Environment, Vision,
        rule::{Modifiers, Rule, Surroundings},
    },
    space::SpaceId,
};

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct ViewBuffers {
    cast: CastBuffers,
    /// For a cast on trial.
    spare: BitGrid,
    masks: MaskBuffers,
}

#[derive(Default)]
struct MaskBuffers {
    stencils: Stencils,
    lit: BitGrid,
    /// The light on each cell of `lit`.
    levels: Vec<f32>,
    haze: HazeBuffers,
}

impl ViewBuffers {
    pub(super) fn refresh(&mut self, observer: &mut ObserverState, environment: &Environment) {
        let around = environment.of(observer.vision.space);
        match std::mem::replace(&mut observer.stale, Stale::Nothing) {
            Stale::Nothing => return,
            // The open ground has no cells to see, and no flag that allows a shortcut.
            _ if observer.vision.space == SpaceId::OPEN_GROUND => {
                (observer.modifiers, observer.open, observer.view) = default();
                return;
            }
            Stale::View => {}
            Stale::Cast => self.cast(observer, around),
        }
        let window = observer.window();
        let ObserverState { vision, modifiers, open, view, .. } = observer;
        *modifiers = Modifiers::new(vision, window, around);
        self.masks.find_seen_cells(Rule { vision, modifiers: *modifiers, open, around }, view);
    }

    fn cast(&mut self, observer: &mut ObserverState, around: Surroundings) {
        let size = observer.window().size().min(IVec2::splat(LARGEST_RESERVED));
        observer.open.reserve(size);
        observer.view.reserve(usual_area(&observer.vision).size().min(size));
        cast_into(&mut observer.open, &observer.vision, around, &mut self.cast);
    }

    /// Whether a new cast would leave an observer's open cells as they are.
    pub(super) fn casts_the_same(
        &mut self,
        observer: &ObserverState,
        around: Surroundings,
    ) -> bool {
        cast_into(&mut self.spare, &observer.vision, around, &mut self.cast);
        self.spare == observer.open
    }
}

/// A window that is wider than this is seldom open all over, so no room is made for it in advance.
const LARGEST_RESERVED: i32 = 64;

fn usual_area(vision: &Vision) -> Bounds {
    Bounds::around(vision.cell(), vision.best_disc().extent())
}

fn cast_into(open: &mut BitGrid, vision: &Vision, around: Surroundings, buffers: &mut CastBuffers) {
    let from = &vision.viewpoint;
    let disc = vision.cast_disc();
    around.obstacles.cast(from, disc, usual_area(vision), buffers, open);
}

impl MaskBuffers {
    /// The open cells that pass [`Rule::reaches_tile`] and that no foliage or shape hides, found a
    /// word at a time as far as the observer's modifiers allow.
    #[inline]
    fn find_seen_cells(&mut self, rule: Rule, cells: &mut BitGrid) {
        let Rule { vision, modifiers, open, around } = rule;
        let origin = vision.cell();
        let best = vision.best_disc();
        self.stencils.copy_cut(cells, open, origin, best, around.obstacles.cast_limits(origin));
        around.obstacles.keep_loaded(cells);
        around.layout.keep_within_lap(origin, cells);
        if let Some(cone) = vision.cone.map(|cone| cone.rows()) {
            let near = vision.disc(vision.near_range);
            if vision.near_range < 0.0 {
                cells.intersect_rows(|at| cone(at - origin));
            } else {
                // Where the near sense is the longer, it is all that counts.
                cells.intersect_rows(|at| cone(at - origin) | near.row_bits(at - origin));
            }
        }

        let Modifiers {
            is_dark,
            is_hazed,
            has_foliage,
            is_shaded,
            sees_only_open_cells: _,
            sure_distance_squared: _,
        } = modifiers;
        let from = &vision.viewpoint;
        let obstacles = around.obstacles;
        if is_dark {
            self.drop_dark_cells(rule, cells);
        }
        if is_hazed {
            obstacles.retain_through_haze(from, &mut self.haze, cells, |cell, haze| {
                rule.reaches_tile(&rule.reach_through(haze, rule.light_at(cell), 0.0), cell)
            });
        }
        if has_foliage {
            obstacles.drop_cells_behind_foliage(from, &mut self.haze, cells);
        }
        if is_shaded {
            obstacles.drop_shaded_cells(from, cells);
        }
    }

    /// Only lamplit cells need a test each. The rest share one range.
    fn drop_dark_cells(&mut self, rule: Rule, cells: &mut BitGrid) {
        let vision = rule.vision;
        let light = rule.around.light;
        self.lit.copy_from(cells, cells.bounds());
        light.keep_lamplit(&mut self.lit);
        // In a pass of their own, these scattered loads overlap.
        self.levels.clear();
        self.lit.iter().for_each(|cell| self.levels.push(rule.light_at(cell)));
        let mut levels = self.levels.iter();
        self.lit.retain(|cell| {
            levels
                .next()
                .is_some_and(|&level| rule.reaches_tile(&rule.reach_through(0.0, level, 0.0), cell))
        });
        let unlit = vision.disc(vision.range_in(light.ambient).max(vision.near_range));
        self.stencils.cut(cells, vision.cell(), unlit);
        cells.union_with(&self.lit);
    }
}
