use bevy::{
    asset::RenderAssetUsages,
    ecs::entity::EntityHashMap,
    image::ImageSampler,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use crate::{
    fog::{DisplayedFog, FogOfWar, Palette},
    geometry::Bounds,
    map::{MapId, Maps, SightMap},
};

/// Draws the local team's fog of this map into an image, a pixel for each tile, as for a minimap.
///
/// It goes next to the [`SightMap`]. The image is sized for you, has the tile with the highest y in
/// its top row, and is uploaded only in frames in which it changes.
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
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(SightMap, DisplayedFog)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogImage {
    /// The image to draw into.
    pub image: Handle<Image>,
    /// The colour of tiles in sight. White by default.
    pub visible: Color,
    /// The colour of tiles seen before. Grey by default.
    pub explored: Color,
    /// The colour of tiles never seen. Black by default.
    pub unexplored: Color,
    /// Multiplies the colour of a tile that blocked sight when it was last seen. White by default.
    ///
    /// When the whole image is drawn anew, for a new map or new colours, it has the walls as they are.
    pub walls: Color,
}

impl FogImage {
    /// Draws into this image, which need not exist yet.
    pub fn new(image: Handle<Image>) -> Self {
        let (visible, explored) = (Color::WHITE, Color::srgb(0.5, 0.5, 0.5));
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

    /// For floors, and for walls.
    fn palettes(&self) -> [Palette; 2] {
        let floor = FogOfWar::default()
            .with_visible(self.visible)
            .with_explored(self.explored)
            .with_unexplored(self.unexplored)
            .palette();
        let shade = self.walls.to_linear().to_vec4();
        [
            floor,
            Palette { explored: floor.explored * shade, visible: floor.visible * shade, ..floor },
        ]
    }
}

pub(super) fn draw_fog_images(
    sources: Query<(Entity, Ref<FogImage>, &DisplayedFog)>,
    maps: Res<Maps>,
    mut images: ResMut<Assets<Image>>,
    mut wall_revisions: Local<EntityHashMap<(MapId, u32)>>,
) {
    wall_revisions.retain(|&holder, _| sources.contains(holder));
    for (holder, source, shown) in &sources {
        let Some(id) = maps.held_by(holder) else { continue };
        let (layout, terrain) = (&maps[id].layout, &maps[id].terrain);
        let palettes = source.palettes();
        let pixel = |tile| {
            let is_wall = terrain.walls.contains(layout.shape().cell_of(tile));
            let color =
                LinearRgba::from_vec4(palettes[usize::from(is_wall)].tint(shown.levels(tile)));
            Srgba::from(color).to_u8_array()
        };
        // A wall that changes out of sight keeps its pixel, which would give it away.
        let old_walls = wall_revisions.insert(holder, (id, terrain.revision));
        let shows_new_walls =
            palettes[0] != palettes[1] && old_walls != Some((id, terrain.revision));
        let in_sight = shows_new_walls.then(|| shown.visible_tiles()).into_iter().flatten();

        let picture = Picture {
            image: &source.image,
            size: layout.grid.size,
            format: TextureFormat::Rgba8UnormSrgb,
        };
        let is_renewed = shown.is_renewed || source.is_changed() || old_walls.is_none();
        picture.draw(&mut images, is_renewed, shown.changed().chain(in_sight), pixel);
    }
}

/// An image with a pixel for each tile.
pub(super) struct Picture<'a> {
    pub image: &'a Handle<Image>,
    pub size: UVec2,
    pub format: TextureFormat,
}

impl Picture<'_> {
    /// Draws the `changed` tiles, or all. The image counts as modified only if a pixel differs.
    pub fn draw<const BYTES: usize>(
        &self,
        images: &mut Assets<Image>,
        is_renewed: bool,
        changed: impl Iterator<Item = IVec2>,
        pixel: impl Fn(IVec2) -> [u8; BYTES],
    ) {
        let UVec2 { x: width, y: height } = self.size;
        let flipped = |tile: IVec2| tile.with_y(height as i32 - 1 - tile.y);
        let fits = |image: &Image| {
            image.size() == self.size && image.texture_descriptor.format == self.format
        };

        if !is_renewed
            && let Some(mut image) = images.get_mut(self.image).filter(|image| fits(image))
        {
            for tile in changed {
                let start = (flipped(tile).y as usize * width as usize + tile.x as usize) * BYTES;
                let (bytes, pixel) = (start..start + BYTES, pixel(tile));
                if image.data.as_ref().is_some_and(|data| data[bytes.clone()] != pixel)
                    && let Some(data) = &mut image.data
                {
                    data[bytes].copy_from_slice(&pixel);
                }
            }
            return;
        }
        let data = Bounds::of_size(self.size).iter().flat_map(|at| pixel(flipped(at))).collect();
        let extent = Extent3d { width, height, depth_or_array_layers: 1 };
        let image = Image::new(
            extent,
            TextureDimension::D2,
            data,
            self.format,
            RenderAssetUsages::default(),
        );
        // This fails only for an image that was dropped, and the handle keeps it alive.
        _ = images.insert(self.image, Image { sampler: ImageSampler::nearest(), ..image });
    }
}
