//! A disk on a simulated clock, behind a few threads that each block on one request. Requests wait
//! out their latency side by side, and then share the bandwidth in the order in which they came.

use std::collections::VecDeque;

pub(super) const BYTES_PER_SECOND: f64 = 100e6;
pub(super) const REQUEST_SECONDS: f64 = 0.005;

/// The fewest background threads that a machine gets.
const THREADS: usize = 8;

pub(super) struct Disk<R> {
    /// The requests that no thread has taken up, each with the time at which it was made.
    waiting: VecDeque<(f64, R)>,
    /// The requests in progress, each with the time at which it will be done.
    started: Vec<(f64, R)>,
    threads_free_at: [f64; THREADS],
    busy_until: f64,
    pub(super) bytes_read: u64,
}

impl<R> Disk<R> {
    pub(super) fn new() -> Self {
        Self {
            waiting: VecDeque::new(),
            started: Vec::new(),
            threads_free_at: [0.0; THREADS],
            busy_until: 0.0,
            bytes_read: 0,
        }
    }

    pub(super) fn request(&mut self, now: f64, request: R) {
        self.waiting.push_back((now, request));
    }

    /// Returns the requests that are done by `now`. `size` is called when a thread takes a request
    /// up, so one that has been cancelled by then costs nothing.
    pub(super) fn done(&mut self, now: f64, size: impl Fn(&R) -> u64) -> Vec<R> {
        while let Some(free_at) = self.threads_free_at.iter_mut().min_by(|a, b| a.total_cmp(b))
            && let Some((made, request)) = self.waiting.pop_front_if(|_| *free_at <= now)
        {
            let bytes = size(&request);
            *free_at = free_at.max(made);
            if bytes > 0 {
                *free_at = self.busy_until.max(*free_at + REQUEST_SECONDS)
                    + bytes as f64 / BYTES_PER_SECOND;
                (self.busy_until, self.bytes_read) = (*free_at, self.bytes_read + bytes);
            }
            self.started.push((*free_at, request));
        }
        self.started.extract_if(.., |(done, _)| *done <= now).map(|(_, request)| request).collect()
    }
}

#[test]
fn eight_latencies_overlap_and_transfers_do_not() {
    let mut disk = Disk::new();
    [1, 1, 1, 1, 1, 1, 1, 1, 1, 1_000_000, 2_000_000]
        .into_iter()
        .for_each(|bytes| disk.request(1.0, bytes));
    let done = [1.004, 1.009, 1.019, 1.039, 1.041].map(|now| disk.done(now, |&bytes| bytes).len());
    assert_eq!(done, [0, 8, 1, 1, 1]);
}
