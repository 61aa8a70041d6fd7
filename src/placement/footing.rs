//! The tile that an entity stands on by its own `TilePos`, or by that of an ancestor.

use bevy::{math::Affine3A, prelude::*};

use crate::space::{MapOrWorld, Spaces, TilePosition};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Footing {
    pub position: TilePosition,
    /// Where it is in the world: at its tile if that is of a tilemap, and else at its transform if it has one.
    pub world: Option<Vec2>,
    /// Where the transform of the entity with the tile is. A descendant stands as far from the tile as
    /// its own transform is from here.
    pub anchor: Vec2,
}

impl Footing {
    pub fn new(position: TilePosition, transform: Option<Affine3A>, spaces: &Spaces) -> Self {
        let translation =
            transform.map(|transform| spaces.plane.project(transform.translation.into()));
        let world = match position.layer.and_then(|layer| spaces.layers.get(&layer)) {
            Some(layer) => layer
                .layout
                .point_on(position.tile)
                .map(|centre| layer.layout.to_world(centre.point)),
            None => translation,
        };
        Self { position, world, anchor: translation.unwrap_or_default() }
    }

    /// The map of its tilemap, if that is part of one. `Some(None)` is a tilemap that is absent.
    pub fn map(&self, spaces: &Spaces) -> Option<Option<MapOrWorld>> {
        let Some(layer) = spaces.layers.get(&self.position.layer?) else { return Some(None) };
        Some(Some(spaces.just(spaces.map_of_layer(layer)?)))
    }

    /// The point of a space that it stands on. It is `None` if that is out of reach.
    pub fn point_on(&self, scope: MapOrWorld, spaces: &Spaces) -> Option<Vec2> {
        let layer = self.position.layer.and_then(|layer| spaces.layers.get(&layer));
        if layer.is_none_or(|layer| layer.layout.lines_up_with(spaces.layout_of(scope))) {
            return Some(spaces.point_on(scope, self.position.tile)?.point);
        }
        Some(spaces[scope.space].layout.to_lattice(self.world?))
    }
}
