//! The overlay's texture, which has a pixel for each tile and is written in patches.
//!
//! Editing an `Image` would upload all of it at each step. It would also wait for its turn under a
//! `RenderAssetBytesPerFrame`, and come back as a new texture that the material does not know.

use bevy::{
    asset::RenderAssetUsages,
    platform::collections::{HashMap, HashSet},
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

use crate::{
    display::DisplayedFog,
    geometry::Bounds,
    map::{Footprint, MapId},
};

/// The side of a patch, in tiles.
const PATCH: i32 = 64;

/// The pixel where a world has no tile. No real one is in sight and yet unexplored.
const MISSING: [u8; 2] = [0, u8::MAX];

#[derive(Default)]
pub(super) struct OverlayTexture {
    /// It has no data of its own.
    image: Handle<Image>,
    /// The cells that it has pixels for.
    area: Bounds,
    /// How explored and how visible each is, row by row from the lowest y.
    pixels: Vec<[u8; 2]>,
    /// The maps that are drawn on it.
    maps: HashMap<MapId, Footprint>,
}

/// The patches on their way to the GPU. It is in both worlds, and only where there is a renderer.
#[derive(Resource, Default)]
pub(super) struct TextureWrites(Vec<(Handle<Image>, URect, Vec<u8>)>);

impl OverlayTexture {
    /// Follows the fog on some maps, and gives the image to bind. It must be called in every frame.
    pub fn update(
        &mut self,
        fog: &DisplayedFog,
        (area, maps): (Bounds, &HashMap<MapId, Footprint>),
        images: &mut Assets<Image>,
        writes: Option<&mut TextureWrites>,
    ) -> &Handle<Image> {
        let is_new = self.area != area;
        if is_new {
            let (size, usage) = (extent(area.size().as_uvec2()), RenderAssetUsages::default());
            let image =
                Image::new_uninit(size, TextureDimension::D2, TextureFormat::Rg8Unorm, usage);
            *self = Self {
                image: images.add(image),
                area,
                pixels: vec![MISSING; area.area() as usize],
                maps: default(),
            };
        }
        let (mut areas, mut patches) = (Vec::new(), HashSet::new());
        let tiles_of =
            |footprint: Footprint| footprint.tiles_among(area).iter().map(|tile| tile.as_uvec2());
        let mut drawn = std::mem::take(&mut self.maps);
        for (_, gone) in drawn.extract_if(|id, footprint| maps.get(id) != Some(footprint)) {
            tiles_of(gone).for_each(|tile| _ = self.set(gone.cell_of(tile), MISSING));
            areas.push(gone.cells().intersect(area));
        }
        for (id, &footprint) in maps {
            let Some(fog) = fog.get(id) else { continue };
            let mut draw = |tile| {
                let levels = fog.levels(tile);
                self.set(
                    footprint.cell_of(tile),
                    [levels.explored, levels.visible].map(|share| (share * 255.0) as u8),
                )
            };
            if drawn.insert(*id, footprint).is_none() || fog.is_renewed {
                tiles_of(footprint).for_each(|tile| _ = draw(tile));
                areas.push(footprint.cells().intersect(area));
            } else {
                patches.extend(
                    fog.changed().filter_map(draw).map(|pixel| pixel / PATCH * PATCH + area.min),
                );
            }
        }
        self.maps = drawn;

        areas.extend(
            patches.into_iter().map(|min| Bounds::new(min, min + PATCH - 1).intersect(area)),
        );
        if let Some(TextureWrites(writes)) = writes {
            for part in if is_new { vec![area] } else { areas } {
                let pixels = URect {
                    min: (part.min - area.min).as_uvec2(),
                    max: (part.max + 1 - area.min).as_uvec2(),
                };
                writes.push((self.image.clone(), pixels, self.bytes_of(pixels)));
            }
        }
        &self.image
    }

    /// Gives the place of the pixel, if the texture has one for that cell.
    fn set(&mut self, cell: IVec2, pixel: [u8; 2]) -> Option<IVec2> {
        let place = self.area.contains(cell).then_some(cell - self.area.min)?;
        self.pixels[(place.y * self.area.size().x + place.x) as usize] = pixel;
        Some(place)
    }

    fn bytes_of(&self, part: URect) -> Vec<u8> {
        let width = self.area.size().x as u32;
        let row = |y| &self.pixels[(y * width + part.min.x) as usize..][..part.width() as usize];
        (part.min.y..part.max.y).map(|y| row(y).as_flattened()).collect::<Vec<_>>().concat()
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
