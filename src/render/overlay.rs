use bevy::{
    asset::{AssetPath, embedded_asset, embedded_path},
    camera::visibility::NoFrustumCulling,
    mesh::MeshVertexBufferLayoutRef,
    prelude::*,
    render::render_resource::{
        AsBindGroup, BlendComponent, BlendFactor, BlendOperation, BlendState,
        RenderPipelineDescriptor, SpecializedMeshPipelineError, TextureFormat,
    },
    shader::ShaderRef,
    sprite_render::{AlphaMode2d, Material2d, Material2dKey, Material2dPlugin},
};

use super::{
    drawings::{Drawings, flat_mesh},
    image::Picture,
};
use crate::{
    fog::{DisplayedFog, FogOfWar},
    geometry::Lattice,
    map::{GridShape, Layout, Maps, Warnings, check},
};

/// Draws [`FogOfWar`] with soft edges, over tiles and sprites alike, in place of tinting each tile.
///
/// The soft edge lies on explored tiles, so nothing unexplored shows. It multiplies what is under it
/// by the tints' colours, and ignores their alpha. It works on square and isometric maps, and needs
/// [`SightlinePlugin`](crate::SightlinePlugin) to be added after `DefaultPlugins`.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(FogOfWar)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogOverlay {
    /// Its world z. What has a higher z is drawn clear of the fog. The default is 900.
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

#[derive(Asset, AsBindGroup, TypePath, Clone, PartialEq)]
pub(super) struct OverlayMaterial {
    #[uniform(0)]
    unexplored: Vec4,
    #[uniform(0)]
    explored: Vec4,
    #[uniform(0)]
    visible: Vec4,
    /// Only x is used: 1 on a staggered map. WebGL2 wants a multiple of 16 bytes.
    #[uniform(0)]
    shear: Vec4,
    #[texture(1)]
    levels: Handle<Image>,
}

impl Material2d for OverlayMaterial {
    fn fragment_shader() -> ShaderRef {
        AssetPath::from_path_buf(embedded_path!("overlay.wgsl")).with_source("embedded").into()
    }

    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }

    fn specialize(
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        _: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let scaled_by = |dst_factor| BlendComponent {
            src_factor: BlendFactor::Zero,
            dst_factor,
            operation: BlendOperation::Add,
        };
        let multiply =
            BlendState { color: scaled_by(BlendFactor::Src), alpha: scaled_by(BlendFactor::One) };
        for target in descriptor.fragment.iter_mut().flat_map(|stage| &mut stage.targets).flatten()
        {
            target.blend = Some(multiply);
        }
        Ok(())
    }
}

pub(super) fn plugin(app: &mut App) {
    if app.world().contains_resource::<Assets<ColorMaterial>>()
        && app.is_plugin_added::<AssetPlugin>()
    {
        embedded_asset!(app, "overlay.wgsl");
        app.add_plugins(Material2dPlugin::<OverlayMaterial>::default());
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

pub(super) struct DrawnOverlay {
    mesh: Handle<Mesh>,
    material: Handle<OverlayMaterial>,
    image: Handle<Image>,
    layout: Option<Layout>,
}

pub(super) fn draw_overlays(
    mut fogs: Query<(
        Entity,
        &mut DisplayedFog,
        Option<(&FogOfWar, &FogOverlay)>,
        Option<&InheritedVisibility>,
    )>,
    maps: Res<Maps>,
    (mut meshes, mut images): (ResMut<Assets<Mesh>>, ResMut<Assets<Image>>),
    mut materials: ResMut<Assets<OverlayMaterial>>,
    mut drawings: Drawings<DrawnOverlay>,
    mut warnings: Warnings,
) {
    for (holder, mut shown, look, _) in &mut fogs {
        let layout = look.and(maps.held_by(holder)).map(|map| &maps[map].layout);
        shown.bypass_change_detection().is_overlaid = layout.is_some_and(|layout| {
            let fits =
                check(layout.lattice() == Lattice::Square, "a FogOverlay on hexes", layout.shape());
            warnings.accept(holder, fits, "its tiles are tinted instead").is_some()
        });
    }
    drawings.retain(|holder| fogs.get(holder).is_ok_and(|(_, shown, ..)| shown.is_overlaid));

    for (holder, shown, look, inherited) in fogs.iter().filter(|(_, shown, ..)| shown.is_overlaid) {
        let Some(((fog, overlay), map)) = look.zip(maps.held_by(holder)) else { continue };
        let layout = maps[map].layout;
        let is_drawn = fog.enabled && inherited.is_none_or(|inherited| inherited.get());
        let drawn =
            drawings.show(holder, Transform::from_xyz(0.0, 0.0, overlay.z), is_drawn, || {
                let (mesh, material) = (meshes.reserve_handle(), materials.reserve_handle());
                let bundle =
                    (Mesh2d(mesh.clone()), MeshMaterial2d(material.clone()), NoFrustumCulling);
                (
                    bundle,
                    DrawnOverlay { mesh, material, image: images.reserve_handle(), layout: None },
                )
            });

        let picture = Picture {
            image: &drawn.image,
            size: layout.grid.size,
            format: TextureFormat::Rg8Unorm,
        };
        picture.draw(&mut images, shown.is_renewed, shown.changed(), |tile| {
            let levels = shown.levels(tile);
            [levels.explored, levels.visible].map(|share| (share * 255.0) as u8)
        });

        let palette = fog.palette();
        let material = OverlayMaterial {
            unexplored: palette.unexplored,
            explored: palette.explored,
            visible: palette.visible,
            shear: Vec4::X * f32::from(layout.shape() == GridShape::Staggered),
            levels: drawn.image.clone(),
        };
        // A new image is a new texture, which the material must bind again.
        if shown.is_renewed || materials.get(&drawn.material) != Some(&material) {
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
