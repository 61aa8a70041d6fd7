//! Finds the rectangles near a place, however many there are and whatever their sizes.
//!
//! The plane is cut into square *buckets*, and a rectangle is listed in each bucket that it
//! touches. So that a large rectangle is not in too many, there are several *levels*, each with
//! buckets four times as wide as the last. A rectangle is on the lowest level at which it is at
//! most two buckets wide.
//!
//! A search looks in the buckets under its area, on each level. It may meet a rectangle in several
//! of them, but reports it only in the first bucket that both share:
//!
//! ```text
//! bucket       0   1   2   3
//! rectangle    |-------|          The rectangle is in the buckets 0 to 2.
//! area             |-------|      The search looks in 1 to 3, and reports the rectangle in 1.
//! ```
//!
//! All buckets are in one hash table. Each *slot* of the table is a list from `rect_list`, and the
//! *tag* of an entry says which bucket it belongs to.

mod rect_list;

use bevy::prelude::*;

use super::Bounds;
use rect_list::{Entry, RectList};

/// How many rectangles a bucket should hold. Fewer waste look-ups, and more waste comparisons.
const PER_BUCKET: usize = 8;

/// Coordinates and buckets are cut to this size, so that sums of them stay finite.
const LARGEST: f32 = 1e30;

/// The width of a bucket when the rectangles are points.
const SMALLEST_BUCKET: f32 = 1e-3;

// From its highest bit down, a tag has the level (6 bits), the bucket's y and x (28 bits each), and
// the two bits of `FIRST_ON_BOTH_AXES`.
const TAG_LEVEL_SHIFT: u32 = 58;
const TAG_Y_SHIFT: u32 = 30;
const TAG_X_SHIFT: u32 = 2;
const HIGHEST_LEVEL: u8 = 63;

/// Items with rectangles, which can be added and removed one at a time.
///
/// The size of the buckets follows how close together the rectangles lie, so the index works
/// equally well in cells and in pixels.
#[derive(Clone)]
pub(crate) struct RectIndex<T> {
    /// The hash table. Its length is a power of two, or zero.
    slots: Vec<RectList<T>>,
    /// The levels that have any rectangles.
    levels: Vec<Level>,
    /// The width of a bucket on level 0.
    smallest_bucket: f32,
    count: usize,
    /// The count at which the size of the buckets was chosen.
    tuned_count: usize,
}

/// The two lowest bits of a tag say whether the bucket is its rectangle's first along x, and along
/// y.
const FIRST_ON_BOTH_AXES: u64 = 0b11;

impl<T> Entry<T> {
    /// Whether the entry is in its rectangle's first bucket. Each rectangle has exactly one such
    /// entry.
    fn is_first(&self) -> bool {
        self.tag & FIRST_ON_BOTH_AXES == FIRST_ON_BOTH_AXES
    }
}

#[derive(Clone, Copy)]
struct Level {
    number: u8,
    buckets_per_unit: f32,
    count: usize,
}

impl Level {
    /// The coordinates of the bucket under a point. They are never negative.
    #[inline]
    fn key_at(self, point: Vec2) -> IVec2 {
        // Counting from far below zero rounds down with no call to `floor`.
        const FURTHEST: f64 = (1 << 26) as f64;
        let key = (point * self.buckets_per_unit).as_dvec2() + FURTHEST;
        key.as_ivec2().clamp(IVec2::ZERO, IVec2::splat(1 << 27))
    }

    /// The tag of a bucket, which tells it from the others that share its slot.
    #[inline]
    fn tag(self, key: IVec2) -> u64 {
        (u64::from(self.number) << TAG_LEVEL_SHIFT)
            | ((key.y as u64) << TAG_Y_SHIFT)
            | ((key.x as u64) << TAG_X_SHIFT)
    }

    /// The keys of the buckets under an area.
    #[inline]
    fn keys(self, area: Rect) -> Bounds {
        Bounds::new(self.key_at(area.min), self.key_at(area.max))
    }

    /// The key of each bucket that a rectangle is in, and its tag there.
    fn buckets(self, rect: Rect) -> impl Iterator<Item = (IVec2, u64)> {
        let keys = self.keys(rect);
        keys.iter().map(move |key| (key, self.tag(key) | axes_on_which_first(key, keys)))
    }
}

/// The two lowest bits of a tag, for one of the buckets under a rectangle.
#[inline]
fn axes_on_which_first(key: IVec2, keys: Bounds) -> u64 {
    u64::from(key.cmpeq(keys.min).bitmask())
}

/// Whether two rectangles share a point. Their borders count.
#[inline]
pub(crate) fn rects_touch(a: Rect, b: Rect) -> bool {
    (a.min.cmple(b.max) & a.max.cmpge(b.min)).all()
}

/// Makes a rectangle finite. No level has buckets for an infinite one, so it would be put in
/// millions of them.
fn finite(Rect { min, max }: Rect) -> Rect {
    let limit = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(-LARGEST, LARGEST) };
    Rect { min: min.map(limit), max: max.map(limit) }
}

impl<T> Default for RectIndex<T> {
    fn default() -> Self {
        Self { slots: vec![], levels: vec![], smallest_bucket: 1.0, count: 0, tuned_count: 0 }
    }
}

impl<T: Copy + PartialEq> RectIndex<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn insert(&mut self, rect: Rect, item: T) {
        let rect = finite(rect);
        if self.count >= 2 * self.tuned_count {
            let mut all = self.take_all();
            all.push((rect, item));
            self.rebuild(all);
        } else {
            self.add(rect, item);
        }
    }

    /// Removes an item. `rect` must be the rectangle that it was inserted with.
    pub fn remove(&mut self, rect: Rect, item: T) {
        let rect = finite(rect);
        let level = self.count_on_level(rect, -1);
        for (key, tag) in level.buckets(rect) {
            let slot = self.slot_of(key);
            self.slots[slot].remove(tag, item);
        }
        if self.count < self.tuned_count / 4 || self.count == 0 {
            let all = self.take_all();
            self.rebuild(all);
        }
    }

    /// Whether `test` is true for any item whose rectangle touches `area` and passes `is_near`. No
    /// item is tested twice.
    #[inline]
    pub fn any(
        &self,
        area: Rect,
        is_near: impl Fn(Rect) -> bool,
        mut test: impl FnMut(T) -> bool,
    ) -> bool {
        for &level in &self.levels {
            let keys = level.keys(area);

            // For a huge area, a pass over the whole table is faster than looking up each bucket.
            if keys.size().as_i64vec2().element_product() > self.slots.len() as i64 {
                let is_wanted = |entry: &Entry<T>| {
                    entry.tag >> TAG_LEVEL_SHIFT == u64::from(level.number)
                        && entry.is_first()
                        && is_near(entry.rect)
                };
                if self.slots.iter().any(|slot| slot.any(area, is_wanted, &mut test)) {
                    return true;
                }
                continue;
            }

            for y in keys.min.y..keys.max.y + 1 {
                for x in keys.min.x..keys.max.x + 1 {
                    // On each axis, the first shared bucket is the rectangle's first or the area's.
                    let key = ivec2(x, y);
                    let first_of_area = axes_on_which_first(key, keys);
                    let wanted_tag = level.tag(key) | FIRST_ON_BOTH_AXES;
                    let is_wanted = |entry: &Entry<T>| {
                        ((entry.tag | first_of_area) == wanted_tag) & is_near(entry.rect)
                    };
                    if self.slots[self.slot_of(key)].any(area, is_wanted, &mut test) {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// Visits each item whose rectangle touches `area`, once, in no particular order.
    pub fn visit(&self, area: Rect, mut visit: impl FnMut(T)) {
        self.any(
            area,
            |_| true,
            |item| {
                visit(item);
                false
            },
        );
    }

    #[inline]
    fn slot_of(&self, key: IVec2) -> usize {
        // Only y is hashed, so that neighbours along x stay neighbours in memory.
        let row = (key.y as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        (row + key.x as u64) as usize & (self.slots.len() - 1)
    }

    /// Counts a rectangle that is added (1) or removed (-1), and returns its level.
    fn count_on_level(&mut self, rect: Rect, change: isize) -> Level {
        let index = self.find_or_add_level(rect);
        self.count = self.count.strict_add_signed(change);
        self.levels[index].count = self.levels[index].count.strict_add_signed(change);

        let level = self.levels[index];
        if level.count == 0 {
            self.levels.remove(index);
        }
        level
    }

    /// Returns the index in `levels` of the level that a rectangle belongs on.
    fn find_or_add_level(&mut self, rect: Rect) -> usize {
        let mut number = 0;
        let mut bucket = self.smallest_bucket;
        while rect.size().max_element() > 2.0 * bucket && number < HIGHEST_LEVEL {
            number += 1;
            bucket *= 4.0;
        }

        if let Some(index) = self.levels.iter().position(|level| level.number == number) {
            return index;
        }
        self.levels.push(Level { number, buckets_per_unit: bucket.recip(), count: 0 });
        self.levels.len() - 1
    }

    fn add(&mut self, rect: Rect, item: T) {
        let level = self.count_on_level(rect, 1);
        for (key, tag) in level.buckets(rect) {
            let slot = self.slot_of(key);
            self.slots[slot].push(Entry { rect, tag, item });
        }
    }

    /// Empties the index, and returns what it held.
    fn take_all(&mut self) -> Vec<(Rect, T)> {
        let slots = std::mem::take(self).slots;
        let entries = slots.iter().flat_map(RectList::iter);
        entries.filter(|entry| entry.is_first()).map(|entry| (entry.rect, entry.item)).collect()
    }

    /// Fills an empty index, with buckets that suit these rectangles.
    #[cold]
    fn rebuild(&mut self, all: Vec<(Rect, T)>) {
        if all.is_empty() {
            return;
        }
        self.smallest_bucket = choose_bucket_width(&all);
        self.tuned_count = all.len();
        self.slots.resize_with((all.len() / 3).next_power_of_two(), RectList::default);
        for (rect, item) in all {
            self.add(rect, item);
        }
    }
}

/// Starts at the median size of the rectangles, and widens the buckets until those in use hold
/// [`PER_BUCKET`] rectangles on average. `all` must not be empty.
fn choose_bucket_width<T>(all: &[(Rect, T)]) -> f32 {
    let mut sizes: Vec<_> = all.iter().map(|(rect, _)| rect.size().max_element()).collect();
    let (_, median_size, _) = sizes.select_nth_unstable_by(all.len() / 2, f32::total_cmp);

    let most_buckets = (all.len() / PER_BUCKET).max(4);
    let mut width = median_size.clamp(SMALLEST_BUCKET, LARGEST);
    while count_buckets_in_use(all, width) > most_buckets && width < LARGEST {
        width *= 1.5;
    }
    width
}

/// How many buckets of a width hold the first corner of a rectangle.
fn count_buckets_in_use<T>(all: &[(Rect, T)], width: f32) -> usize {
    let level = Level { number: 0, buckets_per_unit: width.recip(), count: 0 };
    let mut keys: Vec<_> = all.iter().map(|(rect, _)| level.key_at(rect.min).to_array()).collect();
    keys.sort_unstable();
    keys.dedup();
    keys.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(index: &RectIndex<usize>, area: Rect) -> Vec<usize> {
        let mut items = Vec::new();
        index.visit(area, |item| items.push(item));
        items.sort_unstable();
        items
    }

    #[test]
    fn each_rectangle_that_touches_is_found_once() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random_rect = || {
            let min = vec2(rng.f32(), rng.f32()) * 200.0 - 100.0;
            Rect { min, max: min + vec2(rng.f32(), rng.f32()) * rng.f32().powi(6) * 400.0 }
        };
        let rects: Vec<_> = (0..300).map(|_| random_rect()).collect();
        let mut index = RectIndex::default();
        for (item, &rect) in rects.iter().enumerate() {
            index.insert(rect, item);
        }
        for (item, &rect) in rects.iter().enumerate().skip(200) {
            index.remove(rect, item);
        }

        for _ in 0..200 {
            let area = random_rect();
            let expected: Vec<_> =
                (0..200).filter(|&item| rects_touch(rects[item], area)).collect();
            assert_eq!(found(&index, area), expected);
        }
    }

    #[test]
    fn an_infinite_rectangle_is_found_and_can_be_removed() {
        let everywhere = Rect { min: Vec2::NEG_INFINITY, max: Vec2::INFINITY };
        let mut index = RectIndex::default();
        index.insert(everywhere, 7);
        assert_eq!(found(&index, Rect::new(1.0, 1.0, 2.0, 2.0)), [7]);

        index.remove(everywhere, 7);
        assert!(index.is_empty());
    }
}
