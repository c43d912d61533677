//! The Vulkan objects that any host already has: an instance, a device, attachments and command
//! buffers. Only [`open_device`] has anything to do with Farfield.

use std::error::Error;
use std::ffi::c_void;
use std::sync::Mutex;

use farfield_core::glam::UVec2;
use farfield_vk::ash::{self, ext, vk};
use farfield_vk::{GpuOptions, HostQueue, Requirements};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Makes a device with what Farfield asks for, beside anything that the host wants itself.
///
/// # Safety
/// The instance must be of the entry, and have [`Requirements::API_VERSION`].
unsafe fn open_device(
    entry: &ash::Entry,
    instance: &ash::Instance,
) -> Result<(Requirements, vk::PhysicalDevice, ash::Device)> {
    // SAFETY: the caller's promise, and the device has all that `needs` names.
    unsafe {
        let query = |physical| {
            let needs = Requirements::query(entry, instance, physical, &GpuOptions::default());
            Some((needs.inspect_err(|lack| eprintln!("{lack}")).ok()?, physical))
        };
        let found = instance.enumerate_physical_devices()?.into_iter().find_map(query);
        let (needs, physical) = found.ok_or("no device will do")?;

        let (mut core, mut vulkan_12, mut vulkan_13) = Default::default();
        needs.enable_features(&mut core, &mut vulkan_12, &mut vulkan_13);
        let extensions = Vec::from_iter(needs.extensions().iter().map(|name| name.as_ptr()));
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(needs.queue_family())
            .queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&core)
            .push_next(&mut vulkan_12)
            .push_next(&mut vulkan_13);
        let mut portability = needs.portability_features();
        if let Some(features) = &mut portability {
            info = info.push_next(features);
        }
        let device = instance.create_device(physical, &info, None)?;
        Ok((needs, physical, device))
    }
}

pub(crate) struct Host {
    pub(crate) needs: Requirements,
    pub(crate) device: ash::Device,
    pub(crate) queue: HostQueue,
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    pool: vk::CommandPool,
    attachments: Vec<(Attachment, vk::DeviceMemory)>,
    messenger: (ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT),
    messages: &'static Mutex<Vec<String>>,
    _entry: ash::Entry,
}

/// An image in the layout of an attachment.
#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    pub(crate) image: vk::Image,
    pub(crate) view: vk::ImageView,
    pub(crate) format: vk::Format,
    pub(crate) size: UVec2,
    pub(crate) layout: vk::ImageLayout,
    aspect: vk::ImageAspectFlags,
}

impl Host {
    pub(crate) fn new(validate: bool) -> Result<Self> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let messages: &Mutex<_> = Box::leak(Box::default());
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(keep_message))
            .user_data(std::ptr::from_ref(messages).cast_mut().cast());
        let application = vk::ApplicationInfo::default().api_version(Requirements::API_VERSION);
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let mut extensions = vec![ext::debug_utils::NAME.as_ptr()];
        extensions.extend(validate.then_some(ext::validation_features::NAME.as_ptr()));
        // MoltenVK is listed only to programs that ask for it.
        let mut flags = vk::InstanceCreateFlags::empty();
        if cfg!(target_os = "macos") {
            extensions.push(ash::khr::portability_enumeration::NAME.as_ptr());
            flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .flags(flags)
            .enabled_extension_names(&extensions);
        if validate {
            info = info.enabled_layer_names(&layers).push_next(&mut checks);
        }
        // SAFETY: each call has the objects that were just made, and `messages` is never freed.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry.create_instance(&info, None)?;
            let utils = ext::debug_utils::Instance::new(&entry, &instance);
            let messenger = utils.create_debug_utils_messenger(&listener, None)?;
            let (needs, physical, device) = open_device(&entry, &instance)?;
            let family = needs.queue_family();
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            Ok(Self {
                queue: HostQueue { family, queue: device.get_device_queue(family, 0) },
                pool: device.create_command_pool(&info, None)?,
                needs,
                device,
                instance,
                physical,
                attachments: Vec::new(),
                messenger: (utils, messenger),
                messages,
                _entry: entry,
            })
        }
    }

    /// Makes a colour attachment, or a depth attachment if the format is `D32_SFLOAT`.
    pub(crate) fn attachment(
        &mut self,
        format: vk::Format,
        size: UVec2,
        samples: vk::SampleCountFlags,
    ) -> Result<Attachment> {
        use vk::{ImageAspectFlags as Aspect, ImageLayout as Layout, ImageUsageFlags as Usage};
        let (aspect, layout, usage) = match format {
            vk::Format::D32_SFLOAT => (
                Aspect::DEPTH,
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
                Usage::DEPTH_STENCIL_ATTACHMENT,
            ),
            _ => (Aspect::COLOR, Layout::COLOR_ATTACHMENT_OPTIMAL, Usage::COLOR_ATTACHMENT),
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(extent(size).into())
            .mip_levels(1)
            .array_layers(1)
            .samples(samples)
            .usage(usage | Usage::TRANSFER_SRC);
        // SAFETY: the image is new, and is bound to memory that suits it before it is used.
        unsafe {
            let image = self.device.create_image(&info, None)?;
            let wanted = self.device.get_image_memory_requirements(image);
            let memory = self.allocate(wanted, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            self.device.bind_image_memory(image, memory, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(whole(aspect));
            let view = self.device.create_image_view(&info, None)?;
            let attachment = Attachment { image, view, format, size, layout, aspect };
            self.attachments.push((attachment, memory));
            let commands = self.begin()?;
            self.barrier(commands, &attachment, Layout::UNDEFINED, layout);
            self.submit(commands)?;
            Ok(attachment)
        }
    }

    /// A new command buffer. A real host reuses a few.
    pub(crate) fn begin(&self) -> Result<vk::CommandBuffer> {
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        // SAFETY: a host stays on one thread.
        unsafe {
            let commands = self.device.allocate_command_buffers(&info)?[0];
            self.device.begin_command_buffer(commands, &Default::default())?;
            Ok(commands)
        }
    }

    /// # Safety
    /// The commands must be from [`begin`](Self::begin) and valid, and no other thread may use the
    /// queue.
    pub(crate) unsafe fn submit(&self, commands: vk::CommandBuffer) -> Result<()> {
        let all = [commands];
        let info = vk::SubmitInfo::default().command_buffers(&all);
        // SAFETY: the caller's promise.
        unsafe {
            self.device.end_command_buffer(commands)?;
            Ok(self.device.queue_submit(self.queue.queue, &[info], vk::Fence::null())?)
        }
    }

    /// Waits for the queue, and returns an attachment's texels.
    pub(crate) fn read(&self, attachment: &Attachment) -> Result<Vec<u8>> {
        use vk::MemoryPropertyFlags as Memory;
        let Attachment { image, format, size, layout, aspect, .. } = *attachment;
        let texel_bytes = if format == vk::Format::R16G16B16A16_SFLOAT { 8 } else { 4 };
        let bytes = texel_bytes * size.as_u64vec2().element_product();
        let info =
            vk::BufferCreateInfo::default().size(bytes).usage(vk::BufferUsageFlags::TRANSFER_DST);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(extent(size).into());
        let (device, copied) = (&self.device, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
        // SAFETY: the buffer holds the image, and is read and destroyed once the copy has finished.
        unsafe {
            let buffer = device.create_buffer(&info, None)?;
            let wanted = device.get_buffer_memory_requirements(buffer);
            let memory = self.allocate(wanted, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let commands = self.begin()?;
            self.barrier(commands, attachment, layout, copied);
            device.cmd_copy_image_to_buffer(commands, image, copied, buffer, &[region]);
            self.barrier(commands, attachment, copied, layout);
            self.submit(commands)?;
            device.queue_wait_idle(self.queue.queue)?;
            let mapped = device.map_memory(memory, 0, bytes, Default::default())?;
            let texels = std::slice::from_raw_parts(mapped.cast(), bytes as usize).to_vec();
            device.destroy_buffer(buffer, None);
            device.free_memory(memory, None);
            Ok(texels)
        }
    }

    /// Destroys everything, and returns what the validation layers have said.
    ///
    /// # Safety
    /// Nothing else that was made with the device may be left.
    pub(crate) unsafe fn close(self) -> Result<Vec<String>> {
        // SAFETY: the caller's promise, and the device is idle.
        unsafe {
            self.device.device_wait_idle()?;
            for (attachment, memory) in self.attachments {
                self.device.destroy_image_view(attachment.view, None);
                self.device.destroy_image(attachment.image, None);
                self.device.free_memory(memory, None);
            }
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            self.messenger.0.destroy_debug_utils_messenger(self.messenger.1, None);
            self.instance.destroy_instance(None);
        }
        Ok(self.messages.lock()?.clone())
    }

    fn allocate(
        &self,
        wanted: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        // SAFETY: the physical device is of the instance.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        let index = (0..memory.memory_type_count).find(|&index| {
            wanted.memory_type_bits >> index & 1 == 1
                && memory.memory_types[index as usize].property_flags.contains(flags)
        });
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(wanted.size)
            .memory_type_index(index.ok_or("no memory will do")?);
        // SAFETY: the device has that type of memory.
        Ok(unsafe { self.device.allocate_memory(&info, None) }?)
    }

    /// Changes an image's layout, with a full barrier that also covers reads by the CPU.
    fn barrier(
        &self,
        commands: vk::CommandBuffer,
        of: &Attachment,
        old: vk::ImageLayout,
        new: vk::ImageLayout,
    ) {
        let (all, write) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_WRITE);
        let image = vk::ImageMemoryBarrier::default()
            .image(of.image)
            .subresource_range(whole(of.aspect))
            .old_layout(old)
            .new_layout(new)
            .src_access_mask(write)
            .dst_access_mask(write | vk::AccessFlags::MEMORY_READ);
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(write)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (later, flags) = (all | vk::PipelineStageFlags::HOST, vk::DependencyFlags::empty());
        // SAFETY: the commands are recording, and the image has the old layout.
        unsafe {
            self.device.cmd_pipeline_barrier(commands, all, later, flags, &[memory], &[], &[image]);
        }
    }
}

pub(crate) fn extent(size: UVec2) -> vk::Extent2D {
    vk::Extent2D { width: size.x, height: size.y }
}

fn whole(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1)
}

unsafe extern "system" fn keep_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, and the pointer that `Host::new` gave it.
    let (text, messages) =
        unsafe { ((*data).message_as_c_str(), &*messages.cast::<Mutex<Vec<String>>>()) };
    if let Ok(mut messages) = messages.lock() {
        messages.push(text.unwrap_or_default().to_string_lossy().into_owned());
    }
    vk::FALSE
}
