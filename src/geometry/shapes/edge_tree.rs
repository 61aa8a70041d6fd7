//! The edges of one shape, arranged so that a search of a long outline visits only the edges that
//! are near.
//!
//! The edges stay in their own order, with a rectangle around each half of them, each quarter, and
//! so on. Neighbouring edges of an outline lie close together, so those rectangles are tight with
//! no sorting. For 20 edges:
//!
//! ```text
//!                   node 1: 0..20
//!      node 2: 0..10             node 3: 10..20
//! 4: 0..5      5: 5..10      6: 10..15     7: 15..20
//! ```

use std::ops::Range;

use bevy::prelude::*;
use smallvec::SmallVec;

use super::Edge;

/// A run of this many edges or fewer is not split further.
const LEAF: usize = 8;

/// The node of all the edges.
const ROOT: usize = 1;

/// Edges, with a binary tree of rectangles over them.
#[derive(Clone, Default, PartialEq)]
pub(super) struct EdgeTree {
    edges: SmallVec<[Edge; 4]>,
    /// By node, the rectangle around its edges. The root's is not stored, so this is empty for a
    /// short outline.
    rects: Vec<Rect>,
}

/// The two children of a node, each with its half of the node's run of edges.
fn halves(node: usize, run: Range<usize>) -> [(usize, Range<usize>); 2] {
    let middle = run.start.midpoint(run.end);
    [(2 * node, run.start..middle), (2 * node + 1, middle..run.end)]
}

impl EdgeTree {
    /// Returns the tree, and the rectangle around all the edges.
    pub fn new(edges: impl Iterator<Item = Edge>) -> (Self, Rect) {
        let mut tree = Self { edges: edges.collect(), rects: Vec::new() };
        let rect = tree.enclose(ROOT, 0..tree.edges.len());
        (tree, rect)
    }

    /// Stores the rectangles of all nodes below one, and returns the rectangle of that node.
    fn enclose(&mut self, node: usize, run: Range<usize>) -> Rect {
        if run.len() <= LEAF {
            let points = self.edges[run].iter().flatten();
            return points.fold(Rect::EMPTY, |rect, &point| rect.union_point(point));
        }
        self.rects.resize(self.rects.len().max(2 * node + 2), Rect::EMPTY);
        for (half, run) in halves(node, run) {
            self.rects[half] = self.enclose(half, run);
        }
        self.rects[2 * node].union(self.rects[2 * node + 1])
    }

    pub fn all(&self) -> &[Edge] {
        &self.edges
    }

    /// Whether `test` is true for any edge. It may skip the edges in a rectangle that fails
    /// `is_near`.
    #[inline]
    pub fn any(
        &self,
        is_near: &impl Fn(Rect) -> bool,
        test: &mut impl FnMut(Edge) -> bool,
    ) -> bool {
        if self.rects.is_empty() {
            return self.edges.iter().copied().any(test);
        }
        self.any_under(ROOT, 0..self.edges.len(), is_near, test)
    }

    fn any_under(
        &self,
        node: usize,
        run: Range<usize>,
        is_near: &impl Fn(Rect) -> bool,
        test: &mut impl FnMut(Edge) -> bool,
    ) -> bool {
        if run.len() <= LEAF {
            return self.edges[run].iter().copied().any(test);
        }
        for (half, run) in halves(node, run) {
            if is_near(self.rects[half]) && self.any_under(half, run, is_near, test) {
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_visits_only_the_leaf_that_is_near() {
        let edges = (0..20).map(|x| [ivec2(x, 0).as_vec2(), ivec2(x + 1, 0).as_vec2()]);
        let (tree, rect) = EdgeTree::new(edges);
        assert_eq!(rect, Rect::new(0.0, 0.0, 20.0, 0.0));

        let mut starts = Vec::new();
        tree.any(&|rect| rect.contains(vec2(12.5, 0.0)), &mut |[start, _]| {
            starts.push(start.x);
            false
        });
        assert_eq!(starts, [10.0, 11.0, 12.0, 13.0, 14.0]);
    }
}
