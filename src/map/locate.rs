//! Works out each entity's `Placement` from its transform, its tile and its ancestors.

use bevy::{
    ecs::{entity::EntityHashMap, query::QueryData},
    math::{Affine2, Affine3A},
    prelude::*,
};

use super::{
    Facing, Fault, Hierarchy, MapId, MapPose, Maps, OnMap, Placement, SightOffset, TilePosition,
    Warnings,
    layout::{flatten, is_in_reach},
};
use crate::warnings::describe;

/// What a parent hands down.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Inheritance {
    transform: Affine3A,
    /// `Some(None)` is a map that is named but absent.
    map: Option<Option<MapId>>,
}

#[derive(QueryData)]
pub(super) struct Inputs {
    entity: Entity,
    transform: Option<&'static Transform>,
    global: Option<&'static GlobalTransform>,
    tile_position: Option<&'static TilePosition>,
    on_map: Option<&'static OnMap>,
    facing: Option<&'static Facing>,
    offset: Option<&'static SightOffset>,
}

const BAD_POSITION: &str = "a position that is not finite, or too far from its map";
const LEFT_OUT: &str = "it neither sees nor is seen";

type Plain = (Without<ChildOf>, Without<TilePosition>, Without<OnMap>, Without<SightOffset>);
type NotPlain =
    Or<(Without<Transform>, With<ChildOf>, With<TilePosition>, With<OnMap>, With<SightOffset>)>;
type PlainlyEdited = Or<(Changed<Transform>, Changed<Placement>, Changed<Facing>)>;

type Edited = Or<(
    Changed<Placement>,
    Changed<Transform>,
    (Without<Transform>, Changed<GlobalTransform>),
    Changed<TilePosition>,
    Changed<OnMap>,
    Changed<Facing>,
    Changed<SightOffset>,
    Changed<ChildOf>,
)>;

/// The parents met in this update and the last, to tell whose children have moved with them.
#[derive(Default)]
pub(super) struct Parents {
    now: EntityHashMap<(Inheritance, bool)>,
    before: EntityHashMap<(Inheritance, bool)>,
}

impl Parents {
    /// A parent's inheritance, and whether it differs from the last update's.
    fn get(&mut self, parent: Entity, hierarchy: &Hierarchy, maps: &Maps) -> &(Inheritance, bool) {
        self.now.entry(parent).or_insert_with(|| {
            let map = hierarchy.map_name(parent).map(|name| maps.named(name));
            let now = Inheritance { transform: hierarchy.transform(parent), map };
            (now, self.before.get(&parent).is_none_or(|before| before.0 != now))
        })
    }
}

pub(super) fn locate(
    mut places: ParamSet<(
        Query<&mut Placement>,
        Query<(&mut Placement, &ChildOf)>,
        Query<(&mut Placement, Inputs, Option<&ChildOf>), (NotPlain, Edited)>,
        Query<(Entity, &mut Placement, &Transform, Option<&Facing>), (Plain, PlainlyEdited)>,
    )>,
    maps: Res<Maps>,
    hierarchy: Hierarchy,
    mut parents: Local<Parents>,
    mut warnings: Warnings,
) {
    let Parents { now, before } = &mut *parents;
    std::mem::swap(now, before);
    now.clear();

    if maps.moved {
        places.p0().iter_mut().for_each(Placement::reread);
    }
    // Siblings tend to lie together, so most children need no lookup.
    let mut last = (Entity::PLACEHOLDER, false);
    places.p1().iter_mut().for_each(|(place, &ChildOf(parent))| {
        if parent != last.0 {
            last = (parent, parents.get(parent, &hierarchy, &maps).1);
        }
        if last.1 {
            Placement::reread(place);
        }
    });

    places.p2().iter_mut().for_each(|(mut place, inputs, parent)| {
        let inherited = parent.map(|parent| &parents.get(parent.0, &hierarchy, &maps).0);
        let pose = warnings.accept(inputs.entity, inputs.pose(inherited, &maps), LEFT_OUT);
        Placement::update(&mut place, pose.flatten());
    });
    places.p3().iter_mut().for_each(|(entity, mut place, transform, facing)| {
        let pose = plain_pose(transform, facing, &maps);
        if pose.is_none() {
            warnings.report(entity, describe(BAD_POSITION, transform.translation.xy()), LEFT_OUT);
        }
        Placement::update(&mut place, pose);
    });
}

/// What [`InputsItem::stance`] comes to for a root with only a transform, as most movers are.
#[inline]
fn plain_pose(transform: &Transform, facing: Option<&Facing>, maps: &Maps) -> Option<MapPose> {
    let map = maps.nearest(transform.translation.xy());
    let layout = &maps[map].layout;
    let point = layout.to_lattice(transform.translation.xy());
    let x_axis = || Mat3::from_quat(transform.rotation).x_axis.xy() * transform.scale.x;
    let facing = layout.direction_on_ground(facing.map_or_else(x_axis, |facing| facing.0));
    is_in_reach(point).then_some(MapPose { map, body: point, eye: point, facing })
}

impl InputsItem<'_, '_> {
    fn world_transform(&self, inherited: Option<&Inheritance>) -> Option<Affine2> {
        Some(flatten(&match (self.transform, inherited) {
            (Some(local), None) => local.compute_affine(),
            (Some(local), Some(parent)) => parent.transform * local.compute_affine(),
            (None, parent) => {
                self.global.map(|global| global.affine()).or(parent.map(|p| p.transform))?
            }
        }))
    }

    /// `Ok(None)` when the entity's map is absent.
    fn pose(&self, inherited: Option<&Inheritance>, maps: &Maps) -> Result<Option<MapPose>, Fault> {
        let transform = self.world_transform(inherited);
        let layer = match self.tile_position.and_then(|tile_position| tile_position.layer) {
            Some(layer) if !maps.layers.contains_key(&layer) => return Ok(None),
            layer => layer.map(|layer| &maps.layers[&layer]),
        };
        let world = match layer.zip(self.tile_position) {
            Some((layer, tile_position)) => layer
                .layout
                .point_on(tile_position.tile)
                .map(|position| layer.layout.to_world(position.point)),
            None => transform.map(|transform| transform.translation),
        };

        let named = self.on_map.map(|name| maps.named(&name.0));
        let chosen = named
            .or(layer.and_then(|layer| layer.map).map(Some))
            .or(inherited.and_then(|parent| parent.map));
        let Some(map) = chosen
            .unwrap_or_else(|| Some(world.map_or_else(|| maps.main(), |at| maps.nearest(at))))
        else {
            return Ok(None);
        };
        let layout = &maps[map].layout;

        let centre = match (self.tile_position, world) {
            (Some(tile_position), _)
                if layer.is_none_or(|layer| layer.layout.lines_up_with(layout)) =>
            {
                layout
                    .point_on(tile_position.tile)
                    .ok_or_else(|| describe(BAD_POSITION, tile_position.tile))?
            }
            (_, Some(world)) => layout
                .position(layout.to_lattice(world))
                .ok_or_else(|| describe(BAD_POSITION, world))?,
            (_, None) => return Err(("no position", "no Transform or TilePos".into())),
        };

        let axes = transform.map_or(Mat2::IDENTITY, |transform| transform.matrix2);
        let moved = |offset: Vec2| {
            let position = layout.position(centre.point + layout.offset_to_lattice(axes * offset));
            position
                .map(|position| position.point)
                .ok_or_else(|| describe("a SightOffset that is not finite, or too long", offset))
        };
        let (body, eye) = match self.offset {
            Some(offset) => (moved(offset.body)?, moved(offset.eye)?),
            None => (centre.point, centre.point),
        };
        let facing = layout.direction_on_ground(self.facing.map_or(axes.x_axis, |facing| facing.0));
        Ok(Some(MapPose { map, body, eye, facing }))
    }
}
