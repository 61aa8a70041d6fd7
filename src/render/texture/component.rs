//! The `FogTexture` and `TerrainColors` components.

use bevy::{math::Affine2, prelude::*};

use super::DrawnTexture;
use crate::obstacles::Terrain;

/// Draws the fog of this entity's map into an image: a minimap, or fog for the materials of a 3D game.
///
/// On a map's own entity it shows that map. On the player it follows them from floor to floor, and with a
/// [`size`](Self::size) it is a window around them. On any other entity it shows the map that the entity is on, or
/// else the current floor. It has the walls as they were last seen, also on maps that are not loaded.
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
/// of the entity's [`Team`](crate::Team) if it has one, and else that of the local team. It fades as the
/// map's [`FogOfWar`](crate::FogOfWar) does. The image is sized for you, and is uploaded only in frames in which it changes.
#[doc(alias = "automap", alias = "minimap")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, DrawnTexture, crate::display::DrawsFog)]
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
    pub(super) uv_from_world: Affine2,
}

// A `Handle` is not `Unpin`, and `bsn!` takes only what is.
impl Unpin for FogTexture {}

impl Default for FogTexture {
    /// It has no image yet, so give it one.
    fn default() -> Self {
        Self::new(Handle::default())
    }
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

    /// Returns the transform from a world position to its texture coordinates, as of the last frame that was presented.
    /// In the [XZ plane](crate::SightPlane) the position is `(x, z)`.
    ///
    /// On the map's own entity, with no size and no smoothing, there is a pixel for each `TilePos`, so that staggered and offset maps
    /// fill the image. On offset hexes this is then half a tile off in every other row.
    ///
    /// The component counts as changed when this transform does.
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
}

/// Colours for the kinds of [`Terrain`] on the [`FogTexture`] of the same entity.
///
/// Each multiplies the colour of a tile as it was last seen, in place of [`FogTexture::walls`].
///
/// ```
/// # use bevy::{color::palettes::css::*, prelude::*};
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, minimap: Entity) {
/// commands.entity(minimap).insert(TerrainColors::default().with(Terrain(1), BLUE).with(Terrain(2), BROWN));
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct TerrainColors(pub Vec<(Terrain, Color)>);

impl TerrainColors {
    /// Sets the colour of one kind of terrain.
    pub fn with(mut self, kind: Terrain, color: impl Into<Color>) -> Self {
        self.0.retain(|&(other, _)| other != kind);
        self.0.push((kind, color.into()));
        self
    }
}
