//! The threads behind the jobs: executors and background work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use farfield_jobs::{Executor, Graph, Jobs, Task};

use crate::{Meeting, PATIENCE};

#[test]
fn blocked_background_work_takes_no_thread_from_a_loop() {
    let jobs = Jobs::new(2);
    let gate = Arc::new(Mutex::new(()));
    let shut = gate.lock().unwrap();
    let (sender, ended) = mpsc::channel();
    for _ in 0..50 {
        let (gate, sender) = (Arc::clone(&gate), sender.clone());
        jobs.spawn_background(move || {
            drop(gate.lock());
            sender.send(()).unwrap();
        });
    }
    let meeting = Meeting::of(2);
    jobs.for_each(&[(); 2], |()| meeting.attend());

    // The queue outlives the handle.
    drop((jobs, shut));
    (0..50).for_each(|_| ended.recv_timeout(PATIENCE).unwrap());
}

#[test]
fn a_background_tasks_loop_takes_no_worker() {
    let jobs = Jobs::new(4);
    let (loader, (sender, result)) = (jobs.clone(), mpsc::channel());
    jobs.spawn_background(move || {
        sender.send((thread::current().id(), loader.map(&[(); 20], slow_item))).unwrap();
    });
    let (background, threads) = result.recv_timeout(PATIENCE).unwrap();
    assert_eq!(threads, [background; 20]);
}

#[test]
fn a_waiting_caller_leaves_another_threads_loop_alone() {
    let (jobs, frame, meeting) = (Jobs::new(2), thread::current().id(), Meeting::of(2));
    jobs.for_each(&[(); 2], |()| {
        meeting.attend();
        if thread::current().id() != frame {
            // The frame's thread now waits for this worker, and has nothing to do.
            let jobs = jobs.clone();
            let threads = thread::spawn(move || jobs.map(&[(); 20], slow_item)).join().unwrap();
            assert!(!threads.contains(&frame));
        }
    });
}

fn slow_item(_: &()) -> thread::ThreadId {
    thread::sleep(Duration::from_millis(1));
    thread::current().id()
}

#[test]
fn background_panics_leave_the_pool_usable() {
    let jobs = Jobs::new(1);
    (0..20).for_each(|_| jobs.spawn_background(|| panic!("broken load")));
    let (sender, ended) = mpsc::channel();
    jobs.spawn_background(move || sender.send(()).unwrap());
    ended.recv_timeout(PATIENCE).unwrap();
}

/// A host that runs tasks only when the test does.
struct Queue(mpsc::Sender<Task>);

impl Executor for Queue {
    fn workers(&self) -> usize {
        1
    }
    fn spawn(&self, task: Task) {
        self.0.send(task).unwrap();
    }
    fn spawn_background(&self, task: Task) {
        self.spawn(task);
    }
}

#[test]
fn a_busy_host_delays_no_loop_and_an_idle_worker_returns_its_thread() {
    let (sender, tasks) = mpsc::channel();
    let jobs = Jobs::with_executor(Queue(sender));
    for _ in 0..10 {
        assert_eq!(jobs.map(&[1, 2, 3], |item| item + 1), [2, 3, 4]);
    }
    let late: Vec<Task> = tasks.try_iter().collect();
    assert_eq!(late.len(), 1);
    late.into_iter().for_each(|task| task());

    let host = thread::spawn(move || tasks.recv_timeout(PATIENCE).unwrap()());
    let meeting = Meeting::of(2);
    jobs.for_each(&[(); 2], |()| meeting.attend());
    host.join().unwrap();
}

/// A host with a thread for each task, whose `spawn` panics once.
struct FailsOnce {
    workers: usize,
    /// Counted from 0.
    failing_call: usize,
    calls: AtomicUsize,
}

impl FailsOnce {
    fn jobs(workers: usize, failing_call: usize) -> Jobs {
        Jobs::with_executor(Self { workers, failing_call, calls: AtomicUsize::new(0) })
    }
}

impl Executor for FailsOnce {
    fn workers(&self) -> usize {
        self.workers
    }
    fn spawn(&self, task: Task) {
        assert!(self.calls.fetch_add(1, SeqCst) != self.failing_call, "broken host");
        thread::spawn(task);
    }
    fn spawn_background(&self, task: Task) {
        thread::spawn(task);
    }
}

/// Expects the host's panic from `work`, and then that every worker can still be woken.
fn survives_the_host(jobs: &Jobs, work: impl FnOnce()) {
    let panic = catch_unwind(AssertUnwindSafe(work)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"broken host"));
    let meeting = Meeting::of(jobs.threads());
    jobs.for_each(&vec![(); jobs.threads()], |()| meeting.attend());
}

#[test]
fn a_host_that_panics_on_the_caller_leaves_the_loop_finished() {
    let (jobs, mut visits) = (FailsOnce::jobs(1, 0), [0; 10]);
    survives_the_host(&jobs, || jobs.for_each_mut(&mut visits, |_, visit| *visit += 1));
    assert_eq!(visits, [1; 10]);
}

#[test]
fn a_host_that_panics_on_a_worker_reaches_the_caller() {
    // The caller wakes two workers, and one of those the third. No item ends before both are in.
    let (jobs, meeting, begun) = (FailsOnce::jobs(3, 2), Meeting::of(3), AtomicUsize::new(0));
    let item = |&(): &()| {
        if begun.fetch_add(1, SeqCst) < 3 {
            meeting.attend();
        }
    };
    survives_the_host(&jobs, || jobs.for_each(&[(); 4], item));
    assert_eq!(begun.into_inner(), 4);
}

#[test]
fn a_host_that_panics_in_the_middle_of_a_graph_leaves_it_finished() {
    let mut graph = Graph::new();
    let start = graph.add("start", &[]);
    let [left, right] = ["left", "right"].map(|name| graph.add(name, &[start]));
    let (end, mut ended) = (graph.add("end", &[left, right]), false);
    let jobs = FailsOnce::jobs(1, 0);
    survives_the_host(&jobs, || graph.bind(end, || ended = true).run(&jobs));
    assert!(ended);
}

#[test]
fn long_work_gets_every_thread_allowed_but_in_the_background() {
    let (jobs, long) = (Jobs::new(4), Duration::from_secs(1));
    let works = [Duration::ZERO, Duration::from_micros(10), long, Duration::MAX];
    assert_eq!(works.map(|work| jobs.threads_for(work)), [1, 1, 4, 4]);
    assert_eq!(jobs.with_max_threads(3).threads_for(long), 3);

    let (loader, (sender, threads)) = (jobs.clone(), mpsc::channel());
    jobs.spawn_background(move || sender.send(loader.threads_for(long)).unwrap());
    assert_eq!(threads.recv_timeout(PATIENCE), Ok(1));
}

#[test]
fn each_worker_is_set_up_with_its_number() {
    let (sender, numbers) = mpsc::channel();
    let _jobs = Jobs::with_setup(4, move |worker| sender.send(worker).unwrap());
    let mut numbers = [(); 3].map(|()| numbers.recv_timeout(PATIENCE).unwrap());
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 3]);
}
