//! Covers all that some observers do not see.

use std::sync::{Arc, LazyLock};

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    prelude::*,
};

use super::{
    audience::Audience,
    beams::{BEAMS_WGSL, Beam, BeamTexture, CELL_REACH, Shadows, within_cell_reach, world_area},
    screen::DrawnMaps,
    shade::{Area, Program, Shade, ShadeMaterial, Shades, TextureWrites},
};
use crate::{
    display::{ActiveCamera, Cameras, SightMask, Viewer},
    geometry::Metric,
    grid::rects_touch,
    obstacles::{Aim, FanOf, WallTest},
    placement::Roster,
    sight::{Environment, Flare, Observer, ObserverState, Rule, Teams},
    space::Space,
    support::warnings::{Warnings, describe},
};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::new("bevy_sightline/mask.wgsl", &[BEAMS_WGSL, include_str!("mask.wgsl")])
});

#[derive(Default)]
pub(super) struct Masks {
    by_camera: EntityHashMap<BeamTexture>,
    /// By observer, with the update that they are of.
    shadows: EntityHashMap<(u32, Arc<Shadows>)>,
}

/// Its range and that of its near range. Where those vary, they are drawn only as far as cells go.
fn drawn_ranges(Rule { vision, modifiers, .. }: Rule) -> Vec2 {
    let most = if modifiers.varies_range() { CELL_REACH as f32 } else { f32::MAX };
    vec2(vision.range, vision.near_range).clamp(Vec2::ZERO, Vec2::splat(most))
}

fn shadows_of(rule: Rule) -> Shadows {
    let Rule { vision, around, .. } = rule;
    let from = &vision.viewpoint;
    let obstacles = around.obstacles;
    let ranges = drawn_ranges(rule);
    let corner = if vision.metric == Metric::Chebyshev { std::f32::consts::SQRT_2 } else { 1.0 };
    let fan =
        obstacles.fan(from, corner * ranges.max_element(), vision.window(), FanOf::View, None);

    let shares = |range, near_range| vec2(range, near_range) / ranges.max(Vec2::splat(1e-6));
    let cell = |offset: IVec2| {
        let cell = vision.cell() + offset;
        let tile = Aim::tile(cell);
        let mut reach = rule.reach(&tile, 0.0);
        if vision.lattice.to_ground(offset.as_vec2()).length() < reach.blind_range {
            reach.range = reach.near_range;
        }
        let reach = Some(reach).filter(|_| rule.foliage_before(&tile).is_none());
        let is_wall = offset != IVec2::ZERO
            && from.wall_test != WallTest::Skipped
            && obstacles.is_wall_for(cell, from);
        (reach.map_or(Vec2::ZERO, |ranges| shares(ranges.range, ranges.near_range)), is_wall)
    };
    let wanted = vision.window().intersect(obstacles.bounds().grown(1));
    let cells = within_cell_reach(wanted, from.position);
    let elsewhere = if rule.modifiers.is_dark {
        shares(vision.range_in(around.light.ambient), vision.near_range)
    } else {
        Vec2::ONE
    };
    Shadows::new(&fan, cells.shifted(-vision.cell()), cell, (elsewhere, false))
}

/// In 3D, the y from which and up to which the view on a storey holds.
fn heights_of_storey(space: &Space, camera: &ActiveCamera) -> Vec2 {
    let stack = &space.stack;
    let all = Area::ALL_HEIGHTS.xy();
    if !camera.is_3d {
        return all;
    }
    let bottom = if stack.own == 0 { f32::MIN } else { stack.floor_height() };
    (vec2(bottom, stack.floor_height() + stack.span()) * space.layout.tile_length)
        .clamp(all.xx(), all.yy())
}

pub(super) fn draw_masks(
    masks: Query<&SightMask>,
    (cameras, teams, observers): (Res<Cameras>, Res<Teams>, Res<Roster<ObserverState>>),
    (environment, spaces): (Environment, DrawnMaps),
    (mut shades, mut writes): (Shades<Entity>, Option<ResMut<TextureWrites>>),
    (mut kept, viewer): (Local<Masks>, Res<Viewer>),
    mut warnings: Warnings,
) {
    let mut old = std::mem::take(&mut *kept);
    let mut drawn = Vec::new();
    for camera in cameras.iter().filter(|_| viewer.has_fog) {
        let Ok(mask) = masks.get(camera.entity) else { continue };
        let side = teams.sharing.sources_of(camera.onlooker.team);
        if teams.sharing.seeing_all.contains(camera.onlooker.team) {
            continue;
        }
        // Floors may lie over each other, each on the layers of its own camera.
        let is_for_another_camera = |ObserverState { vision, .. }: &ObserverState| {
            let under = spaces.spaces.tile_at(vision.space, vision.cell()).map(|(map, _)| map);
            let map = under.or(spaces.spaces[vision.space].only_map());
            let layers = map
                .map_or(RenderLayers::none(), |map| spaces.render_layers_of(&spaces.spaces[map]));
            let draws = |camera: &ActiveCamera| layers.intersects(&camera.layers);
            !draws(camera)
                && cameras.iter().any(|other| masks.contains(other.entity) && draws(other))
        };
        let chosen: Vec<_> = match mask.observers.as_ref().filter(|_| !viewer.is_forced) {
            Some(listed) => {
                listed.iter().filter_map(|&entity| Some((entity, observers.get(entity)?))).collect()
            }
            None => observers
                .iter()
                .filter(|candidate| {
                    side.contains(candidate.1.vision.team)
                        && !candidate.1.is_copy()
                        && !is_for_another_camera(candidate.1)
                })
                .collect(),
        };
        let mut beams = Vec::new();
        let mut floor = 0.0;
        let mut all_heights = vec2(f32::MAX, f32::MIN);
        for (entity, observer) in chosen {
            let rule @ Rule { vision, around, .. } = observer.rule(&environment);
            let layout = around.layout;
            let source = vision.viewpoint.position;
            let area = world_area(layout, source, vision.range.max(vision.near_range));
            let heights = heights_of_storey(&spaces.spaces[vision.space], camera);
            all_heights = vec2(all_heights.x.min(heights.x), all_heights.y.max(heights.y));
            if !camera.is_3d {
                floor = spaces.floor_of(vision.space);
            }
            let is_in_view =
                spaces.view_of(camera, vision.space).is_some_and(|view| rects_touch(area, view));
            if !is_in_view || !spaces.is_space_shown(vision.space) {
                continue;
            }
            let softness =
                mask.softness.in_tiles(layout, "a negative or non-finite SightMask softness");
            let softness =
                warnings.accept(camera.entity, softness, "its edges are sharp").unwrap_or(0.0);
            let (_, shadows) = kept.shadows.entry(entity).or_insert_with(|| {
                let known =
                    old.shadows.remove(&entity).filter(|known| known.0 == observer.moved_in);
                known.unwrap_or_else(|| (observer.moved_in, Arc::new(shadows_of(rule))))
            });
            let Vec2 { x: range, y: near_range } = drawn_ranges(rule);
            beams.push(Beam {
                layout,
                source,
                aim: vision.cone.map(|_| [vision.facing, vision.opening]),
                metric: vision.metric,
                range,
                near_range,
                fade: softness,
                softness,
                color: (heights, Vec2::ZERO).into(),
                shadows: shadows.clone(),
            });
        }
        let mut texture = old.by_camera.remove(&camera.entity).unwrap_or_default();
        let (beams, fits) = texture.write(&beams, &mut shades.images, &mut writes);
        warnings.accept(camera.entity, fits, "its SightMask leaves some out");
        kept.by_camera.insert(camera.entity, texture);

        let color = mask.color.to_linear().to_vec4();
        let area = Area::new(&default(), floor, Area::EVERYWHERE, mask.z);
        // The other storeys are left to the fog, if there is any.
        let is_left_to_fog = camera.is_3d && camera.draws_fog && all_heights.x < all_heights.y;
        let masked_heights = if is_left_to_fog { all_heights } else { Area::ALL_HEIGHTS.xy() };
        let area = area.between(masked_heights);
        let shade = Shade {
            material: ShadeMaterial { area, colors: [color; 5], beams: Some(beams), ..default() },
            program: PROGRAM.clone(),
            passes: shades.passes(color.xyz() != Vec3::ZERO),
            is_needed: true,
            layers: camera.layers.clone(),
            audience: Audience::Camera(camera.entity),
            space: None,
        };
        drawn.push((camera.entity, shade));
    }
    shades.draw(drawn);
}

pub(super) fn check_masks(
    masks: Query<(Entity, &SightMask, Has<Camera>), Changed<SightMask>>,
    blind: Query<(), (Without<Observer>, Without<Flare>, Allow<Disabled>)>,
    mut warnings: Warnings,
) {
    for (entity, mask, is_camera) in &masks {
        if !is_camera {
            let fault = describe("a SightMask, but is no camera", &mask.observers);
            warnings.report(entity, fault, "it hides nothing. Put it on the camera");
        }
        if let Some(listed) =
            mask.observers.iter().flatten().find(|&&listed| blind.contains(listed))
        {
            let fault = describe("a SightMask of an entity that is no Observer", listed);
            warnings.report(
                entity,
                fault,
                "that shows nothing. List the entity with the `Observer`",
            );
        }
    }
}
