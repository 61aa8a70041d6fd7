//! What obstacles leave of a drawn cone, for one kind of target.

use bevy::prelude::*;

use crate::{
    geometry::{Lattice, Metric, USUAL_HEIGHT},
    grid::Bounds,
    obstacles::{Aim, Fan, FanArc, FanOf, WallTest},
    render::beams::{CELL_REACH, Shadows, within_cell_reach},
    sight::Rule,
    space::MapPoint,
};

/// What a part of a cone shows the view of.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Quarry {
    pub height: f32,
    pub concealment: f32,
}

impl Quarry {
    pub const PLAIN: Self = Self { height: USUAL_HEIGHT, concealment: 0.0 };
}

/// Whether a cone is made of whole cells. Only the cells of a cast know of hexes and of other storeys.
pub(super) fn goes_by_cells(rule: Rule) -> bool {
    rule.vision.lattice == Lattice::Hex || rule.vision.viewpoint.storeys_up != 0
}

/// Its range and its near range. Where it needs cells, it is drawn only as far as those go.
pub(super) fn drawn_ranges(rule: Rule) -> Vec2 {
    let most =
        if rule.modifiers.varies_range() || goes_by_cells(rule) { CELL_REACH as f32 } else { 1e6 };
    vec2(rule.vision.range, rule.vision.near_range).clamp(Vec2::ZERO, Vec2::splat(most))
}

/// Unless `is_all_round`, they are right only for the way that the observer faces now. Those of another storey
/// can be limited to the cells on which the observer's own is open air.
pub(super) fn shadows_of(
    rule: Rule,
    quarry: Quarry,
    is_all_round: bool,
    is_uncovered: impl Fn(IVec2) -> bool,
) -> Shadows {
    let Rule { vision, around, .. } = rule;
    let from = &vision.viewpoint;
    let obstacles = around.obstacles;
    let ranges = drawn_ranges(rule);
    let corner = if vision.metric == Metric::Chebyshev { std::f32::consts::SQRT_2 } else { 1.0 };
    let range = corner * ranges.max_element();
    // The arc is a little wider than the cone, so that its sides are no edges of shadows.
    let least_dot = Vec2::from_angle(0.02).rotate(vision.opening).x;
    let is_wedge = vision.cone.is_some() && !is_all_round && vision.opening.x > -0.9;
    let arc = is_wedge.then_some(FanArc {
        facing: vision.facing,
        least_dot,
        near_range: corner * ranges.y,
    });
    let mut area = vision.window();
    if let Some(arc) = arc {
        let eye = vision.lattice.to_ground(vision.point());
        let rect = arc.rect(range);
        area = area.intersect(
            vision.lattice.cells_under(Rect { min: rect.min + eye, max: rect.max + eye }).grown(1),
        );
    }

    let by_cells = goes_by_cells(rule);
    let fan = if by_cells {
        Fan::default()
    } else {
        obstacles.fan(from, range, area, FanOf::Floor { height: quarry.height }, arc)
    };
    let shares =
        |range: f32, near_range: f32| vec2(range, near_range) / ranges.max(Vec2::splat(1e-6));
    let best = rule.reach_through(0.0, 1.0, 0.0);
    let cell = |offset: IVec2| {
        let cell = vision.cell() + offset;
        let tile = Aim::tile(cell);
        let is_wall = offset != IVec2::ZERO
            && from.wall_test != WallTest::Skipped
            && obstacles.is_wall_for(cell, from);
        let mut is_out = is_wall || obstacles.is_air(cell);
        if by_cells && !is_out {
            let aim = Aim::point(MapPoint::centre_of(cell), quarry.height);
            let is_open = if quarry.height == USUAL_HEIGHT {
                rule.view.is_open(cell)
            } else {
                obstacles.is_cell_open(from, &aim)
            };
            is_out = !is_open
                || !is_uncovered(cell)
                || vision.lattice == Lattice::Hex && !rule.reaches_tile(&best, cell)
                || !obstacles.is_unshaded(from, &aim);
        }
        if is_out || rule.foliage_before(&tile).is_some() {
            return (Vec2::ZERO, is_out);
        }
        let mut reach = rule.reach(&tile, quarry.concealment);
        if vision.lattice == Lattice::Hex {
            return (Vec2::splat(rule.reaches_tile(&reach, cell).into()), false);
        }
        if offset.as_vec2().length() < reach.blind_range {
            reach.range = reach.near_range;
        }
        (shares(reach.range, reach.near_range), false)
    };

    let has_cells = by_cells || rule.modifiers.varies_range() || obstacles.is_upper_storey();
    let mut cells = Bounds::EMPTY;
    if has_cells {
        let limits = if obstacles.bounds().is_empty() {
            area
        } else {
            obstacles.bounds().grown(i32::from(!by_cells))
        };
        cells = within_cell_reach(area.intersect(limits), from.position).shifted(-vision.cell());
    }
    let light = if rule.modifiers.is_dark { around.light.ambient } else { 1.0 };
    let elsewhere = rule.reach_through(0.0, light, quarry.concealment);
    Shadows::new(
        &fan,
        cells,
        cell,
        (shares(elsewhere.range, elsewhere.near_range), by_cells || obstacles.is_upper_storey()),
    )
}
