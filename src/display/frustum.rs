//! Finds the part of the ground that a camera shows.
//!
//! Each of the twelve edges of the camera's frustum is clipped to a range of heights. The result is
//! the rectangle around what is left of them. Seen from the side, for a camera that looks down:
//!
//! ```text
//! height 8      +---+      the near plane, from x = -1 to 1
//!              /     \
//! height 4    *       *    between heights 4 and 8, it shows x from -3 to 3
//!            /         \
//! height 0  +-----------+  the far plane, from x = -5 to 5
//! ```

use bevy::prelude::*;

use crate::space::SightPlane;

/// The depth that is assumed for a perspective camera, which has no far plane.
const PERSPECTIVE_DEPTH: f32 = 1e6;

/// The corners of a picture in normalized device coordinates, in order around it.
const NDC_CORNERS: [Vec2; 4] = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)];

/// The corners of what a camera shows. In each, x and y lie in the plane of sight, and z is the height.
#[derive(Clone, Copy)]
pub(super) struct Frustum {
    near: [Vec3; 4],
    far: [Vec3; 4],
}

impl Frustum {
    /// Returns `None` for a camera that has no size yet.
    pub fn of(camera: &Camera, transform: &GlobalTransform, plane: SightPlane) -> Option<Self> {
        camera.physical_viewport_size()?;
        let is_3d = plane == SightPlane::XZ;
        let is_endless = is_3d && camera.clip_from_view().w_axis.w == 0.0;
        // Bevy's depth is 1 on the near plane, and 0 on the far one.
        let far_depth = if is_3d { 0.0 } else { 0.5 };
        let over_plane = |point: Vec3| plane.project(point).extend(plane.height_of(point));

        let mut frustum = Self { near: [Vec3::ZERO; 4], far: [Vec3::ZERO; 4] };
        for (index, corner) in NDC_CORNERS.into_iter().enumerate() {
            let near = camera.ndc_to_world(transform, corner.extend(1.0))?;
            let far = if is_endless {
                near + (near - transform.translation()).normalize() * PERSPECTIVE_DEPTH
            } else {
                camera.ndc_to_world(transform, corner.extend(far_depth))?
            };
            frustum.near[index] = over_plane(near);
            frustum.far[index] = over_plane(far);
        }
        Some(frustum)
    }

    /// Returns the rectangle around the part of the frustum that lies between two heights.
    ///
    /// Unless `ends_at_planes`, the frustum goes on past its near and far planes. In 2D the fog is
    /// drawn also where the camera's range in z leaves it out.
    pub fn bounds_between(&self, low: f32, high: f32, ends_at_planes: bool) -> Option<Rect> {
        let mut bounds = Rect::EMPTY;
        for [from, to] in self.edges() {
            // The part of the edge between the heights, where 0 is `from` and 1 is `to`.
            let mut first = 0.0;
            let mut last = 1.0;
            if from.z != to.z {
                let at_low = (low - from.z) / (to.z - from.z);
                let at_high = (high - from.z) / (to.z - from.z);
                first = at_low.min(at_high);
                last = at_low.max(at_high);
            } else if !(low..=high).contains(&from.z) {
                continue;
            }

            if ends_at_planes {
                first = first.max(0.0);
                last = last.min(1.0);
            }
            if first <= last {
                let along = (to - from).xy();
                bounds = bounds.union_point(from.xy() + along * first);
                bounds = bounds.union_point(from.xy() + along * last);
            }
        }
        (bounds.min.is_finite() && bounds.max.is_finite()).then_some(bounds)
    }

    /// Returns the four edges from near to far, and then the sides of the near and the far plane.
    fn edges(&self) -> impl Iterator<Item = [Vec3; 2]> {
        let Self { near, far } = *self;
        let rays = (0..4).map(move |corner| [near[corner], far[corner]]);
        let sides = (0..4).flat_map(move |corner| {
            let next = (corner + 1) % 4;
            [[near[corner], near[next]], [far[corner], far[next]]]
        });
        rays.chain(sides)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frustum in the picture at the top of this file.
    fn looking_down() -> Frustum {
        Frustum {
            near: NDC_CORNERS.map(|corner| corner.extend(8.0)),
            far: NDC_CORNERS.map(|corner| (corner * 5.0).extend(0.0)),
        }
    }

    #[test]
    fn the_widest_part_between_the_heights_counts() {
        let bounds = looking_down().bounds_between(4.0, 8.0, true);
        assert_eq!(bounds, Some(Rect::new(-3.0, -3.0, 3.0, 3.0)));
    }

    #[test]
    fn only_a_2d_camera_shows_what_is_past_its_far_plane() {
        assert_eq!(looking_down().bounds_between(-4.0, -4.0, true), None);
        let bounds = looking_down().bounds_between(-4.0, -4.0, false);
        assert_eq!(bounds, Some(Rect::new(-7.0, -7.0, 7.0, 7.0)));
    }
}
