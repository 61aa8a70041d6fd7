//! Draws fog into an image, a pixel for each tile.

mod component;
mod pixels;

use bevy::{
    ecs::entity_disabling::Disabled,
    image::ImageSampler,
    math::{Affine2, U8Vec4},
    prelude::*,
    render::renderer::RenderDevice,
};

use super::screen::check_texture_size;
use crate::{
    display::{FogBuffers, FogLevels, Viewer},
    geometry::MAX_MAP_SIDE,
    grid::{BitGrid, Bounds, block_tiles, word_from},
    knowledge::{Explored, VisibleTiles},
    obstacles::Terrain,
    placement::Locator,
    sight::{Current, Team},
    space::{Footprint, Layout, SpaceId, Spaces},
    support::warnings::{Warnings, check, describe},
};
use pixels::{FORMAT, Pixels, draw_whole, pixels_of, replacement_for};

pub use component::{FogTexture, TerrainColors};

/// The part of a space that a texture shows.
#[derive(Clone, Copy, PartialEq)]
struct Frame {
    /// While it is on no map, it has only a size.
    space: Option<SpaceId>,
    /// In cells, or in the tiles of `by_tile`.
    window: Bounds,
    by_tile: Option<Footprint>,
}

impl Frame {
    fn of(
        texture: &FogTexture,
        entity: Entity,
        locator: &Locator,
        current: &Current,
        warnings: &mut Warnings,
    ) -> Option<Self> {
        let spaces = &*locator.spaces;
        let pose = locator.pose(entity, current.space());
        let pose = pose.filter(|pose| pose.space != SpaceId::OPEN_GROUND);
        if let Some(size) = texture.size {
            let is_usable = size.min_element() > 0 && size.max_element() <= MAX_MAP_SIDE;
            let usable = check(is_usable, "a FogTexture with a side outside 1 to 8192", size);
            warnings.accept(entity, usable, "it draws nothing")?;
            let middle = pose.map(|pose| spaces[pose.space].layout.snap(pose.origin).cell);
            let window =
                Bounds::of_size(size).shifted(middle.unwrap_or_default() - size.as_ivec2() / 2);
            return Some(Self { space: pose.map(|pose| pose.space), window, by_tile: None });
        }

        let own_map = spaces.stood_for_by(entity);
        let Some(scope) = own_map.or(pose.map(|pose| spaces.all_of(pose.space))) else {
            return Some(Self { space: None, window: Bounds::of_size(UVec2::ONE), by_tile: None });
        };
        let Some(map) = scope.map else {
            let fault = describe("a FogTexture with no size, in a world", spaces.name_of(scope));
            warnings.report(entity, fault, "it draws nothing. Use `FogTexture::with_size`");
            return None;
        };
        let footprint = spaces[map].footprint;
        let is_plain_minimap = own_map.is_some() && !texture.smooth && footprint.shape.is_sheared();
        let by_tile = is_plain_minimap.then_some(footprint);
        let window = by_tile.map_or(footprint.cells(), Footprint::tiles);
        Some(Self { space: Some(scope.space), window, by_tile })
    }

    fn uv_from_world(self, layout: &Layout) -> Affine2 {
        let [x, y] = Vec2::AXES.map(|axis| layout.offset_to_lattice(axis));
        let mut from_world = Affine2::from_cols(x, y, layout.to_lattice(Vec2::ZERO));
        if let Some(footprint) = self.by_tile {
            // The shear repeats every two rows or columns.
            let [x, y] = IVec2::AXES.map(|axis| footprint.shape.tile_at(2 * axis).as_vec2() / 2.0);
            let from_first_tile = Affine2::from_translation(-footprint.offset.as_vec2());
            from_world = Affine2::from_cols(x, y, Vec2::ZERO) * from_first_tile * from_world;
        }
        let top_left = vec2(self.window.min.x as f32 - 0.5, self.window.max.y as f32 + 0.5);
        let scale = vec2(1.0, -1.0) / self.window.size().as_vec2();
        Affine2::from_scale(scale) * Affine2::from_translation(-top_left) * from_world
    }

    /// The layers of a texture, in and around the window.
    fn cells(
        self,
        team: Team,
        kinds: &[Terrain],
        spaces: &Spaces,
        visible: &VisibleTiles,
        explored: &Explored,
    ) -> Layers {
        let Some(id) = self.space else { return default() };
        let layout = &spaces[id].layout;
        let known = explored.cells_in(id, team, spaces);
        let known = known.as_deref();
        let seen = visible.in_space(id, team);
        let grid_of = |word_of: &dyn Fn(IVec2) -> u64| {
            BitGrid::from_words(self.window, |block| {
                if let Some(footprint) = self.by_tile {
                    return footprint.tile_word(block, word_of);
                }
                let laps = layout.laps_onto(Bounds::of_block(block), layout.tiles());
                laps.fold(0, |word, lap| word | word_from(block * 8 + lap, word_of))
            })
        };
        let mut colored = Vec::new();
        for &kind in kinds {
            let cells =
                known.and_then(|known| known.terrain.kinds().find(|&(other, _)| other == kind));
            colored.push(
                cells.map_or_else(BitGrid::default, |(_, cells)| {
                    grid_of(&|block| cells.word(block))
                }),
            );
        }
        colored.push(grid_of(&|block| known.map_or(0, |known| known.walls.word(block))));
        Layers {
            explored: grid_of(&|block| known.map_or(0, |known| known.explored.word(block))),
            visible: grid_of(&|block| seen.map_or(0, |seen| seen.word(block))),
            colored,
        }
    }
}

/// The cells that decide the pixels.
#[derive(Default)]
struct Layers {
    explored: BitGrid,
    visible: BitGrid,
    /// Those of each kind of terrain that has a colour, and then the remembered walls.
    colored: Vec<BitGrid>,
}

impl Layers {
    fn iter(&self) -> impl Iterator<Item = &BitGrid> {
        [&self.explored, &self.visible].into_iter().chain(&self.colored)
    }
}

#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct DrawnTexture {
    settings: Option<Settings>,
    cells: Layers,
}

/// All that decides a pixel, apart from the fog.
#[derive(Clone, PartialEq)]
struct Settings {
    image: AssetId<Image>,
    frame: Frame,
    team: Team,
    kinds: Vec<Terrain>,
    /// For each of those, then for walls, and last for plain floor.
    pixels: Vec<Pixels>,
    is_smooth: bool,
}

pub(super) fn draw_fog_textures(
    mut textures: Query<
        (Entity, &mut FogTexture, &mut DrawnTexture, Option<&Team>, Option<&TerrainColors>),
        Allow<Disabled>,
    >,
    (locator, current, viewer): (Locator, Res<Current>, Res<Viewer>),
    (visible, explored, buffers): (Res<VisibleTiles>, Res<Explored>, Res<FogBuffers>),
    (mut images, gpu): (ResMut<Assets<Image>>, Option<Res<RenderDevice>>),
    mut warnings: Warnings,
) {
    let spaces = &*locator.spaces;
    for (entity, mut texture, mut drawn, team, terrain_colors) in &mut textures {
        if let Some(new) = replacement_for(&texture.image, entity, &images, &mut warnings) {
            texture.image = new;
        }
        let Some(frame) = Frame::of(&texture, entity, &locator, &current, &mut warnings) else {
            continue;
        };
        let size = frame.window.size().as_uvec2();
        let fits = check_texture_size(size, gpu.as_deref());
        if warnings.accept(entity, fits, "its FogTexture draws nothing").is_none() {
            continue;
        }
        let uv_from_world = frame.space.map(|space| frame.uv_from_world(&spaces[space].layout));
        texture
            .reborrow()
            .map_unchanged(|texture| &mut texture.uv_from_world)
            .set_if_neq(uv_from_world.unwrap_or(Affine2::ZERO));

        let team = viewer.in_place_of(team.copied());
        let image = texture.image.id();
        let (kinds, mut colors): (Vec<_>, Vec<_>) =
            terrain_colors.into_iter().flat_map(|colors| &colors.0).copied().unzip();
        colors.extend([texture.walls, Color::WHITE]);
        let mut pixels: Vec<_> =
            colors.into_iter().map(|color| pixels_of(&texture, color)).collect();
        if !viewer.has_fog {
            pixels.fill([pixels_of(&texture, Color::WHITE)[2]; 3]);
        }
        let settings = Settings { image, frame, team, kinds, pixels, is_smooth: texture.smooth };
        let drawn = drawn.bypass_change_detection();
        let is_intact = drawn.settings.as_ref() == Some(&settings)
            && images.get(image).is_some_and(|image| {
                image.size() == size && image.texture_descriptor.format == FORMAT
            });
        if !is_intact || visible.is_changed() || explored.is_changed() {
            let old = std::mem::replace(
                &mut drawn.cells,
                frame.cells(team, &settings.kinds, spaces, &visible, &explored),
            );
            settings.draw(&drawn.cells, is_intact.then_some(&old), &mut images);
        }
        settings.draw_fades(&drawn.cells, &buffers, spaces, &mut images);
        drawn.settings = Some(settings);
    }
}

impl Settings {
    fn pixels_on(&self, cell: IVec2, cells: &Layers) -> Pixels {
        let color = cells.colored.iter().position(|colored| colored.contains(cell));
        self.pixels[color.unwrap_or(self.pixels.len() - 1)]
    }

    /// Draws the pixels that differ from `old`, or with none the whole image.
    fn draw(&self, cells: &Layers, old: Option<&Layers>, images: &mut Assets<Image>) {
        let window = self.frame.window;
        let pixel = |cell: IVec2| {
            let state = if cells.visible.contains(cell) {
                2
            } else {
                usize::from(cells.explored.contains(cell))
            };
            self.pixels_on(cell, cells)[state]
        };
        let Some(old) = old else {
            let image =
                draw_whole(window.size().as_uvec2(), |tile| pixel(window.min + tile.as_ivec2()));
            let sampler =
                if self.is_smooth { ImageSampler::linear() } else { ImageSampler::nearest() };
            // This fails only for an image that was dropped, and the component's handle keeps it alive.
            _ = images.insert(self.image, Image { sampler, ..image });
            return;
        };
        let Some(mut image) = images.get_mut(self.image) else { return };
        for block in window.blocks().iter() {
            let differences = cells
                .iter()
                .zip(old.iter())
                .fold(0, |all, (new, old)| all | new.word(block) ^ old.word(block));
            // The image counts as modified only if a pixel is written.
            for cell in block_tiles(block, differences & window.block_bits(block)) {
                self.put(cell, pixel(cell), &mut image);
            }
        }
    }

    /// A texture also shows ground that is not loaded, so it reads the fog buffers only for the tiles that fade.
    fn draw_fades(
        &self,
        cells: &Layers,
        buffers: &FogBuffers,
        spaces: &Spaces,
        images: &mut Assets<Image>,
    ) {
        let Some(mut image) = images.get_mut(self.image) else { return };
        let Frame { space, window, by_tile } = self.frame;
        for (map, buffer) in
            buffers.fading_for(self.team).filter(|&(map, _)| Some(spaces[map].space) == space)
        {
            for tile in buffer.changed() {
                let cell = if by_tile.is_some() {
                    tile.as_ivec2()
                } else {
                    spaces[map].footprint.cell_of(tile)
                };
                if window.contains(cell) {
                    let FogLevels { explored, visible } = buffer.levels(tile);
                    let [dark, dim, bright] =
                        self.pixels_on(cell, cells).map(|pixel| U8Vec4::from(pixel).as_vec4());
                    self.put(
                        cell,
                        dark.lerp(dim.lerp(bright, visible), explored).round().as_u8vec4().into(),
                        &mut image,
                    );
                }
            }
        }
    }

    fn put(&self, cell: IVec2, pixel: [u8; 4], image: &mut Image) {
        let window = self.frame.window;
        let start =
            ((window.max.y - cell.y) * window.size().x + cell.x - window.min.x) as usize * 4;
        if let Some(data) = &mut image.data {
            data[start..start + 4].copy_from_slice(&pixel);
        }
    }
}
