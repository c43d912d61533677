//! The logical device, and its memory.

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use ash::vk;
use parking_lot::{Mutex, RwLock};

use super::adapter::Adapter;
use super::allocator::{Allocator, Memory, Request};
use super::debug::DebugUtils;
use super::deletion_queue::{DeletionQueue, DroppedObject};
use super::listing::chosen_adapter;
use super::loader::changing_lists;
use super::queue::{Queues, SyncPoint};
use super::shared_pipelines::SharedPipelines;
use super::{GpuOptions, GpuStats, Instance, Surface};
use crate::error::{Error, Result};

pub(crate) struct Device {
    allocator: ManuallyDrop<Mutex<Allocator>>,
    pub(crate) raw: ash::Device,
    /// Whether `raw` is a host's, and so never destroyed.
    is_adopted: bool,
    pub(crate) instance: Arc<Instance>,
    pub(crate) adapter: Adapter,
    pub(crate) queues: Queues,
    pub(crate) debug: DebugUtils,
    deletion_queue: Mutex<DeletionQueue>,
    /// Many threads may make pipelines with the cache at once, but merging into it needs exclusive
    /// access.
    pub(super) cache: RwLock<vk::PipelineCache>,
    pub(crate) pipelines: SharedPipelines,
}

impl Device {
    pub(crate) fn new(
        instance: Arc<Instance>,
        surface: Option<&Surface>,
        options: &GpuOptions,
    ) -> Result<Arc<Self>> {
        let adapter = chosen_adapter(&instance, surface, options)?;
        let raw = adapter.open(&instance)?;
        // SAFETY: the device was just opened with the adapter's features and a queue in each
        // family.
        unsafe {
            let queues = adapter.families.map(|family| raw.get_device_queue(family, 0));
            let device = Self::from_raw(instance, adapter, raw, queues, false)?;
            device.debug.name(device.raw.handle(), "Farfield");
            // Where one queue does both jobs, the later name stays.
            device.debug.name(queues[1], "upload queue");
            device.debug.name(queues[0], "graphics queue");
            Ok(device)
        }
    }

    /// # Safety
    /// The device must have been made from the instance and the adapter, with the adapter's
    /// features enabled and these queues in its families. An adopted device must outlive the
    /// result. Otherwise the result takes ownership of the device.
    pub(super) unsafe fn from_raw(
        instance: Arc<Instance>,
        adapter: Adapter,
        raw: ash::Device,
        queues: [vk::Queue; 2],
        is_adopted: bool,
    ) -> Result<Arc<Self>> {
        let allocator = Allocator::new(&instance, &raw, &adapter);
        let mut device = Self {
            allocator: ManuallyDrop::new(Mutex::new(allocator)),
            queues: Queues::new(&raw, queues),
            debug: DebugUtils::new(&instance, &raw),
            raw,
            is_adopted,
            instance,
            adapter,
            deletion_queue: Mutex::default(),
            cache: RwLock::default(),
            pipelines: SharedPipelines::default(),
        };
        device.queues.create_timelines(&device.debug)?;
        let empty = vk::PipelineCacheCreateInfo::default();
        // SAFETY: `empty` is complete, and no other thread has the new cache.
        unsafe {
            *device.cache.get_mut() = device.raw.create_pipeline_cache(&empty, None)?;
            device.debug.name(*device.cache.get_mut(), "pipeline cache");
        }
        Ok(Arc::new(device))
    }

    pub(super) fn stats(&self) -> GpuStats {
        GpuStats { waited: self.queues.waited(), ..self.allocator.lock().stats }
    }

    /// Allocates memory. If there is none left, it waits for dropped objects to be freed and tries
    /// again.
    pub(super) fn allocate(&self, request: &Request) -> Result<Memory> {
        let allocate = || self.allocator.lock().allocate(request);
        match allocate() {
            Err(Error::OutOfMemory) if self.collect_all_garbage()? => allocate(),
            other => other,
        }
    }

    pub(super) fn destroy_later(&self, dropped: DroppedObject) {
        self.deletion_queue.lock().push(dropped, self.queues.submitted());
    }

    /// Holds back the destruction of whatever is dropped from now on, while a frame is in a host's
    /// command buffer. Returns the number with which to [close](Self::close_frame) that frame.
    pub(crate) fn open_frame(&self) -> u64 {
        self.deletion_queue.lock().open_frame()
    }

    /// Ends a frame that has been submitted or never will be. Returns when it will have finished.
    pub(crate) fn close_frame(&self, frame: u64) -> SyncPoint {
        let mut deletion_queue = self.deletion_queue.lock();
        let sync_point = self.queues.count_host_submission();
        deletion_queue.close_frame(frame, sync_point);
        sync_point
    }

    /// Destroys the dropped objects that the GPU has finished with.
    pub(crate) fn collect_garbage(&self) -> Result<()> {
        self.destroy_until(self.queues.finished()?);
        Ok(())
    }

    /// Waits until the dropped objects can be destroyed, and says whether there were any.
    pub(crate) fn collect_all_garbage(&self) -> Result<bool> {
        let Some(last) = self.deletion_queue.lock().last_use() else { return Ok(false) };
        self.queues.wait_for(last)?;
        self.destroy_until(last);
        Ok(true)
    }

    fn destroy_until(&self, finished: SyncPoint) {
        let mut deletion_queue = self.deletion_queue.lock();
        while let Some(DroppedObject { raw, destroy, memory }) = deletion_queue.pop(finished) {
            // SAFETY: its only owner has dropped it, all work that could use it has finished, and
            // `destroy` is the function for its kind.
            unsafe { destroy(&self.raw, raw) };
            memory.into_iter().for_each(|memory| self.allocator.lock().free(memory));
        }
    }

    /// Waits until the queues are idle, and destroys the dropped objects. A lost device has nothing
    /// running, so only an error other than `DeviceLost` means that the objects may still be in
    /// use.
    pub(crate) fn wait_idle(&self) -> Result<()> {
        let _access = self.queues.lock();
        let submitted = self.queues.submitted();
        let is_busy = |waited: &Result<()>| !matches!(waited, Ok(()) | Err(Error::DeviceLost));
        // Even a wait can run out of memory, and a `drop` has no caller to try again.
        let mut waits = std::iter::repeat_with(|| self.queues.wait_idle()).take(4);
        let waited = waits.find(|waited| !is_busy(waited)).ok_or(Error::OutOfMemory)?;
        self.destroy_until(submitted);
        waited
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if matches!(self.wait_idle(), Err(Error::OutOfMemory)) {
            // A leak is better than destroying what may be in use.
            return std::mem::forget(self.instance.clone());
        }
        // SAFETY: the queues are idle. Every other object held a reference to the device, and so
        // has been destroyed.
        unsafe {
            self.queues.destroy();
            self.raw.destroy_pipeline_cache(*self.cache.get_mut(), None);
            ManuallyDrop::drop(&mut self.allocator);
            if !self.is_adopted {
                changing_lists(|| self.raw.destroy_device(None));
            }
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.adapter.name)
    }
}
