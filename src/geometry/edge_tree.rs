//! The edges of one shape, arranged so that a long outline costs only what is near.

use std::ops::Range;

use bevy::prelude::*;
use smallvec::SmallVec;

use super::Edge;

/// A run of this many edges or fewer is not split further.
const LEAF: usize = 8;

/// Edges in their own order, with a rectangle around each half of them, each quarter, and so on.
/// An outline runs from neighbour to neighbour, so those rectangles are tight with no sorting.
#[derive(Clone, Default, PartialEq)]
pub(super) struct EdgeTree {
    edges: SmallVec<[Edge; 4]>,
    /// The halves of node `n` are the nodes `2n` and `2n + 1`. Node 1 is the whole, and has none.
    rects: Vec<Rect>,
}

fn halves(node: usize, run: Range<usize>) -> [(usize, Range<usize>); 2] {
    let middle = run.start.midpoint(run.end);
    [(2 * node, run.start..middle), (2 * node + 1, middle..run.end)]
}

impl EdgeTree {
    /// Also gives the rectangle around all the edges.
    pub fn new(edges: impl Iterator<Item = Edge>) -> (Self, Rect) {
        let mut tree = Self { edges: edges.collect(), rects: Vec::new() };
        let rect = tree.enclose(1, 0..tree.edges.len());
        (tree, rect)
    }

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

    /// Tries edges until one passes. It may skip those in a rectangle that fails `is_near`.
    #[inline]
    pub fn any(
        &self,
        is_near: &impl Fn(Rect) -> bool,
        test: &mut impl FnMut(Edge) -> bool,
    ) -> bool {
        if self.rects.is_empty() {
            return self.edges.iter().copied().any(test);
        }
        self.any_under(1, 0..self.edges.len(), is_near, test)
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
        (halves(node, run).into_iter()).any(|(half, run)| {
            is_near(self.rects[half]) && self.any_under(half, run, is_near, test)
        })
    }
}
