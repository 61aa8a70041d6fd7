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
//! So the search is among the corners that are near enough to matter, and never among tiles. An ear
//! with a clear line needs none. All points here are on the ground.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::{corners::Corner, loss::Acoustics};
use crate::obstacles::Obstacles;

/// A noise bends only at this many corners, the nearest to its source.
const MOST_CORNERS: usize = 4096;

/// One who may hear a noise.
pub(crate) struct Ear {
    pub point: Vec2,
    /// Its own body is not in the way.
    owner: Option<EntityIndex>,
    /// The least that any way so far takes off the noise. It starts as the most that may be taken.
    pub cost: f32,
    /// The last node of that way, if there is one.
    from: Option<usize>,
}

impl Ear {
    pub fn new(point: Vec2, owner: Option<EntityIndex>, most_cost: f32) -> Self {
        // The edge is inside, also after rounding.
        Self { point, owner, cost: most_cost + 1e-4, from: None }
    }

    /// The one of a hearer's ears that a noise reaches loudest, if it reaches any.
    pub fn best(ears: &[Self]) -> Option<&Self> {
        ears.iter().filter(|ear| ear.from.is_some()).min_by(|a, b| a.cost.total_cmp(&b.cost))
    }
}

/// The source, or a corner.
struct Node {
    corner: Corner,
    /// As for an [`Ear`].
    cost: f32,
    from: Option<usize>,
    /// The distance to the nearest ear that has no clear line.
    still_to_go: f32,
}

/// The buffers of a search, and its result.
#[derive(Default)]
pub(crate) struct SoundSearch {
    /// The source comes first.
    nodes: Vec<Node>,
    corners: Vec<Corner>,
    unsettled: Vec<usize>,
    /// The ears for which a bent way may be better.
    shaded: Vec<usize>,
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
        self.nodes.clear();
        self.nodes.push(Node {
            corner: Corner::at(source),
            cost: 0.0,
            from: None,
            still_to_go: 0.0,
        });
        self.shaded.clear();
        self.shaded.extend(0..ears.len());
        self.reach_ears(0, obstacles, maker, ears);
        self.shaded.retain(|&index| source.distance(ears[index].point) < ears[index].cost);
        if self.shaded.is_empty() {
            return;
        }

        self.add_corners(obstacles, maker, ears, may_bend_at);
        self.unsettled.clear();
        self.unsettled.extend(1..self.nodes.len());
        self.reach_corners(0, obstacles, maker);
        while let Some(node) = self.take_most_promising() {
            let Node { corner, cost, .. } = &self.nodes[node];
            let may_improve = |ear: &Ear| cost + corner.point.distance(ear.point) < ear.cost;
            if self.shaded.iter().any(|&index| may_improve(&ears[index])) {
                self.reach_ears(node, obstacles, maker, ears);
                self.reach_corners(node, obstacles, maker);
            }
        }
    }

    /// The bends on the way to an ear, from the last one back, and then the source.
    pub fn way_back(&self, ear: &Ear) -> impl Iterator<Item = Vec2> {
        let nodes = std::iter::successors(ear.from, |&node| self.nodes[node].from);
        nodes.map(|node| self.nodes[node].corner.point)
    }

    /// Only a corner in the ellipse between the source and an ear can be on the way to it.
    fn add_corners(
        &mut self,
        obstacles: &Obstacles,
        maker: Option<EntityIndex>,
        ears: &[Ear],
        may_bend_at: &dyn Fn(Vec2) -> bool,
    ) {
        let source = self.nodes[0].corner.point;
        let shaded = self.shaded.iter().map(|&index| &ears[index]);
        let around =
            |ear: &Ear| Rect::from_center_size(source.midpoint(ear.point), Vec2::splat(ear.cost));
        let area = shaded.clone().map(around).fold(Rect::EMPTY, |all, rect| all.union(rect));
        self.corners.clear();
        Acoustics(obstacles).find_corners(source, area, maker, &mut self.corners);
        for &corner in &self.corners {
            let (cost, still_to_go) =
                shaded.clone().fold((0_f32, f32::MAX), |(most, least), ear| {
                    let distance = corner.point.distance(ear.point);
                    (most.max(ear.cost - distance), least.min(distance))
                });
            if source.distance(corner.point) < cost && may_bend_at(corner.point) {
                self.nodes.push(Node { corner, cost, from: None, still_to_go });
            }
        }
        // The order in which shapes are found depends on the past, and must not decide a tie.
        let rank = |node: &Node| {
            let point = node.corner.point;
            [source.distance_squared(point), point.x, point.y].map(f32::to_bits)
        };
        self.nodes[1..].sort_unstable_by_key(rank);
        if self.nodes.len() > MOST_CORNERS {
            warn_once!(
                "A noise is past the limit, so it goes round only the {MOST_CORNERS} nearest corners."
            );
            self.nodes.truncate(MOST_CORNERS);
        }
    }

    fn take_most_promising(&mut self) -> Option<usize> {
        let nodes = self.unsettled.iter().map(|&node| &self.nodes[node]).enumerate();
        let totals = nodes
            .filter(|numbered| numbered.1.from.is_some())
            .map(|(at, node)| (at, node.cost + node.still_to_go));
        let (best, _) = totals.min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(self.unsettled.swap_remove(best))
    }

    fn reach_ears(
        &self,
        node: usize,
        obstacles: &Obstacles,
        maker: Option<EntityIndex>,
        ears: &mut [Ear],
    ) {
        let Node { corner, cost, .. } = self.nodes[node];
        for &index in &self.shaded {
            let ear = &mut ears[index];
            let least = cost + corner.point.distance(ear.point);
            if least < ear.cost && corner.is_grazed_by(ear.point - corner.point) {
                let cost = least
                    + Acoustics(obstacles).loss_between(
                        [corner.point, ear.point],
                        [maker, ear.owner],
                        true,
                    );
                if cost < ear.cost {
                    (ear.cost, ear.from) = (cost, Some(node));
                }
            }
        }
    }

    fn reach_corners(&mut self, node: usize, obstacles: &Obstacles, maker: Option<EntityIndex>) {
        let Node { corner, cost, .. } = self.nodes[node];
        for &index in &self.unsettled {
            let next = &mut self.nodes[index];
            let run = next.corner.point - corner.point;
            let least = cost + run.length();
            if (least < next.cost) & corner.is_grazed_by(run) & next.corner.is_grazed_by(run) {
                let cost = least
                    + Acoustics(obstacles).loss_between(
                        [corner.point, next.corner.point],
                        [maker, None],
                        false,
                    );
                if cost < next.cost {
                    (next.cost, next.from) = (cost, Some(node));
                }
            }
        }
    }
}
