//! Where threads come from: pools of our own, or the host's.

use std::sync::{Arc, OnceLock};
use std::{mem, thread};

use bevy_tasks::{TaskPool, TaskPoolBuilder};

/// Any item may run on the main thread or on a worker, so workers get as much stack as a main
/// thread.
const STACK_BYTES: usize = 8 << 20;

/// Work handed to an [`Executor`].
pub type Task = Box<dyn FnOnce() + Send>;

/// The host's thread pools, for [`Jobs::with_executor`](crate::Jobs::with_executor).
///
/// ```
/// use farfield_jobs::{Executor, Jobs, Task};
///
/// struct ThreadPerTask;
///
/// impl Executor for ThreadPerTask {
///     fn workers(&self) -> usize {
///         3
///     }
///     fn spawn(&self, task: Task) {
///         std::thread::spawn(task); // or `rayon::spawn(task)`
///     }
///     fn spawn_background(&self, task: Task) {
///         std::thread::spawn(task);
///     }
/// }
///
/// assert_eq!(Jobs::with_executor(ThreadPerTask).map(&[1, 2], |n| n + 1), [2, 3]);
/// ```
pub trait Executor: Send + Sync + 'static {
    /// How many threads may help a loop's caller. This is called only once.
    fn workers(&self) -> usize;

    /// Runs a task that helps with loops until there are none. It may start late: no loop waits
    /// for a task that has not started.
    ///
    /// If this method panics, the loop or graph is finished with the threads that it has, and the
    /// panic then reaches its caller. If a task is dropped without having run, a new one is spawned
    /// when it is needed.
    fn spawn(&self, task: Task);

    /// Runs a task that may block, on a thread that the frame does not need.
    fn spawn_background(&self, task: Task);
}

pub(crate) enum Threads {
    Own(Pools),
    Host(Box<dyn Executor>),
}

impl Threads {
    pub(crate) fn workers(&self) -> usize {
        match self {
            Self::Own(pools) => pools.workers.len(),
            Self::Host(executor) => executor.workers(),
        }
    }

    pub(crate) fn spawn(&self, worker: usize, task: Task) {
        match self {
            Self::Own(pools) => pools.workers[worker].spawn(async { task() }).detach(),
            Self::Host(executor) => executor.spawn(task),
        }
    }

    pub(crate) fn spawn_background(&self, task: Task) {
        match self {
            Self::Own(pools) => pools.background().spawn(async { task() }).detach(),
            Self::Host(executor) => executor.spawn_background(task),
        }
    }
}

pub(crate) struct Pools {
    /// A pool of one thread for each worker. A shared pool wakes its threads in a chain, each
    /// waking the next, which on many cores takes longer than the loop.
    workers: Vec<TaskPool>,
    background: OnceLock<TaskPool>,
}

impl Pools {
    pub(crate) fn new(workers: usize, setup: impl Fn(usize) + Send + Sync + 'static) -> Self {
        let setup = Arc::new(setup);
        let worker = |number| {
            let setup = Arc::clone(&setup);
            pool(format!("worker {number}"), 1).on_thread_spawn(move || setup(number)).build()
        };
        Self { workers: (1..=workers).map(worker).collect(), background: OnceLock::new() }
    }

    fn background(&self) -> &TaskPool {
        // These threads mostly wait for I/O. With only four, a disk that takes 5 ms a request would
        // be idle half the time.
        let threads = (self.workers.len() / 2).clamp(8, 16);
        self.background.get_or_init(|| pool("background".into(), threads).build())
    }
}

impl Drop for Pools {
    fn drop(&mut self) {
        // Dropping a pool joins its threads, and the current thread may be one of them.
        let pools = (mem::take(&mut self.workers), self.background.take());
        if !pools.0.is_empty() || pools.1.is_some() {
            thread::spawn(move || drop(pools));
        }
    }
}

fn pool(name: String, threads: usize) -> TaskPoolBuilder {
    TaskPoolBuilder::new().thread_name(name).num_threads(threads).stack_size(STACK_BYTES)
}
