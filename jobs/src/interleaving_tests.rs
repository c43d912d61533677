//! The real scheduler under `shuttle`, which picks the thread to run at every lock, atomic and
//! park.
//!
//! Items that wait for each other turn a lost wake-up into a deadlock, which `shuttle` reports.
//! `shuttle` treats every atomic as sequentially consistent, which is true of all the atomics that
//! a wake-up depends on.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::Barrier;
use shuttle::thread::{self, JoinHandle};
use shuttle::{Config, FailurePersistence, Runner};

use crate::{Executor, Graph, Jobs, Task};

const SEED: u64 = 1;

/// The number of schedules that each test tries with each of `shuttle`'s schedulers.
const SCHEDULES: usize = 1000;

/// Starts a modelled thread for each task. Its own state is not modelled, and adds no schedules.
#[derive(Clone, Default)]
struct Host {
    workers: usize,
    /// Which call of `spawn` panics, counted from 0.
    failing_call: Option<usize>,
    calls: Arc<AtomicUsize>,
    threads: Arc<Mutex<Vec<JoinHandle<()>>>>,
}

impl Host {
    fn of(workers: usize) -> Self {
        Self { workers, ..Self::default() }
    }

    fn join_all(&self) {
        let next = || self.threads.lock().unwrap().pop();
        while let Some(thread) = next() {
            thread.join().unwrap();
        }
    }
}

impl Executor for Host {
    fn workers(&self) -> usize {
        self.workers
    }

    fn spawn(&self, task: Task) {
        if Some(self.calls.fetch_add(1, SeqCst)) == self.failing_call {
            // Modelled threads share one real thread, so they must not switch while one unwinds.
            drop(task);
            fail("broken host");
        }
        self.spawn_background(task);
    }

    fn spawn_background(&self, task: Task) {
        let thread = thread::spawn(task);
        self.threads.lock().unwrap().push(thread);
    }
}

/// Runs a scenario under many schedules. After each, the scheduler must be back in its initial
/// state.
fn check(workers: usize, scenario: fn(&Jobs, &Host)) {
    check_on(move || Host::of(workers), scenario);
}

fn check_on(host: impl Fn() -> Host + Copy + Send + Sync + 'static, scenario: fn(&Jobs, &Host)) {
    let run = move || {
        let host = host();
        let jobs = Jobs::with_executor(host.clone());
        scenario(&jobs, &host);
        host.join_all();
        assert!(jobs.scheduler.open_forks.is_clear());
        assert_eq!(
            (jobs.scheduler.worker_states.asleep(), jobs.scheduler.worker_states.searching()),
            (host.workers, 0)
        );
    };
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.silence_warnings = true;
    config.stack_size = 1 << 18;
    Runner::new(RandomScheduler::new_from_seed(SEED, SCHEDULES), config.clone()).run(run);
    // The PCT scheduler holds a thread back for a long time, which a uniform choice almost never
    // does.
    Runner::new(PctScheduler::new_from_seed(SEED, 4, SCHEDULES), config).run(run);
}

/// Panics without calling the hook, through which `shuttle` would report a failure.
fn fail(message: &'static str) -> ! {
    panic::resume_unwind(Box::new(message))
}

fn panic_of(work: impl FnOnce()) -> Option<&'static str> {
    panic::catch_unwind(AssertUnwindSafe(work)).err().map(|panic| *panic.downcast().unwrap())
}

/// Lets other threads run.
fn pause() {
    thread::sleep(std::time::Duration::ZERO);
}

/// Runs a loop that ends only if `threads` threads are in it at once.
fn meet(jobs: &Jobs, threads: usize) {
    let all = Barrier::new(threads);
    jobs.for_each(&vec![(); threads], |()| _ = all.wait());
}

fn visit_each_once(jobs: &Jobs, items: usize) {
    let mut visits = vec![0; items];
    jobs.for_each_mut(&mut visits, |index, visit| {
        pause();
        *visit += index + 1;
    });
    assert_eq!(visits, Vec::from_iter(1..=items));
}

#[test]
fn every_item_runs_once() {
    check(2, |jobs, _| {
        visit_each_once(jobs, 11);
        visit_each_once(&jobs.with_min_batch(2), 7);
    });
}

#[test]
fn nobody_is_in_the_lent_closure_once_the_fork_has_returned() {
    check(2, |jobs, host| {
        let (returned, late) = (AtomicBool::new(false), AtomicBool::new(false));
        let work = |_: &_| {
            pause();
            late.fetch_or(returned.load(SeqCst), SeqCst);
        };
        jobs.scheduler.fork(2, &work);
        returned.store(true, SeqCst);
        host.join_all();
        assert!(!late.load(SeqCst));
    });
}

#[test]
fn an_invitation_reaches_a_worker_that_is_going_to_sleep() {
    check(1, |jobs, _| (0..3).for_each(|_| meet(jobs, 2)));
}

#[test]
fn woken_workers_wake_the_rest() {
    check(4, |jobs, _| (0..2).for_each(|_| meet(jobs, 5)));
}

#[test]
fn two_callers_each_get_a_worker() {
    check(2, |jobs, _| {
        let all = Arc::new(Barrier::new(4));
        let call = |jobs: Jobs, all: Arc<Barrier>| {
            move || {
                visit_each_once(&jobs, 2);
                jobs.for_each(&[(); 2], |()| _ = all.wait());
            }
        };
        let other = thread::spawn(call(jobs.clone(), Arc::clone(&all)));
        call(jobs.clone(), all)();
        other.join().unwrap();
    });
}

#[test]
fn nested_loops_run_every_item_once() {
    check(2, |jobs, _| jobs.for_each(&[(); 3], |()| visit_each_once(jobs, 3)));
}

#[test]
fn a_waiting_caller_is_woken_for_a_loop_nested_in_its_own() {
    check(1, |jobs, _| {
        let (caller, both) = (thread::current().id(), Barrier::new(2));
        jobs.for_each(&[(); 2], |()| {
            both.wait();
            if thread::current().id() != caller {
                meet(jobs, 2);
            }
        });
    });
}

#[test]
fn a_graph_keeps_its_order_and_overlaps_what_it_can() {
    check(2, |jobs, _| {
        let mut graph = Graph::new();
        let first = [(); 2].map(|()| graph.add("first", &[]));
        let middle = [(); 3].map(|()| graph.add("middle", &first));
        let last = graph.add("last", &middle);
        let (log, all) = (Mutex::new(Vec::new()), Barrier::new(3));
        let note = |stage| {
            pause();
            log.lock().unwrap().push(stage);
        };
        let meet = || {
            all.wait();
            note(2);
        };
        let run = graph.bind(last, || note(3));
        let run = first.into_iter().fold(run, |run, job| run.bind(job, || note(1)));
        middle.into_iter().fold(run, |run, job| run.bind(job, meet)).run(jobs);
        assert_eq!(*log.lock().unwrap(), [1, 1, 2, 2, 2, 3]);
    });
}

#[test]
fn a_graph_that_outruns_its_helpers_leaves_no_invitation_behind() {
    check(1, |jobs, _| {
        let mut graph = Graph::new();
        let first = [(); 3].map(|()| graph.add("first", &[]));
        let second = [(); 3].map(|()| graph.add("second", &first));
        graph.bind(second[0], || visit_each_once(jobs, 2)).run(jobs);
    });
}

#[test]
fn an_items_panic_reaches_the_caller_after_the_items_begun_have_ended() {
    check(2, |jobs, _| {
        let running = AtomicUsize::new(0);
        let item = |&index: &usize| {
            running.fetch_add(1, SeqCst);
            pause();
            running.fetch_sub(1, SeqCst);
            if index == 2 {
                fail("broken item");
            }
        };
        assert_eq!(panic_of(|| jobs.for_each(&[0, 1, 2, 3], item)), Some("broken item"));
        assert_eq!(running.load(SeqCst), 0);
        meet(jobs, 3);
    });
}

#[test]
fn a_panic_in_a_jobs_loop_stops_its_followers() {
    check(2, |jobs, _| {
        let mut graph = Graph::new();
        let [broken, sound] = [(); 2].map(|()| graph.add("first", &[]));
        let (follower, mut followed) = (graph.add("follower", &[broken, sound]), false);
        let run = graph
            .bind(broken, || jobs.for_each(&[(); 2], |()| fail("broken item")))
            .bind(sound, pause)
            .bind(follower, || followed = true);
        assert_eq!(panic_of(|| run.run(jobs)), Some("broken item"));
        assert!(!followed);
        meet(jobs, 3);
    });
}

#[test]
fn a_hosts_panic_on_any_thread_loses_no_item_and_no_worker() {
    for failing_call in 0..3 {
        let host = move || Host { failing_call: Some(failing_call), ..Host::of(3) };
        check_on(host, |jobs, host| {
            let mut visits = [0; 4];
            let panic = panic_of(|| jobs.for_each_mut(&mut visits, |_, visit| *visit += 1));
            assert_eq!(visits, [1; 4]);
            // The first call of `spawn` is made by the loop's caller. A later one may come when the
            // loop is over, or never.
            assert!(panic == Some("broken host") || host.failing_call > Some(0));
            host.join_all();
            host.calls.store(3, SeqCst);
            meet(jobs, 4);
        });
    }
}
