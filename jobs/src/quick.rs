//! Remembers which loops were over before help could have arrived.
//!
//! Nothing tells what an item costs before it has run, and trying some first would hold back the
//! whole loop behind one heavy item. But a loop in a frame costs about what it did the frame before.

use std::cell::Cell;
use std::panic::Location;
use std::ptr;
use std::time::Duration;

/// Waking a worker costs the caller about this much.
pub(crate) const QUICK: Duration = Duration::from_micros(25);

/// So few items say too little about the next ones.
const MIN_ITEMS: usize = 64;

const SLOTS: usize = 61;

thread_local! {
    /// Sites whose last loop was quick, and its length. A collision only costs a wake-up.
    static QUICK_SITES: [Cell<Option<(Site, usize)>>; SLOTS] =
        const { [const { Cell::new(None) }; SLOTS] };
}

/// The place in the caller's source from which a loop starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Site(pub(crate) &'static Location<'static>);

impl Site {
    pub(crate) fn is_quick(self, items: usize) -> bool {
        let last = QUICK_SITES.with(|sites| sites[self.slot()].get());
        items >= MIN_ITEMS && last.is_some_and(|(site, then)| site == self && items / 2 <= then)
    }

    pub(crate) fn record(self, items: usize, busy: Duration) {
        QUICK_SITES.with(|sites| sites[self.slot()].set((busy <= QUICK).then_some((self, items))));
    }

    fn slot(self) -> usize {
        ptr::from_ref(self.0).addr() % SLOTS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_quick_until_it_is_slow_or_its_length_changes_much() {
        let (site, other) = (Site(Location::caller()), Site(Location::caller()));
        assert!(!site.is_quick(1000));
        site.record(1000, Duration::from_micros(2));
        assert_eq!([2, 1000, 1900, 5000].map(|n| site.is_quick(n)), [false, true, true, false]);
        assert!(!other.is_quick(1000));
        site.record(1000, Duration::from_millis(1));
        assert!(!site.is_quick(1000));
    }
}
