//! Ownership of Vulkan objects.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

use super::Device;
use super::allocator::Memory;
use super::deletion_queue::DroppedObject;
use crate::error::Result;

/// A kind of object that the device destroys.
pub(crate) trait Destroy: vk::Handle + Copy {
    /// # Safety
    /// `raw` must be a live object of this kind and device, which nothing uses any more.
    unsafe fn destroy(device: &ash::Device, raw: u64);
}

macro_rules! destroyed_by {
    ($($kind:ident => $function:ident,)*) => {$(
        impl Destroy for vk::$kind {
            unsafe fn destroy(device: &ash::Device, raw: u64) {
                // SAFETY: the caller's promise.
                unsafe { device.$function(vk::Handle::from_raw(raw), None) }
            }
        }
    )*};
}

destroyed_by! {
    Buffer => destroy_buffer,
    CommandPool => destroy_command_pool,
    DescriptorPool => destroy_descriptor_pool,
    DescriptorSetLayout => destroy_descriptor_set_layout,
    Image => destroy_image,
    ImageView => destroy_image_view,
    Pipeline => destroy_pipeline,
    PipelineLayout => destroy_pipeline_layout,
    QueryPool => destroy_query_pool,
    Sampler => destroy_sampler,
    Semaphore => destroy_semaphore,
    ShaderModule => destroy_shader_module,
}

/// A Vulkan object, with the memory that is bound to it, if any.
pub(crate) struct Owned<T: Destroy> {
    pub(crate) raw: T,
    pub(crate) device: Arc<Device>,
    pub(super) memory: Option<Memory>,
}

impl<T: Destroy> Owned<T> {
    /// Takes over the object that `create` makes, and gives it a name for debugging tools.
    pub(crate) fn new(
        device: &Arc<Device>,
        name: &str,
        create: impl FnOnce(&ash::Device) -> VkResult<T>,
    ) -> Result<Self> {
        let raw = create(&device.raw)?;
        // SAFETY: the object is new, so no other thread has it.
        unsafe { device.debug.name(raw, name) };
        Ok(Self { raw, device: device.clone(), memory: None })
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        self.device.destroy_later(DroppedObject {
            raw: self.raw.as_raw(),
            destroy: T::destroy,
            memory: self.memory.take(),
        });
    }
}
