//! Parallel loops over borrowed slices.

use std::mem;
use std::panic::Location;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use crate::loop_history::{CallSite, LONGEST_INLINE};
use crate::shares::{Run, Shares};
use crate::{Jobs, back_to_back};

/// The most partial results of a reduction. It is fixed, so that the grouping of floating-point
/// sums does not depend on the machine.
const REDUCE_GROUPS: usize = 512;

/// How many times a loop that is expected to be short checks the clock while it runs inline.
const INLINE_STEPS: usize = 8;

impl Jobs {
    /// Calls `work` on every item.
    #[track_caller]
    pub fn for_each<T: Sync>(&self, items: &[T], work: impl Fn(&T) + Sync) {
        self.for_each_batch(&mut vec![(); items.len()], |first, batch| {
            items[first..][..batch.len()].iter().for_each(&work);
        });
    }

    /// Calls `work` on every item, with its index.
    #[track_caller]
    pub fn for_each_mut<T: Send>(&self, items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
        self.for_each_with(items, &mut Vec::new(), |(), index, item| work(index, item));
    }

    /// Calls `work` on runs of neighbouring items, with the index of each run's first item. The
    /// runs cover the slice exactly once. Where they are split depends on timing.
    #[track_caller]
    pub fn for_each_batch<T: Send>(&self, items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
        self.run_loop(items, &mut Vec::new(), |(), run| work(run.first, run.items));
    }

    /// Like [`for_each_mut`](Self::for_each_mut), but each thread also has one element of `scratch`
    /// to itself. The vector grows as needed. Keep it between frames, so that its buffers are
    /// reused.
    #[track_caller]
    pub fn for_each_with<T: Send, S: Default + Send>(
        &self,
        items: &mut [T],
        scratch: &mut Vec<S>,
        work: impl Fn(&mut S, usize, &mut T) + Sync,
    ) {
        self.run_loop(items, scratch, |scratch, run| {
            (run.first..).zip(run.items).for_each(|(index, item)| work(scratch, index, item));
        });
    }

    /// Like [`for_each_batch`](Self::for_each_batch), with scratch as in
    /// [`for_each_with`](Self::for_each_with).
    #[track_caller]
    pub fn for_each_batch_with<T: Send, S: Default + Send>(
        &self,
        items: &mut [T],
        scratch: &mut Vec<S>,
        work: impl Fn(&mut S, usize, &mut [T]) + Sync,
    ) {
        self.run_loop(items, scratch, |scratch, run| work(scratch, run.first, run.items));
    }

    /// Calls `work` on every item, and returns the results in the items' order.
    #[track_caller]
    pub fn map<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        work: impl Fn(&'a T) -> R + Sync,
    ) -> Vec<R> {
        self.map_with(items, &mut Vec::new(), |(), item| work(item))
    }

    /// Like [`map`](Self::map), with scratch as in [`for_each_with`](Self::for_each_with).
    #[track_caller]
    pub fn map_with<'a, T: Sync, S: Default + Send, R: Send>(
        &self,
        items: &'a [T],
        scratch: &mut Vec<S>,
        work: impl Fn(&mut S, &'a T) -> R + Sync,
    ) -> Vec<R> {
        let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
        self.for_each_with(&mut results, scratch, |scratch, index, result| {
            *result = Some(work(scratch, &items[index]));
        });
        results.into_iter().map(|result| result.expect("the loop visits every item")).collect()
    }

    /// Maps every item and combines the results from left to right, or gives `None` for no items.
    ///
    /// `combine` should be associative. Even where it is not quite, as with floating-point sums,
    /// the result is the same for every thread count.
    #[track_caller]
    pub fn reduce<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        map: impl Fn(&'a T) -> R + Sync,
        combine: impl Fn(R, R) -> R + Sync,
    ) -> Option<R> {
        let group = items.len().div_ceil(REDUCE_GROUPS).max(self.min_batch);
        let groups: Vec<&[T]> = items.chunks(group).collect();
        let jobs = self.with_min_batch(if items.len() / 2 < group { groups.len() } else { 1 });
        let partial = jobs.map(&groups, |group| group.iter().map(&map).reduce(&combine));
        partial.into_iter().flatten().reduce(&combine)
    }

    #[track_caller]
    fn run_loop<T: Send, S: Default + Send>(
        &self,
        items: &mut [T],
        scratch: &mut Vec<S>,
        work: impl Fn(&mut S, Run<'_, T>) + Sync,
    ) {
        let threads = (items.len() / self.min_batch).clamp(1, self.threads());
        scratch.resize_with(threads.max(scratch.len()), S::default);
        let (count, mut rest) = (items.len(), Run { first: 0, items });
        if threads == 1 {
            return work(&mut scratch[0], rest);
        }
        let (site, mut busy) = (CallSite(Location::caller()), Duration::ZERO);
        if let Some(expected) = site.expected_work(count) {
            let start = Instant::now();
            let limit = self.scheduler.break_even(expected, start).min(LONGEST_INLINE);
            while expected.max(busy) < limit && !rest.items.is_empty() {
                work(&mut scratch[0], rest.take_front(count.div_ceil(INLINE_STEPS)));
                busy = start.elapsed();
            }
        }
        if !rest.items.is_empty() {
            busy += self.fork(rest, &mut scratch[..threads], work);
        }
        site.record(count, busy);
        back_to_back::note_loop(busy, Instant::now());
    }

    /// Runs the loop on up to one thread for each element of `scratch`. Returns the sum of the
    /// threads' times, which stops counting once it reaches [`LONGEST_INLINE`].
    fn fork<T: Send, S: Default + Send>(
        &self,
        run: Run<'_, T>,
        scratch: &mut [S],
        work: impl Fn(&mut S, Run<'_, T>) + Sync,
    ) -> Duration {
        let (items, helpers) = (run.items.len(), scratch.len() - 1);
        let (open_forks, busy_ns) =
            (&self.scheduler.open_forks, CachePadded::new(AtomicU64::new(0)));
        let shares = Shares::split_evenly(run, scratch, self.min_batch);
        self.scheduler.fork(helpers, &|fork| {
            let Some((share, scratch_slot)) = shares.take_ownership() else { return };
            let _span = tracing::trace_span!("loop", items).entered();
            // Moving the scratch to this thread's stack keeps it off its neighbours' cache lines.
            let (mut scratch, start) = (mem::take(scratch_slot), Instant::now());
            shares.drain(share, |run| work(&mut scratch, run));
            open_forks.cancel_invitations(fork);
            if Duration::from_nanos(busy_ns.load(Relaxed)) < LONGEST_INLINE {
                busy_ns.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            }
            *scratch_slot = scratch;
        });
        Duration::from_nanos(busy_ns.load(Relaxed))
    }
}
