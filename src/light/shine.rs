//! Casts the light of one lamp into a [`LightMap`].
//!
//! Light is cast as sight is. Only the blocks that are marked in [`LightMap::changed`] are written,
//! because all others still have the lamp's light from an earlier update.
//!
//! A map that wraps has copies of its cells, each one *lap* away. Light is written to all of them.

use bevy::prelude::*;

use super::{Lamp, LightMap, sides::Sides};
use crate::{
    geometry::{Cone, Metric},
    grid::{BitGrid, Bounds, block_cells},
    obstacles::{Cast, Caster, Scenery, ShadowBuffers},
    space::Space,
};

/// The buffers that the casts of all lamps reuse.
#[derive(Default)]
pub(super) struct ShineBuffers {
    caster: Caster,
    shadows: ShadowBuffers,
}

impl Lamp {
    /// Marks all that the lamp may light as changed, so that the light there is redone.
    pub(super) fn mark(&self, light: &mut LightMap, space: &Space) {
        if light.has_darkness() {
            for lap in space.laps_in_extent(self.window()) {
                light.changed.mark(self.window().shifted(lap));
            }
        }
    }

    /// Lights the changed blocks if the lamp can reach any. If there are shapes, it also lists the lamp
    /// for the tiles that the shapes cut.
    pub(super) fn relight(
        &self,
        light: &mut LightMap,
        space: &Space,
        obstacles: Scenery,
        buffers: &mut ShineBuffers,
    ) {
        let mut reaches_change = false;
        for lap in space.laps_in_extent(self.window()) {
            reaches_change |= light.changed.touches(self.window().shifted(lap));
            if obstacles.has_shapes() {
                let mut copy = *self;
                copy.viewpoint.position = self.viewpoint.position.shifted(lap);
                light.lamps.add(copy);
            }
        }

        if reaches_change {
            let lit = self.cast(space, obstacles, buffers);
            self.brighten_changed(lit, light, space, obstacles);
        }
    }

    /// Returns the cells that the light falls on.
    fn cast<'a>(
        &self,
        space: &Space,
        obstacles: Scenery,
        buffers: &'a mut ShineBuffers,
    ) -> &'a BitGrid {
        let origin = self.viewpoint.position.cell;
        let cast = Cast { obstacles, from: &self.viewpoint, disc: self.disc, includes_air: true };
        let lit = buffers.caster.cast(cast);

        if let Some([facing, opening]) = self.aim {
            let mut cone_word = Cone::new(space.layout.lattice(), facing, opening).words();
            lit.intersect_words(|block| cone_word(block * 8 - origin));
        }
        if obstacles.has_shapes_in(self.window()) {
            obstacles.drop_cells_behind_shapes(
                &self.viewpoint,
                self.disc,
                &mut buffers.shadows,
                lit,
            );
        }
        if space.layout.wraps() || obstacles.may_have_gaps() {
            lit.intersect_words(|block| {
                space.layout.cells_within_lap(origin, block, obstacles.ready_cells(block))
            });
        }
        lit
    }

    /// Writes the lamp's light on those of the `lit` cells that are in changed blocks.
    fn brighten_changed(
        &self,
        lit: &BitGrid,
        light: &mut LightMap,
        space: &Space,
        obstacles: Scenery,
    ) {
        let origin = self.viewpoint.position.cell;
        let lattice = space.layout.lattice();
        let is_floor = |cell| cell == origin || !obstacles.is_wall_for(cell, &self.viewpoint);
        for (block, word) in lit.occupied() {
            // On a map that wraps, a copy of the block may have changed even if the block has not.
            if !space.layout.wraps() && !light.changed.has(block) {
                continue;
            }
            for cell in block_cells(block, word) {
                let sides = if is_floor(cell) {
                    Sides::ALL
                } else {
                    Sides::facing(lattice, origin - cell, |step| is_floor(cell + step))
                };
                let distance = Metric::Euclidean.length(lattice, (cell - origin).as_vec2());
                let level = self.level_at(distance);

                if !space.layout.wraps() {
                    light.brighten(cell, sides, level);
                    continue;
                }
                for lap in space.laps_in_extent(Bounds::around(cell, 0)) {
                    if light.changed.has((cell + lap) >> 3) {
                        light.brighten(cell + lap, sides, level);
                    }
                }
            }
        }
    }
}

impl LightMap {
    /// A new map of the light that some lamps give. It is right only on `cells` and on their copies.
    pub fn of_cells(
        cells: Bounds,
        ambient: f32,
        lamps: impl Iterator<Item = Lamp>,
        space: &Space,
        obstacles: Scenery,
    ) -> Self {
        let mut light = Self::unlit(ambient, space.layout.lattice());
        let cells = cells.intersect(obstacles.bounds());
        let copies: Vec<_> = space.laps_in_extent(cells).map(|lap| cells.shifted(lap)).collect();
        for &copy in &copies {
            light.changed.mark(copy);
        }

        let mut buffers = ShineBuffers::default();
        for lamp in lamps {
            if copies.iter().any(|copy| copy.overlaps(lamp.window())) {
                lamp.relight(&mut light, space, obstacles, &mut buffers);
            }
        }
        light
    }
}
