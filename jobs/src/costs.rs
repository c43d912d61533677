//! Computes how many threads are worth using for an amount of work, given what threads cost. This
//! is pure arithmetic.

use std::time::Duration;

/// How many sleeping workers one thread wakes. Each of those does the same, so that the caller pays
/// for only two system calls however many cores there are.
pub(crate) const WAKE_FAN_OUT: usize = 2;

/// A thread must get this many times the cost of a fork in work, because it also has to fetch its
/// items from another core's cache.
const WORK_PER_FORK: u64 = 4;

/// A woken thread must work for this many times the cost of waking it, because its caches are cold.
const WORK_PER_WAKE: u64 = 2;

/// Work is clamped to this so that the sums cannot overflow. With this much work, every thread is
/// worth using.
const LONGEST_WORK: Duration = Duration::from_secs(60);

/// What threads cost, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    /// The time to hand a loop to a worker that is awake, and to learn that the worker has
    /// finished.
    pub(crate) fork_ns: u64,
    /// The time that a thread spends in the call that wakes a sleeping worker.
    pub(crate) wake_ns: u64,
    /// The time from the start of the wake-up call until the worker runs.
    pub(crate) arrival_ns: u64,
}

/// The workers that a loop could have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Helpers {
    pub(crate) most: usize,
    /// How many of these workers are already awake.
    pub(crate) awake: usize,
}

impl Costs {
    /// The number of threads worth using, including the caller, for items that take `work` on one
    /// thread.
    pub(crate) fn threads_for(self, work: Duration, helpers: Helpers) -> usize {
        let work = work.min(LONGEST_WORK).as_nanos() as u64;
        let most = ((work / self.least_share_ns()) as usize).clamp(1, helpers.most + 1);
        let awake = most.min(helpers.awake + 1);
        // All threads end together, so the loop takes `total / threads`, where the total includes
        // the time that threads spend on waking others and on arriving.
        let mut total = work;
        for threads in awake..most {
            let wakes_in_a_row = (threads - awake + WAKE_FAN_OUT).ilog(WAKE_FAN_OUT);
            let arrival = self.arrival_ns * u64::from(wakes_in_a_row);
            total += self.wake_ns + arrival;
            if total < (threads as u64 + 1) * (arrival + self.least_woken_share_ns()) {
                return threads;
            }
        }
        most
    }

    /// The least work for which a second thread is worth using. `awake` says whether that thread is
    /// already awake.
    pub(crate) fn break_even(self, awake: bool) -> Duration {
        Duration::from_nanos(if awake {
            2 * self.least_share_ns()
        } else {
            2 * self.least_woken_share_ns() + self.arrival_ns - self.wake_ns
        })
    }

    fn least_share_ns(self) -> u64 {
        WORK_PER_FORK * self.fork_ns
    }

    fn least_woken_share_ns(self) -> u64 {
        self.least_share_ns() + WORK_PER_WAKE * self.wake_ns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COSTS: Costs = Costs { fork_ns: 2_000, wake_ns: 25_000, arrival_ns: 100_000 };

    fn threads(work_us: u64, most: usize, awake: usize) -> usize {
        COSTS.threads_for(Duration::from_micros(work_us), Helpers { most, awake })
    }

    #[test]
    fn workers_that_are_awake_each_need_a_few_forks_worth_of_work() {
        assert_eq!([0, 10, 16, 150, 10_000].map(|us| threads(us, 63, 63)), [1, 1, 2, 18, 64]);
        assert_eq!([0, 1, 3].map(|most| threads(150, most, 63)), [1, 2, 4]);
    }

    #[test]
    fn a_sleeper_is_woken_only_if_it_arrives_in_time_to_repay_that() {
        // A woken thread must work for 58 µs. With two threads, 200 µs end at 162 µs, and with
        // three at 150 µs. The fourth thread is woken by the second, and arrives at 200 µs.
        assert_eq!([150, 200, 230, 500, 560].map(|us| threads(us, 63, 0)), [1, 2, 3, 3, 4]);
        assert_eq!(COSTS.threads_for(Duration::MAX, Helpers { most: 1023, awake: 0 }), 1024);
    }

    #[test]
    fn workers_that_are_awake_leave_less_for_a_sleeper() {
        assert_eq!([150, 400, 700].map(|us| threads(us, 4, 3)), [4, 4, 5]);
    }

    #[test]
    fn the_second_thread_comes_at_the_break_even() {
        for awake in [0, 1] {
            let (even, helpers) = (COSTS.break_even(awake == 1), Helpers { most: 1, awake });
            let around = [even - Duration::from_nanos(1), even];
            assert_eq!(around.map(|work| COSTS.threads_for(work, helpers)), [1, 2]);
        }
    }
}
