//! Says what is on the screen, and turns points on the ground of a space into world positions.

use std::f32::consts::TAU;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Settings, SightGizmos};
use crate::{
    geometry::Lattice,
    grid::Bounds,
    obstacles::Obstacles,
    placement::Placement,
    render::DrawnMaps,
    sight::ResolvedMap,
    space::{Layout, PerSpace, SightPlane, SpaceId},
};

/// How far from the middle of a camera's view anything is drawn, in tiles.
const REACH: i32 = 48;

/// What is on the screen, and where.
#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    pub maps: DrawnMaps<'w, 's>,
    pub obstacles: Res<'w, PerSpace<Obstacles>>,
    settings: Settings<'w>,
    current: Res<'w, ResolvedMap>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform, Has<Camera3d>)>,
    transforms: Query<'w, 's, &'static GlobalTransform>,
    placements: Query<'w, 's, &'static Placement>,
}

impl Scene<'_, '_> {
    /// Returns the debugger's settings, or the defaults while it is off.
    pub fn settings(&self) -> SightGizmos {
        self.settings.active().copied().unwrap_or_default()
    }

    /// Returns the active cameras that look at the ground. A 3D game may have a 2D one for its interface.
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
        let is_other_floor =
            floor.is_some_and(|floor| spaces.contains(floor) && spaces.are_floors(floor, space));
        self.maps.get(space).is_some() && !is_other_floor
    }

    /// Returns a pixel at a point, on the first camera that has the point in front of it.
    pub fn pixel_at(&self, point: Vec3) -> Option<ScreenPixel> {
        self.cameras().find_map(|(camera, transform)| {
            let here = camera.world_to_viewport(transform, point).ok()?;
            let beside = camera.world_to_viewport(transform, point + *transform.right()).ok()?;
            let size = here.distance(beside).recip();
            size.is_finite().then(|| ScreenPixel { size, rotation: transform.rotation() })
        })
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

/// One pixel of the screen, as it lies in the world.
pub(super) struct ScreenPixel {
    /// Its width in world units.
    pub size: f32,
    /// The rotation of its camera.
    pub rotation: Quat,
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

    /// Returns the world position of a point, at a height in tiles above the lowest ground.
    pub fn at_height(&self, point: Vec2, height: f32) -> Vec3 {
        let rise = if self.is_3d() { height * self.layout.tile_length } else { 0.0 };
        self.plane.lift(self.layout.to_world(point)) + self.up * (self.level + rise)
    }

    /// Returns the world position of a point on top of its tile.
    pub fn at(&self, point: Vec2) -> Vec3 {
        let cell = self.layout.try_snap(point).map(|point| point.cell);
        self.at_height(point, cell.map_or(0.0, |cell| self.obstacles.ground(cell)))
    }

    /// Like [`Self::at`], for a position in world units on the plane of sight.
    pub fn at_world(&self, position: Vec2) -> Vec3 {
        self.at(self.layout.to_lattice(position))
    }

    /// Returns the corners of a cell, from its centre. Corner `n` lies between [steps](Lattice::steps) `n` and `n + 1`.
    pub fn corners(&self) -> Vec<Vec2> {
        let lattice = self.layout.lattice();
        let steps = lattice.steps();
        // A corner is the middle of the three hexes or the four squares that meet there.
        let divisor = if lattice == Lattice::Hex { 3.0 } else { 2.0 };
        (0..steps.len())
            .map(|side| (steps[side] + steps[(side + 1) % steps.len()]).as_vec2() / divisor)
            .collect()
    }

    /// Returns the points of a circle on the ground, with a radius in tiles.
    pub fn circle(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = Vec3> {
        const PIECES: u8 = 32;
        let ground = *self;
        (0..=PIECES).map(move |piece| {
            let spoke = Vec2::from_angle(TAU * f32::from(piece) / f32::from(PIECES)) * radius;
            ground.at(centre + ground.layout.lattice().lift(spoke))
        })
    }

    /// Returns the cells that a camera shows, as far as they are near the middle of its view.
    pub fn cells_in_view(&self, camera: &Camera, transform: &GlobalTransform) -> Bounds {
        if camera.physical_viewport_size().is_none() {
            return Bounds::EMPTY;
        }
        let cell_at = |ndc| self.cell_shown_at(ndc, camera, transform);

        // Under a low camera, the ground that can be made out is in the lower half of the picture.
        let middle = if self.is_3d() { vec2(0.0, -0.5) } else { Vec2::ZERO };
        let Some(middle) = cell_at(middle) else { return Bounds::EMPTY };

        let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)];
        let shown = Bounds::enclosing(corners.into_iter().filter_map(cell_at)).grown(1);
        shown.intersect(Bounds::around(middle, REACH))
    }

    /// Returns the cell at a point of a camera's picture, given in normalized device coordinates.
    fn cell_shown_at(
        &self,
        ndc: Vec2,
        camera: &Camera,
        transform: &GlobalTransform,
    ) -> Option<IVec2> {
        let near = camera.ndc_to_world(transform, ndc.extend(1.0))?;
        let direction = (camera.ndc_to_world(transform, ndc.extend(0.5))? - near).normalize();
        let mut distance = (self.level - near.dot(self.up)) / direction.dot(self.up);

        // A ray that misses the ground goes to the horizon. A 2D camera sees behind itself too.
        let hits_ground = (0.0..f32::INFINITY).contains(&distance);
        if self.is_3d() && !hits_ground {
            distance = 2.0 * REACH as f32 * self.layout.tile_length;
        }

        let point = self.layout.to_lattice(self.plane.project(near + direction * distance));
        Some(self.layout.try_snap(point)?.cell)
    }
}
