//! What an entity inherits from its ancestors.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};
use smallvec::SmallVec;

use super::{MapOrWorld, OnMap, SightMap, SightWorld, Spaces, TilePosition};

#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::prelude::{TilePos, TilemapAnchor, TilemapId, TilemapSize};

/// Reads ancestors at any depth, disabled or not.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    transforms:
        Query<'w, 's, AnyOf<(&'static Transform, &'static GlobalTransform)>, Allow<Disabled>>,
    names: Query<'w, 's, AnyOf<(&'static SightMap, &'static OnMap)>, Allow<Disabled>>,
    worlds: Query<'w, 's, &'static SightWorld, Allow<Disabled>>,
    #[cfg(feature = "tilemap")]
    loaded_levels: Query<'w, 's, (), (With<TilemapAnchor>, Without<TilemapSize>, Allow<Disabled>)>,
    #[cfg(feature = "tilemap")]
    tiles: Query<'w, 's, (&'static TilePos, Option<&'static TilemapId>), Allow<Disabled>>,
}

/// What the ancestors of an entity say about the world that it is part of.
pub(crate) struct WorldLineage<'a> {
    /// The outermost entity with a `SightWorld`.
    pub root: Entity,
    /// The level that the entity is in: one that a loader made, or else the child of the root.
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
        let mut marker = entity;
        let mut steps = 0_u64;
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
        let spaces = self.upwards(entity).filter_map(|ancestor| self.names.get(ancestor).ok()?.0);
        spaces
            .map(|map| map.name.as_str())
            .reduce(|nearer, further| if nearer.is_empty() { further } else { nearer })
    }

    /// The nearest ancestor that has a `SightMap`.
    pub fn holder_above(&self, entity: Entity) -> Option<Entity> {
        self.upwards(entity).skip(1).find(|&ancestor| self.is_holder(ancestor))
    }

    pub fn is_holder(&self, entity: Entity) -> bool {
        self.names.get(entity).is_ok_and(|(map, _)| map.is_some())
    }

    /// The entity's own `OnMap`.
    pub fn on_map(&self, entity: Entity) -> Option<&str> {
        Some(&self.names.get(entity).ok()?.1?.0)
    }

    /// The name that the nearest `OnMap` or map above an entity gives it, whether or not that is present.
    pub fn chosen_name(&self, entity: Entity) -> Option<&str> {
        let chooser = self.upwards(entity).find(|&ancestor| self.names.contains(ancestor))?;
        let of_world = || self.world_of(chooser).map(|lineage| lineage.world_name);
        self.on_map(chooser).or_else(of_world).or_else(|| self.layer_name(chooser))
    }

    /// The entity's own `TilePos` as it is now.
    #[cfg(feature = "tilemap")]
    pub fn tile_position(&self, entity: Entity) -> Option<TilePosition> {
        let (tile, tilemap) = self.tiles.get(entity).ok()?;
        Some(TilePosition { tile: tile.into(), layer: tilemap.map(|tilemap| tilemap.0) })
    }

    #[cfg(not(feature = "tilemap"))]
    pub fn tile_position(&self, _: Entity) -> Option<TilePosition> {
        None
    }

    pub fn has_transform(&self, entity: Entity) -> bool {
        self.transforms.contains(entity)
    }

    /// The entity or its nearest ancestor that anchors tilemaps and is none itself, as a map of
    /// bevy_ecs_tiled does. All the tilemaps under it are layers of one map, wherever they lie.
    #[cfg(feature = "tilemap")]
    pub fn loaded_level(&self, entity: Entity) -> Option<Entity> {
        self.upwards(entity).find(|&ancestor| self.loaded_levels.contains(ancestor))
    }

    #[cfg(not(feature = "tilemap"))]
    pub fn loaded_level(&self, _: Entity) -> Option<Entity> {
        None
    }

    /// The world that the entity is part of, if it or an ancestor has a `SightWorld`.
    pub fn world_of(&self, entity: Entity) -> Option<WorldLineage<'_>> {
        if self.worlds.is_empty() {
            return None;
        }
        let line: SmallVec<[_; 8]> = self.upwards(entity).collect();
        let depth = line.iter().rposition(|&ancestor| self.worlds.contains(ancestor))?;
        let worlds = line.iter().filter_map(|&ancestor| self.worlds.get(ancestor).ok());
        let spaces = line[..depth].iter().filter_map(|&ancestor| self.names.get(ancestor).ok()?.0);
        let world_name =
            worlds.clone().map(|world| world.name.as_str()).find(|name| !name.is_empty());
        let loaded_level = self.loaded_level(entity).filter(|level| line[..depth].contains(level));
        Some(WorldLineage {
            root: line[depth],
            branch: loaded_level.unwrap_or(line[depth.saturating_sub(1)]),
            world_name: world_name.or_else(|| self.layer_name(line[depth])).unwrap_or_default(),
            is_open: worlds.take(1).any(|nearest| nearest.open_when_unloaded),
            map_name: spaces.map(|map| map.name.as_str()).find(|name| !name.is_empty()),
        })
    }

    /// The transform of an entity in the space of one of its ancestors.
    pub fn transform_in(&self, ancestor: Entity, entity: Entity) -> Affine3A {
        let between = self.upwards(entity).take_while(|&other| other != ancestor);
        between.fold(Affine3A::IDENTITY, |inner, link| {
            self.transform_under(Affine3A::IDENTITY, link) * inner
        })
    }

    /// The map that the entity puts its descendants on, if it decides that itself. `Some(None)` is
    /// a map that is absent.
    pub fn map_for_descendants(
        &self,
        entity: Entity,
        spaces: &Spaces,
    ) -> Option<Option<MapOrWorld>> {
        let names = self.names.get(entity).ok();
        if let Some((_, Some(OnMap(name)))) = names {
            return Some(spaces.named(name));
        }
        if let Some(chunk) = spaces.layers.get(&entity).filter(|layer| layer.world.is_some()) {
            return Some(spaces.map_of_layer(chunk).map(|map| spaces.just(map)));
        }
        names?;
        let Some(lineage) = self.world_of(entity) else {
            return Some(spaces.named(self.layer_name(entity)?));
        };
        let world = || spaces.world_named(lineage.world_name).map(MapOrWorld::whole);
        let held = spaces.held_by(entity).or_else(world);
        // A root whose levels are all in worlds of other names leaves the choice to the position.
        let has_other_worlds = || {
            spaces.iter().any(|(_, space)| space.world().is_some_and(|world| world.root == entity))
        };
        (held.is_some() || !has_other_worlds()).then_some(held)
    }
}
