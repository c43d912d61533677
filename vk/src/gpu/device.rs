//! The logical device: its memory, and the objects that wait to be destroyed.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes};
use parking_lot::{Mutex, ReentrantMutex};

use super::adapter::Adapter;
use super::owned::Remains;
use super::queue::Queues;
use super::{GpuOptions, GpuStats, Instance, Surface};
use crate::error::{Error, Result};

/// The allocator's blocks serve only small things; large ones get memory of their own.
pub(super) const BLOCK_BYTES: u64 = 4 << 20;

/// A point in time on the GPU: a number of submissions for each [`QueueKind`](super::QueueKind).
pub(crate) type Stamp = [u64; 2];

/// Destroys the device after the fields that are declared before it.
pub(crate) struct RawDevice(ash::Device);

impl std::ops::Deref for RawDevice {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for RawDevice {
    fn drop(&mut self) {
        // SAFETY: `Device::drop` has waited and destroyed every object, and the allocator is gone.
        unsafe { self.0.destroy_device(None) };
    }
}

pub(crate) struct Device {
    allocator: Mutex<Allocator>,
    pub(crate) raw: RawDevice,
    pub(crate) instance: Arc<Instance>,
    pub(crate) adapter: Adapter,
    pub(super) queues: Mutex<Queues>,
    /// Held for each use of a queue, and taken before any other lock. A program that has borrowed
    /// the queue may call back in.
    pub(super) turn: ReentrantMutex<()>,
    /// Dropped objects, each with the submissions that might still use it.
    graveyard: Mutex<VecDeque<(Stamp, Remains)>>,
    stats: Mutex<GpuStats>,
}

impl Device {
    pub(crate) fn new(
        instance: Arc<Instance>,
        surface: Option<&Surface>,
        options: &GpuOptions,
    ) -> Result<Arc<Self>> {
        let adapter = Adapter::choose(&instance, surface, options)?;
        let raw = RawDevice(adapter.open(&instance)?);
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.0.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        });
        Ok(Arc::new(Self {
            allocator: Mutex::new(allocator.map_err(allocation_error)?),
            queues: Mutex::new(Queues::new(&raw, adapter.families)?),
            raw,
            instance,
            adapter,
            turn: ReentrantMutex::default(),
            graveyard: Mutex::default(),
            stats: Mutex::default(),
        }))
    }

    pub(super) fn stats(&self) -> GpuStats {
        *self.stats.lock()
    }

    /// Runs a call that blocks on the GPU or the display, and counts its time as waiting.
    pub(crate) fn waiting<T>(&self, call: impl FnOnce() -> T) -> T {
        let (_span, start) = (tracing::info_span!("wait for the GPU").entered(), Instant::now());
        let result = call();
        self.stats.lock().waited += start.elapsed();
        result
    }

    pub(super) fn allocate(&self, description: &AllocationCreateDesc) -> Result<Allocation> {
        let mut allocator = self.allocator.lock();
        let allocation = allocator.allocate(description).map_err(allocation_error)?;
        let mut stats = self.stats.lock();
        stats.allocations += 1;
        stats.device_bytes = allocator.capacity();
        stats.peak_device_bytes = stats.peak_device_bytes.max(stats.device_bytes);
        Ok(allocation)
    }

    /// Destroys an object once everything submitted so far has finished.
    pub(super) fn bury(&self, remains: Remains) {
        let stamp = self.submitted();
        self.graveyard.lock().push_back((stamp, remains));
    }

    /// Destroys the dropped objects that the GPU has finished with.
    pub(crate) fn collect(&self) -> Result<()> {
        let finished = self.finished()?;
        self.destroy_until(finished);
        Ok(())
    }

    /// Waits until the device has nothing to do, and destroys all dropped objects.
    pub(crate) fn wait_idle(&self) -> Result<()> {
        let turn = self.turn.lock();
        // SAFETY: the lock keeps other threads off the queues.
        self.waiting(|| unsafe { self.raw.device_wait_idle() })?;
        drop(turn);
        self.collect()
    }

    fn destroy_until(&self, finished: Stamp) {
        let is_due =
            |(stamp, _): &mut (Stamp, _)| stamp[0] <= finished[0] && stamp[1] <= finished[1];
        let mut graveyard = self.graveyard.lock();
        while let Some((_, remains)) = graveyard.pop_front_if(is_due) {
            // SAFETY: its only owner has dropped it, and all work that could use it has finished.
            if let Some(allocation) = unsafe { remains.destroy(&self.raw) } {
                let mut allocator = self.allocator.lock();
                let freed = allocator.free(allocation).is_ok();
                let mut stats = self.stats.lock();
                stats.allocations -= u64::from(freed);
                stats.device_bytes = allocator.capacity();
            }
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // A lost device fails the wait, and has nothing running either.
        self.wait_idle().ok();
        self.destroy_until([u64::MAX; 2]);
        // SAFETY: the device is idle.
        unsafe { self.queues.get_mut().destroy(&self.raw) };
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.adapter.name)
    }
}

fn allocation_error(error: AllocationError) -> Error {
    match error {
        AllocationError::OutOfMemory => Error::OutOfMemory,
        other => Error::NoSuitableDevice(format!("its memory cannot be used ({other})")),
    }
}
