//! Writes the pixels of a `FogTexture`.

use bevy::{
    asset::RenderAssetUsages,
    image::ImageSampler,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use super::{
    FogTexture, TerrainColors,
    frame::{FogGrids, Frame},
    pixels::{Pixel, TilePixels},
};
use crate::{
    display::FogBuffers, grid::block_cells, obstacles::Terrain, sight::Team, space::Spaces,
};

const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// All that decides the pixels of an image, apart from the fog. When any of it changes, the image is drawn anew.
#[derive(PartialEq)]
pub(super) struct Canvas {
    image: AssetId<Image>,
    frame: Frame,
    team: Team,
    /// The kinds of terrain that have a colour.
    pub kinds: Vec<Terrain>,
    /// The pixels for each of `kinds`, then for walls, and last for plain floor.
    pixels: Vec<TilePixels>,
    is_smooth: bool,
}

impl Canvas {
    pub fn new(
        texture: &FogTexture,
        terrain_colors: Option<&TerrainColors>,
        frame: Frame,
        team: Team,
        has_fog: bool,
    ) -> Self {
        let mut kinds = Vec::new();
        let mut pixels = Vec::new();
        for &(kind, color) in terrain_colors.into_iter().flat_map(|colors| &colors.0) {
            kinds.push(kind);
            pixels.push(TilePixels::new(texture, color));
        }
        let floor = TilePixels::new(texture, Color::WHITE);
        pixels.push(TilePixels::new(texture, texture.walls));
        pixels.push(floor);

        if !has_fog {
            pixels.fill(TilePixels::splat(floor.visible));
        }
        Self { image: texture.image.id(), frame, team, kinds, pixels, is_smooth: texture.smooth }
    }

    /// Whether the image exists with the right size and format. The game may have replaced it.
    pub fn fits_its_image(&self, images: &Assets<Image>) -> bool {
        images.get(self.image).is_some_and(|image| {
            image.size() == self.frame.size() && image.texture_descriptor.format == FORMAT
        })
    }

    /// Replaces the image with a new one.
    pub fn draw_all(&self, grids: &FogGrids, images: &mut Assets<Image>) {
        let window = self.frame.window;
        let size = self.frame.size();
        let mut data = Vec::with_capacity(window.area() as usize * size_of::<Pixel>());
        for y in (window.min.y..=window.max.y).rev() {
            for x in window.min.x..=window.max.x {
                data.extend(self.pixel_on(ivec2(x, y), grids));
            }
        }

        let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        let usages = RenderAssetUsages::default();
        let mut image = Image::new(extent, TextureDimension::D2, data, FORMAT, usages);
        image.sampler =
            if self.is_smooth { ImageSampler::linear() } else { ImageSampler::nearest() };
        // This fails only for an image that was dropped, and the component's handle keeps it alive.
        _ = images.insert(self.image, image);
    }

    /// Draws the pixels whose fog differs from `old`.
    pub fn draw_differences(&self, grids: &FogGrids, old: &FogGrids, images: &mut Assets<Image>) {
        // The image counts as modified only if a pixel is written.
        let Some(mut image) = images.get_mut(self.image) else { return };
        let window = self.frame.window;
        for block in window.blocks().iter() {
            let differences = grids.differences(old, block) & window.block_bits(block);
            for cell in block_cells(block, differences) {
                self.put(cell, self.pixel_on(cell, grids), &mut image);
            }
        }
    }

    /// Draws over the tiles that are fading.
    ///
    /// A texture also shows ground that is not loaded, so it cannot read all its fog from the fog buffers.
    pub fn draw_fades(
        &self,
        grids: &FogGrids,
        buffers: &FogBuffers,
        spaces: &Spaces,
        images: &mut Assets<Image>,
    ) {
        let Some(mut image) = images.get_mut(self.image) else { return };
        let Frame { space, window, by_tile } = self.frame;
        for (map, buffer) in buffers.fading_for(self.team) {
            let map = &spaces[map];
            if Some(map.space) != space {
                continue;
            }
            for tile in buffer.changed() {
                let cell =
                    if by_tile.is_some() { tile.as_ivec2() } else { map.footprint.cell_of(tile) };
                if window.contains(cell) {
                    let pixel = self.pixels_for(cell, grids).mix(buffer.levels(tile));
                    self.put(cell, pixel, &mut image);
                }
            }
        }
    }

    /// Returns the pixels for what is on a cell: a kind of terrain, a wall or plain floor.
    fn pixels_for(&self, cell: IVec2, grids: &FogGrids) -> TilePixels {
        let floor = self.pixels.len() - 1;
        let index = grids.colored.iter().position(|colored| colored.contains(cell));
        self.pixels[index.unwrap_or(floor)]
    }

    fn pixel_on(&self, cell: IVec2, grids: &FogGrids) -> Pixel {
        let pixels = self.pixels_for(cell, grids);
        if grids.visible.contains(cell) {
            pixels.visible
        } else if grids.explored.contains(cell) {
            pixels.explored
        } else {
            pixels.unexplored
        }
    }

    fn put(&self, cell: IVec2, pixel: Pixel, image: &mut Image) {
        let window = self.frame.window;
        let row = window.max.y - cell.y;
        let column = cell.x - window.min.x;
        let start = (row * window.size().x + column) as usize * pixel.len();
        if let Some(data) = &mut image.data {
            data[start..start + pixel.len()].copy_from_slice(&pixel);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{BitGrid, Bounds};

    /// Returns the red channel of each pixel, from the top left.
    fn reds(images: &Assets<Image>, texture: &FogTexture) -> Vec<u8> {
        let data = images.get(&texture.image).unwrap().data.as_ref().unwrap();
        data.iter().step_by(4).copied().collect()
    }

    #[test]
    fn the_highest_y_is_in_the_top_row_and_a_change_is_drawn_in_place() {
        let mut images = Assets::<Image>::default();
        let texture = FogTexture::new(images.add(Image::default()));
        let window = Bounds::new(ivec2(4, 4), ivec2(5, 5));
        let frame = Frame { space: None, window, by_tile: None };
        let canvas = Canvas::new(&texture, None, frame, Team(0), true);
        let seeing = |cell| {
            let mut visible = BitGrid::new(window);
            visible.set(cell, true);
            FogGrids { visible, ..default() }
        };

        canvas.draw_all(&seeing(ivec2(4, 5)), &mut images);
        assert_eq!(reds(&images, &texture), [255, 0, 0, 0]);

        canvas.draw_differences(&seeing(ivec2(5, 4)), &seeing(ivec2(4, 5)), &mut images);
        assert_eq!(reds(&images, &texture), [0, 0, 0, 255]);
    }
}
