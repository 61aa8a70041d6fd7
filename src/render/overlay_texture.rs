//! The overlay's texture, which has a pixel for each tile and is written in patches.
//!
//! Editing an `Image` would upload all of it at each step. It would also wait for its turn under a
//! `RenderAssetBytesPerFrame`, and come back as a new texture that the material does not know.

use bevy::{
    asset::RenderAssetUsages,
    platform::collections::HashSet,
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

use crate::display::DisplayedFog;

/// The side of a patch, in tiles.
const PATCH: u32 = 64;

#[derive(Default)]
pub(super) struct OverlayTexture {
    /// It has no data of its own.
    image: Handle<Image>,
    size: UVec2,
    /// How explored and how visible each tile is, row by row from y = 0.
    pixels: Vec<[u8; 2]>,
}

/// The patches on their way to the GPU. It is in both worlds, and only where there is a renderer.
#[derive(Resource, Default)]
pub(super) struct TextureWrites(Vec<(Handle<Image>, URect, Vec<u8>)>);

impl OverlayTexture {
    /// Follows the fog, and gives the image to bind. It must be called in every frame.
    pub fn update(
        &mut self,
        fog: &DisplayedFog,
        size: UVec2,
        images: &mut Assets<Image>,
        writes: Option<&mut TextureWrites>,
    ) -> &Handle<Image> {
        let pixel = |tile| {
            let levels = fog.levels(tile);
            [levels.explored, levels.visible].map(|share| (share * 255.0) as u8)
        };
        let mut areas = Vec::new();
        if fog.is_renewed || self.size != size {
            let usage = RenderAssetUsages::default();
            let image = Image::new_uninit(
                extent(size),
                TextureDimension::D2,
                TextureFormat::Rg8Unorm,
                usage,
            );
            let tiles = (0..size.y).flat_map(|y| (0..size.x).map(move |x| uvec2(x, y)));
            *self = Self { image: images.add(image), size, pixels: tiles.map(pixel).collect() };
            areas.push(URect { min: UVec2::ZERO, max: size });
        } else {
            let mut patches = HashSet::new();
            for tile in fog.changed() {
                self.pixels[(tile.y * size.x + tile.x) as usize] = pixel(tile);
                patches.insert(tile / PATCH * PATCH);
            }
            areas.extend(patches.into_iter().map(|min| URect { min, max: size.min(min + PATCH) }));
        }
        if let Some(TextureWrites(writes)) = writes {
            writes.extend(
                areas.into_iter().map(|area| (self.image.clone(), area, self.bytes_of(area))),
            );
        }
        &self.image
    }

    fn bytes_of(&self, area: URect) -> Vec<u8> {
        let row =
            |y| &self.pixels[(y * self.size.x + area.min.x) as usize..][..area.width() as usize];
        (area.min.y..area.max.y).map(|y| row(y).as_flattened()).collect::<Vec<_>>().concat()
    }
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
        let origin = Origin3d { x: area.min.x, y: area.min.y, z: 0 };
        let layout = TexelCopyBufferLayout { bytes_per_row: Some(area.width() * 2), ..default() };
        let target = TexelCopyTextureInfo { origin, ..image.texture.as_image_copy() };
        queue.write_texture(target, bytes, layout, extent(area.size()));
        false
    });
}
