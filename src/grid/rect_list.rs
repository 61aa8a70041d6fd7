//! A short list of rectangles that is searched eight at a time.

use bevy::prelude::*;

use super::set_bits;

const LANES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub rect: Rect,
    /// It is for the list's owner.
    pub tag: u64,
    pub item: T,
}

/// Each side of its rectangles lies together, so that one vector instruction compares several. The
/// lanes that are not in use hold a rectangle that touches nothing.
#[derive(Clone)]
struct Group<T> {
    min_x: [f32; LANES],
    min_y: [f32; LANES],
    max_x: [f32; LANES],
    max_y: [f32; LANES],
    rest: [(u64, T); LANES],
}

impl<T: Copy> Group<T> {
    #[inline]
    fn get(&self, lane: usize) -> Entry<T> {
        let min = vec2(self.min_x[lane], self.min_y[lane]);
        let max = vec2(self.max_x[lane], self.max_y[lane]);
        Entry { rect: Rect { min, max }, tag: self.rest[lane].0, item: self.rest[lane].1 }
    }

    fn set(&mut self, lane: usize, Entry { rect, tag, item }: Entry<T>) {
        (self.min_x[lane], self.min_y[lane]) = rect.min.into();
        (self.max_x[lane], self.max_y[lane]) = rect.max.into();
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
            let [min_x, min_y, max_x, max_y] = [[f32::NAN; LANES]; 4];
            self.groups.reserve_exact(self.groups.len() / 4 + 1);
            self.groups.push(Group { min_x, min_y, max_x, max_y, rest: [(0, entry.item); LANES] });
        }
        self.set(self.len, entry);
        self.len += 1;
    }

    /// Removes one entry with this tag and item.
    pub fn remove(&mut self, tag: u64, item: T) {
        let mut all = self.groups.iter().flat_map(|group| &group.rest).take(self.len);
        let Some(index) = all.position(|&rest| rest == (tag, item)) else { return };
        self.len -= 1;
        let last = self.get(self.len);
        self.set(index, last);
        self.set(self.len, Entry { rect: Rect { min: Vec2::NAN, max: Vec2::NAN }, ..last });
        self.groups.truncate(self.len.div_ceil(LANES));
    }

    /// Tries the items that touch `area` and are wanted, until one passes.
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
            let touching =
                groups.iter().rev().fold(0, |mask, group| mask << LANES | group.touching(area));
            let wanted = set_bits(touching)
                .fold(0, |mask, bit| mask | u64::from(is_wanted(&entry(bit))) << bit);
            if set_bits(wanted).any(|bit| test(entry(bit).item)) {
                return true;
            }
        }
        false
    }
}
