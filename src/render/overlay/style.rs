use bevy::prelude::*;

use super::FogOverlay;
use crate::{
    render::shade::{FillUniform, FogUniform, ShadeMaterial},
    warnings::{Fault, check, check_fraction},
};

/// The style of a [`FogOverlay`]: its softness, mist or a texture over each state, and grey explored areas.
///
/// The ground is first multiplied by the tint of [`FogOfWar`](crate::FogOfWar), and then gets the fill of its state.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{FogFill, FogStyle};
/// # fn setup(mut commands: Commands, assets: Res<AssetServer>, map: Entity) {
/// let clouds = FogFill::image(assets.load("clouds.png")).with_drift(vec2(6.0, 2.0));
/// let style = FogStyle::default().with_unexplored(clouds).with_saturation(0.2);
/// commands.entity(map).insert(style.with_fills_outside(true));
/// # }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(FogOverlay)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogStyle {
    /// The width of an edge, from 0 (sharp, and still round) to 2 tiles. The default is 0.6.
    pub softness: f32,
    /// Whether a wall that is seen shows whole, with sharp sides, as it does by default. Turn it off
    /// where the walls are lone trees and rocks, and the edge runs over them as it does over floor.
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
    /// A pixel becomes `under * keep + add` in linear colour, and `styled` gives what this style would
    /// draw. A shade's saturation counts only while [`saturation`](Self::saturation) is below 1.
    /// The file may declare any other name that does not start with `sightline_`. A saved world does not keep the shader.
    #[reflect(ignore, clone)]
    pub shader: Option<Handle<Shader>>,
}

/// A colour or a repeating image that lies over one state of the fog. See [`FogStyle`].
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

impl Default for FogStyle {
    fn default() -> Self {
        let [unexplored, explored, visible] = default();
        Self {
            softness: 0.6,
            whole_walls: true,
            unexplored,
            explored,
            visible,
            saturation: 1.0,
            fills_outside: false,
            shader: None,
        }
    }
}

impl FogStyle {
    /// Sets [`softness`](Self::softness).
    pub fn with_softness(self, softness: f32) -> Self {
        Self { softness, ..self }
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

    pub(super) fn check(&self) -> Result<&Self, Fault> {
        check(
            (0.0..=2.0).contains(&self.softness),
            "a fog softness outside 0 to 2",
            self.softness,
        )?;
        check_fraction("a fog saturation outside 0 to 1", self.saturation)?;
        for fill in self.fills() {
            let is_sound =
                fill.size.is_none_or(|size| size.is_finite() && size.min_element() > 0.0);
            check(is_sound, "a FogFill whose size is not positive and finite", fill.size)?;
            check(fill.drift.is_finite(), "a FogFill with a non-finite drift", fill.drift)?;
            check(
                fill.color.to_linear().to_vec4().is_finite(),
                "a FogFill with a non-finite colour",
                fill.color,
            )?;
        }
        Ok(self)
    }

    pub(super) fn needs_second_pass(&self) -> bool {
        self.saturation < 1.0
            || self.shader.is_some()
            || self.fills().iter().any(|fill| fill.color.alpha() > 0.0)
    }

    /// It changes with the time only if something moves.
    pub(super) fn material(&self, seconds: f64, images: &Assets<Image>) -> ShadeMaterial {
        let fills = self.fills().map(|fill| fill.uniform(seconds, images));
        let fog = FogUniform {
            fills: fills.each_ref().map(|fill| fill.0),
            softness: self.softness,
            saturation: self.saturation,
            fills_outside: self.fills_outside.into(),
            // It starts again each hour, as Bevy's own does, to stay precise.
            seconds: if self.shader.is_some() { (seconds % 3600.0) as f32 } else { 0.0 },
        };
        let [unexplored_image, explored_image, visible_image] = fills.map(|fill| fill.1);
        ShadeMaterial { fog, unexplored_image, explored_image, visible_image, ..default() }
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
    fn uniform(
        &self,
        seconds: f64,
        images: &Assets<Image>,
    ) -> (FillUniform, Option<Handle<Image>>) {
        let image = self.image.as_ref().and_then(|handle| Some((handle, images.get(handle)?)));
        let size = self.size.or(image.map(|image| image.1.size_f32())).unwrap_or(Vec2::ONE);
        let drifted = (self.drift.as_dvec2() * seconds / size.as_dvec2()).fract().as_vec2();
        let uniform = FillUniform {
            color: self.color.to_linear().to_vec4(),
            repeats: image.map_or(Vec4::ZERO, |_| (size.recip(), drifted).into()),
            flags: uvec4(image.is_some().into(), self.smooth.into(), 0, 0),
        };
        (uniform, image.map(|image| image.0.clone()))
    }
}
