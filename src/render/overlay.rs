use bevy::{
    camera::visibility::{NoFrustumCulling, RenderLayers},
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    platform::collections::HashSet,
    prelude::*,
    render::renderer::RenderDevice,
};

use super::{
    drawings::{Appearance, Drawings, flat_mesh},
    overlay_material::OverlayMaterial,
    overlay_texture::{OverlayTexture, TextureWrites},
    screen::{DrawnMaps, TOO_LARGE, check_texture_size},
};
use crate::{
    display::{DisplayedFog, DrawsFog, FogOfWar},
    geometry::Lattice,
    map::{Layout, Map, MapId},
    warnings::{Warnings, check},
};

/// Draws [`FogOfWar`] with soft edges, over tiles and sprites alike, in place of tinting each tile.
///
/// The soft edge lies on explored tiles, so nothing unexplored shows. It multiplies what is under it
/// by the tints' colours, and ignores their alpha. It works on square and isometric maps, and needs
/// [`SightlinePlugin`](crate::SightlinePlugin) to be added after `DefaultPlugins`.
///
/// It is drawn on the `RenderLayers` of the map's tilemaps, or on those of a level entity that has some.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(FogOfWar, DrawsFog)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogOverlay {
    /// Its world z. What has a higher z is drawn clear of the fog. The default is 900.
    ///
    /// It only orders the overlay, which shows also where it is outside a camera's range.
    pub z: f32,
}

impl Default for FogOverlay {
    fn default() -> Self {
        Self { z: 900.0 }
    }
}

impl FogOverlay {
    /// Sets [`z`](Self::z).
    pub fn with_z(self, z: f32) -> Self {
        Self { z }
    }
}

/// The maps whose fog an overlay draws in this frame, so that their tiles need no tint.
#[derive(Resource, Default)]
pub(crate) struct OverlaidMaps {
    maps: HashSet<MapId>,
    /// By the entity with the `FogOverlay`: its map, and the layers that it is drawn on.
    overlays: EntityHashMap<(MapId, RenderLayers)>,
}

impl OverlaidMaps {
    #[cfg(feature = "tilemap")]
    pub fn contains(&self, map: MapId) -> bool {
        self.maps.contains(&map)
    }
}

pub(super) fn can_draw(
    materials: Option<Res<Assets<OverlayMaterial>>>,
    renderer: Option<Res<Assets<ColorMaterial>>>,
    overlays: Query<(), With<FogOverlay>>,
) -> bool {
    if materials.is_none() && renderer.is_some() && !overlays.is_empty() {
        warn_once!(
            "`FogOverlay` needs `SightlinePlugin` added after `DefaultPlugins`, so tiles are tinted."
        );
    }
    materials.is_some()
}

pub(super) fn choose_overlays(
    fogs: Query<
        (Entity, &FogOfWar, Option<&InheritedVisibility>),
        (With<FogOverlay>, Allow<Disabled>),
    >,
    (maps, gpu): (DrawnMaps, Option<Res<RenderDevice>>),
    (layers, cameras): (Query<&RenderLayers, Allow<Disabled>>, Query<(Entity, &Camera)>),
    mut chosen: ResMut<OverlaidMaps>,
    mut warnings: Warnings,
) {
    let chosen = chosen.bypass_change_detection();
    chosen.maps.clear();
    chosen.overlays.clear();
    let layers_of = |entity| layers.get(entity).cloned().unwrap_or_default();
    let has_camera = |wanted: &&RenderLayers| {
        cameras
            .iter()
            .any(|(entity, camera)| camera.is_active && layers_of(entity).intersects(wanted))
    };
    for (holder, fog, inherited) in &fogs {
        let Some(id) = maps.maps.held_by(holder) else { continue };
        let Some(Map { layout, layers: map_layers, .. }) = maps.get(id) else { continue };
        let is_square =
            check(layout.lattice() == Lattice::Square, "a FogOverlay on hexes", layout.shape());
        if warnings.accept(holder, is_square, "its tiles are tinted instead").is_some()
            && warnings
                .accept(holder, check_texture_size(layout.grid.size, gpu.as_deref()), TOO_LARGE)
                .is_some()
            && fog.enabled
            && inherited.is_none_or(|inherited| inherited.get())
        {
            let own = layers
                .get(holder)
                .ok()
                .filter(|_| !map_layers.contains(&holder))
                .filter(has_camera);
            let of_map = || {
                map_layers.iter().fold(RenderLayers::none(), |all, &it| all.union(&layers_of(it)))
            };
            chosen.overlays.insert(holder, (id, own.cloned().unwrap_or_else(of_map)));
            chosen.maps.insert(id);
        }
    }
}

pub(super) struct DrawnOverlay {
    mesh: Handle<Mesh>,
    material: Handle<OverlayMaterial>,
    texture: OverlayTexture,
    layout: Option<Layout>,
}

pub(super) fn draw_overlays(
    fogs: Query<(&DisplayedFog, &FogOfWar, &FogOverlay), Allow<Disabled>>,
    (chosen, maps): (Res<OverlaidMaps>, DrawnMaps),
    (mut meshes, mut images): (ResMut<Assets<Mesh>>, ResMut<Assets<Image>>),
    mut materials: ResMut<Assets<OverlayMaterial>>,
    mut writes: Option<ResMut<TextureWrites>>,
    mut drawings: Drawings<DrawnOverlay>,
) {
    drawings.retain(|holder, _| chosen.overlays.contains_key(&holder));
    for (&holder, (map, layers)) in &chosen.overlays {
        let Ok((fog, look, overlay)) = fogs.get(holder) else { continue };
        let layout = maps.maps[*map].layout;
        let transform = Transform::from_xyz(0.0, 0.0, overlay.z);
        let drawn = drawings.show(
            holder,
            Appearance { transform, is_drawn: true, layers: layers.clone() },
            || {
                let (mesh, material) = (meshes.reserve_handle(), materials.reserve_handle());
                let bundle =
                    (Mesh2d(mesh.clone()), MeshMaterial2d(material.clone()), NoFrustumCulling);
                (bundle, DrawnOverlay { mesh, material, texture: default(), layout: None })
            },
        );

        let writes = writes.as_mut().map(|writes| writes.bypass_change_detection());
        let image = drawn.texture.update(fog, layout.grid.size, &mut images, writes);
        let material =
            OverlayMaterial::new(look.palette(), layout.shape(), overlay.z, image.clone());
        if materials.get(&drawn.material) != Some(&material) {
            _ = materials.insert(&drawn.material, material);
        }
        if drawn.layout.replace(layout) != Some(layout) {
            _ = meshes.insert(&drawn.mesh, quad(&layout));
        }
    }
}

/// Covers the map, with lattice coordinates for its texture coordinates.
fn quad(layout: &Layout) -> Mesh {
    let (min, max) = (layout.cells().min.as_vec2() - 0.5, layout.cells().max.as_vec2() + 0.5);
    let corners = [min, min.with_x(max.x), max, min, max, max.with_x(min.x)];
    flat_mesh(corners.into_iter().map(|corner| (layout.to_world(corner), corner)))
}
