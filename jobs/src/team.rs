//! The scheduler: workers that serve the board of open forks, and then go back to sleep.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use crate::board::Board;
use crate::costs::{Helpers, WAKE_FAN_OUT};
use crate::executor::Threads;
use crate::fork::{Fork, Panic};
use crate::meter::Meter;
use crate::rhythm::{self, LINGER};
use crate::roster::Roster;
use crate::sync::{spin_until, thread, thread_local};

/// A worker times one in so many of the forks that find it awake, so that the estimates' cache line
/// rarely changes. A prime does not fall in step with the loops of a frame.
const FORKS_PER_SAMPLE: usize = 31;

thread_local! {
    /// The team for which this thread is running a background task.
    static BACKGROUND_OF: Cell<*const Team> = const { Cell::new(ptr::null()) };
}

pub(crate) struct Team {
    threads: Threads,
    workers: usize,
    pub(crate) board: Board,
    pub(crate) roster: Roster,
    meter: CachePadded<Meter>,
}

impl Team {
    pub(crate) fn new(threads: Threads) -> Self {
        let (workers, meter) = (threads.workers(), Meter::new(Instant::now()).into());
        Self { threads, workers, board: Board::default(), roster: Roster::new(workers), meter }
    }

    pub(crate) fn threads(&self) -> &Threads {
        &self.threads
    }

    pub(crate) fn workers(&self) -> usize {
        self.workers
    }

    /// How many threads pay for `work`, up to `most`.
    pub(crate) fn threads_for(&self, work: Duration, most: usize) -> usize {
        if most == 1 || !rhythm::could_be_shared(work) || self.is_in_background() {
            return 1;
        }
        let now = Instant::now();
        let helpers = Helpers { most: most - 1, awake: self.as_good_as_awake(work, now) };
        rhythm::note_loop(work, now);
        self.meter.costs(now).threads_for(work, helpers)
    }

    /// The least work for which a second thread pays, in a loop that is expected to take `work`.
    pub(crate) fn break_even(&self, work: Duration, now: Instant) -> Duration {
        self.meter.costs(now).break_even(self.as_good_as_awake(work, now) > 0)
    }

    /// The workers that a loop can invite without paying for a wake-up all by itself.
    fn as_good_as_awake(&self, work: Duration, now: Instant) -> usize {
        if rhythm::is_back_to_back(work, now) {
            return self.workers;
        }
        match self.roster.asleep() {
            0 => self.workers,
            _ => self.roster.searching(),
        }
    }

    /// Keeps a panic from the host's pool, which might not survive it.
    pub(crate) fn run_in_background(&self, task: impl FnOnce()) {
        let _span = tracing::debug_span!("background").entered();
        let outer = BACKGROUND_OF.with(|team| team.replace(self));
        _ = panic::catch_unwind(AssertUnwindSafe(task));
        BACKGROUND_OF.with(|team| team.set(outer));
    }

    fn is_in_background(&self) -> bool {
        ptr::eq(BACKGROUND_OF.with(Cell::get), self)
    }

    /// Runs `work` here, and on any thread that accepts an invitation. Returns when all have left.
    ///
    /// A call of `work` must leave nothing undone that no other call in progress will do.
    pub(crate) fn fork(self: &Arc<Self>, helpers: usize, work: &(dyn Fn(&Fork) + Sync)) {
        Fork::lend(work, |fork| {
            self.board.post(fork);
            self.invite(fork, helpers);
            fork.enter();
            self.help_until_closed(fork);
            self.board.remove(fork);
        });
    }

    /// Asks for more threads on a fork. If the host panics, the work goes on without them.
    pub(crate) fn invite(self: &Arc<Self>, fork: &Fork, helpers: usize) {
        if helpers > 0 && !self.is_in_background() {
            self.board.invite(fork, helpers);
            fork.lineage().for_each(|waiting| waiting.owner.unpark());
            self.wake_sleepers().unwrap_or_else(|panic| fork.fail(panic));
        }
    }

    /// A waiting caller helps only with work nested in its own. Anything else could hold it for
    /// longer than its own work takes.
    fn help_until_closed(&self, fork: &Fork) {
        while !fork.try_close() {
            let news = self.board.news();
            if let Some(nested) = self.board.accept(|open| open.is_part_of(fork)) {
                nested.enter();
            } else if !spin_until(LINGER, || fork.try_close() || self.board.news() != news) {
                thread::park();
            }
        }
    }

    /// The task of a woken worker.
    fn serve(self: &Arc<Self>, worker: usize) {
        let mut idle_since = None;
        loop {
            let news = self.board.news();
            let is_sampled = news.wrapping_add(worker).is_multiple_of(FORKS_PER_SAMPLE);
            if let Some(fork) = self.board.accept(|_| true) {
                self.roster.begin_work();
                // An older fork did not find this worker waiting, and says nothing about the cost.
                if idle_since.take().is_some_and(|since| is_sampled && since <= fork.opened) {
                    self.meter.record_handover(fork.opened, Instant::now());
                }
                self.wake_sleepers().unwrap_or_else(|panic| fork.fail(panic));
                fork.enter();
                self.roster.end_work();
                continue;
            }
            idle_since = Some(Instant::now());
            if !spin_until(LINGER, || self.board.news() != news) {
                self.roster.sleep(worker);
                // An invitation of the last moment counted on this worker. It is in no fork now, so
                // a panic of the host has no caller to reach.
                _ = self.wake_sleepers();
                return;
            }
        }
    }

    /// Wakes workers for the invitations that those awake cannot take. Stops if the host panics.
    fn wake_sleepers(self: &Arc<Self>) -> Result<(), Panic> {
        if self.roster.asleep() == 0 {
            return Ok(());
        }
        let wanted = self.board.invitations();
        if wanted == 0 {
            return Ok(());
        }
        for _ in 0..wanted.saturating_sub(self.roster.searching()).min(WAKE_FAN_OUT) {
            let Some(worker) = self.roster.wake() else { break };
            let called = Instant::now();
            let call = WakeUp { team: Some(Arc::clone(self)), worker, called };
            let spawn = || self.threads.spawn(worker, Box::new(move || call.answer()));
            panic::catch_unwind(AssertUnwindSafe(spawn))?;
            self.meter.record_wake(called, Instant::now());
        }
        Ok(())
    }
}

/// A call to a sleeping worker. If the host drops it, in a panic or not, the worker sleeps on and
/// can be called again.
struct WakeUp {
    /// `None` once it is answered.
    team: Option<Arc<Team>>,
    worker: usize,
    called: Instant,
}

impl WakeUp {
    fn answer(mut self) {
        if let Some(team) = self.team.take() {
            team.meter.record_arrival(self.called, Instant::now());
            team.serve(self.worker);
        }
    }
}

impl Drop for WakeUp {
    fn drop(&mut self) {
        if let Some(team) = &self.team {
            team.roster.sleep(self.worker);
        }
    }
}
