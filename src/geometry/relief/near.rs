//! The cast over a relief at short range. It follows each line, in all wedges at once.
//!
//! Lines to cells that lie close together start over the same cells. So they are stored as a tree,
//! in which each *node* is one more cell after its parent, and the horizon is worked out once for
//! each node:
//!
//! ```text
//! end of the line    its columns at depth 1 and 2
//! depth 3, column 0       0 -- 0
//! depth 3, column 1         \- 1       These two share their node at depth 1,
//! depth 3, column 2       1 -- 1
//! depth 3, column 3         \- 2       and so do these two.
//! ```
//!
//! All wedges have the same tree, so each is one *lane* of a vector.

use std::{array::from_fn, sync::OnceLock};

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::{Column, Lookout, Relief, USUAL_HEIGHT, lowered, wedges};
use crate::{
    geometry::{Disc, Lattice, sector::Sector},
    grid::{BitGrid, Bounds, set_bits},
};

/// Past this depth, following every line costs more than the far scan does.
pub(super) const MAX_DEPTH: i32 = 80;

/// The hidden cells are marked with this margin, so that whole blocks are read with no check.
const MARGIN: i32 = 8;

/// A value for each of eight wedges, in two halves.
type Lanes = [Vec4; 2];

/// The index of a cell of a wedge, when they are counted row by row.
fn place(depth: i32, column: i32) -> usize {
    (depth * (depth + 1) / 2 + column) as usize
}

/// The lines to all cells of a wedge up to some depth.
struct LineTree {
    /// The nodes, by depth.
    nodes: Vec<Vec<Node>>,
    /// By [`place`], the node one row nearer on the line to that cell, for each side of its ties.
    last_nodes: Vec<[u16; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    /// The index of the node before it, among those one row nearer.
    parent: u16,
    column: u16,
}

impl LineTree {
    /// A tree that is at least `extent` deep. The size of a tree grows with the cube of its depth,
    /// so only one is built for every few depths, and all scans share it.
    fn covering(extent: i32) -> &'static Self {
        const STEP: i32 = 4;
        const COUNT: usize = (MAX_DEPTH / STEP) as usize + 1;
        static TREES: [OnceLock<LineTree>; COUNT] = [const { OnceLock::new() }; COUNT];
        let index = (extent + STEP - 1) / STEP;
        TREES[index as usize].get_or_init(|| Self::new(index * STEP))
    }

    fn new(extent: i32) -> Self {
        let mut nodes: Vec<Vec<Node>> = vec![Vec::new(); extent as usize + 1];
        let mut indices = HashMap::new();

        // Adds the missing nodes of the line to a cell, and returns the index of its last one.
        let mut add_line = |depth: i32, column: i32, ties_go_lower: bool| {
            let mut index = 0;
            for step in 1..depth {
                let crossed = (2 * column * step + depth - i32::from(ties_go_lower)) / (2 * depth);
                let node = Node { parent: index, column: crossed as u16 };
                let row = &mut nodes[step as usize];
                index = *indices.entry((step, node)).or_insert_with(|| {
                    row.push(node);
                    row.len() as u16 - 1
                });
            }
            index
        };

        let mut last_nodes = Vec::new();
        for depth in 0..=extent {
            for column in 0..=depth {
                last_nodes.push([add_line(depth, column, true), add_line(depth, column, false)]);
            }
        }
        Self { nodes, last_nodes }
    }
}

/// Finds the cells of each lane's wedge in an array that is stored row by row.
struct LaneIndices {
    /// The index of the eye's cell.
    middle: i32,
    strides: [Strides; 8],
}

/// How an index changes with one step of depth, and with one step of column.
#[derive(Clone, Copy)]
struct Strides {
    outward: i32,
    along: i32,
}

impl LaneIndices {
    #[inline]
    fn new(wedges: &[Sector], width: i32, middle: i32) -> Self {
        let strides = from_fn(|lane| {
            let Sector { outward, along, .. } = wedge_of(wedges, lane);
            Strides { outward: outward.y * width + outward.x, along: along.y * width + along.x }
        });
        Self { middle, strides }
    }

    #[inline(always)]
    fn get(&self, lane: usize, depth: i32, column: i32) -> usize {
        let Strides { outward, along } = self.strides[lane];
        (self.middle + outward * depth + along * column) as usize
    }
}

/// A hexagon leaves two lanes over, which repeat its first wedges.
#[inline(always)]
fn wedge_of(wedges: &[Sector], lane: usize) -> Sector {
    wedges[lane % wedges.len()]
}

#[derive(Default)]
pub(super) struct LineTreeScan {
    /// A copy of the heights in the square around the eye. It is used only if that sticks out of
    /// the relief.
    window: Vec<Column>,
    /// By column of the present row, the slope of each cell's top.
    slopes: Vec<Lanes>,
    /// The horizon of each node, in the row before and in the present one.
    horizons: [Vec<Lanes>; 2],
    /// For each cell of the window and its margin, 1 if it is hidden.
    is_hidden: Vec<u8>,
}

impl LineTreeScan {
    /// See [`ReliefScan::cut`](super::ReliefScan::cut).
    pub fn cut(
        &mut self,
        relief: &Relief,
        from: Lookout,
        disc: Disc,
        open: &mut BitGrid,
        ties: &mut Vec<IVec2>,
    ) {
        let extent = depth_to_scan(from.cell, disc, open);
        let tree = LineTree::covering(extent);
        let window = Bounds::around(from.cell, extent);
        let wedges: SmallVec<[_; 8]> = wedges(disc.lattice).collect();
        let (heights, height_indices) = load(relief, window, &wedges, &mut self.window);

        let marked = window.grown(MARGIN);
        let marks_width = marked.size().x;
        let mark_indices =
            LaneIndices::new(&wedges, marks_width, (extent + MARGIN) * (marks_width + 1));
        self.is_hidden.clear();
        self.is_hidden.resize(marked.area() as usize, 0);

        let [before, present] = &mut self.horizons;
        before.clear();
        before.push([Vec4::MIN; 2]);
        for depth in 1..=extent {
            let per_step = (depth as f32).recip();
            let slope_of = |height: Vec4| (height - from.height) * per_step;
            self.slopes.clear();
            self.slopes.resize(depth as usize + 1, [Vec4::MIN; 2]);

            // Every wedge cuts the disc alike, so a mirrored row of the disc has the columns in range.
            let (left, right) = disc.row(depth);
            for column in (-right).max(0)..=(-left).min(depth) {
                let [one_side, other_side] = tree.last_nodes[place(depth, column)].map(usize::from);
                for half in 0..2 {
                    let heights_in =
                        |lane: usize| heights[height_indices.get(4 * half + lane, depth, column)];
                    let [a, b, c, d] = [heights_in(0), heights_in(1), heights_in(2), heights_in(3)];
                    let ground = vec4(a[0], b[0], c[0], d[0]);
                    let top = vec4(a[1], b[1], c[1], d[1]);
                    self.slopes[column as usize][half] = slope_of(lowered(top));

                    // A cell is hidden only if it is below the horizon on both sides of a tie.
                    let horizon = before[one_side][half].min(before[other_side][half]);
                    let slope = slope_of(top.max(ground + USUAL_HEIGHT));
                    let is_below = horizon.cmpgt(slope);
                    if from.has_walls_near && one_side != other_side {
                        let higher = before[one_side][half].max(before[other_side][half]);
                        let is_tie = higher.cmpgt(slope) & !is_below;
                        for lane in set_bits(is_tie.bitmask().into()) {
                            let wedge = wedge_of(&wedges, 4 * half + lane as usize);
                            ties.push(from.cell + wedge.offset(depth, column));
                        }
                    }

                    let is_too_high = lowered(ground).cmpgt(Vec4::splat(from.highest_ground));
                    let hidden_lanes = (is_below | is_too_high).bitmask();
                    for lane in 0..4 {
                        let index = mark_indices.get(4 * half + lane, depth, column);
                        self.is_hidden[index] |= (hidden_lanes >> lane) as u8 & 1;
                    }
                }
            }

            // A node has its parent's horizon, or the slope of its own cell if that is steeper.
            present.clear();
            present.extend(tree.nodes[depth as usize].iter().map(|node| {
                let horizon = &before[usize::from(node.parent)];
                let slopes = &self.slopes[usize::from(node.column)];
                [horizon[0].max(slopes[0]), horizon[1].max(slopes[1])]
            }));
            std::mem::swap(before, present);
        }

        self.drop_hidden(window, open);
    }

    /// Drops from `open` the cells of the window that were marked as hidden.
    #[inline]
    fn drop_hidden(&self, window: Bounds, open: &mut BitGrid) {
        /// A product with this has the lowest bit of each byte in its highest byte.
        const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;

        let marked = window.grown(MARGIN);
        let width = marked.size().x;
        open.intersect_words(|block| {
            if !window.overlaps(Bounds::of_block(block)) {
                return u64::MAX;
            }
            let first = block * 8 - marked.min;
            let mut hidden = 0;
            for y in 0..8 {
                let row = &self.is_hidden[((first.y + y) * width + first.x) as usize..];
                let bytes =
                    u64::from_le_bytes(*row.first_chunk().expect("the marks have a margin"));
                let bits = bytes.wrapping_mul(GATHER_LOW_BITS) >> 56;
                hidden |= bits << (8 * y);
            }
            !hidden
        });
    }
}

/// Returns an array with the heights of all the cells in a window, and how to index it.
fn load<'a>(
    relief: &'a Relief,
    window: Bounds,
    wedges: &[Sector],
    copy: &'a mut Vec<Column>,
) -> (&'a [Column], LaneIndices) {
    if relief.bounds.encloses(window) {
        let middle = relief.index_of(window.min + window.size() / 2) as i32;
        return (&relief.columns, LaneIndices::new(wedges, relief.bounds.size().x, middle));
    }

    // The part of the window that is off the relief is flat.
    let side = window.size().x;
    copy.clear();
    copy.resize((side * side) as usize, [0.0; 2]);
    let part = window.intersect(relief.bounds);
    let width = part.size().x as usize;
    for row in 0..part.size().y {
        let start = part.min + IVec2::Y * row;
        let local = start - window.min;
        let source = &relief.columns[relief.index_of(start)..][..width];
        copy[(local.y * side + local.x) as usize..][..width].copy_from_slice(source);
    }
    (copy, LaneIndices::new(wedges, side, side * side / 2))
}

/// The depth of the furthest open cell in range, or a little more. Walls may have left far less open
/// than the range holds.
fn depth_to_scan(eye: IVec2, disc: Disc, open: &BitGrid) -> i32 {
    let reached = open.occupied_bounds();
    let furthest = (eye - reached.min).max(reached.max - eye);
    let extent = disc.extent().min(furthest.max_element()).max(0);

    // On hexes, the depth of a cell can be the sum of both its coordinates.
    if disc.lattice == Lattice::Hex { disc.extent().min(2 * extent) } else { extent }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The columns of the line to a cell from depth 1 on, without its end.
    fn columns_on_way(tree: &LineTree, depth: i32, column: i32, side: usize) -> Vec<u16> {
        let mut columns = Vec::new();
        let mut index = tree.last_nodes[place(depth, column)][side];
        for row in tree.nodes[1..depth as usize].iter().rev() {
            let node = row[usize::from(index)];
            columns.insert(0, node.column);
            index = node.parent;
        }
        columns
    }

    #[test]
    fn lines_share_the_nodes_that_they_start_with() {
        let tree = LineTree::new(3);
        let lines = [0, 1, 2, 3].map(|column| columns_on_way(&tree, 3, column, 0));
        assert_eq!(lines, [[0, 0], [0, 1], [1, 1], [1, 2]]);
        assert_eq!(tree.nodes[1].len(), 2);
    }

    #[test]
    fn a_line_with_a_tie_has_a_way_on_each_side() {
        let tree = LineTree::new(2);
        assert_eq!(columns_on_way(&tree, 2, 1, 0), [0]);
        assert_eq!(columns_on_way(&tree, 2, 1, 1), [1]);
    }
}
