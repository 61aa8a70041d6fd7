//! Draws what an observer sees as a filled shape.
//!
//! Each cone is one shade that reads one beam, and a second beam if it has a zone. `components` has the
//! settings, `shadows` works out what obstacles leave of a beam, `unexplored` keeps it off tinted fog, and
//! `cone.wgsl` paints it.

mod components;
mod shadows;
mod unexplored;

use std::sync::LazyLock;

use bevy::{
    camera::visibility::RenderLayers, ecs::query::QueryData, platform::collections::HashMap,
    prelude::*,
};

pub use components::DrawCone;

pub(super) use components::check_styles;

use shadows::{ConeShadows, TargetKind, drawn_ranges, is_made_of_cells};
use unexplored::UnexploredTiles;

use super::{
    audience::Audience,
    beams::{BEAMS_WGSL, Beam, BeamTexture, MAX_BEAMS, world_area},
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
    sight::{Environment, Flare, Observer, ObserverState, Rule, TargetState},
    space::{GridShape, SightPlane, SpaceId},
    support::warnings::Warnings,
};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::new("bevy_sightline/cone.wgsl", &[BEAMS_WGSL, include_str!("cone.wgsl")])
});

/// In 3D, how far below the floor a cone still lies on the ground, in tiles.
const DEPTH_BELOW_FLOOR: f32 = 4.0;

/// In 3D, how high a cone lies on meshes even where no obstacle is that high, in tiles.
const LOWEST_TOP: f32 = USUAL_HEIGHT - 0.35;

/// In 3D, how far a mesh may rise above the highest obstacle and still get the cone, in tiles.
const TOP_MARGIN: f32 = 0.3;

/// How far above the ground of an isometric map a cone is drawn, in z.
const ISOMETRIC_LIFT: f32 = 1e-3;

/// An observer has a cone on each storey that it sees.
type ConeKey = (Entity, SpaceId);

/// What is kept from one frame to the next.
#[derive(Default)]
pub(super) struct ConeCache {
    shadows: HashMap<ConeKey, ConeShadows>,
    /// One for each [`Batch`].
    textures: Vec<BeamTexture>,
}

/// The beams of some cones, which share one texture.
#[derive(Default)]
struct Batch<'a> {
    /// The index of its first cone among all that are drawn.
    first_cone: usize,
    beams: Vec<Beam<'a>>,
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
    /// Returns the kind of target that the zone is for, or `None` if no zone is drawn.
    fn zone(
        &self,
        style: &DrawCone,
        rule: Rule,
        targets: &Roster<TargetState>,
    ) -> Option<TargetKind> {
        let target = match style.zone_target {
            Some(target) => *targets.get(target)?,
            None => TargetState::default(),
        };
        let is_drawn =
            self.look.zone_color.alpha() > 0.0 && rule.vision.attention.notices(target.layers);
        is_drawn.then(|| TargetKind {
            height: style.zone_height.unwrap_or(target.height),
            concealment: target.concealment,
        })
    }

    /// Returns how far the cone is filled with its awareness colour, from 0 to 1.
    fn fullest_meter(&self) -> f32 {
        match self.awareness {
            Some(awareness) if self.look.awareness_color.alpha() > 0.0 => {
                awareness.targets().map(|target| awareness.value(target)).fold(0.0, f32::max)
            }
            _ => 0.0,
        }
    }

    fn translation(&self) -> Vec3 {
        self.transform.map_or(Vec3::ZERO, GlobalTransform::translation)
    }

    /// Returns where the cone's shader is run.
    fn area(&self, rule: Rule, maps: &DrawnMaps) -> Area {
        let layout = rule.around.layout;
        let floor = maps.floor_of(rule.vision.space);
        let cells = rule.vision.window().grown(1);
        if maps.spaces.plane == SightPlane::XY {
            Area::new(layout, floor, cells, self.z_in_2d(layout.shape(), floor))
        } else {
            Area::new(layout, floor, cells, 0.0).between(self.heights_in_3d(rule, maps))
        }
    }

    fn z_in_2d(&self, shape: GridShape, floor: f32) -> f32 {
        let z = self.translation().z + self.look.z_offset;
        // Isometric art is sorted by y, so much that stands on the ground has a lower z than the observer.
        let is_isometric = matches!(shape, GridShape::Diamond | GridShape::Staggered);
        if is_isometric && self.look.z_offset < 0.0 && floor < z {
            z.min(floor + ISOMETRIC_LIFT)
        } else {
            z
        }
    }

    /// Returns the lowest and the highest that the cone lies: on the ground and on cover, but not overhead.
    fn heights_in_3d(&self, rule: Rule, maps: &DrawnMaps) -> Vec2 {
        let Rule { vision, around, .. } = rule;
        let stack = &maps.spaces[vision.space].stack;
        let top = around.obstacles.highest_top().max(LOWEST_TOP) + TOP_MARGIN;
        if stack.has_others() {
            let bottom = if stack.own == 0 { -DEPTH_BELOW_FLOOR } else { 0.0 };
            return vec2(bottom, top.min(stack.span()));
        }

        // A map that is no storey may lie at any y, and the transform may be at the feet or at the eye.
        let own_height = self.translation().y / around.layout.tile_length
            - around.obstacles.ground(vision.cell());
        own_height + vec2(-vision.viewpoint.height - DEPTH_BELOW_FLOOR, top)
    }

    /// Returns the cone's shade, which has no beam texture yet. `cone.wgsl` describes its `colors`.
    fn shade(&self, style: &DrawCone, first_beam: usize, rule: Rule, maps: &DrawnMaps) -> Shade {
        let colors = [
            self.look.color.to_linear().to_vec4(),
            self.look.zone_color.to_linear().to_vec4(),
            self.look.awareness_color.to_linear().to_vec4(),
            self.look.outline_color.to_linear().to_vec4(),
            vec4(style.falloff, style.faint_alpha, style.outline_width, first_beam as f32),
        ];
        Shade {
            material: ShadeMaterial { area: self.area(rule, maps), colors, ..default() },
            program: PROGRAM.clone(),
            passes: &[Pass::Paint],
            is_needed: false,
            layers: self.layers.cloned().unwrap_or_default(),
            audience: Audience::Of(self.entity),
            space: Some(rule.vision.space),
        }
    }

    /// Adds the beam of the whole cone, and then that of its zone.
    fn add_beams<'a>(&self, rule: Rule<'a>, shadows: &ConeShadows, beams: &mut Vec<Beam<'a>>) {
        // `cone.wgsl` reads these in place of a colour.
        let has_zone = shadows.zone().is_some();
        let values =
            vec4(self.fullest_meter(), has_zone.into(), is_made_of_cells(rule).into(), 0.0);
        let beam_with = |shadows| {
            Beam::of_view(rule.vision, rule.around.layout, drawn_ranges(rule), values, shadows)
        };
        beams.push(beam_with(shadows.whole()));
        beams.extend(shadows.zone().map(beam_with));
    }
}

/// Draws each [`DrawCone`] that some camera shows.
pub(super) fn draw_cones(
    cones: Query<Cone, Or<(With<Observer>, With<Flare>)>>,
    observers: Res<Roster<ObserverState>>,
    targets: Res<Roster<TargetState>>,
    environment: Environment,
    maps: DrawnMaps,
    cameras: Res<Cameras>,
    hidden: Res<HiddenEntities>,
    mut unexplored: UnexploredTiles,
    mut shades: Shades<ConeKey>,
    mut writes: Option<ResMut<TextureWrites>>,
    mut cache: Local<ConeCache>,
    mut warnings: Warnings,
) {
    let mut camera_views = HashMap::new();
    let mut is_on_screen = |cone: &ConeItem, rule: Rule| {
        let Rule { vision, around, .. } = rule;
        let range = drawn_ranges(rule).longest() + 1.0;
        let area = world_area(around.layout, vision.viewpoint.position, range);
        cameras.iter().any(|camera: &ActiveCamera| {
            let view = camera_views
                .entry((camera.entity, vision.space))
                .or_insert_with(|| maps.view_of(camera, vision.space));
            // In 2D a cone is drawn at the z of its observer, which the storeys above cover.
            (camera.is_3d || vision.viewpoint.storeys_up >= 0)
                && view.is_some_and(|view| rects_touch(view, area))
                && camera.layers.intersects(cone.layers.unwrap_or_default())
                && hidden.is_shown_by(cone.entity, camera)
        })
    };

    let mut old_shadows = std::mem::take(&mut cache.shadows);
    if unexplored.update() {
        old_shadows.clear();
    }
    let mut drawn = Vec::new();
    let mut batches = vec![Batch::default()];
    let default_style = DrawCone::default();
    for cone in &cones {
        let style = warnings
            .accept(cone.entity, cone.look.check(), "its cone has the default shape")
            .unwrap_or(&default_style);
        if cone.inherited.is_some_and(|inherited| !inherited.get()) {
            continue;
        }
        let Some(observer) = observers.get(cone.entity) else { continue };

        // The observer comes first, and then its copy for each other storey.
        for slot in observers.slots_of(cone.entity) {
            let state = &observers.members()[slot as usize];
            let rule = state.rule(&environment);
            let space = rule.vision.space;
            if maps.get(space).is_none() || !is_on_screen(&cone, rule) {
                continue;
            }
            if state.is_copy() && rule.view.bounds().is_empty() {
                continue;
            }

            // In 2D, the cone on a lower storey shows only through the open air of the observer's own.
            let own_storey = environment.obstacles(observer.vision.space);
            let is_uncovered = |cell: IVec2| {
                !state.is_copy()
                    || maps.spaces.plane == SightPlane::XZ
                    || own_storey.is_air(cell + observer.vision.cell() - rule.vision.cell())
            };
            let key = (cone.entity, space);
            let zone = cone.zone(style, rule, &targets);
            let old = old_shadows.remove(&key);
            let is_unexplored = unexplored.test_for(space);
            let shadows =
                ConeShadows::updated(old, state, rule, zone, is_uncovered, is_unexplored.as_ref());

            // A cone and its zone must be in the same texture.
            if batches.last().is_some_and(|batch| batch.beams.len() + 2 > MAX_BEAMS) {
                batches.push(Batch { first_cone: drawn.len(), beams: Vec::new() });
            }
            let beams = &mut batches.last_mut().expect("there is one from the start").beams;
            drawn.push((key, cone.shade(style, beams.len(), rule, &maps)));
            cone.add_beams(rule, &shadows, beams);
            cache.shadows.insert(key, shadows);
        }
    }

    batches.retain(|batch| !batch.beams.is_empty());
    cache.textures.resize_with(batches.len().max(1), default);
    for (batch, texture) in batches.iter().zip(&mut cache.textures) {
        let (image, fits) = texture.write(&batch.beams, &mut shades.images, &mut writes);
        let ((first_observer, _), _) = drawn[batch.first_cone];
        warnings.accept(first_observer, fits, "some cones are not drawn");
        // Each later batch overwrites this for its own cones.
        for (_, shade) in &mut drawn[batch.first_cone..] {
            shade.material.beams = Some(image.clone());
        }
    }
    shades.draw(drawn);
}
