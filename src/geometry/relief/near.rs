//! The cast over a relief at short range. It follows each line, in all wedges at once.
//!
//! Lines to cells that lie close together start over the same cells. So they are stored as a tree, in
//! which each *node* is one more cell after its parent, and the steepest slope so far is worked out once
//! for each node.

use std::{array::from_fn, sync::OnceLock};

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::{Column, Lookout, Relief, USUAL_HEIGHT, lowered, wedges};
use crate::{
    geometry::{Disc, Lattice},
    grid::{BitGrid, Bounds, set_bits},
};

/// From here on, following every line costs more than keeping a horizon does.
pub(super) const MAX_DEPTH: i32 = 80;

/// A value for each wedge.
type Lanes = [Vec4; 2];

/// Counts the cells of a wedge row by row.
fn place(depth: i32, column: i32) -> usize {
    (depth * (depth + 1) / 2 + column) as usize
}

/// The lines to all cells of a wedge up to some depth.
struct LineTree {
    /// By depth, each node as the index of its parent one row nearer, and its own column.
    nodes: Vec<Vec<(u16, u16)>>,
    /// By place, the node one row nearer on the line to it. The two differ if ties can break either way.
    last_nodes: Vec<[u16; 2]>,
}

impl LineTree {
    /// Its size grows with the cube of the depth, so there is one for every few depths.
    fn covering(extent: i32) -> &'static Self {
        const STEP: i32 = 4;
        const COUNT: usize = (MAX_DEPTH / STEP) as usize + 1;
        static TREES: [OnceLock<LineTree>; COUNT] = [const { OnceLock::new() }; COUNT];
        let index = (extent + STEP - 1) / STEP;
        TREES[index as usize].get_or_init(|| Self::new(index * STEP))
    }

    fn new(extent: i32) -> Self {
        let mut nodes = vec![Vec::new(); extent as usize + 1];
        let mut known = HashMap::new();
        let mut last_nodes = Vec::new();
        for depth in 0..=extent {
            for column in 0..=depth {
                last_nodes.push([1, 0].map(|tie| {
                    let mut node = 0;
                    for step in 1..depth {
                        let child =
                            (node, ((2 * column * step + depth - tie) / (2 * depth)) as u16);
                        let row: &mut Vec<_> = &mut nodes[step as usize];
                        node = *known.entry((step, child)).or_insert_with(|| {
                            row.push(child);
                            row.len() as u16 - 1
                        });
                    }
                    node
                }));
            }
        }
        Self { nodes, last_nodes }
    }
}

#[derive(Default)]
pub(super) struct NearScan {
    /// The square around the eye, row by row, unless the relief holds all of it.
    window: Vec<Column>,
    /// By column of the present row, the slope of each cell's top.
    slopes: Vec<Lanes>,
    /// By node of the row before and of the present one, the steepest slope on the way.
    horizons: [Vec<Lanes>; 2],
    /// For each cell of the window, whether it is hidden.
    is_hidden: Vec<u8>,
}

impl NearScan {
    pub fn cut(
        &mut self,
        relief: &Relief,
        from: Lookout,
        disc: Disc,
        open: &mut BitGrid,
        ties: &mut Vec<IVec2>,
    ) {
        // Walls may have left far less open than the range holds.
        let reached = open.occupied_bounds();
        let furthest = (from.cell - reached.min).max(reached.max - from.cell);
        let extent = disc.extent().min(furthest.max_element()).max(0);
        // A row of a hexagon is as deep as the sum of both coordinates can be.
        let extent =
            if disc.lattice == Lattice::Hex { disc.extent().min(2 * extent) } else { extent };
        let tree = LineTree::covering(extent);
        let window = Bounds::around(from.cell, extent);
        let (heights, heights_width, heights_middle) = load(relief, window, &mut self.window);

        // The marks have a margin, so that the blocks under the window are read with no check.
        let marked = window.grown(8);
        let marks_width = marked.size().x;
        self.is_hidden.clear();
        self.is_hidden.resize(marked.area() as usize, 0);
        let marks_middle = (extent + 8) * (marks_width + 1);

        // A hexagon leaves two lanes over, which repeat its first wedges.
        let all_wedges: SmallVec<[_; 8]> = wedges(disc.lattice).collect();
        let strides = |width: i32| -> [(i32, i32); 8] {
            from_fn(|lane| {
                let wedge = all_wedges[lane % all_wedges.len()];
                (wedge.outward.y * width + wedge.outward.x, wedge.along.y * width + wedge.along.x)
            })
        };
        let height_strides = strides(heights_width);
        let mark_strides = strides(marks_width);

        let [before, present] = &mut self.horizons;
        before.clear();
        before.push([Vec4::MIN; 2]);
        for depth in 1..=extent {
            // Every wedge cuts the disc alike, and this is the one that faces +y.
            let (left, right) = disc.row(depth);
            let per_step = (depth as f32).recip();
            let slope_of = |height: Vec4| (height - from.height) * per_step;
            self.slopes.clear();
            self.slopes.resize(depth as usize + 1, [Vec4::MIN; 2]);
            for column in (-right).max(0)..=(-left).min(depth) {
                let [one_way, other_way] = tree.last_nodes[place(depth, column)].map(usize::from);
                for half in 0..2 {
                    let lanes = &height_strides[4 * half..][..4];
                    let column_in = |lane: usize| {
                        heights[(heights_middle + lanes[lane].0 * depth + lanes[lane].1 * column)
                            as usize]
                    };
                    let [a, b, c, d] = [column_in(0), column_in(1), column_in(2), column_in(3)];
                    let ground = vec4(a[0], b[0], c[0], d[0]);
                    let top = vec4(a[1], b[1], c[1], d[1]);
                    self.slopes[column as usize][half] = slope_of(lowered(top));

                    let horizon = before[one_way][half].min(before[other_way][half]);
                    let slope = slope_of(top.max(ground + USUAL_HEIGHT));
                    let is_below = horizon.cmpgt(slope);
                    if from.has_walls_near && one_way != other_way {
                        let higher = before[one_way][half].max(before[other_way][half]);
                        for lane in set_bits((higher.cmpgt(slope) & !is_below).bitmask().into()) {
                            let wedge = all_wedges[(4 * half + lane as usize) % all_wedges.len()];
                            ties.push(from.cell + wedge.offset(depth, column));
                        }
                    }
                    let hidden = (is_below
                        | lowered(ground).cmpgt(Vec4::splat(from.highest_ground)))
                    .bitmask();
                    for (lane, (outward, along)) in mark_strides[4 * half..][..4].iter().enumerate()
                    {
                        self.is_hidden
                            [(marks_middle + outward * depth + along * column) as usize] |=
                            (hidden >> lane) as u8 & 1;
                    }
                }
            }
            present.clear();
            present.extend(tree.nodes[depth as usize].iter().map(|&(parent, column)| {
                let horizon = &before[usize::from(parent)];
                let slopes = &self.slopes[usize::from(column)];
                [horizon[0].max(slopes[0]), horizon[1].max(slopes[1])]
            }));
            std::mem::swap(before, present);
        }

        open.intersect_words(|block| {
            if !window.overlaps(Bounds::of_block(block)) {
                return u64::MAX;
            }
            let first = block * 8 - marked.min;
            let mut hidden = 0;
            for y in 0..8 {
                let row = &self.is_hidden[((first.y + y) * marks_width + first.x) as usize..];
                let bytes =
                    u64::from_le_bytes(*row.first_chunk().expect("the marks have a margin"));
                // The product has the lowest bit of each byte in its highest byte.
                hidden |= bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * y);
            }
            !hidden
        });
    }
}

/// The heights in and around a window, with the length of their rows and the index of its middle.
fn load<'a>(
    relief: &'a Relief,
    window: Bounds,
    copy: &'a mut Vec<Column>,
) -> (&'a [Column], i32, i32) {
    let middle = window.min + window.size() / 2;
    if relief.bounds.encloses(window) {
        return (&relief.columns, relief.bounds.size().x, relief.index_of(middle) as i32);
    }
    let side = window.size().x;
    copy.clear();
    copy.resize((side * side) as usize, [0.0; 2]);
    let part = window.intersect(relief.bounds);
    let width = part.size().x as usize;
    for start in (0..part.size().y).map(|row| part.min + IVec2::Y * row) {
        let local = start - window.min;
        copy[(local.y * side + local.x) as usize..][..width]
            .copy_from_slice(&relief.columns[relief.index_of(start)..][..width]);
    }
    (copy, side, side * side / 2)
}
