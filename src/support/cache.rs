//! Keeps large scenes from waiting on memory.

/// Loads some values and drops them. In a loop this short the loads overlap, so what is needed next
/// comes into the cache many times as fast as it would one item at a time.
#[inline(always)]
pub(crate) fn warm_up(values: impl Iterator<Item = u64>) {
    std::hint::black_box(values.fold(0, |all, value| all ^ value));
}

/// The same for all of a slice, of which it reads one item in each cache line.
#[inline(always)]
pub(crate) fn warm_up_slice<T>(items: &[T], read: impl Fn(&T) -> u64) {
    warm_up(items.chunks((64 / size_of::<T>()).max(1)).map(|line| read(&line[0])));
}
