//! Shares work out among the threads of Bevy's compute pool.
//!
//! A caller estimates its work in nanoseconds, and that decides how many threads are woken. The threads
//! take jobs from one shared iterator until it is empty.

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

/// With this many jobs for each, threads end together even if some items take much longer than others.
const JOBS_PER_THREAD: usize = 16;

/// Decides how many threads to use, and runs jobs on them.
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
        if !self.is_parallel {
            return 1;
        }
        let Some(pool) = ComputeTaskPool::try_get() else { return 1 };

        // The calling thread works too, if there is a core for it.
        let available = pool.thread_num() + usize::from(pool.thread_num() < self.cores);
        (work / WORTH_A_THREAD).clamp(1, available)
    }

    /// How many of `count` items to put in one job. `work` is the nanoseconds for all of them.
    pub fn items_per_job(&self, count: usize, work: usize) -> usize {
        let threads = self.count_for(work);
        let job_count = if threads > 1 { JOBS_PER_THREAD * threads } else { 1 };
        count.div_ceil(job_count).max(1)
    }

    /// Runs each job once. `work` is the nanoseconds for all jobs together.
    ///
    /// A job gets the buffers of whichever thread is free, so a result must not depend on which buffers
    /// it went into.
    pub fn run<Job, Buffers: Default + Send>(
        &self,
        work: usize,
        jobs: impl Iterator<Item = Job> + Send,
        buffers: &mut Vec<Buffers>,
        run: impl Fn(&mut Buffers, Job) + Sync,
    ) {
        let count = self.count_for(work);
        if buffers.len() < count {
            buffers.resize_with(count, default);
        }
        let (own, others) = buffers[..count].split_first_mut().expect("there is a thread");
        if others.is_empty() {
            jobs.for_each(|job| run(own, job));
            return;
        }

        let jobs = Mutex::new(jobs);
        // The lock is held only while a job is taken, and not while it runs.
        let next_job = || jobs.lock().ok()?.next();
        let busy = AtomicUsize::new(0);
        let run_jobs = |buffers: &mut Buffers| {
            let _busy = Busy::new(&busy);
            while let Some(job) = next_job() {
                run(buffers, job);
            }
        };

        ComputeTaskPool::get().scope(|scope| {
            for buffers in others {
                scope.spawn(async { run_jobs(buffers) });
            }
            run_jobs(own);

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

#[cfg(test)]
mod tests {
    use bevy::tasks::TaskPool;

    use super::*;

    #[test]
    fn little_work_is_one_job_on_one_thread() {
        ComputeTaskPool::get_or_init(TaskPool::default);
        let threads = Threads::new(true);
        assert_eq!(threads.count_for(2 * WORTH_A_THREAD - 1), 1);
        assert_eq!(threads.items_per_job(100, WORTH_A_THREAD), 100);
        assert_eq!(Threads::new(false).count_for(usize::MAX), 1);
    }

    #[test]
    fn each_job_runs_once() {
        ComputeTaskPool::get_or_init(TaskPool::default);
        let mut buffers: Vec<Vec<u32>> = Vec::new();
        Threads::new(true).run(usize::MAX, 0..1000, &mut buffers, Vec::push);

        let mut done = buffers.concat();
        done.sort_unstable();
        assert!(done.into_iter().eq(0..1000));
    }
}
