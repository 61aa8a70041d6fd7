//! Works out what obstacles leave of a drawn cone, and keeps the result while it is still right.

use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    geometry::{Lattice, USUAL_HEIGHT},
    grid::Bounds,
    obstacles::{Aim, OutlineOf, ViewArc, ViewOutline},
    render::beams::{
        BeamCell, CELL_REACH, DrawnRanges, Shadows, is_wall_in_view, radius_per_range,
        within_cell_reach,
    },
    sight::{ObserverState, Rule},
    space::MapPoint,
};

/// The longest range that is drawn, in tiles.
const MAX_RANGE: f32 = 1e6;

/// How much wider than the cone its arc is on each side, in radians. The sides of the cone must not be
/// taken for edges of shadows.
const ARC_MARGIN: f32 = 0.02;

/// The shader reads no cell whose centre is further than this from a pixel of the cone, in tiles.
const SAMPLED_MARGIN: f32 = 1.75;

/// A cone whose half angle has this cosine or less is nearly a circle, and gets shadows all round.
const WIDEST_ARC_COSINE: f32 = -0.9;

/// The kind of target for which a cone or its zone shows where it would be seen.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TargetKind {
    pub height: f32,
    pub concealment: f32,
}

impl TargetKind {
    const PLAIN: Self = Self { height: USUAL_HEIGHT, concealment: 0.0 };
}

/// The shadows of one cone and of its zone.
pub(super) struct ConeShadows {
    /// The observer's `moved_in` and `changed_in` when the shadows were made.
    moved_in: u32,
    changed_in: u32,
    /// The shadows are right for any facing.
    is_all_round: bool,
    whole: Arc<Shadows>,
    zone: Option<(TargetKind, Arc<Shadows>)>,
}

impl ConeShadows {
    /// Returns the old shadows if they are still right, and else makes new ones.
    ///
    /// An observer that walks needs new shadows in each frame, so they cover only its cone. One that
    /// turns on the spot gets shadows all round, which then last.
    pub fn updated(
        old: Option<Self>,
        state: &ObserverState,
        rule: Rule,
        zone: Option<TargetKind>,
        is_uncovered: impl Fn(IVec2) -> bool,
        is_unexplored: Option<&impl Fn(IVec2) -> bool>,
    ) -> Self {
        let mut is_all_round = false;
        if let Some(old) = old
            && old.moved_in == state.moved_in
            && old.zone.as_ref().map(|&(kind, _)| kind) == zone
        {
            if old.is_all_round || old.changed_in == state.changed_in {
                return old;
            }
            is_all_round = !is_made_of_cells(rule);
        }

        let shadows_for =
            |kind| Arc::new(shadows_of(rule, kind, is_all_round, &is_uncovered, is_unexplored));
        let whole = shadows_for(TargetKind::PLAIN);
        let zone = zone.map(|kind| {
            let shadows = if kind == TargetKind::PLAIN { whole.clone() } else { shadows_for(kind) };
            (kind, shadows)
        });
        Self { moved_in: state.moved_in, changed_in: state.changed_in, is_all_round, whole, zone }
    }

    pub fn whole(&self) -> Arc<Shadows> {
        self.whole.clone()
    }

    pub fn zone(&self) -> Option<Arc<Shadows>> {
        self.zone.as_ref().map(|(_, shadows)| shadows.clone())
    }
}

/// Whether a cone is made of whole cells, with no outline. An outline knows nothing of hexes or of other storeys.
pub(super) fn is_made_of_cells(rule: Rule) -> bool {
    rule.vision.lattice == Lattice::Hex || rule.vision.viewpoint.storeys_up != 0
}

/// Returns the ranges of a cone. A cone that needs cells is drawn only as far as a beam has cells.
pub(super) fn drawn_ranges(rule: Rule) -> DrawnRanges {
    let needs_cells = rule.modifiers.varies_range() || is_made_of_cells(rule);
    DrawnRanges::new(rule.vision, if needs_cells { CELL_REACH as f32 } else { MAX_RANGE })
}

/// Returns the arc that a cone's shadows must cover, or `None` for the whole circle.
fn arc_of(rule: Rule) -> Option<ViewArc> {
    let vision = rule.vision;
    let is_narrow = vision.cone.is_some() && vision.opening.x > WIDEST_ARC_COSINE;
    is_narrow.then(|| ViewArc {
        facing: vision.facing,
        least_dot: Vec2::from_angle(ARC_MARGIN).rotate(vision.opening).x,
        near_range: radius_per_range(vision.metric) * drawn_ranges(rule).near_range(),
    })
}

/// Returns the offsets from the eye of the cells in `area` that the beam must hold.
fn cells_to_hold(rule: Rule, area: Bounds, is_on_tints: bool) -> Bounds {
    let obstacles = rule.around.obstacles;
    let by_cells = is_made_of_cells(rule);
    let needs_cells =
        by_cells || is_on_tints || rule.modifiers.varies_range() || obstacles.is_upper_storey();
    if !needs_cells {
        return Bounds::EMPTY;
    }

    let margin = if by_cells { 0 } else { 1 };
    let limits =
        if obstacles.bounds().is_empty() { area } else { obstacles.bounds().grown(margin) };
    within_cell_reach(area.intersect(limits), rule.vision.viewpoint.position)
        .shifted(-rule.vision.cell())
}

/// Makes the shadows of a cone for one kind of target.
///
/// Unless `is_all_round`, they are right only for the way that the observer faces now. A cone that is
/// made of cells leaves out the cells for which `is_uncovered` is false. Any cone leaves out those for which
/// `is_unexplored` is true.
fn shadows_of(
    rule: Rule,
    target: TargetKind,
    is_all_round: bool,
    is_uncovered: impl Fn(IVec2) -> bool,
    is_unexplored: Option<&impl Fn(IVec2) -> bool>,
) -> Shadows {
    let Rule { vision, around, .. } = rule;
    let from = &vision.viewpoint;
    let obstacles = around.obstacles;
    let by_cells = is_made_of_cells(rule);
    let is_hex = vision.lattice == Lattice::Hex;
    let ranges = drawn_ranges(rule);
    let radius = radius_per_range(vision.metric) * ranges.longest();

    let arc = if is_all_round { None } else { arc_of(rule) };
    let mut area = vision.window();
    if let Some(arc) = arc {
        let eye = vision.lattice.to_ground(vision.point());
        let from_eye = arc.rect(radius);
        let on_ground = Rect { min: from_eye.min + eye, max: from_eye.max + eye };
        area = area.intersect(vision.lattice.cells_under(on_ground).grown(1));
    }

    let view_outline = if by_cells {
        ViewOutline::default()
    } else {
        obstacles.view_outline(from, radius, area, OutlineOf::Floor { height: target.height }, arc)
    };

    // With no outline, each cell gets the tests that the outline would have stood for.
    let best_reach = rule.reach_through(0.0, 1.0, 0.0);
    let is_in_view = |cell: IVec2| {
        let aim = Aim::point(MapPoint::centre_of(cell), target.height);
        let is_open = if target.height == USUAL_HEIGHT {
            rule.view.is_open(cell)
        } else {
            obstacles.is_cell_open(from, &aim)
        };
        is_open
            && is_uncovered(cell)
            && (!is_hex || rule.reaches_tile(&best_reach, cell))
            && obstacles.passes_shapes(from, &aim)
    };

    let cell_at = |offset: IVec2| {
        let cell = vision.cell() + offset;
        let from_eye = vision.lattice.to_ground(cell.as_vec2() - vision.point());
        if arc.is_some_and(|arc| arc.is_far_from(from_eye, SAMPLED_MARGIN)) {
            return BeamCell { fractions: Vec2::ZERO, is_wall: false };
        }

        let tile = Aim::tile(cell);
        let is_left_out = is_wall_in_view(rule, cell)
            || obstacles.is_air(cell)
            || is_unexplored.is_some_and(|is_unexplored| is_unexplored(cell))
            || (by_cells && !is_in_view(cell));
        if is_left_out || rule.foliage_before(&tile).is_some() {
            return BeamCell { fractions: Vec2::ZERO, is_wall: is_left_out };
        }

        let mut reach = rule.reach(&tile, target.concealment);
        if is_hex {
            let is_reached = rule.reaches_tile(&reach, cell);
            return BeamCell { fractions: Vec2::splat(is_reached.into()), is_wall: false };
        }
        if offset.as_vec2().length() < reach.blind_range {
            reach.range = reach.near_range;
        }
        BeamCell { fractions: ranges.fractions(reach.range, reach.near_range), is_wall: false }
    };

    let ambient = if rule.modifiers.is_dark { around.light.ambient } else { 1.0 };
    let usual_reach = rule.reach_through(0.0, ambient, target.concealment);
    let is_on_tints = is_unexplored.is_some();
    // A beam cannot say which of the cells past its reach are explored.
    let may_be_unexplored = is_on_tints && radius > CELL_REACH as f32;
    let elsewhere = BeamCell {
        fractions: ranges.fractions(usual_reach.range, usual_reach.near_range),
        is_wall: by_cells || may_be_unexplored || obstacles.is_upper_storey(),
    };
    Shadows::new(&view_outline, cells_to_hold(rule, area, is_on_tints), cell_at, elsewhere)
}
