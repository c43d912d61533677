//! The primitives that the scheduler is built on. Unit tests get those of `shuttle` in their place,
//! so that it chooses which thread runs next.

#[cfg(test)]
pub(crate) use modelled::*;
#[cfg(not(test))]
pub(crate) use real::*;

#[cfg(not(test))]
mod real {
    use std::hint;
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicUsize};
    use std::time::{Duration, Instant};
    pub(crate) use std::{thread, thread_local};

    pub(crate) use parking_lot::{Mutex, RwLock};

    /// How often a spinning thread yields. It notices nothing during the system call, so it yields
    /// rarely.
    const YIELD_EVERY: Duration = Duration::from_micros(10);

    /// Spins until `ready` is true, or until `timeout` has passed. Returns whether `ready` became
    /// true.
    pub(crate) fn spin_until(timeout: Duration, ready: impl Fn() -> bool) -> bool {
        let (start, mut next_yield) = (Instant::now(), YIELD_EVERY);
        loop {
            for _ in 0..32 {
                if ready() {
                    return true;
                }
                hint::spin_loop();
            }
            let waited = start.elapsed();
            if waited >= timeout {
                return false;
            }
            if waited >= next_yield {
                // The thread that we wait for may be queued on this very core.
                thread::yield_now();
                next_yield = waited + YIELD_EVERY;
            }
        }
    }
}

#[cfg(test)]
mod modelled {
    use std::time::Duration;

    pub(crate) use shuttle::sync::atomic::{AtomicBool, AtomicUsize};
    use shuttle::sync::{MutexGuard, RwLockReadGuard, RwLockWriteGuard};
    pub(crate) use shuttle::{thread, thread_local};

    /// Checks `ready` only once. Other threads may run for any time before and after the check,
    /// which covers every length of a real spin.
    pub(crate) fn spin_until(_timeout: Duration, ready: impl Fn() -> bool) -> bool {
        ready()
    }

    #[derive(Default)]
    pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub(crate) fn new(value: T) -> Self {
            Self(shuttle::sync::Mutex::new(value))
        }

        pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
            self.0.lock().unwrap()
        }
    }

    #[derive(Default)]
    pub(crate) struct RwLock<T>(shuttle::sync::RwLock<T>);

    impl<T> RwLock<T> {
        pub(crate) fn read(&self) -> RwLockReadGuard<'_, T> {
            self.0.read().unwrap()
        }

        pub(crate) fn write(&self) -> RwLockWriteGuard<'_, T> {
            self.0.write().unwrap()
        }
    }
}
