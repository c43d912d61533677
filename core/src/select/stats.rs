//! What a selection found, and what it cost.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

/// Counts of one selection. They do not depend on threads or coherence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CutStats {
    /// The roots and the children of opened nodes. Among many placements, those that are ruled out
    /// by their boxes do not count.
    pub tested: u32,
    /// The length of [`Cut::proxies`](super::Cut::proxies).
    pub proxies: u32,
    /// The length of [`Cut::opened`](super::Cut::opened).
    pub opened: u32,
    /// The length of [`Cut::wanted`](super::Cut::wanted).
    pub wanted: u32,
}

impl CutStats {
    /// The proxies and the opened nodes.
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

/// What one call of selection cost. It is zero where the cuts were kept whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effort {
    /// Those of [`CutStats::tested`] that were tested anew. The others' results were known from the
    /// call before, or from their placement's distance.
    pub retested: u64,
    /// The time of all its jobs together.
    pub busy: Duration,
    /// The time of the longest job.
    pub longest_job: Duration,
    /// The time from its start to its end.
    pub elapsed: Duration,
    /// The part of that time in its parallel loop. The rest is serial.
    pub in_loop: Duration,
    /// A bit for each thread.
    threads: [u64; 2],
}

impl Effort {
    /// How many threads took part, counted up to 128.
    pub fn threads(&self) -> u32 {
        self.threads.iter().map(|word| word.count_ones()).sum()
    }

    /// That of one job, which ran on this thread.
    pub(super) fn of_job(retested: u64, time: Duration) -> Self {
        let threads = this_thread();
        Self { retested, busy: time, longest_job: time, elapsed: time, in_loop: time, threads }
    }

    pub(super) fn is_of_this_thread(&self) -> bool {
        self.threads == this_thread()
    }

    /// That of two selections, one after the other.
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

/// This thread's bit in [`Effort::threads`].
fn this_thread() -> [u64; 2] {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    thread_local! {
        static BIT: u128 = 1 << (THREADS.fetch_add(1, Ordering::Relaxed) % u128::BITS);
    }
    BIT.with(|&bit| [bit as u64, (bit >> 64) as u64])
}
