//! Running estimates of what threads cost on this machine, measured while the scheduler works.
//!
//! Threads that record at the same moment may lose a sample, which does no harm.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use crate::costs::Costs;

/// The largest factor by which one sample can raise or lower an estimate. The estimate therefore
/// settles on the median, however large the outliers.
const STEP: f32 = 1.25;

/// The time in which an estimate halves when it gets no samples. Only loops that fork give samples,
/// and a high estimate keeps them from forking, so it must decay until some loop tries again.
const HALF_LIFE_NS: f32 = 2e9;

/// An estimate's first value and its range, in nanoseconds.
#[derive(Clone, Copy)]
struct Limits {
    least: f32,
    first: f32,
    most: f32,
}

const FORK: Limits = Limits { least: 2e3, first: 3e3, most: 16e3 };
const WAKE: Limits = Limits { least: 2e3, first: 25e3, most: 250e3 };
const ARRIVAL: Limits = Limits { least: 20e3, first: 100e3, most: 2e6 };

/// The lower limit of every estimate.
pub(crate) const LEAST_COSTS: Costs = Costs {
    fork_ns: FORK.least as u64,
    wake_ns: WAKE.least as u64,
    arrival_ns: ARRIVAL.least as u64,
};

pub(crate) struct CostEstimator {
    fork: Estimate,
    wake: Estimate,
    arrival: Estimate,
    start: Instant,
}

impl CostEstimator {
    pub(crate) fn new(start: Instant) -> Self {
        let [fork, wake, arrival] = [FORK, WAKE, ARRIVAL].map(Estimate::new);
        Self { fork, wake, arrival, start }
    }

    pub(crate) fn costs(&self, now: Instant) -> Costs {
        let now_ns = self.clock_ns(now);
        Costs {
            fork_ns: self.fork.at(now_ns) as u64,
            wake_ns: self.wake.at(now_ns) as u64,
            arrival_ns: self.arrival.at(now_ns) as u64,
        }
    }

    /// Records that a worker which was awake has joined a fork. The delay is doubled, because
    /// reporting back takes about as long.
    pub(crate) fn record_handover(&self, opened: Instant, now: Instant) {
        self.fork.record(2 * (now - opened), self.clock_ns(now));
    }

    /// Records that a call to wake a sleeping worker has returned.
    pub(crate) fn record_wake(&self, called: Instant, now: Instant) {
        self.wake.record(now - called, self.clock_ns(now));
    }

    /// Records that a woken worker has started to run.
    pub(crate) fn record_arrival(&self, called: Instant, now: Instant) {
        self.arrival.record(now - called, self.clock_ns(now));
    }

    fn clock_ns(&self, now: Instant) -> u64 {
        (now - self.start).as_nanos() as u64
    }
}

struct Estimate {
    /// The bits of an `f32`, in nanoseconds.
    value: AtomicU32,
    sampled_at_ns: AtomicU64,
    limits: Limits,
}

impl Estimate {
    fn new(limits: Limits) -> Self {
        Self { value: limits.first.to_bits().into(), sampled_at_ns: 0.into(), limits }
    }

    fn at(&self, now_ns: u64) -> f32 {
        let age = now_ns.saturating_sub(self.sampled_at_ns.load(Relaxed)) as f32;
        let value = f32::from_bits(self.value.load(Relaxed));
        (value * (-age / HALF_LIFE_NS).exp2()).max(self.limits.least)
    }

    fn record(&self, sample: Duration, now_ns: u64) {
        let before = self.at(now_ns);
        let value = (sample.as_secs_f32() * 1e9).clamp(before / STEP, before * STEP);
        self.value.store(value.min(self.limits.most).to_bits(), Relaxed);
        self.sampled_at_ns.store(now_ns, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::costs::Helpers;

    const fn us(micros: u64) -> Duration {
        Duration::from_micros(micros)
    }

    /// Records the same delay as every cost, once a frame, and moves the clock on.
    fn record(
        estimator: &CostEstimator,
        now: &mut Instant,
        delays: impl IntoIterator<Item = Duration>,
    ) {
        for delay in delays {
            let called = *now + us(16_667);
            *now = called + delay;
            estimator.record_handover(called, *now);
            estimator.record_wake(called, *now);
            estimator.record_arrival(called, *now);
        }
    }

    #[test]
    fn an_estimate_follows_the_usual_sample_and_not_the_outliers() {
        for usual in [40, 400] {
            let mut now = Instant::now();
            let estimator = CostEstimator::new(now);
            let delay = |frame| us(if frame % 4 == 3 { 20_000 } else { usual });
            record(&estimator, &mut now, (0..100).map(delay));
            let arrival_us = estimator.costs(now).arrival_ns / 1000;
            assert!((usual..usual * 3 / 2).contains(&arrival_us), "{arrival_us}");
        }
    }

    #[test]
    fn estimates_recover_from_a_bad_spell_with_no_further_samples() {
        let mut now = Instant::now();
        let estimator = CostEstimator::new(now);
        record(&estimator, &mut now, [us(20_000); 100]);
        let threads =
            |now| estimator.costs(now).threads_for(us(500), Helpers { most: 1, awake: 0 });
        assert_eq!([now, now + Duration::from_secs(6)].map(threads), [1, 2]);
    }

    #[test]
    fn whatever_was_measured_a_worker_that_is_awake_joins_150_microseconds_and_not_10() {
        for delay in [Duration::ZERO, us(20_000)] {
            let mut now = Instant::now();
            let estimator = CostEstimator::new(now);
            record(&estimator, &mut now, [delay; 100]);
            let threads =
                |work| estimator.costs(now).threads_for(work, Helpers { most: 1, awake: 1 });
            assert_eq!([us(10), us(150)].map(threads), [1, 2]);
        }
    }
}
