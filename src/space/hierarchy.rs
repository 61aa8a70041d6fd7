//! Reads what an entity inherits from its ancestors: its transform, its map and its world.
//!
//! Sight can be updated before Bevy has propagated transforms, so they are worked out here.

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
    /// The level that the entity is in: one that a loader made, or else the child of the root that it is under.
    pub branch: Entity,
    pub world_name: &'a str,
    /// The `open_when_unloaded` of the nearest `SightWorld`.
    pub is_open: bool,
    /// The name that a `SightMap` below the root gives.
    pub map_name: Option<&'a str>,
}

impl Hierarchy<'_, '_> {
    /// The entity, then its ancestors. The walk ends even if the parents form a cycle.
    pub fn upwards(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        // Brent's algorithm: a marker jumps forward at each power of two, so a cycle must meet it.
        let mut marker = entity;
        let mut steps = 0_u64;
        std::iter::successors(Some(entity), move |&child| {
            steps += 1;
            if steps.is_power_of_two() {
                marker = child;
            }
            let parent = self.parents.get(child).ok()?.parent();
            if parent == marker { None } else { Some(parent) }
        })
    }

    /// Whether `entity` is `ancestor` or one of its descendants.
    pub(super) fn is_at_or_under(&self, ancestor: Entity, entity: Entity) -> bool {
        self.upwards(entity).any(|above| above == ancestor)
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

    /// The world transform of an entity whose parent has the world transform `parent`.
    pub fn transform_under(&self, parent: Affine3A, entity: Entity) -> Affine3A {
        match self.transforms.get(entity) {
            Ok((Some(local), _)) => parent * local.compute_affine(),
            Ok((None, Some(global))) => global.affine(),
            _ => parent,
        }
    }

    /// The name of the map that the entity is part of, if it or an ancestor has a `SightMap`.
    /// The nearest name that is not empty wins.
    pub fn layer_name(&self, entity: Entity) -> Option<&str> {
        let mut name = None;
        for map in self.upwards(entity).filter_map(|ancestor| self.sight_map(ancestor)) {
            if !map.name.is_empty() {
                return Some(&map.name);
            }
            name = Some("");
        }
        name
    }

    fn sight_map(&self, entity: Entity) -> Option<&SightMap> {
        let (map, _) = self.names.get(entity).ok()?;
        map
    }

    /// The nearest ancestor that has a `SightMap`.
    pub fn holder_above(&self, entity: Entity) -> Option<Entity> {
        self.upwards(entity).skip(1).find(|&ancestor| self.is_holder(ancestor))
    }

    /// Whether the entity itself has a `SightMap`.
    pub fn is_holder(&self, entity: Entity) -> bool {
        self.sight_map(entity).is_some()
    }

    /// The entity's own `OnMap`.
    pub fn on_map(&self, entity: Entity) -> Option<&str> {
        let (_, on_map) = self.names.get(entity).ok()?;
        on_map.map(|OnMap(name)| name.as_str())
    }

    /// The name that the nearest `OnMap` or map above an entity gives it, whether or not that is present.
    pub fn chosen_name(&self, entity: Entity) -> Option<&str> {
        let chooser = self.upwards(entity).find(|&ancestor| self.names.contains(ancestor))?;
        if let Some(name) = self.on_map(chooser) {
            return Some(name);
        }
        match self.world_of(chooser) {
            Some(lineage) => Some(lineage.world_name),
            None => self.layer_name(chooser),
        }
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
        let ancestors: SmallVec<[_; 8]> = self.upwards(entity).collect();
        let root_index = ancestors.iter().rposition(|&ancestor| self.worlds.contains(ancestor))?;
        let root = ancestors[root_index];
        let below_root = &ancestors[..root_index];

        let branch = match self.loaded_level(entity) {
            Some(level) if below_root.contains(&level) => level,
            _ => below_root.last().copied().unwrap_or(root),
        };

        let mut worlds = ancestors.iter().filter_map(|&ancestor| self.worlds.get(ancestor).ok());
        let nearest_world = worlds.clone().next()?;
        let world_name = match worlds.find(|world| !world.name.is_empty()) {
            Some(world) => world.name.as_str(),
            None => self.layer_name(root).unwrap_or_default(),
        };

        let maps = below_root.iter().filter_map(|&ancestor| self.sight_map(ancestor));
        let map_name = maps.map(|map| map.name.as_str()).find(|name| !name.is_empty());

        let is_open = nearest_world.open_when_unloaded;
        Some(WorldLineage { root, branch, world_name, is_open, map_name })
    }

    /// The transform of an entity in the local space of one of its ancestors.
    pub fn transform_in(&self, ancestor: Entity, entity: Entity) -> Affine3A {
        let mut transform = Affine3A::IDENTITY;
        for link in self.upwards(entity) {
            if link == ancestor {
                break;
            }
            transform = self.transform_under(Affine3A::IDENTITY, link) * transform;
        }
        transform
    }

    /// The map or world that the entity puts its descendants on.
    ///
    /// Returns `None` if the entity does not decide that, and `Some(None)` if it names a map that is absent.
    pub fn map_for_descendants(
        &self,
        entity: Entity,
        spaces: &Spaces,
    ) -> Option<Option<MapOrWorld>> {
        if let Some(name) = self.on_map(entity) {
            return Some(spaces.named(name));
        }
        if let Some(layer) = spaces.layers.get(&entity)
            && layer.world.is_some()
        {
            return Some(spaces.map_of_layer(layer).map(|map| spaces.scope_of_map(map)));
        }
        if !self.is_holder(entity) {
            return None;
        }
        let Some(lineage) = self.world_of(entity) else {
            return Some(spaces.named(self.layer_name(entity)?));
        };

        let whole_world = || spaces.world_named(lineage.world_name).map(MapOrWorld::whole);
        if let Some(held) = spaces.held_by(entity).or_else(whole_world) {
            return Some(Some(held));
        }
        // A root whose levels are all in worlds of other names leaves the choice to the position.
        let has_other_worlds =
            spaces.iter().any(|(_, space)| space.world().is_some_and(|world| world.root == entity));
        if has_other_worlds { None } else { Some(None) }
    }
}
