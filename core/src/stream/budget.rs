//! How the budget is shared between the store, its staging memory and loads under way.

use super::{Store, StreamError, StreamOptions};

/// The memory that the worlds' coarsest levels need, which the budget must always cover.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MinimumMemory {
    /// The bytes that the coarsest levels take in the store.
    pub(super) stored_bytes: u64,
    /// The memory that the largest of their reads takes while it is in flight.
    pub(super) largest_read: u64,
}

impl MinimumMemory {
    pub(super) fn merge(self, other: Self) -> Self {
        Self {
            stored_bytes: self.stored_bytes + other.stored_bytes,
            largest_read: self.largest_read.max(other.largest_read),
        }
    }

    /// Returns an error if the budget cannot hold the coarsest levels, the staging memory and the
    /// reads in flight.
    pub(super) fn check(
        self,
        options: &StreamOptions,
        store: &dyn Store,
    ) -> Result<(), StreamError> {
        let minimum_bytes = self.least_budget(options, store);
        let fits = minimum_bytes == options.budget_bytes;
        fits.then_some(()).ok_or(StreamError::BudgetTooSmall { minimum_bytes })
    }

    /// The least budget that passes the [check](Self::check), from that of the options up.
    pub(super) fn least_budget(self, options: &StreamOptions, store: &dyn Store) -> u64 {
        let needs = |budget_bytes| {
            let options = StreamOptions { budget_bytes, ..*options };
            self.stored_bytes
                + store.staging_bytes(options.upload_allowance())
                + options.in_flight_allowance().max(self.largest_read)
        };
        // The allowances grow with the budget, so raise the budget until it covers what it needs.
        let mut minimum_bytes = options.budget_bytes;
        while needs(minimum_bytes) > minimum_bytes {
            minimum_bytes = needs(minimum_bytes);
        }
        minimum_bytes
    }
}

impl StreamOptions {
    /// The most bytes that one update uploads. Use it to size staging memory.
    pub fn upload_allowance(&self) -> u64 {
        self.upload_bytes_per_frame.min(self.budget_bytes / 32).max(32 << 10)
    }

    /// The bytes kept free for data between the source and the store. Without this reserve a full
    /// budget would load one node at a time.
    pub(super) fn in_flight_allowance(&self) -> u64 {
        (self.budget_bytes / 12).clamp(2 << 20, 64 << 20).min(self.budget_bytes / 8)
    }
}
