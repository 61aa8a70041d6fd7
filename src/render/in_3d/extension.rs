//! Puts fog on transparent materials. They leave nothing in the depth buffer, so a shade cannot find them.

use bevy::{
    asset::uuid_handle,
    math::Affine2,
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::AsBindGroup,
    shader::ShaderRef,
};

use crate::{
    render::FogTexture,
    schedule::{PresentStep, Presentation},
};

const SHADER: Handle<Shader> = uuid_handle!("5c0b7b0e-8d0a-4b52-9d54-2f6f3f1a7c05");

/// A `StandardMaterial` under fog, for water, glass and all else that is transparent. [`DrawFog`](crate::DrawFog) covers only opaque meshes.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn add_water(map: Entity, images: &Assets<Image>, materials: &mut Assets<FoggedMaterial>, commands: &mut Commands) {
///     let fog = FogTexture::new(images.reserve_handle()).with_smooth(true);
///     let base = StandardMaterial::from(Color::srgba(0.1, 0.3, 0.6, 0.7));
///     let water = materials.add(FoggedMaterial { base, extension: FogExtension::new(&fog) });
///     commands.entity(map).insert(fog);
///     commands.spawn(MeshMaterial3d(water));
/// }
/// ```
pub type FoggedMaterial = ExtendedMaterial<StandardMaterial, FogExtension>;

/// Multiplies a material by a [`FogTexture`], and leaves it out where that is black. See [`FoggedMaterial`].
#[derive(Asset, AsBindGroup, Reflect, Clone, Debug, Default)]
pub struct FogExtension {
    /// The two columns of the texture's `uv_from_world`.
    #[uniform(100)]
    axes: Vec4,
    /// The translation of `uv_from_world`, and in z whether the texture has been placed yet.
    #[uniform(100)]
    offset: Vec4,
    #[texture(101)]
    #[sampler(102)]
    image: Handle<Image>,
}

impl FogExtension {
    /// Makes an extension that shows this texture, and follows it as it moves.
    pub fn new(texture: &FogTexture) -> Self {
        Self { image: texture.image.clone(), ..default() }
    }
}

impl MaterialExtension for FogExtension {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    /// The shadow of a mesh would show even where the fog hides the mesh.
    fn enable_shadows() -> bool {
        false
    }
}

/// Copies the place of each [`FogTexture`] into the materials that show it.
fn follow_textures(textures: Query<&FogTexture>, mut materials: ResMut<Assets<FoggedMaterial>>) {
    // Only the materials that moved are borrowed mutably, since Bevy uploads those again.
    let mut moved = Vec::new();
    for (id, FoggedMaterial { extension, .. }) in materials.iter() {
        let texture = textures.iter().find(|texture| texture.image == extension.image);
        let uv_from_world = texture.map_or(Affine2::ZERO, FogTexture::uv_from_world);
        let is_placed = uv_from_world.matrix2 != Mat2::ZERO;
        let axes = Vec4::from(uv_from_world.matrix2.to_cols_array());
        let offset = uv_from_world.translation.extend(is_placed.into()).extend(0.0);
        if axes != extension.axes || offset != extension.offset {
            moved.push((id, axes, offset));
        }
    }

    for (id, axes, offset) in moved {
        if let Some(mut material) = materials.get_mut(id) {
            material.extension.axes = axes;
            material.extension.offset = offset;
        }
    }
}

/// Puts the imports before `extension.wgsl`. The two versions of Bevy have different languages for them.
fn shader() -> Shader {
    const IMPORTS: &str = "{
        forward_io::{VertexOutput, FragmentOutput},
        pbr_fragment::pbr_input_from_standard_material,
        pbr_functions::{apply_pbr_lighting, main_pass_post_lighting_processing},
        pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT,
    }";
    let body = |group: &str| include_str!("extension.wgsl").replace("MATERIAL_GROUP", group);
    #[cfg(bevy_0_20)]
    return Shader::from_wesl(
        format!("import bevy_pbr::render::{IMPORTS};\n{}", body("constants::MATERIAL_BIND_GROUP")),
        "embedded://bevy_sightline/extension.wesl",
    );
    #[cfg(not(bevy_0_20))]
    Shader::from_wgsl(
        format!("#import bevy_pbr::{IMPORTS}\n{}", body("#{MATERIAL_BIND_GROUP}")),
        "bevy_sightline/extension.wgsl",
    )
}

pub(super) fn plugin(app: &mut App) {
    if !app.is_plugin_added::<bevy::pbr::PbrPlugin>() {
        return;
    }
    _ = app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADER, shader());
    app.add_plugins(MaterialPlugin::<FoggedMaterial>::default()).add_systems(
        PresentStep,
        follow_textures.in_set(Presentation::Tint).ambiguous_with(Presentation::Tint),
    );
}
