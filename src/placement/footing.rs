//! The tile that an entity stands on by its own `TilePos`, or by that of an ancestor.

use bevy::{math::Affine3A, prelude::*};

use crate::space::{MapOrWorld, Spaces, TilePosition};

/// A tile that places an entity, and with it the entity's descendants.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Footing {
    pub position: TilePosition,
    /// The world position of the tile, if its layer is known. Else the position of the entity's transform, if any.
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
            Some(layer) => {
                let centre = layer.layout.point_on(position.tile);
                centre.map(|centre| layer.layout.to_world(centre.point))
            }
            None => translation,
        };
        Self { position, world, anchor: translation.unwrap_or_default() }
    }

    /// The map of the tile's layer.
    ///
    /// Returns `None` if the tile has no layer or that is part of no map, and `Some(None)` if the layer is absent.
    pub fn map(&self, spaces: &Spaces) -> Option<Option<MapOrWorld>> {
        let layer_entity = self.position.layer?;
        let Some(layer) = spaces.layers.get(&layer_entity) else { return Some(None) };
        let map = spaces.map_of_layer(layer)?;
        Some(Some(spaces.scope_of_map(map)))
    }

    /// The centre of the tile, as a point in the space of `scope`. Returns `None` if the tile is too far away.
    pub fn point_on(&self, scope: MapOrWorld, spaces: &Spaces) -> Option<Vec2> {
        let layer = self.position.layer.and_then(|layer| spaces.layers.get(&layer));
        if layer.is_none_or(|layer| layer.layout.lines_up_with(spaces.layout_of(scope))) {
            return Some(spaces.point_on(scope, self.position.tile)?.point);
        }
        Some(spaces[scope.space].layout.to_lattice(self.world?))
    }
}
