//! Finds the corners that a point may have a clear line to. The work grows with the area in view, and not with the
//! number of all corners.
//!
//! This is shadowcasting from an exact point, over a grid of buckets. Each quadrant keeps the slopes that are still
//! lit, and takes them across one row of buckets at a time. The barriers in a row darken the rows behind it:
//!
//! ```text
//!                         a       From the eye e, the barrier is 4 deep and reaches 1 to each side.
//!               |                 So it darkens the slopes from -1/4 to 1/4.
//!   e           |         b       The corner b is dark, and a is found.
//!               |
//! ```
//!
//! A corner that the sweep finds may still be hidden, but the sweep misses no corner that is in view.

use std::ops::RangeInclusive;

use bevy::prelude::*;

use super::corners::{Corner, Directions};
use crate::{geometry::Edge, grid::Bounds};

/// How many corners a bucket should hold.
const CORNERS_PER_BUCKET: f32 = 2.0;

/// A length that is too small to matter, but larger than the errors of rounding.
const EPSILON: f32 = 1e-3;

/// The corners and barriers of one search, sorted into square buckets.
///
/// All stored points are in grid coordinates, which count buckets from `origin`.
#[derive(Default)]
pub(super) struct Sweep {
    origin: Vec2,
    buckets_per_unit: f32,
    /// The buckets that exist.
    bounds: Bounds,
    /// The point of each corner, and its index.
    corners: Buckets<(Vec2, u32)>,
    barriers: Buckets<Edge>,
    /// The slopes that are still lit, in order.
    lit: Vec<Slopes>,
    /// The shadows of the barriers in the present row.
    shadows: Vec<Slopes>,
}

/// Where a sweep starts, and where it looks.
pub(super) struct Outlook {
    pub point: Vec2,
    pub directions: Directions,
    /// How far the sweep must look.
    pub reach: f32,
    /// How far a corner may lie outside what is lit, and still be found.
    pub tolerance: f32,
}

/// A quarter of all directions, centred on one axis.
///
/// In the coordinates of a quadrant, x is the depth along that axis and y is the offset to the side.
#[derive(Clone, Copy)]
struct Quadrant {
    /// 0 for the x axis, and 1 for the y axis.
    axis: usize,
    /// 1 or -1, for the direction along the axis.
    sign: f32,
}

/// An interval of slopes in a quadrant. A slope is the offset to the side divided by the depth.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Slopes {
    low: f32,
    high: f32,
}

impl Quadrant {
    const ALL: [Self; 4] = [
        Self { axis: 0, sign: 1.0 },
        Self { axis: 0, sign: -1.0 },
        Self { axis: 1, sign: 1.0 },
        Self { axis: 1, sign: -1.0 },
    ];

    /// Returns the slopes of this quadrant that are among `directions`, if there are any.
    #[inline]
    fn slopes_within(self, directions: Directions) -> Option<Slopes> {
        let mut low = -1.0_f32;
        let mut high = 1.0_f32;
        for normal in directions.normals {
            let ahead = normal[self.axis] * self.sign;
            let aside = normal[1 - self.axis];
            if aside > 0.0 {
                low = low.max(-ahead / aside);
            } else if aside < 0.0 {
                high = high.min(-ahead / aside);
            } else if ahead < 0.0 {
                return None;
            }
        }
        (low <= high).then_some(Slopes { low, high })
    }
}

impl Sweep {
    /// Sorts corners into buckets, and the parts of the barriers that lie among them. `area` must hold the corners.
    pub fn fill(&mut self, area: Rect, corners: &[Corner], barriers: &[Edge]) {
        self.lay_out_grid(area, corners.len());

        for (index, corner) in (0..).zip(corners) {
            let point = self.to_grid(corner.point);
            let bucket = self.index_of(point.as_ivec2().clamp(IVec2::ZERO, self.bounds.max));
            self.corners.push(bucket, (point, index));
        }
        for barrier in barriers {
            self.add_barrier(barrier.map(|point| self.to_grid(point)));
        }

        let bucket_count = self.bounds.area() as usize;
        self.corners.sort(bucket_count);
        self.barriers.sort(bucket_count);
    }

    /// Chooses the size and the place of the buckets.
    fn lay_out_grid(&mut self, area: Rect, corner_count: usize) {
        /// A bucket that would be wider than this gets a whole number of tiles.
        const NEARLY_ONE_TILE: f32 = 0.7;

        let size = area.size() + EPSILON;
        let count = corner_count as f32;
        let ideal_side = (size.element_product() * CORNERS_PER_BUCKET / count).sqrt();
        // A long thin area must not get more buckets than corners.
        let mut side = ideal_side.max(size.max_element() / count);

        // Where the borders of buckets are borders of tiles, a square wall tile lies in one bucket.
        if side > NEARLY_ONE_TILE {
            side = side.round();
        }
        self.origin = if side >= 1.0 { (area.min + 0.5).floor() - 0.5 } else { area.min };
        self.buckets_per_unit = side.recip();
        self.bounds = Bounds::new(IVec2::ZERO, self.to_grid(area.max).as_ivec2());
    }

    /// Lists a barrier in each bucket that it runs through.
    fn add_barrier(&mut self, barrier: Edge) {
        let [start, end] = barrier;
        let [bottom, top] = if start.y < end.y { [start, end] } else { [end, start] };
        let x_at = |y: f32| {
            let fraction = (y - bottom.y) / (top.y - bottom.y);
            bottom.x.lerp(top.x, fraction.clamp(0.0, 1.0))
        };

        let rows = buckets_between(bottom.y, top.y, self.bounds.max.y);
        let is_in_one_row = rows.start() == rows.end();
        for y in rows {
            let [enters, leaves] = if is_in_one_row {
                [start.x, end.x]
            } else {
                [x_at(y as f32), x_at(y as f32 + 1.0)]
            };
            for x in buckets_between(enters.min(leaves), enters.max(leaves), self.bounds.max.x) {
                let bucket = self.index_of(ivec2(x, y));
                self.barriers.push(bucket, barrier);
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

    /// Adds the indices of the corners that may be in view to `found`. A corner may be listed twice.
    pub fn run(&mut self, outlook: &Outlook, found: &mut Vec<u32>) {
        for quadrant in Quadrant::ALL {
            if let Some(slopes) = quadrant.slopes_within(outlook.directions) {
                self.lit.clear();
                self.lit.push(slopes);
                self.sweep_quadrant(outlook, quadrant, found);
            }
        }
    }

    /// Takes the lit slopes across the rows of one quadrant, until none is lit or the reach ends.
    #[inline]
    fn sweep_quadrant(&mut self, outlook: &Outlook, quadrant: Quadrant, found: &mut Vec<u32>) {
        let Quadrant { axis, sign } = quadrant;
        let side_axis = 1 - axis;
        let eye = self.to_grid(outlook.point);
        let to_quadrant =
            |point: Vec2| vec2((point[axis] - eye[axis]) * sign, point[side_axis] - eye[side_axis]);
        let reach = outlook.reach * self.buckets_per_unit;
        let tolerance = outlook.tolerance * self.buckets_per_unit + EPSILON;
        let last_row = self.bounds.max[axis];
        let last_column = self.bounds.max[side_axis];

        let mut row = (eye[axis] as i32).clamp(0, last_row);
        while (0..=last_row).contains(&row) && !self.lit.is_empty() {
            // These are the depths of the middle of the row, and of its two borders.
            let middle = (row as f32 + 0.5 - eye[axis]) * sign;
            let near = (middle - 0.5).max(0.0);
            let far = middle + 0.5;
            if near > reach {
                return;
            }

            for &lit in &self.lit {
                let Slopes { low, high } = lit;
                let first = eye[side_axis] + (low * near).min(low * far).max(-reach) - tolerance;
                let last = eye[side_axis] + (high * near).max(high * far).min(reach) + tolerance;

                for column in (first as i32).max(0)..(last as i32).min(last_column) + 1 {
                    let place = if axis == 0 { ivec2(row, column) } else { ivec2(column, row) };
                    let bucket = self.index_of(place);

                    for &(point, index) in self.corners.get(bucket) {
                        let Vec2 { x: depth, y: aside } = to_quadrant(point);
                        let is_lit = (depth >= -tolerance)
                            & (aside >= low * depth - tolerance)
                            & (aside <= high * depth + tolerance);
                        if is_lit {
                            found.push(index);
                        }
                    }
                    for barrier in self.barriers.get(bucket) {
                        if let Some(shadow) = shadow_of(barrier.map(to_quadrant), far, lit) {
                            self.shadows.push(shadow);
                        }
                    }
                }
            }

            // A barrier darkens only later rows, since a corner in its own row may lie in front of it.
            for shadow in self.shadows.drain(..) {
                darken(&mut self.lit, shadow);
            }
            row += sign as i32;
        }
    }
}

/// Returns the buckets along one axis, up to `last`, that an interval runs through.
///
/// An interval that only touches a bucket is not in it, but an interval with no length is still in one bucket.
fn buckets_between(low: f32, high: f32, last: i32) -> RangeInclusive<i32> {
    let high = high.max(low + 2.0 * EPSILON);
    let first_bucket = (low + EPSILON).max(0.0) as i32;
    let last_bucket = ((high - EPSILON) as i32).min(last);
    first_bucket..=last_bucket
}

/// Returns the slopes behind the part of a barrier that is no deeper than `far`, if any of those slopes are `lit`.
///
/// The barrier is in the coordinates of the quadrant.
#[inline]
fn shadow_of([a, b]: Edge, far: f32, lit: Slopes) -> Option<Slopes> {
    /// A barrier is cut off at this depth, since a depth of zero has no slope.
    const NEAREST: f32 = EPSILON;

    let [nearer, further] = if a.x < b.x { [a, b] } else { [b, a] };
    if further.x <= NEAREST || nearer.x > far || far <= NEAREST {
        return None;
    }

    let at_depth = |depth: f32| nearer.lerp(further, (depth - nearer.x) / (further.x - nearer.x));
    let start = if nearer.x < NEAREST { at_depth(NEAREST) } else { nearer };
    let end = if further.x > far { at_depth(far) } else { further };

    let slopes = vec2(start.y / start.x, end.y / end.x);
    let shadow = Slopes { low: slopes.min_element(), high: slopes.max_element() };
    let darkens = shadow.low < lit.high && shadow.high > lit.low && shadow.low < shadow.high;
    darkens.then_some(shadow)
}

/// Takes a shadow off the sorted intervals that are lit.
fn darken(lit: &mut Vec<Slopes>, shadow: Slopes) {
    /// An interval that is no wider than this is dropped, since only rounding may have left it.
    const THINNEST: f32 = 1e-5;

    let mut index = lit.partition_point(|slopes| slopes.high <= shadow.low);
    while let Some(&Slopes { low, high }) = lit.get(index)
        && low < shadow.high
    {
        let stays_lit_below = shadow.low - low > THINNEST;
        let stays_lit_above = high - shadow.high > THINNEST;
        match (stays_lit_below, stays_lit_above) {
            (false, false) => {
                lit.remove(index);
            }
            (true, false) => {
                lit[index].high = shadow.low;
                index += 1;
            }
            (false, true) => {
                lit[index].low = shadow.high;
                return;
            }
            (true, true) => {
                lit[index].high = shadow.low;
                lit.insert(index + 1, Slopes { low: shadow.high, high });
                return;
            }
        }
    }
}

/// A list of items for each bucket, all stored in one array.
#[derive(Default)]
struct Buckets<T> {
    /// The items that wait for [`sort`](Self::sort), each with its bucket.
    unsorted: Vec<(u32, T)>,
    items: Vec<T>,
    /// Where each bucket starts in `items`, and then where the last one ends.
    starts: Vec<u32>,
}

impl<T: Copy + Default> Buckets<T> {
    #[inline]
    fn push(&mut self, bucket: u32, item: T) {
        self.unsorted.push((bucket, item));
    }

    /// Replaces the contents of all buckets with the items that were pushed. This is a counting sort.
    fn sort(&mut self, bucket_count: usize) {
        self.starts.clear();
        self.starts.resize(bucket_count + 1, 0);
        for &(bucket, _) in &self.unsorted {
            self.starts[bucket as usize] += 1;
        }

        // The running total of the counts is where each bucket ends.
        for bucket in 1..=bucket_count {
            self.starts[bucket] += self.starts[bucket - 1];
        }

        // Each bucket is filled from its end, which leaves its entry at its start.
        self.items.resize(self.unsorted.len(), default());
        for (bucket, item) in self.unsorted.drain(..) {
            self.starts[bucket as usize] -= 1;
            self.items[self.starts[bucket as usize] as usize] = item;
        }
    }

    #[inline]
    fn get(&self, bucket: u32) -> &[T] {
        let start = self.starts[bucket as usize] as usize;
        let end = self.starts[bucket as usize + 1] as usize;
        &self.items[start..end]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE_QUADRANT: Slopes = Slopes { low: -1.0, high: 1.0 };

    /// Whether the ends of `other` lie on different sides of the line through `edge`.
    fn separates([start, end]: Edge, other: Edge) -> bool {
        let [first_side, second_side] = other.map(|point| (end - start).perp_dot(point - start));
        first_side * second_side <= 0.0
    }

    #[test]
    fn a_barrier_splits_the_lit_slopes() {
        let barrier = [vec2(4.0, -1.0), vec2(4.0, 1.0)];
        let shadow = shadow_of(barrier, 5.0, WHOLE_QUADRANT).unwrap();
        assert_eq!(shadow, Slopes { low: -0.25, high: 0.25 });

        let mut lit = vec![WHOLE_QUADRANT];
        darken(&mut lit, shadow);
        assert_eq!(lit, [Slopes { low: -1.0, high: -0.25 }, Slopes { low: 0.25, high: 1.0 }]);
    }

    #[test]
    fn a_barrier_casts_a_shadow_only_as_deep_as_the_sweep_has_got() {
        let barrier = [vec2(2.0, 1.0), vec2(6.0, 1.0)];
        assert_eq!(shadow_of(barrier, 1.0, WHOLE_QUADRANT), None);
        assert_eq!(shadow_of(barrier, 4.0, WHOLE_QUADRANT), Some(Slopes { low: 0.25, high: 0.5 }));
    }

    #[test]
    fn one_shadow_can_trim_and_remove_several_intervals() {
        let mut lit = vec![
            Slopes { low: -1.0, high: -0.5 },
            Slopes { low: -0.25, high: 0.25 },
            Slopes { low: 0.5, high: 1.0 },
        ];
        darken(&mut lit, Slopes { low: -0.75, high: 0.75 });
        assert_eq!(lit, [Slopes { low: -1.0, high: -0.75 }, Slopes { low: 0.75, high: 1.0 }]);
    }

    #[test]
    fn an_interval_is_not_in_a_bucket_that_it_only_touches() {
        assert_eq!(buckets_between(1.0, 3.0, 9), 1..=2);
        assert_eq!(buckets_between(1.0, 1.0, 9), 1..=1);
        assert_eq!(buckets_between(-5.0, 50.0, 9), 0..=9);
    }

    #[test]
    fn it_finds_every_corner_in_plain_view_and_few_others() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random_point = |size: f32| vec2(rng.f32(), rng.f32()) * size;
        let corners: Vec<_> = (0..1500).map(|_| Corner::at(random_point(60.0))).collect();
        let starts: Vec<_> = (0..500).map(|_| random_point(60.0)).collect();
        let barriers: Vec<_> =
            starts.into_iter().map(|start| [start, start + random_point(6.0) - 3.0]).collect();
        let mut sweep = Sweep::default();
        sweep.fill(Rect::new(0.0, 0.0, 60.0, 60.0), &corners, &barriers);

        for _ in 0..30 {
            let eye = random_point(70.0) - 5.0;
            let outlook =
                Outlook { point: eye, directions: Directions::ANY, reach: 200.0, tolerance: 0.03 };
            let mut found = Vec::new();
            sweep.run(&outlook, &mut found);
            assert!(found.len() < 300, "{} corners were found", found.len());

            for (index, corner) in (0..).zip(&corners) {
                let line = [eye, corner.point];
                let is_hidden = barriers
                    .iter()
                    .any(|&barrier| separates(line, barrier) && separates(barrier, line));
                assert!(is_hidden || found.contains(&index));
            }
        }
    }
}
