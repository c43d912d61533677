//! Remembers how long each loop took, to predict which loops will finish before another thread
//! could help.
//!
//! The cost of an item is unknown until it has run, and timing a few items first would hold back
//! the whole loop behind one heavy item. But a loop in a frame costs about what it did the frame
//! before.

use std::cell::Cell;
use std::panic::Location;
use std::ptr;
use std::time::Duration;

/// However costly threads have recently been, a loop asks for help after running inline for this
/// long.
pub(crate) const LONGEST_INLINE: Duration = Duration::from_micros(500);

/// A loop with fewer items than this is too variable for its time to be predicted.
const MIN_ITEMS: usize = 64;

const SLOTS: usize = 61;

thread_local! {
    /// A hash table of the last loop from each call site. A collision only costs an unneeded
    /// wake-up.
    static LAST_LOOPS: [Cell<Option<LastLoop>>; SLOTS] =
        const { [const { Cell::new(None) }; SLOTS] };
}

#[derive(Clone, Copy)]
struct LastLoop {
    site: CallSite,
    items: usize,
    /// The sum of the times of all the loop's threads.
    work: Duration,
}

/// The place in the caller's source from which a loop starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct CallSite(pub(crate) &'static Location<'static>);

impl CallSite {
    /// The time that the last loop from this call site took, if that is a fair prediction for a
    /// loop of `items` items.
    pub(crate) fn expected_work(self, items: usize) -> Option<Duration> {
        let last = LAST_LOOPS.with(|loops| loops[self.slot()].get())?;
        (items >= MIN_ITEMS && last.site == self && items / 2 <= last.items).then_some(last.work)
    }

    pub(crate) fn record(self, items: usize, work: Duration) {
        LAST_LOOPS.with(|loops| loops[self.slot()].set(Some(LastLoop { site: self, items, work })));
    }

    fn slot(self) -> usize {
        ptr::from_ref(self.0).addr() % SLOTS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_expects_its_last_time_unless_its_length_changes_much() {
        let (site, other) = (CallSite(Location::caller()), CallSite(Location::caller()));
        assert_eq!(site.expected_work(1000), None);
        for work in [2, 1000].map(Duration::from_micros) {
            site.record(1000, work);
            let expected = [2, 1000, 1900, 5000].map(|items| site.expected_work(items));
            assert_eq!(expected, [None, Some(work), Some(work), None]);
        }
        assert_eq!(other.expected_work(1000), None);
    }
}
