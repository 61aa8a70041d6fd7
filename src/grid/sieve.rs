//! A list that a hot loop can filter into with no branch.
//!
//! Whether an item is kept often cannot be predicted, and a branch on that would cost more than the
//! work. So each item is written, but only one that is kept makes the list longer:
//!
//! ```text
//! push_if(a, true)     [a]
//! push_if(b, false)    [a] b      b lies past the end,
//! push_if(c, true)     [a  c]     and c overwrites it.
//! ```

use std::ops::{Deref, DerefMut};

/// A list of the items that were kept. It dereferences to a slice of them.
pub(crate) struct Sieve<T> {
    /// The first `length` items are the list, and the rest is room to write in.
    items: Vec<T>,
    length: usize,
}

/// The end of a [`Sieve`], with room for a known number of items. Dropping it updates the sieve.
pub(crate) struct SieveEnd<'a, T> {
    items: &'a mut [T],
    /// A copy of `stored_length`, which a loop can keep in a register.
    length: usize,
    stored_length: &'a mut usize,
}

impl<T> Default for Sieve<T> {
    fn default() -> Self {
        Self { items: Vec::new(), length: 0 }
    }
}

impl<T: Copy + Default> Sieve<T> {
    /// Makes room for `count` more calls of [`SieveEnd::push_if`].
    #[inline(always)]
    pub fn with_room(&mut self, count: usize) -> SieveEnd<'_, T> {
        if self.items.len() < self.length + count {
            self.grow(count);
        }
        SieveEnd { items: &mut self.items, length: self.length, stored_length: &mut self.length }
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.items.resize(self.length + self.length / 2 + count, T::default());
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.with_room(1).push_if(item, true);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.length = 0;
    }

    /// Clears the list, and frees its memory if the last use needed little of that.
    pub fn clear_and_shrink(&mut self) {
        if self.items.len() > 4 * self.length + 4096 {
            self.items = Vec::new();
        }
        self.length = 0;
    }
}

impl<T> SieveEnd<'_, T> {
    #[inline(always)]
    pub fn push_if(&mut self, item: T, is_kept: bool) {
        self.items[self.length] = item;
        self.length += usize::from(is_kept);
    }
}

impl<T> Drop for SieveEnd<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.stored_length = self.length;
    }
}

impl<T> Deref for Sieve<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[..self.length]
    }
}

impl<T> DerefMut for Sieve<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.length]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_items_that_count_are_listed() {
        let mut sieve = Sieve::default();
        sieve.push(20);
        sieve.push(21);
        let mut end = sieve.with_room(6);
        for number in 0..6 {
            end.push_if(number, number % 2 == 0);
        }
        drop(end);
        assert_eq!(*sieve, [20, 21, 0, 2, 4]);
    }
}
