//! A disk on a simulated clock. Requests wait out their latency side by side, and then share the
//! bandwidth in the order in which they came.

use std::collections::VecDeque;

pub(super) const BYTES_PER_SECOND: f64 = 100e6;
pub(super) const REQUEST_SECONDS: f64 = 0.005;

pub(super) struct Disk<R> {
    /// Each with the time from which it can be transferred.
    queue: VecDeque<(f64, R)>,
    /// Whether the first in the queue is being transferred, and can no longer be called off.
    transferring: bool,
    busy_until: f64,
    pub(super) bytes_read: u64,
}

impl<R> Disk<R> {
    pub(super) fn new() -> Self {
        Self { queue: VecDeque::new(), transferring: false, busy_until: 0.0, bytes_read: 0 }
    }

    pub(super) fn request(&mut self, now: f64, request: R) {
        self.queue.push_back((now + REQUEST_SECONDS, request));
    }

    /// The next request that is done by now. Each is asked its size as its transfer starts.
    pub(super) fn next_done(&mut self, now: f64, size: impl FnOnce(&R) -> u64) -> Option<R> {
        let (ready, request) = self.queue.front().filter(|(ready, _)| *ready <= now)?;
        if !std::mem::replace(&mut self.transferring, true) {
            let bytes = size(request);
            self.busy_until = self.busy_until.max(*ready) + bytes as f64 / BYTES_PER_SECOND;
            self.bytes_read += bytes;
        }
        let (_, done) = self.queue.pop_front_if(|_| self.busy_until <= now)?;
        self.transferring = false;
        Some(done)
    }
}

#[test]
fn latencies_overlap_and_transfers_do_not() {
    let mut disk = Disk::new();
    [1_000_000, 2_000_000].into_iter().for_each(|bytes| disk.request(1.0, bytes));
    let done = [1.014, 1.016, 1.034, 1.036].map(|now| disk.next_done(now, |&bytes| bytes));
    assert_eq!(done, [None, Some(1_000_000), None, Some(2_000_000)]);
}
