//! Finds the layers that must be read again, so that a world of many chunks costs little while they
//! lie still.

use bevy::{
    ecs::{
        archetype::ArchetypeId,
        entity::{Entities, EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        system::SystemParam,
    },
    prelude::*,
};
use smallvec::SmallVec;

use super::{GroundOffset, Hierarchy, JustLoaded, MapGrid, SightMap, SightWorld};

type Edited = Or<(
    Changed<Transform>,
    (Without<Transform>, Changed<GlobalTransform>),
    Changed<ChildOf>,
    Changed<MapGrid>,
    Changed<SightMap>,
    Changed<SightWorld>,
    Changed<GroundOffset>,
)>;

#[derive(SystemParam)]
pub(super) struct LayerWatch<'w, 's> {
    grids: Query<'w, 's, Entity, With<MapGrid>>,
    edited: Query<'w, 's, (), (Edited, Allow<Disabled>)>,
    entities: &'w Entities,
    just_loaded: Res<'w, JustLoaded>,
    hierarchy: Hierarchy<'w, 's>,
    watched: Local<'s, Watched>,
}

#[derive(Default)]
struct Watched {
    /// Each entity with a grid, and its ancestors.
    lineages: EntityHashMap<SmallVec<[Entity; 4]>>,
    /// The archetype of each of those, which changes when any component comes or goes.
    archetypes: EntityHashMap<ArchetypeId>,
    were_just_loaded: EntityHashSet,
}

impl LayerWatch<'_, '_> {
    /// The entities whose layer may have come, gone or changed since the last call, in order.
    pub fn take_stale(&mut self) -> Vec<Entity> {
        let Watched { lineages, archetypes, were_just_loaded } = &mut *self.watched;
        let archetype_of =
            |entity| self.entities.get_spawned(entity).ok().map(|at| at.archetype_id);
        let is_touched = |&entity: &Entity, known: &mut ArchetypeId| {
            archetype_of(entity) != Some(*known) || self.edited.contains(entity)
        };
        let touched: EntityHashSet = archetypes.extract_if(is_touched).map(|it| it.0).collect();

        let mut stale =
            Vec::from_iter(were_just_loaded.symmetric_difference(&self.just_loaded.0).copied());
        were_just_loaded.clone_from(&self.just_loaded.0);
        if !touched.is_empty() {
            let has_touched = |line: &[Entity]| line.iter().any(|it| touched.contains(it));
            stale.extend(lineages.iter().filter(|(_, line)| has_touched(line)).map(|it| *it.0));
        }
        stale.extend(self.grids.iter().filter(|grid| !lineages.contains_key(grid)));
        stale.sort_unstable();
        stale.dedup();

        for &layer in &stale {
            lineages.remove(&layer);
            if self.grids.contains(layer) {
                let line: SmallVec<_> = self.hierarchy.upwards(layer).collect();
                archetypes.extend(line.iter().filter_map(|&it| Some((it, archetype_of(it)?))));
                lineages.insert(layer, line);
            }
        }
        stale
    }
}
