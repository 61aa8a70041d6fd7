//! The light on a tile that a shape cuts.
//!
//! ```text
//!   +---|-+
//!   | t | |    L      The centre of the tile is on the side of the lamp L, and the thief t is not.
//!   +---|-+           So here the lamps are asked about the very point.
//! ```

use bevy::prelude::*;

use super::{Lamp, LightMap};
use crate::{
    grid::{Bounds, RectIndex, bit_of},
    obstacles::{Aim, Scenery, Viewpoint},
};

/// The lamps that shine into a space. It is sure to have those that are near a shape, and is not
/// filled while the space has no shapes.
#[derive(Default)]
pub(super) struct LampIndex {
    lamps: Vec<Lamp>,
    /// The index of each lamp in `lamps`, by its window.
    by_window: RectIndex<u32>,
}

impl LampIndex {
    pub fn add(&mut self, lamp: Lamp) {
        self.by_window.insert(lamp.window().to_rect(), self.lamps.len() as u32);
        self.lamps.push(lamp);
    }

    pub fn clear(&mut self) {
        for (index, lamp) in (0..).zip(self.lamps.drain(..)) {
            self.by_window.remove(lamp.window().to_rect(), index);
        }
    }

    /// Visits each lamp whose window holds a cell.
    fn visit_near(&self, cell: IVec2, mut visit: impl FnMut(&Lamp)) {
        let area = Bounds::around(cell, 0).to_rect();
        self.by_window.visit(area, |index| visit(&self.lamps[index as usize]));
    }
}

impl LightMap {
    /// How lit the end of a line looks. A point in or on a shape has the light of the side that
    /// faces the `eye`.
    #[inline(never)]
    pub fn level_among_shapes(
        &self,
        aim: &Aim,
        eye: Option<&Viewpoint>,
        obstacles: Scenery,
    ) -> f32 {
        let cell = aim.cell;
        let seen_from = eye.map_or(cell, |eye| eye.position.cell);
        let cell_level = self.level(cell, seen_from);

        // In these cases shapes make no difference, and the level of the whole cell is right.
        let is_at_centre = aim.point == cell.as_vec2() && aim.owner.is_none();
        let is_unlit_centre = is_at_centre && cell_level == self.ambient;
        let can_be_lit = obstacles.bounds().contains(cell)
            && obstacles.ready_cells(cell >> 3) & bit_of(cell) != 0;
        if !self.has_darkness() || !can_be_lit || is_unlit_centre || obstacles.is_wall(cell) {
            return cell_level;
        }
        let face = eye.and_then(|eye| obstacles.face_towards(eye, aim.point));
        if face.is_none() && (is_at_centre || !obstacles.is_cut_by_shape(cell)) {
            return cell_level;
        }

        // A lamp counts if it reaches the point, and also the face of a shape that the eye sees there.
        let mut brightest = self.ambient;
        self.lamps.visit_near(cell, |lamp| {
            let level = lamp.level_on(cell);
            if level > brightest
                && lamp.reaches(aim, obstacles)
                && face.is_none_or(|point| {
                    obstacles.passes_shapes(&lamp.viewpoint, &Aim { point, ..Aim::tile(cell) })
                })
            {
                brightest = level;
            }
        });
        brightest
    }
}
