//! Finds the path on which a noise loses least on its way to each hearer.
//!
//! The *cost* of a path is the loudness that it takes off the noise: its length in tiles, plus the muffling of each
//! door that it goes through. All points here are on the ground, where the centres of neighbouring cells are 1 apart.
//!
//! | File | Job |
//! |---|---|
//! | `ear.rs` | An [`Ear`] is a point to find a path to, and holds the best cost so far. |
//! | `search.rs` | Runs A* among the corners of one space. |
//! | `corners.rs` | Lists the corners at which a path can bend. |
//! | `sweep.rs` | Limits the search to the corners that are in view of each other. |
//! | `loss.rs` | Measures the muffling along one straight line. |
//! | `storeys.rs` | Joins the paths of several searches through stairwells and floors. |
//!
//! This file places a noise and its ears, and starts the search.

mod corners;
mod ear;
mod loss;
mod search;
mod storeys;
mod sweep;

use bevy::prelude::*;

use super::{Hearer, Noise};
use crate::{
    sight::{Sight, SightError},
    space::{MapPoint, SpaceId},
};

pub(super) use ear::Ear;
pub(super) use search::PathSearch;

/// The most cells along one axis that a distance of one tile can cross. On hexes that is 2 / √3, here rounded up.
pub(super) const MAX_CELLS_PER_TILE: f32 = 1.16;

/// A path bends only at points that are at least this far inside the map, in tiles.
///
/// The corner of a hex at the edge of a map lies on the border itself, where rounding must not decide.
const MAP_BORDER_MARGIN: f32 = 0.003;

/// A noise whose space and position are known.
pub(crate) struct PlacedNoise {
    pub space: SpaceId,
    pub position: MapPoint,
    /// The loudness in tiles.
    pub loudness: f32,
    pub maker: Option<Entity>,
}

impl Sight<'_, '_> {
    /// Works out the space and the position of a noise, and its loudness in the tiles of that space.
    pub(crate) fn place_noise(&self, noise: &Noise) -> Result<PlacedNoise, SightError> {
        let maker_pose = noise.maker.and_then(|maker| self.inspector.pose(maker));
        let (space, position) = self.stand_at(maker_pose.map(|pose| pose.space), noise.place())?;

        let layout = self.environment.of(space).layout;
        let loudness = noise.loudness.in_tiles(layout, "").map_err(|_| SightError::BadLength)?;
        Ok(PlacedNoise { space, position, loudness, maker: noise.maker })
    }

    /// Adds an ear for a hearer. On a map that wraps, each nearby copy of the hearer gets an ear.
    ///
    /// The point of an ear is on the ground of the noise's storey, even if the hearer is on another storey.
    pub(super) fn add_ears(
        &self,
        noise: &PlacedNoise,
        entity: Entity,
        hearer: &Hearer,
        ears: &mut Vec<Ear>,
    ) {
        let layout = self.environment.of(noise.space).layout;
        let spaces = &self.environment.spaces;
        let storey_offset = spaces.offset_between(hearer.space, noise.space).unwrap_or_default();
        let position = hearer.position.shifted(storey_offset);

        for lap in layout.laps_towards(position.cell, noise.position.cell) {
            let point = layout.lattice().to_ground(position.shifted(lap).point);
            let mut ear = Ear::new(point, Some(entity.index()), noise.loudness - hearer.threshold);
            ear.storey = spaces[hearer.space].stack.own;
            ears.push(ear);
        }
    }

    /// Finds the best path from a noise to each ear, and writes its cost into that ear.
    pub(super) fn find_paths(
        &self,
        noise: &PlacedNoise,
        ears: &mut [Ear],
        search: &mut PathSearch,
    ) {
        let space = &self.environment.spaces[noise.space];
        if space.stack.has_others() {
            self.find_paths_between_storeys(noise, ears, search);
        } else {
            let source = space.layout.lattice().to_ground(noise.position.point);
            self.find_paths_in_space(noise.space, source, noise.maker, ears, search);
        }
    }

    /// Finds the best path from `source` to each ear. All of them are on the ground of `space`.
    fn find_paths_in_space(
        &self,
        space: SpaceId,
        source: Vec2,
        maker: Option<Entity>,
        ears: &mut [Ear],
        search: &mut PathSearch,
    ) {
        let around = self.environment.of(space);
        let lattice = around.layout.lattice();

        // The walls of a map that wraps end where its stored copies do.
        let is_on_map = |point| {
            let tile = around.layout.shape().tile_at(lattice.cell_at(lattice.lift(point)));
            around.layout.tiles_with_laps().contains(tile)
        };
        let is_well_on_map = |point: Vec2| {
            [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
                .into_iter()
                .all(|side| is_on_map(point + side * MAP_BORDER_MARGIN))
        };

        // A wall that runs to the edge of a map must not let noise round its end.
        let must_stay_on_map = is_on_map(source);
        let may_bend_at = |point| !must_stay_on_map || is_well_on_map(point);
        search.run(&around.obstacles, source, maker.map(Entity::index), ears, &may_bend_at);
    }
}
