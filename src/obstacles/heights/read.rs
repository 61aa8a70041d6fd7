//! Reads the components that give heights.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use super::{Elevation, EyeHeight, Height, HighGround};
use crate::{
    geometry::USUAL_HEIGHT,
    obstacles::{
        Obstacles,
        stamping::{Site, TileObstacle},
    },
    placement::CoveredTiles,
    space::{PerSpace, Spaces},
    support::warnings::{Fault, Warnings, check_amount},
};

/// Greater heights are cut to this, which clears anything and cannot overflow.
const GREATEST_HEIGHT: f32 = 1e6;

const BAD_HEIGHT: &str = "a negative or non-finite Height";

/// Fails with `fault` if a height is negative or not finite. Otherwise returns it, cut to
/// [`GREATEST_HEIGHT`].
pub(crate) fn check_height(fault: &'static str, height: f32) -> Result<f32, Fault> {
    check_amount(fault, height).map(|height| height.min(GREATEST_HEIGHT))
}

/// How high an observer, a light or a target is.
#[derive(QueryData)]
pub(crate) struct Stature {
    height: Option<&'static Height>,
    eye: Option<&'static EyeHeight>,
}

impl StatureItem<'_, '_> {
    #[inline]
    pub fn top(&self) -> Result<f32, Fault> {
        match self.height {
            Some(height) => check_height(BAD_HEIGHT, height.0),
            None => Ok(USUAL_HEIGHT),
        }
    }

    #[inline]
    pub fn eye(&self) -> Result<f32, Fault> {
        match self.eye {
            Some(eye) => check_height("a negative or non-finite EyeHeight", eye.0),
            None => self.top(),
        }
    }
}

/// The height of a wall or a shape, if it is low. With a bad value it has full height, so that
/// nothing hidden shows.
pub(in crate::obstacles) fn obstacle_height(
    entity: Entity,
    height: Option<&Height>,
    warnings: &mut Warnings,
) -> Option<f32> {
    warnings.accept(entity, check_height(BAD_HEIGHT, height?.0), "it blocks at every height")
}

impl TileObstacle for Elevation {
    type Filling = f32;

    fn filling(&self, site: &Site, warnings: &mut Warnings) -> Option<f32> {
        let height = check_height("a negative or non-finite Elevation", self.0);
        let height = warnings.accept(site.inputs.entity, height, "it raises nothing")?;
        if height > 0.0 { Some(height) } else { None }
    }

    fn fill(tiles: CoveredTiles, height: f32, is_there: bool, obstacles: &mut Obstacles) {
        for cell in tiles.cells(obstacles.grid_shape) {
            obstacles.set_elevation(cell, height, is_there);
        }
    }
}

/// Tells each space whether it has the rule of `HighGround`, and from what height a target flies
/// there.
pub(in crate::obstacles) fn read_high_ground(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
    holders: Query<(Entity, &HighGround), Allow<Disabled>>,
    mut flying_heights: Local<Vec<Option<f32>>>,
    mut warnings: Warnings,
) {
    flying_heights.clear();
    flying_heights.resize(spaces.id_limit(), None);
    for (holder, rule) in &holders {
        let Some(map) = spaces.space_held_by(holder) else { continue };
        let height = check_height("a negative or non-finite flying height", rule.flying_height);
        let height = warnings.accept(holder, height, "nothing flies").unwrap_or(f32::MAX);
        // Of several on one map, the one that hides most counts.
        let highest = &mut flying_heights[map.index()];
        *highest = Some(height.max(highest.unwrap_or(0.0)));
    }

    for (id, _) in spaces.iter() {
        let obstacles = &mut obstacles.bypass_change_detection()[id];
        let height = flying_heights[id.index()];
        if obstacles.heights.flying_height != height {
            obstacles.heights.flying_height = height;
            obstacles.changed_walls.mark_all();
        }
    }
}
