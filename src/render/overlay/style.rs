//! The `FogOverlay` component, and how its settings are passed to `overlay.wgsl`.

use bevy::prelude::*;

use crate::{
    display::{DrawsFog, FogOfWar},
    render::shade::{FillUniform, FogUniform, ShadeMaterial},
    space::{Layout, Length},
    support::warnings::{Fault, check, check_fraction},
};

/// The widest edge that the shader can draw, in tiles.
const MAX_SOFTNESS: f32 = 2.0;

/// The time of a game's shader starts again each hour, as Bevy's own does, so that it stays precise.
const TIME_PERIOD_SECONDS: f64 = 3600.0;

/// Draws [`FogOfWar`] with soft, smoky edges, over tiles and sprites alike, in place of tinting each tile.
///
/// The soft edge lies on explored tiles, so a black tint hides all that is unexplored, and a wall that was seen shows
/// whole. It multiplies what is under it by the tints' colours, and ignores their alpha. Then the ground
/// gets the fill of its state, such as mist or a texture.
///
/// It works on every layout, and across the seams of a [`SightWorld`](crate::SightWorld). It needs
/// [`SightlinePlugin`](crate::SightlinePlugin) to be added after `DefaultPlugins`.
///
/// It is drawn on the `RenderLayers` of the map's tilemaps, or on those of a level entity that has some.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, assets: Res<AssetServer>, [dungeon, island]: [Entity; 2]) {
/// commands.entity(dungeon).insert(FogOverlay::default());
///
/// let clouds = FogFill::image(assets.load("clouds.png")).with_drift(vec2(6.0, 2.0));
/// commands.entity(island).insert(FogOverlay::default().with_unexplored(clouds).with_saturation(0.2));
/// # }
/// ```
#[doc(alias = "shroud", alias = "smooth fog")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(FogOfWar, DrawsFog)]
#[non_exhaustive]
#[type_path = "bevy_sightline::drawing"]
pub struct FogOverlay {
    /// Its world z. What has a higher z is drawn clear of the fog. The default is 900.
    ///
    /// It sets only the draw order. The overlay is drawn even outside a camera's near and far planes.
    pub z: f32,
    /// The width of an edge, from 0 (sharp) to 2 tiles. The default is 0.6.
    pub softness: Length,
    /// Whether a seen wall that stands in a row with others shows whole, with sharp sides, as it does by default.
    /// Turn it off where the walls are woods, and the edge runs over them as it does over floor.
    pub whole_walls: bool,
    /// What lies over tiles never seen. Nothing by default.
    pub unexplored: FogFill,
    /// What lies over tiles seen before. Nothing by default.
    pub explored: FogFill,
    /// What lies over tiles in sight. Nothing by default.
    pub visible: FogFill,
    /// How much colour the tiles seen before keep, with their tint and fill: from 0 (grey) to 1 (the default).
    ///
    /// Below 1 it costs each camera a pass over its picture, and makes half-transparent pixels of that opaque.
    pub saturation: f32,
    /// Whether all that is off the map looks unexplored, such as image layers and chunks that are not
    /// loaded. By default it is left alone.
    pub fills_outside: bool,
    /// A WGSL file of your own with `fn fog(pixel: FogPixel) -> Shade`. It needs no imports:
    ///
    /// ```wgsl
    /// // struct FogPixel { world: vec2<f32>, grid: vec2<f32>, explored: f32, visible: f32, seconds: f32 }
    /// // struct Shade { keep: vec3<f32>, add: vec3<f32>, saturation: f32 }
    /// fn fog(pixel: FogPixel) -> Shade {
    ///     var shade = styled(pixel);
    ///     shade.add += vec3(1.0, 0.4, 0.0) * pixel.explored * (1.0 - pixel.explored);
    ///     return shade;
    /// }
    /// ```
    ///
    /// A pixel becomes `under * keep + add` in linear colour, and `styled` returns what this style would
    /// draw. A shade's saturation counts only while [`saturation`](Self::saturation) is below 1.
    /// The file may declare any other name that does not start with `sightline_`. A saved world does not keep the shader.
    #[reflect(ignore, clone)]
    pub shader: Option<Handle<Shader>>,
}

// A `Handle` is not `Unpin`, and `bsn!` takes only what is.
impl Unpin for FogOverlay {}
impl Unpin for FogFill {}

/// A colour or a repeating image that lies over one state of the fog. See [`FogOverlay`].
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogFill {
    /// Its alpha says how much it hides. It multiplies the image, and stands in while that loads.
    pub color: Color,
    /// It repeats without end, whatever its sampler says. Its alpha counts too.
    pub image: Option<Handle<Image>>,
    /// The size of one repeat in world units. By default, a pixel is one unit.
    pub size: Option<Vec2>,
    /// How fast the image moves, in world units a second.
    pub drift: Vec2,
    /// Whether the image is sampled with a linear filter, as it is by default. Turn it off for pixel art.
    pub smooth: bool,
}

impl Default for FogOverlay {
    fn default() -> Self {
        Self {
            z: 900.0,
            softness: Length::Tiles(0.6),
            whole_walls: true,
            unexplored: FogFill::default(),
            explored: FogFill::default(),
            visible: FogFill::default(),
            saturation: 1.0,
            fills_outside: false,
            shader: None,
        }
    }
}

impl FogOverlay {
    /// Sets [`z`](Self::z).
    pub fn with_z(self, z: f32) -> Self {
        Self { z, ..self }
    }

    /// Sets [`softness`](Self::softness).
    pub fn with_softness(self, softness: impl Into<Length>) -> Self {
        Self { softness: softness.into(), ..self }
    }

    /// Sets [`whole_walls`](Self::whole_walls).
    pub fn with_whole_walls(self, whole_walls: bool) -> Self {
        Self { whole_walls, ..self }
    }

    /// Sets [`unexplored`](Self::unexplored).
    pub fn with_unexplored(self, unexplored: FogFill) -> Self {
        Self { unexplored, ..self }
    }

    /// Sets [`explored`](Self::explored).
    pub fn with_explored(self, explored: FogFill) -> Self {
        Self { explored, ..self }
    }

    /// Sets [`visible`](Self::visible).
    pub fn with_visible(self, visible: FogFill) -> Self {
        Self { visible, ..self }
    }

    /// Sets [`saturation`](Self::saturation).
    pub fn with_saturation(self, saturation: f32) -> Self {
        Self { saturation, ..self }
    }

    /// Sets [`fills_outside`](Self::fills_outside).
    pub fn with_fills_outside(self, fills_outside: bool) -> Self {
        Self { fills_outside, ..self }
    }

    /// Sets [`shader`](Self::shader).
    pub fn with_shader(self, shader: Handle<Shader>) -> Self {
        Self { shader: Some(shader), ..self }
    }

    fn fills(&self) -> [&FogFill; 3] {
        [&self.unexplored, &self.explored, &self.visible]
    }

    pub(super) fn check(&self, layout: Option<&Layout>) -> Result<&Self, Fault> {
        self.softness_in_tiles(layout)?;
        check_fraction("a fog saturation outside 0 to 1", self.saturation)?;
        for fill in self.fills() {
            let has_sound_size =
                fill.size.is_none_or(|size| size.is_finite() && size.min_element() > 0.0);
            check(has_sound_size, "a FogFill whose size is not positive and finite", fill.size)?;
            check(fill.drift.is_finite(), "a FogFill with a non-finite drift", fill.drift)?;
            let has_finite_color = fill.color.to_linear().to_vec4().is_finite();
            check(has_finite_color, "a FogFill with a non-finite colour", fill.color)?;
        }
        Ok(self)
    }

    fn softness_in_tiles(&self, layout: Option<&Layout>) -> Result<f32, Fault> {
        const FAULT: &str = "a fog softness outside 0 to 2 tiles";
        let Some(layout) = layout else { return Ok(0.0) };
        let softness = self.softness.in_tiles(layout, FAULT)?;
        check(softness <= MAX_SOFTNESS, FAULT, softness)
    }

    /// Whether the overlay may do more than multiply what is under it.
    pub(super) fn adds_color(&self) -> bool {
        self.shader.is_some() || self.fills().iter().any(|fill| fill.color.alpha() > 0.0)
    }

    /// Returns a material with this style. It depends on `seconds` only if something moves, so still
    /// fog is not uploaded again in each frame.
    pub(super) fn material(
        &self,
        layout: Option<&Layout>,
        seconds: f64,
        images: &Assets<Image>,
    ) -> ShadeMaterial {
        let fog = FogUniform {
            fills: self.fills().map(|fill| fill.uniform(seconds, images)),
            softness: self.softness_in_tiles(layout).unwrap_or_default(),
            saturation: self.saturation,
            flags: u32::from(self.fills_outside) | (u32::from(self.whole_walls) << 1),
            seconds: if self.shader.is_some() {
                (seconds % TIME_PERIOD_SECONDS) as f32
            } else {
                0.0
            },
        };
        ShadeMaterial {
            fog,
            unexplored_image: self.unexplored.loaded_image(images),
            explored_image: self.explored.loaded_image(images),
            visible_image: self.visible.loaded_image(images),
            ..default()
        }
    }
}

impl Default for FogFill {
    /// It covers nothing.
    fn default() -> Self {
        Self::color(Color::NONE)
    }
}

impl FogFill {
    /// A plain colour, such as a pale mist.
    pub fn color(color: impl Into<Color>) -> Self {
        Self { color: color.into(), image: None, size: None, drift: Vec2::ZERO, smooth: true }
    }

    /// An image, such as clouds or parchment.
    pub fn image(image: Handle<Image>) -> Self {
        Self { image: Some(image), ..Self::color(Color::WHITE) }
    }

    /// Sets [`color`](field@Self::color).
    pub fn with_color(self, color: impl Into<Color>) -> Self {
        Self { color: color.into(), ..self }
    }

    /// Sets [`size`](Self::size).
    pub fn with_size(self, size: Vec2) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Sets [`drift`](Self::drift).
    pub fn with_drift(self, drift: Vec2) -> Self {
        Self { drift, ..self }
    }

    /// Sets [`smooth`](Self::smooth).
    pub fn with_smooth(self, smooth: bool) -> Self {
        Self { smooth, ..self }
    }

    /// An image is bound only once it is loaded, since no fog at all would be drawn until then.
    fn loaded_image(&self, images: &Assets<Image>) -> Option<Handle<Image>> {
        self.image.as_ref().filter(|&handle| images.contains(handle)).cloned()
    }

    fn uniform(&self, seconds: f64, images: &Assets<Image>) -> FillUniform {
        let image = self.image.as_ref().and_then(|handle| images.get(handle));
        let mut repeats = Vec4::ZERO;
        if let Some(image) = image {
            let size = self.size.unwrap_or(image.size_f32());
            let drifted = (self.drift.as_dvec2() * seconds / size.as_dvec2()).fract().as_vec2();
            repeats = (size.recip(), drifted).into();
        }
        FillUniform {
            color: self.color.to_linear().to_vec4(),
            repeats,
            flags: uvec4(image.is_some().into(), self.smooth.into(), 0, 0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drift_is_passed_as_the_fraction_of_one_repeat() {
        let mut images = Assets::<Image>::default();
        let image = images.add(Image::default());
        let fill = FogFill::image(image).with_size(vec2(8.0, 4.0)).with_drift(vec2(2.0, 1.5));
        // After 5 seconds it has moved by (10, 7.5), which is (1.25, 1.875) repeats.
        assert_eq!(fill.uniform(5.0, &images).repeats, vec4(0.125, 0.25, 0.25, 0.875));
    }

    #[test]
    fn an_image_that_is_not_loaded_is_not_bound() {
        let images = Assets::<Image>::default();
        let fill = FogFill::image(images.reserve_handle());
        assert_eq!(fill.loaded_image(&images), None);
        assert_eq!(fill.uniform(5.0, &images).flags.x, 0);
    }
}
