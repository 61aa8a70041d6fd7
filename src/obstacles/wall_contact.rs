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
//! offset stops before a shape too.

use bevy::{
    ecs::{
        entity::{Entities, EntityHashMap},
        entity_disabling::Disabled,
        query::QueryData,
        system::SystemParam,
    },
    prelude::*,
};

use super::{Obstacles, Stature, Viewpoint, opaque::OpaqueTiles};
use crate::{
    geometry::{Bounds, Lattice},
    map::{MapId, MapPoint, Maps, PerMap},
    placement::{CoveredTiles, MapPose, Placement, Roster},
    sight_layers::SeesThrough,
    warnings::Fault,
};

/// How far before a shape an offset stops, in tiles.
const SHAPE_CLEARANCE: f32 = 0.02;

/// The entities whose position depends on the walls, with the cells that decide it.
#[derive(Resource, Default)]
pub(super) struct WallContacts(EntityHashMap<(MapId, Bounds)>);

/// What makes the viewpoint of an observer or a light, beside its pose.
#[derive(QueryData)]
pub(crate) struct Optics {
    stature: Stature,
    sees_through: Option<&'static SeesThrough>,
}

/// Turns a pose into the points at which its entity sees and is seen.
#[derive(SystemParam)]
pub(crate) struct Positions<'w> {
    maps: Res<'w, Maps>,
    obstacles: Res<'w, PerMap<Obstacles>>,
    opaque: Res<'w, Roster<OpaqueTiles>>,
    contacts: ResMut<'w, WallContacts>,
    entities: &'w Entities,
}

impl Positions<'_> {
    /// Where an entity is seen.
    #[inline]
    pub fn body(&mut self, entity: Entity, pose: &MapPose) -> MapPoint {
        pose.simple_position(&self.maps).unwrap_or_else(|| self.settle(entity, pose, &[pose.body]))
    }

    /// Where an entity sees or shines from.
    #[inline]
    pub fn viewpoint(
        &mut self,
        entity: Entity,
        pose: &MapPose,
        optics: &OpticsItem,
    ) -> Result<Viewpoint, Fault> {
        let position = (pose.simple_position(&self.maps))
            .unwrap_or_else(|| self.settle(entity, pose, &[pose.body, pose.eye]));
        // The cell that it stands on never blocks it, so a body of just that cell needs no care.
        let shape = self.maps[pose.map].layout.shape();
        let is_larger =
            |own: &&OpaqueTiles| own.tiles.cell_bounds(shape) != Bounds::around(position.cell, 0);
        let body = self.opaque.get(entity).filter(is_larger);
        Ok(Viewpoint {
            own_tiles: body.map(OpaqueTiles::walls).unwrap_or_default(),
            has_low_body: body.is_some_and(|body| body.wall.material.height.is_some()),
            height: optics.stature.eye()?,
            sees_through: optics.sees_through.map_or(0, |it| it.0),
            owner: Some(entity.index()),
            ..Viewpoint::at(position)
        })
    }

    /// Goes from the entity's origin to each point of `path` in turn.
    #[inline(never)]
    fn settle(&mut self, entity: Entity, pose: &MapPose, path: &[Vec2]) -> MapPoint {
        let layout = &self.maps[pose.map].layout;
        let cells = [pose.origin, pose.body, pose.eye].map(|point| layout.snap(point).cell);
        let contacts = &mut self.contacts.bypass_change_detection().0;
        if contacts.len() == contacts.capacity() {
            contacts.retain(|&entity, _| self.entities.contains(entity));
        }
        contacts.insert(entity, (pose.map, Bounds::enclosing(cells).grown(1)));

        let (obstacles, own) = (
            &self.obstacles[pose.map],
            self.opaque.get(entity).map(OpaqueTiles::walls).unwrap_or_default(),
        );
        let origin = obstacles.off_wall_face(layout.snap(pose.origin), own);
        path.iter().fold(origin, |from, &to| {
            let to = obstacles.reach_towards(from, layout.snap(to), own);
            let start = Viewpoint { owner: Some(entity.index()), ..Viewpoint::at(from) };
            let Some(share) = obstacles.first_shape_entered(&start, to, None) else { return to };
            let stop = (share - SHAPE_CLEARANCE / from.point.distance(to.point)).max(0.0);
            obstacles.reach_towards(from, layout.snap(from.point.lerp(to.point, stop)), own)
        })
    }
}

impl Obstacles {
    /// Moves a point on the border between a wall and a floor to the floor.
    pub fn off_wall_face(&self, position: MapPoint, own: CoveredTiles) -> MapPoint {
        if !self.is_wall_to(position.cell, own) {
            return position;
        }
        let lattice = self.shape.lattice();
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
        let lattice = self.shape.lattice();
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

pub(super) fn reread_near_changed_walls(
    (maps, obstacles): (Res<Maps>, Res<PerMap<Obstacles>>),
    mut contacts: ResMut<WallContacts>,
    mut placements: Query<&mut Placement, Allow<Disabled>>,
) {
    if maps.space_ids().all(|id| !obstacles[id].has_changed()) {
        return;
    }
    // Reading an entity again lists it again, if it is still in contact.
    contacts.bypass_change_detection().0.retain(|&entity, &mut (map, cells)| {
        let is_stale = obstacles[map].has_changed_in(cells);
        if is_stale && let Ok(placement) = placements.get_mut(entity) {
            Placement::reread(placement);
        }
        !is_stale
    });
}
