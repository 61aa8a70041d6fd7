use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};

use super::{OnMap, SightMap};

/// What an entity inherits from its ancestors.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    transforms:
        Query<'w, 's, AnyOf<(&'static Transform, &'static GlobalTransform)>, Allow<Disabled>>,
    names: Query<'w, 's, AnyOf<(&'static SightMap, &'static OnMap)>, Allow<Disabled>>,
}

impl Hierarchy<'_, '_> {
    /// The entity, then its ancestors. The limit is only there to end a cycle.
    pub fn upwards(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&child| self.parents.get(child).ok().map(|of| of.0))
            .take(4096)
    }

    /// The world transform as it is now, whether or not Bevy has propagated it.
    pub fn transform(&self, entity: Entity) -> Affine3A {
        let mut world = Affine3A::IDENTITY;
        for ancestor in self.upwards(entity) {
            match self.transforms.get(ancestor) {
                Ok((Some(local), _)) => world = local.compute_affine() * world,
                Ok((None, Some(global))) => return global.affine() * world,
                _ => {}
            }
        }
        world
    }

    /// The name of the map that the entity is part of, if it or an ancestor has a `SightMap`.
    pub fn layer_name(&self, entity: Entity) -> Option<&str> {
        let maps = self.upwards(entity).filter_map(|ancestor| self.names.get(ancestor).ok()?.0);
        maps.map(|map| map.name.as_str())
            .reduce(|nearer, further| if nearer.is_empty() { further } else { nearer })
    }

    /// The name of the map that the entity stands on, if it or an ancestor decides that.
    pub fn map_name(&self, entity: Entity) -> Option<&str> {
        self.upwards(entity).find_map(|ancestor| match self.names.get(ancestor).ok()? {
            (_, Some(on_map)) => Some(on_map.0.as_str()),
            (_, None) => self.layer_name(ancestor),
        })
    }
}
