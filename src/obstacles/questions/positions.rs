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
        entity::{Entities, EntityHashMap},
        query::QueryData,
        system::SystemParam,
    },
    prelude::*,
};

use super::Viewpoint;
use crate::{
    changes::Rereads,
    geometry::{Crossing, Lattice, crossings},
    grid::Bounds,
    obstacles::{EyeHeight, Height, Obstacles, Opaque, Stature, stamping::Stamps, walls::Wall},
    perception::Perception,
    placement::{CoveredTiles, Pose, Roster},
    space::{GridShape, Layout, MapPoint, PerSpace, SpaceId, Spaces},
    support::warnings::Fault,
};

/// How far before a shape an offset stops, in tiles.
const SHAPE_CLEARANCE: f32 = 0.02;

/// The entities whose position depends on the walls, with the cells that decide it.
#[derive(Resource, Default)]
pub(in crate::obstacles) struct WallContacts(EntityHashMap<(SpaceId, Bounds)>);

/// What makes the viewpoint of an observer or a light, beside its pose.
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

    /// [`Obstacles::lift`], which most entities need no look at the ground for.
    #[inline]
    pub fn lift(&self, pose: &Pose, position: MapPoint) -> f32 {
        if pose.altitude == 0.0 {
            return 0.0;
        }
        self.obstacles[pose.space].lift(pose, position)
    }

    #[inline]
    fn free_position(&self, entity: Entity, pose: &Pose) -> Option<MapPoint> {
        let position = pose.simple_position(&self.spaces)?;
        (!self.is_on_outline(entity, pose.space, position)).then_some(position)
    }

    #[inline(always)]
    fn is_on_outline(&self, entity: Entity, space: SpaceId, position: MapPoint) -> bool {
        self.obstacles[space].touches_outline(position.point, Some(entity.index()))
    }

    /// Gives a test of whether an entity that has only moved must be read whole, since it touches a shape.
    #[inline]
    pub fn cramped_test(&self) -> impl Fn(Entity, SpaceId, MapPoint) -> bool {
        let has_shapes = self.spaces.ids().any(|space| self.obstacles[space].has_shapes());
        #[inline(always)]
        move |entity, space, position| has_shapes && self.is_on_outline(entity, space, position)
    }

    /// Lists those of some entities that a shape has come up against in this update.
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

    /// [`Obstacles::settle`], which is done again when the obstacles there change.
    #[inline(never)]
    fn settle(&mut self, entity: Entity, pose: &Pose, path: &[Vec2]) -> MapPoint {
        let layout = &self.spaces[pose.space].layout;
        let cells = [pose.origin, pose.body, pose.eye].map(|point| layout.snap(point).cell);
        let contacts = &mut self.contacts.bypass_change_detection().0;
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
    /// The same for a viewer that is `Opaque` on some tiles, or is not.
    #[inline]
    pub(in crate::obstacles) fn with_body(
        self,
        body: Option<&(CoveredTiles, Wall)>,
        shape: GridShape,
    ) -> Self {
        // The cell that it stands on never blocks it, so a body of just that cell needs no care.
        let body = body
            .filter(|(tiles, _)| tiles.cell_bounds(shape) != Bounds::around(self.position.cell, 0));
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
    /// Goes from an entity's origin to each point of `path` in turn. `own` are the tiles that it makes walls of.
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
            if std::mem::replace(&mut last_goal, goal) == goal {
                continue;
            }
            let from = position;
            let to = self.reach_towards(from, layout.snap(goal), own);
            let entered =
                self.first_shape_entered(&Viewpoint { owner, ..Viewpoint::at(from) }, to, None);
            position = match entered
                .or_else(|| self.touches_outline(to.point, owner).then_some(1.0))
            {
                None => to,
                Some(share) => {
                    let stop = (share - SHAPE_CLEARANCE / from.point.distance(to.point)).max(0.0);
                    let stop =
                        self.reach_towards(from, layout.snap(from.point.lerp(to.point, stop)), own);
                    self.off_outlines(stop, owner)
                }
            };
        }
        position
    }

    /// How far the feet of an entity at a position are above the ground there.
    pub fn lift(&self, pose: &Pose, position: MapPoint) -> f32 {
        (pose.altitude - self.ground(position.cell)).max(0.0)
    }

    /// Moves a point on the border between a wall and a floor to the floor.
    pub fn off_wall_face(&self, position: MapPoint, own: CoveredTiles) -> MapPoint {
        if !self.is_wall_to(position.cell, own) {
            return position;
        }
        let lattice = self.lattice();
        let touched = lattice.touched_from(position.point - position.cell.as_vec2());
        let floor =
            touched.map(|step| position.cell + step).find(|&cell| !self.is_wall_to(cell, own));
        floor.map_or(position, |floor| just_inside(lattice, floor, position))
    }

    /// `to`, or if that is in a wall, the last floor on the way there.
    fn reach_towards(&self, from: MapPoint, to: MapPoint, own: CoveredTiles) -> MapPoint {
        let to = self.off_wall_face(to, own);
        if !self.is_wall_to(to.cell, own) || self.is_wall_to(from.cell, own) {
            return to;
        }
        let lattice = self.lattice();
        // Outside the bounds of a world all is wall, so a long way back starts where they do.
        let to = match crossings(lattice, self.bounds(), to.point, from.point).next() {
            _ if self.bounds().grown(2).contains(to.cell) => to,
            Some(Crossing { cell, .. }) => {
                // It is measured from the near end, where a float is exact enough.
                let along = (to.point - from.point).normalize_or_zero();
                let point = from.point + along * along.dot(cell.as_vec2() - from.point);
                MapPoint { point, cell: lattice.tile_at(point), ..to }
            }
            None => return from,
        };
        let mut way_back = lattice.cells_along(to.point, to.cell, from.point);
        way_back.find(|&(cell, _)| !self.is_wall_to(cell, own)).map_or(from, |(floor, share)| {
            just_inside(lattice, floor, MapPoint { point: to.point.lerp(from.point, share), ..to })
        })
    }
}

/// Moves a point on a border of `cell` inwards, by as little as `f32` allows. Lines are tested on
/// the ground, and the way there rounds a point on hexes, so those need more.
fn just_inside(lattice: Lattice, cell: IVec2, position: MapPoint) -> MapPoint {
    let inwards = cell.as_vec2() - position.point;
    let most_halvings = if lattice == Lattice::Hex { 11 } else { 22 };
    let mut steps =
        (0..=most_halvings).rev().map(|halvings| position.point + inwards / (1 << halvings) as f32);
    let point = steps.find(|&point| lattice.tile_at(point) == cell).unwrap_or(cell.as_vec2());
    MapPoint { point, cell, ..position }
}

pub(in crate::obstacles) fn reread_near_changed_walls(
    (spaces, obstacles): (Res<Spaces>, Res<PerSpace<Obstacles>>),
    mut contacts: ResMut<WallContacts>,
    mut rereads: ResMut<Rereads>,
    mut usual_count: Local<Option<usize>>,
) {
    if spaces.ids().all(|id| !obstacles[id].has_changed()) {
        return;
    }
    // Reading an entity again lists it again, if it is still in contact. One that only walked over a
    // border stays listed, so all are read again whenever the list has doubled.
    let count = contacts.0.len();
    let has_doubled = count > 2 * *usual_count.get_or_insert(count) + 64;
    if has_doubled {
        *usual_count = None;
    }
    contacts.bypass_change_detection().0.retain(|&entity, &mut (map, cells)| {
        let is_stale = has_doubled || obstacles[map].has_changed_in(cells);
        if is_stale {
            rereads.push(entity);
        }
        !is_stale
    });
}
