//! Shares work out among the threads of Bevy's compute pool.

use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering},
};

use bevy::{
    prelude::*,
    tasks::{ComputeTaskPool, available_parallelism},
};

/// With less work than this for each, in nanoseconds, waking a thread costs more than it saves.
const WORTH_A_THREAD: usize = 60_000;

#[derive(Resource)]
pub(crate) struct Threads {
    is_parallel: bool,
    cores: usize,
}

impl Threads {
    pub fn new(is_parallel: bool) -> Self {
        Self { is_parallel, cores: available_parallelism() }
    }

    /// How many threads share work that takes about this many nanoseconds.
    pub fn count_for(&self, work: usize) -> usize {
        let Some(pool) = ComputeTaskPool::try_get().filter(|_| self.is_parallel) else { return 1 };
        // The calling thread works too, if there is a core for it.
        let available = pool.thread_num() + usize::from(pool.thread_num() < self.cores);
        (work / WORTH_A_THREAD).clamp(1, available)
    }

    /// How many of `count` items make one job. Jobs are short, so that threads end together even
    /// where some items take much longer than others.
    pub fn share_of(&self, count: usize, work: usize) -> usize {
        let threads = self.count_for(work);
        count.div_ceil(if threads > 1 { 16 * threads } else { 1 }).max(1)
    }

    /// Does each job once, with the buffers of whichever thread is free. So a result must not depend
    /// on which buffers it went into. `work` is as for [`Self::count_for`], for all jobs together.
    pub fn run<Job, Buffers: Default + Send>(
        &self,
        work: usize,
        jobs: impl Iterator<Item = Job> + Send,
        buffers: &mut Vec<Buffers>,
        run: impl Fn(&mut Buffers, Job) + Sync,
    ) {
        let count = self.count_for(work);
        buffers.resize_with(buffers.len().max(count), default);
        let (own, others) = buffers[..count].split_first_mut().expect("there is a thread");
        if others.is_empty() {
            return jobs.for_each(|job| run(own, job));
        }
        let jobs = Mutex::new(jobs);
        let busy = AtomicUsize::new(0);
        let work = |buffers: &mut Buffers| {
            let _busy = Busy::new(&busy);
            let next = || jobs.lock().ok()?.next();
            std::iter::from_fn(next).for_each(|job| run(buffers, job));
        };
        ComputeTaskPool::get().scope(|scope| {
            others.iter_mut().for_each(|buffers| scope.spawn(async { work(buffers) }));
            work(own);
            // The last jobs end sooner than this thread would wake from a sleep.
            while busy.load(Ordering::Relaxed) > 0 {
                std::thread::yield_now();
            }
        });
    }
}

/// Counts a thread as busy until it is done, or panics.
struct Busy<'a>(&'a AtomicUsize);

impl<'a> Busy<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
