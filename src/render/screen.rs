//! What can be drawn in this frame.

use bevy::{ecs::system::SystemParam, prelude::*, render::renderer::RenderDevice};

use crate::{
    map::{Map, MapGrid, MapId, Maps},
    warnings::{Fault, check},
};

/// The maps of the last sight update that are still there. The simulation may be paused, as in a
/// menu, and what was drawn on a map must go with it all the same.
#[derive(SystemParam)]
pub(super) struct DrawnMaps<'w, 's> {
    pub maps: Res<'w, Maps>,
    grids: Query<'w, 's, (), With<MapGrid>>,
}

impl DrawnMaps<'_, '_> {
    pub fn get(&self, id: MapId) -> Option<&Map> {
        let map = &self.maps[id];
        let is_there =
            id == MapId::OPEN_GROUND || map.layers.iter().any(|&it| self.grids.contains(it));
        is_there.then_some(map)
    }
}

/// Checks that the GPU can hold a texture with a pixel for each tile. One that is too large would
/// make the app quit.
pub(super) fn check_texture_size(size: UVec2, gpu: Option<&RenderDevice>) -> Result<(), Fault> {
    let limit = gpu.map_or(u32::MAX, |gpu| gpu.limits().max_texture_dimension_2d);
    const FAULT: &str = "a map that is larger than this GPU's textures";
    check(size.max_element() <= limit, FAULT, format_args!("{size} against {limit} a side"))
        .map(drop)
}

/// What follows when [`check_texture_size`] fails.
pub(super) const TOO_LARGE: &str =
    "it has no FogOverlay or FogImage, and its tiles are tinted. Split it into smaller maps";
