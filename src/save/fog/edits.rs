//! The edits that still wait for their map.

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
    reveals: bool,
}

/// Each `f32` is written as its bits, since an infinite radius is no number in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum SavedArea {
    All,
    Rect([u32; 2], [u32; 2]),
    Circle([u32; 2], u32),
    Tiles(Vec<[u32; 2]>),
    Positions(Vec<[u32; 2]>),
    AroundInTiles([u32; 2], u32),
    AroundInWorld([u32; 2], u32),
    /// These three are in the cells of the world that the edit names.
    WorldRect([i32; 2], [i32; 2]),
    WorldCircle([i32; 2], u32),
    WorldCells(Vec<[i32; 2]>),
}

impl From<&Edit> for SavedEdit {
    fn from(edit: &Edit) -> Self {
        let bits = |position: &Vec2| position.to_array().map(f32::to_bits);
        let cells: Vec<_> =
            edit.area.tiles().filter_map(|tile| Some(tile.world_cell()?.to_array())).collect();
        let area = match &edit.area {
            Area::All => SavedArea::All,
            Area::Rect(..) if cells.len() == 2 => SavedArea::WorldRect(cells[0], cells[1]),
            Area::Circle(_, radius) if !cells.is_empty() => {
                SavedArea::WorldCircle(cells[0], radius.to_bits())
            }
            Area::Tiles(_) if !cells.is_empty() => SavedArea::WorldCells(cells),
            Area::Rect(first, last) => SavedArea::Rect(first.to_array(), last.to_array()),
            Area::Circle(centre, radius) => SavedArea::Circle(centre.to_array(), radius.to_bits()),
            Area::Tiles(tiles) => {
                SavedArea::Tiles(tiles.iter().map(|tile| tile.to_array()).collect())
            }
            Area::Positions(positions) => {
                SavedArea::Positions(positions.iter().map(bits).collect())
            }
            Area::Around(centre, Length::Tiles(radius)) => {
                SavedArea::AroundInTiles(bits(centre), radius.to_bits())
            }
            Area::Around(centre, Length::World(radius)) => {
                SavedArea::AroundInWorld(bits(centre), radius.to_bits())
            }
        };
        Self { map: edit.map.clone(), team: edit.team.map(TeamNumber), area, reveals: edit.reveals }
    }
}

impl From<SavedEdit> for Edit {
    fn from(edit: SavedEdit) -> Self {
        let position = |bits: [u32; 2]| Vec2::from(bits.map(f32::from_bits));
        let in_world = |cell: [i32; 2]| {
            let cell = IVec2::from(cell)
                .clamp(-IVec2::splat(MAX_COORDINATE), IVec2::splat(MAX_COORDINATE));
            TileNamer::new(edit.map.as_deref().unwrap_or_default(), true).tile(UVec2::ZERO, cell)
        };
        let area = match edit.area {
            SavedArea::All => Area::All,
            SavedArea::WorldRect(first, last) => Area::Rect(in_world(first), in_world(last)),
            SavedArea::WorldCircle(centre, radius) => {
                Area::Circle(in_world(centre), f32::from_bits(radius))
            }
            SavedArea::WorldCells(cells) => Area::Tiles(cells.into_iter().map(in_world).collect()),
            SavedArea::Rect(first, last) => Area::Rect(first.into(), last.into()),
            SavedArea::Circle(centre, radius) => {
                Area::Circle(centre.into(), f32::from_bits(radius))
            }
            SavedArea::Tiles(tiles) => Area::Tiles(tiles.into_iter().map(MapTile::from).collect()),
            SavedArea::Positions(positions) => {
                Area::Positions(positions.into_iter().map(position).collect())
            }
            SavedArea::AroundInTiles(centre, radius) => {
                Area::Around(position(centre), Length::Tiles(f32::from_bits(radius)))
            }
            SavedArea::AroundInWorld(centre, radius) => {
                Area::Around(position(centre), Length::World(f32::from_bits(radius)))
            }
        };
        let is_world = area.tiles().any(|tile| tile.world_cell().is_some());
        Self {
            map: edit.map,
            is_world,
            floor: None,
            team: edit.team.map(|team| team.0),
            area,
            reveals: edit.reveals,
            charted: None,
        }
    }
}
