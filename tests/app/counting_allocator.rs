//! Counts what each thread allocates, so that tests running side by side do not disturb each other.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub allocations: u64,
    pub held: isize,
    /// The most that was held since the last call of [`Usage::now`].
    pub peak: isize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { allocations: 0, held: 0, peak: 0 }) };
}

impl Usage {
    pub fn now() -> Self {
        let usage = USAGE.get();
        USAGE.replace(Self { peak: usage.held, ..usage })
    }

    fn record(allocations: u64, bytes: isize) {
        let old = USAGE.get();
        let held = old.held + bytes;
        USAGE.set(Self {
            allocations: old.allocations + allocations,
            held,
            peak: old.peak.max(held),
        });
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes to the system allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Usage::record(1, layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        Usage::record(1, layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        Usage::record(1, size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        Usage::record(0, -(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}
