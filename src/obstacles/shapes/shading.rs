//! The cells that shapes hide from an eye, a row of bits at a time.
//!
//! It is the fast form of [`Scenery::passes_shapes`], and asks that same test about each cell whose
//! centre is too close to the border of a shadow to tell.
//!
//! ```text
//!   . . . | x x x      The shadow of an edge is one run of bits in each row. The cells that are
//!   @ . . | x x x      surely in it, x, are cleared at once. A shape with a top or an opening
//!   . . . | x x x      has no sure cells, so all in its shadow get the test.
//! ```

use bevy::prelude::*;

use super::PlacedShape;
use crate::{
    geometry::{
        Disc, Edge, Form, Lattice, Segment, ShadowCanvas, ShadowRow, USUAL_HEIGHT, lowered,
    },
    grid::{BitGrid, Bounds, bit_of, block_cells, set_bits},
    obstacles::{Aim, Obstacles, Scenery, Viewpoint, WallTest},
};

/// Once this many shapes are near, one look for any wall at all is cheaper than a look for jambs
/// beside each.
const MANY_SHAPES: u32 = 4;

/// One thread's buffers for [`Scenery::drop_cells_behind_shapes`].
#[derive(Default)]
pub(crate) struct ShadowBuffers {
    /// The cells that are still seen, with a word for each row.
    rows: Vec<u64>,
    /// By row, the cells in one shape, which its own shadow must not hide.
    kept: Vec<u64>,
    crossings: Vec<Crossings>,
}

/// How many edges of one outline the line to each cell of a row crosses.
#[derive(Clone, Copy, Default)]
struct Crossings {
    /// The cells with at least one, two and three.
    at_least: [u64; 3],
    /// The cells with an odd number.
    odd: u64,
    /// The cells whose number is in doubt.
    unsure: u64,
}

/// Up to 64 columns of the cells that are still seen.
struct Strip<'a> {
    obstacles: &'a Obstacles,
    from: &'a Viewpoint,
    /// On the ground.
    eye: Vec2,
    cells: Bounds,
    canvas: ShadowCanvas,
    rows: &'a mut [u64],
    kept: &'a mut [u64],
    crossings: &'a mut Vec<Crossings>,
}

impl Scenery<'_> {
    /// Drops the cells within a disc whose centres are hidden by shapes or their jambs.
    pub fn drop_cells_behind_shapes(
        self,
        from: &Viewpoint,
        disc: Disc,
        buffers: &mut ShadowBuffers,
        cells: &mut BitGrid,
    ) {
        if self.do_tiles_keep_to_own_storey(from) {
            return self.cut_out_shadows(from, disc, buffers, cells);
        }
        for index in 0..cells.words().len() {
            for cell in block_cells(cells.block_at(index), cells.words()[index]) {
                if !self.passes_shapes(from, &Aim::tile(cell)) {
                    cells.words_mut()[index] &= !bit_of(cell);
                }
            }
        }
    }
}

impl Obstacles {
    /// Does so for lines that stay within one storey, in strips of 64 columns.
    fn cut_out_shadows(
        &self,
        from: &Viewpoint,
        disc: Disc,
        buffers: &mut ShadowBuffers,
        cells: &mut BitGrid,
    ) {
        if cells.words().is_empty() || from.wall_test == WallTest::Skipped {
            return;
        }
        let lattice = self.lattice();
        let eye = lattice.to_ground(from.position.point);
        let all = cells.bounds();
        let window = Bounds::around(from.position.cell, disc.extent());
        let corners = all.corners().map(|cell| lattice.to_ground(cell.as_vec2()).distance(eye));
        let reach = corners.into_iter().fold(0.0, f32::max).min(disc.reach()) + 0.75;

        for first_block in (0..cells.blocks().size().x).step_by(8) {
            let first = all.min + IVec2::X * 8 * first_block;
            let area = Bounds::new(first, all.max.with_x(all.max.x.min(first.x + 63)));
            cells.copy_rows(first_block as usize, &mut buffers.rows);
            buffers.kept.resize(buffers.rows.len(), 0);
            let mut strip = Strip {
                obstacles: self,
                from,
                eye,
                cells: area,
                canvas: ShadowCanvas::new(lattice, eye, area, reach),
                rows: &mut buffers.rows,
                kept: &mut buffers.kept,
                crossings: &mut buffers.crossings,
            };
            strip.shade_by_all(window, reach);
            cells.paste_rows(first_block as usize, &buffers.rows);
        }
    }
}

impl Strip<'_> {
    /// Drops the cells within `window` that any shape hides. No cell is further than `reach` from
    /// the eye.
    #[inline]
    fn shade_by_all(&mut self, window: Bounds, reach: f32) {
        let Self { obstacles, from, eye, .. } = *self;
        let lattice = obstacles.lattice();
        let between =
            self.occupied().intersect(window).union(Bounds::around(from.position.cell, 0));
        // On hexes, a line from the edge of a cell can stray into the next row.
        let searched = if lattice == Lattice::Hex { between.grown(1) } else { between };
        let is_in_reach = |rect: Rect| {
            let nearest = eye.clamp(rect.min, rect.max);
            // A shape beyond the reach can still have a jamb within it.
            nearest.distance_squared(eye) <= (reach + 1.5) * (reach + 1.5)
        };

        let mut count = 0;
        let mut has_walls = true;
        obstacles.shapes.any(lattice.ground_rect(searched), is_in_reach, |placed| {
            count += 1;
            if count == MANY_SHAPES {
                has_walls = obstacles.has_any_wall_in(between.grown(1));
            }
            self.shade(placed, between, has_walls);
            false
        });
    }

    /// A rectangle around the cells that are still seen.
    fn occupied(&self) -> Bounds {
        let columns = self.rows.iter().fold(0, |columns, row| columns | row);
        let has_cells = |row: &u64| *row != 0;
        let Some(first_row) = self.rows.iter().position(has_cells) else { return Bounds::EMPTY };
        let last_row = self.rows.iter().rposition(has_cells).unwrap_or(first_row);

        let min = ivec2(columns.trailing_zeros() as i32, first_row as i32);
        let max = ivec2(columns.ilog2() as i32, last_row as i32);
        Bounds::new(min, max).shifted(self.cells.min)
    }

    /// Drops the cells that one shape hides. `between` holds every line from the eye to a cell.
    #[inline]
    fn shade(&mut self, placed: &PlacedShape, between: Bounds, has_walls: bool) {
        if placed.is_passed_by(self.from) {
            return;
        }
        if has_walls && self.obstacles.may_have_jambs(&placed.shape) {
            self.shade_by_jambs(placed, between);
        }
        if let Some(span) = &placed.span {
            let eye = self.obstacles.ground(self.from.position.cell) + self.from.height;
            let highest_tile = self.obstacles.heights.highest + USUAL_HEIGHT;
            let heights = [eye.min(USUAL_HEIGHT), eye.max(highest_tile)];
            if !span.overlaps(heights) {
                return;
            }
            if !span.encloses(heights) {
                return self.shade_by_span(placed, between);
            }
        }

        // A solid shape hides all that is in its shadow, whatever the heights.
        let is_solid = match placed.material.height {
            _ if placed.span.is_some() => true,
            _ if placed.material.opening.is_some() => false,
            None => true,
            Some(_) if !self.obstacles.heights.is_flat() => false,
            // On flat ground every line runs between these two heights.
            Some(height) if height <= self.from.height.min(USUAL_HEIGHT) => return,
            Some(height) => lowered(lowered(height)) > self.from.height.max(USUAL_HEIGHT),
        };

        let shape = &placed.shape;
        if shape.is_convex() {
            let distance = shape.distance_outside(self.eye);
            let tolerance = self.canvas.margin(shape.slack, f32::MAX);
            if distance > tolerance {
                self.shade_by_silhouette(placed, distance, is_solid);
            } else if distance >= -tolerance {
                self.test_each(placed);
            }
        } else if let (Form::Line, &[edge]) = (shape.form, shape.edges()) {
            let (edge, margin) = self.relative(edge, shape.slack);
            self.shade_behind(edge, margin, placed, is_solid);
        } else {
            self.shade_by_outline(placed, between, is_solid);
        }
    }

    /// A span can stop any line that gets over its outline, so each of those is tested.
    fn shade_by_span(&mut self, placed: &PlacedShape, between: Bounds) {
        if placed.shape.rect.contains(self.eye) && placed.shape.contains(self.eye) {
            self.test_each(placed);
        } else {
            self.shade_by_outline(placed, between, false);
        }
    }

    /// Returns an edge as it lies from the eye, and the margin of its shadow.
    #[inline]
    fn relative(&self, edge: Edge, slack: f32) -> (Edge, f32) {
        let [a, b] = edge.map(|point| point - self.eye);
        let share = (-a.dot(b - a) / a.distance_squared(b).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        ([a, b], self.canvas.margin(slack, a.lerp(b, share).length()))
    }

    /// Drops the cells behind one edge, which is relative to the eye.
    #[inline(always)]
    fn shade_behind(&mut self, edge: Edge, margin: f32, placed: &PlacedShape, is_solid: bool) {
        let canvas = self.canvas;
        // This has all bits for a solid shape and none for another, which saves a branch in each
        // row.
        let trusted = u64::from(is_solid).wrapping_neg();
        canvas.cast(
            edge,
            margin,
            #[inline(always)]
            |row, shadow| {
                self.rows[row] &= !(shadow.sure & trusted);
                let unsure = self.rows[row] & shadow.possible;
                if unsure != 0 {
                    self.test_row(placed, row, unsure);
                }
            },
        );
    }

    /// A convex shape hides what is behind the line between its outermost points, but not what is
    /// in it.
    #[inline(always)]
    fn shade_by_silhouette(&mut self, placed: &PlacedShape, distance: f32, is_solid: bool) {
        let shape = &placed.shape;
        let lattice = self.obstacles.lattice();
        let margin = self.canvas.margin(shape.slack, distance);

        // The cells in and beside it are settled first, and kept out of the shadow's way.
        let near = lattice.centres_in(shape.rect, margin).intersect(self.cells);
        let first = near.min - self.cells.min;
        let own_rows = first.y as usize..(first.y + near.size().y) as usize;
        for row in own_rows.clone() {
            let mut inside = 0;
            let mut unsure = 0;
            let y = self.cells.min.y + row as i32;
            for x in near.min.x..near.max.x + 1 {
                let outside = shape.distance_outside(lattice.to_ground(ivec2(x, y).as_vec2()));
                inside |= u64::from(outside <= margin) << (x - self.cells.min.x);
                unsure |= u64::from(outside.abs() <= margin) << (x - self.cells.min.x);
            }
            if self.rows[row] & unsure != 0 {
                self.test_row(placed, row, self.rows[row] & unsure);
            }
            self.kept[row] = self.rows[row] & inside;
            self.rows[row] &= !inside;
        }
        self.shade_behind(shape.silhouette(self.eye), margin, placed, is_solid);
        for row in own_rows {
            self.rows[row] |= self.kept[row];
        }
    }

    /// Counts the edges that each line crosses. A polygon hides a cell if the line goes in and out
    /// again.
    #[inline(never)]
    fn shade_by_outline(&mut self, placed: &PlacedShape, between: Bounds, is_solid: bool) {
        let shape = &placed.shape;
        self.crossings.clear();
        self.crossings.resize(self.rows.len(), default());
        shape.any_edge_in(self.obstacles.lattice().ground_rect(between), |edge| {
            let (edge @ [a, b], margin) = self.relative(edge, shape.slack);
            let side = a.perp_dot(b) / a.distance(b);
            let is_one_way = shape.form == Form::OneWayLine;
            if is_one_way && side > margin {
                return false;
            }
            let is_trusted = is_solid && !(is_one_way && side > -margin);
            self.canvas.cast(edge, margin, |row, ShadowRow { sure, possible }| {
                let sure = if is_trusted { sure } else { 0 };
                let Crossings { at_least: [one, two, three], odd, unsure } =
                    &mut self.crossings[row];
                *three |= *two & sure;
                *two |= *one & sure;
                *one |= sure;
                *odd ^= sure;
                *unsure |= possible & !sure;
            });
            false
        });

        let is_polygon = shape.form == Form::Polygon;
        let is_eye_inside = is_polygon && shape.contains(self.eye);
        for row in 0..self.rows.len() {
            let Crossings { at_least: [one, two, three], odd, unsure } = self.crossings[row];
            // A gap between two parts of a polygon may be too thin to count.
            let (hidden, unsure) = match (is_polygon, is_eye_inside) {
                (false, _) => (one, unsure),
                (true, false) => (two & !odd, unsure | three & odd),
                (true, true) => (0, unsure | three),
            };
            self.rows[row] &= !hidden | unsure;
            self.test_row(placed, row, self.rows[row] & unsure);
        }
    }

    /// Most cells behind a jamb are hidden already, so each that is left gets the exact test.
    #[inline(never)]
    fn shade_by_jambs(&mut self, placed: &PlacedShape, between: Bounds) {
        let Self { obstacles, from, eye, canvas, .. } = *self;
        let lattice = obstacles.lattice();
        for jamb in obstacles.jambs(&placed.shape, between.grown(1)) {
            if jamb == from.position.cell {
                continue;
            }
            // A line that enters a cell crosses one of these diagonals, or ends there.
            let centre = lattice.to_ground(jamb.as_vec2());
            for [corner, _] in lattice.sides(jamb).take(lattice.steps().len() / 2) {
                let (diagonal, margin) =
                    self.relative([corner, 2.0 * centre - corner], placed.shape.slack);
                canvas.cast(diagonal, margin, |row, shadow| {
                    for bit in set_bits(self.rows[row] & shadow.possible) {
                        let tile = Aim::tile(self.cells.min + ivec2(bit, row as i32));
                        let line = [eye, lattice.to_ground(tile.point)];
                        let part = obstacles.whole_line(from, &tile);
                        if obstacles.stop_at_jamb(jamb, from, &tile, line, &part).is_some()
                            && !obstacles.shows_a_side(from, &tile)
                        {
                            self.rows[row] &= !(1 << bit);
                        }
                    }
                });
            }
        }
    }

    /// Gives every cell that is still seen the exact test.
    #[cold]
    fn test_each(&mut self, placed: &PlacedShape) {
        for row in 0..self.rows.len() {
            self.test_row(placed, row, self.rows[row]);
        }
    }

    /// Drops each of some cells of a row if the exact test says that a shape hides it.
    #[inline(never)]
    fn test_row(&mut self, placed: &PlacedShape, row: usize, cells: u64) {
        for bit in set_bits(cells) {
            let tile = Aim::tile(self.cells.min + ivec2(bit, row as i32));
            let line = Segment::new(self.eye, self.obstacles.lattice().to_ground(tile.point));
            if self.obstacles.blocks(placed, self.from, &tile, &line) {
                self.rows[row] &= !(1 << bit);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        geometry::Metric,
        obstacles::{Material, test_maps::*},
    };

    #[test]
    fn a_thin_wall_hides_the_cells_in_its_shadow() {
        let picture = ["...|xxx", "...|xxx", "...|xxx"];
        let mut map = map_of(&picture);
        map.shapes.set(&thin_wall([vec2(3.2, 0.1), vec2(3.2, 1.9)], Material::SOLID), true);
        let mut view = BitGrid::new(map.bounds());
        for cell in map.bounds().iter() {
            view.set(cell, true);
        }

        let disc = Disc::new(Lattice::Square, Metric::Euclidean, 8.0);
        map.cut_out_shadows(&eye_at(0.0, 1.0), disc, &mut default(), &mut view);
        let hidden = cells_with('x', &picture);
        for cell in map.bounds().iter() {
            assert_eq!(view.contains(cell), !hidden.contains(&cell), "at {cell}");
        }
    }
}
