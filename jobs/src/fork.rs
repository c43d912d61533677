//! Lends a closure on the caller's stack to other threads. This is the crate's only `unsafe`.
//!
//! A scope of `bevy_tasks` or of the standard library waits for every task it spawned, so it
//! cannot end before its slowest worker has woken. A fork waits only for threads that entered it.

#![allow(unsafe_code, reason = "a closure's lifetime is erased while it is lent")]

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;
use std::{iter, mem, process, ptr};

use crossbeam_utils::CachePadded;

use crate::sync::thread::{self, Thread};
use crate::sync::{AtomicUsize, Mutex, thread_local};

/// The bit of [`Fork::inside`] that is set once no more threads may enter.
const CLOSED: usize = 1 << (usize::BITS - 1);

thread_local! {
    /// The fork whose work this thread is running.
    static CURRENT: RefCell<Option<Arc<Fork>>> = const { RefCell::new(None) };
}

pub(crate) type Panic = Box<dyn Any + Send>;

type Work<'a> = dyn Fn(&Fork) + Sync + 'a;

struct BorrowedWork(*const Work<'static>);

// SAFETY: the pointer is only ever used as a shared reference, to a closure that is `Sync`.
unsafe impl Send for BorrowedWork {}
// SAFETY: the pointer is only ever used as a shared reference, to a closure that is `Sync`.
unsafe impl Sync for BorrowedWork {}

/// One loop or graph in progress.
pub(crate) struct Fork {
    work: BorrowedWork,
    /// The number of threads that are running `work`, until the [`CLOSED`] bit is set. The owner
    /// spins on this while it waits.
    inside: CachePadded<AtomicUsize>,
    /// How many more threads would find something to do. Only
    /// [`ForkList`](crate::fork_list::ForkList) changes it.
    pub(crate) invitations: CachePadded<AtomicUsize>,
    panic: Mutex<Option<Panic>>,
    pub(crate) opened: Instant,
    pub(crate) owner: Thread,
    /// The fork that this one is nested in, if any.
    parent: Option<Arc<Fork>>,
}

impl Fork {
    /// Makes `work` available to other threads while `lead` runs on this one. `lead` must not
    /// unwind, and should end by closing the fork. The first panic from `work`, or passed to
    /// [`fail`](Self::fail), is raised again here.
    pub(crate) fn lend(work: &Work<'_>, lead: impl FnOnce(&Arc<Self>)) {
        // SAFETY: only the lifetime changes. `enter` alone follows the pointer, and not once the
        // fork is closed, which `AbortUnlessClosed` ensures before `work`'s borrow ends.
        let work = unsafe { mem::transmute::<*const Work<'_>, *const Work<'static>>(work) };
        let fork = Arc::new(Self {
            work: BorrowedWork(work),
            inside: AtomicUsize::new(0).into(),
            invitations: AtomicUsize::new(0).into(),
            opened: Instant::now(),
            panic: Mutex::new(None),
            owner: thread::current(),
            parent: CURRENT.with(|current| current.borrow().clone()),
        });
        let guard = AbortUnlessClosed(&fork);
        lead(&fork);
        drop(guard);
        let payload = fork.panic.lock().take();
        if let Some(payload) = payload {
            panic::resume_unwind(payload);
        }
    }

    /// Runs the work on this thread, unless the fork has closed.
    pub(crate) fn enter(self: &Arc<Self>) {
        // Unlike a compare-and-swap, an addition needs no second try when many threads come at
        // once.
        if self.inside.fetch_add(1, SeqCst) & CLOSED != 0 {
            return;
        }
        let outer = CURRENT.with(|current| current.replace(Some(Arc::clone(self))));
        // SAFETY: this thread is counted in `inside`, so the fork cannot close, and `lend` does
        // not return before it has.
        let run = || unsafe { (*self.work.0)(self) };
        panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| self.fail(panic));
        if self.inside.fetch_sub(1, SeqCst) == 1 && self.owner.id() != thread::current().id() {
            self.owner.unpark();
        }
        CURRENT.with(|current| current.replace(outer));
    }

    /// Stores a panic for the owner to raise, unless one is stored already.
    pub(crate) fn fail(&self, panic: Panic) {
        self.panic.lock().get_or_insert(panic);
    }

    /// Closes the fork if no thread is inside, and returns whether it is closed.
    pub(crate) fn try_close(&self) -> bool {
        match self.inside.load(SeqCst) {
            0 => self.inside.compare_exchange(0, CLOSED, SeqCst, SeqCst).is_ok(),
            inside => inside & CLOSED != 0,
        }
    }

    /// This fork, then those it is nested in.
    pub(crate) fn self_and_ancestors(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |fork| fork.parent.as_deref())
    }

    pub(crate) fn is_part_of(&self, outer: &Self) -> bool {
        self.self_and_ancestors().any(|fork| ptr::eq(fork, outer))
    }
}

/// Aborts the process if a thread is still inside the fork when this is dropped, so that a bug in
/// the scheduler cannot become a use after free.
struct AbortUnlessClosed<'a>(&'a Fork);

impl Drop for AbortUnlessClosed<'_> {
    fn drop(&mut self) {
        if !self.0.try_close() {
            process::abort();
        }
    }
}
