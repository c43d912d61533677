//! Loops, graphs and background work, through the public API.

mod graph;
mod loops;
mod threads;

use std::sync::{Condvar, Mutex};
use std::time::Duration;

const THREAD_COUNTS: [usize; 4] = [1, 2, 5, 64];

/// Long enough for any machine. It only elapses when a test fails.
const PATIENCE: Duration = Duration::from_secs(30);

/// A barrier that fails instead of hanging. It proves that calls overlap, without timing them.
struct Meeting {
    missing: Mutex<usize>,
    arrival: Condvar,
}

impl Meeting {
    fn of(threads: usize) -> Self {
        Self { missing: Mutex::new(threads), arrival: Condvar::new() }
    }

    fn attend(&self) {
        let mut missing = self.missing.lock().unwrap();
        *missing -= 1;
        self.arrival.notify_all();
        let waited = self.arrival.wait_timeout_while(missing, PATIENCE, |missing| *missing > 0);
        assert!(!waited.unwrap().1.timed_out(), "the calls did not overlap");
    }
}
