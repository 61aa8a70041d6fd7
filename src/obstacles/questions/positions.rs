//! Keeps what touches a wall outside it.
//!
//! Whoever stands inside a wall sees both of its sides, and is seen from both. Two things would put
//! an entity there that its game keeps on the floor:
//!
//! ```text
//!    floor | wall            floor | wall
//!          o                   o---|->
//! ```
//!
//! On the left it is exactly on the border, which belongs to the cell with the higher index. On the
//! right its `SightOffset` reaches in. Both are moved to the floor side of the wall's face. An
//! offset stops before a shape too, and what is on the outline of one is moved off it.

use bevy::{
    ecs::{
        entity::{Entities, EntityHashMap, EntityIndex},
        query::QueryData,
        system::SystemParam,
    },
    prelude::*,
};

use super::Viewpoint;
use crate::{
    changes::Rereads,
    geometry::{Lattice, crossings},
    grid::Bounds,
    obstacles::{EyeHeight, Height, Obstacles, Opaque, Stature, stamping::Stamps, walls::Wall},
    perception::Perception,
    placement::{CoveredTiles, Pose, Roster},
    space::{GridShape, Layout, MapPoint, PerSpace, SpaceId, Spaces},
    support::warnings::Fault,
};

/// How far before a shape an offset stops, in tiles.
const SHAPE_CLEARANCE: f32 = 0.02;

/// How many contacts beyond twice the usual number are kept before all are read again.
const SPARE_CONTACTS: usize = 64;

/// The entities whose position depends on the walls, with the cells that decide it.
#[derive(Resource, Default)]
pub(in crate::obstacles) struct WallContacts(EntityHashMap<(SpaceId, Bounds)>);

/// The components that make the viewpoint of an observer or a light, beside its pose.
#[derive(QueryData)]
pub(crate) struct Optics {
    stature: Stature,
    perception: Option<&'static Perception>,
}

/// The components that [`Positions::viewpoint`] depends on, beside the pose.
pub(crate) type OpticsInputs = (Height, EyeHeight, Perception, Opaque);

/// Turns a pose into the points at which its entity sees and is seen.
#[derive(SystemParam)]
pub(crate) struct Positions<'w> {
    spaces: Res<'w, Spaces>,
    obstacles: Res<'w, PerSpace<Obstacles>>,
    opaque: Res<'w, Roster<Stamps<Opaque>>>,
    contacts: ResMut<'w, WallContacts>,
    entities: &'w Entities,
}

impl Positions<'_> {
    /// Where an entity is seen.
    #[inline]
    pub fn body(&mut self, entity: Entity, pose: &Pose) -> MapPoint {
        self.free_position(entity, pose).unwrap_or_else(|| self.settle(entity, pose, &[pose.body]))
    }

    /// Runs [`Obstacles::lift`], but saves the look at the ground for an entity with no altitude.
    #[inline]
    pub fn lift(&self, pose: &Pose, position: MapPoint) -> f32 {
        if pose.altitude == 0.0 {
            return 0.0;
        }
        self.obstacles[pose.space].lift(pose, position)
    }

    /// The position of an entity, if no wall or shape can make a difference to it.
    #[inline]
    fn free_position(&self, entity: Entity, pose: &Pose) -> Option<MapPoint> {
        let position = pose.simple_position(&self.spaces)?;
        if self.is_on_outline(entity, pose.space, position) { None } else { Some(position) }
    }

    #[inline(always)]
    fn is_on_outline(&self, entity: Entity, space: SpaceId, position: MapPoint) -> bool {
        self.obstacles[space].touches_outline(position.point, Some(entity.index()))
    }

    /// Returns a test of whether an entity touches a shape. Such an entity must be read whole, even
    /// if it has only moved.
    #[inline]
    pub fn test_beside_shapes(&self) -> impl Fn(Entity, SpaceId, MapPoint) -> bool {
        let has_shapes = self.spaces.ids().any(|space| self.obstacles[space].has_shapes());
        #[inline(always)]
        move |entity, space, position| has_shapes && self.is_on_outline(entity, space, position)
    }

    /// Adds to `touched` the entities that a shape has come up against in this update.
    #[inline]
    pub fn list_newly_touched(
        &self,
        all: impl Iterator<Item = (Entity, SpaceId, MapPoint)>,
        touched: &mut Vec<Entity>,
    ) {
        if !self.spaces.ids().any(|space| self.obstacles[space].have_shapes_changed()) {
            return;
        }
        for (entity, space, position) in all {
            if self.spaces.contains(space)
                && self.obstacles[space].shapes.has_changed_in(Bounds::around(position.cell, 0))
                && self.is_on_outline(entity, space, position)
            {
                touched.push(entity);
            }
        }
    }

    /// Where an entity sees or shines from.
    #[inline]
    pub fn viewpoint(
        &mut self,
        entity: Entity,
        pose: &Pose,
        optics: &OpticsItem,
    ) -> Result<Viewpoint, Fault> {
        let position = self
            .free_position(entity, pose)
            .unwrap_or_else(|| self.settle(entity, pose, &[pose.body, pose.eye]));
        let viewpoint = Viewpoint {
            height: optics.stature.eye()? + self.lift(pose, position),
            sees_through: optics.perception.map_or(0, |perception| perception.sees_through.0),
            owner: Some(entity.index()),
            ..Viewpoint::at(position)
        };
        Ok(viewpoint.with_body(
            self.opaque.get(entity).map(Stamps::own),
            self.spaces[pose.space].layout.shape(),
        ))
    }

    /// Runs [`Obstacles::settle`], and notes the contact, so that the entity is read again when the
    /// obstacles there change.
    #[inline(never)]
    fn settle(&mut self, entity: Entity, pose: &Pose, path: &[Vec2]) -> MapPoint {
        let layout = &self.spaces[pose.space].layout;
        let cells = [pose.origin, pose.body, pose.eye].map(|point| layout.snap(point).cell);
        let contacts = &mut self.contacts.bypass_change_detection().0;
        // Despawned entities are dropped only when the map would have to grow.
        if contacts.len() == contacts.capacity() {
            contacts.retain(|&entity, _| self.entities.contains(entity));
        }
        contacts.insert(entity, (pose.space, Bounds::enclosing(cells).grown(1)));

        let obstacles = &self.obstacles[pose.space];
        let own = full_walls_of(self.opaque.get(entity).map(Stamps::own));
        obstacles.settle(entity, own, layout, pose.origin, path)
    }
}

impl Viewpoint {
    /// This viewpoint, for a viewer whose `Opaque` body makes walls of some tiles. With `None` it
    /// has no such body.
    #[inline]
    pub(in crate::obstacles) fn with_body(
        self,
        body: Option<&(CoveredTiles, Wall)>,
        shape: GridShape,
    ) -> Self {
        // The cell that it stands on never blocks it, so a body of just that cell needs no care.
        let own_cell = Bounds::around(self.position.cell, 0);
        let body = body.filter(|(tiles, _)| tiles.cell_bounds(shape) != own_cell);
        Self {
            own_tiles: full_walls_of(body),
            has_other_tiles: body.is_some_and(|(_, wall)| wall.material.height.is_some()),
            ..self
        }
    }
}

/// The tiles that an `Opaque` body makes walls of. A low one makes none.
pub(in crate::obstacles) fn full_walls_of(body: Option<&(CoveredTiles, Wall)>) -> CoveredTiles {
    match body {
        Some((tiles, wall)) if wall.material.is_wall => *tiles,
        _ => CoveredTiles::NONE,
    }
}

impl Obstacles {
    /// Goes from an entity's origin to each point of `path` in turn, and stops short of walls and
    /// shapes. Returns where it ends. `own` are the tiles that the entity makes walls of.
    pub(in crate::obstacles) fn settle(
        &self,
        entity: Entity,
        own: CoveredTiles,
        layout: &Layout,
        origin: Vec2,
        path: &[Vec2],
    ) -> MapPoint {
        let owner = Some(entity.index());
        let start = self.off_wall_face(layout.snap(origin), own);
        let mut position = self.off_outlines(start, owner);
        let mut last_goal = origin;
        for &goal in path {
            if goal != last_goal {
                position = self.advance(position, layout.snap(goal), own, owner, layout);
            }
            last_goal = goal;
        }
        position
    }

    /// Goes from one point towards another. It stops before the first shape, and does not end in a
    /// wall.
    fn advance(
        &self,
        from: MapPoint,
        goal: MapPoint,
        own: CoveredTiles,
        owner: Option<EntityIndex>,
        layout: &Layout,
    ) -> MapPoint {
        let to = self.reach_towards(from, goal, own);
        let mover = Viewpoint { owner, ..Viewpoint::at(from) };
        let share_of_shape = match self.first_shape_entered(&mover, to, None) {
            Some(share) => share,
            None if self.touches_outline(to.point, owner) => 1.0,
            None => return to,
        };

        let share = (share_of_shape - SHAPE_CLEARANCE / from.point.distance(to.point)).max(0.0);
        let before_shape = layout.snap(from.point.lerp(to.point, share));
        let stop = self.reach_towards(from, before_shape, own);
        self.off_outlines(stop, owner)
    }

    /// How far the feet of an entity at a position are above the ground there.
    pub fn lift(&self, pose: &Pose, position: MapPoint) -> f32 {
        (pose.altitude - self.ground(position.cell)).max(0.0)
    }

    /// Moves a point on the border between a wall and a floor to the floor.
    pub fn off_wall_face(&self, position: MapPoint, own: CoveredTiles) -> MapPoint {
        if !self.is_wall_to_body(position.cell, own) {
            return position;
        }
        let lattice = self.lattice();
        for step in lattice.touched_from(position.point - position.cell.as_vec2()) {
            let neighbour = position.cell + step;
            if !self.is_wall_to_body(neighbour, own) {
                return just_inside(lattice, neighbour, position);
            }
        }
        position
    }

    /// Returns `to`, or if that is in a wall, the last point on a floor on the way there.
    fn reach_towards(&self, from: MapPoint, to: MapPoint, own: CoveredTiles) -> MapPoint {
        let mut to = self.off_wall_face(to, own);
        if !self.is_wall_to_body(to.cell, own) || self.is_wall_to_body(from.cell, own) {
            return to;
        }

        let lattice = self.lattice();
        // Outside the bounds of a world all is wall, so a long way back starts where the bounds do.
        if !self.bounds().grown(2).contains(to.cell) {
            let Some(first) = crossings(lattice, self.bounds(), to.point, from.point).next() else {
                return from;
            };
            // The point is measured from the near end, where a float is exact enough.
            let along = (to.point - from.point).normalize_or_zero();
            to.point = from.point + along * along.dot(first.cell.as_vec2() - from.point);
            to.cell = lattice.cell_at(to.point);
        }

        for (cell, share) in lattice.cells_along(to.point, to.cell, from.point) {
            if !self.is_wall_to_body(cell, own) {
                let on_border = MapPoint { point: to.point.lerp(from.point, share), ..to };
                return just_inside(lattice, cell, on_border);
            }
        }
        from
    }
}

/// Moves a point on a border of `cell` inwards, by as little as `f32` allows. Lines are tested on
/// the ground, and the way there rounds a point on hexes, so hexes need more.
fn just_inside(lattice: Lattice, cell: IVec2, position: MapPoint) -> MapPoint {
    let inwards = cell.as_vec2() - position.point;
    let most_halvings = if lattice == Lattice::Hex { 11 } else { 22 };
    for halvings in (0..=most_halvings).rev() {
        let point = position.point + inwards / (1 << halvings) as f32;
        if lattice.cell_at(point) == cell {
            return MapPoint { point, cell, ..position };
        }
    }
    MapPoint { point: cell.as_vec2(), cell, ..position }
}

/// Has each entity read again whose position depends on walls or shapes that have changed.
pub(in crate::obstacles) fn reread_near_changed_walls(
    spaces: Res<Spaces>,
    obstacles: Res<PerSpace<Obstacles>>,
    mut contacts: ResMut<WallContacts>,
    mut rereads: ResMut<Rereads>,
    mut usual_count: Local<Option<usize>>,
) {
    if spaces.ids().all(|id| !obstacles[id].has_changed()) {
        return;
    }
    // Reading an entity again lists it again, if it is still in contact. One that only walked over
    // a border stays listed, so all are read again whenever the list has doubled.
    let count = contacts.0.len();
    let usual = *usual_count.get_or_insert(count);
    let has_doubled = count > 2 * usual + SPARE_CONTACTS;
    if has_doubled {
        *usual_count = None;
    }

    contacts.bypass_change_detection().0.retain(|&entity, &mut (space, cells)| {
        let is_stale = has_doubled || obstacles[space].has_changed_in(cells);
        if is_stale {
            rereads.push(entity);
        }
        !is_stale
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn a_point_on_the_face_of_a_wall_goes_to_the_floor() {
        let on_face = point_at(0.5, 0.0);
        assert_eq!(on_face.cell, IVec2::X);

        let moved = map_of(&[".#"]).off_wall_face(on_face, CoveredTiles::NONE);
        assert_eq!(moved.cell, IVec2::ZERO);
        assert_near(moved.point.x, 0.5);
    }

    #[test]
    fn an_offset_into_a_wall_stops_at_its_face() {
        let stop = map_of(&[".#."]).reach_towards(
            point_at(0.0, 0.0),
            point_at(1.2, 0.0),
            CoveredTiles::NONE,
        );
        assert_eq!(stop.cell, IVec2::ZERO);
        assert_near(stop.point.x, 0.5);
    }
}
