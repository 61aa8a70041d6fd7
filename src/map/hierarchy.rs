//! What an entity inherits from its ancestors.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};

use smallvec::SmallVec;

use super::{MapId, Maps, OnMap, SightMap, SightWorld};

/// Reads ancestors at any depth, disabled or not.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    transforms:
        Query<'w, 's, AnyOf<(&'static Transform, &'static GlobalTransform)>, Allow<Disabled>>,
    names: Query<'w, 's, AnyOf<(&'static SightMap, &'static OnMap)>, Allow<Disabled>>,
    worlds: Query<'w, 's, &'static SightWorld, Allow<Disabled>>,
}

/// What the ancestors of an entity say about the world that it is part of.
pub(crate) struct WorldLineage<'a> {
    /// The outermost entity with a `SightWorld`.
    pub root: Entity,
    /// The child of the root that leads to the entity, such as a level.
    pub branch: Entity,
    pub world_name: &'a str,
    pub is_open: bool,
    /// The name that a `SightMap` below the root gives.
    pub map_name: Option<&'a str>,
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

    /// The world that the entity is part of, if it or an ancestor has a `SightWorld`.
    pub fn world_of(&self, entity: Entity) -> Option<WorldLineage<'_>> {
        if self.worlds.is_empty() {
            return None;
        }
        let line: SmallVec<[_; 8]> = self.upwards(entity).collect();
        let depth = line.iter().rposition(|&ancestor| self.worlds.contains(ancestor))?;
        let worlds = line.iter().filter_map(|&ancestor| self.worlds.get(ancestor).ok());
        let maps = line[..depth].iter().filter_map(|&ancestor| self.names.get(ancestor).ok()?.0);
        let world_name = worlds.clone().map(|world| world.name.as_str()).find(|it| !it.is_empty());
        Some(WorldLineage {
            root: line[depth],
            branch: line[depth.saturating_sub(1)],
            world_name: world_name.or_else(|| self.layer_name(line[depth])).unwrap_or_default(),
            is_open: worlds.take(1).any(|nearest| nearest.open_when_unloaded),
            map_name: maps.map(|map| map.name.as_str()).find(|name| !name.is_empty()),
        })
    }

    /// The transform of an entity in the space of one of its ancestors.
    pub fn transform_in(&self, ancestor: Entity, entity: Entity) -> Affine3A {
        let between = self.upwards(entity).take_while(|&other| other != ancestor);
        between.fold(Affine3A::IDENTITY, |inner, it| {
            self.transform_under(Affine3A::IDENTITY, it) * inner
        })
    }

    /// The map that the entity puts its descendants on, if it decides that itself. `Some(None)` is
    /// a map that is absent.
    pub fn map_for_descendants(&self, entity: Entity, maps: &Maps) -> Option<Option<MapId>> {
        let names = self.names.get(entity).ok();
        if let Some((_, Some(OnMap(name)))) = names {
            return Some(maps.map_or_world_named(name));
        }
        if let Some(chunk) = maps.layers.get(&entity).filter(|layer| layer.world.is_some()) {
            return Some(maps.map_of_layer(chunk));
        }
        names?;
        let Some(lineage) = self.world_of(entity) else {
            return Some(maps.map_or_world_named(self.layer_name(entity)?));
        };
        let map = maps.held_by(entity).or_else(|| maps.world_named(lineage.world_name));
        // A root whose levels are all in worlds of other names leaves the choice to the position.
        let has_other_worlds = || maps.worlds().any(|(_, world)| world.root == entity);
        (map.is_some() || !has_other_worlds()).then_some(map)
    }
}
