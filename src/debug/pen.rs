//! Draws lines, labels and marks with the debugger's gizmos.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    SightGizmos,
    scene::{Ground, Scene, ScreenPixel},
};

/// The height of a label, in pixels.
const TEXT_SIZE: f32 = 11.0;

/// The distance between two lines of text, in heights of a label.
const LINE_HEIGHT: f32 = 1.6;

/// The width of the dark rim of a label, in pixels.
const RIM_WIDTH: f32 = 1.3;

/// How far a label is in front of its rim, in pixels.
const RIM_DEPTH: f32 = 4.0;

/// The gizmos of [`SightGizmos`], with labels and marks.
#[derive(SystemParam, Deref, DerefMut)]
pub(super) struct Pen<'w, 's> {
    gizmos: Gizmos<'w, 's, SightGizmos>,
}

impl Pen<'_, '_> {
    /// Writes a label that faces the camera, with its middle some lines of text above a point.
    pub fn label(
        &mut self,
        scene: &Scene,
        point: Vec3,
        lines_above: f32,
        text: &str,
        color: impl Into<Color>,
    ) {
        let Some(ScreenPixel { size: pixel, rotation }) = scene.pixel_at(point) else { return };
        let size = TEXT_SIZE * pixel;
        let middle = point + rotation * Vec3::Y * (LINE_HEIGHT * size * lines_above);

        // A dark rim keeps the text readable on bright ground.
        for step in [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y] {
            let beside = Isometry3d::new(middle + rotation * step * RIM_WIDTH * pixel, rotation);
            self.text(beside, text, size, Vec2::ZERO, Color::BLACK);
        }
        let in_front = middle + rotation * Vec3::Z * RIM_DEPTH * pixel;
        self.text(Isometry3d::new(in_front, rotation), text, size, Vec2::ZERO, color);
    }

    /// Draws an X on the ground, with a radius in tiles.
    pub fn mark(&mut self, ground: &Ground, point: Vec2, radius: f32, color: impl Into<Color>) {
        let color = color.into();
        for arm in [vec2(radius, radius), vec2(radius, -radius)] {
            let arm = ground.layout.lattice().lift(arm);
            self.line(ground.at(point - arm), ground.at(point + arm), color);
        }
    }
}
