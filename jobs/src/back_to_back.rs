//! Tells whether this thread's loops come back to back, so that one wake-up serves many of them.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::cost_estimator::LEAST_COSTS;

/// How long a thread with nothing to do spins before it sleeps. This is about the cost of waking
/// it, so workers stay awake between the loops of one frame, and sleep between frames.
pub(crate) const SPIN_BEFORE_SLEEP: Duration = Duration::from_micros(100);

thread_local! {
    /// When this thread last planned or ended a loop that could have kept a worker awake.
    static LAST_LOOP: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Whether a second thread could be worth using for this much work, at the lowest possible thread
/// costs.
pub(crate) fn could_be_shared(work: Duration) -> bool {
    work >= LEAST_COSTS.break_even(true)
}

pub(crate) fn note_loop(work: Duration, now: Instant) {
    if could_be_shared(work) {
        LAST_LOOP.set(Some(now));
    }
}

/// Whether a worker that had helped with the last loop would still be awake. That loop may have
/// been noted before it ran, so it is assumed to have taken `work`, like this one.
pub(crate) fn is_back_to_back(work: Duration, now: Instant) -> bool {
    LAST_LOOP.get().is_some_and(|last| now - last <= SPIN_BEFORE_SLEEP.saturating_add(work))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_are_back_to_back_within_a_frame_unless_the_first_is_too_small_to_share() {
        let (start, us) = (Instant::now(), Duration::from_micros);
        let follows = |after_us| is_back_to_back(us(150), start + us(after_us));
        note_loop(us(5), start);
        assert!(!follows(10));
        note_loop(us(150), start);
        assert_eq!([10, 240, 260, 16_667].map(follows), [true, true, false, false]);
    }
}
