//! What entities inherit from their parents: a transform, a map and a tile.
//!
//! It is cached for each parent, until that parent or one of its ancestors changes.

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

/// The cache is not searched for despawned parents until it is twice this large.
const MIN_LIVING_COUNT: usize = 64;

/// What an entity hands down to its children.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Inheritance {
    pub transform: Affine3A,
    /// The map is still loading. This is only here so that the end of loading counts as a change.
    is_loading: bool,
    /// The map that an ancestor chose, if any did. `Some(None)` is a map that is named but absent.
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

        let map_of_tile = || own_footing?.map(spaces);
        let map = hierarchy.map_for_descendants(entity, spaces).or_else(map_of_tile).or(self.map);
        let is_loading = match map {
            Some(Some(MapOrWorld { map: Some(map), .. })) => spaces[map].is_loading,
            _ => false,
        };

        // What is on a map goes by that map, whichever tile the map's own entity stands on.
        let mut footing = own_footing.or(self.footing);
        if footing.is_some() && hierarchy.is_holder(entity) {
            footing = None;
        }
        Self { transform, is_loading, map, footing }
    }
}

/// The cache of what each parent hands down.
#[derive(Resource, Default)]
pub(super) struct Parents {
    /// The ancestors of the entities that were placed. If an entity is here, so are all its ancestors.
    known: EntityHashMap<Inheritance>,
    /// How many were left when the despawned ones were last dropped.
    living_count: usize,
    /// A buffer for [`Self::get`].
    unknown: Vec<Entity>,
}

impl Parents {
    /// What a parent hands down.
    ///
    /// This climbs only to the first ancestor that is known, so a long chain costs no more than its length.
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

    /// Whether a known entity hands down something else now. A change further up is found at that ancestor.
    fn is_out_of_date(&self, entity: Entity, hierarchy: &Hierarchy, spaces: &Spaces) -> bool {
        let Some(&known) = self.known.get(&entity) else { return false };
        let mut inherited = Inheritance::default();
        if let Some(parent) = hierarchy.upwards(entity).nth(1) {
            let Some(&from_parent) = self.known.get(&parent) else { return true };
            inherited = from_parent;
        }
        inherited.through(entity, hierarchy, spaces) != known
    }

    /// Drops the despawned parents, each time that the cache has doubled.
    fn drop_despawned(&mut self, entities: &Entities) {
        if self.known.len() >= 2 * self.living_count.max(MIN_LIVING_COUNT) {
            self.known.retain(|&entity, _| entities.contains(entity));
            self.living_count = self.known.len();
        }
    }
}

/// The parents whose inheritance can change with the maps, while their own components stay the same.
type ChoosesMap = Or<(With<SightMap>, With<OnMap>, With<MapGrid>)>;

#[cfg(feature = "tilemap")]
type Position = (Transform, ChildOf, TilePos, TilemapId);
#[cfg(not(feature = "tilemap"))]
type Position = (Transform, ChildOf);

/// Marks the entities to be read again whose ancestors moved, or put them on another map.
pub(super) fn reread_descendants(
    spaces: Res<Spaces>,
    mut parents: ResMut<Parents>,
    hierarchy: Hierarchy,
    rereads: Res<Rereads>,
    entities: &Entities,
    moved: Changes<Position, (With<Children>, EvenDisabled)>,
    moved_globally: Changes<(GlobalTransform,), (With<Children>, Without<Transform>, EvenDisabled)>,
    choosers: Query<Entity, (With<Children>, ChoosesMap, Allow<Disabled>)>,
    children: Query<&Children, Allow<Disabled>>,
    mut placements: Query<&mut Placement>,
    mut stale: Local<Vec<Entity>>,
    mut forgotten: Local<Vec<Entity>>,
) {
    // Find the parents whose cached inheritance is wrong.
    let parents = parents.bypass_change_detection();
    if !parents.known.is_empty() {
        moved.list(&mut stale);
        moved_globally.list(&mut stale);
        stale.extend(choosers);
        if !spaces.changed_layers.is_empty() || spaces.have_maps_changed() {
            let on_tiles = parents.known.iter().filter(|(_, known)| known.footing.is_some());
            stale.extend(on_tiles.map(|(&parent, _)| parent));
        }
        stale.retain(|&entity| parents.is_out_of_date(entity, &hierarchy, &spaces));
    }
    stale.extend(rereads.iter().filter(|&entity| parents.known.contains_key(entity)));
    parents.drop_despawned(entities);

    // Forget those parents, and mark everything under them.
    while let Some(parent) = stale.pop() {
        let was_known = parents.known.remove(&parent).is_some();
        if !was_known {
            continue;
        }
        let Ok(children) = children.get(parent) else { continue };
        forgotten.push(parent);
        for &child in children {
            if let Ok(placement) = placements.get_mut(child) {
                Placement::reread(placement);
            }
            stale.push(child);
        }
    }

    // Cache them again now. A child that a game's own disabling component hides will not ask for that.
    for parent in forgotten.drain(..) {
        parents.get(parent, &hierarchy, &spaces);
    }
}
