//! Keeps large scenes from waiting on memory.

/// The size of a cache line on common processors, in bytes.
const CACHE_LINE: usize = 64;

/// Loads some values and drops them. In a loop this short the loads overlap, so what is needed next
/// comes into the cache many times as fast as it would one item at a time.
#[inline(always)]
pub(crate) fn warm_up(values: impl Iterator<Item = u64>) {
    std::hint::black_box(values.fold(0, |all, value| all ^ value));
}

/// Loads a whole slice into the cache, by reading one item in each cache line.
#[inline(always)]
pub(crate) fn warm_up_slice<T>(items: &[T], read: impl Fn(&T) -> u64) {
    let items_per_line = (CACHE_LINE / size_of::<T>()).max(1);
    warm_up(items.chunks(items_per_line).map(|line| read(&line[0])));
}
