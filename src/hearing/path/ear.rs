//! The points that a search finds paths to.

use bevy::{ecs::entity::EntityIndex, prelude::*};

/// Added to the highest cost that an ear accepts, so that a path of exactly that cost counts even after rounding.
pub(super) const COST_TOLERANCE: f32 = 1e-4;

/// A point at which a noise may be heard, and the best path to it so far.
pub(crate) struct Ear {
    pub point: Vec2,
    /// The hearer, whose own body is not in the way.
    pub owner: Option<EntityIndex>,
    /// The cost of the best path so far. Until there is a path, this is the cost that one must stay below.
    pub cost: f32,
    /// The node of the last search from which the best path goes straight to this ear.
    pub(super) last_node: Option<usize>,
    /// The index of the ear's storey in its stack.
    pub storey: usize,
    /// A copy of the best path. Only a noise among storeys needs it, since that takes several searches.
    pub stored_path: Option<Box<StoredPath>>,
}

/// A path that outlasts the search that found it, and that may change storeys.
#[derive(Clone, Default)]
pub(crate) struct StoredPath {
    /// The source, and then each bend.
    pub points: Vec<Vec2>,
    /// How far the path goes up and down in all.
    pub climb: f32,
}

impl Ear {
    /// An ear that accepts any path with a cost of up to `max_cost`.
    pub fn new(point: Vec2, owner: Option<EntityIndex>, max_cost: f32) -> Self {
        let cost = Self::cost_limit(max_cost);
        Self { point, owner, cost, last_node: None, storey: 0, stored_path: None }
    }

    /// The cost that a path must stay below to reach an ear that accepts up to `max_cost`.
    pub fn cost_limit(max_cost: f32) -> f32 {
        max_cost + COST_TOLERANCE
    }

    /// Whether a search has found a path to this ear.
    pub fn is_reached(&self) -> bool {
        self.last_node.is_some() || self.stored_path.is_some()
    }

    /// Returns the ear that the noise reaches loudest, or `None` if it reaches no ear.
    pub fn loudest(ears: &[Self]) -> Option<&Self> {
        ears.iter().filter(|ear| ear.is_reached()).min_by(|a, b| a.cost.total_cmp(&b.cost))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loudest_ear_is_the_cheapest_one_that_is_reached() {
        let mut ears = [1.0, 5.0, 3.0].map(|cost| Ear::new(vec2(cost, 0.0), None, cost));
        assert!(Ear::loudest(&ears).is_none());

        ears[1].last_node = Some(0);
        ears[2].stored_path = Some(default());
        assert_eq!(Ear::loudest(&ears).unwrap().point, vec2(3.0, 0.0));
    }
}
