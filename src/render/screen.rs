//! Says which maps can be drawn in this frame, and where on the screen they are.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
    render::renderer::RenderDevice,
};

use super::{DrawCone, DrawLight, FogOverlay};
use crate::{
    display::{ActiveCamera, CameraTeam, SightMask},
    knowledge::Ghost,
    space::{Map, MapGrid, MapId, SightPlane, SightWorld, Space, SpaceId, Spaces},
    support::warnings::{Fault, Warnings, check, describe},
};

/// How far below the ground a 3D camera is taken to see, in tiles.
const DEEPEST_PIT: f32 = 64.0;

/// A shader gets floor heights in this many steps for each tile of height.
pub(super) const HEIGHT_STEPS: f32 = 32.0;

/// Rounds a height in tiles to the nearest step that a shader can tell apart.
pub(super) fn snapped_height(height: f32) -> f32 {
    (height * HEIGHT_STEPS).round() / HEIGHT_STEPS
}

/// The maps of the last sight update that are still there. The simulation may be paused, as in a
/// menu, and what was drawn on a map must go with it all the same.
#[derive(SystemParam)]
pub(crate) struct DrawnMaps<'w, 's> {
    pub spaces: Res<'w, Spaces>,
    grids: Query<'w, 's, (), With<MapGrid>>,
    worlds: Query<'w, 's, (), (With<SightWorld>, Allow<Disabled>)>,
    transforms: Query<'w, 's, &'static GlobalTransform, Allow<Disabled>>,
    visibilities: Query<'w, 's, &'static InheritedVisibility, Allow<Disabled>>,
    pub render_layers: Query<'w, 's, &'static RenderLayers, Allow<Disabled>>,
}

impl DrawnMaps<'_, '_> {
    /// Whether any layer of a map is still there.
    pub fn is_there(&self, map: MapId) -> bool {
        self.spaces[map].layers.iter().any(|&layer| self.grids.contains(layer))
    }

    /// Returns a space, unless its map or its world has been despawned.
    pub fn get(&self, id: SpaceId) -> Option<&Space> {
        let space = &self.spaces[id];
        let is_there = match space.only_map() {
            Some(map) => self.is_there(map),
            None => self.spaces.entity_of(id).is_none_or(|root| self.worlds.contains(root)),
        };
        (is_there && self.spaces.contains(id)).then_some(space)
    }

    /// Returns false if the game has hidden an entity.
    pub fn is_shown(&self, entity: Entity) -> bool {
        self.visibilities.get(entity).ok().is_none_or(|visibility| visibility.get())
    }

    /// Returns false if the game has hidden every layer of a map.
    pub fn is_map_shown(&self, map: &Map) -> bool {
        map.layers.iter().any(|&layer| self.is_shown(layer))
    }

    /// Returns the render layers on which any of a map's tilemaps is drawn.
    pub fn render_layers_of(&self, map: &Map) -> RenderLayers {
        let mut all = RenderLayers::none();
        for &layer in &map.layers {
            all = all.union(self.render_layers.get(layer).unwrap_or_default());
        }
        all
    }

    /// Returns where the ground of a space is: its z in 2D, and in 3D the y of its floor height.
    pub fn floor_of(&self, id: SpaceId) -> f32 {
        let space = &self.spaces[id];
        if self.spaces.plane == SightPlane::XZ {
            return snapped_height(space.stack.floor_height()) * space.layout.tile_length;
        }

        // The ground is the layer whose grid the space uses.
        let ground_layer = space.only_map().and_then(|map| {
            let mut layers = self.spaces[map].layers.iter().copied();
            layers.find(|layer| self.spaces.layers[layer].layout == space.layout)
        });
        let ground = ground_layer.or(self.spaces.entity_of(id));
        let transform = ground.and_then(|ground| self.transforms.get(ground).ok());
        transform.map_or(0.0, |transform| transform.translation().z)
    }

    /// Returns the z of each layer of a map that the game has not hidden.
    pub fn z_of_shown_layers(&self, map: &Map) -> impl Iterator<Item = f32> {
        let shown = map.layers.iter().filter(|&&layer| self.is_shown(layer));
        shown.filter_map(|&layer| Some(self.transforms.get(layer).ok()?.translation().z))
    }

    /// Returns a rectangle in the world around what a camera shows of a space.
    pub fn view_of(&self, camera: &ActiveCamera, id: SpaceId) -> Option<Rect> {
        let floor = self.floor_of(id);
        if !camera.is_3d {
            return camera.view_between(floor, floor);
        }

        // A map that is no storey may lie at any y.
        let root = self.spaces.entity_of(id).and_then(|root| self.transforms.get(root).ok());
        let lowest = root.map_or(floor, |root| root.translation().y.min(floor));
        camera.view_between(lowest - DEEPEST_PIT * self.spaces[id].layout.tile_length, f32::MAX)
    }

    /// Returns false if a map or a world has gone, or the game has hidden it.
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

/// Shades are drawn in a 3D game only with the feature for it.
pub(super) fn has_shades(spaces: Res<Spaces>) -> bool {
    cfg!(feature = "3d") || spaces.plane == SightPlane::XY
}

/// Warns about what a 3D game cannot draw.
pub(super) fn check_plane(
    new: Query<
        (Entity, Has<DrawLight>, Has<Ghost>),
        Or<(
            Added<DrawLight>,
            Added<SightMask>,
            Added<FogOverlay>,
            Added<DrawCone>,
            Added<Ghost>,
            Added<CameraTeam>,
        )>,
    >,
    spaces: Res<Spaces>,
    mut warnings: Warnings,
) {
    for (entity, is_light, is_ghost) in &new {
        let (fault, advice) = if is_light {
            ("a DrawLight in a 3D game", "it draws nothing. Use Bevy's own lights")
        } else if is_ghost {
            ("a Ghost in a 3D game", "it draws nothing. Use `GhostModel`, from the feature `3d`")
        } else if cfg!(feature = "3d") {
            continue;
        } else {
            (
                "a FogOverlay, a SightMask, a DrawCone or a CameraTeam in a 3D game",
                "that is drawn in part or not at all. Turn on the feature `3d` of bevy_sightline",
            )
        };
        warnings.report_for_group(None, entity, describe(fault, spaces.plane), advice);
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
