//! What an entity inherits from its ancestors.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};

use super::{OnMap, SightMap};

/// Reads ancestors at any depth, disabled or not.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    transforms:
        Query<'w, 's, AnyOf<(&'static Transform, &'static GlobalTransform)>, Allow<Disabled>>,
    names: Query<'w, 's, AnyOf<(&'static SightMap, &'static OnMap)>, Allow<Disabled>>,
}

impl Hierarchy<'_, '_> {
    /// The entity, then its ancestors. It ends also where parents form a cycle.
    pub fn upwards(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        // A marker jumps forward at each power of two, so a walk that circles must meet it.
        let (mut marker, mut steps) = (entity, 0_u64);
        std::iter::successors(Some(entity), move |&child| {
            steps += 1;
            if steps.is_power_of_two() {
                marker = child;
            }
            self.parents.get(child).ok().map(ChildOf::parent).filter(|&parent| parent != marker)
        })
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

    /// [`Self::transform`], given that of the entity's parent.
    pub fn transform_under(&self, parent: Affine3A, entity: Entity) -> Affine3A {
        match self.transforms.get(entity) {
            Ok((Some(local), _)) => parent * local.compute_affine(),
            Ok((None, Some(global))) => global.affine(),
            _ => parent,
        }
    }

    /// The name of the map that the entity is part of, if it or an ancestor has a `SightMap`.
    pub fn layer_name(&self, entity: Entity) -> Option<&str> {
        let maps = self.upwards(entity).filter_map(|ancestor| self.names.get(ancestor).ok()?.0);
        maps.map(|map| map.name.as_str())
            .reduce(|nearer, further| if nearer.is_empty() { further } else { nearer })
    }

    /// The name of the map that the entity puts its descendants on, if it decides that itself.
    pub fn map_name_for_descendants(&self, entity: Entity) -> Option<&str> {
        match self.names.get(entity).ok()? {
            (_, Some(on_map)) => Some(&on_map.0),
            (_, None) => self.layer_name(entity),
        }
    }
}
