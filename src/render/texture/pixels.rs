//! The colours of a `FogTexture`, and the image that it may draw into.

use bevy::{image::TRANSPARENT_IMAGE_HANDLE, math::U8Vec4, prelude::*};

use super::FogTexture;
use crate::{
    display::FogLevels,
    support::warnings::{Warnings, describe},
};

/// Red, green, blue and alpha, in sRGB.
pub(super) type Pixel = [u8; 4];

/// The pixel of one kind of tile in each state of the fog.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TilePixels {
    pub unexplored: Pixel,
    pub explored: Pixel,
    pub visible: Pixel,
}

impl TilePixels {
    /// Returns the pixels for tiles of this colour. An unexplored tile does not give its colour away.
    pub fn new(texture: &FogTexture, color: Color) -> Self {
        let linear = |color: Color| color.to_linear().to_vec4();
        let to_pixel = |color: Vec4| Srgba::from(LinearRgba::from_vec4(color)).to_u8_array();
        Self {
            unexplored: to_pixel(linear(texture.unexplored)),
            explored: to_pixel(linear(texture.explored) * linear(color)),
            visible: to_pixel(linear(texture.visible) * linear(color)),
        }
    }

    /// Uses one pixel for every state.
    pub fn splat(pixel: Pixel) -> Self {
        Self { unexplored: pixel, explored: pixel, visible: pixel }
    }

    /// Returns the pixel of a tile that is fading.
    pub fn mix(self, levels: FogLevels) -> Pixel {
        let floats = |pixel: Pixel| U8Vec4::from(pixel).as_vec4();
        let if_explored = floats(self.explored).lerp(floats(self.visible), levels.visible);
        let mixed = floats(self.unexplored).lerp(if_explored, levels.explored);
        // Nothing is negative, so this rounds. `round` would call the maths library for each channel.
        (mixed + 0.5).as_u8vec4().into()
    }
}

/// Warns and returns a new handle, if `image` must not be drawn into.
///
/// A handle that was saved and loaded is the default one, which every plain sprite shows.
pub(super) fn replacement_for(
    image: &Handle<Image>,
    entity: Entity,
    images: &Assets<Image>,
    warnings: &mut Warnings,
) -> Option<Handle<Image>> {
    let is_shared = *image == Handle::default() || *image == TRANSPARENT_IMAGE_HANDLE;
    if !is_shared {
        return None;
    }

    const FAULT: &str = "a FogTexture with an image that all of Bevy shares, as after a load";
    const ADVICE: &str = "it gets a new one. Show its `FogTexture::image`, or assign your own";
    warnings.report(entity, describe(FAULT, image.id()), ADVICE);
    Some(images.reserve_handle())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_has_its_colour_only_once_it_is_explored() {
        let texture = FogTexture::default().with_unexplored(Color::WHITE);
        let wall = TilePixels::new(&texture, Color::linear_rgb(1.0, 0.0, 0.0));
        assert_eq!(wall.unexplored, [255; 4]);
        assert_eq!(wall.visible, [255, 0, 0, 255]);
    }

    #[test]
    fn a_fade_mixes_both_levels() {
        let pixels = TilePixels { unexplored: [0; 4], explored: [100; 4], visible: [200; 4] };
        assert_eq!(pixels.mix(FogLevels { explored: 1.0, visible: 0.25 }), [125; 4]);
        assert_eq!(pixels.mix(FogLevels { explored: 0.5, visible: 1.0 }), [100; 4]);
    }
}
