//! The rule of sight. Tags, lists, fog and queries all get their answers here.

use bevy::prelude::*;

use super::{Team, TeamMask, light_map::LightMap};
use crate::{
    geometry::{Bounds, Cone, Disc, Lattice, Metric},
    map::{Map, MapId, MapPoint},
};

/// How one observer sees, with lengths in tiles.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Vision {
    pub map: MapId,
    pub position: MapPoint,
    /// A unit vector on the ground.
    pub facing: Vec2,
    /// The left edge of the cone when facing +x.
    pub opening: Vec2,
    pub cone: Option<Cone>,
    pub fov: f32,
    pub range: f32,
    pub dark_range: f32,
    /// Negative when there is no near sense.
    pub near: f32,
    pub lattice: Lattice,
    pub metric: Metric,
    pub team: Team,
    pub walls: WallTest,
    pub is_detector: bool,
    /// Light and haze make no difference to it.
    pub is_flare: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WallTest {
    Tiles,
    Exact,
    Skipped,
}

/// One thing to be seen, with lengths in tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TargetState {
    pub map: MapId,
    pub position: MapPoint,
    pub radius: f32,
    pub concealment: f32,
    pub team: Team,
    pub seen_by: TeamMask,
}

/// A map and its light.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub map: &'a Map,
    pub light: &'a LightMap,
}

/// How far an observer sees towards one tile, and why.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub range: f32,
    pub near: f32,
    pub light: f32,
    pub haze: f32,
    pub concealment: f32,
}

/// The separate tests, for one point.
#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub point: Vec2,
    pub in_range: bool,
    pub in_cone: bool,
    pub is_near: bool,
}

impl Verdict {
    /// Whether the point is seen, unless a wall is in the way.
    #[inline]
    pub fn passes(self) -> bool {
        self.in_range & self.in_cone | self.is_near
    }
}

impl Vision {
    #[inline]
    pub fn disc(&self, range: f32) -> Disc {
        Disc::new(self.lattice, self.metric, range)
    }

    /// What its range or its near sense covers in the best conditions.
    #[inline]
    pub fn furthest(&self) -> Disc {
        self.disc(self.range.max(self.near))
    }

    /// The range, between tile centres, that holds the tile of every point that it can see.
    #[inline]
    pub fn tile_range(&self) -> f32 {
        let rounding_error =
            if self.position.cell.abs().max_element() < 1 << 14 { 0.0 } else { 0.5 };
        self.range.max(self.near) + self.metric.tile_span(self.lattice) + rounding_error
    }

    /// The cells of all that it can see of bodies up to `radius`.
    #[inline]
    pub fn window(&self, radius: f32) -> Bounds {
        // No metric reaches more than twice as far as a Euclidean radius.
        Bounds::around(self.position.cell, self.disc(self.tile_range() + 2.0 * radius).extent())
    }

    /// Whether light or haze may make its range differ from tile to tile.
    #[inline]
    pub fn is_dimmed(&self, surroundings: Surroundings) -> bool {
        !self.is_flare && surroundings.light.has_darkness() || self.is_hazed(surroundings)
    }

    #[inline]
    pub fn is_hazed(&self, surroundings: Surroundings) -> bool {
        let terrain = &surroundings.map.terrain;
        !self.is_flare && terrain.has_haze() && terrain.hazy.any_near(self.window(0.0))
    }

    /// How far it sees places with this much light, which is less than full.
    #[inline]
    pub fn range_in(&self, light: f32) -> f32 {
        self.dark_range.lerp(self.range, light).min(self.range)
    }

    #[inline(always)]
    pub fn reach(&self, surroundings: Surroundings, cell: IVec2, concealment: f32) -> Reach {
        let is_hazed = !self.is_flare && surroundings.map.terrain.has_haze();
        let haze = if is_hazed {
            surroundings.map.terrain.haze_between(self.position.cell, cell)
        } else {
            0.0
        };
        self.reach_through(haze, self.light_at(surroundings, cell), concealment)
    }

    #[inline(always)]
    pub fn light_at(&self, surroundings: Surroundings, cell: IVec2) -> f32 {
        if !self.is_flare && surroundings.light.has_darkness() {
            surroundings.light.level(cell)
        } else {
            1.0
        }
    }

    #[inline(always)]
    fn reach_through(&self, haze: f32, light: f32, concealment: f32) -> Reach {
        let concealment = if self.is_detector { 0.0 } else { concealment };
        let range = if light < 1.0 { self.range_in(light) } else { self.range };
        let mut reach = Reach { range, near: self.near, light, haze, concealment };
        for range in [&mut reach.range, &mut reach.near] {
            let is_none = concealment >= 1.0 || *range < 0.0;
            *range = if is_none { -1.0 } else { *range * (1.0 - concealment) - reach.haze };
        }
        reach
    }

    /// Tests range and cone from `from` to `point`.
    #[inline(always)]
    pub fn judge(&self, reach: &Reach, from: Vec2, point: Vec2, rounding_error: f32) -> Verdict {
        let offset = point - from;
        let in_cone = match self.cone {
            Some(cone) => {
                cone.contains(offset)
                    | (offset.abs().max_element() <= 1e-4 + rounding_error)
                    | (rounding_error > 0.0) & self.grazes(cone, offset, rounding_error)
            }
            None => true,
        };
        Verdict {
            point,
            in_range: self.disc(reach.range + 2.0 * rounding_error).contains(offset),
            in_cone,
            is_near: reach.near > -1.0
                && self.disc(reach.near + 2.0 * rounding_error).contains(offset),
        }
    }

    #[inline]
    fn grazes(&self, cone: Cone, offset: Vec2, rounding_error: f32) -> bool {
        let is_behind = self.lattice.to_ground(offset).dot(self.facing) < -2.0 * rounding_error;
        cone.comes_near(offset, rounding_error) & !(is_behind & (self.opening.x > 0.0))
    }

    /// Whether it sees a tile that no wall hides: from centre to centre.
    #[inline]
    pub fn sees_open_tile(&self, surroundings: Surroundings, cell: IVec2) -> bool {
        self.reaches_tile(&self.reach(surroundings, cell, 0.0), cell)
    }

    /// Whether it would see an open tile through this much haze, in this much light.
    #[inline]
    pub fn sees_open_tile_in(&self, haze: f32, light: f32, cell: IVec2) -> bool {
        self.reaches_tile(&self.reach_through(haze, light, 0.0), cell)
    }

    #[inline(always)]
    fn reaches_tile(&self, reach: &Reach, cell: IVec2) -> bool {
        self.judge(reach, Vec2::ZERO, (cell - self.position.cell).as_vec2(), 0.0).passes()
    }

    /// Whether anything on a tile could pass the range and cone tests.
    #[inline]
    pub fn may_reach(&self, cell: IVec2) -> bool {
        let offset = cell.as_vec2() - self.position.point;
        let within = |range: f32| self.disc(range + 1.5).contains(offset);
        within(self.range) & self.cone.is_none_or(|cone| cone.comes_near(offset, 1.0))
            | (self.near >= 0.0 && within(self.near))
    }

    /// Whether a body on an open tile is so clearly seen that [`Self::sees`] need not be asked.
    #[inline]
    pub fn plainly_sees(&self, surroundings: Surroundings, body: &TargetState) -> bool {
        let is_plain = self.cone.is_none()
            & (self.lattice == Lattice::Square)
            & (self.metric != Metric::Manhattan)
            & (self.walls != WallTest::Exact)
            & (body.concealment == 0.0)
            & !surroundings.light.has_darkness()
            & !surroundings.map.terrain.has_haze();
        is_plain
            & (body.position.point.distance_squared(self.position.point)
                < 0.99 * self.range * self.range)
    }

    /// Whether it sees a body on its map. `tile_is_open` is the wall test between their tiles.
    #[inline]
    pub fn sees(
        &self,
        surroundings: Surroundings,
        body: &TargetState,
        tile_is_open: impl FnOnce() -> bool,
    ) -> bool {
        let reach = self.reach(surroundings, body.position.cell, body.concealment);
        let passes = |point| {
            self.judge(&reach, self.position.point, point, self.rounding_error_to(body)).passes()
        };
        if self.walls == WallTest::Exact {
            self.any_point(surroundings, body, |point| {
                passes(point) && self.wall_before(surroundings, body, point).is_none()
            })
        } else {
            self.any_point(surroundings, body, passes)
                && (self.walls == WallTest::Skipped || tile_is_open())
        }
    }

    #[inline]
    pub fn rounding_error_to(&self, body: &TargetState) -> f32 {
        self.position.rounding_error + body.position.rounding_error
    }

    /// The wall between the eye and one exact point of a body. The body's own tile is none.
    pub fn wall_before(
        &self,
        surroundings: Surroundings,
        body: &TargetState,
        point: Vec2,
    ) -> Option<IVec2> {
        let hit = surroundings.map.terrain.walls.trace(self.position.point, point)?;
        (hit.tile != body.position.cell).then_some(hit.tile)
    }

    /// Tries the points of a body that decide whether a part of it is seen, its centre first.
    #[inline]
    pub fn any_point(
        &self,
        surroundings: Surroundings,
        body: &TargetState,
        mut test: impl FnMut(Vec2) -> bool,
    ) -> bool {
        test(body.position.point)
            || body.radius > 0.0 && self.any_rim_point(surroundings, body, &mut test)
    }

    /// The directions in which the disc can be seen form intervals. Each holds the direction of the
    /// nearest point, or ends at an edge of the cone, at the corner of a wall, or where the rim goes
    /// into a wall. So those are all to try.
    fn any_rim_point(
        &self,
        surroundings: Surroundings,
        body: &TargetState,
        test: &mut dyn FnMut(Vec2) -> bool,
    ) -> bool {
        let (eye, lattice) = (self.position.point, self.lattice);
        let centre = lattice.to_ground(body.position.point - eye);
        if centre.length() <= body.radius {
            return test(eye);
        }
        if !self.window(body.radius).contains(body.position.cell) {
            return false;
        }
        let entry = |direction: Vec2| {
            let (along, aside) = (direction.dot(centre), direction.perp_dot(centre));
            let depth = (body.radius * body.radius - aside * aside).sqrt();
            (along > 0.0 && depth >= 0.0).then(|| eye + lattice.lift(direction * (along - depth)))
        };
        let past = |direction: Vec2| {
            [1e-4, -1e-4].map(|turn| (direction + direction.perp() * turn).normalize_or_zero())
        };

        let edges = [self.opening, self.opening * vec2(1.0, -1.0)];
        let edges = edges.into_iter().flat_map(|edge| past(self.facing.rotate(edge)));
        let between = Bounds::enclosing([self.position.cell, body.position.cell]);
        let margin = body.radius as i32 + 1;
        let between = Bounds::new(between.min - margin, between.max + margin);
        let shading = if self.walls == WallTest::Exact { between } else { Bounds::EMPTY };
        let walls = &surroundings.map.terrain.walls;
        let touching = shading.intersect(Bounds::around(body.position.cell, margin));
        let crossings = walls.crossings(touching, body.position.point, body.radius);
        let shadows = walls.corners(shading).chain(crossings).flat_map(|point| past(point - eye));
        // In the other metrics the range is a polygon, which meets a disc with a corner or a side.
        let compass = (0..24_u8)
            .filter(|_| self.metric != Metric::Euclidean)
            .map(|step| Vec2::from_angle(f32::from(step) * 15_f32.to_radians()));
        let facing_a_side =
            compass.clone().map(|normal| body.position.point + lattice.lift(normal * body.radius));

        let directions =
            [centre.normalize()].into_iter().chain(edges).chain(shadows).chain(compass);
        directions.filter_map(entry).chain(facing_a_side).any(test)
    }
}
