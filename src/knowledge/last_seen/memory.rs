//! What one team remembers of one target.

use std::{sync::Arc, time::Duration};

use bevy::{math::Affine3A, prelude::*};

#[cfg(feature = "render")]
use super::Look;
use crate::{
    grid::SparseSet,
    knowledge::{Clue, Explored, Remembered, Sighting, fog::Relocation},
    sight::{SightKey, TargetState, Team, TeamMask},
    space::{GridShape, SpaceId, SpaceKey, Spaces, Spot},
};

/// A memory, or a glimpse that may become one. A game reads it as a [`Sighting`].
#[derive(Clone)]
pub(crate) struct Memory {
    pub target: Entity,
    pub key: Option<SightKey>,
    pub space: SpaceKey,
    /// The target as it was. Its `seen_by` has the teams that saw its place in the last update.
    pub body: TargetState,
    /// The world position. Like `tile` and `map`, it follows from the space and the body.
    pub position: Vec2,
    pub tile: Option<UVec2>,
    pub map: Option<Arc<str>>,
    /// The transform of the target, relative to `position`.
    pub pose: Transform,
    #[cfg(feature = "render")]
    pub look: Option<Arc<Look>>,
    #[cfg(feature = "3d")]
    pub model: Option<Arc<super::Model>>,
    pub rules: Remembered,
    /// The teams that the target was an observer for.
    pub own_side: TeamMask,
    /// The elapsed game time of the last update that saw the target.
    pub time: Duration,
    /// When the team found the target gone, by the simulation's clock.
    pub lost_at: Duration,
    /// The team has had the place in sight ever since.
    pub is_watched: bool,
    /// `body` has the present id of its space, and an up-to-date `seen_by`.
    pub is_judged: bool,
}

impl Memory {
    /// A memory of a plain target at the origin of a space.
    pub fn blank(target: Entity, space: SpaceKey) -> Self {
        Self {
            target,
            key: None,
            space,
            body: default(),
            position: Vec2::ZERO,
            tile: None,
            map: None,
            pose: default(),
            #[cfg(feature = "render")]
            look: None,
            #[cfg(feature = "3d")]
            model: None,
            rules: default(),
            own_side: default(),
            time: Duration::ZERO,
            lost_at: Duration::ZERO,
            is_watched: false,
            is_judged: false,
        }
    }

    /// Sets the body, which must be in a space that is present, and all that follows from it.
    pub(super) fn set_body(&mut self, body: TargetState, spaces: &Spaces) {
        let space = &spaces[body.space];
        let cell = body.position.cell;
        // A snapshot keeps only the top of a body.
        self.body = TargetState { base: 0.0, ..body };
        self.space = space.key.clone();
        self.position = space.layout.to_world(body.position.point);
        self.tile = spaces.tile_at(body.space, cell).map(|(_, tile)| tile);
        self.map = spaces.name_at(body.space, cell).cloned();
    }

    /// Finds the space of a memory that the game has given a position. Returns `None` if the position is too far from
    /// any space, or could be in several.
    pub(super) fn placed(mut self, spaces: &Spaces, floor: Option<SpaceId>) -> Option<Self> {
        // The memory stays in the space that its target was last seen in, if that has the position.
        let has_position = |id: SpaceId| {
            spaces[id].is_world() || spaces[id].layout.tile_under(self.position).is_some()
        };
        let space = match spaces.find(&self.space) {
            Some(last) if has_position(last) => last,
            _ => spaces.meant_at(self.position, floor).ok()?,
        };

        let layout = &spaces[space].layout;
        let position = layout.try_snap(layout.to_lattice(self.position))?;
        let position = position.shifted(-layout.lap_of(position.cell));
        let covered =
            if position.cell == self.body.position.cell { self.body.covered } else { default() };
        self.set_body(
            TargetState { space, position, covered, seen_by: default(), ..self.body },
            spaces,
        );
        Some(self)
    }

    /// Moves the memory along with a named map, if it is on that map.
    pub fn relocate(&mut self, relocation: &Relocation) {
        let mut spot = Spot { space: self.space.clone(), point: self.body.position.point };
        if let Some(shift) = relocation.carry(&mut spot) {
            self.space = spot.space;
            self.body = self.body.shifted(shift, relocation.to.footprint.shape);
            self.is_judged = false;
        }
    }

    /// Whether any cell that its target stood on passes a test.
    fn stood_on_any(&self, shape: GridShape, test: impl Fn(IVec2) -> bool) -> bool {
        test(self.body.position.cell) || self.body.covered.cells(shape).any(test)
    }

    /// Whether the target stood on any of the cells that were forgotten in its space.
    pub fn is_among(&self, forgotten: &SparseSet, spaces: &Spaces) -> bool {
        self.stood_on_any(self.shape(spaces), |cell| forgotten.contains(cell))
    }

    /// Whether the memory lies on a map or in a world, and the team has explored none of its cells.
    pub(super) fn is_on_unexplored_ground(
        &self,
        team: Team,
        explored: &Explored,
        spaces: &Spaces,
    ) -> bool {
        let known = explored.cells_of(&self.space, team);
        if let Some(map_size) = self.space.size() {
            let Some(tile) = self.tile else { return false };
            // The loaded fog of an absent map is in tiles until that map comes.
            if spaces.find(&self.space).is_none() {
                return !explored.contains_tile(self.space.name(), map_size, team, tile);
            }
        }

        let Some(known) = known else { return true };
        !self.stood_on_any(self.shape(spaces), |cell| known.explored.contains(cell))
    }

    fn shape(&self, spaces: &Spaces) -> GridShape {
        spaces.find(&self.space).map(|id| spaces[id].layout.shape()).unwrap_or_default()
    }

    /// When the memory ends at the latest, by the simulation's clock. It is `None` if there is no limit.
    pub(super) fn end(&self) -> Option<Duration> {
        self.lost_at.checked_add(self.rules.duration?)
    }

    pub(super) fn sighting(&self, now: Duration) -> Sighting {
        Sighting {
            target: self.target,
            position: self.position,
            clue: Clue::Seen,
            world: self.space.is_world().then(|| self.space.name().clone()),
            time: self.time,
            age: now.saturating_sub(self.lost_at),
            map: self.map.clone(),
        }
    }
}

/// A transform that draws a sprite as `world` does. Sprites are flat, so their z scale may be 0,
/// and a matrix like that has no rotation to take from it.
pub(crate) fn flat_transform(mut world: Affine3A) -> Transform {
    world.matrix3.z_axis = world.matrix3.x_axis.cross(world.matrix3.y_axis).normalize_or_zero();
    if world.matrix3.z_axis == Vec3A::ZERO {
        return Transform::from_translation(world.translation.into()).with_scale(Vec3::Z);
    }
    GlobalTransform::from(world).compute_transform()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sprite_with_no_depth_keeps_its_rotation() {
        let rotation = Quat::from_rotation_z(0.5);
        let world =
            Affine3A::from_scale_rotation_translation(vec3(2.0, 3.0, 0.0), rotation, Vec3::X);

        let flat = flat_transform(world);
        assert!(flat.rotation.abs_diff_eq(rotation, 1e-5));
        assert!(flat.scale.abs_diff_eq(vec3(2.0, 3.0, 1.0), 1e-5));
        assert_eq!(flat.translation, Vec3::X);
    }
}
