use bevy::{
    ecs::entity_disabling::Disabled, image::ImageSampler, math::Affine2, prelude::*,
    render::renderer::RenderDevice,
};

use super::{
    image::{FORMAT, draw_whole, palettes, pixel_of, replacement_for},
    screen::check_texture_size,
};
use crate::{
    display::FogLevels,
    geometry::MAX_MAP_SIDE,
    grid::{BitGrid, Bounds, block_tiles, word_from},
    knowledge::{Explored, VisibleTiles},
    placement::Placement,
    sight::{Team, Teams},
    space::{Layout, SpaceId, Spaces},
    warnings::{Warnings, check, describe},
};

/// Draws the fog around this entity into an image: an automap, or fog for the materials of a 3D game.
///
/// On the player it is a window that follows them. On an entity that stands still it is a fixed
/// region. It shows the walls as they were last seen, also on maps that are not loaded.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::FogTexture;
/// fn automap(player: Entity, images: &Assets<Image>, commands: &mut Commands) {
///     let image = images.reserve_handle();
///     let texture = FogTexture::new(image.clone()).with_size(uvec2(128, 96)).with_walls(Color::srgb(0.3, 0.3, 0.5));
///     commands.entity(player).insert(texture);
///     commands.spawn((ImageNode::new(image), Node { width: px(256), ..default() }));
/// }
/// ```
///
/// It has a pixel for each tile, along the axes of the grid, with the highest y in its top row. A
/// shader finds the pixel for a position with [`uv_from_world`](Self::uv_from_world). The fog is that
/// of the entity's [`Team`] if it has one, and else that of the local team.
#[doc(alias = "automap", alias = "minimap")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Transform, Placement, DrawnTexture)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogTexture {
    /// The image to draw into. A saved world does not keep it, so give it a new one after loading.
    pub image: Handle<Image>,
    /// How many tiles it shows, with the entity's tile in the middle. By default it shows the whole
    /// map. A world has no bounds, so there you must set a size.
    pub size: Option<UVec2>,
    /// Whether the image is sampled with a linear filter, which gives soft edges. By default it is not.
    pub smooth: bool,
    /// The colour of tiles in sight. White by default.
    pub visible: Color,
    /// The colour of tiles seen before. Grey by default.
    pub explored: Color,
    /// The colour of tiles never seen, and of what is off the map. Black by default.
    pub unexplored: Color,
    /// Multiplies the colour of a tile that was a wall when it was last seen. White by default.
    pub walls: Color,
    #[reflect(ignore)]
    uv_from_world: Affine2,
}

impl FogTexture {
    /// Draws into this image, which need not exist yet.
    pub fn new(image: Handle<Image>) -> Self {
        Self {
            image,
            size: None,
            smooth: false,
            visible: Color::WHITE,
            explored: Color::srgb(0.5, 0.5, 0.5),
            unexplored: Color::BLACK,
            walls: Color::WHITE,
            uv_from_world: Affine2::ZERO,
        }
    }

    /// Takes a world position to its texture coordinates, as of the last frame that was presented.
    /// In the [XZ plane](crate::SightPlane) the position is `(x, z)`.
    ///
    /// The component counts as changed when this does.
    pub fn uv_from_world(&self) -> Affine2 {
        self.uv_from_world
    }

    /// Sets [`size`](Self::size).
    pub fn with_size(self, size: UVec2) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Sets [`smooth`](Self::smooth).
    pub fn with_smooth(self, smooth: bool) -> Self {
        Self { smooth, ..self }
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

    /// For floors and for walls, the pixel of each state.
    fn pixels(&self) -> [[[u8; 4]; 3]; 2] {
        let states = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0)]
            .map(|(explored, visible)| FogLevels { explored, visible });
        palettes([self.unexplored, self.explored, self.visible, self.walls])
            .map(|color| states.map(|state| pixel_of(&color, state)))
    }

    /// The space and the cells that it shows. While it is on no map, it has only a size.
    fn window(
        &self,
        entity: Entity,
        placement: &Placement,
        spaces: &Spaces,
        warnings: &mut Warnings,
    ) -> Option<(Option<SpaceId>, Bounds)> {
        let pose = placement
            .pose_even_if_waiting(spaces)
            .filter(|pose| pose.space != SpaceId::OPEN_GROUND);
        let Some(size) = self.size else {
            let Some(scope) = spaces.held_by(entity).or(pose.map(|pose| spaces.all_of(pose.space)))
            else {
                return Some((None, Bounds::of_size(UVec2::ONE)));
            };
            let Some(map) = scope.map else {
                let fault = describe(
                    "a FogTexture with no size, in a world",
                    spaces[scope.space].key.name(),
                );
                warnings.report(entity, fault, "it draws nothing. Use `FogTexture::with_size`");
                return None;
            };
            return Some((Some(scope.space), spaces[map].footprint.cells()));
        };
        let is_usable = size.min_element() > 0 && size.max_element() <= MAX_MAP_SIDE;
        warnings.accept(
            entity,
            check(is_usable, "a FogTexture with a side outside 1 to 8192", size),
            "it draws nothing",
        )?;
        let middle =
            pose.map_or(IVec2::ZERO, |pose| spaces[pose.space].layout.snap(pose.origin).cell);
        Some((
            pose.map(|pose| pose.space),
            Bounds::of_size(size).shifted(middle - size.as_ivec2() / 2),
        ))
    }
}

#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct DrawnTexture {
    settings: Option<Settings>,
    /// The explored cells, the remembered walls, and the cells in sight.
    cells: [BitGrid; 3],
}

/// All that decides a pixel, apart from the fog.
#[derive(Clone, Copy, PartialEq)]
struct Settings {
    image: AssetId<Image>,
    space: Option<SpaceId>,
    window: Bounds,
    team: Team,
    pixels: [[[u8; 4]; 3]; 2],
    is_smooth: bool,
}

pub(super) fn draw_fog_textures(
    mut textures: Query<
        (Entity, &mut FogTexture, &mut DrawnTexture, &Placement, Option<&Team>),
        Allow<Disabled>,
    >,
    (spaces, teams, gpu): (Res<Spaces>, Res<Teams>, Option<Res<RenderDevice>>),
    (visible, explored): (Res<VisibleTiles>, Res<Explored>),
    mut images: ResMut<Assets<Image>>,
    mut warnings: Warnings,
) {
    for (entity, mut texture, mut drawn, placement, team) in &mut textures {
        if let Some(new) = replacement_for(&texture.image, entity, &images, &mut warnings) {
            texture.image = new;
        }
        let Some((space, window)) = texture.window(entity, placement, &spaces, &mut warnings)
        else {
            continue;
        };
        let size = window.size().as_uvec2();
        if warnings
            .accept(
                entity,
                check_texture_size(size, gpu.as_deref()),
                "its FogTexture draws nothing",
            )
            .is_none()
        {
            continue;
        }
        let uv_from_world =
            space.map_or(Affine2::ZERO, |space| uv_from_world(&spaces[space].layout, window));
        texture
            .reborrow()
            .map_unchanged(|texture| &mut texture.uv_from_world)
            .set_if_neq(uv_from_world);

        let team = team.copied().unwrap_or(teams.local);
        let image = texture.image.id();
        let settings = Settings {
            image,
            space,
            window,
            team,
            pixels: texture.pixels(),
            is_smooth: texture.smooth,
        };
        let drawn = drawn.bypass_change_detection();
        let is_intact = drawn.settings.replace(settings) == Some(settings)
            && images.get(image).is_some_and(|image| {
                image.size() == size && image.texture_descriptor.format == FORMAT
            });
        if is_intact && !visible.is_changed() && !explored.is_changed() {
            continue;
        }
        let cells = space.map(|space| cells_in(window, space, team, &spaces, &visible, &explored));
        let old = std::mem::replace(&mut drawn.cells, cells.unwrap_or_default());
        settings.draw(&drawn.cells, is_intact.then_some(&old), &mut images);
    }
}

impl Settings {
    /// Draws the pixels that differ from `old`, or with none the whole image.
    fn draw(&self, cells: &[BitGrid; 3], old: Option<&[BitGrid; 3]>, images: &mut Assets<Image>) {
        let window = self.window;
        let [known, walls, visible] = cells;
        let pixel = |cell: IVec2| {
            let state = if visible.contains(cell) { 2 } else { usize::from(known.contains(cell)) };
            self.pixels[usize::from(walls.contains(cell))][state]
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
                .zip(old)
                .fold(0, |all, (new, old)| all | new.word(block) ^ old.word(block));
            // The image counts as modified only if a pixel is written.
            for cell in block_tiles(block, differences & window.block_bits(block)) {
                let start = ((window.max.y - cell.y) * window.size().x + cell.x - window.min.x)
                    as usize
                    * 4;
                image
                    .data
                    .iter_mut()
                    .for_each(|data| data[start..start + 4].copy_from_slice(&pixel(cell)));
            }
        }
    }
}

/// The explored cells, the remembered walls and the cells in sight, in and around a window.
fn cells_in(
    window: Bounds,
    id: SpaceId,
    team: Team,
    spaces: &Spaces,
    visible: &VisibleTiles,
    explored: &Explored,
) -> [BitGrid; 3] {
    let layout = &spaces[id].layout;
    let known = explored.cells_in(id, team, spaces);
    let known = known.as_deref();
    let seen = visible.in_space(id, team);
    let sets: [&dyn Fn(IVec2) -> u64; 3] = [
        &|block| known.map_or(0, |known| known.explored.word(block)),
        &|block| known.map_or(0, |known| known.walls.word(block)),
        &|block| seen.map_or(0, |seen| seen.word(block)),
    ];
    sets.map(|word_of| {
        BitGrid::from_words(window, |block| {
            let laps = layout.laps_onto(Bounds::of_block(block), layout.tiles());
            laps.fold(0, |word, lap| word | word_from(block * 8 + lap, word_of))
        })
    })
}

fn uv_from_world(layout: &Layout, window: Bounds) -> Affine2 {
    let top_left = vec2(window.min.x as f32 - 0.5, window.max.y as f32 + 0.5);
    let scale = vec2(1.0, -1.0) / window.size().as_vec2();
    let [x, y] = Vec2::AXES.map(|axis| layout.offset_to_lattice(axis) * scale);
    Affine2::from_cols(x, y, (layout.to_lattice(Vec2::ZERO) - top_left) * scale)
}
