//! The device, and wrappers that own its objects. Nothing here knows of scenes or passes.
//!
//! Dropping a wrapper never destroys its object at once: the device keeps it until all the work
//! submitted so far has finished. So things may be dropped in any order, at any time between
//! frames.

mod adapter;
mod adoption;
pub(crate) mod attachments;
pub(crate) mod background_compiler;
mod budget;
mod cache;
pub(crate) mod command_list;
pub(crate) mod commands;
mod debug;
mod deletion_queue;
pub(crate) mod descriptors;
mod device;
mod instance;
pub(crate) mod memory;
pub(crate) mod name;
mod owned;
pub(crate) mod pipeline;
pub(crate) mod pipelines;
mod queue;
pub(crate) mod resources;
pub(crate) mod shader;
pub(crate) mod shared;
pub(crate) mod shared_pipelines;
pub(crate) mod tracking;
pub(crate) mod upload;

use std::sync::Arc;
use std::time::Duration;

pub use adoption::{HostQueue, Requirements};
use ash::vk;
pub use budget::MemoryBudget;
pub(crate) use device::Device;
pub(crate) use instance::{Instance, Surface};
pub(crate) use owned::Owned;
pub(crate) use queue::{QueueKind, Submission, SyncPoint, semaphore_use};

use crate::error::{Error, Result};

/// How a [`Gpu`] is opened.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// Runs the validation layers, with synchronization checks. [`Gpu::close`] returns their
    /// messages.
    pub validate: bool,
    /// Leaves every [`OptionalFeature`] unused. It shows what the least capable device would do.
    pub minimal_features: bool,
    /// Leaves these features unused.
    pub disabled_features: Vec<OptionalFeature>,
    /// Draws into at most this many colour attachments at once, whatever the device allows. The
    /// deferred path takes four, and the light pre-pass two.
    pub max_color_attachments: Option<u32>,
    /// Caps the device's [memory budget](Gpu::memory_budget).
    pub max_memory_bytes: Option<u64>,
}

impl GpuOptions {
    fn allows(&self, feature: OptionalFeature) -> bool {
        !self.minimal_features && !self.disabled_features.contains(&feature)
    }
}

/// Something that the renderer uses where a device has it, and can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionalFeature {
    /// The GPU decides how many draws an indirect call makes.
    IndirectCount,
    /// Anisotropic filtering of textures.
    Anisotropy,
    /// A queue that uploads while another draws.
    UploadQueue,
    /// Block-compressed (BC) textures.
    BcTextures,
}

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

/// A Vulkan device. It is either the fastest kind of device that has what the renderer needs, or a
/// device adopted from a host.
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
