//! A set of tiles that a game edits or asks about.
//!
//! This file finds out which map each part of an [`Area`] is on. `canvas.rs` turns such a part into cells, and
//! `query.rs` does both for the queries of `Sight`.

mod canvas;
mod query;

use bevy::prelude::*;

use super::{FogScope, atlas::Atlas};
use crate::{
    geometry::MAX_COORDINATE,
    space::{GridShape, Length, MapTile, TileNamer},
};

pub(super) use canvas::Canvas;

/// Tiles to [reveal](crate::Explored::reveal), [forget](crate::Explored::forget) or ask about, whatever the
/// walls. What lies off the map is left out.
///
/// A [`MapTile`] that a query returned is on its own map. A bare one, such as `uvec2(3, 4).into()`, is on the map
/// of the edit.
///
/// In a [world](crate::SightWorld) an area crosses seams, and covers ground that is not loaded too.
/// There the bare tile (0, 0) is the one at the world's entity, unless the edit names one chunk.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Area {
    /// The whole map. In a world, it reveals each map that is loaded or known by name.
    All,
    /// The tiles between two corners, both included. A bare corner is on the map of the other.
    Rect(MapTile, MapTile),
    /// The tiles within a radius, in tiles, of one tile. A negative or NaN radius holds none.
    Circle(MapTile, f32),
    /// Any set of tiles.
    Tiles(Vec<MapTile>),
    /// The tiles under some world positions.
    Positions(Vec<Vec2>),
    /// The tiles within a distance of the one under a world position.
    Around(Vec2, Length),
}

/// Converts a tile to signed coordinates, which are limited so that sums of them do not overflow.
fn signed(tile: UVec2) -> IVec2 {
    tile.min(UVec2::splat(MAX_COORDINATE as u32)).as_ivec2()
}

/// Puts a bare tile on the map of `other`. A tile that names its own map is returned as it is.
fn on_map_of(tile: MapTile, other: MapTile, shape_of_world: impl Fn(&str) -> GridShape) -> MapTile {
    if tile.space_name().is_some() {
        return tile;
    }
    let Some(name) = other.space_name() else { return tile };

    let shape = shape_of_world(name);
    let cell = other
        .world_cell()
        .map(|cell| shape.cell_at(shape.tile_at(cell) + signed(*tile) - signed(*other)));
    TileNamer::new(name, cell.is_some()).tile(*tile, cell.unwrap_or_default())
}

/// Groups tiles by the map or the world that they name, in the order in which those first appear.
fn group_by_map(tiles: Vec<MapTile>) -> Vec<(FogScope<'static>, Area)> {
    let mut groups = Vec::<(FogScope, Vec<MapTile>)>::new();
    for tile in tiles {
        let scope = FogScope::from(tile);
        match groups.iter_mut().rfind(|(known, _)| *known == scope) {
            Some((_, group)) => group.push(tile),
            None => groups.push((scope, vec![tile])),
        }
    }
    groups.into_iter().map(|(scope, tiles)| (scope, Area::Tiles(tiles))).collect()
}

impl Area {
    /// Whether its tiles depend on where the maps lie.
    pub(super) fn is_by_position(&self) -> bool {
        matches!(self, Self::Positions(_) | Self::Around(..))
    }

    /// The tiles that define the area: its corners, its centre or its list.
    pub(crate) fn tiles(&self) -> impl Iterator<Item = MapTile> {
        let (own, listed) = match self {
            Self::Rect(a, b) => ([Some(*a), Some(*b)], &[][..]),
            Self::Circle(centre, _) => ([Some(*centre), None], &[][..]),
            Self::Tiles(tiles) => ([None; 2], &tiles[..]),
            _ => ([None; 2], &[][..]),
        };
        own.into_iter().flatten().chain(listed.iter().copied())
    }

    /// Splits the area into a part for each map or world that its tiles name. Bare tiles make a part that names none.
    pub(super) fn split_by_map(self, atlas: &Atlas) -> Vec<(FogScope<'static>, Self)> {
        match self {
            Self::Tiles(tiles) => group_by_map(tiles),
            Self::Circle(centre, _) => vec![(centre.into(), self)],
            Self::Rect(a, b) => {
                let shape_of = |name: &str| atlas.shape_of_world(name);
                let first = on_map_of(a, b, shape_of);
                let second = on_map_of(b, a, shape_of);
                if FogScope::from(first) != FogScope::from(second) {
                    warn_once!(
                        "The corners of an `Area::Rect` are not on one map, so it has no tiles."
                    );
                    return Vec::new();
                }
                vec![(first.into(), Self::Rect(first, second))]
            }
            Self::All | Self::Positions(_) | Self::Around(..) => vec![(default(), self)],
        }
    }
}
