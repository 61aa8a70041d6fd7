//! Finds the shortest paths of a noise round the walls and shapes of one space.
//!
//! A shortest path is straight, but for bends at the corners that it grazes:
//!
//! ```text
//!   N - - - - - - - c       The noise N reaches the ear E by way of the corner c.
//!             # # #  \
//!             # # #   E
//! ```
//!
//! So the search is among corners, and never among tiles. An ear with a clear line needs no search. The other ears are
//! the *goals* of one A* search towards all of them at once.
//!
//! The search is ordered by *detour*: the least by which a path to any goal can still cost more than the straight line
//! from the source to that goal. If the source is 8 from a goal, and a corner is 5 from both, then a step to that
//! corner has a detour of 5 + 5 - 8 = 2.
//!
//! From a corner, the search looks only where a taut string could go, and only as far as `sweep.rs` finds the view
//! open. A line is tested for obstacles only when its step comes off the queue, which most steps never do.

use std::{cmp::Ordering, collections::BinaryHeap, hint::select_unpredictable};

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::{
    corners::{Corner, Directions},
    ear::Ear,
    loss::Acoustics,
    sweep::{Outlook, Sweep},
};
use crate::{geometry::Edge, obstacles::Obstacles};

/// A noise bends only at this many corners, the nearest to its source.
const MOST_CORNERS: usize = 32_768;

/// A search gives up when it has considered this many lines between corners. Only obstacles that hide little
/// from each other, such as thousands that muffle, take it that far.
const MOST_LINES: usize = 2_000_000;

/// With no more corners than this, to try them all costs less than a sweep.
const FEW_CORNERS: usize = 64;

/// The queue keeps room for this many steps between searches. A larger search gives its memory back.
const KEPT_QUEUE_CAPACITY: usize = 1 << 16;

/// The index of the source among the corners and the nodes.
const SOURCE: usize = 0;

/// What the search knows of the source, or of a corner.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The node before this one on its best path. It is `None` for the source, and until that path is known.
    previous: Option<u32>,
    /// The last result of [`PathSearch::heuristic`]: the index of the ear that gave it, and the value.
    cached_heuristic: Option<(u32, f32)>,
}

/// A path to a corner that waits in the queue. Its last line may still have to be tested for obstacles.
#[derive(Clone, Copy)]
struct Step {
    /// The least detour of any path to a goal that starts with this one.
    detour: f32,
    /// The cost from the source to the end of the step.
    cost: f32,
    /// Whether `cost` includes the muffling on the last line.
    is_tested: bool,
    /// The nodes at the start and at the end of the last line.
    ends: [u32; 2],
    /// The bits of the points of `ends`. The order of corners depends on the past, so indices must not decide a tie.
    tie_breaker: [[u32; 2]; 2],
}

impl Ord for Step {
    /// The step with the least detour is the greatest, since a `BinaryHeap` pops the greatest first.
    fn cmp(&self, other: &Self) -> Ordering {
        other.detour.total_cmp(&self.detour).then_with(|| other.tie_breaker.cmp(&self.tie_breaker))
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

/// An ear for which the search may still find a better path.
#[derive(Clone, Copy)]
struct Goal {
    /// The index of the ear.
    ear: u32,
    point: Vec2,
    /// The length of the straight line from the source.
    distance: f32,
    /// The last bend of a path to an ear in a wall need not be taut.
    is_in_wall: bool,
}

/// The buffers of a search, which also hold the paths that the last search found.
#[derive(Default)]
pub(crate) struct PathSearch {
    /// The source, and then the corners.
    corners: Vec<Corner>,
    /// One node for each of `corners`.
    nodes: Vec<Node>,
    goals: Vec<Goal>,
    /// For each ear, whether it is still among `goals`.
    is_goal: Vec<bool>,
    /// A step with less detour than this may still help every goal.
    detour_for_all_goals: f32,
    /// A step must have less detour than this to help any goal.
    detour_for_any_goal: f32,
    queue: BinaryHeap<Step>,
    sweep: Sweep,
    barriers: Vec<Edge>,
    /// A buffer for the corners that are in view of one node.
    in_view: Vec<u32>,
    /// How many lines between corners this search has considered.
    line_count: usize,
}

impl PathSearch {
    /// Finds the best path to each ear, and writes its cost into that ear. The body of `maker` is not in the way.
    pub fn run(
        &mut self,
        obstacles: &Obstacles,
        source: Vec2,
        maker: Option<EntityIndex>,
        ears: &mut [Ear],
        may_bend_at: &dyn Fn(Vec2) -> bool,
    ) {
        let acoustics = Acoustics(obstacles);
        self.reset(acoustics, source, ears);

        // The straight lines come first. If they are all clear, no corner is needed.
        let reach = self.try_lines_to_goals(SOURCE, 0.0, Directions::ANY, acoustics, maker, ears);
        self.drop_finished_goals(0.0, ears);
        if self.goals.is_empty() {
            return;
        }

        self.add_corners(acoustics, maker, ears);
        self.queue.clear();
        self.queue.shrink_to(KEPT_QUEUE_CAPACITY);
        self.line_count = 0;
        self.queue_steps_from(SOURCE, 0.0, Directions::ANY, reach);
        self.follow_steps(acoustics, maker, ears, may_bend_at);
    }

    /// Returns the bends on the path to an ear, from the last one back, and then the source.
    pub fn path_back(&self, ear: &Ear) -> impl Iterator<Item = Vec2> {
        let previous_of = |&node: &usize| Some(self.nodes[node].previous? as usize);
        let nodes = std::iter::successors(ear.last_node, previous_of);
        // An ear has either a last node or a stored path.
        let stored = ear.stored_path.iter().flat_map(|path| path.points.iter().rev().copied());
        nodes.map(|node| self.corners[node].point).chain(stored)
    }

    /// Starts again with only the source as a node, and with every ear as a goal.
    fn reset(&mut self, acoustics: Acoustics, source: Vec2, ears: &[Ear]) {
        self.corners.clear();
        self.corners.push(Corner::at(source));
        self.nodes.clear();
        self.nodes.push(Node::default());

        self.goals.clear();
        for (index, ear) in (0..).zip(ears) {
            self.goals.push(Goal {
                ear: index,
                point: ear.point,
                distance: source.distance(ear.point),
                is_in_wall: acoustics.is_in_wall(ear.point),
            });
        }
        self.is_goal.clear();
        self.is_goal.resize(ears.len(), true);
    }

    /// The main loop of A*. It takes the best step off the queue until no goal can get a better path.
    fn follow_steps(
        &mut self,
        acoustics: Acoustics,
        maker: Option<EntityIndex>,
        ears: &mut [Ear],
        may_bend_at: &dyn Fn(Vec2) -> bool,
    ) {
        let starts_in_wall = acoustics.is_in_wall(self.corners[SOURCE].point);

        while let Some(step) = self.queue.pop() {
            if step.detour >= self.detour_for_all_goals {
                self.drop_finished_goals(step.detour, ears);
                if self.goals.is_empty() {
                    return;
                }
            }

            let [from, to] = step.ends.map(|end| end as usize);
            if self.nodes[to].previous.is_some() {
                continue;
            }

            // The detour of the step has grown if the goal that it was heading for is finished.
            let is_still_best = step.cost + self.heuristic(to) <= step.detour;
            if !is_still_best {
                self.queue_step(step.ends, step.cost, step.is_tested);
                continue;
            }

            let line = [self.corners[from].point, self.corners[to].point];
            if !step.is_tested {
                let cost = step.cost + loss_on_step(line, acoustics, maker, may_bend_at);
                if cost > step.cost {
                    self.queue_step(step.ends, cost, true);
                    continue;
                }
            }

            // No path to this corner can be better, so the search goes on from it.
            self.nodes[to].previous = Some(from as u32);
            // The path out of a wall need not be taut, since the sides of its own tile are no corners.
            let directions = if from == SOURCE && starts_in_wall {
                Directions::ANY
            } else {
                self.corners[to].onward_directions(line[1] - line[0])
            };
            let reach = self.try_lines_to_goals(to, step.cost, directions, acoustics, maker, ears);
            if self.line_count > MOST_LINES {
                warn_once!(
                    "A noise is past the limit of {MOST_LINES} lines between corners, so it goes no further."
                );
                return;
            }
            if reach > 0.0 {
                self.queue_steps_from(to, step.cost, directions, reach);
            }
        }
    }

    /// Drops the goals whose best path is already as good as any path with this detour.
    fn drop_finished_goals(&mut self, detour: f32, ears: &[Ear]) {
        self.detour_for_all_goals = f32::MAX;
        self.detour_for_any_goal = 0.0;
        self.goals.retain(|goal| {
            let detour_to_beat = ears[goal.ear as usize].cost - goal.distance;
            let can_improve = detour < detour_to_beat;
            if can_improve {
                self.detour_for_all_goals = self.detour_for_all_goals.min(detour_to_beat);
                self.detour_for_any_goal = self.detour_for_any_goal.max(detour_to_beat);
            }
            self.is_goal[goal.ear as usize] = can_improve;
            can_improve
        });
    }

    /// Makes a node of each corner that could be on a path to a goal.
    ///
    /// A path that costs no more than an ear accepts stays inside an ellipse, whose foci are the source and the ear.
    fn add_corners(&mut self, acoustics: Acoustics, maker: Option<EntityIndex>, ears: &[Ear]) {
        let source = self.corners[SOURCE].point;
        let mut area = Rect::EMPTY;
        let mut reach = 0_f32;
        for goal in &self.goals {
            let max_cost = ears[goal.ear as usize].cost;
            area = area.union(rect_around_ellipse(source, goal.point, max_cost));
            // This is the distance from the source to the far end of the ellipse.
            reach = reach.max(max_cost.midpoint(goal.distance));
        }

        acoustics.find_corners(source, area, maker, &mut self.corners);
        self.corners.retain(|corner| corner.point.distance_squared(source) <= reach * reach);
        if self.corners.len() > MOST_CORNERS {
            self.keep_nearest_corners(source);
        }
        self.nodes.resize(self.corners.len(), self.nodes[SOURCE]);

        if self.corners.len() > FEW_CORNERS {
            self.prepare_sweep(acoustics, source, maker);
        }
    }

    fn keep_nearest_corners(&mut self, source: Vec2) {
        warn_once!(
            "A noise is past the limit, so it goes round only the {MOST_CORNERS} nearest corners."
        );
        // The point decides a tie, since the order of corners depends on the past.
        let rank = |&Corner { point, .. }: &Corner| {
            [source.distance_squared(point), point.x, point.y].map(f32::to_bits)
        };
        self.corners[SOURCE + 1..].select_nth_unstable_by_key(MOST_CORNERS - 1, rank);
        self.corners.truncate(MOST_CORNERS);
    }

    /// Gives the sweep the corners, and the barriers that lie among them.
    fn prepare_sweep(&mut self, acoustics: Acoustics, source: Vec2, maker: Option<EntityIndex>) {
        let mut area = Rect::EMPTY;
        for corner in &self.corners {
            area = area.union_point(corner.point);
        }
        self.barriers.clear();
        acoustics.find_barriers(source, area, maker, &mut self.barriers);
        self.sweep.fill(area, &self.corners, &self.barriers);
    }

    /// Returns the least by which a node is further from any goal than the source is. That is often negative.
    ///
    /// The cost of a path to the node, plus this, is the detour of that path.
    fn heuristic(&mut self, node: usize) -> f32 {
        if let Some((ear, value)) = self.nodes[node].cached_heuristic
            && self.is_goal[ear as usize]
        {
            return value;
        }

        let point = self.corners[node].point;
        let mut best = (0, f32::MAX);
        for goal in &self.goals {
            let value = point.distance(goal.point) - goal.distance;
            best = select_unpredictable(value < best.1, (goal.ear, value), best);
        }
        self.nodes[node].cached_heuristic = Some(best);
        best.1
    }

    /// Tries the straight line from a node to each goal, and keeps it where it ends a better path.
    ///
    /// `cost` is that of the path to the node. Returns how far from the node a better path to any goal may still bend.
    fn try_lines_to_goals(
        &mut self,
        node: usize,
        cost: f32,
        directions: Directions,
        acoustics: Acoustics,
        maker: Option<EntityIndex>,
        ears: &mut [Ear],
    ) -> f32 {
        let corner = self.corners[node];
        let mut reach = 0_f32;
        for goal in &self.goals {
            let ear = &mut ears[goal.ear as usize];
            let offset = ear.point - corner.point;
            let cost_if_clear = cost + offset.length();
            let is_onward = directions.contains(offset, corner.tolerance());

            // The operators `&` and `|` spare the processor branches that it cannot predict.
            let may_be_better = (cost_if_clear < ear.cost) & (is_onward | goal.is_in_wall);
            if may_be_better && corner.is_grazed_by(offset) {
                let loss =
                    acoustics.loss_between([corner.point, ear.point], [maker, ear.owner], true);
                let total_cost = cost_if_clear + loss;
                if total_cost < ear.cost {
                    ear.cost = total_cost;
                    ear.last_node = Some(node);
                    self.detour_for_all_goals =
                        self.detour_for_all_goals.min(total_cost - goal.distance);
                }
            }

            // A better path stays inside an ellipse with the node and the ear as its foci. This is its far end.
            let furthest_bend = (ear.cost - cost).midpoint(offset.length());
            reach = select_unpredictable(cost_if_clear < ear.cost, reach.max(furthest_bend), reach);
        }
        reach
    }

    /// Queues a step from a node to each corner within `reach` that a shortest path may go to next.
    fn queue_steps_from(&mut self, node: usize, cost: f32, directions: Directions, reach: f32) {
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
            let offset = next_corner.point - corner.point;
            let is_unvisited =
                (next as usize != SOURCE) & self.nodes[next as usize].previous.is_none();
            let is_in_reach = offset.length() <= reach;
            // Both ends of this line are off their obstacles, so the tolerance counts twice.
            let is_onward = directions.contains(offset, 2.0 * corner.tolerance());
            let grazes_both = corner.is_grazed_by(offset) & next_corner.is_grazed_by(offset);
            if is_unvisited & is_in_reach & is_onward & grazes_both {
                self.queue_step([node as u32, next], cost + offset.length(), false);
            }
        }
        self.in_view = in_view;
    }

    /// Queues a step, unless it is blocked or can help no goal.
    fn queue_step(&mut self, ends: [u32; 2], cost: f32, is_tested: bool) {
        if cost.is_infinite() {
            return;
        }
        let detour = cost + self.heuristic(ends[1] as usize);
        if detour < self.detour_for_any_goal {
            let tie_breaker =
                ends.map(|end| self.corners[end as usize].point.to_array().map(f32::to_bits));
            self.queue.push(Step { detour, cost, is_tested, ends, tie_breaker });
        }
    }
}

/// Returns the muffling on a line to a corner. It is infinite if the line is blocked, or no path may bend at its end.
fn loss_on_step(
    line: Edge,
    acoustics: Acoustics,
    maker: Option<EntityIndex>,
    may_bend_at: &dyn Fn(Vec2) -> bool,
) -> f32 {
    let [_, end] = line;
    // From a point on the outline of a shape, the next line could start on either side of that outline.
    let is_on_outline = acoustics.touches_outline(acoustics.lattice().lift(end), maker);
    if !may_bend_at(end) || is_on_outline {
        return f32::INFINITY;
    }
    acoustics.loss_between(line, [maker, None], false)
}

/// Returns a rectangle around every path from `start` to `end` that is no longer than `max_length`.
fn rect_around_ellipse(start: Vec2, end: Vec2, max_length: f32) -> Rect {
    /// Added to the size, so that a corner on the very border is inside.
    const MARGIN: f32 = 0.1;

    // The ellipse is √(length² - dy²) wide and √(length² - dx²) high.
    let across = (end - start).yx();
    let size_squared = (max_length * max_length - across * across).max(Vec2::ZERO);
    // The square of a huge length is infinite.
    let size = size_squared.map(f32::sqrt).min(Vec2::splat(max_length));
    Rect::from_center_size(start.midpoint(end), size + MARGIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A search from the origin to one ear at (8, 0), with one corner at (4, 3), which is 5 from both.
    fn search_with_one_corner(ears: &[Ear]) -> PathSearch {
        let mut search = PathSearch::default();
        search.reset(Acoustics(&Obstacles::default()), Vec2::ZERO, ears);
        search.drop_finished_goals(0.0, ears);
        search.corners.push(Corner::at(vec2(4.0, 3.0)));
        search.nodes.push(Node::default());
        search.queue_steps_from(SOURCE, 0.0, Directions::ANY, f32::MAX);
        search
    }

    #[test]
    fn in_the_open_an_ear_is_reached_up_to_exactly_its_limit() {
        let mut ears = [5.0, 4.9].map(|max_cost| Ear::new(vec2(3.0, 4.0), None, max_cost));
        let mut search = PathSearch::default();
        search.run(&Obstacles::default(), Vec2::ZERO, None, &mut ears, &|_| true);

        assert_eq!(ears[0].cost, 5.0);
        assert!(search.path_back(&ears[0]).eq([Vec2::ZERO]));
        assert!(!ears[1].is_reached());
    }

    #[test]
    fn a_path_by_way_of_a_corner_costs_both_of_its_lines() {
        let mut ears = [Ear::new(vec2(8.0, 0.0), None, 20.0)];
        let mut search = search_with_one_corner(&ears);
        assert_eq!(search.queue.peek().unwrap().detour, 2.0);

        search.follow_steps(Acoustics(&Obstacles::default()), None, &mut ears, &|_| true);
        assert_eq!(ears[0].cost, 10.0);
        assert!(search.path_back(&ears[0]).eq([vec2(4.0, 3.0), Vec2::ZERO]));
    }

    #[test]
    fn a_step_is_not_queued_if_its_detour_is_more_than_any_ear_accepts() {
        let ears = [Ear::new(vec2(8.0, 0.0), None, 9.0)];
        assert!(search_with_one_corner(&ears).queue.is_empty());
    }

    #[test]
    fn the_rectangle_is_as_large_as_the_ellipse() {
        // With foci that are 8 apart and a length of 10, the axes are 10 and 6.
        let rect = rect_around_ellipse(Vec2::ZERO, vec2(8.0, 0.0), 10.0);
        assert!(rect.center().abs_diff_eq(vec2(4.0, 0.0), 1e-5));
        assert!(rect.size().abs_diff_eq(vec2(10.1, 6.1), 1e-5));
    }
}
