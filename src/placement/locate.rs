//! Works out each entity's `Placement` from its transform, its tile and its ancestors.

use bevy::{
    ecs::{
        entity::{Entities, EntityHashMap},
        system::SystemChangeTick,
    },
    prelude::*,
};

use super::{
    AltitudeFromTransform, Covers, Facing, Placement, SightOffset,
    inheritance::Parents,
    inputs::{Inputs, InputsItem},
    plain_movers::{Plain, PlainInputs, PlainMovers},
};
use crate::{
    changes::{Changes, NewTicks, Rereads},
    space::{Hierarchy, OnMap, SightPlane, SpaceId, Spaces, TilePosition},
    support::{
        threads::Threads,
        warnings::{Warnings, consequence, describe},
    },
};

/// The entities that wait for an absent map, each with the name that an `OnMap` gives.
#[derive(Resource, Default, Deref)]
pub(crate) struct AbsentMaps(EntityHashMap<String>);

impl AbsentMaps {
    fn note(&mut self, entity: Entity, name: Option<&str>, entities: &Entities) {
        let Some(name) = name else {
            if !self.0.is_empty() {
                self.0.remove(&entity);
            }
            return;
        };
        if self.0.len() == self.0.capacity() {
            self.0.retain(|&entity, _| entities.contains(entity));
        }
        name.clone_into(self.0.entry(entity).or_default());
    }
}

type NotPlain = Or<(
    Without<Transform>,
    With<ChildOf>,
    With<TilePosition>,
    With<OnMap>,
    With<SightOffset>,
    With<AltitudeFromTransform>,
)>;

/// A tile of a coarse layer can lie on several of the map's.
type MaybeLarge = Or<(With<Covers>, With<TilePosition>)>;

type Edited = (
    Placement,
    Transform,
    TilePosition,
    OnMap,
    Facing,
    SightOffset,
    ChildOf,
    AltitudeFromTransform,
);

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
    (mut absent, entities): (ResMut<AbsentMaps>, &Entities),
    (mut plain, mut edited): (Local<PlainMovers>, Local<Vec<Entity>>),
    mut warnings: Warnings,
) {
    let spaces = &*spaces;
    let parents = parents.bypass_change_detection();
    let mut place = |(mut placement, inputs): (Mut<Placement>, InputsItem)| {
        let inherited = inputs.parent.map(|of| parents.get(of.parent(), &hierarchy, spaces));
        let entity = inputs.entity;
        if inputs.has_altitude && spaces.plane == SightPlane::XY {
            let fault = describe("AltitudeFromTransform in a 2D game", spaces.plane);
            const SO: &str =
                "that does nothing. Give it `OnMap` for a storey, and a `Height` to fly";
            warnings.report_for_group(None, entity, fault, SO);
        }
        let pose = inputs.pose(inputs.tile_position.copied(), inherited, spaces, |world| {
            let under = world.map(|world| space_under(entity, world, spaces, &mut warnings));
            Some(under.map_or_else(|| spaces.first(), |space| spaces.all_of(space)))
        });
        let awaited = match pose {
            Ok(None) => hierarchy.upwards(entity).find_map(|above| hierarchy.on_map(above)),
            _ => None,
        };
        absent.note(entity, awaited.filter(|name| spaces.named(name).is_none()), entities);
        let pose = warnings.accept(entity, pose, consequence::NO_PLACE).flatten();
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
