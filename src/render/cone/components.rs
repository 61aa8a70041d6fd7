use bevy::prelude::*;

use crate::{
    obstacles::check_height,
    warnings::{Fault, check_amount, check_fraction},
};

/// Draws what an observer sees as a filled shape, cut by walls, shapes and heights.
///
/// The part in which darkness, haze or foliage keeps it from seeing is fainter. The rest is
/// [`Sight::cone_triangles`](crate::Sight::cone_triangles), smoothed. It is hidden whenever the
/// observer is, and a [`ConeStyle`] adds to its look.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Visibility)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct DrawCone {
    /// Its colour. Give it some transparency.
    pub color: Color,
    /// Its z, relative to the observer's. The default of -0.1 puts it just underneath.
    pub z_offset: f32,
}

impl Default for DrawCone {
    /// A faint yellow.
    fn default() -> Self {
        Self::new(Color::srgba(1.0, 0.9, 0.4, 0.2))
    }
}

impl DrawCone {
    /// Fills the shape with this colour.
    pub fn new(color: impl Into<Color>) -> Self {
        Self { color: color.into(), z_offset: -0.1 }
    }

    /// Sets [`z_offset`](Self::z_offset).
    pub fn with_z_offset(self, z_offset: f32) -> Self {
        Self { z_offset, ..self }
    }
}

/// More of a look for a [`DrawCone`]: a fade, an outline, a meter, and a zone for one target.
///
/// ```
/// # use bevy::{color::palettes::css::*, prelude::*};
/// # use bevy_sightline::ConeStyle;
/// # fn setup(mut commands: Commands, guard: Entity) {
/// let style = ConeStyle::default().with_fade(0.5).with_outline(YELLOW, 1.0);
/// // One who crouches to a height of 0.4 is safe outside the orange zone.
/// let style = style.with_zone(ORANGE.with_alpha(0.2)).with_zone_height(0.4);
/// commands.entity(guard).insert(style.with_awareness(RED.with_alpha(0.3)));
/// # }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(DrawCone)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct ConeStyle {
    /// The outer share of the range over which the cone fades to nothing, from 0 (the default) to 1.
    pub fade: f32,
    /// How much of its alpha the part keeps that cannot detect, from 0 to 1. The default is 0.35.
    pub faint: f32,
    /// The colour of a line around it. None by default.
    pub outline: Color,
    /// The width of that line, in world units.
    pub outline_width: f32,
    /// The colour that fills it from the eye outwards, as far as the observer's fullest
    /// [`Awareness`](crate::Awareness) meter. None by default.
    pub awareness: Color,
    /// The colour of a second zone on top, where one kind of target is seen. None by default.
    pub zone: Color,
    /// The target whose height, concealment and layers the zone is for. By default it is a plain one.
    #[entities]
    pub zone_target: Option<Entity>,
    /// A height to use for the zone in place of that target's.
    pub zone_height: Option<f32>,
}

impl Default for ConeStyle {
    fn default() -> Self {
        Self {
            fade: 0.0,
            faint: 0.35,
            outline: Color::NONE,
            outline_width: 1.0,
            awareness: Color::NONE,
            zone: Color::NONE,
            zone_target: None,
            zone_height: None,
        }
    }
}

impl ConeStyle {
    /// Sets [`fade`](Self::fade).
    pub fn with_fade(self, fade: f32) -> Self {
        Self { fade, ..self }
    }

    /// Sets [`faint`](Self::faint).
    pub fn with_faint(self, faint: f32) -> Self {
        Self { faint, ..self }
    }

    /// Sets [`outline`](Self::outline) and [`outline_width`](Self::outline_width).
    pub fn with_outline(self, color: impl Into<Color>, width: f32) -> Self {
        Self { outline: color.into(), outline_width: width, ..self }
    }

    /// Sets [`awareness`](Self::awareness).
    pub fn with_awareness(self, color: impl Into<Color>) -> Self {
        Self { awareness: color.into(), ..self }
    }

    /// Sets [`zone`](Self::zone).
    pub fn with_zone(self, color: impl Into<Color>) -> Self {
        Self { zone: color.into(), ..self }
    }

    /// Sets [`zone_target`](Self::zone_target).
    pub fn with_zone_target(self, target: Entity) -> Self {
        Self { zone_target: Some(target), ..self }
    }

    /// Sets [`zone_height`](Self::zone_height).
    pub fn with_zone_height(self, height: f32) -> Self {
        Self { zone_height: Some(height), ..self }
    }

    pub(super) fn check(&self) -> Result<&Self, Fault> {
        check_fraction("a cone fade outside 0 to 1", self.fade)?;
        check_fraction("a cone faintness outside 0 to 1", self.faint)?;
        check_amount("a negative or non-finite cone outline", self.outline_width)?;
        check_height("a negative or non-finite zone height", self.zone_height.unwrap_or(0.0))?;
        Ok(self)
    }
}
