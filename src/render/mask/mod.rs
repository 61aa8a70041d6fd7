//! Draws a [`SightMask`], which covers all that some observers do not see.
//!
//! A masked camera gets one shade over its whole picture, with a beam for each of its observers.
//! `mask.wgsl` covers a pixel unless one of those beams reaches it.

use std::sync::{Arc, LazyLock};

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::{
    audience::Audience,
    beams::{
        BEAMS_WGSL, Beam, BeamCell, BeamTexture, CELL_REACH, DrawnRanges, Shadows, is_wall_in_view,
        radius_per_range, within_cell_reach, world_area,
    },
    screen::DrawnMaps,
    shade::{Area, Program, Shade, ShadeMaterial, Shades, TextureWrites},
};
use crate::{
    display::{ActiveCamera, Cameras, SightMask, Viewer},
    grid::rects_touch,
    obstacles::{Aim, OutlineOf},
    placement::Roster,
    sight::{Environment, Flare, Observer, ObserverState, Rule, Teams, Vision},
    space::Space,
    support::warnings::{Warnings, describe},
};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::new("bevy_sightline/mask.wgsl", &[BEAMS_WGSL, include_str!("mask.wgsl")])
});

/// What is kept from one frame to the next.
#[derive(Default)]
pub(super) struct MaskCache {
    by_camera: EntityHashMap<BeamTexture>,
    by_observer: EntityHashMap<CachedShadows>,
}

struct CachedShadows {
    /// The observer's `moved_in` when the shadows were made.
    moved_in: u32,
    shadows: Arc<Shadows>,
}

impl MaskCache {
    /// Returns the shadows of an observer. They are taken from the last frame's cache if they are still right.
    fn shadows(
        &mut self,
        old: &mut Self,
        entity: Entity,
        moved_in: u32,
        rule: Rule,
    ) -> Arc<Shadows> {
        let cached = self.by_observer.entry(entity).or_insert_with(|| {
            match old.by_observer.remove(&entity) {
                Some(cached) if cached.moved_in == moved_in => cached,
                _ => CachedShadows { moved_in, shadows: Arc::new(shadows_of(rule)) },
            }
        });
        cached.shadows.clone()
    }
}

/// Returns the ranges of a view. If they vary from cell to cell, it is drawn only as far as a beam has cells.
fn drawn_ranges(rule: Rule) -> DrawnRanges {
    let max = if rule.modifiers.varies_range() { CELL_REACH as f32 } else { f32::MAX };
    DrawnRanges::new(rule.vision, max)
}

/// Makes the shadows of a view. They go all round, so an observer can turn without new ones.
fn shadows_of(rule: Rule) -> Shadows {
    let Rule { vision, around, .. } = rule;
    let from = &vision.viewpoint;
    let obstacles = around.obstacles;
    let ranges = drawn_ranges(rule);
    let radius = radius_per_range(vision.metric) * ranges.longest();
    let view_outline = obstacles.view_outline(from, radius, vision.window(), OutlineOf::View, None);

    let cell_at = |offset: IVec2| {
        let cell = vision.cell() + offset;
        let tile = Aim::tile(cell);
        let is_wall = is_wall_in_view(rule, cell);
        if rule.foliage_before(&tile).is_some() {
            return BeamCell { fractions: Vec2::ZERO, is_wall };
        }

        let mut reach = rule.reach(&tile, 0.0);
        if vision.lattice.to_ground(offset.as_vec2()).length() < reach.blind_range {
            reach.range = reach.near_range;
        }
        BeamCell { fractions: ranges.fractions(reach.range, reach.near_range), is_wall }
    };

    let wanted = vision.window().intersect(obstacles.bounds().grown(1));
    let cells = within_cell_reach(wanted, from.position);
    let fractions = if rule.modifiers.is_dark {
        ranges.fractions(vision.range_in(around.light.ambient), vision.near_range)
    } else {
        Vec2::ONE
    };
    let elsewhere = BeamCell { fractions, is_wall: false };
    Shadows::new(&view_outline, cells.shifted(-vision.cell()), cell_at, elsewhere)
}

/// Returns the lowest (x) and the highest (y) world y that a view on a storey covers. In 2D it covers all.
fn heights_of_storey(space: &Space, camera: &ActiveCamera) -> Vec2 {
    let all = Area::ALL_HEIGHTS.xy();
    if !camera.is_3d {
        return all;
    }

    let stack = &space.stack;
    let bottom = if stack.own == 0 { f32::MIN } else { stack.floor_height() };
    let top = stack.floor_height() + stack.span();
    (vec2(bottom, top) * space.layout.tile_length).clamp(all.xx(), all.yy())
}

/// Chooses the observers of each mask.
#[derive(SystemParam)]
pub(super) struct MaskObservers<'w, 's> {
    masks: Query<'w, 's, &'static SightMask>,
    cameras: Res<'w, Cameras>,
    teams: Res<'w, Teams>,
    viewer: Res<'w, Viewer>,
    observers: Res<'w, Roster<ObserverState>>,
}

impl MaskObservers<'_, '_> {
    /// Returns the mask of a camera, unless it has none or must hide nothing.
    fn mask_of(&self, camera: &ActiveCamera) -> Option<&SightMask> {
        if !self.viewer.has_fog || self.teams.sharing.seeing_all.contains(camera.onlooker.team) {
            return None;
        }
        self.masks.get(camera.entity).ok()
    }

    /// Returns the observers that a mask lists, or else those of the camera's team and its allies.
    fn choose(
        &self,
        mask: &SightMask,
        camera: &ActiveCamera,
        maps: &DrawnMaps,
    ) -> Vec<(Entity, &ObserverState)> {
        if let Some(listed) = mask.observers_for(&self.viewer) {
            let with_state = |&entity: &Entity| Some((entity, self.observers.get(entity)?));
            return listed.iter().filter_map(with_state).collect();
        }

        let teams = self.teams.sharing.sources_of(camera.onlooker.team);
        let is_chosen = |state: &ObserverState| {
            teams.contains(state.vision.team)
                && !state.is_copy()
                && !self.is_for_another_camera(&state.vision, camera, maps)
        };
        self.observers.iter().filter(|(_, state)| is_chosen(state)).collect()
    }

    /// Whether an observer stands on a map that only other masked cameras draw. Floors may lie over
    /// each other, each on the layers of its own camera.
    fn is_for_another_camera(
        &self,
        vision: &Vision,
        camera: &ActiveCamera,
        maps: &DrawnMaps,
    ) -> bool {
        let spaces = &maps.spaces;
        let under = spaces.tile_at(vision.space, vision.cell()).map(|(map, _)| map);
        let Some(map) = under.or(spaces[vision.space].only_map()) else { return false };

        let layers = maps.render_layers_of(&spaces[map]);
        let draws_map = |camera: &ActiveCamera| layers.intersects(&camera.layers);
        !draws_map(camera)
            && self
                .cameras
                .iter()
                .any(|other| self.masks.contains(other.entity) && draws_map(other))
    }
}

/// Draws the mask of each active camera that has one.
pub(super) fn draw_masks(
    observers: MaskObservers,
    environment: Environment,
    maps: DrawnMaps,
    mut shades: Shades<Entity>,
    mut writes: Option<ResMut<TextureWrites>>,
    mut cache: Local<MaskCache>,
    mut warnings: Warnings,
) {
    let mut old = std::mem::take(&mut *cache);
    let mut drawn = Vec::new();
    for camera in observers.cameras.iter() {
        let Some(mask) = observers.mask_of(camera) else { continue };

        let mut beams = Vec::new();
        let mut floor = 0.0;
        // The heights of all storeys that have one of the observers.
        let mut lowest = f32::MAX;
        let mut highest = f32::MIN;
        for (entity, observer) in observers.choose(mask, camera, &maps) {
            let rule = observer.rule(&environment);
            let vision = rule.vision;
            let layout = rule.around.layout;

            let heights = heights_of_storey(&maps.spaces[vision.space], camera);
            lowest = lowest.min(heights.x);
            highest = highest.max(heights.y);
            if !camera.is_3d {
                floor = maps.floor_of(vision.space);
            }

            let range = vision.range.max(vision.near_range);
            let area = world_area(layout, vision.viewpoint.position, range);
            let is_in_view =
                maps.view_of(camera, vision.space).is_some_and(|view| rects_touch(area, view));
            if !is_in_view || !maps.is_space_shown(vision.space) {
                continue;
            }

            let softness =
                mask.softness.in_tiles(layout, "a negative or non-finite SightMask softness");
            let softness =
                warnings.accept(camera.entity, softness, "its edges are sharp").unwrap_or(0.0);
            let shadows = cache.shadows(&mut old, entity, observer.moved_in, rule);
            // `mask.wgsl` reads the heights in place of a colour.
            let values = vec4(heights.x, heights.y, 0.0, 0.0);
            let beam = Beam::of_view(vision, layout, drawn_ranges(rule), values, shadows);
            beams.push(Beam { fade: softness, softness, ..beam });
        }

        let mut texture = old.by_camera.remove(&camera.entity).unwrap_or_default();
        let (image, fits) = texture.write(&beams, &mut shades.images, &mut writes);
        warnings.accept(camera.entity, fits, "its SightMask leaves some out");
        cache.by_camera.insert(camera.entity, texture);

        // In 3D the other storeys are left to the fog, if there is any.
        let leaves_others_to_fog = camera.is_3d && camera.draws_fog && lowest < highest;
        let heights =
            if leaves_others_to_fog { vec2(lowest, highest) } else { Area::ALL_HEIGHTS.xy() };
        let area = Area::new(&default(), floor, Area::EVERYWHERE, mask.z).between(heights);

        let color = mask.color.to_linear().to_vec4();
        let shade = Shade {
            material: ShadeMaterial { area, colors: [color; 5], beams: Some(image), ..default() },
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

/// Warns about a mask that is on no camera, or lists an entity that cannot see.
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

        let first_blind = mask.observers.iter().flatten().find(|&&listed| blind.contains(listed));
        if let Some(listed) = first_blind {
            const ADVICE: &str = "that shows nothing. List the entity with the `Observer`";
            let fault = describe("a SightMask of an entity that is no Observer", listed);
            warnings.report(entity, fault, ADVICE);
        }
    }
}
