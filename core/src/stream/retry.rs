//! When a failed load is tried again.

/// The delay before each retry of a failed load. If the last retry fails, the streamer gives up.
const RETRY_SECONDS: [f64; 3] = [0.25, 1.0, 4.0];

/// The failed attempts to load something. The default has none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Retry {
    failures: u32,
    /// The earliest time of the next attempt, in seconds. It is infinite after the last failure.
    not_before: f64,
}

impl Retry {
    pub(super) fn record_failure(&mut self, now: f64) {
        let delay = RETRY_SECONDS.get(self.failures as usize);
        self.not_before = delay.map_or(f64::INFINITY, |delay| now + delay);
        self.failures += 1;
    }

    pub(super) fn is_due(&self, now: f64) -> bool {
        self.not_before <= now
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.not_before.is_infinite()
    }
}
