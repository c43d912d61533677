//! Tracks which workers are asleep, and how many are looking for work. The others are working.

use std::sync::atomic::Ordering::SeqCst;

use crossbeam_utils::CachePadded;

use crate::sync::{AtomicUsize, Mutex};

pub(crate) struct WorkerStates {
    /// Workers that are awake or waking, and have no work.
    searching: CachePadded<AtomicUsize>,
    /// The length of `sleepers`, to be read without the lock.
    asleep: CachePadded<AtomicUsize>,
    /// A stack, so that the workers with the warmest caches are woken first.
    sleepers: Mutex<Vec<usize>>,
}

impl WorkerStates {
    /// All workers start asleep.
    pub(crate) fn new(workers: usize) -> Self {
        Self {
            searching: AtomicUsize::new(0).into(),
            asleep: AtomicUsize::new(workers).into(),
            sleepers: Mutex::new((0..workers).rev().collect()),
        }
    }

    pub(crate) fn searching(&self) -> usize {
        self.searching.load(SeqCst)
    }

    pub(crate) fn asleep(&self) -> usize {
        self.asleep.load(SeqCst)
    }

    /// Picks a sleeping worker to wake, and counts it as searching from now on.
    pub(crate) fn wake(&self) -> Option<usize> {
        let mut sleepers = self.sleepers.lock();
        let worker = sleepers.pop()?;
        self.asleep.store(sleepers.len(), SeqCst);
        self.searching.fetch_add(1, SeqCst);
        Some(worker)
    }

    /// Counts a searching worker as asleep.
    pub(crate) fn sleep(&self, worker: usize) {
        let mut sleepers = self.sleepers.lock();
        sleepers.push(worker);
        self.asleep.store(sleepers.len(), SeqCst);
        self.searching.fetch_sub(1, SeqCst);
    }

    pub(crate) fn begin_work(&self) {
        self.searching.fetch_sub(1, SeqCst);
    }

    pub(crate) fn end_work(&self) {
        self.searching.fetch_add(1, SeqCst);
    }
}
