//! What a selection found, and what it cost.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

/// The node counts of one selection. They do not depend on threads or coherence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CutStats {
    /// The number of nodes that the traversal reached: the roots and the children of opened nodes.
    /// Placements that are culled whole by their boxes add nothing.
    pub tested: u32,
    /// The length of [`Cut::proxies`](super::Cut::proxies).
    pub proxies: u32,
    /// The length of [`Cut::opened`](super::Cut::opened).
    pub opened: u32,
    /// The length of [`Cut::wanted`](super::Cut::wanted).
    pub wanted: u32,
}

impl CutStats {
    /// The number of proxies and opened nodes together.
    pub fn nodes(self) -> usize {
        self.proxies as usize + self.opened as usize
    }

    #[inline(always)]
    pub(super) fn plus(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_add)
    }

    #[inline(always)]
    pub(super) fn minus(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_sub)
    }

    #[inline(always)]
    fn zip(self, other: Self, combine: fn(u32, u32) -> u32) -> Self {
        Self {
            tested: combine(self.tested, other.tested),
            proxies: combine(self.proxies, other.proxies),
            opened: combine(self.opened, other.opened),
            wanted: combine(self.wanted, other.wanted),
        }
    }
}

/// The cost of one call of selection. It is zero if every cut was kept unchanged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SelectionCost {
    /// How many of the nodes in [`CutStats::tested`] were actually tested in this call. The results
    /// of the others were known from the previous call, or from their placement's distance.
    pub retested: u64,
    /// The sum of the times of all jobs.
    pub busy: Duration,
    /// The time of the longest job.
    pub longest_job: Duration,
    /// The wall-clock time of the whole call.
    pub elapsed: Duration,
    /// The part of `elapsed` that was spent in the parallel loop. The rest is serial.
    pub in_loop: Duration,
    /// One bit for each thread that took part.
    threads: [u64; 2],
}

impl SelectionCost {
    /// How many threads took part, counted up to 128.
    pub fn threads(&self) -> u32 {
        self.threads.iter().map(|word| word.count_ones()).sum()
    }

    /// The cost of one job that ran on this thread.
    pub(super) fn of_job(retested: u64, time: Duration) -> Self {
        let threads = this_thread();
        Self { retested, busy: time, longest_job: time, elapsed: time, in_loop: time, threads }
    }

    pub(super) fn is_of_this_thread(&self) -> bool {
        self.threads == this_thread()
    }

    /// The cost of two selections that ran one after the other.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            retested: self.retested + other.retested,
            busy: self.busy + other.busy,
            longest_job: self.longest_job.max(other.longest_job),
            elapsed: self.elapsed + other.elapsed,
            in_loop: self.in_loop + other.in_loop,
            threads: [0, 1].map(|word| self.threads[word] | other.threads[word]),
        }
    }
}

/// This thread's bit in [`SelectionCost::threads`].
fn this_thread() -> [u64; 2] {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    thread_local! {
        static BIT: u128 = 1 << (THREADS.fetch_add(1, Ordering::Relaxed) % u128::BITS);
    }
    BIT.with(|&bit| [bit as u64, (bit >> 64) as u64])
}
