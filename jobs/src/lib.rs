//! Parallel loops, job graphs and background work for programs that run at a frame rate.
//!
//! ```
//! let jobs = farfield_jobs::Jobs::default();
//! let squares = jobs.map(&[1, 2, 3], |side| side * side);
//! assert_eq!(squares, [1, 4, 9]);
//! ```
//!
//! The calling thread starts on a loop at once and invites workers to help. It waits only for
//! workers that have taken items, never for one that is asleep or busy elsewhere. So loops nest to
//! any depth without deadlock, and a loop that ends before help arrives costs one wake-up call. If
//! a loop of many items was too short to be worth another thread, it runs inline the next time.

mod back_to_back;
mod cost_estimator;
mod costs;
mod executor;
mod fork;
mod fork_list;
mod graph;
#[cfg(test)]
mod interleaving_tests;
mod loop_history;
mod loops;
mod scheduler;
mod shares;
mod sync;
mod worker_states;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

pub use executor::{Executor, Task};
use executor::{Pools, Threads};
pub use graph::{Graph, GraphError, GraphRun, JobId};
use scheduler::Scheduler;

/// A handle to worker threads. Clones share the threads, which end soon after the last clone is
/// dropped and the last background task has ended.
///
/// A panic in a loop or a graph reaches its caller, once the items already begun have ended. Other
/// items may be skipped. The workers stay usable.
#[derive(Clone)]
pub struct Jobs {
    scheduler: Arc<Scheduler>,
    min_batch: usize,
    max_threads: usize,
}

impl Jobs {
    /// Runs loops on `threads` threads, of which the caller is one. Zero counts as one.
    pub fn new(threads: usize) -> Self {
        Self::with_setup(threads, |_| {})
    }

    /// Like [`new`](Self::new), but each worker first calls `setup` with its number, counted from
    /// 1. Use `setup` to set a worker's affinity or priority.
    pub fn with_setup(threads: usize, setup: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self::on(Threads::Own(Pools::new(threads.saturating_sub(1), setup)))
    }

    /// Runs everything on the host's threads, and creates none.
    pub fn with_executor(executor: impl Executor) -> Self {
        Self::on(Threads::Host(Box::new(executor)))
    }

    fn on(threads: Threads) -> Self {
        Self { scheduler: Arc::new(Scheduler::new(threads)), min_batch: 1, max_threads: usize::MAX }
    }

    /// Returns a handle to the same workers, whose loops give each thread at least `items` items.
    /// Use it when items are so cheap that fewer are not worth another thread.
    ///
    /// A loop shorter than two such batches runs inline and wakes nobody. The default is 1. Aim
    /// for batches of some tens of microseconds.
    #[must_use]
    pub fn with_min_batch(&self, items: usize) -> Self {
        Self { min_batch: items.max(1), ..self.clone() }
    }

    /// Returns a handle to the same workers, whose loops use no more than `threads` threads,
    /// including the caller. Zero counts as one.
    #[must_use]
    pub fn with_max_threads(&self, threads: usize) -> Self {
        Self { max_threads: threads.max(1), ..self.clone() }
    }

    /// The most threads that work on one loop, the caller included.
    pub fn threads(&self) -> usize {
        self.max_threads.min(self.scheduler.workers() + 1)
    }

    /// How many threads are worth using for a loop whose items take `work` in all on one thread.
    /// The result is from 1 to [`threads`](Self::threads), and is 1 in a background task.
    ///
    /// The answer is based on what forks and wake-ups have recently cost on this machine. A
    /// sleeping worker counts only if it would arrive in time to repay its wake-up, unless this
    /// thread's loops come back to back. Call this once for each loop, just before it: a second
    /// call counts as a second loop.
    ///
    /// ```
    /// # let (jobs, mut units) = (farfield_jobs::Jobs::default(), vec![0; 5000]);
    /// let work = std::time::Duration::from_nanos(40) * units.len() as u32;
    /// jobs.with_max_threads(jobs.threads_for(work)).for_each_mut(&mut units, |_, age| *age += 1);
    /// ```
    pub fn threads_for(&self, work: Duration) -> usize {
        self.scheduler.threads_for(work, self.threads())
    }

    /// Runs slow work, such as reading and decoding, on threads that no loop or graph waits for.
    ///
    /// The task runs even if every handle is dropped first. A panic ends that task alone. Its own
    /// loops and graphs run inline, so that it never takes a worker from a frame.
    pub fn spawn_background(&self, task: impl FnOnce() + Send + 'static) {
        let scheduler = Arc::clone(&self.scheduler);
        self.scheduler
            .threads()
            .spawn_background(Box::new(move || scheduler.run_in_background(task)));
    }
}

impl Default for Jobs {
    /// Uses as many threads as the machine makes available to this process.
    fn default() -> Self {
        Self::new(std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }
}

impl fmt::Debug for Jobs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Jobs").field("threads", &self.threads()).finish_non_exhaustive()
    }
}
