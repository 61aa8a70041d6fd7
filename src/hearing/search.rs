//! The shortest way of a noise round walls and shapes.
//!
//! A shortest way is straight, but for bends at the corners that it grazes:
//!
//! ```text
//!   N - - - - c - c         The noise N reaches the ear E by way of the corners c.
//!             # # # \
//!             # # #   E
//! ```
//!
//! So the search is among corners, and never among tiles. An ear with a clear line needs none. For the
//! others it is A* towards all of them at once: the way that is the least detour to any ear goes on first.
//! From a corner it looks only where a taut string could go, and only as far as `sweep.rs` finds the view
//! open. A line is tested when its turn comes, which for most is never. All points here are on the ground.

use std::{cmp::Ordering, collections::BinaryHeap};

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::{
    corners::Corner,
    loss::Acoustics,
    sweep::{Outlook, Sweep},
};
use crate::{geometry::Edge, obstacles::Obstacles};

/// A noise bends only at this many corners, the nearest to its source.
const MOST_CORNERS: usize = 32_768;

/// A search gives up when it has weighed this many lines between corners. Only obstacles that hide little
/// from each other, such as thousands that muffle, take it that far.
const MOST_LINES: usize = 2_000_000;

/// With no more corners than this, to try them all costs less than a sweep.
const FEW_CORNERS: usize = 64;

/// One who may hear a noise.
pub(crate) struct Ear {
    pub point: Vec2,
    /// Its own body is not in the way.
    pub owner: Option<EntityIndex>,
    /// The least that any way so far takes off the noise. It starts as the most that may be taken.
    pub cost: f32,
    /// The last node of that way, if there is one.
    from: Option<usize>,
    /// The index of its storey.
    pub storey: usize,
    /// That way, if the search has moved on since.
    pub way: Option<Box<Way>>,
}

/// A way of a noise that may change storeys.
#[derive(Clone, Default)]
pub(crate) struct Way {
    /// The source and each bend.
    pub points: Vec<Vec2>,
    /// How far it has gone up and down.
    pub climb: f32,
}

impl Ear {
    pub fn new(point: Vec2, owner: Option<EntityIndex>, most_cost: f32) -> Self {
        // The edge is inside, also after rounding.
        Self { point, owner, cost: most_cost + 1e-4, from: None, storey: 0, way: None }
    }

    pub fn is_reached(&self) -> bool {
        self.from.is_some() || self.way.is_some()
    }

    /// The one of a hearer's ears that a noise reaches loudest, if it reaches any.
    pub fn best(ears: &[Self]) -> Option<&Self> {
        ears.iter().filter(|ear| ear.is_reached()).min_by(|a, b| a.cost.total_cmp(&b.cost))
    }
}

/// What the search knows of the source, or of a corner.
#[derive(Clone, Copy)]
struct Node {
    /// The node before it on its best way, once that is known.
    from: Option<u32>,
    /// The ear to which it is the least detour, once that was needed, and its [lead](SoundSearch::lead_of).
    nearest: Option<(u32, f32)>,
}

/// A way to a corner, whose last line may still have to be tested.
#[derive(Clone, Copy)]
struct Step {
    /// The least by which a way that starts so is longer than the straight line to any ear.
    detour: f32,
    cost: f32,
    is_tested: bool,
    ends: [u32; 2],
    /// The places of those ends. The order of corners depends on the past, and must not decide a tie.
    places: [[u32; 2]; 2],
}

impl Ord for Step {
    /// The best is the greatest.
    fn cmp(&self, other: &Self) -> Ordering {
        other.detour.total_cmp(&self.detour).then_with(|| other.places.cmp(&self.places))
    }
}

impl PartialOrd for Step {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Step {}

/// An ear for which a bent way may still be better.
#[derive(Clone, Copy)]
struct Goal {
    ear: u32,
    point: Vec2,
    straight: f32,
    /// Then the last bend of a way to it need not be taut.
    is_in_wall: bool,
}

/// The buffers of a search, and its result.
#[derive(Default)]
pub(crate) struct SoundSearch {
    /// The source comes first.
    corners: Vec<Corner>,
    nodes: Vec<Node>,
    goals: Vec<Goal>,
    /// By ear, whether it is among those.
    is_goal: Vec<bool>,
    /// A detour that is less than the first of these may still help every goal, and one past the second none.
    useful_detours: [f32; 2],
    steps: BinaryHeap<Step>,
    sweep: Sweep,
    barriers: Vec<Edge>,
    in_view: Vec<u32>,
    line_count: usize,
}

impl SoundSearch {
    /// Finds the best way to each ear. The body of `maker` is not in the way.
    pub fn run(
        &mut self,
        obstacles: &Obstacles,
        source: Vec2,
        maker: Option<EntityIndex>,
        ears: &mut [Ear],
        may_bend_at: &dyn Fn(Vec2) -> bool,
    ) {
        let acoustics = Acoustics(obstacles);
        self.corners.clear();
        self.corners.push(Corner::at(source));
        self.nodes.clear();
        self.nodes.push(Node { from: None, nearest: None });
        self.goals.clear();
        for (index, ear) in (0..).zip(&*ears) {
            self.goals.push(Goal {
                ear: index,
                point: ear.point,
                straight: source.distance(ear.point),
                is_in_wall: acoustics.is_in_wall(ear.point),
            });
        }
        self.is_goal.clear();
        self.is_goal.resize(ears.len(), true);
        let reach = self.reach_ears(0, 0.0, default(), acoustics, maker, ears);
        self.drop_finished_goals(0.0, ears);
        if self.goals.is_empty() {
            return;
        }

        self.add_corners(acoustics, maker, ears);
        self.steps.clear();
        self.steps.shrink_to(1 << 16);
        self.line_count = 0;
        // The way out of a wall need not be taut, since the sides of its own tile are no corners.
        let starts_in_wall = acoustics.is_in_wall(source);
        self.add_steps(0, 0.0, default(), reach);
        while let Some(step) = self.steps.pop() {
            if step.detour >= self.useful_detours[0] {
                self.drop_finished_goals(step.detour, ears);
                if self.goals.is_empty() {
                    return;
                }
            }
            let [from, to] = step.ends.map(|end| end as usize);
            if self.nodes[to].from.is_some() {
                continue;
            }
            let line = [from, to].map(|end| self.corners[end].point);
            let mut cost = step.cost;
            // Its detour has grown if the ear that it was heading for is finished.
            let is_next = cost + self.lead_of(to) <= step.detour;
            if is_next && !step.is_tested {
                // From a point on an outline, the next line could start on either side of it.
                let is_on_outline =
                    acoustics.touches_outline(acoustics.lattice().lift(line[1]), maker);
                cost += if may_bend_at(line[1]) && !is_on_outline {
                    acoustics.loss_between(line, [maker, None], false)
                } else {
                    f32::INFINITY
                };
            }
            if !is_next || cost > step.cost {
                self.add_step(step.ends, cost, is_next || step.is_tested);
                continue;
            }

            self.nodes[to].from = Some(from as u32);
            let directions = if from == 0 && starts_in_wall {
                default()
            } else {
                self.corners[to].onward_directions(line[1] - line[0])
            };
            let reach = self.reach_ears(to, cost, directions, acoustics, maker, ears);
            if self.line_count > MOST_LINES {
                warn_once!(
                    "A noise is past the limit of {MOST_LINES} lines between corners, so it goes no further."
                );
                return;
            }
            if reach > 0.0 {
                self.add_steps(to, cost, directions, reach);
            }
        }
    }

    /// The bends on the way to an ear, from the last one back, and then the source.
    pub fn way_back(&self, ear: &Ear) -> impl Iterator<Item = Vec2> {
        let nodes = std::iter::successors(ear.from, |&node| Some(self.nodes[node].from? as usize));
        let earlier = ear.way.iter().flat_map(|way| way.points.iter().rev().copied());
        nodes.map(|node| self.corners[node].point).chain(earlier)
    }

    /// Drops the ears that a way with this detour cannot help.
    fn drop_finished_goals(&mut self, detour: f32, ears: &[Ear]) {
        self.useful_detours = [f32::MAX, 0.0];
        self.goals.retain(|goal| {
            let useful = ears[goal.ear as usize].cost - goal.straight;
            if detour < useful {
                let [least, most] = self.useful_detours;
                self.useful_detours = [least.min(useful), most.max(useful)];
            }
            self.is_goal[goal.ear as usize] = detour < useful;
            detour < useful
        });
    }

    /// Only a corner in the ellipse between the source and an ear can be on the way to it.
    fn add_corners(&mut self, acoustics: Acoustics, maker: Option<EntityIndex>, ears: &[Ear]) {
        let source = self.corners[0].point;
        let mut area = Rect::EMPTY;
        let mut reach = 0_f32;
        for goal in &self.goals {
            let cost = ears[goal.ear as usize].cost;
            let across = (goal.point - source).yx();
            let size = (cost * cost - across * across)
                .max(Vec2::ZERO)
                .map(f32::sqrt)
                .min(Vec2::splat(cost));
            area = area.union(Rect::from_center_size(source.midpoint(goal.point), size + 0.1));
            reach = reach.max(cost.midpoint(goal.straight));
        }
        acoustics.find_corners(source, area, maker, &mut self.corners);
        self.corners.retain(|corner| corner.point.distance_squared(source) <= reach * reach);
        if self.corners.len() > MOST_CORNERS {
            warn_once!(
                "A noise is past the limit, so it goes round only the {MOST_CORNERS} nearest corners."
            );
            let rank = |&Corner { point, .. }: &Corner| {
                [source.distance_squared(point), point.x, point.y].map(f32::to_bits)
            };
            self.corners[1..].select_nth_unstable_by_key(MOST_CORNERS - 1, rank);
            self.corners.truncate(MOST_CORNERS);
        }
        self.nodes.resize(self.corners.len(), self.nodes[0]);

        if self.corners.len() > FEW_CORNERS {
            let points = self.corners.iter().map(|corner| corner.point);
            let area = points.fold(Rect::EMPTY, |area, point| area.union_point(point));
            self.barriers.clear();
            acoustics.find_barriers(source, area, maker, &mut self.barriers);
            self.sweep.fill(area, &self.corners, &self.barriers);
        }
    }

    /// The least by which a node is further from a goal than the source is. It is often negative.
    fn lead_of(&mut self, node: usize) -> f32 {
        if let Some((ear, lead)) = self.nodes[node].nearest
            && self.is_goal[ear as usize]
        {
            return lead;
        }
        let point = self.corners[node].point;
        let mut nearest = (0, f32::MAX);
        for goal in &self.goals {
            let lead = point.distance(goal.point) - goal.straight;
            nearest = std::hint::select_unpredictable(lead < nearest.1, (goal.ear, lead), nearest);
        }
        self.nodes[node].nearest = Some(nearest);
        nearest.1
    }

    /// Tries the last line from a node to each goal. Gives how far from the node a better way to any may still bend.
    fn reach_ears(
        &mut self,
        node: usize,
        cost: f32,
        directions: [Vec2; 2],
        acoustics: Acoustics,
        maker: Option<EntityIndex>,
        ears: &mut [Ear],
    ) -> f32 {
        let corner = self.corners[node];
        let mut reach = 0_f32;
        for goal in &self.goals {
            let ear = &mut ears[goal.ear as usize];
            let run = ear.point - corner.point;
            let least = cost + run.length();
            let is_onward =
                directions[0].dot(run).min(directions[1].dot(run)) >= -corner.tolerance();
            if (least < ear.cost) & (is_onward | goal.is_in_wall) && corner.is_grazed_by(run) {
                let cost = least
                    + acoustics.loss_between([corner.point, ear.point], [maker, ear.owner], true);
                if cost < ear.cost {
                    ear.cost = cost;
                    ear.from = Some(node);
                    self.useful_detours[0] = self.useful_detours[0].min(cost - goal.straight);
                }
            }
            let furthest_bend = (ear.cost - cost).midpoint(run.length());
            reach =
                std::hint::select_unpredictable(least < ear.cost, reach.max(furthest_bend), reach);
        }
        reach
    }

    /// Queues a step from a node to each corner that a shortest way may go to next.
    fn add_steps(&mut self, node: usize, cost: f32, directions: [Vec2; 2], reach: f32) {
        let corner = self.corners[node];
        let mut in_view = std::mem::take(&mut self.in_view);
        if self.corners.len() > FEW_CORNERS {
            let outlook =
                Outlook { point: corner.point, directions, reach, tolerance: corner.tolerance() };
            self.sweep.run(&outlook, &mut in_view);
        } else {
            in_view.extend(0..self.corners.len() as u32);
        }
        self.line_count += in_view.len();
        for next in in_view.drain(..) {
            let next_corner = &self.corners[next as usize];
            let run = next_corner.point - corner.point;
            let is_onward =
                directions[0].dot(run).min(directions[1].dot(run)) >= -2.0 * corner.tolerance();
            let is_open =
                (next != 0) & self.nodes[next as usize].from.is_none() & (run.length() <= reach);
            if is_open & is_onward & corner.is_grazed_by(run) & next_corner.is_grazed_by(run) {
                self.add_step([node as u32, next], cost + run.length(), false);
            }
        }
        self.in_view = in_view;
    }

    fn add_step(&mut self, ends: [u32; 2], cost: f32, is_tested: bool) {
        if cost.is_infinite() {
            return;
        }
        let detour = cost + self.lead_of(ends[1] as usize);
        if detour < self.useful_detours[1] {
            let places =
                ends.map(|end| self.corners[end as usize].point.to_array().map(f32::to_bits));
            self.steps.push(Step { detour, cost, is_tested, ends, places });
        }
    }
}
