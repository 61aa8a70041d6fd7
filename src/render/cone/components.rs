//! The `DrawCone` component, and the checks of its values.

use bevy::prelude::*;

use crate::{
    knowledge::Awareness,
    obstacles::check_height,
    sight::Target,
    support::warnings::{Fault, Warnings, check_amount, check_fraction, describe},
};

/// Draws what an observer sees as a filled shape, cut by walls, shapes and heights.
///
/// The part in which darkness, haze or foliage keeps it from seeing is fainter. The rest is
/// [`Sight::cone_triangles`](crate::Sight::cone_triangles), smoothed. It is hidden whenever the
/// observer is. It can have a fade, an outline, a meter, and a zone for one target.
///
/// In 3D it lies on all that faces up. It needs the plugin to be added after `DefaultPlugins`.
///
/// ```
/// # use bevy::{color::palettes::css::*, prelude::*};
/// # use bevy_sightline::{DrawCone, Observer};
/// # fn setup(mut commands: Commands) {
/// let cone = DrawCone::new(YELLOW.with_alpha(0.3)).with_falloff(0.5).with_outline(YELLOW, 1.0);
/// // A unit that crouches to a height of 0.4 is safe outside the orange zone.
/// let cone = cone.with_zone_color(ORANGE.with_alpha(0.2)).with_zone_height(0.4);
/// commands.spawn((Observer::new(7.0).with_fov_degrees(75.0), cone, Sprite::default()));
/// # }
/// ```
#[doc(alias = "vision cone", alias = "view cone")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Visibility)]
#[non_exhaustive]
#[type_path = "bevy_sightline::drawing"]
pub struct DrawCone {
    /// Its colour. Give it some transparency.
    pub color: Color,
    /// Its z in 2D, relative to the observer's. The default of -0.1 puts it just underneath.
    /// On an isometric map, any offset below 0 puts it on the ground, under all that stands there.
    pub z_offset: f32,
    /// The outer fraction of the range over which the cone fades to nothing, from 0 (the default) to 1.
    pub falloff: f32,
    /// Multiplies the alpha of the part where the observer cannot see targets, from 0 to 1. The default is 0.35.
    pub faint_alpha: f32,
    /// The colour of a line around it. None by default.
    pub outline_color: Color,
    /// The width of that line, in world units.
    pub outline_width: f32,
    /// The colour that fills it from the eye outwards, as far as the observer's fullest
    /// [`Awareness`](crate::Awareness) meter. None by default.
    pub awareness_color: Color,
    /// The colour of a second zone on top, where one kind of target is seen. None by default.
    pub zone_color: Color,
    /// The target whose height, concealment and layers the zone is for. By default it is a plain one.
    #[entities]
    pub zone_target: Option<Entity>,
    /// A height to use for the zone in place of that target's.
    pub zone_height: Option<f32>,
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
        Self {
            color: color.into(),
            z_offset: -0.1,
            falloff: 0.0,
            faint_alpha: 0.35,
            outline_color: Color::NONE,
            outline_width: 1.0,
            awareness_color: Color::NONE,
            zone_color: Color::NONE,
            zone_target: None,
            zone_height: None,
        }
    }

    /// Sets [`z_offset`](Self::z_offset).
    pub fn with_z_offset(self, z_offset: f32) -> Self {
        Self { z_offset, ..self }
    }

    /// Sets [`falloff`](Self::falloff).
    pub fn with_falloff(self, falloff: f32) -> Self {
        Self { falloff, ..self }
    }

    /// Sets [`faint_alpha`](Self::faint_alpha).
    pub fn with_faint_alpha(self, faint_alpha: f32) -> Self {
        Self { faint_alpha, ..self }
    }

    /// Sets [`outline_color`](Self::outline_color) and [`outline_width`](Self::outline_width).
    pub fn with_outline(self, color: impl Into<Color>, width: f32) -> Self {
        Self { outline_color: color.into(), outline_width: width, ..self }
    }

    /// Sets [`awareness_color`](Self::awareness_color).
    pub fn with_awareness_color(self, color: impl Into<Color>) -> Self {
        Self { awareness_color: color.into(), ..self }
    }

    /// Sets [`zone_color`](Self::zone_color).
    pub fn with_zone_color(self, color: impl Into<Color>) -> Self {
        Self { zone_color: color.into(), ..self }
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
        check_fraction("a cone falloff outside 0 to 1", self.falloff)?;
        check_fraction("a cone faint_alpha outside 0 to 1", self.faint_alpha)?;
        check_amount("a negative or non-finite cone outline", self.outline_width)?;
        check_height("a negative or non-finite zone height", self.zone_height.unwrap_or(0.0))?;
        Ok(self)
    }
}

/// Warns about the settings of a cone that can have no effect.
pub(in crate::render) fn check_styles(
    styles: Query<(Entity, &DrawCone, Has<Awareness>), Changed<DrawCone>>,
    non_targets: Query<(), Without<Target>>,
    mut warnings: Warnings,
) {
    for (entity, style, has_meters) in &styles {
        if style.awareness_color.alpha() > 0.0 && !has_meters {
            let fault = describe(
                "an awareness colour in its DrawCone, but no Awareness",
                style.awareness_color,
            );
            warnings.report(entity, fault, "its cone never fills. Add an `Awareness`");
        }

        let wants_zone = style.zone_target.is_some() || style.zone_height.is_some();
        if wants_zone && style.zone_color.alpha() == 0.0 {
            let fault = describe("a cone zone with no colour", style.zone_color);
            warnings.report(entity, fault, "that does not show. Set one with `with_zone_color`");
        }

        if let Some(target) = style.zone_target
            && non_targets.contains(target)
        {
            let fault = describe("a cone zone for an entity that is no Target", target);
            warnings.report(entity, fault, "the zone is empty. Give that entity a `Target`");
        }
    }
}
