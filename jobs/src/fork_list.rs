//! The list of forks in progress, where idle threads find work. A fork that could use more threads
//! has one *invitation* for each.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_utils::CachePadded;

use crate::fork::Fork;
use crate::sync::{AtomicUsize, RwLock};

#[derive(Default)]
pub(crate) struct ForkList {
    forks: CachePadded<RwLock<Vec<Arc<Fork>>>>,
    /// A counter that changes with every invitation. An idle thread polls only this.
    generation: CachePadded<AtomicUsize>,
    /// The number of forks that have invitations left, or briefly more than that. Even a read lock
    /// writes to the lock's cache line, so threads that finish a loop together check this first.
    inviting: CachePadded<AtomicUsize>,
}

impl ForkList {
    pub(crate) fn add(&self, fork: &Arc<Fork>) {
        self.forks.write().push(Arc::clone(fork));
    }

    pub(crate) fn remove(&self, fork: &Arc<Fork>) {
        self.cancel_invitations(fork);
        self.forks.write().retain(|open| !Arc::ptr_eq(open, fork));
    }

    pub(crate) fn generation(&self) -> usize {
        self.generation.load(SeqCst)
    }

    /// Adds `helpers` invitations to a fork. `helpers` must be at least one.
    pub(crate) fn invite(&self, fork: &Fork, helpers: usize) {
        // Count the fork before adding its invitations. Otherwise a thread that accepts at once
        // could decrement the count that belongs to another fork.
        self.inviting.fetch_add(1, SeqCst);
        if fork.invitations.fetch_add(helpers, SeqCst) > 0 {
            self.inviting.fetch_sub(1, SeqCst);
        }
        self.generation.fetch_add(1, SeqCst);
    }

    /// Takes back the invitations that nobody has accepted.
    pub(crate) fn cancel_invitations(&self, fork: &Fork) {
        if fork.invitations.load(SeqCst) > 0 && fork.invitations.swap(0, SeqCst) > 0 {
            self.inviting.fetch_sub(1, SeqCst);
        }
    }

    /// Takes an invitation from the oldest suitable fork that has one, because outer loops hold the
    /// most work.
    pub(crate) fn accept_invitation(&self, suits: impl Fn(&Fork) -> bool) -> Option<Arc<Fork>> {
        if self.inviting.load(SeqCst) == 0 {
            return None;
        }
        let invited = |fork: &Fork| {
            let had = fork.invitations.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1));
            if had == Ok(1) {
                self.inviting.fetch_sub(1, SeqCst);
            }
            had.is_ok()
        };
        self.forks.read().iter().find(|fork| suits(fork) && invited(fork)).cloned()
    }

    /// The number of invitations of all forks together.
    pub(crate) fn invitations(&self) -> usize {
        if self.inviting.load(SeqCst) == 0 {
            return 0;
        }
        self.forks.read().iter().map(|fork| fork.invitations.load(SeqCst)).sum()
    }

    #[cfg(test)]
    pub(crate) fn is_clear(&self) -> bool {
        self.inviting.load(SeqCst) == 0 && self.forks.read().is_empty()
    }
}
