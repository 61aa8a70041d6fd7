//! Draws what an observer sees, as one mesh for each colour.

mod components;
mod detection;
mod fill;
mod outline;

use bevy::{
    camera::visibility::{NoFrustumCulling, RenderLayers},
    ecs::query::QueryData,
    prelude::*,
    sprite_render::AlphaMode2d,
};

pub use components::DrawCone;

use fill::{Fill, Triangles};

use super::{
    audience::Audience,
    drawings::{Appearance, Drawings, flat_mesh},
    hide::HiddenEntities,
    screen::DrawnMaps,
};
use crate::{
    geometry::USUAL_HEIGHT,
    knowledge::Awareness,
    placement::Roster,
    sight::{Environment, Flare, Observer, ObserverState, Target, TargetState},
    warnings::{Warnings, describe},
};

/// The parts of a cone, from the bottom up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layer {
    Whole,
    Zone,
    Awareness,
    Outline,
}

/// All that a layer's mesh depends on, beside the observer.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Empty,
    Fill(Fill),
    Outline { width: f32 },
}

pub(super) struct DrawnLayer {
    mesh: Handle<Mesh>,
    material: Handle<ColorMaterial>,
    /// The observer's `changed_in` and `moved_in` for the shape that it has.
    made_from: Option<(u32, u32, Form)>,
    triangles: Triangles,
}

#[derive(QueryData)]
pub(super) struct Cone {
    entity: Entity,
    look: &'static DrawCone,
    awareness: Option<&'static Awareness>,
    transform: Option<&'static GlobalTransform>,
    inherited: Option<&'static InheritedVisibility>,
    layers: Option<&'static RenderLayers>,
}

impl ConeItem<'_, '_> {
    /// `None` for a layer that it does not have.
    fn color_of(&self, layer: Layer) -> Option<Color> {
        let color = match layer {
            Layer::Whole => return Some(self.look.color),
            Layer::Zone => self.look.zone_color,
            Layer::Awareness => self.look.awareness_color,
            Layer::Outline => self.look.outline_color,
        };
        (color.alpha() > 0.0).then_some(color)
    }

    fn form_of(
        &self,
        layer: Layer,
        style: &DrawCone,
        observer: &ObserverState,
        targets: &Roster<TargetState>,
    ) -> Form {
        let whole = Fill {
            height: USUAL_HEIGHT,
            concealment: 0.0,
            extent: 1.0,
            falloff: style.falloff,
            faint: style.faint_alpha,
        };
        let fill = match layer {
            Layer::Outline => return Form::Outline { width: style.outline_width },
            Layer::Whole => Some(whole),
            Layer::Zone => {
                let target = style
                    .zone_target
                    .map_or(Some(default()), |zone_target| targets.get(zone_target).copied());
                target.filter(|body| observer.vision.attention.notices(body.layers)).map(|target| {
                    let height = style.zone_height.unwrap_or(target.height);
                    Fill { height, concealment: target.concealment, faint: 0.0, ..whole }
                })
            }
            Layer::Awareness => {
                let values = self.awareness.into_iter().flat_map(|awareness| {
                    awareness.targets().map(|target| awareness.value(target))
                });
                values.filter(|&value| value > 0.0).reduce(f32::max).map(|extent| Fill {
                    extent,
                    falloff: 0.0,
                    ..whole
                })
            }
        };
        fill.map_or(Form::Empty, Form::Fill)
    }
}

pub(super) fn draw_cones(
    cones: Query<Cone, Or<(With<Observer>, With<Flare>)>>,
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (environment, spaces, hidden): (Environment, DrawnMaps, Res<HiddenEntities>),
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<ColorMaterial>>),
    mut drawings: Drawings<DrawnLayer, (Entity, Layer)>,
    mut warnings: Warnings,
) {
    drawings.retain(|(owner, layer), _| {
        cones.get(owner).is_ok_and(|cone| cone.color_of(layer).is_some())
    });
    let plain = DrawCone::default();
    for cone in &cones {
        let style =
            warnings.accept(cone.entity, cone.look.check(), "its cone has the default shape");
        let observer =
            observers.get(cone.entity).filter(|state| spaces.get(state.vision.space).is_some());
        let observer =
            observer.filter(|_| cone.inherited.is_none_or(|visibility| visibility.get()));
        let z =
            cone.transform.map_or(0.0, |transform| transform.translation().z) + cone.look.z_offset;

        for layer in [Layer::Whole, Layer::Zone, Layer::Awareness, Layer::Outline] {
            let Some(color) = cone.color_of(layer) else { continue };
            let appearance = Appearance {
                transform: Transform::from_xyz(
                    0.0,
                    0.0,
                    (0..layer as u8).fold(z, |z, _| z.next_up()),
                ),
                is_drawn: observer.is_some(),
                layers: cone.layers.cloned().unwrap_or_default(),
                audience: Audience::Teams(hidden.teams_shown(cone.entity)),
                space: observer.map(|observer| observer.vision.space),
            };
            let drawn = drawings.show((cone.entity, layer), appearance, || {
                let mesh = meshes.add(flat_mesh(&[]));
                let material =
                    materials.add(ColorMaterial { alpha_mode: AlphaMode2d::Blend, ..default() });
                let bundle =
                    (Mesh2d(mesh.clone()), MeshMaterial2d(material.clone()), NoFrustumCulling);
                (bundle, DrawnLayer { mesh, material, made_from: None, triangles: default() })
            });
            if let Some(mut material) = materials.get_mut(&drawn.material)
                && material.color != color
            {
                material.color = color;
            }

            let Some(observer) = observer else { continue };
            let form = cone.form_of(layer, style.unwrap_or(&plain), observer, &targets);
            let before = drawn.made_from.replace((observer.changed_in, observer.moved_in, form));
            if before == drawn.made_from {
                continue;
            }
            let has_only_turned =
                before.is_some_and(|drawn| (drawn.1, drawn.2) == (observer.moved_in, form));
            let rule = observer.rule(&environment);
            let triangles = match form {
                Form::Empty => default(),
                Form::Fill(fill) => {
                    fill.triangles(rule, has_only_turned.then_some(&drawn.triangles))
                }
                Form::Outline { width } => {
                    Triangles { corners: outline::triangles(rule, width), ..default() }
                }
            };
            let is_new = triangles.corners != drawn.triangles.corners;
            if let Some(mut mesh) = meshes.get_mut(&drawn.mesh).filter(|_| is_new) {
                *mesh = flat_mesh(&triangles.corners);
            }
            drawn.triangles = triangles;
        }
    }
}

pub(super) fn check_styles(
    styles: Query<(Entity, &DrawCone, Has<Awareness>), Changed<DrawCone>>,
    no_targets: Query<(), Without<Target>>,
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
        if style.zone_color.alpha() == 0.0
            && (style.zone_target.is_some() || style.zone_height.is_some())
        {
            let fault = describe("a cone zone with no colour", style.zone_color);
            warnings.report(entity, fault, "that does not show. Set one with `with_zone_color`");
        }
        if let Some(target) =
            style.zone_target.filter(|&zone_target| no_targets.contains(zone_target))
        {
            let fault = describe("a cone zone for an entity that is no Target", target);
            warnings.report(entity, fault, "the zone is empty. Give that entity a `Target`");
        }
    }
}
