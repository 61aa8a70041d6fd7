//! Draws what an observer sees, as a shade that reads its beam.

mod components;
mod shadows;

use std::sync::{Arc, LazyLock};

use bevy::{
    camera::visibility::RenderLayers, ecs::query::QueryData, platform::collections::HashMap,
    prelude::*,
};

pub use components::DrawCone;

use shadows::{Quarry, drawn_ranges, goes_by_cells, shadows_of};

use super::{
    audience::Audience,
    beams::{BEAMS_WGSL, Beam, BeamTexture, MOST_BEAMS, Shadows, world_area},
    hide::HiddenEntities,
    screen::DrawnMaps,
    shade::{Area, Pass, Program, Shade, ShadeMaterial, Shades, TextureWrites},
};
use crate::{
    display::{ActiveCamera, Cameras},
    geometry::USUAL_HEIGHT,
    grid::rects_touch,
    knowledge::Awareness,
    placement::Roster,
    sight::{Environment, Flare, Observer, ObserverState, Rule, Target, TargetState},
    space::{GridShape, SightPlane, SpaceId},
    support::warnings::{Warnings, describe},
};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::new("bevy_sightline/cone.wgsl", &[BEAMS_WGSL, include_str!("cone.wgsl")])
});

/// An observer has a cone on each storey that it sees.
type ConeKey = (Entity, SpaceId);

#[derive(Default)]
pub(super) struct Kept {
    shadows: HashMap<ConeKey, ConeShadows>,
    textures: Vec<BeamTexture>,
}

struct ConeShadows {
    /// The observer's `moved_in` and `changed_in` when they were made.
    moved_in: u32,
    changed_in: u32,
    /// They hold for any facing.
    is_all_round: bool,
    whole: Arc<Shadows>,
    zone: Option<(Quarry, Arc<Shadows>)>,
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
    fn zone(&self, style: &DrawCone, rule: Rule, targets: &Roster<TargetState>) -> Option<Quarry> {
        let target =
            style.zone_target.map_or(Some(default()), |target| targets.get(target).copied())?;
        let is_drawn =
            self.look.zone_color.alpha() > 0.0 && rule.vision.attention.notices(target.layers);
        is_drawn.then(|| Quarry {
            height: style.zone_height.unwrap_or(target.height),
            concealment: target.concealment,
        })
    }

    fn fullest_meter(&self) -> f32 {
        let Some(awareness) = self.awareness.filter(|_| self.look.awareness_color.alpha() > 0.0)
        else {
            return 0.0;
        };
        awareness.targets().map(|target| awareness.value(target)).fold(0.0, f32::max)
    }

    fn area(&self, rule: Rule, maps: &DrawnMaps) -> Area {
        let Rule { vision, around, .. } = rule;
        let floor = maps.floor_of(vision.space);
        let own_place = self.transform.map_or(Vec3::ZERO, GlobalTransform::translation);
        let mut z = own_place.z + self.look.z_offset;
        if maps.spaces.plane == SightPlane::XY {
            // Isometric art is sorted by y, so much that stands on the ground has a lower z than the observer.
            let is_isometric =
                matches!(around.layout.shape(), GridShape::Diamond | GridShape::Staggered);
            if is_isometric && self.look.z_offset < 0.0 && floor < z {
                z = z.min(floor + 1e-3);
            }
            return Area::new(around.layout, floor, vision.window().grown(1), z);
        }
        // It lies on the ground and on cover, and not on what is overhead.
        let stack = &maps.spaces[vision.space].stack;
        let top = around.obstacles.highest_top().max(USUAL_HEIGHT - 0.35) + 0.3;
        let heights = if stack.has_others() {
            vec2(if stack.own == 0 { -4.0 } else { 0.0 }, top.min(stack.span()))
        } else {
            // A map that is no storey may lie at any y, and the transform may be at the feet or at the eye.
            let own_height =
                own_place.y / around.layout.tile_length - around.obstacles.ground(vision.cell());
            own_height + vec2(-vision.viewpoint.height - 4.0, top)
        };
        Area::new(around.layout, floor, vision.window().grown(1), 0.0).between(heights)
    }
}

impl ConeShadows {
    /// A walker's are made anew in each frame, and so only for its cone. One who turns on the spot gets them all round.
    fn renewed(
        old: Option<Self>,
        state: &ObserverState,
        rule: Rule,
        zone: Option<Quarry>,
        is_uncovered: impl Fn(IVec2) -> bool,
    ) -> Self {
        let old = old.filter(|old| {
            old.moved_in == state.moved_in && old.zone.as_ref().map(|zone| zone.0) == zone
        });
        let is_all_round = old.is_some() && !goes_by_cells(rule);
        if let Some(old) = old.filter(|old| old.is_all_round || old.changed_in == state.changed_in)
        {
            return old;
        }
        let shadows_for = |quarry| Arc::new(shadows_of(rule, quarry, is_all_round, &is_uncovered));
        let whole = shadows_for(Quarry::PLAIN);
        let zone = zone.map(|zone| {
            (zone, if zone == Quarry::PLAIN { whole.clone() } else { shadows_for(zone) })
        });
        Self { moved_in: state.moved_in, changed_in: state.changed_in, is_all_round, whole, zone }
    }
}

/// `cone.wgsl` says what a cone's beam has in place of a colour.
fn beam_of<'a>(rule: Rule<'a>, color: Vec4, shadows: &Arc<Shadows>) -> Beam<'a> {
    let vision = rule.vision;
    let Vec2 { x: range, y: near_range } = drawn_ranges(rule);
    Beam {
        layout: rule.around.layout,
        source: vision.viewpoint.position,
        aim: vision.cone.map(|_| [vision.facing, vision.opening]),
        metric: vision.metric,
        range,
        near_range,
        fade: 0.0,
        softness: 0.0,
        color,
        shadows: shadows.clone(),
    }
}

pub(super) fn draw_cones(
    cones: Query<Cone, Or<(With<Observer>, With<Flare>)>>,
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (environment, maps): (Environment, DrawnMaps),
    (cameras, hidden): (Res<Cameras>, Res<HiddenEntities>),
    (mut shades, mut writes): (Shades<ConeKey>, Option<ResMut<TextureWrites>>),
    mut kept: Local<Kept>,
    mut warnings: Warnings,
) {
    let mut old = std::mem::take(&mut kept.shadows);
    let mut views = HashMap::new();
    let mut drawn = Vec::new();
    // Each texture holds the beams of some cones. With them is how many cones were drawn before.
    let mut groups = vec![(0, Vec::new())];
    let plain = DrawCone::default();
    for cone in &cones {
        let style = warnings
            .accept(cone.entity, cone.look.check(), "its cone has the default shape")
            .unwrap_or(&plain);
        let Some(own) =
            observers.get(cone.entity).filter(|_| cone.inherited.is_none_or(|shown| shown.get()))
        else {
            continue;
        };
        let layers = cone.layers.cloned().unwrap_or_default();
        for state in observers.slots_of(cone.entity).map(|slot| &observers.members()[slot as usize])
        {
            let rule @ Rule { vision, around, .. } = state.rule(&environment);
            let space = vision.space;
            let reach = world_area(
                around.layout,
                vision.viewpoint.position,
                drawn_ranges(rule).max_element() + 1.0,
            );
            let shows_it = |camera: &ActiveCamera| {
                let view = views
                    .entry((camera.entity, space))
                    .or_insert_with(|| maps.view_of(camera, space));
                // In 2D a cone is drawn at the z of its observer, which the storeys above cover.
                (camera.is_3d || vision.viewpoint.storeys_up >= 0)
                    && view.is_some_and(|view| rects_touch(view, reach))
                    && camera.layers.intersects(&layers)
                    && hidden.is_shown_by(cone.entity, camera)
            };
            if maps.get(space).is_none()
                || !cameras.iter().any(shows_it)
                || state.is_copy() && rule.view.bounds().is_empty()
            {
                continue;
            }

            let key = (cone.entity, space);
            let own_storey = environment.obstacles(own.vision.space);
            let is_uncovered = |cell: IVec2| {
                !state.is_copy()
                    || maps.spaces.plane == SightPlane::XZ
                    || own_storey.is_air(cell + own.vision.cell() - vision.cell())
            };
            let zone = cone.zone(style, rule, &targets);
            let shadows = ConeShadows::renewed(old.remove(&key), state, rule, zone, is_uncovered);
            if groups.last().is_some_and(|(_, beams)| beams.len() + 2 > MOST_BEAMS) {
                groups.push((drawn.len(), Vec::new()));
            }
            let beams = &mut groups.last_mut().expect("there is one from the start").1;
            let settings =
                vec4(style.falloff, style.faint_alpha, style.outline_width, beams.len() as f32);
            let state =
                vec4(cone.fullest_meter(), zone.is_some().into(), goes_by_cells(rule).into(), 0.0);
            beams.push(beam_of(rule, state, &shadows.whole));
            beams.extend(shadows.zone.iter().map(|(_, zone)| beam_of(rule, state, zone)));
            kept.shadows.insert(key, shadows);

            let DrawCone { color, zone_color, awareness_color, outline_color, .. } = *cone.look;
            let [whole, zone, awareness, outline] =
                [color, zone_color, awareness_color, outline_color]
                    .map(|color| color.to_linear().to_vec4());
            let shade = Shade {
                material: ShadeMaterial {
                    area: cone.area(rule, &maps),
                    colors: [whole, zone, awareness, outline, settings],
                    ..default()
                },
                program: PROGRAM.clone(),
                passes: &[Pass::Paint],
                is_needed: false,
                layers: layers.clone(),
                audience: Audience::Of(cone.entity),
                space: Some(space),
            };
            drawn.push((key, shade));
        }
    }

    groups.retain(|(_, beams)| !beams.is_empty());
    kept.textures.resize_with(groups.len().max(1), default);
    for ((first, beams), texture) in groups.iter().zip(&mut kept.textures) {
        let (image, fits) = texture.write(beams, &mut shades.images, &mut writes);
        warnings.accept(drawn[*first].0.0, fits, "some cones are not drawn");
        for (_, shade) in &mut drawn[*first..] {
            shade.material.beams = Some(image.clone());
        }
    }
    shades.draw(drawn);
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
