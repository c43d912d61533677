//! Remembers what loops took, to tell which will be over before help could pay.
//!
//! Nothing tells what an item costs before it has run, and trying some first would hold back the
//! whole loop behind one heavy item. But a loop in a frame costs about what it did the frame before.

use std::cell::Cell;
use std::panic::Location;
use std::ptr;
use std::time::Duration;

/// However dear a thread has been lately, a loop asks for help after this long.
pub(crate) const LONGEST_INLINE: Duration = Duration::from_micros(500);

/// So few items say too little about the next ones.
const MIN_ITEMS: usize = 64;

const SLOTS: usize = 61;

thread_local! {
    /// A collision only costs a wake-up.
    static LAST_LOOPS: [Cell<Option<LastLoop>>; SLOTS] =
        const { [const { Cell::new(None) }; SLOTS] };
}

#[derive(Clone, Copy)]
struct LastLoop {
    site: Site,
    items: usize,
    /// The time of all its threads together.
    work: Duration,
}

/// The place in the caller's source from which a loop starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Site(pub(crate) &'static Location<'static>);

impl Site {
    /// What the last loop from here took, if that says something about a loop of this length.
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
        let (site, other) = (Site(Location::caller()), Site(Location::caller()));
        assert_eq!(site.expected_work(1000), None);
        for work in [2, 1000].map(Duration::from_micros) {
            site.record(1000, work);
            let expected = [2, 1000, 1900, 5000].map(|items| site.expected_work(items));
            assert_eq!(expected, [None, Some(work), Some(work), None]);
        }
        assert_eq!(other.expected_work(1000), None);
    }
}
