//! Draws on the ground of a space, in either plane and for any camera.

use std::f32::consts::TAU;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Settings, SightGizmos};
use crate::{
    geometry::Lattice,
    grid::Bounds,
    obstacles::Obstacles,
    placement::Placement,
    render::DrawnMaps,
    sight::Current,
    space::{Layout, PerSpace, SightPlane, SpaceId},
};

/// How far from the middle of a camera's view anything is drawn, in tiles.
const REACH: i32 = 48;

/// The height of a label, in pixels.
const TEXT_SIZE: f32 = 11.0;

/// What is on the screen, and where.
#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    pub maps: DrawnMaps<'w, 's>,
    pub obstacles: Res<'w, PerSpace<Obstacles>>,
    settings: Settings<'w>,
    current: Res<'w, Current>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform, Has<Camera3d>)>,
    transforms: Query<'w, 's, &'static GlobalTransform>,
    placements: Query<'w, 's, &'static Placement>,
}

impl Scene<'_, '_> {
    pub fn settings(&self) -> SightGizmos {
        self.settings.active().copied().unwrap_or_default()
    }

    /// The active cameras that look at the ground. A 3D game may have a 2D one for its interface.
    pub fn cameras(&self) -> impl Iterator<Item = (&Camera, &GlobalTransform)> {
        let needs_3d = self.maps.spaces.plane == SightPlane::XZ;
        let cameras = self
            .cameras
            .iter()
            .filter(move |(camera, _, is_3d)| camera.is_active && (*is_3d || !needs_3d));
        cameras.map(|(camera, transform, _)| (camera, transform))
    }

    /// Whether a space is drawn. Of several floors, only that of the selected observer or the current one is.
    pub fn shows(&self, space: SpaceId) -> bool {
        let spaces = &self.maps.spaces;
        let selected = self.settings().selected.and_then(|entity| self.placements.get(entity).ok());
        let pose = selected.and_then(|placement| placement.pose_even_if_waiting(spaces));
        let floor = pose.map(|pose| pose.space).or(self.current.space());
        self.maps.get(space).is_some()
            && floor.is_none_or(|floor| !spaces.contains(floor) || !spaces.are_floors(floor, space))
    }

    pub fn ground(&self, space: SpaceId) -> Ground<'_> {
        let spaces = &self.maps.spaces;
        let map = spaces.entity_of(space).and_then(|entity| self.transforms.get(entity).ok());
        let up = if spaces.plane == SightPlane::XZ { Vec3::Y } else { Vec3::Z };
        Ground {
            layout: &spaces[space].layout,
            obstacles: &self.obstacles[space],
            plane: spaces.plane,
            up,
            level: map.map_or(0.0, |map| map.translation().dot(up)),
        }
    }
}

/// The ground of one space. Its points are in lattice coordinates.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub layout: &'a Layout,
    pub obstacles: &'a Obstacles,
    plane: SightPlane,
    up: Vec3,
    /// Where its map is along `up`.
    level: f32,
}

impl Ground<'_> {
    /// Whether heights can be drawn as heights.
    pub fn is_3d(&self) -> bool {
        self.plane == SightPlane::XZ
    }

    /// A point at some height above the lowest ground, in tiles.
    pub fn at_height(&self, point: Vec2, height: f32) -> Vec3 {
        let rise = if self.is_3d() { height * self.layout.tile_length } else { 0.0 };
        self.plane.lift(self.layout.to_world(point)) + self.up * (self.level + rise)
    }

    /// A point on top of its tile.
    pub fn at(&self, point: Vec2) -> Vec3 {
        let cell = self.layout.try_snap(point).map(|point| point.cell);
        self.at_height(point, cell.map_or(0.0, |cell| self.obstacles.ground(cell)))
    }

    pub fn at_world(&self, position: Vec2) -> Vec3 {
        self.at(self.layout.to_lattice(position))
    }

    /// The corners of a cell, from its centre. The one between two [steps](Lattice::steps) comes after the first of them.
    pub fn corners(&self) -> Vec<Vec2> {
        let lattice = self.layout.lattice();
        let steps = lattice.steps();
        let share = if lattice == Lattice::Hex { 3.0 } else { 2.0 };
        (0..steps.len())
            .map(|side| (steps[side] + steps[(side + 1) % steps.len()]).as_vec2() / share)
            .collect()
    }

    /// A circle on the ground, with a radius in tiles.
    pub fn circle(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = Vec3> {
        const PIECES: u8 = 32;
        let ground = *self;
        (0..=PIECES).map(move |piece| {
            let spoke = Vec2::from_angle(TAU * f32::from(piece) / f32::from(PIECES)) * radius;
            ground.at(centre + ground.layout.lattice().lift(spoke))
        })
    }

    /// The cells that a camera shows, as far as they are near the middle of its view.
    pub fn cells_in_view(&self, camera: &Camera, transform: &GlobalTransform) -> Bounds {
        let cell_at = |ndc: Vec2| {
            let near = camera.ndc_to_world(transform, ndc.extend(1.0))?;
            let along = (camera.ndc_to_world(transform, ndc.extend(0.5))? - near).normalize();
            let distance = (self.level - near.dot(self.up)) / along.dot(self.up);
            // A ray that misses the ground goes to the horizon. A 2D camera sees behind itself too.
            let far = 2.0 * REACH as f32 * self.layout.tile_length;
            let distance = if self.is_3d() && !(0.0..f32::INFINITY).contains(&distance) {
                far
            } else {
                distance
            };
            let point = self.layout.to_lattice(self.plane.project(near + along * distance));
            Some(self.layout.try_snap(point)?.cell)
        };
        if camera.physical_viewport_size().is_none() {
            return Bounds::EMPTY;
        }
        let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)];
        let shown = Bounds::enclosing(corners.into_iter().filter_map(cell_at)).grown(1);
        // Under a low camera, the ground that can be made out is in the lower half of the picture.
        let middle = cell_at(if self.is_3d() { vec2(0.0, -0.5) } else { Vec2::ZERO });
        middle.map_or(Bounds::EMPTY, |middle| shown.intersect(Bounds::around(middle, REACH)))
    }
}

/// The group's gizmos, with labels.
#[derive(SystemParam, Deref, DerefMut)]
pub(super) struct Pen<'w, 's> {
    gizmos: Gizmos<'w, 's, SightGizmos>,
}

/// The world length of one pixel at a point, on the first camera that has the point in front of it.
pub(super) fn pixel_at(scene: &Scene, point: Vec3) -> Option<(f32, Quat)> {
    scene.cameras().find_map(|(camera, transform)| {
        let here = camera.world_to_viewport(transform, point).ok()?;
        let beside = camera.world_to_viewport(transform, point + *transform.right()).ok()?;
        Some((here.distance(beside).recip(), transform.rotation()))
            .filter(|(size, _)| size.is_finite())
    })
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
        let Some((pixel, rotation)) = pixel_at(scene, point) else { return };
        let size = TEXT_SIZE * pixel;
        let middle = point + rotation * Vec3::Y * (1.6 * size * lines_above);
        // A dark rim keeps it readable on bright ground.
        for step in [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y] {
            let beside = Isometry3d::new(middle + rotation * step * 1.3 * pixel, rotation);
            self.text(beside, text, size, Vec2::ZERO, Color::BLACK);
        }
        let in_front = middle + rotation * Vec3::Z * 4.0 * pixel;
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
