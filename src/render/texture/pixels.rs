//! Makes the image of a `FogTexture`, and the colours in it.

use bevy::{
    asset::RenderAssetUsages,
    image::TRANSPARENT_IMAGE_HANDLE,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use super::FogTexture;
use crate::support::warnings::{Warnings, describe};

pub(super) const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// The pixel of a tile that is unexplored, explored and visible.
pub(super) type Pixels = [[u8; 4]; 3];

/// Those of a kind of tile that has this colour.
pub(super) fn pixels_of(texture: &FogTexture, color: Color) -> Pixels {
    let [unexplored, explored, visible, color] =
        [texture.unexplored, texture.explored, texture.visible, color]
            .map(|color| color.to_linear().to_vec4());
    [unexplored, explored * color, visible * color]
        .map(|color| Srgba::from(LinearRgba::from_vec4(color)).to_u8_array())
}

/// A new handle, if `image` must not be drawn into. A handle that was saved and loaded is the
/// default one, which every plain sprite shows.
pub(super) fn replacement_for(
    image: &Handle<Image>,
    entity: Entity,
    images: &Assets<Image>,
    warnings: &mut Warnings,
) -> Option<Handle<Image>> {
    [Handle::default(), TRANSPARENT_IMAGE_HANDLE].contains(image).then(|| {
        let fault = describe(
            "a FogTexture with an image that all of Bevy shares, as after a load",
            image.id(),
        );
        warnings.report(
            entity,
            fault,
            "it gets a new one. Show its `FogTexture::image`, or assign your own",
        );
        images.reserve_handle()
    })
}

pub(super) fn draw_whole(size: UVec2, pixel: impl FnMut(UVec2) -> [u8; 4]) -> Image {
    let tiles = (0..size.y).rev().flat_map(|y| (0..size.x).map(move |x| uvec2(x, y)));
    let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    let data = tiles.flat_map(pixel).collect();
    Image::new(extent, TextureDimension::D2, data, FORMAT, RenderAssetUsages::default())
}
