use bevy::{
    asset::RenderAssetUsages,
    ecs::entity_disabling::Disabled,
    image::{ImageSampler, TRANSPARENT_IMAGE_HANDLE},
    prelude::*,
    render::{
        render_resource::{Extent3d, TextureDimension, TextureFormat},
        renderer::RenderDevice,
    },
};

use super::screen::check_texture_size;
use crate::{
    display::{DisplayedFog, FogLevels, FogOfWar, Palette},
    space::{SightMap, Spaces},
    warnings::{Warnings, describe},
};

pub(super) const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// Draws the local team's fog of this map into an image, a pixel for each tile, as for a minimap.
///
/// It goes next to the [`SightMap`]. The image is sized for you, has the tile with the highest y in
/// its top row, and is uploaded only in frames in which it changes. For a world, another team, or a
/// window around an entity, use a [`FogTexture`](crate::FogTexture).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{FogImage, prelude::*};
/// fn minimap(map: Single<Entity, With<SightMap>>, images: Res<Assets<Image>>, mut commands: Commands) {
///     let image = images.reserve_handle();
///     commands.entity(*map).insert(FogImage::new(image.clone()));
///     commands.spawn((ImageNode::new(image), Node { width: px(160), ..default() }));
/// }
/// ```
#[doc(alias = "minimap")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(SightMap, DisplayedFog)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogImage {
    /// The image to draw into. A saved world does not keep it, so give it a new one after loading.
    pub image: Handle<Image>,
    /// The colour of tiles in sight. White by default.
    pub visible: Color,
    /// The colour of tiles seen before. Grey by default.
    pub explored: Color,
    /// The colour of tiles never seen. Black by default.
    pub unexplored: Color,
    /// Multiplies the colour of a tile that blocked sight when it was last seen. White by default.
    pub walls: Color,
}

impl FogImage {
    /// Draws into this image, which need not exist yet.
    pub fn new(image: Handle<Image>) -> Self {
        let visible = Color::WHITE;
        let explored = Color::srgb(0.5, 0.5, 0.5);
        Self { image, visible, explored, unexplored: Color::BLACK, walls: Color::WHITE }
    }

    /// Sets [`visible`](Self::visible).
    pub fn with_visible(self, color: impl Into<Color>) -> Self {
        Self { visible: color.into(), ..self }
    }

    /// Sets [`explored`](Self::explored).
    pub fn with_explored(self, color: impl Into<Color>) -> Self {
        Self { explored: color.into(), ..self }
    }

    /// Sets [`unexplored`](Self::unexplored).
    pub fn with_unexplored(self, color: impl Into<Color>) -> Self {
        Self { unexplored: color.into(), ..self }
    }

    /// Sets [`walls`](Self::walls).
    pub fn with_walls(self, color: impl Into<Color>) -> Self {
        Self { walls: color.into(), ..self }
    }
}

/// The palettes for floors and for walls, from the colours of the three states and that of walls.
pub(super) fn palettes([unexplored, explored, visible, walls]: [Color; 4]) -> [Palette; 2] {
    let floor = FogOfWar::default()
        .with_visible(visible)
        .with_explored(explored)
        .with_unexplored(unexplored)
        .palette();
    let shade = walls.to_linear().to_vec4();
    [floor, Palette { explored: floor.explored * shade, visible: floor.visible * shade, ..floor }]
}

pub(super) fn pixel_of(palette: &Palette, levels: FogLevels) -> [u8; 4] {
    Srgba::from(LinearRgba::from_vec4(palette.tint(levels))).to_u8_array()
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
            "a FogImage or FogTexture with an image that all of Bevy shares, as after a load",
            image.id(),
        );
        warnings.report(entity, fault, "it gets a new one. Show its `FogImage::image` or `FogTexture::image`, or assign your own");
        images.reserve_handle()
    })
}

pub(super) fn draw_fog_images(
    mut sources: Query<(Entity, &mut FogImage, &DisplayedFog), Allow<Disabled>>,
    spaces: Res<Spaces>,
    gpu: Option<Res<RenderDevice>>,
    mut images: ResMut<Assets<Image>>,
    mut warnings: Warnings,
) {
    for (holder, mut source, fog) in &mut sources {
        if let Some(new) = replacement_for(&source.image, holder, &images, &mut warnings) {
            source.image = new;
        }
        let Some(held) = spaces.held_by(holder) else { continue };
        let Some((map, fog)) = held.map.and_then(|map| Some((map, fog.get(&map)?))) else {
            let fault = describe("a FogImage, but is a world", spaces[held.space].key.name());
            warnings.report(holder, fault, "it draws nothing. Use a `FogTexture` with a size");
            continue;
        };
        let size = spaces[map].footprint.size;
        let fits = check_texture_size(size, gpu.as_deref());
        if warnings.accept(holder, fits, "it has no FogImage. Split it into smaller maps").is_none()
        {
            continue;
        }

        let palettes = palettes([source.unexplored, source.explored, source.visible, source.walls]);

        // Neighbours mostly look alike, and the way to sRGB is slow.
        let mut last = [FogLevels::FULL; 2].map(|levels| (levels, None));
        let mut pixel = |tile: UVec2| {
            let kind = usize::from(fog.is_wall(tile));
            let levels = fog.levels(tile);
            if last[kind].0 != levels {
                last[kind] = (levels, None);
            }
            *last[kind].1.get_or_insert_with(|| pixel_of(&palettes[kind], levels))
        };
        let is_drawn =
            |image: &Image| image.size() == size && image.texture_descriptor.format == FORMAT;
        if !fog.is_renewed
            && !source.is_changed()
            && let Some(mut image) = images.get_mut(&source.image).filter(|image| is_drawn(image))
        {
            let mut has_changed = false;
            if let Some(data) = &mut image.bypass_change_detection().data {
                let pixels = data.as_chunks_mut().0;
                fog.changed().for_each(|tile| {
                    let index = (size.y - 1 - tile.y) * size.x + tile.x;
                    let pixel = pixel(tile);
                    has_changed |= std::mem::replace(&mut pixels[index as usize], pixel) != pixel;
                });
            }
            if has_changed {
                image.into_inner();
            }
            continue;
        }
        // This fails only for an image that was dropped, and the handle keeps it alive.
        _ = images.insert(&source.image, draw_whole(size, pixel));
    }
}

pub(super) fn draw_whole(size: UVec2, pixel: impl FnMut(UVec2) -> [u8; 4]) -> Image {
    let tiles = (0..size.y).rev().flat_map(|y| (0..size.x).map(move |x| uvec2(x, y)));
    let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    let data = tiles.flat_map(pixel).collect();
    let image =
        Image::new(extent, TextureDimension::D2, data, FORMAT, RenderAssetUsages::default());
    Image { sampler: ImageSampler::nearest(), ..image }
}
