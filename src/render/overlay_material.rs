//! The overlay's shader, and how its result is blended.

use bevy::{
    asset::{AssetPath, embedded_asset, embedded_path},
    mesh::MeshVertexBufferLayoutRef,
    prelude::*,
    render::render_resource::{
        AsBindGroup, BlendComponent, BlendFactor, BlendOperation, BlendState,
        RenderPipelineDescriptor, SpecializedMeshPipelineError,
    },
    shader::ShaderRef,
    sprite_render::{AlphaMode2d, Material2d, Material2dKey, Material2dPlugin, Mesh2dPipelineKey},
};

use crate::display::Palette;

#[derive(Asset, AsBindGroup, TypePath, Clone, PartialEq)]
pub(super) struct OverlayMaterial {
    #[uniform(0)]
    unexplored: Vec4,
    #[uniform(0)]
    explored: Vec4,
    #[uniform(0)]
    visible: Vec4,
    /// x is 1 on a staggered map, and y is the overlay's z. WebGL2 wants a multiple of 16 bytes.
    #[uniform(0)]
    shear_and_z: Vec4,
    #[texture(1)]
    levels: Handle<Image>,
}

impl OverlayMaterial {
    pub fn new(palette: Palette, is_staggered: bool, z: f32, levels: Handle<Image>) -> Self {
        let Palette { unexplored, explored, visible } = palette;
        let shear_and_z = vec4(f32::from(is_staggered), z, 0.0, 0.0);
        Self { unexplored, explored, visible, shear_and_z, levels }
    }
}

impl Material2d for OverlayMaterial {
    fn vertex_shader() -> ShaderRef {
        Self::fragment_shader()
    }

    fn fragment_shader() -> ShaderRef {
        AssetPath::from_path_buf(embedded_path!("overlay.wgsl")).with_source("embedded").into()
    }

    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }

    fn specialize(
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let sum = |src_factor, dst_factor| BlendComponent {
            src_factor,
            dst_factor,
            operation: BlendOperation::Add,
        };
        // What is under the overlay is in the camera's compositing space, so the tint must be too.
        let (entry_point, color) = if key.mesh_key.contains(Mesh2dPipelineKey::OKLAB_COMPOSITING) {
            ("fragment_oklab", sum(BlendFactor::One, BlendFactor::SrcAlpha))
        } else if key.mesh_key.contains(Mesh2dPipelineKey::SRGB_COMPOSITING) {
            ("fragment_srgb", sum(BlendFactor::Zero, BlendFactor::Src))
        } else {
            ("fragment_linear", sum(BlendFactor::Zero, BlendFactor::Src))
        };
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.entry_point = Some(entry_point.into());
            for target in fragment.targets.iter_mut().flatten() {
                target.blend =
                    Some(BlendState { color, alpha: sum(BlendFactor::Zero, BlendFactor::One) });
            }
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
