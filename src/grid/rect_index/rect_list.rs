//! A short list of rectangles that is searched eight at a time.

use bevy::prelude::*;

use crate::grid::set_bits;

/// The number of entries in a [`Group`].
const LANES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub rect: Rect,
    /// A number that the list only stores and compares. The index uses it to tell buckets apart.
    pub tag: u64,
    pub item: T,
}

/// Eight entries, with one array for each side of their rectangles, so that one vector instruction
/// compares several. A lane that is not in use holds NaN, which touches nothing.
#[derive(Clone)]
struct Group<T> {
    min_x: [f32; LANES],
    min_y: [f32; LANES],
    max_x: [f32; LANES],
    max_y: [f32; LANES],
    /// The tag and the item of each entry.
    rest: [(u64, T); LANES],
}

impl<T: Copy> Group<T> {
    #[inline]
    fn get(&self, lane: usize) -> Entry<T> {
        let min = vec2(self.min_x[lane], self.min_y[lane]);
        let max = vec2(self.max_x[lane], self.max_y[lane]);
        let (tag, item) = self.rest[lane];
        Entry { rect: Rect { min, max }, tag, item }
    }

    fn set(&mut self, lane: usize, Entry { rect, tag, item }: Entry<T>) {
        self.min_x[lane] = rect.min.x;
        self.min_y[lane] = rect.min.y;
        self.max_x[lane] = rect.max.x;
        self.max_y[lane] = rect.max.y;
        self.rest[lane] = (tag, item);
    }

    /// A bit for each rectangle that touches `area`.
    #[inline(always)]
    fn touching(&self, area: Rect) -> u64 {
        let half = |start: usize| {
            let four = |side: &[f32; LANES]| Vec4::from_slice(&side[start..]);
            let is_before_end = four(&self.min_x).cmple(Vec4::splat(area.max.x))
                & four(&self.min_y).cmple(Vec4::splat(area.max.y));
            let is_after_start = four(&self.max_x).cmpge(Vec4::splat(area.min.x))
                & four(&self.max_y).cmpge(Vec4::splat(area.min.y));
            u64::from((is_before_end & is_after_start).bitmask()) << start
        };
        half(0) | half(4)
    }
}

#[derive(Clone)]
pub(super) struct RectList<T> {
    groups: Vec<Group<T>>,
    len: usize,
}

impl<T> Default for RectList<T> {
    fn default() -> Self {
        Self { groups: Vec::new(), len: 0 }
    }
}

impl<T: Copy + PartialEq> RectList<T> {
    #[inline]
    fn get(&self, index: usize) -> Entry<T> {
        self.groups[index / LANES].get(index % LANES)
    }

    fn set(&mut self, index: usize, entry: Entry<T>) {
        self.groups[index / LANES].set(index % LANES, entry);
    }

    pub fn iter(&self) -> impl Iterator<Item = Entry<T>> {
        (0..self.len).map(|index| self.get(index))
    }

    pub fn push(&mut self, entry: Entry<T>) {
        if self.len == self.groups.len() * LANES {
            // Most lists are short and there are many, so they grow more slowly than a `Vec` would.
            self.groups.reserve_exact(self.groups.len() / 4 + 1);
            let unused = [f32::NAN; LANES];
            self.groups.push(Group {
                min_x: unused,
                min_y: unused,
                max_x: unused,
                max_y: unused,
                rest: [(0, entry.item); LANES],
            });
        }
        self.set(self.len, entry);
        self.len += 1;
    }

    /// Removes one entry with this tag and item.
    pub fn remove(&mut self, tag: u64, item: T) {
        let mut all = self.groups.iter().flat_map(|group| &group.rest).take(self.len);
        let Some(index) = all.position(|&rest| rest == (tag, item)) else { return };

        // The last entry takes the place of the removed one.
        self.len -= 1;
        let last = self.get(self.len);
        self.set(index, last);
        self.set(self.len, Entry { rect: Rect { min: Vec2::NAN, max: Vec2::NAN }, ..last });
        self.groups.truncate(self.len.div_ceil(LANES));
    }

    /// Whether `test` is true for the item of any entry that touches `area` and passes `is_wanted`.
    #[inline(always)]
    pub fn any(
        &self,
        area: Rect,
        is_wanted: impl Fn(&Entry<T>) -> bool,
        test: &mut impl FnMut(T) -> bool,
    ) -> bool {
        // Which entries pass cannot be predicted, so each test leaves a mask and takes no branch.
        for groups in self.groups.chunks(64 / LANES) {
            let entry = |bit: i32| groups[bit as usize / LANES].get(bit as usize % LANES);

            let mut touching = 0;
            for group in groups.iter().rev() {
                touching = (touching << LANES) | group.touching(area);
            }
            let mut wanted = 0;
            for bit in set_bits(touching) {
                wanted |= u64::from(is_wanted(&entry(bit))) << bit;
            }
            if set_bits(wanted).any(|bit| test(entry(bit).item)) {
                return true;
            }
        }
        false
    }
}
