//! Finds the corners that a point may have a clear line to, with work that follows the area in view.
//!
//! It is shadowcasting from an exact point, over a grid of buckets. Each quadrant keeps the slopes that
//! are still lit, and takes them across one row of buckets at a time. The barriers in a row darken the
//! rows behind it. A corner that it finds may still be hidden, but it misses none.

use bevy::prelude::*;

use super::corners::Corner;
use crate::{geometry::Edge, grid::Bounds};

/// How many corners a bucket should hold.
const PER_BUCKET: f32 = 2.0;

#[derive(Default)]
pub(super) struct Sweep {
    origin: Vec2,
    buckets_per_unit: f32,
    bounds: Bounds,
    /// Each corner with its index. All points here are in buckets from the origin.
    corners: Buckets<(Vec2, u32)>,
    barriers: Buckets<Edge>,
    /// The lit intervals of slopes, in order, and what the present row takes off them.
    lit: Vec<[f32; 2]>,
    shadows: Vec<[f32; 2]>,
}

/// Items that are sorted by bucket.
#[derive(Default)]
struct Buckets<T> {
    unsorted: Vec<(u32, T)>,
    items: Vec<T>,
    starts: Vec<u32>,
}

impl<T: Copy + Default> Buckets<T> {
    fn sort(&mut self, count: usize) {
        self.starts.clear();
        self.starts.resize(count + 1, 0);
        for &(bucket, _) in &self.unsorted {
            self.starts[bucket as usize] += 1;
        }
        for bucket in 1..=count {
            self.starts[bucket] += self.starts[bucket - 1];
        }
        self.items.resize(self.unsorted.len(), default());
        for (bucket, item) in self.unsorted.drain(..) {
            self.starts[bucket as usize] -= 1;
            self.items[self.starts[bucket as usize] as usize] = item;
        }
    }

    #[inline]
    fn of(&self, bucket: u32) -> &[T] {
        &self.items
            [self.starts[bucket as usize] as usize..self.starts[bucket as usize + 1] as usize]
    }
}

/// Where a sweep starts, and where it looks.
pub(super) struct Outlook {
    pub point: Vec2,
    /// The normals of two half-planes that hold every direction of interest.
    pub directions: [Vec2; 2],
    pub reach: f32,
    /// How far a corner may lie outside what is lit.
    pub tolerance: f32,
}

impl Sweep {
    /// Indexes some corners, and the parts of some barriers that lie among them. `area` holds the corners.
    pub fn fill(&mut self, area: Rect, corners: &[Corner], barriers: &[Edge]) {
        let size = area.size() + 1e-3;
        let count = corners.len() as f32;
        let side =
            (size.element_product() * PER_BUCKET / count).sqrt().max(size.max_element() / count);
        // A wall tile then lies in one bucket.
        let side = if side > 0.7 { side.round() } else { side };
        self.origin = if side >= 1.0 { (area.min + 0.5).floor() - 0.5 } else { area.min };
        self.buckets_per_unit = side.recip();
        self.bounds = Bounds::new(IVec2::ZERO, self.to_grid(area.max).as_ivec2());

        for (index, corner) in (0..).zip(corners) {
            let point = self.to_grid(corner.point);
            let bucket = self.index_of(point.as_ivec2().clamp(IVec2::ZERO, self.bounds.max));
            self.corners.unsorted.push((bucket, (point, index)));
        }
        for barrier in barriers {
            self.add_barrier(barrier.map(|point| self.to_grid(point)));
        }
        self.corners.sort(self.bounds.area() as usize);
        self.barriers.sort(self.bounds.area() as usize);
    }

    /// Lists a barrier in each bucket that it runs through.
    fn add_barrier(&mut self, [a, b]: Edge) {
        let [low, high] = if a.y < b.y { [a, b] } else { [b, a] };
        let whole = |from: f32, to: f32, last: i32| {
            (from + 1e-3).max(0.0) as i32..=((to - 1e-3) as i32).min(last)
        };
        let rows = whole(low.y, high.y.max(low.y + 2e-3), self.bounds.max.y);
        let is_in_one_row = rows.start() == rows.end();
        for y in rows {
            let x_at =
                |y: f32| low.x.lerp(high.x, ((y - low.y) / (high.y - low.y)).clamp(0.0, 1.0));
            let [enters, leaves] =
                if is_in_one_row { [a.x, b.x] } else { [y as f32, y as f32 + 1.0].map(x_at) };
            let left = enters.min(leaves);
            for x in whole(left, enters.max(leaves).max(left + 2e-3), self.bounds.max.x) {
                self.barriers.unsorted.push((self.index_of(ivec2(x, y)), [a, b]));
            }
        }
    }

    #[inline]
    fn to_grid(&self, point: Vec2) -> Vec2 {
        (point - self.origin) * self.buckets_per_unit
    }

    #[inline]
    fn index_of(&self, bucket: IVec2) -> u32 {
        (bucket.y * (self.bounds.max.x + 1) + bucket.x) as u32
    }

    /// Adds the indices of the corners that may be in view to `found`. One may be listed twice.
    pub fn run(&mut self, outlook: &Outlook, found: &mut Vec<u32>) {
        for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
            // In a quadrant, x is the depth and y the offset to the side.
            let turned = move |offset: Vec2| vec2(offset[axis] * sign, offset[1 - axis]);
            let mut slopes = [-1.0_f32, 1.0];
            for normal in outlook.directions.map(turned) {
                if normal.y > 0.0 {
                    slopes[0] = slopes[0].max(-normal.x / normal.y);
                } else if normal.y < 0.0 {
                    slopes[1] = slopes[1].min(-normal.x / normal.y);
                } else if normal.x < 0.0 {
                    slopes = [1.0, -1.0];
                }
            }
            if slopes[0] <= slopes[1] {
                self.lit.clear();
                self.lit.push(slopes);
                self.sweep_quadrant(outlook, axis, sign, found);
            }
        }
    }

    #[inline]
    fn sweep_quadrant(&mut self, outlook: &Outlook, axis: usize, sign: f32, found: &mut Vec<u32>) {
        let eye = self.to_grid(outlook.point);
        let turned =
            |point: Vec2| vec2((point[axis] - eye[axis]) * sign, point[1 - axis] - eye[1 - axis]);
        let reach = outlook.reach * self.buckets_per_unit;
        let tolerance = outlook.tolerance * self.buckets_per_unit + 1e-3;
        let last_row = self.bounds.max[axis];
        let last_column = self.bounds.max[1 - axis];

        let mut row = (eye[axis] as i32).clamp(0, last_row);
        while (0..=last_row).contains(&row) && !self.lit.is_empty() {
            let middle = (row as f32 + 0.5 - eye[axis]) * sign;
            let near = (middle - 0.5).max(0.0);
            let far = middle + 0.5;
            if near > reach {
                return;
            }
            for &[low, high] in &self.lit {
                let first = eye[1 - axis] + (low * near).min(low * far).max(-reach) - tolerance;
                let last = eye[1 - axis] + (high * near).max(high * far).min(reach) + tolerance;
                for column in (first as i32).max(0)..(last as i32).min(last_column) + 1 {
                    let bucket = self.index_of(if axis == 0 {
                        ivec2(row, column)
                    } else {
                        ivec2(column, row)
                    });
                    for &(point, index) in self.corners.of(bucket) {
                        let Vec2 { x: depth, y: aside } = turned(point);
                        if (depth >= -tolerance)
                            & (aside >= low * depth - tolerance)
                            & (aside <= high * depth + tolerance)
                        {
                            found.push(index);
                        }
                    }
                    for barrier in self.barriers.of(bucket) {
                        self.shadows.extend(shadow_of(barrier.map(turned), far, [low, high]));
                    }
                }
            }
            for shadow in self.shadows.drain(..) {
                darken(&mut self.lit, shadow);
            }
            row += sign as i32;
        }
    }
}

/// The slopes behind the part of a barrier that is no deeper than `far`, if any of them are `lit`.
#[inline]
fn shadow_of([a, b]: Edge, far: f32, lit: [f32; 2]) -> Option<[f32; 2]> {
    const NEAREST: f32 = 1e-3;
    let [nearer, further] = if a.x < b.x { [a, b] } else { [b, a] };
    if further.x <= NEAREST || nearer.x > far || far <= NEAREST {
        return None;
    }
    let at_depth = |depth: f32| nearer.lerp(further, (depth - nearer.x) / (further.x - nearer.x));
    let start = if nearer.x < NEAREST { at_depth(NEAREST) } else { nearer };
    let end = if further.x > far { at_depth(far) } else { further };
    let slopes = vec2(start.y / start.x, end.y / end.x);
    let shadow @ [from, to] = [slopes.min_element(), slopes.max_element()];
    (from < lit[1] && to > lit[0] && from < to).then_some(shadow)
}

/// Takes a shadow off some intervals. What is left of one may be so thin that only rounding made it.
fn darken(lit: &mut Vec<[f32; 2]>, [from, to]: [f32; 2]) {
    const THINNEST: f32 = 1e-5;
    let mut index = lit.partition_point(|&[_, high]| high <= from);
    while let Some(&[low, high]) = lit.get(index).filter(|&&[low, _]| low < to) {
        match [from - low > THINNEST, high - to > THINNEST] {
            [false, false] => _ = lit.remove(index),
            [false, true] => return lit[index][0] = to,
            [true, false] => {
                lit[index][1] = from;
                index += 1;
            }
            [true, true] => {
                lit[index][1] = from;
                return lit.insert(index + 1, [to, high]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_every_corner_in_plain_view_and_few_others() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = |size: f32| vec2(rng.f32(), rng.f32()) * size;
        let area = Rect::new(0.0, 0.0, 60.0, 60.0);
        let corners: Vec<_> = (0..1500).map(|_| Corner::at(point(60.0))).collect();
        let barriers: Vec<_> = (0..500).map(|_| point(60.0)).collect();
        let barriers: Vec<_> =
            barriers.into_iter().map(|start| [start, start + point(6.0) - 3.0]).collect();
        let mut sweep = Sweep::default();
        sweep.fill(area, &corners, &barriers);

        for _ in 0..30 {
            let eye = point(70.0) - 5.0;
            let mut found = Vec::new();
            sweep.run(
                &Outlook { point: eye, directions: default(), reach: 200.0, tolerance: 0.03 },
                &mut found,
            );
            assert!(found.len() < 300, "{} corners were found", found.len());
            for (index, corner) in (0..).zip(&corners) {
                let parts = |[a, b]: Edge, [c, d]: Edge| {
                    (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) <= 0.0
                };
                let line = [eye, corner.point];
                let is_hidden =
                    barriers.iter().any(|&barrier| parts(line, barrier) && parts(barrier, line));
                assert!(is_hidden || found.contains(&index));
            }
        }
    }
}
