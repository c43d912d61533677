//! Frame times, and the pace at which frames come.

use std::thread;
use std::time::{Duration, Instant};

/// The times of one variant's frames.
#[derive(Clone, Debug, Default)]
pub(super) struct Samples(Vec<Duration>);

impl Samples {
    /// Adds the time that `work` takes.
    pub(super) fn time<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.0.push(start.elapsed());
        result
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// The time in microseconds that a `share` of the frames stay within, or 0 with no frames.
    pub(super) fn quantile_us(&self, share: f64) -> f64 {
        let mut times = self.0.clone();
        times.sort_unstable();
        let rank = (share * times.len() as f64).ceil() as usize;
        times.get(rank.saturating_sub(1)).map_or(0.0, |time| time.as_nanos() as f64 / 1e3)
    }
}

impl Extend<Duration> for Samples {
    fn extend<I: IntoIterator<Item = Duration>>(&mut self, times: I) {
        self.0.extend(times);
    }
}

impl FromIterator<Duration> for Samples {
    fn from_iter<I: IntoIterator<Item = Duration>>(times: I) -> Self {
        Self(times.into_iter().collect())
    }
}

/// When the next frame starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    /// The next frame starts at once, so workers stay awake and caches warm.
    BackToBack,
    /// Frames come at 60 Hz, so every frame has to wake its workers.
    Display,
}

impl Pace {
    /// Waits out the frame that began at `start`.
    pub(super) fn wait(self, start: Instant) {
        if self == Self::Display {
            thread::sleep((Duration::from_secs(1) / 60).saturating_sub(start.elapsed()));
        }
    }

    /// A variant's name in the report, which ends in `-paced` if its frames come at 60 Hz.
    pub(super) fn name(self, variant: &str) -> String {
        if self == Self::Display { format!("{variant}-paced") } else { variant.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_go_by_rank() {
        let samples: Samples = (1..=200).rev().map(Duration::from_micros).collect();
        assert_eq!([0.5, 0.99].map(|share| samples.quantile_us(share)), [100.0, 198.0]);
    }
}
