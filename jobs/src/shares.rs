//! Work stealing for loops. A slice is split evenly into one share for each thread, and a thread
//! that runs out of items steals half of what is left of another share.
//!
//! A thread asks for the share it had last time. A loop that runs every frame therefore keeps most
//! items on the same core, and threads touch each other's cache lines only near the end.

use std::cell::Cell;
use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use crate::sync::{AtomicBool, Mutex, thread_local};

/// A share is split into at least this many batches, unless the minimum batch is larger. A claimed
/// batch cannot be stolen, so a cluster of heavy items must not fit in one.
const BATCHES_PER_SHARE: usize = 64;

thread_local! {
    static USUAL_SHARE: Cell<usize> = const { Cell::new(0) };
}

/// Neighbouring items, and the index of the first.
pub(crate) struct Run<'a, T> {
    pub(crate) first: usize,
    pub(crate) items: &'a mut [T],
}

impl<T> Run<'_, T> {
    pub(crate) fn take_front(&mut self, count: usize) -> Self {
        let count = count.min(self.items.len());
        let (front, rest) = mem::take(&mut self.items).split_at_mut(count);
        let first = self.first;
        *self = Self { first: first + count, items: rest };
        Self { first, items: front }
    }

    fn take_back_half(&mut self) -> Self {
        let front = self.take_front(self.items.len() / 2);
        mem::replace(self, front)
    }
}

/// One thread's share of the items. It is aligned to a pair of cache lines, which processors fetch
/// together.
#[repr(align(128))]
struct Share<'a, T, S> {
    run: Mutex<Run<'a, T>>,
    /// Set, under the lock, once `run` is empty. At the end of a loop every thread checks every
    /// share. Unlike the lock, this flag can be read without taking the cache line from other
    /// threads.
    is_empty: AtomicBool,
    /// The share's scratch. The thread that takes it becomes the share's owner.
    scratch: Mutex<Option<&'a mut S>>,
}

impl<'a, T, S> Share<'a, T, S> {
    /// Takes a part of the run, unless it is empty.
    fn take(&self, part: impl FnOnce(&mut Run<'a, T>) -> Run<'a, T>) -> Option<Run<'a, T>> {
        if self.is_empty.load(Relaxed) {
            return None;
        }
        let mut run = self.run.lock();
        let taken = part(&mut run);
        if run.items.is_empty() {
            self.is_empty.store(true, Relaxed);
        }
        (!taken.items.is_empty()).then_some(taken)
    }
}

/// All shares of one loop. Every claim reads this, so it is aligned to share no cache line with the
/// rest of the caller's stack.
#[repr(align(128))]
pub(crate) struct Shares<'a, T, S> {
    shares: Vec<Share<'a, T, S>>,
    min_batch: usize,
    max_batch: usize,
}

impl<'a, T, S> Shares<'a, T, S> {
    /// Splits the items evenly into one share for each element of `scratch`.
    pub(crate) fn split_evenly(
        mut rest: Run<'a, T>,
        scratch: &'a mut [S],
        min_batch: usize,
    ) -> Self {
        let max_batch = rest.items.len() / (scratch.len() * BATCHES_PER_SHARE);
        let shares_left = (1..=scratch.len()).rev();
        let share = |(scratch, shares_left)| Share {
            run: Mutex::new(rest.take_front(rest.items.len() / shares_left)),
            is_empty: AtomicBool::new(false),
            scratch: Mutex::new(Some(scratch)),
        };
        let shares = scratch.iter_mut().zip(shares_left).map(share).collect();
        Self { shares, min_batch, max_batch }
    }

    /// Makes this thread the owner of a free share, if there is one, and returns the share's index
    /// and scratch.
    pub(crate) fn take_ownership(&self) -> Option<(usize, &'a mut S)> {
        let free = |share: usize| Some((share, self.shares[share].scratch.lock().take()?));
        let owned = self.around(USUAL_SHARE.with(Cell::get)).find_map(free)?;
        USUAL_SHARE.with(|usual| usual.set(owned.0));
        Some(owned)
    }

    /// Works through the share `own`, and then steals from the others until no item is left to
    /// claim.
    pub(crate) fn drain(&self, own: usize, mut work: impl FnMut(Run<'a, T>)) {
        loop {
            // Batches start small in case the items are heavy, and end small so that all threads
            // finish together.
            let mut done = 0;
            while let Some(batch) = self.claim(own, done) {
                done += batch.items.len();
                work(batch);
            }
            let Some(stolen) = self.around(own).skip(1).find_map(|victim| self.steal(victim))
            else {
                return;
            };
            let mut run = self.shares[own].run.lock();
            *run = stolen;
            self.shares[own].is_empty.store(false, Relaxed);
        }
    }

    fn claim(&self, share: usize, done: usize) -> Option<Run<'a, T>> {
        self.shares[share].take(|run| {
            run.take_front(done.min(run.items.len() / 4).min(self.max_batch).max(self.min_batch))
        })
    }

    fn steal(&self, victim: usize) -> Option<Run<'a, T>> {
        self.shares[victim].take(Run::take_back_half)
    }

    fn around(&self, start: usize) -> impl Iterator<Item = usize> {
        let count = self.shares.len();
        (start..start + count).map(move |share| share % count)
    }
}
