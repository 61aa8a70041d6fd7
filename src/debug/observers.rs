//! Draws the range of every observer, and all that the selected one sees and believes.

use std::f32::consts::TAU;

use bevy::{color::palettes::tailwind::*, prelude::*};

use super::{
    pen::Pen,
    scene::{Ground, Scene},
    verdicts::{Verdict, nearest_position, verdicts_of},
};
use crate::{
    knowledge::{Alertness, Awareness},
    placement::Roster,
    sight::{ObserverState, Sight, TargetState, Team, Vision},
    space::{MapPoint, MapTile, SpaceId},
};

/// In a crowd, more outlines than this could not be told apart.
const MAX_RANGES: usize = 256;

/// The least radius of a marker, in pixels and in tiles. With no map, a tile may be as small as a pixel.
const MARKER_PIXELS: f32 = 12.0;
const MARKER_TILES: f32 = 0.55;

const SEARCH: Srgba = TEAL_300;
const SIGHTING: Srgba = PINK_400;

/// Team 0 is green. Each next team is a golden angle away, which keeps all the hues apart.
fn color_of(team: Team) -> Color {
    Color::hsl((150.0 + 222.5 * f32::from(team.0)) % 360.0, 0.9, 0.6)
}

/// Draws the outline of each observer's range, with no regard to obstacles.
pub(super) fn draw_ranges(
    scene: Scene,
    observers: Res<Roster<ObserverState>>,
    present: Query<()>,
    mut pen: Pen,
) {
    let selected = scene.settings().selected;
    for space in scene.maps.spaces.ids().filter(|&space| scene.shows(space)) {
        let ground = scene.ground(space);
        let views: Vec<_> = scene
            .cameras()
            .map(|(camera, transform)| ground.cells_in_view(camera, transform))
            .collect();
        // With no map a cell is one world unit, and the cells in view are only the middle of the screen.
        let is_in_view = |state: &ObserverState| {
            views.is_empty()
                || observers.members().len() <= MAX_RANGES
                || views.iter().any(|view| view.overlaps(state.window()))
        };
        let shown = observers.iter().filter(|&(entity, state)| {
            state.vision.space == space
                && !state.is_copy()
                && present.contains(entity)
                && is_in_view(state)
        });

        for (entity, ObserverState { vision, .. }) in shown.take(MAX_RANGES) {
            let alpha = if selected.is_none_or(|selected| selected == entity) { 0.8 } else { 0.2 };
            let color = color_of(vision.team).with_alpha(alpha);
            let apex = vision.cone.map(|_| ground.at(vision.point()));
            let rim = arc(vision, ground, vision.range, vision.fov.min(TAU));
            pen.linestrip(apex.into_iter().chain(rim).chain(apex), color);
            if vision.near_range > 0.0 {
                pen.linestrip(arc(vision, ground, vision.near_range, TAU), color);
            }
        }
    }
}

/// Returns points at `range` by the observer's metric, over an angle centred on its facing.
fn arc(vision: &Vision, ground: Ground, range: f32, angle: f32) -> impl Iterator<Item = Vec3> {
    const PIECES: u8 = 96;
    let height = ground.obstacles.ground(vision.cell());
    (0..=PIECES).map(move |step| {
        let turn = Vec2::from_angle(angle * (f32::from(step) / f32::from(PIECES) - 0.5));
        let direction = vision.lattice.lift(vision.facing.rotate(turn));
        let spoke = direction * range / vision.metric.length(vision.lattice, direction);
        ground.at_height(vision.point() + spoke, height)
    })
}

/// Draws what the selected observer sees, searches for and remembers.
pub(super) fn draw_selected(
    scene: Scene,
    sight: Sight,
    observers: Res<Roster<ObserverState>>,
    targets: Res<Roster<TargetState>>,
    awarenesses: Query<&Awareness>,
    mut pen: Pen,
) {
    let Some(entity) = scene.settings().selected else { return };
    let Ok((space, body)) = sight.locate_entity(entity) else { return };
    let ground = scene.ground(space);
    let eye = observers.get(entity).map_or(body, |state| state.vision.viewpoint.position);
    let pixel_size = scene.pixel_at(ground.at(eye.point)).map_or(0.0, |pixel| pixel.size);
    let marker = (MARKER_PIXELS * pixel_size / ground.layout.tile_length).max(MARKER_TILES);
    let selected = Selected { entity, scene: &scene, ground, space, eye, marker };
    let awareness = awarenesses.get(entity).ok();

    selected.draw_view(&sight, &mut pen);

    for verdict in verdicts_of(entity, &sight, &observers, &targets) {
        let Some(body) = targets.get(verdict.target) else { continue };
        let offset = scene.maps.spaces.offset_between(body.space, space).unwrap_or_default();
        let point = nearest_position(body.position.shifted(offset), eye.cell, ground.layout).point;
        selected.draw_verdict(&verdict, point, &mut pen);
        if let Some(awareness) = awareness
            && awareness.value(verdict.target) > 0.0
        {
            selected.draw_meter(awareness, verdict.target, point, &mut pen);
        }
    }

    for target in sight.searches.targets_of(entity) {
        selected.draw_search(target, &sight, &mut pen);
    }
    if let Some(awareness) = awareness {
        selected.draw_sightings(awareness, &sight, &mut pen);
    }
}

/// The selected observer, and where it is on the screen.
struct Selected<'a> {
    entity: Entity,
    scene: &'a Scene<'a, 'a>,
    ground: Ground<'a>,
    space: SpaceId,
    eye: MapPoint,
    /// The radius of the rings and other markers, in tiles.
    marker: f32,
}

impl Selected<'_> {
    fn draw_view(&self, sight: &Sight, pen: &mut Pen) {
        pen.linestrip(self.ground.circle(self.eye.point, self.marker), Color::WHITE);
        let polygon = sight.visibility_polygon(self.entity).unwrap_or_default();
        let outline = polygon.into_iter().map(|corner| self.ground.at_world(corner));
        pen.lineloop(outline, Color::WHITE.with_alpha(0.5));
    }

    /// Draws the line of sight to a target, which is faint past the place where it is blocked.
    fn draw_verdict(&self, verdict: &Verdict, target: Vec2, pen: &mut Pen) {
        let Self { ground, eye, marker, .. } = *self;
        let color = verdict.color;
        let stop =
            verdict.explanation.blocked_at.map(|position| ground.layout.to_lattice(position));
        pen.line(ground.at(eye.point), ground.at(stop.unwrap_or(target)), color);
        if let Some(stop) = stop {
            pen.line(ground.at(stop), ground.at(target), color.with_alpha(0.2));
            pen.mark(&ground, stop, 0.5 * marker, RED_500);
        }
        pen.linestrip(ground.circle(target, marker), color);
        pen.label(self.scene, ground.at(target), -2.0, verdict.words, color);
    }

    /// Draws a target's meter as a second ring, which closes as the meter fills.
    fn draw_meter(&self, awareness: &Awareness, target: Entity, point: Vec2, pen: &mut Pen) {
        let value = awareness.value(target);
        let color = match awareness.alertness(target) {
            Alertness::Unaware => SKY_200,
            Alertness::Suspicious => AMBER_400,
            Alertness::Alerted => RED_500,
        };
        let ring: Vec<_> = self.ground.circle(point, 1.3 * self.marker).collect();
        let filled = (value * ring.len() as f32).ceil() as usize;
        pen.linestrip(ring.into_iter().take(filled.max(2)), color);
        pen.label(self.scene, self.ground.at(point), -3.0, &format!("meter {value:.2}"), color);
    }

    /// Marks the tiles on which a lost target could be, and the tile at which the observer looks next.
    fn draw_search(&self, target: Entity, sight: &Sight, pen: &mut Pen) {
        let Self { entity, ground, eye, marker, .. } = *self;
        for (tile, likelihood) in sight.where_could_be(entity, target).unwrap_or_default() {
            if let Some(centre) = self.centre_of(tile) {
                pen.mark(&ground, centre, 0.05 + 0.3 * likelihood, SEARCH);
            }
        }

        if let Ok(Some(tile)) = sight.where_to_look(entity, target)
            && let Some(goal) = self.centre_of(tile)
        {
            pen.line(ground.at(eye.point), ground.at(goal), SEARCH);
            pen.linestrip(ground.circle(goal, marker), SEARCH);
            pen.label(self.scene, ground.at(goal), -2.0, "looks here next", SEARCH);
        }
    }

    /// Returns the centre of a tile, if the tile is in the observer's space.
    fn centre_of(&self, tile: MapTile) -> Option<Vec2> {
        let (space, centre) = self.scene.maps.spaces.centre_of_tile(tile)?;
        (space == self.space).then_some(centre.point)
    }

    /// Draws a diamond at the last known place of each target.
    fn draw_sightings(&self, awareness: &Awareness, sight: &Sight, pen: &mut Pen) {
        let Self { ground, marker, .. } = *self;
        for sighting in awareness.sightings() {
            // What is in view needs no mark of its own.
            if sighting.age.is_zero() {
                continue;
            }
            let Ok((space, _)) = sight.locate(&sighting) else { continue };
            if self.scene.maps.spaces.offset_between(self.space, space).is_none() {
                continue;
            }

            let point = ground.layout.to_lattice(sighting.position);
            let diamond = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
                .map(|corner| ground.at(point + corner * marker));
            pen.lineloop(diamond, SIGHTING);
            let text = format!("{:?} {:.1} s ago", sighting.clue, sighting.age.as_secs_f32());
            pen.label(self.scene, ground.at(point), 2.0, &text.to_lowercase(), SIGHTING);
        }
    }
}
