//! What can be drawn in this frame.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
    render::renderer::RenderDevice,
};

use super::{DrawCone, DrawLight, FogOverlay, SightMask};
use crate::{
    knowledge::Ghost,
    space::{Map, MapGrid, MapId, SightPlane, SightWorld, Space, SpaceId, Spaces},
    warnings::{Fault, Warnings, check, describe},
};

/// The maps of the last sight update that are still there. The simulation may be paused, as in a
/// menu, and what was drawn on a map must go with it all the same.
#[derive(SystemParam)]
pub(crate) struct DrawnMaps<'w, 's> {
    pub spaces: Res<'w, Spaces>,
    grids: Query<'w, 's, (), With<MapGrid>>,
    worlds: Query<'w, 's, (), (With<SightWorld>, Allow<Disabled>)>,
    visibilities: Query<'w, 's, &'static InheritedVisibility, Allow<Disabled>>,
    pub render_layers: Query<'w, 's, &'static RenderLayers, Allow<Disabled>>,
}

impl DrawnMaps<'_, '_> {
    /// Whether any layer of a map is still there.
    pub fn is_there(&self, map: MapId) -> bool {
        self.spaces[map].layers.iter().any(|&layer| self.grids.contains(layer))
    }

    pub fn get(&self, id: SpaceId) -> Option<&Space> {
        let space = &self.spaces[id];
        let is_there = match space.only_map() {
            Some(map) => self.is_there(map),
            None => self.spaces.entity_of(id).is_none_or(|root| self.worlds.contains(root)),
        };
        (is_there && self.spaces.contains(id)).then_some(space)
    }

    /// False if the game has hidden an entity.
    pub fn is_shown(&self, entity: Entity) -> bool {
        self.visibilities.get(entity).ok().is_none_or(|visibility| visibility.get())
    }

    /// False if the game has hidden every layer of a map.
    pub fn is_map_shown(&self, map: &Map) -> bool {
        map.layers.iter().any(|&layer| self.is_shown(layer))
    }

    /// Those on which any of a map's tilemaps is drawn.
    pub fn render_layers_of(&self, map: &Map) -> RenderLayers {
        let each =
            map.layers.iter().map(|&layer| self.render_layers.get(layer).unwrap_or_default());
        each.fold(RenderLayers::none(), |all, layers| all.union(layers))
    }

    /// False if a map or a world has gone, or the game has hidden it.
    pub fn is_space_shown(&self, id: SpaceId) -> bool {
        self.get(id).is_some_and(|space| match space.only_map() {
            Some(map) => self.is_map_shown(&self.spaces[map]),
            None => self.spaces.entity_of(id).is_none_or(|root| self.is_shown(root)),
        })
    }
}

pub(super) fn is_2d(spaces: Res<Spaces>) -> bool {
    spaces.plane == SightPlane::XY
}

/// Warns about what is drawn only in 2D, in a game that is not.
pub(super) fn check_plane(
    new: Query<
        (Entity, Has<DrawLight>, Has<SightMask>, Has<FogOverlay>, Has<DrawCone>),
        Or<(Added<DrawLight>, Added<SightMask>, Added<FogOverlay>, Added<DrawCone>, Added<Ghost>)>,
    >,
    spaces: Res<Spaces>,
    mut warnings: Warnings,
) {
    for (entity, is_light, is_mask, is_overlay, is_cone) in &new {
        let (fault, so) = match (is_light, is_mask, is_overlay, is_cone) {
            (true, ..) => ("a DrawLight in a 3D game", "it draws nothing. Use Bevy's own lights"),
            (_, true, ..) => (
                "a SightMask in a 3D game",
                "it hides nothing. Make a mesh of `Sight::visibility_polygon`",
            ),
            (.., true, _) => (
                "a FogOverlay in a 3D game",
                "it draws nothing. Give your materials a `FogTexture`",
            ),
            (.., true) => (
                "a DrawCone in a 3D game",
                "it draws nothing. Make a mesh of `Sight::cone_triangles`",
            ),
            _ => (
                "a Ghost in a 3D game",
                "it draws nothing. Place a model of your own from `LastSeen`",
            ),
        };
        warnings.report_for_group(None, entity, describe(fault, spaces.plane), so);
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
