//! The light on a tile that a shape cuts.
//!
//! ```text
//!   +---|-+
//!   | t | |    L      The centre of the tile is on the side of the lamp L, and the thief t is not.
//!   +---|-+           So here the lamps are asked about the very point.
//! ```

use super::{LightMap, lamps::Lamp};
use crate::{
    grid::{Bounds, RectIndex, bit_of},
    obstacles::{Aim, Scenery, Viewpoint},
};

/// The lamps that shine into a space. It has those near a shape for sure, and is empty if there is no shape.
#[derive(Default)]
pub(super) struct LampIndex {
    lamps: Vec<Lamp>,
    /// Their indices, by their windows.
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
}

impl LightMap {
    /// How lit the end of a line looks. What is in or on a shape has the light of the side that faces the `eye`.
    #[inline(never)]
    pub fn level_among_shapes(
        &self,
        aim: &Aim,
        eye: Option<&Viewpoint>,
        obstacles: Scenery,
    ) -> f32 {
        let cell = aim.cell;
        let of_tile = self.level(cell, eye.map_or(cell, |eye| eye.position.cell));
        let is_at_centre = aim.point == cell.as_vec2() && aim.owner.is_none();
        let can_be_lit = obstacles.bounds().contains(cell)
            && obstacles.ready_cells(cell >> 3) & bit_of(cell) != 0;
        if !self.has_darkness()
            || !can_be_lit
            || is_at_centre && of_tile == self.ambient
            || obstacles.is_wall(cell)
        {
            return of_tile;
        }
        let face = eye.and_then(|eye| obstacles.face_towards(eye, aim.point));
        if face.is_none() && (is_at_centre || !obstacles.is_cut_by_shape(cell)) {
            return of_tile;
        }

        let mut brightest = self.ambient;
        self.lamps.by_window.visit(Bounds::around(cell, 0).to_rect(), |index| {
            let lamp = &self.lamps.lamps[index as usize];
            let level = lamp.level_on(cell);
            if level > brightest
                && lamp.reaches(aim, obstacles)
                && face.is_none_or(|point| {
                    obstacles.is_unshaded(&lamp.viewpoint, &Aim { point, ..Aim::tile(cell) })
                })
            {
                brightest = level;
            }
        });
        brightest
    }
}
