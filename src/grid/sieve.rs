//! A list for items that count only sometimes.

use std::ops::{Deref, DerefMut};

/// Whether an item counts is often a coin toss, and a branch on it would cost more than the work. So
/// each item is written, and only those that count make the list longer.
pub(crate) struct Sieve<T> {
    items: Vec<T>,
    length: usize,
}

/// The end of a [`Sieve`], with room for a known number of items.
pub(crate) struct SieveEnd<'a, T> {
    items: &'a mut [T],
    /// It is a copy, which a loop can keep in a register.
    length: usize,
    stored_length: &'a mut usize,
}

impl<T> Default for Sieve<T> {
    fn default() -> Self {
        Self { items: Vec::new(), length: 0 }
    }
}

impl<T: Copy + Default> Sieve<T> {
    /// Makes room for `count` more items.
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

    /// Clears it, and gives back its room if the last use needed little of it.
    pub fn clear_and_shrink(&mut self) {
        if self.items.len() > 4 * self.length + 4096 {
            self.items = Vec::new();
        }
        self.length = 0;
    }
}

impl<T> SieveEnd<'_, T> {
    #[inline(always)]
    pub fn push_if(&mut self, item: T, counts: bool) {
        self.items[self.length] = item;
        self.length += usize::from(counts);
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
