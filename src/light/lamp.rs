//! One light source as the update sees it, and how bright it is at each distance.
//!
//! A lamp is at its full intensity up to where its falloff begins, and then fades evenly to
//! nothing. With a range of 4, an intensity of 0.8 and a falloff of 0.5:
//!
//! ```text
//! distance   0     1     2     3     4
//! level      0.8   0.8   0.8   0.4   0
//! ```

use bevy::prelude::*;

use super::LightSource;
use crate::{
    geometry::{Cone, Disc, Lattice, Metric},
    grid::Bounds,
    obstacles::{Aim, Scenery, Viewpoint},
    placement::{Member, Pose},
    space::{Layout, SpaceId, Spaces, StackedSpace},
    support::warnings::{Fault, check_amount, check_fraction, describe},
};

/// A [`LightSource`] that is switched on, with its lengths in cells.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Lamp {
    pub space: SpaceId,
    pub viewpoint: Viewpoint,
    /// The cells within its range.
    pub(super) disc: Disc,
    /// If it has a cone, its facing and the [`Cone::opening`] around that.
    pub aim: Option<[Vec2; 2]>,
    pub range: f32,
    pub intensity: f32,
    pub falloff: f32,
}

impl Member for Lamp {
    fn is_lost_with_its_space(&self, spaces: &Spaces) -> bool {
        !spaces.contains(self.space)
    }
}

impl Lamp {
    /// Fails if a value of the source cannot be used.
    pub(super) fn new(
        source: &LightSource,
        pose: &Pose,
        viewpoint: Viewpoint,
        layout: &Layout,
    ) -> Result<Self, Fault> {
        let range = source.range.in_tiles(layout, "a negative or non-finite light range")?;
        let fov = check_amount("a negative or non-finite angle of light", source.fov)?;
        let mut aim = None;
        if let Some(opening) = Cone::opening(fov) {
            let Some(facing) = pose.facing.try_normalize() else {
                return Err(describe("a zero or non-finite facing", pose.facing));
            };
            aim = Some([facing, opening]);
        }

        Ok(Self {
            space: pose.space,
            aim,
            viewpoint,
            disc: Disc::new(layout.lattice(), Metric::Euclidean, range),
            range,
            intensity: check_fraction("a light intensity outside 0 to 1", source.intensity)?,
            falloff: check_fraction("a light falloff outside 0 to 1", source.falloff)?,
        })
    }

    /// The same lamp, for what it lights on another storey of its own stack.
    pub fn towards(&self, storey: &StackedSpace) -> Self {
        Self { space: storey.space, viewpoint: self.viewpoint.towards(storey), ..*self }
    }

    /// The same lamp at another pose.
    pub fn moved_to(&self, pose: &Pose, viewpoint: Viewpoint, lattice: Lattice) -> Self {
        Self {
            space: pose.space,
            viewpoint,
            disc: Disc::new(lattice, Metric::Euclidean, self.range),
            aim: self.aim.map(|[facing, opening]| [pose.facing.normalize_or(facing), opening]),
            ..*self
        }
    }

    /// The lamp itself, followed by a copy for each other storey that it can light.
    #[inline]
    pub fn on_all_storeys(self, spaces: &Spaces) -> impl Iterator<Item = Self> {
        let others = spaces[self.space].stack.others().filter(|storey| !storey.is_loading);
        std::iter::once(self).chain(others.map(move |storey| self.towards(storey)))
    }

    /// The square of cells around all that it can light.
    pub(super) fn window(&self) -> Bounds {
        Bounds::around(self.viewpoint.position.cell, self.disc.extent())
    }

    /// Whether both lamps give the same light, so that a change from one to the other needs no new
    /// cast.
    pub(super) fn shines_like(&self, other: &Self, obstacles: Scenery) -> bool {
        if self == other {
            return true;
        }
        // Where a lamp is within its cell matters only to shapes.
        let differs_only_in_viewpoint = *self == Self { viewpoint: self.viewpoint, ..*other };
        differs_only_in_viewpoint
            && self.viewpoint.casts_like(&other.viewpoint)
            && !obstacles.has_shapes_in(self.window())
    }

    /// Its light at a distance, if nothing is in the way.
    pub(super) fn level_at(&self, distance: f32) -> f32 {
        faded(self.intensity, self.range, self.falloff, distance)
    }

    /// Its light on a cell, if nothing is in the way.
    pub(super) fn level_on(&self, cell: IVec2) -> f32 {
        let lattice = self.disc.lattice;
        let offset = cell - self.viewpoint.position.cell;
        let is_in_cone = self.aim.is_none_or(|[facing, opening]| {
            // Bit 0 of the word is the cell at `offset`.
            let mut cone_word = Cone::new(lattice, facing, opening).words();
            cone_word(offset) & 1 != 0
        });
        if is_in_cone && self.disc.contains(offset.as_vec2()) {
            self.level_at(Metric::Euclidean.length(lattice, offset.as_vec2()))
        } else {
            0.0
        }
    }

    /// Whether it reaches a point past all obstacles. Light does not vary with height.
    pub(super) fn reaches(&self, point: &Aim, obstacles: Scenery) -> bool {
        obstacles.passes_shapes(&self.viewpoint, &Aim { height: None, ..*point })
            && obstacles.is_cell_open(&self.viewpoint, &Aim::tile(point.cell))
    }
}

/// The level of a light at a distance, when it fades over the share `falloff` of its range.
fn faded(intensity: f32, range: f32, falloff: f32, distance: f32) -> f32 {
    let fade_length = range * falloff;
    if fade_length == 0.0 {
        return intensity;
    }
    intensity * ((range - distance) / fade_length).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn light_fades_over_the_outer_part_of_its_range() {
        let levels = [0.0, 1.0, 2.0, 3.0, 4.0].map(|distance| faded(0.8, 4.0, 0.5, distance));
        assert_eq!(levels, [0.8, 0.8, 0.8, 0.4, 0.0]);
    }

    #[test]
    fn with_no_falloff_light_is_full_at_the_very_edge() {
        assert_eq!(faded(0.8, 4.0, 0.0, 4.0), 0.8);
    }
}
