//! The scheduler. Woken workers join open forks until none wants help, and then go back to sleep.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use crate::back_to_back::{self, SPIN_BEFORE_SLEEP};
use crate::cost_estimator::CostEstimator;
use crate::costs::{Helpers, WAKE_FAN_OUT};
use crate::executor::Threads;
use crate::fork::{Fork, Panic};
use crate::fork_list::ForkList;
use crate::sync::{spin_until, thread, thread_local};
use crate::worker_states::WorkerStates;

/// A worker times only one in this many of the forks that find it awake, so that the estimates'
/// cache line rarely changes. The number is prime so that it does not fall in step with the loops
/// of a frame.
const FORKS_PER_SAMPLE: usize = 31;

thread_local! {
    /// The scheduler for which this thread is running a background task, if any.
    static BACKGROUND_OF: Cell<*const Scheduler> = const { Cell::new(ptr::null()) };
}

pub(crate) struct Scheduler {
    threads: Threads,
    workers: usize,
    pub(crate) open_forks: ForkList,
    pub(crate) worker_states: WorkerStates,
    estimator: CachePadded<CostEstimator>,
}

impl Scheduler {
    pub(crate) fn new(threads: Threads) -> Self {
        let (workers, estimator) = (threads.workers(), CostEstimator::new(Instant::now()).into());
        Self {
            threads,
            workers,
            open_forks: ForkList::default(),
            worker_states: WorkerStates::new(workers),
            estimator,
        }
    }

    pub(crate) fn threads(&self) -> &Threads {
        &self.threads
    }

    pub(crate) fn workers(&self) -> usize {
        self.workers
    }

    /// How many threads are worth using for `work`, up to `most`.
    pub(crate) fn threads_for(&self, work: Duration, most: usize) -> usize {
        if most == 1 || !back_to_back::could_be_shared(work) || self.is_in_background() {
            return 1;
        }
        let now = Instant::now();
        let helpers = Helpers { most: most - 1, awake: self.effectively_awake(work, now) };
        back_to_back::note_loop(work, now);
        self.estimator.costs(now).threads_for(work, helpers)
    }

    /// The least work for which a second thread is worth using, in a loop that is expected to take
    /// `work`.
    pub(crate) fn break_even(&self, work: Duration, now: Instant) -> Duration {
        self.estimator.costs(now).break_even(self.effectively_awake(work, now) > 0)
    }

    /// The number of workers that count as awake: those that are, or all of them if loops come back
    /// to back and so share the cost of a wake-up.
    fn effectively_awake(&self, work: Duration, now: Instant) -> usize {
        if back_to_back::is_back_to_back(work, now) {
            return self.workers;
        }
        match self.worker_states.asleep() {
            0 => self.workers,
            _ => self.worker_states.searching(),
        }
    }

    /// Runs a background task. A panic is caught here, because the host's pool might not survive
    /// it.
    pub(crate) fn run_in_background(&self, task: impl FnOnce()) {
        let _span = tracing::debug_span!("background").entered();
        let outer = BACKGROUND_OF.with(|scheduler| scheduler.replace(self));
        _ = panic::catch_unwind(AssertUnwindSafe(task));
        BACKGROUND_OF.with(|scheduler| scheduler.set(outer));
    }

    fn is_in_background(&self) -> bool {
        ptr::eq(BACKGROUND_OF.with(Cell::get), self)
    }

    /// Runs `work` on this thread, and on any thread that accepts an invitation. Returns when all
    /// those threads have left it.
    ///
    /// Each call of `work` must continue until all remaining work is certain to be done by other
    /// calls that are in progress.
    pub(crate) fn fork(self: &Arc<Self>, helpers: usize, work: &(dyn Fn(&Fork) + Sync)) {
        Fork::lend(work, |fork| {
            self.open_forks.add(fork);
            self.invite(fork, helpers);
            fork.enter();
            self.help_until_closed(fork);
            self.open_forks.remove(fork);
        });
    }

    /// Asks for more threads to join a fork. If the host's executor panics, the work goes on
    /// without them.
    pub(crate) fn invite(self: &Arc<Self>, fork: &Fork, helpers: usize) {
        if helpers > 0 && !self.is_in_background() {
            self.open_forks.invite(fork, helpers);
            fork.self_and_ancestors().for_each(|waiting| waiting.owner.unpark());
            self.wake_sleepers().unwrap_or_else(|panic| fork.fail(panic));
        }
    }

    /// Waits for a fork to close. Meanwhile the caller helps only with forks nested in its own,
    /// since any other could keep it busy for longer than its own work takes.
    fn help_until_closed(&self, fork: &Fork) {
        while !fork.try_close() {
            let generation = self.open_forks.generation();
            if let Some(nested) = self.open_forks.accept_invitation(|open| open.is_part_of(fork)) {
                nested.enter();
            } else if !spin_until(SPIN_BEFORE_SLEEP, || {
                fork.try_close() || self.open_forks.generation() != generation
            }) {
                thread::park();
            }
        }
    }

    /// The main loop of a woken worker, which returns when the worker goes back to sleep.
    fn worker_loop(self: &Arc<Self>, worker: usize) {
        let mut idle_since = None;
        loop {
            let generation = self.open_forks.generation();
            let is_sampled = generation.wrapping_add(worker).is_multiple_of(FORKS_PER_SAMPLE);
            if let Some(fork) = self.open_forks.accept_invitation(|_| true) {
                self.worker_states.begin_work();
                // A fork that opened before this worker became idle says nothing about the cost of
                // a handover.
                if idle_since.take().is_some_and(|since| is_sampled && since <= fork.opened) {
                    self.estimator.record_handover(fork.opened, Instant::now());
                }
                self.wake_sleepers().unwrap_or_else(|panic| fork.fail(panic));
                fork.enter();
                self.worker_states.end_work();
                continue;
            }
            idle_since = Some(Instant::now());
            if !spin_until(SPIN_BEFORE_SLEEP, || self.open_forks.generation() != generation) {
                self.worker_states.sleep(worker);
                // An invitation made just now may have counted on this worker being awake, so wake
                // one for it. This worker is in no fork, so a panic of the host has no caller to
                // reach.
                _ = self.wake_sleepers();
                return;
            }
        }
    }

    /// Wakes workers for the invitations that the workers already awake cannot take. It stops if
    /// the host's executor panics.
    fn wake_sleepers(self: &Arc<Self>) -> Result<(), Panic> {
        if self.worker_states.asleep() == 0 {
            return Ok(());
        }
        let wanted = self.open_forks.invitations();
        if wanted == 0 {
            return Ok(());
        }
        for _ in 0..wanted.saturating_sub(self.worker_states.searching()).min(WAKE_FAN_OUT) {
            let Some(worker) = self.worker_states.wake() else { break };
            let called = Instant::now();
            let call = WakeUp { scheduler: Some(Arc::clone(self)), worker, called };
            let spawn = || self.threads.spawn(worker, Box::new(move || call.run()));
            panic::catch_unwind(AssertUnwindSafe(spawn))?;
            self.estimator.record_wake(called, Instant::now());
        }
        Ok(())
    }
}

/// A request to wake a sleeping worker. If the host drops it without running it, whether or not in
/// a panic, the worker counts as asleep again and can be woken later.
struct WakeUp {
    /// This is `None` once the worker has started to run.
    scheduler: Option<Arc<Scheduler>>,
    worker: usize,
    called: Instant,
}

impl WakeUp {
    fn run(mut self) {
        if let Some(scheduler) = self.scheduler.take() {
            scheduler.estimator.record_arrival(self.called, Instant::now());
            scheduler.worker_loop(self.worker);
        }
    }
}

impl Drop for WakeUp {
    fn drop(&mut self) {
        if let Some(scheduler) = &self.scheduler {
            scheduler.worker_states.sleep(self.worker);
        }
    }
}
