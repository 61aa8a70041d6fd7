//! Draws the range of every observer, and all that the selected one sees and believes.

use std::f32::consts::TAU;

use bevy::{color::palettes::tailwind::*, prelude::*};

use super::{
    pen::{Ground, Pen, Scene, pixel_at},
    verdicts::{Verdict, verdicts_of},
};
use crate::{
    knowledge::{Alertness, Awareness},
    placement::Roster,
    sight::{ObserverState, Sight, TargetState, Team, Vision},
    space::MapTile,
};

/// In a crowd, more outlines than this could not be told apart.
const MOST_RANGES: usize = 256;

const SEARCH: Srgba = TEAL_300;

fn color_of(team: Team) -> Color {
    Color::hsl((150.0 + 222.5 * f32::from(team.0)) % 360.0, 0.9, 0.6)
}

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
                || observers.members().len() <= MOST_RANGES
                || views.iter().any(|view| view.overlaps(state.window()))
        };
        let shown = observers.iter().filter(|&(entity, state)| {
            state.vision.space == space
                && !state.is_copy()
                && present.contains(entity)
                && is_in_view(state)
        });
        for (entity, ObserverState { vision, .. }) in shown.take(MOST_RANGES) {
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

/// Points at `range` by the observer's metric, over an angle centred on its facing.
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

pub(super) fn draw_selected(
    (scene, sight): (Scene, Sight),
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    minds: Query<&Awareness>,
    mut pen: Pen,
) {
    let Some(selected) = scene.settings().selected else { return };
    let Ok((space, body)) = sight.locate_entity(selected) else { return };
    let ground = scene.ground(space);
    let eye = observers.get(selected).map_or(body, |state| state.vision.viewpoint.position);
    // With no map, a tile may be as small as a pixel.
    let pixel = pixel_at(&scene, ground.at(eye.point)).map_or(0.0, |(pixel, _)| pixel);
    let size = (12.0 * pixel / ground.layout.tile_length).max(0.55);
    pen.linestrip(ground.circle(eye.point, size), Color::WHITE);
    let outline = sight.visibility_polygon(selected).unwrap_or_default();
    pen.lineloop(
        outline.into_iter().map(|corner| ground.at_world(corner)),
        Color::WHITE.with_alpha(0.5),
    );

    let awareness = minds.get(selected).ok();
    for Verdict { target, explanation, words, color } in
        verdicts_of(selected, &sight, &observers, &targets)
    {
        let Some(body) = targets.get(target) else { continue };
        let offset = scene.maps.spaces.offset_between(body.space, space).unwrap_or_default();
        let position = body.position.shifted(offset);
        let lap = ground.layout.laps_towards(position.cell, eye.cell).into_iter().next();
        let end = position.shifted(lap.unwrap_or_default()).point;
        let stop = explanation.blocked_at.map(|position| ground.layout.to_lattice(position));
        pen.line(ground.at(eye.point), ground.at(stop.unwrap_or(end)), color);
        if let Some(stop) = stop {
            pen.line(ground.at(stop), ground.at(end), color.with_alpha(0.2));
            pen.mark(&ground, stop, 0.5 * size, RED_500);
        }
        pen.linestrip(ground.circle(end, size), color);
        pen.label(&scene, ground.at(end), -2.0, words, color);
        if let Some(awareness) = awareness.filter(|awareness| awareness.value(target) > 0.0) {
            let color = match awareness.alertness(target) {
                Alertness::Unaware => SKY_200,
                Alertness::Suspicious => AMBER_400,
                Alertness::Alerted => RED_500,
            };
            // The meter is a second ring, which closes as it fills.
            let ring: Vec<_> = ground.circle(end, 1.3 * size).collect();
            let filled = (awareness.value(target) * ring.len() as f32).ceil() as usize;
            pen.linestrip(ring.into_iter().take(filled.max(2)), color);
            pen.label(
                &scene,
                ground.at(end),
                -3.0,
                &format!("meter {:.2}", awareness.value(target)),
                color,
            );
        }
    }

    for target in sight.searches.targets_of(selected) {
        let is_here = |&tile: &MapTile| {
            scene.maps.spaces.centre_of_tile(tile).filter(|(other, _)| *other == space)
        };
        for (tile, likelihood) in sight.where_could_be(selected, target).unwrap_or_default() {
            if let Some((_, centre)) = is_here(&tile) {
                pen.mark(&ground, centre.point, 0.05 + 0.3 * likelihood, SEARCH);
            }
        }
        let goal = sight.where_to_look(selected, target).ok().flatten();
        if let Some((_, goal)) = goal.as_ref().and_then(is_here) {
            pen.line(ground.at(eye.point), ground.at(goal.point), SEARCH);
            pen.linestrip(ground.circle(goal.point, size), SEARCH);
            pen.label(&scene, ground.at(goal.point), -2.0, "looks here next", SEARCH);
        }
    }

    // What is in view needs no mark of its own.
    for known in
        awareness.into_iter().flat_map(Awareness::sightings).filter(|known| !known.age.is_zero())
    {
        if sight.locate(&known).is_ok_and(|(known_space, _)| {
            scene.maps.spaces.offset_between(space, known_space).is_some()
        }) {
            let point = ground.layout.to_lattice(known.position);
            let diamond = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
                .map(|corner| ground.at(point + corner * size));
            pen.lineloop(diamond, PINK_400);
            let text = format!("{:?} {:.1} s ago", known.clue, known.age.as_secs_f32());
            pen.label(&scene, ground.at(point), 2.0, &text.to_lowercase(), PINK_400);
        }
    }
}
