//! Finds the first obstacle on the exact line between two places.

use bevy::prelude::*;

use super::{Reason, Sight, SightError, SightPoint};
use crate::{
    obstacles::{Aim, Blocker, Viewpoint, WallTest},
    space::{MapTile, SpaceId, TileNamer},
};

/// The first thing that a ray meets, from [`Sight::cast_ray`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// Where it is met, in the world. That is just before it, so a noise or a flare there is on the near side.
    pub point: Vec2,
    /// How far that is from the start, in tiles on the ground.
    pub distance: f32,
    /// How high the ray is there, above the height 0.
    pub height: f32,
    /// What it is: [`Reason::Wall`], [`Reason::Floor`], [`Reason::Lintel`], [`Reason::Cover`],
    /// [`Reason::Ground`], [`Reason::HighGround`]
    /// or [`Reason::Unloaded`].
    pub reason: Reason,
    /// Its tile. A shape has none, unless it is the edge of a tile.
    pub tile: Option<MapTile>,
    /// Its entity, if it is an [`Opaque`](crate::Opaque) or an [`Occluder`](crate::Occluder).
    pub entity: Option<Entity>,
    map: Option<&'static str>,
}

impl RayHit {
    /// The name of the map, the world or the [`Storey`](crate::Storey) that the ray is in just before the hit. A reference
    /// to the hit is a place there.
    pub fn map(&self) -> Option<&'static str> {
        self.map
    }
}

impl From<&RayHit> for SightPoint<'_> {
    fn from(hit: &RayHit) -> Self {
        Self::from(hit.point).or_on_map(hit.map)
    }
}

impl Sight<'_, '_> {
    /// The first wall, shape, floor, cover or ground on the exact line between two places, if any.
    ///
    /// It is the test that [`ExactSight`](crate::ExactSight) makes, at any range and on any map.
    /// What the ray starts in does not stop it. What it ends in does, unless the end is an entity:
    /// a ray reaches one who stands in a bush, as sight does.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn shoot(sight: &Sight, archer: Entity, goblin: Entity) -> Result {
    ///     match sight.cast_ray(archer, goblin)? {
    ///         Some(hit) => info!("the arrow sticks at {}: {:?}", hit.point, hit.reason),
    ///         None => info!("a clear shot"),
    ///     }
    ///     let at_the_knees = sight.cast_ray(archer, SightPoint::at_height(0.3, goblin))?;
    ///     Ok(())
    /// }
    /// ```
    #[doc(alias = "raycast")]
    pub fn cast_ray<'a>(
        &self,
        from: impl Into<SightPoint<'a>>,
        to: impl Into<SightPoint<'a>>,
    ) -> Result<Option<RayHit>, SightError> {
        let to = to.into();
        let (space, viewpoint, aim) = self.line_between(from.into(), to)?;
        let from = Viewpoint { wall_test: WallTest::Exact, ..viewpoint };
        let to = Aim { is_stopped_by_its_place: to.entity().is_none(), ..aim };
        let around = self.environment.of(space);

        // On a map that wraps, the ray is clear if the way to any copy of its end is.
        let mut nearest_hit = None;
        for to in self.copies_of(space, &from, to) {
            let Some(blocker) = around.obstacles.first_blocker(&from, &to) else { return Ok(None) };
            nearest_hit.get_or_insert((to, blocker));
        }
        Ok(nearest_hit.map(|(to, blocker)| self.describe_hit(space, &from, &to, blocker)))
    }

    fn describe_hit(&self, space: SpaceId, from: &Viewpoint, to: &Aim, blocker: Blocker) -> RayHit {
        let spaces = &self.environment.spaces;
        let layout = &spaces[space].layout;
        let start = from.position.point;
        let end = to.point;
        let length = layout.lattice().to_ground(end - start).length();
        let [start_height, end_height] =
            self.environment.obstacles(space).heights_of_ends(from, to);
        let height = start_height.lerp(end_height, blocker.share);

        // A ray that meets a floor is still on the storey that it came from.
        let height_before =
            if start_height < height - 2e-3 { height - 2e-3 } else { height + 2e-4 };
        let (near_space, offset) = match spaces[space].stack.at_height(height_before) {
            Some(storey) => (storey.space, storey.offset),
            None => (space, IVec2::ZERO),
        };

        // The point of the hit is just before the obstacle, by more than rounding can undo.
        let rounding = layout.rounding_at(start.lerp(end, blocker.share));
        let share = self.environment.obstacles(near_space).share_before(
            [start + offset.as_vec2(), end + offset.as_vec2()],
            blocker.share,
            rounding,
        );
        let point = start.lerp(end, share);
        let name = if near_space == SpaceId::OPEN_GROUND {
            None
        } else {
            spaces.name_for(near_space, layout.lattice().cell_at(point) + offset)
        };

        RayHit {
            point: layout.to_world(point),
            distance: length * blocker.share,
            height,
            reason: blocker.kind.into(),
            tile: blocker
                .cell
                .and_then(|cell| spaces.map_tile_at(blocker.space.unwrap_or(space), cell)),
            entity: blocker.entity,
            map: name.map(|name| TileNamer::intern(name)),
        }
    }
}
