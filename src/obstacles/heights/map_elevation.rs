//! The ground of a whole map, with no entity for each tile.

use bevy::prelude::*;

use super::check_height;
use crate::{
    obstacles::{
        containers::TileValues,
        stamping::{GridSite, GridSource},
    },
    space::{Footprint, SightMap},
    support::warnings::Warnings,
};

/// The height of the ground on every tile of a map, in tiles, with no entity each.
///
/// It goes on the map's entity, and has the map's size. Where a tile also has an
/// [`Elevation`](crate::Elevation), the higher counts. No height may be below 0.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::MapElevation;
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// let hills = |tile: UVec2| 2.0 + (tile.x as f32 / 5.0).sin() + (tile.y as f32 / 7.0).cos();
/// commands.entity(tilemap).insert(MapElevation::from_fn(uvec2(64, 64), hills));
/// # }
/// ```
#[doc(alias = "heightmap")]
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct MapElevation {
    heights: TileValues<f32>,
}

impl MapElevation {
    /// Flat ground at 0, on a map of this size.
    pub fn new(size: UVec2) -> Self {
        Self::from_fn(size, |_| 0.0)
    }

    /// Gives each tile the height that `height_of` returns for it.
    pub fn from_fn(size: UVec2, height_of: impl FnMut(UVec2) -> f32) -> Self {
        Self { heights: TileValues::from_fn(size, height_of) }
    }

    /// The height of a tile's ground, or `None` off the map.
    pub fn get(&self, tile: impl Into<UVec2>) -> Option<f32> {
        self.heights.get(tile.into())
    }

    /// Sets the height of a tile's ground. Does nothing off the map.
    pub fn set(&mut self, tile: impl Into<UVec2>, height: f32) {
        if let Some(old) = self.heights.get_mut(tile.into()) {
            *old = height;
        }
    }
}

impl GridSource for MapElevation {
    type Stamped = TileValues<f32>;

    const WITH_NO_MAP: &str = "MapElevation but no MapGrid or tilemap";
    const OF_ANOTHER_SIZE: &str = "MapElevation of another size than its map";

    fn size(&self) -> UVec2 {
        self.heights.size
    }

    fn nothing_stamped(footprint: Footprint) -> Self::Stamped {
        TileValues::from_fn(footprint.size, |_| 0.0)
    }

    fn restamp(&self, stamped: &mut Self::Stamped, site: GridSite, warnings: &mut Warnings) {
        let GridSite { holder, footprint, root, obstacles, .. } = site;
        stamped.follow(&self.heights, |tile, height| {
            const FAULT: &str = "a negative or non-finite height in its MapElevation";
            const CONSEQUENCE: &str = "such a tile is at 0. For a pit, raise all the other ground";
            let height = match check_height(FAULT, height) {
                Ok(height) => height,
                Err(fault) => {
                    // The chunks of a world all come from one generator, so one warning is for them
                    // all.
                    warnings.report_for_group(root, holder, fault, CONSEQUENCE);
                    0.0
                }
            };
            if obstacles.has_room_on(footprint.cell_of(tile)) {
                obstacles.set_grid_elevation(holder, footprint, tile, height);
            }
        });
    }
}
