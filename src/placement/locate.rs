//! The systems that find the entities to place again, and write their `Placement`.

use bevy::{
    ecs::{
        entity::{Entities, EntityHashMap},
        system::{SystemChangeTick, SystemParam},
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
    space::{Hierarchy, MapOrWorld, OnMap, SightPlane, Spaces, TilePosition},
    support::{
        threads::Threads,
        warnings::{Warnings, consequence, describe},
    },
};

/// The entities that wait for an absent map, each with the name that an `OnMap` gives.
#[derive(Resource, Default, Deref)]
pub(crate) struct AbsentMaps(EntityHashMap<String>);

impl AbsentMaps {
    /// Notes the map that an entity waits for, or that it waits for none.
    fn note(&mut self, entity: Entity, name: Option<&str>, entities: &Entities) {
        let Some(name) = name else {
            if !self.0.is_empty() {
                self.0.remove(&entity);
            }
            return;
        };

        // Drop the despawned entities before the table has to grow.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|&entity, _| entities.contains(entity));
        }
        name.clone_into(self.0.entry(entity).or_default());
    }
}

/// The entities that the fast path cannot place.
type NotPlain = Or<(
    Without<Transform>,
    With<ChildOf>,
    With<TilePosition>,
    With<OnMap>,
    With<SightOffset>,
    With<AltitudeFromTransform>,
)>;

/// The entities that can lie on several tiles. A tile of a coarse layer is one of them.
type MaybeLarge = Or<(With<Covers>, With<TilePosition>)>;

/// The components whose change makes an entity be placed again.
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

/// Marks the entities to be read again that lost a component, or whose space, map or layer changed.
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
        for placement in &mut all {
            if placement.is_in_changed_space(&spaces) {
                Placement::reread(placement);
            }
        }
    }

    if spaces.have_maps_changed() {
        let mut on_named_maps = placements.p2();
        on_named_maps.iter_mut().for_each(Placement::reread);
    }

    if !spaces.changed_layers.is_empty() {
        let mut has_changed = remember_last(|layer| spaces.changed_layers.contains(&layer));
        let mut on_tiles = placements.p1();
        on_tiles.iter_mut().for_each(|(placement, tile)| {
            if tile.layer.is_some_and(&mut has_changed) {
                Placement::reread(placement);
            }
        });
    }
}

/// Marks a large entity to be read again after any change, since even a move changes the tiles that it covers.
pub(super) fn mark_large_entities(
    mut large: ParamSet<(Changes<(Placement, Covers), MaybeLarge>, Query<&mut Placement>)>,
    mut edited: Local<Vec<Entity>>,
) {
    large.p0().list(&mut edited);
    let mut placements = large.p1();
    for entity in edited.drain(..) {
        if let Ok(placement) = placements.get_mut(entity) {
            Placement::reread(placement);
        }
    }
}

/// Wraps a lookup so that it is skipped when the key is the same as last time.
///
/// Siblings tend to lie together in a query, so most of them need no lookup of their own.
pub(crate) fn remember_last<K: Copy + PartialEq, V: Copy>(
    mut look_up: impl FnMut(K) -> V,
) -> impl FnMut(K) -> V {
    let mut last = None;
    move |key| {
        if let Some((last_key, value)) = last
            && last_key == key
        {
            return value;
        }
        let value = look_up(key);
        last = Some((key, value));
        value
    }
}

/// Places every entity that changed, or whose ground may belong to another space now.
pub(super) fn locate(
    mut queries: ParamSet<(
        // 0: All entities, for the general path.
        Query<(&mut Placement, Inputs)>,
        // 1: The plain entities, for the fast path.
        Query<PlainInputs, Plain>,
        // 2 and 3: The changes of the entities that need the general path.
        Changes<Edited, (With<Placement>, NotPlain)>,
        Changes<(GlobalTransform,), (With<Placement>, Without<Transform>)>,
        // 4: The changes of the plain entities, for when the fast path cannot run.
        Changes<Edited, (With<Placement>, With<Transform>, Plain)>,
    )>,
    mut general: GeneralPath,
    mut plain: Local<PlainMovers>,
    threads: Res<Threads>,
    ticks: SystemChangeTick,
    mut edited: Local<Vec<Entity>>,
) {
    if general.spaces.have_borders_changed() {
        let changed_places = general.spaces.changed_places();
        queries.p0().iter_mut().for_each(|(placement, inputs)| {
            // Only an entity that ends up in another place counts as changed after this.
            if !is_unaffected(&placement, &inputs, changed_places.as_deref(), &general.spaces) {
                general.place(placement, inputs);
            }
        });
    }

    queries.p2().list(&mut edited);
    queries.p3().list(&mut edited);
    let new_ticks = NewTicks::of(&ticks);
    let fast_path =
        plain.place_all(queries.p1(), &general.spaces, new_ticks, &threads, &mut edited);
    if fast_path.is_err() {
        queries.p4().list(&mut edited);
    }

    let mut all = queries.p0();
    for entity in edited.drain(..) {
        if let Ok((placement, inputs)) = all.get_mut(entity) {
            general.place(placement, inputs);
        }
    }
}

/// Whether an entity surely stays where it is, although the maps in `changed_places` have changed.
#[inline]
fn is_unaffected(
    placement: &Placement,
    inputs: &InputsItem,
    changed_places: Option<&[Rect]>,
    spaces: &Spaces,
) -> bool {
    let Some(changed_places) = changed_places else { return false };
    // A name, or a tile with no layer, can come to mean a map that lies anywhere.
    let has_bare_tile = inputs.tile_position.is_some_and(|tile| tile.layer.is_none());
    inputs.on_map.is_none() && !has_bare_tile && placement.is_clear_of(changed_places, spaces)
}

/// All that it takes to place any one entity.
#[derive(SystemParam)]
pub(super) struct GeneralPath<'w, 's> {
    spaces: Res<'w, Spaces>,
    parents: ResMut<'w, Parents>,
    hierarchy: Hierarchy<'w, 's>,
    absent: ResMut<'w, AbsentMaps>,
    entities: &'w Entities,
    warnings: Warnings<'w, 's>,
}

impl GeneralPath<'_, '_> {
    #[inline]
    fn place(&mut self, mut placement: Mut<Placement>, inputs: InputsItem) {
        let Self { spaces, parents, hierarchy, absent, entities, warnings } = self;
        let entity = inputs.entity;
        if inputs.has_altitude && spaces.plane == SightPlane::XY {
            const CONSEQUENCE: &str =
                "that does nothing. Give it `OnMap` for a storey, and a `Height` to fly";
            let fault = describe("AltitudeFromTransform in a 2D game", spaces.plane);
            warnings.report_for_group(None, entity, fault, CONSEQUENCE);
        }

        let parents = parents.bypass_change_detection();
        let inherited =
            inputs.parent.map(|child_of| parents.get(child_of.parent(), hierarchy, spaces));
        let pose = inputs.pose(inputs.tile_position.copied(), inherited, spaces, |position| {
            Some(map_under(entity, position, spaces, warnings))
        });

        let mut absent_name = None;
        if let Ok(None) = pose
            && let Some(name) = hierarchy.upwards(entity).find_map(|above| hierarchy.on_map(above))
            && spaces.named(name).is_none()
        {
            absent_name = Some(name);
        }
        absent.note(entity, absent_name, entities);

        let pose = warnings.accept(entity, pose, consequence::NO_PLACE).flatten();
        Placement::update(&mut placement, pose, spaces);
    }
}

/// Chooses the map or world of an entity for which nothing names one.
#[inline]
fn map_under(
    entity: Entity,
    position: Option<Vec2>,
    spaces: &Spaces,
    warnings: &mut Warnings,
) -> MapOrWorld {
    let Some(position) = position else { return spaces.first() };
    let (space, rival) = spaces.at(position);
    if let Some(rival) = rival {
        const CONSEQUENCE: &str =
            "it is on the first. To choose, give it `OnMap`, or make it a child of one";
        let names = [spaces[space].key.name(), spaces[rival].key.name()];
        let fault = describe("two maps under it", names);
        warnings.report_for_group(spaces.entity_of(space), entity, fault, CONSEQUENCE);
    }
    spaces.scope_of_space(space)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repeated_key_skips_the_lookup() {
        let mut asked = Vec::new();
        let doubled = [1, 1, 2, 1].map(remember_last(|key| {
            asked.push(key);
            2 * key
        }));
        assert_eq!(doubled, [2, 2, 4, 2]);
        assert_eq!(asked, [1, 2, 1]);
    }
}
