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

/// A texture with a copy on the CPU. Its texels are one or four `u32`, and start as zeros.
pub(crate) struct PatchedTexture<const BYTES: usize> {
    /// The asset has no data. It only makes Bevy create the texture on the GPU.
    pub image: Handle<Image>,
    size: IVec2,
    /// The size of a patch, as powers of two.
    patch_bits: IVec2,
    texels: Vec<[u8; BYTES]>,
    dirty_patches: BitGrid,
}

/// The patches on their way to the GPU.
///
/// Both the main world and the render world have this resource, but only if there is a renderer.
#[derive(Resource, Default)]
pub(crate) struct TextureWrites(Vec<TextureWrite>);

struct TextureWrite {
    image: Handle<Image>,
    texels: Bounds,
    bytes: Vec<u8>,
}

impl TextureWrites {
    /// Queues new bytes, row by row, for a rectangle of an image.
    pub fn push(&mut self, image: Handle<Image>, texels: Bounds, bytes: Vec<u8>) {
        self.0.push(TextureWrite { image, texels, bytes });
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

    /// Returns a texel, or zeros for one outside the texture.
    #[inline]
    pub fn get(&self, at: IVec2) -> [u8; BYTES] {
        self.index_of(at).map_or([0; BYTES], |index| self.texels[index])
    }

    /// Sets a texel. One outside the texture is ignored.
    #[inline]
    pub fn set(&mut self, at: IVec2, texel: [u8; BYTES]) {
        if let Some(index) = self.index_of(at)
            && self.texels[index] != texel
        {
            self.texels[index] = texel;
            self.dirty_patches.set(at >> self.patch_bits, true);
        }
    }

    /// Queues the patches that changed since the last call.
    pub fn upload(&mut self, writes: &mut Option<ResMut<TextureWrites>>) {
        if let Some(writes) = writes {
            let writes = writes.bypass_change_detection();
            for patch in self.dirty_patches.iter() {
                let texels = self.texels_of(patch);
                writes.push(self.image.clone(), texels, self.bytes_in(texels));
            }
        }
        self.dirty_patches.words_mut().fill(0);
    }

    /// Returns the texels of a patch. One at the edge of the texture is cut short.
    fn texels_of(&self, patch: IVec2) -> Bounds {
        let min = patch << self.patch_bits;
        let end = ((patch + 1) << self.patch_bits).min(self.size);
        Bounds::new(min, end - 1)
    }

    fn bytes_in(&self, texels: Bounds) -> Vec<u8> {
        let width = texels.size().x as usize;
        let mut bytes = Vec::with_capacity(texels.area() as usize * BYTES);
        for y in texels.min.y..=texels.max.y {
            let start = (y * self.size.x + texels.min.x) as usize;
            bytes.extend_from_slice(self.texels[start..start + width].as_flattened());
        }
        bytes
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

/// Copies the patches to the GPU. A patch whose texture does not exist yet waits for a later frame.
fn write_textures(
    mut writes: ResMut<TextureWrites>,
    images: Res<RenderAssets<GpuImage>>,
    queue: Res<RenderQueue>,
) {
    writes.0.retain(|TextureWrite { image, texels, bytes }| {
        let Some(image) = images.get(image) else { return true };
        let min = texels.min.as_uvec2();
        let size = texels.size().as_uvec2();
        let origin = Origin3d { x: min.x, y: min.y, z: 0 };
        let layout =
            TexelCopyBufferLayout { bytes_per_row: Some(bytes.len() as u32 / size.y), ..default() };
        let target = TexelCopyTextureInfo { origin, ..image.texture.as_image_copy() };
        queue.write_texture(target, bytes, layout, extent(size));
        false
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It is 3 by 3 texels, in patches of 2 by 2.
    fn texture() -> PatchedTexture<4> {
        PatchedTexture::new(ivec2(3, 3), ivec2(1, 1), &mut Assets::default())
    }

    #[test]
    fn only_a_new_value_inside_the_texture_makes_a_patch_dirty() {
        let mut texture = texture();
        texture.set(ivec2(0, 0), [0; 4]);
        texture.set(ivec2(3, 2), [7; 4]);
        texture.set(ivec2(2, 1), [7; 4]);
        assert_eq!(texture.dirty_patches.iter().collect::<Vec<_>>(), [ivec2(1, 0)]);
    }

    #[test]
    fn a_patch_at_the_edge_is_cut_short() {
        let mut texture = texture();
        texture.set(ivec2(2, 1), [7; 4]);
        let texels = texture.texels_of(ivec2(1, 0));
        assert_eq!(texels, Bounds::new(ivec2(2, 0), ivec2(2, 1)));
        assert_eq!(texture.bytes_in(texels), [0, 0, 0, 0, 7, 7, 7, 7]);
    }
}
