//! The scheduler: a board of open forks, and workers that serve it and then go back to sleep.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};
use std::{hint, ptr, thread};

use parking_lot::{Mutex, RwLock};

use crate::executor::Threads;
use crate::fork::Fork;

/// How long a thread with nothing to do stays awake. About the cost of waking it, so the loops of
/// one frame find their workers ready, and the gap between frames finds them asleep.
const LINGER: Duration = Duration::from_micros(100);

/// How many sleepers one thread wakes. Each of those does the same, so that the caller pays for
/// two system calls however many cores there are.
const WAKE_FAN_OUT: usize = 2;

thread_local! {
    /// The team for which this thread is running a background task.
    static BACKGROUND_OF: Cell<*const Team> = const { Cell::new(ptr::null()) };
}

pub(crate) struct Team {
    threads: Threads,
    workers: usize,
    board: RwLock<Vec<Arc<Fork>>>,
    /// Changes with every invitation, so that lingering threads can watch it without a lock.
    news: AtomicUsize,
    /// Workers that are awake or waking, and have no work.
    searching: AtomicUsize,
    /// A stack, so that the workers with the warmest caches are woken first.
    sleepers: Mutex<Vec<usize>>,
}

impl Team {
    pub(crate) fn new(threads: Threads) -> Self {
        let workers = threads.workers();
        Self {
            threads,
            workers,
            board: RwLock::default(),
            news: AtomicUsize::new(0),
            searching: AtomicUsize::new(0),
            sleepers: Mutex::new((0..workers).rev().collect()),
        }
    }

    pub(crate) fn threads(&self) -> &Threads {
        &self.threads
    }

    pub(crate) fn workers(&self) -> usize {
        self.workers
    }

    /// Keeps a panic from the host's pool, which might not survive it.
    pub(crate) fn run_in_background(&self, task: impl FnOnce()) {
        let _span = tracing::debug_span!("background").entered();
        let outer = BACKGROUND_OF.replace(self);
        _ = panic::catch_unwind(AssertUnwindSafe(task));
        BACKGROUND_OF.set(outer);
    }

    /// Runs `work` here, and on any thread that accepts an invitation. Returns when all have left.
    ///
    /// A call of `work` must leave nothing undone that no other call in progress will do.
    pub(crate) fn fork(self: &Arc<Self>, helpers: usize, work: &(dyn Fn(&Fork) + Sync)) {
        Fork::lend(work, |fork| {
            self.board.write().push(Arc::clone(fork));
            self.invite(fork, helpers);
            fork.enter();
            self.help_until_closed(fork);
            self.board.write().retain(|open| !Arc::ptr_eq(open, fork));
        });
    }

    /// Asks for more threads on a fork.
    pub(crate) fn invite(self: &Arc<Self>, fork: &Fork, helpers: usize) {
        if helpers > 0 && !ptr::eq(BACKGROUND_OF.get(), &**self) {
            fork.invitations.fetch_add(helpers, SeqCst);
            self.news.fetch_add(1, SeqCst);
            fork.lineage().for_each(|waiting| waiting.owner.unpark());
            self.wake_sleepers();
        }
    }

    /// A waiting caller helps only with work nested in its own. Anything else could hold it for
    /// longer than its own work takes.
    fn help_until_closed(self: &Arc<Self>, fork: &Fork) {
        while !fork.try_close() {
            let news = self.news.load(SeqCst);
            if let Some(nested) = self.accept(|open| open.is_part_of(fork)) {
                nested.enter();
            } else if !linger(|| fork.try_close() || self.news.load(Relaxed) != news) {
                thread::park();
            }
        }
    }

    /// The task of a woken worker.
    fn serve(self: &Arc<Self>, worker: usize) {
        loop {
            let news = self.news.load(SeqCst);
            if let Some(fork) = self.accept(|_| true) {
                self.searching.fetch_sub(1, SeqCst);
                self.wake_sleepers();
                fork.enter();
                self.searching.fetch_add(1, SeqCst);
            } else if !linger(|| self.news.load(Relaxed) != news) {
                self.sleepers.lock().push(worker);
                self.searching.fetch_sub(1, SeqCst);
                // An invitation of the last moment counted on this worker.
                return self.wake_sleepers();
            }
        }
    }

    /// Takes an invitation of the oldest fork that has one: outer loops hold the most work.
    fn accept(&self, suits: impl Fn(&Fork) -> bool) -> Option<Arc<Fork>> {
        let invited = |fork: &Fork| {
            fork.invitations.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok()
        };
        self.board.read().iter().find(|fork| suits(fork) && invited(fork)).cloned()
    }

    fn wake_sleepers(self: &Arc<Self>) {
        let wanted: usize = self.board.read().iter().map(|f| f.invitations.load(SeqCst)).sum();
        for _ in 0..wanted.saturating_sub(self.searching.load(SeqCst)).min(WAKE_FAN_OUT) {
            let Some(worker) = self.sleepers.lock().pop() else { return };
            self.searching.fetch_add(1, SeqCst);
            let team = Arc::clone(self);
            self.threads.spawn(worker, Box::new(move || team.serve(worker)));
        }
    }
}

/// Spins until `ready`, or gives up after [`LINGER`].
fn linger(ready: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < LINGER {
        for _ in 0..64 {
            if ready() {
                return true;
            }
            hint::spin_loop();
        }
        // The thread that we wait for may be queued on this very core.
        thread::yield_now();
    }
    false
}
