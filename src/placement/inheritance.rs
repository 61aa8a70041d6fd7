//! What parents hand down. It is kept until they or their own ancestors change.

use bevy::{
    ecs::{
        entity::{Entities, EntityHashMap},
        entity_disabling::Disabled,
    },
    math::Affine3A,
    prelude::*,
};
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::prelude::{TilePos, TilemapId};

use super::{Placement, footing::Footing};
use crate::{
    changes::{Changes, EvenDisabled, Rereads},
    space::{Hierarchy, MapGrid, MapOrWorld, OnMap, SightMap, Spaces},
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Inheritance {
    pub transform: Affine3A,
    /// That map is still loading. It is here so that the end of that counts as a change.
    is_loading: bool,
    /// `Some(None)` is a map that is named but absent.
    pub map: Option<Option<MapOrWorld>>,
    /// The tile of the nearest ancestor that has one.
    pub footing: Option<Footing>,
}

impl Inheritance {
    /// What an entity that inherits this hands down in turn.
    pub fn through(self, entity: Entity, hierarchy: &Hierarchy, spaces: &Spaces) -> Self {
        let transform = hierarchy.transform_under(self.transform, entity);
        let own_footing = hierarchy.tile_position(entity).map(|tile| {
            let is_positioned =
                hierarchy.has_transform(entity) || hierarchy.upwards(entity).nth(1).is_some();
            Footing::new(tile, is_positioned.then_some(transform), spaces)
        });
        let of_layer = || own_footing?.map(spaces);
        let map = hierarchy.map_for_descendants(entity, spaces).or_else(of_layer).or(self.map);
        // What is on a map goes by that map, wherever the map's own entity stands.
        let footing = own_footing.or(self.footing).filter(|_| !hierarchy.is_holder(entity));
        Self {
            transform,
            footing,
            is_loading: map
                .flatten()
                .and_then(|scope| scope.map)
                .is_some_and(|map| spaces[map].is_loading),
            map,
        }
    }
}

#[derive(Resource, Default)]
pub(super) struct Parents {
    /// The ancestors of the entities that were placed. Those of each one here are here too.
    known: EntityHashMap<Inheritance>,

    /// How many were left when the despawned ones were last dropped.
    living_count: usize,
    unknown: Vec<Entity>,
}

impl Parents {
    /// Climbs only to the first ancestor that is known, so a long chain costs no more than its length.
    pub fn get(&mut self, parent: Entity, hierarchy: &Hierarchy, spaces: &Spaces) -> Inheritance {
        let mut inherited = Inheritance::default();
        for ancestor in hierarchy.upwards(parent) {
            if let Some(&known) = self.known.get(&ancestor) {
                inherited = known;
                break;
            }
            self.unknown.push(ancestor);
        }
        while let Some(ancestor) = self.unknown.pop() {
            inherited = inherited.through(ancestor, hierarchy, spaces);
            self.known.insert(ancestor, inherited);
        }
        inherited
    }

    /// Looks at the entity alone. A change further up is found there.
    fn is_out_of_date(&self, entity: Entity, hierarchy: &Hierarchy, spaces: &Spaces) -> bool {
        self.known.get(&entity).is_some_and(|&known| {
            let parent = hierarchy.upwards(entity).nth(1);
            let inherited =
                parent.map_or(Some(default()), |parent| self.known.get(&parent).copied());
            inherited.is_none_or(|inherited| inherited.through(entity, hierarchy, spaces) != known)
        })
    }
}

/// What these hand down can change with the maps, while they themselves stay the same.
type ChoosesMap = Or<(With<SightMap>, With<OnMap>, With<MapGrid>)>;

#[cfg(feature = "tilemap")]
type Position = (Transform, ChildOf, TilePos, TilemapId);
#[cfg(not(feature = "tilemap"))]
type Position = (Transform, ChildOf);

/// Has the entities read again whose ancestors moved, or put them on another map.
pub(super) fn reread_descendants(
    (spaces, mut parents, hierarchy): (Res<Spaces>, ResMut<Parents>, Hierarchy),
    rereads: Res<Rereads>,
    entities: &Entities,
    (moved, moved_globally, choosers): (
        Changes<Position, (With<Children>, EvenDisabled)>,
        Changes<(GlobalTransform,), (With<Children>, Without<Transform>, EvenDisabled)>,
        Query<Entity, (With<Children>, ChoosesMap, Allow<Disabled>)>,
    ),
    (children, mut placements): (Query<&Children, Allow<Disabled>>, Query<&mut Placement>),
    (mut edited, mut forgotten): (Local<Vec<Entity>>, Local<Vec<Entity>>),
) {
    let parents = parents.bypass_change_detection();
    if !parents.known.is_empty() {
        moved.list(&mut edited);
        moved_globally.list(&mut edited);
        edited.extend(choosers);
        if !spaces.changed_layers.is_empty() || spaces.have_maps_changed() {
            let on_tiles = parents.known.iter().filter(|(_, known)| known.footing.is_some());
            edited.extend(on_tiles.map(|(&parent, _)| parent));
        }
        edited.retain(|&entity| parents.is_out_of_date(entity, &hierarchy, &spaces));
    }
    edited.extend(rereads.iter().filter(|&entity| parents.known.contains_key(entity)));
    if parents.known.len() >= 2 * parents.living_count.max(64) {
        parents.known.retain(|&entity, _| entities.contains(entity));
        parents.living_count = parents.known.len();
    }
    while let Some(parent) = edited.pop() {
        let children = parents.known.remove(&parent).and_then(|_| children.get(parent).ok());
        forgotten.extend(children.map(|_| parent));
        for &child in children.into_iter().flatten() {
            _ = placements.get_mut(child).map(Placement::reread);
            edited.push(child);
        }
    }
    // They must stay known also while a game's own disabling component hides their children.
    forgotten.drain(..).for_each(|parent| _ = parents.get(parent, &hierarchy, &spaces));
}
