//! The rule of sight. Tags, lists, fog, drawn cones and queries all get their answers here.
//!
//! A target has one or more *parts*: itself, and each tile that it covers. A part has one or more
//! *points* to try: its centre, and some on its rim if it has a radius. [`Rule::sees`] is the whole
//! rule, and the other methods are its steps:
//!
//! 1. The observer must notice a layer of the target, and no override may hide the target.
//! 2. For each part, [`Rule::reach`] finds what darkness, concealment and haze leave of the range.
//! 3. For each point of the part, [`Rule::judge`] tests range and cone.
//! 4. No obstacle, foliage or brush may be in the way.
//!
//! The target is seen if any point passes. Step 2 goes like this:
//!
//! ```text
//! range 10, dark range 4, light 0.5     4 + 0.5 * (10 - 4) = 7
//! concealment 0.25                      7 * (1 - 0.25)     = 5.25
//! haze 1                                5.25 - 1           = 4.25
//! ```
//!
//! [`vision`] has what the rule knows of an observer. [`rim`] chooses the points of a disc, and [`body`]
//! those at other heights. [`limits`] and [`cells`] are shortcuts that leave close calls to the rule.

mod body;
mod cells;
mod limits;
mod rim;
mod vision;

use std::borrow::Cow;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Bends, TargetState, Views, observers::View};
use crate::{
    geometry::Cone,
    light::LightMap,
    obstacles::{Aim, Obstacles, Scenery, WallTest},
    placement::CoveredTiles,
    space::{Layout, PerSpace, SpaceId, Spaces},
};

pub(crate) use limits::{Estimates, Limits, SMALL_RADIUS, estimate};
pub(crate) use vision::{Modifiers, NO_RANGE, Vision};

/// Every space, with its obstacles, its light and the views of its observers.
#[derive(SystemParam)]
pub(crate) struct Environment<'w> {
    pub spaces: Res<'w, Spaces>,
    pub all_obstacles: Res<'w, PerSpace<Obstacles>>,
    lights: Res<'w, PerSpace<LightMap>>,
    pub views: Res<'w, Views>,
    pub bends: Res<'w, Bends>,
}

/// The part of the [`Environment`] that is about one space.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub layout: &'a Layout,
    pub obstacles: Scenery<'a>,
    pub light: &'a LightMap,
    pub bends: &'a Bends,
}

impl Environment<'_> {
    #[inline]
    pub fn obstacles(&self, space: SpaceId) -> Scenery<'_> {
        self.all_obstacles.scenery(space)
    }

    #[inline]
    pub fn of(&self, space: SpaceId) -> Surroundings<'_> {
        Surroundings {
            layout: &self.spaces[space].layout,
            obstacles: self.all_obstacles.scenery(space),
            light: &self.lights[space],
            bends: &self.bends,
        }
    }
}

/// The rule, for one observer.
#[derive(Clone, Copy)]
pub(crate) struct Rule<'a> {
    pub vision: &'a Vision,
    pub modifiers: Modifiers,
    /// The result of its last cast.
    pub view: View<'a>,
    pub around: Surroundings<'a>,
}

/// A piece of a target, or a tile, that is lit and hazed as one.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub cell: IVec2,
    pub centre: Vec2,
    pub radius: f32,
    /// The tiles of its target, which are no walls before it.
    pub covered: CoveredTiles,
    /// Where range and cone are measured from.
    pub origin: Vec2,
    /// How far rounding may have moved the part and the eye, together.
    pub rounding_error: f32,
}

impl Part {
    /// The end of a line to one of its points.
    #[inline]
    pub fn aim(&self, target: &TargetState, point: Vec2) -> Aim {
        Aim { point, cell: self.cell, ..target.aim() }
    }
}

/// How far an observer sees towards one cell, and why.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// What is left of its range. It is negative when nothing is left.
    pub range: f32,
    /// What is left of its near range, likewise.
    pub near_range: f32,
    pub light: f32,
    /// The range that haze uses up on the way.
    pub haze: f32,
    pub concealment: f32,
    /// What is nearer than this on the ground is above or below the cone.
    pub blind_range: f32,
}

impl Reach {
    /// How far it sees inside its cone, or outside it.
    pub fn longest(&self, in_cone: bool) -> f32 {
        if in_cone { self.range.max(self.near_range) } else { self.near_range }
    }
}

/// The tests of range and cone, for one point.
#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub in_range: bool,
    pub in_cone: bool,
    pub in_near_sense: bool,
}

impl Verdict {
    /// Whether the point is seen, unless something is in the way.
    #[inline]
    pub fn passes(self) -> bool {
        (self.in_range & self.in_cone) | self.in_near_sense
    }
}

impl<'a> Rule<'a> {
    /// The rule for a vision that has no cast. It follows each line by itself, with the same results.
    pub fn uncast(vision: &'a Vision, around: Surroundings<'a>) -> Self {
        let window = vision.window();
        Self {
            vision,
            modifiers: Modifiers::new(vision, window, || window, around),
            view: default(),
            around,
        }
    }

    /// Whether a `SightOverride` hides a target from the observer's team.
    #[inline]
    pub fn is_kept_from(&self, target: &TargetState) -> bool {
        self.around.bends.overrides.of(target).hidden_from.contains(self.vision.team)
    }

    /// What true sight leaves of the concealment of a target.
    #[inline]
    pub fn concealment_of(&self, target: &TargetState) -> f32 {
        let is_exposed = target.concealment > 0.0
            && self.around.bends.true_sight.expose(target, self.vision.team);
        if is_exposed { 0.0 } else { target.concealment }
    }

    /// Whether the observer sees a target, which must be in its space.
    #[inline]
    pub fn sees(&self, target: &TargetState) -> bool {
        if !self.vision.attention.notices(target.layers) || self.is_kept_from(target) {
            return false;
        }
        if self.around.layout.wraps() {
            self.seen_copy(target).is_some()
        } else {
            self.sees_copy(target)
        }
    }

    /// Whether the observer sees a target right where it is, and not across a seam.
    #[inline(always)]
    fn sees_copy(&self, target: &TargetState) -> bool {
        self.any_part(
            target,
            #[inline(always)]
            |part| self.sees_part(target, part),
        )
    }

    /// The copies of a target that are within one lap, nearest first.
    fn copies(&self, target: &TargetState) -> impl Iterator<Item = TargetState> {
        let layout = self.around.layout;
        let laps = layout.laps_towards(target.position.cell, self.vision.cell());
        laps.into_iter().map(|lap| target.shifted(lap, layout.shape()))
    }

    /// The nearest copy of a target that is seen.
    #[inline(never)]
    fn seen_copy(&self, target: &TargetState) -> Option<TargetState> {
        self.copies(target).find(|copy| self.sees_copy(copy))
    }

    /// The copy of a target that stands for it on a map that wraps: the nearest one that is seen,
    /// or else the nearest. On any other map it is the target itself.
    #[inline]
    pub fn best_copy<'t>(&self, target: &'t TargetState) -> Cow<'t, TargetState> {
        if self.around.layout.wraps()
            && let Some(copy) = self.seen_copy(target).or_else(|| self.copies(target).next())
        {
            return Cow::Owned(copy);
        }
        Cow::Borrowed(target)
    }

    #[inline(always)]
    fn sees_part(&self, target: &TargetState, part: &Part) -> bool {
        let aim = part.aim(target, part.centre);
        let reach = self.reach(&aim, self.concealment_of(target));
        if part.radius > 0.0 && !self.may_reach_rim(&reach, part) {
            return false;
        }
        let sees_any_point = self.any_point(
            part,
            #[inline(always)]
            |point| {
                self.judge(&reach, part, point).passes() && self.is_point_clear(target, part, point)
            },
        );
        sees_any_point
            && self.is_part_clear(target, part)
            && self.foliage_before(&aim).is_none()
            && self.brush_around(&aim).is_none()
    }

    /// False only if all of a disc is out of range, which spares the search round its rim.
    #[inline]
    fn may_reach_rim(&self, reach: &Reach, part: &Part) -> bool {
        let Vision { lattice, metric, .. } = *self.vision;
        let margin = part.radius * metric.most_per_ground(lattice) + 4.0 * part.rounding_error;
        self.vision
            .disc((reach.longest(true) + margin) * 1.001 + 0.01)
            .contains(part.centre - part.origin)
    }

    /// Whether haze or foliage may be on a line although the [`Modifiers`] say that there is none.
    ///
    /// The modifiers are only about the window, and the centre of a large target can lie outside it.
    #[inline(always)]
    fn is_beyond_modifiers(&self, aim: &Aim) -> bool {
        !self.vision.viewpoint.is_flare && !self.vision.window().contains(aim.cell)
    }

    /// The foliage that hides the end of a line, if any.
    #[inline(always)]
    pub fn foliage_before(&self, aim: &Aim) -> Option<(IVec2, Entity)> {
        let vision = self.vision;
        let obstacles = self.around.obstacles;
        let may_have_foliage = self.modifiers.has_foliage
            || (obstacles.has_foliage() && self.is_beyond_modifiers(aim));
        if may_have_foliage { obstacles.foliage_between(&vision.viewpoint, aim) } else { None }
    }

    /// The brush that hides the end of a line, if any.
    #[inline(always)]
    pub fn brush_around(&self, aim: &Aim) -> Option<Entity> {
        self.around.obstacles.brush_around(&self.vision.viewpoint, aim)
    }

    /// Whether a tile is in range and in the cone. Obstacles are not tested.
    #[inline(always)]
    pub fn reaches_tile(&self, reach: &Reach, cell: IVec2) -> bool {
        let tile = self.tile_part(cell);
        self.judge(reach, &tile, tile.centre).passes()
    }

    /// A tile as a part. It is measured from the centre of the observer's cell to its own centre.
    #[inline(always)]
    fn tile_part(&self, cell: IVec2) -> Part {
        let centre = cell.as_vec2();
        let origin = self.vision.cell().as_vec2();
        Part { cell, centre, radius: 0.0, covered: CoveredTiles::NONE, origin, rounding_error: 0.0 }
    }

    /// Whether any part passes a test: the target itself, or else a tile that it covers.
    #[inline(always)]
    pub fn any_part(&self, target: &TargetState, mut test: impl FnMut(&Part) -> bool) -> bool {
        let eye = self.vision.viewpoint.position;
        let body = Part {
            cell: target.position.cell,
            centre: target.position.point,
            radius: target.radius,
            covered: target.covered,
            origin: eye.point,
            rounding_error: eye.rounding_error + target.position.rounding_error,
        };
        test(&body) || (!target.covered.is_empty() && self.any_covered_tile(target, &mut test))
    }

    #[cold]
    fn any_covered_tile(&self, target: &TargetState, test: &mut dyn FnMut(&Part) -> bool) -> bool {
        let mut cells = target.covered.cells_in(self.vision.window(), self.around.layout.shape());
        cells.any(|cell| test(&self.tile_part(cell)))
    }

    /// Tries the points that decide whether any of a part is seen, its centre first.
    #[inline(always)]
    pub fn any_point(&self, part: &Part, mut test: impl FnMut(Vec2) -> bool) -> bool {
        test(part.centre) || (part.radius > 0.0 && self.any_rim_point(part, &mut test))
    }

    /// What light, haze and concealment leave of its ranges towards the end of a line.
    #[inline(always)]
    pub fn reach(&self, aim: &Aim, concealment: f32) -> Reach {
        let vision = self.vision;
        let obstacles = self.around.obstacles;
        let is_hazed =
            self.modifiers.is_hazed || (obstacles.has_haze() && self.is_beyond_modifiers(aim));
        let haze = if is_hazed { obstacles.haze_between(&vision.viewpoint, aim) } else { 0.0 };
        let mut reach = self.reach_through(haze, self.light_at(aim), concealment);
        if self.modifiers.has_vertical_angle {
            reach.blind_range = self.blind_range(aim);
        }
        reach
    }

    /// How lit the end of a line is to this observer, from 0 to 1.
    #[inline(always)]
    pub fn light_at(&self, aim: &Aim) -> f32 {
        if !self.modifiers.is_dark {
            return 1.0;
        }
        let Surroundings { light, obstacles, .. } = self.around;
        // No shape can be on a tile in view, unless one is near the open cells.
        let may_be_cut =
            self.modifiers.is_shaded || (aim.height.is_some() && obstacles.has_shapes());
        if may_be_cut {
            light.level_among_shapes(aim, Some(&self.vision.viewpoint), obstacles)
        } else {
            light.level(aim.cell, self.vision.cell())
        }
    }

    /// [`Self::reach`] for a caller that knows the haze and the light. It ignores the vertical
    /// angle.
    #[inline(always)]
    pub fn reach_through(&self, haze: f32, light: f32, concealment: f32) -> Reach {
        let concealment = if self.vision.is_detector { 0.0 } else { concealment };
        Reach {
            range: shortened(self.vision.range_in(light), concealment, haze),
            near_range: shortened(self.vision.near_range, concealment, haze),
            light,
            haze,
            concealment,
            blind_range: 0.0,
        }
    }

    /// Tests range and cone for one point of a part.
    #[inline(always)]
    pub fn judge(&self, reach: &Reach, part: &Part, point: Vec2) -> Verdict {
        let offset = point - part.origin;
        let error = part.rounding_error;
        let within = |range: f32| self.vision.disc(range + 2.0 * error).contains(offset);
        let in_cone = match self.vision.cone {
            None => true,
            Some(cone) => {
                // A point right at the eye lies in no direction.
                let is_at_eye = offset.abs().max_element() <= 1e-4 + error;
                cone.contains(offset)
                    | is_at_eye
                    | (error > 0.0 && self.grazes(cone, offset, error))
            }
        };
        let is_too_steep = reach.blind_range > 0.0
            && self.vision.lattice.to_ground(offset).length() < reach.blind_range;
        Verdict {
            in_range: within(reach.range),
            in_cone: in_cone & !is_too_steep,
            in_near_sense: reach.near_range > NO_RANGE && within(reach.near_range),
        }
    }

    /// Whether a point is outside the cone by no more than rounding can explain.
    #[inline]
    fn grazes(&self, cone: Cone, offset: Vec2, error: f32) -> bool {
        let Vision { lattice, facing, opening, .. } = *self.vision;
        let is_behind = lattice.to_ground(offset).dot(facing) < -2.0 * error;
        let is_under_half_circle = opening.x > 0.0;
        cone.comes_near(offset, error) & !(is_behind & is_under_half_circle)
    }

    /// The test of obstacles for one point of a part, which only an exact observer makes.
    #[inline]
    pub fn is_point_clear(&self, target: &TargetState, part: &Part, point: Vec2) -> bool {
        let from = &self.vision.viewpoint;
        let obstacles = self.around.obstacles;
        if !from.is_exact() {
            return true;
        }
        if !self.is_any_height_clear(&part.aim(target, point)) {
            return false;
        }
        // A point of the rim does not count if an obstacle parts it from the centre.
        point == part.centre
            || obstacles.is_joined_to_centre(from, point, &part.aim(target, part.centre))
    }

    /// The test of obstacles for a whole part, which all other observers make.
    #[inline]
    pub fn is_part_clear(&self, target: &TargetState, part: &Part) -> bool {
        self.vision.viewpoint.is_exact()
            || (self.around.obstacles.is_plain() && self.view.is_open(part.cell))
            || self.is_aim_clear(&part.aim(target, part.centre), target.height)
    }

    /// Tests a line from cell to cell. It reads the cast where that has the answer, and else
    /// follows the line.
    #[inline(never)]
    fn is_aim_clear(&self, aim: &Aim, height: f32) -> bool {
        let vision = self.vision;
        let obstacles = self.around.obstacles;
        let was_cast = self.view.is_cast()
            && vision.viewpoint.wall_test != WallTest::Skipped
            && obstacles.is_within_cast(vision.cell(), aim.cell)
            && vision.cast_disc().contains((aim.cell - vision.cell()).as_vec2())
            && obstacles.hides_like_its_tile(aim.cell, height);
        let is_open = if was_cast {
            self.view.is_open(aim.cell)
        } else {
            obstacles.is_cell_open(&vision.viewpoint, aim)
        };
        is_open && obstacles.passes_shapes(&vision.viewpoint, aim)
    }
}

/// What concealment and haze leave of a range.
#[inline(always)]
fn shortened(range: f32, concealment: f32, haze: f32) -> f32 {
    if concealment >= 1.0 || range < 0.0 { NO_RANGE } else { range * (1.0 - concealment) - haze }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn darkness_concealment_and_haze_shorten_a_range_in_that_order() {
        let vision = Vision { dark_range: 4.0, ..Vision::at_origin(10.0, 360.0) };
        assert_eq!(vision.range_in(0.5), 7.0);
        assert_eq!(shortened(7.0, 0.25, 1.0), 4.25);
    }

    #[test]
    fn a_cloak_leaves_not_even_a_range_of_zero() {
        assert_eq!(shortened(7.0, 1.0, 0.0), NO_RANGE);
    }
}
