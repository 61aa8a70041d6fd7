//! Finds the layers and holders that must be read again, so that a world of many chunks costs
//! nothing while they lie still.
//!
//! A *holder* is an entity with a `SightMap`. Layers and holders also depend on their ancestors, so a
//! change to an ancestor counts for all of them under it.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        system::SystemParam,
    },
    prelude::*,
};
use smallvec::SmallVec;

use crate::{
    changes::{Changes, Edits, EvenDisabled},
    space::{
        GroundLayer, GroundOffset, Hierarchy, JustLoaded, MapGrid, MapLoading, MapWrap, SightMap,
        SightWorld,
    },
};

/// The components that a layer or a holder depends on, on itself or on an ancestor.
pub(crate) type Inputs = (
    Transform,
    ChildOf,
    MapGrid,
    SightMap,
    SightWorld,
    GroundOffset,
    GroundLayer,
    MapLoading,
    MapWrap,
);

type IsWatched = Or<(With<MapGrid>, With<SightMap>)>;
type MayBeInLineage = (Or<(With<MapGrid>, With<SightMap>, With<Children>)>, EvenDisabled);

/// Watches all layers and holders, and their ancestors.
#[derive(SystemParam)]
pub(crate) struct LayerWatch<'w, 's> {
    edits: Edits<'w, 's, Inputs, MayBeInLineage>,
    moves: Changes<'w, 's, (GlobalTransform,), (MayBeInLineage, Without<Transform>)>,
    watched: Query<'w, 's, (), (IsWatched, Allow<Disabled>)>,
    just_loaded: Res<'w, JustLoaded>,
    hierarchy: Hierarchy<'w, 's>,
    lineages: Local<'s, Lineages>,
    were_just_loaded: Local<'s, EntityHashSet>,
    edited: Local<'s, Vec<Entity>>,
}

/// The ancestors that each watched entity had when it was last read, in both directions.
#[derive(Default)]
struct Lineages {
    /// For each watched entity, itself and its ancestors.
    upwards: EntityHashMap<SmallVec<[Entity; 4]>>,
    /// For each of those ancestors, the watched entities under it.
    downwards: EntityHashMap<EntityHashSet>,
}

impl Lineages {
    fn insert(&mut self, watched: Entity, lineage: SmallVec<[Entity; 4]>) {
        for &ancestor in lineage.iter().skip(1) {
            self.downwards.entry(ancestor).or_default().insert(watched);
        }
        self.upwards.insert(watched, lineage);
    }

    fn remove(&mut self, watched: Entity) {
        for ancestor in self.upwards.remove(&watched).unwrap_or_default() {
            let Some(descendants) = self.downwards.get_mut(&ancestor) else { continue };
            descendants.remove(&watched);
            if descendants.is_empty() {
                self.downwards.remove(&ancestor);
            }
        }
    }
}

impl LayerWatch<'_, '_> {
    /// Returns the layers and holders that may have come, gone or changed since the last call, sorted.
    pub fn take_stale(&mut self) -> Vec<Entity> {
        self.edits.list(&mut self.edited);
        self.moves.list(&mut self.edited);
        self.edited.extend(self.were_just_loaded.symmetric_difference(&self.just_loaded.0));
        self.were_just_loaded.clone_from(&self.just_loaded.0);

        let mut stale = Vec::new();
        for entity in self.edited.drain(..) {
            if self.lineages.upwards.contains_key(&entity) || self.watched.contains(entity) {
                stale.push(entity);
            }
            stale.extend(self.lineages.downwards.get(&entity).into_iter().flatten());
        }
        stale.sort_unstable();
        stale.dedup();

        for &entity in &stale {
            self.lineages.remove(entity);
            if self.watched.contains(entity) {
                self.lineages.insert(entity, self.hierarchy.upwards(entity).collect());
            }
        }
        stale
    }
}
