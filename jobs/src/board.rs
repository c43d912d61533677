//! The open forks, and their invitations to other threads.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_utils::CachePadded;

use crate::fork::Fork;
use crate::sync::{AtomicUsize, RwLock};

#[derive(Default)]
pub(crate) struct Board {
    forks: CachePadded<RwLock<Vec<Arc<Fork>>>>,
    /// Changes with every invitation. It is all that an idle thread reads.
    news: CachePadded<AtomicUsize>,
    /// The forks that have invitations left, or briefly more. Even a reader writes to the lock, so
    /// threads that end a loop together look here first.
    inviting: CachePadded<AtomicUsize>,
}

impl Board {
    pub(crate) fn post(&self, fork: &Arc<Fork>) {
        self.forks.write().push(Arc::clone(fork));
    }

    pub(crate) fn remove(&self, fork: &Arc<Fork>) {
        self.withdraw(fork);
        self.forks.write().retain(|open| !Arc::ptr_eq(open, fork));
    }

    pub(crate) fn news(&self) -> usize {
        self.news.load(SeqCst)
    }

    /// Adds one invitation or more.
    pub(crate) fn invite(&self, fork: &Fork, helpers: usize) {
        // Counted first, or a thread that accepts at once could uncount another fork.
        self.inviting.fetch_add(1, SeqCst);
        if fork.invitations.fetch_add(helpers, SeqCst) > 0 {
            self.inviting.fetch_sub(1, SeqCst);
        }
        self.news.fetch_add(1, SeqCst);
    }

    /// Takes back the invitations that nobody has accepted.
    pub(crate) fn withdraw(&self, fork: &Fork) {
        if fork.invitations.load(SeqCst) > 0 && fork.invitations.swap(0, SeqCst) > 0 {
            self.inviting.fetch_sub(1, SeqCst);
        }
    }

    /// Takes an invitation of the oldest fork that has one: outer loops hold the most work.
    pub(crate) fn accept(&self, suits: impl Fn(&Fork) -> bool) -> Option<Arc<Fork>> {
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

    /// The invitations of all forks.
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
