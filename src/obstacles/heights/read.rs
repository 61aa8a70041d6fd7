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

const BAD_HEIGHT: &str = "a negative or non-finite Height";

/// Greater heights are cut to a million, which clears anything and cannot overflow.
pub(crate) fn check_height(fault: &'static str, height: f32) -> Result<f32, Fault> {
    check_amount(fault, height).map(|height| height.min(1e6))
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
        self.height.map_or(Ok(USUAL_HEIGHT), |height| check_height(BAD_HEIGHT, height.0))
    }

    #[inline]
    pub fn eye(&self) -> Result<f32, Fault> {
        match self.eye {
            Some(eye) => check_height("a negative or non-finite EyeHeight", eye.0),
            None => self.top(),
        }
    }
}

/// The height of a wall or a shape, if it is low. A bad one errs on the side of hiding.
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
        (height > 0.0).then_some(height)
    }

    fn fill(tiles: CoveredTiles, height: f32, is_there: bool, obstacles: &mut Obstacles) {
        for cell in tiles.cells(obstacles.grid_shape) {
            obstacles.set_elevation(cell, height, is_there);
        }
    }
}

pub(in crate::obstacles) fn read_high_ground(
    (spaces, mut obstacles): (Res<Spaces>, ResMut<PerSpace<Obstacles>>),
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
        let map = &mut obstacles.bypass_change_detection()[id];
        let height = flying_heights[id.index()];
        if std::mem::replace(&mut map.heights.flying_height, height) != height {
            map.changed_walls.mark_all();
        }
    }
}
