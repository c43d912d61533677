//! The threads behind the jobs: executors and background work.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use farfield_jobs::{Executor, Jobs, Task};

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
    thread::sleep(std::time::Duration::from_millis(1));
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

#[test]
fn each_worker_is_set_up_with_its_number() {
    let (sender, numbers) = mpsc::channel();
    let _jobs = Jobs::with_setup(4, move |worker| sender.send(worker).unwrap());
    let mut numbers = [(); 3].map(|()| numbers.recv_timeout(PATIENCE).unwrap());
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 3]);
}
