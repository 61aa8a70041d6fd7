use bevy::prelude::*;

use super::{Reason, Sight, SightError, SightPoint};
use crate::{
    obstacles::{Aim, Viewpoint, WallTest},
    space::MapTile,
};

/// The first thing that a ray meets, from [`Sight::cast_ray`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// Where it is met, in the world.
    pub point: Vec2,
    /// How far that is from the start, in tiles on the ground.
    pub distance: f32,
    /// How high the ray is there, above the lowest ground.
    pub height: f32,
    /// What it is: [`Reason::Wall`], [`Reason::Cover`], [`Reason::Ground`], [`Reason::HighGround`]
    /// or [`Reason::Unloaded`].
    pub reason: Reason,
    /// Its tile. A shape has none, unless it is the edge of a tile.
    pub tile: Option<MapTile>,
    /// Its entity, if it is an [`Opaque`](crate::Opaque) or an [`Occluder`](crate::Occluder).
    pub entity: Option<Entity>,
}

impl Sight<'_, '_> {
    /// The first wall, shape, cover or ground on the exact line between two places, if any.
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
        let (map, viewpoint, aim) = self.line_between(from.into(), to)?;
        let from = Viewpoint { wall_test: WallTest::Exact, ..viewpoint };
        let to = Aim { is_stopped_by_its_place: to.entity().is_none(), ..aim };
        let around = self.environment.of(map);
        let mut nearest_hit = None;
        for to in self.copies_of(map, &from, to) {
            let Some(blocker) = around.obstacles.first_blocker(&from, &to) else { return Ok(None) };
            nearest_hit.get_or_insert((to, blocker));
        }
        Ok(nearest_hit.map(|(to, blocker)| {
            let start = from.position.point;
            let [low, high] = around.obstacles.line_heights(&from, &to);
            let offset = (to.point - start) * blocker.share;
            RayHit {
                point: around.layout.to_world(start + offset),
                distance: around.layout.lattice().to_ground(offset).length(),
                height: low.lerp(high, blocker.share),
                reason: blocker.kind.into(),
                tile: blocker.cell.and_then(|cell| self.environment.spaces.map_tile_at(map, cell)),
                entity: blocker.entity,
            }
        }))
    }
}
