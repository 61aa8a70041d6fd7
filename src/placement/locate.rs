//! Works out each entity's `Placement` from its transform, its tile and its ancestors.

use bevy::{
    ecs::{query::QueryData, system::SystemChangeTick},
    math::Affine3A,
    prelude::*,
};

use super::{
    Covers, Facing, Placement, Pose, SightOffset,
    inheritance::{Inheritance, Parents},
    plain_movers::{Plain, PlainInputs, PlainMovers},
};
use crate::{
    changes::{Changes, NewTicks, Rereads},
    space::{Hierarchy, OnMap, SpaceId, Spaces, TilePosition, is_in_reach},
    threads::Threads,
    warnings::{Fault, Warnings, describe},
};

#[derive(QueryData)]
pub(super) struct Inputs {
    entity: Entity,
    parent: Option<&'static ChildOf>,
    transform: Option<&'static Transform>,
    global: Option<&'static GlobalTransform>,
    tile_position: Option<&'static TilePosition>,
    on_map: Option<&'static OnMap>,
    facing: Option<&'static Facing>,
    offset: Option<&'static SightOffset>,
}

const BAD_POSITION: &str = "a position that is not finite, or too far from its map";
const LEFT_OUT: &str = "it neither sees nor is seen";

type NotPlain =
    Or<(Without<Transform>, With<ChildOf>, With<TilePosition>, With<OnMap>, With<SightOffset>)>;

/// A tile of a coarse layer can lie on several of the map's.
type MaybeLarge = Or<(With<Covers>, With<TilePosition>)>;

type Edited = (Placement, Transform, TilePosition, OnMap, Facing, SightOffset, ChildOf);

/// Has the entities read again whose map or layer changed.
pub(super) fn mark_stale(
    mut placements: ParamSet<(
        Query<&mut Placement>,
        Query<(&mut Placement, &TilePosition)>,
        Query<&mut Placement, With<OnMap>>,
    )>,
    spaces: Res<Spaces>,
    rereads: Res<Rereads>,
) {
    let mut all = placements.p0();
    for &entity in rereads.iter() {
        if let Ok(placement) = all.get_mut(entity) {
            Placement::reread(placement);
        }
    }
    if !spaces.changed_spaces.is_empty() {
        let mut all = placements.p0();
        all.iter_mut()
            .filter(|placement| placement.is_on_changed_map(&spaces))
            .for_each(Placement::reread);
    }
    if spaces.have_maps_changed() {
        placements.p2().iter_mut().for_each(Placement::reread);
    }
    if !spaces.changed_layers.is_empty() {
        let mut has_changed = remember_last(|layer| spaces.changed_layers.contains(&layer));
        placements.p1().iter_mut().for_each(|(placement, tile)| {
            if tile.layer.is_some_and(&mut has_changed) {
                Placement::reread(placement);
            }
        });
    }
}

/// Has an entity read whole when the tiles that it covers may have changed, also by a mere move.
pub(super) fn mark_large_entities(
    mut large: ParamSet<(Changes<(Placement, Covers), MaybeLarge>, Query<&mut Placement>)>,
    mut edited: Local<Vec<Entity>>,
) {
    large.p0().list(&mut edited);
    let mut placements = large.p1();
    edited.drain(..).for_each(|entity| _ = placements.get_mut(entity).map(Placement::reread));
}

/// Siblings tend to lie together, so most of them need no lookup of their own.
pub(crate) fn remember_last<K: Copy + PartialEq, V: Copy>(
    mut ask: impl FnMut(K) -> V,
) -> impl FnMut(K) -> V {
    let mut last = None;
    move |key| match last {
        Some((known, value)) if known == key => value,
        _ => last.insert((key, ask(key))).1,
    }
}

pub(super) fn locate(
    mut placements: ParamSet<(
        Query<(&mut Placement, Inputs)>,
        Query<PlainInputs, Plain>,
        Changes<Edited, (With<Placement>, NotPlain)>,
        Changes<(GlobalTransform,), (With<Placement>, Without<Transform>)>,
        Changes<Edited, (With<Placement>, With<Transform>, Plain)>,
    )>,
    (spaces, mut parents): (Res<Spaces>, ResMut<Parents>),
    (hierarchy, threads, ticks): (Hierarchy, Res<Threads>, SystemChangeTick),
    (mut plain, mut edited): (Local<PlainMovers>, Local<Vec<Entity>>),
    mut warnings: Warnings,
) {
    let spaces = &*spaces;
    let parents = parents.bypass_change_detection();
    let mut place = |(mut placement, inputs): (Mut<Placement>, InputsItem)| {
        let inherited = inputs.parent.map(|of| parents.get(of.parent(), &hierarchy, spaces));
        let pose = inputs.pose(inherited, spaces, &mut warnings);
        let pose = warnings.accept(inputs.entity, pose, LEFT_OUT).flatten();
        Placement::update(&mut placement, pose, spaces);
    };
    if spaces.have_borders_changed() {
        let changed = spaces.changed_places();
        let is_settled = |(placement, inputs): &(Mut<Placement>, InputsItem)| {
            let goes_by_position = inputs.on_map.is_none()
                && inputs.tile_position.is_none_or(|tile| tile.layer.is_some());
            goes_by_position
                && changed.as_ref().is_some_and(|areas| placement.is_clear_of(areas, spaces))
        };
        // Of the others, only those that end up in another place count as changed.
        placements.p0().iter_mut().filter(|placement| !is_settled(placement)).for_each(&mut place);
    }
    placements.p2().list(&mut edited);
    placements.p3().list(&mut edited);
    if plain
        .place_all(placements.p1(), spaces, NewTicks::of(&ticks), &threads, &mut edited)
        .is_err()
    {
        placements.p4().list(&mut edited);
    }
    let mut all = placements.p0();
    edited.drain(..).for_each(|entity| _ = all.get_mut(entity).map(&mut place));
}

#[inline]
fn space_under(entity: Entity, world: Vec2, spaces: &Spaces, warnings: &mut Warnings) -> SpaceId {
    let (space, rival) = spaces.at(world);
    if let Some(rival) = rival {
        let fault = describe("two maps under it", [space, rival].map(|id| spaces[id].key.name()));
        const SO: &str =
            "it is on the first. To choose, give it `OnMap`, or make it a child of one";
        warnings.report_for_group(spaces.entity_of(space), entity, fault, SO);
    }
    space
}

impl InputsItem<'_, '_> {
    fn world_transform(&self, inherited: Option<Inheritance>) -> Option<Affine3A> {
        Some(match (self.transform, inherited) {
            (Some(local), None) => local.compute_affine(),
            (Some(local), Some(parent)) => parent.transform * local.compute_affine(),
            (None, parent) => {
                self.global.map(|global| global.affine()).or(parent.map(|p| p.transform))?
            }
        })
    }

    /// `Ok(None)` when the entity's map is absent.
    fn pose(
        &self,
        inherited: Option<Inheritance>,
        spaces: &Spaces,
        warnings: &mut Warnings,
    ) -> Result<Option<Pose>, Fault> {
        let transform = self.world_transform(inherited);
        let layer = match self.tile_position.and_then(|position| position.layer) {
            Some(layer) if !spaces.layers.contains_key(&layer) => return Ok(None),
            layer => layer.map(|layer| &spaces.layers[&layer]),
        };
        let world = match layer.zip(self.tile_position) {
            Some((layer, &TilePosition { tile, .. })) => {
                layer.layout.point_on(tile).map(|centre| layer.layout.to_world(centre.point))
            }
            None => transform.map(|transform| spaces.plane.project(transform.translation.into())),
        };

        let of_layer = || Some(Some(spaces.just(spaces.map_of_layer(layer?)?)));
        let named = (self.on_map.map(|name| spaces.named(&name.0)))
            .or_else(of_layer)
            .or(inherited.and_then(|parent| parent.map));
        let scope = match (named, world) {
            (Some(None), _) => return Ok(None),
            (Some(Some(scope)), _) => scope,
            (None, Some(world)) => spaces.all_of(space_under(self.entity, world, spaces, warnings)),
            (None, None) => spaces.main(),
        };
        let layout = &spaces[scope.space].layout;
        let shares_tiles =
            layer.is_none_or(|layer| layer.layout.lines_up_with(spaces.layout_of(scope)));
        let origin = match (self.tile_position, world) {
            (Some(&TilePosition { tile, .. }), _) if shares_tiles => {
                spaces.point_on(scope, tile).ok_or_else(|| describe(BAD_POSITION, tile))?.point
            }
            (_, Some(world)) => Some(layout.to_lattice(world))
                .filter(|&point| is_in_reach(point))
                .ok_or_else(|| describe(BAD_POSITION, world))?,
            (_, None) => return Err(("no position", "no Transform or TilePos".into())),
        };

        let origin = origin - layout.lap_under(origin);

        let transform = transform.unwrap_or_default();
        let axes = spaces.plane.flatten(&transform).matrix2;
        let moved = |offset: Vec2| {
            Some(layout.snap(origin).point + layout.offset_to_lattice(axes * offset))
                .filter(|&point| is_in_reach(point))
                .ok_or_else(|| describe("a SightOffset that is not finite, or too long", offset))
        };
        let (body, eye) = match self.offset {
            Some(offset) => (moved(offset.body)?, moved(offset.eye)?),
            None => (origin, origin),
        };
        let facing = layout.direction_on_ground(
            self.facing.map_or_else(|| spaces.plane.forward(&transform), |facing| facing.0),
        );
        Ok(Some(Pose {
            space: scope.space,
            goes_by_position: named.is_none(),
            is_map_loading: scope.map.is_some_and(|map| spaces[map].is_loading),
            origin,
            body,
            eye,
            facing,
        }))
    }
}
