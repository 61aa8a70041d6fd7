//! The data that the shader of a shade gets, and how its result is blended.

use bevy::{
    mesh::MeshVertexBufferLayoutRef,
    prelude::*,
    render::render_resource::{
        AsBindGroup, BlendComponent, BlendFactor, BlendOperation, BlendState,
        RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
    },
    sprite_render::{AlphaMode2d, Material2d, Material2dKey, Material2dPlugin, Mesh2dPipelineKey},
};

use crate::{geometry::Lattice, grid::Bounds, space::Layout};

/// The bindings of every shade. Each shader declares only the bindings that it reads.
///
/// WebGL2 wants uniforms in multiples of 16 bytes.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default, PartialEq)]
#[bind_group_data(PipelineKey)]
// Saved worlds name it by this path.
#[type_path = "bevy_sightline::render::shade::material"]
pub(crate) struct ShadeMaterial {
    /// Lavapipe 22 crashes if a branch reads a pipeline's fourth uniform buffer. That is one of
    /// these two, by the GPU's limits, so no shader uses them.
    #[uniform(0)]
    pub first_spacer: Vec4,
    #[uniform(1)]
    pub second_spacer: Vec4,
    #[uniform(8)]
    pub area: Area,
    /// Each shader says at its top what it uses these for.
    #[uniform(9)]
    pub colors: [Vec4; 5],
    #[uniform(2)]
    pub fog: FogUniform,
    /// The texture of a panel.
    #[texture(3, sample_type = "u_int")]
    pub tiles: Option<Handle<Image>>,
    /// The image of a `BeamTexture`.
    #[texture(4, sample_type = "u_int")]
    pub beams: Option<Handle<Image>>,
    #[texture(5, filterable = false)]
    pub unexplored_image: Option<Handle<Image>>,
    #[texture(6, filterable = false)]
    pub explored_image: Option<Handle<Image>>,
    #[texture(7, filterable = false)]
    pub visible_image: Option<Handle<Image>>,
    pub shader: Handle<Shader>,
    pub pass: Pass,
}

/// Where a shade is. `shade.wgsl` has the same fields in `SightlineArea`.
#[derive(ShaderType, Clone, Copy, Default, PartialEq)]
pub(crate) struct Area {
    /// The two columns of a matrix, like the next field.
    world_from_grid: Vec4,
    grid_from_world: Vec4,
    /// The first and the last cell that the shade covers.
    cells: IVec4,
    /// The world position of cell (0, 0).
    origin: Vec2,
    /// The cell of the first texel of `tiles`.
    pub first_tile: IVec2,
    /// The draw order.
    pub z: f32,
    is_hex: u32,
    /// In the world: the z of the ground in 2D, and in 3D the y of the floor height.
    floor: f32,
    tile_height: f32,
    /// In 3D, in tiles above `floor`: where the shade starts (x) and ends (y), and where the camera's storeys end (z).
    pub heights: Vec4,
}

impl Area {
    /// More cells than any camera shows.
    pub const EVERYWHERE: Bounds = Bounds::new(IVec2::splat(-1 << 30), IVec2::splat(1 << 30));

    /// A height that is above everything, and is still finite in a shader.
    const SKY: f32 = 1e30;

    pub const ALL_HEIGHTS: Vec4 = vec4(-Self::SKY, Self::SKY, Self::SKY, 0.0);

    pub fn new(layout: &Layout, floor: f32, cells: Bounds, z: f32) -> Self {
        let placed = layout.world_from_lattice();
        Self {
            world_from_grid: placed.matrix2.to_cols_array().into(),
            grid_from_world: placed.matrix2.inverse().to_cols_array().into(),
            cells: (cells.min, cells.max).into(),
            origin: placed.translation,
            z,
            floor,
            tile_height: layout.tile_length,
            heights: Self::ALL_HEIGHTS,
            is_hex: (layout.lattice() == Lattice::Hex).into(),
            ..default()
        }
    }

    /// Returns the same area, with no limit to its cells.
    pub fn everywhere(self) -> Self {
        Self { cells: (Self::EVERYWHERE.min, Self::EVERYWHERE.max).into(), ..self }
    }

    /// Returns the same area, limited in 3D to the heights from x to y.
    pub fn between(self, heights: Vec2) -> Self {
        Self { heights: (heights, self.heights.zw()).into(), ..self }
    }
}

#[cfg(feature = "3d")]
impl Area {
    /// Sets the world y of the lowest floor that a camera leaves out.
    pub fn end_storeys_at(&mut self, y: f32) {
        self.heights.z = ((y - self.floor) / self.tile_height).min(Self::SKY);
    }
}

/// A `FogOverlay`, as `overlay.wgsl` reads it.
#[derive(ShaderType, Clone, Copy, Default, PartialEq)]
pub(crate) struct FogUniform {
    pub fills: [FillUniform; 3],
    pub softness: f32,
    pub saturation: f32,
    /// The lowest bit is `fills_outside`, and the next `whole_walls`.
    pub flags: u32,
    pub seconds: f32,
}

/// A `FogFill`, as `overlay.wgsl` reads it.
#[derive(ShaderType, Clone, Copy, Default, PartialEq)]
pub(crate) struct FillUniform {
    pub color: Vec4,
    /// The repeats of its image for each world unit (xy), and how far the image has drifted, in repeats (zw).
    pub repeats: Vec4,
    /// Whether it has an image (x), and whether the image is filtered (y).
    pub flags: UVec4,
}

/// One way to blend a shade into the picture, which becomes `under * keep + add`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    /// Multiplies the picture by `keep`.
    #[default]
    Multiply,
    /// Adds `add` to the picture.
    Add,
    /// Adds, and also leaves the saturation in the alpha channel.
    AddAndDesaturate,
    /// Plain alpha blending, for a shade that keeps all colours alike.
    Paint,
}

impl Pass {
    pub const ALL: [Self; 4] = [Self::Multiply, Self::Add, Self::AddAndDesaturate, Self::Paint];

    /// Returns the name of the pass's function in `shade.wgsl`.
    pub fn function(self) -> &'static str {
        match self {
            Self::Multiply => "sightline_multiply",
            Self::Add => "sightline_add",
            Self::AddAndDesaturate => "sightline_add_and_desaturate",
            Self::Paint => "sightline_paint",
        }
    }

    pub fn blend_state(self, is_oklab: bool) -> BlendState {
        use BlendFactor::{One, OneMinusSrcAlpha, Src, SrcAlpha, Zero};
        let blend = |src_factor, dst_factor| BlendComponent {
            src_factor,
            dst_factor,
            operation: BlendOperation::Add,
        };
        let color = match self {
            Self::Multiply if is_oklab => blend(One, SrcAlpha),
            Self::Multiply => blend(Zero, Src),
            Self::Add | Self::AddAndDesaturate => blend(One, One),
            Self::Paint => blend(SrcAlpha, OneMinusSrcAlpha),
        };
        let alpha = match self {
            Self::Multiply => blend(Zero, One),
            Self::Add | Self::Paint => blend(One, OneMinusSrcAlpha),
            // bevy_ecs_tilemap adds up alpha, which with HDR goes past 1. So the old value is of no use.
            Self::AddAndDesaturate => blend(One, Zero),
        };
        BlendState { color, alpha }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey(Handle<Shader>, Pass);

impl From<&ShadeMaterial> for PipelineKey {
    fn from(material: &ShadeMaterial) -> Self {
        Self(material.shader.clone(), material.pass)
    }
}

impl Material2d for ShadeMaterial {
    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }

    fn specialize(
        #[cfg(bevy_0_20)] _: &bevy::sprite_render::Material2dPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        Material2dKey { mesh_key, bind_group_data: PipelineKey(shader, pass) }: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // What is under a shade is in the camera's compositing space, so the shade must be too.
        let space = if mesh_key.contains(Mesh2dPipelineKey::OKLAB_COMPOSITING) {
            "oklab"
        } else if mesh_key.contains(Mesh2dPipelineKey::SRGB_COMPOSITING) {
            "srgb"
        } else {
            "linear"
        };

        descriptor.vertex.shader = shader.clone();
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader = shader;
            fragment.entry_point = Some(format!("{}_{space}", pass.function()).into());
            for target in fragment.targets.iter_mut().flatten() {
                target.blend = Some(pass.blend_state(space == "oklab"));
            }
        }
        Ok(())
    }
}

pub(super) fn plugin(app: &mut App) {
    // A world that was saved with a renderer must load without one.
    app.register_type::<MeshMaterial2d<ShadeMaterial>>();
    app.register_type::<MeshMaterial2d<ColorMaterial>>();
    if app.world().contains_resource::<Assets<ColorMaterial>>()
        && app.is_plugin_added::<AssetPlugin>()
    {
        app.add_plugins(Material2dPlugin::<ShadeMaterial>::default());
    }
}
