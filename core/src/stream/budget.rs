//! How the budget is shared between the store, its staging memory and loads under way.

use super::{Store, StreamError, StreamOptions};

/// What the worlds' coarsest levels ask of the budget.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Floor {
    /// Their bytes in the store.
    pub(super) stored_bytes: u64,
    /// The bytes of the largest of their reads, while it is under way.
    pub(super) largest_read: u64,
}

impl Floor {
    pub(super) fn beside(self, other: Self) -> Self {
        Self {
            stored_bytes: self.stored_bytes + other.stored_bytes,
            largest_read: self.largest_read.max(other.largest_read),
        }
    }

    /// Refuses a budget that cannot hold the floor.
    pub(super) fn check(
        self,
        options: &StreamOptions,
        store: &dyn Store,
    ) -> Result<(), StreamError> {
        let needs = |budget_bytes| {
            let options = StreamOptions { budget_bytes, ..*options };
            self.stored_bytes
                + store.staging_bytes(options.upload_allowance())
                + options.transit_allowance().max(self.largest_read)
        };
        if needs(options.budget_bytes) <= options.budget_bytes {
            return Ok(());
        }
        // The allowances are fractions of the budget, so the minimum is a fixed point.
        let mut minimum_bytes = options.budget_bytes;
        while needs(minimum_bytes) > minimum_bytes {
            minimum_bytes = needs(minimum_bytes);
        }
        Err(StreamError::BudgetTooSmall { minimum_bytes })
    }
}

impl StreamOptions {
    /// The most bytes that one update uploads, for sizing staging memory.
    pub fn upload_allowance(&self) -> u64 {
        self.upload_bytes_per_frame.min(self.budget_bytes / 32).max(32 << 10)
    }

    /// The bytes kept free for data between the source and the store. Without this reserve a full
    /// budget would load one node at a time.
    pub(super) fn transit_allowance(&self) -> u64 {
        (self.budget_bytes / 8).min(64 << 20)
    }
}
