//! The device, and wrappers that own its objects. Nothing here knows of scenes or passes.
//!
//! Dropping a wrapper never destroys its object at once: the device keeps it until all the work
//! submitted so far has finished. So things may be dropped in any order, at any time between
//! frames.

mod adapter;
mod adoption;
mod allocator;
pub(crate) mod attachments;
pub(crate) mod background_compiler;
mod budget;
mod cache;
mod capabilities;
pub(crate) mod command_list;
pub(crate) mod commands;
mod debug;
mod deletion_queue;
pub(crate) mod descriptors;
mod device;
mod families;
mod instance;
mod listing;
pub(crate) mod loader;
pub(crate) mod memory;
mod memory_types;
mod minimum;
pub(crate) mod name;
mod options;
mod owned;
pub(crate) mod pipeline;
pub(crate) mod pipelines;
mod profile;
mod queue;
pub(crate) mod resources;
pub(crate) mod shader;
pub(crate) mod shared;
pub(crate) mod shared_pipelines;
pub(crate) mod texture;
pub(crate) mod tracking;
pub(crate) mod upload;

use std::sync::Arc;
use std::time::Duration;

pub use adoption::{HostQueue, Requirements};
use ash::vk;
pub use budget::MemoryBudget;
pub(crate) use device::Device;
pub(crate) use instance::{Instance, Surface};
pub use listing::DeviceInfo;
pub(crate) use minimum::STAGE_TEXTURES;
pub use options::{GpuOptions, OptionalFeature};
pub(crate) use owned::Owned;
pub use profile::DeviceProfile;
pub(crate) use queue::{QueueKind, Submission, SyncPoint, semaphore_use};

use crate::error::{Error, Result};

/// A [`Gpu`]'s counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuStats {
    /// All Vulkan memory that is allocated, apart from a swapchain's images.
    pub device_bytes: u64,
    /// The most that `device_bytes` has been.
    pub peak_device_bytes: u64,
    /// The number of buffers and images that have memory allocated.
    pub allocations: u64,
    /// How long the CPU has waited for the GPU or the display so far.
    pub waited: Duration,
}

/// A Vulkan device. It is either [chosen](GpuOptions::device) among those that have what the
/// renderer needs, or adopted from a host.
#[derive(Debug)]
pub struct Gpu {
    pub(crate) device: Arc<Device>,
}

impl Gpu {
    /// Opens a device for drawing off-screen. [`Swapchain::open`](crate::Swapchain::open) opens one
    /// for a window.
    ///
    /// # Errors
    /// If there is no driver, no suitable device, or no validation layer when one is asked for.
    pub fn new(options: &GpuOptions) -> Result<Self> {
        let instance = Instance::new(options.validate, &[])?;
        Ok(Self { device: Device::new(instance, None, options)? })
    }

    /// The device's name, as its driver gives it.
    pub fn name(&self) -> &str {
        &self.device.adapter.name
    }

    /// Whether the device is a software renderer that runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter.is_software
    }

    /// Whether the device has an optional feature, and the options let it be used.
    pub fn uses(&self, feature: OptionalFeature) -> bool {
        self.device.adapter.uses(feature)
    }

    /// The device's memory and waiting counters.
    pub fn stats(&self) -> GpuStats {
        self.device.stats()
    }

    /// How much of the device's memory the process may use, and how much it uses. It is `None` if
    /// the driver does not say and [`GpuOptions`] set no limit. It changes as other programs run.
    pub fn memory_budget(&self) -> Option<MemoryBudget> {
        self.device.memory_budget()
    }

    /// The Vulkan instance.
    pub fn instance(&self) -> &ash::Instance {
        &self.device.instance.raw
    }

    /// The Vulkan physical device.
    pub fn physical_device(&self) -> vk::PhysicalDevice {
        self.device.adapter.raw
    }

    /// The Vulkan device, which has Vulkan 1.3 with dynamic rendering and synchronization2.
    /// Whatever a program makes with it must be destroyed while the `Gpu` is alive.
    pub fn device(&self) -> &ash::Device {
        &self.device.raw
    }

    /// The family of the queue that draws.
    pub fn queue_family(&self) -> u32 {
        self.device.adapter.families[QueueKind::Graphics as usize]
    }

    /// Runs `call` with the queue that draws. Until `call` returns, Farfield uses no queue on any
    /// other thread, so `call` may also wait for the whole device. It may call Farfield too.
    pub fn with_queue<T>(&self, call: impl FnOnce(vk::Queue) -> T) -> T {
        self.device.queues.with_graphics_queue(call)
    }

    /// Destroys the device, and returns every validation message since it was opened, those about
    /// leaked objects included. Dropping a `Gpu` instead is fine, in any order. An
    /// [adopted](Self::adopt) device has no messages here, and is left for its host to destroy.
    ///
    /// # Errors
    /// If anything made from the `Gpu` is still alive. After any other error, everything has been
    /// dropped.
    pub fn close(self) -> Result<Vec<String>> {
        let waited = self.device.wait_idle();
        let (messages, allocations) = (self.device.instance.messages(), self.stats().allocations);
        if Arc::into_inner(self.device).is_none() || (waited.is_ok() && allocations > 0) {
            return Err(Error::StillInUse(allocations));
        }
        waited.map(|()| std::mem::take(&mut *messages.lock()))
    }
}
