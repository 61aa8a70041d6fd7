//! The saved form of the reveals and forgets that still wait for their map.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    geometry::MAX_COORDINATE,
    knowledge::{Area, Edit},
    save::values::TeamNumber,
    space::{Length, MapTile, TileNamer},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedEdit {
    map: Option<String>,
    team: Option<TeamNumber>,
    area: SavedArea,
    /// Whether the edit reveals its area. Otherwise it forgets the area.
    reveals: bool,
}

/// The saved form of an [`Area`].
///
/// Each radius and each position is written as the bits of its `f32`s, since an infinite radius is no number in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum SavedArea {
    All,
    /// The first tile and the last tile.
    Rect([u32; 2], [u32; 2]),
    /// The centre tile and the radius.
    Circle([u32; 2], u32),
    Tiles(Vec<[u32; 2]>),
    Positions(Vec<[u32; 2]>),
    /// A position, and a radius in tiles.
    AroundInTiles([u32; 2], u32),
    /// A position, and a radius in world units.
    AroundInWorld([u32; 2], u32),
    /// This and the two variants below are in the cells of the world that the edit names.
    WorldRect([i32; 2], [i32; 2]),
    WorldCircle([i32; 2], u32),
    WorldCells(Vec<[i32; 2]>),
}

impl SavedArea {
    fn new(area: &Area) -> Self {
        let bits = |position: &Vec2| position.to_array().map(f32::to_bits);
        // This is empty unless the area is given by the tiles of a world.
        let cells: Vec<_> =
            area.tiles().filter_map(|tile| Some(tile.world_cell()?.to_array())).collect();

        match area {
            Area::All => Self::All,
            Area::Rect(..) if cells.len() == 2 => Self::WorldRect(cells[0], cells[1]),
            Area::Rect(first, last) => Self::Rect(first.to_array(), last.to_array()),
            Area::Circle(_, radius) if !cells.is_empty() => {
                Self::WorldCircle(cells[0], radius.to_bits())
            }
            Area::Circle(centre, radius) => Self::Circle(centre.to_array(), radius.to_bits()),
            Area::Tiles(_) if !cells.is_empty() => Self::WorldCells(cells),
            Area::Tiles(tiles) => Self::Tiles(tiles.iter().map(|tile| tile.to_array()).collect()),
            Area::Positions(positions) => Self::Positions(positions.iter().map(bits).collect()),
            Area::Around(centre, Length::Tiles(radius)) => {
                Self::AroundInTiles(bits(centre), radius.to_bits())
            }
            Area::Around(centre, Length::World(radius)) => {
                Self::AroundInWorld(bits(centre), radius.to_bits())
            }
        }
    }

    /// `world` is the name of the world that any cells are in.
    fn into_area(self, world: &str) -> Area {
        let position = |bits: [u32; 2]| Vec2::from(bits.map(f32::from_bits));
        let world_tile = |cell: [i32; 2]| {
            let limit = IVec2::splat(MAX_COORDINATE);
            TileNamer::new(world, true).tile(UVec2::ZERO, IVec2::from(cell).clamp(-limit, limit))
        };

        match self {
            Self::All => Area::All,
            Self::Rect(first, last) => Area::Rect(first.into(), last.into()),
            Self::Circle(centre, radius) => Area::Circle(centre.into(), f32::from_bits(radius)),
            Self::Tiles(tiles) => Area::Tiles(tiles.into_iter().map(MapTile::from).collect()),
            Self::Positions(positions) => {
                Area::Positions(positions.into_iter().map(position).collect())
            }
            Self::AroundInTiles(centre, radius) => {
                Area::Around(position(centre), Length::Tiles(f32::from_bits(radius)))
            }
            Self::AroundInWorld(centre, radius) => {
                Area::Around(position(centre), Length::World(f32::from_bits(radius)))
            }
            Self::WorldRect(first, last) => Area::Rect(world_tile(first), world_tile(last)),
            Self::WorldCircle(centre, radius) => {
                Area::Circle(world_tile(centre), f32::from_bits(radius))
            }
            Self::WorldCells(cells) => Area::Tiles(cells.into_iter().map(world_tile).collect()),
        }
    }
}

impl From<&Edit> for SavedEdit {
    fn from(edit: &Edit) -> Self {
        Self {
            map: edit.map.clone(),
            team: edit.team.map(TeamNumber),
            area: SavedArea::new(&edit.area),
            reveals: edit.reveals,
        }
    }
}

impl From<SavedEdit> for Edit {
    fn from(edit: SavedEdit) -> Self {
        let area = edit.area.into_area(edit.map.as_deref().unwrap_or_default());
        let is_world = area.tiles().any(|tile| tile.world_cell().is_some());
        Self {
            map: edit.map,
            is_world,
            floor: None,
            team: edit.team.map(|team| team.0),
            area,
            reveals: edit.reveals,
            // This is saved with the terrain, which came in a later version.
            charted: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_area_is_saved_again_as_it_was_loaded() {
        let endless = f32::INFINITY.to_bits();
        let position = [1.5_f32.to_bits(), (-2.0_f32).to_bits()];
        for saved in [
            SavedArea::All,
            SavedArea::Rect([1, 2], [3, 4]),
            SavedArea::Circle([1, 2], endless),
            SavedArea::Tiles(vec![[1, 2]]),
            SavedArea::Positions(vec![position]),
            SavedArea::AroundInTiles(position, endless),
            SavedArea::AroundInWorld(position, endless),
            SavedArea::WorldRect([-1, -2], [3, 4]),
            SavedArea::WorldCircle([-1, 2], endless),
            SavedArea::WorldCells(vec![[-1, 2]]),
        ] {
            assert_eq!(SavedArea::new(&saved.clone().into_area("vale")), saved);
        }
    }
}
