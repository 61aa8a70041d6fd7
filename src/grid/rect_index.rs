//! Finds the rectangles near a place, however many there are and whatever their sizes.

use bevy::prelude::*;

use super::{
    Bounds,
    rect_list::{Entry, RectList},
};

/// How many rectangles a bucket should hold. Fewer waste look-ups, and more waste comparisons.
const PER_BUCKET: usize = 8;

/// Grid of buckets in one hash table. Each *level* has buckets four times as wide as the last.
///
/// A rectangle is on the lowest level at which it is at most two buckets wide, and there in each
/// bucket that it touches. The smallest buckets follow how close together the rectangles lie, so
/// the index works alike in tiles and in pixels.
#[derive(Clone)]
pub(crate) struct RectIndex<T> {
    /// Its length is a power of two, or zero. Buckets that share a slot are told apart by tag.
    slots: Vec<RectList<T>>,
    levels: Vec<Level>,
    smallest_bucket: f32,
    count: usize,
    /// The count at which the size of the buckets was chosen.
    tuned_count: usize,
}

/// The two lowest bits of a tag say along which axes it is its rectangle's first bucket.
const FIRST_ON_BOTH_AXES: u64 = 0b11;

impl<T> Entry<T> {
    /// Each rectangle has one such entry.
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
    #[inline]
    fn key_at(self, point: Vec2) -> IVec2 {
        // Counting from far below zero rounds down with no call to `floor`.
        const FURTHEST: f64 = (1 << 26) as f64;
        let key = (point * self.buckets_per_unit).as_dvec2() + FURTHEST;
        key.as_ivec2().clamp(IVec2::ZERO, IVec2::splat(1 << 27))
    }

    /// Tells a bucket from the others that share its slot.
    #[inline]
    fn tag(self, key: IVec2) -> u64 {
        (u64::from(self.number) << 58) | (key.y as u64) << 30 | (key.x as u64) << 2
    }

    #[inline]
    fn keys(self, area: Rect) -> Bounds {
        Bounds::new(self.key_at(area.min), self.key_at(area.max))
    }

    /// The key of each bucket that a rectangle is in, and its tag there.
    fn buckets(self, rect: Rect) -> impl Iterator<Item = (IVec2, u64)> {
        let keys = self.keys(rect);
        keys.iter().map(move |key| (key, self.tag(key) | u64::from(key.cmpeq(keys.min).bitmask())))
    }
}

#[inline]
pub(crate) fn rects_touch(a: Rect, b: Rect) -> bool {
    (a.min.cmple(b.max) & a.max.cmpge(b.min)).all()
}

/// No level has buckets for an infinite rectangle, so it would be put in millions of them.
fn finite(Rect { min, max }: Rect) -> Rect {
    let limit = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(-1e30, 1e30) };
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

    /// `rect` is the one that the item was inserted with.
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

    /// Tries each item whose rectangle touches `area` and `is_near`, once, until one passes.
    #[inline]
    pub fn any(
        &self,
        area: Rect,
        is_near: impl Fn(Rect) -> bool,
        mut test: impl FnMut(T) -> bool,
    ) -> bool {
        for &level in &self.levels {
            let keys = level.keys(area);
            if keys.size().as_i64vec2().element_product() > self.slots.len() as i64 {
                let is_wanted = |entry: &Entry<T>| {
                    entry.tag >> 58 == u64::from(level.number)
                        && entry.is_first()
                        && is_near(entry.rect)
                };
                if self.slots.iter().any(|slot| slot.any(area, is_wanted, &mut test)) {
                    return true;
                }
                continue;
            }
            for y in keys.min.y..keys.max.y + 1 {
                for key in (keys.min.x..keys.max.x + 1).map(|x| ivec2(x, y)) {
                    // A rectangle counts in the first bucket that it shares with the area.
                    let is_first = u64::from(key.cmpeq(keys.min).bitmask());
                    let wanted = level.tag(key) | FIRST_ON_BOTH_AXES;
                    let is_wanted =
                        |entry: &Entry<T>| (entry.tag | is_first == wanted) & is_near(entry.rect);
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
        // Neighbours along x stay neighbours in memory.
        let row = (key.y as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        (row + key.x as u64) as usize & (self.slots.len() - 1)
    }

    /// Counts a rectangle that comes or goes, and gives its level.
    fn count_on_level(&mut self, rect: Rect, change: isize) -> Level {
        let mut number = 0;
        let mut bucket = self.smallest_bucket;
        while rect.size().max_element() > 2.0 * bucket && number < 63 {
            (number, bucket) = (number + 1, bucket * 4.0);
        }
        let found = self.levels.iter().position(|level| level.number == number);
        let index = found.unwrap_or_else(|| {
            self.levels.push(Level { number, buckets_per_unit: bucket.recip(), count: 0 });
            self.levels.len() - 1
        });
        self.count = self.count.strict_add_signed(change);
        self.levels[index].count = self.levels[index].count.strict_add_signed(change);
        if self.levels[index].count == 0 { self.levels.remove(index) } else { self.levels[index] }
    }

    fn add(&mut self, rect: Rect, item: T) {
        let level = self.count_on_level(rect, 1);
        for (key, tag) in level.buckets(rect) {
            let slot = self.slot_of(key);
            self.slots[slot].push(Entry { rect, tag, item });
        }
    }

    fn take_all(&mut self) -> Vec<(Rect, T)> {
        let entries = std::mem::take(self).slots;
        let entries = entries.iter().flat_map(RectList::iter);
        entries.filter(|entry| entry.is_first()).map(|entry| (entry.rect, entry.item)).collect()
    }

    /// Fills an empty index, with buckets that suit these rectangles.
    #[cold]
    fn rebuild(&mut self, all: Vec<(Rect, T)>) {
        if all.is_empty() {
            return;
        }
        let mut sizes: Vec<_> = all.iter().map(|(rect, _)| rect.size().max_element()).collect();
        let usual_size = *sizes.select_nth_unstable_by(all.len() / 2, f32::total_cmp).1;
        let occupied_buckets = |bucket: f32| {
            let level = Level { number: 0, buckets_per_unit: bucket.recip(), count: 0 };
            let mut keys: Vec<_> =
                all.iter().map(|entry| level.key_at(entry.0.min).to_array()).collect();
            keys.sort_unstable();
            keys.dedup();
            keys.len()
        };
        let mut bucket = usual_size.clamp(1e-3, 1e30);
        while occupied_buckets(bucket) > (all.len() / PER_BUCKET).max(4) && bucket < 1e30 {
            bucket *= 1.5;
        }
        (self.smallest_bucket, self.tuned_count) = (bucket, all.len());
        self.slots.resize_with((all.len() / 3).next_power_of_two(), RectList::default);
        all.into_iter().for_each(|(rect, item)| self.add(rect, item));
    }
}
