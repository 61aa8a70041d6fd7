//! Textures of which only the patches that changed are uploaded.
//!
//! Editing an `Image` would upload all of it at each step. It would also wait for its turn under a
//! `RenderAssetBytesPerFrame`, and come back as a new texture that the material does not know.

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::{
        MainWorld, Render, RenderApp, RenderSystems,
        render_asset::RenderAssets,
        render_resource::{
            Extent3d, Origin3d, TexelCopyBufferLayout, TexelCopyTextureInfo, TextureDimension,
            TextureFormat,
        },
        renderer::RenderQueue,
        texture::GpuImage,
    },
};

use crate::grid::{BitGrid, Bounds};

/// Its texels are one or four `u32`, and start as zeros.
pub(crate) struct PatchedTexture<const BYTES: usize> {
    /// It has no data of its own.
    pub image: Handle<Image>,
    size: IVec2,
    /// The size of a patch, as powers of two.
    patch_bits: IVec2,
    texels: Vec<[u8; BYTES]>,
    dirty_patches: BitGrid,
}

/// The patches on their way to the GPU. It is in both worlds, and only where there is a renderer.
#[derive(Resource, Default)]
pub(crate) struct TextureWrites(Vec<(Handle<Image>, Bounds, Vec<u8>)>);

impl TextureWrites {
    /// Has some texels of an image replaced, row by row.
    pub fn push(&mut self, image: Handle<Image>, texels: Bounds, bytes: Vec<u8>) {
        self.0.push((image, texels, bytes));
    }
}

impl<const BYTES: usize> PatchedTexture<BYTES> {
    pub fn new(size: IVec2, patch_bits: IVec2, images: &mut Assets<Image>) -> Self {
        Self {
            image: images.add(blank_image::<BYTES>(size.as_uvec2())),
            size,
            patch_bits,
            texels: vec![[0; BYTES]; size.element_product() as usize],
            dirty_patches: BitGrid::new(Bounds::new(IVec2::ZERO, (size - 1) >> patch_bits)),
        }
    }

    pub fn size(&self) -> IVec2 {
        self.size
    }

    #[inline]
    fn index_of(&self, at: IVec2) -> Option<usize> {
        let is_inside = (0..self.size.x).contains(&at.x) && (0..self.size.y).contains(&at.y);
        is_inside.then(|| (at.y * self.size.x + at.x) as usize)
    }

    /// Outside the texture are zeros.
    #[inline]
    pub fn get(&self, at: IVec2) -> [u8; BYTES] {
        self.index_of(at).map_or([0; BYTES], |index| self.texels[index])
    }

    /// Says whether that changed anything.
    #[inline]
    pub fn set(&mut self, at: IVec2, texel: [u8; BYTES]) -> bool {
        let Some(index) = self.index_of(at).filter(|&index| self.texels[index] != texel) else {
            return false;
        };
        self.texels[index] = texel;
        self.dirty_patches.set(at >> self.patch_bits, true);
        true
    }

    /// Sends what changed since the last call.
    pub fn upload(&mut self, writes: &mut Option<ResMut<TextureWrites>>) {
        if let Some(writes) = writes {
            for patch in self.dirty_patches.iter() {
                let [min, end] =
                    [patch, patch + 1].map(|corner| (corner << self.patch_bits).min(self.size));
                let row = |y| {
                    &self.texels[(y * self.size.x + min.x) as usize..][..(end.x - min.x) as usize]
                };
                let bytes =
                    (min.y..end.y).map(|y| row(y).as_flattened()).collect::<Vec<_>>().concat();
                writes.bypass_change_detection().push(
                    self.image.clone(),
                    Bounds::new(min, end - 1),
                    bytes,
                );
            }
        }
        self.dirty_patches.words_mut().fill(0);
    }
}

pub(super) fn blank_image<const BYTES: usize>(size: UVec2) -> Image {
    let format = if BYTES == 4 { TextureFormat::R32Uint } else { TextureFormat::Rgba32Uint };
    Image::new_uninit(extent(size), TextureDimension::D2, format, RenderAssetUsages::default())
}

fn extent(size: UVec2) -> Extent3d {
    Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 }
}

pub(super) fn plugin(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    render_app
        .init_resource::<TextureWrites>()
        .add_systems(ExtractSchedule, take_writes)
        .add_systems(Render, write_textures.in_set(RenderSystems::PrepareResources));
    app.init_resource::<TextureWrites>();
}

fn take_writes(mut main_world: ResMut<MainWorld>, mut writes: ResMut<TextureWrites>) {
    writes.0.append(&mut main_world.resource_mut::<TextureWrites>().bypass_change_detection().0);
}

fn write_textures(
    mut writes: ResMut<TextureWrites>,
    images: Res<RenderAssets<GpuImage>>,
    queue: Res<RenderQueue>,
) {
    writes.0.retain(|(image, area, bytes)| {
        let Some(image) = images.get(image) else { return true };
        let min = area.min.as_uvec2();
        let size = area.size().as_uvec2();
        let origin = Origin3d { x: min.x, y: min.y, z: 0 };
        let layout =
            TexelCopyBufferLayout { bytes_per_row: Some(bytes.len() as u32 / size.y), ..default() };
        let target = TexelCopyTextureInfo { origin, ..image.texture.as_image_copy() };
        queue.write_texture(target, bytes, layout, extent(size));
        false
    });
}
