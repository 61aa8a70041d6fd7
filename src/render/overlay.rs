use bevy::{
    camera::visibility::{NoFrustumCulling, RenderLayers},
    ecs::entity_disabling::Disabled,
    platform::collections::{HashMap, HashSet},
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
    geometry::{Bounds, Lattice},
    map::{Footprint, GridShape, Layout, Map, MapId},
    warnings::{Warnings, check},
};

/// Draws [`FogOfWar`] with soft edges, over tiles and sprites alike, in place of tinting each tile.
///
/// The soft edge lies on explored tiles, so nothing unexplored shows. It multiplies what is under it
/// by the tints' colours, and ignores their alpha. It works on square and isometric maps, and needs
/// [`SightlinePlugin`](crate::SightlinePlugin) to be added after `DefaultPlugins`.
///
/// On a [`SightWorld`](crate::SightWorld) it covers the chunks that are loaded, with no seam.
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
    panels: HashMap<PanelKey, Panel>,
}

/// The side of the panels that the overlay of a world is made of, in cells. A map of its own has one.
const PANEL: i32 = 256;

/// The entity with the `FogOverlay`, the space, and which of its panels it is.
type PanelKey = (Entity, MapId, IVec2);

/// One quad, with its own texture.
struct Panel {
    /// The cells that it covers.
    cells: Bounds,
    /// Those that its texture has. In a world that is one more all round, for the soft edge.
    texels: Bounds,
    /// Where each map lies in the texture.
    maps: HashMap<MapId, Footprint>,
    layers: RenderLayers,
}

impl OverlaidMaps {
    pub fn contains(&self, map: MapId) -> bool {
        self.maps.contains(&map)
    }

    fn add(&mut self, holder: Entity, id: MapId, map: &Map, layers: &RenderLayers) {
        self.maps.insert(id);
        let mut add_to = |at: IVec2, cells: Bounds, texels: Bounds, footprint: Footprint| {
            let new = || Panel { cells, texels, maps: default(), layers: RenderLayers::none() };
            let panel = self.panels.entry((holder, map.space, at)).or_insert_with(new);
            panel.maps.insert(id, footprint);
            panel.layers = panel.layers.union(layers);
        };
        let footprint = map.footprint();
        if map.space == id {
            // Its texture has a pixel for each tile, and the shader undoes the stagger.
            return add_to(
                IVec2::ZERO,
                footprint.cells(),
                footprint.tiles(),
                Footprint { shape: GridShape::Square, ..footprint },
            );
        }
        let touched = footprint.cells().grown(1);
        let [first, last] =
            [touched.min, touched.max].map(|cell| cell.div_euclid(IVec2::splat(PANEL)));
        for at in Bounds::new(first, last).iter() {
            let cells = Bounds::new(at * PANEL, at * PANEL + PANEL - 1);
            add_to(at, cells, cells.grown(1), footprint);
        }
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
    fogs: Query<(Entity, &FogOfWar, &DisplayedFog), (With<FogOverlay>, Allow<Disabled>)>,
    (maps, gpu): (DrawnMaps, Option<Res<RenderDevice>>),
    (layers, cameras): (Query<&RenderLayers, Allow<Disabled>>, Query<(Entity, &Camera)>),
    visibilities: Query<&InheritedVisibility, Allow<Disabled>>,
    mut chosen: ResMut<OverlaidMaps>,
    mut warnings: Warnings,
) {
    let chosen = chosen.bypass_change_detection();
    chosen.maps.clear();
    chosen.panels.clear();
    let layers_of = |entity| layers.get(entity).cloned().unwrap_or_default();
    let has_camera = |wanted: &&RenderLayers| {
        cameras
            .iter()
            .any(|(entity, camera)| camera.is_active && layers_of(entity).intersects(wanted))
    };
    let is_shown = |entity| visibilities.get(entity).map_or(true, |inherited| inherited.get());
    for (holder, fog, displayed) in &fogs {
        for (id, map) in displayed.keys().filter_map(|&id| Some((id, maps.get(id)?))) {
            let (layout, is_chunk) = (&map.layout, map.space != id);
            let is_square =
                check(layout.lattice() == Lattice::Square, "a FogOverlay on hexes", layout.shape());
            let fits = || check_texture_size(layout.grid.size, gpu.as_deref());
            if warnings.accept(holder, is_square, "its tiles are tinted instead").is_some()
                && (is_chunk || warnings.accept(holder, fits(), TOO_LARGE).is_some())
                && fog.enabled
                && is_shown(holder)
                // A floor that the game has hidden must not darken the one that it shows.
                && (!is_chunk || map.layers.iter().any(|&layer| is_shown(layer)))
            {
                let own = layers
                    .get(holder)
                    .ok()
                    .filter(|_| !map.layers.contains(&holder))
                    .filter(has_camera);
                let of_map = || {
                    map.layers
                        .iter()
                        .fold(RenderLayers::none(), |all, &it| all.union(&layers_of(it)))
                };
                chosen.add(holder, id, map, &own.cloned().unwrap_or_else(of_map));
            }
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
    mut drawings: Drawings<DrawnOverlay, PanelKey>,
) {
    drawings.retain(|key, _| chosen.panels.contains_key(&key));
    for (&key, panel) in &chosen.panels {
        let (holder, space, _) = key;
        let Ok((fog, look, overlay)) = fogs.get(holder) else { continue };
        let layout = maps.maps[space].layout;
        let transform = Transform::from_xyz(0.0, 0.0, overlay.z);
        let drawn = drawings.show(
            key,
            Appearance { transform, is_drawn: true, layers: panel.layers.clone() },
            || {
                let (mesh, material) = (meshes.reserve_handle(), materials.reserve_handle());
                let bundle =
                    (Mesh2d(mesh.clone()), MeshMaterial2d(material.clone()), NoFrustumCulling);
                (bundle, DrawnOverlay { mesh, material, texture: default(), layout: None })
            },
        );

        let writes = writes.as_mut().map(|writes| writes.bypass_change_detection());
        let image = drawn.texture.update(fog, (panel.texels, &panel.maps), &mut images, writes);
        let is_staggered =
            layout.shape() == GridShape::Staggered && maps.maps[space].world.is_none();
        let material = OverlayMaterial::new(look.palette(), is_staggered, overlay.z, image.clone());
        if materials.get(&drawn.material) != Some(&material) {
            _ = materials.insert(&drawn.material, material);
        }
        if drawn.layout.replace(layout) != Some(layout) {
            _ = meshes.insert(&drawn.mesh, quad(&layout, panel));
        }
    }
}

/// Its texture coordinates are lattice coordinates, counted from the texture's first cell.
fn quad(layout: &Layout, panel: &Panel) -> Mesh {
    let (min, max) = (panel.cells.min.as_vec2() - 0.5, panel.cells.max.as_vec2() + 0.5);
    let corners = [min, min.with_x(max.x), max, min, max, max.with_x(min.x)];
    flat_mesh(
        corners
            .into_iter()
            .map(|corner| (layout.to_world(corner), corner - panel.texels.min.as_vec2())),
    )
}
